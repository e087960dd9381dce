//! Brownian paths against QuantLib's, for the same normal values.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use polykern::{Capability, Grid, Source, args};
use polykern_qrng::{Bridge, HEADER, Layout, Real, Sequence};

use crate::harness::{LAYOUTS, Rig, normals, rigs};

/// What `reference/quantlib.cpp` printed for [`kept_cases`], on QuantLib 1.29.
const KEPT: &str = include_str!("reference/quantlib.txt");

/// The point that each case draws.
const INDEX: u64 = 123_456_789;

struct Case {
    times: Vec<f64>,
    correlation: Vec<f64>,
}

impl Case {
    /// The steps differ by up to a hundredfold, and end at 2. The factors are alike by their angles.
    fn new(steps: usize, factors: usize) -> Self {
        let ends = (0..steps).scan(0, |sum, step| {
            *sum += 1 + step * step * 37 % 101;
            Some(*sum as f64)
        });
        let ends = Vec::from_iter(ends);
        let entry = |at: usize| match (at / factors).abs_diff(at % factors) {
            0 => 1.0,
            distance => 0.9 * libm::cos(2.0 * distance as f64),
        };
        Self {
            times: ends.iter().map(|end| 2.0 * end / ends[steps - 1]).collect(),
            correlation: (0..factors * factors).map(entry).collect(),
        }
    }

    fn bridge(&self) -> Result<(Bridge, Sequence)> {
        let bridge = Bridge::new(&self.times)?.with_correlation(&self.correlation)?;
        let sequence = Sequence::sobol(bridge.dimensions())?.owen_scrambled(1);
        Ok((bridge, sequence))
    }

    /// Each form of the bridge, with its sequence, and what QuantLib's `path` is in that form.
    fn forms(&self, path: &[f64]) -> Result<[(Bridge, Sequence, Vec<f64>); 2]> {
        let (bridge, sequence) = self.bridge()?;
        let earlier = std::iter::repeat_n(&0.0, bridge.factors()).chain(path);
        let increments = path.iter().zip(earlier).map(|(now, before)| now - before).collect();
        Ok([
            (bridge.with_increments(), sequence.clone(), increments),
            (bridge, sequence, path.into()),
        ])
    }
}

fn kept_cases() -> Vec<Case> {
    [(1, 1), (2, 1), (7, 1), (64, 1), (100, 1), (6, 3)].map(|(s, f)| Case::new(s, f)).into()
}

fn parse(text: &str) -> Vec<Vec<f64>> {
    let numbers = |line: &str| line.split_whitespace().map(|it| it.parse().unwrap()).collect();
    text.lines().map(numbers).collect()
}

/// An `f32` normal value is within 3e-6, and a path of 2 units of time weighs a few of them.
fn check<T: Real + Into<f64>>(actual: &[T], exact: &[f64], what: &str) -> Result<()> {
    let bound = if size_of::<T>() == 4 { 1e-5 } else { 1e-13 };
    ensure!(actual.len() == exact.len(), "{what}: {} values", actual.len());
    for (at, (&actual, exact)) in actual.iter().zip(exact).enumerate() {
        let actual = actual.into();
        ensure!((actual - exact).abs() < bound, "{what}, value {at}: {actual} is not {exact}");
    }
    Ok(())
}

/// The path is drawn amid others, so that the layout matters.
fn check_generator<T: Real + Into<f64>>(
    rig: &Rig,
    (bridge, sequence, exact): &(Bridge, Sequence, Vec<f64>),
    layout: Layout,
) -> Result<()> {
    let (generator, len) = (rig.generator(sequence).with_layout(layout), exact.len());
    let drawn = rig.draw::<T>(
        &generator,
        |generator, queue, points, out| generator.paths(queue, bridge, points, out),
        INDEX - 3..INDEX + 2,
        5 * len,
    );
    let place = |at| if layout == Layout::PointMajor { 3 * len + at } else { 5 * at + 3 };
    let path = Vec::from_iter((0..len).map(|at| drawn[place(at)]));
    check(&path, exact, &format!("{}, {bridge:?}, {layout:?}", rig.device))
}

