use polykern::{Device, Grid, Source, args};

fn main() -> Result<(), polykern::Error> {
    let device = Device::best()?; // POLYKERN_DEVICE overrides; or Device::open("opencl:0")
    let module = device.compile(&Source::file("saxpy.pk")?)?;
    let saxpy = module.kernel("saxpy")?;

    let queue = device.queue();
    let x = queue.upload(&[1.0f32, 2.0, 3.0])?;
    let y = queue.zeros::<f32>(3)?;
    // SAFETY: the kernel touches only the first `n` elements of `x` and `y`.
    unsafe { queue.launch(&saxpy, Grid::cover(3), args![&y, &x, 2.0f32, 3u32]) }?;
    assert_eq!(queue.download(&y)?, [2.0, 4.0, 6.0]);
    Ok(())
}

#[test]
fn it_runs() {
    crate::run(main);
}
