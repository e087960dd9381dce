//! What flattening keeps track of, and where it starts.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::Flows;
use super::{ExprId, Flat, Label, Memory, Pointer, Step, StepKind, Steps};
use crate::ir::{
    ExprKind, Function, Id, Node, Object, Program, Shape, Space, StatementKind, Type, Variable,
};
use crate::messages::Message;
use crate::span::Span;
use crate::symbol::{Symbol, sym};
use crate::{Session, Target, limits};

/// The error says why the kernel has no safe form.
pub(super) type Lowered<T = ()> = Result<T, Box<Message>>;

/// What a kernel is flattened for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    SafeForm,
    /// Built-in functions are inlined too, and a pointer that is kept is its address, with no origin.
    Instructions,
}

pub(super) struct Lowering<'a> {
    pub(super) program: &'a mut Program,
    pub(super) session: &'a Session,
    pub(super) target: &'a Target,
    purpose: Purpose,
    /// Its steps are those of the block that is being made.
    pub(super) flat: Flat,
    pub(super) frame: Frame,
    /// The functions that are being inlined.
    pub(super) callers: Vec<Id<Function>>,
    pub(super) flows: Flows,
    /// The latest place in the user's text.
    pub(super) span: Span,
    pub(super) jumped_to: FxHashSet<Label>,
    pub(super) accesses: usize,
    /// All uses of a function share the memory of its variables.
    memories: FxHashMap<Id<Variable>, usize>,
    usages: FxHashMap<Id<Function>, Rc<Usage>>,
    depth: usize,
    nodes: usize,
}

/// One use of a function.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) usage: Rc<Usage>,
    pub(super) is_built_in: bool,
    pub(super) bindings: FxHashMap<Id<Variable>, Binding>,
    pub(super) exit: Option<(Label, Option<Slot>)>,
    pub(super) labels: FxHashMap<Symbol, Label>,
    pub(super) breaks: Vec<Label>,
    pub(super) continues: Vec<Label>,
    pub(super) cases: Vec<(Option<ExprId>, Label)>,
    /// The place that is being assigned, and what it has become if its old value was read.
    pub(super) assigned: Option<(ExprId, Option<super::places::Place>)>,
}

/// What a function does with its variables.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) changed: FxHashSet<Id<Variable>>,
    pub(super) addressed: FxHashSet<Id<Variable>>,
    /// Those whose declarations a jump may pass.
    pub(super) skippable: Vec<Id<Variable>>,
}

#[derive(Clone, Copy)]
pub(super) enum Binding {
    Slot(Slot),
    /// It never changes.
    Alias(Operand),
    Memory(usize),
}

/// Variables that hold a value.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Value(Id<Variable>),
    Pointer([Id<Variable>; 2]),
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Value(ExprId),
    Pointer(Pointer),
}

pub(crate) fn flatten(
    program: &mut Program,
    session: &Session,
    target: &Target,
    kernel: Id<Function>,
    purpose: Purpose,
) -> Result<Flat, Box<Message>> {
    let span = program.functions[kernel].span;
    let flat = Flat {
        kernel,
        parameters: Vec::new(),
        variables: Vec::new(),
        set_once: FxHashSet::default(),
        memories: Vec::new(),
        steps: Vec::new(),
        may_misalign: false,
        labels: 0,
    };
    let mut lowering = Lowering {
        program,
        session,
        target,
        purpose,
        flat,
        frame: Frame::default(),
        callers: Vec::new(),
        flows: Flows::default(),
        span,
        jumped_to: FxHashSet::default(),
        accesses: 0,
        memories: FxHashMap::default(),
        usages: FxHashMap::default(),
        depth: 0,
        nodes: 0,
    };
    let parameters = lowering.program.functions[kernel].parameters.clone();
    let arguments =
        parameters.into_iter().map(|it| lowering.parameter(it)).collect::<Lowered<_>>()?;
    lowering.inline(kernel, arguments)?;
    if purpose == Purpose::SafeForm {
        lowering.find_origins()?;
    }
    Ok(lowering.flat)
}

