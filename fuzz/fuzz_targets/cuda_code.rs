//! PTX, cubins, fatbins and object files, and the debug information in PTX.

#![no_main]

#[path = "../../crates/polykern-nvrtc/src/cubin.rs"]
mod cubin;
#[path = "../../crates/polykern-nvrtc/src/dwarf/mod.rs"]
mod dwarf;
#[path = "../../crates/polykern-nvrtc/src/image.rs"]
mod image;
#[path = "../../crates/polykern-nvrtc/src/names.rs"]
mod names;
#[path = "../../crates/polykern-nvrtc/src/ptx.rs"]
mod ptx;
#[path = "../../crates/polykern-nvrtc/src/reflect.rs"]
mod reflect;
#[path = "../../crates/polykern-nvrtc/src/target.rs"]
mod target;

use image::Image;
use target::Target;

libfuzzer_sys::fuzz_target!(|code: &[u8]| {
    let Ok(image) = Image::find(code) else { return };
    let Some(mut interface) = image.interface(Target::for_device(90, 13000)) else { return };
    if let Image::Ptx(text) = image {
        _ = reflect::describe(&mut interface.kernels, &String::from_utf8_lossy(text));
    }
    interface.kernels.iter().for_each(|kernel| _ = kernel.to_string());
});
