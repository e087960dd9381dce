//! What OpenCL's specification asks for and the drivers at hand do not mind, seen through a library
//! that is preloaded in front of the loader, as Oclgrind is.
#![cfg(all(target_os = "linux", feature = "opencl"))]

use std::process::Command;
use std::{env, fs};

use polykern::{Binary, Device, ErrorKind, Grid, Kernel, Origin, Result, Source, args};
use tempfile::TempDir;

const PLATFORM_VERSION: &str = "CL_0901";
const PLATFORM_NAME: &str = "CL_0902";
const DEVICE_VERSION: &str = "CL_102F";
const BUILT_IN_KERNELS: &str = "CL_103F";
const IL_VERSION: &str = "CL_105B";

struct StandIn(TempDir);

impl StandIn {
    /// Builds the library. In the process that [`notes`](Self::notes) starts, it runs `work` instead.
    fn new(work: impl FnOnce(&Device) -> Result<()>) -> Self {
        if env::var_os("POLYKERN_TEST_STAND_IN").is_some() {
            work(&Device::open("cpu").unwrap()).unwrap();
            std::process::exit(0);
        }
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("driver.c"), include_str!("driver.c")).unwrap();
        let loader = env::var("OPENCL_DYLIB_PATH").unwrap_or("-l:libOpenCL.so.1".into());
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "driver.c", "-o", "driver.so", "-Wl,--no-as-needed", &loader]);
        assert!(cc.current_dir(&folder).status().expect("the test needs a C compiler").success());
        Self(folder)
    }

    /// Runs this test again behind the library, which gives these answers, and gathers its notes.
    fn notes(&self, answers: &[(&str, &str)]) -> Vec<String> {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
        child.env("POLYKERN_TEST_STAND_IN", "1").env_remove("POLYKERN_CHECK");
        child.env("LD_PRELOAD", self.0.path().join("driver.so"));
        child.env("POLYKERN_CACHE_DIR", self.0.path()).envs(answers.iter().copied());
        let output = child.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let lines = String::from_utf8(output.stdout).unwrap();
        lines.lines().filter_map(|line| line.strip_prefix("driver: ")).map(String::from).collect()
    }
}

fn note(text: impl std::fmt::Debug) {
    println!("\ndriver: {text:?}");
}

fn source() -> Source {
    Source::opencl(
        "pass.cl",
        "kernel void pass(global int* to, global const int* from) { *to = *from; }",
    )
}

fn pass(device: &Device) -> Result<Kernel> {
    device.compile(&source())?.kernel("pass")
}

#[test]
fn an_event_that_is_seen_to_be_complete_is_waited_for() {
    let driver = StandIn::new(|device| {
        let event = device.queue().record()?;
        while !event.is_complete()? {}
        Ok(())
    });
    assert_eq!(driver.notes(&[]), ["wait"]);
}

#[test]
fn a_stored_binary_keeps_its_options_and_follows_the_platform() {
    let driver = StandIn::new(|device| {
        let module = device.compile(&source().option("-cl-mad-enable"))?;
        note(module.origin());
        Ok(())
    });
    let run = |version| driver.notes(&[(PLATFORM_NAME, "Apple"), (PLATFORM_VERSION, version)]);
    let [first, second, upgraded] =
        ["OpenCL 1.2 (May)", "OpenCL 1.2 (May)", "OpenCL 1.2 (June)"].map(run);
    assert!(first[0].contains("-cl-mad-enable"), "{first:?}");
    assert_eq!(second, [first[0].clone(), format!("{:?}", Origin::Cache)]);
    assert_eq!(upgraded, first);
}

#[test]
fn a_block_is_never_passed_beside_a_view_of_it() {
    let driver = StandIn::new(|device| {
        let (pass, queue, half) = (pass(device)?, device.queue(), device.info().view_alignment / 4);
        let whole = queue.zeros::<i32>(2 * half)?;
        // SAFETY: the kernel touches one element of each.
        let launch = |to, from| unsafe { queue.launch(&pass, Grid::exact(1), args![to, from]) };
        launch(whole.view(..1)?, whole.clone())?;
        launch(whole.view(..half)?, whole.view(half..)?)?;
        assert_eq!(launch(whole.view(half..)?, whole).unwrap_err().kind(), ErrorKind::Unsupported);
        queue.finish()
    });
    let mut notes = driver.notes(&[(PLATFORM_NAME, "Another")]);
    notes.retain(|note| note.starts_with("view"));
    assert!(matches!(&notes[..], [first, _] if first == "view 0"), "{notes:?}");
}

#[test]
fn spirv_goes_through_the_function_that_the_device_has() {
    let driver = StandIn::new(|device| {
        let code = Binary::new(0x0723_0203_u32.to_ne_bytes().into());
        // SAFETY: the stand-in does not read the code.
        unsafe { device.load("module", code) }.unwrap_err();
        Ok(())
    });
    let run = |version| driver.notes(&[(DEVICE_VERSION, version), (IL_VERSION, "SPIR-V_1.0")]);
    assert_eq!([run("OpenCL 1.2 x"), run("OpenCL 3.0 x")], [["extension"], ["core"]]);
}

#[test]
fn amd_counts_work_items_in_32_bits() {
    let driver = StandIn::new(|device| {
        let (pass, x) = (pass(device)?, device.queue().zeros::<i32>(1)?);
        for groups in [(1 << 24) - 1, 1 << 24] {
            // SAFETY: the graph never runs.
            let node = unsafe {
                device.recorder().launch(&pass, Grid::groups(groups, 256), args![&x, &x])
            };
            note(node.map(drop).map_err(|error| error.kind()));
        }
        Ok(())
    });
    let notes = driver.notes(&[(PLATFORM_NAME, "AMD Accelerated Parallel Processing")]);
    assert_eq!(notes[1..3], ["Ok(())", "Err(Grid)"]);
}

#[test]
fn a_built_in_kernel_keeps_to_its_largest_grid() {
    let driver = StandIn::new(|device| {
        let (count, queue) = (device.built_in_kernel("count")?, device.queue());
        let x = queue.zeros::<i32>(1)?;
        for items in [64, 65] {
            // SAFETY: the kernel touches one element.
            let launched = unsafe { queue.launch(&count, Grid::exact(items), args![&x]) };
            note(launched.and_then(|()| queue.download(&x)).map_err(|error| error.kind()));
        }
        Ok(())
    });
    let mut notes = driver.notes(&[(BUILT_IN_KERNELS, "other;count")]);
    notes.retain(|note| note != "wait");
    assert_eq!(notes[1..], ["Ok([64])", "Err(Grid)"]);
}
