//! Reading, locking and confirming the states of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use terrace_apply_output::Diagnostic;
use terrace_config::{Instance, InstanceId, Target};
use terrace_engine::Kind;
use terrace_statefile::State;
use terrace_statemgr::LockInfo;

use crate::calls::problem;
use crate::holder::Holder;
use crate::pool::{self, hold};
use crate::run::Use;
use crate::store::{Store, StoreError};
use crate::{Error, Run, Step};

const TOFU_REGISTRY: &str = "registry.opentofu.org/";
const TERRAFORM_REGISTRY: &str = "registry.terraform.io/";

impl Run<'_> {
    /// Reads these instances' states, and those that they use. Returns why some cannot be planned.
    pub(crate) fn read_states(&self, picked: &[usize]) -> BTreeMap<usize, Vec<Diagnostic>> {
        let own: BTreeSet<_> = picked.iter().copied().collect();
        let read = |state: &Use| match state {
            Use::Selected(at) if own.contains(at) => {
                self.read_own(*at).err().map(|errors| (*at, errors))
            }
            // The engine reads these too, and reports a failure against the reader.
            _ => {
                let _ = hold(self.store_of(state)?).refresh();
                None
            }
        };
        let states = self.states_of(picked);
        let failures = self
            .tools
            .step(Step::Read, &self.ids(picked), || pool::map(&states, self.requests, read));
        failures.into_iter().flatten().chain(self.read_records(picked)).collect()
    }

    fn read_own(&self, at: usize) -> Result<(), Vec<Diagnostic>> {
        let selected = &self.selection[at];
        let means = selected.means.as_ref().map_err(Vec::clone)?;
        if selected.is_stateless() {
            return Ok(());
        }
        let mut store = hold(&means.store);
        let read = self.lock(selected.id(), &mut store, "OperationTypePlan").and_then(|()| {
            let read = store.refresh();
            read.and(store.unlock().inspect_err(|_| self.tools.scratch.leaves_a_lock()))
        });
        read.map_err(|error| vec![problem(explain(selected.instance, &error))])?;
        let doubt = match &store.seen.state {
            Some(state) => other_engine(selected.instance, means.engine.kind, state),
            None => unmigrated(selected.instance),
        };
        doubt.map_or(Ok(()), |doubt| Err(vec![problem(doubt)]))
    }

    /// Waits for the lock as long as the options allow, and says that it does.
    pub(crate) fn lock(
        &self,
        id: &InstanceId,
        store: &mut Store,
        operation: &str,
    ) -> Result<(), StoreError> {
        let timeout = self.options.lock_timeout;
        match self.try_lock(store, operation) {
            // A refusal that names no lock is final.
            Err(StoreError::Backend(terrace_statemgr::Error::Locked(Some(holder))))
                if !timeout.is_zero() && !holder.id.as_str().is_empty() =>
            {
                self.tools.warn(format!("waiting for the state of {id}, which is locked {holder}"));
                self.lock_within(store, operation, timeout)
            }
            tried => tried,
        }
    }

    pub(crate) fn try_lock(&self, store: &mut Store, operation: &str) -> Result<(), StoreError> {
        self.lock_within(store, operation, Duration::ZERO)
    }

    fn lock_within(
        &self,
        store: &mut Store,
        operation: &str,
        timeout: Duration,
    ) -> Result<(), StoreError> {
        if !self.options.lock {
            return Ok(());
        }
        let holder = Holder::this_process(self.tools.scratch.id()).to_string();
        let info = LockInfo::new(operation, &self.options.who, &holder);
        store.lock(&info, timeout, &|| self.tools.interrupt.requested())
    }

    /// Fails if a dead run has left something for `recover` in one of the selected states.
    pub(crate) fn refuse_unsettled(&self) -> Result<(), Error> {
        self.refuse_cut_moves()?;
        let unsettled = crate::journal::unsettled(&self.project.top)?;
        let blocked = self.selection.iter().filter(|selected| {
            let location = &selected.instance.backend.location;
            unsettled.iter().any(|member| match member.location {
                Some(_) if location.is_some() => member.location == *location,
                _ => member.id == *selected.id(),
            })
        });
        let blocked: Vec<_> = blocked.map(|selected| selected.id().clone()).collect();
        if blocked.is_empty() { Ok(()) } else { Err(Error::Unsettled(blocked)) }
    }

    /// Locks the instances' states, all or none.
    ///
    /// Every run waits for locks in one order, and holds no later one meanwhile, so two runs cannot
    /// deadlock. Locks that are free are taken side by side.
    pub(crate) fn lock_all(&self, picked: &[usize]) -> Result<(), Error> {
        let mut order = picked.to_vec();
        order.sort_by_key(|&at| &self.selection[at].instance.backend.location);
        self.lock_in_order(&order).map_err(|(at, error)| {
            self.unlock_all(picked);
            let selected = &self.selection[at];
            Error::root(selected.id(), explain(selected.instance, &error))
        })
    }

    fn lock_in_order(&self, mut open: &[usize]) -> Result<(), (usize, StoreError)> {
        const OPERATION: &str = "OperationTypeApply";
        let store = |at: usize| self.selection[at].store().map(hold);
        while let Some((&first, later)) = open.split_first() {
            if let Some(mut store) = store(first) {
                let locked = self.lock(self.selection[first].id(), &mut store, OPERATION);
                locked.map_err(|error| (first, error))?;
            }
            let refused = AtomicBool::new(false);
            let taken = pool::map(later, self.requests, |&at| {
                if refused.load(Ordering::Relaxed) {
                    return Ok(false);
                }
                let tried = store(at).map_or(Ok(()), |mut it| self.try_lock(&mut it, OPERATION));
                refused.fetch_or(tried.is_err(), Ordering::Relaxed);
                match tried {
                    Ok(()) => Ok(true),
                    Err(StoreError::Backend(terrace_statemgr::Error::Locked(_))) => Ok(false),
                    Err(error) => Err((at, error)),
                }
            });
            let taken = taken.into_iter().collect::<Result<Vec<_>, _>>()?;
            open = &later[taken.iter().take_while(|&&taken| taken).count()..];
            self.unlock_all(open);
        }
        Ok(())
    }

    pub(crate) fn unlock_all(&self, picked: &[usize]) {
        pool::map(picked, self.requests, |&at| {
            let selected = &self.selection[at];
            if let Some(store) = selected.store() {
                self.tools.unlock(selected.id(), &mut hold(store));
            }
        });
    }

    /// Fails if a state that these instances have or use is not the one that they were planned with.
    pub(crate) fn confirm(&self, picked: &[usize]) -> Result<(), Error> {
        // The run whose lock this one waited for may have been killed.
        self.refuse_unsettled()?;
        let stale = |state: &Use| {
            let Some(store) = self.store_of(state) else { return Ok(None) };
            let mut store = hold(store);
            match (store.is_current(), state) {
                (Ok(true), _) => Ok(None),
                (Ok(false), Use::Selected(at)) => Ok(Some(self.selection[*at].id().to_string())),
                (Ok(false), Use::Watched(location)) => Ok(Some(location.to_string())),
                // It could not be read for the plan either, so the engine alone has access.
                (Err(_), Use::Watched(_)) if store.seen.mark.is_none() => Ok(None),
                (Err(error), Use::Watched(location)) => {
                    Err(Error::root(&location.to_string().into(), error))
                }
                (Err(error), Use::Selected(at)) => {
                    let selected = &self.selection[*at];
                    Err(Error::root(selected.id(), explain(selected.instance, &error)))
                }
            }
        };
        let stale = pool::map(&self.states_of(picked), self.requests, stale);
        let stale: Vec<_> =
            stale.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        if stale.is_empty() { Ok(()) } else { Err(Error::Stale(stale)) }
    }

    /// The last seen state of an instance that some instance reads.
    pub(crate) fn stored(&self, id: &InstanceId) -> Option<Arc<State>> {
        if let Some(recorded) = hold(&self.recorded).get(id) {
            return Some(recorded.clone());
        }
        let store = match self.position(id) {
            Some(at) => self.selection[at].store(),
            None => self.watched.get(self.project.instances.get(id)?.backend.location.as_ref()?),
        };
        hold(store?).seen.state.clone()
    }

    pub(crate) fn store_of(&self, state: &Use) -> Option<&Mutex<Store>> {
        match state {
            Use::Selected(at) => self.selection[*at].store(),
            Use::Watched(location) => self.watched.get(location),
        }
    }

    fn states_of(&self, picked: &[usize]) -> Vec<Use> {
        let used = picked.iter().flat_map(|&at| self.selection[at].uses.iter().cloned());
        let all: BTreeSet<_> = picked.iter().map(|&at| Use::Selected(at)).chain(used).collect();
        all.into_iter().collect()
    }

    /// Refuses to destroy a root while a reader that is not selected still has objects.
    pub(crate) fn refuse_live_readers(&self) -> Result<(), Error> {
        for selected in self.selection.iter().filter(|selected| {
            selected.is_stateless() || selected.state().is_some_and(|state| !state.is_empty())
        }) {
            let mut readers = Vec::new();
            let lagging = self.project.instances.values().filter(|other| {
                self.position(&other.id).is_none() && last_applied(other).contains(selected.id())
            });
            let lagging = lagging.map(|other| other.id.clone());
            for id in self.unselected_readers(selected.id(), None).into_iter().chain(lagging) {
                // Only a plan could tell whether an estate still has objects.
                if self.project.instances[&id].estate.is_some() {
                    readers.push(id);
                    continue;
                }
                let mut store = Store::new(self.client_of(&self.project.instances[&id])?);
                store.refresh().map_err(|error| {
                    Error::root(
                        &id,
                        format!(
                            "it reads {}, and its state cannot be read: {error}",
                            selected.id()
                        ),
                    )
                })?;
                if store.seen.state.is_some_and(|state| !state.is_empty()) {
                    readers.push(id);
                }
            }
            if !readers.is_empty() {
                return Err(Error::StillRead { root: selected.id().clone(), readers });
            }
        }
        Ok(())
    }

    /// The instances outside the run that read `id`: any of its outputs, or one of `outputs`.
    pub(crate) fn unselected_readers(
        &self,
        id: &InstanceId,
        outputs: Option<&BTreeSet<String>>,
    ) -> Vec<InstanceId> {
        let reads = |reader: &InstanceId| {
            self.project.edges(reader).iter().any(|edge| {
                edge.to == *id
                    && edge.kind != terrace_config::EdgeKind::After
                    && outputs.is_none_or(|outputs| crate::feeds::touches(edge, outputs))
            })
        };
        let readers = self.project.dependents(id).into_iter();
        readers.filter(|reader| self.position(reader).is_none() && reads(reader)).collect()
    }
}

