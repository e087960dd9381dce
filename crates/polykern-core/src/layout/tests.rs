use super::*;
use crate::Scalar::{F32, F64, I32, U8, U32};

fn float3(size: usize) -> FieldInfo {
    element(Type::Vector(F32, 3), size)
}

fn many(scalar: Scalar, len: usize) -> FieldInfo {
    array(number(scalar), len)
}

fn of(size: usize, fields: &[(&str, usize, FieldInfo)]) -> FieldInfo {
    let fields = fields.iter().map(|(name, offset, ty)| field(name, *offset, ty.clone()));
    record("S", size, fields.collect())
}

/// A struct of 4-byte numbers with no gaps.
fn flat(scalar: Scalar, names: &str) -> FieldInfo {
    let fields = names.split(' ').enumerate().map(|(at, name)| (name, 4 * at, number(scalar)));
    let fields = Vec::from_iter(fields);
    of(4 * fields.len(), &fields)
}

#[track_caller]
fn fits(kernel: &FieldInfo, given: &FieldInfo) {
    compare(kernel, given).unwrap();
}

#[track_caller]
fn differs(kernel: &FieldInfo, given: &FieldInfo, expected: &str) {
    let problem = compare(kernel, given).unwrap_err().problem;
    assert!(problem.contains(expected), "{problem}");
}

#[test]
fn numbers_may_be_grouped_and_named_in_any_way() {
    let pair = flat(F32, "x y");
    let forms = [
        flat(F32, "x y vx vy"),
        flat(F32, "0 1 2 3"),
        many(F32, 4),
        of(16, &[("position", 0, pair.clone()), ("velocity", 8, pair.clone())]),
        of(16, &[("pairs", 0, array(pair, 2))]),
        of(16, &[("foreign", 0, record("Vec4", 16, Vec::new()))]),
    ];
    for kernel in &forms {
        forms.iter().for_each(|given| fits(kernel, given));
    }
}

#[test]
fn a_name_in_another_place_is_refused_in_any_case_and_at_any_depth() {
    let kernel = flat(U32, "numRows numColumns");
    fits(&kernel, &flat(U32, "num_rows num_columns"));
    let swapped = flat(U32, "num_columns num_rows");
    differs(
        &kernel,
        &swapped,
        "`num_columns` is at byte 0, but the kernel has `numColumns` at byte 4",
    );
    let nest = |inner| of(12, &[("id", 0, number(U32)), ("size", 4, inner)]);
    differs(&nest(kernel.clone()), &nest(swapped), "`size.num_columns` is at byte 4");
    differs(&nest(kernel), &flat(U32, "id num_columns other"), "`numColumns` at byte 8");
    differs(&flat(U32, "n N"), &flat(U32, "N n"), "`N` is at byte 0");
    differs(&flat(U32, "_x _y"), &flat(U32, "_y _x"), "`_y` is at byte 0");
    differs(&flat(U32, "pad_x pad_y"), &flat(U32, "pad_y pad_x"), "`pad_y` is at byte 0");
}

#[test]
fn a_nested_struct_keeps_its_names_to_itself() {
    let range = flat(U32, "start count");
    let with = |name| of(12, &[("range", 0, range.clone()), (name, 8, number(U32))]);
    fits(&with("n"), &with("count"));
}

#[test]
fn each_number_has_its_type_and_its_place() {
    let expected = "the kernel's `a` has f32 at byte 0, but `a` is u32 at byte 0";
    differs(&flat(F32, "a"), &flat(U32, "a"), expected);
    differs(&flat(I32, "a"), &flat(U32, "a"), "has i32");
    let shifted = of(8, &[("a", 0, number(U8)), ("1", 1, number(F32))]);
    let aligned = of(8, &[("c", 0, number(U8)), ("0", 2, number(F32))]);
    differs(&aligned, &shifted, "has f32 at byte 2, but `1` is f32 at byte 1");
    differs(&flat(F32, "a b"), &flat(F32, "a"), "`b` has f32 at byte 4, but there is no field");
    differs(&flat(F32, "a"), &flat(F32, "a b"), "it has 8 bytes, but the kernel's S has 4");
    let halved = of(8, &[("a", 0, record("A", 4, Vec::new())), ("b", 4, number(U32))]);
    differs(&of(8, &[("wide", 0, number(F64))]), &halved, "`wide` has f64");
    fits(&of(1, &[("on", 0, number(Scalar::Bool))]), &of(1, &[("on", 0, number(U8))]));
}

