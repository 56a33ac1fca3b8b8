//! Who has objects that were built from a state's outputs.
//!
//! A configuration shows what a root would read today, with today's variables. Its state shows what
//! it read when it was applied. Either one makes it a reader, and so does a doubt that neither settles.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::OnceLock;

use terrace_address::Mode;
use terrace_backends::Spec;
use terrace_config::{Certainty, Instance, InstanceId, LeftOut, Project, Reading, RecordedRead};
use terrace_hcl::eval::references;
use terrace_statefile::State;
use terrace_statemgr::Manager;

use crate::states::{require_location, spec_of};
use crate::{StateError, StateProblem, States, pool};

/// A directory with objects that reads a state, or may.
pub(crate) struct LiveReader {
    /// The instance, or the directory's path if it is no root.
    pub(crate) id: InstanceId,
    /// The workspace that reads, if it is not the one in use.
    workspace: Option<String>,
    /// Why it is no root, if it is none.
    left_out: Option<String>,
    /// Why it is not certain that it reads the state, or that it has objects.
    doubt: Option<String>,
}

impl LiveReader {
    /// An instance whose configuration reads the state.
    pub(crate) fn certain(id: InstanceId) -> Self {
        Self { id, workspace: None, left_out: None, doubt: None }
    }

    /// A reader about which only this doubt is known.
    pub(super) fn in_doubt(id: InstanceId, why: String) -> Self {
        Self { doubt: Some(why), ..Self::certain(id) }
    }

    /// Whether it is an instance's own state that reads, and not that of another workspace.
    pub(crate) fn is_the_instance(&self) -> bool {
        self.workspace.is_none()
    }
}

impl fmt::Display for LiveReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)?;
        self.workspace.iter().try_for_each(|name| write!(f, " in the workspace {name}"))?;
        self.left_out.iter().try_for_each(|why| write!(f, " (no root, since {why})"))?;
        self.doubt.iter().try_for_each(|why| write!(f, ", for all that is known: {why}"))
    }
}

/// The reads that a state records. `None` if there is no state, and an error if it cannot be read.
type Evidence = Result<Option<Applied>, String>;

struct Applied {
    is_empty: bool,
    reads: Vec<RecordedRead>,
}

/// An instance or a directory that is left out, with what has been found out about it.
pub(crate) struct Candidate {
    id: InstanceId,
    left_out: Option<LeftOut>,
    /// The same with its remote modules, which only a selected instance has been given.
    fetched: OnceLock<Option<Instance>>,
    own: OnceLock<Evidence>,
    other_workspaces: OnceLock<Vec<(Option<String>, Evidence)>>,
}

impl Candidate {
    /// Whatever might read a state of the project.
    pub(crate) fn all(project: &Project) -> Vec<Self> {
        let others = project.left_out().into_iter();
        let others = others.map(|it| Self::new(it.instance.id.clone(), Some(it)));
        project.instances.keys().map(|id| Self::new(id.clone(), None)).chain(others).collect()
    }

    pub(super) fn new(id: InstanceId, left_out: Option<LeftOut>) -> Self {
        let (fetched, own, other_workspaces) = Default::default();
        Self { id, left_out, fetched, own, other_workspaces }
    }
}

/// The state whose readers are looked for, and perhaps some of its outputs.
struct Question<'a> {
    upstream: &'a Instance,
    outputs: Option<&'a BTreeSet<String>>,
}

impl Question<'_> {
    fn concerns(&self, reading: &Reading) -> bool {
        self.outputs.is_none_or(|outputs| reading.may_use(outputs))
    }
}

