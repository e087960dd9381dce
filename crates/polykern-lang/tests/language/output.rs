//! Emitted code is plain: the user's names, loops and hints, on the user's lines.

use polykern_lang::{Output, Target};

use crate::outcome;

const SOURCE: &str = "\
DEVICE float unused(float x) { return sin(x); }

KERNEL void scale(GLOBAL float2* restrict new, uint n) {
#pragma unroll 2
    for (uint i = 0; i < n; i++) new[i].yx *= 1.0f / 4;
}";

fn emitted(output: Output, options: &[&str]) -> (String, Vec<String>) {
    let translation =
        outcome(&[("k.pk", SOURCE)], options, &Target::standalone(output)).translation.unwrap();
    (translation.text, translation.options)
}

#[test]
fn as_opencl_c() {
    let expected = r#"
#line 3 "k.pk"
__kernel void scale(__global float2 *restrict new_, uint n) {
#line 5
    _Pragma("unroll 2") for (uint i = 0U; i < n; ++i) {
#line 5
        new_[i].yx = new_[i].yx * (float2)(0.25f);
    }
}
"#;
    let (text, _) = emitted(Output::OpenCl, &[]);
    assert!(text.ends_with(expected) && !text.contains("sin"), "{text}");
}

#[test]
fn images_have_halves_and_wide_array_sizes() {
    let text = "kernel void k(read_only image2d_array_t from, write_only image2d_t to) {
        _Static_assert(sizeof get_image_array_size(from) == 8 && sizeof read_imageh(from, (int4)0) == 8);
        write_imageh(to, (int2)0, read_imageh(from, (int4)0));
    }";
    let text = crate::for_cuda("k.cl", text).unwrap().text;
    assert!(text.contains("tex.3d.v4.f32.f32") && text.contains("sust.b.2d"), "{text}");
}

#[test]
fn as_cuda() {
    let (text, options) = emitted(
        Output::Cuda,
        &["-cl-fast-relaxed-math", "-cl-mad-enable", "-DX", "--maxrregcount=32"],
    );
    assert!(
        text.contains(
            r#"extern "C" __global__ void scale(pk_float2 *__restrict__ new_, unsigned n) {"#
        ),
        "{text}"
    );
    assert!(
        text.contains("pk_set2_10(new_[i], pk_get10(new_[i]) * pk_float2{0.25f, 0.25f});"),
        "{text}"
    );
    assert_eq!(options, ["--use_fast_math", "--maxrregcount=32"]);
}

#[test]
fn a_literal_comes_before_the_table_that_points_to_it() {
    let source = r#"constant char* constant names[] = { "a", "bc" };
                    kernel void k(global int* x) { *x = names[*x][0]; }"#;
    let text = crate::for_cuda("k.cl", source).unwrap().text;
    let mut variables = text.lines().filter(|line| line.starts_with("static __device__"));
    assert_eq!(variables.position(|line| line.contains("names[2] =")), Some(2), "{text}");
}
