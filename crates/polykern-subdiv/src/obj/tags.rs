//! The `t` statements: `t NAME I/F/S`, and then I integers, F floats and S words.

use std::slice::ChunksExact;

use polykern::Result;

use super::faces::Faces;
use super::read::{Dropped, Words, parse, quoted};
use crate::edit::Change;
use crate::{Boundary, Decay, Edit, EditPath, LinearInterpolation, Mesh, Operation, invalid};

struct Tag<'a> {
    name: &'a str,
    integers: Vec<u32>,
    floats: Vec<f64>,
    words: &'a [&'a str],
}

/// The pairs of vertices that a tag cuts between, given the words after its `t`. Unlike the other
/// tags, this is needed before any face is added.
pub(super) fn cuts(words: Words<'_>) -> Result<Vec<[u32; 2]>> {
    if words.clone().next() != Some("cut") {
        return Ok(Vec::new());
    }
    let words: Vec<_> = words.collect();
    let tag = Tag::parse(&words)?;
    Ok(tag.runs(2)?.map(|pair| [pair[0].min(pair[1]), pair[0].max(pair[1])]).collect())
}

/// Applies a tag, given the words after its `t`.
pub(super) fn apply(
    words: &[&str],
    mesh: &mut Mesh,
    faces: &mut Faces,
    dropped: &mut Dropped,
) -> Result<()> {
    const LINEAR: &str = "facevaryinginterpolateboundary";
    if let Some(name) =
        words.first().filter(|&&name| name.starts_with("facevarying") && name != LINEAR)
    {
        dropped.add(&format!("{} tags", quoted(name)));
        return Ok(());
    }
    let tag = Tag::parse(words)?;
    match (tag.name, &tag.integers[..], tag.words) {
        ("crease", ..) => tag.sharpen(2, |edge, s| mesh.set_crease(edge[0], edge[1], s))?,
        ("corner", ..) => tag.sharpen(1, |vertex, s| mesh.set_corner(vertex[0], s))?,
        ("hole", holes, _) => holes.iter().try_for_each(|&face| mesh.set_hole(face))?,
        ("holeface", vertices, _) => {
            mesh.add_face(vertices)?;
            mesh.set_hole(mesh.face_count() as u32 - 1)?;
        }
        ("holetexture", indices, _) => faces.texture_hole(indices, mesh)?,
        (LINEAR, &[mode @ ..6], _) => faces.linear = LinearInterpolation::MODES[mode as usize],
        (LINEAR, ..) => return Err(tag.takes("one integer, from 0 to 5")),
        ("cut", vertices, _) => vertices.iter().try_for_each(|&v| mesh.check_vertex(v))?,
        ("interpolateboundary", [0], _) => mesh.set_boundary(Boundary::None),
        ("interpolateboundary", [1], _) => mesh.set_boundary(Boundary::EdgeAndCorner),
        ("interpolateboundary", [2], _) => mesh.set_boundary(Boundary::EdgeOnly),
        ("interpolateboundary", ..) => return Err(tag.takes("one integer: 0, 1 or 2")),
        ("creasemethod", _, ["normal"]) => mesh.set_decay(Decay::Uniform),
        ("creasemethod", _, ["chaikin"]) => mesh.set_decay(Decay::Chaikin),
        ("creasemethod", ..) => return Err(tag.takes("one word: `normal` or `chaikin`")),
        ("smoothtriangles", _, ["catmark"]) => mesh.set_smooth_triangles(false),
        ("smoothtriangles", _, ["smooth"]) => mesh.set_smooth_triangles(true),
        ("smoothtriangles", ..) => return Err(tag.takes("one word: `catmark` or `smooth`")),
        ("vertexedit", _, [operation, "P", "value"]) => {
            let value = |xyz: &[f64]| Change::Value { first_component: 0, amounts: xyz.to_vec() };
            tag.edit(mesh, operation, 3, value)?;
        }
        ("vertexedit", _, [operation, "P", "sharpness"]) => {
            tag.edit(mesh, operation, 1, |s| Change::VertexSharpness(s[0] as f32))?;
        }
        ("vertexedit", ..) => {
            return Err(tag.takes("an operation, `P`, and `value` or `sharpness`"));
        }
        ("edgeedit", _, [operation, "P", "sharpness"]) => {
            tag.edit(mesh, operation, 1, |s| Change::EdgeSharpness(s[0] as f32))?;
        }
        ("edgeedit", ..) => return Err(tag.takes("an operation, `P` and `sharpness`")),
        // It may be one that shapes the surface, so it cannot just be dropped.
        (name, ..) => return Err(invalid(format!("unknown tag {}", quoted(name)))),
    }
    Ok(())
}

