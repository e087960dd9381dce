//! Programs read the JSON outputs, so every field in a released sample has to stay.

use std::mem::discriminant;

use serde_json::Value;

use crate::harness::Folder;

/// How a value must agree with the sample's.
#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    Equal,
    /// For what depends on the machine. A list is judged by its first item, and null stands for
    /// anything.
    SameSort,
}

/// Each command, and what it wrote in version 1.
const SAMPLES: &[(&str, &str, Agreement)] = {
    use Agreement::{Equal, SameSort};
    &[
        ("devices", include_str!("samples/devices-v1.json"), SameSort),
        ("inspect native.cu --target sm_90", include_str!("samples/inspect-v1.json"), Equal),
        ("inspect portable.pk", include_str!("samples/inspect-device-v1.json"), SameSort),
        ("conformance basics/saxpy", include_str!("samples/conformance-v1.json"), SameSort),
        ("cache info", include_str!("samples/cache-v1.json"), SameSort),
        ("bench allocate", include_str!("samples/bench-v1.json"), SameSort),
    ]
};

/// Checks that `now` has each field of `sample`.
fn assert_keeps(now: &Value, sample: &Value, agreement: Agreement, path: &str) {
    match (now, sample) {
        (Value::Object(now), Value::Object(sample)) => {
            for (key, value) in sample {
                let path = format!("{path}.{key}");
                let now = now.get(key).unwrap_or_else(|| panic!("{path} is gone"));
                let agreement = if key == "status" { Agreement::Equal } else { agreement };
                assert_keeps(now, value, agreement, &path);
            }
        }
        (Value::Array(now), Value::Array(sample)) => {
            let is_whole = agreement == Agreement::Equal;
            assert!(!is_whole || now.len() == sample.len(), "{path} has another length");
            for (now, sample) in now.iter().zip(sample).take(if is_whole { usize::MAX } else { 1 })
            {
                assert_keeps(now, sample, agreement, path);
            }
        }
        _ if agreement == Agreement::Equal => assert_eq!(now, sample, "{path}"),
        (Value::Null, _) | (_, Value::Null) => {}
        _ => assert_eq!(discriminant(now), discriminant(sample), "{path}"),
    }
}

#[test]
fn every_released_field_is_still_there() {
    let folder = Folder::new();
    for &(command, sample, agreement) in SAMPLES {
        let now = folder.json(&format!("{command} --json"));
        assert_eq!(now["version"], 1, "{command}");
        let sample = serde_json::from_str(sample).unwrap();
        assert_keeps(&now, &sample, agreement, &format!("`{command}`"));
    }
}
