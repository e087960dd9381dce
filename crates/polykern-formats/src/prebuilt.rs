//! A prebuilt file. Its body is a record of an index, followed by the packed binaries. Safe
//! code is a record of its kernels' forms, followed by its packed binary.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use polykern_core::safety::SafeForm;
use polykern_core::{Binary, Language, Result, bail, error};
use polykern_source::Source;
use serde::{Deserialize, Serialize};

use crate::container::{Format, pack, record, split_record, unpack};
use crate::fingerprint::whole_fingerprint;
use crate::safe_form;

/// From version 2 on a kernel may take the grid, or be safe code, and an older reader would not
/// give it those parameters.
const FORMAT: Format = Format { name: "prebuilt file", magic: *b"PKBUILT\0", version: 2 };

const MAX_FILE_BYTES: u64 = 1 << 30;

/// Names the code of one source for one target.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Label {
    name: String,
    fingerprint: String,
    target: String,
    /// `None` for the code that `launch` runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    safe: Option<Proofs>,
}

/// The launches that some safe code is proved for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proofs {
    /// Those that meet its conditions.
    Typical,
    /// All.
    Any,
}

/// Safe code.
#[derive(Debug, PartialEq)]
pub struct SafeBinary {
    /// The code of all the kernels that have a safe form.
    pub binary: Binary,
    /// Their forms, by name.
    pub forms: Vec<(String, SafeForm)>,
}

#[derive(Serialize, Deserialize)]
struct Item {
    label: Label,
    /// Where its packed binary lies, counted from the end of the index.
    place: Range<usize>,
}

/// Code that was compiled ahead of time for several targets, as `polykern compile` writes it.
///
/// Code is found by a hash of its source's texts, defines and options, so it never stands in for a
/// source that has changed since.
#[derive(Clone)]
pub struct Prebuilt(Arc<Contents>);

struct Contents {
    file: Cow<'static, [u8]>,
    /// Where the index ends.
    start: usize,
    items: HashMap<String, Vec<Item>>,
}

impl Prebuilt {
    /// Checks and indexes the content of a prebuilt file, such as `include_bytes!` gives.
    ///
    /// # Errors
    ///
    /// `Invalid` if it is damaged or no prebuilt file, and `Unsupported` if a later release has
    /// written it in another version.
    pub fn from_bytes(file: impl Into<Cow<'static, [u8]>>) -> Result<Self> {
        let file = file.into();
        let (index, binaries) = split_record::<Vec<Item>>(FORMAT.unseal(&file)?)?;
        let mut items = HashMap::<_, Vec<_>>::new();
        for item in index {
            if binaries.get(item.place.clone()).is_none() {
                bail!(Invalid, "the code of {} lies outside the prebuilt file", item.label.name);
            }
            items.entry(item.label.fingerprint.clone()).or_default().push(item);
        }
        Ok(Self(Arc::new(Contents { start: file.len() - binaries.len(), file, items })))
    }

    /// Reads a prebuilt file of at most 1 GiB.
    ///
    /// # Errors
    ///
    /// `Io` if it cannot be read, `Invalid` if it is too large, and those of
    /// [`from_bytes`](Self::from_bytes).
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |cause| error!(Io, "cannot read {}", path.display()).caused_by(cause);
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        if size > MAX_FILE_BYTES {
            bail!(Invalid, "{} is larger than the limit of 1 GiB", path.display());
        }
        let mut bytes = Vec::new();
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        Self::from_bytes(bytes).map_err(|error| error.context(path.display()))
    }

    /// The content of the file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.file
    }

    /// The targets that it has code for, such as `sm_90` and `compute_90`.
    pub fn targets(&self) -> BTreeSet<&str> {
        self.items().map(|item| &*item.label.target).collect()
    }

    /// The code of `source` for each target that `rank` gives a rank, the highest first. If there is
    /// none, the error says why.
    #[doc(hidden)]
    pub fn find(
        &self,
        source: &Source,
        language: Language,
        rank: &dyn Fn(&str) -> Option<u32>,
    ) -> Result<impl Iterator<Item = Result<Binary>> + use<'_>> {
        Ok(self.records(source, language, None, rank)?.map(unpack))
    }

    /// The same for its safe code.
    #[doc(hidden)]
    pub fn find_safe(
        &self,
        source: &Source,
        language: Language,
        proofs: Proofs,
        rank: &dyn Fn(&str) -> Option<u32>,
    ) -> Result<impl Iterator<Item = Result<SafeBinary>> + use<'_>> {
        Ok(self.records(source, language, Some(proofs), rank)?.map(|record| {
            let (forms, packed) = split_record::<Vec<safe_form::SafeForm>>(record)?;
            let forms = forms.into_iter().map(safe_form::SafeForm::revive).collect();
            Ok(SafeBinary { binary: unpack(packed)?, forms })
        }))
    }

    fn records(
        &self,
        source: &Source,
        language: Language,
        safe: Option<Proofs>,
        rank: &dyn Fn(&str) -> Option<u32>,
    ) -> Result<impl Iterator<Item = &[u8]> + use<'_>> {
        let Contents { file, start, items } = &*self.0;
        let name = source.name();
        let Some(items) = items.get(&whole_fingerprint(source, language)?) else {
            if self.items().all(|item| item.label.name != name) {
                bail!(NotFound, "the prebuilt code does not hold {name}");
            }
            bail!(
                NotFound,
                "the prebuilt code of {name} was compiled from other text, parameters or options"
            );
        };
        let items = Vec::from_iter(items.iter().filter(|item| item.label.safe == safe));
        if items.is_empty() {
            bail!(NotFound, "the prebuilt code of {name} has no safe forms");
        }
        let mut usable: Vec<_> = items
            .iter()
            .copied()
            .filter_map(|item| Some((rank(&item.label.target)?, item)))
            .collect();
        if usable.is_empty() {
            let targets: Vec<_> = items.iter().map(|item| &*item.label.target).collect();
            bail!(NotFound, "the prebuilt code of {name} is only for {}", targets.join(", "));
        }
        usable.sort_by_key(|&(rank, _)| Reverse(rank));
        Ok(usable.into_iter().map(|(_, item)| &file[*start..][item.place.clone()]))
    }

    fn items(&self) -> impl Iterator<Item = &Item> {
        self.0.items.values().flatten()
    }
}

