//! Backends and a disk that fail on cue.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use terrace_statefile::State;
use terrace_statemgr::{Client, Error, LockId, LockInfo, Locker, MemoryClient};

use super::script::{Dice, ROOTS, Script};
use crate::journal::{Disk, Files};
use crate::pool::hold;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    Refusal,
    LostAnswer,
    Timeout,
    ExpiredCredentials,
    FullDisk,
    OtherWriter,
    Kill,
}

/// One thing that terrace does to the world: to a root's backend, or to the disk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    Read(usize),
    Change(usize),
    Disk,
}

impl Fault {
    pub(super) const ALL: [Self; 7] = [
        Self::Refusal,
        Self::LostAnswer,
        Self::Timeout,
        Self::ExpiredCredentials,
        Self::FullDisk,
        Self::OtherWriter,
        Self::Kill,
    ];

    pub(super) fn can_hit(self, step: Step) -> bool {
        match self {
            Self::Refusal | Self::Timeout | Self::ExpiredCredentials => step != Step::Disk,
            Self::LostAnswer => matches!(step, Step::Change(_)),
            Self::FullDisk => step == Step::Disk,
            Self::OtherWriter | Self::Kill => true,
        }
    }
}

/// A way in which the journal claims to have written what it has not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Breakage {
    Snapshots,
    Attempts,
    Completions,
    Header,
}

#[derive(Default)]
pub(super) struct Backend {
    pub(super) memory: MemoryClient,
    /// How many more requests it turns down.
    outage: usize,
    /// A write that timed out and is still on its way, after this many other requests.
    late: Option<(usize, MemoryClient, Vec<u8>)>,
    /// What another writer stored, which must stay.
    pub(super) foreign: Option<Vec<u8>>,
}

impl Backend {
    pub(super) fn bytes(&self) -> Option<Vec<u8>> {
        self.memory.clone().get().unwrap()
    }

    pub(super) fn state(&self) -> Option<State> {
        self.bytes().map(|bytes| State::parse(&bytes).unwrap())
    }
}

#[derive(Default)]
pub(super) struct World {
    pub(super) script: Arc<Script>,
    pub(super) dice: Dice,
    pub(super) backends: [Backend; ROOTS.len()],
    /// Each fault strikes at the first step from this one on that it can hit.
    pub(super) cues: Vec<(usize, Fault)>,
    pub(super) steps: Vec<Step>,
    pub(super) struck: Vec<Fault>,
    pub(super) breakage: Option<Breakage>,
    /// A killed process goes on here, but nothing that it does has any effect.
    pub(super) killed: bool,
    pub(super) disk_full: bool,
    /// Whether the log has used up the room that was set aside for it.
    pub(super) log_full: bool,
    expired: bool,
    pub(super) violations: Vec<String>,
}

impl World {
    /// Ends every fault that lasts.
    pub(super) fn heal(&mut self) {
        (self.killed, self.disk_full, self.log_full, self.expired) = Default::default();
        for root in 0..ROOTS.len() {
            self.backends[root].outage = 0;
            self.land_late(root, usize::MAX);
        }
    }

    fn step(&mut self, step: Step) -> Option<Fault> {
        if self.killed {
            return None;
        }
        self.steps.push(step);
        let due = |&(at, fault): &(usize, Fault)| at < self.steps.len() && fault.can_hit(step);
        let (_, fault) = self.cues.remove(self.cues.iter().position(due)?);
        self.struck.push(fault);
        let root = match step {
            Step::Read(root) | Step::Change(root) => root,
            Step::Disk => self.dice.below(ROOTS.len()),
        };
        match fault {
            Fault::Refusal => self.backends[root].outage = [1, 2, 5, 100][self.dice.below(4)],
            Fault::LostAnswer | Fault::Timeout => {
                self.backends[root].outage = [1, 1, 5, 100][self.dice.below(4)];
            }
            Fault::ExpiredCredentials => self.expired = true,
            Fault::FullDisk => (self.disk_full, self.log_full) = (true, self.dice.below(2) == 0),
            Fault::OtherWriter => self.write_as_another(root),
            Fault::Kill => self.killed = true,
        }
        Some(fault)
    }

    /// It heeds no lock, and may not even raise the serial.
    fn write_as_another(&mut self, root: usize) {
        let state = Script::with_stranger(self.backends[root].state(), self.dice.below(2) as u64);
        let backend = &mut self.backends[root];
        backend.memory.force_push();
        backend.memory.put(&state.to_bytes()).unwrap();
        backend.foreign = Some(state.to_bytes());
    }

    fn land_late(&mut self, root: usize, requests: usize) {
        match self.backends[root].late.take() {
            Some((wait, client, bytes)) if wait >= requests => {
                self.backends[root].late = Some((wait - requests, client, bytes));
            }
            Some((_, mut client, bytes)) => drop(self.put(root, &mut client, &bytes)),
            None => {}
        }
    }

