//! The statements of an OBJ file.

use std::borrow::Cow;
use std::io::Read;
use std::str::FromStr;

use foldhash::HashSet;
use polykern::{Error, ErrorKind, Result};
use smallvec::SmallVec;

use super::{MAX_BYTES, Model, tags};
use crate::{Mesh, Scheme, invalid};

/// The most vertices in a file.
const MAX_VERTICES: usize = 1 << 24;
/// The most corners of faces in a file.
const MAX_CORNERS: usize = 1 << 26;
/// The most edits in a file.
const MAX_EDITS: usize = 1 << 20;
/// The most bytes in a statement.
const MAX_STATEMENT: usize = 1 << 24;
/// The most kinds of dropped things that are named.
const MAX_DROPPED: usize = 16;

/// Reads a control mesh for a scheme.
///
/// The limits are [`MAX_BYTES`], 16 MiB in a line, 2²⁴ vertices, 2²⁶ corners of faces and 2²⁰ edits.
///
/// # Errors
///
/// `Io` if `input` fails. `Invalid`, with the line and the cause, for a fault in the text or a mesh
/// over the limits.
pub fn read(input: impl Read, scheme: Scheme) -> Result<Model> {
    read_as(input, scheme)
}

/// Like [`read`], with positions in `f64`. [`Centred`](super::Centred) keeps their digits through
/// refinement.
///
/// # Errors
///
/// Those of [`read`].
pub fn read_f64(input: impl Read, scheme: Scheme) -> Result<Model<f64>> {
    read_as(input, scheme)
}

/// `f32` or `f64`.
trait Float: Copy + Default + FromStr + Into<f64> {}

impl Float for f32 {}
impl Float for f64 {}

fn read_as<T: Float>(input: impl Read, scheme: Scheme) -> Result<Model<T>> {
    let mut bytes = Vec::new();
    (input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()).with_source(cause))?;
    ensure!(bytes.len() <= MAX_BYTES, "the file is over the limit of {} GiB", MAX_BYTES >> 30);
    let text = encoding_rs::UTF_8.decode(&bytes).0;

    // Faces may come before their vertices, and tags before their faces: hence three passes.
    let (mut vertices, mut dropped, mut corners) = (Vertices::default(), Dropped::default(), 0);
    let mut cuts = HashSet::default();
    for_each_statement(&text, |keyword, words| {
        match keyword {
            "v" => vertices.add(words, &mut dropped)?,
            "f" => corners += words.count(),
            "t" => cuts.extend(tags::cuts(words)?),
            _ => dropped.add_statement(keyword)?,
        }
        check_corners(corners)
    })?;

    let mut mesh = Mesh::new(scheme, vertices.positions.len());
    mesh.cuts = cuts;
    let (mut vertices_so_far, mut face) = (0, Vec::new());
    for_each_statement(&text, |keyword, words| {
        vertices_so_far += usize::from(keyword == "v");
        if keyword == "f" {
            face.clear();
            for word in words {
                face.push(vertex_index(word, vertices_so_far, mesh.vertex_count())?);
            }
            mesh.add_face(&face)?;
        }
        Ok(())
    })?;

    for_each_statement(&text, |keyword, words| {
        if keyword == "t" {
            tags::apply(&words.collect::<Vec<_>>(), &mut mesh, &mut dropped)?;
            ensure!(mesh.edits.len() <= MAX_EDITS, "the edits pass the limit of {MAX_EDITS}");
        }
        check_corners(mesh.sides.len())
    })?;
    ensure!(mesh.face_count() > 0, "the file has no faces");

    let Vertices { positions, colours } = vertices;
    if !colours.is_empty() && colours.len() < positions.len() {
        dropped.add("colours that only some vertices have");
    }
    let colours = (colours.len() == positions.len()).then_some(colours);
    Ok(Model { mesh, positions, colours, dropped: dropped.0 })
}

fn check_corners(count: usize) -> Result<()> {
    ensure!(count <= MAX_CORNERS, "the faces pass the limit of {MAX_CORNERS} corners");
    Ok(())
}

pub(super) type Words<'a> = std::str::SplitWhitespace<'a>;

