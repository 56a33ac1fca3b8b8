//! A project as it takes part in a run: what is declared, held against what the registry has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::feed::{provider_of, relation_of};
use crate::messages::WITHHELD;
use crate::*;

/// Carries out a [`Declaration`].
///
/// A plan calls [`feed`](Self::feed) and [`impact`](Self::impact) for each instance, and an apply
/// calls [`start`](Self::start) and [`finish`](Self::finish) around it.
pub struct Participant {
    pub(super) registry: Registry,
    pub(super) far: Registry,
    pub(super) declaration: Declaration,
    project: OnceLock<Project>,
}

/// What the repository says about a root, besides its [`Declaration`].
#[derive(Clone, Debug)]
pub struct RootCode {
    /// Its key under `[roots]`.
    pub name: AppName,
    /// Its directory.
    pub path: RepoPath,
    /// Its instances.
    pub instances: BTreeSet<InstanceName>,
    /// Its variables.
    pub variables: BTreeMap<Key, Shape>,
    /// The commit, inside Git.
    pub source: Option<SourceUrl>,
}

/// An apply that the registry has been told of. Give it to [`Participant::finish`].
#[derive(Debug)]
#[must_use = "the unit stays in `maintenance` until it is finished"]
pub struct Started {
    root: RootCode,
    unit: UnitName,
    begun: Begun,
    receipts: BTreeMap<RelationId, Receipt>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// What the engine did with an instance.
#[derive(Clone, Debug)]
pub enum Applied {
    /// It applied it.
    Succeeded {
        /// The outputs in its state. Only the offered ones are sent.
        outputs: BTreeMap<Key, Value>,
        /// The lineage and serial of that state, if there is one.
        state: Option<(String, u64)>,
    },
    /// It destroyed it.
    Destroyed,
    /// It failed, and may have changed something.
    Failed,
    /// It never touched it.
    NotStarted,
}

impl Participant {
    /// It makes no call yet.
    pub fn new(registry: Registry, declaration: Declaration) -> Self {
        Self { far: registry.clone(), registry, declaration, project: OnceLock::new() }
    }

    /// See [`Project::reaching`].
    pub fn reaching(self, far: Registry) -> Self {
        Self { far, project: OnceLock::new(), ..self }
    }

    /// What it declares.
    pub fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    /// The project, unless it has never been applied.
    pub fn project(&self) -> Result<Option<Project>> {
        if self.project.get().is_none()
            && let Some(project) = self.registry.project(&self.declaration.name)?
        {
            self.project.get_or_init(|| project.reaching(self.far.clone()));
        }
        Ok(self.project.get().cloned())
    }

    /// The project, which is created if need be.
    pub fn ensure_project(&self) -> Result<Project> {
        match self.project()? {
            Some(project) => Ok(project),
            None => {
                Ok(self.registry.ensure_project(&self.declaration.name)?.reaching(self.far.clone()))
            }
        }
    }

    pub(super) fn declared(&self, root: &AppName) -> DeclaredRoot {
        self.declaration.roots.get(root).cloned().unwrap_or_default()
    }

    pub(super) fn spec(&self, root: &RootCode) -> Result<RootSpec> {
        let DeclaredRoot { provides, requires } = self.declared(&root.name);
        let requires = requires.into_iter().map(|(name, r)| {
            (name, Requirer { interface: r.interface, space: r.space, related: r.from.is_some() })
        });
        let spec = RootSpec {
            name: root.name.clone(),
            instances: root.instances.clone(),
            provides,
            requires: requires.collect(),
            variables: root.variables.clone(),
        };
        spec.check().map(|()| spec)
    }

    /// Records the project's settings, a root and its offers. Returns warnings too.
    pub fn declare(&self, root: &RootCode) -> Result<(Project, Vec<String>)> {
        let (project, spec) = (self.ensure_project()?, self.spec(root)?);
        let model = project.model_uuid();
        self.registry.save_config(model, &self.declaration.config)?;
        self.registry.declare_root(model, spec)?;
        self.registry.revive_root(model, &root.name)?;
        let mut warnings = Vec::new();
        for (name, offer) in
            self.declaration.offers.iter().filter(|(_, offer)| offer.root == root.name)
        {
            match project.save_offer(name, offer) {
                Err(error) if error.kind == ErrorKind::NotAlive => warnings.push(error.message),
                saved => drop(saved.map_err(|error| error.during(format!("the offer {name}")))?),
            }
        }
        Ok((project, warnings))
    }

