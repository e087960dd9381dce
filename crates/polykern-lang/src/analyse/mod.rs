//! What can be told of a checked program.

mod interface;
mod reach;
mod writes;

pub(crate) use self::interface::interface;
pub(crate) use self::reach::Reach;
