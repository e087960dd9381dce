//! Units against an independent reference: the system's C preprocessor on the original files.

use std::fs;
use std::path::Path;
use std::process::Command;

use polykern_core::{ErrorKind, Language, Unit};
use polykern_source::{Route, Source, language_of};
use tempfile::TempDir;

fn folder<N: AsRef<str>, T: AsRef<[u8]>>(files: &[(N, T)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("with space ").tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name.as_ref());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn source(folder: &Path, language: Language) -> Source {
    let names = ["main.cu", "main.cl"];
    let name = names.into_iter().find(|name| language_of(name) == Some(language)).unwrap();
    fs::copy(folder.join("main"), folder.join(name)).unwrap();
    Source::file(folder.join(name)).unwrap().include_dir(folder.join("inc"))
}

fn preprocess(file: &Path, options: &[String]) -> Result<String, String> {
    let mut cc = Command::new("cc");
    cc.args(["-E", "-P", "-w", "-xc", "-std=gnu2x", "-DHERE=__FILE_NAME__:__LINE__"]);
    let output = cc.args(options).arg(file).output().expect("the tests need a C compiler");
    let words =
        |bytes| String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ");
    if output.status.success() { Ok(words(&output.stdout)) } else { Err(words(&output.stderr)) }
}

/// Preprocesses a unit far from the files that it came from.
fn preprocess_unit(unit: &Unit) -> Result<String, String> {
    let mut files = vec![("unit", &unit.text)];
    files.extend(unit.headers.iter().map(|header| (header.name.as_str(), &header.text)));
    let dirs = unit.include_dirs.iter().map(|dir| format!("-I{}", dir.display()));
    preprocess(&folder(&files).path().join("unit"), &dirs.collect::<Vec<_>>())
}

/// With `FLAG` at 0 and 1, both languages give the tokens, files and lines of the original.
#[track_caller]
fn check<N: AsRef<str>, T: AsRef<[u8]>>(files: &[(N, T)]) {
    let folder = folder(files);
    for language in [Language::Cuda, Language::OpenCl] {
        for flag in [0, 1] {
            let source = source(folder.path(), language).define("FLAG", flag);
            let options = [format!("-DFLAG={flag}"), format!("-I{}/inc", folder.path().display())];
            let expected = preprocess(Path::new(source.name()), &options).unwrap();
            let unit = source.to_unit(language).unwrap();
            assert!(!expected.is_empty() && !unit.reads_files);
            assert_eq!(
                preprocess_unit(&unit),
                Ok(expected),
                "{language}, FLAG={flag}:\n{}",
                unit.text
            );
        }
    }
}

fn guarded(name: &str, body: &str) -> String {
    format!("// {name}\n#ifndef {name}_H\n#define {name}_H\n{body}\nHERE\n#endif // {name}\n")
}

#[test]
fn headers_are_found_beside_their_includer_then_in_include_folders() {
    check(&[
        (
            "main",
            "#include \"sub/a.h\"\nHERE\n#include <b.h>\n#include \"c.h\"\n#include <limits.h>\nINT_MAX",
        ),
        ("sub/a.h", "#include \"b.h\"\n#include \"../b.h\"\nHERE"),
        ("sub/b.h", "sub HERE"),
        ("b.h", "top HERE"),
        ("inc/b.h", "inc HERE"),
        ("inc/c.h", "\n\nHERE // ends in a backslash \\"),
    ]);
}

#[test]
fn only_real_directives_count() {
    for main in [
        "// #include \"a.h\"\nHERE",
        "/*\n#include \"a.h\"\n*/ HERE",
        "// continued \\\n#include \"a.h\"\nHERE",
        "#define X \\\n#include \"a.h\"\nHERE",
        "\"/*\"\n#include \"a.h\"\nHERE",
        "\"\\\"/*\" '\"' /*\n#include \"a.h\"\n*/ HERE",
        "1'000 /*\n#include \"a.h\"\n*/ HERE",
        "R\"x(\n#include \"a.h\"\n)\" )x\"\nHERE",
        "#if 0\ndon't\n#endif\n#include \"a.h\"\nHERE",
        "/* a\n */ # /* b */ inc\\\nlude /* c */ \"a.h\" /* d\n */\nHERE",
        "#include\"a.h\"// e\nHERE",
    ] {
        check(&[("main", main), ("a.h", "HERE\nHERE\n")]);
    }
}

#[test]
fn lines_stay_right_after_skipped_branches() {
    let main =
        "#if FLAG\n#include \"a.h\"\nHERE\n#elif 1\nHERE\n#include \"a.h\"\n#else\n#endif\nHERE";
    check(&[("main", main), ("a.h", "\n\n\nHERE\n")]);
    check(&[("main", "#line 70 \"made.in\"\n#include \"a.h\"\nHERE"), ("a.h", "HERE")]);
}

#[test]
fn a_header_first_met_in_a_skipped_branch_is_still_read() {
    let main = "#if FLAG\n#include \"a.h\"\n#endif\nHERE\n#include \"a.h\"\n#include \"./a.h\"";
    for header in [
        &guarded("A", ""),
        "#pragma once\nHERE",
        "#if FLAG\n#pragma once\n#endif\nHERE",
        "#if !defined(A)\n#define A\nHERE\n#endif",
        "#ifndef A\n#define A\nHERE\n#else\nagain\n#endif",
        "#ifndef A\n#define A\nHERE\n#endif\noutside",
        "#ifndef A\n#define A\nHERE\n#undef A\n#endif",
        "HERE",
    ] {
        check(&[("main", main), ("a.h", header)]);
    }
}

#[test]
fn a_guard_set_elsewhere_hides_what_its_header_includes() {
    let main = "#if FLAG\n#define A_H\n#endif\n#include \"a.h\"\nHERE\n#include \"b.h\"";
    check(&[
        ("main", main),
        ("a.h", &guarded("A", "#include \"b.h\"")),
        ("b.h", &guarded("B", "")),
    ]);
}

#[test]
fn cycles_end_where_the_preprocessor_ends_them() {
    let (a, b) = (guarded("A", "#include \"b.h\""), "#pragma once\n#include \"a.h\"\nHERE");
    check(&[("main", "#include \"b.h\"\n#include \"a.h\""), ("a.h", &a), ("b.h", b)]);
    let twice = "#ifndef AGAIN\n#define AGAIN\n#include \"a.h\"\n#endif\nHERE";
    check(&[("main", "#include \"a.h\""), ("a.h", twice)]);

    let endless = Source::opencl("k.cl", "#include \"k.cl\"").to_unit(Language::OpenCl).unwrap();
    assert!(preprocess_unit(&endless).is_err());
    let endless = Source::opencl("k.cl", "#include \"a.h\"").header("a.h", "#include \"a.h\"");
    let log = preprocess_unit(&endless.to_unit(Language::OpenCl).unwrap()).unwrap_err();
    assert!(log.contains("a.h is included too deeply"), "{log}");
}

#[test]
fn a_lattice_of_headers_is_written_once() {
    let below = |top| (0..top).rev().map(|i| format!("#include \"{i}.h\"\n")).collect::<String>();
    let header = |i| match i % 2 {
        0 => guarded(&format!("H{i}"), &below(i)),
        _ => format!("#pragma once\n{}HERE", below(i)),
    };
    let mut files: Vec<_> = (0..60).map(|i| (format!("{i}.h"), header(i))).collect();
    files.push(("main".into(), below(60)));
    check(&files);
    let unit = source(folder(&files).path(), Language::OpenCl).to_unit(Language::OpenCl).unwrap();
    assert_eq!(unit.text.matches("HERE").count(), 60);
}

#[test]
fn has_include_sees_user_headers() {
    let main = "#if __has_include( \"a.h\" ) && !__has_include(<no.h>)\nyes\n#endif\nHERE";
    check(&[("main", main), ("a.h", "")]);
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let tokens = |save: &dyn Fn(&str) -> Vec<u8>| {
        let header = save("#define TWO 1 + \\\n 1\nHERE\n");
        let folder = folder(&[("main", save("#include \"a.h\"\nTWO HERE\n")), ("a.h", header)]);
        let unit = source(folder.path(), Language::Cuda).to_unit(Language::Cuda).unwrap();
        assert!(!format!("{}{}", unit.text, unit.headers[0].text).contains(['\u{feff}', '\r']));
        preprocess_unit(&unit).unwrap()
    };
    let clean = "\"a.h\":3 1 + 1 \"main.cu\":2";
    assert_eq!(tokens(&|text| text.into()), clean);
    assert_eq!(tokens(&|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()), clean);
    assert_eq!(tokens(&|text| [b"/* caf\xe9 \xff\xe9*/", text.as_bytes()].concat()), clean);
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(tokens(&utf16), clean);
}

#[test]
fn memory_headers_nest_and_win_over_files() {
    let folder = folder(&[("main", "#include \"lib/a.h\""), ("lib/a.h", "disk")]);
    for language in [Language::Cuda, Language::OpenCl] {
        let source = source(folder.path(), language)
            .header("lib/a.h", "\u{feff}#include \"b.h\"")
            .header("./lib/b.h", "memory");
        assert_eq!(preprocess_unit(&source.to_unit(language).unwrap()).unwrap(), "memory");
    }
}

#[test]
fn an_edit_to_a_nested_header_changes_the_unit() {
    let folder =
        folder(&[("main", "#include \"a.h\""), ("a.h", "#include <b.h>"), ("inc/b.h", "1")]);
    for language in [Language::Cuda, Language::OpenCl] {
        let source = source(folder.path(), language);
        let before = source.to_unit(language).unwrap();
        assert_eq!(before, source.to_unit(language).unwrap());
        fs::write(folder.path().join("inc/b.h"), language.to_string()).unwrap();
        assert_ne!(before, source.to_unit(language).unwrap());
    }
}

#[test]
fn what_cannot_be_followed_is_marked() {
    let folder = folder(&[("main", "#include WHICH"), ("a.h", "found")]);
    let computed = source(folder.path(), Language::OpenCl).define("WHICH", "\"a.h\"");
    let unit = computed.to_unit(Language::OpenCl).unwrap();
    assert!(unit.reads_files);
    assert_eq!(preprocess_unit(&unit).unwrap(), "found");

    for (option, expected) in
        [("-Idir", true), ("--include-path=d", true), ("-w -I d", true), ("-DI", false)]
    {
        let unit = Source::cuda("k.cu", "").option(option).to_unit(Language::Cuda).unwrap();
        assert_eq!(unit.reads_files, expected, "{option}");
    }
}

#[test]
fn a_query_that_a_macro_hides_is_left_to_the_compiler() {
    const REST: &str = "\nyes\n#else\nno\n#endif";
    for query in [
        "#define NAME \"late.h\"\n#if __has_include(NAME)",
        "#define HAS(x) __has_include(x)\n#if HAS(\"late.h\")",
        "#define HAS_IT __has_include(<late.h>)\n#if HAS_IT",
    ] {
        let folder = folder(&[("main", format!("{query}{REST}")), ("inc/late.h", String::new())]);
        for language in [Language::Cuda, Language::OpenCl] {
            let unit = source(folder.path(), language).to_unit(language).unwrap();
            assert!(unit.reads_files, "{query}");
            assert_eq!(preprocess_unit(&unit).unwrap(), "yes", "{query}");
        }
    }
    let polyfill = "#ifndef __has_include\n#define __has_include(x) 0\n#endif";
    assert!(!Source::cuda("a.cu", polyfill).to_unit(Language::Cuda).unwrap().reads_files);
}

#[test]
fn headers_that_multiply_are_refused_for_every_compiler() {
    let chain = |guard: fn(usize, String) -> String| {
        let source = Source::portable("a.pk", "#include \"0\"").route(Route::Native);
        (0..40).fold(source, |source, n| {
            source.header(n.to_string(), guard(n, format!("#include \"{}\"\n", n + 1).repeat(2)))
        })
    };
    for language in [Language::Cuda, Language::OpenCl] {
        let error = chain(|_, text| text).to_unit(language).unwrap_err().to_string();
        assert!(error.contains("over the limit of 64 MiB"), "{error}");
        chain(|n, text| guarded(&format!("H{n}"), &text)).to_unit(language).unwrap();
    }
    let loose = |n, text| format!("int before;\n#ifndef H{n}\n#define H{n}\n{text}#endif");
    chain(loose).to_unit(Language::Cuda).unwrap();
}

#[test]
fn a_header_that_names_its_language_is_a_source() {
    let folder = folder(&[("k.cuh", "#pragma once\nint a;"), ("k.clh", "int a;")]);
    for (name, language) in [("k.cuh", Language::Cuda), ("k.clh", Language::OpenCl)] {
        let unit = Source::file(folder.path().join(name)).unwrap().to_unit(language).unwrap();
        assert_eq!(preprocess_unit(&unit).unwrap(), "int a;");
    }
}

#[test]
fn a_macro_reaches_a_header_in_memory_unless_an_opencl_driver_reads_it() {
    let unit = |source: Source, language| {
        source.header("a.h", "kernel void found() {}").define("WHICH", "\"a.h\"").to_unit(language)
    };
    let native = unit(Source::cuda("k.cu", "#include WHICH"), Language::Cuda).unwrap();
    assert!(preprocess_unit(&native).unwrap().contains("found"));
    for (source, language) in [
        (Source::portable("k.pk", "#include WHICH"), Language::Cuda),
        (Source::portable("k.pk", "#include WHICH"), Language::OpenCl),
        (Source::opencl("k.cl", "#include WHICH"), Language::Cuda),
    ] {
        let unit = unit(source, language).unwrap();
        assert!(!unit.reads_files && unit.interface.unwrap().kernels[0].name == "found");
    }
    let error = unit(Source::opencl("k.cl", "#include WHICH"), Language::OpenCl).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("cannot reach `a.h`"), "{error}");
}

