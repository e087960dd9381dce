//! What the tests share: compiled kernels, and references that owe nothing to the library.

use std::f64::consts::{SQRT_2, TAU};
use std::ops::Range;
use std::sync::LazyLock;

use polykern::{Buffer, Capability, Device, Pod, Queue, Result};
use polykern_qrng::{Formula, Generator, InverseNormal, Layout, Sequence};

pub(crate) const LAYOUTS: [Layout; 2] = [Layout::DimensionMajor, Layout::PointMajor];
pub(crate) const PERIOD: u64 = Sequence::PERIOD;

/// A device, and kernels that compile once for all the tests.
pub(crate) struct Rig {
    pub(crate) device: Device,
    generator: Generator,
    minimax: InverseNormal,
    moro: InverseNormal,
}

/// One for each device. There is at least one.
pub(crate) fn rigs() -> &'static [Rig] {
    static RIGS: LazyLock<Vec<Rig>> = LazyLock::new(|| {
        let rig = |device| Rig {
            generator: Generator::new(&device, &Sequence::sobol(1).unwrap()),
            minimax: InverseNormal::new(&device, Formula::Minimax),
            moro: InverseNormal::new(&device, Formula::Moro),
            device,
        };
        Device::all().unwrap().into_iter().map(rig).collect()
    });
    &RIGS
}

impl Rig {
    pub(crate) fn generator(&self, sequence: &Sequence) -> Generator {
        self.generator.with_sequence(sequence)
    }

    pub(crate) fn inverse_normal(&self, formula: Formula) -> &InverseNormal {
        if formula == Formula::Moro { &self.moro } else { &self.minimax }
    }

    pub(crate) fn has_f64(&self) -> bool {
        self.device.info().has(Capability::Fp64)
    }

    /// Draws `len` values, and checks that those on either side of them stay as they were.
    pub(crate) fn draw<T: Pod>(
        &self,
        generator: &Generator,
        fill: impl Fn(&Generator, &Queue, Range<u64>, &Buffer<T>) -> Result<()>,
        points: Range<u64>,
        len: usize,
    ) -> Vec<T> {
        // As close to the allocation's start as the device allows: on CUDA, off every alignment.
        let margin = self.device.info().view_alignment.div_ceil(size_of::<T>());
        let queue = self.device.queue();
        let bytes = queue.filled((margin + len + 64) * size_of::<T>(), 0xFFu8).unwrap();
        let whole = bytes.cast::<T>().unwrap();
        fill(generator, &queue, points, &whole.view(margin..margin + len).unwrap()).unwrap();

        let all = queue.download(&whole).unwrap();
        for margin in [&all[..margin], &all[margin + len..]] {
            let bytes: &[u8] = polykern::bytemuck::cast_slice(margin);
            assert!(bytes.iter().all(|&byte| byte == 0xFF), "{}: a stray write", self.device);
        }
        all[margin..margin + len].to_vec()
    }

    /// The coordinates of `points`, one point after another.
    pub(crate) fn integers(&self, sequence: &Sequence, points: Range<u64>) -> Vec<u32> {
        let len = (points.end - points.start) as usize * sequence.dimensions();
        let generator = self.generator(sequence).with_layout(Layout::PointMajor);
        self.draw(&generator, Generator::integers, points, len)
    }
}

/// What a buffer should hold, from the host's own arithmetic.
pub(crate) fn expected(sequence: &Sequence, points: Range<u64>, layout: Layout) -> Vec<u32> {
    let (count, dimensions) = ((points.end - points.start) as usize, sequence.dimensions());
    let value = |at| {
        let (dimension, point) = match layout {
            Layout::DimensionMajor => (at / count, at % count),
            Layout::PointMajor => (at % dimensions, at / dimensions),
            other => unreachable!("{other:?}"),
        };
        sequence.integer(dimension, points.start + point as u64).unwrap()
    };
    (0..count * dimensions).map(value).collect()
}

/// The normal values of one point.
pub(crate) fn normals(sequence: &Sequence, index: u64) -> Vec<f64> {
    let integers = expected(sequence, index..index + 1, Layout::PointMajor);
    integers.into_iter().map(probability).map(ndtri).collect()
}

/// The uniform value of an integer.
pub(crate) fn probability(integer: u32) -> f64 {
    f64::from(integer.max(1)) / PERIOD as f64
}

/// The normal quantile, by Newton's method on the logarithm of the C library's `erfc`.
pub(crate) fn ndtri(p: f64) -> f64 {
    let tail = p.min(1.0 - p);
    let mut z = (-2.0 * tail.ln()).sqrt();
    for _ in 0..7 {
        let beyond = libm::erfc(z / SQRT_2) / 2.0;
        z += (beyond / tail).ln() * beyond * TAU.sqrt() * (z * z / 2.0).exp();
    }
    z.copysign(p - 0.5)
}

#[test]
fn the_reference_quantile_is_scipys() {
    for (p, z) in [
        (1e-300, -37.0470962993612),
        (1e-45, -14.145181492523474),
        (2.3283064365386963e-10, -6.230260137989043),
        (0.001, -3.090232306167813),
        (0.08, -1.4050715603096329),
        (0.3, -0.5244005127080409),
        (0.975, 1.959963984540054),
        (0.9999999999999999, 8.209536151601387),
    ] {
        assert!((ndtri(p) / z - 1.0).abs() < 1e-15, "{p}: {} is not {z}", ndtri(p));
    }
}
