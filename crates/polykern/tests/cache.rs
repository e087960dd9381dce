//! The disk cache among real processes. These need NVRTC, but no device.
#![cfg(all(target_os = "linux", feature = "cuda"))]

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, io, thread};

use polykern::{Cache, Compiler, Result, Source};

const OPENED: &str = "NVRTC is open";
/// Shell commands after which the system kills a process in the middle of writing an entry.
const KILLED_WHILE_WRITING: &str = "ulimit -c 0; ulimit -f 1";
/// The same, but the write fails instead, as on a full disk.
const FULL_DISK: &str = "trap '' XFSZ; ulimit -f 1";

/// The program that the other tests start.
#[test]
fn two_kernels_compile() -> Result<()> {
    let logger = tracing_subscriber::fmt().with_writer(io::stdout).finish();
    let _logging = tracing::subscriber::set_default(logger);
    let compiler = Compiler::for_target("sm_90")?;
    for name in ["first", "second"] {
        let text = format!("__global__ void {name}(float* x) {{ *x = 1; }}");
        let binary = compiler.compile(&Source::cuda("kernel.cu", text))?;
        assert!(binary.code.starts_with(b"\x7fELF"));
        assert_eq!(
            binary.interface.unwrap().kernels[0].to_string(),
            format!("{name}(x: *mut f32)")
        );
    }
    if fs::read_to_string("/proc/self/maps").unwrap().contains("libnvrtc") {
        println!("{OPENED}");
    }
    Ok(())
}

fn start(cache: &Path, preparation: &str) -> Child {
    let script = format!("{preparation}\nexec \"$0\" --exact two_kernels_compile --nocapture");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).arg(env::current_exe().unwrap()).stdout(Stdio::piped());
    // Where there is a driver, NVRTC's own cache would be the first to meet the limit on files.
    shell.env("CUDA_CACHE_DISABLE", "1");
    shell.env("POLYKERN_CACHE_DIR", cache).env_remove("POLYKERN_CACHE_MIB").spawn().unwrap()
}

#[track_caller]
fn output_of(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn count_files(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_warm_start_never_opens_nvrtc() {
    let folder = tempfile::tempdir().unwrap();
    let opens_nvrtc = |preparation| output_of(start(folder.path(), preparation)).contains(OPENED);
    assert!(opens_nvrtc(""));
    assert!(!opens_nvrtc(""));
    assert!(!opens_nvrtc(FULL_DISK));
    assert!(opens_nvrtc("export POLYKERN_CACHE_MIB=0"));
}

#[test]
fn sixteen_processes_with_some_killed_leave_it_usable() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("not/yet/made");
    // This one goes first, to be sure of finding something to write.
    assert!(start(&path, KILLED_WHILE_WRITING).wait().unwrap().signal().is_some());
    assert_eq!((count_files(&path), Cache::at(&path).usage()?.entries), (1, 0));

    let group = |count, preparation| Vec::from_iter((0..count).map(|_| start(&path, preparation)));
    let (doomed, victims, survivors) = (group(4, KILLED_WHILE_WRITING), group(4, ""), group(8, ""));
    for mut victim in victims {
        thread::sleep(Duration::from_millis(200));
        victim.kill().and_then(|()| victim.wait()).unwrap();
    }
    doomed.into_iter().for_each(|mut child| drop(child.wait()));
    for output in survivors.into_iter().map(output_of) {
        assert!(!output.contains("WARN"), "{output}");
    }

    let output = output_of(start(&path, ""));
    assert!(!output.contains(OPENED) && !output.contains("WARN"), "{output}");
    assert_eq!(Cache::at(&path).clear()?.entries, 2);
    assert_eq!(count_files(&path), 0);
    Ok(())
}

#[test]
fn trouble_with_the_cache_costs_one_warning() {
    let folder = tempfile::tempdir().unwrap();
    // Not even root can make a folder there.
    let read_only = Path::new("/proc/polykern");
    for (cache, preparation, warning) in [
        (folder.path(), FULL_DISK, "cannot cache compiled code in"),
        (read_only, "", "cannot cache compiled code in /proc/polykern"),
        (folder.path(), "export POLYKERN_CACHE_MIB=1G", "\"1G\", not a whole number"),
    ] {
        let output = output_of(start(cache, preparation));
        assert!(output.contains(warning) && output.matches("WARN").count() == 1, "{output}");
    }
    assert_eq!(count_files(folder.path()), 0);
}

#[test]
fn headers_that_the_compiler_finds_by_itself_are_never_stale() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (header, cache) = (folder.path().join("name.h"), Cache::at(folder.path()));
    let compiler = Compiler::for_target("sm_90")?.with_cache(Some(cache.clone()));
    let source = |name: &str, include| {
        Source::cuda(name, format!("#include {include}\n__global__ void NAME() {{}}"))
    };
    for source in [
        source("macro.cu", "HEADER").define("HEADER", "<name.h>").include_dir(&folder),
        source("option.cu", "<name.h>").option(format!("-I{}", folder.path().display())),
        source(&folder.path().join("named.cu").to_string_lossy(), "\"name.h\""),
    ] {
        for name in ["before", "after"] {
            fs::write(&header, format!("#define NAME {name}")).unwrap();
            assert_eq!(compiler.compile(&source)?.interface.unwrap().kernels[0].name, name);
        }
    }
    assert_eq!(cache.usage()?.entries, 0);
    Ok(())
}
