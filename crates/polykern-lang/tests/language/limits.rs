//! Text past a limit is refused, on a thread with little stack too.

use crate::for_cuda;

#[test]
fn each_limit_is_named() {
    let body = |text: String| format!("kernel void k(global int* p) {{ {text} }}");
    let nested = |open: &str, inside: &str, close: &str| {
        [open.repeat(50_000), inside.into(), close.repeat(50_000)].concat()
    };
    let doubling: String = (0..40).map(|n| format!("#define M{n} M{0} M{0}\n", n + 1)).collect();
    let structs: String =
        (0..300).map(|n| format!("struct S{} {{ struct S{n} s; }};", n + 1)).collect();
    for (text, limit) in [
        (body(nested("(", "1", ")")), "200 brackets"),
        (body(nested("{", "", "}")), "200 brackets"),
        (body(nested("*p + ", "1;", "")), "4000 operators"),
        (body(nested("!", "1;", "")), "4000 operators"),
        (body(nested("if (*p); else ", ";", "")), "4000 operators or statements"),
        (format!("#define F(x) x\n{}", ["F(".repeat(300), ")".repeat(300)].concat()), "200 macros"),
        (format!("#if {}\n#endif", nested("(", "1", ")")), "4000 operators"),
        ("#include \"k.cl\"".into(), "200 nested includes"),
        (doubling + "M0", "tokens"),
        (format!("#define L {}\n{}", "a".repeat(1 << 20), "L ".repeat(70)), "64 MiB of text"),
        (body("int a[1 << 20][1 << 20];".into()), "2 GiB"),
        ("constant char a[] = { [1 << 30] = 1 };".into(), "elements in initialisers"),
        (format!("struct S0 {{ int a; }}; {structs}"), "200 types"),
    ] {
        let thread = std::thread::Builder::new().stack_size(64 << 10);
        let error =
            thread.spawn(move || for_cuda("k.cl", &text).unwrap_err()).unwrap().join().unwrap();
        let first = &error.diagnostics()[0].message;
        assert!(first.contains("over the limit of") && first.contains(limit), "{limit}: {first}");
    }
}

#[test]
fn text_just_inside_the_limits_compiles() {
    let chain = "*p + ".repeat(3700);
    let text = format!(
        "kernel void k(global int* p) {{ *p = {}{chain}1{}; }}",
        "(".repeat(190),
        ")".repeat(190)
    );
    assert_eq!(for_cuda("k.cl", &text).unwrap().text.matches("*p + ").count(), 3700);
}
