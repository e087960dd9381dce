//! Shows accesses to the watcher, in the checking mode.

use polykern_core::machine::Access;

use super::Machine;
use crate::plan::Step;
use crate::races::{Kind, Touch};

impl Machine<'_> {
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
                value,
                lane,
                place: step.place,
            });
        }
    }
}
