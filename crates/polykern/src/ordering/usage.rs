use std::sync::Arc;

use smallvec::SmallVec;

use super::timeline::State;
use super::{Stamp, Timeline};
use crate::Result;
use crate::threads::atomic::Ordering::Relaxed;
use crate::threads::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use crate::threads::{Mutex, MutexGuard, lock};

/// The work that has been submitted on one piece of memory.
///
/// Most memory is used by one timeline, which then is its owner: it stamps the memory under its
/// own lock alone. Another timeline has to take that lock to share it.
#[derive(Default)]
pub(crate) struct Usage {
    /// The address of the owner, which is the only one of `users`; or zero.
    owner: AtomicUsize,
    /// The owner's last use and last write, which its entry in `users` lags behind.
    owner_marks: [AtomicU64; 2],
    /// A fence goes between a write and the next read, so that a reader on another queue waits for
    /// the write alone. That is done once, and again each time another queue does come.
    skips_read_fence: AtomicBool,
    users: Mutex<Users>,
}

type Users = SmallVec<[User; 1]>;

/// A command's claim on a piece of memory.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) usage: &'a Usage,
    pub(crate) writes: bool,
}

struct User {
    timeline: Arc<Timeline>,
    marks: Marks,
    /// Its last write when the pool last handed the memory out, which no one is meant to read.
    stale_write: u64,
}

/// Numbers of submissions on one timeline.
#[derive(Clone, Copy, Default)]
struct Marks {
    last_use: u64,
    last_write: u64,
}

impl User {
    /// The submission that a read, or a write, on another timeline has to come after.
    fn conflict(&self, writes: bool) -> u64 {
        if writes { self.marks.last_use } else { self.marks.last_write }
    }

    fn has_written(&self) -> bool {
        self.marks.last_write > self.stale_write
    }

    fn stamp(&self, writes: bool) -> Stamp {
        Stamp { timeline: self.timeline.clone(), sequence: self.conflict(writes) }
    }
}

impl Usage {
    pub(crate) fn reading(&self) -> Use<'_> {
        Use { usage: self, writes: false }
    }

    pub(crate) fn writing(&self) -> Use<'_> {
        Use { usage: self, writes: true }
    }

    /// Waits until the host may read the memory or, with `writes`, change or free it.
    pub(crate) fn wait(&self, writes: bool) -> Result<()> {
        self.stamps(writes).iter().map(Stamp::wait).fold(Ok(()), Result::and)
    }

    /// Whether all work on it is known to have ended, without asking the driver.
    pub(crate) fn is_idle(&self) -> bool {
        self.users().iter().all(|user| user.timeline.has_completed(user.marks.last_use))
    }

    /// The same, asking the driver.
    pub(crate) fn has_ended(&self) -> bool {
        self.stamps(true).iter().all(|stamp| stamp.is_complete().unwrap_or(false))
    }

    /// Whether work on `timeline` could overwrite the memory without waiting for another one.
    pub(crate) fn is_free_for(&self, timeline: &Arc<Timeline>) -> bool {
        let is_past = |stamp: &Stamp| {
            Arc::ptr_eq(&stamp.timeline, timeline) || stamp.is_complete().unwrap_or(false)
        };
        self.is_owned_by(timeline) || self.stamps(true).iter().all(is_past)
    }

    /// Takes the memory from `owner`, whose `_state` the caller has locked.
    pub(super) fn share(&self, owner: &Timeline, _state: &State) {
        let _users = self.users();
        if self.is_owned_by(owner) {
            self.owner.store(0, Relaxed);
        }
    }

    #[inline]
    fn is_owned_by(&self, timeline: &Timeline) -> bool {
        self.owner.load(Relaxed) == std::ptr::from_ref(timeline).addr()
    }

    /// Notes that what the memory holds means nothing any more.
    pub(crate) fn recycle(&self) {
        self.users().iter_mut().for_each(|user| user.stale_write = user.marks.last_write);
    }

    /// The writes that its content comes from.
    pub(super) fn writers(&self) -> SmallVec<[Stamp; 2]> {
        self.users()
            .iter()
            .filter(|user| user.has_written())
            .map(|user| user.stamp(false))
            .collect()
    }

    fn stamps(&self, writes: bool) -> SmallVec<[Stamp; 2]> {
        self.users().iter().map(|user| user.stamp(writes)).collect()
    }

    fn users(&self) -> MutexGuard<'_, Users> {
        let mut users = lock(&self.users);
        if self.owner.load(Relaxed) != 0 {
            users[0].marks = self.owner_marks();
        }
        users
    }

    #[inline]
    fn owner_marks(&self) -> Marks {
        let [last_use, last_write] = &self.owner_marks;
        Marks { last_use: last_use.load(Relaxed), last_write: last_write.load(Relaxed) }
    }

    #[inline]
    fn set_owner_marks(&self, marks: Marks) {
        self.owner_marks[0].store(marks.last_use, Relaxed);
        self.owner_marks[1].store(marks.last_write, Relaxed);
    }
}

