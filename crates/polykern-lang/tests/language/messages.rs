use polykern_lang::{Output, Target};

use crate::{bare_device, for_cuda, outcome};

#[test]
fn an_error_shows_its_macros_and_includes() {
    let files = [
        ("k.pk", "#include \"a.h\""),
        ("a.h", "#define AT(p) p[idnex]\nDEVICE int f(int* x, int index) { return AT(x); }"),
    ];
    let error = outcome(&files, &[], &Target::standalone(Output::Cuda)).translation.unwrap_err();
    let expected = "\
k.pk does not compile:
error: unknown name `idnex`
 --> a.h:2:42
  |
2 | DEVICE int f(int* x, int index) { return AT(x); }
  |                                          ^^^^^
  |
 ::: a.h:1:17
  |
1 | #define AT(p) p[idnex]
  |                 ----- in the macro `AT`
  |
  = note: included from k.pk:1
  = help: did you mean `index`?";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn each_fault_is_told_once_and_hides_no_other() {
    let lines = |text| {
        Vec::from_iter(
            for_cuda("k.cl", text).unwrap_err().diagnostics().iter().map(|it| it.line.unwrap()),
        )
    };
    assert_eq!(
        lines("kernel void k() {\n flaot a = 1;\n a += 1;\n b = 2;\n if (c) d();\n}"),
        [2, 4, 5, 5]
    );
    assert_eq!(
        lines("kernel void k() {\n int a = ;\n a = (1;\n for (;; +) {}\n}\nint 3;"),
        [2, 3, 4, 6]
    );
}

#[test]
fn what_is_refused_is_named() {
    for (text, expected) in [
        ("struct S { int a : 3; };", "OpenCL C has no bit-fields"),
        ("void f(int (*g)(int));", "OpenCL C has no pointers to functions"),
        ("int f(int a) { return a ?: 1; }", "`?:` with no middle operand is not supported"),
        ("void f(int a) { switch (a) { case 1 ... 4:; } }", "ranges with `...` are not supported"),
        ("int f(int a) { return _Generic(a, int: 1); }", "`_Generic` is not supported"),
        ("void f(int a, ...);", "OpenCL C has no variadic functions"),
        ("void f(int n) { int a[n]; }", "this must be an integer that is known at compile time"),
        ("int counter;", "a variable that outlives a kernel must be `__constant`"),
        ("void f() { local int a; }", "only a kernel can declare local memory"),
        ("kernel void k(int* p) {}", "a kernel's pointer needs an address space"),
        ("kernel int k() {}", "a kernel returns `void`"),
        ("kernel void k(read_write image2d_t a) {}", "`read_write` images are not supported"),
        (
            "kernel void k(constant int* p) { *p = 1; }",
            "this cannot be assigned: it is in constant memory",
        ),
        ("void f(int4 v) { v.xx = 1; }", "this cannot be assigned: it names a lane twice"),
        ("void f(int2 v) { v.z = 1; }", "`int2` has no lanes `z`"),
        ("void f(int4 v) { float4 w = v; }", "expected `float4`, found `int4`"),
        ("void f() { int4 v = (int4)(1, 2); }", "`int4` has 4 lanes, not 2"),
        ("void f(); kernel void k() { f(); }", "`f` is never defined"),
        ("void f() { goto edn; end:; }", "unknown label `edn`"),
        (
            "void f(int a) { switch (a) { case 1: case 2 - 1:; } }",
            "the `switch` has this case already",
        ),
        ("void f() { printf(\"%v4d\", 1); }", "the format does not fit `int`"),
        ("void f() { get_global_id64(0); }", "unknown function `get_global_id64`"),
        (
            "void f() { intel_sub_group_shuffle(1, 2); }",
            "unknown function `intel_sub_group_shuffle`",
        ),
        ("#include \"gone.h\"", "the header `gone.h` is not found"),
        ("#if 1", "this `#if` has no `#endif`"),
    ] {
        let error = for_cuda("k.cl", text).err().unwrap_or_else(|| panic!("{text} compiles"));
        assert_eq!(
            Vec::from_iter(error.diagnostics().iter().map(|it| &*it.message)),
            [expected],
            "{text}"
        );
    }
}

#[test]
fn a_double_never_becomes_a_float_because_of_the_device() {
    let on_bare_device = |body: &str| {
        let text = format!("KERNEL void k(GLOBAL float* x) {{ {body} }}");
        outcome(&[("k.pk", &text)], &[], &bare_device()).translation
    };
    let error = on_bare_device("*x *= 0.1;").unwrap_err().to_string();
    assert!(
        error.contains("this device has no `double`") && error.contains("write `1.0f`"),
        "{error}"
    );
    assert!(on_bare_device("*x = 1.0 / 3.0;").unwrap().text.contains("*x = 0.33333334f;"));
    assert!(
        on_bare_device("*x = length((float2)(*x)) + sinpi(*x) + pown(*x, 2) + (int)*x;")
            .is_ok_and(|it| !it.text.contains("double"))
    );
}

#[test]
fn only_enabling_a_missing_extension_is_warned_of() {
    let log = |words: &str| {
        for_cuda("k.cl", &format!("#pragma OPENCL EXTENSION {words}\nkernel void k() {{}}"))
            .unwrap()
            .log
    };
    assert!(log("cl_own : enable").starts_with("warning: the extension `cl_own` is not supported"));
    assert_eq!(["cl_own : disable", "all : enable", "cl_khr_fp64 : enable"].map(log), [""; 3]);
}

#[test]
fn generic_is_a_keyword_from_version_2() {
    let compiles = |body: &str, version| {
        let text = format!("kernel void k(global int* p) {{ {body} }}");
        outcome(&[("k.cl", &text)], &[version], &Target::standalone(Output::Cuda))
            .translation
            .is_ok()
    };
    let versions = ["-cl-std=CL1.2", "-cl-std=CL2.0"];
    assert_eq!(versions.map(|it| compiles("generic int* q = p;", it)), [false, true]);
    assert_eq!(versions.map(|it| compiles("int generic = *p;", it)), [true, false]);
}

#[test]
fn warnings_follow_their_options() {
    let log = |option| {
        let files = [("k.cl", "kernel void k(global int* p) { global float* q = p; }")];
        outcome(&files, &[option], &Target::standalone(Output::Cuda)).translation.map(|it| it.log)
    };
    assert!(
        log("-cl-mad-enable")
            .unwrap()
            .starts_with("warning: `global int*` becomes `global float*`")
    );
    assert_eq!(log("-w").unwrap(), "");
    assert!(log("-Werror").is_err());
}
