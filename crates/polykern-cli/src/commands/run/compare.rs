//! How far apart the results of several devices are.

use std::io::Write;
use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;

use anyhow::Result;
use polykern::FieldInfo;
use polykern_core::layout;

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
            let ty = &first.item;
            if !layout::is_alike(ty, &second.item) || a.len() != b.len() {
                return format!("its type differs between {devices}");
            }
            let place = |offset: usize| {
                let (item, within) = (offset / ty.element_size, offset % ty.element_size);
                match ty.fields.is_empty() {
                    true => format!("item {item}"),
                    false => format!("item {item}, field {}", layout::label_at(ty, within)),
                }
            };
            let outcome = visit_leaves(ty, 0..a.len(), &mut |leaf, bytes| {
                let (start, a, b) = (bytes.start, &a[bytes.clone()], &b[bytes]);
                let Some((scalar, lanes)) = leaf.numbers() else {
                    return if a == b { Continue(()) } else { Break(start) };
                };
                let pairs = Number::decode_all(a, scalar).zip(Number::decode_all(b, scalar));
                for (a, b) in pairs.take(lanes) {
                    let distance = a.distance(b);
                    if distance > largest.0 {
                        let (size, place) = (Number::Double(distance), place(start));
                        let sides = format!("{a} on {first_device}, {b} on {second_device}");
                        largest =
                            (distance, format!("largest difference {size} at {place}: {sides}"));
                    }
                }
                Continue(())
            });
            if let Break(offset) = outcome {
                return format!("the bytes of {} differ between {devices}", place(offset));
            }
        }
    }
    largest.1
}

/// Visits each number, vector and union of the elements in `bytes`. Padding holds nothing to compare.
fn visit_leaves(
    ty: &FieldInfo,
    bytes: Range<usize>,
    visit: &mut impl FnMut(&FieldInfo, Range<usize>) -> ControlFlow<usize>,
) -> ControlFlow<usize> {
    for start in bytes.step_by(ty.element_size) {
        if ty.fields.is_empty() {
            visit(ty, start..start + ty.element_size)?;
        }
        for field in &ty.fields {
            let start = start + field.offset;
            visit_leaves(field, start..start + field.size(), visit)?;
        }
    }
    Continue(())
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
            Contents { header, data, item: layout::number(scalar) }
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
    fn structs_are_compared_by_field_without_their_padding() {
        let fields = vec![
            layout::field("cell", 0, layout::array(layout::number(Scalar::U8), 2)),
            layout::field("either", 3, layout::record("U", 1, Vec::new())),
        ];
        let item = layout::record("S", 4, fields);
        let header = Element::Struct(item.clone()).header(&[2]).unwrap();
        let of = |data: [u8; 8]| Contents {
            header: header.clone(),
            data: data.into(),
            item: item.clone(),
        };
        let against_zeros = |data| verdict(&[("a", &of([0; 8])), ("b", &of(data))]);
        assert_eq!(
            against_zeros([1, 0, 99, 0, 0, 2, 99, 0]),
            "largest difference 2 at item 1, field `cell[1]`: 0 on a, 2 on b"
        );
        assert_eq!(
            against_zeros([0, 0, 0, 0, 0, 0, 0, 1]),
            "the bytes of item 1, field `either` differ between a and b"
        );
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
