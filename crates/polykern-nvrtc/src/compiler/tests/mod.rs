//! These need NVRTC and the toolkit's headers, but no device.

use polykern_core::{AddressSpace, ErrorKind, Header, Interface, KernelInfo, MathMode};
use polykern_kernels_cuda::{BUILT_IN_HEADERS, PRELUDE, STANDARD_HEADERS};

use super::*;
use crate::Image;

mod fields;
mod host_code;

fn unit(text: &str) -> Unit {
    let mut unit = Unit::default();
    unit.name = "test.cu".into();
    unit.text = text.into();
    unit
}

fn compile_for(target: &str, unit: &Unit) -> Result<Binary> {
    NvrtcCompiler::new(Target::parse(target).unwrap()).compile(unit)
}

fn read_interface(code: &[u8]) -> Option<Interface> {
    Image::find(code).ok()?.interface(Target::for_device(90, 13000))
}

/// Compiles, and insists that there are no warnings.
#[track_caller]
fn interface(unit: &Unit) -> Interface {
    let binary = compile_for("sm_90", unit).unwrap();
    assert_eq!(binary.log, "");
    binary.interface.unwrap()
}

fn signatures(interface: &Interface) -> Vec<String> {
    let mut signatures: Vec<_> = interface.kernels.iter().map(KernelInfo::to_string).collect();
    signatures.sort();
    signatures
}

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    assert_eq!(signatures(&interface(&unit(text))), expected);
}

#[test]
fn numbers_and_typedefs() {
    check(
        "typedef float real; using index = unsigned long long; typedef const real* input;
         enum Mode { A, B }; enum class Small : unsigned char { C };
         extern \"C\" __global__ void f(real* y, input x, index n, bool b, signed char c, short,
             size_t s, double d, Mode m, Small e, void* v, float** rows, const int& r,
             cudaTextureObject_t t) {}",
        &["f(y: *mut f32, x: *const f32, n: u64, b: bool, c: i8, _: i16, s: u64, d: f64, m: i32, \
           e: u8, v: *mut void, rows: *mut u64, r: *const i32, t: texture)"],
    );
}

#[test]
fn vectors_and_halves() {
    check(
        "#include <cuda_fp16.h>
         #include <cuda_bf16.h>
         struct pk_half { short bits; }; struct pk_ulong8 { long long lanes[8]; };
         __global__ void k(half* h, half2 h2, const __nv_bfloat16* b, __nv_bfloat162 b2, float3 v,
             uchar4* p, longlong2 l, pk_half ph, pk_ulong8* pl) {}",
        &["k(h: *mut f16, h2: f16x2, b: *const bf16, b2: bf16x2, v: f32x3, p: *mut u8x4, \
           l: i64x2, ph: f16, pl: *mut u64x8)"],
    );
}

#[test]
fn structs() {
    let text = "struct alignas(32) Wide { char c; }; typedef struct { int a, b; } Plain;
        template <class T> struct Pair { T a, b; }; union Bits { int i; float f; };
        struct Empty {}; struct Opaque;
        __global__ void k(const __grid_constant__ Wide w, Plain* p, Pair<double> g, Bits b,
            Empty e, Opaque* o, float (*m)[3][2]) {}";
    let interface = interface(&unit(text));
    assert_eq!(
        signatures(&interface),
        ["k(w: Wide, p: *mut Plain, g: Pair<double>, b: Bits, e: Empty, o: *mut Opaque, \
          m: *mut float[3][2])"]
    );
    let sizes = interface.kernels[0].args.iter().map(|arg| (arg.size.unwrap(), arg.element_size));
    assert_eq!(
        sizes.collect::<Vec<_>>(),
        [
            (32, Some(32)),
            (8, Some(8)),
            (16, Some(16)),
            (4, Some(4)),
            (1, Some(1)),
            (8, None),
            (8, Some(24))
        ]
    );
}

#[test]
fn declared_types_and_qualifiers() {
    let text = "typedef float real;
        __global__ void k(const real* __restrict__ a, volatile int* b, float* const c, const int n) {}";
    let args = interface(&unit(text)).kernels.remove(0).args;
    let facts: Vec<_> = (args.iter())
        .map(|it| {
            (it.declared_type.as_deref().unwrap(), it.is_const, it.is_volatile, it.address_space)
        })
        .collect();
    let expected = [
        ("const real*", true, false, AddressSpace::Global),
        ("volatile int*", false, true, AddressSpace::Global),
        ("float* const", false, false, AddressSpace::Global),
        ("const int", false, false, AddressSpace::Private),
    ];
    assert_eq!(facts, expected);
}