/// The instances whose last applied outputs an instance uses.
pub(crate) fn last_applied(instance: &Instance) -> BTreeSet<&InstanceId> {
    let used = instance.reads.iter().filter(|read| read.referenced);
    let ids = used.flat_map(|read| &read.instances).filter_map(|read| match &read.target {
        Target::LastApplied(id) => Some(id),
        _ => None,
    });
    ids.collect()
}

/// A backend's failure, with the place and the next step.
fn explain(instance: &Instance, error: &StoreError) -> String {
    let place = instance
        .backend
        .location
        .as_ref()
        .map_or(String::new(), |location| format!(" at {location}"));
    let next = match error {
        StoreError::Backend(terrace_statemgr::Error::Locked(Some(info)))
            if info.info.parse::<Holder>().is_ok() =>
        {
            "Wait for that run with --lock-timeout, or run `terrace recover` if it is dead."
        }
        StoreError::Backend(terrace_statemgr::Error::Locked(_)) => {
            "Wait for its holder, for example with --lock-timeout=5m."
        }
        StoreError::Backend(_) => "Check the backend's settings, your credentials and the network.",
        StoreError::Format(_) | StoreError::MovedOn => "Check the state with the stock engine.",
    };
    format!("cannot use the state{place}: {error}\n{next}")
}

