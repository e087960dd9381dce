//! A kernels.toml, from the file to its units. One that loads must survive embedding.

#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_target};
use polykern::project::Target;
use polykern::{Language, Project};

/// Beside the files that the seeds name.
static MANIFEST: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("artifacts/project");
    fs::create_dir_all(folder.join("include")).unwrap();
    for (name, text) in [
        ("a.pk", "#include <common.h>\nKERNEL void a() {}\nKERNEL void b() {}"),
        ("a.cu", "template <class T> __global__ void a() {}"),
        ("c.pk", "#include \"absent.h\"\nKERNEL void c() {}"),
        ("include/common.h", "#pragma once"),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    folder.join("kernels.toml")
});

fuzz_target!(|input: &[u8]| -> Corpus {
    // An escape, or a path from the root or the parent, would read this machine's files.
    let leaves_folder = |pair: &[u8]| pair[1] == b'/' && !pair[0].is_ascii_alphanumeric();
    if input.contains(&b'\\') || input.windows(2).any(leaves_folder) {
        return Corpus::Reject;
    }
    // Overwriting a file makes some file systems wait for the disk.
    _ = fs::remove_file(&*MANIFEST);
    fs::write(&*MANIFEST, input).unwrap();
    let Ok(project) = Project::load(&*MANIFEST) else { return Corpus::Keep };
    let project = Project::from_embedded(&project.to_embedded().unwrap()).unwrap();
    for (language, architecture) in [(Language::Cuda, Some("sm_90")), (Language::OpenCl, None)] {
        let target = Target::gpu(language, architecture);
        if let Ok(plan) = project.plan(&target, &project.values_for(&target)) {
            plan.units.iter().for_each(|unit| _ = unit.source.to_unit(language));
        }
    }
    _ = project.standalone(&Target::hip(Some("gfx90a")));
    Corpus::Keep
});
