//! The devices, the inputs, and comparisons by bits.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::sync::LazyLock;

use fastrand::Rng;
use polykern::{Buffer, Capability, Device, DeviceKind, ErrorKind, Pod, Queue, Result, discover};
use polykern_algo::Strategy::{MultiPass, Serial, SinglePass};
use polykern_algo::{Algorithms, Number};

pub(crate) struct Target {
    pub(crate) algo: Algorithms,
    /// Its own, so that no other test gets its faults.
    pub(crate) queue: Queue,
    is_thorough: bool,
}

/// At least one.
pub(crate) fn devices() -> &'static [Device] {
    static ALL: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let selector = std::env::var("POLYKERN_DEVICE").unwrap_or("all".into());
        discover().select(&selector).unwrap().into_iter().map(|it| it.open().unwrap()).collect()
    });
    &ALL
}

/// Runs `check` on each device.
pub(crate) fn on_each(check: impl Fn(&Target) -> Result<()>) {
    static ALL: LazyLock<Vec<Algorithms>> =
        LazyLock::new(|| devices().iter().map(|it| Algorithms::new(it).unwrap()).collect());
    run(&ALL, false, check);
}

/// Runs `check` with more and larger inputs, and on a CPU with each kind of kernel.
pub(crate) fn thoroughly(check: impl Fn(&Target) -> Result<()>) {
    static ALL: LazyLock<Vec<Algorithms>> = LazyLock::new(|| {
        let for_device = |device: &'static Device| {
            // A CPU's threads keep running as NVIDIA's groups do. Oclgrind knows no order between groups.
            let strategies = match device.info().kind {
                DeviceKind::Gpu => return vec![Algorithms::new(device)],
                _ if is_simulated(device) => &[Serial, MultiPass][..],
                // With sub-groups of one, the counters of NVIDIA's sort outgrow the host's local memory.
                _ if device.id() == "host:0" && device.info().subgroup_size.is_none() => {
                    &[Serial, MultiPass]
                }
                _ => &[Serial, MultiPass, SinglePass],
            };
            strategies.iter().map(|&it| Algorithms::with_strategy(device, it)).collect()
        };
        devices().iter().flat_map(for_device).map(Result::unwrap).collect()
    });
    run(&ALL, true, check);
}

fn run(all: &[Algorithms], is_thorough: bool, check: impl Fn(&Target) -> Result<()>) {
    for algo in all {
        println!("{algo:?}");
        let queue = algo.device().new_queue().unwrap();
        check(&Target { algo: algo.clone(), queue, is_thorough }).unwrap();
    }
}

fn is_simulated(device: &Device) -> bool {
    device.info().has(Capability::BoundsChecks)
}

/// What lies around each output, and must stay.
const FILLER: u8 = 0xa5;

impl Target {
    /// Lengths from none to many tiles. Every tile is a multiple of 64 elements, and has under 12,288.
    pub(crate) fn lengths(&self) -> Vec<usize> {
        let around = |edge: usize| [edge - 1, edge, edge + 1];
        let few = [0, 1, 2, 33, 1000];
        match (is_simulated(self.algo.device()), self.is_thorough) {
            (true, _) => [0, 1, 1000, 16_001].into(),
            (false, false) => {
                [&few[..], &[4096, 7424, 11_008, 11_264].map(around).concat(), &[50_001]].concat()
            }
            (false, true) => [
                &few[..],
                &[1024, 3072, 4096, 7424, 11_008, 11_264].map(around).concat(),
                &[50_001, 300_007],
            ]
            .concat(),
        }
    }

    /// A view that starts at an odd element if its length is odd.
    pub(crate) fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let view = self.output(values.len())?;
        self.queue.write(&view, values).map(|()| view)
    }

    pub(crate) fn output<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let whole = self.queue.filled((len + 2) * size_of::<T>(), FILLER)?.cast::<T>()?;
        whole.view(len % 2..len % 2 + len)
    }

    /// Holds that `output` starts with these bits, and that nothing else around it was written.
    #[track_caller]
    pub(crate) fn expect<T: Pod + Debug>(&self, output: &Buffer<T>, expected: &[T]) {
        let (whole, start) = output.allocation();
        let (bytes, wanted) =
            (self.queue.download(&whole).unwrap(), bytemuck::cast_slice::<T, u8>(expected));
        let (found, after) = bytes[start..].split_at(wanted.len());
        if found != wanted {
            let at = found.iter().zip(wanted).position(|(a, b)| a != b).unwrap() / size_of::<T>();
            let element: T =
                bytemuck::pod_read_unaligned(&found[at * size_of::<T>()..][..size_of::<T>()]);
            panic!("element {at} of {} is {element:?}, not {:?}", expected.len(), expected[at]);
        }
        let is_kept = bytes[..start].iter().chain(after).all(|&it| it == FILLER);
        assert!(is_kept, "it wrote outside its {} elements", expected.len());
    }
}

