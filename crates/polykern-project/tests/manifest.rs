//! Reading manifests, and planning their units.

use std::error::Error;
use std::{fs, io};

use polykern_core::{ArgInfo, ArgKind, KernelInfo, Language, MathMode, Result};
use polykern_project::{Plan, Project, Target, Value};
use polykern_source::Route;

const FILES: &[(&str, &str)] = &[
    ("a.pk", "#include <common.h>\nKERNEL void a() {}\nKERNEL void b() {}"),
    ("c.pk", "KERNEL void c() {}"),
    ("a.cu", "template <class T> __global__ void a() { /* native */ }"),
    ("first.h", "enum { FIRST_HEADER };"),
    ("include/common.h", "#pragma once\nenum { COMMON_HEADER };"),
    ("sized.pk", "KERNEL GROUP_SIZE(2, 1, 1) void sized() {}\nKERNEL void free() {}"),
    ("sized.cl", "kernel __attribute__((reqd_work_group_size(2, 1, 1)))\nvoid native() {}"),
    ("computed.pk", "#include WHICH"),
];

/// Loads a manifest, and gives the project as a program gets it: with its files gone.
fn load(manifest: &str) -> Result<Project> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("include")).unwrap();
    for (name, text) in FILES.iter().chain([&("kernels.toml", manifest)]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Project::from_embedded(&Project::load(folder.path().join("kernels.toml"))?.to_embedded()?)
}

fn kernel(name: &str, sources: &str, more: &str) -> String {
    format!("[[kernel]]\nname = '{name}'\nsources = [{sources}]\nargs = []\n{more}\n")
}

fn plan(manifest: &str, language: Language) -> Plan {
    let project = load(&format!("version = 1\ninclude_dirs = ['include']\n{manifest}")).unwrap();
    let target = Target::gpu(language, None);
    project.plan(&target, &project.values_for(&target)).unwrap()
}

/// The unit as it is written.
fn text(plan: &Plan, unit: usize, language: Language) -> String {
    let unit = plan.units[unit].source.clone().route(Route::Native).to_unit(language).unwrap();
    unit.headers.iter().fold(unit.text.clone(), |text, header| text + &header.text)
}

