//! What the front end makes of short sources.

mod limits;
mod messages;
mod output;
mod preprocessor;
mod proofs;
mod reflection;

use polykern_core::{DeviceInfo, Language, MathMode, Result};
use polykern_lang::lex::HeaderName;
use polykern_lang::{File, Files, Options, Outcome, Output, Request, Target, Translation, compile};

/// A source, and then its headers.
struct Named<'a>(&'a [(&'a str, &'a str)]);

impl Files for Named<'_> {
    fn find(&mut self, name: HeaderName<'_>, _from: Option<usize>) -> Result<Option<File>> {
        let found = self.0.iter().enumerate().find(|(_, file)| file.0 == name.path);
        Ok(found.map(|(id, (name, text))| File { id, name: (*name).into(), text: (*text).into() }))
    }
}

fn outcome(files: &[(&str, &str)], options: &[&str], target: &Target) -> Outcome {
    let (name, text) = files[0];
    let options = Options::parse(&Vec::from_iter(options.iter().map(|it| it.to_string()))).unwrap();
    let (file, is_portable) =
        (File { id: 0, name: name.into(), text: text.into() }, name.ends_with(".pk"));
    let request = Request {
        file,
        is_portable,
        defines: "",
        options: &options,
        math: MathMode::Standard,
        only: None,
        safe: None,
    };
    compile(&request, &mut Named(files), target)
}

fn for_cuda(name: &str, text: &str) -> Result<Translation> {
    outcome(&[(name, text)], &[], &Target::standalone(Output::Cuda)).translation
}

/// An OpenCL device with no optional feature.
fn bare_device() -> Target {
    let mut device = DeviceInfo::default();
    device.language = Language::OpenCl;
    Target::for_device(&device).unwrap()
}