#[track_caller]
pub(crate) fn assert_refused(result: Result<()>, kind: ErrorKind, expected: &str) {
    let Err(error) = result else { panic!("accepted, but should say: {expected}") };
    assert!(error.to_string().contains(expected), "should say: {expected}\nbut says: {error}");
    assert_eq!(error.kind(), kind, "{error}");
}

pub(crate) fn random_bits<T: Pod>(len: usize, seed: u64) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    Rng::with_seed(seed).fill(bytemuck::cast_slice_mut(&mut values));
    values
}

/// A number, with Rust's own operations on it.
pub(crate) trait Sample: Number + Default + PartialOrd + Debug {
    /// The least and the greatest come first.
    const EDGES: &[Self];
    const IS_FLOAT: bool;

    fn small(value: i8) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn order(&self, other: &Self) -> Ordering;

    /// Any bits at all, and the edges often.
    fn any(len: usize) -> Vec<Self> {
        let (mut values, mut random) = (random_bits(len, len as u64), Rng::with_seed(1));
        values.iter_mut().step_by(7).for_each(|it| *it = *random.choice(Self::EDGES).unwrap());
        values
    }

    /// Values whose sums do not depend on the order.
    fn summable(len: usize) -> Vec<Self> {
        match Self::IS_FLOAT {
            true => random_bits::<i8>(len, len as u64)
                .into_iter()
                .map(|it| Self::small(it / 16))
                .collect(),
            false => Self::any(len),
        }
    }

    /// Runs of equal values: mostly short, and some longer than a tile.
    fn runs(len: usize) -> Vec<Self> {
        let mut random = Rng::with_seed(len as u64);
        let run = |value| {
            std::iter::repeat_n(
                value,
                if random.u16(..2000) == 0 { 20_000 } else { random.usize(1..5) },
            )
        };
        Self::any(len).into_iter().flat_map(run).take(len).collect()
    }
}

macro_rules! samples {
    (integers: $($integer:ty),*; floats: $($float:ty),*) => {
        $(impl Sample for $integer {
            const EDGES: &[Self] = &[Self::MIN, Self::MAX, 0, 1, !0];
            const IS_FLOAT: bool = false;

            fn small(value: i8) -> Self { value as Self }
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            fn order(&self, other: &Self) -> Ordering { self.cmp(other) }
        })*
        $(impl Sample for $float {
            const EDGES: &[Self] =
                &[Self::NEG_INFINITY, Self::INFINITY, 0.0, -0.0, Self::NAN, -Self::NAN, Self::from_bits(1)];
            const IS_FLOAT: bool = true;

            fn small(value: i8) -> Self { value.into() }
            fn plus(self, other: Self) -> Self { self + other }
            fn times(self, other: Self) -> Self { self * other }
            fn order(&self, other: &Self) -> Ordering { self.total_cmp(other) }
        })*
    };
}

samples!(integers: u8, i8, u16, i16, u32, i32, u64, i64; floats: f32, f64);

/// `x -> slope * x + at`. Applying one after another is associative, but not commutative.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
pub(crate) struct Line {
    pub(crate) slope: u32,
    pub(crate) at: u32,
}

impl Line {
    pub(crate) const IDENTITY: Self = Self { slope: 1, at: 0 };
    pub(crate) const THEN: polykern_algo::Op<'static> = polykern_algo::Op::custom(
        "(Line){a.slope * b.slope, b.slope * a.at + b.at}",
        "(Line){1, 0}",
    );

    pub(crate) fn then(self, next: Self) -> Self {
        Self { slope: self.slope.times(next.slope), at: next.slope.times(self.at).plus(next.at) }
    }

    /// Odd slopes lose nothing of the earlier lines.
    pub(crate) fn any(len: usize) -> Vec<Self> {
        random_bits::<Self>(len, 2)
            .into_iter()
            .map(|it| Self { slope: it.slope | 1, ..it })
            .collect()
    }
}
