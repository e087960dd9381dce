use std::fs;

use polykern::discover;

use crate::harness::{Folder, devices, native};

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

fn file(header: &str, data: &[u8]) -> Vec<u8> {
    let length = u32::try_from(header.len()).unwrap().to_le_bytes();
    [b"\x93NUMPY\x02\x00", &length[..], header.as_bytes(), data].concat()
}

/// A file in C order.
pub(crate) fn array(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    file(&format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}"), data)
}

/// A file with this header and 8 bytes of data.
fn with_header(text: &str) -> Vec<u8> {
    file(text, &[0; 8])
}

fn with_shape(shape: &str) -> Vec<u8> {
    array("<f4", shape, &[0; 8])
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
    let header = b"{'descr': [('\xe9', '<f4', (2,))], 'fortran_order': False, 'shape': (1,)}\n";
    let start = [b"\x93NUMPY\x01\x00".as_slice(), &[header.len() as u8, 0]].concat();
    folder.write("in.npy", [&start[..], header, &[0; 8]].concat());
    folder.stdout("run structs.pk widen --exact 1 ranges=in.npy --save ranges=out.npy");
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
fn rows_must_line_up_with_the_elements() {
    let folder = Folder::new();
    let vectors = "run portable.pk lanes --exact 1 out=x.npy value=1,2,3,4";
    for shape in ["(3, 4)", "(12,)", "(6, 2)", "(12, 1)", "(1, 12)", "(3, 2, 2)", "(3, 4, 1)"] {
        folder.write("x.npy", array("<i4", shape, &[0; 48]));
        let printed = folder.stdout(&format!("{vectors} --print out"));
        assert_eq!(printed, "out = [1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0]\n", "{shape}");
    }
    for shape in ["(4, 3)", "(2, 6)", "(2, 2, 3)", "(4, 3, 1)"] {
        folder.write("x.npy", array("<i4", shape, &[0; 48]));
        folder.refuses(vectors, 1, "4 numbers for each vector, but the rows of shape");
    }
    folder.refuses("run portable.pk conjugate --exact 1 waves=points.npy", 1, "shape [2, 3]");

    // Four packed structs of 9 bytes are not three of 12.
    let structs = "run portable.pk grow --exact 1 bodies=x.npy by=body.npy";
    folder.write("x.npy", array("|u1", "(4, 9)", &[0; 36]));
    folder.refuses(structs, 1, "Body has 12 bytes");
    folder.write("x.npy", array("|u1", "(3, 12)", &[0; 36]));
    folder.stdout(structs);
}

#[test]
fn a_large_file_is_swapped_reordered_converted_and_padded_without_a_seam() {
    const ROWS: u32 = 400_001;
    let folder = Folder::new();
    let value = |row: u32, lane: u32| f64::from(3 * row + lane);
    let by_column = (0..3).flat_map(|lane| (0..ROWS).map(move |row| value(row, lane)));
    let header = format!("{{'descr': '>f8', 'fortran_order': True, 'shape': ({ROWS}, 3)}}");
    folder.write("in.npy", file(&header, &Vec::from_iter(by_column.flat_map(f64::to_be_bytes))));
    let moved = (0..3 * ROWS).flat_map(|index| (index as f32 + 1.0).to_le_bytes());
    folder.write("moved.npy", array("<f4", &format!("({ROWS}, 3)"), &Vec::from_iter(moved)));
    for (id, language) in devices() {
        let source = native("native", language);
        folder.stdout(&format!(
            "run {source} translate --exact {ROWS} points=in.npy by=1,1,1 --save points=out.npy \
             --device {id}"
        ));
        folder.assert_same_array("out.npy", "moved.npy");
    }
}

#[test]
fn what_cannot_fit_is_refused_before_any_data_is_read() {
    let folder = Folder::new();
    // The first number has no exact `f32`, which reading it would find.
    let write_sparse = |count: u64| {
        let start = array("<i4", &format!("({count},)"), &i32::MAX.to_le_bytes());
        folder.write("big.npy", &start);
        let file = fs::File::options().write(true).open(folder.path("big.npy")).unwrap();
        file.set_len(start.len() as u64 + 4 * (count - 1)).unwrap();
    };
    write_sparse(1000);
    let saxpy = "run portable.pk saxpy --exact 1 n=1";
    folder.refuses(&format!("{saxpy} y=1 x=1 a=big.npy"), 1, "expected one f32, got 1000");
    folder.refuses(&format!("{saxpy} y=big.npy x=absent.npy a=1"), 1, "cannot read absent.npy");

    for device in discover().select("all").unwrap() {
        let too_many = device.info().max_allocation / 4 + 1;
        write_sparse(too_many);
        let expected = match 4 * too_many > 128 << 30 {
            true => "above the limit of 128 GiB",
            false => "the largest buffer that it allows",
        };
        folder.refuses(&format!("{saxpy} y=1 x=big.npy a=1 --device {}", device.id()), 1, expected);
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
