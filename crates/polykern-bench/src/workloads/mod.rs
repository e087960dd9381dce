//! The kernels of `workloads.cl`, each with its inputs and a check of its output.

mod dense;
mod irregular;

use anyhow::{Result, ensure};
use polykern::{Argument, Buffer, Device, Grid, Kernel, Module, Pod, Queue, Source};

/// Makes a kernel's inputs, of about 2 to the power of the number in elements.
type Maker = fn(&Queue, u32) -> Result<Job>;

/// Holds the output against the host's own result, after this many launches.
type Check = Box<dyn Fn(&Queue, usize) -> Result<()>>;

const WORKLOADS: &[(&str, Maker)] = &[
    ("saxpy", dense::saxpy),
    ("strided", dense::strided),
    ("stencil", dense::stencil),
    ("convolve", dense::convolve),
    ("blur", dense::blur),
    ("transpose", dense::transpose),
    ("product", dense::product),
    ("tiled_product", dense::product),
    ("nbody", dense::nbody),
    ("reduce", dense::reduce),
    ("fft", dense::fft),
    ("hash", irregular::hash),
    ("histogram", irregular::histogram),
    ("sparse", irregular::sparse),
    ("gather", irregular::gather),
    ("search", irregular::search),
];

struct Job {
    grid: Grid,
    args: Vec<Box<dyn Argument>>,
    check: Check,
}

macro_rules! boxed {
    ($($argument:expr),*) => { vec![$(Box::new($argument.clone()) as Box<dyn polykern::Argument>),*] };
}
use boxed;

/// A kernel on one device, ready to launch again and again.
pub(crate) struct Workload {
    kernel: Kernel,
    job: Job,
    queue: Queue,
}

pub(crate) fn compile(device: &Device) -> Result<Module> {
    let source = Source::opencl("workloads.cl", include_str!("../../kernels/workloads.cl"));
    Ok(device.compile(&source)?)
}

impl Workload {
    pub(crate) fn new(module: &Module, name: &str, log_len: u32) -> Result<Self> {
        let (kernel, queue) = (module.kernel(name)?, module.device().queue());
        let (_, make) = WORKLOADS.iter().find(|it| it.0 == name).expect("each kernel is listed");
        Ok(Self { kernel, job: make(&queue, log_len)?, queue })
    }

    /// Launches it `count` times, and waits.
    pub(crate) fn launch(&self, count: usize) -> Result<()> {
        let args = Vec::from_iter(self.job.args.iter().map(Box::as_ref));
        for _ in 0..count {
            // SAFETY: each job's buffers are made for its kernel and its grid.
            unsafe { self.queue.launch(&self.kernel, self.job.grid, &args) }?;
        }
        Ok(self.queue.finish()?)
    }

    /// The same, safely.
    pub(crate) fn run(&self, count: usize) -> Result<()> {
        let args = Vec::from_iter(self.job.args.iter().map(Box::as_ref));
        (0..count).try_for_each(|_| self.queue.run(&self.kernel, self.job.grid, &args))?;
        Ok(self.queue.finish()?)
    }

    pub(crate) fn check(&self, launches: usize) -> Result<()> {
        let context = || format!("`{}` on {}", self.kernel.name(), self.kernel.device());
        (self.job.check)(&self.queue, launches).map_err(|error| error.context(context()))
    }
}

/// Bits that look random.
fn bits(index: usize) -> u32 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

/// From 0 to 1, and exact as a float.
fn noise(index: usize) -> f64 {
    f64::from(bits(index) >> 8) / f64::from(1 << 24)
}

fn tabulate<T: Pod>(queue: &Queue, len: usize, at: impl Fn(usize) -> T) -> Result<Buffer<T>> {
    Ok(queue.upload(&Vec::from_iter((0..len).map(at)))?)
}

/// The [`noise`] from `start` on.
fn noisy(queue: &Queue, start: usize, len: usize) -> Result<Buffer<f32>> {
    tabulate(queue, len, |index| noise(start + index) as f32)
}

/// Compares both ends of an output, and some hundred places between them.
fn compare<T: Pod + Into<f64>>(output: &[T], expected: impl Fn(usize) -> f64) -> Result<()> {
    let places = (0..300).map(|sample| bits(sample) as usize % output.len());
    for index in places.chain([0, output.len() - 1]) {
        let (got, expected) = (output[index].into(), expected(index));
        ensure!(
            (got - expected).abs() <= 1e-3 * expected.abs().clamp(1.0, 100.0),
            "element {index} is {got}, not {expected}"
        );
    }
    Ok(())
}

fn sampled<T: Pod + Into<f64>>(
    output: Buffer<T>,
    expected: impl Fn(usize) -> f64 + 'static,
) -> Check {
    Box::new(move |queue, _| compare(&queue.download(&output)?, &expected))
}
