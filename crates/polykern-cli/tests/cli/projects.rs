//! `check`, `emit` and `inspect --manifest`.

use std::fs;

use polykern::Language;

use crate::harness::{Folder, devices, finish, native};

const MANIFEST: &str = r#"version = 1
include_dirs = ["my headers"]
params.FACTOR = { default = 3, sm_90 = 5, gfx90a = 7 }

[[kernel]]
name = "times"
sources = ["times.pk"]
args = ["x: *mut i32"]
group_size = 2

[[kernel]]
name = "reversed"
entry = "ns::reverse<short>"
sources = ["reverse.cu"]
args = ["x: *mut i16"]
"#;

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("kernels.toml", MANIFEST);
    folder.write("my headers/number.h", "typedef int number;");
    folder.write("times.pk", "#include <number.h>\nKERNEL void times(GLOBAL number* x) { x[get_global_id(0)] *= FACTOR; }");
    folder.write(
        "reverse.cu",
        "namespace ns { template <class T> __global__ void reverse(T* x) { *x = -*x; } }",
    );
    folder
}

#[test]
fn check_counts_the_kernels_of_each_device() {
    let folder = project();
    let report = folder.stdout("check kernels.toml --target sm_90");
    assert_eq!(report, "sm_90: 2 of 2 kernels are as declared\n");
    let report = folder.stdout("check kernels.toml --device all");
    for (id, language) in devices() {
        let count = if language == Language::Cuda { 2 } else { 1 };
        assert!(report.contains(&format!("{id}: {count} of 2 kernels")), "{report}");
    }
}

#[test]
fn check_fails_if_it_checks_nothing() {
    let folder = project();
    folder.write("k.cl", "kernel void k(int x) {}");
    folder.write("k.cu", "__global__ void k(int x) {}");
    let check = |place: &str, can_check: bool| {
        let mut command = folder.command(&format!("check k.toml {place}"));
        let (_, stderr) = finish(&mut command, if can_check { 0 } else { 1 });
        assert_eq!(stderr.contains("no kernel was checked"), !can_check, "{stderr}");
    };
    for file in ["k.cl", "k.cu"] {
        let kernel = format!("name = 'k'\nsources = ['{file}']\nargs = ['x: i32']");
        folder.write("k.toml", format!("version = 1\n[[kernel]]\n{kernel}"));
        let takes = |language| file == "k.cl" || language == Language::Cuda;
        check("--target sm_90", true);
        check("--device all", devices().iter().any(|(_, language)| takes(*language)));
        for (id, language) in devices() {
            check(&format!("--device {id}"), takes(language));
        }
    }
}

#[test]
fn check_lists_every_fault() {
    let folder = project();
    folder.write("kernels.toml", MANIFEST.replace("*mut i", "*mut u"));
    let (_, faults) = finish(&mut folder.command("check kernels.toml --target sm_90"), 1);
    for fault in ["kernels.toml:6: kernel `times`", "kernels.toml:12: kernel `reversed`"] {
        assert!(faults.contains(fault), "{faults}");
    }
    folder.refuses("check kernels.toml", 1, "`x: *mut u32`, but it has `x: *mut i32`");
    folder.refuses("check kernels.toml --device all", 1, "`x: *mut u32`, but it has `x: *mut i32`");
    folder.write("kernels.toml", MANIFEST.replace("times.pk", "gone.pk"));
    folder.refuses("check kernels.toml", 1, "kernels.toml:7: cannot read gone.pk");
}

#[test]
fn emitted_files_stand_alone() {
    let folder = project();
    let written = folder.stdout("emit kernels.toml -o out --target sm_90").replace('\\', "/");
    let expected = ["times.cu", "reversed.cu", "times.cl", "times.hip", "reversed.hip"];
    assert_eq!(written.lines().collect::<Vec<_>>(), expected.map(|name| format!("out/{name}")));
    assert!(fs::read_to_string(folder.path("out/times.hip")).unwrap().contains("hip_runtime.h"));

    fs::remove_dir_all(folder.path("my headers")).unwrap();
    for (id, language) in devices() {
        let file = native("out/times", language);
        let line =
            format!("run {file} times --device {id} --groups 1 --group-size 2 x=1,2 --print x");
        assert_eq!(folder.stdout(&line), "x = [5, 10]\n");
    }
    assert!(folder.stdout("inspect out/times.cu --target sm_90").starts_with("times(x: *mut i32)"));
    let template = folder.stdout("inspect out/reversed.cu --target sm_90");
    assert!(template.starts_with("ns::reverse<short>(x: *mut i16)"), "{template}");
}

#[test]
fn emit_never_overwrites_a_source() {
    let folder = project();
    folder.write("kernels.toml", MANIFEST.replace("reversed", "reverse"));
    folder.refuses("emit kernels.toml -o .", 1, "reverse.cu is one of the project's sources");
    assert!(!folder.path("times.cu").exists());
    folder.refuses("emit kernels.toml -o out --target hopper", 2, "like sm_90 or gfx90a");
}

#[test]
fn a_drafted_manifest_passes_the_check() {
    let folder = project();
    let on_devices = devices().into_iter().flat_map(|(id, language)| {
        ["portable.pk".to_owned(), native("native", language)]
            .map(|file| (file, format!("--device {id}")))
    });
    let for_target = ["portable.pk", "native.cu --instantiate ns::reverse<short> -D UNUSED=1"];
    for (file, place) in
        on_devices.chain(for_target.map(|file| (file.into(), "--target sm_90".into())))
    {
        let count = folder.json(&format!("inspect {file} {place} --json"))["kernels"]
            .as_array()
            .unwrap()
            .len();
        folder.write("draft.toml", folder.stdout(&format!("inspect {file} {place} --manifest")));
        let report = folder.stdout(&format!("check draft.toml {place}"));
        assert!(
            report.ends_with(&format!(": {count} of {count} kernels are as declared\n")),
            "{report}"
        );
    }
}
