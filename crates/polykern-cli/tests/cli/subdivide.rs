//! `polykern subdivide`

use std::fs;

use crate::harness::{Folder, devices, finish};

const SQUARE: &str = "v 0 0 0\nv 8 0 0\nv 8 8 0\nv 0 8 0\nf 1 2 3 4\n";
const FACES: &str = "f 1 6 5 9\nf 6 2 7 5\nf 5 7 3 8\nf 9 5 8 4\n";

/// The output file and the notes.
pub(crate) fn subdivide(input: &str, options: &str) -> (String, String) {
    let folder = Folder::new();
    folder.write("in.obj", input);
    let line = format!("subdivide in.obj -o out.obj {options}");
    let (stdout, stderr) = finish(&mut folder.command(&line), 0);
    assert_eq!(stdout, "");
    (fs::read_to_string(folder.path("out.obj")).unwrap(), stderr)
}

fn vertices(obj: &str) -> Vec<[f64; 3]> {
    let lines = obj.lines().filter_map(|line| line.strip_prefix("v ")).map(str::split_whitespace);
    lines.map(|mut words| [(); 3].map(|()| words.next().unwrap().parse().unwrap())).collect()
}

/// The corners of all faces in order, which does not depend on how the vertices are numbered.
fn corners(obj: &str) -> Vec<[f64; 3]> {
    let vertices = vertices(obj);
    let faces = obj.lines().filter_map(|line| line.strip_prefix("f "));
    faces
        .flat_map(str::split_whitespace)
        .map(|n| vertices[n.parse::<usize>().unwrap() - 1])
        .collect()
}

#[track_caller]
fn assert_close(actual: &[[f64; 3]], expected: &[[f64; 3]]) {
    assert_eq!(actual.len(), expected.len());
    for (a, b) in actual.iter().zip(expected) {
        assert!((0..3).all(|axis| (a[axis] - b[axis]).abs() < 1e-6), "{a:?} for {b:?}");
    }
}

/// A place in map coordinates, where `f32` has steps of half a metre.
const FAR: [f64; 3] = [500_000.1, 5_400_000.3, 0.0];

fn words(point: [f64; 3], origin: [f64; 3]) -> String {
    [0, 1, 2].map(|axis| (origin[axis] + point[axis]).to_string()).join(" ")
}

/// A cube of half a metre about `centre`.
fn cube(centre: [f64; 3]) -> String {
    let corner = |index: u8| [1, 2, 4].map(|bit| if index & bit == 0 { -0.25 } else { 0.25 });
    let lines: String =
        (0..8).map(|index| format!("v {}\n", words(corner(index), centre))).collect();
    lines
        + "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n"
}

#[test]
fn a_mesh_far_from_the_origin_keeps_its_shape() {
    // Catmull-Clark takes a cube's corners to 5/9 of their distance from its centre.
    let inwards = |corner: [f64; 3]| [0, 1, 2].map(|i| FAR[i] + (corner[i] - FAR[i]) * 5.0 / 9.0);
    let mut expected: Vec<_> = vertices(&cube(FAR)).into_iter().map(inwards).collect();
    // A stray vertex neither moves nor shifts the centre.
    expected.push([0.1, 0.2, 0.3]);
    for (device, _) in devices() {
        let options = format!("--scheme catmark --levels 1 --device {device}");
        let (output, _) = subdivide(&(cube(FAR) + "v 0.1 0.2 0.3\n"), &options);
        assert_close(&vertices(&output)[..9], &expected);
    }
}

#[test]
fn pieces_far_apart_come_out_as_each_does_alone() {
    let places = [[0.0; 3], FAR, [-FAR[1], 7.7, FAR[0]]];
    let tags = |face: usize, place| {
        let target = words([0.01, 0.02, 0.5], place);
        format!("t hole 1/0/0 {face}\nt vertexedit 4/3/3 3 {} 0 0 {target} set P value\n", face + 1)
    };
    let refine = |input: String| corners(&subdivide(&input, "--levels 2").0);
    let [plain, tagged] = ["", &tags(0, places[0])].map(|tags| refine(cube(places[0]) + tags));
    let mut expected = Vec::new();
    for (alone, place) in [&plain, &tagged, &plain].into_iter().zip(places) {
        expected.extend(alone.iter().map(|point| [0, 1, 2].map(|axis| place[axis] + point[axis])));
    }
    assert_close(&refine(places.map(cube).concat() + &tags(6, FAR)), &expected);
}

#[test]
fn an_edit_sets_an_absolute_position_and_adds_a_relative_one() {
    let target = words([0.01, 0.02, 0.5], FAR);
    let edits = format!(
        "t vertexedit 4/3/3 3 1 0 0 {target} set P value\n\
         t vertexedit 4/3/3 3 1 0 0 0.5 0.25 0 add P value\n"
    );
    let (output, _) = subdivide(&(cube(FAR) + &edits), "--scheme catmark --levels 1");
    assert_close(&vertices(&output)[4..5], &[[FAR[0] + 0.51, FAR[1] + 0.27, 0.5]]);
}

