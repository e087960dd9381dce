//! The registry on every device, and checking a project with no device.

use std::fs;

use polykern::project::Target;
use polykern::{Compiler, Device, ErrorKind, Language, Project, Registry, Result, Source};

const FILES: &[(&str, &str)] = &[
    ("a.pk", "KERNEL void a(GLOBAL float* y, float x) { *y = x; }\nKERNEL void b() {}"),
    ("c.pk", "KERNEL GROUP_SIZE(2, 2, 1) void c() {}"),
    ("broken.pk", "#include \"broken.h\""),
    ("broken.h", "\n\nKERNEL void broken() { undeclared = 1; }"),
    ("overloads.cu", "__global__ void put(int* x) {}\n__global__ void put(float* x) {}"),
];

const A: &str = "name = 'a', sources = ['a.pk'], args = ['y: *mut f32', 'x: f32']";
const B: &str = "name = 'b', sources = ['a.pk'], args = []";
const C: &str = "name = 'c', sources = ['c.pk'], args = []";
const BROKEN: &str = "name = 'broken', sources = ['broken.pk'], args = []";

/// A project whose first kernel is on line 3 of its manifest, the next on line 4, and so on.
fn project(kernels: &[&str]) -> Project {
    let tables: String = kernels.iter().map(|keys| format!("{{ {keys} }},\n")).collect();
    let manifest = format!("version = 1\nkernel = [\n{tables}]");
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in FILES.iter().chain([&("kernels.toml", &*manifest)]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Project::load(folder.path().join("kernels.toml")).unwrap()
}

fn check_for_cuda(project: &Project) -> Result<usize> {
    Compiler::for_target("sm_90")?.check(
        project,
        &Target::gpu(Language::Cuda, Some("sm_90")),
        |_| {},
    )
}

#[track_caller]
fn assert_mentions<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let error = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "expected {parts:?} in:\n{error}");
}

#[test]
fn a_unit_is_compiled_when_it_is_first_needed() -> Result<()> {
    for device in Device::all()? {
        let registry = Registry::new(&device, project(&[A, B, BROKEN]))?;
        assert!(!registry.is_loaded(1));
        assert_eq!(registry.by_name("b")?.name(), "b");
        assert!(registry.is_loaded(1));
        assert_mentions(registry.get(2), &["broken.h", "3", "undeclared"]);
        assert_eq!(registry.get(3).unwrap_err().kind(), ErrorKind::NotFound);
    }
    Ok(())
}

#[test]
fn compiling_ahead_reports_each_unit_and_survives_a_broken_one() -> Result<()> {
    for device in Device::all()? {
        let registry = Registry::new(&device, project(&[A, BROKEN, B, C]))?;
        let mut steps = Vec::new();
        let result = registry.compile_all(|progress| steps.push((progress.done, progress.total)));
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Compile);
        assert_eq!(steps, [(1, 3), (2, 3), (3, 3)]);
        assert_eq!([0, 1, 2, 3].map(|id| registry.is_loaded(id)), [true, false, true, true]);
    }
    Ok(())
}

#[test]
fn resolving_reports_every_fault_at_once() -> Result<()> {
    for device in Device::all()? {
        let absent = "name = 'absent', sources = ['a.pk'], args = []";
        let registry = Registry::new(&device, project(&[A, B, absent]))?;
        assert_mentions(
            registry.resolve(&["x", "a", "absent", "y", "a"]),
            &["4 errors", "kernel `x`", "kernel `y`", "`a` is listed twice", "kernels.toml:5"],
        );
        let kernels = registry.resolve(&["b", "a"])?;
        assert_eq!([kernels[0].name(), kernels[1].name()], ["b", "a"]);

        let compile = |name| device.compile(&Source::portable(name, FILES[0].1));
        let twice = Registry::from_modules(&[compile("one.pk")?, compile("two.pk")?])?;
        assert_mentions(
            twice.resolve(&["a", "b", "c"]),
            &[
                "3 errors",
                "`a` is defined 2 times, in one.pk, two.pk",
                "`b` is defined",
                "kernel `c`",
            ],
        );
    }
    Ok(())
}

