//! Order between queues, and keep-alive, without an event per command.
//!
//! Each queue is a [`Timeline`] that numbers its submissions. Each piece of memory has a [`Usage`]
//! that holds, per timeline, the numbers of its last use and its last write. Only when a command
//! conflicts with unfinished work on another timeline, or the host must wait, is a number turned
//! into a driver event: a fence.
//!
//! Locks are taken in this order, and none is held through a wait for the device:
//!
//! 1. a graph's, the pool's or the staging lanes'
//! 2. the schedule's followers, and then its list of timelines
//! 3. the schedule's `cross_queue`, whose holder alone may lock two timelines
//! 4. a timeline's
//! 5. a usage's, the reaper's, the waiters', the violations' or an observer's

mod completion;
mod exit;
mod reaper;
mod reports;
mod schedule;
mod stamp;
mod submission;
mod timeline;
mod usage;
mod violations;

pub(crate) use completion::Completion;
pub use exit::flush_drops;
pub(crate) use exit::flush_drops_of;
pub(crate) use reaper::Deferred;
pub(crate) use reports::{Mailbox, REPORT_PAGE_SIZE};
pub(crate) use schedule::{Follower, Schedule};
pub(crate) use stamp::Stamp;
pub(crate) use submission::Submission;
pub(crate) use timeline::{Observer, Timeline};
pub(crate) use usage::{Usage, Use};
pub(crate) use violations::Checklist;
