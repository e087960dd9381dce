//! The time and the memory that set-up takes on the host.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use polykern_subdiv::{Channel, Field, Location, Mesh, Scheme, Subdivider, Topology};

use crate::timing::median;

/// Times are medians, in milliseconds.
pub(crate) struct Cost {
    /// From the mesh to an evaluator that is ready to run, with its kernels already compiled.
    pub(crate) evaluator: f64,
    /// To go through the last level's faces.
    pub(crate) faces: f64,
    /// The most that both hold on the heap at one time.
    bytes: usize,
}

pub(crate) fn measure(subdivider: &Subdivider, mesh: &Mesh, level: usize) -> Result<Cost> {
    let queue = subdivider.device().queue();
    let field = |level| Field::packed(&queue.zeros(3 * mesh.refined_vertex_count(level)?)?, 3);
    let channels = [Channel::vertex(field(0)?, field(level)?)];
    let set_up = || {
        subdivider.refiner(&Topology::new(mesh, level)?)?.evaluator(&channels)?;
        queue.finish()
    };
    set_up()?;

    let held = start_counting();
    let evaluator = median(5, set_up)?.as_secs_f64() * 1e3;
    let topology = Topology::new(mesh, level)?;
    let list = || topology.faces(level).map(|faces| faces.for_each(|face| drop(black_box(face))));
    let faces = median(3, list)?.as_secs_f64() * 1e3;
    Ok(Cost { evaluator, faces, bytes: PEAK.load(Relaxed) - held })
}

/// Prints the cost for each refined vertex, as the mesh grows and as the level does.
pub(crate) fn print_growth(subdivider: &Subdivider) -> Result<()> {
    println!("\nSet-up of a torus for {}, for each refined vertex", subdivider.device());
    println!("   quads  level  vertices  evaluator ns  faces ns  heap bytes");
    for (side, level) in [(32, 2), (128, 2), (512, 2), (8, 4), (8, 6), (8, 8), (8, 9)] {
        let mesh = torus(side)?;
        let (cost, vertices) =
            (measure(subdivider, &mesh, level)?, mesh.refined_vertex_count(level)?);
        let [evaluator, faces, bytes] = [1e6 * cost.evaluator, 1e6 * cost.faces, cost.bytes as f64]
            .map(|x| x / vertices as f64);
        let quads = mesh.face_count();
        println!("{quads:8} {level:6} {vertices:9} {evaluator:13.2} {faces:9.1} {bytes:11.2}");
    }

    println!("\nSet-up of a surface, for a torus with 16 sharp vertices");
    println!("   quads  isolation        ms  heap bytes per quad");
    for (side, isolation) in [(32, 2), (32, 6), (32, 10), (128, 10), (256, 10)] {
        let mut mesh = torus(side)?;
        (0..16).try_for_each(|index| mesh.set_corner(index * side * side / 16, f32::INFINITY))?;
        let queue = subdivider.device().queue();
        let [control, point] =
            [mesh.vertex_count(), 1].map(|count| Field::packed(&queue.zeros(3 * count)?, 3));
        let (channels, locations) =
            ([Channel::vertex(control?, point?)], queue.zeros::<Location>(1)?);
        let set_up = || {
            subdivider.surface(&mesh, isolation)?.evaluator(&locations, &channels)?;
            queue.finish()
        };
        set_up()?;
        let held = start_counting();
        let (quads, time) = (mesh.face_count(), median(3, set_up)?.as_secs_f64() * 1e3);
        println!("{quads:8} {isolation:10} {time:9.1} {:20}", (PEAK.load(Relaxed) - held) / quads);
    }
    Ok(())
}

/// Gives the bytes that are held now, which `PEAK` then starts from.
fn start_counting() -> usize {
    let held = HELD.load(Relaxed);
    PEAK.store(held, Relaxed);
    held
}

fn torus(side: u32) -> Result<Mesh> {
    let mut mesh = Mesh::new(Scheme::CatmullClark, (side * side) as usize);
    let at = |x: u32, y: u32| y % side * side + x % side;
    for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
        mesh.add_face(&[at(x, y), at(x + 1, y), at(x + 1, y + 1), at(x, y + 1)])?;
    }
    Ok(mesh)
}

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: each call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}
