//! What only a GPU reaches, on any device: staged transfers on several threads, and native graphs.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::thread;

use polykern_conformance::{Fixture, Outcome, Suite};

use crate::wrapper::{Meddler, Wrapper};

/// Notes the calls, and the names of the threads that make them.
#[derive(Debug, Default)]
struct Posing(Mutex<BTreeSet<String>>);

impl Meddler for Posing {
    fn poses_as_gpu(&self) -> bool {
        true
    }

    fn call(&self, name: &'static str) -> polykern::Result<()> {
        let thread = thread::current().name().map(String::from);
        self.0.lock().unwrap().extend(thread.into_iter().chain([name.to_owned()]));
        Ok(())
    }
}

/// Runs the cases of these topics, and gives what the driver has seen.
fn run(topics: &[&str]) -> BTreeSet<String> {
    let (posing, suite) = (Arc::new(Posing::default()), Suite::new());
    let fixture = Fixture::from_backend(Arc::new(Wrapper(posing.clone())), 0).unwrap();
    for case in suite.cases().iter().filter(|it| topics.iter().any(|t| it.name().starts_with(t))) {
        let outcome = case.run(&fixture);
        assert!(!matches!(outcome, Outcome::Failed { .. }), "{}: {outcome:?}", case.name());
    }
    posing.0.lock().unwrap().clone()
}

#[test]
fn transfers_are_staged_on_several_threads() {
    let seen = run(&["transfers/", "buffers/", "ordering/", "futures/"]);
    let has_helpers = thread::available_parallelism().unwrap().get() > 1;
    assert_eq!(seen.contains("polykern-copy-0"), has_helpers, "{seen:?}");
}

#[test]
fn graphs_are_the_drivers_own() {
    let seen = run(&["graphs/"]);
    assert!(["push", "instantiate", "update"].iter().all(|call| seen.contains(*call)), "{seen:?}");
}
