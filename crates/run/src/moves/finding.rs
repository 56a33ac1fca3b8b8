//! Which entries of `[[moves]]` are still to be made, by the configurations and the states.

use std::collections::BTreeMap;

use terrace_apply_output::Diagnostic;
use terrace_backends::Support;
use terrace_config::{DeclaredMove, Instance, InstanceId, SETTINGS_FILE};
use terrace_review::{Mode, Move, PlannedMove};
use terrace_statefile::State;

use super::Found;
use crate::Run;
use crate::loading::Failures;
use crate::pool::acquire;
use crate::states::{MoveProgress, move_in_memory, spec_of};
use crate::workdir::{error_of, warning_of};

/// Makes the run's moves in memory, once its states are read. Each root that a move cannot be
/// made for gets an error, since its own plan would destroy an object or make it twice.
pub(crate) fn find(run: &Run<'_>, failures: &mut Failures) {
    let mut search = Search { run, states: BTreeMap::new(), found: Found::default() };
    // Drift can be looked for wherever an object is.
    let only_looks = run.options.mode == Mode::RefreshOnly && !run.options.will_apply;
    for declared in if only_looks { Vec::new() } else { run.project.moves() } {
        let ends = [&declared.source].into_iter().chain(&declared.target);
        let selected = Vec::from_iter(ends.filter_map(|id| run.position(id)));
        // A destroy of both takes the objects wherever they are.
        if selected.is_empty() || run.options.mode == Mode::Destroy && selected.len() == 2 {
            continue;
        }
        if let Err(why) = search.examine(&declared, failures) {
            for root in selected {
                failures.entry(root).or_insert_with(|| vec![placed(error_of(&why), &declared)]);
            }
        }
    }
    let Search { mut states, found, .. } = search;
    for id in found.pending.iter().flat_map(|it| [&it.what.source, &it.what.destination]) {
        if let Some(state) = states.remove(id) {
            run.states.foresee(id, Some(state));
        }
    }
    acquire(&run.moves.unmade).clone_from(&found.pending);
    *acquire(&run.moves.found) = found;
}

struct Search<'a> {
    run: &'a Run<'a>,
    /// The states as the moves so far leave them.
    states: BTreeMap<InstanceId, State>,
    found: Found,
}

