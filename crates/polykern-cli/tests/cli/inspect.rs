use polykern::Language;
use serde_json::{Value, json};

use crate::harness::{Folder, devices, finish};

/// Every device, and an architecture with no device.
pub(crate) fn places() -> impl Iterator<Item = String> {
    let devices = devices().into_iter().map(|(id, _)| format!("--device {id}"));
    devices.chain(["--target sm_90".to_owned()])
}

pub(crate) fn kernel<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut kernels = report["kernels"].as_array().unwrap().iter();
    kernels.find(|kernel| kernel["name"] == name).unwrap_or_else(|| panic!("{report:#}"))
}

#[test]
fn a_portable_kernel_has_one_signature_everywhere() {
    let folder = Folder::new();
    for place in places() {
        let text = folder.stdout(&format!("inspect portable.pk {place}"));
        assert!(text.contains("saxpy(y: *mut f32, x: *const f32, a: f32, n: u32)\n"), "{text}");

        let report = folder.json(&format!("inspect portable.pk {place} --json"));
        assert_eq!(report["version"], 1);
        let args = kernel(&report, "saxpy")["args"].as_array().unwrap().iter();
        let fields = ["name", "type", "pointer", "const", "size"];
        assert_eq!(
            args.map(|arg| json!(fields.map(|field| &arg[field]))).collect::<Value>(),
            json!([
                ["y", "f32", true, false, 8],
                ["x", "f32", true, true, 8],
                ["a", "f32", false, false, 4],
                ["n", "u32", false, false, 4],
            ]),
            "{place}"
        );
        assert_eq!(kernel(&report, "lanes")["args"][1]["type"], "i32x4", "{place}");
        assert_eq!(kernel(&report, "grow")["args"][1]["type"], "Body", "{place}");
    }
}

#[test]
fn templates_and_globals_need_no_gpu() {
    let line = "inspect native.cu --target sm_90 --instantiate ns::reverse<short> --json";
    let report = Folder::new().json(line);
    assert_eq!(kernel(&report, "ns::reverse<short>")["args"][0]["type"], "i16");
    let mut globals = report["globals"].as_array().unwrap().iter();
    assert!(globals.any(|global| global["name"] == "weights" && global["size"] == 16));
}

#[test]
fn defines_and_include_folders_reach_the_compiler() {
    let folder = Folder::new();
    folder.write("headers/real.h", "#if ON\ntypedef T real;\n#endif\n");
    folder.write("k.pk", "#include <real.h>\nKERNEL void k(real x) {}\n");
    for place in places() {
        let text = folder.stdout(&format!("inspect k.pk {place} -I headers -D T=short -DON"));
        assert!(text.starts_with("k(x: i16)\n"), "{text}");
    }
}

#[test]
fn a_compile_error_names_the_file_and_line() {
    let folder = Folder::new();
    folder.write("broken.pk", "KERNEL void k(GLOBAL int* p) {\n\n    *p = undeclared;\n}\n");
    for (id, language) in devices() {
        let position = match language {
            Language::Cuda => "broken.pk(3)",
            Language::OpenCl => "broken.pk:3",
            other => panic!("the form of messages about {other} is not known"),
        };
        folder.refuses(&format!("inspect broken.pk --device {id}"), 1, position);
    }
    folder.refuses("inspect absent.pk", 1, "absent.pk");
}

#[test]
fn a_cause_is_told_once() {
    let folder = Folder::new();
    let cause = std::fs::File::open(folder.path("absent.pk")).unwrap_err();
    let (_, stderr) = finish(&mut folder.command("inspect absent.pk"), 1);
    assert_eq!(stderr, format!("error: cannot read absent.pk: {cause}\n"));
}

#[test]
fn a_device_that_cannot_take_a_file_gives_the_true_reason() {
    let folder = Folder::new();
    for (id, language) in devices() {
        let refusals = match language {
            Language::Cuda => &[("native.cl", "native.cl is OpenCL C")][..],
            Language::OpenCl => &[
                ("portable.pk --instantiate x<int>", "OpenCL C has no templates"),
                ("native.cu", "native.cu is CUDA"),
            ],
            other => panic!("what a compiler of {other} refuses is not known"),
        };
        for (file, reason) in refusals {
            folder.refuses(&format!("inspect {file} --device {id}"), 1, reason);
        }
    }
}

#[test]
fn all_devices_are_refused_as_a_flag_but_not_in_the_environment() {
    let folder = Folder::new();
    folder.refuses("inspect portable.pk --device all", 2, "uses one device");
    finish(folder.command("inspect portable.pk").env("POLYKERN_DEVICE", "all"), 0);
}
