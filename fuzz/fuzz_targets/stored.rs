//! Cache entries and prebuilt files, with their checksums put right so that the body is reached.

#![no_main]

use std::sync::LazyLock;

use polykern::{Language, Prebuilt, Project, Source};
use polykern_formats::CacheKey;

/// The key and the source of the seeds.
const KEY: &str = "05d6a98bf4ceebb10b0addcd2464dd21eae3aa11fae0436eaca067543736d3d4";
static SAXPY: LazyLock<Source> = LazyLock::new(|| {
    let manifest = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../crates/polykern-project/tests/prebuilt/saxpy.toml"
    );
    let project = Project::load(manifest).unwrap();
    project.plans_to_prebuild(Language::Cuda, "sm_90").unwrap()[0].units[0].source.clone()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut file = input.to_vec();
    if let Some((head, body)) = file.split_at_mut_checked(12 + blake3::OUT_LEN) {
        head[12..].copy_from_slice(blake3::hash(body).as_bytes());
    }

    let key: CacheKey = KEY.parse().unwrap();
    if let Ok(binary) = key.decode(&file) {
        assert_eq!(key.decode(&key.encode(&binary)).unwrap().code, binary.code);
        binary.interface.iter().flat_map(|it| &it.kernels).for_each(|it| _ = it.to_string());
    }
    if let Ok(prebuilt) = Prebuilt::from_bytes(file) {
        prebuilt.find(&SAXPY, Language::Cuda, &|_| Some(0)).into_iter().flatten().for_each(drop);
    }
});
