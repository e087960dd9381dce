//! Sort, scan, reduce, select and histogram on every device, from one portable source.
//!
//! ```
//! use polykern::Device;
//! use polykern_algo::{Algorithms, Expr, Op};
//!
//! let device = Device::best()?;
//! let (queue, algo) = (device.queue(), Algorithms::new(&device)?);
//! let (x, total) = (queue.upload(&[3.0f32, -1.0, 2.0])?, queue.zeros::<f32>(1)?);
//!
//! algo.sort(&queue, &x)?;
//! algo.reduce(&queue, Expr::new("x * x").each("x", &x), &total, Op::Sum)?;
//! assert_eq!(queue.download(&x)?, [-1.0, 2.0, 3.0]);
//! assert_eq!(queue.download(&total)?, [14.0]);
//! # Ok::<(), polykern::Error>(())
//! ```

/// Returns early with an error of this kind.
macro_rules! bail {
    ($kind:ident, $($message:tt)+) => {
        return Err(polykern::Error::new(polykern::ErrorKind::$kind, format!($($message)+)))
    };
}

mod boards;
mod call;
mod element;
mod expression;
mod recipe;
mod tuning;
mod view;

mod elementwise;
mod histogram;
mod reduce;
mod scan;
mod select;
mod sort;

use std::fmt;
use std::sync::Arc;

use polykern::{Device, Result};

use self::boards::Boards;
pub use self::call::Commands;
pub use self::element::{Index, Number};
pub use self::expression::{Expr, Input, Op};
use self::recipe::Programs;
pub use self::sort::Order;
#[doc(hidden)]
pub use self::tuning::Strategy;

/// The algorithms for one device. It is cheap to clone, and works from any thread.
///
/// Each call goes to a `&`[`Queue`](polykern::Queue), or to a `&mut `[`Recorder`](polykern::Recorder)
/// for a graph. It takes any view, leaves its results on the device and does not wait. The first
/// call with each combination of types and expressions compiles its kernels, through the disk cache.
///
/// # Errors
///
/// Every call checks all that it is given before it enqueues anything.
///
/// | Kind | For |
/// |---|---|
/// | `Invalid` | A wrong length, range or name, or an output that overlaps another argument |
/// | `Argument` | A type that does not suit, a view that is not aligned, or anything of another device |
/// | `Compile` | An expression that is wrong, with its place |
/// | `OutOfMemory`, `Fault`, `Driver` | The device's own errors |
#[derive(Clone)]
pub struct Algorithms(Arc<Shared>);

struct Shared {
    device: Device,
    strategy: Strategy,
    programs: Programs,
    boards: Boards,
}

impl Algorithms {
    /// Prepares for a device. It compiles nothing yet.
    ///
    /// # Errors
    ///
    /// `Unsupported` for a device that does not take the portable dialect.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_strategy(device, Strategy::best_for(device.info()))
    }

    /// Lets a test run one kind of device's kernels on another.
    #[doc(hidden)]
    pub fn with_strategy(device: &Device, strategy: Strategy) -> Result<Self> {
        if !device.info().takes(polykern::Language::Portable) {
            bail!(Unsupported, "{device} does not take the portable dialect");
        }
        let (programs, boards) = Default::default();
        Ok(Self(Arc::new(Shared { device: device.clone(), strategy, programs, boards })))
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }
}

impl fmt::Debug for Algorithms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Algorithms({:?} on {})", self.0.strategy, self.0.device)
    }
}
