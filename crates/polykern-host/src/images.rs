//! Images, as rows of pixels end to end, and their sampling as OpenCL specifies it.

use polykern_core::{Addressing, Buffer, Filter, ImageInfo, Result, SamplerInfo, Scalar, bail};

use crate::lanes::{from_half, to_half};
use crate::memory::Allocation;
use crate::register::BLOCK;

/// The bits of four floats or integers.
type Color = [u32; 4];

#[derive(Debug)]
pub(crate) struct Image {
    info: ImageInfo,
    pixels: Allocation,
    /// What a read gives outside the image, and for the channels that it lacks.
    border: Color,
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
    fn in_pixels(self, at: f32, side: f32) -> f32 {
        match self.0.addressing {
            _ if !self.0.is_normalized => at,
            Addressing::Repeat => (at - at.floor()) * side,
            Addressing::MirroredRepeat => (at - 2.0 * (0.5 * at).round_ties_even()).abs() * side,
            _ => at * side,
        }
    }

    /// The pixel that stands for one, which may be outside.
    #[inline(always)]
    fn pixel(self, at: i32, side: usize) -> i32 {
        match self.0.addressing {
            Addressing::Border => at,
            Addressing::Repeat => at.rem_euclid(side as i32),
            _ => at.max(0).min(side as i32 - 1),
        }
    }
}

impl Image {
    pub(crate) fn new(info: ImageInfo) -> Result<Self> {
        let one = if info.reads_as_float() { 1f32.to_bits() } else { 1 };
        let border = [0, 0, 0, if info.channels < 4 { one } else { 0 }];
        let full = info.is_normalized.then(|| range_of(info.channel).1 as f32);
        Ok(Self { info, pixels: Allocation::new(info.size())?, border, full })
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

    /// The index of a pixel's first channel, if it is inside.
    #[inline(always)]
    fn index_of(&self, at: [i32; 3]) -> Option<usize> {
        let ([width, height, depth], [x, y, z]) =
            (self.info.extent, [at[0] as usize, at[1] as usize, at[2] as usize]);
        (x < width && y < height && z < depth)
            .then(|| ((z * height + y) * width + x) * self.info.channels)
    }

    #[inline(always)]
    fn color_at(&self, at: [i32; 3]) -> Color {
        let (mut color, pixels) = (self.border, self.pixels.start());
        let Some(first) = self.index_of(at) else { return color };
        // SAFETY: the pixel is inside.
        unsafe {
            if self.info.pixel_size() == size_of::<Color>() {
                return *pixels.cast::<u32>().add(first).cast();
            }
            for (index, channel) in (first..).zip(&mut color[..self.info.channels]) {
                let bits = match self.info.channel {
                    Scalar::I8 => *pixels.cast::<i8>().add(index) as u32,
                    Scalar::U8 => (*pixels.add(index)).into(),
                    Scalar::I16 => *pixels.cast::<i16>().add(index) as u32,
                    Scalar::U16 => (*pixels.cast::<u16>().add(index)).into(),
                    Scalar::F16 => from_half(*pixels.cast::<u16>().add(index)).to_bits(),
                    _ => *pixels.cast::<u32>().add(index),
                };
                *channel =
                    self.full.map_or(bits, |full| (bits as i32 as f32 / full).max(-1.0).to_bits());
            }
        }
        color
    }

    /// Reads at the positions of a block, which are the bits of integers or of floats.
    pub(crate) fn read(
        &self,
        sampler: Sampler,
        position: [&[u32; BLOCK]; 3],
        is_float: bool,
        out: [&mut [u32; BLOCK]; 4],
    ) {
        let extent = self.info.extent;
        for lane in 0..BLOCK {
            let bits =
                |side: usize| if side < self.info.dimensions { position[side][lane] } else { 0 };
            let color = if is_float {
                self.sample(sampler, [0, 1, 2].map(|side| f32::from_bits(bits(side))))
            } else {
                let pixel = |side: usize| sampler.pixel(bits(side) as i32, extent[side]);
                self.color_at([pixel(0), pixel(1), pixel(2)])
            };
            (0..4).for_each(|channel| out[channel][lane] = color[channel]);
        }
    }

    fn sample(&self, sampler: Sampler, position: [f32; 3]) -> Color {
        let (extent, sides) = (self.info.extent, self.info.dimensions);
        let at = [0, 1, 2].map(|side| sampler.in_pixels(position[side], extent[side] as f32));
        if sampler.0.filter == Filter::Nearest || !self.info.reads_as_float() {
            return self.color_at(
                [0, 1, 2].map(|side| sampler.pixel(at[side].floor() as i32, extent[side])),
            );
        }
        let (lows, mut sum) = (at.map(|it| (it - 0.5).floor()), [0.0f32; 4]);
        for corner in 0..1 << sides {
            let (mut pixel, mut weight) = ([0; 3], 1.0);
            for side in 0..sides {
                let (is_high, fraction) = (corner >> side & 1, at[side] - 0.5 - lows[side]);
                pixel[side] =
                    sampler.pixel((lows[side] as i32).saturating_add(is_high), extent[side]);
                weight *= if is_high == 1 { fraction } else { 1.0 - fraction };
            }
            let color = self.color_at(pixel);
            (0..4).for_each(|channel| sum[channel] += weight * f32::from_bits(color[channel]));
        }
        std::array::from_fn(|channel| {
            if channel < self.info.channels { sum[channel].to_bits() } else { self.border[channel] }
        })
    }

    /// A pixel outside is left out.
    pub(crate) fn write(&self, [x, y, z]: [i32; 3], color: Color) {
        let Some(first) = self.index_of([x, y, if self.info.dimensions > 2 { z } else { 0 }])
        else {
            return;
        };
        let (pixels, channel, (lowest, highest)) =
            (self.pixels.start(), self.info.channel, range_of(self.info.channel));
        for (index, &bits) in (first..).zip(&color[..self.info.channels]) {
            let narrowed = || match self.full {
                _ if channel == Scalar::F16 => to_half(f32::from_bits(bits).into()).into(),
                Some(full) => {
                    ((f32::from_bits(bits) * full).round_ties_even() as i32).clamp(lowest, highest)
                }
                None if lowest < 0 => (bits as i32).clamp(lowest, highest),
                None => bits.min(highest as u32) as i32,
            };
            // SAFETY: the pixel is inside.
            unsafe {
                match channel.size() {
                    1 => *pixels.add(index) = narrowed() as u8,
                    2 => *pixels.cast::<u16>().add(index) = narrowed() as u16,
                    _ => *pixels.cast::<u32>().add(index) = bits,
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
