//! The examples' kernels compile for CUDA, on a machine with no GPU too. It needs NVRTC.

use polykern::{Compiler, Result, Source};
use polykern_qrng::HEADER;

use crate::asian::pricing::Simulation;

#[test]
fn every_example_compiles_for_cuda() -> Result<()> {
    let european = include_str!("../../examples/european_option/payoffs.pk");
    let european = Source::portable("payoffs.pk", european).header("qrng.h", HEADER);
    let compiler = Compiler::for_target("sm_75")?;
    for (source, kernels) in [
        (european.define("SCALE", 16), 1),
        (Simulation::source(), 1),
        (crate::native::cuda_source(), 2),
    ] {
        let binary = compiler.compile(&source)?;
        assert_eq!(binary.log, "", "{}", source.name());
        assert_eq!(binary.interface.unwrap().kernels.len(), kernels, "{}", source.name());
    }
    Ok(())
}
