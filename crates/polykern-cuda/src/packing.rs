//! A launch's arguments as the driver takes them: a pointer to each one's bytes.

use std::ffi::c_void;
use std::ptr;

use polykern_core::{ArgValue, Buffer, Launch, Result, error};
use smallvec::SmallVec;

use crate::image;
use crate::sys::CUdeviceptr;

/// One item for each argument.
type List<T> = SmallVec<[T; 64]>;

/// Calls `submit` with the pointers, which hold until it returns, and the bytes of local memory.
/// `sizes` are the bytes that the driver reads for each parameter.
#[inline(always)]
pub(crate) fn pack<'a, T>(
    launch: &Launch<'a>,
    sizes: &[Option<usize>],
    address: impl Fn(&'a dyn Buffer) -> &'a CUdeviceptr,
    submit: impl FnOnce(&mut [*const c_void], usize) -> Result<T>,
) -> Result<T> {
    let (mut pointers, mut offsets, mut has_gaps) = (List::new(), List::new(), false);
    pointers.extend(launch.args.iter().map(|value| match *value {
        ArgValue::Bytes(bytes) => bytes.as_ptr().cast(),
        ArgValue::Buffer(buffer) => ptr::from_ref(address(buffer)).cast(),
        _ => {
            has_gaps = true;
            ptr::null()
        }
    }));
    let local_memory = match has_gaps {
        true => fill_gaps(launch, sizes, &mut pointers, &mut offsets)?,
        false => launch.unnamed_local_memory,
    };
    // The driver reads no more pointers than the kernel has parameters.
    pointers.push(ptr::from_ref(&launch.origin).cast());
    submit(&mut pointers, local_memory)
}

/// Points to the arguments that are neither values nor buffers, and sums up the local memory.
/// Each piece of that is passed as its offset into the kernel's one dynamic array.
#[inline(never)]
fn fill_gaps(
    launch: &Launch<'_>,
    sizes: &[Option<usize>],
    pointers: &mut [*const c_void],
    offsets: &mut List<u32>,
) -> Result<usize> {
    static NULL: CUdeviceptr = 0;

    offsets.resize(pointers.len(), 0);
    let mut local_memory = launch.unnamed_local_memory;
    for (index, (value, offset)) in launch.args.iter().zip(offsets).enumerate() {
        pointers[index] = match *value {
            ArgValue::Bytes(_) | ArgValue::Buffer(_) => continue,
            ArgValue::Null => ptr::from_ref(&NULL).cast(),
            ArgValue::Local(bytes) if sizes[index] == Some(size_of::<u32>()) => {
                *offset = local_memory as u32;
                local_memory += bytes;
                ptr::from_ref(offset).cast()
            }
            _ => image::argument(value, sizes[index]).ok_or_else(|| {
                error!(Argument, "argument {} does not suit its parameter", index + 1)
                    .with_argument(index, None)
            })?,
        };
    }
    Ok(local_memory)
}

#[cfg(test)]
mod tests {
    use polykern_core::{Kernel, KernelLimits, downcast};

    use super::*;

    #[derive(Debug)]
    struct Object(CUdeviceptr, KernelLimits);

    impl Buffer for Object {
        unsafe fn view(&self, _offset: usize, _size: usize) -> Result<Box<dyn Buffer>> {
            Err(error!(Unsupported, "it has no memory"))
        }
    }

    impl Kernel for Object {
        fn limits(&self) -> &KernelLimits {
            &self.1
        }
    }

    #[test]
    fn the_driver_reads_each_argument_from_the_stack_or_the_heap() {
        let object = Object(0x0102_0304_0506_0708, KernelLimits::default());
        let round = [ArgValue::Bytes(&[9, 8, 7]), ArgValue::Buffer(&object), ArgValue::Null];
        for rounds in [1, 30] {
            let args = [&round[..], &[ArgValue::Local(16)]].concat().repeat(rounds);
            let sizes = [3, 8, 8, 4].repeat(rounds);
            let mut launch = Launch::new(&object, [1; 3], [1; 3], &args);
            launch.unnamed_local_memory = 32;
            let read = |pointers: &mut [*const c_void], local_memory| {
                // SAFETY: this is what the driver does.
                let bytes = |(&at, &size): (&*const c_void, _)| unsafe {
                    std::slice::from_raw_parts(at.cast::<u8>(), size).to_vec()
                };
                Ok((pointers.iter().zip(&sizes).flat_map(bytes).collect::<Vec<_>>(), local_memory))
            };
            let known = Vec::from_iter(sizes.iter().copied().map(Some));
            let got = pack(&launch, &known, |it| &downcast::<Object>(it).unwrap().0, read).unwrap();

            let expected = (0..rounds as u32).flat_map(|round| {
                let offset = (32 + 16 * round).to_ne_bytes();
                [&[9, 8, 7][..], &object.0.to_ne_bytes(), &[0; 8], &offset].concat()
            });
            assert_eq!(got, (expected.collect(), 32 + 16 * rounds));
        }
    }
}
