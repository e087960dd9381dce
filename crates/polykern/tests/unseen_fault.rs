//! A fault that no wait gets is logged. The log is the process's, so this is its only test.

use std::fs;

use polykern::{Device, Grid, Result, Source, args};

#[test]
fn a_device_that_is_dropped_logs_the_fault_that_nobody_waited_for() -> Result<()> {
    let log = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).init();
    for (earlier, device) in Device::all()?.into_iter().enumerate() {
        device.set_checking(false);
        let source = Source::portable("set.pk", "KERNEL void set(GLOBAL int* x) { x[1] = 1; }");
        let (set, queue) = (device.compile(&source)?.kernel("set")?, device.queue());
        queue.run(&set, Grid::exact(1), args![queue.zeros::<i32>(1)?])?;
        drop((set, queue, device));
        polykern::flush_drops();
        let text = fs::read_to_string(log.path()).unwrap();
        assert_eq!(text.matches("kernel `set` wrote `x[1]`").count(), earlier + 1, "{text}");
    }
    Ok(())
}
