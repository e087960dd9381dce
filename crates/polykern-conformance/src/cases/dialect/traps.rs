//! Text that C++ and OpenCL C would read differently. Each has one meaning, or is one error.

use polykern::{ErrorKind, Result};

use super::number::{CHAR, DOUBLE, FLOAT, HALF, INT, LONG, UCHAR, UINT, ULONG};
use super::probe::{Form, Probe, float, int};
use crate::check::{Check, Stop, equal};
use crate::kernel_file::kernel_file;
use crate::{Case, KernelFile};

/// Expressions with one value.
const FACTS: &[(&str, &str, i128)] = &[
    ("trap-float3", "sizeof(float3)", 16),
    ("trap-float3", "sizeof(uchar3)", 4),
    ("trap-float3", "sizeof(Padded)", 48),
    ("trap-long", "sizeof(long) + sizeof(ulong2)", 24),
    ("trap-index-width", "get_local_id(0) - 1", 0xffff_ffff),
    ("trap-index-width", "get_global_id64(1) - 1 > UINT_MAX", 1),
    ("trap-sizes", "sizeof('a') + 10 * sizeof(i < 1) + 100 * sizeof(1LL)", 844),
    ("trap-constant-shift", "3 << 33", 6),
    ("trap-enum", "({ enum { A, B } e = A; e - 1 < 0; })", 0),
    (
        "trap-promotion",
        "({ uchar c = 200, d = 0; add_sat(probe + 1 ? c : d, probe + 1 ? c : d); })",
        400,
    ),
    ("trap-truth", "clz(isless(1.0f, 2.0f)) + clz(i + 1 > i)", 62),
    ("trap-truth", "({ bool b = i + 1; int2 v = b; v.x + v.y; })", -2),
    ("trap-powr", "isnan(powr(0.0f * i, 0.0f))", 1),
    ("trap-normalize", "all(normalize((float2)(INFINITY, i)) == (float2)(1, 0))", 1),
    ("trap-ldexp", "ldexp((float4)(1, 2, 3, 4), 3).w", 32),
    ("trap-assert", "(assert(i < 1000), 1)", 1),
    (
        "trap-vector-literal",
        "dot((float4)(1, 2, 3, 4), (float4)(1000, (float2)(100, 10), 1))",
        1234,
    ),
    ("integer-limits", "FP_ILOGB0 == ilogb(0.0f * i)", 1),
    ("integer-limits", "CHAR_MIN", -128),
    ("integer-limits", "CHAR_MAX + UCHAR_MAX", 127 + 255),
    ("integer-limits", "SHRT_MIN + USHRT_MAX", -32768 + 65535),
    ("integer-limits", "INT_MIN", i32::MIN as i128),
    ("integer-limits", "UINT_MAX", u32::MAX as i128),
    ("integer-limits", "LONG_MIN", i64::MIN as i128),
    ("integer-limits", "ULONG_MAX / 2", i64::MAX as i128),
];

