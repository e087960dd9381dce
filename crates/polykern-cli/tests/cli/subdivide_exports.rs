//! `polykern subdivide` on files in the forms that modelling programs write, and `--limit`.

use std::fs;

use crate::harness::{Folder, devices, finish};
use crate::subdivide::subdivide;

const CUBE: &str =
    "v -1 -1 -1\nv 1 -1 -1\nv -1 1 -1\nv 1 1 -1\nv -1 -1 1\nv 1 -1 1\nv -1 1 1\nv 1 1 1\n";
const CUBE_FACES: [[u8; 4]; 6] =
    [[1, 3, 4, 2], [5, 6, 8, 7], [1, 2, 6, 5], [3, 7, 8, 4], [1, 5, 7, 3], [2, 4, 8, 6]];
const UNIT_SQUARE: &str = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";

/// A cube's faces. `rest` gives what follows a corner's vertex, from the face and the corner.
fn cube_faces(rest: impl Fn(usize, usize) -> String) -> String {
    let line = |(face, vertices): (usize, &[u8; 4])| {
        (0..4).fold("f".to_owned(), |line, i| {
            format!("{line} {}{}", vertices[i], rest(face + 1, i + 1))
        }) + "\n"
    };
    CUBE_FACES.iter().enumerate().map(line).collect()
}

/// The numbers of a corner's `v`, `vt` and `vn`.
type Corner = [Option<Vec<f64>>; 3];

fn faces(obj: &str) -> Vec<Vec<Corner>> {
    let lists = ["v ", "vt ", "vn "].map(|keyword| {
        let lines = obj.lines().filter_map(|line| line.strip_prefix(keyword));
        lines
            .map(|line| line.split(' ').map(|x| x.parse().unwrap()).collect())
            .collect::<Vec<Vec<f64>>>()
    });
    let corner = |word: &str| {
        let number = |i| word.split('/').nth(i).filter(|number| !number.is_empty());
        [0, 1, 2]
            .map(|i| number(i).map(|number| lists[i][number.parse::<usize>().unwrap() - 1].clone()))
    };
    obj.lines()
        .filter_map(|line| line.strip_prefix("f "))
        .map(|line| line.split(' ').map(corner).collect())
        .collect()
}

/// The statements other than points, with each run of faces as its length.
fn outline(obj: &str) -> Vec<String> {
    let lines: Vec<_> = obj.lines().filter(|line| !line.starts_with(['v', '#'])).collect();
    let is_face = |line: &str| line.starts_with("f ");
    let runs = lines.chunk_by(|a, b| is_face(a) && is_face(b));
    runs.map(|run| if is_face(run[0]) { run.len().to_string() } else { run[0].to_owned() })
        .collect()
}

#[track_caller]
fn assert_close(actual: &Option<Vec<f64>>, expected: &[f64]) {
    let actual = actual.as_ref().unwrap();
    let is_close = actual.len() == expected.len()
        && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(is_close, "{actual:?} for {expected:?}");
}

/// Each object has its own points, and one has neither UVs nor normals.
#[test]
fn a_scene_from_blender_comes_out_whole() {
    let input = format!(
        "# Blender 4.2.0\n# www.blender.org\nmtllib my scene.mtl\no Cube\n{CUBE}vn 0 0 1\n{UNIT_SQUARE}s 1\nusemtl Material.001\n{}\
         o Plane\nv 0 0 5\nv 1 0 5\nv 0 1 5\ns 0\nusemtl (null)\nf 9 10 11\no Wire\nv 7 7 7\nv 8 8 8\nl -2 -1\n",
        cube_faces(|_, corner| format!("/{corner}/1")).replacen(
            "\nf",
            "\nusemtl Material #2\nf",
            1
        )
    );
    let (output, notes) = subdivide(&input, "--levels 2");
    let expected = "mtllib my scene.mtl|o Cube|s 1|usemtl Material.001|16|usemtl Material #2|80|o Plane|s 0|usemtl (null)|12|o Wire|l 12 13";
    assert_eq!((outline(&output).join("|"), notes), (expected.to_owned(), String::new()));
    assert!(output.contains("\nv 7 7 7\nv 8 8 8\n"));

    let faces = faces(&output);
    // Every edge is a seam, and three regions meet at each vertex: so the UVs are linear.
    for (corner, uv) in faces[16].iter().zip([[0.0, 0.0], [0.25, 0.0], [0.25, 0.25], [0.0, 0.25]]) {
        assert_close(&corner[1], &uv);
    }
    assert_close(&faces[0][0][2], &[-(3f64.sqrt().recip()); 3]);
    assert!(faces[96..].iter().flatten().all(|[_, uv, normal]| uv.is_none() && normal.is_none()));
}

