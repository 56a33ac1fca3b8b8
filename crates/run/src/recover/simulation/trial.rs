//! One apply with faults, its recovery, and the check of every promise.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use terrace_apply_output::{Exit, Operation};
use terrace_config::{InstanceId, Location};
use terrace_statefile::State;
use terrace_statemgr::{Client, LockInfo, Locker};

use super::script::{Dice, ROOTS, Script, Versions};
use super::world::{Breakage, Fault, Step, Wire, World};
use crate::journal::{self, ERRORED, Entry, Journal, Member, Stored, Work};
use crate::pool::hold;
use crate::recover::{Recovery, Remedies, Rescue, StateFate};
use crate::store::Store;
use crate::writer::{Share, Target, Writer};

const PAUSES: [Duration; 4] = [Duration::ZERO; 4];

pub(super) struct Trial {
    world: Arc<Mutex<World>>,
    script: Arc<Script>,
    top: tempfile::TempDir,
    /// The newest state that the engine was told is safe, or left in a file.
    recorded: Versions,
    /// The ids of the objects whose creation terrace heard of and had room to log, by root.
    heard: Vec<(usize, String)>,
    /// The ids that `recover` has listed as missing.
    listed: BTreeSet<String>,
}

/// How a trial went.
pub(super) struct Verdict {
    pub(super) steps: Vec<Step>,
    pub(super) struck: Vec<Fault>,
    pub(super) violations: Vec<String>,
}

impl Trial {
    pub(super) fn run(seed: u64, cues: &[(usize, Fault)], breakage: Option<Breakage>) -> Verdict {
        let script = Arc::new(Script::new(seed));
        let mut world = World::default();
        world.dice = Dice(cues.iter().fold(seed, |seed, (at, _)| seed * 1000 + *at as u64));
        (world.script, world.breakage) = (script.clone(), breakage);
        for (root, backend) in world.backends.iter_mut().enumerate() {
            script.base(root).iter().for_each(|base| backend.memory.clone().put(base).unwrap());
        }
        let top = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let (world, (recorded, heard, listed)) = (Arc::new(Mutex::new(world)), Default::default());
        let mut trial = Self { world, script, top, recorded, heard, listed };

        trial.apply(cues);
        // A cue that is left strikes the first recovery.
        hold(&trial.world).heal();
        trial.recover(&Remedies::default());
        let steps = std::mem::take(&mut hold(&trial.world).steps);
        hold(&trial.world).cues.clear();
        hold(&trial.world).heal();
        trial.check();
        let world = &mut *hold(&trial.world);
        Verdict { steps, struck: world.struck.clone(), violations: world.violations.clone() }
    }

    /// The directory of a run on another machine, which counts as dead since nothing locks it.
    fn start(&self, run: &str) -> (PathBuf, LockInfo) {
        let dir = self.top.path().join(".terrace/runs").join(run);
        std::fs::create_dir_all(dir.join("0/root")).unwrap();
        std::fs::write(dir.join("alive"), "").unwrap();
        let holder = format!("terrace run {run} machine other pid 1 since 1");
        (dir.join("0"), LockInfo::new("", "", &holder))
    }

    /// Locks, confirms, applies and unlocks, as a wave does.
    fn apply(&mut self, cues: &[(usize, Fault)]) {
        let (dir, lock) = self.start("apply");
        let stores = [0, 1, 2].map(|root| Mutex::new(Store::new(Wire::to(&self.world, root))));
        stores.iter().for_each(|store| hold(store).refresh().unwrap());
        hold(&self.world).steps.clear();
        hold(&self.world).cues = cues.to_vec();

        let take = |store| hold::<Store>(store).lock(&lock, Duration::ZERO, &|| false).is_ok();
        let ready = stores.iter().all(take)
            && stores.iter().all(|store| hold(store).is_current().is_ok_and(|same| same));
        let unsaved = if ready { self.run_engine(&dir, &stores) } else { BTreeMap::new() };
        for (root, store) in ROOTS.iter().zip(&stores) {
            if !unsaved.contains_key(*root) {
                let _ = hold(store).unlock();
            }
        }
    }

