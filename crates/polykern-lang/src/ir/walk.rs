//! Going through statements and expressions.

use super::{Expr, ExprKind, Id, Program, Statement, StatementKind};

#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Statement(&'a Statement),
    Expr(Id<Expr>),
}

impl Program {
    /// Shows `visit` what lies right inside `node`.
    pub(crate) fn children<'a>(&'a self, node: Node<'a>, visit: &mut impl FnMut(Node<'a>)) {
        let (exprs, blocks): (&[&[Id<Expr>]], &[&'a [Statement]]) = match node {
            Node::Expr(id) => match &self[id].kind {
                ExprKind::Integer(_)
                | ExprKind::Float(_)
                | ExprKind::Variable(_)
                | ExprKind::Grid => return,
                ExprKind::Field(inner, _)
                | ExprKind::Lanes(inner, _)
                | ExprKind::Load(inner)
                | ExprKind::Address(inner)
                | ExprKind::Decay(inner)
                | ExprKind::Step { place: inner, .. }
                | ExprKind::Convert(inner)
                | ExprKind::Bitcast(inner)
                | ExprKind::Splat(inner)
                | ExprKind::Variant(_, inner)
                | ExprKind::Negate(inner)
                | ExprKind::Complement(inner) => return visit(Node::Expr(*inner)),
                ExprKind::Element(pointer, index) => (&[&[*pointer], index.as_slice()], &[]),
                ExprKind::Assign(left, right) | ExprKind::Binary(_, left, right) => {
                    (&[&[*left, *right]], &[])
                }
                ExprKind::Conditional(parts) => (&[parts], &[]),
                ExprKind::Compose(parts)
                | ExprKind::Sequence(parts)
                | ExprKind::Call(_, parts)
                | ExprKind::Native(_, parts) => (&[parts], &[]),
                ExprKind::Block(block, value) => (&[value.as_slice()], &[block]),
            },
            Node::Statement(statement) => match &statement.kind {
                StatementKind::Declare(_, value)
                | StatementKind::Case(value)
                | StatementKind::Return(value) => (&[value.as_slice()], &[]),
                StatementKind::Expr(expr) => return visit(Node::Expr(*expr)),
                StatementKind::Block(block) => (&[], &[block]),
                StatementKind::If(condition, yes, no) => (&[&[*condition]], &[yes, no]),
                StatementKind::Loop(it) => {
                    (&[it.condition.as_slice(), it.step.as_slice()], &[&it.start, &it.body])
                }
                StatementKind::Switch(value, body) => (&[&[*value]], &[body]),
                StatementKind::Asm(asm) => {
                    return asm
                        .outputs
                        .iter()
                        .chain(&asm.inputs)
                        .for_each(|it| visit(Node::Expr(it.1)));
                }
                StatementKind::Label(_)
                | StatementKind::Goto(_)
                | StatementKind::Break
                | StatementKind::Continue => return,
            },
        };
        exprs.iter().copied().flatten().for_each(|&expr| visit(Node::Expr(expr)));
        blocks.iter().copied().flatten().for_each(|statement| visit(Node::Statement(statement)));
    }

    /// Shows `visit` a node, and then all that it holds.
    pub(crate) fn walk<'a>(&'a self, node: Node<'a>, visit: &mut impl FnMut(Node<'a>)) {
        visit(node);
        self.children(node, &mut |child| self.walk(child, visit));
    }

    /// Whether evaluating it twice does no more than once.
    pub(crate) fn is_pure(&self, expr: Id<Expr>) -> bool {
        let mut is_pure = match self[expr].kind {
            ExprKind::Assign(..) | ExprKind::Step { .. } | ExprKind::Block(..) => false,
            ExprKind::Call(function, _) => self.functions[function].is_pure,
            ExprKind::Native(..) => false,
            ExprKind::Load(place) => self[place].place.is_none_or(|it| !it.is_volatile),
            _ => true,
        };
        self.children(Node::Expr(expr), &mut |child| {
            is_pure = is_pure && matches!(child, Node::Expr(child) if self.is_pure(child));
        });
        is_pure
    }
}
