//! Times the algorithms on the best device, or those in `POLYKERN_DEVICE`: beside CUB on CUDA, which
//! needs `nvcc`, and beside Boost.Compute on a CPU, which needs `g++` and its headers.
//!
//! `cargo bench -p polykern-algo [-- PART_OF_A_CASE_NAME...]`
//!
//! `PEER_FOLDER` keeps the peers' libraries for the next run, and `--build-only` times nothing.

mod case;
mod peer;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use polykern::{Device, DeviceKind, discover};
use polykern_algo::Algorithms;

use self::case::{Case, Memory};
use self::peer::{Loaded, Peer};

const ROUNDS: usize = 7;
/// Larger outputs take the host seconds to check, so it checks those only with `--check-all`.
const MOST_CHECKED: usize = 1 << 24;

fn main() -> Result<()> {
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')));
    let mut cases = Case::all();
    cases.retain(|case| {
        filters.is_empty() || filters.iter().any(|it| case.to_string().contains(it))
    });
    let temporary = tempfile::tempdir()?;
    let folder = std::env::var_os("PEER_FOLDER").map_or(temporary.path().into(), PathBuf::from);
    for found in discover().select(&std::env::var("POLYKERN_DEVICE").unwrap_or_default())? {
        measure_device(&found.open()?, &cases, &folder)?;
    }
    Ok(())
}

fn has_flag(flag: &str) -> bool {
    std::env::args().any(|it| it == flag)
}

fn measure_device(device: &Device, cases: &[Case], folder: &Path) -> Result<()> {
    let powers: &[u32] =
        if device.info().kind == DeviceKind::Gpu { &[12, 16, 20, 24, 28] } else { &[24] };
    let algo = Algorithms::new(device)?;
    let memory = Memory::new(&algo, 1 << powers[powers.len() - 1])?;
    let libraries = compile(&algo, &memory, cases, powers, folder)?;
    if has_flag("--build-only") {
        return Ok(());
    }

    println!("{device}: µs for a call, then the peer's, and our share of its rate");
    println!(
        "{:16}{}",
        "",
        String::from_iter(powers.iter().map(|it| format!("{:>27}", format!("2^{it}"))))
    );
    for (&case, library) in cases.iter().zip(libraries) {
        let peer = library.map(|it| Loaded::new(&it, &memory)).transpose()?;
        print!("{case:16}");
        for power in powers {
            match measure(case, &algo, peer.as_ref(), &memory, 1 << power)? {
                [Some(own), Some(peer)] => {
                    print!("{own:11.1}{peer:10.1}{:5.0}%", 100.0 * peer / own)
                }
                [own, _] => print!("{:11.1}{:16}", own.unwrap_or_default(), ""),
            }
        }
        println!();
    }
    Ok(())
}

/// Compiles our kernels and the peers on all cores, and gives each case's peer.
fn compile(
    algo: &Algorithms,
    memory: &Memory,
    cases: &[Case],
    powers: &[u32],
    folder: &Path,
) -> Result<Vec<Option<PathBuf>>> {
    let compile = |case: Case| {
        case.prepare(algo, memory, 1)?;
        powers
            .iter()
            .try_for_each(|power| anyhow::Ok(case.work(algo, memory, 0, 1 << power)?()?))?;
        Peer::of(algo.device(), case)
            .map(|peer| peer.build(case, algo.device(), folder))
            .transpose()
    };
    let batches = cases.chunks(std::thread::available_parallelism()?.get()).flat_map(|batch| {
        std::thread::scope(|scope| {
            let threads =
                Vec::from_iter(batch.iter().map(|&case| scope.spawn(move || compile(case))));
            Vec::from_iter(threads.into_iter().map(|it| it.join().expect("it does not panic")))
        })
    });
    batches.collect()
}

/// The median µs for each side. They take turns, each with a batch of calls and then one wait.
fn measure(
    case: Case,
    algo: &Algorithms,
    peer: Option<&Loaded>,
    memory: &Memory,
    len: usize,
) -> Result<[Option<f64>; 2]> {
    let room = memory.input.len() / len;
    // Each sort of a batch has keys of its own.
    let firsts = match case.is_sort() {
        true => Vec::from_iter((0..room.min(50)).map(|call| call * len)),
        false => vec![0; (10 * room).min(200)],
    };
    let work = firsts
        .iter()
        .map(|&first| case.work(algo, memory, first, len))
        .collect::<Result<Vec<_>>>()?;
    if len <= MOST_CHECKED || has_flag("--check-all") {
        case.check(algo, memory, len, || Ok(work[0]()?))?;
    }
    // CUB leaves a small sort in its spare buffer.
    if let Some(peer) = peer.filter(|_| len == MOST_CHECKED) {
        case.check(algo, memory, len, || peer.run(0, len))?;
    }

    let time = |call: &dyn Fn(usize) -> Result<()>| {
        case.prepare(algo, memory, firsts[firsts.len() - 1] + len)?;
        let start = Instant::now();
        (0..firsts.len()).try_for_each(call)?;
        memory.queue.finish()?;
        anyhow::Ok(start.elapsed().as_secs_f64() * 1e6 / firsts.len() as f64)
    };
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        times[0].push(time(&|call| Ok(work[call]()?))?);
        times[1].extend(peer.map(|peer| time(&|call| peer.run(firsts[call], len))).transpose()?);
    }
    Ok(times.map(|mut all| {
        all.sort_by(f64::total_cmp);
        all.get(ROUNDS / 2).copied()
    }))
}
