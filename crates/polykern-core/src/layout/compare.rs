//! Holds the host's layout against the kernel's. They agree if each number has the same type on both
//! sides, however the numbers are grouped into arrays, vectors and structs.

use std::iter::successors;

use super::names::{folded, is_padding, is_position};
use crate::{FieldInfo, Scalar};

/// Why a type cannot stand for the kernel's.
#[derive(Debug)]
pub struct Difference {
    /// The byte that it is about.
    pub offset: usize,
    /// A sentence with no capital and no full stop.
    pub problem: String,
}

type Verdict = Result<(), Difference>;

/// Checks that a kernel sees in `given` what the host has put there.
///
/// # Errors
///
/// The first difference, of the sort that tells most.
pub fn compare(kernel: &FieldInfo, given: &FieldInfo) -> Verdict {
    let (kernel, given) = (Place::whole(kernel), Place::whole(given));
    given.walk(kernel, &mut |record| check_names(kernel, given, record))?;
    given.walk(kernel, &mut |field| check_is_kept(kernel, given, field))?;
    kernel.walk(given, &mut |field| check_numbers(kernel, given, field))?;
    if kernel.end() != given.end() {
        let (name, size) = (&kernel.field.element, kernel.end());
        let problem = format!("it has {} bytes, but the kernel's {name} has {size}", given.end());
        return Err(Difference { offset: size.min(given.end()), problem });
    }
    Ok(())
}

/// The field that holds a byte, as `` `cells[2].mass` ``.
pub fn label_at(whole: &FieldInfo, offset: usize) -> String {
    Place::whole(whole).label_at(offset)
}

/// A field, with its offset in the outermost struct.
#[derive(Clone, Copy)]
struct Place<'a> {
    field: &'a FieldInfo,
    start: usize,
}

impl<'a> Place<'a> {
    fn whole(field: &'a FieldInfo) -> Self {
        Self { field, start: 0 }
    }

    fn end(self) -> usize {
        self.start.saturating_add(self.field.size())
    }

    fn holds(self, offset: usize) -> bool {
        (self.start..self.end()).contains(&offset)
    }

    fn is_leaf(self) -> bool {
        self.field.fields.is_empty()
    }

    /// The index of the element that holds a byte.
    fn index_of(self, offset: usize) -> usize {
        offset.saturating_sub(self.start) / self.field.element_size.max(1)
    }

    fn element_start(self, index: usize) -> usize {
        self.start + index * self.field.element_size
    }

    /// The fields of one element.
    fn children(self, index: usize) -> impl Iterator<Item = Self> {
        let base = self.element_start(index);
        let place = move |field: &'a FieldInfo| Self { field, start: base + field.offset };
        self.field.fields.iter().map(place).filter(|place| place.field.size() > 0)
    }

    /// The fields that hold a byte, from this one inwards.
    fn path_to(self, offset: usize) -> impl Iterator<Item = Self> {
        let inner =
            move |outer: &Self| outer.children(outer.index_of(offset)).find(|it| it.holds(offset));
        successors(Some(self).filter(|it| it.holds(offset)), inner)
    }

    fn leaf_at(self, offset: usize) -> Option<Self> {
        self.path_to(offset).last().filter(|it| it.is_leaf())
    }

    fn has_name_at(self, offset: usize, test: impl Fn(&str) -> bool) -> bool {
        self.path_to(offset).any(|it| test(&it.field.name))
    }

    fn label_at(self, offset: usize) -> String {
        let mut label = String::new();
        for place in self.path_to(offset) {
            let dot = if label.is_empty() || place.field.name.is_empty() { "" } else { "." };
            label += &format!("{dot}{}", place.field.name);
            if place.field.len.is_some() && !label.is_empty() {
                label += &format!("[{}]", place.index_of(offset));
            }
        }
        if label.is_empty() {
            format!("`{}`", self.field.type_name())
        } else {
            format!("`{label}`")
        }
    }

    /// Visits each leaf, and each element that is a struct. One element speaks for an array that
    /// the `other` side has too.
    fn walk(self, other: Place<'_>, visit: &mut dyn FnMut(Self) -> Verdict) -> Verdict {
        if self.is_leaf() {
            return visit(self);
        }
        let is_twin = |it: Place<'_>| {
            (it.start, it.end(), it.field.len) == (self.start, self.end(), self.field.len)
        };
        let len = self.field.len.filter(|_| !other.path_to(self.start).any(is_twin));
        for index in 0..len.unwrap_or(1) {
            visit(Self { start: self.element_start(index), ..self })?;
            self.children(index).try_for_each(|child| child.walk(other, visit))?;
        }
        Ok(())
    }

    /// Whether a byte of this leaf lies after the last lane of a vector.
    fn pads(self, offset: usize) -> bool {
        let within = offset - self.element_start(self.index_of(offset));
        self.field.numbers().is_some_and(|(scalar, lanes)| within >= scalar.size() * lanes)
    }
}

