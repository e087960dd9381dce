//! The slow checks of polykern as a user gets it: the manual's programs and `cargo install`, in a
//! folder outside the checkout.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::cargo::Workspace;

const PACKAGE: &str = "[package]\nname = 'program'\nedition = '2024'\n[dependencies]\n";

const NO_DRIVERS: [(&str, &str); 3] =
    [("OCL_ICD_VENDORS", "/nonexistent"), ("OCL_ICD_FILENAMES", ""), ("CUDA_VISIBLE_DEVICES", "")];

/// Uses what `cargo package` makes, and nothing else of the checkout.
pub(crate) fn from_packages(workspace: &Workspace) -> Result<()> {
    // Cargo takes a package of the same version in the same place for the one it built last time,
    // so each run needs a folder of a new name.
    let folder = tempfile::tempdir()?;
    let (sh, folder, version) = (&workspace.sh, folder.path(), env!("CARGO_PKG_VERSION"));
    let build_folder = folder.join("target");
    cmd!(sh, "cargo package --workspace --allow-dirty --target-dir {build_folder}").run()?;

    let mut patches = "[patch.crates-io]\n".to_owned();
    for package in workspace.packages.iter().filter(|package| package.is_published()) {
        let name = format!("{}-{version}", package.name);
        cmd!(sh, "tar -xzf {build_folder}/package/{name}.crate -C {folder}").quiet().run()?;
        writeln!(patches, "{}.path = '{name}'", package.name)?;
    }
    sh.write_file(folder.join(".cargo/config.toml"), patches)?;

    let user = User::new(workspace, folder)?;
    user.install(&["--path", &format!("../polykern-cli-{version}")])?;
    user.run_the_manual(&format!("'{version}'"))?;
    user.time_a_clean_build(version)
}

/// Uses the checkout's latest commit.
pub(crate) fn from_git(workspace: &Workspace) -> Result<()> {
    let url = format!("file://{}", workspace.sh.current_dir().display());
    let folder = tempfile::tempdir()?;
    let user = User::new(workspace, folder.path())?;
    user.install(&["--git", &url, "polykern-cli"])?;
    user.run_the_manual(&format!("{{ git = '{url}' }}"))
}

/// A shell in a program's folder, which holds the code of the README, the guide and the algorithms' page.
struct User(Shell);

impl User {
    fn new(Workspace { sh: checkout, .. }: &Workspace, folder: &Path) -> Result<Self> {
        let (readme, sh) = (checkout.read_file("README.md")?, checkout.clone());
        sh.change_dir(sh.create_dir(folder.join("program"))?);
        sh.set_var("CARGO_TARGET_DIR", folder.join("target"));
        sh.write_file("saxpy.cl", code_in(&readme, "c")?)?;
        sh.write_file("src/bin/readme.rs", code_in(&readme, "rust")?)?;
        for page in ["guide", "algorithms"] {
            let code = code_in(&checkout.read_file(format!("docs/{page}.md"))?, "rust")?;
            let program = format!("fn main() -> polykern::Result<()> {{\n{code}Ok(()) }}");
            sh.write_file(format!("src/bin/{page}.rs"), program)?;
        }
        Ok(Self(sh))
    }

    fn install(&self, origin: &[&str]) -> Result<()> {
        Ok(cmd!(self.0, "cargo install --debug --root installed {origin...}").run()?)
    }

    /// Runs everything on the machine's drivers, and then with none.
    fn run_the_manual(&self, dependency: &str) -> Result<()> {
        let Self(sh) = self;
        let others = "bytemuck = { version = '1', features = ['derive'] }";
        let manifest =
            format!("{PACKAGE}polykern = {dependency}\npolykern-algo = {dependency}\n{others}");
        sh.write_file("Cargo.toml", manifest)?;
        self.run_programs()?;
        let _hidden = NO_DRIVERS.map(|(name, value)| sh.push_env(name, value));
        let devices = self.polykern("devices --json")?;
        ensure!(devices.matches("\"id\"").count() == 1, "a driver is still there: {devices}");
        self.run_programs()
    }

    fn run_programs(&self) -> Result<()> {
        let Self(sh) = self;
        for program in ["readme", "guide", "algorithms"] {
            cmd!(sh, "cargo run --bin {program}").run()?;
        }
        let expect = |text: String, wanted: &str| {
            ensure!(text.contains(wanted), "the installed program gave `{text}`, not `{wanted}`");
            Ok(())
        };
        let saxpy = "run saxpy.cl saxpy --cover 3 y=zeros:3 x=1,2,3 a=2 n=3 --print y";
        expect(self.polykern(saxpy)?, "y = [2, 4, 6]")?;
        let sobol =
            "qrng --sequence sobol --gray --dimensions 2 --first 1 --count 3 --point-major -o -";
        expect(self.polykern(sobol)?, "0.5,0.5\n0.75,0.25\n0.25,0.75")?;
        // A boundary's corner moves an eighth of the way to each neighbour.
        sh.write_file("square.obj", "v 0 0 0\nv 8 0 0\nv 8 8 0\nv 0 8 0\nf 1 2 3 4\n")?;
        self.polykern("subdivide square.obj --levels 1 -o refined.obj")?;
        expect(sh.read_file("refined.obj")?, "v 1 1 0\nv 7 1 0\nv 7 7 0\nv 1 7 0\n")
    }

    fn polykern(&self, words: &str) -> Result<String> {
        let (Self(sh), words) = (self, words.split(' '));
        let program = sh.current_dir().join("installed/bin/polykern");
        Ok(cmd!(sh, "{program} {words...}").read()?)
    }

    fn time_a_clean_build(&self, version: &str) -> Result<()> {
        let (Self(sh), start) = (self, Instant::now());
        sh.write_file("Cargo.toml", format!("{PACKAGE}polykern = '{version}'"))?;
        let log =
            cmd!(sh, "cargo build --release --bin readme --target-dir clean").read_stderr()?;
        let (crates, time) = (log.matches("Compiling ").count() - 1, start.elapsed());
        eprintln!("A clean release build of the README's example: {time:.0?}, {crates} crates");
        Ok(())
    }
}

/// A page's code blocks in one language, joined.
fn code_in(page: &str, language: &str) -> Result<String> {
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let code: String = blocks.filter(|(tag, _)| *tag == language).map(|(_, code)| code).collect();
    (!code.is_empty()).then_some(code).with_context(|| format!("a page has lost its {language}"))
}
