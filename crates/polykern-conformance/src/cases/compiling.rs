//! Sources, headers, defines and the compiler's log.

use std::fs;
use std::time::UNIX_EPOCH;

use polykern::{Diagnostic, ErrorKind, Grid, Module, Severity, Source, args};

use crate::check::{Check, Stop, ensure, equal, mentions, refused};
use crate::{Case, Fixture};

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("compiling/defines-headers-options", defines_headers_options),
        Case::new("compiling/files-as-saved", files_as_saved),
        Case::new("compiling/include-through-macro", include_through_macro),
        Case::new("compiling/header-that-appears", header_that_appears),
        Case::new("compiling/two-word-options", two_word_options),
        Case::new("compiling/odd-names", odd_names),
        Case::new("compiling/error-places", error_places),
        Case::new("compiling/missing-header", missing_header),
        Case::new("compiling/bad-option", bad_option),
        Case::new("compiling/other-language", other_language),
        Case::new("compiling/no-kernels", no_kernels),
    ]
}

/// What a module's kernel `answer` writes.
fn answer(t: &Fixture, module: &Module) -> Check<i32> {
    let out = t.queue.zeros::<i32>(1)?;
    t.launch(&module.kernel("answer")?, Grid::exact(1), args![&out])?;
    Ok(t.queue.download(&out)?[0])
}

/// Checks that a log names a place, as either family of compilers writes it.
#[track_caller]
fn points_to(log: &str, file: &str, line: u32) -> Check {
    let found =
        log.contains(&format!("{file}:{line}:")) || log.contains(&format!("{file}({line})"));
    ensure(found, format_args!("expected line {line} of {file} in {log:?}"))
}

