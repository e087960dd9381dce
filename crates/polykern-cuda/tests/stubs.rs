//! Discovery beside libraries that are no driver, made with the system's C compiler.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::{env, fs};

use polykern_core::Backend;
use polykern_cuda::CudaBackend;

#[test]
fn only_the_drivers_own_library_is_opened() {
    // The loader reads its path once, so discovery runs in a process of its own.
    const IS_CHILD: &str = "POLYKERN_TEST_STUBS";
    if env::var_os(IS_CHILD).is_some() {
        return println!("{}", CudaBackend.devices().unwrap_err());
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("libcuda.so.1", "int cuInit(unsigned flags) { return 0; }"),
        // A toolkit has a stub of this name.
        ("libcuda.so", "__attribute__((constructor)) void opened(void) { __builtin_trap(); }"),
    ] {
        fs::write(folder.path().join("stub.c"), text).unwrap();
        let mut cc = Command::new("cc");
        let built =
            cc.args(["-shared", "-fPIC", "stub.c", "-o", name]).current_dir(&folder).status();
        assert!(built.expect("the test needs a C compiler").success());
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.arg("--nocapture").env(IS_CHILD, "1").env("LD_LIBRARY_PATH", folder.path());
    let reason = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(reason.contains("libcuda.so.1 is too old"), "{reason}");
}
