//! Finds the device code in what nvcc wrote. The driver is never told how long code is, so code
//! that is cut short is refused here.

use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectSection};
use polykern_core::{Interface, Result, bail, error};
use polykern_lang::GRID_MARK;

use crate::ptx::Ptx;
use crate::{Target, cubin};

const FATBIN_MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
/// The kind of a fatbin's entry that holds a cubin.
const MACHINE_CODE: usize = 2;

/// Code in a form that the driver loads.
#[derive(Clone, Copy, Debug)]
pub enum Image<'a> {
    /// Assembly text, which the driver compiles.
    Ptx(&'a [u8]),
    /// Machine code for one architecture.
    Cubin(&'a [u8]),
    /// Either, for several architectures.
    Fatbin(&'a [u8]),
}

impl<'a> Image<'a> {
    /// Takes PTX, a cubin, a fatbin or an object file.
    ///
    /// # Errors
    ///
    /// `Invalid` if the code is none of these or is cut short. `Unsupported` if it is not linked,
    /// or is that of several files.
    pub fn find(code: &'a [u8]) -> Result<Self> {
        if code.starts_with(&FATBIN_MAGIC) {
            return Self::fatbin(code);
        }
        // Editors add a byte-order mark, which the driver does not expect.
        let text = code.strip_prefix(b"\xef\xbb\xbf").unwrap_or(code);
        match object::FileKind::parse(code) {
            Ok(_) if code.get(18..20) == Some(&cubin::EM_CUDA.to_le_bytes()) => Self::cubin(code),
            Ok(_) => Self::in_object(code),
            Err(_) if Ptx::is_ptx(&String::from_utf8_lossy(text)) => Ok(Self::Ptx(text)),
            Err(_) => bail!(Invalid, "expected PTX, a cubin, a fatbin or an object file from nvcc"),
        }
    }

    /// What to hand to the driver.
    pub fn bytes(self) -> &'a [u8] {
        let (Self::Ptx(bytes) | Self::Cubin(bytes) | Self::Fatbin(bytes)) = self;
        bytes
    }

    /// What the code that `card` will run tells about itself. Compressed code tells nothing.
    pub fn interface(self, card: Target) -> Option<Interface> {
        let mut interface = self.symbols(card)?;
        if interface.globals.extract_if(.., |it| it.symbol == GRID_MARK).count() > 0 {
            interface.kernels.iter_mut().for_each(|it| it.takes_grid = it.args.pop().is_some());
        }
        Some(interface)
    }

    fn symbols(self, card: Target) -> Option<Interface> {
        match self {
            Self::Ptx(text) => Some(Ptx::parse(&String::from_utf8_lossy(text))?.interface()),
            Self::Cubin(code) => cubin::interface(code),
            Self::Fatbin(code) => {
                let ranked = cubins(code)?.into_iter().filter_map(|(architecture, code)| {
                    Some((card.rank(Target::parse(&format!("sm_{architecture}"))?)?, code))
                });
                cubin::interface(ranked.max_by_key(|&(rank, _)| rank)?.1)
            }
        }
    }

    fn cubin(code: &'a [u8]) -> Result<Self> {
        let is_whole = ElfFile64::<Endianness>::parse(code).is_ok_and(|file| {
            let mut segments = file.elf_program_headers().iter();
            segments.all(|segment| segment.data(file.endian(), code).is_ok())
        });
        if !is_whole {
            bail!(Invalid, "the cubin is damaged or cut short");
        }
        Ok(Self::Cubin(code))
    }

    fn fatbin(code: &'a [u8]) -> Result<Self> {
        let length = fatbin_length(code).filter(|&length| length <= code.len());
        let (fatbin, rest) =
            code.split_at(length.ok_or_else(|| error!(Invalid, "the fatbin is cut short"))?);
        if rest.iter().any(|&byte| byte != 0) {
            bail!(Unsupported, "this is the code of several files: load their objects one by one");
        }
        Ok(Self::Fatbin(fatbin))
    }

    fn in_object(code: &'a [u8]) -> Result<Self> {
        let damaged =
            |cause| error!(Invalid, "the object file is damaged or cut short").caused_by(cause);
        let file = object::File::parse(code).map_err(damaged)?;
        // Windows keeps eight letters of a section's name.
        let section =
            |name: &str| file.section_by_name(name).or_else(|| file.section_by_name(&name[..8]));
        match section(".nv_fatbin") {
            Some(section) => Self::fatbin(section.data().map_err(damaged)?),
            None if section("__nv_relfatbin").is_some() => bail!(
                Unsupported,
                "the object file's device code is not linked: compile it without -rdc=true or -dc, \
                 or load the output of `nvcc -dlink -fatbin`"
            ),
            None => bail!(Invalid, "the object file holds no CUDA device code"),
        }
    }
}

/// The little-endian number of `size` bytes at `offset`.
fn field(bytes: &[u8], offset: usize, size: usize) -> Option<usize> {
    let bytes = bytes.get(offset..offset + size)?;
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)).try_into().ok()
}