#[test]
fn namespaces_overloads_and_macros() {
    check(
        "namespace a { namespace b { __global__ void k(int x) {} __global__ void k(float x) {} }
             extern \"C\" __global__ void plain() {} }
         #define MAKE(T) __global__ void fill_##T(T* out, T value = 1) {}
         MAKE(int) MAKE(double)
         __global__ void __launch_bounds__(128) chosen(
         #if 0
             int never,
         #endif
             unsigned always) {}",
        &[
            "a::b::k(x: f32)",
            "a::b::k(x: i32)",
            "chosen(always: u32)",
            "fill_double(out: *mut f64, value: f64)",
            "fill_int(out: *mut i32, value: i32)",
            "plain()",
        ],
    );
}

#[test]
fn kernels_private_to_their_file() {
    let mut unit =
        unit("static __global__ void s(int x) {} namespace { __global__ void n(int y) {} }");
    unit.instantiations = vec!["s".into(), "n".into()];
    assert_eq!(signatures(&interface(&unit)), ["n(y: i32)", "s(x: i32)"]);
}

#[test]
fn instantiations_become_aliases() {
    let mut unit = unit(
        "typedef float real;
         namespace ns { template <class T, int N = 2> __global__ void scale(T* p, T by) {} }
         template <class... A> __global__ void pack(A... a) {}",
    );
    unit.instantiations =
        ["ns::scale<real>", "ns::scale<float, 2>", "pack<int, float*>"].map(String::from).into();
    let interface = interface(&unit);
    assert_eq!(
        signatures(&interface),
        ["ns::scale<float, 2>(p: *mut f32, by: f32)", "pack<int, float*>(a: i32, a: *mut f32)"]
    );
    let scale = interface.kernels.iter().find(|it| it.name.starts_with("ns")).unwrap();
    assert_eq!(scale.aliases, unit.instantiations[..2]);
}

#[test]
fn the_dialects_group_size_and_local_memory() {
    let text = "typedef float real; struct Cell { int a[3]; };
        KERNEL GROUP_SIZE(8, 4, 2) void k(LOCAL_ARG(real) a, LOCAL_ARG(Cell) b) { a[1] = b->a[0]; }
        KERNEL PK_LAUNCH_BOUNDS(1, 1024, 1, 2) void tall() {}
        KERNEL __launch_bounds__(64, 2) void unbound() {}";
    let kernels = interface(&unit(&format!("{PRELUDE}{text}"))).kernels;
    assert_eq!(kernels[0].to_string(), "k(a: local f32, b: local Cell)");
    assert_eq!((kernels[0].args[1].size, kernels[0].args[1].element_size), (Some(4), Some(12)));
    let required: Vec<_> = kernels.iter().map(|it| it.required_group_size).collect();
    assert_eq!(required, [Some([8, 4, 2]), Some([1, 1024, 1]), None]);
    assert_eq!(kernels[2].attributes, ["launch_bounds(64,2)"]);
}