#[test]
fn a_vertex_that_stays_keeps_every_digit() {
    let input = "v 0.123456789012 5400000.123456789 0\nv 1 5400001 0\nv 0 5400001 1\nf 1 2 3\n";
    assert_eq!(subdivide(input, "--scheme loop --levels 0").0, input);
    let (output, _) = subdivide(input, "--scheme bilinear --levels 2");
    assert_eq!(vertices(&output)[..3], vertices(input));
}

#[test]
fn one_level_and_then_two_are_three() {
    let tags = format!(
        "t crease 6/3/0 0 1 1 3 3 7 2.5 1.25 10\nt corner 1/1/0 6 1.5\nt hole 1/0/0 0\n\
         t creasemethod 0/0/1 chaikin\nt vertexedit 5/3/3 4 2 1 3 2 {} set P value\n\
         t edgeedit 5/1/3 4 4 2 0 1 3 add P sharpness\n",
        words([0.01, -0.4, 0.02], FAR)
    );
    let refine = |input: &str, n| subdivide(input, &format!("--scheme catmark --levels {n}")).0;
    let input = cube(FAR) + &tags;
    let (one, three) = (refine(&input, 1), refine(&input, 3));
    assert_eq!(corners(&one).len(), 5 * 4 * 4, "a hole gives no faces");
    assert_close(&corners(&refine(&one, 2)), &corners(&three));
}

#[test]
fn a_square_is_rounded_except_at_its_tagged_corner() {
    let input = format!("{SQUARE}t corner 1/1/0 0 10\n");
    let vertices =
        "v 0 0 0\nv 7 1 0\nv 7 7 0\nv 1 7 0\nv 4 4 0\nv 4 0 0\nv 8 4 0\nv 4 8 0\nv 0 4 0\n";
    for (device, _) in devices() {
        let result = subdivide(&input, &format!("--scheme catmark --levels 1 --device {device}"));
        let expected = format!("{vertices}{FACES}t corner 1/1/0 0 10\n");
        assert_eq!(result, (expected, String::new()), "{device}");
    }
}

#[test]
fn colours_are_interpolated_and_other_losses_are_named() {
    let input =
        "\u{feff}v 0 0 0 1 0 0\r\nv 8 0 0 0 1 0\r\nv 0 8 0 0 0 1\r\nvp 0 0\r\nf -3 -2 -1\r\n";
    let (output, notes) = subdivide(input, "--scheme loop --levels 1");
    assert!(
        output.starts_with("v 1 1 0 1 0 0\nv 6 1 0 0 1 0\nv 1 6 0 0 0 1\nv 4 0 0 0.5 0.5 0\n"),
        "{output}"
    );
    assert_eq!(notes, "note: the output leaves out `vp` statements\n");
}

#[test]
fn a_large_level_is_written_whole() {
    let (output, _) = subdivide(SQUARE, "--scheme bilinear --levels 8");
    let vertices: std::collections::HashSet<_> =
        output.lines().filter(|line| line.starts_with('v')).collect();
    assert_eq!((vertices.len(), output.lines().count()), (257 * 257, 257 * 257 + 256 * 256));
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let folder = Folder::new();
    fs::File::create(folder.path("in.obj")).unwrap().set_len((1 << 30) + 1).unwrap();
    let line = "subdivide in.obj -o out.obj --scheme loop --levels 1";
    folder.refuses(line, 1, "over the limit of 1 GiB");
    assert!(!folder.path("out.obj").exists());
}

#[test]
fn a_failure_leaves_the_old_output() {
    let folder = Folder::new();
    folder.write("out.obj", "old");
    let refuses = |input: &str, options: &str, code, expected| {
        folder.write("in.obj", input);
        folder.refuses(&format!("subdivide in.obj -o out.obj {options}"), code, expected);
        assert_eq!(fs::read(folder.path("out.obj")).unwrap(), b"old");
    };
    refuses(SQUARE, "--scheme loop --levels 1", 1, "in.obj: line 5: Loop subdivision takes only");
    refuses(SQUARE, "--scheme catmark --levels 20", 1, "level 20 needs 1.10e12 vertices");
    refuses(SQUARE, "--scheme butterfly --levels 1", 2, "bilinear, catmark, loop");
    refuses(SQUARE, "--scheme catmark --levels 1 --device all", 2, "uses one device");
    for name in ["out.stl", "-"] {
        let line = format!("subdivide in.obj -o {name} --scheme catmark --levels 1");
        folder.refuses(&line, 2, "does not end in .obj");
    }
    refuses(&SQUARE.replace('8', "1e-60"), "--scheme catmark --levels 1", 1, "too small");
    let huge = SQUARE.replace('8', "3e38");
    refuses(&huge, "--scheme catmark --levels 1", 1, "the coordinates overflow");
    folder.refuses(
        "subdivide none.obj -o out.obj --scheme loop --levels 1",
        1,
        "cannot read none.obj",
    );
}
