//! The library's functions, checked anew for each type that a program calls them with.
//! `generic.h`, in polykern-kernels-cl, says how they are written.

use rustc_hash::FxHashMap;

use super::Checker;
use super::calls::{Callee, Resolved};
use super::scope::Binding;
use super::types::Declared;
use crate::Output;
use crate::ir::{
    ExprKind, Function, Helper, Id, Object, Scalar, Space, Statement, StatementKind, Type,
};
use crate::messages::Checked;
use crate::parse::ast::{self, Base, Name};
use crate::symbol::{Interner, Symbol};

/// One function of the library, for all its types.
pub(crate) struct Template {
    function: ast::Function,
    name: Name,
    /// With none, it has no `T`.
    scalars: Vec<Scalar>,
    lanes: Vec<u8>,
    is_lanewise: bool,
    prefers_driver: bool,
    is_portable: bool,
    is_open: bool,
}

/// What the name of a function such as `convert_int4_sat` says.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Family {
    result: Option<Type>,
    count: u8,
    saturates: bool,
    rounding: u8,
    is_aligned: bool,
}

/// A template with its types.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    template: (Symbol, usize),
    ty: Type,
    family: Family,
    pub(super) parameters: Vec<Type>,
    result: Type,
}

#[derive(Default)]
pub(super) struct Instances {
    /// By the name, the count of the user's overloads, whether the library asks, and the arguments.
    pub(super) resolved: FxHashMap<(Symbol, usize, bool, Vec<Type>), Resolved>,
    made: FxHashMap<Instance, Id<Function>>,
    /// Those that have no body yet.
    waiting: Vec<(Instance, Id<Function>)>,
}

impl Template {
    pub(crate) fn new(function: ast::Function, names: &Interner) -> Option<(Symbol, Self)> {
        let attributes = &function.specifiers.attributes;
        let find = |word: &str| attributes.iter().find(|it| names.text(it.name.symbol) == word);
        let (mut scalars, mut lanes) = (Vec::new(), Vec::new());
        for argument in find("over").iter().flat_map(|it| &it.arguments) {
            match &argument.kind {
                ast::ExprKind::Number(count) => lanes.push(names.text(*count).parse().ok()?),
                ast::ExprKind::Type(name) => scalars.push(match name.specifiers.base {
                    Base::Scalar(scalar) => scalar,
                    Base::Named(name) => Scalar::NUMBERS
                        .into_iter()
                        .find(|it| it.name() == names.text(name.symbol))?,
                    _ => return None,
                }),
                _ => return None,
            }
        }
        lanes.extend(lanes.is_empty().then_some(1));
        let [is_lanewise, prefers_driver, is_portable, is_open] =
            ["lanewise", "driver", "portable", "open"].map(|it| find(it).is_some());
        let name = function.declarator.name?;
        Some((
            name.symbol,
            Self {
                function,
                name,
                scalars,
                lanes,
                is_lanewise,
                prefers_driver,
                is_portable,
                is_open,
            },
        ))
    }
}

