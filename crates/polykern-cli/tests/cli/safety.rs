use serde_json::json;

use crate::harness::{Folder, devices, finish};
use crate::inspect::{kernel, places};

const KERNELS: &str = "\
__kernel void axpy(__global float* y, __global const float* x, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += 2 * x[i];
}
__kernel void gather(__global float* y, __global const float* x, __global const uint* at) {
    y[0] = x[at[0]];
}
__kernel void wild(__global int* y, ulong address, int at) {
    y[at] = address ? *(__global int*)address : 7;
}";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", KERNELS);
    folder
}

#[test]
fn an_overrun_fails_with_its_place_and_saves_nothing() {
    let folder = folder();
    for (id, _) in devices() {
        let line = format!("run k.cl axpy --cover 4 y=zeros:4 x=1,2,3 n=4 --device {id}");
        let (_, stderr) = finish(&mut folder.command(&format!("{line} --save y=y.npy")), 1);
        let expected = "error: kernel `axpy` read `x[3]`, but `x` has 3 elements\n --> k.cl:3:";
        assert!(stderr.starts_with(expected) && stderr.ends_with(", work item 3\n"), "{stderr}");
        assert!(!folder.path("y.npy").exists());
    }
}

#[test]
fn unchecked_runs_the_kernel_as_it_is_written() {
    let folder = folder();
    for (id, _) in devices() {
        let line = "run k.cl wild --exact 1 y=0 address=0 at=0 --print y --unchecked";
        let mut command = folder.command(&format!("{line} --device {id}"));
        assert_eq!(finish(&mut command, 0), ("y = [7]\n".into(), String::new()));
    }
}

#[test]
fn a_kernel_with_no_safe_form_runs_inside_guard_zones() {
    let folder = folder();
    for (id, _) in devices() {
        let line = format!("run k.cl wild --exact 1 y=0 address=0 --print y --device {id}");
        let (stdout, stderr) = finish(&mut folder.command(&format!("{line} at=0")), 0);
        assert_eq!(stdout, "y = [7]\n");
        assert!(stderr.contains("only guard zones check kernel `wild`: k.cl:9: "), "{stderr}");
        folder.refuses(&format!("{line} at=1"), 1, "wrote out of bounds, to element 1 ");
    }
}

#[test]
fn inspect_tells_what_is_proved_checked_or_refused() {
    let folder = folder();
    for place in places() {
        let text = folder.stdout(&format!("inspect k.cl {place}"));
        for part in ["yes, with no check", "n <= len(x)", "k.cl:6: read `x`", "no: k.cl:9: "] {
            assert!(text.contains(part), "{part} on {place}:\n{text}");
        }
        let report = folder.json(&format!("inspect k.cl {place} --json"));
        let [axpy, gather, wild] = ["axpy", "gather", "wild"].map(|name| kernel(&report, name));
        assert_eq!([axpy, gather, wild].map(|it| &it["safe"]), [true, true, false]);
        assert!(axpy.get("unsafe_reason").is_none() && axpy["checks"] == json!([]));
        let check = &gather["checks"][0];
        assert_eq!(
            json!(["problem", "line", "memory"].map(|it| &check[it])),
            json!(["read", 6, "x"])
        );
        assert!(wild["unsafe_reason"].as_str().unwrap().starts_with("k.cl:9: "));
    }
    let native = folder.json("inspect native.cu --target sm_90 --json");
    assert!(native["kernels"][0]["unsafe_reason"].as_str().unwrap().contains("is CUDA C++"));
}
