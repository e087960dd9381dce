//! The expected texts follow from the rules of C99, section 6.10.

use polykern_lang::{Output, Target};

use crate::outcome;

/// What `text` expands to, after the `setup` lines.
#[track_caller]
fn check(setup: &str, text: &str, expected: &str) {
    let source = format!(
        "{setup}\n#define SAY(...) _Static_assert(0, #__VA_ARGS__);\n#define SHOW(...) SAY(__VA_ARGS__)\nSHOW({text})"
    );
    let files = [
        ("k.cl", &*source),
        ("once.h", "#pragma once\n#ifdef ONCE\n#error\n#endif\n#define ONCE 1"),
    ];
    let error =
        outcome(&files, &["-DGIVEN=3 + 4", "-D", "FLAG"], &Target::standalone(Output::Cuda))
            .translation
            .unwrap_err();
    let said = Vec::from_iter(error.diagnostics().iter().map(|it| &it.message));
    assert_eq!(said, [&format!("the static assertion fails: {expected}")]);
}

#[test]
fn a_macro_never_expands_inside_itself() {
    check("#define a a + b\n#define b a", "a", "a + a");
    check("#define f(x) x f\n#define id(x) x", "id(f(1))(2)", "1 f(2)");
    check("#define twice(f, x) f(f(x))\n#define inc(x) x+1", "twice(inc, 0)", "0+1+1");
    check("#define call(x) [x]\n#define name call", "name (1) name", "[1] call");
}

#[test]
fn operands_of_hash_and_paste_are_not_expanded() {
    check(
        "#define one 1\n#define cat(a, b) a ## b",
        "cat(one, 2) cat(o, ne) cat(, one) cat(,)",
        "one2 1 1",
    );
    check("#define cat3(a, b, c) a ## b ## c", "cat3(<, , =) cat3(1, e, 3)", "<= 1e3");
    check("#define one 1\n#define str(a) #a", r#"str( one  "\n" )"#, r#""one \"\\n\"""#);
}

#[test]
fn variadic_macros_take_the_rest() {
    check("#define f(a, ...) a(__VA_ARGS__)", "f(g, 1, (2, 3)) f(h)", "g(1, (2, 3)) h()");
    check("#define f(a, rest...) p(a, ## rest)", "f(1) f(1,2)", "p(1) p(1,2)");
}

#[test]
fn conditions_count_in_64_bits() {
    let holds = |condition: &str, expected| {
        check(
            &format!("#if {condition}\n#define R 1\n#elif 1\n#define R 0\n#else\n#error\n#endif"),
            "R",
            expected,
        )
    };
    holds("-1 < 0 && !(-1 < 0u) && 0xffffffff + 1 > 0", "1");
    holds("defined FLAG && !defined(ABSENT) && ABSENT == 0 && 'a' == 97", "1");
    holds("0 && 1 / 0 || (1 ? 0 : 1 % 0)", "0");
    holds("__has_include(<once.h>) && !__has_include(\"absent.h\")", "1");
}

#[test]
fn options_lines_and_includes() {
    check("#define H \"once.h\"\n#include H\n#include <once.h>", "GIVEN FLAG ONCE", "3 + 4 1 1");
    check(
        "#line 40 \"other.c\"",
        "__LINE__ __FILE__ __COUNTER__ __COUNTER__",
        "42 \"other.c\" 0 1",
    );
}
