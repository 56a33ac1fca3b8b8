//! Moving resources from one root's state to another's.
//!
//! The destination is written first, so a move that is cut short leaves objects in both states and
//! never in neither. A record of it under `.terrace/moves` stops applies until it is finished.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use terrace_address::{Mode, ResourceAddress};
use terrace_config::{Instance, InstanceId, Location};
use terrace_engine::Kind;
use terrace_statefile::{MoveError, Moved, State};

use super::access::Held;
use crate::scratch::write_whole;
use crate::{Error, Run};

const MOVES: &str = "moves";
const RECORD_VERSION: u32 = 1;
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// A move of a module, resource or instance between two roots.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Move {
    /// The root that it leaves.
    pub source: InstanceId,
    /// Its address there.
    pub from: String,
    /// The root that it joins.
    pub destination: InstanceId,
    /// Its address there.
    pub to: String,
}

/// What a move would do.
#[derive(Clone, Debug, Default)]
pub struct MoveReview {
    /// The old and the new address of each instance.
    pub instances: Vec<(String, String)>,
    /// Whether the destination has them already, so that they only leave the source.
    pub arrived: bool,
    /// Blocks that the source still declares, and so would create again.
    pub still_declared: BTreeSet<String>,
    /// Blocks that the destination does not declare, and so would destroy.
    pub undeclared: BTreeSet<String>,
}

/// A move that was cut short.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct CutMove {
    /// The move.
    #[serde(flatten)]
    pub what: Move,
    /// Once it is settled: whether it was finished, as against called off.
    pub finished: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    what: Move,
    /// Where the two states were, since the same ids can lead elsewhere under other flags.
    places: [Option<Location>; 2],
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {} to {} in {}", self.from, self.source, self.to, self.destination)
    }
}

impl<'a> Run<'a> {
    /// Makes a move, or finishes one that was cut short, if `approve` accepts it. Both states stay
    /// locked meanwhile. Returns whether it was accepted.
    pub fn move_between(
        &self,
        what: &Move,
        approve: &mut dyn FnMut(&MoveReview) -> bool,
    ) -> Result<bool, Error> {
        let ([source, destination], mut held) = self.hold_both(what)?;
        let record = self.record_of(what)?;
        let resumed = record.exists();
        let [mut rest, mut joined] = held.each_ref().map(stored);
        let mut moving = State::empty();
        let moved = match rest.move_resources(&what.from, &mut moving, &what.to) {
            // Both writes were made, and only the record was left.
            Err(MoveError::NotFound(_)) if resumed => return forget(&record).map(|()| true),
            other => other.map_err(|error| Error::root(&what.source, error))?,
        };
        let arrived = has_arrived(&moving, &joined, resumed);
        if !arrived {
            let mut original = stored(&held[0]);
            let added = original.move_resources(&what.from, &mut joined, &what.to);
            added.map_err(|error| Error::root(&what.destination, error))?;
            self.check_engine(destination, &moving)?;
        }
        if !approve(&review(&moved, arrived, source, destination)) {
            return Ok(false);
        }
        self.tools.go_on()?;

        let places = [source, destination].map(|it| it.backend.location.clone());
        let text =
            serde_json::json!(Record { version: RECORD_VERSION, what: what.clone(), places });
        write_whole(&record, text.to_string().as_bytes(), true).map_err(Error::io(&record))?;
        if !arrived {
            if joined.terraform_version().is_empty() {
                joined.set_terraform_version(rest.terraform_version());
            }
            held[1].store.save(&joined, &PAUSES, &|_| {}).map_err(|error| {
                let next = "the source is unchanged; run this again, or `terrace recover`";
                Error::root(&what.destination, format!("cannot write its state: {error}\n{next}"))
            })?;
        }
        leave(what, &mut held[0], &rest, &record).map(|()| true)
    }

    /// The moves of this checkout that were cut short.
    pub(crate) fn cut_moves(&self) -> Result<Vec<CutMove>, Error> {
        let cut = |record: Record| CutMove { what: record.what, finished: None };
        Ok(records(&self.project.top)?.into_iter().map(cut).collect())
    }

    /// Finishes a cut move if it reached its destination, and else calls it off.
    pub(crate) fn settle_move(&self, what: Move) -> Result<CutMove, Error> {
        let record = self.record_of(&what)?;
        if !record.exists() {
            let why = "a cut move used other backend settings; give the flags that it had";
            return Err(Error::root(&what.source, why));
        }
        let (_, mut held) = self.hold_both(&what)?;
        let (mut rest, mut moving) = (stored(&held[0]), State::empty());
        let finished = match rest.move_resources(&what.from, &mut moving, &what.to) {
            Ok(_) if has_arrived(&moving, &stored(&held[1]), true) => {
                leave(&what, &mut held[0], &rest, &record).map(|()| true)?
            }
            outcome => forget(&record).map(|()| matches!(outcome, Err(MoveError::NotFound(_))))?,
        };
        Ok(CutMove { what, finished: Some(finished) })
    }

    /// Fails if a selected state is part of a cut move: an apply could destroy what both hold.
    pub(crate) fn refuse_cut_moves(&self) -> Result<(), Error> {
        for Record { what, places, .. } in records(&self.project.top)? {
            let mut picked = self.selection.iter();
            if let Some(selected) =
                picked.find(|selected| places.contains(&selected.instance.backend.location))
            {
                let why = format!("the move of {what} is unfinished; run `terrace recover` first");
                return Err(Error::root(selected.id(), why));
            }
        }
        Ok(())
    }

