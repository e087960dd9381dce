//! How fast the front end reads, and how its time and memory grow with the text.
//!
//! `cargo bench -p polykern-lang`

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use polykern_core::{Language, MathMode};
use polykern_lang::{File, NoFiles, Options, Request, Target, compile};

/// A source has many copies of this, each with its own number for `$`.
const PART: &str = "\
// Moves the particles of one cell.
#define WEIGHT_$(d) (1.0f / ((d) + 0.01f))

typedef struct {
    float4 position;
    float4 velocity;
    uint cell;
} Particle$;

static float4 pull_$(float4 from, float4 to) {
    float4 away = to - from;
    float square = dot(away.xyz, away.xyz);
    return away * WEIGHT_$(square) * rsqrt(square + 1.0f);
}

__kernel void move_$(__global Particle$* particles, __global const uint* starts, float step, uint count) {
    size_t i = get_global_id(0);
    if (i >= count) {
        return;
    }
    Particle$ own = particles[i];
    float4 force = (float4)(0.0f, -9.8f, 0.0f, 0.0f);
    for (uint j = starts[own.cell]; j < starts[own.cell + 1]; j++) {
        force += pull_$(own.position, particles[j].position);
    }
    own.velocity = clamp(own.velocity + force * step, -10.0f, 10.0f);
    own.position += own.velocity * step;
    own.cell = ((uint)own.position.x & 63) << 6 | ((uint)own.position.y & 63);
    particles[i] = own;
}

";

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// One thread works at a time, so this needs no locked instruction.
fn count(added: usize, freed: usize) {
    let in_use = (IN_USE.load(Relaxed) + added).saturating_sub(freed);
    IN_USE.store(in_use, Relaxed);
    PEAK.store(PEAK.load(Relaxed).max(in_use), Relaxed);
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: passed on to the caller.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The lines, the median of the seconds, and the most bytes in use.
fn measure(copies: usize, only: Option<&str>) -> (usize, f64, usize) {
    let text: String = (0..copies).map(|copy| PART.replace('$', &copy.to_string())).collect();
    let (lines, target) = (text.lines().count(), Target::for_language(Language::Cuda).unwrap());
    let (file, options) =
        (File { id: 0, name: "cells.cl".into(), text: text.into() }, &Options::default());
    let request = Request {
        file,
        is_portable: false,
        defines: "",
        options,
        math: MathMode::Standard,
        only,
        safe: None,
    };
    let before = IN_USE.load(Relaxed);
    PEAK.store(before, Relaxed);
    let mut seconds = Vec::from_iter((0..11).map(|_| {
        let start = Instant::now();
        let translation = compile(&request, &mut NoFiles, &target).translation.unwrap();
        assert_eq!(translation.interface.kernels.len(), if only.is_some() { 1 } else { copies });
        start.elapsed().as_secs_f64()
    }));
    seconds.sort_by(f64::total_cmp);
    (lines, seconds[seconds.len() / 2], PEAK.load(Relaxed) - before)
}

fn main() {
    // Either way, all of the text is preprocessed, parsed and checked.
    for (only, written) in [(Some("move_0"), "one kernel"), (None, "all kernels")] {
        let [small, large] = [500, 5000].map(|copies| measure(copies, only));
        for (lines, seconds, bytes) in [small, large] {
            let (rate, time, size) = (lines as f64 / seconds, seconds * 1e3, bytes >> 20);
            println!(
                "{lines} lines read, {written} written: {time:.1} ms, {rate:.0} lines a second, {size} MiB"
            );
        }
        let (time, memory) = (large.1 / small.1, large.2 as f64 / small.2 as f64);
        println!("  ten times the text: {time:.1}x the time, {memory:.1}x the memory");
    }
}
