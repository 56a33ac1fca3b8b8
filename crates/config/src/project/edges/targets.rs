//! Finds the instance whose state a read points at, or those that it may point at.

use std::collections::HashMap;

use terrace_place::BackendType;

use crate::{Instance, Location, ReadInstance, Target};

/// An unknown read that could be of more instances than this waits only for those with no such read.
const FEW: usize = 8;

/// The instances, by where their states are.
pub(super) struct Index<'a> {
    instances: &'a [&'a Instance],
    by_location: HashMap<(&'a str, &'a str), Vec<&'a Instance>>,
    /// The instances whose location is not known, by backend and `key`.
    unlocated: HashMap<(&'a str, Option<&'a str>), Vec<&'a Instance>>,
    by_key: HashMap<&'a str, Vec<&'a Instance>>,
    /// The instances all of whose reads are known.
    certain: Vec<&'a Instance>,
}

impl<'a> Index<'a> {
    pub(super) fn new(instances: &'a [&'a Instance]) -> Self {
        let is_certain = |instance: &&Instance| {
            let mut reads = instance.reads.iter().flat_map(|read| &read.instances);
            reads.all(|read| read.location.is_ok() && read.unexpanded.is_none())
        };
        let mut index = Self {
            certain: instances.iter().copied().filter(is_certain).collect(),
            instances,
            by_location: HashMap::new(),
            unlocated: HashMap::new(),
            by_key: HashMap::new(),
        };
        for &instance in instances {
            let key = instance.backend.config.get("key").and_then(|key| key.as_str());
            match &instance.backend.location {
                Some(location) => {
                    index.by_location.entry(location.without_server()).or_default().push(instance)
                }
                None => index
                    .unlocated
                    .entry((BackendType::family(&instance.backend.kind), key))
                    .or_default()
                    .push(instance),
            }
            if let Some(location) = published(instance) {
                index.by_location.entry(location.without_server()).or_default().push(instance);
            }
            key.into_iter().for_each(|key| index.by_key.entry(key).or_default().push(instance));
        }
        index
    }

    /// The instances that declare the estate of this name.
    pub(super) fn estates<'s>(&'s self, name: &'s str) -> &'s [&'s Instance] {
        self.by_location.get(&("estate", name)).map_or(&[], Vec::as_slice)
    }

    /// The instances that declare any estate.
    pub(super) fn all_estates(&self) -> impl Iterator<Item = &'a Instance> {
        self.instances.iter().copied().filter(|instance| instance.estate.is_some())
    }

    /// What a read points at, and the instances that it does or may read.
    pub(super) fn target(
        &self,
        reader: &Instance,
        read: &ReadInstance,
    ) -> (Target, Vec<&'a Instance>) {
        let (target, others) = match &read.location {
            Ok(location) => self.at(location, read),
            Err(why) if read.fails => (Target::Unknown(why.clone()), Vec::new()),
            // A root that cannot be planned needs no order, and `after` states it.
            Err(why) if reader.own_problems > 0 || !reader.recipe.after.is_empty() => {
                (Target::Unknown(why.clone()), Vec::new())
            }
            Err(why) => (Target::Unknown(why.clone()), self.possible(read)),
        };
        (read.unexpanded.clone().map_or(target, Target::Unknown), others)
    }

    fn at(&self, location: &Location, read: &ReadInstance) -> (Target, Vec<&'a Instance>) {
        let similar =
            self.by_location.get(&location.without_server()).map_or(&[][..], Vec::as_slice);
        let among_similar = |fits: fn(&Location, &Location) -> bool| -> Vec<_> {
            let fitting = similar
                .iter()
                .copied()
                .filter(|other| read_at(other).is_some_and(|place| fits(location, place)));
            fitting.take(FEW).collect()
        };
        let owners = among_similar(Location::is_same_state);
        // A read that goes by its name alone may fit the states of several places.
        if let Some(owner) = owners.first()
            && owners.iter().all(|other| read_at(other) == read_at(owner))
        {
            return (Target::Instance(owner.id.clone()), owners);
        }
        let possible = among_similar(Location::may_be_same_state);
        if let Some(other) = possible.first() {
            let why = format!("{} has a state of that name, perhaps on another server", other.id);
            return (Target::Unknown(why), possible);
        }
        let keys = [read.config.get("key").and_then(|key| key.as_str()), None];
        let unlocated =
            keys.iter().filter_map(|key| self.unlocated.get(&(location.kind(), *key))).flatten();
        let fits = |other: &&Instance| match location.local_path() {
            Some(path) => crate::paths::is_within(path, &other.path),
            None => could_read(read, other),
        };
        match unlocated.copied().filter(fits).take(2).collect::<Vec<_>>()[..] {
            [] => (Target::Outside(location.clone()), Vec::new()),
            [only] => (
                Target::Unknown(format!(
                    "it may be that of {}, whose backend is not known",
                    only.id
                )),
                vec![only],
            ),
            _ => (
                Target::Unknown("it may be that of a root whose backend is not known".to_owned()),
                Vec::new(),
            ),
        }
    }

    /// The instances that an unknown read could be of.
    fn possible(&self, read: &ReadInstance) -> Vec<&'a Instance> {
        let fitting = |among: &[&'a Instance], most: usize| -> Vec<_> {
            among.iter().copied().filter(|other| could_read(read, other)).take(most).collect()
        };
        let among = match read.config.get("key").and_then(|key| key.as_str()) {
            Some(key)
                if read.workspace.as_deref() == Some("default") && !key.starts_with("env:") =>
            {
                self.by_key.get(key).map_or(&[][..], Vec::as_slice)
            }
            _ => self.instances,
        };
        match fitting(among, FEW + 1) {
            few if few.len() <= FEW => few,
            _ => fitting(&self.certain, usize::MAX),
        }
    }
}

/// Where an estate publishes its outputs for readers of states.
fn published(instance: &Instance) -> Option<&Location> {
    instance.estate.as_ref()?.published.as_ref()
}

/// Where readers find an instance's outputs.
pub(super) fn read_at(instance: &Instance) -> Option<&Location> {
    published(instance).or(instance.backend.location.as_ref())
}

/// Whether nothing that is known of a read rules an instance's state out.
pub(super) fn could_read(read: &ReadInstance, other: &Instance) -> bool {
    let agrees = |key: &str| {
        let wanted = read.config.get(key).and_then(|value| value.as_str());
        let actual = other.backend.config.get(key).and_then(|value| value.as_str());
        // A read may spell a workspace's prefix out in its key.
        wanted.zip(actual).is_none_or(|(wanted, actual)| {
            let (wanted, actual) = (wanted.trim_matches('/'), actual.trim_matches('/'));
            wanted == actual
                || (key == "key" && other.workspace != "default" && wanted.ends_with(actual))
        })
    };
    read.kind
        .as_ref()
        .is_none_or(|kind| BackendType::family(kind) == BackendType::family(&other.backend.kind))
        && BackendType::naming_options().all(agrees)
}
