//! What the names of fields tell.

use crate::FieldInfo;

/// Whether a name such as `_pad`, `padding2` or `reserved` says that its field holds nothing.
pub fn is_padding(name: &str) -> bool {
    let stem = name.trim_matches(|c: char| c == '_' || c.is_ascii_digit());
    let words = ["pad", "padding", "reserved", "unused", "dummy"];
    name.starts_with("_pad") || words.iter().any(|word| stem.eq_ignore_ascii_case(word))
}

/// Whether the field is one of a tuple, or of an array of plain numbers.
pub(super) fn is_position(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// What `numItems` and `num_items` have in common.
pub(super) fn folded(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// A struct's fields, each with a name of its own. Those of an anonymous struct stand in its place,
/// as they do in C.
pub fn members(record: &FieldInfo) -> Vec<FieldInfo> {
    let mut all = Vec::<FieldInfo>::new();
    for field in &record.fields {
        let moved = |inner: FieldInfo| FieldInfo { offset: field.offset + inner.offset, ..inner };
        match (field.name.as_str(), field.fields.is_empty()) {
            ("", true) => all.push(FieldInfo { name: "unnamed".into(), ..field.clone() }),
            ("", false) => all.extend(members(field).into_iter().map(moved)),
            _ => all.push(field.clone()),
        }
    }
    // A class may hide a field of its base.
    let mut taken = Taken::default();
    all.iter_mut().for_each(|field| field.name = taken.claim(&field.name));
    all
}

/// The names that are in use in one scope.
#[derive(Debug, Default)]
pub(super) struct Taken(std::collections::HashSet<String>);

impl Taken {
    /// `wanted`, with as many underscores after it as make it new.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
