//! File lists, and gathering the text of every file.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use polykern_core::{Result, bail, error};
use polykern_source::{Folder, portable_name};

use super::schema::{Manifest, Table, Text};
use super::{Lines, limits};
use crate::target::Toolchain;
use crate::{Project, attributes};

pub(super) struct Files<'a> {
    folder: Folder,
    lists: &'a Table<Vec<Text>>,
    lines: &'a Lines,
    texts: BTreeMap<String, Arc<str>>,
    /// For each file that the manifest names: itself and all that it includes.
    reach: HashMap<String, Vec<String>>,
    absent_headers: BTreeSet<String>,
    text_bytes: usize,
    entries_met: usize,
}

/// The state of one walk through nested lists.
#[derive(Default)]
struct Walk<'a> {
    files: Vec<String>,
    /// The files and `@lists` met so far.
    met: HashSet<String>,
    open_lists: Vec<&'a str>,
}

impl<'a> Files<'a> {
    /// Checks the include folders and every list, used or not.
    pub(super) fn new(root: &Path, manifest: &'a Manifest, lines: &'a Lines) -> Result<Self> {
        let mut include_dirs = Vec::new();
        for dir in &manifest.include_dirs {
            let name = portable_name(dir.get_ref());
            if !root.join(".").join(&name).is_dir() {
                return Err(lines.fault(dir, format!("there is no folder `{dir}`")));
            }
            include_dirs.push(PathBuf::from(name));
        }
        let lists = &manifest.lists;
        let mut files = Self {
            folder: Folder::new(root, include_dirs),
            lists,
            lines,
            texts: BTreeMap::new(),
            reach: HashMap::new(),
            absent_headers: BTreeSet::new(),
            text_bytes: 0,
            entries_met: 0,
        };
        for (name, items) in lists {
            files.walk(items, &mut Walk { open_lists: vec![name.get_ref()], ..Walk::default() })?;
        }
        Ok(files)
    }

    /// The files that `items` name, through `@lists` too, in order and without duplicates.
    pub(super) fn expand(&mut self, items: &[Text]) -> Result<Vec<String>> {
        let mut walk = Walk::default();
        self.walk(items, &mut walk)?;
        Ok(walk.files)
    }

    fn walk(&mut self, items: &[Text], walk: &mut Walk<'a>) -> Result<()> {
        let lines = self.lines;
        for item in items {
            self.entries_met += 1;
            if self.entries_met > limits::LIST_ENTRIES {
                let cause =
                    format!("over the limit of {} entries in expanded lists", limits::LIST_ENTRIES);
                return Err(lines.fault(item, cause));
            }
            let Some(list) = item.get_ref().strip_prefix('@') else {
                let name = portable_name(item.get_ref());
                if walk.met.insert(name.clone()) {
                    self.read(&name).map_err(|error| lines.blame(item, error))?;
                    walk.files.push(name);
                }
                continue;
            };
            let Some((list, items)) = self.lists.get_key_value(list) else {
                return Err(lines.fault(item, format!("unknown list `{list}`")));
            };
            if let Some(start) = walk.open_lists.iter().position(|open| open == list.get_ref()) {
                let cycle = walk.open_lists[start..].join(" -> ");
                return Err(lines.fault(item, format!("the lists form a cycle: {cycle} -> {list}")));
            }
            if walk.open_lists.len() == limits::LIST_DEPTH {
                let cause = format!("lists nest more than {} deep", limits::LIST_DEPTH);
                return Err(lines.fault(item, cause));
            }
            if walk.met.insert(item.get_ref().clone()) {
                walk.open_lists.push(list.get_ref());
                self.walk(items, walk)?;
                walk.open_lists.pop();
            }
        }
        Ok(())
    }

    fn read(&mut self, name: &str) -> Result<()> {
        if self.reach.contains_key(name) {
            return Ok(());
        }
        let files = self.folder.read(name)?;
        self.reach.insert(name.to_owned(), files.iter().map(|file| file.name.clone()).collect());
        for file in files {
            self.absent_headers.extend(file.absent_headers);
            if self.texts.insert(file.name, file.text.clone()).is_none() {
                self.text_bytes += file.text.len();
            }
        }
        if self.text_bytes > limits::TEXT_BYTES {
            bail!(Invalid, "over the limit of {} MiB of text", limits::TEXT_BYTES >> 20);
        }
        Ok(())
    }

    /// Moves the files into `project`, marked where its kernels' attributes go.
    pub(super) fn embed(mut self, project: &mut Project) -> Result<()> {
        let with_attributes: Vec<_> = (project.kernels.iter())
            .flat_map(|spec| {
                [Toolchain::Cuda, Toolchain::OpenCl].map(|toolchain| (spec, toolchain))
            })
            .filter_map(|(spec, toolchain)| {
                let (language, backend) = spec.source_for(toolchain)?;
                Some((spec, backend, language))
            })
            .filter(|(spec, backend, _)| {
                !spec.group_size.is_empty() || !backend.attributes.is_empty()
            })
            .collect();
        let wanted: HashSet<_> =
            with_attributes.iter().map(|(_, backend, _)| backend.function()).collect();
        let mut marked_in = HashMap::new();
        for (name, text) in &mut self.texts {
            let marked = attributes::mark(text, |function| wanted.contains(function));
            *text = marked.text.into();
            marked_in.insert(name.clone(), marked.functions);
            project.sized.extend(marked.sized);
        }
        for (name, reach) in self.reach {
            let functions: BTreeSet<_> =
                reach.iter().flat_map(|file| &marked_in[file]).cloned().collect();
            project.marked.insert(name, functions.into_iter().collect());
        }
        for (spec, backend, language) in with_attributes {
            let function = backend.function().to_owned();
            if !spec
                .files_in(language)
                .any(|file| project.marked[file].binary_search(&function).is_ok())
            {
                let files = spec.files_in(language).collect::<Vec<_>>().join(", ");
                let error = error!(
                    Invalid,
                    "{}: kernel `{}` has launch bounds or attributes, which go into `void {function}(`, \
                     but that is not in {files}: write them in the source instead",
                    self.lines.path.with_file_name(&spec.place).display(),
                    spec.name,
                );
                return Err(error.with_kernel(&spec.name));
            }
        }
        project.files = Arc::new(self.texts);
        project.absent_headers = self.absent_headers;
        project.include_dirs = self.folder.include_dirs().to_vec();
        Ok(())
    }
}