    /// Makes and registers the relation of one requirer, in place of one that is dying.
    pub fn relate(&self, root: &RootCode, endpoint: &EndpointName) -> Result<RelationId> {
        let declared = self.declared(&root.name);
        let (_, requirement, from) =
            declared.related().find(|(name, ..)| *name == endpoint).ok_or_else(|| {
                error!(
                    NotValid,
                    "terrace.toml has no `from` under [roots.{}.requires.{endpoint}]", root.name
                )
            })?;
        let (project, _) = self.declare(root)?;
        let known = || {
            Ok(relation_of(
                &self.registry.consuming_relations(project.model_uuid())?,
                &root.name,
                endpoint,
                from,
            )
            .cloned())
        };
        let old: Result<Option<RelationInfo>> = known();
        if let Some(old) = old?.filter(|old| old.registered) {
            project.sync_relation(&old, false)?;
        }
        if let Some(dying) = known()?.filter(|old| old.life != Life::Alive) {
            // The new registration replaces the offering half, so make sure that one can be made.
            project.consume(&self.declaration.url_of(&from.application)?, &from.application)?;
            project.relation(dying.id)?.destroy_with(Removal::NOW)?;
        }
        Ok(self.connect(&project, root, endpoint, requirement, from)?.0)
    }

    /// Brings one relation into line with its declaration, and syncs it.
    fn connect(
        &self,
        project: &Project,
        root: &RootCode,
        endpoint: &EndpointName,
        requirement: &Requirement,
        from: &EndpointRef,
    ) -> Result<(RelationId, Delivery)> {
        let (alias, binding) = (&from.application, requirement.binding());
        let url = self.declaration.url_of(alias)?;
        let relations = self.registry.consuming_relations(project.model_uuid())?;
        let known = relation_of(&relations, &root.name, endpoint, from);
        if let Some(dying) = known.filter(|known| known.life != Life::Alive) {
            project.live(dying, false)?;
        }
        let relation = match known {
            Some(known)
                if known.registered
                    && known.binding == binding
                    && project.remote(alias)?.url() == Some(&url) =>
            {
                known.clone()
            }
            _ => {
                let (offer, _) = project.consume(&url, alias)?;
                let (name, offered) = provider_of(&offer, requirement, from)?;
                self.spec(root)?.check_binding(&binding, &offered.keys)?;
                let end = |application: &AppName, name: &EndpointName, role| Endpoint {
                    application: application.clone(),
                    name: name.clone(),
                    role,
                    interface: offered.interface.clone(),
                };
                let endpoints =
                    [end(&root.name, endpoint, Role::Requirer), end(alias, name, Role::Provider)];
                let handle = match project.add(endpoints.clone()) {
                    // It was there before, or another instance of the root got there first.
                    Err(error) if error.kind == ErrorKind::AlreadyExists => {
                        project.by_endpoints(&endpoints).map_err(|_| error)?
                    }
                    added => added?,
                };
                handle.replace(&root.name, binding.to_settings())?;
                self.registry.relation(project.model_uuid(), handle.id())?
            }
        };
        if relation.networks != requirement.via {
            project.save(&relation.key, &requirement.via.iter().copied().collect::<Vec<_>>())?;
        }
        let (delivery, reply) = project.live(&relation, false)?;
        reply.forbidden.map_or(Ok((relation.id, delivery)), Err)
    }

