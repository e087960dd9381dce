use polykern_core::{FieldInfo, Language};
use polykern_lang::Target;

use crate::{for_cuda, outcome};

#[test]
fn a_kernel_is_known_with_no_compiler() {
    let text = "typedef float real; typedef enum { A } E;
        __attribute__((reqd_work_group_size(4, 2 * 4, 1)))
        kernel void norm(global real* restrict y, constant real x[], local uchar3* tile, E e, write_only image2d_t out) {}";
    let kernel = &for_cuda("k.cl", text).unwrap().interface.kernels[0];
    assert_eq!(
        kernel.to_string(),
        "norm(y: *mut f32, x: *const f32, tile: local u8x3, e: i32, out: write_only image2d)"
    );
    assert_eq!((&*kernel.symbol, kernel.required_group_size), ("norm_", Some([4, 8, 1])));
    let declared = Vec::from_iter(kernel.args.iter().flat_map(|arg| arg.declared_type.as_deref()));
    assert_eq!(declared, ["real*", "const real*", "uchar3*", "E", "image2d_t"]);
}

#[test]
fn layouts_are_those_of_c() {
    let check = |fields: &str, size, offsets: &[usize]| {
        let text = format!("{fields} S;\n#pragma pack()\nkernel void k(S s) {{}}");
        let arg = &for_cuda("k.cl", &text).unwrap().interface.kernels[0].args[0];
        assert_eq!(
            (arg.size, Vec::from_iter(arg.fields.iter().map(|it: &FieldInfo| it.offset))),
            (Some(size), offsets.into()),
            "{fields}"
        );
    };
    check("typedef struct { char a; float3 b; short c[3]; }", 48, &[0, 16, 32]);
    check("typedef struct __attribute__((packed)) { char a; long b; }", 9, &[0, 1]);
    check("typedef struct { char a; int b __attribute__((aligned(32))); }", 64, &[0, 32]);
    check("#pragma pack(2)\ntypedef struct { char a; double b; }", 10, &[0, 2]);
    check("typedef struct { char a; union { short b; char c[5]; }; }", 8, &[0, 2]);
}

#[test]
fn a_pointer_is_written_if_any_way_leads_to_a_store() {
    let helpers =
        "global int* next(global int* p) { return p + 1; } int peek(global int* p) { return *p; }";
    for (body, expected) in [
        ("*a = *b;", [true, false]),
        ("vstore2(vload2(0, b), peek(b), a);", [true, false]),
        ("atomic_inc(next(b));", [false, true]),
        ("global int* p = *a ? a : b; p++; (*p)--;", [true, true]),
        ("((global int4*)a)[b - a].x = a == b;", [true, false]),
        ("global int* all[] = { b }; *all[0] = 1;", [false, true]),
        ("*(global int*)(size_t)a = 1;", [true, false]),
        ("global int** p = &b; **p = 1;", [false, true]),
        ("*({ global int* p = a; p; }) = 1;", [true, false]),
    ] {
        let text = format!("{helpers} kernel void k(global int* a, global int* b) {{ {body} }}");
        let args = &for_cuda("k.cl", &text).unwrap().interface.kernels[0].args;
        assert_eq!([args[0].writes(), args[1].writes()], expected, "{body}");
    }
}

#[test]
fn questions_to_the_compiler_are_noticed() {
    let asks = |name, text| {
        let outcome = outcome(&[(name, text)], &[], &Target::for_language(Language::Cuda).unwrap());
        (outcome.asks_for_backend, outcome.asks_for_compiler)
    };
    assert_eq!(
        asks("k.cl", "#ifndef __GUARD_H\n#define __GUARD_H\n#endif\n#ifdef cl_khr_fp64\n#endif"),
        (false, false)
    );
    assert_eq!(asks("k.cl", "#if __OPENCL_VERSION__ > 120\n#endif"), (false, true));
    assert_eq!(
        asks("k.pk", "#ifdef PK_CUDA\n#if __CUDA_ARCH__ > 800\n#endif\n#endif"),
        (true, true)
    );
}
