//! Launches of `baseline.pk`.

use anyhow::{Result, ensure};
use polykern::{Buffer, Device, Grid, Module, Queue, Source, args};

use crate::opensubdiv::Arrays;

/// A launch, to make any number of times.
pub(crate) type Launch<'a> = Box<dyn Fn() -> polykern::Result<()> + 'a>;

pub(crate) struct Baseline {
    module: Module,
    queue: Queue,
}

/// A table of stencils on a device.
pub(crate) struct Table {
    sizes: Buffer<u32>,
    offsets: Buffer<u32>,
    indices: Buffer<u32>,
    weights: Buffer<f32>,
}

impl Table {
    pub(crate) fn len(&self) -> usize {
        self.sizes.len()
    }
}

fn grid(count: usize) -> Grid {
    Grid::cover(count).group_size(256)
}

impl Baseline {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let source = Source::portable("baseline.pk", include_str!("baseline.pk"));
        Ok(Self { module: device.compile(&source)?, queue: device.queue() })
    }

    /// Uploads the table that starts at array `first`, over `points` control points.
    pub(crate) fn table(&self, arrays: &Arrays, first: usize, points: usize) -> Result<Table> {
        let ([sizes, offsets, indices], [weights]) =
            (arrays.get::<u32, 3>(first), arrays.get(first + 3));
        ensure!(indices.iter().all(|&index| (index as usize) < points), "a table for another mesh");
        let [sizes, offsets, indices] =
            [sizes, offsets, indices].map(|array| self.queue.upload(array));
        Ok(Table {
            sizes: sizes?,
            offsets: offsets?,
            indices: indices?,
            weights: self.queue.upload(weights)?,
        })
    }

    /// `buffers` are the target and the source, which hold the table's points at this stride.
    pub(crate) fn stencils<'a>(
        &'a self,
        table: &'a Table,
        buffers: [&'a Buffer<f32>; 2],
        stride: usize,
    ) -> Result<Launch<'a>> {
        let (kernel, Table { sizes, offsets, indices, weights }) =
            (self.module.kernel("stencils")?, table);
        Ok(Box::new(move || {
            let args = args![
                buffers[0],
                buffers[1],
                sizes,
                offsets,
                indices,
                weights,
                table.len() as u32,
                stride as u32
            ];
            // SAFETY: the table is OpenSubdiv's, for as many points as the buffers hold.
            unsafe { self.queue.launch(&kernel, grid(table.len()), args) }
        }))
    }

    pub(crate) fn uv_stencils<'a>(
        &'a self,
        table: &'a Table,
        buffers: [&Buffer<f32>; 2],
    ) -> Result<Launch<'a>> {
        let (kernel, Table { sizes, offsets, indices, weights }) =
            (self.module.kernel("uv_stencils")?, table);
        let (target, source) = (buffers[0].cast::<[f32; 2]>()?, buffers[1].cast::<[f32; 2]>()?);
        Ok(Box::new(move || {
            let args =
                args![&target, &source, sizes, offsets, indices, weights, table.len() as u32];
            // SAFETY: as for `stencils`.
            unsafe { self.queue.launch(&kernel, grid(table.len()), args) }
        }))
    }

    /// `tangents` are the table's other two arrays of weights.
    pub(crate) fn limit_stencils<'a>(
        &'a self,
        table: &'a Table,
        tangents: [&[f32]; 2],
        buffers: [&'a Buffer<f32>; 2],
    ) -> Result<Launch<'a>> {
        let (kernel, Table { sizes, offsets, indices, weights }) =
            (self.module.kernel("limit_stencils")?, table);
        let (du, dv) = (self.queue.upload(tangents[0])?, self.queue.upload(tangents[1])?);
        let target = buffers[0].cast::<[f32; 2]>()?;
        Ok(Box::new(move || {
            let args = args![
                &target,
                buffers[1],
                sizes,
                offsets,
                indices,
                weights,
                &du,
                &dv,
                table.len() as u32
            ];
            // SAFETY: as for `stencils`.
            unsafe { self.queue.launch(&kernel, grid(table.len()), args) }
        }))
    }

    /// `arrays` are those of the command `patches`, and `points` the results of its stencils.
    pub(crate) fn patches<'a>(
        &'a self,
        kernel: &str,
        arrays: &Arrays,
        [target, points]: [&'a Buffer<f32>; 2],
    ) -> Result<Launch<'a>> {
        let (kernel, queue) = (self.module.kernel(kernel)?, &self.queue);
        let (indices, params) = (
            queue.upload(arrays.get::<u32, 1>(4)[0])?,
            queue.upload(arrays.get::<[i32; 4], 1>(5)[0])?,
        );
        let coordinates = queue.upload(arrays.get::<Coordinate, 1>(6)[0])?;
        Ok(Box::new(move || {
            let args =
                args![target, points, &indices, &params, &coordinates, coordinates.len() as u32];
            // SAFETY: the tables are OpenSubdiv's, and the target holds a point for each coordinate.
            unsafe { queue.launch(&kernel, grid(coordinates.len()), args) }
        }))
    }
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
#[repr(C)]
struct Coordinate {
    patch: u32,
    first_index: u32,
    u: f32,
    v: f32,
}