impl Checker<'_> {
    /// The template that a name belongs to, and what the rest of it says.
    fn family<'n>(&self, name: &'n str, arguments: &[Type]) -> Option<(&'n str, Family)> {
        let modes = ["_rte", "_rtz", "_rtp", "_rtn"].iter().zip(1..);
        let (stem, rounding) = modes
            .filter_map(|(suffix, mode)| Some((name.strip_suffix(suffix)?, mode)))
            .next()
            .unwrap_or((name, 0));
        if let Some(rest) = stem.strip_prefix("convert_") {
            let (ty, saturates) = rest.strip_suffix("_sat").map_or((rest, false), |ty| (ty, true));
            let result = self
                .library
                .number_type(ty)
                .filter(|ty| !saturates || ty.with_lanes(1).is_integer())?;
            return Some((
                "pk_convert",
                Family { result: Some(result), saturates, rounding, ..Family::default() },
            ));
        }
        let head = stem.trim_end_matches(|it: char| it.is_ascii_digit());
        let count =
            self.library.number_type(&format!("int{}", &stem[head.len()..])).map(Type::lanes);
        let (template, count) = match (head, count, rounding) {
            ("vload", Some(2..), 0) => ("pk_vload", count),
            ("vstore", Some(2..), 0) => ("pk_vstore", count),
            ("vload_half" | "vloada_half", _, 0) => ("pk_vload_half", count),
            ("vstore_half" | "vstorea_half", ..) => ("pk_vstore_half", count),
            ("shuffle", ..) => {
                (name, arguments.last().map(|mask| mask.lanes()).filter(|&it| it > 1 && it != 3))
            }
            _ if name.starts_with("pk_wrapping_") => return Some((name, Family::default())),
            _ if name.starts_with("pk_") && !self.is_in_library => return None,
            _ => return Some((name, Family::default())),
        };
        Some((
            template,
            Family {
                count: count?,
                rounding,
                is_aligned: head.contains("a_"),
                ..Family::default()
            },
        ))
    }

    /// The functions of the library that a call could mean. `None` if it has none of this name.
    pub(super) fn candidates(&mut self, name: Symbol, arguments: &[Type]) -> Option<Vec<Instance>> {
        let (name, family) = self.family(self.text(name), arguments)?;
        let (library, name) = (self.library, self.session.names.find(name)?);
        let is_visible = |template: &Template| {
            !template.is_portable || self.rules.is_portable || self.is_in_library
        };
        let templates = Vec::from_iter(
            library.templates.get(&name)?.iter().enumerate().filter(|it| is_visible(it.1)),
        );
        let shapes = arguments
            .iter()
            .map(|&ty| self.program.types.pointee(ty).map_or(ty, |it| it.ty).lanes());
        let shapes = family
            .result
            .map_or_else(|| shapes.chain([1]).collect(), |result| vec![result.lanes()]);

        let mut instances = Vec::new();
        for &(index, template) in &templates {
            let lanes = template
                .lanes
                .iter()
                .filter(|lanes| shapes.contains(lanes) || template.lanes.len() == 1);
            let types = lanes.flat_map(|&lanes| {
                template.scalars.iter().map(move |&scalar| Type::Number(scalar, lanes))
            });
            for ty in types.chain(template.scalars.is_empty().then_some(Type::Void)) {
                instances.extend(self.instance((name, index), ty, family, arguments));
            }
        }
        (!templates.is_empty()).then_some(instances)
    }

    fn template(&self, (name, index): (Symbol, usize)) -> &'static Template {
        &self.library.templates[&name][index]
    }

    fn instance(
        &mut self,
        template: (Symbol, usize),
        ty: Type,
        family: Family,
        arguments: &[Type],
    ) -> Checked<Instance> {
        let (result, parameters) = self.generic_signature(template, ty, family)?;
        let mut parameters = Vec::from_iter(parameters.iter().map(|it| it.declared.object.ty));
        let types = &mut self.program.types;
        for (parameter, &argument) in parameters.iter_mut().zip(arguments) {
            if let (Some(mut own), Some(Object { qualifiers: given, .. })) =
                (types.pointee(*parameter), types.pointee(argument))
                && own.qualifiers.space == Space::Private
                && (given.space != Space::Constant || own.qualifiers.is_const)
            {
                own.qualifiers.space = given.space;
                *parameter = types.pointer_to(own);
            }
        }
        Ok(Instance { template, ty, family, parameters, result })
    }

    fn generic_signature(
        &mut self,
        template: (Symbol, usize),
        ty: Type,
        family: Family,
    ) -> Checked<(Type, Vec<super::functions::Parameter>)> {
        let function = &self.template(template).function;
        self.with_generics(ty, family, |checker| {
            checker
                .specified(&function.specifiers)
                .and_then(|base| checker.signature(base, &function.declarator))
        })
    }

    fn with_generics<T>(
        &mut self,
        ty: Type,
        family: Family,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (unsigned, count) = (ty.map(Scalar::unsigned), family.count.max(1));
        let types = [
            ty,
            ty.with_lanes(1),
            ty.map(Scalar::signed),
            unsigned,
            ty.map(|it| Scalar::integer(2 * it.size(), it.is_signed())),
            ty.map(|it| if it == Scalar::Half { Scalar::Float } else { it }),
            ty.truth(),
            ty.map(|_| Scalar::Int),
            ty.with_lanes(count),
            unsigned.with_lanes(count),
            family.result.unwrap_or(Type::Void),
            if self.rules.is_portable { Type::UINT } else { Type::SIZE },
        ];
        self.in_library(|checker| {
            checker.scoped(|checker| {
                for (&name, ty) in checker.library.generics.iter().zip(types) {
                    checker.scope.names.bind(name, Binding::Type(Declared::of(ty)));
                }
                check(checker)
            })
        })
    }

    fn bind_constants<const N: usize>(&mut self, constants: [(&str, u64); N]) {
        for (name, value) in constants {
            let name = self.session.names.intern(name);
            self.scope.names.bind(name, Binding::Constant(value, Scalar::Int));
        }
    }

    pub(super) fn declare_library(&mut self) -> Checked {
        let target = self.target;
        self.bind_constants([
            ("IS_OPENCL", (target.output == Output::OpenCl).into()),
            ("IS_HIP", (target.output == Output::Hip).into()),
            ("IS_MACHINE", target.is_machine.into()),
            ("IS_CPU", target.is_cpu.into()),
            ("HAS_PTX", target.has_ptx.into()),
            ("HAS_GRID", target.has_grid.into()),
            ("IS_SAFE", self.rules.is_safe.into()),
            ("SUB_GROUP_SIZE", target.sub_group_size()),
        ]);
        self.library.records.iter().try_for_each(|record| self.declaration(record, &mut Vec::new()))
    }

    pub(super) fn instantiate(&mut self, instance: Instance) -> Resolved {
        let (template, parameters, result) =
            (self.template(instance.template), instance.parameters.clone(), instance.result);
        if template.prefers_driver
            && self.target.output == Output::OpenCl
            && instance.ty.scalar() != Some(Scalar::Half)
            && !(self.target.is_machine
                && self.text(template.name.symbol).starts_with("work_group"))
        {
            return Resolved { callee: Callee::Driver(template.name.symbol), parameters, result };
        }
        let id = self.instances.made.get(&instance).copied().unwrap_or_else(|| {
            let variables = parameters.iter().map(|&ty| {
                self.add_variable(
                    crate::symbol::sym::EMPTY,
                    Object::private(ty),
                    template.name.span,
                )
            });
            let mut function = Function::declared(template.name, variables.collect(), result);
            let is_collective = ["work_group", "sub_group"]
                .iter()
                .any(|it| self.text(function.name).starts_with(it));
            function.is_pure = result != Type::Void
                && !is_collective
                && !parameters.iter().any(|ty| ty.is_pointer());
            (function.is_built_in, function.inlines) = (true, Some(true));
            function.is_open = template.is_open;
            let id = self.program.functions.add(function);
            self.instances.made.insert(instance.clone(), id);
            self.instances.waiting.push((instance, id));
            id
        });
        Resolved { callee: Callee::Function(id), parameters, result }
    }

    /// Makes the functions that the code of a safe form calls.
    pub(super) fn instantiate_helpers(&mut self) -> Checked {
        for name in Helper::NAMES {
            let name = self.session.names.intern(name);
            let instance = self.instance((name, 0), Type::Void, Family::default(), &[])?;
            if let Callee::Function(id) = self.instantiate(instance).callee {
                self.program.helpers.push(id);
            }
        }
        Ok(())
    }

    pub(super) fn define_instances(&mut self) -> Checked {
        while let Some((instance, id)) = self.instances.waiting.pop() {
            let (template, Instance { ty, family, .. }) =
                (self.template(instance.template), &instance);
            let (_, written) = self.generic_signature(instance.template, *ty, *family)?;
            for (parameter, &variable) in written.iter().zip(&self.program.functions[id].parameters)
            {
                parameter
                    .name
                    .iter()
                    .for_each(|name| self.program.variables[variable].name = name.symbol);
            }
            if template.is_lanewise && ty.lanes() > 1 {
                self.define_by_lanes(&instance, id)?;
                continue;
            }
            let space = instance
                .parameters
                .iter()
                .find_map(|&it| self.program.types.pointee(it))
                .map(|it| it.qualifiers.space);
            self.with_generics(*ty, *family, |checker| {
                checker.bind_constants([
                    ("N", ty.lanes().into()),
                    ("SATURATES", family.saturates.into()),
                    ("ROUNDING", family.rounding.into()),
                    ("IS_ALIGNED", family.is_aligned.into()),
                    ("IN_GLOBAL", (space == Some(Space::Global)).into()),
                ]);
                checker.function_body(id, &template.function.body)
            })?;
        }
        Ok(())
    }

    fn define_by_lanes(&mut self, instance: &Instance, id: Id<Function>) -> Checked {
        let scalar = |ty: Type| ty.with_lanes(1);
        let family = Family { result: instance.family.result.map(scalar), ..instance.family };
        let for_one = self.instance(instance.template, scalar(instance.ty), family, &[])?;
        let (for_one, span) = (self.instantiate(for_one), self.program.functions[id].span);
        let (parameters, mut lanes) = (self.program.functions[id].parameters.clone(), Vec::new());
        for lane in 0..instance.ty.lanes() {
            let argument = |parameter| {
                let vector = self.variable_place(parameter, span);
                let place = self.select_lanes(vector, vec![lane], span);
                self.load(place)
            };
            let arguments = parameters.iter().copied().map(argument).collect::<Checked<_>>()?;
            lanes.push(self.finish_call(for_one.clone(), arguments, span)?);
        }
        let vector = self.value_of(ExprKind::Compose(lanes), instance.result, span);
        self.program.functions[id].body =
            Some(vec![Statement { kind: StatementKind::Return(Some(vector)), span }]);
        Ok(())
    }
}
