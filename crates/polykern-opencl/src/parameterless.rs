//! Builds a source that has a kernel with no parameters, on NVIDIA's driver.
//!
//! Asked for argument information about such a kernel, it writes PTX that its own assembler rejects.
//! So the program is built without that information, and the signatures come from a twin in which
//! macros give each of those kernels a parameter.

use std::sync::Arc;

use polykern_core::{Error, Interface, Result};

use crate::build_input::BuildInput;
use crate::context::Context;
use crate::program::Program;
use crate::reflection;

/// `refusal` is how the usual build failed. `reflect` reads the signatures of a program that was
/// built from the given input.
pub(crate) fn build(
    context: &Arc<Context>,
    input: &BuildInput,
    refusal: Error,
    reflect: impl FnOnce(&Program, &BuildInput) -> Result<Interface>,
) -> Result<(Program, Interface)> {
    let program = Program::from_source(context, &input.text, &input.options_without_arg_info())?;
    let mut symbols = Vec::new();
    for symbol in program.kernel_names()? {
        if reflection::parameter_count(&program.create_kernel(&symbol)?)? == 0 {
            symbols.push(symbol);
        }
    }

    if symbols.is_empty() {
        return Err(refusal);
    }

    let macros =
        symbols.iter().map(|name| format!("#define {name}(pk_void) {name}(int pk_unused)\n"));
    let text = macros.collect::<String>() + &input.text;
    let twin = BuildInput { text, options: input.options.clone(), folders: Default::default() };
    let twin_program =
        Program::from_source(context, &twin.text, &twin.options).map_err(|error| {
            let message = format!(
                "this driver cannot describe a kernel with no parameters that is also called, or \
                 shares its name: give a parameter to `{}`\n{error}",
                symbols.join("`, `")
            );
            error.with_message(message)
        })?;
    let mut interface = reflect(&twin_program, &twin)?;
    for kernel in interface.kernels.iter_mut().filter(|kernel| symbols.contains(&kernel.symbol)) {
        kernel.args.clear();
    }
    Ok((program, interface))
}

#[cfg(test)]
mod tests {
    use polykern_core::Unit;

    use super::*;
    use crate::{discovery, types};

    #[test]
    fn the_twin_gives_the_true_signatures() -> Result<()> {
        let mut unit = Unit::default();
        unit.text = "#define IDLE(name) kernel void idle_##name() {}
            kernel void none(void) {} IDLE(too) kernel void some(global int* x) { *x = 1; }"
            .into();
        for adapter in discovery::adapters()? {
            let (context, input) =
                (Arc::new(Context::new(adapter)?), BuildInput::new(adapter, &unit)?);
            let (program, interface) =
                build(&context, &input, polykern_core::error!(Compile, "refused"), |twin, _| {
                    reflection::reflect(twin, |_| types::Resolved::new())
                })?;
            let mut signatures: Vec<_> =
                interface.kernels.iter().map(ToString::to_string).collect();
            signatures.sort();
            assert_eq!(signatures, ["idle_too()", "none()", "some(x: *mut i32)"]);
            assert_eq!(reflection::parameter_count(&program.create_kernel("none")?)?, 0);
        }
        Ok(())
    }
}
