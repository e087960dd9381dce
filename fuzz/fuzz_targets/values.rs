//! The values of `polykern run`. A number that is printed must read back as the same number.

#![no_main]

#[path = "../../crates/polykern-cli/src/commands/run/literal.rs"]
mod literal;
#[path = "../../crates/polykern-cli/src/number.rs"]
mod number;
#[path = "../../crates/polykern-cli/src/commands/run/value.rs"]
mod value;

use number::Number;
use polykern::Scalar;
use value::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(Value::Numbers(words)) = text.parse() else { return };
    for (word, &scalar) in words.iter().flat_map(|word| Scalar::ALL.iter().map(move |s| (word, s)))
    {
        let Ok(number) = Number::parse(word, scalar) else { continue };
        let mut bytes = Vec::new();
        number.encode(scalar, &mut bytes);
        let printed = Number::decode_all(&bytes, scalar).next().unwrap().to_string();
        assert_eq!(Number::parse(&printed, scalar).unwrap().distance(number), 0.0, "{scalar}");
    }
});
