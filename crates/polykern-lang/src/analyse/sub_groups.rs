//! Whether an OpenCL driver's sub-groups can serve as the dialect's.
//!
//! The dialect's go through a group by linear ids. A driver may start one with each row instead, as
//! Intel's for CPUs does. The two agree in a group of one row, or of rows of whole sub-groups.

use crate::Session;
use crate::ir::{ExprKind, Function, Node, Program};

/// The functions of the library in which the lanes of a sub-group meet.
pub(crate) const ACROSS_LANES: [&str; 5] =
    ["pk_shuffle", "pk_shuffle_xor", "pk_ballot", "pk_agree", "pk_meet_lanes"];

/// Whether it calls any of those.
pub(crate) fn exchanges_lanes(program: &Program, session: &Session) -> bool {
    functions(program)
        .any(|it| it.is_built_in && ACROSS_LANES.contains(&session.names.text(it.name)))
}

/// Whether each kernel has groups in which the two agree.
pub(crate) fn fits_rows(program: &Program, session: &Session, lanes: u64) -> bool {
    let has_one_side = has_one_side(program, session);
    functions(program).filter_map(|it| it.kernel.as_ref()).all(|kernel| {
        kernel.group_size.map_or(has_one_side, |[x, y, z]| y * z == 1 || x % lanes == 0)
    })
}

/// Whether work items tell themselves apart by their ids along the first side, and by no others.
fn has_one_side(program: &Program, session: &Session) -> bool {
    let (mut asks_first, mut asks_other) = (false, false);
    let bodies = functions(program).filter(|it| !it.is_built_in).flat_map(|it| &it.body);
    for statement in bodies.flatten() {
        program.walk(Node::Statement(statement), &mut |node| {
            let Node::Expr(id) = node else { return };
            let ExprKind::Call(callee, arguments) = &program[id].kind else { return };
            match session.names.text(program.functions[*callee].name) {
                "get_local_id" | "get_global_id" | "get_global_id64" => {
                    let is_first = arguments.first().and_then(|&it| program.bits_of(it)) == Some(0);
                    *(if is_first { &mut asks_first } else { &mut asks_other }) = true;
                }
                "get_local_linear_id" | "get_global_linear_id" => asks_other = true,
                _ => {}
            }
        });
    }
    asks_first && !asks_other
}

fn functions(program: &Program) -> impl Iterator<Item = &Function> {
    program.functions.ids().map(|id| &program.functions[id])
}
