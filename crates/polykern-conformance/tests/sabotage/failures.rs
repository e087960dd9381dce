//! Each driver call of a whole workflow fails in turn.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use polykern::{Buffer, Device, Error, ErrorKind, Grid, Kernel, Queue, Result, Source, args};

use crate::wrapper::{Meddler, Wrapper};

const FIRST_CAUSE: &str = "the planted failure";
/// Also made to learn whether memory is free. With no answer, other memory is taken.
const POOL_QUESTION: &str = "record";

/// Fails the call with one number, and those after it if the driver stays broken.
#[derive(Debug)]
struct Failing {
    at: usize,
    kind: ErrorKind,
    stays_broken: bool,
    is_gpu: bool,
    /// Only this thread's calls are numbered, as those of polykern's own come at any time.
    thread: ThreadId,
    calls: Mutex<Vec<&'static str>>,
}

impl Failing {
    fn new(at: usize, kind: ErrorKind, stays_broken: bool, is_gpu: bool) -> Arc<Self> {
        let (thread, calls) = (thread::current().id(), Mutex::default());
        Arc::new(Self { at, kind, stays_broken, is_gpu, thread, calls })
    }
}

impl Meddler for Failing {
    fn poses_as_gpu(&self) -> bool {
        self.is_gpu
    }

    fn call(&self, name: &'static str) -> Result<()> {
        let mut calls = self.calls.lock().unwrap();
        let number = calls.len();
        let is_numbered = thread::current().id() == self.thread;
        calls.extend(is_numbered.then_some(name));
        // A wait that fails has met work that failed, which only a broken driver would not say.
        let is_wait = matches!(name, "finish" | "wait" | "is_complete");
        if number == self.at && is_numbered {
            let kind = if is_wait && !self.stays_broken { ErrorKind::Fault } else { self.kind };
            Err(Error::new(kind, FIRST_CAUSE))
        } else if number > self.at && self.stays_broken {
            Err(Error::new(self.kind, "a consequence"))
        } else {
            Ok(())
        }
    }
}

fn open(meddler: Arc<Failing>) -> Result<Device> {
    Device::from_backend(&Wrapper(meddler), 0).inspect(|device| device.set_cache(None))
}

fn compile_add(device: &Device) -> Result<Kernel> {
    let text = "KERNEL void add(GLOBAL uint* x, uint amount) { x[get_global_id(0)] += amount; }";
    device.compile(&Source::portable("add.pk", text))?.kernel("add")
}

const LEN: usize = 256;

fn add(queue: &Queue, kernel: &Kernel, values: &Buffer<u32>, amount: u32) -> Result<()> {
    // SAFETY: there is one work item for each element.
    unsafe { queue.launch(kernel, Grid::exact(values.len()), args![values, amount]) }
}

/// Ends with a wait, which reports what went wrong as the steps' objects were dropped.
fn workflow(device: &Device) -> Result<()> {
    steps(device).and_then(|()| device.synchronize())
}

/// Uses every part of the backend. Whatever it gets back as a success must be right.
fn steps(device: &Device) -> Result<()> {
    let (kernel, first, second) = (compile_add(device)?, device.queue(), device.new_queue()?);

    let whole = first.upload(&[1u32; 2 * LEN])?;
    let (values, copy) = (whole.view(LEN..)?, second.zeros::<u32>(LEN)?);
    add(&first, &kernel, &values, 1)?;
    add(&second, &kernel, &values, 1)?;
    first.copy(&values, &copy)?;
    first.flush()?;
    assert_eq!(second.download(&copy)?, [3; LEN]);

    // Large enough to be staged in several chunks. The other queue then gets its memory.
    let large = vec![7u8; 600 << 10];
    assert!(second.download(&first.upload(&large)?)? == large);
    drop(second.zeros::<u8>(large.len())?);

    let mut recorder = device.recorder();
    recorder.fill(&copy, 10)?;
    // SAFETY: as in `add`.
    let node = unsafe { recorder.launch(&kernel, Grid::exact(LEN), args![&copy, 1u32]) }?;
    let graph = recorder.finish()?;
    first.replay(&graph)?;
    // SAFETY: any amount will do.
    unsafe { graph.set_args(node, args![amount = 5u32]) }?;
    second.replay(&graph)?;

    let mut host = device.host_buffer::<u32>(LEN)?;
    let arrived = first.read_async(&copy, &mut host)?;
    second.wait_for(&arrived)?;
    second.write_async(&values, &host)?.wait()?;
    assert!(arrived.is_complete()?);
    assert_eq!(host.slice()?, [15; LEN]);

    first.time(|| add(&first, &kernel, &values, 1))?;
    let profiler = device.profiler()?;
    add(&second, &kernel, &values, 1)?;
    first.replay(&graph)?;
    assert_eq!(profiler.finish()?.spans().len(), 4, "a launch, a replay and its two steps");
    assert_eq!(first.download(&values)?, [17; LEN]);
    Ok(())
}

