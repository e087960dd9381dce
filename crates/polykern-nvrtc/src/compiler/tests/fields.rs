//! The offsets here follow from the Itanium ABI, and each source asserts its sizes.

use polykern_core::FieldInfo;

use super::*;

fn show(fields: &[FieldInfo]) -> String {
    let one = |it: &FieldInfo| match &it.fields[..] {
        [] => format!("{} {}: {}", it.offset, it.name, it.type_name()),
        inner => {
            format!("{} {}: {} x {{{}}}", it.offset, it.name, it.len.unwrap_or(1), show(inner))
        }
    };
    Vec::from_iter(fields.iter().map(one)).join(", ")
}

/// Checks the fields of each parameter of the only kernel.
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let args = interface(&unit(text)).kernels.remove(0).args;
    assert_eq!(Vec::from_iter(args.iter().map(|arg| show(&arg.fields))), expected);
}

#[test]
fn numbers_vectors_enums_and_pointers() {
    let fields = "0 on: bool, 2 h: f16, 4 at: f32x3, 16 mass: f32, 20 mode: i32, 24 small: u8, \
                  32 color: f32x4, 48 next: u64, 56 wide: f64";
    check(
        "#include <cuda_fp16.h>
         typedef float real; enum Mode { A }; enum class Small : unsigned char { B };
         struct S { bool on; half h; float3 at; const real mass; Mode mode; Small small;
             float4 color; S* next; double wide; static const int COUNT = 3; };
         static_assert(sizeof(S) == 64, \"\");
         __global__ void k(S s, const S* p, S& r, float3 v, float4* vs, S** table) {}",
        &[fields, fields, fields, "", "", ""],
    );
}

#[test]
fn nested_structs_and_arrays() {
    check(
        "template <class T> struct Cell { T mass; short id; }; typedef char Row[3];
         struct alignas(32) S { Cell<float> grid[2][3]; Row rows[2]; float3 corners[2];
             struct { int inner; }; Cell<double> last; };
         static_assert(sizeof(S) == 128, \"\");
         __global__ void k(S s) {}",
        &["0 grid: 6 x {0 mass: f32, 4 id: i16}, 48 rows: [i8; 6], 56 corners: [f32x3; 2], \
           80 : 1 x {0 inner: i32}, 88 last: 1 x {0 mass: f64, 8 id: i16}"],
    );
}

#[test]
fn a_class_has_the_fields_of_its_bases() {
    check(
        "struct Empty {}; struct A { double d; char c; }; struct B { int i; };
         struct Both : Empty, A, B { int own; }; struct Point : float2 { int id; };
         class Hidden { double d; char c; }; struct InTail : Hidden { char tail; };
         static_assert(sizeof(Both) == 24 && sizeof(InTail) == 16, \"\");
         __global__ void k(Both both, Point point, InTail in_tail) {}",
        &[
            "0 d: f64, 8 c: i8, 16 i: i32, 20 own: i32",
            "0 x: f32, 4 y: f32, 8 id: i32",
            "0 d: f64, 8 c: i8, 9 tail: i8",
        ],
    );
}

#[test]
fn unions_and_bit_fields_are_not_looked_into() {
    check(
        "union U { int i; float f; }; struct Bits { int a : 3; int b; };
         struct S { U u; Bits bits; int n; };
         __global__ void k(U u, Bits bits, S s) {}",
        &["", "", "0 u: U, 4 bits: Bits, 12 n: i32"],
    );
}

#[test]
fn a_struct_that_no_code_looks_into_has_its_fields() {
    check(
        "struct Inner { float x; }; struct Unused { int a; Inner inner; }; struct Declared;
         __global__ void k(Unused* unused, Declared* declared) {}",
        &["0 a: i32, 4 inner: 1 x {0 x: f32}", ""],
    );
}

#[test]
fn a_struct_over_the_limits_has_no_fields() {
    let wide = |count: usize| String::from_iter((0..count).map(|it| format!("char f{it};")));
    let text = format!(
        "struct Full {{ {} }}; struct Over {{ {} }};
         template <int N> struct Deep {{ Deep<N - 1> inner; }}; template <> struct Deep<1> {{ int i; }};
         template <int N> struct Tree {{ Tree<N - 1> a, b; }}; template <> struct Tree<1> {{ char c; }};
         __global__ void k(Full*, Over*, Deep<32>, Deep<33>, Tree<28>*) {{}}",
        wide(4096),
        wide(4097)
    );
    let args = interface(&unit(&text)).kernels.remove(0).args;
    assert_eq!(Vec::from_iter(args.iter().map(|arg| arg.fields.len())), [4096, 0, 1, 0, 0]);
    assert_eq!(args[1].element_size, Some(4097));
}

#[test]
fn the_dialects_three_lanes_take_the_room_of_four() {
    let text = "typedef struct { float3 at; half h; uchar4 bytes; } S; KERNEL void k(S s) {}";
    let fields = interface(&unit(&format!("{PRELUDE}{text}"))).kernels[0].args[0].fields.clone();
    assert_eq!(show(&fields), "0 at: f32x3, 16 h: f16, 20 bytes: u8x4");
    assert_eq!(fields[0].element_size, 16);
}
