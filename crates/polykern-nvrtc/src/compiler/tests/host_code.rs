//! Files that were written for nvcc.

use super::*;

const MAIN: &str = "\nint main() { std::cout << \"hello\"; }";

/// The code of `k(int* out)`, which is to store a constant, is the same with and without `host`.
#[track_caller]
fn check_stores(device: &str, host: &str, expected: i32) {
    for text in [
        device.to_owned(),
        format!("#include <iostream>\n#include <vector>\n{device}\n{host}{MAIN}"),
    ] {
        let ptx = String::from_utf8(compile_for("compute_90", &unit(&text)).unwrap().code).unwrap();
        assert!(
            ptx.contains(&format!(", {expected};")) && !ptx.contains(".extern"),
            "{text}\n{ptx}"
        );
    }
}

fn refusal(text: &str) -> String {
    compile_for("sm_90", &unit(text)).unwrap_err().to_string()
}

const FOR_NVCC: &str = r#"#line 1 "dir/program.cu"
#include <iostream>
#include <vector>
#include "util.h"
using namespace std;
static const float GAIN = 2.0f;
constexpr int twice(int n) { return 2 * n; }
std::vector<int> all = {1, 2};
struct Box { public: int a, b; Box() : a{1}, b{2} { cout << "}"; } __device__ int sum() { return a + b; } };
__global__ void k(float* p, uint n, Box box) { p[n] = GAIN * M_PI + twice(box.sum()) + both(); }
template <class T> static void
	launch(T* p) { /* } é */ k<<<1, 1>>>(p, '}', Box()); }
