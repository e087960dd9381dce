//! The values of numbers, characters and strings.

use crate::ir::Scalar;

type Parsed<T> = Result<T, String>;

pub(crate) fn is_float(text: &str) -> bool {
    let marks: &[char] =
        if hex_digits(text).is_some() { &['.', 'p', 'P'] } else { &['.', 'e', 'E'] };
    text.contains(marks)
}

fn hex_digits(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

pub(crate) fn integer(text: &str) -> Parsed<(u64, Scalar)> {
    let body = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (radix, digits) = match (hex_digits(body), body.as_bytes()) {
        (Some(digits), _) => (16, digits),
        (_, [b'0', b'b' | b'B', ..]) => (2, &body[2..]),
        (_, [b'0', _, ..]) => (8, body),
        _ => (10, body),
    };
    let suffix = &text[body.len()..];
    let is_unsigned = suffix.contains(['u', 'U']);
    let longs = suffix.len() - usize::from(is_unsigned);
    if longs > 2 || digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err(format!("`{text}` is not an integer"));
    }
    let value = u64::from_str_radix(digits, radix)
        .map_err(|_| format!("`{text}` does not fit in 64 bits"))?;
    let types = [
        (Scalar::Int, longs == 0 && !is_unsigned && value <= i32::MAX as u64),
        (Scalar::UInt, longs == 0 && (is_unsigned || radix != 10) && value <= u32::MAX.into()),
        (Scalar::Long, !is_unsigned && value <= i64::MAX as u64),
    ];
    Ok((value, types.iter().find(|it| it.1).map_or(Scalar::ULong, |it| it.0)))
}

/// `plain` is the type of a number with no suffix.
pub(crate) fn float(text: &str, plain: Scalar) -> Parsed<(f64, Scalar)> {
    let (body, scalar) = match text.as_bytes().last() {
        Some(b'f' | b'F') => (&text[..text.len() - 1], Scalar::Float),
        Some(b'h' | b'H') => (&text[..text.len() - 1], Scalar::Half),
        Some(b'l' | b'L') => (&text[..text.len() - 1], Scalar::Double),
        _ => (text, plain),
    };
    let value = match hex_digits(body) {
        Some(digits) => hex_float(digits),
        None if scalar == Scalar::Float => body.parse::<f32>().ok().map(f64::from),
        None => body.parse().ok(),
    };
    Ok((scalar.round(value.ok_or_else(|| format!("`{text}` is not a number"))?), scalar))
}

fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            (mantissa, exponent) = (mantissa | u64::from(digit != 0), exponent + 4);
        }
    }
    // In two steps, as no one power of two spans the range.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

pub(crate) fn character(text: &str) -> Parsed<u64> {
    match bytes(text)?[..] {
        [] => Err("this character constant is empty".to_owned()),
        [byte] => Ok(byte as i8 as u64),
        ref bytes => Ok(bytes.iter().fold(0i32, |all, &byte| all << 8 | i32::from(byte)) as u64),
    }
}

/// What stands between the quotes.
pub(crate) fn bytes(text: &str) -> Parsed<Vec<u8>> {
    if !text.starts_with(['"', '\'']) {
        return Err("OpenCL C has no raw strings".to_owned());
    }
    let (mut rest, mut bytes) = (&text.as_bytes()[1..text.len() - 1], Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        let number = |rest: &mut &[u8], radix, most| {
            let digits = Vec::from_iter(
                rest.iter().take(most).map_while(|&it| char::from(it).to_digit(radix)),
            );
            *rest = &rest[digits.len()..];
            digits.iter().fold(0u32, |all, digit| all.wrapping_mul(radix).wrapping_add(*digit))
                as u8
        };
        bytes.push(match (byte, rest.first()) {
            (b'\\', Some(b'0'..=b'7')) => number(&mut rest, 8, 3),
            (b'\\', Some(&letter)) => {
                rest = &rest[1..];
                match b"abtnvfr".iter().position(|&known| known == letter) {
                    Some(index) => 7 + index as u8,
                    None if letter == b'x' => number(&mut rest, 16, usize::MAX),
                    None => letter,
                }
            }
            _ => byte,
        });
    }
    Ok(bytes)
}
