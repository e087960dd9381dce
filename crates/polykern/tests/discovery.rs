//! Backends from outside, and machines whose drivers are missing or broken.

use std::sync::Arc;

use polykern::backend::{self, Backend};
use polykern::{Device, DeviceInfo, Error, ErrorKind, Result, discover, register_backend};

/// Another backend's devices under a new name, or none.
#[derive(Debug)]
struct Outside {
    name: &'static str,
    inner: Option<Arc<dyn Backend>>,
}

impl Outside {
    fn inner(&self) -> Result<&dyn Backend> {
        self.inner.as_deref().ok_or_else(|| Error::new(ErrorKind::Unavailable, "it is unplugged"))
    }
}

// SAFETY: all the work is a built-in backend's.
unsafe impl Backend for Outside {
    fn name(&self) -> &str {
        self.name
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        self.inner()?.devices()
    }

    fn open(&self, index: usize) -> Result<Box<dyn backend::Device>> {
        self.inner()?.open(index)
    }
}

#[test]
fn a_backend_from_outside_is_listed_selected_and_used() -> Result<()> {
    let inner = Some(discover().select("all")?[0].origin().0.clone());
    register_backend(Outside { name: "absent", inner: None })?;
    register_backend(Outside { name: "outside", inner })?;
    let twice = register_backend(Outside { name: "OUTSIDE", inner: None });
    assert_eq!(twice.map_err(|error| error.kind()), Err(ErrorKind::Ambiguous));

    let discovery = discover();
    let missing = discovery.missing().iter().find(|missing| missing.backend() == "absent");
    assert_eq!(missing.unwrap().reason().to_string(), "it is unplugged");
    assert_eq!(discovery.select("outside")?[0].id(), "outside:0");
    assert_ne!(Device::best()?.id(), "outside:0");

    for selector in ["cpu", "local-rank"] {
        assert!(discovery.select(selector)?.iter().all(|device| device.backend() != "host"));
    }

    let queue = Device::open("outside:0")?.queue();
    assert_eq!(queue.download(&queue.filled(2, 7u8)?)?, [7; 2]);
    Ok(())
}

#[cfg(all(target_os = "linux", feature = "host"))]
#[test]
fn no_missing_or_broken_driver_is_a_panic_or_a_secret() {
    use std::process::{self, Command};
    use std::{env, fs, panic};

    const IN_CHILD: &str = "POLYKERN_TEST_NO_DRIVER";

    if env::var_os(IN_CHILD).is_some() {
        // As under `panic = "abort"`, catching a panic does not help.
        panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            process::abort()
        }));
        let discovery = discover();
        assert!(discovery.devices().iter().all(|device| device.id() == "host:0"));
        // None of these falls back to the host, though it is a processor.
        for selector in ["gpu", "cuda", "opencl:0", "pro"] {
            let error = Device::open(selector).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unavailable);
            for missing in discovery.missing() {
                let line = format!("{}: {}", missing.backend(), missing.reason());
                assert!(error.to_string().contains(&line), "{error}");
            }
        }
        tracing_subscriber::fmt().with_max_level(tracing::Level::WARN).init();
        for device in
            [Device::open("cpu"), Device::best(), Device::best(), Device::open("local-rank")]
        {
            assert_eq!(device.unwrap().id(), "host:0");
        }
        return;
    }

    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let unrelated = maps.split_whitespace().find(|path| path.contains("/libgcc_s")).unwrap();
    // The machine's own libraries with no device, files that do not load, and no known symbol.
    for library in [None, Some(b"no library".to_vec()), Some(fs::read(unrelated).unwrap())] {
        let folder = tempfile::tempdir().unwrap();
        for name in ["libcuda.so", "libcuda.so.1", "libOpenCL.so", "libOpenCL.so.1"] {
            library.iter().for_each(|bytes| fs::write(folder.path().join(name), bytes).unwrap());
        }
        let output = Command::new(env::current_exe().unwrap())
            .args(["no_missing_or_broken_driver", "--nocapture"])
            .env_clear()
            .envs([(IN_CHILD, "1"), ("CUDA_VISIBLE_DEVICES", "")])
            .envs([("LD_LIBRARY_PATH", folder.path()), ("OCL_ICD_VENDORS", folder.path())])
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{text}");
        for part in ["kernels run on the host", "  cuda: ", "  opencl: "] {
            assert_eq!(text.matches(part).count(), 1, "{text}");
        }
    }
}