impl Search<'_> {
    fn examine(&mut self, declared: &DeclaredMove, failures: &Failures) -> Result<(), String> {
        let (run, DeclaredMove { from, to, .. }) = (self.run, declared);
        let source = &run.project.instances[&declared.source];
        let target = declared.target.as_ref().map(|id| &run.project.instances[id]);
        if let Some(estate) = [source].into_iter().chain(target).find(|it| it.estate.is_some()) {
            return Err(format!("{} is an estate, and has no state for a move", estate.id));
        }
        let has = |state: &State, address: &terrace_config::Address| {
            state.instances().any(|(object, _)| address.holds(&object.to_string()))
        };
        let is_wanted = target.is_some_and(|it| !it.destroy && it.declares(to) != Some(false));
        if !source.destroy && source.declares(from) == Some(true) {
            if let (Some(target), true) = (target, is_wanted) {
                let why = format!(
                    "{} still declares {from}, so nothing is moved to {}",
                    source.id, target.id
                );
                self.warn(&target.id, &why, declared);
            }
            return Ok(());
        }
        let is_selected = |instance: &Instance| run.position(&instance.id).is_some();
        if !is_wanted && !is_selected(source) {
            return Ok(());
        }

        let mut source_state = match (self.state_of(source, failures), target) {
            (Ok(state), _) => state,
            // Whoever applies only the target may have no access to the source.
            (Err(_), Some(target))
                if has(&self.state_of(target, failures)?, to) && !is_selected(source) =>
            {
                return Ok(());
            }
            (Err(why), _) => return Err(why),
        };
        let is_in_source = has(&source_state, from);
        let target = match target {
            Some(target) if is_wanted && (is_in_source || is_selected(target)) => target,
            _ if !is_in_source => return Ok(()),
            Some(target) => {
                return Err(format!(
                    "{} would destroy {from}, since {} does not declare {to}\n\
                     Declare it there, or correct or remove the move.",
                    source.id, target.id
                ));
            }
            None => {
                return Err(format!(
                    "{} would destroy {from}, since the move's target has no instance of its name\n\
                     Name an instance at each end, as ROOT@NAME:ADDRESS.",
                    source.id
                ));
            }
        };

        let mut target_state = self.state_of(target, failures)?;
        let (source_id, destination) = (source.id.clone(), target.id.clone());
        let what =
            Move { source: source_id, from: from.to_string(), destination, to: to.to_string() };
        let progress = move_in_memory(&what, &mut source_state, &mut target_state);
        match progress.map_err(|problem| format!("{}: {problem}", source.id))? {
            MoveProgress::Finished => {}
            MoveProgress::Absent if source_state.is_empty() => {}
            MoveProgress::Absent => {
                let why = format!("nothing is moved, since neither state has the object: {what}");
                self.warn(
                    if is_selected(source) { &source.id } else { &target.id },
                    &why,
                    declared,
                );
            }
            MoveProgress::Pending { moved, objects, cut_short } => {
                self.admit(&what, [source, target])?;
                if !cut_short {
                    run.states.check_engine(target, &objects).map_err(|it| it.to_string())?;
                    run.states
                        .check_protection(&moved, source, target)
                        .map_err(|it| it.to_string())?;
                }
                let objects = moved.iter().map(|it| (it.from.to_string(), it.to.to_string()));
                self.found.pending.push(PlannedMove {
                    what,
                    objects: objects.collect(),
                    cut_short,
                });
                self.states.insert(source.id.clone(), source_state);
                self.states.insert(target.id.clone(), target_state);
            }
        }
        Ok(())
    }

    /// Fails unless this run can make a move that is pending.
    fn admit(&self, what: &Move, ends: [&Instance; 2]) -> Result<(), String> {
        let run = self.run;
        if run.options.mode != Mode::Normal || ends.iter().any(|it| run.position(&it.id).is_none())
        {
            return Err(format!(
                "the move of {what} is not made yet\nApply it first, with both {} and {} selected.",
                what.source, what.destination
            ));
        }
        if ends[0].stage.zip(ends[1].stage).is_some_and(|(one, other)| one != other) {
            return Err(format!(
                "the move of {what} joins two stages, which are applied one after the other\n\
                 Make it with `terrace state mv`."
            ));
        }
        for end in ends {
            if let Support::Alone(why) = spec_of(run.project, end).support() {
                return Err(format!("nothing can be moved into or out of {}: {why}", end.id));
            }
        }
        Ok(())
    }

    /// An instance's state as the moves so far leave it. One that is not selected is read now.
    fn state_of(&self, instance: &Instance, failures: &Failures) -> Result<State, String> {
        let (run, id) = (self.run, &instance.id);
        if let Some(state) = self.states.get(id) {
            return Ok(state.clone());
        }
        let stored = match run.position(id) {
            Some(root) if failures.contains_key(&root) => {
                return Err(format!("a move joins it with {id}, which has an error"));
            }
            Some(_) => run.states.stored_before_moves(id),
            None => run.states.read(instance).map_err(|error| {
                format!("it is not known whether a move between it and {id} is made\n{error}")
            })?,
        };
        Ok(stored.as_deref().cloned().unwrap_or_default())
    }

    fn warn(&mut self, id: &InstanceId, why: &str, declared: &DeclaredMove) {
        self.found
            .warnings
            .entry(id.clone())
            .or_default()
            .push(placed(warning_of(why.to_owned()), declared));
    }
}

fn placed(diagnostic: Diagnostic, declared: &DeclaredMove) -> Diagnostic {
    Diagnostic { file: Some(SETTINGS_FILE.to_owned()), line: Some(declared.line), ..diagnostic }
}