#[test]
fn a_bad_manifest_gets_its_file_line_and_cause() {
    /// The fault is on the line that ends in `#!`.
    #[track_caller]
    fn check(manifest: &str, cause: &str) {
        let line = 1 + manifest.lines().position(|line| line.ends_with("#!")).unwrap();
        let error = load(manifest).unwrap_err().to_string();
        assert!(
            error.contains(&format!("kernels.toml:{line}: ")) && error.contains(cause),
            "{error}"
        );
    }
    check("unit_per = 'file' #!", "missing field `version`");
    check("\nversion = 2 #!\nnew_key = 1", "reads version 1, not 2");

    let a = kernel("a", "'a.pk'", "");
    for (rest, cause) in [
        ("[[kernel #!", "expected `]"),
        ("unit_per =\u{a0}'file' #!", r"the line holds '\u{a0}'"),
        ("unit_per = “file” #!", "the line holds '“'"),
        ("unit_per = 'module' #!", "unknown variant `module`"),
        ("include_dirs = ['nowhere'] #!", "no folder `nowhere`"),
        ("[lists]\nx = [\n'@y', #!\n]", "unknown list `y`"),
        ("[lists]\nx = ['@y']\ny = ['a.pk', '@x'] #!", "cycle: x -> y -> x"),
        ("[lists]\nx = ['gone.h'] #!", "cannot read"),
        ("[lists]\nx = ['computed.pk'] #!", "#include MACRO"),
        ("[types]\nP = 'u8; fn evil() {}' #!", "not the path of a Rust type"),
        ("[params]\nT = 1.5 #!", "expected an integer or a string"),
        ("[params]\nT = { sm_90 = 1 } #!", "no `default`"),
        ("[params]\nT = { default = 1, sm90 = 2 } #!", "`sm90` is none of"),
        ("[params]\nT = { default = 1, sm_90a = 2 } #!", "`sm_90a` is none of"),
        ("[params]\nT = { default = 1, cpu = 'x' } #!", "mixes integers and strings"),
        ("[params]\nT = \"1\\n#error\" #!", "must be one line"),
        ("[params]\nTILE = 1\ntile = 2 #!", "duplicate parameter name"),
        (&format!("{a}{}", a.replace("'a'", "'A' #!")), "duplicate kernel name: `A` repeats `a`"),
        (&a.replace("'a'", "'a b' #!"), "letters, digits and underscores"),
        (&a.replace("'a'", "'new' #!"), "rename it"),
        (&a.replace("['a.pk']", "['first.h'] #!"), "has no .pk, .cu or .cl source"),
        (&a.replace("['a.pk']", "['a.pk'] #!\nentry = 'a<int>'"), "make that its `cuda.entry`"),
        (&a.replace("[]", "['x: f23'] #!"), "unknown type `f23`"),
        (&a.replace("[]", "['x: *mut float4'] #!"), "unknown type `float4`"),
        (&a.replace("[]", "['x: uint32_t'] #!"), "unknown type `uint32_t`"),
        (&a.replace("[]", "['x: P; fn evil() {}'] #!"), "unknown type `P; fn evil() {}`"),
        (&a.replace("[]", "['x: f32x5'] #!"), "unknown type `f32x5`"),
        (&a.replace("[]", "['x: image2d'] #!"), "needs its access: `read_only image2d`"),
        (&a.replace("[]", "['x: read_only image1d'] #!"), "expected `image2d` or `image3d`"),
        (&a.replace("[]", "['x: read_only image2d<u8x3>'] #!"), "`u8x3` is no pixel"),
        (&a.replace("[]", "['x: write_only image3d<f64>'] #!"), "`f64` is no pixel"),
        (&a.replace("[]", "['float x'] #!"), "`name: type`"),
        (&a.replace("[]", "['x: Option<f32>'] #!"), "only a pointer"),
        (&a.replace("[]", "['x: f32',\n'x: u8'] #!"), "duplicate argument name"),
        (&kernel("z", "'a.pk'", "group_size = 8").replace("'z'", "'z' #!"), "`void z(`"),
    ] {
        check(&format!("version = 1\n{rest}"), cause);
    }
    for (key, cause) in [
        ("group_sise = 64", "unknown field `group_sise`"),
        ("cuda.option = []", "unknown field `option`"),
        ("group_size = 0", "from 1 to 8192, not 0"),
        ("group_size = [1024, 1024]", "over the limit"),
        ("group_size = [1, 1, 1, 1]", "one to three sides"),
        ("group_size = 'TILE'", "`TILE` is no integer parameter"),
        ("params.G = { default = 8, sm_90 = 0 }\ngroup_size = 'G'", "on sm_90: a launch bound"),
        ("params.T = 1\ndefines.T = 2", "both a define and a parameter"),
        ("min_groups = 2", "needs a `group_size`"),
        ("group_size = 8\nmin_groups = -1", "not -1"),
        ("deterministic = true\nfast_math = true", "exclude each other"),
        ("entry = 'a; b'", "not the name of a kernel"),
        ("opencl.attributes = ['/*']", "must be one line"),
    ] {
        check(&format!("version = 1\n{}", kernel("a", "'a.pk'", &format!("{key} #!"))), cause);
    }
}

