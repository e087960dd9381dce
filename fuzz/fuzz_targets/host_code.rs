//! CUDA C++, and what is left of it without its host code.

#![no_main]

#[path = "../../crates/polykern-nvrtc/src/host_code/mod.rs"]
mod host_code;

use host_code::{Keep, Program};
use polykern_core::Unit;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut unit = Unit::default();
    (unit.name, unit.text) = ("k.cu".into(), text.into());
    let program = Program::new(&unit, &[], "");
    for keep in [Keep::All, Keep::Only(&[].into())] {
        let rest = program.reading(keep).unit.text;
        assert_eq!(rest.matches('\n').count(), text.matches('\n').count(), "a line has moved");
        _ = host_code::called_stubs(&rest);
    }
});
