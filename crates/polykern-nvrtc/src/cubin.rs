//! Reads the kernels and globals of a cubin.

use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SymbolKind};
use polykern_core::{AddressSpace, Interface, KernelInfo};

use crate::names;

/// The machine number of a cubin.
pub(crate) const EM_CUDA: u16 = 190;
/// The bit in a symbol's `st_other` that marks a kernel.
const ENTRY: u8 = 0x10;

// A kernel's `.nv.info` section is a list of records: a format, an attribute, and two bytes that
// are the value or, in the sized format, the length of the value that follows.
const SIZED: u8 = 0x04;
const MOST_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const PARAMETER: u8 = 0x17;
const PARAMETER_BYTES: u8 = 0x19;
/// Takes the place of `PARAMETER` in a kernel with more than 4 KiB of them.
const LARGE_PARAMETER: u8 = 0x45;

/// `None` if the code is no cubin, or one whose records are not understood.
pub(crate) fn interface(code: &[u8]) -> Option<Interface> {
    let file = ElfFile64::<Endianness>::parse(code).ok()?;
    if file.elf_header().e_machine(file.endian()).0 != EM_CUDA {
        return None;
    }
    let records: std::collections::HashMap<_, _> = (file.sections())
        .filter_map(|it| Some((it.name().ok()?.strip_prefix(".nv.info.")?, it.data().ok()?)))
        .collect();
    let mut interface = Interface::default();
    for symbol in file.symbols() {
        let Some(section) = symbol.section_index() else { continue };
        let name = symbol.name().ok()?;
        if symbol.kind() == SymbolKind::Text && symbol.elf_symbol().st_other.0 & ENTRY != 0 {
            interface.kernels.push(kernel(name, records.get(name)?)?);
        } else if symbol.size() > 0 {
            let space = match file.section_by_index(section).ok()?.name().ok()? {
                ".nv.constant3" => AddressSpace::Constant,
                ".nv.global" | ".nv.global.init" => AddressSpace::Global,
                _ => continue,
            };
            interface.globals.extend(names::global(name, symbol.size().try_into().ok()?, space));
        }
    }
    Some(interface)
}

fn kernel(symbol: &str, mut records: &[u8]) -> Option<KernelInfo> {
    let mut parameters = Vec::new();
    let (mut most, mut required, mut total) = (None, None, 0);
    while let Some((&[format, attribute, low, high], rest)) = records.split_first_chunk() {
        let short = usize::from(u16::from_le_bytes([low, high]));
        let value;
        (value, records) = rest.split_at_checked(if format == SIZED { short } else { 0 })?;
        let words = value.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word) as usize);
        match (attribute, &words.collect::<Vec<_>>()[..]) {
            (PARAMETER, &[_, place, flags]) => parameters.push((place >> 16, flags >> 18)),
            (LARGE_PARAMETER, &[_, place, size]) => parameters.push((place >> 16, size & 0xffff)),
            (PARAMETER_BYTES, _) => total = short,
            (MOST_THREADS, &[x, y, z]) => most = x.checked_mul(y)?.checked_mul(z),
            (REQUIRED_THREADS, &[x, y, z]) => required = Some([x, y, z]),
            _ => {}
        }
    }
    // The format is not published, so the offsets and sizes must add up before they are believed.
    parameters.sort_unstable();
    if parameters.last().map_or(0, |(offset, size)| offset + size) != total {
        return None;
    }
    let sizes: Vec<_> = parameters.iter().map(|&(_, size)| size).collect();
    let mut kernel = names::kernel_from_sizes(symbol, &sizes);
    kernel.attributes.extend(most.map(|most| format!("launch_bounds({most})")));
    kernel.required_group_size = required;
    Some(kernel)
}
