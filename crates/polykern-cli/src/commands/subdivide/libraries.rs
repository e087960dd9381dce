//! The paths of material libraries, which start from the folder of the file that names them.

use std::iter::repeat_n;
use std::path::{self, Path};

use polykern::file;

/// The path by which `output` reaches a library of `input`'s, if that is there and `name` would not.
pub(super) fn path_from(output: &Path, input: &Path, name: &str) -> Option<String> {
    let library = input.parent()?.join(name);
    if !library.is_file() || output.parent()?.join(name).is_file() || file::is_stream(output) {
        return None;
    }
    // With links resolved, as `..` does not lead back through one.
    let [from, to] =
        [output, input].map(|file| path::absolute(file).ok()?.parent()?.canonicalize().ok());
    let (from, to) = (from?, to?);
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        // They are on different drives.
        return path::absolute(library).ok()?.to_str().map(str::to_owned);
    }
    let up = repeat_n(Some(".."), from.iter().count() - shared);
    let down = to.iter().skip(shared).map(|folder| folder.to_str());
    let steps: Option<Vec<_>> =
        up.chain(down).chain([Some(name.trim_start_matches("./"))]).collect();
    Some(steps?.join("/"))
}
