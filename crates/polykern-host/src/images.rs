//! Images, as rows of pixels end to end, and their sampling as OpenCL specifies it.

use polykern_core::{Addressing, Buffer, Filter, ImageInfo, Result, SamplerInfo, Scalar, bail};

use crate::lanes::{from_half, saturated, to_half, with_vectors};
use crate::mask::Ones;
use crate::memory::{Budget, DeviceMemory};
use crate::register::BLOCK;

type Block<T> = [T; BLOCK];
/// The bits of four floats or integers, for each lane of a block.
type Colors = [Block<u32>; 4];

#[derive(Debug)]
pub(crate) struct Image {
    info: ImageInfo,
    pixels: DeviceMemory,
    /// What a read gives for an alpha that the image lacks.
    one: u32,
    /// The integer that stands for 1, if it is normalized.
    full: Option<f32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fact {
    Side(usize),
    Order,
    DataType,
}

impl Fact {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "width" => Self::Side(0),
            "height" => Self::Side(1),
            "depth" | "array_size" => Self::Side(2),
            "channel_order" => Self::Order,
            "channel_data_type" => Self::DataType,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Sampler(SamplerInfo);

impl Sampler {
    /// In the order of their `CLK_ADDRESS_` numbers, which start at 2.
    const ADDRESSINGS: [Addressing; 4] = [
        Addressing::ClampToEdge,
        Addressing::Border,
        Addressing::Repeat,
        Addressing::MirroredRepeat,
    ];
    const LINEAR: u32 = 0x20;

    pub(crate) fn bits_of(info: SamplerInfo) -> u32 {
        let addressing =
            Self::ADDRESSINGS.iter().position(|&it| it == info.addressing).unwrap_or(0) as u32;
        let filter = if info.filter == Filter::Linear { Self::LINEAR } else { Self::LINEAR / 2 };
        u32::from(info.is_normalized) | (addressing + 1) << 1 | filter
    }

    pub(crate) fn from_bits(bits: u32) -> Self {
        let mut info = SamplerInfo::new(if bits & Self::LINEAR != 0 {
            Filter::Linear
        } else {
            Filter::Nearest
        });
        info.addressing = Self::ADDRESSINGS[(bits as usize >> 1 & 7).clamp(1, 4) - 1];
        info.is_normalized = bits & 1 != 0;
        Self(info)
    }

    /// A coordinate in pixels, brought into the image where that repeats.
    #[inline(always)]
    fn in_pixels(self, at: f32, side: f32) -> f32 {
        match self.0.addressing {
            _ if !self.0.is_normalized => at,
            Addressing::Repeat => (at - at.floor()) * side,
            Addressing::MirroredRepeat => (at - 2.0 * (0.5 * at).round_ties_even()).abs() * side,
            _ => at * side,
        }
    }

    /// The pixels that stand for some, and may be outside.
    #[inline(always)]
    fn pixels(self, at: Block<i32>, side: usize) -> Block<i32> {
        match self.0.addressing {
            Addressing::Border => at,
            Addressing::Repeat => each(|lane| at[lane].rem_euclid(side as i32)),
            _ => each(|lane| at[lane].max(0).min(side as i32 - 1)),
        }
    }
}

#[inline(always)]
fn each<T: Copy + Default>(value: impl Fn(usize) -> T) -> Block<T> {
    let mut block = [T::default(); BLOCK];
    for (lane, own) in block.iter_mut().enumerate() {
        *own = value(lane);
    }
    block
}

impl Image {
    pub(crate) fn new(info: ImageInfo, budget: &Budget) -> Result<Self> {
        let one = if info.reads_as_float() { 1f32.to_bits() } else { 1 };
        let full = info.is_normalized.then(|| range_of(info.channel).1 as f32);
        Ok(Self { info, pixels: budget.allocate(info.size())?, one, full })
    }