    /// Writes, and checks that no write ever goes back or replaces another writer's.
    fn put(&mut self, root: usize, client: &mut MemoryClient, bytes: &[u8]) -> Result<(), Error> {
        let (old, new) = (self.backends[root].state(), State::parse(bytes).unwrap());
        client.put(bytes)?;
        let version = |state| self.script.version(root, state);
        let wrong = if self.backends[root].foreign.is_some() {
            "another writer's state was overwritten"
        } else if version(Some(&new)) < version(old.as_ref()) {
            "a newer state was overwritten"
        } else if old
            .is_some_and(|old| old.lineage() != new.lineage() || old.serial() >= new.serial())
        {
            "the lineage changed, or the serial did not rise"
        } else {
            return Ok(());
        };
        self.violations.push(format!("{}: {wrong}", ROOTS[root]));
        Ok(())
    }
}

/// A client of one root's backend.
pub(super) struct Wire {
    world: Arc<Mutex<World>>,
    root: usize,
    inner: MemoryClient,
}

impl Wire {
    pub(super) fn to(world: &Arc<Mutex<World>>, root: usize) -> Box<dyn Client> {
        let inner = hold(world).backends[root].memory.clone();
        Box::new(Self { world: world.clone(), root, inner })
    }

    /// `written` is the body of a write, which may arrive after its request has timed out.
    fn request<T>(
        &mut self,
        step: Step,
        written: Option<&[u8]>,
        serve: impl FnOnce(&mut World, &mut MemoryClient) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let world = &mut *hold(&self.world);
        let fault = world.step(step);
        if world.killed {
            return Err(Error::Unavailable("killed".into()));
        }
        world.land_late(self.root, 1);
        if world.expired {
            return Err(Error::Denied("the token has expired".into()));
        }
        if world.backends[self.root].outage == 0 {
            return serve(world, &mut self.inner);
        }
        world.backends[self.root].outage -= 1;
        match (fault, written) {
            (Some(Fault::Refusal), _) => return Err(Error::Refused("no".into())),
            (Some(Fault::LostAnswer), _) => drop(serve(world, &mut self.inner.clone())),
            (Some(Fault::Timeout), Some(bytes)) => {
                let late = (world.dice.below(4), self.inner.clone(), bytes.to_vec());
                world.backends[self.root].late = Some(late);
            }
            _ => {}
        }
        Err(Error::Unavailable("no answer".into()))
    }
}

impl Client for Wire {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        self.request(Step::Read(self.root), None, |_, client| client.get())
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let root = self.root;
        self.request(Step::Change(root), Some(bytes), |world, client| {
            world.put(root, client, bytes)
        })
    }

    fn delete(&mut self) -> Result<(), Error> {
        panic!("no apply or recovery deletes a state")
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        Some(self)
    }
}

impl Locker for Wire {
    fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error> {
        self.request(Step::Change(self.root), None, |_, client| client.lock(info))
    }

    fn unlock(&mut self, id: &LockId) -> Result<(), Error> {
        self.request(Step::Change(self.root), None, |_, client| client.unlock(id))
    }

    fn holder(&mut self) -> Result<Option<LockInfo>, Error> {
        self.request(Step::Read(self.root), None, |_, client| client.holder())
    }

    fn force_unlock(&mut self, id: &LockId) -> Result<(), Error> {
        self.request(Step::Change(self.root), None, |_, client| client.force_unlock(id))
    }
}

impl Disk for Mutex<World> {
    fn append(&self, log: &File, line: &[u8], _durable: bool) -> io::Result<()> {
        let mut world = hold(self);
        world.step(Step::Disk);
        let dropped = match world.breakage {
            Some(Breakage::Attempts) => line.starts_with(b"\n{\"attempt\""),
            Some(Breakage::Completions) => line.starts_with(b"\n{\"completed\""),
            _ => false,
        };
        if world.killed || dropped {
            return Ok(());
        }
        if world.log_full {
            Files.append(log, &line[..world.dice.below(line.len())], false)?;
            return Err(io::ErrorKind::StorageFull.into());
        }
        Files.append(log, line, false)
    }

    fn keep(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut world = hold(self);
        world.step(Step::Disk);
        let name = path.file_name().unwrap().to_string_lossy();
        match world.breakage {
            _ if world.killed || world.disk_full => Err(io::ErrorKind::StorageFull.into()),
            Some(Breakage::Snapshots) if name.starts_with("snapshot") => Ok(()),
            Some(Breakage::Header) if name.starts_with("header") => Ok(()),
            _ => crate::scratch::write_whole(path, bytes, false),
        }
    }

    fn remove(&self, path: &Path) {
        let mut world = hold(self);
        world.step(Step::Disk);
        if !world.killed {
            Files.remove(path);
        }
    }
}
