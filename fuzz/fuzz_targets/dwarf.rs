//! Debug information as bytes: the length of the abbreviations in two, those, and the entries.

#![no_main]

#[path = "../../crates/polykern-nvrtc/src/dwarf/mod.rs"]
mod dwarf;
#[path = "../../crates/polykern-nvrtc/src/names.rs"]
mod names;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((length, rest)) = input.split_first_chunk() else { return };
    let length = u16::from_le_bytes(*length).into();
    let Some((abbreviations, info)) = rest.split_at_checked(length) else { return };
    if let Ok(dwarf) = dwarf::Dwarf::parse(info, abbreviations) {
        _ = dwarf.parameters("k");
    }
});