/// Calls `visit` with each statement's first word and the rest, and puts the line on its error.
fn for_each_statement(
    text: &str,
    mut visit: impl FnMut(&str, Words<'_>) -> Result<()>,
) -> Result<()> {
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    let mut lines = (1..).zip(lines.map(|line| line.split('#').next().unwrap_or(line).trim()));
    while let Some((number, line)) = lines.next() {
        let mut statement = Cow::from(line);
        // A name may end in a backslash too, as a Windows folder's does.
        let can_continue =
            matches!(line.split_whitespace().next(), Some("v" | "vt" | "vn" | "f" | "l" | "t"));
        while can_continue && statement.ends_with('\\') && statement.len() <= MAX_STATEMENT {
            let joined = statement.to_mut();
            joined.pop();
            joined.extend([" ", lines.next().map_or("", |(_, next)| next)]);
        }
        ensure!(
            statement.len() <= MAX_STATEMENT,
            "line {number}: it is over the limit of {} MiB",
            MAX_STATEMENT >> 20
        );
        let mut words = statement.split_whitespace();
        if let Some(keyword) = words.next() {
            // Files that were joined together have a byte-order mark in the middle.
            visit(keyword.trim_start_matches('\u{feff}'), words)
                .map_err(|error| error.context(format!("line {number}")))?;
        }
    }
    Ok(())
}

#[derive(Default)]
struct Vertices<T> {
    positions: Vec<[T; 3]>,
    colours: Vec<[f32; 3]>,
}

impl<T: Float> Vertices<T> {
    fn add(&mut self, mut words: Words<'_>, dropped: &mut Dropped) -> Result<()> {
        ensure!(
            self.positions.len() < MAX_VERTICES,
            "the vertices pass the limit of {MAX_VERTICES}"
        );
        let position: SmallVec<[T; 3]> =
            words.by_ref().take(3).map(finite).collect::<Result<_>>()?;
        let rest: SmallVec<[f32; 4]> = words.map(finite).collect::<Result<_>>()?;
        match (position.len(), &rest[..]) {
            (3, [] | [1.0]) => {}
            (3, [_]) => dropped.add("vertex weights"),
            (3, &[red, green, blue]) => self.colours.push([red, green, blue]),
            (3, &[red, green, blue, _]) => {
                self.colours.push([red, green, blue]);
                dropped.add("the alpha of vertex colours");
            }
            _ => {
                let count = position.len() + rest.len();
                return Err(invalid(format!(
                    "a vertex takes x, y and z, and then maybe a weight or a colour, not {count} numbers"
                )));
            }
        }
        self.positions.push([position[0], position[1], position[2]]);
        Ok(())
    }
}

/// The vertex of a word such as `7`, `7/2/5` or `-1`, counting from 0.
fn vertex_index(word: &str, so_far: usize, count: usize) -> Result<u32> {
    let number: i64 = parse(word.split('/').next().unwrap_or(word), "a vertex number")?;
    let index = if number < 0 { so_far as i64 + number } else { number - 1 };
    ensure!(number != 0, "there is no vertex 0: in faces they count from 1");
    ensure!(index >= 0, "there is no vertex {number}: only {so_far} come before this line");
    ensure!(index < count as i64, "there is no vertex {number}: the file has {count}");
    Ok(index as u32)
}

pub(super) fn parse<T: FromStr>(word: &str, expected: &str) -> Result<T> {
    word.parse().map_err(|_| invalid(format!("expected {expected}, found {}", quoted(word))))
}

fn finite<T: Float>(word: &str) -> Result<T> {
    let number: T = parse(word, "a number")?;
    ensure!((number.into() as f32).is_finite(), "{} is not a finite 32-bit number", quoted(word));
    Ok(number)
}

/// The start of a word from the file, made safe to print.
pub(super) fn quoted(word: &str) -> String {
    format!("`{}`", word.chars().take(40).flat_map(char::escape_debug).collect::<String>())
}

/// The kinds of things that are left out, in the order of their first use.
#[derive(Default)]
pub(super) struct Dropped(Vec<String>);

impl Dropped {
    pub(super) fn add(&mut self, kind: &str) {
        if self.0.len() < MAX_DROPPED && !self.0.iter().any(|known| known == kind) {
            self.0.push(kind.to_owned());
        }
    }

    fn add_statement(&mut self, keyword: &str) -> Result<()> {
        // Leaving out a vertex would silently move every face after it.
        let is_misspelt = keyword
            .strip_prefix(['v', 'V', 'f', 'F'])
            .is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_alphabetic()));
        ensure!(!is_misspelt, "expected `v` or `f` and a space, found {}", quoted(keyword));
        // So would one behind an invisible character. A lone one, such as DOS's end mark, hides nothing.
        let is_visible = |c: char| c.is_ascii_graphic();
        ensure!(
            keyword.chars().all(is_visible) || !keyword.contains(is_visible),
            "expected a statement, found {}",
            quoted(keyword)
        );
        match keyword {
            "" => {}
            "vt" => self.add("texture coordinates"),
            "vn" => self.add("normals"),
            "g" | "o" => self.add("groups"),
            "s" => self.add("smoothing groups"),
            "mtllib" | "usemtl" => self.add("materials"),
            "l" | "p" => self.add("lines and points"),
            _ => self.add(&format!("{} statements", quoted(keyword))),
        }
        Ok(())
    }
}
