//! Calls. The user's functions are inlined, and so are the built-ins that reach through a pointer,
//! but for those that touch a known extent in one go.

use polykern_core::Problem;

use super::lowering::{Binding, Frame, Lowered, Lowering, Operand};
use super::places::Place;
use super::{Call, ExprId, Identity, Role, StepKind};
use crate::analyse::ACROSS_LANES;
use crate::ir::{Expr, ExprKind, Function, Id, Program, Type};
use crate::symbol::sym;

/// That of a function that the library leaves to a device with no compiler, unless it is pure.
fn instruction_role(name: &str, result: Type) -> Option<Role> {
    const ROLES: [(&str, Role); 5] = [
        ("::__syncthreads", Role::Barrier),
        ("::", Role::Shuffle),
        ("sub_group_barrier", Role::Shuffle),
        ("printf", Role::Effect),
        ("read_image", Role::Effect),
    ];

    let known = ROLES.into_iter().find(|it| name.starts_with(it.0));
    known.map(|it| it.1).or((result == Type::Void).then_some(Role::Effect))
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, id: ExprId) -> Lowered<Operand> {
        let Expr { ref kind, ty, .. } = self.program[id];
        let (name, function, arguments) = match kind {
            ExprKind::Call(id, arguments) => {
                (self.program.functions[*id].name, Some(*id), arguments)
            }
            ExprKind::Native(name, arguments) => (*name, None, arguments),
            _ => unreachable!("it is a call"),
        };
        let (kind, arguments, name) =
            (kind.clone(), arguments.clone(), self.session.names.text(name));
        let pointer = arguments.iter().copied().find(|&it| self.program[it].ty.is_pointer());
        let role = match function.map(|id| (id, &self.program.functions[id])) {
            Some((_, it)) if it.is_built_in && self.role(name).is_some() => self.role(name),
            Some((id, it))
                if !it.is_built_in
                    || it.is_open
                    || pointer.is_some()
                    || self.is_for_instructions() =>
            {
                if name == "pk_copy" && !self.is_for_instructions() {
                    let expr = self.program.zero(Type::Void);
                    self.effect(expr, None, Role::SharedCopy);
                }
                let arguments =
                    arguments.iter().map(|&it| self.argument(it)).collect::<Lowered<_>>()?;
                return self.inline(id, arguments);
            }
            Some((_, it)) => (!it.is_pure).then_some(Role::Effect),
            // The text of a format.
            None if name.starts_with('"') => return Ok(Operand::Value(id)),
            None if self.is_for_instructions() => {
                let expr = self.rebuilt(kind, ty)?;
                return Ok(match instruction_role(name, ty) {
                    Some(role) => self.effect(expr, None, role),
                    None => Operand::Value(expr),
                });
            }
            None if pointer.is_some() || name == "work_group_broadcast" => {
                let reason = format!("the driver's `{name}` can reach any memory");
                return self.refuse(&reason, "use another function");
            }
            None => self
                .role(name)
                .or((ty == Type::Void || name.ends_with("printf")).then_some(Role::Effect)),
        };
        let Some(role) = role else { return self.rebuilt(kind, ty).map(Operand::Value) };

        let (mut access, mut values) = (None, Vec::new());
        for argument in arguments {
            let ty = self.program[argument].ty;
            values.push(match (self.argument(argument)?, self.program.types.pointee(ty)) {
                (Operand::Pointer(pointer), Some(object)) => {
                    let behind = self.behind(pointer, object);
                    access = Some(self.numbered(behind));
                    self.program.zero(ty)
                }
                (value, _) => self.packed(value, ty),
            });
        }
        let mut values = values.into_iter();
        let kind = Program::map_operands(kind, |old| values.next().unwrap_or(old));
        let expr = self.program.value(kind, ty);
        Ok(self.effect(expr, access, role))
    }

    fn argument(&mut self, id: ExprId) -> Lowered<Operand> {
        let (ty, operand) = (self.program[id].ty, self.operand(id)?);
        Ok(if ty == Type::Void { operand } else { self.each(operand, Self::simple) })
    }

    fn role(&self, name: &str) -> Option<Role> {
        const ATOMICS: [&str; 11] =
            ["add", "sub", "inc", "dec", "min", "max", "and", "or", "xor", "xchg", "cmpxchg"];

        Some(match (name, name.rsplit_once('_').unwrap_or_default()) {
            ("barrier", _) => Role::Barrier,
            ("atomic_sub" | "atomic_inc" | "atomic_dec", _) if self.is_for_instructions() => {
                return None;
            }
            ("pk_atomic_load", _) => Role::Atomic,
            (_, ("atomic", operation)) if ATOMICS.contains(&operation) => Role::Atomic,
            _ if self.is_for_instructions() => return None,
            ("work_group_broadcast", _) => Role::Broadcast,
            _ if ACROSS_LANES.contains(&name) && self.target.sub_group_size() > 1 => Role::Shuffle,
            (_, (start, "add" | "any")) if start.starts_with("work_group") => {
                Role::Combine(Identity::Zero)
            }
            (_, (start, "max")) if start.starts_with("work_group") => {
                Role::Combine(Identity::Lowest)
            }
            (_, (start, "min" | "all")) if start.starts_with("work_group") => {
                Role::Combine(Identity::Highest)
            }
            _ => return None,
        })
    }

    fn effect(&mut self, expr: ExprId, access: Option<super::Access>, role: Role) -> Operand {
        let ty = self.program[expr].ty;
        let result = (ty != Type::Void).then(|| self.temporary(ty));
        self.push(StepKind::Call(Box::new(Call { result, expr, access, role })));
        result.map(|it| Operand::Value(self.program.read(it))).unwrap_or_else(|| self.nothing())
    }

    /// `safety.cl` numbers the problems.
    pub(super) fn fail(&mut self, arguments: &[ExprId]) -> Lowered<Operand> {
        let values = arguments.iter().map(|&it| self.value(it)).collect::<Lowered<Vec<_>>>()?;
        let kind = self.program.bits_of(values[0]).unwrap_or_default() as usize;
        self.push(StepKind::Fail {
            problem: [Problem::Read, Problem::Write, Problem::Assertion][kind],
            index: values[1],
            len: values[2],
            image: values.get(3).and_then(|&it| self.program.variable_read(it)),
        });
        Ok(self.nothing())
    }

    /// The arguments are constants and variables.
    pub(super) fn inline(&mut self, id: Id<Function>, arguments: Vec<Operand>) -> Lowered<Operand> {
        if self.callers.contains(&id) {
            return self
                .refuse("this call is recursive, so its stack has no bound", "write it as a loop");
        }
        let Function { result, is_built_in, ref parameters, ref body, .. } =
            self.program.functions[id];
        let (parameters, body) = (parameters.clone(), body.clone().unwrap_or_default());
        let (exit, result) =
            (self.flat.new_label(), (result != Type::Void).then(|| self.slot(sym::EMPTY, result)));
        let frame = Frame {
            usage: self.usage_of(id),
            is_built_in,
            exit: Some((exit, result)),
            ..Frame::default()
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        self.callers.push(id);

        parameters
            .into_iter()
            .zip(arguments)
            .for_each(|(parameter, value)| self.pass(parameter, value));
        // For one that ends with no `return`.
        result.into_iter().for_each(|slot| self.clear(slot));
        self.frame.usage.clone().skippable.iter().try_for_each(|&it| self.declare(it, None))?;
        self.with_gotos(|this| this.statements(&body))?;
        self.flat.steps.pop_if(|last| matches!(last.kind, StepKind::Jump(to) if to == exit));
        self.land(exit);

        self.callers.pop();
        self.frame = outer;
        Ok(result.map(|slot| self.content(slot)).unwrap_or_else(|| self.nothing()))
    }

    fn pass(&mut self, parameter: Id<crate::ir::Variable>, value: Operand) {
        let usage = &self.frame.usage;
        if !usage.changed.contains(&parameter) && !usage.addressed.contains(&parameter) {
            self.frame.bindings.insert(parameter, Binding::Alias(value));
            return;
        }
        match self.binding(parameter) {
            Binding::Slot(slot) => self.fill(slot, value),
            // A kernel's own parameter is its memory.
            Binding::Memory(memory) if self.flat.memories[memory].argument.is_some() => {}
            Binding::Memory(memory) => {
                let mut whole = self.whole(memory, self.program.variables[parameter].object.ty);
                whole.initialises = true;
                self.write(Place::Through(whole), value);
            }
            Binding::Alias(_) => unreachable!("it is bound once"),
        }
    }
}
