//! Deterministic mode gives the bits that Rust gives.

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Sub};

use fastrand::Rng;
use polykern::{Capability, ErrorKind, Grid, Language, MathMode, Pod, Source, args};

use crate::check::{Check, Stop, ensure, equal, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

const STANDARD: KernelFile = kernel_file!("arithmetic.pk");
const DETERMINISTIC: KernelFile =
    KernelFile::new("deterministic.pk", STANDARD.text()).configure(Source::deterministic);
const FAST: KernelFile =
    KernelFile::new("fast.pk", STANDARD.text()).configure(|source| source.math(MathMode::Fast));

pub(super) const FILES: &[KernelFile] = &[STANDARD, DETERMINISTIC, FAST];

const COUNT: usize = 1 << 20;
const OPERATIONS: [&str; 8] =
    ["x + y", "x - y", "x * y", "x / y", "sqrt(x)", "fma(x, y, z)", "x * z + y", "(x + z) + y / 3"];

pub(super) fn cases() -> Vec<Case> {
    let promised = [
        Case::new("deterministic/f32", same_bits::<f32>),
        Case::new("deterministic/f64", same_bits::<f64>).needs(Capability::Fp64),
        Case::new("deterministic/differs-when-off", differs_when_off),
        Case::new("deterministic/contradicting-option", contradicting_option),
    ];
    let promised = promised.into_iter().map(|case| case.needs(Capability::Deterministic));
    promised.chain([Case::new("deterministic/defined-or-refused", defined_or_refused)]).collect()
}

trait Real:
    Pod + Debug + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const KERNEL: &str;
    const FRACTION_BITS: u32;
    fn from_bits(bits: u64) -> Self;
    /// In the order of [`OPERATIONS`].
    fn results(operands: [Self; 3]) -> [Self; 8];
    fn is_same(self, other: Self) -> bool;
}

macro_rules! real {
    ($($float:ident),*) => {$(
        impl Real for $float {
            const KERNEL: &str = concat!("in_", stringify!($float));
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;

            fn from_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn results([x, y, z]: [Self; 3]) -> [Self; 8] {
                [x + y, x - y, x * y, x / y, x.sqrt(), x.mul_add(y, z), x * z + y, (x + z) + y / 3.0]
            }

            fn is_same(self, other: Self) -> bool {
                self.to_bits() == other.to_bits() || self.is_nan() && other.is_nan()
            }
        }
    )*};
}

real!(f32, f64);

/// Every triple of edge values, then triples of any bits, of like sizes, and of denormals.
fn operands<T: Real>() -> Vec<T> {
    let (sign, unit) = (1u64 << (8 * size_of::<T>() - 1), 1u64 << T::FRACTION_BITS);
    let (infinity, one) = (sign - unit, sign / 2 - unit);
    let magnitudes = [
        0,
        1,
        3,
        unit - 1,
        unit,
        unit + 1,
        one - 1,
        one,
        one + 1,
        one + unit * 3 / 2,
        infinity - 1,
        infinity,
        infinity + unit / 2,
    ];
    let edges = magnitudes.map(|bits| [bits, bits | sign]).concat();
    let n = edges.len();
    let mut bits: Vec<_> =
        (0..n.pow(3)).flat_map(|i| [edges[i % n], edges[i / n % n], edges[i / n / n]]).collect();

    let mut random = Rng::with_seed(11);
    let families = [(!0, 0), (sign | (8 * unit - 1), one - 4 * unit), (sign | (2 * unit - 1), 0)];
    for (mask, base) in families.into_iter().cycle().take(COUNT - n.pow(3)) {
        bits.extend([(); 3].map(|()| (random.u64(..) & mask) + base));
    }
    bits.into_iter().map(T::from_bits).collect()
}

/// The first result whose bits are not Rust's.
fn difference<T: Real>(t: &Fixture, file: &KernelFile) -> Check<Option<String>> {
    let operands = operands::<T>();
    let results = t.queue.zeros::<T>(OPERATIONS.len() * COUNT)?;
    let grid = Grid::groups(COUNT / 64, 64);
    t.launch(&t.kernel(file, T::KERNEL)?, grid, args![&results, &t.queue.upload(&operands)?])?;
    let results = t.queue.download(&results)?;
    for (i, &operands) in operands.as_chunks().0.iter().enumerate() {
        let expected = T::results(operands);
        if let Some(row) =
            (0..expected.len()).find(|row| !expected[*row].is_same(results[row * COUNT + i]))
        {
            let (name, expected, found) =
                (OPERATIONS[row], expected[row], results[row * COUNT + i]);
            return Ok(Some(format!(
                "`{name}` of {operands:?}: expected {expected:?}, got {found:?}"
            )));
        }
    }
    Ok(None)
}

fn same_bits<T: Real>(t: &Fixture) -> Check {
    difference::<T>(t, &DETERMINISTIC)?.map_or(Ok(()), |difference| Err(Stop::fail(difference)))
}

/// A processor with no fused multiply-add can agree by default, but not with fast math.
fn differs_when_off(t: &Fixture) -> Check {
    let differs =
        difference::<f32>(t, &STANDARD)?.is_some() || difference::<f32>(t, &FAST)?.is_some();
    ensure(differs, "the other modes give the same bits, so these inputs show nothing")
}

fn contradicting_option(t: &Fixture) -> Check {
    let option = match t.info().language {
        Language::Cuda => "--use_fast_math",
        Language::OpenCl => "-cl-fast-relaxed-math",
        _ => return Err(Stop::skip("a compiler with options")),
    };
    let compiled = t.device.compile(&DETERMINISTIC.source().option(option));
    refused(compiled, ErrorKind::Invalid, &[option, "contradicts deterministic mode"])
}

fn defined_or_refused(t: &Fixture) -> Check {
    let mode = |file| -> polykern::Result<Vec<u32>> {
        let mode = t.queue.upload(&[9u32])?;
        t.launch(&t.kernel(file, "mode")?, Grid::groups(1, 1), args![&mode])?;
        t.queue.download(&mode)
    };
    equal(mode(&STANDARD)?, [0])?;
    if t.info().has(Capability::Deterministic) {
        equal(mode(&DETERMINISTIC)?, [1])
    } else {
        refused(mode(&DETERMINISTIC), ErrorKind::Unsupported, &["cannot be deterministic"])
    }
}