/// Its names are in the system's code page, and must still match those of the material library.
#[test]
fn names_from_maya_keep_their_bytes() {
    let start = format!(
        "# This file uses centimeters as units for non-parametric coordinates.\r\n\r\nmtllib a.mtl\r\ng default\r\n{CUBE}{UNIT_SQUARE}s off\r\ng pCube1 set1\r\n"
    );
    let material = b"usemtl m\xe9tal\x85\xa0\x82\xa0";
    let folder = Folder::new();
    folder.write(
        "in.obj",
        [
            start.as_bytes(),
            material,
            b"\r\n",
            cube_faces(|_, corner| format!("/{corner}")).as_bytes(),
        ]
        .concat(),
    );
    assert_eq!(finish(&mut folder.command("subdivide in.obj -o out.obj --levels 1"), 0).1, "");
    let output = fs::read(folder.path("out.obj")).unwrap();
    assert!(output.split(|&byte| byte == b'\n').any(|line| line == material));
    let output = String::from_utf8_lossy(&output);
    assert_eq!(outline(&output)[..4], ["mtllib a.mtl", "g default", "s off", "g pCube1 set1"]);
    assert!(
        !output.contains("vn") && faces(&output).iter().flatten().all(|corner| corner[1].is_some())
    );
}

#[test]
fn an_output_in_another_folder_still_finds_its_materials() {
    let folder = Folder::new();
    for name in ["in/my scene.mtl", "in/a.mtl", "in/lib/b.mtl", "in/copied.mtl", "out/2/copied.mtl"]
    {
        folder.write(name, "");
    }
    let libraries =
        "mtllib my scene.mtl|mtllib ./a.mtl lib/b.mtl|mtllib copied.mtl|mtllib lost.mtl";
    folder.write("in/in.obj", format!("{}\n{CUBE}f 1 2 3\n", libraries.replace('|', "\n")));
    let written = |output| {
        folder.stdout(&format!("subdivide in/in.obj -o {output} --levels 0"));
        outline(&fs::read_to_string(folder.path(output)).unwrap())[..4].join("|")
    };
    assert_eq!(written("in/out.obj"), libraries);
    assert_eq!(
        written("out/2/out.obj"),
        "mtllib ../../in/my scene.mtl|mtllib ../../in/a.mtl ../../in/lib/b.mtl|mtllib copied.mtl|mtllib lost.mtl"
    );
    assert!(written("out.obj").starts_with("mtllib in/my scene.mtl|"));
}

#[test]
fn a_scan_from_meshlab_keeps_its_colours_and_gets_new_normals() {
    let input = "####\n# OBJ File Generated by Meshlab\n####\nvn -nan -nan -nan\nv 0 0 0 1 0 0\nvn 0 0 6.28\nv 8 0 0 0 1 0\n\
                 vn -1.#IND00 0 0\nv 0 8 0 0 0 1\n# 3 vertices, 0 vertices normals\n\nf 1//1 2//2 3//3\n# End of File\n";
    let (output, notes) = subdivide(input, "--scheme loop --levels 1");
    let faces = faces(&output);
    assert_eq!((faces.len(), &notes[..]), (4, ""));
    assert_close(&faces[0][1][0], &[4.0, 0.0, 0.0, 0.5, 0.5, 0.0]);
    faces.iter().flatten().for_each(|corner| assert_close(&corner[2], &[0.0, 0.0, 1.0]));
}

