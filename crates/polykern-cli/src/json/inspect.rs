//! `polykern inspect --json`

use polykern::{ArgInfo, ArgKind, Error, FieldInfo, GlobalInfo, KernelInfo, KernelLimits};
use polykern_core::safety::{self, SafeForm};
use polykern_core::{layout, v1};
use serde::Serialize;

use super::Document;
use crate::safety::{problem_name, reason};

#[derive(Serialize)]
pub(crate) struct Inspection<'a> {
    /// The id of a device, or an architecture.
    pub(crate) compiled_for: &'a str,
    pub(crate) kernels: Vec<Kernel<'a>>,
    pub(crate) globals: Vec<Global<'a>>,
    pub(crate) log: &'a str,
}

#[derive(Serialize)]
pub(crate) struct Kernel<'a> {
    name: &'a str,
    symbol: &'a str,
    signature: String,
    args: Vec<Arg<'a>>,
    attributes: &'a [String],
    required_group_size: Option<[usize; 3]>,
    /// Only a device knows these.
    limits: Option<Limits>,
    safe: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    unsafe_reason: Option<String>,
    requirements: &'a [String],
    checks: Vec<Check<'a>>,
}

#[derive(Serialize)]
struct Check<'a> {
    problem: &'static str,
    file: &'a str,
    line: u32,
    column: u32,
    memory: Option<&'a str>,
}

#[derive(Serialize)]
struct Arg<'a> {
    name: Option<&'a str>,
    r#type: String,
    pointer: bool,
    r#const: bool,
    size: Option<usize>,
    kind: v1::ArgKind,
    declared_type: Option<&'a str>,
    element_size: Option<usize>,
    address_space: v1::AddressSpace,
    access: Option<v1::Access>,
    restrict: bool,
    volatile: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Field>,
}

#[derive(Serialize)]
struct Field {
    name: String,
    r#type: String,
    offset: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Field>,
}

#[derive(Serialize)]
struct Limits {
    max_group_size: usize,
    preferred_multiple: usize,
    local_memory: usize,
    private_memory: usize,
    registers: Option<usize>,
    max_work_items: Option<[usize; 3]>,
}

#[derive(Serialize)]
pub(crate) struct Global<'a> {
    name: &'a str,
    symbol: &'a str,
    size: usize,
    address_space: v1::AddressSpace,
}

impl Document for Inspection<'_> {
    const VERSION: u32 = 1;
}

impl<'a> Kernel<'a> {
    pub(crate) fn new(
        info: &'a KernelInfo,
        limits: Option<&KernelLimits>,
        form: Result<&'a SafeForm, &Error>,
    ) -> Self {
        Self {
            name: &info.name,
            symbol: &info.symbol,
            signature: info.to_string(),
            args: info.args.iter().map(Arg::new).collect(),
            attributes: &info.attributes,
            required_group_size: info.required_group_size,
            limits: limits.map(Limits::new),
            safe: form.is_ok(),
            unsafe_reason: form.err().map(reason),
            requirements: form.map_or(&[], |form| &form.requirements),
            checks: form.iter().flat_map(|form| &form.checks).map(Check::new).collect(),
        }
    }
}

impl<'a> Check<'a> {
    fn new(check: &'a safety::Check) -> Self {
        let (problem, &(ref file, line, column)) = (problem_name(check.problem), &check.place);
        Self { problem, file, line, column, memory: check.memory.as_deref() }
    }
}

impl<'a> Arg<'a> {
    fn new(info: &'a ArgInfo) -> Self {
        Self {
            name: info.name.as_deref(),
            r#type: info.element.to_string(),
            pointer: matches!(info.kind, ArgKind::Pointer | ArgKind::Local),
            r#const: !info.may_write(),
            size: info.size,
            kind: info.kind.into(),
            declared_type: info.declared_type.as_deref(),
            element_size: info.element_size,
            address_space: info.address_space.into(),
            access: info.access.map(Into::into),
            restrict: info.is_restrict,
            volatile: info.is_volatile,
            fields: layout::of_parameter(info).as_ref().map(Field::all_of).unwrap_or_default(),
        }
    }
}

impl Field {
    fn all_of(record: &FieldInfo) -> Vec<Self> {
        let field = |info: FieldInfo| Self {
            r#type: info.type_name(),
            offset: info.offset,
            fields: Self::all_of(&info),
            name: info.name,
        };
        layout::members(record).into_iter().map(field).collect()
    }
}

impl Limits {
    fn new(limits: &KernelLimits) -> Self {
        Self {
            max_group_size: limits.max_group_size,
            preferred_multiple: limits.preferred_multiple,
            local_memory: limits.local_memory,
            private_memory: limits.private_memory,
            registers: limits.registers,
            max_work_items: limits.max_work_items,
        }
    }
}

impl<'a> Global<'a> {
    pub(crate) fn new(info: &'a GlobalInfo) -> Self {
        let address_space = info.address_space.into();
        Self { name: &info.name, symbol: &info.symbol, size: info.size, address_space }
    }
}
