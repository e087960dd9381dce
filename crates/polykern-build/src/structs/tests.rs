use std::fs;
use std::path::Path;

use polykern_core::{ArgKind, Binary, Interface, KernelInfo, Language};
use polykern_formats::PrebuiltWriter;

use super::*;
use crate::{check, signatures};

/// A project with one kernel in each file, which is called after the file and takes `s: S`.
fn project(rest: &str, files: &[(&str, &str)]) -> Project {
    let (root, mut manifest) = (tempfile::tempdir().unwrap(), format!("version = 1\n{rest}\n"));
    for (file, fields) in files {
        let (name, _) = file.split_once('.').unwrap();
        manifest +=
            &format!("[[kernel]]\nname = '{name}'\nsources = ['{file}']\nargs = ['s: S']\n");
        let text = format!("typedef struct {{ {fields} }} S; KERNEL void {name}(S s) {{}}");
        fs::write(root.path().join(file), text).unwrap();
    }
    fs::write(root.path().join("k.toml"), manifest).unwrap();
    Project::load(root.path().join("k.toml")).unwrap()
}

/// The type of each kernel's `S`.
fn rust_types(project: &Project) -> Result<Vec<String>> {
    let structs = Structs::new(project, &check::check(project, Path::new(""), drop)?)?;
    project.kernels().iter().map(|it| Ok(structs.rust_type(it, "S")?.to_string())).collect()
}

#[test]
fn kernels_share_a_struct_only_if_they_agree_on_it() {
    let alike = project("", &[("a.pk", "int x;"), ("b.pk", "int x;"), ("c.cu", "int x;")]);
    assert_eq!(rust_types(&alike).unwrap(), ["S", "S", "S"]);
    let unlike = project("", &[("a.pk", "int x;"), ("b.pk", "int y;"), ("c.pk", "int x;")]);
    assert_eq!(rust_types(&unlike).unwrap(), ["AS", "BS", "AS"]);
}

#[test]
fn a_struct_with_no_one_layout_must_be_in_types() {
    let by_backend = "params.REAL = { default = 'float', cuda = 'double' }";
    for (rest, file, cause) in [
        ("", "a.cu", "its fields are not known"),
        (by_backend, "a.pk", "its fields differ between CUDA and OpenCL"),
    ] {
        let error = rust_types(&project(rest, &[(file, "REAL x;")])).unwrap_err().to_string();
        let expected = format!("kernel `a`: the struct `S` cannot be generated, as {cause}");
        assert!(error.contains(&expected) && error.contains("`S = \"crate::S\"`"), "{error}");
        let listed = project(&format!("{rest}\ntypes.S = 'Own'"), &[(file, "REAL x;")]);
        assert_eq!(rust_types(&listed).unwrap(), ["Own"]);
    }
}

#[test]
fn prebuilt_code_tells_the_structs_of_cuda_sources() {
    let project = project("", &[("a.cu", "short x;")]);
    let (mut arg, mut kernel) = (ArgInfo::default(), KernelInfo::default());
    (arg.kind, arg.element, arg.element_size) = (ArgKind::Value, Type::Struct("S".into()), Some(2));
    arg.fields.push(layout::field("x", 0, layout::number(Scalar::I16)));
    (kernel.name, kernel.args) = ("a".into(), vec![arg]);
    let (mut binary, writer) = (Binary::default(), PrebuiltWriter::default());
    binary.interface.insert(Interface::default()).kernels.push(kernel);
    let plans = project.plans_to_prebuild(Language::Cuda, "sm_90").unwrap();
    writer.add(&plans[0].units[0].source, Language::Cuda, "sm_90", &binary).unwrap();

    let signatures = signatures::in_prebuilt(&project, &writer.finish().unwrap()).unwrap();
    let declared = Structs::new(&project, &signatures).unwrap().declarations.to_string();
    assert!(declared.ends_with("struct S {\n    x: i16,\n}\n"), "{declared}");
}
