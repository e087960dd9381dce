//! Every sampler, at positions in and around an image.

use std::array;

use fastrand::Rng;
use polykern::{Addressing, Argument, Filter, Grid, Image, ImageLayout, Language, Sampler, args};

use super::{CUDA, PORTABLE, optional};
use crate::check::{Check, ensure};
use crate::{Case, Fixture, KernelFile};

const PLANE: [usize; 2] = [5, 3];
const SPACE: [usize; 3] = [5, 3, 6];
const POSITIONS: usize = 2000;

/// A sampler, with its parts in view.
#[derive(Clone, Copy, Debug)]
struct Mode(Filter, Addressing, Units);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Units {
    Pixels,
    Normalized,
}

pub(super) fn cases() -> Vec<Case> {
    let rules = [
        ("edge", Addressing::ClampToEdge, Units::Pixels),
        ("border", Addressing::Border, Units::Pixels),
        ("edge-normalized", Addressing::ClampToEdge, Units::Normalized),
        ("border-normalized", Addressing::Border, Units::Normalized),
        ("repeat", Addressing::Repeat, Units::Normalized),
        ("mirror", Addressing::MirroredRepeat, Units::Normalized),
    ];
    let mut cases = vec![Case::new("images/samplers-in-source", samplers_in_source)];
    for (filter_name, filter) in [("nearest", Filter::Nearest), ("linear", Filter::Linear)] {
        for (rule, addressing, units) in rules {
            let mode = Mode(filter, addressing, units);
            let name = |form| format!("images/{form}-{filter_name}-{rule}");
            let as_textures = move |t: &Fixture| {
                sample(t, &CUDA, PLANE, mode)?;
                sample(t, &CUDA, SPACE, mode)
            };
            cases.extend([
                Case::new(name("2d"), move |t| sample(t, &PORTABLE, PLANE, mode)),
                Case::new(name("3d"), move |t| sample(t, &PORTABLE, SPACE, mode)),
                Case::new(name("gray"), move |t| sample_gray(t, mode)),
                Case::new(name("texture"), as_textures).needs(Language::Cuda),
            ]);
        }
    }
    cases
}

fn sample<const N: usize>(t: &Fixture, file: &KernelFile, extent: [usize; N], mode: Mode) -> Check {
    let scene = Scene::new(extent);
    let (image, colors) = (scene.upload(t)?, t.queue.zeros::<[f32; 4]>(POSITIONS)?);
    let at = t.queue.upload(&scene.coordinates(mode.2))?;
    let (kernel, sampler) = (t.kernel(file, &format!("sample{N}d"))?, mode.sampler());
    let texture = image.with_sampler(sampler);
    let args: &[&dyn Argument] = match file.language() {
        Language::Cuda => &[&colors, &at, &texture],
        _ => &[&colors, &at, &image, &sampler],
    };
    t.launch(&kernel, Grid::groups(POSITIONS, 1), args)?;
    scene.check(mode, t.queue.download(&colors)?)
}

/// One channel of normalized bytes. The channels that it lacks are 0, 0 and 1, in the border too.
fn sample_gray(t: &Fixture, mode: Mode) -> Check {
    let mut scene = Scene::new(PLANE);
    let bytes = Vec::from_iter(scene.pixels.iter().map(|pixel| (pixel[0] * 256.0) as u8));
    scene.pixels = bytes.iter().map(|&byte| [f32::from(byte) / 255.0, 0.0, 0.0, 1.0]).collect();
    scene.border = [0.0, 0.0, 0.0, 1.0];
    let image = optional(t.queue.upload_image(ImageLayout::new(PLANE).normalized(), &bytes))?;
    let (colors, at) =
        (t.queue.zeros::<[f32; 4]>(POSITIONS)?, t.queue.upload(&scene.coordinates(mode.2))?);
    let kernel = t.kernel(&PORTABLE, "sample2d")?;
    t.launch(&kernel, Grid::groups(POSITIONS, 1), args![&colors, &at, image, mode.sampler()])?;
    scene.check(mode, t.queue.download(&colors)?)
}

fn samplers_in_source(t: &Fixture) -> Check {
    let scene = Scene::new(PLANE);
    let (colors, at) = (
        t.queue.zeros::<[f32; 4]>(4 * POSITIONS)?,
        t.queue.upload(&scene.coordinates(Units::Pixels))?,
    );
    let kernel = t.kernel(&PORTABLE, "sample_four")?;
    t.launch(&kernel, Grid::groups(POSITIONS, 1), args![&colors, &at, scene.upload(t)?])?;
    let colors = t.queue.download(&colors)?;
    let modes = [
        Mode(Filter::Linear, Addressing::ClampToEdge, Units::Pixels),
        Mode(Filter::Nearest, Addressing::Border, Units::Normalized),
        Mode(Filter::Linear, Addressing::Repeat, Units::Normalized),
        Mode(Filter::Nearest, Addressing::MirroredRepeat, Units::Normalized),
    ];
    let check = |(row, mode)| scene.check(mode, colors.iter().copied().skip(row).step_by(4));
    modes.into_iter().enumerate().try_for_each(check)
}

