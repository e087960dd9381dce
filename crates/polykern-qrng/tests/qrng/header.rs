//! `qrng.h` in a user's kernel.

use polykern::{Capability, Grid, Result, Source, args};
use polykern_qrng::{HEADER, Layout, Order, Sequence};

use crate::harness::{PERIOD, expected, ndtri, probability, rigs};

const KERNEL: &str = r#"
    #include "qrng.h"
    #include "qrng.h"
    KERNEL void draw(GLOBAL uint* integers, GLOBAL float* normals, GLOBAL const uint* table, uint first, uint count) {
        uint dimension = get_global_id(0), integer = qrng_integer(table, dimension, first);
        for (uint i = 0; i < count; i++) {
            integers[dimension * count + i] = integer;
            normals[dimension * count + i] = qrng_normal(integer);
            integer = qrng_next(table, dimension, first + i, integer);
        }
    }"#;

#[test]
fn a_kernel_draws_the_same_points_and_can_be_deterministic() -> Result<()> {
    let sequence = Sequence::sobol(5)?.with_order(Order::Gray).scrambled(5);
    let (first, count) = ((PERIOD / 2 - 500) as u32, 1000u32);
    let integers =
        expected(&sequence, first.into()..(first + count).into(), Layout::DimensionMajor);
    let source = Source::portable("draw.pk", KERNEL).header("qrng.h", HEADER);

    let mut deterministic = Vec::new();
    for rig in rigs() {
        let is_deterministic = rig.device.info().has(Capability::Deterministic);
        let source = if is_deterministic { source.clone().deterministic() } else { source.clone() };
        let draw = rig.device.compile(&source)?.kernel("draw")?;
        let table = rig.generator(&sequence).with_layout(Layout::PointMajor).table()?;
        let queue = rig.device.queue();
        let (drawn, normals) = (queue.zeros::<u32>(5000)?, queue.zeros::<f32>(5000)?);
        // SAFETY: the table has five dimensions, and both buffers hold `count` values of each.
        unsafe {
            queue.launch(&draw, Grid::exact(5), args![&drawn, &normals, &table, first, count])
        }?;

        assert!(queue.download(&drawn)? == integers, "{}", rig.device);
        let normals = queue.download(&normals)?;
        for (&z, &integer) in normals.iter().zip(&integers) {
            assert!((f64::from(z) - ndtri(probability(integer))).abs() < 3e-6, "{}", rig.device);
        }
        deterministic.extend(is_deterministic.then_some(normals));
    }
    assert!(deterministic.windows(2).all(|pair| pair[0] == pair[1]));
    Ok(())
}
