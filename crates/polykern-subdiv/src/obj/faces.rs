//! The statements that name vertices: faces, lines and points.

use polykern::Result;

use super::read::{Dropped, Words, parse};
use super::{Attributes, Texture};
use crate::{FaceVarying, LinearInterpolation, Mesh};

/// In place of the texture coordinates of a corner that has none.
const UNTEXTURED: u32 = u32::MAX;

/// Things that a file numbers.
pub(super) struct Numbered {
    name: &'static str,
    count: usize,
    /// How many come before the statement at hand.
    pub(super) so_far: usize,
}

impl Numbered {
    /// The index, counting from 0, that a word such as `7` or `-1` stands for.
    fn index(&self, word: &str) -> Result<u32> {
        let Self { name, count, so_far } = *self;
        let number: i64 = parse(word, format_args!("a {name} number"))?;
        let index = if number < 0 { so_far as i64 + number } else { number - 1 };
        ensure!(number != 0, "there is no {name} 0: in faces they count from 1");
        ensure!(index >= 0, "there is no {name} {number}: only {so_far} come before this line");
        ensure!(index < count as i64, "there is no {name} {number}: the file has {count}");
        Ok(index as u32)
    }
}

pub(super) struct Faces {
    pub(super) vertices: Numbered,
    pub(super) coordinates: Numbered,
    pub(super) attributes: Attributes,
    pub(super) linear: LinearInterpolation,
    pub(super) normals: Numbered,
    /// The texture coordinates of each corner.
    textured: Vec<u32>,
    face: Vec<u32>,
}

impl Faces {
    /// `counts` are the file's `v`, `vt` and `vn` statements.
    pub(super) fn new(counts: [usize; 3], attributes: Attributes) -> Self {
        Self {
            vertices: Numbered { name: "vertex", count: counts[0], so_far: 0 },
            coordinates: Numbered { name: "texture coordinate", count: counts[1], so_far: 0 },
            attributes,
            linear: LinearInterpolation::default(),
            normals: Numbered { name: "normal", count: counts[2], so_far: 0 },
            textured: Vec::new(),
            face: Vec::new(),
        }
    }

    /// Adds a face, whose corners are words such as `7`, `7/2`, `7//5` or `7/2/5`. Some programs
    /// number texture coordinates and normals that they do not write, which is no mistake here.
    pub(super) fn add(
        &mut self,
        words: Words<'_>,
        mesh: &mut Mesh,
        dropped: &mut Dropped,
    ) -> Result<()> {
        let (first, mut has_normals) = (self.textured.len(), false);
        self.face.clear();
        for word in words {
            let mut numbers = word.split('/');
            self.face.push(self.vertices.index(numbers.next().unwrap_or(word))?);
            let mut next = || numbers.next().filter(|number| !number.is_empty());
            if let Some(number) = next().filter(|_| self.coordinates.count > 0) {
                self.textured.push(self.coordinates.index(number)?);
            }
            if let Some(number) = next().filter(|_| self.normals.count > 0) {
                self.normals.index(number)?;
                has_normals = true;
            }
        }
        mesh.add_face(&self.face)?;

        let textured = self.textured.len() - first;
        if textured < self.face.len() && self.coordinates.count > 0 {
            if textured > 0 {
                dropped.add("texture coordinates that only some corners of a face have");
            }
            self.textured.truncate(first);
            self.textured.resize(first + self.face.len(), UNTEXTURED);
        }
        self.attributes.add_face(textured == self.face.len(), has_normals);
        Ok(())
    }

    /// Keeps a line or some points. Control vertices have the same numbers at every level.
    pub(super) fn add_loose(
        &mut self,
        keyword: &str,
        words: Words<'_>,
        dropped: &mut Dropped,
    ) -> Result<()> {
        let mut statement = keyword.to_owned();
        for word in words {
            let (vertex, rest) = word.split_once('/').unwrap_or((word, ""));
            statement += &format!(" {}", self.vertices.index(vertex)? + 1);
            if !rest.is_empty() {
                dropped.add("the texture coordinates and normals of lines and points");
            }
        }
        self.attributes.add_statement(&statement);
        Ok(())
    }

    /// Gives the next corners after those of the `f` statements their texture coordinates.
    pub(super) fn texture_hole(&mut self, indices: &[u32], mesh: &Mesh) -> Result<()> {
        let count = self.coordinates.count;
        for &index in indices {
            ensure!(
                (index as usize) < count,
                "there is no texture coordinate {index}: the {count} count from 0"
            );
        }
        self.textured.extend(indices);
        ensure!(
            self.textured.len() <= mesh.sides.len(),
            "no `holeface` has that many corners left"
        );
        Ok(())
    }

    /// The texture, if any face has one. Of each of `coordinates` it keeps `length` numbers.
    pub(super) fn finish(
        mut self,
        mesh: &Mesh,
        mut coordinates: Vec<[f32; 3]>,
        length: usize,
    ) -> Result<(Attributes, Option<Texture>)> {
        if self.textured.iter().all(|&index| index == UNTEXTURED) {
            return Ok((self.attributes, None));
        }
        self.textured.resize(mesh.sides.len(), UNTEXTURED);
        if self.textured.contains(&UNTEXTURED) {
            let zeros = coordinates.len() as u32;
            self.textured.iter_mut().for_each(|index| *index = zeros.min(*index));
            coordinates.push([0.0; 3]);
        }
        let corners = FaceVarying::new(coordinates.len(), self.textured)?.linear(self.linear);
        let coordinates = coordinates.iter().flat_map(|all| &all[..length]).copied().collect();
        Ok((self.attributes, Some(Texture { coordinates, length, corners })))
    }
}
