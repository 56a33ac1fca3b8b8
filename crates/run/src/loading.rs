//! Reading the states that some roots are to be planned with.

use std::collections::{BTreeMap, BTreeSet};

use terrace_apply_output::Diagnostic;
use terrace_review::Step;

use crate::guards::{self, StoredState};
use crate::schedule::RootIndex;
use crate::states::StateKey;
use crate::workdir::errors_of;
use crate::{Run, estates, pool};

/// Why some roots cannot be planned.
pub(crate) type Failures = BTreeMap<RootIndex, Vec<Diagnostic>>;

/// Reads every state of the run, and those that it uses.
pub(crate) fn read_all(run: &Run<'_>) -> Failures {
    let all: Vec<_> = run.roots.indices().collect();
    run.tools.events().step(Step::Read, &run.ids(&all), || read(run, &all, true))
}

/// Reads these roots' states again, and those that they use. Their engines will take the locks.
pub(crate) fn read_again(run: &Run<'_>, roots: &[RootIndex]) -> Failures {
    read(run, roots, false)
}

fn read(run: &Run<'_>, roots: &[RootIndex], locking: bool) -> Failures {
    let own: BTreeMap<_, _> =
        roots.iter().map(|&it| (StateKey::Own(run.id(it).clone()), it)).collect();
    let used = roots.iter().flat_map(|&root| &run.roots[root].uses);
    let keys = Vec::from_iter(own.keys().chain(used).collect::<BTreeSet<_>>());
    let failures = pool::map(&keys, run.reads_at_a_time(), |key| match own.get(*key) {
        Some(&root) => read_own(run, root, locking).err().map(|errors| (root, errors)),
        // The engine reads these too, and reports a failure against the reader.
        None => run.states.refresh(key).ok().and(None),
    });
    estates::read_published(run, roots);
    failures.into_iter().flatten().chain(estates::read_outputs(run, roots)).collect()
}

fn read_own(run: &Run<'_>, root: RootIndex, locking: bool) -> Result<(), Vec<Diagnostic>> {
    let (instance, engine) = (run.roots[root].instance, run.roots[root].engine.clone()?);
    if instance.estate.is_some() {
        return Ok(());
    }
    let state =
        if locking { run.states.read_for_plan(instance) } else { run.states.read(instance) };
    let state = state.map_err(|error| errors_of(error.problem))?;
    guards::judge_state(&StoredState { run, instance, engine: &engine, state: state.as_deref() })
}
