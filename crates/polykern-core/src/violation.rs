//! What a safe launch has caught.

use std::fmt;

/// What a kernel did wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// It read outside a buffer, an array or an image.
    Read,
    /// It wrote outside one.
    Write,
    /// It wrote to memory that is `const`.
    WriteToConst,
    /// It took an address for a type that needs more alignment.
    Misalignment,
    /// It followed a pointer that points to nothing.
    NullPointer,
    /// It divided an integer by zero.
    DivisionByZero,
    /// An `assert` failed.
    Assertion,
    /// The work items of a group disagreed on whether to go to a barrier.
    Divergence,
}

/// The first fault of a safe launch. The [`Error`](crate::Error) that holds it names the kernel and
/// the parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// What it was.
    pub problem: Problem,
    /// The source or header.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The name of the parameter, the array or the field, for an access.
    pub memory: Option<String>,
    /// The element that was meant, for an access. In an image, the coordinate that is outside.
    pub index: i64,
    /// The elements that there are.
    pub len: u64,
    /// The global ids of one work item that did it.
    pub work_item: [u64; 3],
}

impl Violation {
    #[doc(hidden)]
    pub fn new(check: &crate::safety::Check, report: &crate::safety::Report) -> Self {
        let (file, line, column) = check.place.clone();
        let index = report.index.div_euclid(check.scale.max(1) as i64);
        // An access that starts inside and ends outside.
        let straddles = matches!(check.problem, Problem::Read | Problem::Write) && index >= 0;
        Self {
            problem: check.problem,
            file,
            line,
            column,
            memory: check.memory.clone(),
            index: if straddles { index.max(report.len as i64) } else { index },
            len: report.len,
            work_item: report.work_item,
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { problem, file, line, column, index, len, .. } = self;
        let name = self.memory.as_deref().unwrap_or("_");
        let elements = if *len == 1 { "element" } else { "elements" };
        match problem {
            Problem::Read => write!(f, "read `{name}[{index}]`, but `{name}` has {len} {elements}"),
            Problem::Write => {
                write!(f, "wrote `{name}[{index}]`, but `{name}` has {len} {elements}")
            }
            Problem::WriteToConst => write!(f, "wrote `{name}[{index}]`, but `{name}` is const"),
            Problem::Misalignment => {
                write!(f, "took `{name}[{index}]` for a type that it is not aligned for")
            }
            Problem::NullPointer => f.write_str("followed a null pointer"),
            Problem::DivisionByZero => f.write_str("divided by zero"),
            Problem::Assertion => f.write_str("failed an assertion"),
            Problem::Divergence => f.write_str("has a barrier that only some work items reached"),
        }?;
        write!(f, "\n --> {file}:{line}:{column}, work item ")?;
        match self.work_item {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, 0] => write!(f, "({x}, {y})"),
            [x, y, z] => write!(f, "({x}, {y}, {z})"),
        }
    }
}
