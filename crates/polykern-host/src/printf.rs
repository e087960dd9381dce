//! C's `printf`, for the formats that the front end writes: each conversion takes one scalar.

use std::ffi::{CStr, c_char};
use std::iter::repeat_n;

use polykern_core::machine::Number;

/// A larger width or precision is cut to this.
const MOST_DIGITS: usize = 4096;

/// One `%...`.
struct Conversion<'a> {
    flags: &'a [u8],
    width: usize,
    precision: Option<usize>,
    letter: u8,
}

/// # Safety
///
/// The argument of each `%s` is null, or the address of a string.
pub(crate) unsafe fn format(out: &mut Vec<u8>, mut format: &[u8], arguments: &[(Number, u64)]) {
    let mut arguments = arguments.iter().copied();
    while let Some(&byte) = format.split_off_first() {
        match (byte == b'%').then(|| Conversion::parse(&mut format)).filter(|it| it.letter != b'%')
        {
            // SAFETY: passed on to the caller.
            Some(conversion) => unsafe {
                conversion.print(out, arguments.next().unwrap_or((Number::I32, 0)))
            },
            None => out.push(byte),
        }
    }
}

impl<'a> Conversion<'a> {
    fn parse(rest: &mut &'a [u8]) -> Self {
        let mut take = |set: &[u8]| {
            rest.split_off(..rest.iter().take_while(|it| set.contains(it)).count())
                .unwrap_or_default()
        };
        let number = |digits: &[u8]| {
            digits.iter().fold(0, |sum, it| (10 * sum + usize::from(it - b'0')).min(MOST_DIGITS))
        };
        let (flags, width) = (take(b"-+ #0"), number(take(b"0123456789")));
        let precision = (!take(b".").is_empty()).then(|| number(take(b"0123456789")));
        take(b"-+ #.0123456789l");
        Self { flags, width, precision, letter: rest.split_off_first().copied().unwrap_or(b'%') }
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let signs = [(is_negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")];
        signs.into_iter().find(|it| it.0).map_or("", |it| it.1)
    }

    unsafe fn print(&self, out: &mut Vec<u8>, (number, bits): (Number, u64)) {
        let (prefix, digits, takes_zeros) = match self.letter {
            b'c' => return self.pad(out, b"", &[bits as u8], false),
            b's' => {
                let text = if bits == 0 {
                    b"(null)"
                } else {
                    // SAFETY: passed on to the caller.
                    unsafe { CStr::from_ptr(bits as *const c_char) }.to_bytes()
                };
                return self.pad(
                    out,
                    b"",
                    &text[..text.len().min(self.precision.unwrap_or(usize::MAX))],
                    false,
                );
            }
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'p' => {
                let (prefix, digits) = self.integer(bits, number.is_wide());
                (prefix.to_owned(), digits, self.precision.is_none())
            }
            _ => {
                let value = if number.is_wide() {
                    f64::from_bits(bits)
                } else {
                    f32::from_bits(bits as u32).into()
                };
                let radix = if self.letter.eq_ignore_ascii_case(&b'a') && value.is_finite() {
                    "0x"
                } else {
                    ""
                };
                (
                    [self.sign(value.is_sign_negative()), radix].concat(),
                    self.float(value.abs()),
                    value.is_finite(),
                )
            }
        };
        let cased = |text: String| {
            if self.letter.is_ascii_uppercase() { text.to_uppercase() } else { text }
        };
        self.pad(out, cased(prefix).as_bytes(), cased(digits).as_bytes(), takes_zeros);
    }

    fn pad(&self, out: &mut Vec<u8>, prefix: &[u8], text: &[u8], takes_zeros: bool) {
        let room = self.width.saturating_sub(prefix.len() + text.len());
        let [before, zeros, after] = match (self.has(b'-'), self.has(b'0') && takes_zeros) {
            (true, _) => [0, 0, room],
            (false, true) => [0, room, 0],
            (false, false) => [room, 0, 0],
        };
        out.extend(
            repeat_n(&b' ', before)
                .chain(prefix)
                .chain(repeat_n(&b'0', zeros))
                .chain(text)
                .chain(repeat_n(&b' ', after)),
        );
    }

    /// Its prefix and its digits.
    fn integer(&self, bits: u64, is_wide: bool) -> (&'static str, String) {
        let (signed, unsigned) = if is_wide {
            (bits as i64, bits)
        } else {
            ((bits as i32).into(), (bits as u32).into())
        };
        let (prefix, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            letter => (
                if letter == b'p' || self.has(b'#') && unsigned != 0 { "0x" } else { "" },
                format!("{unsigned:x}"),
            ),
        };
        let digits = digits.trim_start_matches('0');
        let least = self
            .precision
            .unwrap_or(1)
            .max(digits.len() + usize::from(self.letter == b'o' && self.has(b'#')));
        (prefix, format!("{digits:0>least$}"))
    }

    fn float(&self, size: f64) -> String {
        let precision = self.precision.unwrap_or(6);
        let scientific = |precision: usize| {
            let text = format!("{size:.precision$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (digits.to_owned(), exponent.parse::<i32>().unwrap_or(0))
        };
        let with_exponent =
            |(digits, exponent): (String, i32)| (digits, format!("e{exponent:+03}"));
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            _ if !size.is_finite() => return if size.is_nan() { "nan" } else { "inf" }.into(),
            b'f' => (format!("{size:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(precision)),
            b'a' => self.hexadecimal(size),
            _ => match (precision.max(1) - 1, scientific(precision.max(1) - 1)) {
                (decimals, (_, exponent)) if (-4..=decimals as i32).contains(&exponent) => {
                    (format!("{size:.*}", (decimals as i32 - exponent) as usize), String::new())
                }
                (_, parts) => with_exponent(parts),
            },
        };
        if self.has(b'#') {
            digits += if digits.contains('.') { "" } else { "." };
        } else if self.letter.eq_ignore_ascii_case(&b'g') && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        digits + &exponent
    }

    /// Its digits and its exponent.
    fn hexadecimal(&self, size: f64) -> (String, String) {
        let (biased, fraction) = ((size.to_bits() >> 52) as i32, size.to_bits() & ((1 << 52) - 1));
        let needed = 13usize.saturating_sub(fraction.trailing_zeros() as usize / 4);
        let (count, mantissa) =
            (self.precision.unwrap_or(needed), u64::from(biased > 0) << 52 | fraction);
        let kept = count.min(13);
        let rounded =
            (mantissa as f64 / (1u64 << (4 * (13 - kept))) as f64).round_ties_even() as u64;
        let digits = format!("{rounded:00$x}", kept + 1);
        let point = if count > 0 { "." } else { "" };
        let exponent = if size == 0.0 { 0 } else { biased.max(1) - 1023 };
        (format!("{}{point}{:0<count$}", &digits[..1], &digits[1..]), format!("p{exponent:+}"))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::ffi::{CString, c_int};

    use super::*;

    unsafe extern "C" {
        fn snprintf(out: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    }

    /// Holds each style of each letter against the C library.
    macro_rules! compare {
        ($letters:expr, $number:expr, $value:expr, $bits:expr) => {
            for style in ["", "8", "-8", "08", "+", " ", "#", ".0", ".3", "#.0", "+012.4", ".17"] {
                for letter in $letters.split(' ') {
                    let (text, mut ours, mut theirs) =
                        (format!("%%[%{style}{letter}]"), Vec::new(), [0; 512]);
                    let terminated = CString::new(text.clone()).unwrap();
                    // SAFETY: the argument suits the letter, and the result fits.
                    let theirs = unsafe {
                        format(&mut ours, text.as_bytes(), &[($number, $bits)]);
                        snprintf(theirs.as_mut_ptr(), theirs.len(), terminated.as_ptr(), $value);
                        CStr::from_ptr(theirs.as_ptr())
                    };
                    assert_eq!(str::from_utf8(&ours), theirs.to_str(), "{text}");
                }
            }
        };
    }

    #[test]
    fn it_prints_as_the_c_library_does() {
        for value in [0, 1, -1, 255, i32::MIN] {
            compare!("d i u o x X", Number::I32, value, value as u64);
            compare!("ld lu lx", Number::I64, i64::from(value) << 20, (value as u64) << 20);
        }
        for value in [
            0.0,
            -0.0,
            0.5,
            1.5,
            -2.75,
            0.1,
            1e-5,
            123456.789,
            999999.25,
            1e300,
            f64::INFINITY,
            f64::NAN,
        ] {
            compare!("f F e E g G a A", Number::F64, value, value.to_bits());
        }
        compare!("s", Number::U64, c"text".as_ptr(), c"text".as_ptr() as u64);
        compare!("c", Number::I32, 65, 65);
    }
}
