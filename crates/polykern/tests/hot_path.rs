//! In steady state, launches and replays leave the heap alone.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use polykern::{Device, Grid, Local, Result, Source, args};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const SOURCE: &str = "
KERNEL void step(GLOBAL uint* next, GLOBAL const uint* last, LOCAL_ARG(uint) scratch, uint amount) {
    scratch[0] = *last;
    *next = scratch[0] + amount;
}

KERNEL void add(GLOBAL uint* x, uint amount) { *x += amount; }

KERNEL void add_at(GLOBAL uint* x, GLOBAL const uint* at) { x[*at]++; }

typedef struct { uint amount; } Amount;

KERNEL void add_struct(GLOBAL Amount* x, Amount by) { x->amount += by.amount; }";

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
struct Amount(u32);

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Plain(u32);

/// The allocations in a hundred rounds of `work`, after two that set things up.
fn allocations_in(work: impl Fn() -> Result<()>) -> Result<usize> {
    (0..2).try_for_each(|_| work())?;
    let before = ALLOCATIONS.get();
    (0..100).try_for_each(|_| work())?;
    Ok(ALLOCATIONS.get() - before)
}

#[test]
fn launches_and_replays_do_not_allocate() -> Result<()> {
    // SAFETY: this is the process's only test. The checking mode allocates.
    unsafe { std::env::remove_var("POLYKERN_CHECK") };
    for device in Device::all()? {
        let module = device.compile(&Source::portable("step.pk", SOURCE))?;
        let (step, add) = (module.kernel("step")?, module.kernel("add")?);
        let (queue, one, scratch) = (device.queue(), Grid::exact(1), Local::<u32>::new(1));
        let start = device.info().view_alignment;
        let (a, b) = (queue.zeros::<u32>(1)?, queue.zeros::<u32>(start + 1)?.view(start..)?);

        let sum = queue.zeros::<u32>(1)?;
        // SAFETY: one work item touches one element.
        let fast = || unsafe { queue.launch(&add, one, args![&sum, 1u32]) };
        assert_eq!(allocations_in(fast)?, 0, "the fast path on {device}");
        assert_eq!(queue.download(&sum)?, [102]);

        let (add_struct, total) = (module.kernel("add_struct")?, queue.zeros::<Amount>(1)?);
        // SAFETY: as above.
        let structs = || unsafe {
            queue.launch(&add_struct, one, args![&total, Amount(1)])?;
            queue.launch(&add_struct, one, args![&total, Plain(1)])?;
            queue.launch(&add_struct, one, args![&total, by = Amount(1)])
        };
        assert_eq!(allocations_in(structs)?, 0, "structs on {device}");
        assert_eq!(queue.download(&total)?[0].0, 3 * 102);

        // SAFETY: one work item touches one element of each.
        let launches = || unsafe {
            queue.launch(&step, one, args![&a, &b, scratch, 1u32])?;
            queue.launch(&step, one, args![&b, amount = 2u32, scratch = scratch, last = &a])
        };
        assert_eq!(allocations_in(launches)?, 0, "the full check on {device}");

        let mut recorder = device.recorder();
        // SAFETY: as above.
        unsafe {
            recorder.launch(&step, one, args![&a, &b, scratch, 10u32])?;
            recorder.launch(&step, one, args![&b, &a, scratch, 20u32])?;
        }
        let graph = recorder.finish()?;
        assert_eq!(allocations_in(|| queue.replay(&graph))?, 0, "replays on {device}");

        assert_eq!(queue.download(&b)?, [102 * 33]);

        let (add_at, zero) = (module.kernel("add_at")?, queue.zeros::<u32>(1)?);
        assert!(add.safety()?.checks.is_empty() && !add_at.safety()?.checks.is_empty());
        let safe = || {
            queue.run(&add, one, args![&sum, 1u32])?;
            queue.run(&add, one, args![&b, amount = 1u32])?;
            queue.run(&add_struct, one, args![&total, Amount(1)])?;
            queue.run(&add_at, one, args![&sum, &zero])
        };
        assert_eq!(allocations_in(safe)?, 0, "safe launches on {device}");
        let mut recorder = device.recorder();
        recorder.run(&add_at, one, args![&sum, &zero])?;
        let graph = recorder.finish()?;
        assert_eq!(allocations_in(|| queue.replay(&graph))?, 0, "safe replays on {device}");
        assert_eq!(queue.download(&sum)?, [4 * 102]);

        assert!(allocations_in(|| queue.download(&b).map(drop))? >= 100, "nothing is counted");
    }
    Ok(())
}
