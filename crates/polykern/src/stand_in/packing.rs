//! Arguments reach the driver byte for byte, by every way there. Miri runs these too.

use super::{load, open};
use crate::{ArgKind, Argument, Bytes, DeviceKind, Grid, Local, Null, args};

const POINTER: (ArgKind, usize) = (ArgKind::Pointer, 8);

/// What the driver gets of `args`, which is the same from a queue and from a graph.
fn received(parameters: &[(ArgKind, usize)], len: usize, args: impl Fn(Ways<'_>)) -> Vec<u8> {
    let (device, _) = open(DeviceKind::Cpu);
    let (queue, kernel) = (device.queue(), load(&device, "echo", parameters));
    let (out, sevens) = (queue.zeros(len).unwrap(), queue.upload(&[7u8, 77]).unwrap());
    let one = Grid::exact(1);
    // SAFETY: `out` has room for the arguments.
    args((&out, &sevens, &mut |args| unsafe { queue.launch(&kernel, one, args).unwrap() }));
    let launched = queue.download(&out).unwrap();

    let mut recorder = device.recorder();
    recorder.fill(&out, 0).unwrap();
    // SAFETY: as above.
    args((&out, &sevens, &mut |args| unsafe { _ = recorder.launch(&kernel, one, args).unwrap() }));
    queue.replay(&recorder.finish().unwrap()).unwrap();
    assert_eq!(queue.download(&out).unwrap(), launched);
    let schedule = device.schedule().clone();
    drop((out, sevens, kernel, queue, device));
    schedule.flush_drops();
    launched
}

/// The target, another buffer, and where the arguments go.
type Ways<'a> = (&'a crate::Buffer<u8>, &'a crate::Buffer<u8>, &'a mut dyn FnMut(&[&dyn Argument]));

#[test]
fn values_of_any_size_and_alignment() {
    let parameters = [POINTER, (ArgKind::Value, 1), (ArgKind::Value, 8), (ArgKind::Value, 3)];
    let odd = [0, 1, 2, 3];
    let got = received(&parameters, 12, |(out, _, send)| {
        send(args![out, 9u8, u64::from_ne_bytes([5; 8]), Bytes(&odd[1..])]);
    });
    assert_eq!(got, [9, 5, 5, 5, 5, 5, 5, 5, 5, 1, 2, 3]);
}

#[test]
fn buffers_views_null_and_local_memory_by_name() {
    let parameters = [POINTER, POINTER, POINTER, POINTER, (ArgKind::Local, 8)];
    let got = received(&parameters, 4, |(out, sevens, send)| {
        let view = sevens.view(1..).unwrap();
        send(args![out, p4 = Local::<u32>::new(5), p2 = &view, p3 = Null, p1 = sevens]);
    });
    assert_eq!(got, [7, 77, 0, 32]);
}

#[test]
fn more_arguments_than_fit_on_the_stack() {
    let values = Vec::from_iter(0..100u8);
    let parameters = [vec![POINTER], vec![(ArgKind::Value, 1); values.len()]].concat();
    let got = received(&parameters, values.len(), |(out, _, send)| {
        let rest = values.iter().map(|value| value as &dyn Argument);
        send(&Vec::from_iter([&out as &dyn Argument].into_iter().chain(rest)));
    });
    assert_eq!(got, values);
}