impl States<'_> {
    /// The live readers of an instance: of any of its outputs, or of one of `outputs`.
    /// `is_in_hand` picks the instances that the caller answers for.
    pub(crate) fn live_readers(
        &self,
        candidates: &[Candidate],
        upstream: &Instance,
        outputs: Option<&BTreeSet<String>>,
        is_in_hand: &(dyn Fn(&Instance) -> bool + Sync),
    ) -> Vec<LiveReader> {
        let question = Question { upstream, outputs };
        let found = pool::map(candidates, self.options.busy_jobs().max(4), |candidate| {
            let loaded = match &candidate.left_out {
                Some(left_out) => &left_out.instance,
                None => &self.project.instances[&candidate.id],
            };
            let reader = candidate.fetched.get_or_init(|| self.with_modules(loaded));
            let reader = reader.as_ref().unwrap_or(loaded);
            let is_in_hand = candidate.left_out.is_none() && is_in_hand(loaded);
            self.examine(candidate, reader, is_in_hand, &question)
        });
        found.into_iter().flatten().collect()
    }

    fn examine(
        &self,
        candidate: &Candidate,
        reader: &Instance,
        is_in_hand: bool,
        question: &Question<'_>,
    ) -> Option<LiveReader> {
        let (project, left_out) = (self.project, candidate.left_out.as_ref());
        let by_terragrunt = left_out.and_then(|it| it.terragrunt_reading(question.upstream));
        let declared = project.declared_reading(reader, question.upstream).into_iter();
        let declared = declared.chain(by_terragrunt).reduce(Reading::and);
        let declared = declared.filter(|it| question.concerns(it)).map(|it| it.certainty);
        // A root that reads other states today may have read this one, with other variables.
        let has_variables = reader.tree.root().blocks("variable").next().is_some();
        let is_worth_a_look = !reader.reads.is_empty() && (has_variables || self.is_native(reader));
        if declared.is_none() && !is_worth_a_look {
            return None;
        }

        let found = |workspace: Option<&String>, doubt| LiveReader {
            id: reader.id.clone(),
            workspace: workspace.cloned(),
            left_out: left_out.map(|it| it.reason.clone()),
            doubt,
        };
        let recorded = |applied: &Applied| {
            let reading = project.recorded_reading(reader, &applied.reads, question.upstream)?;
            question.concerns(&reading).then(|| doubt_of(&reading.certainty))
        };
        let unverified = |why: &str| {
            let doubt = doubt_of(declared.as_ref()?);
            Some(Some(doubt.map_or(why.to_owned(), |doubt| format!("{doubt}, and {why}"))))
        };
        if !is_in_hand {
            let doubt = match candidate.own.get_or_init(|| self.own_evidence(reader, left_out)) {
                Err(why) => unverified(why),
                Ok(None) => None,
                Ok(Some(applied)) if applied.is_empty => None,
                Ok(Some(applied)) => recorded(applied).or(match &declared {
                    Some(Certainty::Certain) => Some(None),
                    Some(Certainty::Unresolved(why)) if applied.reads.is_empty() => {
                        Some(Some(why.clone()))
                    }
                    _ => None,
                }),
            };
            if let Some(doubt) = doubt {
                return Some(found(None, doubt));
            }
        }
        if declared.is_none() && reader.backend.kind != "local" && !may_read_by_workspace(reader) {
            return None;
        }
        let others = candidate.other_workspaces.get_or_init(|| self.other_workspaces(reader));
        others.iter().find_map(|(workspace, evidence)| {
            let doubt = match evidence {
                Ok(applied) => recorded(applied.as_ref()?),
                Err(why) => unverified(why),
            };
            Some(found(workspace.as_ref(), doubt?))
        })
    }

    fn with_modules(&self, instance: &Instance) -> Option<Instance> {
        if !instance.tree.has_unfetched() {
            return None;
        }
        self.project.read_again(&[instance], &self.tools.fetcher(self.project).ok()?).pop()
    }

    fn own_evidence(&self, reader: &Instance, left_out: Option<&LeftOut>) -> Evidence {
        if reader.estate.is_some() {
            // Only a plan could tell whether an estate still has objects.
            return Ok(Some(Applied { is_empty: false, reads: Vec::new() }));
        }
        require_location(reader).map_err(|_| "where its state lives is not known")?;
        let found = match left_out {
            Some(_) => evidence(&reader.id, self.open_to_read(reader))?,
            None => self.read(reader).map_err(unreadable)?.as_deref().map(Applied::of),
        };
        if found.as_ref().is_some_and(|applied| !applied.is_empty) {
            return Ok(found);
        }
        if found.is_none() && left_out.is_some_and(|it| it.state_may_be_elsewhere) {
            return Err("only Terragrunt knows where its state lives".to_owned());
        }
        match self.moved_from(reader).map_err(unreadable)? {
            Some(earlier) => Err(format!("its state may still be {earlier}")),
            None => Ok(found),
        }
    }

    /// The states of the root's workspaces that are no instance's in this run. An entry with no
    /// name says why there may be more.
    fn other_workspaces(&self, reader: &Instance) -> Vec<(Option<String>, Evidence)> {
        let backend = &reader.backend;
        if reader.estate.is_some() || backend.location.is_none() {
            return Vec::new();
        }
        let options = backend.config.clone().into();
        let is_unowned = |name: &String| {
            let location = self.project.locate_in(reader, name, &backend.kind, &options);
            let mut owners = self.project.instances.values().chain([reader]);
            location.is_some() && owners.all(|it| it.backend.location != location)
        };
        let read = |workspace: String| {
            let spec = Spec { workspace: workspace.clone(), ..spec_of(self.project, reader) };
            (Some(workspace), evidence(&reader.id, self.open_at(reader, spec)))
        };
        let (mut names, mut doubt) = (self.workspaces_seen(reader), None);
        // The workspaces of a local state are among those seen.
        if backend.kind != "local" && backend.traits().has_workspaces {
            match self.list_workspaces(reader) {
                Ok(listed) => names.extend(listed),
                Err(error) => {
                    doubt = Some(format!("its workspaces cannot be listed: {}", cause(error)))
                }
            }
        }
        let states = names.into_iter().filter(is_unowned).map(read);
        states.chain(doubt.map(|why| (None, Err(why)))).collect()
    }
}

