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
        let statement = match node {
            Node::Statement(statement) => statement,
            Node::Expr(id) => return self.parts(id, visit),
        };
        let (exprs, blocks): ([Option<Id<Expr>>; 2], [&'a [Statement]; 2]) = match &statement.kind {
            StatementKind::Declare(_, value)
            | StatementKind::Case(value)
            | StatementKind::Return(value) => ([*value, None], [&[], &[]]),
            StatementKind::Expr(expr) => return visit(Node::Expr(*expr)),
            StatementKind::Block(block) => ([None; 2], [block, &[]]),
            StatementKind::If(condition, yes, no) => ([Some(*condition), None], [yes, no]),
            StatementKind::Loop(it) => ([it.condition, it.step], [&it.start, &it.body]),
            StatementKind::Switch(value, body) => ([Some(*value), None], [body, &[]]),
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
        };
        exprs.into_iter().flatten().for_each(|expr| visit(Node::Expr(expr)));
        blocks.into_iter().flatten().for_each(|statement| visit(Node::Statement(statement)));
    }

    fn parts<'a>(&'a self, expr: Id<Expr>, visit: &mut impl FnMut(Node<'a>)) {
        let parts: &[Id<Expr>] = match &self[expr].kind {
            ExprKind::Integer(_) | ExprKind::Float(_) | ExprKind::Variable(_) | ExprKind::Grid => {
                &[]
            }
            ExprKind::Element(inner, None)
            | ExprKind::Field(inner, _)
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
            | ExprKind::Complement(inner) => &[*inner],
            ExprKind::Element(left, Some(right))
            | ExprKind::Assign(left, right)
            | ExprKind::Binary(_, left, right) => &[*left, *right],
            ExprKind::Conditional(parts) => parts,
            ExprKind::Compose(parts)
            | ExprKind::Sequence(parts)
            | ExprKind::Fail(parts)
            | ExprKind::Call(_, parts)
            | ExprKind::Native(_, parts) => parts,
            ExprKind::Block(block, value) => {
                block.iter().for_each(|statement| visit(Node::Statement(statement)));
                value.as_slice()
            }
        };
        parts.iter().for_each(|&part| visit(Node::Expr(part)));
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
            ExprKind::Native(..) | ExprKind::Fail(_) => false,
            ExprKind::Load(place) => self[place].place.is_none_or(|it| !it.is_volatile),
            _ => true,
        };
        self.children(Node::Expr(expr), &mut |child| {
            is_pure = is_pure && matches!(child, Node::Expr(child) if self.is_pure(child));
        });
        is_pure
    }
}
