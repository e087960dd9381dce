//! The launches that a form is made for. A condition is left to the launch only if it holds for one.
//!
//! They decide nothing about safety: every launch is held against the conditions.

use polykern_core::safety::Input;

use crate::Session;
use crate::flat::{Flat, walk};
use crate::ir::{ExprKind, Node, Program};

/// The launches that a safe form is to serve.
#[derive(Clone, Copy)]
pub enum Launches<'a> {
    /// All. What cannot be proved at compile time is checked in the kernel.
    Any,
    /// Those whose buffers are long enough for their sizes and their grid.
    Typical,
    /// Those that are like the one with these inputs.
    Like(&'a (dyn Fn(Input) -> Option<i64> + Sync)),
}

impl std::fmt::Debug for Launches<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Any => "Any",
            Self::Typical => "Typical",
            Self::Like(_) => "Like(..)",
        })
    }
}

pub(super) enum Sample<'a> {
    /// The size of a group, along each side.
    Typical([i64; 3]),
    Real(&'a (dyn Fn(Input) -> Option<i64> + Sync)),
}

impl<'a> Sample<'a> {
    pub(super) fn all(
        launches: Launches<'a>,
        program: &Program,
        session: &Session,
        flat: &Flat,
    ) -> Vec<Self> {
        match (
            launches,
            program.functions[flat.kernel].kernel.as_ref().and_then(|it| it.group_size),
        ) {
            (Launches::Any, _) => Vec::new(),
            (Launches::Like(inputs), _) => vec![Self::Real(inputs)],
            (Launches::Typical, required) => {
                let used = sides_in_use(program, session, flat);
                let typical = |size: i64| {
                    let side = |at: usize| {
                        required.map_or(if used[at] { size } else { 1 }, |it| it[at] as i64)
                    };
                    Self::Typical([0, 1, 2].map(side))
                };
                [64, 16, 32, 8, 128, 256, 512, 1024].map(typical).into()
            }
        }
    }

    pub(super) fn get(&self, input: Input) -> Option<i64> {
        let group = match self {
            Self::Real(inputs) => return inputs(input),
            Self::Typical(group) => group,
        };
        let items = group.iter().fold(64, |most, &side| side.max(most));
        Some(match input {
            Input::Value { size: 1, .. } => 64,
            Input::Value { .. } => items,
            Input::Len(_) => 1 << 30,
            Input::Start(_) | Input::Offset(_) => 0,
            Input::GroupSize(side) => group[usize::from(side)],
            Input::Groups(side) => items / group[usize::from(side)],
            Input::Items(side) => items - items % group[usize::from(side)],
        })
    }
}

fn sides_in_use(program: &Program, session: &Session, flat: &Flat) -> [bool; 3] {
    let mut used = [true, false, false];
    let mut note = |node| {
        if let Node::Expr(id) = node
            && let ExprKind::Call(function, ref arguments) = program[id].kind
            && session.names.text(program.functions[function].name).starts_with("get_")
            && let Some(side @ 0..3) = arguments.first().and_then(|&it| program.bits_of(it))
        {
            used[side as usize] = true;
        }
    };
    walk(&flat.steps, &mut |step| {
        step.operands().for_each(|it| program.walk(Node::Expr(it), &mut note))
    });
    used
}