/// Whether a root could read other states in another workspace than it does in this one.
fn may_read_by_workspace(reader: &Instance) -> bool {
    let blocks = reader.tree.modules().flat_map(|(_, module)| module.blocks("data"));
    let reads = blocks.filter(|block| block.label(0) == "terraform_remote_state");
    reader.reads.iter().any(|read| !read.call_path.is_empty())
        || reads.flat_map(|read| &read.attributes).any(|it| !references(&it.expr).is_empty())
}

impl Applied {
    fn of(state: &State) -> Self {
        let reads = state.instances().filter_map(|(address, instance)| {
            let block = address.resource;
            let is_a_read = block.mode == Mode::Data && block.type_name == "terraform_remote_state";
            is_a_read.then(|| RecordedRead {
                call_path: block.module.steps.into_iter().map(|step| step.name).collect(),
                name: block.name,
                attributes: instance
                    .attributes()
                    .and_then(|it| it.parse().ok())
                    .unwrap_or_default(),
            })
        });
        Self { is_empty: state.is_empty(), reads: reads.collect() }
    }
}

fn evidence(id: &InstanceId, manager: Result<Manager, StateError>) -> Evidence {
    let mut manager = manager.map_err(unreadable)?;
    manager.refresh().map_err(StateError::of(id)).map_err(unreadable)?;
    Ok(manager.stored().map(Applied::of))
}

fn unreadable(error: StateError) -> String {
    format!("its state cannot be read: {}", cause(error))
}

pub(super) fn cause(error: StateError) -> String {
    let cause = match *error.problem {
        StateProblem::Unusable { cause, .. } => cause.to_string(),
        other => other.to_string(),
    };
    cause.lines().next().unwrap_or_default().to_owned()
}

fn doubt_of(certainty: &Certainty) -> Option<String> {
    match certainty {
        Certainty::Certain => None,
        Certainty::Unresolved(why) | Certainty::Unseen(why) => Some(why.clone()),
    }
}