#[test]
fn declarations_are_held_against_reflection() -> Result<()> {
    for (args, cause) in [
        ("'y: *mut f32'", "declared with 1 arguments, but it has 2"),
        ("'y: *mut f32', 'x: i32'", "declared with `x: i32`, but it has `x: f32`"),
        ("'y: *mut f32', 'z: f32'", "declared with `z: f32`"),
        ("'y: *const f32', 'x: f32'", "but it has `y: *mut f32`"),
        ("'y: local f32', 'x: f32'", "declared with `y: local f32`"),
    ] {
        let project = project(&[&format!("name = 'a', sources = ['a.pk'], args = [{args}]")]);
        let expected = ["kernels.toml:3: kernel `a`", cause];
        assert_mentions(check_for_cuda(&project), &expected);
        for device in Device::all()? {
            assert_mentions(Registry::new(&device, project.clone())?.get(0), &expected);
        }
    }
    Ok(())
}

#[test]
fn a_declared_group_size_becomes_the_required_one() -> Result<()> {
    for device in Device::all()? {
        let registry = Registry::new(&device, project(&[&format!("{B}, group_size = [4, 2]")]))?;
        assert_eq!(registry.get(0)?.info().required_group_size, Some([4, 2, 1]));
    }
    Ok(())
}

#[test]
fn a_group_size_must_agree_with_the_sources_own() -> Result<()> {
    let [same, other] =
        ["[2, 2]", "4"].map(|size| project(&[&format!("{C}, group_size = {size}")]));
    let expected = ["kernels.toml:3: kernel `c`", "[4, 1, 1]", "[2, 2, 1]"];
    assert_eq!(check_for_cuda(&same)?, 1);
    assert_mentions(check_for_cuda(&other), &expected);
    for device in Device::all()? {
        Registry::new(&device, same.clone())?.get(0)?;
        assert_mentions(Registry::new(&device, other.clone())?.get(0), &expected);
    }
    Ok(())
}

#[test]
fn declared_arguments_choose_among_overloads() -> Result<()> {
    let put = |ty| {
        format!(
            "name = 'put_{ty}', entry = 'put', sources = ['overloads.cu'], args = ['x: *mut {ty}']"
        )
    };
    assert_eq!(check_for_cuda(&project(&[&put("i32"), &put("f32")]))?, 2);
    assert_mentions(check_for_cuda(&project(&[&put("u8")])), &["names 2 kernels"]);
    Ok(())
}

#[test]
fn errors_that_are_joined_keep_their_diagnostics() -> Result<()> {
    let wrong = "name = 'b', sources = ['a.pk'], args = ['x: f32']";
    for device in Device::all()? {
        let registry = Registry::new(&device, project(&[wrong, BROKEN]))?;
        let error = registry.compile_all(|_| {}).unwrap_err();
        let first = std::error::Error::source(&error).and_then(|first| first.downcast_ref());
        assert_eq!(first.and_then(polykern::Error::kernel), Some("b"), "{device}");
        let told = &error.diagnostics()[0];
        assert_eq!((told.file.as_deref(), told.line), (Some("broken.h"), Some(3)), "{device}");
    }
    Ok(())
}

#[test]
fn a_backends_attributes_leave_a_kernel_its_safe_form() -> Result<()> {
    let text = "typedef struct { float3 at; } Body;
        KERNEL void a(GLOBAL Body* y, CONSTANT float3* x, LOCAL_ARG(int) s, uint n) { y[n].at = x[s[0]]; }";
    let source = Source::portable("a.pk", text).route(polykern_source::Route::Native);
    let kernels = Compiler::for_target("sm_90")?.compile(&source)?.interface.unwrap().kernels;
    let target = polykern_source::Target::for_language(Language::Cuda);
    assert!(!source.safe_forms(target, &kernels).remove(0)?.checks.is_empty());
    Ok(())
}
