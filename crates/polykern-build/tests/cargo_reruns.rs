//! Cargo runs the build script again when an input changes, and only then.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Hands its work to this test's binary, which saves compiling `polykern-build` again.
const BUILD_SCRIPT: &str = r#"
    fn main() {
        let mut script = std::process::Command::new(env!("TEST_BINARY"));
        assert!(script.args(["--nocapture", "-q"]).env("AS_BUILD_SCRIPT", "1").status().unwrap().success());
    }"#;

const MAIN: &str =
    r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/kernels.project"))) }"#;

const MANIFEST: &str = "version = 1\ninclude_dirs = ['my headers']\n\
                        [[kernel]]\nname = 'k'\nsources = ['top.pk', 'kernels/k.pk']\nargs = []\n";

struct Package(PathBuf);

impl Package {
    fn write(&self, name: &str, text: &str) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// What the program holds, and what cargo said.
    fn run(&self) -> (String, String) {
        let output = Command::new(env!("CARGO"))
            .args(["run", "--offline", "--color=never", "--target-dir=target"])
            .env("TEST_BINARY", env::current_exe().unwrap())
            .current_dir(&self.0)
            .output()
            .unwrap();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// Writes a file that holds `mark`, and expects that in the program.
    #[track_caller]
    fn check(&self, name: &str, before: &str, mark: &str) {
        self.write(name, &format!("{before}'{mark}'"));
        let (embedded, log) = self.run();
        assert!(embedded.contains(mark), "{name}: {log}");
    }
}

#[test]
fn every_input_is_watched() {
    if env::var_os("AS_BUILD_SCRIPT").is_some() {
        return polykern_build::embed("kernels.toml").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let package = Package(folder.path().join("with space"));
    for (name, text) in [
        ("Cargo.toml", "[package]\nname = 'user'\nedition = '2021'\n[workspace]"),
        ("build.rs", BUILD_SCRIPT),
        ("src/main.rs", MAIN),
        ("kernels.toml", MANIFEST),
        ("top.pk", ""),
        (
            "kernels/k.pk",
            "#if 0\n#include \"outer.h\"\n#include <later.h>\n#include \"math.h\"\n#endif",
        ),
        ("my headers/outer.h", "#include \"../deep/inner.h\""),
    ] {
        package.write(name, text);
    }
    package.check("deep/inner.h", "", "first build");
    let (_, log) = package.run();
    assert!(!log.contains("Compiling"), "{log}");

    package.check("deep/inner.h", "", "nested header");
    package.check("kernels.toml", &format!("{MANIFEST}doc = "), "manifest");
    package.check("my headers/later.h", "", "new header in an include folder");
    package.check("kernels/outer.h", "", "new header that hides another");
    package.check("top.pk", "#if 0\n#include \"beside.h\"\n#endif\n// ", "source");
    package.check("beside.h", "", "new header beside the build's output");

    package.write("top.pk", "\nDEVICE flaot f();");
    let (_, log) = package.run();
    assert!(log.contains("error: user@0.0.0: top.pk:2: unknown type `flaot`"), "{log}");

    package.write("kernels.toml", &format!("{MANIFEST}determinstic = true"));
    let (embedded, log) = package.run();
    assert_eq!(embedded, "");
    assert!(log.contains("kernels.toml:7: unknown field `determinstic`"), "{log}");
}
