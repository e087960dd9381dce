//! The built-ins on floats, to the accuracy that OpenCL C asks for.

use std::f64::consts::{self, PI};
use std::ops::Range;

use super::number::{DOUBLE, FLOAT, INT, Kind, Number};
use super::probe::{Expected, Form, Probe, Sample, float, int};

const FORMS: [Form; 3] = [Form::of(FLOAT, 1), Form::of(FLOAT, 2), Form::of(DOUBLE, 1)];

/// A name, the function in Rust, and the error allowed in units of the last place.
type Row<Function> = (&'static str, Function, f64);

const UNARY: &[Row<fn(f64) -> f64>] = &[
    ("acos", libm::acos, 4.0),
    ("acosh", libm::acosh, 4.0),
    ("asin", libm::asin, 4.0),
    ("asinh", libm::asinh, 4.0),
    ("atan", libm::atan, 5.0),
    ("atanh", libm::atanh, 5.0),
    ("cbrt", libm::cbrt, 2.0),
    ("ceil", f64::ceil, 0.0),
    ("cos", libm::cos, 4.0),
    ("cosh", libm::cosh, 4.0),
    ("cospi", |x| sinpi(0.5 - (x % 2.0).abs()), 4.0),
    ("degrees", f64::to_degrees, 2.0),
    ("erf", libm::erf, 16.0),
    ("erfc", libm::erfc, 16.0),
    ("exp", libm::exp, 3.0),
    ("exp10", |x| libm::pow(10.0, x), 3.0),
    ("exp2", libm::exp2, 3.0),
    ("expm1", libm::expm1, 3.0),
    ("fabs", f64::abs, 0.0),
    ("floor", f64::floor, 0.0),
    ("log", libm::log, 3.0),
    ("log10", libm::log10, 3.0),
    ("log1p", libm::log1p, 2.0),
    ("log2", libm::log2, 3.0),
    ("logb", |x| if x.is_normal() { libm::ilogb(x).into() } else { x.abs().ln() }, 0.0),
    ("radians", f64::to_radians, 2.0),
    ("rint", f64::round_ties_even, 0.0),
    ("round", f64::round, 0.0),
    ("rsqrt", |x| 1.0 / x.sqrt(), 2.0),
    (
        "sign",
        |x| {
            if x.is_nan() {
                0.0
            } else if x == 0.0 {
                x
            } else {
                x.signum()
            }
        },
        0.0,
    ),
    ("sin", libm::sin, 4.0),
    ("sinh", libm::sinh, 4.0),
    ("sinpi", sinpi, 4.0),
    ("sqrt", f64::sqrt, 3.0),
    ("tan", libm::tan, 5.0),
    ("tanh", libm::tanh, 5.0),
    ("trunc", f64::trunc, 0.0),
];

const BINARY: &[Row<fn(f64, f64) -> f64>] = &[
    ("atan2", libm::atan2, 6.0),
    ("copysign", f64::copysign, 0.0),
    ("fdim", libm::fdim, 0.0),
    ("fmod", libm::fmod, 0.0),
    ("hypot", libm::hypot, 4.0),
    ("pow", libm::pow, 16.0),
    ("remainder", libm::remainder, 0.0),
    ("step", |edge, x| if x < edge { 0.0 } else { 1.0 }, 0.0),
];

type Expect = fn(&Sample, [f64; 3]) -> Expected;

/// Functions with rules of their own, on all operands.
const PARTICULAR: &[(&str, &str, Expect)] = &[
    ("fma", "fma(x, y, z)", |s, [x, y, z]| match s.form.input {
        FLOAT => float((x as f32).mul_add(y as f32, z as f32).into()),
        _ => float(x.mul_add(y, z)),
    }),
    ("fmax", "fmax(x, y)", |_, [x, y, _]| float(x.max(y)).provided(x != 0.0 || y != 0.0)),
    ("fmin", "fmin(x, y)", |_, [x, y, _]| float(x.min(y)).provided(x != 0.0 || y != 0.0)),
    ("nextafter", "nextafter(x, y)", |s, [x, y, _]| match s.form.input {
        FLOAT => float(libm::nextafterf(x as f32, y as f32).into()),
        _ => float(libm::nextafter(x, y)),
    }),
];

/// Functions on operands from a range: where they are defined, and lose no accuracy by nature.
const RANGED: &[(&str, &str, Range<f64>, Expect)] = &[
    ("clamp-float", "clamp(x, min(y, z), max(y, z))", -9.0..9.0, |_, [x, y, z]| {
        float(x.clamp(y.min(z), y.max(z)))
    }),
    ("ldexp", "ldexp(x, convert_int$N(y))", -90.0..90.0, |_, [x, y, _]| {
        float(libm::ldexp(x, y as i32))
    }),
    ("lgamma", "lgamma(x)", 3.0..90.0, |s, [x, ..]| s.ulps(libm::lgamma(x), 16.0)),
    ("mad", "mad(x, y, z)", 1.0..9.0, |s, [x, y, z]| s.ulps(x * y + z, 2.0)),
    ("mix", "mix(x, y, z)", 0.0..1.0, |s, [x, y, z]| absolute(s, x + (y - x) * z, 4.0)),
    ("pown", "pown(x, convert_int$N(y))", -9.0..9.0, |s, [x, y, _]| {
        s.ulps(libm::pow(x, y.trunc()), 16.0)
    }),
    ("powr", "powr(x, y)", -2.0..9.0, |s, [x, y, _]| {
        s.ulps(if x < 0.0 { f64::NAN } else { libm::pow(x, y) }, 16.0)
    }),
    ("smoothstep", "smoothstep(($S)1, ($S)3, x)", 0.0..4.0, |s, [x, ..]| {
        let t = ((x - 1.0) / 2.0).clamp(0.0, 1.0);
        absolute(s, t * t * (3.0 - 2.0 * t), 4.0)
    }),
    ("tgamma", "tgamma(x)", 0.1..30.0, |s, [x, ..]| s.ulps(libm::tgamma(x), 16.0)),
];

/// Functions with a second result: the call, the type of that result, and both of them in Rust.
const SPLITS: &[(&str, Option<Kind>, fn(f64) -> (f64, f64), f64)] = &[
    ("fract", None, |x| (x - x.floor(), x.floor()), 0.0),
    ("frexp", Some(INT), |x| (libm::frexp(x).0, libm::frexp(x).1.into()), 0.0),
    ("modf", None, libm::modf, 0.0),
    ("sincos", None, libm::sincos, 4.0),
];

const NATIVE: &[(&str, &str, fn(f64, f64) -> f64)] = &[
    ("cos", "x", |x, _| x.cos()),
    ("divide", "x, y", |x, y| x / y),
    ("exp", "x", |x, _| x.exp()),
    ("exp10", "x", |x, _| 10f64.powf(x)),
    ("exp2", "x", |x, _| x.exp2()),
    ("log", "x", |x, _| x.ln()),
    ("log10", "x", |x, _| x.log10()),
    ("log2", "x", |x, _| x.log2()),
    ("powr", "x, y", f64::powf),
    ("recip", "x", |x, _| x.recip()),
    ("rsqrt", "x", |x, _| x.sqrt().recip()),
    ("sin", "x", |x, _| x.sin()),
    ("sqrt", "x", |x, _| x.sqrt()),
    ("tan", "x", |x, _| x.tan()),
];

const CONSTANTS: &[(&str, f64)] = &[
    ("M_E_F", consts::E),
    ("M_LOG2E_F", consts::LOG2_E),
    ("M_LOG10E_F", consts::LOG10_E),
    ("M_LN2_F", consts::LN_2),
    ("M_LN10_F", consts::LN_10),
    ("M_PI_F", PI),
    ("M_PI_2_F", consts::FRAC_PI_2),
    ("M_PI_4_F", consts::FRAC_PI_4),
    ("M_1_PI_F", consts::FRAC_1_PI),
    ("M_2_PI_F", consts::FRAC_2_PI),
    ("M_2_SQRTPI_F", consts::FRAC_2_SQRT_PI),
    ("M_SQRT2_F", consts::SQRT_2),
    ("M_SQRT1_2_F", consts::FRAC_1_SQRT_2),
    ("FLT_EPSILON", f32::EPSILON as f64),
    ("FLT_MIN", f32::MIN_POSITIVE as f64),
    ("FLT_MAX", f32::MAX as f64),
    ("MAXFLOAT", f32::MAX as f64),
    ("INFINITY", f64::INFINITY),
    ("NAN", f64::NAN),
];

pub(super) fn probes() -> Vec<Probe> {
    let mut probes = Vec::new();
    for &(name, function, ulps) in UNARY {
        let expect = move |s: &Sample| s.ulps(function(s.floats()[0]), ulps);
        probes.extend(FORMS.map(|form| Probe::new(name, form, &format!("{name}(x)"), expect)));
    }
    for &(name, function, ulps) in BINARY {
        let expect = move |s: &Sample| s.ulps(function(s.floats()[0], s.floats()[1]), ulps);
        probes.extend(FORMS.map(|form| Probe::new(name, form, &format!("{name}(x, y)"), expect)));
    }
    for &(name, call, expect) in PARTICULAR {
        probes
            .extend(FORMS.map(|form| Probe::new(name, form, call, move |s| expect(s, s.floats()))));
    }
    for &(name, call, ref range, expect) in RANGED {
        let probe = |form| Probe::new(name, form, call, move |s| expect(s, s.floats()));
        probes.extend(FORMS.map(|form| probe(form).within(range.clone())));
    }
    probes.extend(FORMS.map(|form| {
        Probe::new("ilogb", form.giving(INT), "ilogb(x)", |s| {
            let [x, ..] = s.floats();
            int(libm::ilogb(x).into()).provided(x.is_normal())
        })
    }));
    // Most of these exponents are too large for a float to tell odd from even.
    probes.extend([1, 2].map(|lanes| {
        let form = Form::of(INT, lanes).giving(FLOAT);
        Probe::new("pown-sign", form, "pown(convert_float$N(x - x - 1), x)", |s| {
            s.ulps(if s.ints()[0] % 2 == 0 { 1.0 } else { -1.0 }, 16.0)
        })
    }));
    probes.extend(splits().chain(natives()));
    probes.extend(CONSTANTS.iter().map(|&(name, value)| {
        Probe::new("float-constants", FORMS[0], name, move |_| {
            Expected::Exactly(Number::Float(value))
        })
    }));
    probes
}

fn splits() -> impl Iterator<Item = Probe> {
    SPLITS.iter().flat_map(|&(name, second, function, ulps)| {
        FORMS.into_iter().flat_map(move |form| {
            let second = second.unwrap_or(form.input);
            let call = format!("{second}$N rest; x = {name}(x, &rest); ((GLOBAL $R$N*)out)[i] =");
            let both = move |s: &Sample| function(s.floats()[0]);
            [
                Probe::packed(name, form, &format!("{call} x;"), move |s| s.ulps(both(s).0, ulps)),
                Probe::packed(name, form.giving(second), &format!("{call} rest;"), move |s| {
                    s.ulps(both(s).1, ulps)
                }),
            ]
            .map(|probe| probe.within(-9.0..9.0))
        })
    })
}

/// Their accuracy is the device's own, so this tells only that each is the right function.
fn natives() -> impl Iterator<Item = Probe> {
    NATIVE.iter().flat_map(|&(name, operands, function)| {
        let flushing = ["log2", "recip"].contains(&name).then_some(("_ftz", FORMS[0]));
        [("", FORMS[0]), ("", FORMS[1])].into_iter().chain(flushing).map(move |(suffix, form)| {
            let name = format!("native_{name}{suffix}");
            let expect = move |s: &Sample| {
                let [x, y, _] = s.floats();
                Expected::Near { value: function(x, y), error: 1e-2 }
            };
            Probe::new(&name, form, &format!("{name}({operands})"), expect).within(0.25..1.25)
        })
    })
}

/// `value`, to within `ulps` units in the last place of 1.
pub(super) fn absolute(sample: &Sample, value: f64, ulps: f64) -> Expected {
    Expected::Near { value, error: ulps * sample.form.output.ulp(1.0) }
}

/// Brings `x` exactly into a quarter turn either side of zero, before it meets the rounded π.
fn sinpi(x: f64) -> f64 {
    let nearest = x.round();
    let sine = libm::sin(PI * (x - nearest));
    if nearest % 2.0 == 0.0 { sine } else { -sine }
}