const GLOBALS: &str = "namespace ns { __constant__ float table[3][4]; }
    __device__ int counter = 7; static __device__ short hidden[5];
    __global__ void k(float4* out, const unsigned* in, char c, int n) {
        printf(\"%d\", hidden[n]++ + counter); out->x = ns::table[n][c] + sinf(out->y);
    }
    struct Large { char bytes[5000]; };
    extern \"C\" __global__ __launch_bounds__(96) void c(short s, Large large, double* d) {}";

#[test]
fn foreign_code_tells_sizes_types_and_globals() {
    for target in ["sm_75", "sm_90", "compute_90"] {
        let binary = compile_for(target, &unit(GLOBALS)).unwrap();
        let foreign = read_interface(&binary.code).unwrap();
        let expected = [
            "c(_: 2 bytes, _: 5000 bytes, _: 8 bytes)",
            "k(_: *mut f32x4, _: *const u32, _: i8, _: i32)",
        ];
        assert_eq!(signatures(&foreign), expected, "{target}");
        for interface in [foreign, binary.interface.unwrap()] {
            let mut globals: Vec<_> =
                interface.globals.iter().map(|it| (&*it.name, it.size, it.address_space)).collect();
            globals.sort_by_key(|global| global.0);
            let expected = [
                ("counter", 4, AddressSpace::Global),
                ("hidden", 10, AddressSpace::Global),
                ("ns::table", 48, AddressSpace::Constant),
            ];
            assert_eq!(globals, expected, "{target}");
            let bounded = interface.kernels.iter().find(|it| it.name == "c").unwrap();
            assert_eq!(bounded.attributes, ["launch_bounds(96)"]);
        }
    }
}

#[test]
fn code_that_is_cut_short_is_no_panic() {
    for target in ["sm_90", "compute_90"] {
        let code = compile_for(target, &unit(GLOBALS)).unwrap().code;
        let counts: Vec<_> = (0..code.len())
            .step_by(41)
            .map(|length| read_interface(&code[..length]).map(|it| it.kernels.len()))
            .collect();
        assert!(counts[0].is_none() && counts.iter().all(|&count| count <= Some(2)));
    }
}

#[test]
fn both_builds_see_the_same_text() {
    let text = "extern \"C\" __global__ void k(
        #if defined(__CUDACC_DEBUG__) || defined(PK_REFLECTING)
            int debug
        #elif __CUDA_FTZ
            unsigned fast
        #else
            float plain
        #endif
        ) {}";
    check(text, &["k(plain: f32)"]);
    let mut unit = unit(text);
    unit.math = MathMode::Fast;
    assert_eq!(signatures(&interface(&unit)), ["k(fast: u32)"]);
    for option in ["-G", "-D__CUDACC_DEBUG__"] {
        unit.options = vec![option.into()];
        assert_eq!(signatures(&interface(&unit)), ["k(debug: i32)"]);
    }
}