#[test]
fn defines_and_names_stay_text() {
    let source = Source::opencl("a \"b\" ??/\n.cl", "A B(2) C __FILE__ PK_DETERMINISTIC")
        .define("A", 1)
        .define("A", "\"x // y\" -I z")
        .define("B(n)", "n + n")
        .define("C", "")
        .deterministic();
    assert_eq!(
        preprocess_unit(&source.to_unit(Language::OpenCl).unwrap()).unwrap(),
        r#""x // y" -I z 2 + 2 "a \"b\" ??/\n.cl" 1"#
    );
}

#[test]
fn bad_sources_are_refused_with_the_cause() {
    #[track_caller]
    fn check(source: Source, kind: ErrorKind, expected: &str) {
        let error = source.to_unit(Language::OpenCl).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(expected), "{error}");
    }
    let empty = || Source::portable("k.pk", "");
    for name in ["", "1A", "A B", "A=1", "A\n#error", "F(", "F(a b)"] {
        check(empty().define(name, 1), ErrorKind::Invalid, "must be an identifier");
    }
    for value in ["1\n#error", "1\r2", "1\\", "1\\ ", "1 /*", "a//b", "R\"(", "??/", "\0"] {
        check(empty().define("A", value), ErrorKind::Invalid, "cannot define `A`");
    }
    check(empty().option("-w\0"), ErrorKind::Invalid, "the option");
    check(empty().instantiate("k<int>"), ErrorKind::Unsupported, "no templates");
    check(Source::cuda("k.cu", ""), ErrorKind::Unsupported, "k.cu is CUDA");
    check(Source::opencl("k.cl", "\n/* x"), ErrorKind::Compile, "k.cl:2: this comment never ends");
    check(Source::opencl("k.cl", "\0"), ErrorKind::Invalid, "NUL");

    let chain = |length, text: &str| {
        (0..length).fold(Source::opencl("k.cl", "#include \"0\""), |source, i: usize| {
            source.header(i.to_string(), text.replace('N', &(i + 1).to_string()))
        })
    };
    check(chain(201, "#include \"N\""), ErrorKind::Invalid, "more than 200 deep");
    let doubling = format!("#include \"N\"\n#include \"N\"\n{}", "x".repeat(10_000));
    check(chain(40, &doubling), ErrorKind::Invalid, "limit of 64 MiB");
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let folder = folder(&[("k.txt", "")]);
    fs::File::create(folder.path().join("big.cl")).unwrap().set_len(1 << 30).unwrap();
    for (name, expected) in
        [("k.txt", ".pk, .cu or .cl"), ("no.pk", "cannot read"), ("big.cl", "64 MiB")]
    {
        let error = Source::file(folder.path().join(name)).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(expected), "{error}");
    }
}

#[test]
fn headers_count_towards_the_size_limit() {
    let folder = folder(&[("k.cl", "#include \"full.h\"")]);
    fs::File::create(folder.path().join("full.h")).unwrap().set_len(64 << 20).unwrap();
    let source = Source::file(folder.path().join("k.cl")).unwrap();
    let error = source.to_unit(Language::OpenCl).unwrap_err().to_string();
    assert!(error.contains("full.h takes the source over its limit of 64 MiB"), "{error}");
}

#[test]
fn a_source_reaches_only_the_compilers_that_take_its_language() {
    use Language::{Cuda, OpenCl, Portable};

    for (own, takers) in
        [(Portable, &[Cuda, OpenCl][..]), (Cuda, &[Cuda]), (OpenCl, &[Cuda, OpenCl])]
    {
        let source = Source::new(own, "k", "");
        assert_eq!(source.language(), own);
        for compiled in [Cuda, OpenCl, Portable] {
            let refusal = (!takers.contains(&compiled)).then_some(ErrorKind::Unsupported);
            assert_eq!(source.to_unit(compiled).err().map(|error| error.kind()), refusal);
            assert_eq!(source.runs_on(compiled), refusal.is_none(), "{own} as {compiled}");
        }
    }
}
