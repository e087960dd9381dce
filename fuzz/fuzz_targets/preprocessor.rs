//! Files called `1`, `2` and so on, between lines of `---`, through the preprocessor alone.

#![no_main]

mod lang;

use polykern_lang::{Output, Target};

/// Its error keeps the parser from starting.
const SOURCE: &str = "#include \"1\"\n#error\n";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let texts = Vec::from_iter([SOURCE].into_iter().chain(text.split("\n---\n")));
    assert!(!lang::compile(&texts, false, &Target::standalone(Output::Cuda)));
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    lang::mutate(data, size, most, seed)
});