#[test]
fn a_struct_that_is_only_copied_has_its_size() {
    let interface = interface(&unit(
        "struct S { int a[6]; }; struct Opaque; namespace { struct Hidden { char c[3]; }; }
         namespace n { template <class T> struct P { T a, b; }; struct O { union I { int x[5]; }; };
             extern \"C\" __global__ void plain(O::I* to, const Hidden& h) { memcpy(to, &h, 3); } }
         __global__ void k(const S* s, n::P<double>* p, Opaque* o) { memcpy(p, s, 8); }
         __global__ void k(n::P<short>* p) {}
         #define S gone",
    ));
    let sizes = |kernel: &KernelInfo| Vec::from_iter(kernel.args.iter().map(|it| it.element_size));
    assert_eq!(
        Vec::from_iter(interface.kernels.iter().map(sizes)),
        [&[Some(20), Some(3)][..], &[Some(24), Some(16), None], &[Some(4)]]
    );
}

#[test]
fn a_constant_is_no_global() {
    let interface = interface(&unit(
        "#include <cub/block/block_reduce.cuh>
         constexpr int N = 2; const float GAINS[2][2] = {}; struct H { static constexpr int v[N] = {}; };
         __device__ constexpr int FOLDED = 1; namespace n { __device__ const int table[N] = {}; }
         __constant__ const int fixed[N] = {}; int unmarked; const int* pointer;
         __global__ void k(int* o) { *o = GAINS[N - 1][*o] + H::v[*o] + FOLDED + n::table[*o] + fixed[*o]; }",
    ));
    let mut names = Vec::from_iter(interface.globals.iter().map(|global| &*global.name));
    names.sort_unstable();
    assert_eq!(names, ["fixed", "n::table", "pointer", "unmarked"]);
}

#[test]
fn dead_code_does_not_break_reflection() {
    check(
        "__device__ void undefined(); constexpr bool never = false;
         __device__ void maybe(bool call) { if (call) undefined(); }
         __global__ void k(int n) { maybe(never); }",
        &["k(n: i32)"],
    );
}

#[test]
fn errors_give_file_and_line() {
    let mut unit = unit("#include \"inner.h\"\n\n__global__ void k() { missing(); }");
    unit.headers.push(Header { name: "inner.h".into(), text: "\nunknown_t x;".into() });
    let error = compile_for("sm_90", &unit).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    let message = error.to_string();
    assert!(
        message.contains("inner.h(2): error") && message.contains("test.cu(3): error"),
        "{message}"
    );
}

#[test]
fn math_modes_reach_the_code() {
    let ptx = |math, option: Option<&str>| {
        let mut unit = unit("__global__ void k(float* p) { p[0] = (p[1] * p[2] + p[3]) / p[4]; }");
        (unit.math, unit.options) = (math, option.into_iter().map(String::from).collect());
        compile_for("compute_90", &unit).map(|binary| String::from_utf8(binary.code).unwrap())
    };
    let has = |math, words: [&str; 2]| words.map(|word| ptx(math, None).unwrap().contains(word));
    assert_eq!(has(MathMode::Standard, ["fma.rn.f32", "div.rn.f32"]), [true; 2]);
    assert_eq!(has(MathMode::Fast, ["fma.rn.ftz", "div.approx"]), [true; 2]);
    assert_eq!(has(MathMode::Deterministic, ["mul.rn.f32", "div.rn.f32"]), [true; 2]);
    assert!(ptx(MathMode::Deterministic, Some("-fmad=false")).is_ok());
    for option in ["--use_fast_math", "--fmad=true"] {
        let error = ptx(MathMode::Deterministic, Some(option)).unwrap_err();
        assert!(error.to_string().contains("contradicts deterministic mode"), "{error}");
    }
}

#[test]
fn the_users_options_hold() {
    let mut unit = unit("static_assert(__CUDA_ARCH__ == 800); __global__ void k(ITEM x) {}");
    unit.options = ["-arch=sm_80", "-DITEM=short", "-lineinfo"].map(String::from).into();
    let binary = NvrtcCompiler::new(Target::for_device(86, 13000)).compile(&unit).unwrap();
    assert_eq!(signatures(&binary.interface.unwrap()), ["k(x: i16)"]);
    unit.options.push("--no-such-option".into());
    assert!(compile_for("sm_80", &unit).unwrap_err().to_string().contains("--no-such-option"));
}

#[test]
fn with_no_device_the_code_is_for_the_target_named() {
    let mut unit = unit("__global__ void k() {}");
    unit.options.push("-arch=sm_90a".into());
    for target in ["sm_80", "sm_90", "compute_90"] {
        let error = compile_for(target, &unit).unwrap_err().to_string();
        assert!(error.contains("make sm_90a the target"), "{error}");
    }
    assert!(compile_for("sm_90a", &unit).unwrap().code.starts_with(b"\x7fELF"));
    let ptx = String::from_utf8(compile_for("compute_90a", &unit).unwrap().code).unwrap();
    assert!(ptx.contains(".target sm_90a"), "{ptx}");
}

#[test]
fn standard_headers_sit_beside_the_toolkits() {
    let include = |name: &&str| format!("#include <{name}>\n");
    let standard = STANDARD_HEADERS.iter().flat_map(|header| header.0).chain(BUILT_IN_HEADERS);
    let standard: String = standard.map(include).collect();
    let toolkit = ["cooperative_groups.h", "cuda_fp16.h", "cuda/std/cmath", "cuda/std/cfloat"];
    let toolkit: String = toolkit.iter().map(include).collect();
    let body = "struct S { char a; double b; };
        static_assert(offsetof(S, b) == 8 && INT64_MAX == 9223372036854775807 && CHAR_BIT == 8);
        static_assert(FLT_MAX == 3.40282347e38f && DBL_EPSILON == 2.220446049250313e-16);
        static_assert(M_PI == 3.141592653589793 && std::is_same<std::uint8_t, unsigned char>::value);
        float wave(float x) { return std::abs(std::exp(std::complex<float>(0, x))); }
        float unannotated(float x) { return std::sqrt(x) + std::numeric_limits<float>::max(); }
        __global__ void k(std::int64_t a, uint16_t* b, float* c) {
            assert(b); *c = unannotated(*c) < INFINITY ? NAN : UINT32_C(1);
        }";
    for text in [format!("{standard}{toolkit}{body}"), format!("{toolkit}{standard}{body}")] {
        check(&text, &["k(a: i64, b: *mut u16, c: *mut f32)"]);
    }
}

#[test]
fn the_dialect_has_no_host_code() {
    let text =
        format!("{PRELUDE}#include <vector>\nvoid f() {{ nonsense; }}\nKERNEL void k() {{}}");
    let error = compile_for("sm_90", &unit(&text)).unwrap_err().to_string();
    assert!(error.contains("cannot open source file \"vector\""), "{error}");
}

#[test]
fn a_group_size_that_cannot_be_read_is_an_error() {
    let compile = |head| {
        let text = format!("{PRELUDE}#ifdef PK_REFLECTING\n#error\n#endif\n{head} k() {{}}");
        compile_for("sm_90", &unit(&text))
    };
    let error = compile("KERNEL void GROUP_SIZE(8, 8, 1)").unwrap_err().to_string();
    assert!(error.contains("the GROUP_SIZE of `k` is unknown"), "{error}");
    assert!(compile("KERNEL void").unwrap().log.contains("reflection failed"));
}

#[test]
fn the_identity_follows_the_target() {
    let identity = |name| NvrtcCompiler::new(Target::parse(name).unwrap()).identity().unwrap();
    assert_eq!(identity("sm_90"), identity("sm_90"));
    assert_ne!(identity("sm_90"), identity("sm_80"));
}

#[test]
fn a_broken_template_is_an_error_and_no_crash() {
    let mut unit =
        unit("#define T 1\nnamespace ns { template <class T> __global__ void k(T* x) {} }");
    unit.instantiations.push("ns::k<short>".into());
    assert_eq!(compile_for("sm_90", &unit).unwrap_err().kind(), ErrorKind::Compile);
}

/// An installation with the real library, and `headers` in its include folder.
#[cfg(unix)]
fn with_headers(headers: &[(&str, &str)]) -> (tempfile::TempDir, NvrtcCompiler) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in headers {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let target = Target::parse("sm_90").unwrap();
    let include_dirs = vec![folder.path().to_owned()];
    let installation = Installation { include_dirs, ..Installation::find(target).unwrap() };
    (folder, NvrtcCompiler { target, installation: Ok(installation).into() })
}

#[cfg(unix)]
#[test]
fn the_identity_follows_the_toolkits_headers() {
    let (folder, compiler) = with_headers(&[
        ("lib/a.h", "#include \"../lib/deep/b.h\"\n#if __has_include(<lib/late.h>)\n#endif"),
        ("lib/deep/b.h", "#include <lib/a.h>"),
        ("lib/open.h", "#include CHOICE"),
        ("cuda/std/limits", ""),
        ("other/c.h", ""),
    ]);
    let notices = |header: &str, edited: &str| {
        let unit = unit(&format!("#include <{header}>"));
        let before = compiler.header_identity(&unit);
        let path = folder.path().join(edited);
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap_or_default() + "\n").unwrap();
        compiler.header_identity(&unit) != before
    };
    assert!(notices("lib/a.h", "lib/a.h"));
    assert!(notices("lib/a.h", "lib/deep/b.h"));
    assert!(notices("lib/a.h", "lib/late.h"));
    assert!(notices("limits", "cuda/std/limits"));
    assert!(notices("lib/open.h", "other/c.h"));
    assert!(!notices("lib/a.h", "other/c.h"));
}