impl Lowering<'_> {
    pub(super) fn is_for_instructions(&self) -> bool {
        self.purpose == Purpose::Instructions
    }

    fn parameter(&mut self, original: Id<Variable>) -> Lowered<Operand> {
        let Variable { object, span, .. } = self.program.variables[original];
        if matches!(object.ty, Type::Image(shape, _) if !matches!(shape, Shape::Plane | Shape::Volume))
            && !self.is_for_instructions()
        {
            self.span = span;
            return self
                .refuse("only an image of two or three sides can be passed", "use a buffer");
        }
        let (variable, argument) = (self.copy_of(original), Some(self.flat.parameters.len()));
        self.flat.parameters.push(variable);
        let Some(pointee) = self.program.types.pointee(object.ty) else {
            if self.usage_of(self.flat.kernel).addressed.contains(&original) {
                let memory = Memory { argument, ..self.describe(variable, object) };
                self.memories.insert(original, self.flat.memories.len());
                self.flat.memories.push(memory);
            }
            return Ok(Operand::Value(self.program.read(variable)));
        };
        let memory = Memory {
            argument,
            is_passed: true,
            element: pointee.ty,
            ..self.describe(variable, pointee)
        };
        self.flat.memories.push(memory);
        Ok(Operand::Pointer(self.start_of(self.flat.memories.len() - 1)))
    }

    fn copy_of(&mut self, original: Id<Variable>) -> Id<Variable> {
        let mut variable = Variable { value: None, ..self.program.variables[original].clone() };
        variable.object.qualifiers.is_const = false;
        variable.object.qualifiers.is_volatile &= variable.object.qualifiers.space == Space::Local;
        self.program.variables.add(variable)
    }

    fn describe(&self, variable: Id<Variable>, Object { ty, qualifiers }: Object) -> Memory {
        Memory {
            variable,
            argument: None,
            is_passed: false,
            element: self.program.types.innermost(ty),
            space: qualifiers.space,
            is_const: qualifiers.is_const || qualifiers.space == Space::Constant,
            is_written: false,
        }
    }

    pub(super) fn memory_of(&mut self, original: Id<Variable>) -> usize {
        if let Some(&known) = self.memories.get(&original) {
            return known;
        }
        let Variable { object, is_static, .. } = self.program.variables[original];
        let variable = if is_static { original } else { self.copy_of(original) };
        self.flat.variables.extend((!is_static).then_some(variable));
        self.flat.memories.push(self.describe(variable, object));
        self.memories.insert(original, self.flat.memories.len() - 1);
        self.flat.memories.len() - 1
    }

    pub(super) fn start_of(&mut self, memory: usize) -> Pointer {
        let origin = self.program.integer(memory as u64 + 1, Type::UINT);
        Pointer { origin, offset: self.program.zero(Type::SIZE) }
    }

    pub(super) fn usage_of(&mut self, function: Id<Function>) -> Rc<Usage> {
        let program = &*self.program;
        self.usages.entry(function).or_insert_with(|| Rc::new(Usage::of(program, function))).clone()
    }

    pub(super) fn binding(&mut self, original: Id<Variable>) -> Binding {
        if let Some(&known) = self.frame.bindings.get(&original) {
            return known;
        }
        let Variable { name, object: Object { ty, qualifiers }, .. } =
            self.program.variables[original];
        let is_memory = qualifiers.space != Space::Private
            || matches!(ty, Type::Array(_))
            || self.frame.usage.addressed.contains(&original);
        let binding = match is_memory {
            true => Binding::Memory(self.memory_of(original)),
            false => Binding::Slot(self.slot(name, ty)),
        };
        *self.frame.bindings.entry(original).or_insert(binding)
    }

    pub(super) fn variable(&mut self, name: Symbol, ty: Type) -> Id<Variable> {
        let variable = self.program.new_variable(name, Object::private(ty));
        self.flat.variables.push(variable);
        variable
    }

    /// For one step to set.
    pub(super) fn temporary(&mut self, ty: Type) -> Id<Variable> {
        let variable = self.variable(sym::EMPTY, ty);
        self.flat.set_once.insert(variable);
        variable
    }

    pub(super) fn slot(&mut self, name: Symbol, ty: Type) -> Slot {
        match ty.is_pointer() {
            true => Slot::Pointer([
                self.variable(sym::EMPTY, Type::UINT),
                self.variable(name, Type::SIZE),
            ]),
            false => Slot::Value(self.variable(name, ty)),
        }
    }

    pub(super) fn push(&mut self, kind: StepKind) {
        self.flat.steps.push(Step { kind, span: self.span });
    }

    pub(super) fn set(&mut self, variable: Id<Variable>, value: ExprId) {
        if self.program.variable_read(value) != Some(variable) {
            let place = self.program.place_of(variable);
            self.push(StepKind::Set(place, value));
        }
    }

    /// The value as it is now.
    pub(super) fn saved(&mut self, value: ExprId) -> ExprId {
        if matches!(self.program[value].kind, ExprKind::Integer(_) | ExprKind::Float(_)) {
            return value;
        }
        let temporary = self.temporary(self.program[value].ty);
        self.set(temporary, value);
        self.program.read(temporary)
    }

    /// A constant or a variable. No other expression stands in two places, as proofs mark them.
    pub(super) fn simple(&mut self, value: ExprId) -> ExprId {
        if self.program.variable_read(value).is_some() { value } else { self.saved(value) }
    }

    /// The steps that `lower` makes, by themselves.
    pub(super) fn apart<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<(Steps, T)> {
        let outer = std::mem::take(&mut self.flat.steps);
        let lowered = lower(self)?;
        Ok((std::mem::replace(&mut self.flat.steps, outer), lowered))
    }

    /// Lowers a node of the source, within the limits.
    pub(super) fn at<T>(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let outer = self.span;
        self.span = if self.frame.is_built_in || span == Span::default() { outer } else { span };
        (self.depth, self.nodes) = (self.depth + 1, self.nodes + 1);
        if self.depth > 2 * limits::CHAIN || self.nodes > limits::INLINED {
            let limit = format!(
                "with its calls inlined, the kernel is over the limit of {} operations, or of {} inside each other",
                limits::INLINED,
                2 * limits::CHAIN
            );
            return self.refuse(&limit, "split it");
        }
        let lowered = lower(self);
        (self.depth, self.span) = (self.depth - 1, outer);
        lowered
    }

    pub(super) fn refuse<T>(&self, reason: &str, way_out: &str) -> Lowered<T> {
        Err(Box::new(Message::error(self.span, reason).help(way_out)))
    }
}