/// Fails each call in turn, and shows `check` the call's name, the device if it opened, and how the
/// workflow ended. Each time, all of the driver's objects must be released.
fn fail_each_call(
    kind: ErrorKind,
    stays_broken: bool,
    mut check: impl FnMut(&'static str, Option<&Device>, Result<()>),
) {
    let mut failed = BTreeSet::new();
    for is_gpu in [false, true] {
        for at in 0.. {
            let meddler = Failing::new(at, kind, stays_broken, is_gpu);
            let device = open(meddler.clone());
            let outcome = device.clone().and_then(|device| workflow(&device));
            let Some(call) = meddler.calls.lock().unwrap().get(at).copied() else {
                outcome.unwrap();
                break;
            };
            check(call, device.as_ref().ok(), outcome);
            drop(device);
            polykern::flush_drops();
            assert_eq!(Arc::strong_count(&meddler), 1, "a leak after call {at}, {call}");
            failed.insert(call);
        }
    }
    let expected = "open compile kernel new_queue allocate allocate_host view submit \
                    submit_with_event record wait_for flush finish timed wait is_complete span_since \
                    new_graph push instantiate update";
    for call in expected.split(' ') {
        assert!(failed.contains(call), "the workflow never calls {call}");
    }
}

#[track_caller]
fn assert_first_cause(outcome: Result<()>, call: &str) {
    let Err(error) = outcome else { panic!("the failure of {call} went unreported") };
    assert!(error.to_string().contains(FIRST_CAUSE), "{call}: {error}");
}

#[test]
fn a_driver_that_breaks_at_any_call_gives_an_error() {
    fail_each_call(ErrorKind::Driver, true, |call, _, outcome| assert!(outcome.is_err(), "{call}"));
}

#[test]
fn a_call_that_fails_once_is_reported_and_the_device_goes_on() {
    fail_each_call(ErrorKind::Driver, false, |call, device, outcome| {
        // A graph that the driver does not update is made again.
        if call == "update" {
            return outcome.unwrap();
        }
        if call == POOL_QUESTION && outcome.is_ok() {
            return;
        }
        assert_first_cause(outcome.clone(), call);
        if outcome.is_err_and(|error| error.kind() != ErrorKind::Fault) {
            device.map(workflow).transpose().expect(call);
        }
    });
}

#[test]
fn memory_that_runs_out_at_any_call_is_reported_or_found_in_the_pool() {
    fail_each_call(ErrorKind::OutOfMemory, false, |call, _, outcome| {
        if outcome.is_err()
            || !matches!(call, "allocate" | "allocate_host" | "update" | POOL_QUESTION)
        {
            assert_first_cause(outcome, call);
        }
    });
}

/// A driver can refuse the event, or the flush, of a transfer that it has already taken.
#[test]
fn a_transfer_that_fails_to_start_is_waited_for_while_its_slice_is_borrowed() {
    type Transfer = fn(&Queue, &Buffer<u8>, &mut [u8]) -> Result<()>;
    let transfers: [(&str, Transfer); 2] = [
        ("submit", |queue, buffer, values| queue.write(buffer, values)),
        ("submit_with_event", |queue, buffer, values| queue.read(buffer, values)),
    ];
    for (start, transfer) in transfers {
        let calls_with_failure = |at| {
            let meddler = Failing::new(at, ErrorKind::OutOfMemory, false, false);
            // Too long for the upload ring and too short for staging, so the driver gets the slice.
            let (queue, mut values) = (open(meddler.clone()).unwrap().queue(), vec![7u8; 1 << 20]);
            let outcome = transfer(&queue, &queue.zeros(values.len()).unwrap(), &mut values);
            (outcome, meddler.calls.lock().unwrap().clone())
        };
        let at = calls_with_failure(usize::MAX).1.iter().rposition(|&call| call == start);
        let (outcome, calls) = calls_with_failure(at.unwrap());
        assert_first_cause(outcome, start);
        assert!(calls.ends_with(&[start, "finish"]), "{calls:?}");
    }
}

#[test]
fn after_a_fault_at_any_call_every_later_call_gives_the_first_cause() {
    let bystander = Device::best().unwrap();
    let (kernel, queue) = (compile_add(&bystander).unwrap(), bystander.queue());

    fail_each_call(ErrorKind::Fault, true, |call, device, outcome| {
        assert_first_cause(outcome, call);
        if let Some(device) = device {
            for later in [
                compile_add(device).map(drop),
                device.new_queue().map(drop),
                device.host_buffer::<u8>(1).map(drop),
                device.profiler().map(drop),
                device.synchronize(),
                device.queue().upload(&[1u8]).map(drop),
                device.queue().zeros::<u32>(LEN).map(drop),
                device.queue().record().map(drop),
                device.queue().time(|| Ok(())).map(drop),
                device.queue().flush(),
                device.queue().finish(),
            ] {
                assert_eq!(later.as_ref().map_err(Error::kind), Err(ErrorKind::Fault), "{call}");
                assert_first_cause(later, call);
            }
        }
        let values = queue.zeros(LEN).unwrap();
        add(&queue, &kernel, &values, 2).unwrap();
        assert_eq!(queue.download(&values).unwrap(), [2; LEN]);
    });
}
