//! The statements of an OBJ file.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Read;
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use foldhash::HashSet;
use polykern::{Error, ErrorKind, Result};
use smallvec::SmallVec;

use super::faces::Faces;
use super::{Attributes, MAX_BYTES, Model, polypaint, tags};
use crate::{Mesh, Scheme, invalid};

/// The most vertices in a file.
const MAX_VERTICES: usize = 1 << 24;
/// The most corners of faces in a file, and the most texture coordinates.
const MAX_CORNERS: usize = 1 << 26;
/// The most edits in a file.
const MAX_EDITS: usize = 1 << 20;
/// The most bytes in a statement.
const MAX_STATEMENT: usize = 1 << 24;
/// The most kinds of dropped things that are named.
const MAX_DROPPED: usize = 16;
/// The colour of a vertex that has none, as it leaves a material's colour as it is.
const WHITE: [f32; 3] = [1.0; 3];

/// The statements that say what the faces after them belong to, and those that name other files.
const NAMES: [&str; 5] = ["o", "g", "s", "usemtl", "usemap"];
const LIBRARIES: [&str; 2] = ["mtllib", "maplib"];

/// Reads a control mesh for a scheme.
///
/// The limits are [`MAX_BYTES`], 16 MiB in a line, 2²⁴ vertices, 2²⁶ corners of faces, as many
/// texture coordinates, and 2²⁰ edits.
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
    let (text, encoding) = decode(&bytes);

    // Faces may come before their vertices, and tags before their faces: hence three passes.
    let (mut vertices, mut dropped, mut corners) = (Vertices::default(), Dropped::default(), 0);
    let (mut cuts, mut normals) = (HashSet::default(), 0);
    for_each_statement(&text, |Statement { keyword, words, .. }| {
        match keyword {
            "v" => vertices.add(words, &mut dropped)?,
            "vt" => vertices.add_coordinates(words)?,
            // New ones take their place, so they may be anything: MeshLab writes some as `nan`.
            "vn" => normals += 1,
            "f" => corners += words.count(),
            "t" => cuts.extend(tags::cuts(words)?),
            "l" | "p" => {}
            _ if NAMES.contains(&keyword) || LIBRARIES.contains(&keyword) => {}
            _ => dropped.add_statement(keyword)?,
        }
        check_corners(corners)
    })?;
    let Vertices { positions, mut colours, coordinates, has_third_coordinate } = vertices;

    let mut mesh = Mesh::new(scheme, positions.len());
    mesh.cuts = cuts;
    let mut faces =
        Faces::new([positions.len(), coordinates.len(), normals], Attributes::new(encoding));
    for_each_statement(&text, |Statement { keyword, words, line }| {
        match keyword {
            "v" => faces.vertices.so_far += 1,
            "vt" => faces.coordinates.so_far += 1,
            "vn" => faces.normals.so_far += 1,
            "f" => faces.add(words, &mut mesh, &mut dropped)?,
            "l" | "p" => faces.add_loose(keyword, words, &mut dropped)?,
            _ if NAMES.contains(&keyword) => faces.attributes.add_statement(line),
            _ if LIBRARIES.contains(&keyword) => faces.attributes.add_library(line),
            _ => {}
        }
        Ok(())
    })?;

    for_each_statement(&text, |Statement { keyword, words, .. }| {
        if keyword == "t" {
            tags::apply(&words.collect::<Vec<_>>(), &mut mesh, &mut faces, &mut dropped)?;
            ensure!(mesh.edits.len() <= MAX_EDITS, "the edits pass the limit of {MAX_EDITS}");
        }
        check_corners(mesh.sides.len())
    })?;
    ensure!(mesh.face_count() > 0, "the file has no faces");
    let (attributes, texture) =
        faces.finish(&mesh, coordinates, 2 + usize::from(has_third_coordinate))?;

    let count = positions.len();
    let polypaint: Vec<_> = polypaint::read(lines(&text)).take(count + 1).collect();
    if !polypaint.is_empty() && polypaint.len() != count {
        dropped.add("polypaint that does not match the vertices");
    }
    let polypaint = (polypaint.len() == count).then_some(polypaint);
    let colours = (!colours.is_empty()).then(|| {
        colours.resize(count, WHITE);
        colours
    });
    Ok(Model { mesh, positions, colours, polypaint, texture, attributes, dropped: dropped.0 })
}

