//! What the checking mode finds.

use polykern::{Error, ErrorKind, Grid, HostBackend, Local, Module, Problem, Result, Source, args};

use crate::open;

const PLANTED: &str = include_str!("planted.cl");

fn planted(is_checking: bool) -> Result<Module> {
    let device = open(HostBackend::default());
    device.set_checking(is_checking);
    device.compile(&Source::opencl("planted.cl", PLANTED))
}

fn fault_of(module: &Module, name: &str) -> Result<Option<Error>> {
    let (kernel, queue) = (module.kernel(name)?, module.device().queue());
    let (x, y) =
        (queue.zeros::<i32>(256)?, queue.upload(&Vec::from_iter((0..256).map(|id| id % 4)))?);
    let grid =
        if name.ends_with("_2d") { Grid::groups([4, 1], [8, 8]) } else { Grid::groups(4, 64) };
    // SAFETY: each kernel stays inside these.
    let launched = unsafe { queue.launch(&kernel, grid, args![&x, &y, Local::<i32>::new(64)]) };
    Ok(launched.and_then(|()| queue.finish()).err())
}

#[test]
fn each_planted_fault_is_found_with_both_its_lines() -> Result<()> {
    let (module, mut lines, mut races) = (planted(true)?, 1.., 0);
    for paragraph in PLANTED.split_inclusive("\n\n") {
        let numbered = Vec::from_iter(paragraph.lines().zip(&mut lines));
        let Some(name) =
            numbered.iter().find_map(|it| it.0.strip_prefix("KERNEL(")?.split(')').next())
        else {
            continue;
        };
        let marked = Vec::from_iter(numbered.iter().flat_map(|&(text, line)| {
            text.matches(" !").filter(|_| text.contains("// !")).map(move |_| line)
        }));
        let expected = match name.split('_').next() {
            Some("race") => Some((Problem::Race, marked)),
            Some("divergence") => Some((Problem::Divergence, marked)),
            Some("unwritten") => Some((Problem::Unwritten, marked)),
            _ => None,
        };
        races += usize::from(name.starts_with("race"));
        let fault = fault_of(&module, name)?;
        let found = fault.as_ref().map(|fault| {
            let violation = fault.violation().unwrap_or_else(|| panic!("{fault}"));
            let mut lines = Vec::from_iter(
                violation.related.iter().map(|it| it.place.line).chain([violation.line]),
            );
            lines.sort_unstable();
            (violation.problem, lines)
        });
        assert_eq!(found, expected, "{name}: {fault:?}");
    }
    assert!(races >= 20);
    Ok(())
}

#[test]
fn a_race_is_told_in_words() -> Result<()> {
    let fault = fault_of(&planted(true)?, "race_no_barrier")?.unwrap();
    assert_eq!((fault.kind(), fault.argument_name()), (ErrorKind::OutOfBounds, Some("scratch")));
    let words = "kernel `race_no_barrier` has a data race on `scratch[63]`
 --> planted.cl:11:13, work item 0
 --> planted.cl:10:5, work item 63 writes it";
    assert_eq!(fault.to_string(), words);
    Ok(())
}

#[test]
fn only_the_checking_mode_looks() -> Result<()> {
    assert!(fault_of(&planted(false)?, "race_no_barrier")?.is_none());
    Ok(())
}

#[test]
fn a_safe_launch_may_return_ahead_of_a_barrier() -> Result<()> {
    let module = planted(true)?;
    let (kernel, queue) = (module.kernel("divergence_by_a_return")?, module.device().queue());
    let x = queue.zeros::<i32>(32)?;
    queue.run(&kernel, Grid::groups(1, 64), args![&x, &x, Local::<i32>::new(32)])?;
    assert_eq!(queue.download(&x)?, Vec::from_iter((0..32).rev()));
    Ok(())
}
