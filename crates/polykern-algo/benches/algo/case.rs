//! What is timed, on which data, and how its output is checked.

use std::fmt;
use std::ops::RangeBounds;

use anyhow::{Result, ensure};
use polykern::{Buffer, Queue, Scalar};
use polykern_algo::{Algorithms, Expr, Number, Op};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Algorithm {
    Reduce,
    Scan,
    Select,
    Histogram,
    Sort,
    SortPairs,
    /// A map that changes nothing: the least that a scan can take.
    Copy,
}

#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub(crate) algorithm: Algorithm,
    element: Scalar,
}

/// The buffers that both sides use. `input` is made anew from `source` before a sort.
pub(crate) struct Memory {
    pub(crate) queue: Queue,
    pub(crate) input: Buffer<u32>,
    pub(crate) values: Buffer<u32>,
    pub(crate) output: Buffer<u32>,
    pub(crate) count: Buffer<u32>,
    pub(crate) spare_keys: Buffer<u32>,
    pub(crate) spare_values: Buffer<u32>,
    pub(crate) scratch: Buffer<u32>,
    pub(crate) source: Buffer<u32>,
}

/// One call on a range of the memory.
pub(crate) type Work<'a> = Box<dyn Fn() -> polykern::Result<()> + 'a>;

impl Memory {
    pub(crate) fn new(algo: &Algorithms, len: usize) -> Result<Self> {
        let queue = algo.device().queue();
        let new = || queue.zeros::<u32>(len);
        let (input, values, output, source) = (new()?, new()?, new()?, new()?);
        let (spare_keys, spare_values) = (new()?, new()?);
        let (count, scratch) = (queue.zeros(1)?, queue.zeros(len / 8 + (1 << 20))?);
        algo.map(&queue, Expr::new("(i + 1) * 0x9e3779b97f4a7c15ul >> 32"), &source)?;
        for _ in 0..3 {
            algo.map(&queue, Expr::new("(x ^ x >> 15) * 0x2c1b3c6du").each("x", &source), &source)?;
        }
        Ok(Self { queue, input, values, output, count, spare_keys, spare_values, scratch, source })
    }
}

impl Case {
    pub(crate) fn all() -> Vec<Self> {
        use Algorithm::*;
        let of = |algorithm| [Scalar::U32, Scalar::F32].map(|element| Self { algorithm, element });
        let bytes = Self { algorithm: Histogram, element: Scalar::U8 };
        [Reduce, Scan, Select, Histogram, Sort, SortPairs]
            .into_iter()
            .flat_map(of)
            .chain([bytes, of(Copy)[0]])
            .collect()
    }

    pub(crate) fn is_sort(self) -> bool {
        matches!(self.algorithm, Algorithm::Sort | Algorithm::SortPairs)
    }

    pub(crate) fn defines(self) -> [String; 2] {
        let element = match self.element {
            Scalar::U8 => "uint8_t",
            Scalar::U32 => "uint32_t",
            _ => "float",
        };
        [format!("-D{:?}", self.algorithm).to_uppercase(), format!("-DELEMENT={element}")]
    }

    /// Makes the first `len` of the input anew: uniform floats below 1, or random bits.
    pub(crate) fn prepare(self, algo: &Algorithms, memory: &Memory, len: usize) -> Result<()> {
        let Memory { queue, input, values, source, .. } = memory;
        let text = match (self.element, self.algorithm) {
            (Scalar::F32, _) => "as_uint((x >> 8) * 0x1p-24f)",
            (Scalar::U32, Algorithm::Histogram) => "x >> 8",
            _ => "x",
        };
        algo.map(queue, Expr::new(text).each("x", &source.view(..len)?), &input.view(..len)?)?;
        if self.algorithm == Algorithm::SortPairs {
            algo.map(queue, Expr::new("i"), &values.view(..len)?)?;
        }
        Ok(queue.finish()?)
    }

