//! How far apart the results of several devices are.

use std::io::Write;

use anyhow::Result;

use super::Outcome;
use super::contents::Contents;
use crate::number::Number;

/// A device's id, and what it left in one buffer.
type Version<'a> = (&'a str, &'a Contents);

/// Writes a line for each buffer that the kernel may write.
pub(super) fn report(outcomes: &[Outcome], out: &mut dyn Write) -> Result<()> {
    let devices: Vec<_> = outcomes.iter().map(|outcome| &*outcome.device).collect();
    if let [only] = devices[..] {
        return Ok(writeln!(out, "ran on {only} alone, so there is no largest difference")?);
    }
    writeln!(out, "ran on {}", devices.join(", "))?;
    for (name, _) in &outcomes[0].written {
        let versions = outcomes.iter().filter_map(|outcome| {
            let (_, contents) = outcome.written.iter().find(|(other, _)| other == name)?;
            Some((&*outcome.device, contents))
        });
        writeln!(out, "{name}: {}", verdict(&versions.collect::<Vec<_>>()))?;
    }
    Ok(())
}

/// The largest difference between any two of the devices.
fn verdict(versions: &[Version]) -> String {
    let mut largest = (0.0, "largest difference 0".to_owned());
    for (index, &(first_device, first)) in versions.iter().enumerate() {
        for &(second_device, second) in &versions[index + 1..] {
            let devices = format!("{first_device} and {second_device}");
            let (a, b) = (&first.data, &second.data);
            if first.scalar != second.scalar || a.len() != b.len() {
                return format!("its type differs between {devices}");
            }
            let Some(scalar) = first.scalar else {
                let Some(byte) = a.iter().zip(b).position(|(a, b)| a != b) else { continue };
                let item = byte / first.header.item_size();
                return format!("the bytes of item {item} differ between {devices}");
            };
            let pairs = Number::decode_all(a, scalar).zip(Number::decode_all(b, scalar));
            for (item, (a, b)) in pairs.enumerate() {
                let distance = a.distance(b);
                if distance > largest.0 {
                    let size = Number::Double(distance);
                    let sides = format!("{a} on {first_device}, {b} on {second_device}");
                    largest =
                        (distance, format!("largest difference {size} at item {item}: {sides}"));
                }
            }
        }
    }
    largest.1
}

#[cfg(test)]
mod tests {
    use polykern::Scalar;

    use super::super::element::Element;
    use super::*;

    #[track_caller]
    fn check(scalar: Scalar, lists: &[&str], expected: &str) {
        let element = Element::Lanes { scalar, lanes: 1, size: scalar.size() };
        let contents = lists.iter().map(|list| {
            let numbers: Vec<_> = list.split(',').map(str::to_owned).collect();
            let (header, data) = element.parse(&numbers).unwrap();
            Contents { header, data, scalar: Some(scalar) }
        });
        let contents: Vec<_> = contents.collect();
        let versions: Vec<_> = ["a", "b", "c"].into_iter().zip(&contents).collect();
        assert_eq!(verdict(&versions).strip_prefix("largest difference "), Some(expected));
    }

    #[test]
    fn the_widest_pair_of_devices_is_named() {
        check(Scalar::F32, &["1,5", "1.5,4", "1,7"], "3 at item 1: 4 on b, 7 on c");
    }

    #[test]
    fn a_nan_equals_only_a_nan() {
        check(Scalar::F32, &["nan,inf,0", "nan,inf,-0"], "0");
        check(Scalar::F32, &["9,nan,9", "1,2,0"], "inf at item 1: NaN on a, 2 on b");
    }

    #[test]
    fn large_integers_are_compared_exactly() {
        let lists = ["9007199254740993", "9007199254740992"];
        check(Scalar::U64, &lists, "1 at item 0: 9007199254740993 on a, 9007199254740992 on b");
    }
}
