//! Which instance a data source leads to, and how sure that is.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::sync::Arc;

use super::environments::Environments;
use super::object::{Object, TAG, attribute_key};
use super::place::Sameness;
use super::query::{Condition, Query, Test, WILDCARDS};
use super::reader::{Reader, Site};
use super::repository::Repository;
use super::term::{Fetched, Fit, Term};
use super::{Declaration, Lookup, Standing, table};
use crate::eval::references;
use crate::syntax::Block;
use crate::{Instance, InstanceId, Project, parallel};

/// The most writers that are suggested for one data source.
const MAX_SUGGESTED: usize = 4;

/// The lookups of each of `instances` in the others, in the same order. `is_stated` says whether
/// `after` or a unit's `dependencies` puts the instance at a position after another.
pub(crate) fn find(
    project: &Project,
    instances: &[&Instance],
    is_stated: &(dyn Fn(usize, &InstanceId) -> bool + Sync),
) -> Vec<Vec<Lookup>> {
    let repository = &Repository::new(project);
    let modules = instances.iter().flat_map(|instance| instance.tree.modules());
    let resources = modules.flat_map(|(_, module)| module.blocks("resource"));
    let mut managed: HashSet<_> =
        resources.map(|block| table::plain_type(block.label(0))).collect();
    managed.insert(table::OUTPUTS);
    let sought =
        parallel::map(instances, |instance| Sought::in_instance(repository, instance, &managed));

    let mut wanted = HashMap::<&str, BTreeSet<&str>>::new();
    for Sought { query, .. } in sought.iter().flat_map(|(sought, _)| sought) {
        for (target, _) in query.targets() {
            let fields = query
                .conditions()
                .map(|it| if it.field.starts_with(TAG) { TAG } else { &it.field });
            wanted.entry(target).or_default().extend(fields);
        }
    }
    if sought.iter().flat_map(|(_, fetched)| fetched).any(|it| is_value_of_parameter(it))
        && let Some(fields) = wanted.get_mut(table::PARAMETER)
    {
        fields.extend(table::PARAMETER_VALUES);
    }
    if wanted.is_empty() {
        return vec![Vec::new(); instances.len()];
    }
    let objects = parallel::map(instances, |instance| objects(repository, instance, &wanted));

    let mut index = Index::new(instances, &objects, is_stated);
    for ((_, asked), (_, given)) in sought.iter().zip(&objects) {
        for fetched in asked.iter().chain(given) {
            if let Some(&reader) = index.positions.get(&fetched.reader) {
                index.resolve(reader, fetched);
            }
        }
    }
    // What has been resolved can now be indexed too.
    index = Index::new(instances, &objects, is_stated);
    let readers: Vec<_> = sought.iter().enumerate().collect();
    parallel::map(&readers, |&(reader, (sought, _))| {
        sought.iter().flat_map(|sought| index.lookups(reader, sought)).collect()
    })
}

fn is_value_of_parameter(fetched: &Fetched) -> bool {
    fetched.query.type_name == table::PARAMETER
        && table::PARAMETER_VALUES.contains(&fetched.attribute.as_str())
}

/// What an instance has, with the attributes of data sources that its terms stand for.
type WithFetched<T> = (Vec<T>, Vec<Arc<Fetched>>);

/// One instance of a data source.
struct Sought {
    declaration: Declaration,
    exists: bool,
    outputs: Option<BTreeSet<String>>,
    query: Arc<Query>,
}

impl Sought {
    /// Those that ask for a type which is `managed` somewhere.
    fn in_instance(
        repository: &Repository<'_>,
        instance: &Instance,
        managed: &HashSet<&str>,
    ) -> WithFetched<Self> {
        let reader = Reader::new(repository, instance);
        let may_match = |block: &Block| {
            matches!(block.kind.as_str(), "data" | "ephemeral")
                && table::targets(block.label(0)).iter().any(|(target, _)| managed.contains(target))
        };
        let sought = |site: Site<'_>| {
            Some(Self {
                query: Arc::new(Query::of(&reader, &site)?),
                declaration: reader.declaration(&site),
                exists: site.exists,
                outputs: outputs_used(&reader, &site),
            })
        };
        let sought = reader.sites(may_match).into_iter().filter_map(sought).collect();
        (sought, reader.into_fetched())
    }
}

