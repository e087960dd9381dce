//! Work items that run side by side get the results that each would get alone.

use polykern::{Bytes, Device, ErrorKind, Grid, HostBackend, Local, Result, Source, args};

use crate::{kernel, open};

/// Its values are affine in the ids, wrap inside a batch, and part the work items in many ways.
const WINDING: &str = "
KERNEL void k(GLOBAL uint* out, int start) {
    uint x = X, y = Y, z = Z, at = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    int near = start + (int)x - (int)y;
    uint sum = (uint)((long)near >> 31) + (uint)((ulong)(x - 3) >> 30) + x / 64 + (x & 127) + y % 5;
    if (x < 5 || 20 - (int)x <= (int)z) sum += 1000;
    if (x == y + 2) sum *= 3; else if (7 != x) sum += z;
    for (uint turn = 0; turn < x % 7; turn++) {
        if (turn == y) continue;
        uint own = sum ^ turn;
        if (own % 11 == 0) { sum = own + 5; break; }
        sum += own >> 1;
    }
    out[at] = sum;
}";

fn winding([x, y, z]: [u32; 3], start: i32) -> u32 {
    let near = start.wrapping_add(x as i32).wrapping_sub(y as i32);
    let mut sum =
        ((near >> 31) as u32).wrapping_add((x.wrapping_sub(3) >> 30) + x / 64 + (x & 127) + y % 5);
    sum = sum.wrapping_add(if x < 5 || 20 - x as i32 <= z as i32 { 1000 } else { 0 });
    sum =
        if x == y + 2 { sum.wrapping_mul(3) } else { sum.wrapping_add(if x != 7 { z } else { 0 }) };
    for own in (0..x % 7).filter(|&turn| turn != y) {
        let own = sum ^ own;
        if own.is_multiple_of(11) {
            return own.wrapping_add(5);
        }
        sum = sum.wrapping_add(own >> 1);
    }
    sum
}

