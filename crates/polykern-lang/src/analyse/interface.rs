//! The kernels' signatures, as the run time holds launches against them.

use polykern_core::{
    self as core, AddressSpace, ArgInfo, ArgKind, FieldInfo, Interface, KernelInfo,
};

use super::Reach;
use super::writes::Holder;
use crate::ir::{Id, Kernel, Program, Scalar, Shape, Space, Type, Types, Variable};
use crate::symbol::sym;
use crate::{Output, Session, Target};

/// A struct with more fields or more levels than these goes by its size alone.
const MOST_FIELDS: usize = 4096;
const DEEPEST: usize = 32;

pub(crate) fn interface(
    program: &Program,
    session: &Session,
    reach: &Reach,
    target: &Target,
    symbols: &[String],
) -> Interface {
    let mut interface = Interface::default();
    for (&id, symbol) in reach.kernels.iter().zip(symbols) {
        let (function, mut info) = (&program.functions[id], KernelInfo::default());
        (info.name, info.symbol) = (session.names.text(function.name).to_owned(), symbol.clone());
        function.kernel.iter().for_each(|kernel| describe_attributes(kernel, target, &mut info));
        info.takes_grid = reach.needs_grid.contains(&id);
        let describe = |&id: &Id<Variable>| {
            let mut arg = parameter(&program.types, &program.variables[id], session, target);
            arg.is_written = (arg.kind == ArgKind::Pointer)
                .then(|| reach.written.contains(&Holder::Variable(id)));
            arg
        };
        info.args = function.parameters.iter().map(describe).collect();
        interface.kernels.push(info);
    }
    interface
}

fn describe_attributes(kernel: &Kernel, target: &Target, info: &mut KernelInfo) {
    let list = |numbers: &[u64]| Vec::from_iter(numbers.iter().map(u64::to_string)).join(",");
    let bounds =
        Some(kernel.bounds()).filter(|it| !it.is_empty() && target.output != Output::OpenCl);
    info.required_group_size = kernel.group_size.map(|sides| sides.map(|side| side as usize));
    info.attributes
        .extend(kernel.group_size.map(|sides| format!("reqd_work_group_size({})", list(&sides))));
    info.attributes.extend(bounds.map(|bounds| format!("launch_bounds({})", list(&bounds))));
    info.attributes.extend(kernel.hints.iter().cloned());
}

fn parameter(types: &Types, variable: &Variable, session: &Session, target: &Target) -> ArgInfo {
    let (ty, mut arg) = (variable.object.ty, ArgInfo::default());
    let (spelling, is_enum) = variable.spelling.clone().unwrap_or_default();
    let on_cuda = |size| if target.output == Output::OpenCl { 8 } else { size };
    arg.name = (variable.name != sym::EMPTY).then(|| session.names.text(variable.name).to_owned());
    (arg.kind, arg.address_space, arg.size) =
        match (ty, types.pointee(ty).map(|it| it.qualifiers.space)) {
            (Type::Image(shape, access), _) => {
                arg.access = Some(access);
                let kinds = [(Shape::Plane, ArgKind::Image2d), (Shape::Volume, ArgKind::Image3d)];
                let kind =
                    kinds.into_iter().find(|it| it.0 == shape).map_or(ArgKind::Unknown, |it| it.1);
                let size = types.size(types.image_record(access)).unwrap_or(0);
                (kind, AddressSpace::Global, Some(on_cuda(size as usize)))
            }
            (Type::Sampler, _) => (ArgKind::Sampler, AddressSpace::Private, Some(on_cuda(4))),
            (_, Some(Space::Local)) => (ArgKind::Local, AddressSpace::Local, Some(on_cuda(4))),
            (_, Some(Space::Constant)) => (ArgKind::Pointer, AddressSpace::Constant, Some(8)),
            (_, Some(_)) => (ArgKind::Pointer, AddressSpace::Global, Some(8)),
            (_, None) => {
                (ArgKind::Value, AddressSpace::Private, types.size(ty).map(|it| it as usize))
            }
        };
    let element = types.pointee(ty).map_or(ty, |pointee| {
        arg.is_const = pointee.qualifiers.is_const || pointee.qualifiers.space == Space::Constant;
        (arg.is_volatile, arg.is_restrict) = (pointee.qualifiers.is_volatile, variable.is_restrict);
        pointee.ty
    });
    let [constness, volatility, star] =
        [(arg.is_const, "const "), (arg.is_volatile, "volatile "), (ty.is_pointer(), "*")]
            .map(|it| if it.0 { it.1 } else { "" });
    arg.declared_type = Some(format!("{constness}{volatility}{spelling}{star}"));
    (arg.element, arg.element_size) =
        (describe(types, element, is_enum), types.size(element).map(|it| it as usize));
    if let (core::Type::Struct(name), Some(("struct" | "union", tag))) =
        (&mut arg.element, spelling.split_once(' '))
    {
        tag.clone_into(name);
    }
    arg.fields = fields(types, element, &mut { MOST_FIELDS })
        .filter(|_| types.depth(element) <= DEEPEST)
        .unwrap_or_default();
    arg
}

fn describe(types: &Types, ty: Type, is_enum: bool) -> core::Type {
    use core::Scalar::{Bool, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};

    let shared = |scalar: Scalar| {
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64][scalar as usize]
    };
    match ty {
        Type::Void => core::Type::Void,
        Type::Number(scalar, 1) => {
            core::Type::Scalar(shared(if is_enum { scalar.signed() } else { scalar }))
        }
        Type::Number(scalar, lanes) => core::Type::Vector(shared(scalar), lanes),
        Type::Pointer(_) => core::Type::Scalar(U64),
        Type::Record(id) => core::Type::Struct(
            types.records[id]
                .alias
                .clone()
                .or(types.records[id].name.clone())
                .unwrap_or_else(|| types.show(ty).to_string()),
        ),
        Type::Array(_) => core::Type::Struct(types.show(ty).to_string()),
        Type::Image(..) | Type::Sampler => core::Type::Unknown,
    }
}

/// A union has none, as any bytes are one.
fn fields(types: &Types, ty: Type, allowed: &mut usize) -> Option<Vec<FieldInfo>> {
    let all = types
        .fields(ty)
        .iter()
        .filter(|field| !types.is_union(ty) && types.size(field.object.ty) > Some(0));
    let describe = |field: &crate::ir::Field| {
        *allowed = allowed.checked_sub(1)?;
        let (element, mut info) = (types.innermost(field.object.ty), FieldInfo::default());
        let element_size = types.size(element)?;
        (info.name, info.offset) = (field.name.clone().unwrap_or_default(), field.offset as usize);
        (info.element, info.element_size) =
            (describe(types, element, field.is_enum), element_size as usize);
        info.len = (element != field.object.ty)
            .then_some((types.size(field.object.ty)? / element_size) as usize);
        info.fields = fields(types, element, allowed)?;
        Some(info)
    };
    all.map(describe).collect()
}
