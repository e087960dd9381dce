//! Particles that fall and bounce: a small application with a kernel project.
#![expect(clippy::missing_errors_doc, reason = "only its own tests and programs call it")]

use polykern::{Buffer, Grid, Local, Queue, Result};

polykern::include_kernels!();

/// The acceleration of every particle.
pub const GRAVITY: [f32; 2] = [0.0, -9.81];

/// The `Particle` of `kernels/include/particle.h`.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
#[repr(C)]
pub struct Particle {
    /// How far along and how high it is.
    pub position: [f32; 2],
    /// How fast those change.
    pub velocity: [f32; 2],
}

/// Particles on a device.
#[derive(Debug)]
pub struct Simulation {
    kernels: Kernels,
    queue: Queue,
    particles: Buffer<Particle>,
    count: u32,
}

impl Simulation {
    /// Throws `count` particles in different directions.
    pub fn new(kernels: &Kernels, queue: &Queue, count: u32) -> Result<Self> {
        let thrown = |i: u32| Particle {
            position: [0.0, (i % 7) as f32 * 0.3],
            velocity: [(i % 13) as f32 * 0.1, (i % 11) as f32 * 0.7],
        };
        let particles = queue.upload(&(0..count).map(thrown).collect::<Vec<_>>())?;
        Ok(Self { kernels: kernels.clone(), queue: queue.clone(), particles, count })
    }

    /// Lets `dt` seconds pass.
    pub fn step(&self, dt: f32) -> Result<()> {
        let Self { kernels, queue, particles, count } = self;
        kernels.safe.advance(
            queue,
            Grid::cover(particles.len()),
            particles,
            None,
            GRAVITY,
            dt,
            *count,
        )
    }

    /// The kinetic energy of all particles, each of unit mass.
    pub fn energy(&self) -> Result<f32> {
        let Self { kernels, queue, particles, count } = self;
        let group = kernels.params().group as usize;
        let sums = queue.zeros(particles.len().div_ceil(group))?;
        kernels.safe.energies(
            queue,
            Grid::cover(particles.len()),
            &sums,
            particles,
            Local::new(group),
            *count,
        )?;
        Ok(queue.download(&sums)?.iter().sum())
    }

    /// The particles as they are now.
    pub fn particles(&self) -> Result<Vec<Particle>> {
        self.queue.download(&self.particles)
    }
}