#[test]
fn a_sculpt_from_zbrush_keeps_its_polypaint() {
    let input = "# File exported by ZBrush version 4.7\n#Auto scale x=0.2 y=0.2 z=0.2\nv 0 0 0\nv 8 0 0\nv 8 8 0\nv 0 8 0\n\
                 # The following MRGB block contains ZBrush Vertex Color (Polypaint) and masking output\n\
                 #MRGB ff000000fffe0000\n#MRGB ff00fe00ff0000fe\n# End of MRGB block\nvt 0 0 0\nvt 1 0 0\nvt 1 1 0\nvt 0 1 0\n\
                 g Group15539\nf 1/1 2/2 3/3 4/4\n";
    let (output, notes) = subdivide(input, "--levels 1");
    let paint =
        "\n#MRGB ff000000fffe0000ff00fe00ff0000feff404040ff7f0000ff7f7f00ff007f7fff00007f\n";
    assert!(output.contains(paint) && notes.is_empty(), "{output}{notes}");
    assert_eq!(outline(&output), ["g Group15539", "4"]);
    assert_close(&faces(&output)[0][2][1], &[0.5, 0.5, 0.0]);
}

#[test]
fn the_tag_picks_how_uvs_are_interpolated() {
    let input = format!("v 0 0 0\nv 8 0 0\nv 8 8 0\nv 0 8 0\n{UNIT_SQUARE}f 1/1 2/2 3/3 4/4\n");
    let corner = |input: &str, options| faces(&subdivide(input, options).0)[0][0][1].clone();
    assert_close(&corner(&input, "--levels 1"), &[0.0; 2]);
    let smooth = input + "t facevaryinginterpolateboundary 1/0/0 0\n";
    assert_close(&corner(&smooth, "--levels 1"), &[1.0 / 8.0; 2]);
    assert_close(&corner(&smooth, "--levels 1 --limit"), &[1.0 / 6.0; 2]);
}

#[test]
fn uvs_around_a_hole_are_the_same_in_two_steps() {
    let uvs: String = (0..8).map(|i| format!("vt {} {}\n", i * i, i % 3)).collect();
    let corners = cube_faces(|face, corner| format!("/{}", CUBE_FACES[face - 1][corner - 1]));
    let input =
        format!("{CUBE}{uvs}{corners}t hole 1/0/0 2\nt facevaryinginterpolateboundary 1/0/0 1\n");
    let in_steps = subdivide(&subdivide(&input, "--levels 1").0, "--levels 1").0;
    assert!(in_steps.contains("t facevaryinginterpolateboundary 1/0/0 1\n"));
    let [in_steps, at_once] =
        [in_steps, subdivide(&input, "--levels 2").0].map(|obj| faces(&obj).concat());
    assert_eq!([in_steps.len(), at_once.len()], [5 * 16 * 4; 2]);
    in_steps.iter().zip(at_once).for_each(|(a, [_, b, _])| assert_close(&a[1], &b.unwrap()));
}

#[test]
fn the_limit_has_normals_and_no_tags() {
    let input = format!("{CUBE}{}t creasemethod 0/0/1 chaikin\n", cube_faces(|_, _| String::new()));
    for ((device, _), levels) in devices().iter().flat_map(|device| [(device, 0), (device, 3)]) {
        let (output, _) =
            subdivide(&input, &format!("--levels {levels} --limit --device {device}"));
        // A corner's limit is (9 v + 4 of each neighbour + 1 of each far corner) / 24.
        let [position, _, normal] = &faces(&output)[0][0];
        assert_close(position, &[-0.5; 3]);
        assert_close(normal, &[-(3f64.sqrt().recip()); 3]);
        assert_eq!(outline(&output), [(6 << (2 * levels)).to_string()]);
    }
    // A triangle's corner follows the B-spline of the boundary.
    let (output, _) = subdivide("v 0 0 0\nv 6 0 0\nv 0 6 0\nf 1 2 3\n", "--levels 0 --limit");
    assert_eq!(output.lines().count(), 7);
    assert_close(&faces(&output)[0][0][0], &[1.0, 1.0, 0.0]);
}