#[cfg(unix)]
#[test]
fn a_missing_package_is_named() {
    let (_folder, compiler) = with_headers(&[("cuda_fp16.h", "")]);
    let message = |text| compiler.compile(&unit(text)).unwrap_err().to_string();
    for text in ["#include <type_traits>", "#include <cooperative_groups.h>"] {
        assert!(message(text).contains("nvidia-cuda-cccl nvidia-cuda-crt"), "{}", message(text));
    }
    assert!(!message("#include \"mine.h\"").contains("pip"));
}

#[test]
fn a_refusal_lists_the_compilers_messages() {
    let messages = |unit: &Unit| {
        let error = compile_for("sm_90", unit).unwrap_err();
        Vec::from_iter(error.diagnostics().iter().map(ToString::to_string))
    };
    let broken = unit("#warning hm\n__global__ void k(int* x) {\n  *x = absent;\n}");
    let [warning, error] = messages(&broken).try_into().unwrap();
    assert_eq!(warning, "test.cu:1: warning: #warning directive: hm");
    assert_eq!(error, "test.cu:3: error: identifier \"absent\" is undefined");

    let [error] = messages(&unit("\n#include \"absent.h\"")).try_into().unwrap();
    assert!(error.starts_with("test.cu:2: error: ") && error.contains("absent.h"), "{error}");

    let mut misled = unit("");
    misled.options.push("--absent".into());
    assert_eq!(messages(&misled), ["error: unrecognized option --absent found"]);
}
