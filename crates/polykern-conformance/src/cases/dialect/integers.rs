//! The integer built-ins, on every integer type.

use super::number::{CHAR, INT, INTEGERS, Kind, LONG, SHORT, UCHAR, UINT, ULONG, USHORT};
use super::probe::{Form, Probe, int};

/// Exact arithmetic on the operands. The result wraps around into the output's type.
type Function = fn(Kind, [i128; 3]) -> i128;

const FUNCTIONS: &[(&str, &str, Function)] = &[
    ("add_sat", "add_sat(x, y)", |kind, [x, y, _]| saturate(kind, x + y)),
    ("bitselect", "bitselect(x, y, z)", |_, [x, y, z]| x & !z | y & z),
    ("clamp", "clamp(x, min(y, z), max(y, z))", |_, [x, y, z]| x.clamp(y.min(z), y.max(z))),
    ("clz", "clz(x)", |kind, [x, ..]| (bits(kind, x).leading_zeros() + kind.bits() - 128).into()),
    ("hadd", "hadd(x, y)", |_, [x, y, _]| (x + y) >> 1),
    ("mad_hi", "mad_hi(x, y, z)", |kind, [x, y, z]| high_product(kind, x, y) + z),
    ("max", "max(x, y)", |_, [x, y, _]| x.max(y)),
    ("min", "min(x, y)", |_, [x, y, _]| x.min(y)),
    ("mul_hi", "mul_hi(x, y)", |kind, [x, y, _]| high_product(kind, x, y)),
    ("popcount", "popcount(x)", |kind, [x, ..]| bits(kind, x).count_ones().into()),
    ("rhadd", "rhadd(x, y)", |_, [x, y, _]| (x + y + 1) >> 1),
    ("rotate", "rotate(x, y)", |kind, [x, y, _]| {
        let shifted = bits(kind, x) << y.rem_euclid(kind.bits().into());
        (shifted | shifted >> kind.bits()) as i128
    }),
    ("sub_sat", "sub_sat(x, y)", |kind, [x, y, _]| saturate(kind, x - y)),
];

/// These give the unsigned type of their operands' width.
const MAGNITUDES: &[(&str, &str, Function)] = &[
    ("abs", "abs(x)", |_, [x, ..]| x.abs()),
    ("abs_diff", "abs_diff(x, y)", |_, [x, y, _]| (x - y).abs()),
];

/// These are defined for factors of 24 bits.
const SHORT_PRODUCTS: &[(&str, &str, Function)] = &[
    ("mad24", "mad24(x, y, z)", |_, [x, y, z]| x * y + z),
    ("mul24", "mul24(x, y)", |_, [x, y, _]| x * y),
];

const VECTORS: [Form; 3] = [Form::of(UCHAR, 4), Form::of(INT, 3), Form::of(LONG, 2)];

pub(super) fn probes() -> Vec<Probe> {
    let forms = || INTEGERS.map(|kind| Form::of(kind, 1)).into_iter().chain(VECTORS);
    let probe = |&(name, expression, function): &(&str, &str, Function), form: Form| {
        Probe::new(name, form, expression, move |s| int(function(form.input, s.ints())))
    };
    let mut probes = Vec::new();
    for row in FUNCTIONS {
        probes.extend(forms().map(|form| probe(row, form)));
    }
    for row in MAGNITUDES {
        probes
            .extend(forms().map(|form| probe(row, form.giving(Kind::Unsigned(form.input.bits())))));
    }
    for row in SHORT_PRODUCTS {
        probes.push(probe(row, Form::of(INT, 1)).within(-4e4..4e4));
        probes.push(probe(row, Form::of(UINT, 4)).within(0.0..16e6));
    }
    let reversal: (_, _, Function) =
        ("native_bit_reverse", "native_bit_reverse(x)", |_, [x, ..]| {
            (x as u32).reverse_bits().into()
        });
    probes.push(probe(&reversal, Form::of(UINT, 1)));
    for (high, low, wide, lanes) in [
        (CHAR, UCHAR, SHORT, 4),
        (USHORT, USHORT, UINT, 1),
        (INT, UINT, LONG, 1),
        (UINT, UINT, ULONG, 2),
    ] {
        let form = Form::of(high, lanes).giving(wide);
        probes.push(Probe::new(
            "upsample",
            form,
            &format!("upsample(x, as_{low}$N(y))"),
            move |s| {
                let [x, y, _] = s.ints();
                int(x << high.bits() | bits(low, y) as i128)
            },
        ));
    }
    probes
}

pub(super) fn saturate(kind: Kind, value: i128) -> i128 {
    let (least, greatest) = kind.limits();
    value.clamp(least, greatest)
}

fn bits(kind: Kind, value: i128) -> u128 {
    value.rem_euclid(1 << kind.bits()) as u128
}

/// The product of two `ulong`s can pass `i128`'s sign, but keeps its 128 bits.
fn high_product(kind: Kind, x: i128, y: i128) -> i128 {
    x.wrapping_mul(y) >> kind.bits()
}
