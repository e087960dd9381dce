use serde_json::json;

use crate::harness::{Folder, devices, finish};
use crate::inspect::{kernel, places};
use crate::npy::array;

const STAR: &str =
    "{position=[1, 2, 3], steps=[{dt=0.5, n=1}, {dt=1.5, n=2}], either=<0aff>, pad=0}";

/// Runs a kernel of `structs.pk` on every device.
#[track_caller]
fn check(arguments: &str, expected: &str) {
    let folder = Folder::new();
    for (id, _) in devices() {
        let printed = folder.stdout(&format!("run structs.pk {arguments} --device {id}"));
        assert_eq!(printed.trim_end(), expected, "{arguments} on {id}");
    }
}

#[test]
fn structs_are_written_and_printed_by_field() {
    let expected = "steps = [{dt=1.1, n=4}, {dt=0.1, n=19}]";
    for values in [
        "steps={dt=1,n=1},{n=0x10,dt=0} by={dt=0.1,n=3}",
        // As bash passes on a struct with no quotes around it.
        "steps=[{dt=1,n=1},{dt=0,n=16}] by=dt=0.1 by=n=3",
    ] {
        check(&format!("advance --exact 2 {values} --print steps"), expected);
    }
    let grow = "run portable.pk grow --exact 1 bodies=zeros:1 --print bodies";
    let printed = Folder::new().stdout(&format!("{grow} by=tag=1 by=cell=[2 by=-3] by=mass=4"));
    assert_eq!(printed, "bodies = [{tag=0, mass=4, cell=[0, -3]}]\n");
}

#[test]
fn what_is_printed_can_be_passed_back_in_and_is_saved_as_numpy_would() {
    let folder = Folder::new();
    let lifted = format!("stars = [{}]\n", STAR.replace("3]", "4]"));
    assert_eq!(
        folder.stdout("run structs.pk lift --exact 0 stars=stars.npy --print stars"),
        lifted
    );
    let mut command = folder.command("run structs.pk lift --exact 1 --print stars");
    assert_eq!(finish(command.arg(format!("stars=[{STAR}]")), 0).0, lifted);

    let unpadded = STAR.replace(", pad=0", "").replace("3]", "4]").replace(' ', "");
    folder.stdout(&format!("run structs.pk lift --exact 0 stars={unpadded} --save stars=out.npy"));
    folder.assert_same_array("out.npy", "stars.npy");
}

#[test]
fn a_struct_that_does_not_fit_is_refused_by_its_field() {
    let folder = Folder::new();
    let star = |from: &str, to| format!("lift stars={}", STAR.replace(from, to).replace(' ', ""));
    let by = |value: &str| format!("advance steps=zeros:1 by={value}");
    for (arguments, code, expected) in [
        (by("{dt=1}"), 1, "argument 2 `by`: Step needs a value for `n`"),
        (by("{dt=1,m=2}"), 1, "Step has no field `m`; expected {dt=f32, n=u32}"),
        (by("{dt=1,n=2,n=3}"), 1, "field `n` is given more than once"),
        (by("{dt=1,n=-2}"), 1, "field `n`: -2 is out of range for u32"),
        (by("{dt=[1,2],n=2}"), 1, "field `dt`: expected one f32, got 2"),
        (by("{dt={},n=2}"), 1, "field `dt`: expected f32, got a struct"),
        (by("{dt=1,n=2},{dt=1,n=2}"), 1, "expected one Step, got 2"),
        (by("{dt=1,n=2},3"), 1, "item 1: expected {dt=f32, n=u32}"),
        (by("1,2"), 1, "write {dt=f32, n=u32}"),
        (star("3]", "3,4]"), 1, "field `position`: expected a list of 3 for f32x3, got 4"),
        (star("n=2", "n=x"), 1, "field `steps`: field `n`: expected an integer (u32), got `x`"),
        (star("0aff", "0aé"), 1, "field `either`: it has no fields of its own, so expected its 2"),
        (by("{dt=1,n=2"), 2, "the value of `by`: expected `,` or `}` at the end"),
        (by("{1,2}"), 2, "expected `=` after `1`"),
        (by("{dt=,n=2}"), 2, "expected a value before `,n=2}`"),
        (by("{dt=1}}"), 2, "expected `,` or the end before `}`"),
        (by(&"{a=".repeat(1000)), 2, "deeper than the limit of 64"),
        (by("a=x=1 by=a=y=2"), 2, "put quotes around nested structs"),
        (by("[dt=1,dt=2]"), 2, "put quotes around nested structs"),
    ] {
        folder.refuses(&format!("run structs.pk {arguments} --exact 1"), code, expected);
    }
    folder.refuses(
        "run portable.pk scale --exact 1 data=1 factor={a=1}",
        1,
        "expected numbers (f32)",
    );
}

