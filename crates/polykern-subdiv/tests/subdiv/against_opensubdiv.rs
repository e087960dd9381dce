//! Face-varying data, limits and locations, against OpenSubdiv as it runs.

use std::iter::repeat_with;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::{env, fs, thread};

use polykern_subdiv::{Channel, Location, Scheme};

use crate::compare::{Normals, Textured, compare_level, compare_locations, locations};
use crate::harness::{Point, Surface, scheme_named, subdividers};
use crate::opensubdiv::{Reference, scheme_of};
use crate::random::Case;

static REFERENCE: LazyLock<Reference> = LazyLock::new(|| Reference::new().unwrap());

/// `text` is the mesh for us, and `theirs` for OpenSubdiv.
fn check_level(
    [text, theirs]: [&str; 2],
    scheme: Scheme,
    levels: usize,
    normals: &Normals,
    label: &str,
) {
    let expected = REFERENCE.run("refine", (theirs, scheme), levels, &[]).unwrap();
    let model = Textured::read(text, scheme);
    for subdivider in subdividers() {
        let label = format!("{label} at level {levels} on {}", subdivider.device());
        compare_level(subdivider, &model, levels, &expected, normals, &label);
    }
}

fn check_locations(
    model: &Textured,
    theirs: (&str, Scheme),
    (isolation, locations): (usize, &[Location]),
    normals: &Normals,
    label: &str,
) {
    let expected = REFERENCE.run("evaluate", theirs, isolation, locations).unwrap();
    for subdivider in subdividers() {
        let label = format!("{label} at isolation {isolation} on {}", subdivider.device());
        compare_locations(subdivider, model, (isolation, locations), &expected, normals, &label);
    }
}

/// Checks each seed, on all cores, and then names all that failed.
fn for_each_seed(check: impl Fn(u64, &Normals) + Sync) -> Normals {
    let count = env::var("POLYKERN_SUBDIV_CASES").map_or(500, |count| count.parse().unwrap());
    let (next, failed, normals) = (AtomicU64::new(0), Mutex::new(Vec::new()), Normals::default());
    let work = || {
        for seed in repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&seed| seed < count) {
            if catch_unwind(AssertUnwindSafe(|| check(seed, &normals))).is_err() {
                failed.lock().unwrap().push(seed);
            }
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work)))
    });
    assert_eq!(failed.into_inner().unwrap(), [0; 0], "these seeds fail");
    normals
}

#[test]
#[ignore = "needs OpenSubdiv"]
fn seeded_meshes_refine_as_in_opensubdiv() {
    let normals = for_each_seed(|seed, normals| {
        let case = Case::new(seed, seed % 2 == 0).with_seams();
        let label = format!("{}\nseed {}", case.text, case.seed);
        let texts = [&case.text[..], &case.text_for_opensubdiv()];
        check_level(texts, scheme_named(case.scheme), case.levels, normals, &label);
    });
    normals.assert_most_were_compared();
}

/// This one also has the vertices that lie in holes or in no face.
#[test]
#[ignore = "needs OpenSubdiv"]
fn seeded_meshes_have_all_of_opensubdivs_vertices() {
    for_each_seed(|seed, _| {
        let case = Case::new(seed, true);
        let mesh = (&case.text_for_opensubdiv()[..], scheme_named(case.scheme));
        let arrays = REFERENCE.run("refine", mesh, case.levels, &[]).unwrap();
        let ([corners], [points]) = (arrays.get::<u32, 1>(0), arrays.get::<Point, 1>(4));
        let faces =
            corners.chunks(if case.scheme == "loop" { 3 } else { 4 }).map(Vec::from).collect();
        let expected = Surface { points: points.to_vec(), faces };
        for subdivider in subdividers() {
            let label = format!("{}\n{} on {}", case.text, case.label(), subdivider.device());
            Surface::refine(subdivider, &case.model(), case.levels, Channel::vertex)
                .assert_matches(&expected, &label);
        }
    });
}

#[test]
#[ignore = "needs OpenSubdiv"]
fn seeded_meshes_evaluate_as_in_opensubdiv() {
    let normals = for_each_seed(|seed, normals| {
        let case = Case::new(seed, seed % 2 == 0).with_seams().for_patches();
        let label = format!("{}\nseed {}", case.text, case.seed);
        let (scheme, is_rough) = (scheme_named(case.scheme), case.has_linear_non_manifold_seam());
        let isolation = if is_rough || seed % 25 == 0 { 10 } else { case.levels };
        let model = Textured::read(&case.text, scheme);
        let mut locations = locations(&model.mesh, scheme);
        if is_rough {
            // Those end caps are then narrow enough to stay clear of.
            let last = |u: f32, v: f32| 1.0 - if scheme == Scheme::Loop { u + v } else { u.max(v) };
            locations.retain(|at| at.u.min(at.v).min(last(at.u, at.v)) > 1.0 / 512.0);
        }
        check_locations(
            &model,
            (&case.text_for_opensubdiv(), scheme),
            (isolation, &locations),
            normals,
            &label,
        );
    });
    normals.assert_most_were_compared();
}

#[test]
#[ignore = "needs OpenSubdiv, and its shapes in POLYKERN_SUBDIV_DATA"]
fn shapes_have_opensubdivs_uvs_limits_and_patches() {
    let folder = env::var_os("POLYKERN_SUBDIV_DATA").expect("POLYKERN_SUBDIV_DATA is not set");
    let normals = Normals::default();
    for entry in fs::read_dir(PathBuf::from(folder).join("shapes")).unwrap() {
        let path = entry.unwrap().path();
        let Some(scheme) = scheme_of(&path) else { continue };
        // OpenSubdiv 3 can neither edit a sharpness, nor make patches of an edited mesh.
        let shape = fs::read_to_string(&path).unwrap();
        let without =
            |word| shape.lines().filter(|line| !line.contains(word)).collect::<Vec<_>>().join("\n");
        let is_large = shape.len() > 50_000;
        for (mode, (levels, isolation)) in
            [(1, 1), (3, 2), (2, 6), (4, 3), (2, 10), (1, 4)].into_iter().enumerate()
        {
            let tag = format!("\nt facevaryinginterpolateboundary 1/0/0 {mode}\n");
            let [edited, plain] = ["P sharpness", "vertexedit"].map(|word| without(word) + &tag);
            let label = format!("{} in mode {mode}", path.display());
            check_level([&edited; 2], scheme, levels, &normals, &label);
            let (model, isolation) = (
                Textured::read(&plain, scheme),
                if is_large { isolation.min(6) } else { isolation },
            );
            let locations = locations(&model.mesh, scheme);
            check_locations(&model, (&plain, scheme), (isolation, &locations), &normals, &label);
        }
    }
    normals.assert_most_were_compared();
}
