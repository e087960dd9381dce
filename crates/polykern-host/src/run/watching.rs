//! Shows accesses to the watcher, in the checking mode.

use polykern_core::machine::{Access, HAS_RETURNED};

use super::Machine;
use crate::mask::Mask;
use crate::plan::{SPARE, Step};
use crate::races::{Kind, Touch, Watch};

impl Machine<'_> {
    #[cold]
    pub(super) fn watch_barrier(&mut self, step: &Step) {
        let (flags, may_return) = (self.words(step, 0), self.launch.watch == Watch::Run);
        let mut arrived = Mask::EMPTY;
        for lane in self.active_lanes.of(&self.active).iter().map(|&it| usize::from(it)) {
            if may_return || flags.at(lane) as u32 != HAS_RETURNED {
                arrived.insert(lane);
            }
        }
        // A safe form may take a whole group here that has ended, or left its last loop.
        if arrived.blocks == 0 {
            return;
        }
        let absent = (0..self.layout.lanes()).find(|&it| self.present.has(it) && !arrived.has(it));
        self.watcher.iter_mut().for_each(|watcher| watcher.barrier(step.place, &arrived, absent));
    }

    #[cold]
    pub(super) fn watch(&mut self, step: &Step, access: &Access, kind: Kind) {
        let values = (kind == Kind::Write).then(|| self.words(step, 2));
        let addresses = self.addresses(step, access);
        let Some(watcher) = &mut self.watcher else { return };
        for lane in self.active_lanes.of(&self.active).iter().map(|&it| usize::from(it)) {
            let (address, value) =
                (addresses.at::<u8>(lane) as u64, values.map_or(0, |it| it.at(lane)));
            let (size, is_volatile) = (access.format.size(), access.is_volatile);
            watcher.touch(&Touch {
                address,
                size,
                kind,
                is_volatile,
                is_heeded: step.result != SPARE,
                value,
                lane,
                place: step.place,
            });
        }
    }
}
