//! What OpenCL drivers say: names of types, attributes, and a build log before a line of `---` and its source.

#![no_main]

#[path = "../../crates/polykern-opencl/src/build_log.rs"]
mod build_log;
#[path = "../../crates/polykern-opencl/src/names.rs"]
mod names;

use build_log::BuildLog;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for line in text.lines().take(2) {
        if let Some((element, Some(size))) = names::built_in(line) {
            assert!(size.is_power_of_two(), "{element}");
        }
        assert!(names::split_attributes(line).iter().all(|attribute| !attribute.is_empty()));
    }
    let (log, source) = text.split_once("\n---\n").unwrap_or((text, ""));
    let log = BuildLog::parse(log, source);
    _ = (log.registers("k"), polykern_core::Diagnostic::from_log(&log.messages));
});