    /// Prepares an apply: makes the offers and relations, and puts the instance in scope.
    ///
    /// It is `Stale` if `feed`, which the plan was made with, is no longer what the registry gives.
    pub fn start(&self, root: &RootCode, instance: &InstanceName, feed: &Feed) -> Result<Started> {
        let (project, warnings) = self.declare(root)?;
        let (mut pins, mut receipts) = (BTreeMap::new(), BTreeMap::new());
        for (endpoint, requirement, from) in self.declared(&root.name).related() {
            let connected = self.connect(&project, root, endpoint, requirement, from);
            let (id, delivery) = connected
                .map_err(|error| error.during(format!("{}:{endpoint} from {from}", root.name)))?;
            pins.insert(endpoint.clone(), Pin::of_delivery(Some(id), &delivery)?);
            let Delivery { generation, revisions, .. } = delivery;
            receipts
                .insert(id, Receipt { applied: true, generation, secrets: revisions, entry: None });
        }
        for (endpoint, _, connections) in self.connections(&self.spec(root)?, instance)? {
            pins.insert(endpoint, Pin::of_connections(&connections)?);
            for (id, consumer) in &connections.relations {
                let entry = connections.value.get(consumer).cloned();
                receipts.insert(*id, Receipt { applied: true, entry, ..Receipt::default() });
            }
        }
        Pin::check(&feed.pins, &pins)?;
        let unit = UnitName::new(&root.name, instance);
        let begun = self.registry.begin_apply(
            project.model_uuid(),
            &unit,
            Work::Apply(receipts.keys().copied().collect()),
        )?;
        let started = Started { root: root.clone(), unit, begun, receipts, warnings };
        // The producer must know of the instance before it can hold anything built from the values.
        let relations = self.registry.consuming_relations(project.model_uuid())?;
        let mut entered =
            relations.iter().filter(|relation| started.begun.entered.contains(&relation.id));
        match entered.try_for_each(|relation| project.live(relation, false).map(drop)) {
            Ok(()) => Ok(started),
            Err(error) => {
                self.finish(started, Applied::NotStarted, Overrides::default()).and(Err(error))
            }
        }
    }

    /// Prepares a destroy. `None` if the registry has never heard of the instance.
    pub fn start_destroy(
        &self,
        root: &RootCode,
        instance: &InstanceName,
    ) -> Result<Option<Started>> {
        let Some(project) = self.project()? else { return Ok(None) };
        let unit = UnitName::new(&root.name, instance);
        let begun = crate::error::found(self.registry.begin_apply(
            project.model_uuid(),
            &unit,
            Work::Destroy,
        ))?;
        Ok(begun.map(|begun| Started {
            root: root.clone(),
            unit,
            begun,
            receipts: BTreeMap::new(),
            warnings: Vec::new(),
        }))
    }

    /// Records how an apply ended, publishes after a success, and tells the producers.
    ///
    /// Returns what the publish changed, and warnings.
    pub fn finish(
        &self,
        started: Started,
        applied: Applied,
        overrides: Overrides,
    ) -> Result<(Vec<Impact>, Vec<String>)> {
        let Started { root, unit, begun, receipts, .. } = started;
        let project = self.ensure_project()?;
        let end = |ending| self.registry.finish_apply(project.model_uuid(), &unit, ending);
        let to_publish = match applied {
            Applied::Succeeded { outputs, state } => {
                end(Ending::Applied(receipts)).map(|()| Some((outputs, state)))
            }
            Applied::Destroyed => end(Ending::Destroyed).map(|()| Some((BTreeMap::new(), None))),
            Applied::Failed => end(Ending::Failed("the last apply failed".into())).map(|()| None),
            Applied::NotStarted => end(Ending::NotStarted(begun)).map(|()| None),
        };
        let published = to_publish?
            .map(|(outputs, state)| self.publish(&root, &unit.instance, outputs, state, overrides));
        let published = published.transpose().inspect_err(|error| {
            // The publish's own error is the one to report.
            let _ = end(Ending::Failed(format!("{WITHHELD}: {error}")));
        });
        let mut warnings = Vec::new();
        let relations = self.registry.consuming_relations(project.model_uuid())?;
        for relation in
            relations.iter().filter(|relation| relation.endpoints[0].application == root.name)
        {
            if let Err(error) = project.sync_relation(relation, false) {
                warnings.push(
                    error
                        .during(format!(
                            "the producer has not heard from {unit} yet; run `terrace offers sync`"
                        ))
                        .message,
                );
            }
        }
        let (impacts, outcome) = published?.unwrap_or_default();
        warnings.extend(outcome.warnings);
        Ok((impacts, warnings))
    }
}
