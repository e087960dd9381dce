//! That an access stays inside its memory and is aligned, and that local memory is written before
//! it is read.

use polykern_core::safety::Input;

use super::form::Form;
use super::nodes::{Node, WorkId};
use super::{Proof, Prover, Purpose, Zeroing};
use crate::flat::{Access, Memory};
use crate::ir::{Scalar, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Read,
    Write,
    /// A group function's scratch: one element, or one for each work item.
    Scratch {
        is_per_item: bool,
    },
}

impl Prover<'_> {
    /// Gives its memory and its first byte in that, if they are the same on every path.
    pub(super) fn access(&mut self, access: &Access, touch: Touch) -> Option<(usize, Form)> {
        let origin = self.integer(access.pointer.origin, 0).as_constant().map(|it| it as usize);
        let start = self.part(access.pointer.offset, 0, Scalar::ULong).form;
        self.ledger.proofs.push(Proof::Reached(access.id));
        self.ledger.proofs.extend(origin.map(|origin| Proof::Origin(access.id, origin)));
        let extents = access.extents(&self.program.types);
        let offsets = Vec::from_iter(extents.iter().map(|extent| {
            let base = if extent.field.is_none() { start.clone() } else { Form::default() };
            extent.indices.iter().fold(base + extent.start as i64, |sum, &(index, stride)| {
                sum + &(self.integer(index, 0) * stride as i64)
            })
        }));
        let whole = offsets.iter().fold(Form::default(), |sum, it| sum + it);
        if self.is_guessing {
            return Some((origin?.checked_sub(1)?, whole));
        }

        for (at, (extent, offset)) in extents.iter().zip(&offsets).enumerate().skip(1) {
            let room =
                extent.field.as_ref().and_then(|it| self.program.types.size(it.1)).unwrap_or(0);
            if self.lies_in(
                offset,
                [&Form::default(), &(Form::of(room) - extent.size as i64)],
                Purpose::Access,
            ) {
                self.ledger.proofs.push(Proof::InsideField(access.id, at));
            }
        }
        let size = match touch {
            Touch::Scratch { is_per_item: true } => self.group_size(3) * extents[0].size as i64,
            _ => Form::of(extents[0].size),
        };
        for &index in
            access.origins.iter().filter(|&&it| origin.is_none_or(|origin| origin == it + 1))
        {
            let memory = &self.flat.memories[index];
            let last = self.len(memory) * memory.element_size(&self.program.types) as i64 - &size;
            let is_inside = self.lies_in(&offsets[0], [&Form::default(), &last], Purpose::Access);
            let is_aligned = self.is_aligned(access, memory, &start);
            self.ledger.proofs.extend(is_inside.then_some(Proof::Inside(access.id, index)));
            self.ledger.proofs.extend(is_aligned.then_some(Proof::Aligned(access.id, index)));
            if memory.space == Space::Local {
                let size = extents[extents.len() - 1].size;
                let is_certain = is_inside
                    && is_aligned
                    && origin.is_some()
                    && extents.len() == 1
                    && self.is_on_every_path();
                self.ledger.zeroing[index] = self.zeroing(
                    index,
                    &whole,
                    size as i64,
                    touch,
                    is_certain && access.ty == memory.element,
                );
            }
        }
        Some((origin?.checked_sub(1)?, whole))
    }

    fn len(&mut self, memory: &Memory) -> Form {
        match memory.len(self.program) {
            Some(len) => Form::of(len),
            None => self.nodes.input(Input::Len(memory.argument.unwrap_or_default() as u16)),
        }
    }

    fn is_aligned(&mut self, access: &Access, memory: &Memory, offset: &Form) -> bool {
        let types = &self.program.types;
        let align = self.target.alignment_for(types.align(access.root));
        if !self.flat.may_misalign {
            return true;
        } else if !offset.is_multiple_of(align as i64) {
            return false;
        }
        match memory.argument {
            // A variable is given the alignment that it needs.
            None => true,
            Some(_) if types.align(memory.element) >= align => true,
            Some(argument) if memory.is_passed && memory.space != Space::Local => {
                let start = self.nodes.input(Input::Start(argument as u16));
                let rounded = self.nodes.quotient(&start, &Form::of(align)) * align as i64;
                self.holds(&(rounded - &start), Purpose::Alignment(argument, align))
            }
            Some(_) => false,
        }
    }

    /// If each work item has an element of its own, and until the first barrier touches no other,
    /// it can zero that one itself. That is enough if only such elements are read.
    fn zeroing(
        &mut self,
        memory: usize,
        offset: &Form,
        size: i64,
        touch: Touch,
        is_certain: bool,
    ) -> Zeroing {
        let element = self.flat.memories[memory].element_size(&self.program.types) as i64;
        let is_within = offset.stride() % element == 0
            && !offset.is_wild()
            && offset.constant.rem_euclid(element) + size <= element;
        let index = if is_within { offset.reduced(element) } else { Form::WILD };
        match (self.ledger.zeroing[memory].clone(), touch, self.state.has_met) {
            (Zeroing::Unused | Zeroing::Scratch, Touch::Scratch { is_per_item: true }, _) => {
                Zeroing::Scratch
            }
            (known @ Zeroing::Own { .. }, Touch::Scratch { is_per_item: true }, true) => known,
            (known @ (Zeroing::Unused | Zeroing::Own { .. }), Touch::Write, true) => known,
            (Zeroing::Unused, Touch::Write, false) => {
                self.owners(&index, is_certain).unwrap_or(Zeroing::Whole)
            }
            (Zeroing::Own { first, strides, is_written }, Touch::Read | Touch::Write, has_met) => {
                let known = Zeroing::Own { first, strides: strides.clone(), is_written };
                let is_own =
                    self.strides(&index).is_some_and(|it| it == strides) && index.constant == first;
                if is_own || has_met && self.has_owner(index - first, &strides) {
                    known
                } else {
                    Zeroing::Whole
                }
            }
            _ => Zeroing::Whole,
        }
    }

    /// Each side's factor in a sum of local ids, the largest first.
    fn strides(&self, index: &Form) -> Option<Vec<(i64, u8)>> {
        let stride = |&(node, factor): &(_, i64)| match self.nodes.node(node) {
            Node::Id(WorkId::Local(side), _) if factor > 0 => Some((factor, *side)),
            _ => None,
        };
        let mut strides = index.terms.iter().map(stride).collect::<Option<Vec<_>>>()?;
        strides.sort_by(|a, b| b.cmp(a));
        (!index.is_wild()).then_some(strides)
    }

    /// `None` unless each work item has another index.
    fn owners(&mut self, index: &Form, is_written: bool) -> Option<Zeroing> {
        let strides = self.strides(index).filter(|it| !it.is_empty())?;
        let has = |side| strides.iter().any(|it| it.1 == side);
        let differ = self.attempt(|this| {
            let mut is_at_most = |side, stride, most: i64| {
                let margin = Form::of(most) - &(this.group_size(side) * stride);
                this.holds(&margin, Purpose::Group)
            };
            strides.windows(2).all(|pair| is_at_most(pair[1].1, pair[1].0, pair[0].0))
                && if has(3) {
                    strides.len() == 1
                } else {
                    (0..3).all(|side| has(side) || is_at_most(side, 1, 1))
                }
        });
        differ.then_some(Zeroing::Own { first: index.constant, strides, is_written })
    }

    fn has_owner(&mut self, mut rest: Form, strides: &[(i64, u8)]) -> bool {
        self.attempt(|this| {
            let is_an_id = |&(stride, side): &(i64, u8)| {
                let digit = (rest.split(|_, factor| factor % stride == 0).0 + rest.constant)
                    .reduced(stride);
                rest = &rest - &(&digit * stride);
                let last = this.group_size(side) - 1;
                this.lies_in(&digit, [&Form::default(), &last], Purpose::Group)
            };
            strides.iter().all(is_an_id) && rest == Form::default()
        })
    }
}