    pub(crate) fn work<'a>(
        self,
        algo: &'a Algorithms,
        memory: &'a Memory,
        first: usize,
        len: usize,
    ) -> Result<Work<'a>> {
        match self.element {
            Scalar::U8 => self.work_on(algo, memory, [first, len], "a < 128", 0..=255u8),
            Scalar::U32 => self.work_on(algo, memory, [first, len], "a < 1u << 31", 0..1u32 << 24),
            _ => self.work_on(algo, memory, [first, len], "a < 0.5f", 0.0..1.0f32),
        }
    }

    fn work_on<'a, T: Number>(
        self,
        algo: &'a Algorithms,
        Memory { queue, input, values, output, count, .. }: &'a Memory,
        [first, len]: [usize; 2],
        is_in_lower_half: &'a str,
        range: impl RangeBounds<T> + Clone + 'a,
    ) -> Result<Work<'a>> {
        let (input, values) =
            (input.cast::<T>()?.view(first..first + len)?, values.view(first..first + len)?);
        let (bins, output) = (output.view(..256)?, output.cast::<T>()?.view(..len)?);
        let total = output.view(..1)?;
        Ok(Box::new(move || match self.algorithm {
            Algorithm::Reduce => algo.reduce(queue, &input, &total, Op::Sum),
            Algorithm::Scan => algo.inclusive_scan(queue, &input, &output, Op::Sum),
            Algorithm::Select => algo.select(queue, &input, is_in_lower_half, &output, count),
            Algorithm::Histogram => algo.histogram(queue, &input, range.clone(), &bins),
            Algorithm::Copy => algo.map(queue, &input, &output),
            Algorithm::Sort => algo.sort(queue, &input),
            Algorithm::SortPairs => algo.sort_by_key(queue, &input, &values),
        }))
    }

    /// Runs `call` once on new input, and holds its output against Rust's own loops.
    pub(crate) fn check(
        self,
        algo: &Algorithms,
        memory: &Memory,
        len: usize,
        call: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Memory { queue, input, values, output, count, .. } = memory;
        let front = |buffer: &Buffer<u32>, len| queue.download(&buffer.view(..len)?);
        self.prepare(algo, memory, len)?;
        queue.fill(&output.view(..len)?, u32::MAX)?;
        let given = front(input, len)?;
        call()?;
        queue.finish()?;

        let is_float = self.element == Scalar::F32;
        // The floats are not negative, so their bits are in their order.
        let is_right = match self.algorithm {
            Algorithm::Reduce | Algorithm::Scan => {
                let sums = front(output, if self.algorithm == Algorithm::Scan { len } else { 1 })?;
                let exact = given.iter().scan((0u32, 0.0), |sum, &it| {
                    *sum = (
                        sum.0.wrapping_add(it),
                        sum.1 + f64::from(f32::from_bits(it & 0x3fff_ffff)),
                    );
                    Some(*sum)
                });
                let is_near = |bits, exact: f64| {
                    (f64::from(f32::from_bits(bits)) - exact).abs() <= exact * 1e-3
                };
                exact
                    .skip(len - sums.len())
                    .zip(sums)
                    .all(|(exact, it)| if is_float { is_near(it, exact.1) } else { it == exact.0 })
            }
            Algorithm::Copy => given == front(output, len)?,
            Algorithm::Select => {
                let half = if is_float { 0.5f32.to_bits() } else { 1 << 31 };
                given
                    .into_iter()
                    .filter(|&it| it < half)
                    .eq(front(output, front(count, 1)?[0] as usize)?)
            }
            Algorithm::Histogram => {
                let mut counts = vec![0; 256];
                let bin = |i: usize| match self.element {
                    Scalar::U8 => usize::from(given[i / 4].to_ne_bytes()[i % 4]),
                    Scalar::U32 => given[i] as usize >> 16,
                    _ => (f32::from_bits(given[i]) * 256.0) as usize,
                };
                (0..len).for_each(|i| counts[bin(i)] += 1);
                counts == front(output, 256)?
            }
            Algorithm::Sort | Algorithm::SortPairs => {
                let keys = front(input, len)?;
                let values = if self.algorithm == Algorithm::Sort {
                    vec![0; len]
                } else {
                    front(values, len)?
                };
                let places =
                    (0..len as u32).map(|i| if self.algorithm == Algorithm::Sort { 0 } else { i });
                let pairs = keys.into_iter().zip(values);
                pairs.clone().is_sorted()
                    && checksum(pairs) == checksum(given.into_iter().zip(places))
            }
        };
        ensure!(is_right, "{self} of {len} elements is wrong");
        Ok(())
    }
}

/// The same for any order.
fn checksum(pairs: impl Iterator<Item = (u32, u32)>) -> u64 {
    let mix = |it: u64| (it ^ it >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    pairs
        .map(|(key, value)| mix(mix(u64::from(key) << 32 | u64::from(value))))
        .fold(0, u64::wrapping_add)
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = ["reduce", "scan", "select", "histogram", "sort", "sort pairs", "copy"]
            [self.algorithm as usize];
        f.pad(&format!("{name} {}", self.element))
    }
}
