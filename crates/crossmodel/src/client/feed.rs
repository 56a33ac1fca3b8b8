//! The values that relations feed to one instance's variables.

use std::collections::BTreeMap;

use serde_json::json;

use crate::error::{found, listed};
use crate::*;

/// What one instance gets from its relations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Feed {
    /// The value of each variable.
    pub values: BTreeMap<Key, Value>,
    /// Where the values of each endpoint came from.
    pub pins: BTreeMap<EndpointName, Pin>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// What the values are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A plan: every bound key, secrets included, or an error.
    Plan,
    /// The same without the secrets, which then do not leave the registry.
    Plain,
    /// A destroy: what can be had, down to the plain values that were last delivered.
    Destroy,
}

/// The consuming half that a requirement declares, in any life.
pub(super) fn relation_of<'a>(
    relations: &'a [RelationInfo],
    root: &AppName,
    endpoint: &EndpointName,
    from: &EndpointRef,
) -> Option<&'a RelationInfo> {
    relations.iter().rfind(|RelationInfo { endpoints: [requirer, provider], .. }| {
        (&requirer.application, &requirer.name, &provider.application)
            == (root, endpoint, &from.application)
            && from.endpoint.as_ref().is_none_or(|name| *name == provider.name)
    })
}

/// The offered endpoint that a requirement means. It may go unnamed only if one alone fits.
pub(super) fn provider_of<'a>(
    offer: &'a Offer,
    requirement: &Requirement,
    from: &EndpointRef,
) -> Result<(&'a EndpointName, &'a OfferedEndpoint)> {
    let (url, interface) = (&offer.url, &requirement.interface);
    let named = offer
        .endpoints
        .iter()
        .filter(|(name, _)| from.endpoint.as_ref().is_none_or(|wanted| wanted == *name));
    let fitting: Vec<_> = named.filter(|(_, end)| end.interface == *interface).collect();
    let all =
        listed(offer.endpoints.iter().map(|(name, end)| format!("{name} ({})", end.interface)));
    match fitting[..] {
        [only] => Ok(only),
        [] => Err(error!(
            NotValid,
            "{from} matches no endpoint of {url} with the interface {interface}; it has: {all}"
        )),
        _ => Err(error!(NotValid, "several endpoints of {url} fit, so name one in `from`: {all}")),
    }
}

impl Project {
    /// Syncs a relation that values are needed from. Any reason why there are none is an error.
    pub(super) fn live(
        &self,
        relation: &RelationInfo,
        secrets: bool,
    ) -> Result<(Delivery, SyncReply)> {
        let [requirer, provider] = &relation.endpoints;
        let reply =
            self.sync_relation(relation, secrets)?.filter(|reply| reply.life == Life::Alive);
        let Some(reply) = reply else {
            self.check_usable(&provider.application)?;
            return Err(error!(
                NotAlive,
                "the relation has been removed; drop its `from`, or run `terrace offers relate {requirer} {provider}`"
            ));
        };
        Ok((reply.delivery.clone()?, reply))
    }
}

impl Participant {
    /// The values for one instance. It creates nothing, so that a plan can call it.
    pub fn feed(&self, root: &RootCode, instance: &InstanceName, purpose: Purpose) -> Result<Feed> {
        let (spec, declared) = (self.spec(root)?, self.declared(&root.name));
        let project = self.project()?;
        let relations = match &project {
            Some(project) => self.registry.consuming_relations(project.model_uuid())?,
            None => Vec::new(),
        };
        let mut feed = Feed::default();
        for (endpoint, requirement, from) in declared.related() {
            let relation =
                project.as_ref().zip(relation_of(&relations, &root.name, endpoint, from));
            let read = match relation {
                Some((project, relation))
                    if relation.registered || relation.life != Life::Alive =>
                {
                    self.read_related(
                        project,
                        relation,
                        &spec,
                        requirement,
                        purpose,
                        &mut feed.warnings,
                    )
                }
                _ => self
                    .preview(&spec, requirement, from, purpose, &mut feed.warnings)
                    .map(|delivery| (None, delivery)),
            };
            let taken = read.and_then(|(id, delivery)| {
                feed.values.extend(values(&spec, &requirement.binding(), &delivery)?);
                feed.pins.insert(endpoint.clone(), Pin::of_delivery(id, &delivery)?);
                Ok(())
            });
            match taken
                .map_err(|error| error.during(format!("{}:{endpoint} from {from}", root.name)))
            {
                Err(error) if purpose == Purpose::Destroy => {
                    feed.warnings.push(error.during("using the values last delivered").message)
                }
                other => other?,
            }
        }
        if let Some(project) = project.as_ref().filter(|_| purpose == Purpose::Destroy) {
            last_delivered(project, &relations, &root.name, &mut feed)?;
        }
        for (endpoint, variable, connections) in self.connections(&spec, instance)? {
            feed.pins.insert(endpoint, Pin::of_connections(&connections)?);
            let ty = json!(["map", ["object", { "ingress": ["list", "string"], "requests": ["map", "string"], "suspended": "bool" }]]);
            feed.values
                .insert(variable, Value { value: json!(connections.value), ty, sensitive: false });
            feed.warnings.extend(connections.warnings);
        }
        Ok(feed)
    }

