//! `polykern subdivide`

use std::fs;

use crate::harness::{Folder, devices, finish};

const SQUARE: &str = "v 0 0 0\nv 8 0 0\nv 8 8 0\nv 0 8 0\nf 1 2 3 4\n";
const FACES: &str = "f 1 6 5 9\nf 6 2 7 5\nf 5 7 3 8\nf 9 5 8 4\n";

/// The output file and the notes.
fn subdivide(input: &str, options: &str) -> (String, String) {
    let folder = Folder::new();
    folder.write("in.obj", input);
    let line = format!("subdivide in.obj -o out.obj {options}");
    let (stdout, stderr) = finish(&mut folder.command(&line), 0);
    assert_eq!(stdout, "");
    (fs::read_to_string(folder.path("out.obj")).unwrap(), stderr)
}

#[test]
fn a_square_is_rounded_except_at_its_tagged_corner() {
    let input = format!("{SQUARE}t corner 1/1/0 0 10\n");
    let vertices =
        "v 0 0 0\nv 7 1 0\nv 7 7 0\nv 1 7 0\nv 4 4 0\nv 4 0 0\nv 8 4 0\nv 4 8 0\nv 0 4 0\n";
    for (device, _) in devices() {
        let result = subdivide(&input, &format!("--scheme catmark --levels 1 --device {device}"));
        assert_eq!(result, (format!("{vertices}{FACES}"), String::new()), "{device}");
    }
}

#[test]
fn colours_are_interpolated_and_other_losses_are_named() {
    let input =
        "\u{feff}v 0 0 0 1 0 0\r\nv 8 0 0 0 1 0\r\nv 0 8 0 0 0 1\r\nvt 0 0\r\nf -3/1 -2/1 -1/1\r\n";
    let (output, notes) = subdivide(input, "--scheme loop --levels 1");
    assert!(
        output.starts_with("v 1 1 0 1 0 0\nv 6 1 0 0 1 0\nv 1 6 0 0 0 1\nv 4 0 0 0.5 0.5 0\n"),
        "{output}"
    );
    assert_eq!(notes, "note: the output leaves out texture coordinates\n");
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
    let huge = SQUARE.replace('8', "3e38");
    refuses(&huge, "--scheme catmark --levels 1", 1, "the coordinates overflow");
    folder.refuses(
        "subdivide none.obj -o out.obj --scheme loop --levels 1",
        1,
        "cannot read none.obj",
    );
}