/// Applying with the wrong engine would move every provider to its own registry.
fn other_engine(instance: &Instance, engine: Kind, state: &State) -> Option<String> {
    let (foreign, owner) = match engine {
        Kind::Terraform => (TOFU_REGISTRY, "tofu"),
        _ => (TERRAFORM_REGISTRY, "terraform"),
    };
    let modules = || instance.tree.nodes.iter().filter_map(|node| node.module.as_ref());
    let asked_for = |source: &str| {
        let mut required = modules().flat_map(|module| module.required_providers.values());
        required.any(|required| {
            required.source.as_ref().is_some_and(|named| named.eq_ignore_ascii_case(source))
        })
    };
    let sources = state.provider_sources();
    let source = sources.iter().find(|source| source.starts_with(foreign) && !asked_for(source))?;
    (!instance.engine.named).then(|| {
        format!(
            "its state belongs to {owner} ({source}), and applying with {engine} would migrate it\n\
             Name the engine that you mean, with --engine or in terrace.toml."
        )
    })
}

/// A stock `init` would offer to move such a state. Ignoring it would create everything again.
fn unmigrated(instance: &Instance) -> Option<String> {
    let remote = instance.backend.kind != "local";
    let left = || State::parse(&std::fs::read(instance.dir.join("terraform.tfstate")).ok()?).ok();
    (remote && left().is_some_and(|state| state.has_managed_objects())).then(|| {
        "its backend has no state, but terraform.tfstate in its directory holds objects\n\
         Move that state with the engine's `init -migrate-state`, or remove the file."
            .to_owned()
    })
}
