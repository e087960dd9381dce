//! `polykern compile`

use std::fs;

use polykern::project::Target;
use polykern::{Language, Prebuilt, Project};

use crate::harness::{Folder, finish};

fn with_project(element: &str) -> Folder {
    let folder = Folder::new();
    let manifest = format!(
        "version = 1\nparams.VALUE = {{ default = 1, sm_90 = 2 }}\n\
         [[kernel]]\nname = 'put'\nsources = ['put.pk']\nargs = ['x: *mut {element}']"
    );
    folder.write("app/kernels.toml", manifest);
    folder.write("app/put.pk", "KERNEL void put(GLOBAL int* x) { *x = VALUE; }");
    folder
}

#[test]
fn it_writes_machine_code_ptx_and_reflection() {
    let folder = with_project("i32");
    let said = folder.stdout("compile app/kernels.toml --target sm_80,sm_90");
    assert!(said.ends_with("for compute_80, compute_90, sm_80, sm_90\n"), "{said}");

    let project = Project::load(folder.path("app/kernels.toml")).unwrap();
    let prebuilt = Prebuilt::file(folder.path("app/kernels.pkb")).unwrap();
    project.check_prebuilt(&prebuilt, Language::Cuda).unwrap();
    let code = |card, target| {
        let card = Target::gpu(Language::Cuda, Some(card));
        let plan = project.plan(&card, &project.values_for(&card)).unwrap();
        let rank = |other: &str| (other == target).then_some(0);
        let mut found = prebuilt.find(&plan.units[0].source, Language::Cuda, &rank).unwrap();
        let binary = found.next().unwrap().unwrap();
        assert_eq!(binary.interface.unwrap().kernels[0].to_string(), "put(x: *mut i32)");
        String::from_utf8_lossy(&binary.code).into_owned()
    };
    assert!(code("sm_86", "sm_80").starts_with("\x7fELF"));
    assert!(code("sm_90", "sm_90").starts_with("\x7fELF"));
    // A card newer than any target takes the default value.
    assert!(code("sm_90", "compute_90").contains(", 2;"));
    assert!(code("sm_120", "compute_90").contains(", 1;"));
}

#[test]
fn the_file_is_the_same_wherever_and_whenever_it_is_made() {
    let [first, second] = [(); 2].map(|()| {
        let folder = with_project("i32");
        let mut command = folder.command("compile app/kernels.toml --target sm_80 -o out.pkb");
        finish(command.env("POLYKERN_CACHE_MIB", "0"), 0);
        fs::read(folder.path("out.pkb")).unwrap()
    });
    assert!(first == second);
}

#[test]
fn a_failure_keeps_the_old_file() {
    let folder = with_project("f32");
    folder.write("app/kernels.pkb", "old");
    folder.refuses("compile app/kernels.toml --target sm_80", 1, "declared with `x: *mut f32`");
    folder.refuses("compile app/kernels.toml --target sm_80,volta", 1, "unknown target `volta`");
    for source in ["app/kernels.toml", "app/put.pk"] {
        let command = format!("compile app/kernels.toml --target sm_80 -o {source}");
        folder.refuses(&command, 2, "does not end in .pkb");
    }
    fs::copy(folder.path("app/kernels.toml"), folder.path("app/odd.pkb")).unwrap();
    folder.refuses("compile app/odd.pkb --target sm_80", 1, "is one of the project's sources");
    folder.refuses("compile app/kernels.toml", 2, "--target");
    assert_eq!(fs::read(folder.path("app/kernels.pkb")).unwrap(), b"old");
}