#[test]
fn what_is_over_a_limit_is_refused() {
    let many =
        |count: usize, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<String>();
    let args = format!("[{}]", many(1025, &|i| format!("'x{i}: u8',")));
    let wide = format!("[lists]\nall = [{}]\nnone = []\n", "'@none',".repeat(1000));
    for (rest, cause) in [
        ("#".repeat(8 << 20), "limit of 8 MiB"),
        (many(20_001, &|i| kernel(&format!("k{i}"), "", "")), "limit of 20000 kernels"),
        (kernel("a", "'a.pk'", "").replace("[]", &args), "limit of 1024 arguments"),
        (many(1025, &|i| format!("params.P{i} = 1\n")), "limit of 1024 parameters"),
        (kernel("a", "'a.pk'", &many(1025, &|i| format!("defines.D{i} = 1\n"))), "1024 defines"),
        (kernel("a", "'a.pk'", &many(1025, &|i| format!("params.P{i} = 1\n"))), "1024 parameters"),
        (format!("include_dirs = [{}]", "'.',".repeat(1025)), "limit of 1024 include folders"),
        (kernel("a", "'a.pk'", "group_size = [128, 128]"), "over the limit of 8192"),
        (many(257, &|i| format!("params.P.sm_{i} = 1\n")), "limit of 256 values"),
        (many(66, &|i| format!("lists.l{i} = ['@l{}']\n", i + 1)), "nest more than 64 deep"),
        (wide + &many(1000, &|i| format!("l{i} = ['@all']\n")), "limit of 1000000 entries"),
        (format!("params.P = {}", "[".repeat(100_000)), "kernels.toml:2: "),
    ] {
        let error = load(&format!("version = 1\n{rest}")).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_manifest_from_windows_gives_the_same_project() {
    let clean = format!(
        "version = 1\ninclude_dirs = ['include']\n{}",
        kernel("a", "'include/common.h', 'a.pk'", "")
    );
    let saved = format!("\u{feff}{clean}")
        .replace('\n', "\r\n")
        .replace('/', "\\")
        .replace("'include'", r"'.\include\'");
    assert_eq!(
        load(&saved).unwrap().to_embedded().unwrap(),
        load(&clean).unwrap().to_embedded().unwrap()
    );
}

#[test]
fn the_samples_of_version_1_still_open() {
    let manifest = load(include_str!("samples/kernels-1.toml")).unwrap();
    let embedded = Project::from_embedded(include_str!("samples/kernels-1.project")).unwrap();
    for project in [manifest, embedded] {
        let signatures: Vec<_> = project.kernels().iter().map(ToString::to_string).collect();
        assert_eq!(
            signatures,
            ["a(p: Option<*mut P>, s: local f32x4)", "second(x: *const u8, n: u32, i: any)"]
        );
        let target = Target::gpu(Language::Cuda, Some("sm_90"));
        let plan = project.plan(&target, &project.values_for(&target)).unwrap();
        let unit = plan.units[0].source.to_unit(Language::Cuda).unwrap();
        assert!(unit.text.contains("__launch_bounds__(64, 2) __noinline__"), "{}", unit.text);
        assert_eq!((unit.math, &*unit.options[0]), (MathMode::Deterministic, "-lineinfo"));
        assert_eq!(unit.instantiations, ["a<int>"]);
    }
    let error = Project::from_embedded("2\n{}").unwrap_err().to_string();
    assert!(error.contains("another version of polykern-build"), "{error}");
}

#[test]
fn a_standalone_file_leaves_out_the_kernels_that_it_does_not_call() {
    let folder = tempfile::tempdir().unwrap();
    let text = "kernel void called() {}\nkernel void a() { called(); }\nkernel void b() {}\nkernel void c() {}";
    std::fs::write(folder.path().join("all.cl"), text).unwrap();
    let entry = |name| format!("[[kernel]]\nname = '{name}'\nsources = ['all.cl']\nargs = []\n");
    let manifest = format!("version = 1\n{}", ["called", "a", "b", "c"].map(entry).concat());
    std::fs::write(folder.path().join("kernels.toml"), manifest).unwrap();
    let project = Project::load(folder.path().join("kernels.toml")).unwrap();
    let files = project.standalone(&Target::gpu(Language::OpenCl, None)).unwrap();
    let has = |name| files[1].1.contains(&format!("void {name}()"));
    assert_eq!(["called", "a", "b", "c"].map(has), [true, true, false, false]);
}

#[test]
fn a_standalone_file_names_its_options() {
    let project = load(include_str!("samples/kernels-1.toml")).unwrap();
    for (target, expected) in [
        (
            Target::gpu(Language::Cuda, None),
            ["--fmad=false -lineinfo", "-std=c++17 --use_fast_math"],
        ),
        (
            Target::hip(None),
            ["-std=c++17 -ffp-contract=off", "-std=c++17 -ffast-math -fno-finite-math-only"],
        ),
        (
            Target::gpu(Language::OpenCl, None),
            [
                "-cl-fp32-correctly-rounded-divide-sqrt",
                "-cl-unsafe-math-optimizations -cl-denorms-are-zero -w",
            ],
        ),
    ] {
        let files = project.standalone(&target).unwrap();
        let first_lines: Vec<_> =
            files.iter().filter_map(|(_, text)| text.lines().next()).collect();
        assert_eq!(first_lines, expected.map(|options| format!("// Options: {options}")));
        let pragmas = files.iter().map(|(_, text)| text.matches("FP_CONTRACT OFF").count());
        assert_eq!(Vec::from_iter(pragmas), [usize::from(expected[0].starts_with("-cl")), 0]);
    }
}

#[test]
fn arguments_display_as_they_are_declared() {
    let args = [
        "a: *mut f32",
        "b: Option<*const P>",
        "c: local u32x4",
        "d: bf16",
        "e: *const void",
        "f: any",
        "g: read_only image2d",
        "h: read_write image3d<u8x4>",
        "i: sampler",
        "j: queue",
    ];
    let table = kernel("a", "'a.pk'", "").replace("[]", &format!("{args:?}"));
    let project = load(&format!("version = 1\ntypes.P = 'crate::P'\n{table}")).unwrap();
    assert_eq!(project.kernels()[0].to_string(), format!("a({})", args.join(", ")));
}

#[test]
fn lists_nest_and_drop_duplicates() {
    let lists =
        "[lists]\nnone = []\nbase = ['first.h', '@none']\nall = ['@base', './first.h', 'a.pk']\n";
    let plan =
        plan(&format!("{lists}{}", kernel("a", "'@all', '@base', 'a.pk'", "")), Language::OpenCl);
    let text = text(&plan, 0, Language::OpenCl);
    let marks: Vec<_> = text.lines().filter(|line| line.ends_with("_HEADER };")).collect();
    assert_eq!(marks, ["enum { FIRST_HEADER };", "enum { COMMON_HEADER };"]);
}

#[test]
fn a_native_source_overrides_the_portable_one() {
    let manifest =
        kernel("a", "'a.pk', 'a.cu'", "cuda.entry = 'a<int>'") + &kernel("only", "'a.cu'", "");
    let (cuda, opencl) = (plan(&manifest, Language::Cuda), plan(&manifest, Language::OpenCl));
    assert!(text(&cuda, 0, Language::Cuda).contains("/* native */"));
    assert!(!text(&cuda, 0, Language::Cuda).contains("COMMON_HEADER"));
    assert_eq!(cuda.units[0].source.to_unit(Language::Cuda).unwrap().instantiations, ["a<int>"]);
    assert!(text(&opencl, 0, Language::OpenCl).contains("COMMON_HEADER"));
    assert!(opencl.kernels[1].is_none());
    assert!(plan(&manifest, Language::Portable).units.is_empty());
}

#[test]
fn kernels_share_a_unit_as_the_mode_says() {
    let kernels = [
        kernel("a", "'a.pk'", "group_size = 8"),
        kernel("b", "'a.pk'", ""),
        kernel("c", "'c.pk'", ""),
        kernel("fast", "'a.pk'", "entry = 'a'\nfast_math = true"),
        kernel("wide", "'a.pk'", "entry = 'a'\ngroup_size = 16"),
    ];
    let check = |mode: &str, count: usize, expected: &[&[usize]]| {
        let plan =
            plan(&format!("unit_per = '{mode}'\n{}", kernels[..count].concat()), Language::Cuda);
        assert_eq!(
            plan.units.iter().map(|unit| &unit.kernels[..]).collect::<Vec<_>>(),
            expected,
            "{mode}"
        );
    };
    check("kernel", 3, &[&[0], &[1], &[2]]);
    check("file", 3, &[&[0, 1], &[2]]);
    check("options", 3, &[&[0, 1, 2]]);
    check("options", 5, &[&[0], &[1, 2], &[3], &[4]]);
}

#[test]
fn the_most_specific_value_of_a_parameter_wins() {
    let params = "params.A = { default = 1, cuda = 2, sm_90 = 3 }\nparams.B = { default = 'x', gpu = 'y', opencl = 'z' }";
    let project = load(&format!("version = 1\n{params}")).unwrap();
    for (language, architecture, a) in [
        (Language::OpenCl, None, 1),
        (Language::Cuda, Some("sm_80"), 2),
        (Language::Cuda, Some("sm_90"), 3),
        (Language::Cuda, Some("compute_90a"), 3),
    ] {
        assert_eq!(
            project.values_for(&Target::gpu(language, architecture)),
            [Value::from(a), "y".into()]
        );
    }
}

#[test]
fn bounds_and_attributes_reach_the_kernel() {
    let keys =
        "params.TILE = 4\ngroup_size = ['TILE', 2]\nmin_groups = 3\nopencl.attributes = ['EXTRA']";
    for (language, attributes) in [
        (Language::Cuda, "__launch_bounds__(8, 3)"),
        (Language::OpenCl, "__attribute__((reqd_work_group_size(4, 2, 1))) EXTRA"),
    ] {
        let plan = plan(&kernel("a", "'a.pk'", keys), language);
        let text = text(&plan, 0, language);
        assert!(text.contains(&format!("#define PK_ATTRIBUTES_a {attributes}\n")), "{text}");
        assert!(text.contains("KERNEL void PK_ATTRIBUTES_a a() {}\nKERNEL void b() {}"));
        assert_eq!(plan.kernels[0].as_ref().unwrap().group_size, Some([4, 2, 1]));
    }
    let translated =
        plan(&kernel("a", "'a.pk'", keys), Language::Cuda).units[0].source.to_unit(Language::Cuda);
    assert!(translated.unwrap().text.contains("__launch_bounds__(8, 3) a("));
}

#[test]
fn an_opencl_kernel_never_gets_a_second_group_size() {
    for (name, file, gets_one) in [
        ("sized", "'sized.pk'", false),
        ("native", "'sized.cl'", false),
        ("free", "'sized.pk'", true),
    ] {
        let plan = plan(&kernel(name, file, "group_size = 4"), Language::OpenCl);
        let text = text(&plan, 0, Language::OpenCl);
        assert_eq!(text.contains("reqd_work_group_size(4, 1, 1)"), gets_one, "{name}");
    }
}

#[test]
#[ignore = "takes 300 MB of text"]
fn large_projects_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["0.h", "1.h", "2.h", "3.h", "4.h"];
    let text = format!("R\"({})\"", " ".repeat(60 << 20));
    names.iter().for_each(|name| fs::write(folder.path().join(name), &text).unwrap());
    let manifest = folder.path().join("kernels.toml");
    fs::write(&manifest, format!("version = 1\nlists.all = {names:?}")).unwrap();
    let error = Project::load(manifest).unwrap_err().to_string();
    assert!(error.ends_with("kernels.toml:2: over the limit of 256 MiB of text"), "{error}");
}

#[test]
fn a_fault_carries_its_kernel_its_argument_and_its_cause() {
    let error = load(&format!("version = 1\n{}", kernel("a", "'gone.pk'", ""))).unwrap_err();
    let cause = error.source().and_then(|cause| cause.downcast_ref()).map(io::Error::kind);
    assert_eq!((error.kernel(), cause), (Some("a"), Some(io::ErrorKind::NotFound)));

    let table = kernel("a", "'a.pk'", "").replace("[]", "['x: f32', 'y: f32']");
    let project = load(&format!("version = 1\n{table}")).unwrap();
    let mut found = KernelInfo::default();
    found.args = vec![ArgInfo::default(); 2];
    found.args[1].kind = ArgKind::Pointer;
    let error = project.kernels()[0].check(&found).unwrap_err();
    assert_eq!(error.kernel(), Some("a"));
    assert_eq!((error.argument_index(), error.argument_name()), (Some(1), Some("y")));
}
