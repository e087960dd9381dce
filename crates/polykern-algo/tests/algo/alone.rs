//! Slow tests that need the device to themselves.

use polykern::{Device, Result};
use polykern_algo::{Algorithms, Expr, Op};

use crate::harness::devices;

#[test]
#[ignore = "it measures the pool, so it must run alone"]
fn scratch_is_small() -> Result<()> {
    const LEN: usize = 1 << 24;
    for device in devices() {
        let (queue, algo) = (device.queue(), Algorithms::new(device)?);
        let (keys, output, one) =
            (queue.zeros::<u32>(LEN)?, queue.zeros::<u32>(LEN)?, queue.zeros::<u32>(1)?);
        let before = device.pool_stats().used_bytes;
        let share =
            || (device.pool_stats().peak_used_bytes - before) as f64 / keys.size_in_bytes() as f64;
        algo.reduce(&queue, &keys, &one, Op::Sum)?;
        algo.histogram(&queue, &keys, .., &one)?;
        algo.inclusive_scan(&queue, &keys, &output, Op::Sum)?;
        algo.select(&queue, &keys, "a > 0", &output, &one)?;
        assert!(share() < 0.01, "{device}: {}", share());
        algo.sort(&queue, &keys)?;
        assert!(share() < 1.03, "{device}: {}", share());
        algo.sort_by_key(&queue, &keys, &output)?;
        assert!(share() < 2.06, "{device}: {}", share());
    }
    Ok(())
}

#[test]
#[ignore = "it needs three buffers of over 4 GiB"]
fn more_than_2_to_the_32_elements() -> Result<()> {
    const LEN: usize = (1 << 32) + 1024;
    let device = Device::best()?;
    let (queue, algo) = (device.queue(), Algorithms::new(&device)?);
    let (bytes, output, wide) =
        (queue.zeros::<u8>(LEN)?, queue.zeros::<u8>(LEN)?, queue.zeros::<u64>(1)?);
    let sum = |terms: Expr| {
        algo.reduce(&queue, terms, &wide, Op::Sum).and_then(|()| Ok(queue.download(&wide)?[0]))
    };
    let (count, share) = (LEN as u64, LEN as u64 / 256);

    algo.map(&queue, Expr::new("i * 77"), &bytes)?;
    assert_eq!(sum(Expr::new("x").each("x", &bytes))?, share * 255 * 128);
    let counts = queue.zeros::<u64>(1)?;
    algo.histogram(&queue, &bytes, .., &counts)?;
    assert_eq!(queue.download(&counts)?, [count]);

    algo.inclusive_scan(&queue, &bytes, &output, Op::Sum)?;
    assert_eq!(sum(Expr::new("x == (uchar)(i * (i + 1) / 2 * 77)").each("x", &output))?, count);
    algo.select(&queue, &bytes, "i > 0", &output, &counts)?;
    assert_eq!(queue.download(&counts)?, [count - 1]);
    assert_eq!(
        sum(Expr::new("x == (uchar)(i * 77 + 77)").each("x", &output.view(..LEN - 1)?))?,
        count - 1
    );
    assert!(algo.select(&queue, &bytes, "true", &output, &queue.zeros::<u32>(1)?).is_err());

    algo.sort(&queue, &bytes)?;
    assert_eq!(sum(Expr::new("x == i / share").each("x", &bytes).value("share", share))?, count);
    algo.argmax::<u64, _>(&queue, Expr::new("i").each("x", &bytes), &counts)?;
    assert_eq!(queue.download(&counts)?, [count - 1]);
    Ok(())
}
