//! A checked program: every conversion is a node, every struct has its layout, and every built-in
//! is a function like the user's, or the target's own.

mod arena;
mod build;
mod scalar;
mod types;
mod walk;

pub(crate) use self::arena::{Arena, Id};
pub(crate) use self::scalar::{BinaryOp, Scalar, half_bits};
pub(crate) use self::types::{
    Field, Layout, Object, Qualifiers, Record, Shape, Space, Type, Types,
};
pub(crate) use self::walk::Node;
use crate::span::Span;
use crate::symbol::Symbol;

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) types: Types,
    pub(crate) functions: Arena<Function>,
    pub(crate) variables: Arena<Variable>,
    pub(crate) exprs: Arena<Expr>,
    /// Whether a pointer with no address space is given one that has one, as in OpenCL C 2.0.
    pub(crate) is_generic: bool,
    /// One for each [`Helper`], if it was checked for safe forms.
    pub(crate) helpers: Vec<Id<Function>>,
}

/// A function of the library that safe forms are built with.
#[derive(Clone, Copy)]
pub(crate) enum Helper {
    Report,
    Anyone,
    ActiveLanes,
    Effect,
    LocalId,
    GroupItems,
    Barrier,
}

impl Helper {
    pub(crate) const NAMES: [&str; 7] = [
        "pk_report",
        "pk_anyone",
        "pk_active_lanes",
        "pk_effect",
        "pk_local_id",
        "pk_group_items",
        "barrier",
    ];
}

pub(crate) struct Function {
    pub(crate) name: Symbol,
    pub(crate) span: Span,
    pub(crate) parameters: Vec<Id<Variable>>,
    pub(crate) result: Type,
    /// `None` if it is only declared.
    pub(crate) body: Option<Block>,
    /// The variables that no statement declares: local memory, and its expressions' temporaries.
    pub(crate) outermost: Vec<Id<Variable>>,
    pub(crate) is_built_in: bool,
    /// Whether a safe form takes this built-in's body in, though it has no pointer.
    pub(crate) is_open: bool,
    /// Whether a second call with the same arguments does nothing more.
    pub(crate) is_pure: bool,
    pub(crate) has_labels: bool,
    /// Whether it must be inlined, or must not.
    pub(crate) inlines: Option<bool>,
    /// Whether each operator on integers has a result in it, whatever the operands.
    pub(crate) wraps: bool,
    pub(crate) kernel: Option<Kernel>,
}

#[derive(Clone, Default)]
pub(crate) struct Kernel {
    pub(crate) group_size: Option<[u64; 3]>,
    /// The most work items in a group, and perhaps the fewest groups on a multiprocessor.
    pub(crate) launch_bounds: Vec<u64>,
    /// Its other attributes, as OpenCL C spells them.
    pub(crate) hints: Vec<String>,
}

impl Kernel {
    /// The arguments of CUDA's `__launch_bounds__`.
    pub(crate) fn bounds(&self) -> Vec<u64> {
        let items = self.group_size.map(|sides| sides.iter().product());
        items
            .or(self.launch_bounds.first().copied())
            .into_iter()
            .chain(self.launch_bounds.get(1).copied())
            .collect()
    }
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub(crate) name: Symbol,
    pub(crate) span: Span,
    pub(crate) object: Object,
    /// More than its type's own.
    pub(crate) align: Option<u64>,
    pub(crate) is_restrict: bool,
    /// Whether there is one for the whole program.
    pub(crate) is_static: bool,
    /// The start of a static, or the value of a constant.
    pub(crate) value: Option<Id<Expr>>,
    /// A kernel's parameter's type as it was written, and whether that ends in an enum.
    pub(crate) spelling: Option<(String, bool)>,
}

pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) ty: Type,
    /// Present if it names memory, which a [`Load`](ExprKind::Load) reads.
    pub(crate) place: Option<Qualifiers>,
    pub(crate) span: Span,
}

