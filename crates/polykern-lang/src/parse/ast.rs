//! The text's structure, with no meaning attached.

use crate::ir::{BinaryOp, Scalar};
use crate::span::Span;
use crate::symbol::Symbol;

#[derive(Clone, Copy)]
pub(crate) struct Name {
    pub(crate) symbol: Symbol,
    pub(crate) span: Span,
}

pub(crate) enum Item {
    Declaration(Declaration),
    Function(Box<Function>),
}

pub(crate) struct Function {
    pub(crate) specifiers: Specifiers,
    pub(crate) declarator: Declarator,
    pub(crate) body: Vec<Statement>,
}

pub(crate) enum Declaration {
    Names(Box<Specifiers>, Vec<(Declarator, Option<Initializer>)>),
    StaticAssert(Box<Expr>, Option<Box<Expr>>),
}

/// The words before the first declarator.
pub(crate) struct Specifiers {
    pub(crate) span: Span,
    pub(crate) base: Base,
    /// Storage classes, qualifiers, `inline` and `__kernel`.
    pub(crate) words: Vec<Name>,
    pub(crate) attributes: Vec<Attribute>,
}

pub(crate) enum Base {
    Void,
    Scalar(Scalar),
    LongLong { is_signed: bool },
    Named(Name),
    Record(Box<Record>),
    Enum(Option<Name>, Option<Vec<(Name, Option<Expr>)>>),
    TypeOf(Box<Expr>),
}

pub(crate) struct Record {
    pub(crate) span: Span,
    pub(crate) is_union: bool,
    pub(crate) tag: Option<Name>,
    pub(crate) fields: Option<Vec<Declaration>>,
    pub(crate) attributes: Vec<Attribute>,
    /// The most alignment that `#pragma pack` leaves a field.
    pub(crate) packing: Option<u64>,
}

pub(crate) struct Attribute {
    pub(crate) name: Name,
    pub(crate) arguments: Vec<Expr>,
}

pub(crate) struct Declarator {
    pub(crate) span: Span,
    pub(crate) name: Option<Name>,
    /// From the specifiers' type to the name's.
    pub(crate) derived: Vec<Derived>,
    pub(crate) attributes: Vec<Attribute>,
}

pub(crate) enum Derived {
    Pointer(Vec<Name>),
    Array(Option<Expr>),
    Function(Vec<TypeName>),
}

/// A type or a parameter.
pub(crate) struct TypeName {
    pub(crate) specifiers: Specifiers,
    pub(crate) declarator: Declarator,
}

pub(crate) enum Initializer {
    Value(Expr),
    List(Vec<(Vec<Designator>, Initializer)>, Span),
}

pub(crate) enum Designator {
    Field(Name),
    Index(Expr),
}

pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
}

pub(crate) enum ExprKind {
    Name(Symbol),
    Number(Symbol),
    Character(Symbol),
    String(Vec<Symbol>),
    /// An operand of `sizeof`, of an attribute or of a compiler's built-in.
    Type(Box<TypeName>),
    /// Also `sizeof` and its kin.
    Prefix(Symbol, Box<Expr>),
    Postfix(Symbol, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    Assign(Option<BinaryOp>, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    Comma(Vec<Expr>),
    Cast(Box<TypeName>, Box<Expr>),
    /// `(float4)(a, b)`.
    Vector(Box<TypeName>, Vec<Expr>),
    /// `(struct S){a, b}`.
    Compound(Box<TypeName>, Box<Initializer>),
    Call(Name, Vec<Expr>),
    Index(Box<[Expr; 2]>),
    Member(Box<Expr>, Name),
    /// `({ ...; value; })`.
    Block(Vec<Statement>),
}

pub(crate) struct Statement {
    pub(crate) kind: StatementKind,
    pub(crate) span: Span,
}

pub(crate) enum StatementKind {
    Declaration(Declaration),
    Expr(Expr),
    Block(Vec<Statement>),
    If(Expr, Box<Statement>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    Switch(Expr, Box<Statement>),
    /// Labels, and the statement that they lead to.
    Labelled(Vec<Label>, Box<Statement>),
    Goto(Name),
    Break,
    Continue,
    Return(Option<Expr>),
    Asm(Box<Asm>),
}

pub(crate) enum Label {
    Named(Name),
    Case(Expr),
    Default(Span),
}

pub(crate) struct Loop {
    pub(crate) start: Option<Statement>,
    pub(crate) condition: Option<Expr>,
    pub(crate) step: Option<Expr>,
    pub(crate) body: Statement,
    /// Whether it is a `do`.
    pub(crate) tests_last: bool,
    /// A hint, perhaps with a count.
    pub(crate) unroll: Option<Option<Expr>>,
}

pub(crate) struct Asm {
    pub(crate) is_volatile: bool,
    pub(crate) text: Expr,
    /// Each with its constraint.
    pub(crate) outputs: Vec<(Expr, Expr)>,
    pub(crate) inputs: Vec<(Expr, Expr)>,
    pub(crate) clobbers: Vec<Expr>,
}
