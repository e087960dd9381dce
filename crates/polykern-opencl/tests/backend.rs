//! What only this backend does. The conformance suite covers what all backends share.

use std::ptr::NonNull;

use polykern_core::{
    ArgKind, ArgValue, Backend, Buffer, Command, Device, ErrorKind, Kernel, Launch, Module, Queue,
    Result, Unit,
};
use polykern_opencl::OpenClBackend;

fn devices() -> Vec<Box<dyn Device>> {
    let count = OpenClBackend.devices().unwrap().len();
    assert!(count > 0);
    (0..count).map(|index| OpenClBackend.open(index).unwrap()).collect()
}

fn unit(text: &str) -> Unit {
    let mut unit = Unit::default();
    unit.name = "test.cl".into();
    unit.text = text.into();
    unit
}

fn signatures(module: &dyn Module) -> Vec<String> {
    module.interface().kernels.iter().map(ToString::to_string).collect()
}

const STORE: &str = "typedef uint word; kernel void store(global word* out, word x) { *out = x; }";

fn store(queue: &dyn Queue, kernel: &dyn Kernel, buffer: &dyn Buffer, value: u32) -> Result<u32> {
    let bytes = value.to_ne_bytes();
    let args = [ArgValue::Buffer(buffer), ArgValue::Bytes(&bytes)];
    let mut result = [0u8; 4];
    let host = NonNull::from(&mut result[..]);
    // SAFETY: the kernel writes one word, and the read is waited for.
    unsafe {
        queue.submit(&Command::Launch(Launch::new(kernel, [1; 3], [1; 3], &args)))?;
        queue.submit_with_event(&Command::Read { buffer, offset: 0, host })?.wait()?;
    }
    Ok(u32::from_ne_bytes(result))
}

fn allocate(device: &dyn Device, size: usize) -> Box<dyn Buffer> {
    assert!((1..=device.info().max_allocation).contains(&(size as u64)));
    // SAFETY: the size has just been checked.
    unsafe { device.allocate(size) }.unwrap()
}

#[test]
fn typedefs_and_structs_resolve() {
    let text = "
        typedef float real; typedef real again; typedef uchar16 bytes; typedef half narrow;
        typedef struct { char c; float4 v[20]; } Big; struct Tag { int i[3]; }; enum Mode { A = -1 };
        kernel void k(global const again* a, bytes b, Big c, local struct Tag* d, enum Mode e,
                      global narrow* f) {}
        #define again int";
    for device in devices() {
        let module = device.compile(&unit(text)).unwrap();
        let expected = "k(a: *const f32, b: u8x16, c: Big, d: local Tag, e: i32, f: *mut f16)";
        assert_eq!(signatures(&*module), [expected], "{}", module.log());
        let args = &module.interface().kernels[0].args;
        let sizes: Vec<_> = args.iter().filter_map(|arg| arg.element_size).collect();
        assert_eq!(sizes, [4, 16, 336, 12, 4, 2]);
    }
}

#[test]
fn the_probes_draw_no_warning() {
    let mut unit = unit("typedef enum { A } Mode; kernel void k(global Mode* m) { *m = A; }");
    unit.options.push("-Werror".into());
    for device in devices() {
        assert_eq!(signatures(&*device.compile(&unit).unwrap()), ["k(m: *mut i32)"]);
    }
}

#[test]
fn a_type_that_does_not_resolve_costs_only_its_own_check() {
    let text = "struct Opaque; typedef int word; kernel void k(global struct Opaque* a, word b) {}";
    for device in devices() {
        let module = device.compile(&unit(text)).unwrap();
        assert_eq!(signatures(&*module), ["k(a: *mut unknown, b: i32)"]);
        assert!(
            module.log().contains("cannot resolve the type `struct Opaque`"),
            "{}",
            module.log()
        );
    }
}

#[test]
fn a_log_names_the_users_file_only() {
    let text = "#define BAD missing\nkernel void k(global int* p) {\n*p = BAD; }";
    for device in devices() {
        let error = device.compile(&unit(text)).unwrap_err();
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Compile);
        assert!(message.contains("test.cl:3:6: error"), "{message}");
        assert_eq!(message.matches("undeclared").count(), 1, "{message}");
        assert!(!message.contains('/'), "{message}");
    }
}

#[test]
fn a_binary_loads_with_and_without_its_interface() {
    for device in devices() {
        let (queue, buffer) = (device.new_queue().unwrap(), allocate(&*device, 4));
        let stored = device.compile(&unit(STORE)).unwrap().binary().unwrap();
        let mut bare = stored.clone();
        bare.interface = None;
        // SAFETY: the driver has just made this code.
        let [stored, bare] = [stored, bare].map(|binary| unsafe { device.load(binary) }.unwrap());
        assert_eq!(signatures(&*stored), ["store(out: *mut u32, x: u32)"]);
        let kinds: Vec<_> = bare.interface().kernels[0].args.iter().map(|arg| arg.kind).collect();
        assert!(kinds == [ArgKind::Pointer, ArgKind::Value] || kinds == [ArgKind::Unknown; 2]);
        for (value, module) in [(1, stored), (2, bare)] {
            assert_eq!(
                store(&*queue, &*module.kernel(0).unwrap(), &*buffer, value).unwrap(),
                value
            );
        }
    }
}

#[test]
fn a_new_buffer_at_an_old_address_is_bound_again() {
    for device in devices() {
        let queue = device.new_queue().unwrap();
        let kernel = device.compile(&unit(STORE)).unwrap().kernel(0).unwrap();
        for round in 0..64 {
            let buffer = allocate(&*device, 4 << (round % 8));
            assert_eq!(store(&*queue, &*kernel, &*buffer, round / 2).unwrap(), round / 2);
        }
    }
}

#[test]
fn host_memory_is_aligned_and_transfers() {
    for device in devices() {
        let (queue, buffer) = (device.new_queue().unwrap(), allocate(&*device, 100));
        // SAFETY: the size is not zero.
        let memory = unsafe { device.allocate_host(100) }.unwrap();
        assert_eq!(memory.as_ptr().addr().get() % 64, 0);
        let (buffer, host) = (&*buffer, NonNull::slice_from_raw_parts(memory.as_ptr(), 100));
        // SAFETY: both have 100 bytes, and the read is waited for.
        unsafe {
            queue.submit(&Command::Fill { buffer, offset: 0, size: 100, pattern: &[7] }).unwrap();
            queue.submit(&Command::Read { buffer, offset: 0, host }).unwrap();
            queue.finish().unwrap();
            assert_eq!(host.as_ref(), [7; 100]);
        }
    }
}
