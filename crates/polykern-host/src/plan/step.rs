//! One instruction, as a machine runs it.

use polykern_core::machine::{Access, Instruction, Number, Operation, Operator};
use polykern_core::{Result, error};

use super::{CHANNELS, SPARE, Slot, ZERO};
use crate::images::Fact;
use crate::lanes::{self, Loop, Update};

#[derive(Debug)]
pub(crate) struct Step {
    pub(crate) action: Action,
    /// Does its arithmetic where the operands' shapes allow no short cut.
    pub(crate) each_lane: Loop,
    pub(crate) number: Number,
    pub(crate) result: Slot,
    pub(crate) is_wide: bool,
    /// Those that it lacks are zero.
    pub(crate) operands: [Slot; 3],
    /// All its operands, and whether each has 64 bits.
    pub(crate) all_operands: Box<[(Slot, bool)]>,
    /// Work items that wait at this step or an earlier one need the result's old value.
    pub(crate) kept_until: u32,
    pub(crate) place: u32,
}

#[derive(Debug)]
pub(crate) enum Action {
    Move {
        is_spent: bool,
    },
    Lanewise,
    /// A function that does not vectorise.
    Scalar(fn(f64, f64) -> f64),
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    /// Another operator on integers, which the operands' ranges may decide.
    Ranged(Operator),
    /// Between integers.
    Resize,
    Select,
    Index,
    Load(Access),
    Store(Access),
    Atomic(Access, Update),
    Zero(usize),
    Any,
    Ballot,
    Shuffle {
        is_xor: bool,
    },
    ReadImage,
    WriteImage,
    ImageFact(Fact),
    Print(Box<(Vec<u8>, Vec<Number>)>),
    Barrier,
    SubGroupBarrier,
    Fence,
    Jump(u32),
    /// Back to the start of a loop that reads what other work items may be changing.
    Poll(u32),
    Branch {
        test: Operator,
        outcome: bool,
        to: u32,
    },
}

/// Those who do a step together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Team {
    WorkItem,
    SubGroup,
    Group,
}

impl Action {
    pub(crate) fn team(&self) -> Team {
        match self {
            Self::Barrier | Self::Any => Team::Group,
            Self::SubGroupBarrier | Self::Ballot | Self::Shuffle { .. } => Team::SubGroup,
            _ => Team::WorkItem,
        }
    }
}

impl Step {
    pub(super) fn new(
        instruction: &Instruction,
        result: Option<(Slot, bool)>,
        mut all_operands: Box<[(Slot, bool)]>,
        to: u32,
        is_spent: bool,
    ) -> Result<Self> {
        let &Instruction { ref operation, number, place, .. } = instruction;
        let unknown =
            || error!(Unsupported, "the host device cannot do {operation:?} on {number:?}");
        let each_lane = lanes::of(operation, number);
        let action = match *operation {
            Operation::Move | Operation::Label(_) => Action::Move { is_spent },
            Operation::Channel(channel) => {
                all_operands = [(CHANNELS + channel as Slot, false)].into();
                Action::Move { is_spent: true }
            }
            Operation::Function(ref name) if each_lane.is_none() => {
                Action::Scalar(lanes::scalar_function(name).ok_or_else(unknown)?)
            }
            Operation::Binary(_) | Operation::Convert(_) if each_lane.is_none() => {
                return Err(unknown());
            }
            Operation::Binary(operator) if !number.is_float() => match operator {
                Operator::Add => Action::Add,
                Operator::Subtract => Action::Subtract,
                Operator::Multiply => Action::Multiply,
                Operator::ShiftLeft => Action::ShiftLeft,
                _ => Action::Ranged(operator),
            },
            Operation::Convert(to) if !to.is_float() && !number.is_float() => Action::Resize,
            Operation::Binary(_) | Operation::Convert(_) | Operation::Function(_) => {
                Action::Lanewise
            }
            Operation::Select => Action::Select,
            Operation::Index => Action::Index,
            Operation::Load(access) => Action::Load(access),
            Operation::Store(access) => Action::Store(access),
            Operation::Atomic(access, ref name, number) => {
                Action::Atomic(access, Update::named(name, number).ok_or_else(unknown)?)
            }
            Operation::Zero(size) => Action::Zero(size),
            Operation::Any => Action::Any,
            Operation::Ballot => Action::Ballot,
            Operation::Shuffle { is_xor } => Action::Shuffle { is_xor },
            Operation::ReadImage => Action::ReadImage,
            Operation::WriteImage => Action::WriteImage,
            Operation::ImageFact(ref name) => {
                Action::ImageFact(Fact::named(name).ok_or_else(unknown)?)
            }
            Operation::Print(ref format, ref numbers) => {
                Action::Print((format.clone(), numbers.clone()).into())
            }
            Operation::Barrier => Action::Barrier,
            Operation::SubGroupBarrier => Action::SubGroupBarrier,
            Operation::Fence => Action::Fence,
            Operation::Jump(_) | Operation::Repeat(_) => Action::Jump(to),
            Operation::Branch { test, outcome, .. } => Action::Branch { test, outcome, to },
        };
        let (result, is_wide) = result.unwrap_or((SPARE, false));
        let operands = [0, 1, 2].map(|at| all_operands.get(at).map_or(ZERO, |it| it.0));
        let each_lane = each_lane.unwrap_or(|_, _, _| {});
        Ok(Self {
            action,
            each_lane,
            number,
            result,
            is_wide,
            operands,
            all_operands,
            kept_until: 0,
            place,
        })
    }
}
