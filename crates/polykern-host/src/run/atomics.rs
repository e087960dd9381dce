//! Atomic functions. A group's local memory is one thread's, and needs no locked instruction.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use polykern_core::machine::{Access, Format};

use super::Machine;
use crate::lanes::{Lane, Update};
use crate::plan::{Slot, Step};
use crate::races::Kind;

/// A number that atomics work on.
trait Atom: Lane + PartialEq {
    /// Adds to it, and gives what it was.
    unsafe fn add(at: *mut Self, amount: Self) -> Self;
    /// Replaces it, and gives what it was.
    unsafe fn replace(at: *mut Self, with: impl Fn(Self) -> Self) -> Self;
}

macro_rules! atoms {
    ($($T:ty: $Atomic:ty),*) => {$(
        impl Atom for $T {
            #[inline(always)]
            unsafe fn add(at: *mut Self, amount: Self) -> Self {
                // SAFETY: passed on to the caller.
                unsafe { <$Atomic>::from_ptr(at) }.fetch_add(amount, SeqCst)
            }

            #[inline(always)]
            unsafe fn replace(at: *mut Self, with: impl Fn(Self) -> Self) -> Self {
                let changed = |old| Some(with(old)).filter(|&new| new != old);
                // SAFETY: passed on to the caller.
                let (Ok(old) | Err(old)) = unsafe { <$Atomic>::from_ptr(at) }.fetch_update(SeqCst, SeqCst, changed);
                old
            }
        }
    )*};
}
atoms!(u32: AtomicU32, u64: AtomicU64);

impl Machine<'_> {
    /// # Safety
    ///
    /// The active lanes' addresses are valid, and aligned.
    pub(super) unsafe fn update(
        &mut self,
        step: &Step,
        access: &Access,
        update: Update,
        result: Slot,
    ) {
        if self.watcher.is_some() {
            let kind = match update {
                Update::Load => Kind::AtomicRead,
                Update::Exchange => Kind::Exchange,
                Update::CompareExchange => Kind::CompareExchange,
                _ => Kind::Update,
            };
            self.watch(step, access, kind);
        }
        // SAFETY: passed on to the caller.
        unsafe {
            match access.format {
                Format::U64 => self.update_as::<u64>(step, access, update, result),
                _ => self.update_as::<u32>(step, access, update, result),
            }
        }
    }

    unsafe fn update_as<T: Atom>(
        &mut self,
        step: &Step,
        access: &Access,
        update: Update,
        result: Slot,
    ) {
        let last = step.all_operands.len() - 1;
        let (x, y) = (self.words(step, last.min(2)), self.words(step, last));
        let shared = self.affine_address(step, access).filter(|it| it.is_uniform());
        let (addresses, word) = (self.addresses(step, access), |bits| T::from_word(bits).to_word());
        // SAFETY: passed on to the caller.
        unsafe {
            match (update, shared) {
                // The cores would fight over a counter, if each lane went to it.
                (Update::Add, Some(counter)) => {
                    let lanes = self.active_lanes.of(&self.active).iter();
                    let total =
                        lanes.fold(0u64, |total, &lane| total.wrapping_add(x.at(lane.into())));
                    let mut next = T::add(counter.base as *mut T, T::from_word(total)).to_word();
                    self.fill(step, result, false, &mut |lane| {
                        let after = next.wrapping_add(x.at(lane));
                        std::mem::replace(&mut next, after)
                    });
                }
                (Update::Add, None) if access.is_local => {
                    self.fill(step, result, false, &mut |lane| {
                        let at = addresses.at::<T>(lane);
                        at.replace(T::from_word((*at).to_word().wrapping_add(x.at(lane)))).to_word()
                    })
                }
                (Update::Add, None) => self.fill(step, result, false, &mut |lane| {
                    T::add(addresses.at(lane), T::from_word(x.at(lane))).to_word()
                }),
                _ => self.fill(step, result, false, &mut |lane| {
                    let (at, x, y) = (addresses.at::<T>(lane), word(x.at(lane)), word(y.at(lane)));
                    let new = |old: T| T::from_word(update.apply(old.to_word(), x, y));
                    if access.is_local { at.replace(new(*at)) } else { T::replace(at, new) }
                        .to_word()
                }),
            }
        }
    }
}
