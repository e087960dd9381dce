//! Reads the fields of structs.

use std::iter::successors;

use gimli::{AttributeValue, Reader, constants as dw};
use polykern_core::{FieldInfo, Type};

use super::{Bare, Dwarf, Node};

/// A struct with more fields or more levels than these goes by its size alone.
const MOST_FIELDS: usize = 4096;
const DEEPEST: usize = 32;

impl Dwarf<'_> {
    /// The fields of a type, if it is a struct whose members each have bytes of their own.
    pub(super) fn fields(&self, ty: &Bare<'_>) -> Vec<FieldInfo> {
        let is_struct = matches!(self.resolve(ty), Type::Struct(_));
        is_struct
            .then(|| self.members(ty, DEEPEST, &mut { MOST_FIELDS }))
            .flatten()
            .unwrap_or_default()
    }

    /// `None` if it is over a limit, or is not understood.
    fn members(&self, ty: &Bare<'_>, levels: usize, allowed: &mut usize) -> Option<Vec<FieldInfo>> {
        let is_struct =
            |it: &&Node<'_>| matches!(it.tag, dw::DW_TAG_structure_type | dw::DW_TAG_class_type);
        let Some(record) = ty.node.filter(is_struct) else { return Some(Vec::new()) };
        let members = || self.children(record, dw::DW_TAG_member);
        if members().any(|member| member.is_bit_field) {
            return Some(Vec::new());
        }
        let (levels, mut fields) = (levels.checked_sub(1)?, Vec::new());
        for member in members() {
            *allowed = allowed.checked_sub(1)?;
            let whole = self.bare_type_of(member);
            let Some(size) = self.size(&whole).filter(|&size| size > 0) else {
                // An array with no length may end a struct, and takes none of its bytes.
                if is_array(&whole) { continue } else { return None }
            };
            let offset = member.offset?;
            record.size.filter(|&room| size <= room && offset <= room - size)?;
            let item = |it: &Bare<'_>| Some(self.bare_type_of(it.node.filter(|_| is_array(it))?));
            let is_list = is_array(&whole);
            let element = successors(Some(whole), item).last()?;

            // NVRTC describes a base class as a member with such a name.
            let name = member.name.unwrap_or_default();
            let is_base = name.starts_with("__b_") || name.starts_with("__v_");
            let mut field = FieldInfo::default();
            (field.element, field.element_size) = (self.resolve(&element), self.size(&element)?);
            field.len = size.checked_div(field.element_size).filter(|_| is_list);
            if is_base || matches!(field.element, Type::Struct(_)) {
                field.fields = self.members(&element, levels, allowed)?;
            }
            if is_base && !field.fields.is_empty() {
                field.fields.iter_mut().for_each(|inherited| inherited.offset += offset);
                fields.append(&mut field.fields);
            } else {
                (field.name, field.offset) = (if is_base { "" } else { name }.into(), offset);
                fields.push(field);
            }
        }
        // `[[no_unique_address]]` lets members share bytes, as those of a union do.
        fields.sort_by_key(|field| field.offset);
        let overlaps = fields.windows(2).any(|it| it[0].offset + it[0].size() > it[1].offset);
        Some(if overlaps { Vec::new() } else { fields })
    }
}

fn is_array(ty: &Bare<'_>) -> bool {
    ty.node.is_some_and(|node| node.tag == dw::DW_TAG_array_type)
}

/// A member's offset. DWARF 2 gives it as an expression that adds it to the struct's address.
pub(super) fn offset<R: Reader>(location: AttributeValue<R>) -> Option<usize> {
    let Some(gimli::Expression(mut bytes)) = location.exprloc_value() else {
        return location.udata_value()?.try_into().ok();
    };
    bytes.read_u8().ok().filter(|&operation| operation == dw::DW_OP_plus_uconst.0)?;
    bytes.read_uleb128().ok()?.try_into().ok()
}
