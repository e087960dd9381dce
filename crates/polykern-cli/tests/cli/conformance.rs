use crate::harness::{Folder, devices, finish};

#[test]
fn reports_each_case_on_each_device() {
    let folder = Folder::new();
    let json = folder.json("conformance buffers/ranges --json");
    let passes = vec![serde_json::json!({"status": "passed"}); devices().len()];
    assert_eq!(json["cases"], serde_json::json!([{"name": "buffers/ranges", "outcomes": passes}]));

    let table = folder.stdout("conformance buffers/ranges --device all --no-faults");
    assert!(table.contains("\nbuffers/ranges  ok"), "{table}");
    for (id, _) in devices() {
        assert!(table.contains(&format!("{id}: 1 passed, 0 skipped, 0 failed")), "{table}");
    }
}

#[test]
fn cases_that_provoke_errors_and_warnings_pass_in_silence() {
    let folder = Folder::new();
    for topic in ["compiling/", "winners/", "cache/"] {
        let (_, stderr) = finish(&mut folder.command(&format!("conformance {topic}")), 0);
        assert_eq!(stderr, "", "{topic}");
    }
}

#[test]
fn testing_nothing_is_a_failure() {
    let folder = Folder::new();
    folder.refuses("conformance --device absent", 1, "no device matches `absent`");
    folder.refuses("conformance absent", 2, "no case has `absent`");
    folder.refuses("conformance faults/ --no-faults", 2, "no case has `faults/`");
}