/// Random pixels from 0 to 1, and positions in pixels up to two images away from them.
struct Scene<const N: usize> {
    extent: [usize; N],
    pixels: Vec<[f32; 4]>,
    border: [f64; 4],
    positions: Vec<[f64; N]>,
}

impl<const N: usize> Scene<N> {
    fn new(extent: [usize; N]) -> Self {
        let mut random = Rng::with_seed(13);
        let pixels =
            (0..extent.iter().product()).map(|_| array::from_fn(|_| random.f32())).collect();
        // Odd sixteenths are never on a pixel's edge, where rounding would pick the side.
        let position = |index: usize| {
            extent.map(|side| {
                let (side, margin) =
                    (side as i32, if index.is_multiple_of(2) { 1 } else { 2 * side as i32 });
                f64::from(2 * random.i32(-8 * margin..8 * (side + margin)) + 1) / 16.0
            })
        };
        Self { extent, pixels, border: [0.0; 4], positions: (0..POSITIONS).map(position).collect() }
    }

    fn upload(&self, t: &Fixture) -> polykern::Result<Image<[f32; 4], N>> {
        t.queue.upload_image(self.extent, &self.pixels)
    }

    fn coordinates(&self, units: Units) -> Vec<[f32; 4]> {
        let unit =
            |side: usize| if units == Units::Pixels { 1.0 } else { self.extent[side] as f64 };
        let lanes = |at: &[f64; N]| {
            array::from_fn(|side| at.get(side).map_or(0.0, |u| (u / unit(side)) as f32))
        };
        self.positions.iter().map(lanes).collect()
    }

    fn check(&self, mode: Mode, colors: impl IntoIterator<Item = [f32; 4]>) -> Check {
        // OpenCL sets no precision for weights. NVIDIA's have eight bits, along each side.
        // A normalized integer may be off by 1.5 units in the last place.
        let error =
            if mode.0 == Filter::Linear { N as f64 / 256.0 } else { 1.5 * f64::from(f32::EPSILON) };
        for (at, found) in self.positions.iter().zip(colors) {
            let expected = self.color(mode, at);
            let is_near = expected
                .iter()
                .zip(found)
                .all(|(lane, found)| (lane - f64::from(found)).abs() <= error);
            ensure(
                is_near,
                format_args!("{mode:?} at pixel {at:?}: expected {expected:?}, got {found:?}"),
            )?;
        }
        Ok(())
    }

    /// The weighted sum over the corners around a position. The border gets the weight that is left.
    fn color(&self, mode: Mode, at: &[f64; N]) -> [f64; 4] {
        let mut corners = vec![(0, 1.0)];
        for (&u, &size) in at.iter().zip(&self.extent).rev() {
            let taps = mode.taps(u, size as f64);
            let inside = taps.iter().filter(|(i, _)| (0.0..size as f64).contains(i));
            let extend = |&(i, share): &(f64, f64)| {
                corners
                    .iter()
                    .map(move |(index, weight)| (index * size + i as usize, weight * share))
            };
            corners = inside.flat_map(extend).collect();
        }
        array::from_fn(|lane| {
            let border = self.border[lane];
            let above = |&(index, weight): &(usize, f64)| {
                weight * (f64::from(self.pixels[index][lane]) - border)
            };
            border + corners.iter().map(above).sum::<f64>()
        })
    }
}

impl Mode {
    fn sampler(self) -> Sampler {
        let sampler = Sampler::new(self.0).addressing(self.1);
        if self.2 == Units::Normalized { sampler.normalized() } else { sampler }
    }

    /// The indices and weights along one side, as "Addressing and Filter Modes" has them.
    fn taps(self, u: f64, size: f64) -> Vec<(f64, f64)> {
        let Self(filter, addressing, _) = self;
        let s = u / size;
        let u = match addressing {
            Addressing::Repeat => (s - s.floor()) * size,
            Addressing::MirroredRepeat => (s - 2.0 * (0.5 * s).round_ties_even()).abs() * size,
            _ => u,
        };
        let index = |i: f64| match addressing {
            Addressing::Border => i,
            Addressing::Repeat => i.rem_euclid(size),
            _ => i.clamp(0.0, size - 1.0),
        };
        if filter == Filter::Nearest {
            return vec![(index(u.floor()), 1.0)];
        }
        let (first, share) = ((u - 0.5).floor(), (u - 0.5).rem_euclid(1.0));
        vec![(index(first), 1.0 - share), (index(first + 1.0), share)]
    }
}
