//! Profiles a graph on one queue beside uploads on another, and saves a trace if given a path.

use polykern::{Device, Grid, Result, Source, args};

fn main() -> Result<()> {
    let device = Device::best()?;
    let source = Source::portable("saxpy.pk", include_str!("saxpy.pk"));
    let saxpy = device.compile(&source)?.kernel("saxpy")?;
    let (compute, transfer, n) = (device.queue(), device.new_queue()?, 1 << 18);
    let (x, y, ones) = (compute.zeros::<f32>(n)?, compute.zeros::<f32>(n)?, vec![1.0f32; n]);

    let mut recorder = device.recorder();
    for a in [3.0f32, -1.0] {
        recorder.run(&saxpy, Grid::cover(n), args![&y, &x, a, n as u32])?;
    }
    let graph = recorder.finish()?;

    let profiler = device.profiler()?;
    for _ in 0..100 {
        transfer.write(&x, &ones)?;
        compute.replay(&graph)?;
    }
    assert_eq!(compute.download(&y)?, vec![200.0; n]);
    let profile = profiler.finish()?;

    println!("{profile}");
    std::env::args_os().nth(1).map_or(Ok(()), |path| profile.save_trace(path))
}
