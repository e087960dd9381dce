//! OBJ files as people save them, and as they get them wrong.

use std::io::{self, Read};

use polykern_subdiv::{Edit, EditPath, Operation, Scheme, Topology, obj};

use crate::harness::{assert_refused, mesh, read};

const POINTS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.5], [0.0, 1.0, 0.0]];
const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0.5\nv 0 1 0\n";

#[track_caller]
fn check(bytes: impl AsRef<[u8]>, dropped: &[&str]) -> obj::Model {
    let model = obj::read(bytes.as_ref(), Scheme::CatmullClark).unwrap();
    assert_eq!(model.positions, POINTS);
    let topology = Topology::new(&model.mesh, 0).unwrap();
    assert_eq!(topology.faces(0).unwrap().map(|f| f.to_vec()).collect::<Vec<_>>(), [[0, 1, 2, 3]]);
    assert_eq!(model.dropped, dropped);
    model
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let text = format!("{VERTICES}f 1 2 3 4");
    check(&text, &[]);
    check(format!("\u{feff}{text}\n\n"), &[]);
    check(text.replace('\n', "\r\n"), &[]);
    check(text.replace('\n', "\r"), &[]);
    for end in ["\0", "\n\0\n", "\r\n\x1a"] {
        check(format!("{text}{end}"), &[]);
    }
    check(text.replace(' ', " \t").replace('\n', " # note\n\n  "), &[]);
    check([b"# caf\xe9\n", text.as_bytes()].concat(), &[]);
    check(
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        &[],
    );
}

#[test]
fn faces_may_be_written_in_any_form() {
    check(format!("{VERTICES}f 1/1/1 2//2 3/3 +4"), &[]);
    check(format!("{VERTICES}f 1 2 \\\r\n 3 4"), &[]);
    check(format!("f 1 2 3 4\n{VERTICES}"), &[]);
    check("v 0 0 0\nv 1 0 0\nv 1 1 .5\nf -3 -2 -1 4\nv 0 1e0 0 1", &[]);
    check(format!("t crease 2/1/0 0 1 2\n{VERTICES}f -4 -3 -2 -1"), &[]);
}

#[test]
fn what_is_dropped_is_named_once() {
    let extras = "mtllib C:\\a b\\\nvt 0 0\nvn 0 0 1\no a\ng b\ns off\nusemtl m\nl 1/1 2/1\nvp 1\nvp \\\n2\n\
                  t facevaryingpropagatecorners 1/0/0 0\n#MRGB ff000000\n";
    let kinds = [
        "`vp` statements",
        "the texture coordinates and normals of lines and points",
        "texture coordinates that only some corners of a face have",
        "`facevaryingpropagatecorners` tags",
        "polypaint that does not match the vertices",
    ];
    check(format!("{extras}{VERTICES}f 1/1 2 3 4"), &kinds);
    check(VERTICES.replace('\n', " 2\n") + "f 1 2 3 4", &["vertex weights"]);
}

#[test]
fn colours_are_kept_and_a_vertex_without_one_is_white() {
    let all = check(VERTICES.replace('\n', " 1 0.5 0\n") + "f 1 2 3 4", &[]);
    assert_eq!(all.colours.unwrap(), [[1.0, 0.5, 0.0]; 4]);
    let some = check("v 0 0 0\nv 1 0 0 1 0 0\nv 1 1 0.5 0 0 1\nv 0 1 0\nf 1 2 3 4", &[]);
    assert_eq!(some.colours.unwrap(), [[1.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0; 3]]);
    assert_eq!(check(format!("{VERTICES}f 1 2 3 4"), &[]).colours, None);
}

