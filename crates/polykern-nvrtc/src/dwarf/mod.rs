//! Reads the names and types of parameters from debug information.

mod fields;

use std::collections::HashMap;
use std::iter::successors;

use gimli::{AttributeValue, DebugAbbrev, DebugInfo, DwAte, DwTag, LittleEndian, constants as dw};
use polykern_core::{Access, AddressSpace, ArgInfo, ArgKind, Result, Scalar, Type, bail, error};

use crate::names;

const POINTER_SIZE: usize = 8;
/// The longest chain of typedefs, qualifiers, pointers and arrays.
const MAX_DEPTH: usize = 256;

/// The entries of a module's debug information, by their offset.
#[derive(Debug, Default)]
pub(crate) struct Dwarf<'a> {
    nodes: HashMap<usize, Node<'a>>,
    functions: HashMap<&'a str, usize>,
    variables: HashMap<&'a str, usize>,
}

/// One entry, with the attributes that matter here.
#[derive(Debug)]
struct Node<'a> {
    tag: DwTag,
    name: Option<&'a str>,
    /// The type that it has, points to or qualifies.
    inner: Option<usize>,
    size: Option<usize>,
    /// The length of an array's dimension.
    count: Option<usize>,
    /// Where a member lies in its struct.
    offset: Option<usize>,
    is_bit_field: bool,
    encoding: Option<DwAte>,
    children: Vec<usize>,
}

/// A type with its typedefs and qualifiers taken off.
#[derive(Default)]
struct Bare<'a> {
    /// `None` is `void`.
    node: Option<&'a Node<'a>>,
    /// The innermost typedef, which names a struct that has no name of its own.
    alias: Option<&'a str>,
    is_const: bool,
    is_volatile: bool,
    is_restrict: bool,
}

impl<'a> Dwarf<'a> {
    pub(crate) fn parse(info: &'a [u8], abbreviations: &'a [u8]) -> Result<Self> {
        let dwarf = Self::read(info, abbreviations)
            .map_err(|cause| error!(Compile, "{cause}").with_source(cause))?;
        // Types are followed by recursion, which a cycle would never leave.
        let mut chains = dwarf.nodes.values().map(|it| successors(Some(it), |it| dwarf.inner(it)));
        if chains.any(|mut chain| chain.nth(MAX_DEPTH).is_some()) {
            bail!(Compile, "a type nests more than {MAX_DEPTH} deep");
        }
        Ok(dwarf)
    }

    fn read(info: &'a [u8], abbreviations: &'a [u8]) -> gimli::Result<Self> {
        let mut dwarf = Self::default();
        let mut units = DebugInfo::new(info, LittleEndian).units();
        while let Some(unit) = units.next()? {
            let start = unit.offset().0;
            let abbreviations =
                unit.abbreviations(&DebugAbbrev::new(abbreviations, LittleEndian))?;
            let mut entries = unit.entries(&abbreviations);
            let mut ancestors = Vec::new();
            while let Some(entry) = entries.next_dfs()? {
                let offset = start + entry.offset().0;
                let number = |name| entry.attr(name)?.udata_value()?.try_into().ok();
                let text = |name| match entry.attr_value(name)? {
                    AttributeValue::String(text) => text.to_string().ok(),
                    _ => None,
                };
                let node = Node {
                    tag: entry.tag(),
                    name: text(dw::DW_AT_name),
                    inner: match entry.attr_value(dw::DW_AT_type) {
                        Some(AttributeValue::UnitRef(inner)) => start.checked_add(inner.0),
                        Some(AttributeValue::DebugInfoRef(inner)) => Some(inner.0),
                        _ => None,
                    },
                    size: number(dw::DW_AT_byte_size),
                    count: number(dw::DW_AT_count)
                        .or_else(|| number(dw::DW_AT_upper_bound)?.checked_add(1)),
                    offset: entry
                        .attr_value(dw::DW_AT_data_member_location)
                        .and_then(fields::offset),
                    is_bit_field: entry.attr(dw::DW_AT_bit_size).is_some(),
                    encoding: match entry.attr_value(dw::DW_AT_encoding) {
                        Some(AttributeValue::Encoding(encoding)) => Some(encoding),
                        _ => None,
                    },
                    children: Vec::new(),
                };
                let symbol =
                    text(dw::DW_AT_MIPS_linkage_name).or_else(|| text(dw::DW_AT_linkage_name));
                match (node.tag, symbol) {
                    (dw::DW_TAG_subprogram, Some(symbol)) => {
                        _ = dwarf.functions.insert(symbol, offset)
                    }
                    (dw::DW_TAG_variable, Some(symbol)) => {
                        _ = dwarf.variables.insert(symbol, offset)
                    }
                    _ => {}
                }
                ancestors.truncate(entry.depth().try_into().unwrap_or(0));
                if let Some(parent) = ancestors.last().and_then(|it| dwarf.nodes.get_mut(it)) {
                    parent.children.push(offset);
                }
                ancestors.push(offset);
                dwarf.nodes.insert(offset, node);
            }
        }
        Ok(dwarf)
    }