impl fmt::Debug for Prebuilt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prebuilt({} units for {:?})", self.0.items.len(), self.targets())
    }
}

/// Gathers compiled code into a [`Prebuilt`], from any number of threads. The file does not depend
/// on the order in which the code arrives.
#[derive(Default)]
pub struct PrebuiltWriter(Mutex<BTreeMap<Label, Vec<u8>>>);

impl PrebuiltWriter {
    /// Adds what `source` compiled to for `target`.
    #[doc(hidden)]
    pub fn add(
        &self,
        source: &Source,
        language: Language,
        target: &str,
        binary: &Binary,
    ) -> Result<()> {
        self.insert(source, language, target, None, pack(binary))
    }

    /// The same for its safe code.
    #[doc(hidden)]
    pub fn add_safe(
        &self,
        source: &Source,
        language: Language,
        target: &str,
        proofs: Proofs,
        code: SafeBinary,
    ) -> Result<()> {
        let forms = code.forms.into_iter().map(safe_form::SafeForm::of);
        let packed = record(&forms.collect::<Result<Vec<_>>>()?, &pack(&code.binary));
        self.insert(source, language, target, Some(proofs), packed)
    }

    fn insert(
        &self,
        source: &Source,
        language: Language,
        target: &str,
        safe: Option<Proofs>,
        packed: Vec<u8>,
    ) -> Result<()> {
        let (name, target) = (source.name().to_owned(), target.to_owned());
        let label = Label { name, fingerprint: whole_fingerprint(source, language)?, target, safe };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(label, packed);
        Ok(())
    }

    /// Seals the file.
    ///
    /// # Errors
    ///
    /// `Invalid` if the file does not read back, which would be a bug in polykern.
    pub fn finish(self) -> Result<Prebuilt> {
        let (mut index, mut binaries) = (Vec::new(), Vec::new());
        for (label, packed) in self.0.into_inner().unwrap_or_else(PoisonError::into_inner) {
            index.push(Item { label, place: binaries.len()..binaries.len() + packed.len() });
            binaries.extend(packed);
        }
        Prebuilt::from_bytes(FORMAT.seal(&record(&index, &binaries)))
    }
}

impl fmt::Debug for PrebuiltWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrebuiltWriter").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_files_are_refused_by_name() {
        let label =
            Label { name: "k".into(), fingerprint: "0".into(), target: "t".into(), safe: None };
        let whole = PrebuiltWriter::default().finish().unwrap().as_bytes().to_vec();
        for (file, cause) in [
            (Vec::new(), "no prebuilt file"),
            (whole[..whole.len() - 1].to_vec(), "cut short"),
            (Format { version: 3, ..FORMAT }.seal(&[]), "has version 3"),
            (FORMAT.seal(&[0xff; 8]), "cut short"),
            (FORMAT.seal(&record(&[Item { label, place: 0..2 }], &[0])), "outside"),
        ] {
            let error = Prebuilt::from_bytes(file).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