/// The outputs that a `tfe_outputs` is used for, or `None` if any might be.
fn outputs_used(
    reader: &Reader<'_>,
    Site { block, frame, .. }: &Site<'_>,
) -> Option<BTreeSet<String>> {
    if block.label(0) != table::OUTPUTS {
        return Some(BTreeSet::new());
    }
    let module = reader.instance.tree.module(reader.plain().node_of(*frame))?;
    let attributes = module.written.iter().flat_map(Block::all_attributes);
    let mut used: Vec<_> = attributes
        .filter(|it| it.name != "depends_on")
        .flat_map(|it| references(&it.expr))
        .collect();
    used.retain(|it| (it.name(0), it.name(1)) == (Some(table::OUTPUTS), Some(block.label(1))));
    used.iter().map(|it| Some(it.name(3 + usize::from(block.is_repeated()))?.to_owned())).collect()
}

fn objects(
    repository: &Repository<'_>,
    instance: &Instance,
    wanted: &HashMap<&str, BTreeSet<&str>>,
) -> WithFetched<Object> {
    let reader = Reader::new(repository, instance);
    let fields = |block: &Block| wanted.get(table::plain_type(block.label(0)));
    let sites = reader.sites(|block| block.kind == "resource" && fields(block).is_some());
    let object =
        |site: Site<'_>| Some(Object::of(&reader, &site, fields(site.block)?.iter().copied()));
    let objects =
        sites.into_iter().filter_map(object).chain(Object::outputs_of(instance)).collect();
    (objects, reader.into_fetched())
}

/// An object, after the position of its instance.
type Entry<'a> = (usize, &'a Object);

struct Index<'a> {
    instances: &'a [&'a Instance],
    positions: HashMap<&'a InstanceId, usize>,
    environments: Vec<Environments<'a>>,
    /// By type, field and value. A pattern's fixed start gives a range of it.
    objects: BTreeMap<(&'a str, &'a str, &'a str), Vec<Entry<'a>>>,
    is_stated: &'a (dyn Fn(usize, &InstanceId) -> bool + Sync),
}

/// An instance with objects that fit a query.
struct Writer<'a> {
    position: usize,
    objects: Vec<&'a Object>,
    /// Whether both ends name their account.
    is_named: bool,
    doubt: Option<Doubt<'a>>,
}

