//! What safe forms ask of a launch, and which checks they keep.

use polykern_core::safety::SafeForm;
use polykern_core::{ErrorKind, MathMode, Result};
use polykern_lang::{File, Launches, NoFiles, Options, Output, Request, Target, compile};

fn form(before: &str, body: &str) -> Result<SafeForm> {
    let text = format!(
        "{before} kernel void k(global float* y, global const int* x, local float* tile, int n, int w) {{
            int i = get_global_id(0), own = get_local_id(0); {body} }}"
    );
    let (file, options) =
        (File { id: 0, name: "k.cl".into(), text: text.into() }, &Options::default());
    let (math, safe) = (MathMode::Standard, Some(Launches::Typical));
    let request =
        Request { file, is_portable: false, defines: "", options, math, only: None, safe };
    compile(&request, &mut NoFiles, &Target::standalone(Output::Cuda))
        .translation?
        .forms
        .remove(0)
        .1
}

#[track_caller]
fn proved(body: &str, requirement: &str) {
    let form =
        form("int at(int row, int column, int width) { return row * width + column; }", body)
            .unwrap();
    assert_eq!(form.checks, []);
    assert!(form.requirements.iter().any(|it| it == requirement), "{:#?}", form.requirements);
}

#[test]
fn guards_and_loops_leave_inequalities() {
    proved("if (i < n) y[i] = 0;", "n <= len(y)");
    proved("if (i >= n) return; y[n - 1 - i] = 0;", "n <= global_offset(0) + len(y)");
    proved("bool is_inside = i < n; if (is_inside && y[i] > 0) y[i] = 0;", "n <= len(y)");
    proved("if (4 * i + 3 < n) vstore4((float4)0, i, y);", "4 * ((n - 4) / 4) + 4 <= len(y)");
    proved("for (; i < n; i += get_global_size(0)) y[i] = 0;", "n <= len(y)");
    proved("for (int j = n - 1; j >= 0; j--) y[j] = 0;", "n <= len(y)");
    proved(
        "int2 p = (int2)(i, get_global_id(1)); if (p.x < w && p.y < n) y[at(p.y, p.x, w)] = 0;",
        "w * n <= len(y)",
    );
    proved("if (i < n) for (int j = 0; j < i; j++) y[i - j - 1] = 0;", "n - 1 <= len(y)");
}

#[test]
fn masks_and_clamps_bound_what_comes_from_memory() {
    proved("y[x[0] & 255] = 0;", "256 <= len(y)");
    proved("y[(uchar)x[0]] = 0;", "256 <= len(y)");
    proved("y[(uint)x[0] % n] = 0;", "n <= len(y)");
    proved("y[clamp(x[0], 0, n - 1)] = 0;", "n <= len(y)");
    proved("int j = x[0]; if (j < 0) j = 0; if (j >= n) j = n - 1; y[j] = 0;", "n <= len(y)");
    proved("int j = x[0]; if (j >= 0 && j < n) y[j] = 0;", "n <= len(y)");
}

#[test]
fn what_nothing_bounds_keeps_its_check() {
    for body in [
        "y[x[0]] = 0;",
        "if (x[0] < n) y[x[0]] = 0;",
        "int j = x[0]; if (j < n) y[j] = 0;",
        "y[(int)y[0]] = 0;",
        "for (uchar j = 250; j != 10; j++) y[min(j - 250, 3)] = 0;",
    ] {
        let checks = form("", body).unwrap().checks;
        assert_eq!(
            Vec::from_iter(checks.iter().map(|it| it.memory.as_deref())),
            [Some("y")],
            "{body}"
        );
    }
}

#[test]
fn a_refusal_has_its_line_and_reason() {
    for (before, body, line, reason) in [
        ("int f(int a) { return a ? f(a - 1) : 0; }", "y[0] = f(n);", 1, "recursive"),
        ("", "asm volatile(\"trap;\");", 2, "inline PTX"),
        ("", "if (own > w) return; async_work_group_copy(tile, y, n, 0);", 2, "needs them all"),
        ("", "if (own < w) barrier(CLK_LOCAL_MEM_FENCE); y[0] = 0;", 2, "only some work items"),
    ] {
        let error = form(before, body).unwrap_err();
        assert_eq!(
            (error.kind(), error.diagnostics()[0].line),
            (ErrorKind::Unsupported, Some(line))
        );
        assert!(error.diagnostics()[0].message.contains(reason), "{error}");
    }
}

#[test]
fn calls_that_multiply_are_refused_at_the_limit() {
    let calls = (1..40).map(|n| format!("int f{n}(int a) {{ return f{0}(a) + f{0}(a); }}", n - 1));
    let before = format!("int f0(int a) {{ return a; }} {}", calls.collect::<String>());
    assert!(form(&before, "y[0] = f39(n);").unwrap_err().to_string().contains("over the limit"));
}
