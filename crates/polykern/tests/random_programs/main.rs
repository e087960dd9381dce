//! Random programs give the same results through the front end, on every device, as through the
//! compiler of an OpenCL driver for the CPU.

mod expressions;
mod statements;
mod types;

use std::error::Error;
use std::ops::Range;
use std::{env, fs};

use fastrand::Rng;
use polykern::{Capability, Compiler, Device, DeviceKind, Grid, Source, args};
use polykern_source::Route;

use crate::statements::{INPUTS, program};

const ITEMS: usize = 32;

#[test]
fn a_few_seeds_agree() {
    compare(0..3);
}

/// `SEEDS=200..300` chooses others.
#[test]
#[ignore = "takes several minutes"]
fn many_seeds_agree() {
    let seeds = env::var("SEEDS").unwrap_or("3..200".into());
    let (start, end) = seeds.split_once("..").expect("SEEDS is a range");
    compare(start.parse().unwrap()..end.parse().unwrap());
}

#[test]
fn a_few_seeds_compile_for_cuda() {
    let compiler = Compiler::for_target("sm_90").unwrap();
    for seed in 0..3 {
        compiler.compile(&Source::opencl(format!("{seed}.cl"), program(seed))).unwrap();
    }
}

fn compare(seeds: Range<u64>) {
    let mut devices = Device::all().unwrap();
    devices.retain(|device| device.info().has(Capability::Fp64));
    let is_reference =
        |it: &&Device| it.id().starts_with("opencl") && it.info().kind == DeviceKind::Cpu;
    let reference = devices.iter().find(is_reference).expect("no OpenCL CPU device, such as PoCL");

    let mut failures = Vec::new();
    for seed in seeds {
        let text = program(seed);
        let stride = text.lines().count() + 1;
        let run = |device, route| trace(device, &text, route, seed, stride);
        let mut fail = |device: &Device, problem: String| {
            let path = env::temp_dir().join(format!("polykern-random-{seed}.cl"));
            fs::write(&path, &text).unwrap();
            failures.push(format!("{} on {}: {problem}", path.display(), device.id()));
        };
        let Ok(expected) =
            run(reference, Route::Automatic).map_err(|it| fail(reference, it.to_string()))
        else {
            continue;
        };
        assert!(expected.iter().any(|&it| it != 0), "the reference wrote nothing");
        for device in &devices {
            let differences = run(device, Route::Translated).map(|found| {
                let indices = (0..found.len()).filter(|&index| found[index] != expected[index]);
                indices.map(|index| (index % stride, index / stride)).min()
            });
            match differences {
                Ok(None) => {}
                Ok(Some((line, item))) => {
                    fail(device, format!("line {line} differs for item {item}"))
                }
                Err(error) => fail(device, error.to_string()),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn trace(
    device: &Device,
    text: &str,
    route: Route,
    seed: u64,
    stride: usize,
) -> Result<Vec<u64>, Box<dyn Error>> {
    let (queue, mut rng) = (device.queue(), Rng::with_seed(seed));
    let mut source = Source::opencl("random.cl", text).option("-w").route(route);
    if route == Route::Automatic {
        // With its optimiser on, PoCL 3.1 disagrees with itself about seed 167.
        source = source.option("-cl-opt-disable");
    }
    let kernel = device.compile(&source)?.kernel("random")?;
    let inputs = Vec::from_iter((0..ITEMS * INPUTS).map(|_| types::telling_bits(&mut rng)));
    let (inputs, trace) = (queue.upload(&inputs)?, queue.zeros::<u64>(ITEMS * stride)?);
    // SAFETY: each work item reads its `INPUTS` numbers, and writes one for each line of the text.
    unsafe {
        queue.launch(&kernel, Grid::groups(ITEMS, 1), args![&inputs, &trace, stride as u32])
    }?;
    Ok(queue.download(&trace)?)
}