#[test]
fn every_shape_of_grid_gives_the_same() -> Result<()> {
    let (device, mut random) =
        (open(HostBackend::default().threads(3)), fastrand::Rng::with_seed(1));
    let (queue, sides) = (device.queue(), [1, 1, 1, 2, 3, 4, 8, 9, 16, 17, 32, 100]);
    for (id, start) in [("get_global_id", i32::MAX - 9), ("get_local_id", -4), ("get_group_id", 0)]
    {
        let define = |source: Source, (side, name)| source.define(name, format!("{id}({side})"));
        let source =
            ["X", "Y", "Z"].into_iter().enumerate().fold(Source::portable("k.pk", WINDING), define);
        let kernel = device.compile(&source)?.kernel("k")?;
        for _ in 0..150 {
            let [groups, size] =
                [(); 2].map(|()| [(); 3].map(|()| sides[random.usize(..sides.len())]));
            let extent = [0, 1, 2].map(|side| groups[side] * size[side]);
            let (items, len) = (size.iter().product::<usize>(), extent.iter().product());
            if items > 1024 || len > 30_000 {
                continue;
            }
            let out = queue.zeros::<u32>(len)?;
            queue.run(&kernel, Grid::groups(groups, size), args![&out, start])?;
            for (at, got) in queue.download(&out)?.into_iter().enumerate() {
                let global =
                    [at % extent[0], at / extent[0] % extent[1], at / extent[0] / extent[1]];
                let own = |side: usize| match id {
                    "get_local_id" => global[side] % size[side],
                    "get_group_id" => global[side] / size[side],
                    _ => global[side],
                };
                let expected = winding([0, 1, 2].map(|side| own(side) as u32), start);
                assert_eq!(got, expected, "{id} at {global:?} of {groups:?} groups of {size:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn sub_groups_of_32_shuffle_and_vote() -> Result<()> {
    let text = "KERNEL void k(GLOBAL uint4* out, LOCAL_ARG(uint) scratch) {
        uint own = get_local_linear_id(), at = get_group_id(0) * get_local_linear_size() + own, sum = at;
        for (uint mask = SUB_GROUP_SIZE / 2; mask > 0; mask /= 2) sum += sub_group_shuffle_xor(sum, mask);
        out[at] = (uint4)(sum, sub_group_shuffle(at, 5u), sub_group_ballot(at % 3 == 0), work_group_scan_inclusive_add(own, scratch));
    }";
    let device = open(HostBackend::default().sub_group_size(32));
    let (kernel, queue) = (kernel(&device, text)?, device.queue());
    for (size, is_checking) in
        [([32, 1], false), ([8, 8], false), ([16, 6], true), ([256, 1], true)]
    {
        device.set_checking(is_checking);
        let items = (size[0] * size[1]) as u32;
        let out = queue.zeros::<[u32; 4]>(5 * items as usize)?;
        queue.run(&kernel, Grid::groups([5, 1], size), args![&out, Local::<u32>::per_item(1)])?;
        for (at, got) in (0..).zip(queue.download(&out)?) {
            let (first, own) = (at / 32 * 32, at % items);
            let votes = (0..32).map(|lane| u32::from((first + lane) % 3 == 0) << lane).sum();
            assert_eq!(
                got,
                [(first..first + 32).sum(), first + 5, votes, own * (own + 1) / 2],
                "{size:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    let settings = [
        (HostBackend::default().threads(0), "from 1 to"),
        (HostBackend::default().sub_group_size(8), "1 or 32"),
    ];
    for (backend, words) in settings {
        let error = Device::from_backend(&backend, 0).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unavailable && error.to_string().contains(words),
            "{error}"
        );
    }
}

#[test]
fn each_work_item_has_its_own_arrays() -> Result<()> {
    let text = "typedef struct { uint at[3]; } Three;
        CONSTANT uint table[] = {5, 6, 7};
        CONSTANT uint* CONSTANT last = &table[2];
        KERNEL void k(GLOBAL uint4* out, Three read, Three changed) {
            uint id = get_global_id(0), plain[3] = {id};
            struct { uchar small; uint large; } mixed[2] = {{1, 2}, {3, id}};
            changed.at[id % 3] += id;
            for (uint k = 1; k <= id % 3; k++) plain[k] = plain[k - 1] + k;
            out[id] = (uint4)(read.at[id % 3], changed.at[1], plain[1] + plain[2], mixed[id & 1].large + LAST);
        }";
    let device = open(HostBackend::default());
    let (queue, three) = (device.queue(), [10u32, 20, 30]);
    for (last, is_safe) in [("*last", false), ("7", true)] {
        let kernel =
            device.compile(&Source::portable("k.pk", text).define("LAST", last))?.kernel("k")?;
        let (out, three) = (queue.zeros::<[u32; 4]>(3000)?, Bytes(bytemuck::bytes_of(&three)));
        let grid = Grid::exact(3000);
        if is_safe {
            queue.run(&kernel, grid, args![&out, three, three])?;
        } else {
            // SAFETY: each work item has an element.
            unsafe { queue.launch(&kernel, grid, args![&out, three, three]) }?;
        }
        for (id, got) in (0..).zip(queue.download(&out)?) {
            let (changed, plain) = [(20, 0), (20 + id, id + 1), (20, 2 * id + 4)][id as usize % 3];
            assert_eq!(got, [10 + id % 3 * 10, changed, plain, [2, id][id as usize % 2] + 7]);
        }
    }
    Ok(())
}

#[test]
fn a_packed_field_can_lie_across_two_elements_of_a_private_array() -> Result<()> {
    let text = "typedef struct __attribute__((packed)) { ushort first; uint middle; } Record;
        __kernel void k(__global uint* out) {
            uint id = get_global_id(0), words[2] = {id << 16, id + 1};
            out[id] = ((Record*)words)->middle;
        }";
    let device = open(HostBackend::default());
    let (kernel, queue) =
        (device.compile(&Source::opencl("k.cl", text))?.kernel("k")?, device.queue());
    let out = queue.zeros::<u32>(100)?;
    queue.run(&kernel, Grid::exact(100), args![&out])?;
    assert_eq!(queue.download(&out)?, Vec::from_iter((0..100).map(|id| id | (id + 1) << 16)));
    Ok(())
}