/// A fatbin's header holds its own length at 6, and that of the entries at 8.
fn fatbin_length(fatbin: &[u8]) -> Option<usize> {
    field(fatbin, 6, 2)?.checked_add(field(fatbin, 8, 8)?)
}

/// The architecture and the code of each cubin. An entry's header holds its kind at 0, its own
/// length at 4, that of the code at 8, and the architecture at 28.
fn cubins(fatbin: &[u8]) -> Option<Vec<(usize, &[u8])>> {
    let mut rest = fatbin.get(field(fatbin, 6, 2)?..)?;
    let mut cubins = Vec::new();
    while !rest.is_empty() {
        let (header, after) = rest.split_at_checked(field(rest, 4, 4)?)?;
        let code;
        (code, rest) = after.split_at_checked(field(header, 8, 8)?)?;
        if field(header, 0, 2)? == MACHINE_CODE {
            cubins.push((field(header, 28, 4)?, code));
        }
    }
    Some(cubins)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// nvcc's output, which the conformance suite runs.
    fn sample(name: &str) -> Vec<u8> {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../polykern-conformance/kernels/nvcc");
        std::fs::read(format!("{folder}/{name}")).unwrap()
    }

    fn names(code: &[u8], card: u32) -> Option<String> {
        let interface = Image::find(code).unwrap().interface(Target::for_device(card, 13000))?;
        let mut names: Vec<_> = interface.kernels.iter().map(ToString::to_string).collect();
        names.sort();
        names.extend(interface.globals.into_iter().map(|global| global.name));
        Some(names.join("; "))
    }

    #[test]
    fn each_form_tells_what_it_can() {
        let all = "fill(_: 8 bytes, _: 4 bytes); ns::scale(_: *mut f32, _: f32); offset";
        let [object, ptx] = ["sample.o", "sample.ptx"].map(sample);
        assert_eq!(names(&object, 90).unwrap(), all);
        assert_eq!(names(&object, 86).unwrap(), all);
        assert_eq!(names(&object, 120), None);
        assert_eq!(names(&sample("compressed.fatbin"), 90), None);
        assert_eq!(names(&ptx, 120).unwrap(), all);
        assert_eq!(names(&[b"\xef\xbb\xbf", &ptx[..]].concat(), 120).unwrap(), all);
    }

    #[test]
    fn code_that_is_cut_short_is_refused() {
        let object = sample("sample.o");
        let fatbin = Image::find(&object).unwrap().bytes();
        for code in [&object, fatbin, cubins(fatbin).unwrap()[0].1] {
            Image::find(code).unwrap();
            for length in 0..code.len() {
                assert!(Image::find(&code[..length]).is_err(), "{length} of {}", code.len());
            }
        }
    }

    #[test]
    fn damage_is_no_panic() {
        let mut fatbin = Image::find(&sample("sample.o")).unwrap().bytes().to_vec();
        for index in (0..128).chain((128..fatbin.len()).step_by(7)) {
            fatbin[index] ^= 0xff;
            let _ = Image::find(&fatbin).map(|it| it.interface(Target::for_device(90, 13000)));
            fatbin[index] ^= 0xff;
        }
    }

    #[test]
    fn other_files_are_refused_by_name() {
        let renamed = |old: &[u8], new: &[u8]| {
            let mut object = sample("sample.o");
            let at = object.windows(old.len()).position(|window| window == old).unwrap();
            object[at..][..new.len()].copy_from_slice(new);
            object
        };
        for (code, cause) in [
            (sample("sample.cu"), "expected PTX"),
            (sample("unlinked.o"), "-rdc=true"),
            (sample("compressed.fatbin").repeat(2), "several files"),
            (renamed(b".nv_fatbin\0", b".other"), "no CUDA device code"),
        ] {
            let error = Image::find(&code).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
