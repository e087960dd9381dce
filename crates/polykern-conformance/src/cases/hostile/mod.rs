//! Random kernels with hostile indices, lengths and grids, against a model of what they do.

mod barriers;
mod model;
mod program;

use fastrand::Rng;
use polykern::{Grid, Kernel, Source, args};

use self::model::{Launch, Outcome, input};
use self::program::Program;
use crate::check::{Check, Stop, ensure, equal_items};
use crate::{Case, Fixture};

/// `POLYKERN_HOSTILE_KERNELS` asks for more.
pub(super) fn cases() -> Vec<Case> {
    let count =
        std::env::var("POLYKERN_HOSTILE_KERNELS").ok().and_then(|it| it.parse().ok()).unwrap_or(6);
    let indices =
        |seed| Case::new(format!("hostile/{seed}"), move |t| hostile(&t.separate()?, seed));
    let barriers =
        |seed| Case::new(format!("hostile/barriers-{seed}"), move |t| barriers::check(t, seed));
    (0..count).map(indices).chain((0..count / 2).map(barriers)).collect()
}

fn launches(program: &Program, seed: u64, count: usize) -> impl Iterator<Item = (Launch, Outcome)> {
    let mut rng = Rng::with_seed(seed);
    (0..count).filter_map(move |_| Launch::new(program, &mut rng))
}

fn hostile(t: &Fixture, seed: u64) -> Check {
    let is_lively = |program: &Program| {
        launches(program, seed, 40)
            .filter(|it| it.1.faults.is_empty() && !it.1.counts.is_empty())
            .count()
            > 4
    };
    let program = (seed << 32..).map(Program::new).find(is_lively).expect("the range has no end");
    let kernel = t
        .device
        .compile(&Source::opencl("hostile.cl", &*program.text).option("-w"))?
        .kernel("hostile")?;
    for (launch, expected) in launches(&program, seed, 40) {
        for kernel in [&kernel, &kernel.with_all_checks()] {
            let outcome = compare(t, kernel, &launch, &expected);
            outcome.map_err(|stop| {
                Stop::fail(format_args!("{stop:?} in {launch:?} of\n{}", program.text))
            })?;
        }
    }
    Ok(())
}

fn compare(t: &Fixture, kernel: &Kernel, launch: &Launch, expected: &Outcome) -> Check {
    const MARGIN: usize = 3;

    let Launch { scalars: [n, m, w, far], groups, group_size, offset, lens } = *launch;
    let (whole, numbers) = (
        t.queue.zeros::<i32>(lens[0] + 2 * MARGIN)?,
        t.queue.upload(&Vec::from_iter((0..lens[1]).map(input)))?,
    );
    let (grid, out) =
        (Grid::groups(groups, group_size).offset(offset), whole.view(MARGIN..MARGIN + lens[0])?);
    let run =
        t.queue.run(kernel, grid, args![&out, &numbers, n as i32, m as u32, w as i32, far as i64]);
    let (outcome, counts) = (run.and_then(|()| t.queue.finish()), t.queue.download(&whole)?);
    equal_items(&[&counts[..MARGIN], &counts[MARGIN + lens[0]..]].concat(), [0; 2 * MARGIN])?;
    match outcome {
        Err(error) => {
            ensure(error.violation().is_some_and(|it| expected.faults.contains(&it.line)), error)
        }
        Ok(()) => {
            ensure(
                expected.faults.is_empty(),
                format_args!("no fault, but lines {:?} have one", expected.faults),
            )?;
            equal_items(
                &counts[MARGIN..][..lens[0]],
                (0..lens[0]).map(|at| expected.counts.get(&at).copied().unwrap_or(0)),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use polykern_core::safety::{Input, SafeForm};
    use polykern_lang::{File, Launches, NoFiles, Options, Request, Target};

    use super::*;

    fn form(program: &Program, launches: Launches<'_>) -> SafeForm {
        let (file, options) = (
            File { id: 0, name: "hostile.cl".into(), text: program.text.as_str().into() },
            &Options::default(),
        );
        let request = Request {
            file,
            is_portable: false,
            defines: "",
            options,
            math: Default::default(),
            only: None,
            safe: Some(launches),
        };
        let target = Target::for_language(polykern::Language::Cuda).unwrap();
        polykern_lang::compile(&request, &mut NoFiles, &target)
            .translation
            .unwrap()
            .forms
            .remove(0)
            .1
            .unwrap()
    }

    fn inputs(launch: &Launch) -> impl Fn(Input) -> Option<i64> + Sync {
        |input| {
            let along = |sides: [usize; 2], side: u8| {
                sides.get(usize::from(side)).map_or(1, |&it| it as i64)
            };
            Some(match input {
                Input::Value { argument, .. } => launch.scalars[usize::from(argument) - 2] as i64,
                Input::Len(argument) => launch.lens[usize::from(argument)] as i64,
                Input::GroupSize(side) => along(launch.group_size, side),
                Input::Groups(side) => along(launch.groups, side),
                Input::Items(side) => along(launch.groups, side) * along(launch.group_size, side),
                Input::Offset(0) => launch.offset as i64,
                Input::Offset(_) | Input::Start(_) => 0,
            })
        }
    }

    /// Whatever form a launch meets the conditions of keeps a check on each line that has a fault.
    fn proofs_hold(seeds: Range<u64>) {
        let mut proved = 0;
        for seed in seeds.clone() {
            let program = Program::new(seed);
            let all = Vec::from_iter(launches(&program, seed, 60));
            let mut forms = vec![form(&program, Launches::Any), form(&program, Launches::Typical)];
            for (launch, _) in all.iter().take(2) {
                forms.push(form(&program, Launches::Like(&inputs(launch))));
            }
            for (form, (launch, outcome)) in
                forms.iter().flat_map(|form| all.iter().map(move |it| (form, it)))
            {
                if form.conditions.holds(inputs(launch)) {
                    let missed = outcome
                        .faults
                        .iter()
                        .find(|&&line| form.checks.iter().all(|it| it.place.1 != line));
                    assert_eq!(
                        missed, None,
                        "seed {seed}, {launch:?}, {:#?}\n{}",
                        form.requirements, program.text
                    );
                    proved += u64::from(form.checks.len() < forms[0].checks.len());
                }
            }
        }
        assert!(
            proved > 10 * (seeds.end - seeds.start),
            "only {proved} launches had proofs of their own"
        );
    }

    #[test]
    fn no_proof_hides_a_fault() {
        proofs_hold(0..150);
    }

    /// `SEEDS=0..100` chooses others.
    #[test]
    #[ignore = "takes several minutes"]
    fn no_proof_hides_a_fault_in_many_kernels() {
        let seeds = std::env::var("SEEDS").unwrap_or("150..4000".into());
        let (start, end) = seeds.split_once("..").expect("SEEDS is a range");
        proofs_hold(start.parse().unwrap()..end.parse().unwrap());
    }
}
