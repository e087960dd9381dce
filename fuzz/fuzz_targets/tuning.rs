//! The tuner's files. One that is read must come back the same when saved.

#![no_main]

use polykern_formats::tuning::Record;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(record) = Record::read(file) {
        // Without the indentation, which could take a file over the limit.
        assert_eq!(Record::read(&serde_json::to_vec(&record).unwrap()[..]).unwrap(), record);
    }
});
