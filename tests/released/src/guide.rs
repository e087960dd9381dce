fn main() -> polykern::Result<()> {
    use polykern::{Capability, Device, Grid, Local, Source, args};

    let device = Device::best()?;
    println!("{device}, with doubles: {}", device.info().has(Capability::Fp64));

    let text = "
        KERNEL void scale(GLOBAL float* x, float a, uint n) {
            uint i = get_global_id(0);
            if (i < n) x[i] *= a;
        }

        KERNEL void sum(GLOBAL float* total, GLOBAL const float* x, uint n, LOCAL_ARG(float) scratch) {
            uint i = get_global_id(0);
            float part = work_group_reduce_add(i < n ? x[i] : NOTHING, scratch);
            if (get_local_id(0) == 0) atomic_add(total, part);
        }";
    let module = device.compile(&Source::portable("guide.pk", text).define("NOTHING", "0.0f"))?;
    let (scale, sum) = (module.kernel("scale")?, module.kernel("sum")?);
    assert_eq!(scale.info().to_string(), "scale(x: *mut f32, a: f32, n: u32)");

    let queue = device.queue();
    let x = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    let total = queue.zeros::<f32>(1)?;
    queue.fill(&x.view(2..)?, 5.0)?;
    assert_eq!(queue.download(&x)?, [1.0, 2.0, 5.0, 5.0]);

    let n = x.len() as u32;
    // SAFETY: the kernels touch only `total[0]`, the first `n` elements of `x`, and a float of scratch for each work item.
    unsafe {
        queue.launch(&scale, Grid::cover(x.len()), args![&x, 2.0f32, n])?;
        let grid = Grid::cover(x.len()).group_size(64);
        queue.launch(&sum, grid, args![&total, &x, n = n, scratch = Local::<f32>::new(64)])?;
    }
    assert_eq!(queue.download(&total)?, [26.0]);

    let mut recorder = device.recorder();
    // SAFETY: as above, whatever `a` is.
    let node = unsafe { recorder.launch(&scale, Grid::cover(x.len()), args![&x, 0.5f32, n]) }?;
    let graph = recorder.finish()?;

    queue.replay(&graph)?;
    // SAFETY: as above.
    unsafe { graph.set_args(node, args![a = 10.0f32]) }?;
    queue.replay(&graph)?;
    assert_eq!(queue.download(&x)?, [10.0, 20.0, 50.0, 50.0]);

    let downloads = device.new_queue()?;
    let mut results = device.host_buffer::<f32>(x.len())?;
    queue.fill(&x, 7.0)?;
    downloads.read_async(&x, &mut results)?; // After the fill, with no event.
    assert_eq!(results.slice()?, [7.0; 4]); // Waits for the transfer.

    let elapsed = queue.time(|| queue.replay(&graph))?;
    println!("one step takes {elapsed:?} on the device");

    // SAFETY: as above.
    let refused = unsafe { queue.launch(&scale, Grid::cover(x.len()), args![&x, 2.0f64, n]) }.unwrap_err();
    assert_eq!(refused.kind(), polykern::ErrorKind::Argument);
    assert!(refused.to_string().starts_with("kernel `scale`, argument 2 `a`: expected f32, got f64"));
    Ok(())
}

#[test]
fn it_runs() {
    crate::run(main);
}