    fn read_related(
        &self,
        project: &Project,
        relation: &RelationInfo,
        spec: &RootSpec,
        requirement: &Requirement,
        purpose: Purpose,
        warnings: &mut Vec<String>,
    ) -> Result<(Option<RelationId>, Delivery)> {
        let [requirer, provider] = &relation.endpoints;
        let from = EndpointRef {
            application: provider.application.clone(),
            endpoint: Some(provider.name.clone()),
        };
        // A plan must not change what the producer sees, so an edited binding is read on the side.
        let edited = relation.binding != requirement.binding()
            || self.egress_edited(project, relation, requirement)?
            || requirer.interface != requirement.interface
            || project.remote(&from.application)?.url()
                != Some(&self.declaration.url_of(&from.application)?);
        let (delivery, reply) = project.live(relation, purpose != Purpose::Plain && !edited)?;
        warnings.extend(
            reply.forbidden.map(|why| {
                why.during(format!("{requirer} cannot be applied as it last was")).message
            }),
        );
        if edited {
            return Ok((None, self.preview(spec, requirement, &from, purpose, warnings)?));
        }
        warnings.extend(reply.offer_status.and_then(|status| producer_failed(&from, &status)));
        Ok((Some(relation.id), delivery))
    }

    /// Whether an apply would ask the producer for other networks than the last one did.
    fn egress_edited(
        &self,
        project: &Project,
        relation: &RelationInfo,
        requirement: &Requirement,
    ) -> Result<bool> {
        let (stored, requirer) = (project.config()?, &relation.endpoints[0]);
        let spaces =
            found(project.application(&requirer.application)?.bindings()?.named(&stored.spaces))?;
        let before = stored.egress(
            &relation.networks,
            spaces.as_ref().and_then(|spaces| spaces.get(&requirer.name)),
        );
        Ok(before != self.declaration.config.egress(&requirement.via, requirement.space.as_ref()))
    }

    /// Reads values with the caller's own access.
    fn preview(
        &self,
        spec: &RootSpec,
        requirement: &Requirement,
        from: &EndpointRef,
        purpose: Purpose,
        warnings: &mut Vec<String>,
    ) -> Result<Delivery> {
        let url = self.declaration.url_of(&from.application)?;
        let offer = match self.project()? {
            Some(project) => {
                let saas = found(self.registry.remote(project.model_uuid(), &from.application))?;
                project.offer_behind(&url, saas.as_ref())?
            }
            None => self.far.show_offer(&url)?,
        };
        let ((name, offered), binding) =
            (provider_of(&offer, requirement, from)?, requirement.binding());
        spec.check_binding(&binding, &offered.keys)?;
        warnings.extend(producer_failed(from, &offer.status));
        self.far.preview(offer.uuid, name, binding.keys(), purpose != Purpose::Plain)
    }

    /// The `connections` variables of the endpoints that this instance publishes.
    pub(super) fn connections(
        &self,
        spec: &RootSpec,
        instance: &InstanceName,
    ) -> Result<Vec<(EndpointName, Key, Connections)>> {
        let mut all = Vec::new();
        for (endpoint, provider) in
            spec.provides.iter().filter(|(name, _)| spec.publisher(name) == Some(instance))
        {
            let Some(variable) = &provider.connections else { continue };
            let allowed = &self.declaration.config.ingress_allow;
            let connections = match self.project()? {
                Some(project) => self.registry.connections(
                    project.model_uuid(),
                    &spec.name,
                    endpoint,
                    allowed,
                )?,
                None => Connections::default(),
            };
            all.push((endpoint.clone(), variable.clone(), connections));
        }
        Ok(all)
    }
}

fn producer_failed(from: &EndpointRef, status: &StatusInfo<AppStatus>) -> Option<String> {
    let failed = status.status == AppStatus::Error;
    failed.then(|| {
        format!("the last apply behind {from} failed; these are the values that it last published")
    })
}

/// The value of each bound variable. A missing key is never made up.
fn values(spec: &RootSpec, binding: &Binding, delivery: &Delivery) -> Result<BTreeMap<Key, Value>> {
    let (mut values, mut shapes) = (BTreeMap::new(), BTreeMap::new());
    for (variable, key) in &binding.inputs {
        let setting = delivery.settings.get(key.as_str()).ok_or_else(|| {
            error!(
                NotFound,
                "the producer has published no value for {key}, which feeds var.{variable}"
            )
        })?;
        shapes.insert(key.clone(), setting.shape());
        values.extend(
            plain(setting)
                .or_else(|| delivery.secrets.get(key).cloned())
                .map(|value| (variable.clone(), value)),
        );
    }
    spec.check_binding(binding, &shapes).map(|()| values)
}

fn plain(setting: &Setting) -> Option<Value> {
    match setting.clone() {
        Setting::Value { value, ty } => Some(Value { value, ty, sensitive: false }),
        Setting::Secret { .. } => None,
    }
}

/// Fills the gaps from the root's own halves, whether they are still declared or not.
fn last_delivered(
    project: &Project,
    relations: &[RelationInfo],
    root: &AppName,
    feed: &mut Feed,
) -> Result<()> {
    for relation in
        relations.iter().rev().filter(|relation| relation.endpoints[0].application == *root)
    {
        let Some(handle) = found(project.relation(relation.id))? else { continue };
        let (settings, _) = handle.get(&relation.endpoints[1].application)?;
        for (variable, key) in &relation.binding.inputs {
            match settings.get(key.as_str()).and_then(plain) {
                _ if feed.values.contains_key(variable) => {}
                Some(value) => drop(feed.values.insert(variable.clone(), value)),
                None => feed.warnings.push(format!(
                    "the registry has no value to give for var.{variable} of {root}; supply your own"
                )),
            }
        }
    }
    Ok(())
}
