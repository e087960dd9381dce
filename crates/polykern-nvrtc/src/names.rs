//! What C++ names say about kernels and types.

use std::ffi::c_long;

use cpp_demangle::{DemangleOptions, Symbol};
use polykern_core::{AddressSpace, ArgInfo, ArgKind, GlobalInfo, KernelInfo, Scalar, Type};

/// The name that the source knows a symbol by, such as `ns::scale<float>`.
pub(crate) fn source_name(symbol: &str) -> String {
    demangle(symbol, DemangleOptions::new().no_params()).unwrap_or_else(|| symbol.to_owned())
}

fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    // The demangler also takes bare types, and would turn a kernel named `f` into `float`.
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    let options = options.no_return_type().hide_expression_literal_types();
    let mut name = symbol.demangle_with_options(&options).ok()?;
    // The compiler wraps what is private to a file in a namespace that no source can spell.
    while let Some(start) = name.find("_INTERNAL_")
        && (start == 0 || name[..start].ends_with(['<', '(', ' ']))
        && let Some(length) = name[start..].find("::")
    {
        name.replace_range(start..start + length + 2, "");
    }
    Some(name.replace("(anonymous namespace)::", ""))
}

/// A kernel as its symbol and its parameters' sizes describe it.
pub fn kernel_from_sizes(symbol: &str, sizes: &[usize]) -> KernelInfo {
    let mut kernel = KernelInfo::default();
    kernel.name = source_name(symbol);
    kernel.symbol = symbol.to_owned();
    let types = parameter_types(symbol).filter(|types| types.len() == sizes.len());
    for (index, &size) in sizes.iter().enumerate() {
        let mut arg =
            types.as_ref().map(|types| parameter(&types[index], size)).unwrap_or_default();
        arg.size = Some(size);
        kernel.args.push(arg);
    }
    kernel
}

/// A variable, unless the compiler made it up, as it does for string literals.
pub(crate) fn global(symbol: &str, size: usize, space: AddressSpace) -> Option<GlobalInfo> {
    let is_internal = symbol.contains(['$', '.'])
        || ["__unnamed_", "__cudart_", "__nv_", "__const_", "_ZZ", "_ZT", "_ZG"]
            .iter()
            .any(|prefix| symbol.starts_with(prefix));
    let mut global = GlobalInfo::default();
    global.name = source_name(symbol);
    global.symbol = symbol.to_owned();
    global.size = size;
    global.address_space = space;
    (!is_internal && !global.name.starts_with("cuda::")).then_some(global)
}

pub(crate) fn parameter_types(symbol: &str) -> Option<Vec<String>> {
    let signature = demangle(symbol, DemangleOptions::new())?;
    let list =
        signature.strip_prefix(&source_name(symbol))?.strip_prefix('(')?.strip_suffix(')')?;
    let mut depth = 0;
    let types = list.split(|character| {
        match character {
            '(' | '<' | '[' | '{' => depth += 1,
            ')' | '>' | ']' | '}' => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    });
    Some(types.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect())
}

/// A parameter of a demangled type, such as `float const*`.
fn parameter(name: &str, size: usize) -> ArgInfo {
    let mut arg = ArgInfo::default();
    arg.declared_type = Some(name.to_owned());
    let local = name.strip_prefix("pk_local<").and_then(|rest| rest.strip_suffix('>'));
    let mut element = if let Some(element) = local {
        (arg.kind, arg.address_space) = (ArgKind::Local, AddressSpace::Local);
        element.trim_end()
    } else if let Some(element) = name.strip_suffix(['*', '&']) {
        (arg.kind, arg.address_space) = (ArgKind::Pointer, AddressSpace::Global);
        element
    } else if name.contains(['(', '{']) || name.contains(">::") {
        // A pointer to a function or an array, or a dependent type such as `traits<T>::type`.
        return arg;
    } else {
        (arg.kind, arg.address_space) = (ArgKind::Value, AddressSpace::Private);
        arg.element_size = Some(size);
        name
    };
    while let Some((rest, qualifier @ ("const" | "volatile"))) = element.rsplit_once(' ') {
        *(if qualifier == "const" { &mut arg.is_const } else { &mut arg.is_volatile }) = true;
        element = rest;
    }
    // Any other name may be an enum's as well as a struct's, so it stays unknown.
    arg.element = match element {
        "void" => Type::Void,
        _ if element.ends_with('*') => Type::Scalar(Scalar::U64),
        _ => scalar(element).map(Type::Scalar).or_else(|| built_in(element)).unwrap_or_default(),
    };
    if let Type::Scalar(scalar) = arg.element {
        arg.element_size = Some(scalar.size());
    }
    arg
}

/// A number type by its C++ name, or by the stem of a vector's name.
fn scalar(name: &str) -> Option<Scalar> {
    let is_long_wide = size_of::<c_long>() == 8;
    Some(match name {
        "bool" => Scalar::Bool,
        "char" | "signed char" => Scalar::I8,
        "uchar" | "unsigned char" => Scalar::U8,
        "short" => Scalar::I16,
        "ushort" | "unsigned short" => Scalar::U16,
        "long" if !is_long_wide => Scalar::I32,
        "ulong" | "unsigned long" if !is_long_wide => Scalar::U32,
        "int" => Scalar::I32,
        "uint" | "unsigned int" => Scalar::U32,
        "long" | "longlong" | "long long" => Scalar::I64,
        "ulong" | "ulonglong" | "unsigned long" | "unsigned long long" => Scalar::U64,
        "__half" => Scalar::F16,
        "__nv_bfloat16" => Scalar::Bf16,
        "float" => Scalar::F32,
        "double" => Scalar::F64,
        _ => return None,
    })
}

/// The number or vector behind a struct of CUDA's, such as `float4`, or of the portable dialect's,
/// such as `pk_float8`.
pub(crate) fn built_in(name: &str) -> Option<Type> {
    let name = name.trim_end_matches("_16a").trim_end_matches("_32a");
    let (stem, lanes) = match name {
        "__nv_bfloat16" => (name, ""),
        "__nv_bfloat162" => ("__nv_bfloat16", "2"),
        _ => name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len()),
    };
    let scalar = match stem.strip_prefix("pk_") {
        Some("half") => Scalar::F16,
        Some("long") => Scalar::I64,
        Some("ulong") => Scalar::U64,
        stem_of_dialect => scalar(stem_of_dialect.unwrap_or(stem))?,
    };
    match lanes {
        "" | "1" => Some(Type::Scalar(scalar)),
        "2" | "3" | "4" | "8" | "16" => Some(Type::Vector(scalar, lanes.parse().ok()?)),
        _ => None,
    }
}
