//! The slow checks of polykern as a user gets it: the manual's programs and `cargo install`, in a
//! folder outside the checkout.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::cargo::Workspace;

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
    user.run_the_manual(&format!("'{version}'"))?;
    user.install(&["--path", &format!("../polykern-cli-{version}")])?;
    user.time_a_clean_build()
}

/// Uses the checkout's latest commit.
pub(crate) fn from_git(workspace: &Workspace) -> Result<()> {
    let url = format!("file://{}", workspace.sh.current_dir().display());
    let folder = tempfile::tempdir()?;
    let user = User::new(workspace, folder.path())?;
    user.run_the_manual(&format!("{{ git = '{url}' }}"))?;
    user.install(&["--git", &url, "polykern-cli"])
}

/// A shell in a program's folder, which holds the code of the README and the guide.
struct User(Shell);

impl User {
    fn new(Workspace { sh, .. }: &Workspace, folder: &Path) -> Result<Self> {
        let (readme, guide) = (sh.read_file("README.md")?, sh.read_file("docs/guide.md")?);
        let sh = sh.clone();
        sh.change_dir(sh.create_dir(folder.join("program"))?);
        sh.set_var("CARGO_TARGET_DIR", folder.join("target"));
        sh.write_file("saxpy.cl", code_in(&readme, "c")?)?;
        sh.write_file("src/bin/readme.rs", code_in(&readme, "rust")?)?;
        let guide =
            format!("fn main() -> polykern::Result<()> {{\n{}Ok(()) }}", code_in(&guide, "rust")?);
        sh.write_file("src/bin/guide.rs", guide)?;
        Ok(Self(sh))
    }

    fn run_the_manual(&self, dependency: &str) -> Result<()> {
        let Self(sh) = self;
        let package = "[package]\nname = 'program'\nedition = '2024'";
        sh.write_file("Cargo.toml", format!("{package}\n[dependencies]\npolykern = {dependency}"))?;
        cmd!(sh, "cargo run --bin readme").run()?;
        cmd!(sh, "cargo run --bin readme").env("POLYKERN_DEVICE", "host").run()?;
        Ok(cmd!(sh, "cargo run --bin guide").run()?)
    }

    fn install(&self, origin: &[&str]) -> Result<()> {
        let Self(sh) = self;
        cmd!(sh, "cargo install --debug --root installed {origin...}").run()?;
        let program = sh.current_dir().join("installed/bin/polykern");
        let printed =
            cmd!(sh, "{program} run saxpy.cl saxpy --cover 3 y=zeros:3 x=1,2,3 a=2 n=3 --print y")
                .read()?;
        ensure!(printed == "y = [2, 4, 6]", "the installed program printed `{printed}`");
        Ok(())
    }

    fn time_a_clean_build(&self) -> Result<()> {
        let (Self(sh), start) = (self, Instant::now());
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
