//! Where safe forms come from, and which kernels have none.

use std::fs;

use polykern::{
    Cache, Compiler, ErrorKind, Grid, Language, Origin, PrebuiltWriter, Problem, Source, args,
};

use super::{Cases, SAFE, add, caught};
use crate::Fixture;
use crate::check::{Check, Stop, ensure, equal, refused};

pub(super) const CASES: Cases = &[
    ("described", described),
    ("every-form", every_form),
    ("jumps-ahead-of-a-barrier", jumps_ahead_of_a_barrier),
    ("edited-header", edited_header),
    ("assertion", assertion),
    ("refused", refusals),
    ("prebuilt", prebuilt),
];

fn described(t: &Fixture) -> Check {
    let add = t.kernel(&SAFE, "add")?;
    let safety = add.safety()?;
    ensure(safety.checks.is_empty() && !safety.requirements.is_empty(), format!("{safety:?}"))?;
    let safety = add.with_all_checks().safety()?;
    ensure(!safety.checks.is_empty() && safety.requirements.is_empty(), format!("{safety:?}"))?;
    let checks = t.kernel(&SAFE, "gather")?.safety()?.checks;
    let checks =
        Vec::from_iter(checks.iter().map(|it| (it.problem, it.line, it.memory.as_deref())));
    equal(checks, [(Problem::Read, 8, Some("x"))])
}

/// Launches that each break another proof use up the forms that are made to measure.
fn every_form(t: &Fixture) -> Check {
    let text = "KERNEL void mark(GLOBAL uint* x, int a, int b, int c, int d, int e, int f) {
        x[a] = x[b] = x[c] = x[d] = x[e] = x[f] = 1;
    }";
    let mark = t.device.compile(&Source::portable("mark.pk", text))?.kernel("mark")?;
    for wrong in (0..6).chain(0..6) {
        let x = t.queue.zeros::<u32>(6)?;
        let [a, b, c, d, e, f] = [0, 1, 2, 3, 4, 5].map(|at| if at == wrong { -1 } else { at });
        t.queue.run(&mark, Grid::exact(1), args![&x, a, b, c, d, e, f])?;
        caught(t, t.queue.finish(), &["wrote `x[-1]`"])?;
        equal(t.queue.download(&x)?, [0, 1, 2, 3, 4, 5].map(|at| u32::from(at != wrong)))?;
    }
    let x = t.queue.zeros::<u32>(2)?;
    add(t, &t.queue, &x, 2)?;
    equal(t.queue.download(&x)?, [1, 1])
}

/// Work items that jump different ways meet again.
fn jumps_ahead_of_a_barrier(t: &Fixture) -> Check {
    // Each leaves in `sum` the square of `n`.
    let squares = [
        "uint k = 0; again: if (k < n) { sum += 2 * k++ + 1; goto again; }",
        "if (n == 1) goto inside; if (n > 1) { sum = n * n - 1; inside: sum++; }",
        "int k = (n + 1) / 2; if (n) switch (n % 2) { case 0: do { sum += n; case 1: sum += n; } while (--k); }",
    ];
    for square in squares {
        let text = format!(
            "__kernel void mirror(__global uint* out) {{
                __local uint sums[40];
                uint own = get_local_id(0), total = 0, round = 0;
            next:;
                uint n = (own + round) % 7, sum = 0;
                {square}
                sums[own] = sum;
                barrier(CLK_LOCAL_MEM_FENCE);
                total += sums[39 - own];
                barrier(CLK_LOCAL_MEM_FENCE);
                if (++round < 2) goto next;
                out[get_global_id(0)] = total;
            }}"
        );
        let mirror = t.device.compile(&Source::opencl("mirror.cl", text))?.kernel("mirror")?;
        let (out, grid) = (t.queue.zeros::<u32>(120)?, Grid::groups(3, 40));
        t.queue.run(&mirror, grid, args![&out])?;
        let total = |id: u32| (0..2).map(|round| ((39 - id % 40 + round) % 7).pow(2)).sum::<u32>();
        equal(t.queue.download(&out)?, Vec::from_iter((0..120).map(total)))?;
    }
    Ok(())
}

