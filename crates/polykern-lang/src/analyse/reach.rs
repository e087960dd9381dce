//! The part of a program that its kernels use, and whether the target can run that.

use polykern_core::Access;
use rustc_hash::{FxHashMap, FxHashSet};

use super::writes::{Flows, Holder};
use crate::ir::{
    ExprKind, Function, Id, Node, Program, Scalar, Shape, StatementKind, Type, Variable,
};
use crate::messages::{Checked, Message};
use crate::span::Span;
use crate::{Session, Target};

/// Each list is in the order of the source.
#[derive(Default)]
pub(crate) struct Reach {
    pub(crate) kernels: Vec<Id<Function>>,
    pub(crate) functions: Vec<Id<Function>>,
    pub(crate) statics: Vec<Id<Variable>>,
    /// Those that call each function that is called.
    pub(crate) callers: FxHashMap<Id<Function>, Vec<Id<Function>>>,
    /// The kernels, and the functions that look at the grid or call one that does.
    pub(crate) needs_grid: FxHashSet<Id<Function>>,
    pub(super) written: FxHashSet<Holder>,
}

struct Search<'a> {
    program: &'a Program,
    session: &'a mut Session,
    target: &'a Target,
    reach: Reach,
    flows: Flows<'a>,
    seen_functions: FxHashSet<Id<Function>>,
    seen_statics: FxHashSet<Id<Variable>>,
    grid_users: Vec<Id<Function>>,
    /// One such error says it all.
    is_lacking: bool,
}

impl Reach {
    /// Those that are defined, or the one of them with this name.
    pub(crate) fn kernels(
        program: &Program,
        session: &Session,
        only: Option<&str>,
    ) -> Vec<Id<Function>> {
        let is_wanted = |it: &Function| {
            it.kernel.is_some()
                && it.body.is_some()
                && only.is_none_or(|name| session.names.text(it.name) == name)
        };
        program.functions.ids().filter(|&id| is_wanted(&program.functions[id])).collect()
    }

    pub(crate) fn of(
        program: &Program,
        session: &mut Session,
        target: &Target,
        kernels: Vec<Id<Function>>,
    ) -> Checked<Self> {
        let (seen_functions, seen_statics) =
            (kernels.iter().copied().collect(), FxHashSet::default());
        let reach = Self { functions: kernels.clone(), kernels, ..Self::default() };
        let mut search = Search {
            program,
            session,
            target,
            reach,
            flows: Flows::new(program),
            seen_functions,
            seen_statics,
            grid_users: Vec::new(),
            is_lacking: false,
        };

        let (mut functions, mut statics) = (0, 0);
        while let Some(&function) = search.reach.functions.get(functions) {
            search.function(function);
            functions += 1;
        }
        while let Some(&variable) = search.reach.statics.get(statics) {
            program.variables[variable]
                .value
                .iter()
                .for_each(|&it| program.walk(Node::Expr(it), &mut |node| search.node(node, None)));
            statics += 1;
        }
        let Search { mut reach, mut grid_users, session, flows, .. } = search;
        reach.written = flows.written();
        grid_users.extend(reach.kernels.iter().filter(|_| target.has_grid));
        while let Some(user) = grid_users.pop() {
            if reach.needs_grid.insert(user) {
                grid_users.extend(reach.callers.get(&user).into_iter().flatten());
            }
        }
        reach.functions.sort_by_key(|id| id.index());
        // A literal is made after the variable that points to it.
        reach.statics.sort_by_key(|&id| (points_to_others(program, id), id.index()));
        session.messages.check().map(|()| reach)
    }
}

fn points_to_others(program: &Program, variable: Id<Variable>) -> bool {
    let mut points = false;
    let mut note = |node: Node<'_>| {
        points |=
            matches!(node, Node::Expr(it) if matches!(program[it].kind, ExprKind::Variable(_)));
    };
    program.variables[variable]
        .value
        .iter()
        .for_each(|&it| program.walk(Node::Expr(it), &mut note));
    points
}

impl Search<'_> {
    fn function(&mut self, id: Id<Function>) {
        let (program, function) = (self.program, &self.program.functions[id]);
        for variable in
            function.parameters.iter().chain(&function.outermost).filter(|_| !function.is_built_in)
        {
            self.require(program.variables[*variable].object.ty, program.variables[*variable].span);
        }
        for statement in function.body.iter().flatten() {
            program.walk(Node::Statement(statement), &mut |node| {
                self.node(node, Some(id));
                self.flows.node(node, id);
            });
        }
    }

    fn node(&mut self, node: Node<'_>, inside: Option<Id<Function>>) {
        let program = self.program;
        let expr = match node {
            Node::Expr(expr) => &program[expr],
            Node::Statement(statement) => {
                if let StatementKind::Declare(variable, _) = statement.kind {
                    self.require(program.variables[variable].object.ty, statement.span);
                }
                return;
            }
        };
        if expr.place.is_none() {
            self.require(expr.ty, expr.span);
        }
        match expr.kind {
            ExprKind::Grid => self.grid_users.extend(inside),
            ExprKind::Variable(id)
                if program.variables[id].is_static && self.seen_statics.insert(id) =>
            {
                self.reach.statics.push(id);
                if program.variables[id].value.is_none() {
                    self.undefined(
                        program.variables[id].name,
                        expr.span,
                        program.variables[id].span,
                    );
                }
            }
            ExprKind::Call(callee, _) => {
                self.reach.callers.entry(callee).or_default().extend(inside);
                if self.seen_functions.insert(callee) {
                    self.reach.functions.push(callee);
                    if program.functions[callee].body.is_none() {
                        self.undefined(
                            program.functions[callee].name,
                            expr.span,
                            program.functions[callee].span,
                        );
                    }
                }
            }
            _ => {}
        }
    }

    fn undefined(&mut self, name: crate::symbol::Symbol, used: Span, declared: Span) {
        let message = Message::error(
            used,
            format_args!("`{}` is never defined", self.session.names.text(name)),
        );
        self.session.messages.add(message.related(declared, "it is only declared"));
    }

    fn require(&mut self, ty: Type, span: Span) {
        let (target, types) = (self.target, &self.program.types);
        if target.has_fp64 && target.has_fp16 && target.has_images && target.has_volume_writes {
            return;
        }
        let (lack, help) = match types.innermost(types.pointee(ty).map_or(ty, |it| it.ty)) {
            Type::Number(Scalar::Double, _) if !target.has_fp64 => {
                ("`double`", "a number such as `1.0` is a `double`: write `1.0f`")
            }
            Type::Number(Scalar::Half, _) if !target.has_fp16 && !ty.is_pointer() => {
                ("arithmetic on `half`", "use `vload_half` and `vstore_half`")
            }
            Type::Image(..) if !target.has_images => ("images", "use a buffer"),
            Type::Image(Shape::Volume, Access::WriteOnly) if !target.has_volume_writes => {
                ("writes to 3D images", "use a buffer")
            }
            _ => return,
        };
        if self.session.sources.locate(span).is_some()
            && !std::mem::replace(&mut self.is_lacking, true)
        {
            self.session
                .messages
                .add(Message::error(span, format_args!("this device has no {lack}")).help(help));
        }
    }
}
