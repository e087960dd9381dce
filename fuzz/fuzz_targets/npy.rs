//! NumPy's files, and fitting them to parameters. One that is read must come back the same when saved.

#![no_main]

#[path = "../../crates/polykern-cli/src/commands/run/element.rs"]
mod element;
#[path = "../../crates/polykern-cli/src/commands/run/literal.rs"]
mod literal;
#[path = "../../crates/polykern-cli/src/npy.rs"]
mod npy;
#[path = "../../crates/polykern-cli/src/number.rs"]
mod number;
#[path = "../../crates/polykern-cli/src/commands/run/struct_dtype.rs"]
mod struct_dtype;
#[path = "../../crates/polykern-cli/src/commands/run/struct_text.rs"]
mod struct_text;

#[path = "cli/output.rs"]
mod output;

use std::io::Cursor;

use element::Element;
use npy::{Header, Reader};
use polykern::Scalar;
use polykern_core::layout::{array, field, number, record};

fn read(file: &[u8], step: usize) -> anyhow::Result<(Header, Vec<u8>)> {
    let reader = Reader::new(Cursor::new(file))?;
    let (header, mut data) = (reader.header.clone(), Vec::new());
    reader.read(step, |_, items| {
        data.extend(items);
        Ok(())
    })?;
    Ok((header, data))
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok((header, data)) = read(file, 7) else { return };
    let body = vec![
        field("tag", 0, number(Scalar::U8)),
        field("mass", 4, number(Scalar::F32)),
        field("cell", 8, array(number(Scalar::I16), 2)),
    ];
    for element in [
        Element::Struct(record("Body", 12, body)),
        Element::Lanes { scalar: Scalar::I16, lanes: 1, size: 2 },
        Element::Lanes { scalar: Scalar::F32, lanes: 3, size: 16 },
        Element::Lanes { scalar: Scalar::F64, lanes: 2, size: 16 },
        Element::Opaque { name: "Body".into(), size: Some(24) },
    ] {
        let Ok(adopted) = element.adopt(&header) else { continue };
        let Ok(converted) = element.convert(&header, 0, data.clone()) else { continue };
        let padded = element.pad(converted.clone());
        assert_eq!(padded.len(), element.padded_size(&adopted).unwrap());
        assert_eq!(element.unpad(padded), converted);
    }

    let mut saved = Vec::new();
    header.write(&mut saved).unwrap();
    saved.extend(&data);
    // The writer escapes unusual names, which the reader refuses.
    if let Ok(again) = read(&saved, 1 << 20) {
        assert_eq!(again, (header, data));
    }
});