#[test]
fn a_mistake_gets_its_line_and_cause() {
    let cases = [
        ("f 1 2 5", "there is no vertex 5: the file has 4"),
        ("f 0 1 2", "there is no vertex 0: in faces they count from 1"),
        ("f -5 1 2", "there is no vertex -5: only 4 come before"),
        ("f 1 2 x/1", "expected a vertex number, found `x`"),
        ("l 1 9", "there is no vertex 9: the file has 4"),
        ("vt", "a texture coordinate takes 1 to 3 numbers, not 0"),
        ("vt 0 inf", "`inf` is not a finite"),
        ("f 1/1 2/1 3/2\nvt 0 0", "there is no texture coordinate 2: the file has 1"),
        ("f 1/-1 2/1 3/1\nvt 0 0", "there is no texture coordinate -1: only 0 come before"),
        ("t holetexture 1/0/0 0", "there is no texture coordinate 0"),
        ("t holetexture 1/0/0 0\nvt 0 0", "no `holeface` has that many corners left"),
        (
            "t facevaryinginterpolateboundary 1/0/0 6",
            "the tag `facevaryinginterpolateboundary` takes",
        ),
        ("f 1 2", "a face needs at least 3 vertices"),
        ("f 1 2 3 4", "Loop subdivision takes only triangles, and this face has 4 sides"),
        ("v 1 nan 0", "`nan` is not a finite"),
        ("v 0 0 -1.#IND", "expected a number, found `-1.#IND`"),
        ("vt 1.#QNAN 0 # note", "expected a number, found `1.#QNAN`"),
        ("v 1e39 0 0", "`1e39` is not a finite"),
        ("v 1,5 0 0", "expected a number, found `1,5`"),
        ("v 1 2", "a vertex takes x, y and z"),
        ("V 1 2 3", "expected `v` or `f` and a space, found `V`"),
        ("v1 2 3", "expected `v` or `f` and a space, found `v1`"),
        ("\u{200b}v 1 2 3", "expected a statement, found `\\u{200b}v`"),
        ("\x1b[32mv 1 2 3", "expected a statement, found `\\u{1b}[32mv`"),
        ("t crease 2/1/0 0 3 1", "no edge joins vertices 0 and 3"),
        ("t crease 2/1/0 0 1", "the tag's counts add up to 3, and 2 values follow"),
        ("t crease 3/1/0 0 1 2 1", "the tag `crease` takes pairs"),
        ("t crease 4000000000/1/0 0", "the tag's counts add up to 4000000001"),
        ("t corner 1/1/0 -1 1", "expected an index, found `-1`"),
        ("t corner 1/2/0 0 1 1", "the tag `corner` takes one sharpness"),
        ("t hole 1/0/0 1", "there is no face 1"),
        ("t holeface 3/0/0 0 1 4", "there is no vertex 4"),
        ("t cut 2/0/0 0 4", "there is no vertex 4"),
        ("t cut 1/0/0 0", "the tag `cut` takes pairs"),
        ("t interpolateboundary 1/0/0 3", "the tag `interpolateboundary` takes one integer"),
        ("t vertexedit 3/3/3 3 0 0 1 1 1 add P value", "the tag `vertexedit` takes paths"),
        ("t vertexedit 4/1/3 3 0 0 0 1 add P value", "the tag `vertexedit` takes 3 floats"),
        ("t crease", "a tag starts with its name and three counts"),
        ("t stitch 0/0/0", "unknown tag `stitch`"),
    ];
    for (line, cause) in cases {
        let text = format!("{VERTICES}f 1 2 3\r\n\r\n{line}\n");
        assert_refused(obj::read(text.as_bytes(), Scheme::Loop), &format!("line 7: {cause}"));
    }
    assert_refused(obj::read(VERTICES.as_bytes(), Scheme::Loop), "the file has no faces");
    let paths = 1 << 16;
    let values = ["3 0 0 0 ", "1 "].map(|each| each.repeat(paths)).concat();
    let edits = format!("t edgeedit {}/{paths}/3 {values} set P sharpness\n", 4 * paths).repeat(17);
    let text = format!("{VERTICES}f 1 2 3\n{edits}");
    assert_refused(obj::read(text.as_bytes(), Scheme::Loop), "line 22: the edits pass the limit");
    let endless_line = io::repeat(b'7').take(17 << 20);
    assert_refused(obj::read(endless_line, Scheme::Loop), "line 1: it is over the limit of 16 MiB");
}

#[test]
fn damaged_files_never_panic() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for text in [mesh!("house"), mesh!("edited"), mesh!("sharpened"), mesh!("fins")].repeat(300) {
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..rng.u8(1..4) {
            let index = rng.usize(..bytes.len());
            bytes[index] = rng.choice(*b"0123456789012345 -/\n\\#\xff").unwrap();
        }
        if let Ok(model) = obj::read(&bytes[..], Scheme::CatmullClark) {
            let topology = Topology::new(&model.mesh, 2).unwrap();
            let count = topology.vertex_count(2).unwrap() as u32;
            assert!(topology.faces(2).unwrap().all(|face| face.iter().all(|&v| v < count)));
            accepted += 1;
        }
    }
    assert!(accepted > 100, "only {accepted} files reached the analysis");
}

#[test]
fn written_numbers_read_back_exactly() -> io::Result<()> {
    let points = [[0.1, -1e-30, 3e38], [1.0 / 3.0, 16_777_216.0, f32::MIN_POSITIVE], [0.0; 3]];
    let mut text = Vec::new();
    points.iter().try_for_each(|point| obj::write_vertex(&mut text, point))?;
    obj::write_face(&mut text, &[0, 1, 2])?;
    let text = String::from_utf8(text).unwrap();
    assert!(text.ends_with("\nv 0 0 0\nf 1 2 3\n"), "{text}");
    assert_eq!(read(&text, Scheme::Loop).positions, points);
    Ok(())
}

#[test]
fn an_edit_that_no_tag_can_state_is_not_left_out() {
    let mut mesh = read(mesh!("box"), Scheme::CatmullClark).mesh;
    mesh.add_edit(Edit::value(EditPath::new(0, &[0, 0], 0), Operation::Set, 2, &[1.0])).unwrap();
    let write = |levels| obj::write_tags(&mut io::sink(), &Topology::new(&mesh, levels).unwrap());
    assert_eq!(write(1).unwrap_err().kind(), io::ErrorKind::InvalidInput);
    write(2).unwrap();
}

#[test]
#[ignore = "takes a gigabyte of text"]
fn large_files_are_refused() {
    let check =
        |text: String, cause| assert_refused(obj::read(text.as_bytes(), Scheme::Loop), cause);
    check("v 0 0 0\n".repeat((1 << 24) + 1), "the vertices pass the limit of 16777216");
    check(format!("f{}\n", " 1".repeat(1 << 22)).repeat(17), "line 17: the faces pass the limit");
    assert_refused(obj::read(io::repeat(b'\n'), Scheme::Loop), "over the limit of 1 GiB");
}