/// Refuses a field of `record` whose name the kernel has only at other places in the same bytes.
fn check_names(kernel: Place<'_>, given: Place<'_>, record: Place<'_>) -> Verdict {
    if record.is_leaf() {
        return Ok(());
    }
    let mut rivals = Vec::new();
    collect_rivals(kernel, record, &mut rivals);
    let folded_rivals = Vec::from_iter(rivals.iter().map(|it| folded(&it.field.name)));
    for own in record.children(0) {
        let name = &own.field.name;
        if is_position(name) || name.starts_with('_') && is_padding(name) {
            continue;
        }
        let mut namesakes = Vec::from_iter(rivals.iter().filter(|it| it.field.name == *name));
        if namesakes.is_empty() && !name.starts_with('_') {
            let (name, pairs) = (folded(name), rivals.iter().zip(&folded_rivals));
            namesakes.extend(pairs.filter(|(_, other)| **other == name).map(|(rival, _)| rival));
        }
        if let Some(first) = namesakes.first()
            && namesakes.iter().all(|it| it.start != own.start)
        {
            let outer = given.path_to(own.start).skip(1);
            let outer = outer.take_while(|it| !std::ptr::eq(it.field, own.field));
            let outer = String::from_iter(outer.map(|it| format!("{}.", it.field.name)));
            let problem = format!(
                "`{outer}{name}` is at byte {}, but the kernel has `{}` at byte {}",
                own.start, first.field.name, first.start
            );
            return Err(Difference { offset: own.start, problem });
        }
    }
    Ok(())
}

/// The kernel's fields under `outer` that share a scope with those of `record`. A nested struct is a
/// scope of its own if the host has one field for it.
fn collect_rivals<'a>(outer: Place<'a>, record: Place<'_>, rivals: &mut Vec<Place<'a>>) {
    let (start, end) = (record.start, record.start + record.field.element_size);
    for inner in outer.children(outer.index_of(start)) {
        if inner.start >= end || inner.end() <= start {
            continue;
        }
        if start <= inner.start && inner.end() <= end {
            rivals.push(inner);
        }
        let covers = |own: Place<'_>| own.start <= inner.start && inner.end() <= own.end();
        if !inner.is_leaf() && (inner.field.name.is_empty() || !record.children(0).any(covers)) {
            collect_rivals(inner, record, rivals);
        }
    }
}

/// Refuses a field that starts where the kernel has only padding. An array may reach into padding.
fn check_is_kept(kernel: Place<'_>, given: Place<'_>, own: Place<'_>) -> Verdict {
    let offset = own.start;
    let is_unused = |name: &str| name.starts_with('_') || is_padding(name);
    if !own.is_leaf() || given.has_name_at(offset, is_unused) {
        return Ok(());
    }
    let place = match kernel.leaf_at(offset) {
        Some(vector) if vector.pads(offset) => format!(
            "in the padding of the kernel's {}, and a store to that vector of 3 lanes overwrites it",
            kernel.label_at(offset)
        ),
        None if !is_position(&own.field.name) && kernel.holds(offset) => {
            "where the kernel has no field; if it is padding, start its name with `_`".to_owned()
        }
        _ => return Ok(()),
    };
    let problem = format!("{} lies at byte {offset}, {place}", given.label_at(offset));
    Err(Difference { offset, problem })
}

/// Refuses a number of `expected` that the host lacks, or has as another type.
fn check_numbers(kernel: Place<'_>, given: Place<'_>, expected: Place<'_>) -> Verdict {
    let Some((scalar, _)) = expected.field.numbers() else { return Ok(()) };
    let holds_nothing = kernel.has_name_at(expected.start, is_padding);
    let (size, mut offset) = (scalar.size(), expected.start);
    while offset < expected.end() {
        let own = given.leaf_at(offset);
        let is_unused = || own.is_none() || given.has_name_at(offset, |it| it.starts_with('_'));
        if expected.pads(offset) || holds_nothing && is_unused() {
            offset += size;
            continue;
        }
        match own.filter(|&own| has_number_at(own, offset, scalar)) {
            Some(own) => offset += (own.end() - offset) / size * size,
            None => {
                let found = own.map_or("there is no field".to_owned(), |own| {
                    let start = own.element_start(own.index_of(offset));
                    format!("{} is {} at byte {start}", given.label_at(offset), own.field.element)
                });
                let label = kernel.label_at(offset);
                let problem =
                    format!("the kernel's {label} has {scalar} at byte {offset}, but {found}");
                return Err(Difference { offset, problem });
            }
        }
    }
    Ok(())
}

/// A leaf whose insides are unknown may hold any number.
fn has_number_at(leaf: Place<'_>, offset: usize, scalar: Scalar) -> bool {
    let stored = |scalar| if scalar == Scalar::Bool { Scalar::U8 } else { scalar };
    let is_alike = |(own, _): (Scalar, usize)| {
        stored(own) == stored(scalar) && (offset - leaf.start).is_multiple_of(own.size())
    };
    offset + scalar.size() <= leaf.end() && leaf.field.numbers().is_none_or(is_alike)
}
