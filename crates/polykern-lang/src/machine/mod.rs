//! Flat kernels as [instructions](polykern_core::machine), for a device that has no compiler.

mod assembler;
mod branches;
mod columns;
mod memory;
mod natives;
mod operators;
mod statics;
mod values;

use polykern_core::machine::Code;

use self::assembler::{Assembled, Assembler};
use self::statics::Statics;
use crate::flat::{Purpose, flatten};
use crate::ir::{Function, Id, Program};
use crate::{Session, Target};

/// `may_fuse` lets a product and a sum be rounded once.
pub(crate) fn assemble(
    program: &mut Program,
    session: &Session,
    target: &Target,
    kernels: &[Id<Function>],
    may_fuse: bool,
) -> Assembled<Code> {
    let (mut routines, mut statics) = (Vec::new(), Statics::default());
    for &kernel in kernels {
        let flat = flatten(program, session, target, kernel, Purpose::Instructions)?;
        routines.push(Assembler::new(program, session, &flat, &mut statics, may_fuse).routine()?);
    }
    Ok(Code { kernels: routines, statics: statics.all })
}
