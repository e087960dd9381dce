use std::fs;

use crate::harness::{Folder, devices};

/// Runs a kernel on every device, and compares the buffer `name` with NumPy's result.
#[track_caller]
fn check(arguments: &str, name: &str, expected: &str) {
    let folder = Folder::new();
    for (id, _) in devices() {
        folder.stdout(&format!("run portable.pk {arguments} --save {name}=out.npy --device {id}"));
        folder.assert_same_array("out.npy", expected);
        fs::remove_file(folder.path("out.npy")).unwrap();
    }
}

/// A file with this header and 8 bytes of data.
fn with_header(text: &str) -> Vec<u8> {
    let length = u32::try_from(text.len()).unwrap().to_le_bytes();
    [b"\x93NUMPY\x02\x00", &length[..], text.as_bytes(), &[0; 8]].concat()
}

fn with_shape(shape: &str) -> Vec<u8> {
    with_header(&format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}"))
}

#[test]
fn every_form_of_an_array_gives_the_same_result() {
    for form in [
        "f32",
        "f32_big_endian",
        "f32_fortran",
        "f32_version_3",
        "f16",
        "f64_big_endian_fortran",
        "i64",
        "u8",
    ] {
        check(
            &format!("scale --exact 24 data={form}.npy factor=scalar.npy"),
            "data",
            "doubled.npy",
        );
    }
}

#[test]
fn saving_keeps_the_shape_and_the_dtype() {
    check("scale --exact 0 data=empty.npy factor=2", "data", "empty.npy");
    check("saxpy --cover 24 y=zeros:2,3,4 x=f32.npy a=2 n=24", "y", "doubled.npy");
    check("conjugate --exact 2 waves=complex_big_endian.npy", "waves", "conjugated.npy");
    check("grow --exact 2 bodies=bodies_big_endian.npy by=body.npy", "bodies", "bodies_grown.npy");
}

#[test]
fn a_mask_counts_as_zeros_and_ones() {
    let line = "run portable.pk scale --exact 3 data=mask.npy factor=2 --print data";
    assert_eq!(Folder::new().stdout(line), "data = [2, 0, 2]\n");
}

#[test]
fn a_latin_1_field_name_is_read_and_kept() {
    let folder = Folder::new();
    let header = b"{'descr': [('\xe9', '<f4', (3,))], 'fortran_order': False, 'shape': (1,)}\n";
    let start = [b"\x93NUMPY\x01\x00".as_slice(), &[header.len() as u8, 0]].concat();
    folder.write("in.npy", [&start[..], header, &[0; 12]].concat());
    folder.stdout("run portable.pk grow --exact 1 bodies=in.npy by=body.npy --save bodies=out.npy");
    let saved = fs::read(folder.path("out.npy")).unwrap();
    assert_eq!(saved[6], 3, "only version 3 is in UTF-8");
    assert!(String::from_utf8_lossy(&saved).contains("('é', '<f4'"));
}

#[test]
fn an_input_can_be_saved_over() {
    let folder = Folder::new();
    folder.stdout("run portable.pk scale --exact 24 data=f32.npy factor=2 --save data=f32.npy");
    folder.assert_same_array("f32.npy", "doubled.npy");
}

#[test]
fn an_array_of_the_wrong_type_is_refused() {
    let folder = Folder::new();
    for (arguments, expected) in [
        ("scale factor=1 data=tenths.npy", "expected f32, got f64, and item 1 (0.1) has no exact"),
        ("scale factor=1 data=text.npy", "text.npy: its dtype '<U3' is not made of numbers"),
        ("scale factor=1 data=objects.npy", "is not made of numbers"),
        ("scale factor=1 data=conjugated.npy", "expected f32, got the dtype '<c8'"),
        ("scale factor=1 data=absent.npy", "cannot read absent.npy"),
        ("scale data=1 factor=f32.npy", "expected one f32, got 24"),
        (
            "grow by=body.npy bodies=bodies_packed.npy",
            "Body has 12 bytes, but the array has items of 9",
        ),
        ("grow bodies=zeros:1 by=bodies_grown.npy", "expected one Body, got 2"),
        ("scale data=1 factor=1 --save data=absent/out.npy", "cannot write absent/out.npy"),
    ] {
        folder.refuses(&format!("run portable.pk {arguments} --exact 1"), 1, expected);
    }
}

#[test]
fn a_damaged_file_is_refused() {
    let folder = Folder::new();
    let whole = fs::read(folder.path("f32.npy")).unwrap();
    for (content, expected) in [
        (Vec::new(), "not a .npy file"),
        (b"1,2,3\n4,5,6\n7,8,9\n".to_vec(), "not a .npy file"),
        (whole[..50].to_vec(), "its header is cut short"),
        (whole[..whole.len() - 1].to_vec(), "announces 96 bytes of data, but it holds 95"),
        (with_shape("(1,)"), "announces 4 bytes of data, but it holds 8"),
        (with_shape("(10000000000,)"), "announces 40000000000 bytes"),
        (with_shape("(4294967296, 4294967296)"), "above the limit of 128 GiB"),
        (with_shape("(-2,)"), "its header is not valid"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "above the limit of 10000"),
        (with_header(&"{".repeat(100)), "one dictionary"),
        (with_header(&"[".repeat(9000)), "deeper than the limit of 10"),
        (with_shape(&"[')',".repeat(256)), "deeper than the limit of 10"),
        (with_shape(&"['\\')',".repeat(256)), "has a backslash"),
        (with_shape(&"[".repeat(9)), "its header is not valid"),
    ] {
        folder.write("bad.npy", content);
        folder.refuses("run portable.pk scale --exact 1 data=bad.npy factor=1", 1, expected);
    }
}
