//! The statements of a refined level.

use std::fmt::Display;
use std::io::{self, Write};

use crate::edit::Change;
use crate::topology::DeeperEdit;
use crate::{Decay, Operation, Topology};

/// Writes a `v` line: a position, which a colour may follow. Reading it gives the same floats.
///
/// # Errors
///
/// Those of `out`.
pub fn write_vertex(out: &mut dyn Write, numbers: &[f32]) -> io::Result<()> {
    write_line(out, "v", numbers)
}

/// Writes a `vt` line.
///
/// # Errors
///
/// Those of `out`.
pub fn write_texture_coordinate(out: &mut dyn Write, numbers: &[f32]) -> io::Result<()> {
    write_line(out, "vt", numbers)
}

/// Writes a `vn` line.
///
/// # Errors
///
/// Those of `out`.
pub fn write_normal(out: &mut dyn Write, numbers: &[f32]) -> io::Result<()> {
    write_line(out, "vn", numbers)
}

/// Writes an `f` line, for vertices that count from 0.
///
/// # Errors
///
/// Those of `out`.
pub fn write_face(out: &mut dyn Write, vertices: &[u32]) -> io::Result<()> {
    write_line(out, "f", vertices.iter().map(|&vertex| u64::from(vertex) + 1))
}

/// Writes the tags that still apply at the last level, so that a file with that level's vertices
/// and [faces](Topology::faces) refines further as the control mesh would have.
///
/// An edit of values below that level must change x, y and z, as no tag can state another.
///
/// # Errors
///
/// Those of `out`, and `InvalidInput` for such an edit that changes other components.
pub fn write_tags(out: &mut dyn Write, topology: &Topology) -> io::Result<()> {
    let leftovers = &topology.leftovers;
    let options = [
        ("interpolateboundary 1/0/0 1", leftovers.keeps_boundary_corners),
        ("creasemethod 0/0/1 chaikin", leftovers.rules.decay == Decay::Chaikin),
        ("smoothtriangles 0/0/1 smooth", leftovers.rules.smooth_triangles),
    ];
    for (option, _) in options.iter().filter(|(_, is_set)| *is_set) {
        writeln!(out, "t {option}")?;
    }
    for [a, b] in &leftovers.cuts {
        writeln!(out, "t cut 2/0/0 {a} {b}")?;
    }
    for hole in topology.holes() {
        write_line(out, format_args!("t holeface {}/0/0", hole.len()), hole.iter())?;
    }
    for ([a, b], sharpness) in leftovers.creases() {
        writeln!(out, "t crease 2/1/0 {a} {b} {sharpness}")?;
    }
    for (vertex, sharpness) in &leftovers.corners {
        writeln!(out, "t corner 1/1/0 {vertex} {sharpness}")?;
    }
    leftovers.edits.iter().try_for_each(|edit| write_edit(out, edit))
}

fn write_edit(out: &mut dyn Write, deeper: &DeeperEdit) -> io::Result<()> {
    let DeeperEdit { face, children, edit } = deeper;
    let (name, floats, amounts, target) = match &edit.change {
        Change::Value { first_component: 0, amounts } if amounts.len() == 3 => {
            ("vertexedit", 3, format!("{} {} {}", amounts[0], amounts[1], amounts[2]), "value")
        }
        Change::Value { .. } => {
            let cause = "a tag can edit only x, y and z together";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        Change::VertexSharpness(amount) => ("vertexedit", 1, amount.to_string(), "sharpness"),
        Change::EdgeSharpness(amount) => ("edgeedit", 1, amount.to_string(), "sharpness"),
    };
    let operation = match edit.operation {
        Operation::Add => "add",
        Operation::Subtract => "subtract",
        Operation::Set => "set",
    };
    let (length, corner) = (children.len() + 2, edit.path.corner);
    write!(out, "t {name} {}/{floats}/3 {length} {face}", length + 1)?;
    children.iter().try_for_each(|child| write!(out, " {child}"))?;
    writeln!(out, " {corner} {amounts} {operation} P {target}")
}

pub(super) fn write_line(
    out: &mut dyn Write,
    start: impl Display,
    numbers: impl IntoIterator<Item = impl Display>,
) -> io::Result<()> {
    write!(out, "{start}")?;
    numbers.into_iter().try_for_each(|number| write!(out, " {number}"))?;
    out.write_all(b"\n")
}
