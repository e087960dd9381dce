//! Which memories each pointer can point into.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::lowering::{Lowered, Lowering};
use super::{ExprId, StepKind, walk_mut};
use crate::ir::{Id, Program, Space, Variable};
use crate::span::Span;

/// A variable that holds an origin. `None` is all the pointers in structs and in memory.
type Holder = Option<Id<Variable>>;

#[derive(Default)]
pub(super) struct Flows {
    /// Each holder with a memory that it gets.
    seeds: Vec<(Holder, usize)>,
    copies: FxHashMap<Holder, Vec<Holder>>,
    first_unpacking: Option<Span>,
}

impl Flows {
    pub(super) fn copy(&mut self, program: &Program, origin: ExprId, to: Holder) {
        match program.bits_of(origin) {
            Some(origin) => self.seeds.extend((origin as usize).checked_sub(1).map(|it| (to, it))),
            None => self.copies.entry(program.variable_read(origin)).or_default().push(to),
        }
    }

    pub(super) fn unpack(&mut self, to: Id<Variable>, at: Span) {
        self.copies.entry(None).or_default().push(Some(to));
        self.first_unpacking.get_or_insert(at);
    }

    fn solve(mut self) -> FxHashMap<Holder, BTreeSet<usize>> {
        let mut held = FxHashMap::<_, BTreeSet<_>>::default();
        while let Some((holder, memory)) = self.seeds.pop() {
            if held.entry(holder).or_default().insert(memory) {
                self.seeds
                    .extend(self.copies.get(&holder).into_iter().flatten().map(|&to| (to, memory)));
            }
        }
        held
    }
}

impl Lowering<'_> {
    pub(super) fn find_origins(&mut self) -> Lowered {
        let flows = std::mem::take(&mut self.flows);
        let (unpacking, held) = (flows.first_unpacking, flows.solve());
        let (program, memories) = (&*self.program, &mut self.flat.memories);
        let has_pointers = |ty| program.types.contents(ty).has_pointers;
        let by_value = self.flat.parameters.iter().map(|&it| program.variables[it].object.ty);
        let mut has_foreign_pointers = by_value.filter(|it| !it.is_pointer()).any(has_pointers);

        walk_mut(&mut self.flat.steps, &mut |step| {
            let (access, reads, writes) = match &mut step.kind {
                StepKind::Load(_, access) => (&mut **access, true, false),
                StepKind::Store(access, _) => (&mut **access, false, true),
                StepKind::Address { of, .. } => (&mut **of, false, false),
                StepKind::Call(call) => match &mut call.access {
                    Some(access) => (access, true, true),
                    None => return,
                },
                _ => return,
            };
            let fits = |&memory: &usize| {
                access.space == Space::Private || access.space == memories[memory].space
            };
            access.origins = match program.bits_of(access.pointer.origin) {
                Some(origin) => Vec::from_iter((origin as usize).checked_sub(1)),
                None => {
                    let all = held.get(&program.variable_read(access.pointer.origin));
                    all.into_iter().flatten().copied().filter(fits).collect()
                }
            };
            for &origin in &access.origins {
                let memory = &mut memories[origin];
                memory.is_written |= writes && !memory.is_const;
                let is_shared = !matches!(memory.space, Space::Private | Space::Local);
                has_foreign_pointers |= reads && is_shared && has_pointers(access.ty);
            }
        });
        if let Some(span) = unpacking.filter(|_| has_foreign_pointers) {
            self.span = span;
            return self.refuse(
                "this pointer is loaded from memory, so nothing tells which buffer it belongs to",
                "pass the buffer as an argument, and keep an index into it",
            );
        }
        let is_state = |memory: &super::Memory| {
            memory.space == Space::Global && !memory.is_passed && !memory.is_const
        };
        if let Some(memory) = memories.iter().find(|it| is_state(it)) {
            self.span = program.variables[memory.variable].span;
            return self.refuse(
                "a variable that outlives the kernel belongs to the unchecked code",
                "keep it in a buffer",
            );
        }
        Ok(())
    }
}
