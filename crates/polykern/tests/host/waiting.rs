//! Work items that wait for each other in loops.

use polykern::{Grid, HostBackend, Result, args};

use crate::{kernel, open};

#[test]
fn work_items_can_wait_for_each_other() -> Result<()> {
    let lock = "KERNEL void k(GLOBAL uint* x) {
        while (atomic_cmpxchg(x, 0u, 1u) != 0) {}
        x[1] += get_local_id(0) < 16;
        atomic_xchg(x, 0u);
    }";
    let tickets = "KERNEL void k(GLOBAL uint* x) {
        uint ticket = atomic_inc(&x[2]);
        while (atomic_load_acquire(x) != ticket) {}
        x[1] += get_local_id(0) < 16;
        atomic_store_release(x, ticket + 1);
    }";
    let relay = "KERNEL void k(GLOBAL uint* x) {
        if (get_local_id(0) > 0) return;
        while (atomic_load_acquire(x) != get_group_id(0)) {}
        x[1] += 16;
        atomic_store_release(x, get_group_id(0) + 1);
    }";
    let device = open(HostBackend::default().threads(2));
    for text in [lock, tickets, relay] {
        let x = device.queue().zeros::<u32>(3)?;
        device.queue().run(&kernel(&device, text)?, Grid::groups(20, 32), args![&x])?;
        assert_eq!(device.queue().download(&x)?[1], 20 * 16);
    }
    Ok(())
}

/// Groups of one batch take different counts of turns, and only the last of those has barriers.
#[test]
fn a_barrier_waits_for_those_that_spin_on_a_lock() -> Result<()> {
    let text = "KERNEL void k(GLOBAL uint* out) {
        LOCAL uint locks[2], sum[2];
        uint own = get_local_id(0), turns = 2 + get_group_id(0) % 2, seen = 0;
        for (uint round = 0; round < 2; round++) {
            for (uint turn = 1; turn <= turns; turn++) {
                uint which = (own + turn) % 2;
                while (atomic_cmpxchg(&locks[which], 0u, 1u) != 0) {}
                sum[which] += own;
                atomic_xchg(&locks[which], 0u);
                if (turn < turns) continue;
                barrier(CLK_LOCAL_MEM_FENCE);
                seen += sum[0] + sum[1];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
        out[get_global_id(0)] = seen + own;
    }";
    let device = open(HostBackend::default().threads(1));
    let (kernel, queue) = (kernel(&device, text)?, device.queue());
    for size in [1, 5, 40, 256] {
        let out = queue.zeros::<u32>(5 * size as usize)?;
        queue.run(&kernel, Grid::groups(5, size as usize), args![&out])?;
        let expected = |id| 3 * (2 + id / size % 2) * (0..size).sum::<u32>() + id % size;
        assert_eq!(queue.download(&out)?, Vec::from_iter((0..5 * size).map(expected)), "{size}");
    }
    Ok(())
}

#[test]
fn a_sub_group_goes_on_while_others_wait_for_its_lock() -> Result<()> {
    let text = "KERNEL void k(GLOBAL uint* lock, GLOBAL uint* sums) {
        uint lane = get_sub_group_local_id();
        if (lane == 0) while (atomic_cmpxchg(lock, 0u, 1u) != 0) {}
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        sums[lane] += sub_group_shuffle_xor(get_global_id(0), 1u);
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        if (lane == 0) atomic_xchg(lock, 0u);
    }";
    let device = open(HostBackend::default().threads(2).sub_group_size(32));
    let (kernel, queue) = (kernel(&device, text)?, device.queue());
    let (lock, sums) = (queue.zeros::<u32>(1)?, queue.zeros::<u32>(32)?);
    queue.run(&kernel, Grid::groups(3, 128), args![&lock, &sums])?;
    let expected = (0..32).map(|lane| (lane ^ 1..3 * 128).step_by(32).sum::<u32>());
    assert_eq!(queue.download(&sums)?, Vec::from_iter(expected));
    Ok(())
}
