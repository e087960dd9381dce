//! A kernel's [`SafeForm`](live::SafeForm), as a prebuilt file has it. A name here never changes.

use polykern_core::{Result, bail, safety as live};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct SafeForm {
    kernel: String,
    operations: Vec<Operation>,
    margins: Vec<u32>,
    requirements: Vec<String>,
    checks: Vec<Check>,
    hidden: Vec<Input>,
    tag: u32,
    private_bytes: u64,
    local_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Check {
    problem: Problem,
    place: (String, u32, u32),
    memory: Option<String>,
    argument: Option<usize>,
    scale: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Operation {
    Input(Input),
    Constant(i64),
    Sum(u32, i64, u32),
    Product(u32, u32),
    Quotient(u32, u32),
    Least(u32, u32),
    Power(u32),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Input {
    Value { argument: u16, offset: u16, size: u8, is_signed: bool },
    Len(u16),
    Start(u16),
    GroupSize(u8),
    Groups(u8),
    Items(u8),
    Offset(u8),
}

/// Converts both ways between two enums with the same variants.
macro_rules! conversions {
    ($name:ident: $($variant:ident $fields:tt => $converted:tt),* $(,)?) => {
        impl From<live::$name> for $name {
            fn from(value: live::$name) -> Self {
                match value { $(live::$name::$variant $fields => Self::$variant $converted,)* }
            }
        }

        impl From<$name> for live::$name {
            fn from(value: $name) -> Self {
                match value { $($name::$variant $fields => Self::$variant $converted,)* }
            }
        }
    };
}

conversions! {
    Operation:
    Input(input) => (input.into()),
    Constant(value) => (value),
    Sum(a, factor, b) => (a, factor, b),
    Product(a, b) => (a, b),
    Quotient(a, b) => (a, b),
    Least(a, b) => (a, b),
    Power(a) => (a),
}

conversions! {
    Input:
    Value { argument, offset, size, is_signed } => { argument, offset, size, is_signed },
    Len(argument) => (argument),
    Start(argument) => (argument),
    GroupSize(side) => (side),
    Groups(side) => (side),
    Items(side) => (side),
    Offset(side) => (side),
}

macro_rules! problems {
    ($($variant:ident),*) => {
        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Problem { $($variant),* }

        impl Problem {
            fn of(problem: polykern_core::Problem) -> Result<Self> {
                match problem {
                    $(polykern_core::Problem::$variant => Ok(Self::$variant),)*
                    _ => bail!(Unsupported, "a prebuilt file cannot hold a check for {problem:?}"),
                }
            }

            fn revive(self) -> polykern_core::Problem {
                match self { $(Self::$variant => polykern_core::Problem::$variant),* }
            }
        }
    };
}

problems!(
    Read,
    Write,
    WriteToConst,
    Misalignment,
    NullPointer,
    DivisionByZero,
    Assertion,
    Divergence
);

impl SafeForm {
    pub(crate) fn of((kernel, form): (String, live::SafeForm)) -> Result<Self> {
        let live::SafeForm {
            conditions,
            requirements,
            checks,
            hidden,
            tag,
            private_bytes,
            local_bytes,
        } = form;
        let live::Formula { operations, margins } = conditions;
        let check = |live::Check { problem, place, memory, argument, scale }| {
            Ok(Check { problem: Problem::of(problem)?, place, memory, argument, scale })
        };
        let checks = checks.into_iter().map(check).collect::<Result<_>>()?;
        let (operations, hidden) = (convert(operations), convert(hidden));
        Ok(Self {
            kernel,
            operations,
            margins,
            requirements,
            checks,
            hidden,
            tag,
            private_bytes,
            local_bytes,
        })
    }

    pub(crate) fn revive(self) -> (String, live::SafeForm) {
        let Self {
            kernel,
            operations,
            margins,
            requirements,
            checks,
            hidden,
            tag,
            private_bytes,
            local_bytes,
        } = self;
        let check = |Check { problem, place, memory, argument, scale }| live::Check {
            problem: problem.revive(),
            place,
            memory,
            argument,
            scale,
        };
        let conditions = live::Formula { operations: convert(operations), margins };
        let (checks, hidden) = (checks.into_iter().map(check).collect(), convert(hidden));
        (
            kernel,
            live::SafeForm {
                conditions,
                requirements,
                checks,
                hidden,
                tag,
                private_bytes,
                local_bytes,
            },
        )
    }
}

fn convert<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}
