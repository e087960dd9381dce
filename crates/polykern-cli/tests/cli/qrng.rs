//! `polykern qrng`

use std::fs;

use npyz::NpyFile;
use polykern_qrng::{HEADER, Sequence};

use crate::harness::{Folder, devices};

fn load<T: npyz::Deserialize>(folder: &Folder, name: &str) -> (Vec<u64>, Vec<T>) {
    let content = fs::read(folder.path(name)).unwrap();
    let file = NpyFile::new(&content[..]).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

#[test]
fn a_few_dimensions_are_niederreiters_floats_a_dimension_to_a_row() {
    let folder = Folder::new();
    for (device, _) in devices() {
        folder
            .stdout(&format!("qrng --dimensions 3 --count 2 --first 1 -o x.npy --device {device}"));
        let expected = vec![0.5f32, 0.25, 0.5, 0.75, 0.75, 0.5625];
        assert_eq!(load(&folder, "x.npy"), (vec![3, 2], expected));
    }
    folder.stdout("qrng --dimensions 3 --count 0 -o x.npy");
    assert_eq!(load::<f32>(&folder, "x.npy"), (vec![3, 0], vec![]));
}

#[test]
fn csv_holds_scipys_points() {
    let folder = Folder::new();
    let line = "qrng --sequence sobol --gray --dimensions 5 --first 2 --count 2";
    let by_point = folder.stdout(&format!("{line} --point-major -o -"));
    assert_eq!(by_point, "0.75,0.25,0.25,0.25,0.75\n0.25,0.75,0.75,0.75,0.25\n");
    folder.stdout(&format!("{line} -o x.CSV"));
    let by_dimension = fs::read_to_string(folder.path("x.CSV")).unwrap();
    assert_eq!(by_dimension, "0.75,0.25\n0.25,0.75\n0.25,0.75\n0.25,0.75\n0.75,0.25\n");
}

#[test]
fn normal_values_are_quantiles() {
    const UPPER_QUARTILE: f64 = 0.6744897501960817;
    let folder = Folder::new();
    let line = "qrng --sequence niederreiter --dimensions 1 --normal -o x.npy";
    folder.stdout(&format!("{line} --first 1 --count 3"));
    let (_, values) = load::<f32>(&folder, "x.npy");
    assert_eq!(values, [0.0, -values[2], values[2]]);
    assert!((f64::from(values[2]) - UPPER_QUARTILE).abs() < 3e-6);

    folder.stdout(&format!("{line} --first 3 --count 1 --moro --type f64"));
    let error = (load::<f64>(&folder, "x.npy").1[0] - UPPER_QUARTILE).abs();
    assert!((1e-12..3.1e-9).contains(&error), "{error}");
}

/// A call on the geometric mean of a year's daily prices, which has a closed form.
#[test]
fn the_default_normal_values_price_an_asian_option() {
    const EXACT: f64 = 5.565_509;
    let (spot, strike, rate, volatility, days) = (100.0, 100.0, 0.05, 0.2, 252);
    let folder = Folder::new();
    folder.stdout("qrng --dimensions 252 --count 16384 --normal --point-major -o x.npy");
    let (_, values) = load::<f32>(&folder, "x.npy");

    let day = 1.0 / days as f64;
    let payoff = |path: &[f32]| {
        let log_returns = path.iter().scan(0.0, |sum, &normal| {
            *sum += (rate - volatility * volatility / 2.0) * day;
            *sum += volatility * day.sqrt() * f64::from(normal);
            Some(*sum)
        });
        (spot * (log_returns.sum::<f64>() * day).exp() - strike).max(0.0)
    };
    let price = f64::exp(-rate) * values.chunks(days).map(payoff).sum::<f64>() / 16384.0;
    // One standard error of as many pseudo-random paths.
    assert!((price - EXACT).abs() < 0.06, "{price}");
}

#[test]
fn owen_gives_the_librarys_points() {
    let folder = Folder::new();
    folder.stdout("qrng --dimensions 20 --count 9 --owen 5 --type u32 -o x.npy");
    let sequence = Sequence::sobol(20).unwrap().owen_scrambled(5);
    let expected = (0..180).map(|at| sequence.integer(at / 9, at as u64 % 9).unwrap());
    assert_eq!(load(&folder, "x.npy"), (vec![20, 9], Vec::from_iter(expected)));
}

#[test]
fn the_bridge_joins_the_normal_values_up_to_time_1() {
    let folder = Folder::new();
    let line = "qrng --dimensions 4 --count 5 --owen 3 --type f64 --point-major";
    folder.stdout(&format!("{line} --normal -o normals.npy"));
    folder.stdout(&format!("{line} --bridge -o paths.npy"));
    let ((_, normals), (shape, paths)) =
        (load::<f64>(&folder, "normals.npy"), load::<f64>(&folder, "paths.npy"));
    assert_eq!(shape, [5, 4]);
    for (z, path) in normals.chunks(4).zip(paths.chunks(4)) {
        let (half, quarter) = (z[0] / 2.0 + z[1] / 2.0, 0.125f64.sqrt());
        let exact = [half / 2.0 + quarter * z[2], half, (half + z[0]) / 2.0 + quarter * z[3], z[0]];
        assert!(path.iter().zip(exact).all(|(w, exact)| (w - exact).abs() < 1e-14), "{path:?}");
    }
}

#[test]
fn paths_of_several_chunks_come_out_in_rows() {
    const COUNT: usize = 1_500_001;
    let folder = Folder::new();
    let files = || fs::read_dir(folder.path("")).unwrap().count();
    let before = files();
    let line = format!("qrng --dimensions 3 --first 77 --count {COUNT} --bridge");
    folder.stdout(&format!("{line} -o rows.npy"));
    folder.stdout(&format!("{line} --point-major -o paths.npy"));
    let ((shape, rows), (_, paths)) =
        (load::<f32>(&folder, "rows.npy"), load::<f32>(&folder, "paths.npy"));
    assert_eq!(shape, [3, COUNT as u64]);
    for (at, value) in rows.into_iter().enumerate() {
        assert!((value - paths[at % COUNT * 3 + at / COUNT]).abs() < 1e-6, "{at}");
    }
    assert_eq!(files(), before + 2, "no temporary file is left");
}

/// Inline PTX in the header would leave it none there, which no test on a CPU notices.
#[test]
fn a_kernel_on_the_header_has_a_safe_form_on_cuda() {
    let folder = Folder::new();
    folder.write("qrng.h", HEADER);
    folder.write(
        "k.pk",
        "#include \"qrng.h\"
         KERNEL void k(GLOBAL float* x, GLOBAL const uint* table) { *x = qrng_normal(qrng_integer(table, 0, 9)); }",
    );
    let description = folder.stdout("inspect k.pk --target sm_90");
    assert!(description.contains("yes, with no check"), "{description}");
}

#[test]
fn only_a_sequence_that_is_not_named_is_chosen_and_scrambled() {
    let folder = Folder::new();
    let points = |options: &str| folder.stdout(&format!("qrng --count 4 -o - {options}"));
    for (options, meaning) in [
        ("--dimensions 12", "--sequence niederreiter"),
        ("--dimensions 12 --scramble 7", "--sequence niederreiter"),
        ("--dimensions 13", "--sequence sobol --scramble 0"),
        ("--dimensions 13 --type u32 --gray", "--sequence sobol --scramble 0"),
        ("--dimensions 3 --normal", "--sequence sobol --scramble 0"),
        ("--dimensions 3 --normal --scramble 7", "--sequence sobol"),
        ("--dimensions 3 --owen 7", "--sequence niederreiter"),
        ("--dimensions 3 --normal --owen 7", "--sequence sobol"),
        ("--dimensions 3 --bridge", "--sequence sobol --scramble 0 --normal"),
    ] {
        assert_eq!(points(options), points(&format!("{options} {meaning}")), "{options}");
    }
    for name in ["sobol", "niederreiter"] {
        let rows = points(&format!("--dimensions 13 --type u32 --sequence {name}"));
        assert_eq!(rows.lines().filter(|row| row.starts_with("0,")).count(), 13, "{name}");
    }
}

#[test]
fn chunks_join_without_a_seam() {
    let folder = Folder::new();
    // Parts of a row, several rows with fewer at the end, and rows of points.
    for (dimensions, count, layout) in
        [(2, 4_200_001, ""), (5, 1_000_001, ""), (5, 1_000_001, "--point-major")]
    {
        let first = Sequence::PERIOD - count as u64;
        let shape = format!("--dimensions {dimensions} --first {first} --count {count} {layout}");
        folder.stdout(&format!("qrng {shape} --scramble 9 --type u32 -o x.npy"));
        let (_, values) = load::<u32>(&folder, "x.npy");
        assert_eq!(values.len(), dimensions * count);

        let sequence = Sequence::niederreiter(dimensions).unwrap().scrambled(9);
        for at in (0..values.len()).rev().step_by(101) {
            let (dimension, point) = if layout.is_empty() {
                (at / count, at % count)
            } else {
                (at % dimensions, at / dimensions)
            };
            assert_eq!(
                Some(values[at]),
                sequence.integer(dimension, first + point as u64),
                "{shape}"
            );
        }
    }
}

#[test]
fn a_refusal_keeps_the_old_file() {
    let folder = Folder::new();
    folder.write("x.npy", "old");
    for (options, code, expected) in [
        (
            "--dimensions 3 --first 4294967295 --count 2 -o x.npy",
            1,
            "past the period of 4294967296",
        ),
        ("--dimensions 3 --first 18446744073709551615 --count 2 -o x.npy", 1, "past the period"),
        ("--dimensions 0 --count 2 -o x.npy", 1, "1 to 21201 dimensions, not 0"),
        ("--dimensions 3 --count 2 -o x.npy --device nothing", 1, "error: no device matches"),
        ("--dimensions 3 --count 2 -o x.txt", 2, "`x.txt` does not end in .npy or .csv"),
        ("--dimensions 3 --count 2 -o x.npy --device all", 2, "uses one device"),
        ("--dimensions 3 --count 2 -o x.npy --normal --type u32", 2, "need --type f32 or f64"),
        ("--dimensions 3 --count 2 -o x.npy --moro", 2, "--normal"),
        ("--dimensions 3 --count 2 -o x.npy --bridge --type u32", 2, "paths need --type f32"),
        ("--dimensions 3 --count 2 -o x.npy --owen 1 --scramble 2", 2, "cannot be used with"),
    ] {
        folder.refuses(&format!("qrng {options}"), code, expected);
        assert_eq!(fs::read(folder.path("x.npy")).unwrap(), b"old");
    }
}
