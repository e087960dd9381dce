//! Floats of 16 bits.

/// The smallest that is not zero.
const TINIEST: f32 = 1.0 / (1 << 24) as f32;

#[inline(always)]
pub(crate) fn from_half(bits: u16) -> f32 {
    let (sign, size) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff));
    let size = match size {
        ..0x400 => (size as i32 as f32 * TINIEST).to_bits(),
        0x400..0x7c00 => (size << 13) + ((127 - 15) << 23),
        _ => size << 13 | 0xff << 23,
    };
    f32::from_bits(sign | size)
}

/// The nearest, or the even one of two.
#[inline(always)]
pub(crate) fn to_half(x: f64) -> u16 {
    const LOST: u32 = 52 - 10;

    let (sign, size) = ((x.to_bits() >> 48) as u16 & 0x8000, x.abs());
    let bits = if size.is_nan() {
        0x7e00
    } else if size < 1024.0 * f64::from(TINIEST) {
        (size / f64::from(TINIEST) + super::elementary::ROUNDER).to_bits()
    } else {
        let bits = size.to_bits() - ((1023 - 15) << 52);
        ((bits + (1 << (LOST - 1)) - 1 + (bits >> LOST & 1)) >> LOST).min(0x7c00)
    };
    sign | bits as u16
}
