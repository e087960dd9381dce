//! Reads a `kernels.toml` into a [`Project`], and gives every fault its line.

mod args;
mod bounds;
mod draft;
mod files;
mod kernel;
mod limits;
mod params;
mod schema;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use heck::{ToSnakeCase, ToUpperCamelCase};
use polykern_core::{Error, ErrorKind, Result, error};
use polykern_source::text::{self, is_identifier};
use toml::Spanned;

use self::files::Files;
use crate::Project;

const VERSION: u32 = 1;

/// The methods that the generated `Kernels` has besides its launchers. One more would break
/// the manifests with a kernel of that name, so new features go on the registry.
const RESERVED: [&str; 6] = ["new", "with_params", "params", "registry", "kernel", "clone"];

impl Project {
    /// Reads a manifest of at most 8 MiB, with every file that it names or that those include.
    ///
    /// # Errors
    ///
    /// `Io` if the manifest cannot be read. `Invalid`, with the line, for a fault in it or in a
    /// file that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = text::read(path, limits::MANIFEST_BYTES)?;
        let lines = Lines::new(path, &text);
        let schema::Version { version } = lines.parse(&text)?;
        if *version.get_ref() != VERSION {
            return Err(lines
                .fault(&version, format!("this polykern reads version {VERSION}, not {version}")));
        }
        let manifest: schema::Manifest = lines.parse(&text)?;
        limits::check(&manifest, &lines)?;

        let mut project = Self { unit_per: manifest.unit_per, ..Self::default() };
        project.types = args::types(&manifest.types, &lines)?;
        project.params = params::read(&manifest.params, None, &lines)?;
        let shared = project.params.len();
        let mut files = Files::new(path.parent().unwrap_or(Path::new("")), &manifest, &lines)?;
        check_names(&manifest, &lines)?;
        for (index, table) in manifest.kernel.iter().enumerate() {
            let own = params::read(&table.params, Some((index, table.name.get_ref())), &lines)?;
            let visible: Vec<_> = project.params[..shared].iter().chain(&own).collect();
            let spec = kernel::read(table, &visible, &project.types, &mut files, &lines)
                .map_err(|error| error.with_kernel(table.name.get_ref()))?;
            project.kernels.push(spec);
            project.params.extend(own);
        }
        files.embed(&mut project)?;
        Ok(project)
    }
}

/// Kernels and parameters must stay distinct under the names that Rust gives them.
fn check_names(manifest: &schema::Manifest, lines: &Lines) -> Result<()> {
    let mut taken = HashMap::new();
    let mut claim = |what, rust_name: String, name: &Spanned<String>| {
        if !is_identifier(name.get_ref()) || !name.get_ref().starts_with(char::is_alphabetic) {
            let cause = "must be a letter followed by letters, digits and underscores";
            return Err(lines.fault(name, format!("the {what} name `{name}` {cause}")));
        }
        match taken.insert((what, rust_name), name.clone()) {
            Some(first) => {
                let first = format!("`{first}` at {}", lines.place(first.span().start));
                Err(lines.fault(name, format!("duplicate {what} name: `{name}` repeats {first}")))
            }
            None => Ok(()),
        }
    };
    for name in manifest.params.keys() {
        claim("parameter", params::field(name.get_ref(), None), name)?;
    }
    for schema::Kernel { name, params, .. } in &manifest.kernel {
        claim("kernel", name.get_ref().to_upper_camel_case(), name)?;
        if RESERVED.contains(&name.get_ref().to_snake_case().as_str()) {
            let advice = format!("rename it, and set `entry = \"{name}\"`");
            return Err(
                lines.fault(name, format!("the generated code uses `{name}` itself: {advice}"))
            );
        }
        for param in params.keys() {
            claim("parameter", params::field(param.get_ref(), Some(name.get_ref())), param)?;
        }
    }
    Ok(())
}

/// Turns offsets in the manifest into places for messages.
struct Lines {
    path: PathBuf,
    ends: Vec<usize>,
}

impl Lines {
    fn new(path: &Path, text: &str) -> Self {
        Self { path: path.to_owned(), ends: text.match_indices('\n').map(|(end, _)| end).collect() }
    }

    fn number(&self, offset: usize) -> usize {
        self.ends.partition_point(|&end| end < offset) + 1
    }

    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.number(offset))
    }

    fn fault<T>(&self, at: &Spanned<T>, cause: impl Display) -> Error {
        error!(Invalid, "{}: {cause}", self.place(at.span().start))
    }

    /// The fault that `error` is, in the manifest's place for it.
    fn blame<T>(&self, at: &Spanned<T>, error: Error) -> Error {
        error.with_kind(ErrorKind::Invalid).context(self.place(at.span().start))
    }

    fn parse<T: serde::de::DeserializeOwned>(&self, text: &str) -> Result<T> {
        toml::from_str(text).map_err(|cause| {
            let span = cause.span().unwrap_or_default();
            // A no-break space or a typographic quote is hard to see in an editor.
            let line = text.lines().nth(self.number(span.start) - 1).unwrap_or_default();
            let is_stray = |c: &char| !c.is_ascii() && c.is_whitespace() || "‘’“”".contains(*c);
            let hint = line.chars().find(is_stray).map(|c| format!("; the line holds {c:?}"));
            let message = format!("{}{}", cause.message(), hint.unwrap_or_default());
            self.fault(&Spanned::new(span, ()), message).with_source(cause)
        })
    }
}
