//! The disk cache changes nothing but the time that a compile takes.

use std::fs;
use std::path::PathBuf;

use polykern::{Cache, Capability, ErrorKind, Grid, Module, Origin, Source, args};
use polykern_formats::CacheKey;
use tempfile::TempDir;

use crate::check::{Check, Stop, equal, refused};
use crate::{Case, Fixture};

const KERNEL: &str = "#include \"outer.h\"
    KERNEL void put(GLOBAL real* y, real a) { *y = a * FACTOR; }";

pub(super) fn cases() -> Vec<Case> {
    let damaging = |name, check: fn(&Fixture) -> Check| {
        Case::new(name, check).provoking_warnings().needs(Capability::StoredBinaries)
    };
    vec![
        Case::new("cache/same-checks-cold-and-warm", same_checks_cold_and_warm),
        Case::new("cache/nested-header-edited", nested_header_edited),
        damaging("cache/entry-cut-short", entry_cut_short),
        damaging("cache/entry-rejected-by-driver", entry_rejected_by_driver),
    ]
}

/// A kernel with two levels of headers, and a cache that is empty at first.
struct Workshop<'a> {
    t: &'a Fixture,
    folder: TempDir,
    cache: Cache,
}

impl<'a> Workshop<'a> {
    fn new(t: &'a Fixture) -> Check<Self> {
        let folder = tempfile::Builder::new().prefix("with space").tempdir()?;
        let shop = Self { t, cache: Cache::at(folder.path().join("cache")), folder };
        shop.write("outer.h", "#include \"inner.h\"\ntypedef float real;")?;
        shop.write("inner.h", "#define FACTOR 2")?;
        Ok(shop)
    }

    fn write(&self, name: &str, text: &str) -> Check {
        Ok(fs::write(self.folder.path().join(name), text)?)
    }

    /// Compiles, and checks where the code came from and what it multiplies by.
    fn expect(&self, origin: Origin, factor: f32) -> Check<Module> {
        let Self { t, folder, cache } = self;
        let origin =
            if t.info().has(Capability::StoredBinaries) { origin } else { Origin::Compiler };
        let source = Source::portable("put.pk", KERNEL).include_dir(folder);
        let module = t.device.compile_with_cache(&source, Some(cache))?;
        let y = t.queue.zeros::<f32>(1)?;
        t.launch(&module.kernel("put")?, Grid::exact(1), args![&y, 1.0f32])?;
        equal((module.origin(), t.queue.download(&y)?[0]), (origin, factor))?;
        Ok(module)
    }

    fn only_entry(&self) -> Check<PathBuf> {
        equal(self.cache.usage()?.entries, 1)?;
        let entry = fs::read_dir(self.cache.path())?.next();
        Ok(entry.ok_or_else(|| Stop::fail("no entry"))??.path())
    }

    fn expect_replacement(&self) -> Check {
        self.expect(Origin::Compiler, 2.0)?;
        self.expect(Origin::Cache, 2.0).map(drop)
    }
}

fn same_checks_cold_and_warm(t: &Fixture) -> Check {
    let shop = Workshop::new(t)?;
    let (cold, warm) = (shop.expect(Origin::Compiler, 2.0)?, shop.expect(Origin::Cache, 2.0)?);
    equal((warm.kernels(), warm.log()), (cold.kernels(), cold.log()))?;
    let y = t.queue.zeros::<f32>(1)?;
    [cold, warm].iter().try_for_each(|module| {
        let launched = t.launch(&module.kernel("put")?, Grid::exact(1), args![&y, 0.5f64]);
        refused(launched, ErrorKind::Argument, &["`put`", "`a`", "expected f32, got f64"])
    })
}

fn nested_header_edited(t: &Fixture) -> Check {
    let shop = Workshop::new(t)?;
    shop.expect(Origin::Compiler, 2.0)?;
    shop.write("inner.h", "#define FACTOR 3")?;
    shop.expect(Origin::Compiler, 3.0)?;
    shop.write("inner.h", "#define FACTOR 2")?;
    shop.expect(Origin::Cache, 2.0).map(drop)
}

fn entry_cut_short(t: &Fixture) -> Check {
    let shop = Workshop::new(t)?;
    shop.expect(Origin::Compiler, 2.0)?;
    let entry = fs::File::options().write(true).open(shop.only_entry()?)?;
    entry.set_len(entry.metadata()?.len() - 1)?;
    drop(entry);
    shop.expect_replacement()
}

fn entry_rejected_by_driver(t: &Fixture) -> Check {
    let shop = Workshop::new(t)?;
    let mut binary = shop.expect(Origin::Compiler, 2.0)?.binary()?;
    let entry = shop.only_entry()?;
    let key: CacheKey = entry.file_stem().unwrap_or_default().to_string_lossy().parse()?;
    binary.code = super::binaries::FROM_THE_FUTURE.into();
    fs::write(entry, key.encode(&binary))?;
    shop.expect_replacement()
}
