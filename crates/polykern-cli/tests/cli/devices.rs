use serde_json::json;

use crate::harness::{Folder, devices, finish};

#[test]
fn lists_what_the_library_finds() {
    let folder = Folder::new();
    let (text, json) = (folder.stdout("devices"), folder.json("devices --json"));
    assert_eq!(json["version"], 1);
    let listed = json["devices"].as_array().unwrap();
    assert_eq!(listed.len(), devices().len());
    assert_eq!(text.matches(", the portable dialect\n").count(), listed.len(), "{text}");
    for (id, _) in devices() {
        let device = listed.iter().find(|device| device["id"] == id).unwrap();
        let own = if device["backend"] == "cuda" { "cuda" } else { "opencl" };
        assert_eq!(device["languages"], json!([own, "portable"]));
        assert!(device["memory"].as_u64().unwrap() > 0);
        assert!(text.contains(&format!("{id}  {}\n", device["name"].as_str().unwrap())), "{text}");
    }
}

#[test]
fn each_backend_has_a_device_or_a_reason() {
    let json = Folder::new().json("devices --json");
    for backend in ["cuda", "opencl"] {
        let is_in = |list: &str| {
            json[list].as_array().unwrap().iter().any(|entry| entry["backend"] == backend)
        };
        assert_ne!(is_in("devices"), is_in("missing"), "{backend}");
    }
}

#[test]
fn each_local_rank_takes_its_own_device() {
    let folder = Folder::new();
    let run = |line, rank, code| {
        let mut command = folder.command(line);
        // PoCL offers a device for each word.
        finish(command.env("POCL_DEVICES", "pthread pthread").env("LOCAL_RANK", rank), code)
    };
    // The first goes through `Device::open`, and the second through `Discovery::select`.
    for line in [
        "qrng --dimensions 1 --count 1 -o - --device local-rank:cpu --log info",
        "conformance devices/ --device Local-Rank:CPU --log info",
    ] {
        let opened = |rank| {
            let log = run(line, rank, 0).1;
            let (_, from_id) = log.split_once("opencl:").expect("the log names the device");
            from_id.chars().take_while(char::is_ascii_digit).collect::<String>()
        };
        assert_ne!(opened("0"), opened("1"), "{line}");
        assert!(run(line, "one", 1).1.contains("LOCAL_RANK is `one`"), "{line}");
    }
    let error = run("qrng --dimensions 1 --count 1 -o - --device local-rank:absent", "0", 1).1;
    assert!(error.contains("no device matches `local-rank:absent`"), "{error}");
}
