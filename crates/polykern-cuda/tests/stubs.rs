//! Discovery on a driver that fails to start, made with the system's C compiler.
#![cfg(target_os = "linux")]

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use polykern_core::Backend;
use polykern_cuda::CudaBackend;

const DRIVER: &str = r#"
    int cuDriverGetVersion(int* version) { *version = 13000; return 0; }
    int cuGetErrorName(int status, const char** name) { *name = "NO_START"; return 0; }
    int cuInit(unsigned flags) { return 34; }
    void cuEventElapsedTime(void) {}
    void cuGraphAddKernelNode(void) {}
    void cuGraphExecKernelNodeSetParams(void) {}"#;

#[test]
fn a_second_libcuda_is_named() {
    // The loader reads its path once, so discovery runs in a process of its own.
    const IS_CHILD: &str = "POLYKERN_TEST_STUBS";
    if env::var_os(IS_CHILD).is_some() {
        return println!("{}", CudaBackend.devices().unwrap_err());
    }
    let folder = tempfile::tempdir().unwrap();
    let [source, driver, other] =
        ["driver.c", "libcuda.so.1", "libcuda.so"].map(|name| folder.path().join(name));
    fs::write(&source, DRIVER).unwrap();
    let built =
        Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&driver, &source]).status();
    assert!(built.expect("the test needs a C compiler").success());
    let blames_stubs = || {
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("--nocapture").env(IS_CHILD, "1").env("LD_LIBRARY_PATH", folder.path());
        let reason = String::from_utf8(child.output().unwrap().stdout).unwrap();
        assert!(reason.contains("NO_START"), "{reason}");
        reason.contains("`stubs` folder")
    };

    symlink(&driver, &other).unwrap();
    assert!(!blames_stubs());
    fs::remove_file(&other).unwrap();
    fs::copy(&driver, &other).unwrap();
    assert!(blames_stubs());
}
