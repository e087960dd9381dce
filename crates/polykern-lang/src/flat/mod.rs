//! One kernel with all its calls inlined, as simple steps.
//!
//! What is left of expressions has no effect and reads only plain variables. A pointer is two
//! integers, and each access through one is a step of its own.

mod calls;
mod expressions;
mod gotos;
mod lowering;
mod origins;
mod places;
mod statements;

use polykern_core::Problem;
use rustc_hash::FxHashSet;

pub(crate) use self::lowering::{Purpose, flatten};
use crate::ir::{Expr, Function, Id, Program, Space, Type, Types, Variable};
use crate::span::Span;

type ExprId = Id<Expr>;

pub(crate) struct Flat {
    pub(crate) kernel: Id<Function>,
    pub(crate) parameters: Vec<Id<Variable>>,
    /// All the others that are not static.
    pub(crate) variables: Vec<Id<Variable>>,
    /// Those that one step sets, ahead of all their uses.
    pub(crate) set_once: FxHashSet<Id<Variable>>,
    pub(crate) memories: Vec<Memory>,
    pub(crate) steps: Steps,
    /// Whether any pointer is given a type that needs more alignment than it had.
    pub(crate) may_misalign: bool,
    labels: u32,
}

/// What a pointer can point into.
pub(crate) struct Memory {
    /// It is the memory, or if it [is passed](Self::is_passed), points to it.
    pub(crate) variable: Id<Variable>,
    pub(crate) argument: Option<usize>,
    /// Whether its length is the launch's.
    pub(crate) is_passed: bool,
    /// What its length counts.
    pub(crate) element: Type,
    /// As the source has it.
    pub(crate) space: Space,
    pub(crate) is_const: bool,
    pub(crate) is_written: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    /// A `uint`: the memory's index plus 1, or 0 for none.
    pub(crate) origin: ExprId,
    /// A `ulong` of bytes, which wraps.
    pub(crate) offset: ExprId,
}

/// A place that is reached through a pointer. Its expressions are constants and variables.
#[derive(Clone)]
pub(crate) struct Access {
    pub(crate) id: usize,
    pub(crate) pointer: Pointer,
    /// What the pointer points to.
    pub(crate) root: Type,
    pub(crate) path: Vec<Part>,
    /// What the path leads to.
    pub(crate) ty: Type,
    pub(crate) space: Space,
    pub(crate) is_volatile: bool,
    /// Whether it gives a variable its first value, which a constant needs too.
    pub(crate) initialises: bool,
    /// The memories that it may lie in.
    pub(crate) origins: Vec<usize>,
}

#[derive(Clone)]
pub(crate) enum Part {
    /// From the pointer on. It can only come first.
    Offset(ExprId),
    Element(ExprId),
    Field(usize),
    Lanes(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub(crate) u32);

pub(crate) type Steps = Vec<Step>;

pub(crate) struct Step {
    pub(crate) kind: StepKind,
    /// In the user's text.
    pub(crate) span: Span,
}

pub(crate) enum StepKind {
    /// A variable, or a part of one.
    Set(ExprId, ExprId),
    /// Every byte of a variable becomes zero.
    Clear(Id<Variable>),
    Load(Id<Variable>, Box<Access>),
    Store(Box<Access>, ExprId),
    /// A pointer as a `ulong`. A test needs only to know whether that is zero.
    Address {
        result: Id<Variable>,
        of: Box<Access>,
        is_test: bool,
    },
    /// A `/` or `%` of two integers, whose divisor may be 0 or -1.
    Divide(Id<Variable>, ExprId),
    Call(Box<Call>),
    Fail {
        problem: Problem,
        index: ExprId,
        len: ExprId,
        image: Option<Id<Variable>>,
    },
    /// Whether the condition holds for any work item of the group. All of them take part.
    Vote(Id<Variable>, ExprId),
    If(ExprId, Steps, Steps),
    /// Only a jump ends it. The label is its name, and stands nowhere.
    Loop {
        name: Label,
        body: Steps,
        unroll: Option<Option<u64>>,
    },
    /// To a label further on, in this block or in one around it.
    Jump(Label),
    Label(Label),
}

/// A built-in function that has an effect.
pub(crate) struct Call {
    pub(crate) result: Option<Id<Variable>>,
    /// If it takes a pointer, that argument is a null that stands for `access`.
    pub(crate) expr: ExprId,
    pub(crate) access: Option<Access>,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Effect,
    Atomic,
    Barrier,
    /// The whole group combines its first arguments. Its scratch has an element for each.
    Combine(Identity),
    /// The whole group gets one's first argument, through one element of scratch.
    Broadcast,
    /// Within a sub-group. The last argument names the lanes that take part.
    Shuffle,
    /// Marks a copy that each work item has a share in.
    SharedCopy,
}

/// The value that changes nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity {
    Zero,
    Lowest,
    Highest,
}

/// Bytes that must lie inside a memory, or inside an array that is a field.
pub(crate) struct Extent {
    /// Each index, with the bytes that it steps by.
    pub(crate) indices: Vec<(ExprId, u64)>,
    pub(crate) start: u64,
    pub(crate) size: u64,
    /// The field's name and type. With none, it starts at the pointer.
    pub(crate) field: Option<(String, Type)>,
}

impl Flat {
    pub(crate) fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    /// The labels that have nothing after them.
    pub(crate) fn ends(&self) -> Vec<Label> {
        let label = |step: &Step| if let StepKind::Label(it) = step.kind { Some(it) } else { None };
        self.steps.iter().rev().map_while(label).collect()
    }
}

impl Memory {
    pub(crate) fn element_size(&self, types: &Types) -> u64 {
        types.size(self.element).unwrap_or(1).max(1)
    }