#[test]
fn a_files_fields_are_held_against_the_struct() {
    let folder = Folder::new();
    let swapped = "its dtype does not fit: `n` is at byte 0, but the kernel has `n` at byte 4
    byte  the kernel's Step (8 bytes)  the array (8 bytes)
  >    0  dt: f32                      n: u32
       4  n: u32                       dt: f32
  this would fit: numpy.dtype({'names': ['dt', 'n'], 'formats': ['<f4', '<u4'], 'offsets': [0, 4], 'itemsize': 8})
";
    for (arguments, expected) in [
        ("advance steps=steps_swapped.npy by={dt=1,n=1}", swapped),
        ("advance steps=zeros:1 by=steps_signed.npy", "`n` has u32 at byte 4, but `n` is i32"),
        ("lift stars=stars_with_mass.npy", "`mass` lies at byte 12, in the padding of"),
        ("advance steps=conjugated.npy by={dt=1,n=1}", "the kernel's `n` has u32 at byte 4"),
        ("widen ranges=tenths.npy", "the kernel's `low` has f32 at byte 0"),
        ("widen ranges=i64.npy", "is i64 at byte 0"),
    ] {
        folder.refuses(&format!("run structs.pk {arguments} --exact 1"), 1, expected);
    }
}

#[test]
fn plain_numbers_of_the_fields_type_fill_a_struct() {
    let folder = Folder::new();
    let numbers = Vec::from_iter([1f32, 2.0, 3.0, 4.0].into_iter().flat_map(f32::to_le_bytes));
    for (dtype, shape) in [("<f4", "(2, 2)"), ("<c8", "(2,)"), ("|u1", "(16,)"), ("|V8", "(2,)")] {
        folder.write("x.npy", array(dtype, shape, &numbers));
        let printed = folder.stdout("run structs.pk widen --exact 2 ranges=x.npy --print ranges");
        assert_eq!(printed, "ranges = [{low=1, high=4}, {low=3, high=8}]\n", "{dtype}");
    }
}

#[test]
fn inspect_lists_the_fields_by_value_and_behind_a_pointer() {
    let folder = Folder::new();
    let step = json!([
        {"name": "dt", "type": "f32", "offset": 0},
        {"name": "n", "type": "u32", "offset": 4},
    ]);
    let cuda = "struct Step { float dt; unsigned n; };
        __global__ void advance(Step* steps, Step by, float4 other) {}";
    folder.write("structs.cu", cuda);
    for file in places().map(|it| format!("pk {it}")).chain(["cu --target sm_90".into()]) {
        let report = folder.json(&format!("inspect structs.{file} --json"));
        let args = &kernel(&report, "advance")["args"];
        assert_eq!([&args[0]["fields"], &args[1]["fields"]], [&step; 2], "{file}");
        assert_eq!(args[2].get("fields"), None);
        let text = folder.stdout(&format!("inspect structs.{file}"));
        assert!(
            text.contains("struct Step: 8 bytes\n  byte 0  dt: f32\n  byte 4  n: u32\n"),
            "{text}"
        );
    }
    let report = folder.json("inspect structs.pk --json");
    assert_eq!(
        kernel(&report, "lift")["args"][0]["fields"][1],
        json!({"name": "steps", "type": "[Step; 2]", "offset": 16, "fields": step})
    );
}
