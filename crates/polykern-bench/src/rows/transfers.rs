//! Copies between the host and the device, each waited for.

use anyhow::{Result, ensure};

use super::{Bench, no_driver, show_size};
use crate::peer::{Exported, Peer};
use crate::timing::interleave;
use crate::{Figure, Goal, Outcome};

const LARGEST: usize = 256 << 20;

/// Bytes in which a chunk that lands in the wrong place shows.
fn pattern(size: usize) -> Vec<u8> {
    let words: Vec<_> =
        (0..size as u32 / 4).map(|index| index.wrapping_mul(2_654_435_761) | 1).collect();
    polykern::bytemuck::cast_slice(&words).to_vec()
}

fn compare(
    work: String,
    size: usize,
    figures: Vec<Figure>,
    goal: impl Fn(&Figure, &Figure) -> Goal,
) -> Outcome {
    let figures: Vec<_> = figures.into_iter().map(|figure| figure.moving(size)).collect();
    let goals = vec![goal(&figures[0], &figures[1])];
    Outcome::measured(work, figures, goals)
}

pub(super) fn ordinary(bench: &Bench) -> Result<Vec<Outcome>> {
    let Some(peer) = &bench.peer else { return Ok(no_driver()) };
    let largest = bench.scaled(LARGEST, 4 << 20);
    if let Some(reason) = bench.lacks_gpu_for(2, largest) {
        return Ok(vec![Outcome::skipped("transfers of ordinary slices", reason)]);
    }
    let mut outcomes = Vec::new();
    for size in (6..=largest.ilog2()).map(|power| 1 << power) {
        outcomes.extend(ordinary_of(bench, &**peer, size)?);
    }
    Ok(outcomes)
}

fn ordinary_of(bench: &Bench, peer: &dyn Peer, size: usize) -> Result<[Outcome; 2]> {
    let queue = &bench.queue;
    let rounds = bench.scaled((LARGEST / size).clamp(9, 201), 1);
    let (sent, ours, theirs) = (pattern(size), queue.zeros::<u8>(size)?, queue.zeros::<u8>(size)?);
    let exported = Exported::new(&theirs)?;
    let our_name = format!("polykern, 1-{} threads", polykern::max_transfer_threads());
    let up = interleave(
        rounds,
        1,
        &mut [
            (&our_name, &mut || Ok(queue.write(&ours, &sent).and_then(|()| queue.finish())?)),
            ("the driver, 1 thread", &mut || peer.write(exported, &sent)),
        ],
    )?;
    let (mut by_us, mut by_them) = (vec![0; size], vec![0; size]);
    let down = interleave(
        rounds,
        1,
        &mut [
            (&our_name, &mut || Ok(queue.read(&ours, &mut by_us)?)),
            ("the driver, 1 thread", &mut || peer.read(exported, &mut by_them)),
        ],
    )?;
    ensure!(by_us == sent && by_them == sent, "{size} bytes came back changed");

    Ok([("from", up, 2.5), ("to", down, 1.8)].map(|(way, figures, speed_up)| {
        let work = format!("{} {way} an ordinary slice", show_size(size));
        compare(work, size, figures, |ours, peer| match size {
            LARGEST => Goal::ahead(ours, speed_up, peer),
            _ => Goal::within(ours, 1.1, peer),
        })
    }))
}

pub(super) fn pinned(bench: &Bench) -> Result<Vec<Outcome>> {
    let (Bench { queue, .. }, Some(peer)) = (bench, &bench.peer) else { return Ok(no_driver()) };
    let (rounds, size) = (bench.scaled(15, 1), bench.scaled(LARGEST, 4096));
    if let Some(reason) = bench.lacks_gpu_for(2, size) {
        return Ok(vec![Outcome::skipped("transfers of pinned memory", reason)]);
    }
    let (sent, ours, theirs) = (pattern(size), queue.zeros::<u8>(size)?, queue.zeros::<u8>(size)?);
    let (exported, mut host) = (Exported::new(&theirs)?, bench.device().host_buffer(size)?);
    let mut outcomes = Vec::new();
    peer.with_pinned(size, &mut |raw| {
        host.slice_mut()?.copy_from_slice(&sent);
        raw.copy_from_slice(&sent);
        let up = interleave(
            rounds,
            1,
            &mut [
                ("polykern", &mut || Ok(queue.write_async(&ours, &host)?.wait()?)),
                ("the driver's copy", &mut || peer.write(exported, raw)),
            ],
        )?;
        host.slice_mut()?.fill(0);
        raw.fill(0);
        let down = interleave(
            rounds,
            1,
            &mut [
                ("polykern", &mut || Ok(queue.read_async(&ours, &mut host)?.wait()?)),
                ("the driver's copy", &mut || peer.read(exported, raw)),
            ],
        )?;
        ensure!(host.slice()? == sent && raw == sent, "{size} bytes came back changed");

        outcomes.extend([("from", up), ("to", down)].map(|(way, figures)| {
            let work = format!("{} {way} pinned memory", show_size(size));
            compare(work, size, figures, |ours, peer| Goal::ahead(ours, 0.95, peer))
        }));
        Ok(())
    })?;
    Ok(outcomes)
}
