//! Handles: a snapshot, and the project to read and write through.

use std::collections::BTreeMap;

use crate::operation::Step;
use crate::*;

pub(super) struct RelationHandle {
    pub project: Project,
    pub info: RelationInfo,
}

impl RelationHandle {
    fn reader(&self) -> impl Fn() -> Result<RelationInfo> + Send + 'static {
        let (registry, model, id) =
            (self.project.registry.clone(), self.project.info.uuid, self.info.id);
        move || registry.relation(model, id)
    }

    /// The local root and the stand-in.
    fn sides(&self) -> (&AppName, &AppName) {
        let [requirer, provider] = self.info.endpoints.each_ref().map(|end| &end.application);
        if self.info.is_offering() { (provider, requirer) } else { (requirer, provider) }
    }

    fn unit(&self, name: &UnitName) -> Box<dyn RelationUnit> {
        Box::new(ScopeHandle {
            project: self.project.clone(),
            id: self.info.id,
            name: name.clone(),
        })
    }
}

impl Relation for RelationHandle {
    fn id(&self) -> RelationId {
        self.info.id
    }

    fn tag(&self) -> Tag {
        Tag::Relation(self.info.key.clone())
    }

    fn life(&self) -> Life {
        self.info.life
    }

    fn endpoints(&self) -> &[Endpoint; 2] {
        &self.info.endpoints
    }

    fn endpoint(&self, application: &AppName) -> Result<&Endpoint> {
        let end = self.info.endpoints.iter().find(|end| end.application == *application);
        end.ok_or_else(|| {
            error!(NotFound, "{application} has no part in the relation `{}`", self.info.key)
        })
    }

    fn destroy(&self) -> Result<()> {
        self.destroy_with(Removal::Orderly).map(drop)
    }

    fn destroy_with(&self, removal: Removal) -> Result<Outcome> {
        self.project.registry.destroy_relation(self.project.info.uuid, self.info.id, removal)
    }
}

impl HasStatus<RelationStatus> for RelationHandle {
    fn status(&self) -> Result<StatusInfo<RelationStatus>> {
        Ok(self.reader()()?.status)
    }
}

impl SetStatus<RelationStatus> for RelationHandle {
    fn set_status(&self, status: StatusInfo<RelationStatus>) -> Result<()> {
        self.project.registry.set_relation_status(self.project.info.uuid, self.info.id, status)
    }
}

impl Suspendable for RelationHandle {
    fn is_suspended(&self) -> bool {
        self.info.suspended.is_some()
    }

    fn reason(&self) -> Option<&str> {
        self.info.suspended.as_deref()
    }

    fn set(&self, suspension: Suspension) -> Result<()> {
        self.project.registry.set_suspension(self.project.info.uuid, self.info.id, suspension)
    }

    fn watch(&self) -> Watcher<Vec<RelationKey>> {
        let (read, key) = (self.reader(), self.info.key.clone());
        Watcher::new(
            self.project.registry.clock(),
            move || Ok(read()?.version),
            move |_, _| vec![key.clone()],
        )
    }
}

/// What [`Members::watch`] compares.
#[derive(Default, PartialEq)]
struct SideSnapshot {
    units: BTreeMap<UnitName, (u64, Receipt)>,
    generation: Generation,
    revisions: BTreeMap<SecretUri, Revision>,
}

fn units_change(before: Option<&SideSnapshot>, now: Option<&SideSnapshot>) -> UnitsChange {
    let nothing = SideSnapshot::default();
    let SideSnapshot { generation, revisions, .. } = now.or(before).unwrap_or(&nothing);
    let (before, now) = (&before.unwrap_or(&nothing).units, &now.unwrap_or(&nothing).units);
    let changed = now.iter().filter(|(unit, state)| before.get(unit) != Some(state));
    UnitsChange {
        changed: changed.map(|(unit, (_, receipt))| (unit.clone(), receipt.clone())).collect(),
        departed: before.keys().filter(|unit| !now.contains_key(unit)).cloned().collect(),
        generation: *generation,
        revisions: revisions.clone(),
    }
}

