//! Adds a multiple of one vector to another, on the best device or the one in `POLYKERN_DEVICE`.

use polykern::{Device, Grid, Source, args};

fn main() -> Result<(), polykern::Error> {
    let device = Device::best()?;
    let module = device.compile(&Source::portable("saxpy.pk", include_str!("saxpy.pk")))?;
    let saxpy = module.kernel("saxpy")?;

    let queue = device.queue();
    let x = queue.upload(&[1.0f32, 2.0, 3.0])?;
    let y = queue.zeros::<f32>(3)?;
    queue.run(&saxpy, Grid::cover(3), args![&y, &x, 2.0f32, 3u32])?;

    let result = queue.download(&y)?;
    println!("{device}: y = {result:?}");
    assert_eq!(result, [2.0, 4.0, 6.0]);
    Ok(())
}
