//! A safe form's conditions, laid out so that a launch works them out in one short loop.
//!
//! The numbers of a launch stand in a row: each argument's length and start, the grid, the constants,
//! the integers in the arguments, and then each operation's result.

use arrayvec::ArrayVec;
use polykern_core::ArgValue;
use polykern_core::safety::{Formula, Input, Operation};

pub(crate) type Numbers = ArrayVec<i64, 256>;

/// The group size, the groups, the work items and the offset, each along three sides.
pub(crate) type GridNumbers = [[usize; 3]; 4];

pub(crate) struct Worksheet {
    constants: Box<[i64]>,
    integers: Box<[Input]>,
    operations: Box<[Operation]>,
    margins: Box<[u32]>,
    hidden: Box<[u32]>,
}

impl Worksheet {
    /// For a kernel with so many arguments.
    pub(super) fn new(formula: &Formula, hidden: &[Input], arguments: usize) -> Option<Self> {
        let (mut constants, mut integers) = (Vec::new(), Vec::new());
        for operation in &formula.operations {
            match *operation {
                Operation::Constant(value) => constants.push(value),
                Operation::Input(input @ Input::Value { .. }) => integers.push(input),
                _ => {}
            }
        }
        let grid = 2 * arguments as u32;
        let place_of = |input| match input {
            Input::Len(index) => Some(2 * u32::from(index)),
            Input::Start(index) => Some(2 * u32::from(index) + 1),
            Input::GroupSize(side) => Some(grid + u32::from(side)),
            Input::Groups(side) => Some(grid + 3 + u32::from(side)),
            Input::Items(side) => Some(grid + 6 + u32::from(side)),
            Input::Offset(side) => Some(grid + 9 + u32::from(side)),
            Input::Value { .. } => None,
        };
        let mut for_constants = grid + 12..;
        let mut for_integers = for_constants.start + constants.len() as u32..;
        let mut for_results = for_integers.start + integers.len() as u32..;

        let (mut places, mut operations) = (Vec::<u32>::new(), Vec::new());
        for &operation in &formula.operations {
            let place = match operation {
                Operation::Constant(_) => for_constants.next(),
                Operation::Input(input) => place_of(input).or_else(|| for_integers.next()),
                _ => {
                    operations.push(operation.renumbered(|it| places.get(it as usize).copied())?);
                    for_results.next()
                }
            };
            places.push(place?);
        }
        let margins = formula.margins.iter().map(|&it| places.get(it as usize).copied());
        Some(Self {
            constants: constants.into(),
            integers: integers.into(),
            operations: operations.into(),
            margins: margins.collect::<Option<_>>()?,
            hidden: hidden.iter().copied().map(place_of).collect::<Option<_>>()?,
        })
    }

    /// Goes on from the arguments' lengths and starts. `None` if a condition fails, or is too long.
    #[inline(always)]
    pub(crate) fn work_out(
        &self,
        numbers: &mut Numbers,
        grid: &GridNumbers,
        values: &[ArgValue<'_>],
    ) -> Option<()> {
        let sides: [usize; 12] = bytemuck::cast(*grid);
        i64::try_from(sides.into_iter().fold(0, |all, side| all | side)).ok()?;
        numbers.try_extend_from_slice(&sides.map(|side| side as i64)).ok()?;
        for &constant in &self.constants {
            numbers.try_push(constant).ok()?;
        }
        for input in &self.integers {
            let integer = input.read(|argument| match values.get(argument)? {
                ArgValue::Bytes(bytes) => Some(bytes),
                _ => None,
            });
            numbers.try_push(integer?).ok()?;
        }
        for operation in &self.operations {
            // Most are sums, which are thus spared a jump through a table.
            let result = match *operation {
                sum @ Operation::Sum(..) => sum.evaluate(numbers, |_| None),
                other => evaluate_apart(other, numbers),
            };
            numbers.try_push(result?).ok()?;
        }
        self.margins.iter().all(|&at| numbers.get(at as usize) >= Some(&0)).then_some(())
    }

    /// The values of the hidden parameters.
    #[inline(always)]
    pub(crate) fn hidden<'a>(&self, numbers: &'a Numbers) -> impl Iterator<Item = ArgValue<'a>> {
        self.hidden.iter().map(|&at| ArgValue::Bytes(bytemuck::bytes_of(&numbers[at as usize])))
    }
}

#[inline(never)]
fn evaluate_apart(operation: Operation, earlier: &[i64]) -> Option<i64> {
    operation.evaluate(earlier, |_| None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_input_is_found_in_its_place() {
        let value = Input::Value { argument: 1, offset: 2, size: 2, is_signed: true };
        let (grid, bytes) =
            ([[2, 3, 4], [5, 6, 7], [10, 18, 28], [8, 9, 11]], (-13i16).to_ne_bytes());
        let bytes = [0, 0, bytes[0], bytes[1]];
        let values = [ArgValue::Null, ArgValue::Bytes(&bytes)];
        for (input, expected) in [
            (value, -13),
            (Input::Len(0), 100),
            (Input::Start(0), 200),
            (Input::GroupSize(2), 4),
            (Input::Groups(0), 5),
            (Input::Items(1), 18),
            (Input::Offset(2), 11),
        ] {
            let holds = |most| {
                let operations = vec![
                    Operation::Input(input),
                    Operation::Constant(most),
                    Operation::Sum(1, -1, 0),
                ];
                let sheet =
                    Worksheet::new(&Formula { operations, margins: vec![2] }, &[], 2).unwrap();
                sheet.work_out(&mut Numbers::from_iter([100, 200, 0, 0]), &grid, &values).is_some()
            };
            assert_eq!([holds(expected - 1), holds(expected)], [false, true], "{input:?}");
        }
    }
}