fn check_header<T: Real + Into<f64>>(rig: &Rig, cases: &[Case], paths: &[Vec<f64>]) -> Result<()> {
    let text = r#"
        #include "qrng.h"
        KERNEL void walk(GLOBAL REAL* out, GLOBAL const REAL* bridge, GLOBAL const uint* table, uint index,
                         uint steps, uint factors) {
            PATH path[256];
            for (uint step = 0; step < steps; step++) {
                STEP(path, bridge, table, index, step);
                for (uint factor = 0; factor < factors; factor++) *out++ = path[factor].value;
            }
        }"#;
    let names = match size_of::<T>() {
        4 => ["float", "QrngPath", "qrng_path_step"],
        _ => ["double", "QrngPathF64", "qrng_path_step_f64"],
    };
    let source = Source::portable("walk.pk", text).header("qrng.h", HEADER);
    let source = source.define("REAL", names[0]).define("PATH", names[1]).define("STEP", names[2]);
    let (queue, walk) = (rig.device.queue(), rig.device.compile(&source)?.kernel("walk")?);
    for (case, path) in cases.iter().zip(paths) {
        for (bridge, sequence, exact) in case.forms(path)? {
            let (splits, table) = (bridge.table::<T>(&queue)?, rig.generator(&sequence).table()?);
            let out = queue.zeros::<T>(exact.len())?;
            let (steps, factors) = (bridge.steps() as u32, bridge.factors() as u32);
            let args = args![&out, &splits, &table, INDEX as u32, steps, factors];
            queue.run(&walk, Grid::exact(1), args)?;
            check(&queue.download(&out)?, &exact, &format!("{}, {bridge:?}, qrng.h", rig.device))?;
        }
    }
    Ok(())
}

#[test]
fn the_generators_paths_are_the_kept_ones() -> Result<()> {
    let (cases, paths) = (kept_cases(), parse(KEPT));
    assert_eq!(cases.len(), paths.len());
    for (rig, (case, path)) in
        rigs().iter().flat_map(|rig| cases.iter().zip(&paths).map(move |it| (rig, it)))
    {
        // Each combination is a kernel to compile, so only the slow check takes them all.
        let [increments, values] = case.forms(path)?;
        check_generator::<f32>(rig, &values, Layout::DimensionMajor)?;
        if rig.has_f64() {
            check_generator::<f64>(rig, &increments, Layout::PointMajor)?;
        }
    }
    Ok(())
}

#[test]
fn a_kernels_paths_are_the_kept_ones() -> Result<()> {
    for rig in rigs() {
        check_header::<f32>(rig, &kept_cases(), &parse(KEPT))?;
        if rig.device.info().has(Capability::Fp64) {
            check_header::<f64>(rig, &kept_cases(), &parse(KEPT))?;
        }
    }
    Ok(())
}

fn ask_quantlib(cases: &[Case]) -> Result<String> {
    let mut input = String::new();
    for case in cases {
        for numbers in [&case.times, &case.correlation, &normals(&case.bridge()?.1, INDEX)] {
            input.extend(numbers.iter().map(|number| format!("{number:?} ")).chain(["\n".into()]));
        }
    }
    let program = std::env::var_os("POLYKERN_QUANTLIB").context("POLYKERN_QUANTLIB is not set")?;
    let mut child = Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut stdin = child.stdin.take().context("it has no stdin")?;
    let writer = std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    writer.join().expect("writing does not panic")?;
    let text = String::from_utf8(output.stdout)?;
    ensure!(output.status.success() && text.lines().count() == cases.len(), "QuantLib failed");
    Ok(text)
}

#[test]
#[ignore = "needs QuantLib: cargo xtask test --slow QuantLib"]
fn the_kept_paths_are_quantlibs() -> Result<()> {
    let printed = ask_quantlib(&kept_cases())?;
    check(&parse(KEPT).concat(), &parse(&printed).concat(), "the kept paths")
        .with_context(|| format!("QuantLib prints:\n{printed}"))
}

#[test]
#[ignore = "needs QuantLib: cargo xtask test --slow QuantLib"]
fn paths_of_every_size_and_form_are_quantlibs() -> Result<()> {
    let sizes = (1..=130).chain([252, 1023, 1025, 21_201]).map(|steps| (steps, 1));
    let sizes = sizes.chain([(33, 2), (12, 5), (50, 9), (5, 256)]);
    let mut cases = Vec::from_iter(sizes.map(|(steps, factors)| Case::new(steps, factors)));
    cases.push(Case { correlation: vec![1.0, -1.0, -1.0, 1.0], ..Case::new(9, 2) });
    let paths = parse(&ask_quantlib(&cases)?);
    for rig in rigs() {
        check_header::<f32>(rig, &cases, &paths)?;
        check_header::<f64>(rig, &cases, &paths)?;
        for (case, path) in cases.iter().zip(&paths) {
            for (form, layout) in
                case.forms(path)?.iter().flat_map(|it| LAYOUTS.map(|layout| (it, layout)))
            {
                check_generator::<f32>(rig, form, layout)?;
                check_generator::<f64>(rig, form, layout)?;
            }
        }
    }
    Ok(())
}
