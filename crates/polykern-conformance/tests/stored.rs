//! The disk cache and prebuilt code on a machine with no GPU, through a backend that makes the
//! first OpenCL device store its binaries and compile ahead of time.

use std::fs;
use std::sync::{Arc, Once};

use polykern::backend::{self, Backend, Unit};
use polykern::{
    Binary, Capability, Compiler, Device, DeviceInfo, Error, ErrorKind, Grid, Language, Origin,
    Prebuilt, Project, Registry, Result, Source, args,
};
use polykern_conformance::{Fixture, Outcome, Suite};
use polykern_opencl::OpenClBackend;

/// Its code is for this target, and for `storing_0`, which its device does not run.
const TARGET: &str = "storing_1";

#[derive(Clone, Copy, Debug)]
struct Storing {
    has_compiler: bool,
}

#[derive(Debug)]
struct StoringDevice {
    has_compiler: bool,
    info: DeviceInfo,
    inner: Box<dyn backend::Device>,
}

// SAFETY: all the work is the OpenCL backend's.
unsafe impl Backend for Storing {
    fn name(&self) -> &str {
        "storing"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        OpenClBackend.devices()
    }

    fn open(&self, index: usize) -> Result<Box<dyn backend::Device>> {
        let inner = OpenClBackend.open(index)?;
        let mut info = inner.info().clone();
        info.capabilities.insert(Capability::StoredBinaries);
        Ok(Box::new(StoringDevice { has_compiler: self.has_compiler, info, inner }))
    }

    fn compiler(&self, target: &str) -> Option<Result<Box<dyn backend::Compiler>>> {
        target.starts_with("storing_").then(|| Ok(Box::new(*self) as _))
    }
}

impl backend::Compiler for Storing {
    fn language(&self) -> Language {
        Language::OpenCl
    }

    fn compile(&self, unit: &Unit) -> Result<Binary> {
        self.open(0)?.compile(unit)?.binary()
    }
}

impl backend::Device for StoringDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn compiler_identity(&self) -> Result<String> {
        self.inner.compiler_identity()
    }

    fn compile(&self, unit: &Unit) -> Result<Box<dyn backend::Module>> {
        if !self.has_compiler {
            return Err(Error::new(ErrorKind::Unavailable, "no compiler is installed"));
        }
        self.inner.compile(unit)
    }

    unsafe fn load(&self, binary: Binary) -> Result<Box<dyn backend::Module>> {
        // SAFETY: passed on to the caller.
        unsafe { self.inner.load(binary) }
    }

    fn rank_target(&self, target: &str) -> Option<u32> {
        (target == TARGET).then_some(0)
    }

    fn new_queue(&self) -> Result<Box<dyn backend::Queue>> {
        self.inner.new_queue()
    }

    unsafe fn allocate(&self, size: usize) -> Result<Box<dyn backend::Buffer>> {
        // SAFETY: passed on to the caller.
        unsafe { self.inner.allocate(size) }
    }

    unsafe fn allocate_host(&self, size: usize) -> Result<Box<dyn backend::HostMemory>> {
        // SAFETY: passed on to the caller.
        unsafe { self.inner.allocate_host(size) }
    }
}

fn device(has_compiler: bool) -> Result<Device> {
    Device::from_backend(&Storing { has_compiler }, 0).inspect(|device| device.set_cache(None))
}

fn project(value: u32, declared: &str) -> Result<Project> {
    let folder = tempfile::tempdir().unwrap();
    let manifest = format!(
        "version = 1\nparams.SCALE = 1\n\
         [[kernel]]\nname = 'put'\nsources = ['put.cl']\nargs = ['x: *mut {declared}']"
    );
    let source = "#include \"value.h\"\nkernel void put(global uint* x) { *x = SCALE * VALUE; }";
    let header = format!("#define VALUE {value}");
    for (name, text) in [("kernels.toml", &*manifest), ("put.cl", source), ("value.h", &header)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Project::load(folder.path().join("kernels.toml"))
}

fn prebuild(project: &Project, target: &str) -> Result<Prebuilt> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| polykern::register_backend(Storing { has_compiler: true }).unwrap());
    polykern::prebuild(project, &[Compiler::for_target(target)?], |_| {})
}

/// Where the kernel's code came from, and what it wrote.
fn run(device: &Device, value: u32, scale: i64, prebuilt: &Prebuilt) -> Result<(Origin, u32)> {
    let (project, prebuilt) = (project(value, "u32")?, Some(prebuilt.clone()));
    // SAFETY: this device's compiler made the code.
    let registry = unsafe { Registry::with_prebuilt(device, project, &[scale.into()], prebuilt) }?;
    let (put, queue) = (registry.get(0)?, device.queue());
    let x = queue.zeros::<u32>(1)?;
    // SAFETY: it writes one element.
    unsafe { queue.launch(put, Grid::exact(1), args![&x]) }?;
    Ok((put.module().origin(), queue.download(&x)?[0]))
}

#[test]
fn the_cache_cases_pass_and_none_is_skipped() -> Result<()> {
    let fixture = Fixture::from_backend(Arc::new(Storing { has_compiler: true }), 0)?;
    let suite = Suite::new().filter("cache/");
    assert!(!suite.cases().is_empty());
    for case in suite.cases() {
        assert_eq!(case.run(&fixture), Outcome::Passed, "{}", case.name());
    }
    Ok(())
}

#[test]
fn prebuilt_code_needs_no_compiler_and_never_runs_when_stale() -> Result<()> {
    let prebuilt = prebuild(&project(5, "u32")?, TARGET)?;
    let (bare, equipped) = (device(false)?, device(true)?);
    assert_eq!(run(&bare, 5, 1, &prebuilt)?, (Origin::Prebuilt, 5));
    for (value, scale, expected) in [(6, 1, 6), (5, 2, 10)] {
        assert_eq!(run(&equipped, value, scale, &prebuilt)?, (Origin::Compiler, expected));
        assert_eq!(
            run(&bare, value, scale, &prebuilt).unwrap_err().to_string(),
            "the prebuilt code of unit of put.cl was compiled from other text, parameters or \
             options, and compiling it failed: no compiler is installed"
        );
    }
    Ok(())
}

#[test]
fn prebuilt_code_for_another_target_is_not_loaded() -> Result<()> {
    let prebuilt = prebuild(&project(5, "u32")?, "storing_0")?;
    let error = run(&device(false)?, 5, 1, &prebuilt).unwrap_err().to_string();
    assert!(error.contains("is only for storing_0"), "{error}");
    Ok(())
}

#[test]
fn a_wrong_declaration_is_not_prebuilt() -> Result<()> {
    let error = prebuild(&project(5, "f32")?, TARGET).unwrap_err().to_string();
    assert!(error.contains("declared with `x: *mut f32`"), "{error}");
    Ok(())
}

#[test]
fn a_compile_error_is_not_cached() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let cache = polykern::Cache::at(&folder);
    let compiled = device(true)?.compile_with_cache(&Source::opencl("bad.cl", "?"), Some(&cache));
    assert_eq!((compiled.unwrap_err().kind(), cache.usage()?.entries), (ErrorKind::Compile, 0));
    Ok(())
}
