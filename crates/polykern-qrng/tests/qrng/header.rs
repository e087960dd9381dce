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
        queue.run(&draw, Grid::exact(5), args![&drawn, &normals, &table, first, count])?;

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

#[test]
fn a_kernel_draws_owens_points_from_a_table_or_a_seed() -> Result<()> {
    let text = r#"
        #include "qrng.h"
        KERNEL void draw(GLOBAL uint* out, GLOBAL const uint* plain, GLOBAL const uint* nested, ulong seed) {
            uint dimension = get_global_id(0) / 100, index = get_global_id(0) % 100;
            out += 3 * get_global_id(0);
            out[0] = qrng_integer(nested, dimension, index);
            out[1] = qrng_next(nested, dimension, index - 1, qrng_integer(nested, dimension, index - 1));
            out[2] = qrng_owen(qrng_integer(plain, dimension, index), dimension, seed);
        }"#;
    let (plain, seed) = (Sequence::sobol(5)?, u64::MAX - 5);
    let nested = plain.owen_scrambled(seed);
    let integers = expected(&nested, 0..100, Layout::DimensionMajor);
    let thrice = Vec::from_iter(integers.into_iter().flat_map(|integer| [integer; 3]));
    for rig in rigs() {
        let queue = rig.device.queue();
        let tables = [rig.generator(&plain).table()?, rig.generator(&nested).table()?];
        // A compiler's own macro sends the whole file to that compiler, behind the prelude.
        for start in ["", "#ifdef __CUDACC__\n#endif\n"] {
            let source = Source::portable("owen.pk", [start, text].concat());
            let draw = rig.device.compile(&source.header("qrng.h", HEADER))?.kernel("draw")?;
            let out = queue.zeros::<u32>(1500)?;
            // SAFETY: both tables have five dimensions, and `out` has three values for each item.
            unsafe {
                queue.launch(&draw, Grid::exact(500), args![&out, &tables[0], &tables[1], seed])
            }?;
            assert!(queue.download(&out)? == thrice, "{}, {start}", rig.device);
        }
    }
    Ok(())
}
