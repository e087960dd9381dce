//! Stands in for the program's own module, which reading needs next to nothing of.

pub(crate) fn bytes(count: u64) -> u64 {
    count
}