impl<'a> Tag<'a> {
    fn parse(words: &'a [&'a str]) -> Result<Self> {
        let malformed =
            || invalid("a tag starts with its name and three counts, as in `t crease 2/1/0`");
        let [name, counts, values @ ..] = words else { return Err(malformed()) };
        let counts: Option<Vec<u32>> = counts.split('/').map(|count| count.parse().ok()).collect();
        let Some(&[integers, floats, words]) = counts.as_deref() else { return Err(malformed()) };
        let promised: u64 = [integers, floats, words].map(u64::from).iter().sum();
        let found = values.len();
        ensure!(
            promised == found as u64,
            "the tag's counts add up to {promised}, and {found} values follow"
        );

        let (integers, values) = values.split_at(integers as usize);
        let (floats, words) = values.split_at(floats as usize);
        Ok(Self {
            name,
            integers: integers.iter().map(|word| parse(word, "an index")).collect::<Result<_>>()?,
            floats: floats.iter().map(|word| parse(word, "a number")).collect::<Result<_>>()?,
            words,
        })
    }

    fn takes(&self, what: &str) -> polykern::Error {
        invalid(format!("the tag `{}` takes {what}", self.name))
    }

    /// The vertices, one at a time or in pairs.
    fn runs(&self, per_item: usize) -> Result<ChunksExact<'_, u32>> {
        let runs = self.integers.chunks_exact(per_item);
        if runs.remainder().is_empty() { Ok(runs) } else { Err(self.takes("pairs of vertices")) }
    }

    /// Calls `set` with each run of `per_item` vertices and its sharpness.
    fn sharpen(
        &self,
        per_item: usize,
        mut set: impl FnMut(&[u32], f32) -> Result<()>,
    ) -> Result<()> {
        let items = self.runs(per_item)?;
        if self.floats.len() != 1 && self.floats.len() != items.len() {
            return Err(self.takes(&format!("one sharpness, or one each for its {}", items.len())));
        }
        items
            .zip(self.floats.iter().cycle())
            .try_for_each(|(item, &sharpness)| set(item, sharpness as f32))
    }

    /// Adds an edit for each path, with the next `per_path` floats. Surplus floats are ignored.
    fn edit(
        &self,
        mesh: &mut Mesh,
        operation: &str,
        per_path: usize,
        change: impl Fn(&[f64]) -> Change,
    ) -> Result<()> {
        let operation = match operation {
            "add" => Operation::Add,
            "subtract" => Operation::Subtract,
            "set" => Operation::Set,
            _ => return Err(self.takes("`add`, `subtract` or `set`")),
        };
        let (mut integers, mut amounts) = (&self.integers[..], self.floats.chunks_exact(per_path));
        while let [length, rest @ ..] = integers {
            let Some(([face, children @ .., corner], rest)) =
                rest.split_at_checked(*length as usize)
            else {
                return Err(self.takes("paths: a length, and then a face, children and a corner"));
            };
            let amounts = amounts
                .next()
                .ok_or_else(|| self.takes(&format!("{per_path} floats for each path")))?;
            let path = EditPath::new(*face, children, *corner);
            mesh.add_edit(Edit { path, operation, change: change(amounts) })?;
            integers = rest;
        }
        Ok(())
    }
}