#[derive(Clone)]
pub(crate) enum ExprKind {
    /// Also an address, or a sampler's `CLK_` bits.
    Integer(u64),
    Float(f64),

    Variable(Id<Variable>),
    /// An element from a pointer on. With no index, the first.
    Element(Id<Expr>, Option<Id<Expr>>),
    /// Of a place or of a value, and then the same itself.
    Field(Id<Expr>, usize),
    Lanes(Id<Expr>, Vec<u8>),

    Load(Id<Expr>),
    Address(Id<Expr>),
    /// The address of an array's first element.
    Decay(Id<Expr>),
    Assign(Id<Expr>, Id<Expr>),
    /// `++` or `--` on a scalar or a pointer.
    Step {
        place: Id<Expr>,
        is_up: bool,
        gives_old: bool,
    },

    /// Between scalars and pointers, or to `void`. A float that becomes an integer is in range.
    Convert(Id<Expr>),
    Bitcast(Id<Expr>),
    Splat(Id<Expr>),
    /// A vector's lanes, or the first parts of an array or a struct. The rest is zero.
    Compose(Vec<Id<Expr>>),
    /// A union with one of its fields.
    Variant(usize, Id<Expr>),

    Negate(Id<Expr>),
    Complement(Id<Expr>),
    /// On operands of one type, or on a pointer and an integer. A shift's count is in range, and
    /// only scalars have `&&` and `||`.
    Binary(BinaryOp, Id<Expr>, Id<Expr>),
    /// On a scalar.
    Conditional([Id<Expr>; 3]),
    Sequence(Vec<Id<Expr>>),
    /// Statements, and then a value. No jump leaves it.
    Block(Block, Option<Id<Expr>>),

    Call(Id<Function>, Vec<Id<Expr>>),
    /// The name of a function of the target's, or an expression with `$0` for the first argument.
    Native(Symbol, Vec<Id<Expr>>),
    /// What a CUDA kernel is told of its grid.
    Grid,
    /// A fault that the library has found: its kind, an index, a length, and perhaps an image.
    Fail(Vec<Id<Expr>>),
}

pub(crate) type Block = Vec<Statement>;

#[derive(Clone)]
pub(crate) struct Statement {
    pub(crate) kind: StatementKind,
    pub(crate) span: Span,
}

#[derive(Clone)]
pub(crate) enum StatementKind {
    Declare(Id<Variable>, Option<Id<Expr>>),
    Expr(Id<Expr>),
    Block(Block),
    If(Id<Expr>, Block, Block),
    Loop(Box<Loop>),
    Switch(Id<Expr>, Block),
    /// With no value, `default`.
    Case(Option<Id<Expr>>),
    Label(Symbol),
    Goto(Symbol),
    Break,
    Continue,
    Return(Option<Id<Expr>>),
    Asm(Box<Asm>),
}

#[derive(Clone)]
pub(crate) struct Loop {
    pub(crate) start: Block,
    pub(crate) condition: Option<Id<Expr>>,
    pub(crate) step: Option<Id<Expr>>,
    pub(crate) body: Block,
    pub(crate) tests_last: bool,
    /// A hint, perhaps with a count.
    pub(crate) unroll: Option<Option<u64>>,
}

/// Inline PTX.
#[derive(Clone)]
pub(crate) struct Asm {
    pub(crate) is_volatile: bool,
    pub(crate) text: Vec<u8>,
    /// Each with its constraint.
    pub(crate) outputs: Vec<(Vec<u8>, Id<Expr>)>,
    pub(crate) inputs: Vec<(Vec<u8>, Id<Expr>)>,
    pub(crate) clobbers: Vec<Vec<u8>>,
}

impl std::ops::Index<Id<Expr>> for Program {
    type Output = Expr;

    fn index(&self, id: Id<Expr>) -> &Expr {
        &self.exprs[id]
    }
}

/// `bytes` as a C string literal.
pub(crate) fn string_literal(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        // Two question marks could start a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}