#[test]
fn every_element_of_an_array_counts() {
    let cell = of(8, &[("mass", 0, number(F32)), ("id", 4, number(U32))]);
    let kernel = of(16, &[("cells", 0, array(cell.clone(), 2))]);
    let given = of(16, &[("first", 0, cell.clone()), ("rest", 8, many(F32, 2))]);
    differs(&kernel, &given, "`cells[1].id` has u32 at byte 12, but `rest[1]` is f32 at byte 12");

    let vast = |item| of(8 << 40, &[("cells", 0, array(item, 1 << 40))]);
    fits(&vast(cell.clone()), &vast(cell.clone()));
    differs(&vast(cell), &vast(flat(F32, "mass id")), "`cells[0].id`");
}

#[test]
fn the_padding_of_three_lanes_holds_no_field() {
    let kernel = of(16, &[("at", 0, float3(16))]);
    let with = |name| of(16, &[("at", 0, many(F32, 3)), (name, 12, number(U32))]);
    fits(&kernel, &with("_pad"));
    fits(&kernel, &of(16, &[("at", 0, many(F32, 4))]));
    differs(&kernel, &with("mass"), "`mass` lies at byte 12, in the padding of the kernel's `at`");
    differs(&kernel, &with("1"), "`1` lies at byte 12");
    differs(&float3(16), &with("mass"), "in the padding of the kernel's `f32x3`");
    fits(&of(16, &[("at", 0, float3(12)), ("mass", 12, number(U32))]), &with("mass"));
}

#[test]
fn other_padding_holds_only_what_is_named_as_such() {
    let kernel = of(16, &[("a", 0, number(U32)), ("b", 8, number(F64))]);
    let with = |name, ty| of(16, &[("a", 0, number(U32)), (name, 4, ty), ("b", 8, number(F64))]);
    for name in ["_gap", "padding", "pad1", "1"] {
        fits(&kernel, &with(name, many(U8, 4)));
    }
    differs(
        &kernel,
        &with("flags", number(U32)),
        "`flags` lies at byte 4, where the kernel has no",
    );
    fits(&with("pad", number(F32)), &with("_pad", many(U8, 4)));
    fits(&with("pad", number(F32)), &kernel);
    differs(&with("mass", number(F32)), &with("_pad", number(U32)), "`mass` has f32");
}

#[test]
fn a_long_table_shows_the_rows_about_the_difference() {
    let names = Vec::from_iter((0..100).map(|index| format!("f{index}"))).join(" ");
    let table = side_by_side(&flat(F32, &names), &flat(U32, &names), "Mine", 200);
    let lines = Vec::from_iter(table.lines().skip(1));
    assert_eq!(lines[0], "    byte  the kernel's S (400 bytes)  Mine (400 bytes)");
    assert_eq!(lines[18], "  >  200  f50: f32                    f50: u32");
    assert_eq!([lines[1], lines[35]], ["     ..."; 2]);
    assert_eq!(lines.len(), 36);
}

#[test]
fn a_declaration_has_valid_names_and_no_gaps() {
    let inner = record("ns::Pair<float>", 5, of(5, &[("1", 1, number(F32))]).fields);
    let fields = [
        ("type", 0, number(Scalar::Bool)),
        ("_pad0", 1, inner),
        ("", 8, flat(U32, "type_")),
        ("", 12, record("union", 2, Vec::new())),
        ("corners", 16, array(float3(16), 2)),
    ];
    let mut declarations = Declarations::default();
    assert_eq!(declarations.declare(&of(64, &fields)), "S");
    let text = declarations.to_string();
    let lines = text.lines().filter(|line| !line.starts_with("#[derive")).map(str::trim);
    assert_eq!(
        Vec::from_iter(lines).join(" "),
        "#[repr(C, packed)] struct Pair_float { _pad0: [u8; 1], unnamed1: f32, } \
         #[repr(C)] struct S { type_: u8, _pad0: Pair_float, _pad0_: [u8; 2], type__: u32, \
         unnamed: [u8; 2], _pad1: [u8; 2], corners: [[f32; 4]; 2], _pad2: [u8; 16], }"
    );
}