#[derive(Clone, Copy)]
enum Doubt<'a> {
    Because(&'static str),
    Condition(&'a Condition),
}

impl<'a> Index<'a> {
    fn new(
        instances: &'a [&'a Instance],
        all: &'a [WithFetched<Object>],
        is_stated: &'a (dyn Fn(usize, &InstanceId) -> bool + Sync),
    ) -> Self {
        let mut objects = BTreeMap::<_, Vec<_>>::new();
        for (position, (own, _)) in all.iter().enumerate() {
            for object in own {
                for (field, term) in &object.fields.known {
                    if let Some(key) = term.key() {
                        let entry = objects.entry((object.type_name.as_str(), field.as_str(), key));
                        entry.or_default().push((position, object));
                    }
                }
            }
        }
        let environments = instances.iter().map(|instance| Environments::of(instance)).collect();
        let positions = instances.iter().map(|it| &it.id).zip(0..).collect();
        Self { instances, positions, environments, objects, is_stated }
    }

    /// Notes the managed object that a data source's attribute belongs to, if there is just one.
    fn resolve(&self, reader: usize, fetched: &Fetched) {
        if !fetched.query.is_plural
            && let [Writer { position, objects, doubt: None, .. }] =
                &self.writers(reader, &fetched.query)[..]
            && let [Object { declaration: Some(object), type_name, fields, .. }] = objects[..]
            && *type_name == table::plain_type(&fetched.query.type_name)
        {
            let values = table::PARAMETER_VALUES.map(|name| fields.get(name));
            let term = match values.into_iter().find(|it| matches!(it, Term::Secret(_))) {
                Some(secret) if is_value_of_parameter(fetched) => secret.clone(),
                _ => {
                    let id = &self.instances[*position].id;
                    Term::Managed(attribute_key(id, &object.address, &fetched.attribute))
                }
            };
            fetched.resolved.get_or_init(|| term);
        }
    }

    fn lookups(&self, reader: usize, sought: &Sought) -> Vec<Lookup> {
        let lookup = |writer: Writer<'_>| Lookup {
            data_source: sought.declaration.clone(),
            writer: self.instances[writer.position].id.clone(),
            objects: writer.objects.iter().filter_map(|it| it.declaration.clone()).collect(),
            standing: match writer.doubt {
                Some(Doubt::Because(why)) => Standing::Likely(why.to_owned()),
                Some(Doubt::Condition(condition)) => {
                    Standing::Likely(format!("`{}` is not known at both ends", condition.subject()))
                }
                None if sought.exists => Standing::Orders,
                None => Standing::Likely("the data source's instances are not known".to_owned()),
            },
            outputs: sought.outputs.clone(),
            query: sought.query.clone(),
            writer_dir: self.instances[writer.position].dir.clone(),
        };
        let writers = self.writers(reader, &sought.query).into_iter();
        writers.filter(|writer| writer.position != reader).map(lookup).collect()
    }

    /// The writers that a query surely leads to, or else a few that it may lead to. The reader may
    /// be one of them.
    fn writers<'q>(&'q self, reader: usize, query: &'q Query) -> Vec<Writer<'q>> {
        // A secret's ARN means what it does in the instance that it comes from.
        let home = query.secret().and_then(|secret| self.positions.get(&secret.home));
        let home = home.copied().unwrap_or(reader);
        let by_target =
            query.targets().into_iter().map(|(target, _)| self.candidates(home, query, target));
        let mut likely = Vec::new();
        for mut writers in by_target {
            self.judge(reader, home, query, &mut writers);
            if writers.iter().any(|writer| writer.doubt.is_none()) {
                writers.retain(|writer| writer.doubt.is_none());
                return writers;
            }
            if likely.is_empty() {
                likely = writers;
            }
        }
        let is_foreign = |writer: &Writer<'_>| {
            self.environments[home].differ(&self.environments[writer.position])
        };
        if !likely.iter().all(is_foreign) {
            likely.retain(|writer| !is_foreign(writer));
        }
        let path = self.instances[home].path.as_bytes();
        likely.sort_by_cached_key(|writer| {
            let other = self.instances[writer.position];
            let shared = path.iter().zip(other.path.bytes()).take_while(|(a, b)| *a == b).count();
            (!(self.is_stated)(reader, &other.id), std::cmp::Reverse(shared))
        });
        likely.truncate(MAX_SUGGESTED);
        likely
    }

    /// Casts doubt on the writers that fit, but are not the only ones that could be meant.
    fn judge(&self, reader: usize, home: usize, query: &Query, writers: &mut [Writer<'_>]) {
        let fitting = || writers.iter().filter(|writer| writer.doubt.is_none());
        let is_chosen = |writer: &&Writer<'_>| {
            writer.position == home || (self.is_stated)(reader, &self.instances[writer.position].id)
        };
        let chosen: Vec<_> = fitting().filter(is_chosen).map(|writer| writer.position).collect();
        let (named, all) = (fitting().filter(|writer| writer.is_named).count(), writers.len());
        let is_own = chosen.contains(&home) && !query.is_plural;
        for writer in writers.iter_mut().filter(|writer| writer.doubt.is_none()) {
            let is_sole = if writer.is_named { named == 1 || query.is_plural } else { all == 1 };
            let why = match writer.position {
                position if is_own && position == home => continue,
                position if chosen == [position] => continue,
                _ if is_own || !is_sole => "several roots manage an object that fits",
                position
                    if !writer.is_named
                        && !self.environments[home].may_follow(&self.environments[position]) =>
                {
                    if self.environments[home].differ(&self.environments[position]) {
                        "they seem to belong to different environments, and name no account"
                    } else {
                        "only the writer names its environment, and neither names an account"
                    }
                }
                _ => continue,
            };
            writer.doubt = Some(Doubt::Because(why));
        }
    }

    /// Each instance with objects of this type that nothing rules out.
    fn candidates<'q>(
        &'q self,
        reader: usize,
        query: &'q Query,
        target: &'q str,
    ) -> Vec<Writer<'q>> {
        let lists = query.names.iter().map(|condition| self.lists(target, condition));
        let shortest = lists.min_by_key(|lists| lists.iter().map(|it| it.len()).sum::<usize>());
        let mut writers = BTreeMap::<usize, Writer<'q>>::new();
        for &(position, object) in shortest.into_iter().flatten().flatten() {
            let Some(found) = self.fit(reader, query, (position, object)) else { continue };
            match writers.get_mut(&position) {
                Some(known) if known.doubt.is_some() == found.doubt.is_some() => {
                    known.objects.push(object);
                    known.is_named |= found.is_named;
                }
                Some(known) if known.doubt.is_none() => {}
                _ => drop(writers.insert(position, found)),
            }
        }
        writers.into_values().collect()
    }

    /// The entries of the index that could meet a condition.
    fn lists<'q>(&'q self, target: &'q str, condition: &'q Condition) -> Vec<&'q [Entry<'q>]> {
        let objects: &'q BTreeMap<(&str, &str, &str), Vec<Entry<'q>>> = &self.objects;
        let (field, mut lists) = (condition.field.as_str(), Vec::new());
        for key in condition.values.iter().filter_map(Term::key) {
            let start = match (condition.test, key.split_once(WILDCARDS)) {
                (Test::Pattern, Some((start, _))) => start,
                (Test::Child, _) => key,
                _ => {
                    lists.extend(objects.get(&(target, field, key)).map(Vec::as_slice));
                    continue;
                }
            };
            let range = objects.range((Bound::Included((target, field, start)), Bound::Unbounded));
            let range = range
                .take_while(|(it, _)| (it.0, it.1) == (target, field) && it.2.starts_with(start));
            lists.extend(range.map(|(_, list)| list.as_slice()));
        }
        lists
    }

    fn fit<'q>(
        &self,
        reader: usize,
        query: &'q Query,
        (position, object): Entry<'q>,
    ) -> Option<Writer<'q>> {
        let names = [reader, position].map(|it| self.instances[it].name.as_ref());
        if matches!(names, [Some(ours), Some(theirs)] if ours != theirs) {
            return None;
        }
        let (is_named, mut doubt) = match query.place().compare(object.place()) {
            Sameness::Different => return None,
            Sameness::Unsure(why) => (false, Some(Doubt::Because(why))),
            Sameness::Alike => (false, None),
            Sameness::Same => (true, None),
        };
        for condition in query.conditions() {
            match condition.fit(&object.fields) {
                Fit::No => return None,
                Fit::Maybe => doubt = doubt.or(Some(Doubt::Condition(condition))),
                Fit::Yes => {}
            }
        }
        if !object.exists {
            doubt = doubt.or(Some(Doubt::Because("the resource's instances are not known")));
        }
        Some(Writer { position, objects: vec![object], is_named, doubt })
    }
}
