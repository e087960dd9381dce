//! One launch, and the check of its outputs.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use bytemuck::{cast_slice, pod_collect_to_vec};
use polykern::{ArgKind, Bytes, Extent, Grid, Local, Module, Null, Pixel, Queue, Untyped};

use crate::format::{Argument, Content, Section};
use crate::values::{Class, Element};

/// What an output holds before the launch, so that a missing store of zero shows.
const UNWRITTEN: u8 = 0xa5;

type Download = dyn Fn(&Queue) -> polykern::Result<Vec<u8>>;

/// An argument on the device.
struct Bound {
    argument: Box<dyn polykern::Argument>,
    download: Box<Download>,
}

impl Bound {
    fn input(argument: impl polykern::Argument + 'static) -> Self {
        Self { argument: Box::new(argument), download: Box::new(|_| Ok(Vec::new())) }
    }

    fn image<P: Pixel>(queue: &Queue, bytes: &[u8], sides: [usize; 2]) -> Result<Self> {
        let image = queue.upload_image::<P, 2>(sides, &pod_collect_to_vec(bytes))?;
        Ok(Self {
            argument: Box::new(image.clone()),
            download: Box::new(move |queue| Ok(cast_slice(&queue.download_image(&image)?).into())),
        })
    }

    fn new(queue: &Queue, content: &Content, bytes: &[u8], kind: Option<ArgKind>) -> Result<Self> {
        Ok(match *content {
            Content::Null(size) if kind == Some(ArgKind::Local) => {
                Self::input(Untyped(Local::<u8>::new(size)))
            }
            Content::Null(_) | Content::Value(_) => Self::input(Null),
            Content::Sampler(sampler) => Self::input(sampler),
            Content::Buffer(_) => {
                let buffer = queue.upload(bytes)?;
                let argument = Box::new(Untyped(buffer.clone()));
                Self { argument, download: Box::new(move |queue| queue.download(&buffer)) }
            }
            Content::Image(ref pixels, sides) => match pixels.element {
                Element { class: Class::Float, size: 4, lanes: 4 } => {
                    Self::image::<[f32; 4]>(queue, bytes, sides)?
                }
                Element { class: Class::Signed, size: 1, lanes: 4 } => {
                    Self::image::<[i8; 4]>(queue, bytes, sides)?
                }
                Element { class: Class::Unsigned, size: 1, lanes: 4 } => {
                    Self::image::<[u8; 4]>(queue, bytes, sides)?
                }
                other => bail!("the runner has no images of {other:?}"),
            },
        })
    }
}

fn bytes_of(content: &Content) -> Vec<u8> {
    match content {
        Content::Value(values) | Content::Buffer(values) | Content::Image(values, _) => {
            values.bytes()
        }
        Content::Null(_) | Content::Sampler(_) => Vec::new(),
    }
}

pub(crate) fn run(module: &Module, case: &Section) -> Result<()> {
    let kernel = module.kernel(case.get("kernel_name").context("it names no kernel")?)?;
    let parse = |key| case.all(key).map(Argument::parse).collect::<Result<Vec<_>>>();
    let (queue, inputs, outputs) = (module.device().queue(), parse("arg_in")?, parse("arg_out")?);

    let blanks = outputs.iter().map(|it| (it, vec![UNWRITTEN; bytes_of(&it.content).len()]));
    let starts = blanks.chain(inputs.iter().map(|it| (it, bytes_of(&it.content))));
    let starts = BTreeMap::from_iter(starts.map(|(it, bytes)| (it.index, (&it.content, bytes))));
    let (mut bound, mut values) = (BTreeMap::new(), BTreeMap::new());
    for (&index, (content, bytes)) in &starts {
        let kind = kernel.info().args.get(index).map(|it| it.kind);
        bound.insert(index, Bound::new(&queue, content, bytes, kind)?);
        values.extend(matches!(content, Content::Value(_)).then_some((index, Bytes(bytes))));
    }
    let arguments = Vec::from_iter(bound.iter().map(|(index, bound)| {
        values.get(index).map_or(&*bound.argument, |value| value as &dyn polykern::Argument)
    }));
    // SAFETY: piglit sizes each buffer for its kernel, and a fault ends only this worker.
    unsafe { queue.launch(&kernel, grid(case)?, &arguments) }?;
    queue.finish()?;

    for Argument { index, content, tolerance } in &outputs {
        if let Content::Buffer(expected) | Content::Image(expected, _) = content {
            let found = (bound[index].download)(&queue)?;
            expected.expect(&found, *tolerance).with_context(|| format!("argument {index}"))?;
        }
    }
    Ok(())
}

fn grid(case: &Section) -> Result<Grid> {
    fn of<const N: usize>(case: &Section) -> Result<Grid>
    where
        [usize; N]: Extent,
    {
        let sides = |key| -> Result<Option<[usize; N]>> {
            let sides = case.words(key).take(N).map(str::parse).collect::<Result<Vec<_>, _>>()?;
            Ok(sides.try_into().ok())
        };
        let grid = Grid::exact(sides("global_size")?.unwrap_or([1; N]));
        let grid = sides("local_size")?.map_or(grid, |size| grid.group_size(size));
        Ok(sides("global_offset")?.map_or(grid, |offset| grid.offset(offset)))
    }

    match case.get("dimensions") {
        Some("3") => of::<3>(case),
        Some("2") => of::<2>(case),
        _ => of::<1>(case),
    }
}