/// Why [`Use::claim`] stamped nothing.
pub(super) enum Obstacle {
    /// Unfinished work on another timeline conflicts.
    Conflict,
    /// Another timeline is the owner.
    Owner(Arc<Timeline>),
}

impl Use<'_> {
    /// Stamps the memory with the timeline's latest submission. With `conflicts`, it does so
    /// whatever work other timelines have, and adds there the submissions to wait for.
    #[inline(always)]
    pub(super) fn claim(
        self,
        timeline: &Arc<Timeline>,
        state: &mut State,
        conflicts: Option<&mut Vec<Stamp>>,
    ) -> Result<(), Obstacle> {
        if !self.usage.is_owned_by(timeline) {
            return self.claim_among_others(timeline, state, conflicts);
        }
        self.usage.set_owner_marks(self.advance(self.usage.owner_marks(), state));
        Ok(())
    }

    #[cold]
    fn claim_among_others(
        self,
        timeline: &Arc<Timeline>,
        state: &mut State,
        conflicts: Option<&mut Vec<Stamp>>,
    ) -> Result<(), Obstacle> {
        let Self { usage, writes } = self;
        let users = &mut *usage.users();
        if usage.owner.load(Relaxed) != 0 {
            return Err(Obstacle::Owner(users[0].timeline.clone()));
        }
        let is_own = |user: &User| Arc::ptr_eq(&user.timeline, timeline);
        for writer in users.iter().filter(|user| !is_own(user) && user.has_written()) {
            state.add_source(&writer.timeline, writer.marks.last_write);
        }
        users.retain(|user| is_own(user) || !user.timeline.has_completed(user.marks.last_use));

        let mut unordered = (users.iter())
            .filter(|user| !is_own(user) && !state.follows(&user.timeline, user.conflict(writes)))
            .peekable();
        if unordered.peek().is_some() {
            conflicts.ok_or(Obstacle::Conflict)?.extend(unordered.map(|user| user.stamp(writes)));
            usage.skips_read_fence.store(false, Relaxed);
        }

        let own = users.iter().position(is_own).unwrap_or_else(|| {
            users.push(User {
                timeline: timeline.clone(),
                marks: Marks::default(),
                stale_write: 0,
            });
            users.len() - 1
        });
        users[own].marks = self.advance(users[own].marks, state);
        if let [only] = &users[..] {
            usage.set_owner_marks(only.marks);
            usage.owner.store(Arc::as_ptr(timeline).addr(), Relaxed);
        }
        Ok(())
    }

    /// The timeline's marks after this use.
    #[inline(always)]
    fn advance(self, Marks { last_use, last_write }: Marks, state: &mut State) -> Marks {
        let now = state.submitted;
        if self.writes {
            return Marks { last_use: now, last_write: now };
        }
        let follows_write = last_write == last_use && (1..now).contains(&last_write);
        if follows_write && !self.usage.skips_read_fence.load(Relaxed) {
            self.usage.skips_read_fence.store(true, Relaxed);
            state.wants_read_fence = true;
        }
        Marks { last_use: now, last_write }
    }
}
