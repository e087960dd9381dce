//! Draws that are recorded, replayed and changed.

use polykern::{ErrorKind, Result};
use polykern_qrng::{Bridge, Sequence};

use crate::harness::{LAYOUTS, PERIOD, rigs};

#[test]
fn a_replay_writes_what_a_call_does() -> Result<()> {
    const COUNT: u64 = 2048;
    let bridge = Bridge::even(3, 1.0)?.with_correlation(&[1.0, 0.3, 0.3, 1.0])?;
    let plain = Sequence::sobol(6)?;
    for (rig, layout) in rigs().iter().flat_map(|rig| LAYOUTS.map(|layout| (rig, layout))) {
        let (queue, mut recorder) = (rig.device.queue(), rig.device.recorder());
        let buffers = || [(); 4].map(|()| queue.zeros::<u32>(6 * COUNT as usize).unwrap());
        let (replayed, called) = (buffers(), buffers());

        let generator = rig.generator(&plain).with_layout(layout);
        let draws = [
            generator.record_integers(&mut recorder, 0..COUNT, &replayed[0])?,
            generator.record_uniform::<f32>(&mut recorder, 0..COUNT, &replayed[1].cast()?)?,
            generator.record_normal::<f32>(&mut recorder, 0..COUNT, &replayed[2].cast()?)?,
            generator.record_paths::<f32>(
                &mut recorder,
                &bridge,
                0..COUNT,
                &replayed[3].cast()?,
            )?,
        ];
        let graph = recorder.finish()?;
        assert!(queue.download(&replayed[3])?.iter().all(|&it| it == 0), "recording runs nothing");

        for (first, seed) in [(0, None), (777, None), (PERIOD - COUNT, Some(5))] {
            let points = || first..first + COUNT;
            let sequence = seed.map_or(plain.clone(), |seed| plain.scrambled(seed));
            if first > 0 {
                draws.iter().try_for_each(|draw| draw.set_points(&graph, points()))?;
            }
            if seed.is_some() {
                draws.iter().try_for_each(|draw| draw.set_sequence(&graph, &sequence))?;
            }
            for (refused, expected) in [
                (draws[0].set_points(&graph, 0..5), "5 points in 6 dimensions"),
                (draws[1].set_points(&graph, PERIOD - 1..PERIOD - 1 + COUNT), "past the period"),
                (draws[2].set_sequence(&graph, &plain.select(0..5)?), "not 5 dimensions"),
                (draws[3].set_sequence(&graph, &plain.owen_scrambled(1)), "with Owen's scramble"),
            ] {
                let error = refused.unwrap_err();
                let is_right = error.kind() == ErrorKind::Invalid;
                assert!(is_right && error.to_string().contains(expected), "{error}");
            }
            queue.replay(&graph)?;

            let generator = generator.with_sequence(&sequence);
            generator.integers(&queue, points(), &called[0])?;
            generator.uniform::<f32>(&queue, points(), &called[1].cast()?)?;
            generator.normal::<f32>(&queue, points(), &called[2].cast()?)?;
            generator.paths::<f32>(&queue, &bridge, points(), &called[3].cast()?)?;
            for (at, (replayed, called)) in replayed.iter().zip(&called).enumerate() {
                let is_same = queue.download(replayed)? == queue.download(called)?;
                assert!(is_same, "{}, {layout:?}, draw {at} from {first}", rig.device);
            }
        }
    }
    Ok(())
}