    /// Its elements, unless the launch decides.
    pub(crate) fn len(&self, program: &Program) -> Option<u64> {
        let size = program.types.size(program.variables[self.variable].object.ty).unwrap_or(0);
        (!self.is_passed).then(|| size / self.element_size(&program.types))
    }
}

impl Access {
    /// The one in its memory, and then those in fields.
    pub(crate) fn extents(&self, types: &Types) -> Vec<Extent> {
        let size = |ty| types.size(ty).unwrap_or(0);
        let extent = |field| Extent { indices: Vec::new(), start: 0, size: 0, field };
        let (mut all, mut last, mut ty) = (Vec::new(), extent(None), self.root);
        for (at, part) in self.path.iter().enumerate() {
            match *part {
                Part::Offset(index) => last.indices.push((index, size(ty))),
                Part::Element(index) => {
                    ty = types.array(ty).map_or(ty, |it| it.element);
                    last.indices.push((index, size(ty)));
                }
                Part::Field(index) => {
                    let (fields, is_union) = (types.fields(ty), types.is_union(ty));
                    (last.start, ty) = (last.start + fields[index].offset, fields[index].object.ty);
                    // A union's members overlap, and a last array of one stands for a longer one.
                    let is_open = is_union
                        || index + 1 == fields.len()
                            && types.array(ty).is_some_and(|it| it.len <= Some(1));
                    if !is_open && matches!(self.path.get(at + 1), Some(Part::Element(_))) {
                        let field = (fields[index].name.clone().unwrap_or_default(), ty);
                        let outer = std::mem::replace(&mut last, extent(Some(field)));
                        all.push(Extent { size: size(ty), ..outer });
                    }
                }
                Part::Lanes(_) => {}
            }
        }
        all.push(Extent { size: size(ty), ..last });
        all
    }

    pub(crate) fn has_lanes(&self) -> bool {
        matches!(self.path.last(), Some(Part::Lanes(_)))
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = ExprId> {
        let index = |part: &Part| match *part {
            Part::Offset(index) | Part::Element(index) => Some(index),
            Part::Field(_) | Part::Lanes(_) => None,
        };
        [self.pointer.origin, self.pointer.offset]
            .into_iter()
            .chain(self.path.iter().filter_map(index))
    }
}

impl Step {
    /// Its condition, if it jumps to `exit` unless that holds, and does nothing else.
    pub(crate) fn loop_test(&self, exit: Option<Label>) -> Option<ExprId> {
        let StepKind::If(test, yes, no) = &self.kind else { return None };
        let leaves = matches!(no[..], [Step { kind: StepKind::Jump(to), .. }] if Some(to) == exit);
        (yes.is_empty() && leaves).then_some(*test)
    }

    /// The variable that it sets, in whole or in part.
    pub(crate) fn target(&self, program: &Program) -> Option<Id<Variable>> {
        match self.kind {
            StepKind::Set(place, _) => program.root(place),
            StepKind::Clear(result)
            | StepKind::Load(result, _)
            | StepKind::Address { result, .. }
            | StepKind::Divide(result, _)
            | StepKind::Vote(result, _) => Some(result),
            StepKind::Call(ref call) => call.result,
            _ => None,
        }
    }

    pub(crate) fn access(&self) -> Option<&Access> {
        match &self.kind {
            StepKind::Load(_, access) | StepKind::Store(access, _) => Some(access),
            StepKind::Address { of, .. } => Some(of),
            StepKind::Call(call) => call.access.as_ref(),
            _ => None,
        }
    }

    /// The expressions that it evaluates itself.
    pub(crate) fn operands(&self) -> impl Iterator<Item = ExprId> {
        let own = match self.kind {
            StepKind::Set(_, value)
            | StepKind::Store(_, value)
            | StepKind::Divide(_, value)
            | StepKind::Vote(_, value)
            | StepKind::If(value, ..) => Some(value),
            StepKind::Call(ref call) => Some(call.expr),
            _ => None,
        };
        own.into_iter().chain(self.access().into_iter().flat_map(Access::operands))
    }

    pub(crate) fn blocks(&self) -> [&[Step]; 2] {
        match &self.kind {
            StepKind::If(_, yes, no) => [yes, no],
            StepKind::Loop { body, .. } => [body, &[]],
            _ => [&[], &[]],
        }
    }

    pub(crate) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Steps> {
        let blocks = match &mut self.kind {
            StepKind::If(_, yes, no) => [Some(yes), Some(no)],
            StepKind::Loop { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// Whether the whole group waits in it.
    pub(crate) fn meets(&self) -> bool {
        matches!(self.kind, StepKind::Vote(..)) || self.role().is_some_and(Role::meets)
    }

    pub(crate) fn role(&self) -> Option<Role> {
        if let StepKind::Call(call) = &self.kind { Some(call.role) } else { None }
    }
}

impl Role {
    /// Whether the whole group waits in it.
    pub(crate) fn meets(self) -> bool {
        matches!(self, Self::Barrier | Self::Combine(_) | Self::Broadcast)
    }
}

/// Shows `visit` each step, and then those in it.
pub(crate) fn walk<'a>(steps: &'a [Step], visit: &mut impl FnMut(&'a Step)) {
    for step in steps {
        visit(step);
        step.blocks().into_iter().for_each(|block| walk(block, visit));
    }
}

/// Whether any step passes `test`, at any depth.
pub(crate) fn any_step(steps: &[Step], test: impl Fn(&Step) -> bool) -> bool {
    let mut has_any = false;
    walk(steps, &mut |step| has_any |= test(step));
    has_any
}

pub(crate) fn walk_mut(steps: &mut [Step], visit: &mut impl FnMut(&mut Step)) {
    for step in steps {
        visit(step);
        step.blocks_mut().for_each(|block| walk_mut(block, visit));
    }
}
