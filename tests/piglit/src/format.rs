//! piglit's descriptions of programs: a `[config]` section, and a `[test]` for each case.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use polykern::{Addressing, Sampler};

use crate::values::{Element, Tolerance, Values};

/// Each `key: value`, in order.
#[derive(Clone, Default)]
pub(crate) struct Section(Vec<(String, String)>);

pub(crate) struct Program {
    pub(crate) text: String,
    pub(crate) config: Section,
    /// Each starts with the config's settings.
    pub(crate) cases: Vec<Section>,
}

/// An `arg_in` or an `arg_out`.
pub(crate) struct Argument {
    pub(crate) index: usize,
    pub(crate) content: Content,
    pub(crate) tolerance: Tolerance,
}

pub(crate) enum Content {
    Value(Values),
    Buffer(Values),
    /// A null pointer, or so many bytes of local memory.
    Null(usize),
    Image(Values, [usize; 2]),
    Sampler(Sampler),
}

impl Section {
    pub(crate) fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |it| it.0 == key).map(|it| &*it.1)
    }

    pub(crate) fn get<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.all(key).last()
    }

    pub(crate) fn words<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.get(key).unwrap_or_default().split_whitespace()
    }

    pub(crate) fn is_set(&self, key: &str) -> bool {
        self.get(key) == Some("true")
    }
}

impl Program {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path)?;
        if path.extension().is_some_and(|it| it == "cl") {
            let comment = text.split_once("/*!").and_then(|(_, rest)| rest.split_once("!*/"));
            return Self::describe(comment.context("it has no description")?.0, text.clone());
        }
        let mut program = Self::describe(&text, String::new())?;
        let name = program.config.get("program_source_file").context("it names no source")?;
        program.text = fs::read_to_string(path.with_file_name(name))?;
        Ok(program)
    }

    fn describe(description: &str, text: String) -> Result<Self> {
        let (mut sections, mut line) = (Vec::<Section>::new(), String::new());
        for part in description.lines().chain([""]) {
            let part = part.split('#').next().unwrap_or_default().trim();
            line.extend([part.trim_end_matches('\\'), " "]);
            if part.ends_with('\\') {
                continue;
            }
            match (line.trim(), line.split_once(':'), sections.last_mut()) {
                ("", ..) => {}
                ("[config]", _, None) => sections.push(Section::default()),
                ("[test]", _, Some(_)) => sections.push(sections[0].clone()),
                (_, Some((key, value)), Some(section)) => {
                    section.0.push((key.trim().to_owned(), value.trim().to_owned()));
                }
                (other, ..) => bail!("cannot read `{other}`"),
            }
            line.clear();
        }
        ensure!(!sections.is_empty(), "it has no `[config]`");
        Ok(Self { text, config: sections.remove(0), cases: sections })
    }
}

impl Argument {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let words = Vec::from_iter(text.split_whitespace());
        let after = |key| words.iter().skip_while(|&&word| word != key).nth(1).copied();
        let tolerance = match after("tolerance") {
            Some(most) if words.ends_with(&["ulp"]) => Tolerance::Ulps(most.parse()?),
            most => Tolerance::Absolute(most.map_or(Ok(0.0), str::parse)?),
        };
        let content = match words.get(1..).unwrap_or_default() {
            ["buffer", ty, data @ ..] => {
                let (ty, len) = ty.trim_end_matches(']').split_once('[').context("no length")?;
                match data {
                    ["NULL"] => Content::Null(Element::parse(ty)?.stride() * len.parse::<usize>()?),
                    _ => Content::Buffer(values(ty, len.parse()?, data)?),
                }
            }
            ["image", ty, data @ ..] => {
                let side = |key| after(key).and_then(|it| it.parse().ok()).context("no size");
                let (width, height) = (side("image_width")?, side("image_height")?);
                Content::Image(values(ty, width * height, data)?, [width, height])
            }
            ["sampler", ..] => Content::Sampler(sampler(after)),
            [ty, data @ ..] => Content::Value(values(ty, 1, data)?),
            [] => bail!("an argument has no type"),
        };
        Ok(Self { index: words[0].parse()?, content, tolerance })
    }
}

fn values(ty: &str, len: usize, data: &[&str]) -> Result<Values> {
    let (element, repeats) = (Element::parse(ty)?, data.starts_with(&["repeat"]));
    let numbers = data.iter().skip_while(|&&word| word == "repeat");
    let numbers = numbers.take_while(|&&word| word != "tolerance" && !word.starts_with("image_"));
    let given = numbers.map(|word| element.lane(word)).collect::<Result<Vec<_>>>()?;
    let count = len * element.lanes;
    ensure!(given.len() == count || repeats, "{} numbers are given for {count}", given.len());
    Ok(Values { element, lanes: given.into_iter().cycle().take(count).collect() })
}

fn sampler<'a>(setting: impl Fn(&'static str) -> Option<&'a str>) -> Sampler {
    let is_linear = setting("filter_mode") == Some("LINEAR");
    let sampler = if is_linear { Sampler::linear() } else { Sampler::nearest() };
    let sampler = sampler.addressing(match setting("addressing_mode") {
        Some("CLAMP") => Addressing::Border,
        Some("REPEAT") => Addressing::Repeat,
        Some("MIRRORED_REPEAT") => Addressing::MirroredRepeat,
        _ => Addressing::ClampToEdge,
    });
    if setting("normalized_coords") == Some("1") { sampler.normalized() } else { sampler }
}