    /// The parameters of the function with this symbol.
    pub(crate) fn parameters(&self, symbol: &str) -> Option<Vec<ArgInfo>> {
        let function = self.nodes.get(self.functions.get(symbol)?)?;
        let parameters = self.children(function, dw::DW_TAG_formal_parameter);
        Some(parameters.map(|parameter| self.parameter(parameter)).collect())
    }

    /// The symbols of the variables that are `const`, or arrays of what is.
    pub(crate) fn constants(&self) -> impl Iterator<Item = &'a str> {
        let is_constant = |variable: &Node<'_>| {
            let element = |bare: &Bare<'_>| {
                Some(self.bare_type_of(bare.node.filter(|it| it.tag == dw::DW_TAG_array_type)?))
            };
            successors(Some(self.bare_type_of(variable)), element).any(|bare| bare.is_const)
        };
        let variables = self.variables.iter();
        variables.filter(move |(_, at)| self.nodes.get(at).is_some_and(is_constant)).map(|it| *it.0)
    }

    fn parameter(&self, parameter: &Node<'_>) -> ArgInfo {
        let mut arg = ArgInfo::default();
        arg.name = parameter.name.map(str::to_owned);
        arg.declared_type = Some(self.spelling(self.inner(parameter)));
        let outer = self.bare_type_of(parameter);
        arg.is_restrict = outer.is_restrict;
        arg.size = self.size(&outer);
        if let Some((kind, access, spelling)) = outer.alias.and_then(object) {
            (arg.kind, arg.access, arg.declared_type) = (kind, access, Some(spelling.into()));
            arg.address_space = access.map_or(AddressSpace::Private, |_| AddressSpace::Global);
            return arg;
        }

        let element = if let Some(element) = self.local_element(&outer) {
            (arg.kind, arg.address_space) = (ArgKind::Local, AddressSpace::Local);
            arg.size = Some(size_of::<u32>());
            element
        } else if let Some(element) = self.pointee(&outer) {
            (arg.kind, arg.address_space) = (ArgKind::Pointer, AddressSpace::Global);
            element
        } else {
            (arg.kind, arg.address_space) = (ArgKind::Value, AddressSpace::Private);
            Bare { is_const: false, is_volatile: false, ..outer }
        };
        (arg.is_const, arg.is_volatile) = (element.is_const, element.is_volatile);
        arg.element = self.resolve(&element);
        arg.element_size = self.size(&element);
        arg.fields = self.fields(&element);
        arg
    }

    /// The `T` of a `pk_local<T>`.
    fn local_element(&self, outer: &Bare<'_>) -> Option<Bare<'_>> {
        let local = outer.node.filter(|node| type_name(node).starts_with("pk_local<"))?;
        let mut members = self.children(local, dw::DW_TAG_member);
        self.pointee(&self.bare_type_of(members.find(|it| it.name == Some("element"))?))
    }

    /// What a pointer or reference to data points to.
    fn pointee(&self, outer: &Bare<'_>) -> Option<Bare<'_>> {
        let pointee = self.bare_type_of(outer.node.filter(|node| is_pointer(node))?);
        pointee.node.is_none_or(|node| node.tag != dw::DW_TAG_subroutine_type).then_some(pointee)
    }

    fn resolve(&self, bare: &Bare<'_>) -> Type {
        let Some(node) = bare.node else { return Type::Void };
        let scalar = match node.tag {
            _ if is_pointer(node) => Some(Scalar::U64),
            dw::DW_TAG_base_type => scalar(node.encoding, node.size),
            dw::DW_TAG_enumeration_type if node.inner.is_some() => {
                return self.resolve(&self.bare_type_of(node));
            }
            // NVRTC records only an enum's size. The default is `int`, and others are mostly unsigned.
            dw::DW_TAG_enumeration_type if node.size == Some(4) => Some(Scalar::I32),
            dw::DW_TAG_enumeration_type => scalar(Some(dw::DW_ATE_unsigned), node.size),
            dw::DW_TAG_array_type => return Type::Struct(self.spelling(Some(node))),
            _ => None,
        };
        let name = match (type_name(node), bare.alias) {
            (name, Some(alias)) if name.is_empty() => names::source_name(alias),
            (name, _) => name,
        };
        // The portable dialect's vectors are typedefs of one template.
        let of_dialect = bare.alias.filter(|alias| alias.starts_with("pk_"));
        let built_in = || names::built_in(of_dialect.unwrap_or(&name));
        scalar.map(Type::Scalar).or_else(built_in).unwrap_or(Type::Struct(name))
    }

    fn size(&self, bare: &Bare<'_>) -> Option<usize> {
        match bare.node? {
            node if is_pointer(node) => Some(POINTER_SIZE),
            node if node.tag == dw::DW_TAG_array_type => (self
                .children(node, dw::DW_TAG_subrange_type))
            .try_fold(self.size(&self.bare_type_of(node))?, |size, dimension| {
                size.checked_mul(dimension.count?)
            }),
            // A struct that is only declared has no size.
            node => node.size.filter(|&size| size > 0),
        }
    }

    /// A type as the source spells it.
    fn spelling(&self, node: Option<&Node<'_>>) -> String {
        let Some(node) = node else { return "void".into() };
        let inner = || self.spelling(self.inner(node));
        let qualified = |qualifier| match inner() {
            pointer if pointer.ends_with('*') => format!("{pointer} {qualifier}"),
            other => format!("{qualifier} {other}"),
        };
        match node.tag {
            dw::DW_TAG_pointer_type => inner() + "*",
            dw::DW_TAG_reference_type => inner() + "&",
            dw::DW_TAG_const_type => qualified("const"),
            dw::DW_TAG_volatile_type => qualified("volatile"),
            dw::DW_TAG_restrict_type => qualified("__restrict__"),
            dw::DW_TAG_subroutine_type => inner() + "(...)",
            dw::DW_TAG_array_type => (self.children(node, dw::DW_TAG_subrange_type))
                .fold(inner(), |text, dimension| {
                    format!("{text}[{}]", dimension.count.unwrap_or(0))
                }),
            _ => match node.name.and_then(|name| name.strip_prefix("pk_")) {
                Some(spelt) if names::built_in(&type_name(node)).is_some() => spelt.to_owned(),
                _ => type_name(node),
            },
        }
    }

    fn bare_type_of(&self, owner: &Node<'_>) -> Bare<'_> {
        let mut bare = Bare { node: self.inner(owner), ..Bare::default() };
        while let Some(node) = bare.node {
            match node.tag {
                dw::DW_TAG_typedef => bare.alias = node.name,
                dw::DW_TAG_const_type => bare.is_const = true,
                dw::DW_TAG_volatile_type => bare.is_volatile = true,
                dw::DW_TAG_restrict_type => bare.is_restrict = true,
                dw::DW_TAG_unspecified_type => {}
                _ => break,
            }
            bare.node = self.inner(node);
        }
        bare
    }

    fn inner(&self, node: &Node<'_>) -> Option<&Node<'a>> {
        self.nodes.get(&node.inner?)
    }

    fn children(&self, node: &Node<'_>, tag: DwTag) -> impl Iterator<Item = &Node<'a>> {
        let children = node.children.iter().filter_map(|child| self.nodes.get(child));
        children.filter(move |child| child.tag == tag)
    }
}

/// An image or a sampler, by its innermost typedef: its kind, its access and how it is written.
fn object(alias: &str) -> Option<(ArgKind, Option<Access>, &'static str)> {
    use Access::{ReadOnly, ReadWrite, WriteOnly};
    Some(match alias {
        "pk_readable2d" => (ArgKind::Image2d, Some(ReadOnly), "image2d_t"),
        "pk_readable3d" => (ArgKind::Image3d, Some(ReadOnly), "image3d_t"),
        "pk_writable2d" => (ArgKind::Image2d, Some(WriteOnly), "image2d_t"),
        "pk_writable3d" => (ArgKind::Image3d, Some(WriteOnly), "image3d_t"),
        "pk_sampler" => (ArgKind::Sampler, None, "sampler_t"),
        "cudaTextureObject_t" => (ArgKind::Texture, Some(ReadOnly), "cudaTextureObject_t"),
        "cudaSurfaceObject_t" => (ArgKind::Surface, Some(ReadWrite), "cudaSurfaceObject_t"),
        _ => return None,
    })
}

fn is_pointer(node: &Node<'_>) -> bool {
    matches!(node.tag, dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type)
}

fn type_name(node: &Node<'_>) -> String {
    names::source_name(node.name.unwrap_or_default())
}

fn scalar(encoding: Option<DwAte>, size: Option<usize>) -> Option<Scalar> {
    use Scalar::*;
    let family: &[Scalar] = match encoding? {
        dw::DW_ATE_boolean => &[Bool],
        dw::DW_ATE_signed | dw::DW_ATE_signed_char => &[I8, I16, I32, I64],
        dw::DW_ATE_unsigned | dw::DW_ATE_unsigned_char | dw::DW_ATE_UTF => &[U8, U16, U32, U64],
        dw::DW_ATE_float => &[F16, F32, F64],
        _ => &[],
    };
    family.iter().copied().find(|scalar| Some(scalar.size()) == size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_that_points_to_itself_is_refused() {
        // A pointer, with the offset of its target in one byte.
        let abbreviations = [1, 0x0f, 0, 0x49, 0x11, 0, 0, 0];
        let parse = |target| {
            let header = [9, 0, 0, 0, 2, 0, 0, 0, 0, 0, 8];
            Dwarf::parse(&[&header[..], &[1, target]].concat(), &abbreviations).map(drop)
        };
        parse(99).unwrap();
        assert_eq!(parse(11).unwrap_err().to_string(), "a type nests more than 256 deep");
    }
}
