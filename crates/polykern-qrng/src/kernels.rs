//! The kernels' sources, and a module for each variant.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use polykern::{Capability, Device, Error, ErrorKind, Kernel, Module, Pod, Result, Source};

use crate::Formula;

/// The text of `qrng.h`, which lets a portable kernel draw points and paths with no trip through
/// memory.
///
/// ```
/// use polykern::{Device, Grid, Source, args};
/// use polykern_qrng::{Generator, HEADER, Sequence};
///
/// let source = Source::portable("area.pk", r#"
///     #include "qrng.h"
///     KERNEL void count_hits(GLOBAL uint* hits, GLOBAL const uint* table) {
///         float x = qrng_uniform(qrng_integer(table, 0, get_global_id(0)));
///         float y = qrng_uniform(qrng_integer(table, 1, get_global_id(0)));
///         if (x * x + y * y < 1.0f) atomic_inc(hits);
///     }"#);
/// let device = Device::best()?;
/// let count_hits = device.compile(&source.header("qrng.h", HEADER))?.kernel("count_hits")?;
/// let table = Generator::new(&device, &Sequence::sobol(2)?).table()?;
///
/// let queue = device.queue();
/// let hits = queue.zeros::<u32>(1)?;
/// queue.run(&count_hits, Grid::exact(1 << 16), args![&hits, &table])?;
/// let pi = 4.0 * f64::from(queue.download(&hits)?[0]) / 65536.0;
/// assert!((pi - std::f64::consts::PI).abs() < 1e-3);
/// # Ok::<(), polykern::Error>(())
/// ```
pub const HEADER: &str = include_str!("../kernels/qrng.h");

/// `f32`, or `f64` on a device that has it.
pub trait Real: Pod + sealed::Real {}

impl Real for f32 {}
impl Real for f64 {}

mod sealed {
    pub trait Real {
        fn nearest(value: f64) -> Self;
    }

    impl Real for f32 {
        fn nearest(value: f64) -> Self {
            value as Self
        }
    }

    impl Real for f64 {
        fn nearest(value: f64) -> Self {
            value
        }
    }
}

/// The choices that a source is compiled for.
pub(crate) trait Variant: Copy + Eq + Hash {
    fn value(self) -> Value;

    /// The source, with all its macros defined.
    fn source(self) -> Source;
}

/// What a kernel makes of a coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Integer,
    Uniform { is_double: bool },
    Normal { is_double: bool, formula: Formula },
}

impl Value {
    pub(crate) fn uniform<T: Real>() -> Self {
        Self::Uniform { is_double: size_of::<T>() == 8 }
    }

    pub(crate) fn normal<T: Real>(formula: Formula) -> Self {
        Self::Normal { is_double: size_of::<T>() == 8, formula }
    }

    pub(crate) fn is_double(self) -> bool {
        matches!(self, Self::Uniform { is_double: true } | Self::Normal { is_double: true, .. })
    }

    /// A source that has `qrng.h`, and macros for this type and the functions that make it.
    pub(crate) fn source(self, name: &str, text: &str) -> Source {
        let source = Source::portable(name, text).header("qrng.h", HEADER);
        let (real, width) = if self.is_double() { ("double", "_f64") } else { ("float", "") };
        match self {
            Self::Integer => source.define("VALUE", "uint").define("FROM_INTEGER", ""),
            Self::Uniform { .. } => {
                source.define("VALUE", real).define("FROM_INTEGER", format!("qrng_uniform{width}"))
            }
            Self::Normal { formula, .. } => {
                let formula = if formula == Formula::Moro { "_moro" } else { "" };
                source
                    .define("VALUE", real)
                    .define("FROM_INTEGER", format!("qrng_normal{formula}{width}"))
                    .define("FROM_PROBABILITY", format!("qrng_inverse_normal{formula}{width}"))
            }
        }
    }
}

/// One source on one device, compiled for each variant on first use. Clones share the code.
#[derive(Clone, Debug)]
pub(crate) struct Kernels<V> {
    device: Device,
    modules: Arc<Mutex<HashMap<V, Module>>>,
}

impl<V: Variant> Kernels<V> {
    pub(crate) fn new(device: &Device) -> Self {
        Self { device: device.clone(), modules: Arc::default() }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn get(&self, variant: V, name: &str) -> Result<Kernel> {
        let Self { device, modules } = self;
        let mut modules = modules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = modules.get(&variant) {
            return module.kernel(name);
        }
        if variant.value().is_double() && !device.info().has(Capability::Fp64) {
            let message = format!("{device} has no f64 arithmetic: ask for f32 values");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let module = device.compile(&variant.source())?;
        modules.entry(variant).or_insert(module).kernel(name)
    }
}
