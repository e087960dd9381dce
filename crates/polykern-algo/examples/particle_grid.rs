//! Sorts particles into a uniform grid, and counts each one's neighbours in the nine cells around it.

use polykern::{Device, Grid, Result, Source, args};
use polykern_algo::{Algorithms, Expr, Op, Order};

const PARTICLES: usize = 100_000;
/// The cells along each side of the unit square. A cell is as wide as a particle's reach.
const SIDE: u32 = 128;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
struct Particle {
    x: f32,
    y: f32,
    mass: f32,
}

const NEIGHBOURS: &str = "
    typedef struct { float x, y, mass; } Particle;

    KERNEL void count_neighbours(GLOBAL uint* counts, GLOBAL const Particle* all, GLOBAL const uint* starts, uint n, int side) {
        uint i = get_global_id(0), count = 0;
        if (i >= n) return;
        int column = (int)(all[i].x * side), row = (int)(all[i].y * side);
        for (int y = max(row - 1, 0); y <= min(row + 1, side - 1); y++) {
            uint first = starts[y * side + max(column - 1, 0)], end = starts[y * side + min(column + 2, side)];
            for (uint j = first; j < end; j++)
                count += j != i && fmax(fabs(all[j].x - all[i].x), fabs(all[j].y - all[i].y)) * side < 1.0f;
        }
        counts[i] = count;
    }";

pub(crate) fn main() -> Result<()> {
    let device = Device::best()?;
    let (queue, algo) = (device.queue(), Algorithms::new(&device)?);
    let module = device.compile(&Source::portable("neighbours.pk", NEIGHBOURS))?;

    let mut random = fastrand::Rng::with_seed(1);
    let mut place = || f32::from(random.u16(..)) / 65536.0;
    let cloud =
        Vec::from_iter((0..PARTICLES).map(|_| Particle { x: place(), y: place(), mass: 1.0 }));
    let (particles, cell_count) = (queue.upload(&cloud)?, SIDE * SIDE);

    // Sort the particles by their cells, whose numbers need only 14 bits.
    let cells = queue.zeros::<u32>(PARTICLES)?;
    let cell = Expr::new("(uint)(p.y * side) * side + (uint)(p.x * side)").value("side", SIDE);
    algo.map(&queue, cell.each("p", &particles), &cells)?;
    algo.sort_by_key_with(
        &queue,
        &cells,
        &particles,
        Order::ascending().bits(0..cell_count.ilog2()),
    )?;

    // Each cell starts where those before it end.
    let starts = queue.zeros::<u32>(cell_count as usize + 1)?;
    algo.histogram(&queue, &cells, 0..=cell_count, &starts)?;
    algo.exclusive_scan(&queue, &starts, &starts, Op::Sum)?;

    let (neighbours, kernel) = (queue.zeros::<u32>(PARTICLES)?, module.kernel("count_neighbours")?);
    let given = args![&neighbours, &particles, &starts, PARTICLES as u32, SIDE as i32];
    queue.run(&kernel, Grid::cover(PARTICLES), given)?;

    let (masses, busiest) = (queue.zeros::<f32>(cell_count as usize)?, queue.zeros::<u32>(1)?);
    algo.segmented_reduce(
        &queue,
        Expr::new("p.mass").each("p", &particles),
        &starts,
        &masses,
        Op::Sum,
    )?;
    algo.argmax(&queue, &neighbours, &busiest)?;

    let busiest = queue.download(&busiest)?[0] as usize;
    let (Particle { x, y, .. }, count) =
        (queue.download(&particles)?[busiest], queue.download(&neighbours)?[busiest]);
    println!("{device}: the particle at ({x:.3}, {y:.3}) has the most neighbours, {count}");
    let is_near = |it: &&Particle| (it.x - x).abs().max((it.y - y).abs()) * (SIDE as f32) < 1.0;
    assert_eq!(count as usize, cloud.iter().filter(is_near).count() - 1);
    assert_eq!(queue.download(&masses)?.iter().sum::<f32>(), PARTICLES as f32);
    Ok(())
}
