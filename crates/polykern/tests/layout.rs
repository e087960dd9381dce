//! Each folder of this crate imports only from those before it in `lib.rs`.

use std::fs;
use std::path::Path;

fn text_under(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| text_under(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The names that follow `crate::` outside comments.
fn imports(text: &str) -> Vec<String> {
    let code: String = text.lines().filter(|it| !it.trim_start().starts_with("//")).collect();
    let names = |path: &str| match path.strip_prefix('{') {
        Some(list) => words(list.split('}').next().unwrap()).map(String::from).collect(),
        None => Vec::from_iter(words(path).next().map(String::from)),
    };
    code.split("crate::").skip(1).flat_map(names).collect()
}

#[test]
fn no_imports_go_round_in_a_circle() {
    let (source, lib) = (Path::new("src"), include_str!("../src/lib.rs"));
    let folders = lib.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let folders = Vec::from_iter(folders);
    assert_eq!(folders.len() + 1, fs::read_dir(source).unwrap().count(), "{folders:?}");

    for (index, folder) in folders.iter().enumerate() {
        let imports = imports(&text_under(&source.join(folder)));
        for later in &folders[index + 1..] {
            let start = format!("pub use self::{later}::");
            let exports = lib.split(&start).skip(1).map(|it| it.split(';').next().unwrap());
            for name in exports.flat_map(words).chain([*later]) {
                assert!(
                    !imports.iter().any(|it| it == name),
                    "{folder} imports {name}, of {later}"
                );
            }
        }
    }
}
