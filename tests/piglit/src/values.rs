//! The numbers in a test, and how near a result must be to them.

use anyhow::{Context, Result, bail, ensure};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Signed,
    Unsigned,
    Float,
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    pub(crate) class: Class,
    /// The bytes of one lane.
    pub(crate) size: usize,
    pub(crate) lanes: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Tolerance {
    Absolute(f64),
    Ulps(u64),
}

/// Elements, as the bits of each lane.
#[derive(Clone, Debug)]
pub(crate) struct Values {
    pub(crate) element: Element,
    pub(crate) lanes: Vec<u64>,
}

impl Element {
    pub(crate) fn parse(name: &str) -> Result<Self> {
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        let lanes = if stem == name { 1 } else { name[stem.len()..].parse()? };
        let integers = if stem.starts_with('u') { Class::Unsigned } else { Class::Signed };
        let (class, size) = match stem.trim_start_matches('u') {
            "char" => (integers, 1),
            "short" => (integers, 2),
            "int" => (integers, 4),
            "long" => (integers, 8),
            "half" => (Class::Float, 2),
            "float" => (Class::Float, 4),
            "double" => (Class::Float, 8),
            _ => bail!("`{name}` is no type"),
        };
        Ok(Self { class, size, lanes })
    }

    /// With the padding of three lanes.
    pub(crate) fn stride(self) -> usize {
        self.size * self.lanes.next_power_of_two()
    }

    pub(crate) fn lane(self, word: &str) -> Result<u64> {
        let (is_negative, digits) = word.strip_prefix('-').map_or((false, word), |it| (true, it));
        let hex = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"));
        if self.class != Class::Float {
            let size = hex.map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
            let size = size.with_context(|| format!("`{word}` is no integer"))?;
            let bits = if is_negative { size.wrapping_neg() } else { size };
            return Ok(bits & u64::MAX >> (64 - 8 * self.size));
        }
        let size = hex.map_or_else(|| digits.parse().ok(), hex_float);
        let size = size.with_context(|| format!("`{word}` is no number"))?;
        let value = if is_negative { -size } else { size };
        Ok(match self.size {
            2 => f16::from_f64(value).to_bits().into(),
            4 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        })
    }

    fn float(self, bits: u64) -> f64 {
        match self.size {
            2 => f16::from_bits(bits as u16).to_f64(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Neighbouring values have neighbouring ranks, and the two zeros one.
    fn rank(self, bits: u64) -> i128 {
        let (bits, sign) = (i128::from(bits), 1 << (8 * self.size - 1));
        match self.class {
            Class::Signed if bits >= sign => bits - 2 * sign,
            Class::Float if bits >= sign => sign - bits,
            _ => bits,
        }
    }

    fn is_near(self, found: u64, expected: u64, tolerance: Tolerance) -> bool {
        let steps = self.rank(found).abs_diff(self.rank(expected));
        let floats =
            (self.class == Class::Float).then(|| (self.float(found), self.float(expected)));
        match (floats, tolerance) {
            (Some((a, b)), _) if a.is_nan() || b.is_nan() => a.is_nan() && b.is_nan(),
            (Some((a, b)), Tolerance::Absolute(most)) => a == b || (a - b).abs() <= most,
            (None, Tolerance::Absolute(most)) => steps <= most as u128,
            (_, Tolerance::Ulps(most)) => steps <= most.into(),
        }
    }

    fn show(self, bits: u64) -> String {
        match self.class {
            Class::Float => format!("{:e}", self.float(bits)),
            _ => self.rank(bits).to_string(),
        }
    }
}

fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()? - 4 * fraction.len() as i32;
    // In two steps, as no one power of two spans the range.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

impl Values {
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let (Element { size, lanes, .. }, mut bytes) = (self.element, Vec::new());
        for element in self.lanes.chunks(lanes) {
            bytes.extend(element.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(size)));
            bytes.resize(bytes.len().next_multiple_of(self.element.stride()), 0);
        }
        bytes
    }

    /// Holds what a kernel wrote against these.
    pub(crate) fn expect(&self, bytes: &[u8], tolerance: Tolerance) -> Result<()> {
        let element = self.element;
        ensure!(bytes.len() == self.bytes().len(), "the input and the output differ in size");
        let lanes = (bytes.chunks(element.stride()))
            .flat_map(|it| it.chunks(element.size).take(element.lanes))
            .map(|lane| lane.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        for (index, (found, &expected)) in lanes.zip(&self.lanes).enumerate() {
            ensure!(
                element.is_near(found, expected, tolerance),
                "lane {index} is {}, not {}",
                element.show(found),
                element.show(expected)
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Tolerance::{Absolute, Ulps};
    use super::*;

    #[track_caller]
    fn check(ty: &str, [found, expected]: [&str; 2], tolerance: Tolerance, is_near: bool) {
        let element = Element::parse(ty).unwrap();
        let values = |word| Values { element, lanes: vec![element.lane(word).unwrap()] };
        assert_eq!(values(expected).expect(&values(found).bytes(), tolerance).is_ok(), is_near);
    }

    #[test]
    fn a_tolerance_is_no_wider_than_it_says() {
        check("float", ["0x1.000004p0", "1"], Ulps(2), true);
        check("float", ["0x1.000006p0", "1"], Ulps(2), false);
        check("half", ["-0x1p-24", "0x1p-24"], Ulps(1), false);
        check("double", ["1.25", "1"], Absolute(0.2), false);
        check("char", ["-1", "1"], Absolute(2.0), true);
        check("uchar", ["0xff", "1"], Absolute(2.0), false);
        check("ulong", ["0xffffffffffffffff", "0xfffffffffffffffe"], Absolute(0.0), false);
    }

    #[test]
    fn only_a_nan_is_near_a_nan() {
        check("float", ["-nan", "nan"], Ulps(0), true);
        check("float", ["inf", "nan"], Ulps(1 << 24), false);
        check("float", ["nan", "1"], Absolute(1e30), false);
    }
}