    fn run_engine(
        &mut self,
        dir: &std::path::Path,
        stores: &[Mutex<Store>],
    ) -> BTreeMap<InstanceId, String> {
        let (ids, map) = (ROOTS.map(InstanceId::from), Script::map());
        let all = || ids.iter().zip(stores);
        let member = |(id, store): (&InstanceId, &Mutex<Store>)| Member {
            id: id.clone(),
            location: None,
            base: Stored::of(&hold(store).seen),
        };
        let members = all().map(member).collect();
        let work = Work::Composed(map.clone());
        let Ok(journal) = Journal::create(self.world.clone(), dir, work, members) else {
            return BTreeMap::new();
        };
        let before = all().filter_map(|(id, store)| {
            Some((id.clone(), hold(store).seen.state.as_deref()?.clone()))
        });
        let mut writer = Writer {
            map: &map,
            before: &before.collect(),
            targets: all()
                .zip(0..)
                .map(|((id, store), depth)| Target { id, store, depth })
                .collect(),
            journal: &journal,
            pauses: &PAUSES,
            width: 1,
            snapshots: 0,
            shares: Ok(BTreeMap::new()),
            behind: false,
        };

        let mut versions = Versions::default();
        for change in &self.script.changes {
            versions[change.root] += 1;
            journal.record(Entry::Completed {
                root: ids[change.root].clone(),
                address: format!("terraform_data.{}", change.name),
                action: Operation::Create.to_string(),
                id: Some(change.id.clone()),
            });
            let world = hold(&self.world);
            if world.killed {
                break;
            }
            self.heard.extend((!world.log_full).then(|| (change.root, change.id.clone())));
            drop(world);
            if !change.saves {
                writer.catch_up();
            } else if writer.receive(&self.script.snapshot(versions, false)).is_ok() {
                self.recorded = versions;
            }
        }
        let last = self.script.snapshot(versions, true);
        let killed = hold(&self.world).killed;
        if !killed && writer.receive(&last).is_ok() {
            self.recorded = versions;
        } else {
            // The engine's own rescue file: whole, cut short, or lost with the engine.
            let mut world = hold(&self.world);
            let length = [last.len(), last.len(), last.len() / 2, 0][world.dice.below(4)];
            let left = &last[..if world.disk_full { 0 } else { length }];
            drop(world);
            std::fs::write(dir.join("root").join(ERRORED), left).unwrap();
            self.recorded = if left == last { versions } else { self.recorded };
            if hold(&self.world).killed {
                return BTreeMap::new();
            }
            writer.rescue(left);
        }
        let unsaved = writer.finish(Exit::Success, &|_| Share::Whole);
        let world = &mut *hold(&self.world);
        for (root, backend) in ROOTS.iter().zip(&world.backends) {
            let has_outputs = backend.state().is_some_and(|state| !state.outputs().is_empty());
            if !(has_outputs || world.killed || unsaved.contains_key(*root)) {
                world.violations.push(format!("{root}: called saved without its outputs"));
            }
        }
        unsaved
    }

    fn recover(&mut self, remedies: &Remedies) -> Recovery {
        let open = |id: &InstanceId, _: Option<&Location>| {
            Ok(Store::new(Wire::to(&self.world, position(id))))
        };
        let rescue = Rescue {
            top: self.top.path(),
            open: &open,
            roots: ROOTS.map(|root| (root.into(), None)).into(),
            remedies,
            lock: Some(self.start("recovery").1),
            disk: self.world.clone(),
            pauses: &PAUSES,
            width: 1,
            acts: true,
        };
        let recovery = rescue.pass();
        let missing = recovery.roots.iter().flat_map(|root| &root.missing);
        self.listed.extend(missing.filter_map(|object| object.id.clone()));
        recovery
    }

    /// Recovers in a healthy world, takes the way out of any refusal, and looks at what is left.
    fn check(&mut self) {
        let mut wrong = Vec::new();
        let mut remedies = Remedies::default();
        let recovery = self.recover(&remedies);
        for finding in recovery.roots.iter().filter(|root| root.state == Some(StateFate::Refused)) {
            let (root, world) = (position(&finding.id), &mut *hold(&self.world));
            let kept =
                State::parse(&std::fs::read(finding.kept.as_ref().unwrap()).unwrap()).unwrap();
            let stored = self.script.version(root, world.backends[root].state().as_ref());
            if world.backends[root].foreign.is_none() && !world.struck.contains(&Fault::FullDisk) {
                wrong.push(format!("{}: refused although nobody else wrote", finding.id));
            }
            if self.script.version(root, Some(&kept)) > stored {
                world.backends[root].foreign = None;
                remedies.overwrite.insert(finding.id.clone());
            } else {
                remedies.discard.insert(finding.id.clone());
            }
        }
        if !recovery.is_ok() {
            self.recover(&remedies);
            if !self.recover(&Remedies::default()).is_ok() {
                wrong.push("recovery does not come to an end".to_owned());
            }
        }

        let world = &mut *hold(&self.world);
        for (root, backend) in world.backends.iter_mut().enumerate() {
            let mut expect = |holds: bool, what: &str| {
                wrong.extend((!holds).then(|| format!("{}: {what}", ROOTS[root])));
            };
            let state = backend.state();
            let version = self.script.version(root, state.as_ref());
            expect(version >= Some(self.recorded[root]), "a recorded object is missing");
            let ids: Vec<_> =
                state.iter().flat_map(State::objects).filter_map(|it| it.id).collect();
            let known = |(owner, id): &(usize, String)| {
                *owner != root || ids.contains(id) || self.listed.contains(id)
            };
            expect(self.heard.iter().all(known), "a lost object was not listed");
            expect(backend.foreign.is_none() || backend.foreign == backend.bytes(), "overwritten");
            expect(backend.memory.holder().unwrap().is_none(), "its lock is left");
        }
        if !journal::unsettled(self.top.path()).unwrap().is_empty() {
            wrong.push("applies are still refused".to_owned());
        }
        world.violations.extend(wrong);
    }
}

fn position(id: &InstanceId) -> usize {
    ROOTS.iter().position(|root| *root == id.as_str()).unwrap()
}
