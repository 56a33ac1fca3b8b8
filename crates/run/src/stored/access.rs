//! Reaching and locking a state in order to change it by hand.

use terrace_backends::{Spec, Support};
use terrace_config::syntax::Block;
use terrace_config::{Instance, InstanceId};

use crate::clients::{require_location, spec_of};
use crate::store::Store;
use crate::{Error, Run, Tools, journal};

/// A locked state, which is unlocked when this is dropped.
pub(super) struct Held<'a> {
    pub(super) store: Store,
    id: InstanceId,
    tools: &'a Tools,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.tools.unlock(&self.id, &mut self.store);
    }
}

impl<'a> Run<'a> {
    /// The instance with this id, if it is known where its state lives.
    pub(super) fn located(&self, id: &InstanceId) -> Result<&'a Instance, Error> {
        let instance = self.project.instances.get(id);
        let instance = instance.ok_or_else(|| Error::root(id, "there is no such root"))?;
        if instance.estate.is_some() {
            return Err(Error::root(id, "it is an estate, and has no state"));
        }
        require_location(instance).map(|()| instance)
    }

    /// Fails if the state lacks what a dead run has left for `recover`.
    pub(super) fn check_settled(&self, instance: &Instance) -> Result<(), Error> {
        let unsettled = journal::unsettled(&self.project.top)?;
        if unsettled.iter().any(|member| member.location == instance.backend.location) {
            return Err(Error::Unsettled(vec![instance.id.clone()]));
        }
        Ok(())
    }

    pub(super) fn own_store(&self, instance: &Instance) -> Result<Store, Error> {
        self.store_at(instance, spec_of(self.project, instance))
    }

    /// A store that can write and lock, and that encrypts as the instance does.
    pub(super) fn store_at(&self, instance: &Instance, mut spec: Spec) -> Result<Store, Error> {
        let (id, backends) = (&instance.id, &self.tools.backends);
        let client = match spec.support() {
            Support::Alone(why) => {
                let next = format!("use the engine's own command, through `terrace exec {id} --`");
                return Err(Error::root(id, format!("{why}; {next}")));
            }
            Support::Native if !instance.encrypted => backends.open(&spec),
            _ => {
                let engine = self.tools.engine_of(self.project, instance);
                let engine = engine.map_err(|error| Error::root(id, error))?;
                let mut body =
                    instance.tree.root().encryption.as_ref().map(|it| body(instance, it));
                // The variable keeps keys off the disk, but the root may be using it already.
                if !spec.env.contains_key("TF_ENCRYPTION") {
                    spec.env.extend(body.take().map(|body| ("TF_ENCRYPTION".to_owned(), body)));
                }
                let block = body.map(|body| format!("encryption {{\n{body}}}"));
                let scratch = self.tools.scratch.fresh_dir()?;
                backends.open_through_engine(&spec, &engine, &scratch, block.as_deref())
            }
        };
        client.map(Store::new).map_err(|error| Error::root(id, error))
    }

    pub(super) fn hold(
        &self,
        id: &InstanceId,
        mut store: Store,
        operation: &str,
    ) -> Result<Held<'a>, Error> {
        self.lock(id, &mut store, operation).map_err(|error| Error::root(id, error))?;
        Ok(Held { store, id: id.clone(), tools: self.tools })
    }
}

/// The inside of a block of `encryption`, with values in the place of variables and locals.
fn body(instance: &Instance, block: &Block) -> String {
    let mut text = String::new();
    for attribute in &block.attributes {
        // References to key providers and methods have no value here, and stay as written.
        let value = instance.evaluate(0, &attribute.expr).to_hcl();
        text += &format!(
            "{} = {}\n",
            attribute.name,
            value.as_deref().unwrap_or(attribute.expr.text())
        );
    }
    for inner in &block.blocks {
        let labels: Vec<_> =
            inner.labels.iter().map(|it| terrace_config::eval::quote(it)).collect();
        text += &format!("{} {} {{\n{}}}\n", inner.kind, labels.join(" "), body(instance, inner));
    }
    text
}