extern "C" __host__ void run() {
#ifdef NEVER
    abort();
#endif
    check(cudaDeviceSynchronize());
}
int main() { vector<float> v(1'000); launch(v.data()); }
__global__ void last(int32_t n) {}"#;

#[test]
fn host_code_is_left_out() {
    let mut unit = unit(FOR_NVCC);
    let text = "inline void check(cudaError_t e) { if (e) exit(1); }
        __host__ __device__ inline int both() { return 1; }";
    unit.headers.push(Header { name: "util.h".into(), text: text.into() });
    let binary = compile_for("sm_90", &unit).unwrap();
    assert_eq!(
        binary.log,
        "test.cu: warning: host code is left out, with `Box`, `check`, `launch`, `main`, `run`"
    );
    assert_eq!(
        signatures(&binary.interface.unwrap()),
        ["k(p: *mut f32, n: u32, box: Box)", "last(n: i32)"]
    );

    unit.text += "\n__global__ void bad() { missing(); }";
    let message = compile_for("sm_90", &unit).unwrap_err().to_string();
    assert!(
        message.contains("dir/program.cu(20): error") && message.contains("1 error"),
        "{message}"
    );
}

/// Each has a kernel whose result changes if an unmarked declaration goes.
const CHOICES: &[(&str, &str)] = &[
    ("__device__ int f(int x) { return 2 * x; } float f(float x) { return 2 * x; }", "f(1.75f) == 3.5f ? 77 : 1"),
    ("template <class T> __device__ int f(T) { return 1; } template <> int f(char) { return 77; }", "f('a')"),
    ("__device__ int f(long) { return 1; } static inline int g() { return 77; } int f(int) { return g(); }", "f(1)"),
    ("struct A { __device__ A(double) : n(1) {} A(int) : n(77) {} int n; };", "A(1).n"),
    ("struct A { __device__ operator int() { return 1; } }; int operator+(A, int) { return 77; }", "A() + 1"),
    ("struct A { virtual void f() {} char c[65]; };", "sizeof(A) - 3"),
    ("struct A { ~A() {} };", "__is_trivially_copyable(A) ? 1 : 77"),
    ("struct A { __device__ int f() { return 1; } }; struct B : A { int f() { return 77; } };", "B().f()"),
    ("const int n = 1; namespace in { const int n = 77; __device__ int f() { return n; } }", "in::f()"),
    ("__device__ int size(...); char size(int);", "76 + sizeof(size(1))"),
    ("#define CALL(x) my_##x(1)\n__device__ int my_f(long) { return 1; } int my_f(int) { return 77; }", "CALL(f)"),
    ("#define g f\n__device__ int f(long) { return 1; } int g(int) { return 77; }\n#undef g", "f(1)"),
    (
        "#include <cuda/std/array>\nstruct A { int n; }; void swap(A& a, A&) { a.n = 77; }
         __device__ int f() { cuda::std::array<A, 1> a = {}, b = {}; cuda::std::ranges::swap(a[0], b[0]); return a[0].n; }",
        "f()",
    ),
];

#[test]
fn what_device_code_can_name_stays() {
    // The overload of the kernel cannot stay whole, so the other functions must be told apart.
    for host in ["", "void k(float* p) { k<<<1, 1>>>((int*)p); std::cout << 1; }"] {
        for (declarations, value) in CHOICES {
            let device =
                format!("{declarations}\n__global__ void k(int* out) {{ *out = {value}; }}");
            check_stores(&device, host, 77);
        }
    }
}

#[test]
fn host_code_may_share_its_names_with_device_code() {
    let device = "struct V { int n; }; __global__ void k(int* out) { V sum = {77}; *out = sum.n; }";
    for host in [
        "std::vector<int> out(10); const std::string n = \"a\";",
        "int sum(const std::vector<int>& all) { return all.size(); }",
        "std::string sum(V) { return {}; } static void out(FILE* file) { fclose(file); }",
        "std::ostream& operator<<(std::ostream& to, V v) { return to << v.n; }",
        "class Table { std::vector<V> rows; public: Table(); int sum() const; };
         Table::Table() {} int Table::sum() const { return rows.size(); }
         Table operator+(Table a, V) { return a; }",
    ] {
        check_stores(device, host, 77);
    }
}

#[test]
fn a_class_keeps_its_shape_and_loses_its_hosts_functions() {
    let text = "#include <string>\n#include <vector>
        struct Box { int n; Box(float) { std::vector<int> all; } __device__ Box(int n) : n(n) {}
            Box(std::string s) : n(s.size()) {} std::string name() const; };
        std::string Box::name() const { return \"box\"; }
        __global__ void k(int* out) { *out = Box(7).n; }";
    let binary = compile_for("compute_90", &unit(text)).unwrap();
    assert!(binary.log.ends_with("host code is left out, with `Box`, `name`"), "{}", binary.log);
    assert!(String::from_utf8(binary.code).unwrap().contains(", 7;"));
}

#[test]
fn host_code_that_a_kernel_needs_is_refused_with_its_lines() {
    let message = refusal(&format!(
        "#include <iostream>\n__device__ int f(long);\nint f(int n) {{\n  std::cout << n;\n  return n;\n}}
         __global__ void k(int* out) {{ *out = f(1); }}{MAIN}"
    ));
    assert!(message.contains("`#ifndef __CUDACC_RTC__`"), "{message}");
    assert!(message.ends_with("test.cu, lines 3 to 6: `f`"), "{message}");

    let message = refusal(&format!(
        "#include <vector>\nstruct S {{ std::vector<int> all; int n; }};
         __global__ void k(S* s) {{ s->n = 1; }}{MAIN}"
    ));
    assert!(message.ends_with("test.cu, lines 2 to 2: `S`"), "{message}");
}

#[test]
fn a_kernel_never_goes_with_the_host_code() {
    let text = "#define MAKE(T) __global__ void k(T) {} void launch(T) { cudaDeviceSynchronize(); }
        MAKE(int);";
    assert!(refusal(text).contains("cudaDevice"));
}

#[test]
fn the_header_that_is_missing_is_the_one_named() {
    for rest in ["", MAIN] {
        let message = refusal(&format!("#include <iostream>\n#include \"mine.h\"{rest}"));
        assert!(message.contains("mine.h") && !message.contains("iostream"), "{message}");
    }
}

#[test]
fn a_files_name_changes_nothing() {
    for name in [r#"q\"d/x.cu"#, r"why\?\?/x.cu", r"a\\b}.cu"] {
        let text = format!(
            "#line 1 \"{name}\"\nint main() {{ cudaFree(0); }}\n__global__ void k(int n) {{}}"
        );
        let binary = compile_for("sm_90", &unit(&text)).unwrap();
        assert_eq!(signatures(&binary.interface.unwrap()), ["k(n: i32)"], "{name}");
    }
}
