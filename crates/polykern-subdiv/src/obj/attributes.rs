//! What a file says of its faces besides their vertices: textures, normals, groups and materials.

use std::io::{self, Write};

use encoding_rs::Encoding;

use super::write::write_line;
use crate::{Face, FaceVarying, LinearInterpolation, Topology};

/// A file's texture coordinates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Texture {
    /// The numbers of each `vt`. If some faces have none, zeros follow for those to use.
    pub coordinates: Vec<f32>,
    /// The numbers in each: 2, or 3 if any has a third.
    pub length: usize,
    /// Which of them each corner has, for [`Mesh::add_face_varying`](crate::Mesh::add_face_varying).
    pub corners: FaceVarying,
}

impl Texture {
    /// Writes the tags that these coordinates need beside those of [`write_tags`](super::write_tags).
    /// `topology` is [theirs](Topology::face_varying).
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_tags(&self, out: &mut dyn Write, topology: &Topology) -> io::Result<()> {
        if self.corners.linear != LinearInterpolation::default() {
            writeln!(out, "t facevaryinginterpolateboundary 1/0/0 {}", self.corners.linear as u8)?;
        }
        topology.holes().try_for_each(|hole| {
            write_line(out, format_args!("t holetexture {}/0/0", hole.len()), hole.iter())
        })
    }
}

/// A file's objects, groups, smoothing groups, materials, lines and points, each in its place among
/// the faces, and which faces have texture coordinates and normals.
#[derive(Clone, Debug)]
pub struct Attributes {
    /// What names are written in: that of the file, so that they still match a material library's.
    encoding: &'static Encoding,
    libraries: String,
    statements: String,
    faces: Vec<FaceAttributes>,
}

#[derive(Clone, Copy, Debug)]
struct FaceAttributes {
    /// The length of the statements before it.
    statements: usize,
    has_texture: bool,
    has_normals: bool,
}

/// The indices that each corner of a refined face gets.
#[derive(Clone, Copy, Debug)]
pub struct Corners<'a> {
    /// Its last level gives the faces.
    pub vertices: &'a Topology,
    /// The topology of the [`Texture`], for the faces that have one.
    pub texture: Option<&'a Topology>,
    /// That of the normals: the vertices' again, or that of the [hard edges](super::hard_edges()).
    pub normals: &'a Topology,
    /// Whether every face gets normals, and not only those that had some.
    pub all_normals: bool,
}

impl Attributes {
    pub(super) fn new(encoding: &'static Encoding) -> Self {
        Self { encoding, libraries: String::new(), statements: String::new(), faces: Vec::new() }
    }

    pub(super) fn add_library(&mut self, line: &str) {
        self.libraries.extend([line, "\n"]);
    }

    pub(super) fn add_statement(&mut self, line: &str) {
        self.statements.extend([line, "\n"]);
    }

    pub(super) fn add_face(&mut self, has_texture: bool, has_normals: bool) {
        self.faces.push(FaceAttributes {
            statements: self.statements.len(),
            has_texture,
            has_normals,
        });
    }

    /// Whether any face has normals.
    pub fn has_normals(&self) -> bool {
        self.faces.iter().any(|face| face.has_normals)
    }

    /// Gives each material or map library the path that `rename` returns for it, if it returns one.
    /// A path may have spaces, so that is offered all of a statement's names as one, and then each.
    pub fn rename_libraries(&mut self, rename: impl Fn(&str) -> Option<String>) {
        let can_encode = |path: &String| !self.encoding.encode(path).2;
        let rename = |name: &str| rename(name).filter(can_encode);
        let renamed = |line: &str| {
            let (keyword, names) = line.split_once(char::is_whitespace)?;
            let each = || {
                let names = names.split(' ').map(|name| rename(name).unwrap_or(name.to_owned()));
                names.collect::<Vec<_>>().join(" ")
            };
            Some(format!("{keyword} {}", rename(names.trim()).unwrap_or_else(each)))
        };
        let lines = self.libraries.lines();
        self.libraries =
            lines.map(|line| renamed(line).unwrap_or(line.to_owned()) + "\n").collect();
    }

    /// Writes the `mtllib` statements, which come first in a file.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_libraries(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_text(out, &self.libraries)
    }

    /// Writes the last level's faces, each under the statements that its control face was under.
    /// `on_face` is called after each.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_faces(
        &self,
        out: &mut dyn Write,
        corners: Corners<'_>,
        mut on_face: impl FnMut(),
    ) -> io::Result<()> {
        let last_faces =
            |topology| Topology::descendants(topology, corners.vertices.levels(), false);
        let parents = corners.vertices.parents(corners.vertices.levels());
        let (mut textures, mut written) = (corners.texture.map(last_faces), 0);
        let faces = last_faces(corners.vertices).zip(last_faces(corners.normals));
        for ((face, normals), parent) in faces.zip(parents) {
            // A face that was added to the mesh later has nothing.
            let added =
                FaceAttributes { statements: written, has_texture: false, has_normals: false };
            let own = self.faces.get(parent as usize).unwrap_or(&added);
            self.write_text(out, &self.statements[written..own.statements])?;
            written = own.statements;

            let texture = textures.as_mut().and_then(Iterator::next).filter(|_| own.has_texture);
            out.write_all(b"f")?;
            for corner in 0..face.len() {
                let number = |indices: &Face| u64::from(indices[corner]) + 1;
                let (vertex, value, normal) =
                    (number(&face), texture.as_ref().map(number), number(&normals));
                match (value, corners.all_normals || own.has_normals) {
                    (None, false) => write!(out, " {vertex}"),
                    (None, true) => write!(out, " {vertex}//{normal}"),
                    (Some(value), false) => write!(out, " {vertex}/{value}"),
                    (Some(value), true) => write!(out, " {vertex}/{value}/{normal}"),
                }?;
            }
            out.write_all(b"\n")?;
            on_face();
        }
        self.write_text(out, &self.statements[written..])
    }

    fn write_text(&self, out: &mut dyn Write, text: &str) -> io::Result<()> {
        if text.is_empty() { Ok(()) } else { out.write_all(&self.encoding.encode(text).0) }
    }
}