fn defines_headers_options(t: &Fixture) -> Check {
    let text = "#include \"lib/outer.h\"
        #warning mind the gap
        KERNEL void answer(GLOBAL int* out) { *out = (SUM) * 1000 + TWICE(INNER) * 10 + RAW; }";
    let source = Source::portable("answer.pk", text)
        .header("lib/outer.h", "#include \"inner.h\"")
        .header("lib/inner.h", "#define INNER 21")
        .define("SUM", "1 + sizeof(\"a b\")")
        .define("TWICE(x)", "(2 * (x))")
        .option("-DRAW=3")
        // NVIDIA's OpenCL gives no warnings for a text that it has seen before.
        .define("UNSEEN", UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    let module = t.device.compile_with_cache(&source, None)?;
    equal(answer(t, &module)?, 5423)?;
    mentions(module.log(), &["mind the gap"])?;
    equal(module.log().lines().filter(|line| line.contains("answer.pk")).count(), 1)?;
    points_to(module.log(), "answer.pk", 2)?;
    let warnings = Diagnostic::from_log(module.log());
    let warning = warnings.iter().find(|it| it.message.contains("mind the gap"));
    equal(warning.map(|it| (it.severity, it.line)), Some((Severity::Warning, Some(2))))
}

/// Byte-order marks, CRLF, Latin-1, UTF-16 and a space in the path; then an edit to a nested header.
fn files_as_saved(t: &Fixture) -> Check {
    let folder = tempfile::Builder::new().prefix("my kernels ").tempdir()?;
    let (main, headers) = (folder.path().join("answer.pk"), folder.path().join("more headers"));
    fs::create_dir(&headers)?;
    let text = b"\xef\xbb\xbf#include <outer.h>\r\n// caf\xe9 \xff\r\n\
        KERNEL void answer(GLOBAL int* out) { *out = OUTER; }";
    fs::write(&main, text)?;
    let outer = "\u{feff}#include \"inner.h\"\r\n#define OUTER \\\r\n (100 + INNER)\r\n";
    fs::write(
        headers.join("outer.h"),
        Vec::from_iter(outer.encode_utf16().flat_map(u16::to_le_bytes)),
    )?;

    let source = Source::file(main)?.include_dir(&headers);
    for inner in [1, 2] {
        fs::write(headers.join("inner.h"), format!("\u{feff}#define INNER {inner}"))?;
        equal(answer(t, &t.device.compile(&source)?)?, 100 + inner)?;
    }
    Ok(())
}

/// A file with this text in a folder that drivers would split the name of.
fn in_awkward_folder(text: &str) -> Check<(tempfile::TempDir, Source)> {
    let folder = tempfile::Builder::new().prefix("Ann's kernels ").tempdir()?;
    let kernel = "KERNEL void answer(GLOBAL int* out) { *out = VALUE; }";
    fs::write(folder.path().join("answer.pk"), format!("{text}\n{kernel}"))?;
    let source = Source::file(folder.path().join("answer.pk"))?;
    Ok((folder, source))
}

fn include_through_macro(t: &Fixture) -> Check {
    let (folder, source) = in_awkward_folder("#define NAME \"value.h\"\n#include NAME")?;
    let header = folder.path().join("value.h");
    for value in [1, 2] {
        fs::write(&header, format!("#define VALUE {value}"))?;
        equal(answer(t, &t.device.compile(&source)?)?, value)?;
    }
    fs::write(&header, "#error in the header")?;
    refused(t.device.compile(&source), ErrorKind::Compile, &["in the header"])
}

fn header_that_appears(t: &Fixture) -> Check {
    let (folder, source) = in_awkward_folder(
        "#define NAME \"late.h\"\n#if __has_include(NAME)\n#define VALUE 2\n#else\n#define VALUE 1\n#endif",
    )?;
    equal(answer(t, &t.device.compile(&source)?)?, 1)?;
    fs::write(folder.path().join("late.h"), "")?;
    equal(answer(t, &t.device.compile(&source)?)?, 2)
}

fn two_word_options(t: &Fixture) -> Check {
    let folder = tempfile::Builder::new().prefix("my headers ").tempdir()?;
    fs::write(folder.path().join("c.h"), "#define THIRD 300")?;
    let text =
        "#include <c.h>\nKERNEL void answer(GLOBAL int* out) { *out = FIRST + SECOND + THIRD; }";
    let options =
        ["-D FIRST".into(), "-D SECOND=20".into(), format!("-I {}", folder.path().display())];
    let source = options
        .into_iter()
        .fold(Source::portable("answer.pk", text), |source, option: String| source.option(option));
    equal(answer(t, &t.device.compile(&source)?)?, 321)
}

/// A source's name goes into the text that the compiler reads, and into what it writes.
fn odd_names(t: &Fixture) -> Check {
    let text = "KERNEL void answer(GLOBAL int* out) { *out = 1; }";
    for name in ["why??/x.pk", "q\"d/x.pk"] {
        let kernel = t.device.compile(&Source::portable(name, text))?.kernel("answer")?;
        equal(kernel.info().to_string().as_str(), "answer(out: *mut i32)")?;
    }
    Ok(())
}

fn error_places(t: &Fixture) -> Check {
    let text = "#include \"inner.h\"\n\nKERNEL void broken(GLOBAL int* out) { *out = absent; }";
    let header = "\nDEVICE int helper() { return unheard_of; }";
    let source = Source::portable("broken.pk", text).header("inner.h", header).define("UNUSED", 1);
    let result = t.device.compile(&source);
    refused(result.clone(), ErrorKind::Compile, &["absent", "unheard_of"])?;
    let error = result.expect_err("it has been refused");
    for (file, line, column, name) in
        [("inner.h", 2, 30, "unheard_of"), ("broken.pk", 3, 46, "absent")]
    {
        points_to(&error.to_string(), file, line)?;
        let told = error.diagnostics().iter().find(|it| it.message.contains(name));
        let told =
            told.ok_or_else(|| Stop::fail(format!("no diagnostic about {name}: {error}")))?;
        equal((told.severity, told.file.as_deref()), (Severity::Error, Some(file)))?;
        equal((told.line, told.column.unwrap_or(column)), (Some(line), column))?;
    }
    Ok(())
}

fn missing_header(t: &Fixture) -> Check {
    let source = Source::portable("lonely.pk", "#include \"absent.h\"");
    refused(t.device.compile(&source), ErrorKind::Compile, &["lonely.pk", "absent.h"])
}

fn bad_option(t: &Fixture) -> Check {
    let source = Source::portable("plain.pk", "KERNEL void plain(GLOBAL int* out) { *out = 1; }");
    refused(
        t.device.compile(&source.clone().define("A", "1\n#error")),
        ErrorKind::Invalid,
        &["A"],
    )?;
    refused(t.device.compile(&source.option("--no-such-option")), ErrorKind::Compile, &["plain.pk"])
}

fn other_language(t: &Fixture) -> Check {
    for source in [
        Source::portable("other.pk", "KERNEL void other() {}"),
        Source::opencl("other.cl", "__kernel void other() {}"),
        Source::cuda("other.cu", "__global__ void other() {}"),
    ] {
        let compiled = t.device.compile(&source);
        if t.info().takes(source.language()) {
            equal(compiled?.kernels().len(), 1)?;
        } else {
            refused(compiled, ErrorKind::Unsupported, &[source.name(), "portable"])?;
        }
    }
    Ok(())
}

fn no_kernels(t: &Fixture) -> Check {
    let module = t.device.compile(&Source::portable("empty.pk", ""))?;
    equal(module.kernels().len(), 0)?;
    refused(module.kernel("main"), ErrorKind::NotFound, &["empty.pk", "it has none"])
}
