//! The moves of `terrace.toml`: tried in memory for a plan, and made under both locks in an apply.
//!
//! They need no record of their own. The entry is in every checkout, and the two states show how
//! far it has got.

use terrace_config::{Address, Instance};
use terrace_review::{Move, PlannedMove};
use terrace_statefile::{MoveError, Moved, State};

use super::locked::Locked;
use super::moving::{has_arrived, store};
use super::{StateError, StateProblem, States};
use crate::Error;

/// Is told of an instance's state before and after a write.
type Written<'a> = &'a dyn Fn(&Instance, Option<&State>, Option<&State>);

/// What a move comes to, for two states.
pub(crate) enum MoveProgress {
    /// Neither state has the objects.
    Absent,
    /// Only the target has them.
    Finished,
    /// The source has them, and if `cut_short`, so does the target.
    Pending { moved: Vec<Moved>, objects: Box<State>, cut_short: bool },
}

/// Makes a move in memory. After an error both states are as they were.
pub(crate) fn move_in_memory(
    what: &Move,
    source: &mut State,
    target: &mut State,
) -> Result<MoveProgress, StateProblem> {
    let (mut rest, mut objects) = (source.clone(), State::empty());
    let moved = match rest.move_resources(&what.from, &mut objects, &what.to) {
        Err(MoveError::NotFound(_)) => {
            let to = Address::parse(&what.to);
            let is_moved = |address: String| to.as_ref().is_some_and(|to| to.holds(&address));
            let has_them = target.instances().any(|(address, _)| is_moved(address.to_string()));
            return Ok(if has_them { MoveProgress::Finished } else { MoveProgress::Absent });
        }
        moved => moved?,
    };
    let cut_short = has_arrived(&objects, target, false);
    if !cut_short {
        match source.move_resources(&what.from, target, &what.to) {
            Err(MoveError::Occupied(_)) => {
                return Err(StateProblem::InBothStates(Box::new(what.clone())));
            }
            added => added?,
        };
        if target.terraform_version().is_empty() {
            target.set_terraform_version(rest.terraform_version());
        }
    }
    *source = rest;
    Ok(MoveProgress::Pending { moved, objects: Box::new(objects), cut_short })
}

impl States<'_> {
    /// Makes reviewed moves, all from one state to one other, with one write of each. The target is
    /// written first, so an object is never in neither.
    pub(crate) fn make_moves(
        &self,
        moves: &[PlannedMove],
        written: Written<'_>,
    ) -> Result<(), Error> {
        let Some(PlannedMove { what: pair, .. }) = moves.first() else { return Ok(()) };
        let (ends, mut held) = self.lock_both(pair)?;
        let mut states = held.each_ref().map(Locked::state);
        let (mut leaves, mut arrives) = (false, false);
        for PlannedMove { what, objects, .. } in moves {
            let [source, target] = &mut states;
            let names = |it: &Moved| (it.from.to_string(), it.to.to_string());
            match move_in_memory(what, source, target).map_err(StateError::of(&what.source))? {
                MoveProgress::Finished => {}
                MoveProgress::Pending { moved, cut_short, .. }
                    if moved.iter().map(names).eq(objects.iter().cloned()) =>
                {
                    (leaves, arrives) = (true, arrives || !cut_short);
                }
                _ => return Err(Error::Stale(vec![what.source.to_string()])),
            }
        }
        self.tools.go_on()?;
        for (end, is_changed) in [(1, arrives), (0, leaves)] {
            if is_changed {
                let before = held[end].manager.stored().cloned();
                store(&ends[end].id, &mut held[end], &states[end], end == 0)?;
                written(ends[end], before.as_ref(), held[end].manager.stored());
            }
        }
        Ok(())
    }
}
