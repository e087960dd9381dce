//! Programs that call a driver themselves, and run a polykern kernel in the middle.
#![expect(clippy::missing_errors_doc, reason = "only its own tests and programs call it")]

pub mod with_cudarc;
pub mod with_opencl3;

use anyhow::Result;
use polykern::{Buffer, Grid, Queue, Source, args};

/// Doubles each element with a portable kernel, without waiting for it.
fn double(queue: &Queue, values: &Buffer<f32>) -> Result<polykern::Kernel> {
    let text = "KERNEL void twice(GLOBAL float* x) { x[get_global_id(0)] *= 2.0f; }";
    let twice = queue.device().compile(&Source::portable("twice.pk", text))?.kernel("twice")?;
    // SAFETY: there is one work item for each element.
    unsafe { queue.launch(&twice, Grid::exact(values.len()), args![values]) }?;
    Ok(twice)
}
