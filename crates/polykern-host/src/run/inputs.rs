//! What a machine starts a launch with, and each batch.

use std::ops::Range;

use polykern_core::Result;
use polykern_core::machine::{COLUMN_STRIDE, Input, Query};

use super::stalls::Stalls;
use super::{Machine, Workspace};
use crate::launch::Launch;
use crate::layout::{Batch, Layout};
use crate::mask::{LaneList, Mask};
use crate::memory::ALIGNMENT;
use crate::plan::Slot;
use crate::register::{Affine, Register, Shape};

pub(super) struct Id {
    slot: Slot,
    query: Query,
    side: usize,
    /// What each lane adds to the affine part, if anything.
    scattered: Vec<u64>,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(launch: &'a Launch, layout: &'a Layout) -> Result<Self> {
        /// Three sides of two kinds of id can vary.
        const MOST_IDS: usize = 6;

        let (plan, lanes, (item_index, items)) =
            (&launch.kernel.plan, layout.lanes(), layout.item_index());
        // An odd count of cache lines keeps the registers in different sets of the cache. It is far from a
        // multiple of 4 KiB in a full batch, or a load would wait for a recent store with its low bits.
        let stride = 8 * lanes + 64 * ((lanes / 32) | 1);
        let columns = (plan.column_bytes * COLUMN_STRIDE).next_multiple_of(ALIGNMENT);
        let sizes = [
            (plan.slots as usize + MOST_IDS) * stride,
            layout.groups() * launch.local_bytes,
            items.saturating_mul(plan.private_bytes).saturating_add(columns),
        ];
        let (memory, [first, local_memory, private]) = Workspace::with_sizes(sizes)?;
        // SAFETY: it has this size. What an earlier launch has left in idle lanes may be denormals.
        unsafe { first.write_bytes(0, sizes[0]) };
        let local = layout
            .group_index()
            .times(launch.local_bytes as u64)
            .plus(Affine::uniform(local_memory as u64));
        let first_column = Affine::uniform(private as u64);
        let private = item_index
            .times(plan.private_bytes as u64)
            .plus(Affine::uniform(private as u64 + columns as u64));

        let zero = Register {
            affine: Affine::default(),
            shape: Shape::Uniform,
            lanes: std::ptr::null_mut(),
        };
        let mut with_room =
            (0..).map(|index| Register { lanes: first.wrapping_add(index * stride), ..zero });
        let (mut registers, mut ids) =
            (Vec::from_iter(with_room.by_ref().take(plan.slots as usize)), Vec::new());
        for &input in &plan.inputs {
            let (mut register, word) = (zero, Affine::uniform(launch.word(input)));
            register.set(match input {
                Input::Local(_) | Input::LocalArgument(_) => local.plus(word),
                Input::Private(_) => private.plus(word),
                Input::Column { size, .. } => {
                    item_index.times(size as u64).plus(first_column).plus(word)
                }
                Input::Query(query, side) => layout.answer(query, side, &Batch::default()),
                _ => word,
            });
            if let Input::Query(query @ (Query::GlobalId | Query::LocalId | Query::GroupId), side) =
                input
            {
                let mut scattered = Vec::new();
                if query != Query::GroupId && layout.is_scattered(side) {
                    scattered.extend((0..lanes).map(|lane| layout.scattered_id(lane, side)));
                    register = with_room.next().unwrap_or(zero);
                }
                ids.push(Id { slot: registers.len() as Slot, query, side, scattered });
            }
            registers.push(register);
        }
        Ok(Self {
            launch,
            layout,
            registers,
            memory,
            local_memory,
            ids,
            batch: Batch::default(),
            present: Mask::EMPTY,
            active: Mask::EMPTY,
            active_lanes: LaneList::EMPTY,
            waiting: Vec::new(),
            next_wait: u32::MAX,
            stalls: Stalls::default(),
            others_from: u32::MAX,
            watcher: None,
        })
    }

    pub(crate) fn private_memory(&self) -> Range<u64> {
        self.memory.0[2]
            .as_ref()
            .map_or(0..0, |it| it.start() as u64..(it.start() as u64 + it.size() as u64))
    }

    pub(super) fn start(&mut self, index: usize) {
        let (layout, batch) = (self.layout, self.layout.batch(index));
        if self.present.blocks == 0 || batch.last != self.batch.last {
            self.present = layout.mask(batch.last);
        }
        self.batch = batch;
        self.go_on_with(self.present);
        self.stalls.forget_loops();
        for Id { slot, query, side, scattered } in &self.ids {
            let (register, id) =
                (&mut self.registers[*slot as usize], layout.answer(*query, *side, &batch));
            register.set(id);
            for (lane, own) in scattered.iter().enumerate() {
                register.shape = Shape::Varying;
                // SAFETY: such a register has room for each lane.
                unsafe {
                    *register.lanes.cast::<u64>().add(lane) =
                        id.at(layout.point(lane)).wrapping_add(*own)
                };
            }
        }
        let local = self.local_memory;
        // SAFETY: it was allocated for so many groups.
        unsafe { local.write_bytes(0, layout.groups() * self.launch.local_bytes) };
        self.watcher.iter_mut().for_each(|watcher| watcher.start(index, local as u64));
    }
}
