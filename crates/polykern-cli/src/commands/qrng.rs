//! `polykern qrng`

use std::fmt::Debug;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, bail};
use polykern::{Buffer, Pod, Queue, Scalar, bytemuck};
use polykern_qrng::{Bridge, Formula, Generator, Layout, Order, Real, Sequence};

use crate::files::{self, Output, Outputs};
use crate::npy;
use crate::options::{DeviceOption, Usage};
use crate::output::{self, Stdout};
use crate::transpose::Transposer;

/// The most values in memory at once.
const CHUNK: usize = 1 << 22;
/// Above this, pairs of Niederreiter's dimensions can be all but equal for thousands of points.
const MOST_NIEDERREITER_DIMENSIONS: usize = 12;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("gaussian").multiple(true))]
pub(crate) struct Options {
    /// The coordinates in a point, up to 21201
    #[arg(long, value_name = "D")]
    dimensions: usize,
    /// How many points to write
    #[arg(long, value_name = "N")]
    count: u64,
    /// The index of the first point
    #[arg(long, value_name = "I", default_value_t = 0)]
    first: u64,
    /// A .npy or .csv file, or - for CSV on stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The construction [default: sobol, scrambled, for normal values, paths or above 12
    /// dimensions; otherwise niederreiter]
    #[arg(long, value_enum)]
    sequence: Option<Construction>,
    /// Take the points in Gray-code order, as GSL and SciPy do
    #[arg(long)]
    gray: bool,
    /// Randomise the points by a linear scramble
    #[arg(long, value_name = "SEED")]
    scramble: Option<u64>,
    /// Randomise the points by Owen's nested scramble
    #[arg(long, value_name = "SEED", conflicts_with = "scramble")]
    owen: Option<u64>,
    /// Write standard normal values instead of uniform ones
    #[arg(long, group = "gaussian")]
    normal: bool,
    /// Write Brownian paths at the times 1/D, 2/D, ... 1, built by the bridge
    #[arg(long, group = "gaussian")]
    bridge: bool,
    /// Make the normal values by Moro's formula
    #[arg(long, requires = "gaussian")]
    moro: bool,
    /// The type of the values; u32 is the coordinate times 2^32
    #[arg(long = "type", value_name = "TYPE", value_enum, default_value_t = Number::F32)]
    number: Number,
    /// Write shape (N, D) instead of (D, N)
    #[arg(long)]
    point_major: bool,
    #[command(flatten)]
    device: DeviceOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Construction {
    Niederreiter,
    Sobol,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Number {
    F32,
    F64,
    U32,
}

/// One of the generator's methods that fill a buffer.
type Fill<T> = fn(&Generator, &Queue, Range<u64>, &Buffer<T>) -> polykern::Result<()>;

/// Takes the next values of the file.
type Take<'a, T> = &'a mut dyn FnMut(&[T]) -> Result<()>;

impl Options {
    pub(crate) fn run(self, out: &mut Stdout) -> Result<()> {
        match self.number {
            Number::F32 => self.write::<f32>(out, Scalar::F32, self.fill()),
            Number::F64 => self.write::<f64>(out, Scalar::F64, self.fill()),
            Number::U32 if self.bridge => bail!(Usage("paths need --type f32 or f64".into())),
            Number::U32 if self.normal => {
                bail!(Usage("normal values need --type f32 or f64".into()))
            }
            Number::U32 => self.write(out, Scalar::U32, Generator::integers),
        }
    }

    fn fill<T: Real>(&self) -> Fill<T> {
        match self {
            Self { bridge: true, .. } => |generator, queue, points, out| {
                let bridge = Bridge::even(generator.sequence().dimensions(), 1.0)?;
                generator.paths(queue, &bridge, points, out)
            },
            Self { normal: true, .. } => Generator::normal,
            _ => Generator::uniform,
        }
    }

    fn write<T: Pod + Debug>(&self, out: &mut Stdout, scalar: Scalar, fill: Fill<T>) -> Result<()> {
        let (first, count, period) = (self.first, self.count, Sequence::PERIOD);
        if first.saturating_add(count) > period {
            bail!("{count} points from index {first} run past the period of {period}");
        }
        let file = self.file()?;
        let sequence = self.sequence()?;
        let queue = self.device.open()?.queue();
        let dimensions = self.dimensions as u64;
        let shape = if self.point_major { [count, dimensions] } else { [dimensions, count] };

        let as_csv = |out: &mut dyn Write| {
            let mut row_ends = (1..=shape[1]).map(|column| column == shape[1]).cycle();
            self.generate(&queue, &sequence, fill, &mut |values| {
                for (value, ends_row) in values.iter().zip(&mut row_ends) {
                    write!(out, "{value:?}{}", if ends_row { '\n' } else { ',' })?;
                }
                Ok(())
            })
        };
        let as_npy = |out: &mut dyn Write| {
            let dtype = npy::dtype_of(scalar).expect("NumPy has these types");
            npy::Header { dtype, shape: shape.into() }.write(out)?;
            self.generate(&queue, &sequence, fill, &mut |values| {
                Ok(out.write_all(bytemuck::cast_slice(values))?)
            })
        };
        match file {
            None => out.until_unread(as_csv),
            Some(file) if files::has_extension(&self.output, "csv") => file.write(as_csv),
            Some(file) => file.write(as_npy),
        }
    }

    /// `None` for stdout.
    fn file(&self) -> Result<Option<Output>> {
        if self.output.as_os_str() == "-" {
            return Ok(None);
        }
        files::check_extension(&self.output, &["npy", "csv"])?;
        Outputs::default().admit(&self.output).map(Some)
    }

    fn sequence(&self) -> Result<Sequence> {
        // Point 0 of an unscrambled sequence is the origin, and so far out in every normal tail.
        let needs_scramble =
            self.normal || self.bridge || self.dimensions > MOST_NIEDERREITER_DIMENSIONS;
        let (construction, seed) = match self.sequence {
            Some(named) => (named, self.scramble),
            None if needs_scramble => (Construction::Sobol, self.scramble.or(Some(0))),
            None => (Construction::Niederreiter, self.scramble),
        };
        let plain = match construction {
            Construction::Niederreiter => Sequence::niederreiter(self.dimensions)?,
            Construction::Sobol => Sequence::sobol(self.dimensions)?,
        };
        let ordered = plain.with_order(if self.gray { Order::Gray } else { Order::Natural });
        Ok(match (self.owen, seed) {
            (Some(seed), _) => ordered.owen_scrambled(seed),
            (None, Some(seed)) => ordered.scrambled(seed),
            (None, None) => ordered,
        })
    }

    /// Hands over all the values in the file's order, a chunk at a time.
    fn generate<T: Pod>(
        &self,
        queue: &Queue,
        sequence: &Sequence,
        fill: Fill<T>,
        take: Take<'_, T>,
    ) -> Result<()> {
        // A path needs all its dimensions at once, so the chunks of paths are columns of the file.
        let has_chunks = self.count * self.dimensions as u64 > CHUNK as u64;
        if !self.bridge || self.point_major || !has_chunks {
            return self.in_chunks(queue, sequence, fill, take);
        }
        let mut transposer = Transposer::beside(&self.output, self.dimensions)?;
        self.in_chunks(queue, sequence, fill, &mut |columns| transposer.push(columns))?;
        transposer.rows(take)
    }

    fn in_chunks<T: Pod>(
        &self,
        queue: &Queue,
        sequence: &Sequence,
        fill: Fill<T>,
        take: Take<'_, T>,
    ) -> Result<()> {
        let generator = Generator::new(queue.device(), sequence)
            .with_layout(if self.point_major { Layout::PointMajor } else { Layout::DimensionMajor })
            .with_formula(if self.moro { Formula::Moro } else { Formula::Minimax });

        // Other than of paths, a chunk is whole rows of the file, or part of one.
        let Self { dimensions, first, count, .. } = *self;
        let chunk_dimensions = match self.point_major || self.bridge {
            true => dimensions,
            false => ((CHUNK as u64 / count.max(1)) as usize).clamp(1, dimensions),
        };
        let chunk_points = ((CHUNK / chunk_dimensions) as u64).min(count.max(1));
        let chunks = dimensions.div_ceil(chunk_dimensions) * count.div_ceil(chunk_points) as usize;
        let progress = output::progress("Writing", chunks);

        let buffer = queue.zeros::<T>(chunk_dimensions * chunk_points as usize)?;
        let mut values = vec![T::zeroed(); buffer.len()];
        for start in (0..dimensions).step_by(chunk_dimensions) {
            let selected = sequence.select(start..dimensions.min(start + chunk_dimensions))?;
            let generator = generator.with_sequence(&selected);
            for done in (0..count).step_by(chunk_points as usize) {
                let points = chunk_points.min(count - done);
                let chunk = buffer.view(..points as usize * selected.dimensions())?;
                fill(&generator, queue, first + done..first + done + points, &chunk)?;
                queue.read(&chunk, &mut values[..chunk.len()])?;
                take(&values[..chunk.len()])?;
                progress.inc(1);
            }
        }
        Ok(())
    }
}