#[test]
fn a_hard_edge_that_stays_sharp_has_a_normal_on_each_side() {
    let normals = "vn 0 0 -1\nvn 0 0 1\nvn 0 -1 0\nvn 0 1 0\nvn -1 0 0\nvn 1 0 0\n";
    let flat = format!("{CUBE}{normals}{}", cube_faces(|face, _| format!("//{face}")));
    let sides =
        CUBE_FACES.iter().flat_map(|face| (0..4).map(|i| [face[i] - 1, face[(i + 1) % 4] - 1]));
    let creases: String = sides.map(|[a, b]| format!("t crease 2/1/0 {a} {b} 10\n")).collect();
    let smooth = format!("{CUBE}{normals}{}", cube_faces(|_, _| "//1".into()));
    let creased = format!("{CUBE}{}{creases}", cube_faces(|_, _| String::new()));
    for (input, options) in
        [(&smooth, "--scheme bilinear --levels 2"), (&creased, "--levels 2 --limit")]
    {
        let (output, _) = subdivide(input, options);
        assert_eq!(output.matches("vn ").count(), 6 * 25);
        for (children, control) in faces(&output).chunks(16).zip(faces(&flat)) {
            let expected = control[0][2].as_ref().unwrap();
            children.iter().flatten().for_each(|corner| assert_close(&corner[2], expected));
        }
    }
    assert_eq!(
        subdivide(&flat, "--levels 2").0.matches("vn ").count(),
        98,
        "a smooth surface has one"
    );
}

#[test]
fn a_crease_that_has_yet_to_fade_is_hard() {
    let roof = "v -1 0 0\nv 0 0 1\nv 1 0 0\nv -1 1 0\nv 0 1 1\nv 1 1 0\nf 1 2 5 4\nf 2 3 6 5\n";
    let (output, _) = subdivide(&format!("{roof}t crease 2/1/0 1 4 3\n"), "--levels 1 --limit");
    let (faces, half) = (faces(&output), 0.5f64.sqrt());
    assert_eq!(faces.len(), 8);
    for (slope, x) in faces.chunks(4).zip([-half, half]) {
        let is_mid_ridge = |corner: &&Corner| corner[0].as_ref().unwrap()[..2] == [0.0, 0.5];
        let [_, _, normal] = slope.iter().flatten().find(is_mid_ridge).unwrap();
        assert_close(normal, &[x, 0.0, half]);
    }
}

/// Each mesh is flat, so every corner's normal is that of its face. It is tilted, so that rounding
/// keeps tangents from being exactly in line.
#[test]
fn normals_follow_their_faces_in_untidy_meshes() {
    let (across, along, up) = ([1.0, 2.0, 2.0], [2.0, 1.0, -2.0], [-2.0, 2.0, -1.0]);
    let point = |[x, y]: [u8; 2]| {
        let place = |i: usize| 0.1 + (f64::from(x) * across[i] + f64::from(y) * along[i]) / 7.0;
        format!("v {:.6} {:.6} {:.6}\n", place(0), place(1), place(2))
    };
    let points = [[0, 0], [4, 0], [4, 4], [0, 4], [8, 0], [8, 4], [8, 8], [0, 8], [4, 8]]
        .map(point)
        .concat();
    let cases: [(_, &[f64]); 5] = [
        ("f 1 2 3 4\nf 2 5 6 3\nf 4 3 2 1\nf 3 6 5 2 # two-sided", &[1.0, -1.0]),
        ("f 1 2 3 4\nf 3 6 5 2 # turned over", &[1.0, -1.0]),
        ("f 1 2 3 4\nf 3 9 7 6 # joined at a vertex", &[1.0, -1.0]),
        ("f 4 6 5 2 1 # with a vertex in line", &[-1.0]),
        ("f 1 5 6 3 9 8 # concave", &[1.0]),
    ];
    for (lines, expected) in cases {
        let (output, _) = subdivide(&format!("{points}{lines}\n"), "--levels 1 --limit");
        let faces = faces(&output);
        for (children, sign) in faces.chunks(faces.len() / expected.len()).zip(expected) {
            let normal = up.map(|x: f64| sign * x / 3.0);
            children.iter().flatten().for_each(|corner| assert_close(&corner[2], &normal));
        }
        assert!(!output.contains("vn 0 0 0\n"), "a loose vertex has a normal of length 0");
    }
}
