//! Functions, and what a kernel may take.

use super::Checker;
use super::scope::Binding;
use super::types::Declared;
use crate::ir::{Function, Id, Kernel, Object, Space, Type, Variable};
use crate::messages::{Checked, Message};
use crate::parse::ast::{self, Base, Declarator, Derived, Name, Specifiers, TypeName};
use crate::span::Span;
use crate::symbol::sym;

/// The user's functions of one name.
#[derive(Default)]
pub(super) struct Overloads {
    pub(super) functions: Vec<Id<Function>>,
    pub(super) is_overloadable: bool,
}

pub(super) struct Parameter {
    pub(super) name: Option<Name>,
    pub(super) declared: Declared,
    span: Span,
}

impl Function {
    pub(super) fn declared(name: Name, parameters: Vec<Id<Variable>>, result: Type) -> Self {
        Self {
            name: name.symbol,
            span: name.span,
            parameters,
            result,
            body: None,
            outermost: Vec::new(),
            is_built_in: false,
            is_open: false,
            is_pure: false,
            has_labels: false,
            inlines: None,
            wraps: false,
            kernel: None,
        }
    }
}

impl Checker<'_> {
    /// The result and the parameters of a declarator that ends in a function.
    pub(super) fn signature(
        &mut self,
        base: Declared,
        declarator: &Declarator,
    ) -> Checked<(Type, Vec<Parameter>)> {
        let Some((Derived::Function(list), before)) = declarator.derived.split_last() else {
            unreachable!("the callers have seen a function");
        };
        let result = self.derive(base, before, &Default::default(), declarator.span)?.object.ty;
        if matches!(result, Type::Array(_) | Type::Image(..) | Type::Sampler) {
            return Err(self.error(
                declarator.span,
                format!("a function cannot return {}", self.show(result)),
            ));
        }
        let mut parameters =
            list.iter().map(|it| self.parameter(it)).collect::<Checked<Vec<_>>>()?;
        parameters.pop_if(|it| {
            list.len() == 1 && it.name.is_none() && it.declared.object.ty == Type::Void
        });
        if let Some(void) = parameters.iter().find(|it| it.declared.object.ty == Type::Void) {
            return Err(self.error(void.span, "a parameter cannot be `void`"));
        }
        Ok((result, parameters))
    }

    fn parameter(&mut self, parameter: &TypeName) -> Checked<Parameter> {
        let Declarator { name, span, derived, attributes } = &parameter.declarator;
        let (base, attributes) = (
            self.specified(&parameter.specifiers)?,
            self.attributes([&parameter.specifiers.attributes, attributes])?,
        );
        // The length of an array that is really a pointer is not looked at.
        let (is_array, inner) = match derived.split_last() {
            Some((Derived::Array(_), inner)) => (true, inner),
            _ => (false, &derived[..]),
        };
        let mut declared = self.derive(base, inner, &attributes, *span)?;
        let Object { ty, qualifiers } = declared.object;
        if let Some(element) =
            if is_array { Some(ty) } else { self.program.types.array(ty).map(|it| it.element) }
        {
            self.size_of(element, *span)?;
            declared.object =
                Object::private(self.program.types.pointer_to(Object { ty: element, qualifiers }));
        } else if matches!(ty, Type::Image(..) | Type::Sampler) {
            declared.object = Object::private(ty);
        } else if qualifiers.space != Space::Private {
            let message = Message::error(
                *span,
                format_args!("a parameter cannot itself be `{}`", qualifiers.space.name()),
            );
            return Err(self.report(message.help("pass a pointer")));
        }
        Ok(Parameter { name: *name, declared, span: *span })
    }

    pub(super) fn parameter_variables(&mut self, parameters: &[Parameter]) -> Vec<Id<Variable>> {
        let variable = |Parameter { name, declared, span }: &Parameter| {
            let id = self.add_variable(
                name.map_or(sym::EMPTY, |name| name.symbol),
                declared.object,
                *span,
            );
            self.program.variables[id].is_restrict = declared.is_restrict;
            id
        };
        parameters.iter().map(variable).collect()
    }

    pub(super) fn parameter_types(&self, function: Id<Function>) -> Vec<Type> {
        Vec::from_iter(
            self.program.functions[function]
                .parameters
                .iter()
                .map(|&it| self.program.variables[it].object.ty),
        )
    }

    /// Gives the function, which may be known already, and the parameters as they are written here.
    pub(super) fn declare_function(
        &mut self,
        specifiers: &Specifiers,
        base: Declared,
        declarator: &Declarator,
    ) -> Checked<(Id<Function>, Vec<Id<Variable>>)> {
        let name = declarator
            .name
            .ok_or_else(|| self.error(declarator.span, "a function needs a name"))?;
        let attributes = self.attributes([&specifiers.attributes, &declarator.attributes])?;
        let (result, parameters) = self.signature(base, declarator)?;
        let variables = self.parameter_variables(&parameters);
        let group = self.overloads_of(name)?;
        self.overloads[group].is_overloadable |= attributes.is_overloadable;

        let types = Vec::from_iter(parameters.iter().map(|it| it.declared.object.ty));
        let Overloads { functions, is_overloadable, .. } = &self.overloads[group];
        let id = match functions
            .iter()
            .find(|&&it| !is_overloadable || self.parameter_types(it) == types)
        {
            Some(&id)
                if self.parameter_types(id) == types
                    && self.program.functions[id].result == result =>
            {
                id
            }
            Some(&id) => {
                let message = Message::error(
                    name.span,
                    format_args!("`{}` is declared with two signatures", self.text(name.symbol)),
                );
                return Err(
                    self.report(message.related(self.program.functions[id].span, "the other one"))
                );
            }
            None => {
                let id =
                    self.program.functions.add(Function::declared(name, variables.clone(), result));
                self.overloads[group].functions.push(id);
                id
            }
        };
        let function = &mut self.program.functions[id];
        function.inlines = attributes.inlines.or(function.inlines);
        function.wraps |= attributes.wraps;
        if specifiers.has(sym::KERNEL) || function.kernel.is_some() {
            let (new, old) = (attributes.kernel, function.kernel.take().unwrap_or_default());
            let longer =
                if new.launch_bounds.is_empty() { old.launch_bounds } else { new.launch_bounds };
            let hints = if new.hints.is_empty() { old.hints } else { new.hints };
            function.kernel = Some(Kernel {
                group_size: new.group_size.or(old.group_size),
                launch_bounds: longer,
                hints,
            });
            self.check_kernel(name, result, &parameters)?;
            self.note_spellings(declarator, &parameters, &variables);
        }
        Ok((id, variables))
    }

    fn overloads_of(&mut self, name: Name) -> Checked<usize> {
        if let Some(Binding::Functions(group)) = self.scope.names.get(name.symbol) {
            return Ok(group);
        }
        // One that was declared inside a block is the same one outside.
        let group = *self.groups.entry(name.symbol).or_insert(self.overloads.len());
        self.overloads.resize_with(self.overloads.len().max(group + 1), Overloads::default);
        self.bind(name, Binding::Functions(group)).map(|()| group)
    }

    fn check_kernel(&mut self, name: Name, result: Type, parameters: &[Parameter]) -> Checked {
        if result != Type::Void {
            return Err(self.error(name.span, "a kernel returns `void`"));
        }
        for Parameter { declared, span, .. } in parameters {
            let pointee = self.program.types.pointee(declared.object.ty);
            if pointee.is_some_and(|it| it.qualifiers.space == Space::Private) {
                let spaces = match self.rules.is_portable {
                    true => "write `GLOBAL` or `CONSTANT` before its type, or use `LOCAL_ARG`",
                    false => "write `__global`, `__constant` or `__local` before its type",
                };
                return Err(self.report(
                    Message::error(*span, "a kernel's pointer needs an address space").help(spaces),
                ));
            } else if declared.object.ty == Type::BOOL {
                return Err(self.report(
                    Message::error(*span, "a kernel cannot take a `bool`").help("pass an `int`"),
                ));
            }
        }
        Ok(())
    }

    fn note_spellings(
        &mut self,
        declarator: &Declarator,
        parameters: &[Parameter],
        variables: &[Id<Variable>],
    ) {
        let Some(Derived::Function(written)) = declarator.derived.last() else { return };
        for ((written, parameter), &variable) in written.iter().zip(parameters).zip(variables) {
            let (types, ty) = (&self.program.types, parameter.declared.object.ty);
            let element = types.pointee(ty).map_or(ty, |it| it.ty);
            let name = match (&written.specifiers.base, element) {
                (_, Type::Image(shape, _)) => shape.name().to_owned(),
                (Base::Named(name), _)
                    if written.declarator.derived.len() == usize::from(ty.is_pointer()) =>
                {
                    self.text(name.symbol).to_owned()
                }
                (Base::Enum(Some(tag), _), _) => format!("enum {}", self.text(tag.symbol)),
                _ => types.show(element).to_string(),
            };
            self.program.variables[variable].spelling = Some((name, parameter.declared.is_enum));
        }
    }

    pub(super) fn define(&mut self, function: &ast::Function) -> Checked {
        let declared = self.specified(&function.specifiers).and_then(|base| {
            self.declare_function(&function.specifiers, base, &function.declarator)
        });
        if let Some(name) = function
            .declarator
            .name
            .filter(|it| declared.is_err() && self.scope.names.get_here(it.symbol).is_none())
        {
            self.scope.names.bind(name.symbol, Binding::Broken);
        }
        let (id, parameters) = declared?;
        let known = &mut self.program.functions[id];
        let earlier = std::mem::replace(&mut known.span, function.declarator.span);
        if known.body.is_some() {
            let (name, span) = (known.name, known.span);
            let message =
                Message::error(span, format_args!("`{}` is defined twice", self.text(name)));
            return Err(self.report(message.related(earlier, "the first time")));
        }
        known.parameters = parameters;
        self.function_body(id, &function.body)
    }
}
