//! Hashes the compiler's sources, so that the disk cache tells apart two states of one version.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{fs, io};

fn main() -> io::Result<()> {
    const FOLDER: &str = "src";
    let (mut files, mut pending) = (Vec::new(), vec![PathBuf::from(FOLDER)]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => files.push(fs::read(path)?),
        }
    }
    files.sort();
    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    println!("cargo::rerun-if-changed={FOLDER}");
    println!("cargo::rustc-env=COMPILER_REVISION={:016x}", hasher.finish());
    Ok(())
}
