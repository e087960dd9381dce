//! Finding a project's units in a prebuilt file.

use polykern_core::{Language, Result};
use polykern_formats::Prebuilt;
use polykern_project::Project;
use polykern_source::Source;

/// What `polykern compile saxpy.toml --target sm_90` wrote with NVRTC 13.0.
const SAMPLE: &[u8] = include_bytes!("prebuilt/saxpy-v1.pkb");

/// The sample's source, as this release makes it from the manifest.
fn saxpy() -> Source {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("saxpy.toml", include_str!("prebuilt/saxpy.toml")),
        ("saxpy.pk", include_str!("prebuilt/saxpy.pk")),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let project = Project::load(folder.path().join("saxpy.toml")).unwrap();
    project.plans_to_prebuild(Language::Cuda, "sm_90").unwrap()[0].units[0].source.clone()
}

#[test]
fn the_sample_is_found_with_the_best_code_first() {
    let prebuilt = Prebuilt::from_bytes(SAMPLE).unwrap();
    let rank = |target: &str| Some((target == "sm_90").into());
    let found = prebuilt.find(&saxpy(), Language::Cuda, &rank).unwrap();
    let [cubin, ptx] = found.map(Result::unwrap).collect::<Vec<_>>().try_into().unwrap();
    assert!(cubin.code.starts_with(b"\x7fELF"));
    assert!(String::from_utf8_lossy(&ptx.code).contains(".target sm_90"));
    assert_eq!(
        cubin.interface.unwrap().kernels[0].to_string(),
        "saxpy(y: *mut f32, x: *const f32, a: f32, n: u32)"
    );
}

#[test]
fn missing_code_is_explained() {
    let prebuilt = Prebuilt::from_bytes(SAMPLE).unwrap();
    for (source, cause) in [
        (saxpy(), "is only for compute_90, sm_90"),
        (saxpy().define("A", 1), "compiled from other text"),
        (Source::cuda("other.cu", ""), "does not hold other.cu"),
        (saxpy().option("-I."), "cannot be prebuilt"),
    ] {
        let error = prebuilt.find(&source, Language::Cuda, &|_| None).map(drop).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