impl Members for RelationHandle {
    fn count(&self) -> usize {
        self.info.units.len()
    }

    fn local(&self, unit: &UnitName) -> Result<Box<dyn RelationUnit>> {
        let root = self.project.registry.root(self.project.info.uuid, self.sides().0)?;
        let exists = unit.application == root.spec.name && root.units.contains_key(&unit.instance);
        ensure!(exists, NotFound, "{unit} is not an instance of {}", root.spec.name);
        Ok(self.unit(unit))
    }

    fn remote(&self, unit: &UnitName) -> Result<Box<dyn RelationUnit>> {
        ensure!(
            unit.application == *self.sides().1,
            NotValid,
            "{unit} is not a unit of {}",
            self.sides().1
        );
        Ok(self.unit(unit))
    }

    fn all_remote(&self, application: &AppName) -> Result<Vec<Box<dyn RelationUnit>>> {
        ensure!(
            application == self.sides().1,
            NotFound,
            "{application} is not the far side of `{}`",
            self.info.key
        );
        let units = self.reader()()?.units;
        Ok(units
            .keys()
            .filter(|unit| unit.application == *application)
            .map(|unit| self.unit(unit))
            .collect())
    }

    fn watch(&self, application: &AppName) -> Result<Watcher<UnitsChange>> {
        let provides = self.endpoint(application)?.role == Role::Provider;
        let (read, application) = (self.reader(), application.clone());
        read()?;
        let snapshot = move || {
            let info = read()?;
            let units = info.units.into_iter().filter(|(unit, _)| unit.application == application);
            Ok(SideSnapshot {
                units: units
                    .map(|(unit, member)| (unit, (member.version, member.receipt)))
                    .collect(),
                generation: info.generations[usize::from(provides)],
                revisions: if provides { info.revisions } else { BTreeMap::new() },
            })
        };
        Ok(Watcher::new(self.project.registry.clock(), snapshot, units_change))
    }
}

impl AppSettings for RelationHandle {
    fn get(&self, application: &AppName) -> Result<(Settings, Generation)> {
        self.project.registry.settings(self.project.info.uuid, self.info.id, application)
    }

    fn replace(&self, application: &AppName, settings: Settings) -> Result<Generation> {
        self.project.registry.replace_settings(
            self.project.info.uuid,
            self.info.id,
            application,
            settings,
        )
    }
}

impl OfferConnection for ConnectionInfo {
    fn user(&self) -> &UserName {
        &self.user
    }

    fn offer_uuid(&self) -> OfferUuid {
        self.offer
    }
}

struct ScopeHandle {
    project: Project,
    id: RelationId,
    name: UnitName,
}

impl ScopeHandle {
    fn member(&self) -> Result<Option<Member>> {
        Ok(self
            .project
            .registry
            .relation(self.project.info.uuid, self.id)?
            .units
            .remove(&self.name))
    }
}

impl RelationUnit for ScopeHandle {
    fn name(&self) -> &UnitName {
        &self.name
    }

    fn enter_scope(&self, receipt: Receipt) -> Result<()> {
        self.project.registry.enter_scope(self.project.info.uuid, self.id, &self.name, receipt)
    }

    fn in_scope(&self) -> Result<bool> {
        Ok(self.member()?.is_some())
    }

    fn leave_scope(&self) -> Result<()> {
        self.project.registry.leave_scope(self.project.info.uuid, self.id, &self.name)
    }

    fn receipt(&self) -> Result<Receipt> {
        Ok(self.member()?.ok_or_else(|| error!(NotFound, "{} is not in scope", self.name))?.receipt)
    }

    fn replace_receipt(&self, receipt: Receipt) -> Result<()> {
        self.project.registry.replace_receipt(self.project.info.uuid, self.id, &self.name, receipt)
    }
}

pub(super) struct RootHandle {
    pub project: Project,
    pub info: RootInfo,
}