/// The text, and the encoding that gives its names their bytes back. Windows-1252 does so for any.
fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    let is_unicode = Encoding::for_bom(bytes).is_some() || str::from_utf8(bytes).is_ok();
    let encoding = if is_unicode { UTF_8 } else { WINDOWS_1252 };
    (encoding.decode(bytes).0, encoding)
}

fn check_corners(count: usize) -> Result<()> {
    ensure!(count <= MAX_CORNERS, "the faces pass the limit of {MAX_CORNERS} corners");
    Ok(())
}

pub(super) type Words<'a> = std::str::SplitWhitespace<'a>;

struct Statement<'a> {
    keyword: &'a str,
    words: Words<'a>,
    /// Its first line, with any comment: a name may have a `#`.
    line: &'a str,
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    // ZBrush ends a file with a NUL, and DOS with a mark of its own.
    let text = text.trim_end_matches(['\0', '\x1a', '\r', '\n']);
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    // Files that were joined together have a byte-order mark in the middle, in either encoding.
    lines.map(|line| line.trim_start_matches('\u{feff}').trim_start_matches("ï»¿").trim_ascii())
}

fn without_comment(line: &str) -> &str {
    // Programs for Windows write NaN as `1.#QNAN` or `-1.#IND`, which must not pass for 1.
    let mut marks = line.match_indices('#').map(|(index, _)| &line[..index]);
    marks.find(|before| !before.ends_with("1.")).unwrap_or(line).trim()
}

/// Calls `visit` with each statement, and puts the line on its error.
fn for_each_statement(
    text: &str,
    mut visit: impl FnMut(Statement<'_>) -> Result<()>,
) -> Result<()> {
    let mut lines = (1..).zip(lines(text).map(|line| (line, without_comment(line))));
    while let Some((number, (whole_line, line))) = lines.next() {
        let mut statement = Cow::from(line);
        // A name may end in a backslash too, as a Windows folder's does.
        let keyword = line.split_whitespace().next().unwrap_or_default();
        let can_continue = !NAMES.contains(&keyword) && !LIBRARIES.contains(&keyword);
        while can_continue && statement.ends_with('\\') && statement.len() <= MAX_STATEMENT {
            let joined = statement.to_mut();
            joined.pop();
            joined.extend([" ", lines.next().map_or("", |(_, (_, next))| next)]);
        }
        ensure!(
            statement.len() <= MAX_STATEMENT,
            "line {number}: it is over the limit of {} MiB",
            MAX_STATEMENT >> 20
        );
        let mut words = statement.split_whitespace();
        if let Some(keyword) = words.next() {
            visit(Statement { keyword, words, line: whole_line })
                .map_err(|error| error.context(format!("line {number}")))?;
        }
    }
    Ok(())
}

#[derive(Default)]
struct Vertices<T> {
    positions: Vec<[T; 3]>,
    /// As far as the last vertex that has one.
    colours: Vec<[f32; 3]>,
    coordinates: Vec<[f32; 3]>,
    has_third_coordinate: bool,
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
            (3, &[red, green, blue]) => self.add_colour([red, green, blue]),
            (3, &[red, green, blue, _]) => {
                self.add_colour([red, green, blue]);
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

    fn add_colour(&mut self, colour: [f32; 3]) {
        self.colours.resize(self.positions.len(), WHITE);
        self.colours.push(colour);
    }

    fn add_coordinates(&mut self, words: Words<'_>) -> Result<()> {
        ensure!(
            self.coordinates.len() < MAX_CORNERS,
            "the texture coordinates pass the limit of {MAX_CORNERS}"
        );
        let mut numbers: SmallVec<[f32; 3]> = words.map(finite).collect::<Result<_>>()?;
        let count = numbers.len();
        ensure!((1..=3).contains(&count), "a texture coordinate takes 1 to 3 numbers, not {count}");
        self.has_third_coordinate |= count == 3;
        numbers.resize(3, 0.0);
        self.coordinates.push([numbers[0], numbers[1], numbers[2]]);
        Ok(())
    }
}

pub(super) fn parse<T: FromStr>(word: &str, expected: impl Display) -> Result<T> {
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
        // So would one behind an invisible character. A lone one hides nothing.
        let is_visible = |c: char| c.is_ascii_graphic();
        ensure!(
            keyword.chars().all(is_visible) || !keyword.contains(is_visible),
            "expected a statement, found {}",
            quoted(keyword)
        );
        self.add(&format!("{} statements", quoted(keyword)));
        Ok(())
    }
}