    pub(crate) fn address(&self) -> usize {
        self.pixels.start() as usize
    }

    /// The numbers are those of the `CLK_` constants.
    pub(crate) fn fact(&self, fact: Fact) -> u64 {
        let ImageInfo { extent, channel, channels, is_normalized, .. } = self.info;
        let (is_signed, width) = (range_of(channel).0 < 0, u64::from(channel.size().ilog2()));
        match fact {
            Fact::Side(side) => extent[side] as u64,
            Fact::Order => [0x10b0, 0x10b2, 0x10b5][channels / 2],
            Fact::DataType => match channel {
                Scalar::F16 => 0x10dd,
                Scalar::F32 => 0x10de,
                _ if is_normalized => width + if is_signed { 0x10d0 } else { 0x10d2 },
                _ => width + if is_signed { 0x10d7 } else { 0x10da },
            },
        }
    }

    /// The index of each pixel's first channel. For one outside, that of the zeros in the margin.
    #[inline(always)]
    fn indices(&self, [x, y, z]: &[Block<i32>; 3]) -> Block<usize> {
        let ([width, height, depth], channels) =
            (self.info.extent.map(|it| it as u32), self.info.channels as u32);
        let outside = self.info.extent.iter().product::<usize>() * self.info.channels;
        each(|lane| {
            let (x, y, z) = (x[lane] as u32, y[lane] as u32, z[lane] as u32);
            let row = z.wrapping_mul(height).wrapping_add(y) as usize;
            let index = row
                .wrapping_mul((width * channels) as usize)
                .wrapping_add(x.wrapping_mul(channels) as usize);
            if (x < width) & (y < height) & (z < depth) { index } else { outside }
        })
    }

    #[inline(always)]
    fn fetch(&self, at: &[Block<i32>; 3], out: &mut Colors) {
        let (indices, pixels) = (self.indices(at), self.pixels.start());
        for (channel, out) in out.iter_mut().enumerate() {
            macro_rules! channel {
                ($T:ty) => {
                    // SAFETY: each index is that of a pixel, or of the margin.
                    each(|lane| unsafe { *pixels.cast::<$T>().add(indices[lane] + channel) } as u32)
                };
            }
            if channel >= self.info.channels {
                *out = [if channel == 3 { self.one } else { 0 }; BLOCK];
                continue;
            }
            let bits = match self.info.channel {
                Scalar::I8 => channel!(i8),
                Scalar::U8 => channel!(u8),
                Scalar::I16 => channel!(i16),
                Scalar::U16 | Scalar::F16 => channel!(u16),
                _ => channel!(i32),
            };
            *out = match self.full {
                Some(full) => each(|lane| (bits[lane] as i32 as f32 / full).max(-1.0).to_bits()),
                None if self.info.channel == Scalar::F16 => {
                    each(|lane| from_half(bits[lane] as u16).to_bits())
                }
                None => bits,
            };
        }
    }