impl RootHandle {
    fn read(&self) -> Result<RootInfo> {
        self.project.registry.root(self.project.info.uuid, self.name())
    }
}

impl Application for RootHandle {
    fn name(&self) -> &AppName {
        &self.info.spec.name
    }

    fn life(&self) -> Life {
        self.info.life
    }

    fn endpoints(&self) -> Result<Vec<Endpoint>> {
        Ok(self.read()?.spec.endpoints())
    }

    fn module(&self) -> Result<(Module, Forced)> {
        let RootInfo { module, forced, .. } = self.read()?;
        Ok((
            module.ok_or_else(|| error!(NotFound, "{} has not been applied yet", self.name()))?,
            forced,
        ))
    }

    fn source(&self) -> Option<(SourceUrl, Forced)> {
        Some((self.info.source.clone()?, self.info.forced))
    }

    fn bindings(&self) -> Result<Bindings> {
        Ok(self.read()?.bindings)
    }

    fn units(&self) -> Result<Vec<Box<dyn Unit>>> {
        let unit = |instance| -> Box<dyn Unit> {
            Box::new(UnitHandle {
                project: self.project.clone(),
                name: UnitName::new(self.name(), &instance),
            })
        };
        Ok(self.read()?.units.into_keys().map(unit).collect())
    }
}

impl HasStatus<AppStatus> for RootHandle {
    fn status(&self) -> Result<StatusInfo<AppStatus>> {
        Ok(self.read()?.status)
    }
}

struct UnitHandle {
    project: Project,
    name: UnitName,
}

impl Unit for UnitHandle {
    fn name(&self) -> &UnitName {
        &self.name
    }
}

impl HasStatus<AppStatus> for UnitHandle {
    fn status(&self) -> Result<StatusInfo<AppStatus>> {
        let mut root =
            self.project.registry.root(self.project.info.uuid, &self.name.application)?;
        root.units
            .remove(&self.name.instance)
            .ok_or_else(|| error!(NotFound, "{} has been removed", self.name))
    }
}

pub(super) struct RemoteHandle {
    pub project: Project,
    pub info: RemoteInfo,
}

impl RemoteApplication for RemoteHandle {
    fn name(&self) -> &AppName {
        &self.info.name
    }

    fn tag(&self) -> Tag {
        Tag::Application(self.info.name.clone())
    }

    fn life(&self) -> Life {
        self.info.life
    }

    fn is_consumer_proxy(&self) -> bool {
        self.info.name.is_proxy()
    }
}

impl Origin for RemoteHandle {
    fn url(&self) -> Option<&OfferUrl> {
        self.info.url.as_ref()
    }

    fn offer_uuid(&self) -> OfferUuid {
        self.info.offer
    }

    fn source_model(&self) -> ModelUuid {
        self.info.source.uuid
    }

    fn consume_version(&self) -> ConsumeVersion {
        self.info.version
    }

    fn macaroon(&self) -> Result<Option<Macaroon>> {
        self.project.registry.remote_macaroon(self.project.info.uuid, self.info.id)
    }
}

impl HasStatus<AppStatus> for RemoteHandle {
    fn status(&self) -> Result<StatusInfo<AppStatus>> {
        self.project.registry.remote_status(self.project.info.uuid, self.info.id)
    }
}

impl SetStatus<AppStatus> for RemoteHandle {
    fn set_status(&self, status: StatusInfo<AppStatus>) -> Result<()> {
        self.project.registry.set_remote_status(self.project.info.uuid, self.info.id, status)
    }
}

impl Removable for RemoteHandle {
    fn terminate_op(&self, message: &str) -> Operation {
        Operation::of(self.project.info.uuid, Step::Terminate(self.info.id, message.to_owned()))
    }

    fn destroy_op(&self, removal: Removal) -> Operation {
        Operation::of(self.project.info.uuid, Step::DestroyRemote(self.info.id, removal))
    }

    fn destroy_with(&self, removal: Removal) -> Result<Outcome> {
        self.project.apply(self.destroy_op(removal))
    }
}
