//! What can be told of a checked program.

mod interface;
mod reach;
mod sub_groups;
mod writes;

pub(crate) use self::interface::interface;
pub(crate) use self::reach::Reach;
pub(crate) use self::sub_groups::{ACROSS_LANES, exchanges_lanes, fits_rows};