impl Usage {
    fn of(program: &Program, function: Id<Function>) -> Self {
        let (mut usage, mut declared, mut has_gotos) = (Self::default(), Vec::new(), false);
        let declaration = |node: Node<'_>| match node {
            Node::Statement(it) => {
                if let StatementKind::Declare(id, _) = it.kind {
                    Some(id)
                } else {
                    None
                }
            }
            Node::Expr(_) => None,
        };
        let mut note = |node: Node<'_>| match node {
            Node::Expr(expr) => match program[expr].kind {
                ExprKind::Assign(place, _) | ExprKind::Step { place, .. } => {
                    usage.changed.extend(program.root(place))
                }
                ExprKind::Address(place) | ExprKind::Decay(place) => {
                    usage.addressed.extend(program.root(place))
                }
                _ => {}
            },
            Node::Statement(statement) => match statement.kind {
                StatementKind::Goto(_) => has_gotos = true,
                StatementKind::Switch(..) => {
                    program.walk(node, &mut |it| usage.skippable.extend(declaration(it)))
                }
                _ => declared.extend(declaration(node)),
            },
        };
        for statement in program.functions[function].body.iter().flatten() {
            program.walk(Node::Statement(statement), &mut note);
        }
        if has_gotos {
            usage.skippable = declared;
        }
        usage.changed.extend(&usage.skippable);
        usage
    }
}
