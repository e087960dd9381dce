//! What a safe launch has caught.

use std::fmt;

use serde::{Deserialize, Serialize};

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
    /// Two work items used one place, one of them to write, in no fixed order. Only the host device's
    /// checking mode finds it.
    Race,
    /// It read local memory that nothing had written. Only that mode finds it, too.
    Unwritten,
}

/// A place in a source or a header.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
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
    /// The other access of a race, the barrier of a divergence, or the declaration of unwritten memory.
    pub related: Option<Related>,
}

/// A second place that a violation concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Related {
    /// Where it is.
    pub place: Place,
    /// What is there.
    pub note: String,
}

/// Global ids, as messages give them.
#[doc(hidden)]
#[derive(Debug)]
pub struct WorkItem(pub [u64; 3]);

impl Related {
    #[doc(hidden)]
    pub fn new(place: Place, note: impl Into<String>) -> Self {
        Self { place, note: note.into() }
    }

    #[doc(hidden)]
    pub fn barrier(place: Place) -> Self {
        Self::new(place, "the barrier")
    }
}

impl Violation {
    #[doc(hidden)]
    pub fn at(problem: Problem, Place { file, line, column }: Place, work_item: [u64; 3]) -> Self {
        Self {
            problem,
            file,
            line,
            column,
            memory: None,
            index: 0,
            len: 0,
            work_item,
            related: None,
        }
    }

    #[doc(hidden)]
    pub fn new(check: &crate::safety::Check, report: &crate::safety::Report) -> Self {
        let (file, line, column) = check.place.clone();
        let bare = Self::at(check.problem, Place { file, line, column }, report.work_item);
        if check.problem == Problem::Divergence {
            let barrier = Place {
                file: bare.file.clone(),
                line: report.index as u32,
                column: report.len as u32,
            };
            return Self { related: (barrier.line > 0).then(|| Related::barrier(barrier)), ..bare };
        }
        let index = report.index.div_euclid(check.scale.max(1) as i64);
        // An access that starts inside and ends outside.
        let straddles = matches!(check.problem, Problem::Read | Problem::Write) && index >= 0;
        Self {
            memory: check.memory.clone(),
            index: if straddles { index.max(report.len as i64) } else { index },
            len: report.len,
            ..bare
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
            Problem::Race => write!(f, "has a data race on `{name}[{index}]`"),
            Problem::Unwritten => write!(f, "read `{name}[{index}]`, which nothing has written"),
        }?;
        write!(f, "\n --> {file}:{line}:{column}, {}", WorkItem(self.work_item))?;
        self.related.iter().try_for_each(|Related { place: Place { file, line, column }, note }| {
            write!(f, "\n --> {file}:{line}:{column}, {note}")
        })
    }
}

impl fmt::Display for WorkItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(f, "work item {x}"),
            [x, y, 0] => write!(f, "work item ({x}, {y})"),
            [x, y, z] => write!(f, "work item ({x}, {y}, {z})"),
        }
    }
}
