//! OpenCL C, or the dialect if it has `KERNEL`, through every stage of the front end.

#![no_main]

mod lang;

use polykern_core::Language;
use polykern_lang::Target;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let compile = |language| {
        lang::compile(&[text], text.contains("KERNEL"), &Target::for_language(language).unwrap())
    };
    if compile(Language::Cuda) {
        compile(Language::OpenCl);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    lang::mutate(data, size, most, seed)
});
