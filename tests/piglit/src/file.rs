//! One file of the suite: its build, and then its cases.

use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;

use anyhow::Result;
use polykern::{Capability, Compiler, Device, ErrorKind, Module, Source};
use polykern_source::Route;

use crate::case;
use crate::format::{Program, Section};
use crate::verdict::{BUILD, Outcome, REFUSAL};

/// Where programs go.
pub(crate) enum Subject {
    Device(Device, Route),
    /// It only builds them.
    Compiler(Compiler),
}

impl Subject {
    /// Tells `report` what came of each case. An error says that the device is of no more use.
    pub(crate) fn run(&self, path: &Path, mut report: impl FnMut(&str, Outcome)) -> Result<()> {
        let (module, cases) = match self.build(path) {
            Continue(built) => built,
            Break((case, outcome)) => {
                report(case, outcome);
                return Ok(());
            }
        };
        for (number, case) in (1..).zip(&cases) {
            let name = format!("{number}. {}", case.get("name").unwrap_or_default());
            let ran = case::run(&module, case);
            let kind =
                ran.as_ref().err().and_then(|it| it.downcast_ref()).map(polykern::Error::kind);
            let outcome = match (ran, kind) {
                (Ok(()), _) => Outcome::Passed,
                (Err(error), Some(ErrorKind::Grid)) => Outcome::Skipped(error.to_string()),
                (Err(error), _) => Outcome::failed(&error),
            };
            report(&name, outcome);
            module.device().synchronize()?;
        }
        Ok(())
    }

    /// Breaks with the file's only verdict, if it has no case to run.
    fn build(&self, path: &Path) -> ControlFlow<(&'static str, Outcome), (Module, Vec<Section>)> {
        let program = match Program::read(path) {
            Ok(program) => program,
            Err(error) => return Break((BUILD, Outcome::failed(&error))),
        };
        if let Some(lack) = self.lack(&program.config) {
            return Break((BUILD, Outcome::Skipped(format!("it needs {lack}"))));
        }
        let source = source(path, &program);
        let module = match self {
            Self::Device(device, route) => device.compile(&source.route(*route)).map(Some),
            Self::Compiler(compiler) => compiler.compile(&source).map(|_| None),
        };
        let is_refusal = |kind| matches!(kind, ErrorKind::Compile | ErrorKind::Invalid);
        Break(match (module, program.config.is_set("expect_build_fail")) {
            (Ok(Some(module)), false) if !program.cases.is_empty() => {
                return Continue((module, program.cases));
            }
            (Ok(_), false) => (BUILD, Outcome::Passed),
            (Err(error), false) => (BUILD, Outcome::failed(&error.into())),
            (Ok(_), true) => (REFUSAL, Outcome::Failed("it builds".into())),
            (Err(error), true) if is_refusal(error.kind()) => (REFUSAL, Outcome::Passed),
            (Err(error), true) => (REFUSAL, Outcome::failed(&error.into())),
        })
    }

    /// What a program asks for that is not to be had.
    fn lack<'a>(&self, config: &'a Section) -> Option<&'a str> {
        let lacks = |capability| matches!(self, Self::Device(it, _) if !it.info().has(capability));
        let extension = config.words("require_device_extensions").find(|&name| match name {
            "cl_khr_fp64" => lacks(Capability::Fp64),
            "cl_khr_fp16" => lacks(Capability::Fp16),
            _ => name.starts_with("cl_khr_int64") && lacks(Capability::Atomics64),
        });
        let images = config.is_set("need_image_support") && lacks(Capability::Images);
        let device = config.get("device_regex").map(|_| "one vendor's device");
        extension.or(images.then_some("images")).or(device)
    }
}

fn source(path: &Path, program: &Program) -> Source {
    let mut source = Source::opencl(path.to_string_lossy(), &program.text);
    let mut words = program.config.words("build_options");
    while let Some(word) = words.next() {
        let operand = matches!(word, "-D" | "-I").then(|| words.next()).flatten();
        source = source.option([word, operand.unwrap_or_default()].concat());
    }
    match program.config.get("clc_version_min") {
        Some("20") => source.option("-cl-std=CL2.0"),
        _ => source,
    }
}