/// A safe form is compiled late, but of the text that its module was, cached or not.
fn edited_header(t: &Fixture) -> Check {
    let folder = tempfile::tempdir()?;
    let (file, header) = (folder.path().join("set.cl"), folder.path().join("value.h"));
    fs::write(&file, "#include \"value.h\"\n__kernel void set(__global int* x) { *x = VALUE; }")?;
    fs::write(&header, "#define VALUE 1")?;
    let (source, cache) = (Source::file(&file)?, Cache::at(folder.path().join("cache")));
    let compile = || t.device.compile_with_cache(&source, Some(&cache));
    let modules = [compile()?, compile()?];
    let unchecked = cache.usage()?.entries;
    ensure(unchecked <= 1, "a safe form was compiled before any launch needed it")?;

    fs::write(&header, "#define VALUE 2")?;
    let edited = compile()?;
    fs::remove_file(&header)?;
    for (module, expected) in modules.iter().zip([1, 1]).chain([(&edited, 2)]) {
        let x = t.queue.zeros::<i32>(1)?;
        t.queue.run(&module.kernel("set")?, Grid::exact(1), args![&x])?;
        equal(t.queue.download(&x)?, [expected])?;
    }
    equal(cache.usage()?.entries, 4 * unchecked)
}

fn assertion(t: &Fixture) -> Check {
    let text =
        "__kernel void set(__global int* x, int value) {\n assert(value > 0);\n *x = value;\n}";
    let set = t.device.compile(&Source::opencl("set.cl", text))?.kernel("set")?;
    let x = t.queue.zeros::<i32>(1)?;
    t.launch(&set, Grid::exact(1), args![&x, -1])?;
    equal(t.queue.download(&x)?, [-1])?;
    t.queue.run(&set, Grid::exact(1), args![&x, -2])?;
    caught(t, t.queue.finish(), &["kernel `set` failed an assertion", "set.cl:2:"])
}

fn refusals(t: &Fixture) -> Check {
    let (x, one) = (t.queue.zeros::<u32>(1)?, Grid::exact(1));
    let wild = t.kernel(&SAFE, "wild")?;
    let parts = ["`wild`", "safe.cl:36", "`launch`"];
    refused(t.queue.run(&wild, one, args![&x, 0u64, 0i64]), ErrorKind::Unsupported, &parts)?;
    refused(
        t.device.recorder().run(&wild, one, args![&x, 0u64, 0i64]),
        ErrorKind::Unsupported,
        &parts,
    )?;

    let native =
        "#if defined(PK_CUDA) || defined(PK_OPENCL)\n#ifdef __clang_major__\n#endif\n#endif
        KERNEL void set(GLOBAL uint* x) { *x = 1; }";
    let mut sources = Vec::new();
    if !t.info().has(polykern::Capability::MachineCode) {
        sources.push((Source::portable("set.pk", native), "native code"));
    }
    if t.info().takes(Language::Cuda) {
        let text = "__global__ void set(unsigned* x) { *x = 1; }";
        sources.push((Source::cuda("set.cu", text), "set.cu is CUDA C++"));
    }
    for (source, reason) in sources {
        let set = t.device.compile(&source)?.kernel("set")?;
        let parts = ["kernel `set` cannot run safely", reason, "`launch`"];
        refused(t.queue.run(&set, one, args![&x]), ErrorKind::Unsupported, &parts)?;
    }

    // SAFETY: this device has just made the binary.
    let loaded = unsafe { t.device.load("safe", t.module(&SAFE)?.binary()?) }?.kernel("add")?;
    let run = t.queue.run(&loaded, one, args![&x, 1u32, 1u32]);
    refused(run, ErrorKind::Unsupported, &["kernel `add`", "loaded as a binary"])?;
    equal(t.queue.download(&x)?, [0])
}

fn prebuilt(t: &Fixture) -> Check {
    let target = t.info().architecture.as_deref().filter(|_| t.info().takes(Language::Cuda));
    let compiler = Compiler::for_target(target.ok_or_else(|| Stop::skip(Language::Cuda))?)?;
    let (writer, folder) = (PrebuiltWriter::default(), tempfile::tempdir()?);
    compiler.prebuild(&SAFE.source(), &writer)?;
    // Whatever is compiled from here on shows in this cache.
    let cache = Cache::at(&folder);
    t.device.set_cache(Some(cache.clone()));
    // SAFETY: the compiler has just made it.
    let module = unsafe { t.device.load_prebuilt(&writer.finish()?, &SAFE.source()) }?;
    let (add, x) = (module.kernel("add")?, t.queue.zeros::<u32>(2)?);
    t.queue.run(&add, Grid::cover(2), args![&x, 1u32, 2u32])?;
    t.queue.run(&add, Grid::cover(3), args![&x, 1u32, 3u32])?;
    caught(t, t.queue.finish(), &["`x[2]`, but `x` has 2 elements", "safe.cl:3:"])?;
    equal(t.queue.download(&x)?, [2, 2])?;
    refused(module.kernel("wild")?.safety(), ErrorKind::Unsupported, &["safe.cl:36"])?;
    equal((module.origin(), cache.usage()?.entries), (Origin::Prebuilt, 0))
}
