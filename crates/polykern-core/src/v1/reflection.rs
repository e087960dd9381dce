//! What cache entries and prebuilt files hold beside the code. The fields with a default are missing
//! from the files of release 0.1.

use serde::{Deserialize, Serialize};

use super::{Access, AddressSpace, ArgKind, Scalar};
use crate::{ArgInfo, Binary, FieldInfo, GlobalInfo, KernelInfo};

/// A [`Binary`] without its code.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    interface: Option<Interface>,
    log: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    build_options: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Interface {
    kernels: Vec<Kernel>,
    globals: Vec<Global>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Kernel {
    name: String,
    symbol: String,
    aliases: Vec<String>,
    attributes: Vec<String>,
    required_group_size: Option<[usize; 3]>,
    args: Vec<Arg>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    takes_grid: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct Arg {
    name: Option<String>,
    kind: ArgKind,
    declared_type: Option<String>,
    element: Type,
    element_size: Option<usize>,
    size: Option<usize>,
    address_space: AddressSpace,
    access: Option<Access>,
    is_const: bool,
    is_restrict: bool,
    is_volatile: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    is_written: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Field>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Field {
    name: String,
    offset: usize,
    element: Type,
    element_size: usize,
    len: Option<usize>,
    fields: Vec<Field>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Global {
    name: String,
    symbol: String,
    size: usize,
    address_space: AddressSpace,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
    Scalar(Scalar),
    Vector(Scalar, u8),
    Struct(String),
    Void,
    Unknown,
}

impl Description {
    pub fn of(Binary { code: _, interface, log, build_options }: &Binary) -> Self {
        let interface = interface.clone().map(Into::into);
        Self { interface, log: log.clone(), build_options: build_options.clone() }
    }

    pub fn with_code(self, code: Vec<u8>) -> Binary {
        let Self { interface, log, build_options } = self;
        Binary { code, interface: interface.map(Into::into), log, build_options }
    }
}

impl From<crate::Interface> for Interface {
    fn from(live: crate::Interface) -> Self {
        Self { kernels: convert_all(live.kernels), globals: convert_all(live.globals) }
    }
}

impl From<Interface> for crate::Interface {
    fn from(stored: Interface) -> Self {
        Self { kernels: convert_all(stored.kernels), globals: convert_all(stored.globals) }
    }
}

impl From<KernelInfo> for Kernel {
    fn from(live: KernelInfo) -> Self {
        Self {
            name: live.name,
            symbol: live.symbol,
            aliases: live.aliases,
            attributes: live.attributes,
            required_group_size: live.required_group_size,
            args: convert_all(live.args),
            takes_grid: live.takes_grid,
        }
    }
}

impl From<Kernel> for KernelInfo {
    fn from(stored: Kernel) -> Self {
        Self {
            name: stored.name,
            symbol: stored.symbol,
            aliases: stored.aliases,
            attributes: stored.attributes,
            required_group_size: stored.required_group_size,
            args: convert_all(stored.args),
            takes_grid: stored.takes_grid,
        }
    }
}

impl From<ArgInfo> for Arg {
    fn from(live: ArgInfo) -> Self {
        Self {
            name: live.name,
            kind: live.kind.into(),
            declared_type: live.declared_type,
            element: live.element.into(),
            element_size: live.element_size,
            size: live.size,
            address_space: live.address_space.into(),
            access: live.access.map(Into::into),
            is_const: live.is_const,
            is_restrict: live.is_restrict,
            is_volatile: live.is_volatile,
            is_written: live.is_written,
            fields: convert_all(live.fields),
        }
    }
}

impl From<Arg> for ArgInfo {
    fn from(stored: Arg) -> Self {
        Self {
            name: stored.name,
            kind: stored.kind.into(),
            declared_type: stored.declared_type,
            element: stored.element.into(),
            element_size: stored.element_size,
            size: stored.size,
            address_space: stored.address_space.into(),
            access: stored.access.map(Into::into),
            is_const: stored.is_const,
            is_restrict: stored.is_restrict,
            is_volatile: stored.is_volatile,
            is_written: stored.is_written,
            fields: convert_all(stored.fields),
        }
    }
}

impl From<FieldInfo> for Field {
    fn from(FieldInfo { name, offset, element, element_size, len, fields }: FieldInfo) -> Self {
        Self {
            name,
            offset,
            element: element.into(),
            element_size,
            len,
            fields: convert_all(fields),
        }
    }
}

impl From<Field> for FieldInfo {
    fn from(Field { name, offset, element, element_size, len, fields }: Field) -> Self {
        Self {
            name,
            offset,
            element: element.into(),
            element_size,
            len,
            fields: convert_all(fields),
        }
    }
}

impl From<GlobalInfo> for Global {
    fn from(live: GlobalInfo) -> Self {
        Self {
            name: live.name,
            symbol: live.symbol,
            size: live.size,
            address_space: live.address_space.into(),
        }
    }
}

impl From<Global> for GlobalInfo {
    fn from(stored: Global) -> Self {
        Self {
            name: stored.name,
            symbol: stored.symbol,
            size: stored.size,
            address_space: stored.address_space.into(),
        }
    }
}

impl From<crate::Type> for Type {
    fn from(live: crate::Type) -> Self {
        match live {
            crate::Type::Scalar(scalar) => Self::Scalar(scalar.into()),
            crate::Type::Vector(scalar, lanes) => Self::Vector(scalar.into(), lanes),
            crate::Type::Struct(name) => Self::Struct(name),
            crate::Type::Void => Self::Void,
            crate::Type::Unknown => Self::Unknown,
        }
    }
}

impl From<Type> for crate::Type {
    fn from(stored: Type) -> Self {
        match stored {
            Type::Scalar(scalar) => Self::Scalar(scalar.into()),
            Type::Vector(scalar, lanes) => Self::Vector(scalar.into(), lanes),
            Type::Struct(name) => Self::Struct(name),
            Type::Void => Self::Void,
            Type::Unknown => Self::Unknown,
        }
    }
}

fn convert_all<T>(items: Vec<impl Into<T>>) -> Vec<T> {
    items.into_iter().map(Into::into).collect()
}