    /// The source and the destination, locked in the order that every run uses, and read.
    fn hold_both(&self, what: &Move) -> Result<([&'a Instance; 2], [Held<'a>; 2]), Error> {
        let (source, destination) = (self.located(&what.source)?, self.located(&what.destination)?);
        let hold = |instance: &Instance| {
            self.check_settled(instance)?;
            let mut held = self.hold(&instance.id, self.own_store(instance)?, "state-mv")?;
            held.store.refresh().map_err(|error| Error::root(&instance.id, error))?;
            Ok::<_, Error>(held)
        };
        let held = match source.backend.location.cmp(&destination.backend.location) {
            std::cmp::Ordering::Less => [hold(source)?, hold(destination)?],
            std::cmp::Ordering::Greater => {
                let first = hold(destination)?;
                [hold(source)?, first]
            }
            std::cmp::Ordering::Equal => {
                let why = "both addresses are in one state; write a `moved` block instead";
                return Err(Error::root(&what.source, why));
            }
        };
        Ok(([source, destination], held))
    }

    fn check_engine(&self, destination: &Instance, moving: &State) -> Result<(), Error> {
        let is_terraform = || {
            let engine = self.tools.engine_of(self.project, destination);
            engine.is_ok_and(|engine| engine.kind == Kind::Terraform)
        };
        if moving.has_instance_providers() && is_terraform() {
            let why = "Terraform would lose objects whose provider has `for_each`";
            return Err(Error::root(&destination.id, why));
        }
        Ok(())
    }

    /// The file for the record of a move between the states that its roots have now.
    fn record_of(&self, what: &Move) -> Result<PathBuf, Error> {
        let place = |id| self.located(id).map(|instance| &instance.backend.location);
        let key = serde_json::json!([what, place(&what.source)?, place(&what.destination)?]);
        let name = hex::encode(&Sha256::digest(key.to_string())[..8]);
        Ok(self.tools.scratch.shared_dir(MOVES)?.join(name).with_extension("json"))
    }
}

fn stored(held: &Held<'_>) -> State {
    held.store.seen.state.as_deref().cloned().unwrap_or_default()
}

/// Writes the source without what has moved, which ends the move.
fn leave(what: &Move, source: &mut Held<'_>, rest: &State, record: &Path) -> Result<(), Error> {
    source.store.save(rest, &PAUSES, &|_| {}).map_err(|error| {
        let next = "both states hold the objects now; run this again, or `terrace recover`";
        Error::root(&what.source, format!("cannot write its state: {error}\n{next}"))
    })?;
    forget(record)
}

/// Whether `destination` holds these very objects. Two accounts can use one id, so an id is proof
/// only where a record shows that the address was free before.
fn has_arrived(moving: &State, destination: &State, recorded: bool) -> bool {
    let there: BTreeMap<_, _> = destination
        .instances()
        .map(|(at, instance)| ((at, instance.deposed()), instance))
        .collect();
    let attributes = |instance: &terrace_statefile::Instance| {
        instance.attributes().and_then(|text| serde_json::from_str::<Json>(text).ok())
    };
    moving.instances().all(|(at, ours)| {
        there.get(&(at, ours.deposed())).is_some_and(|theirs| {
            recorded && ours.id().is_some() && ours.id() == theirs.id()
                || attributes(ours) == attributes(theirs)
        })
    })
}

fn review(moved: &[Moved], arrived: bool, source: &Instance, destination: &Instance) -> MoveReview {
    let mut review = MoveReview { arrived, ..MoveReview::default() };
    for Moved { from, to } in moved {
        review.instances.push((from.to_string(), to.to_string()));
        if from.resource.mode == Mode::Managed {
            if declares(source, &from.resource) == Some(true) {
                review.still_declared.insert(from.resource.without_keys().to_string());
            }
            if declares(destination, &to.resource) == Some(false) {
                review.undeclared.insert(to.resource.without_keys().to_string());
            }
        }
    }
    review
}

/// Whether a root's configuration has this block. Not known inside a module that is not fetched.
fn declares(root: &Instance, block: &ResourceAddress) -> Option<bool> {
    let calls: Vec<_> = block.module.steps.iter().map(|step| step.name.clone()).collect();
    let mut on_the_way = root.tree.nodes.iter().filter(|node| calls.starts_with(&node.call_path));
    on_the_way.try_fold(false, |found, node| {
        let mut resources = node.module.as_ref()?.merged.iter().filter(|it| it.kind == "resource");
        let here = node.call_path == calls
            && resources.any(|it| it.label(0) == block.type_name && it.label(1) == block.name);
        Some(found || here)
    })
}

fn records(top: &Path) -> Result<Vec<Record>, Error> {
    let entries = std::fs::read_dir(top.join(".terrace").join(MOVES)).into_iter().flatten();
    let paths: BTreeSet<_> = entries.flatten().map(|entry| entry.path()).collect();
    let read = |path: &PathBuf| {
        let record = std::fs::read(path).and_then(|bytes| {
            let known = serde_json::from_slice(&bytes).ok();
            let known = known.filter(|record: &Record| record.version == RECORD_VERSION);
            known.ok_or_else(|| {
                std::io::Error::other("this terrace cannot read that record of a move")
            })
        });
        record.map_err(Error::io(path))
    };
    paths.iter().filter(|path| path.extension().is_some_and(|it| it == "json")).map(read).collect()
}

fn forget(record: &Path) -> Result<(), Error> {
    std::fs::remove_file(record).map_err(Error::io(record))
}
