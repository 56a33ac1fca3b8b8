//! Whether one instance reads the state of another, for the guards that must miss no reader.
//!
//! The graph leaves out a doubtful edge that would only order roots. Here every doubt counts.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::targets::{could_read, read_at};
use crate::{Instance, Location, Project, Read};

const READ_TYPE: &str = "terraform_remote_state";

/// How one instance does or may read the state of another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    /// How sure that is.
    pub certainty: Certainty,
    /// The outputs that it uses, or `None` if it might use any.
    pub outputs: Option<BTreeSet<String>>,
}

/// How sure it is that a state is read, the surest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It is read.
    Certain,
    /// There is a read whose target cannot be worked out, for this reason.
    Unresolved(String),
    /// No such read is in sight, but part of the configuration is not either, for this reason.
    Unseen(String),
}

/// A `terraform_remote_state` block as a state records it.
pub struct RecordedRead {
    /// The names of the module calls that lead to the block.
    pub call_path: Vec<String>,
    /// The block's name.
    pub name: String,
    /// The attributes of one of its instances.
    pub attributes: Json,
}

impl Reading {
    pub(crate) fn of_any_output(certainty: Certainty) -> Self {
        Self { certainty, outputs: None }
    }

    /// Whether it may use one of these outputs.
    pub fn may_use(&self, outputs: &BTreeSet<String>) -> bool {
        self.outputs.as_ref().is_none_or(|used| !used.is_disjoint(outputs))
    }

    /// The surer of two readings, with the outputs of both.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let outputs = self.outputs.zip(other.outputs).map(|(ours, theirs)| &ours | &theirs);
        Self { certainty: self.certainty.min(other.certainty), outputs }
    }
}

impl Project {
    /// What the configuration of `reader` says about its reading the state of `upstream`, or
    /// looking up its objects.
    pub fn declared_reading(&self, reader: &Instance, upstream: &Instance) -> Option<Reading> {
        let mut found = Vec::new();
        for edge in self.edges(&reader.id) {
            // What is only inferred is judged below, with how certain it is.
            if edge.to == upstream.id && edge.kind.carries_values() && edge.kind.is_stated() {
                let outputs = edge.outputs.clone();
                found.push(Reading { certainty: Certainty::Certain, outputs });
            }
        }
        for read in &reader.reads {
            for one in &read.instances {
                let certainty = match (&one.location, &one.unexpanded) {
                    (Ok(location), _) if !self.may_be_state_of(location, upstream) => continue,
                    (Ok(_), None) => Certainty::Certain,
                    (Ok(_), Some(why)) => unresolved(read, why),
                    (Err(why), _) if could_read(one, upstream) => unresolved(read, why),
                    (Err(_), _) => continue,
                };
                found.push(Reading { certainty, outputs: outputs_used(reader, read) });
            }
        }
        found.extend(self.looked_up(reader, upstream));
        found.extend(blind_spot(reader).map(Reading::of_any_output));
        found.into_iter().reduce(Reading::and)
    }

    /// What a state of `reader` says about it. That holds whatever variables it was applied with.
    pub fn recorded_reading(
        &self,
        reader: &Instance,
        recorded: &[RecordedRead],
        upstream: &Instance,
    ) -> Option<Reading> {
        let reading = |recorded: &RecordedRead| {
            let is_its_block =
                |read: &&Read| read.call_path == recorded.call_path && read.name == recorded.name;
            let outputs = match reader.reads.iter().find(is_its_block) {
                Some(read) => outputs_used(reader, read),
                None if blind_spot(reader).is_some() => None,
                // The block has been removed since.
                None => return None,
            };
            let attributes = &recorded.attributes;
            let workspace = attributes["workspace"]
                .as_str()
                .filter(|name| !name.is_empty())
                .unwrap_or("default");
            let location = attributes["backend"].as_str().and_then(|kind| {
                self.locate_in(reader, workspace, kind, &attributes["config"]["value"])
            });
            let certainty = match location {
                Some(location) if self.may_be_state_of(&location, upstream) => Certainty::Certain,
                Some(_) => return None,
                None => Certainty::Unresolved(format!(
                    "its state does not say what data.{READ_TYPE}.{} read",
                    recorded.name
                )),
            };
            Some(Reading { certainty, outputs })
        };
        recorded.iter().filter_map(reading).reduce(Reading::and)
    }

    /// One server can have many spellings, so another spelling rules a state out only if it is
    /// that of another instance.
    fn may_be_state_of(&self, location: &Location, upstream: &Instance) -> bool {
        let Some(own) = read_at(upstream) else { return false };
        let is_its_place = |it: &Instance| read_at(it).is_some_and(|at| at.is_same_state(location));
        is_its_place(upstream)
            || own.may_be_same_state(location) && !self.instances.values().any(is_its_place)
    }
}

fn unresolved(read: &Read, why: &str) -> Certainty {
    Certainty::Unresolved(format!("{}:{}: {why}", read.file, read.line))
}

/// A file that does not parse may use any output of the reads beside it.
fn outputs_used(reader: &Instance, read: &Read) -> Option<BTreeSet<String>> {
    let module = reader.tree.module(reader.tree.find(&read.call_path)?)?;
    if module.diagnostics.is_empty() { read.outputs_used.clone() } else { None }
}

/// The part of an instance's configuration that could hide a read.
fn blind_spot(instance: &Instance) -> Option<Certainty> {
    let mut spots = Vec::new();
    if instance.tree.lacks_source {
        spots.push(Certainty::Unseen("its source cannot be loaded".to_owned()));
    }
    for node in &instance.tree.nodes {
        let Some(module) = &node.module else {
            let call = node.call_path.join(".");
            spots.push(Certainty::Unseen(format!("its module `{call}` cannot be loaded")));
            continue;
        };
        for problem in &module.diagnostics {
            let file = module.files.iter().find(|it| Some(it.path()) == problem.file.as_deref());
            let Some(file) = file else {
                spots.push(Certainty::Unseen(format!("a file of {} cannot be read", node.label)));
                continue;
            };
            let why = format!("{} cannot be parsed", node.name_of(file));
            if file.text().contains(READ_TYPE) {
                spots.push(Certainty::Unresolved(why));
            } else if file.text().contains("module") {
                spots.push(Certainty::Unseen(why));
            }
        }
    }
    spots.into_iter().min()
}