    /// Reads at positions that are the bits of integers, or else of floats.
    pub(crate) fn read(
        &self,
        sampler: Sampler,
        position: [&Block<u32>; 3],
        is_float: bool,
        out: &mut Colors,
    ) {
        let (extent, sides) = (self.info.extent, self.info.dimensions);
        let is_linear =
            is_float && sampler.0.filter == Filter::Linear && self.info.reads_as_float();
        with_vectors(
            #[inline(always)]
            || {
                let (mut lows, mut fractions) = ([[0; BLOCK]; 3], [[0.0; BLOCK]; 3]);
                for side in 0..sides {
                    if is_float {
                        let (size, shift) =
                            (extent[side] as f32, if is_linear { 0.5 } else { 0.0 });
                        let at = each(|lane| {
                            sampler.in_pixels(f32::from_bits(position[side][lane]), size) - shift
                        });
                        lows[side] = each(|lane| saturated(at[lane].floor()));
                        fractions[side] = each(|lane| at[lane] - at[lane].floor());
                    } else {
                        lows[side] = each(|lane| position[side][lane] as i32);
                    }
                }
                let (mut pixels, mut sums) = ([[0; BLOCK]; 3], [[0.0; BLOCK]; 4]);
                for corner in 0..if is_linear { 1 << sides } else { 1 } {
                    let is_high = |side: usize| corner >> side & 1;
                    for side in 0..sides {
                        let at = each(|lane| lows[side][lane].min(i32::MAX - 1) + is_high(side));
                        pixels[side] = sampler.pixels(at, extent[side]);
                    }
                    self.fetch(&pixels, out);
                    if !is_linear {
                        return;
                    }
                    let mut weights = [1.0; BLOCK];
                    for (side, fractions) in fractions[..sides].iter().enumerate() {
                        let share = |lane: usize| {
                            if is_high(side) == 1 { fractions[lane] } else { 1.0 - fractions[lane] }
                        };
                        weights = each(|lane| weights[lane] * share(lane));
                    }
                    for (sums, colors) in sums.iter_mut().zip(&*out) {
                        *sums =
                            each(|lane| sums[lane] + weights[lane] * f32::from_bits(colors[lane]));
                    }
                }
                for (out, sums) in out.iter_mut().zip(&sums).take(self.info.channels) {
                    *out = each(|lane| sums[lane].to_bits());
                }
            },
        );
    }

    /// Writes the pixels of some lanes, but for those that are outside.
    pub(crate) fn write(&self, position: [&Block<u32>; 3], colors: [&Block<u32>; 4], lanes: u16) {
        let at = |side: usize| {
            if side < self.info.dimensions {
                each(|lane| position[side][lane] as i32)
            } else {
                [0; BLOCK]
            }
        };
        let (indices, pixels) = (self.indices(&[at(0), at(1), at(2)]), self.pixels.start());
        let (size, (lowest, highest)) = (self.info.channel.size(), range_of(self.info.channel));
        let outside = self.pixels.size() / size;
        for (channel, colors) in colors.into_iter().enumerate().take(self.info.channels) {
            let float = |lane: usize| f32::from_bits(colors[lane]);
            let bits = match self.full {
                _ if size == 4 => *colors,
                _ if self.info.channel == Scalar::F16 => {
                    each(|lane| to_half(float(lane).into()).into())
                }
                Some(full) => each(|lane| {
                    saturated((float(lane) * full).round_ties_even()).clamp(lowest, highest) as u32
                }),
                None if lowest < 0 => {
                    each(|lane| (colors[lane] as i32).clamp(lowest, highest) as u32)
                }
                None => each(|lane| colors[lane].min(highest as u32)),
            };
            for lane in Ones(lanes.into()).filter(|&lane| indices[lane] != outside) {
                let index = indices[lane] + channel;
                // SAFETY: the pixel is inside.
                unsafe {
                    match size {
                        1 => *pixels.add(index) = bits[lane] as u8,
                        2 => *pixels.cast::<u16>().add(index) = bits[lane] as u16,
                        _ => *pixels.cast::<u32>().add(index) = bits[lane],
                    }
                }
            }
        }
    }
}

/// The lowest and the highest integer of a channel, as far as an `i32` goes.
fn range_of(channel: Scalar) -> (i32, i32) {
    match channel {
        Scalar::I8 => (i8::MIN.into(), i8::MAX.into()),
        Scalar::U8 => (0, u8::MAX.into()),
        Scalar::I16 => (i16::MIN.into(), i16::MAX.into()),
        Scalar::U16 => (0, u16::MAX.into()),
        Scalar::I32 => (i32::MIN, i32::MAX),
        _ => (0, i32::MAX),
    }
}

impl Buffer for Image {
    unsafe fn view(&self, _offset: usize, _size: usize) -> Result<Box<dyn Buffer>> {
        bail!(Invalid, "an image has no views")
    }
}
