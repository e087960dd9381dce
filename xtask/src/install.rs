//! Installing software, with the user's consent.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use which::which;
use xshell::{Cmd, Shell, cmd};

/// Something that systems package, with its packages' names under each package manager.
pub(crate) struct Software {
    what: &'static str,
    apt: &'static [&'static str],
    dnf: &'static [&'static str],
    pacman: &'static [&'static str],
    zypper: &'static [&'static str],
}

pub(crate) const POCL: Software = Software {
    what: "PoCL, an OpenCL driver for the CPU",
    apt: &["pocl-opencl-icd", "ocl-icd-libopencl1"],
    dnf: &["pocl", "ocl-icd"],
    pacman: &["pocl", "ocl-icd"],
    zypper: &["pocl", "libOpenCL1"],
};

pub(crate) const PIP: Software = Software {
    what: "pip, which fetches NVIDIA's compiler and Intel's runtime",
    apt: &["python3-pip"],
    dnf: &["python3-pip"],
    pacman: &["python-pip"],
    zypper: &["python3-pip"],
};

pub(crate) const SHELLCHECK: Software = Software {
    what: "ShellCheck, which lints shell scripts",
    apt: &["shellcheck"],
    dnf: &["ShellCheck"],
    pacman: &["shellcheck"],
    zypper: &["ShellCheck"],
};

pub(crate) const HIPCC: Software = Software {
    what: "hipcc, AMD's compiler",
    apt: &["hipcc"],
    dnf: &["hipcc", "rocm-hip-devel"],
    pacman: &["hip-runtime-amd"],
    zypper: &["hipcc", "rocm-hip-devel"],
};

/// With Clang, whose library the `mpi` crate reads MPI's header through.
pub(crate) const OPEN_MPI: Software = Software {
    what: "Open MPI and Clang, which the MPI example builds with",
    apt: &["libopenmpi-dev", "openmpi-bin", "clang", "libclang-dev"],
    dnf: &["openmpi-devel", "clang", "clang-devel"],
    pacman: &["openmpi", "clang"],
    zypper: &["openmpi4-devel", "clang", "clang-devel"],
};

pub(crate) const OCLGRIND: Software = Software {
    what: "Oclgrind, a simulator that finds invalid accesses and races",
    apt: &["oclgrind"],
    dnf: &["oclgrind"],
    pacman: &["oclgrind"],
    zypper: &["oclgrind"],
};

pub(crate) const QUANTLIB: Software = Software {
    what: "QuantLib and a C++ compiler, for the reference of Brownian paths",
    apt: &["libquantlib0-dev", "libboost-dev", "g++"],
    dnf: &["QuantLib-devel", "boost-devel", "gcc-c++"],
    pacman: &["quantlib", "boost", "gcc"],
    zypper: &["QuantLib-devel", "libboost_headers-devel", "gcc-c++"],
};

pub(crate) const OPENSUBDIV: Software = Software {
    what: "OpenSubdiv and a C++ compiler, which the reference program for subdivision builds with",
    apt: &["libosd-dev", "g++"],
    dnf: &["opensubdiv-devel", "gcc-c++"],
    pacman: &["opensubdiv", "gcc"],
    zypper: &["OpenSubdiv-devel", "gcc-c++"],
};

pub(crate) const MINGW: Software = Software {
    what: "MinGW's compiler, for the C code of dependencies on Windows",
    apt: &["gcc-mingw-w64-x86-64-win32"],
    dnf: &["mingw64-gcc"],
    pacman: &["mingw-w64-gcc"],
    zypper: &["mingw64-cross-gcc"],
};

impl Software {
    /// Installs it through the system's package manager.
    pub(crate) fn install(&self, sh: &Shell) -> Result<()> {
        run_with_consent(self.what, &self.commands(sh)?)
    }

    /// The commands that would install it, or why there are none.
    pub(crate) fn commands<'a>(&self, sh: &'a Shell) -> Result<Vec<Cmd<'a>>> {
        let managers: [(&str, &[&str], _); 4] = [
            ("apt-get", &["install", "-y", "-qq", "--no-install-recommends"], self.apt),
            ("dnf", &["install", "-y"], self.dnf),
            ("pacman", &["-S", "--needed", "--noconfirm"], self.pacman),
            ("zypper", &["--non-interactive", "install"], self.zypper),
        ];
        let what = self.what;
        let (manager, install, packages) =
            managers.into_iter().find(|(manager, ..)| which(manager).is_ok()).with_context(
                || format!("found no apt-get, dnf, pacman or zypper to install {what}"),
            )?;
        let sudo = sudo(sh).with_context(|| format!("cannot install {what}"))?;
        let as_root = |args: &[&str]| {
            let line = [sudo, &[manager], args].concat();
            sh.cmd(line[0]).args(&line[1..]).env("DEBIAN_FRONTEND", "noninteractive")
        };
        // One unreachable source fails apt's update, though the others may have the packages.
        let update = (manager == "apt-get").then(|| as_root(&["update", "-qq"]).ignore_status());
        Ok(update.into_iter().chain([as_root(install).args(packages)]).collect())
    }
}

/// What goes in front of a command to run it as root.
fn sudo(sh: &Shell) -> Result<&'static [&'static str]> {
    if cmd!(sh, "id -u").read()? == "0" {
        return Ok(&[]);
    }
    let can_sudo = which("sudo").is_ok() && (interactive() || succeeds(cmd!(sh, "sudo -n true")));
    ensure!(can_sudo, "the package manager needs root, and sudo is missing or needs a password");
    Ok(&["sudo"])
}

/// Says what is about to be installed and how, asks if someone is there, and runs the commands.
pub(crate) fn run_with_consent(what: &str, commands: &[Cmd]) -> Result<()> {
    eprintln!("About to install {what}:");
    for command in commands {
        eprintln!("    {command}");
    }
    if interactive() {
        eprint!("Go ahead? [y/N] ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "nothing was installed");
    }
    for command in commands {
        command.run().with_context(|| format!("could not install {what}"))?;
    }
    Ok(())
}

/// Runs a command in silence, only to see whether it works.
pub(crate) fn succeeds(command: Cmd) -> bool {
    command.quiet().ignore_stdout().ignore_stderr().run().is_ok()
}

fn interactive() -> bool {
    io::stdin().is_terminal() && std::env::var_os("CI").is_none()
}