pub(super) fn probes() -> Vec<Probe> {
    let facts = FACTS.iter().map(|&(name, expression, value)| {
        Probe::new(name, Form::of(LONG, 1), expression, move |_| int(value))
    });
    let forms = [
        Form::of(UCHAR, 4),
        Form::of(UINT, 2),
        Form::of(ULONG, 3),
        Form::of(INT, 1),
        Form::of(LONG, 1),
    ];
    let shifts = forms.map(|form| {
        Probe::new("trap-shift", form, "x << y", move |s| {
            let [x, y, _] = s.ints();
            int(x << y.rem_euclid(form.input.bits().into()))
        })
    });
    let ranges =
        [(UCHAR, 0, 255), (INT, i32::MIN.into(), i32::MAX.into()), (ULONG, 0, u64::MAX.into())];
    let casts = ranges.into_iter().flat_map(|(to, low, high)| {
        [(FLOAT, 1, "($R)x"), (DOUBLE, 1, "($R)x"), (FLOAT, 2, "convert_$R2(x)")].map(
            |(from, lanes, cast)| {
                let form = Form::of(from, lanes).giving(to);
                Probe::new("trap-out-of-range", form, cast, move |s| {
                    int(s.ints()[0].clamp(low, high))
                })
            },
        )
    });
    let others = [
        Probe::new("trap-char", Form::of(UCHAR, 1).giving(INT), "(char)x", |s| {
            int(CHAR.cast(s.numbers()[0]).int())
        }),
        Probe::new("trap-abs", Form::of(INT, 1).giving(LONG), "abs(x)", |s| int(s.ints()[0].abs())),
        Probe::new("trap-double-literal", Form::of(FLOAT, 1).giving(DOUBLE), "x + 0.1", |s| {
            float(s.floats()[0] + 0.1)
        }),
        Probe::new("trap-pown", Form::of(FLOAT, 1), "pown(1.0f + 0x1p-23f, 600000031)", |s| {
            s.ulps((600_000_031.0 * f64::from(f32::EPSILON).ln_1p()).exp(), 16.0)
        }),
        Probe::new("trap-half", Form::of(HALF, 1), "nextafter((half)1, (half)2)", |_| {
            float(1.0 + 1.0 / 1024.0)
        }),
        Probe::new(
            "trap-half",
            Form::of(HALF, 1),
            "fma((half)5.734375f, (half)0.057220458984375f, (half)33.90625f)",
            |_| float(34.21875),
        ),
        Probe::new("swizzles", Form::of(INT, 4), "(x.wx = y.even, x.wzyx)", |s| {
            let [x, y, _] = s.vectors;
            int([y[0], x[2], x[1], y[2]][s.lane].int())
        }),
        Probe::new(
            "swizzles",
            Form::of(UCHAR, 4),
            "((uchar16)((uchar8)(x, y), z, x) + (uchar)1).hi.s1357",
            |s| {
                let [x, _, z] = s.vectors;
                int([z[1], z[3], x[1], x[3]][s.lane].int() + 1)
            },
        ),
        Probe::new("swizzles", Form::of(INT, 4), "x ^ (y.xy | z.xy).y", |s| {
            let [x, y, z] = s.vectors;
            int(x[s.lane].int() ^ (y[1].int() | z[1].int()))
        }),
        Probe::new("choice-by-vector", Form::of(LONG, 3), "x < y ? z : 7", |s| {
            let [x, y, z] = s.ints();
            int(if x < y { z } else { 7 })
        }),
    ];
    facts.chain(shifts).chain(casts).chain(others).collect()
}

/// Has one trap a line, which ends in a comment with its name. It does not compile.
const REFUSED: KernelFile = kernel_file!("refused.pk");

/// Each trap's name, and what its error says on every device.
const REFUSALS: &[(&str, &str)] = &[
    ("long-long", "`long long` is not portable, as it has 128 bits in OpenCL C"),
    ("mixed-floats", "`fmax` is ambiguous for (float, double)"),
    ("double-in-vector", "`*` does not take `float4` and `double`"),
    ("mixed-signs", "`min` is ambiguous for (int, uint)"),
    ("abs-of-float", "`abs` does not take (float)"),
    ("root-of-integer", "`sqrt` is ambiguous for (int)"),
    ("make-of-another-type", "expected `int2`, found `float2`"),
    ("scratch-of-another-type", "`work_group_reduce_add` does not take (float, local uint*)"),
    (
        "lost-address-space",
        "`global float*` cannot become `float*`: they are in different address spaces",
    ),
];

pub(super) fn cases() -> Vec<Case> {
    let case = |&(name, message): &(&'static str, &'static str)| {
        Case::new(format!("dialect/trap-{name}"), move |t| {
            check_refusal(t.module(&REFUSED), name, message)
        })
    };
    REFUSALS.iter().map(case).collect()
}

fn check_refusal<T>(compiled: Result<T>, name: &str, message: &str) -> Check {
    let error = compiled.err().ok_or_else(|| Stop::fail("the traps compile"))?;
    equal((error.kind(), error.diagnostics().len()), (ErrorKind::Compile, REFUSALS.len()))?;
    let line =
        (1..).zip(REFUSED.text().lines()).find(|(_, text)| text.ends_with(name)).map(|it| it.0);
    let said = error.diagnostics().iter().find(|it| it.line == line);
    equal(said.map(|it| &*it.message), Some(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_trap_is_refused_for_cuda() {
        let compiled = polykern::Compiler::for_target("sm_90").unwrap().compile(&REFUSED.source());
        for (name, message) in REFUSALS {
            check_refusal(compiled.clone(), name, message).unwrap();
        }
    }
}
