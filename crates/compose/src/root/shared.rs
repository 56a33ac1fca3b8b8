//! The generated root's providers, and its lock file.
//!
//! It has no default provider block, so a member with none inherits the same empty configuration
//! that it would have by itself.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value as Json;
use terrace_config::eval::quote;
use terrace_config::{Instance, LockedProvider};

use super::variables::{Flags, Variables};
use crate::lines::{Place, Text};
use crate::providers::{self, Configuration, Setting};
use crate::{Error, hcl};

#[derive(Default)]
pub(super) struct Providers {
    /// The local name of each source.
    names: BTreeMap<String, String>,
    /// Each block with the places that it was merged from.
    blocks: Vec<(String, Vec<Place>)>,
    by_identity: HashMap<(String, bool), usize>,
    locked: BTreeMap<String, LockedProvider>,
}

impl Providers {
    /// The generated root's local name for a provider.
    pub(super) fn name(&mut self, source: &str) -> String {
        if !self.names.contains_key(source) {
            let mut name = providers::type_of(source).to_owned();
            while name == "terraform" || self.names.values().any(|taken| *taken == name) {
                name.push_str("-other");
            }
            self.names.insert(source.to_owned(), name);
        }
        self.names[source].clone()
    }

    /// The alias of the block that stands for a member's configuration.
    pub(super) fn share(
        &mut self,
        instance: &Instance,
        configuration: &Configuration,
        (identity, settings): (&str, &[Setting]),
        variables: &mut Variables,
    ) -> String {
        let ephemeral = has_ephemeral_input(instance, configuration);
        let next = self.blocks.len();
        let index = *self.by_identity.entry((identity.to_owned(), ephemeral)).or_insert(next);
        let alias = format!("terrace_{index}");
        if index == next {
            let mut secrets = Vec::new();
            let body = body(settings, "  ", &variables.next(), &mut secrets);
            if !secrets.is_empty() {
                variables.add(
                    &hcl::literal(&Json::Array(secrets)),
                    Flags { sensitive: true, ephemeral },
                );
            }
            let name = self.name(&configuration.source);
            self.blocks.push((
                format!("provider \"{name}\" {{\n  alias = \"{alias}\"\n{body}}}"),
                Vec::new(),
            ));
        }
        let block = configuration.block;
        self.blocks[index].1.push(Place::at(instance, 0, &block.file, block.line));
        alias
    }

    pub(super) fn lock(&mut self, instance: &Instance) -> Result<(), Error> {
        for (source, theirs) in &instance.locked_providers {
            let ours = self.locked.entry(source.clone()).or_insert_with(|| theirs.clone());
            if ours.version != theirs.version {
                let problem = format!(
                    "it locks {source} at {}, and its group at {}",
                    theirs.version, ours.version
                );
                return Err(Error::of(&instance.id, problem));
            }
            ours.hashes.extend(theirs.hashes.iter().cloned());
        }
        Ok(())
    }

    /// The `terraform` block and the provider blocks.
    pub(super) fn text(&self) -> Text {
        let mut text = Text::default();
        // A TF_HTTP_UPDATE_METHOD in the environment is meant for the user's own servers.
        text.add([], "terraform {\n  backend \"http\" {\n    update_method = \"POST\"\n  }\n  required_providers {");
        for (source, name) in &self.names {
            text.add([], format!("    {name} = {{ source = {} }}", quote(source)));
        }
        text.add([], "  }\n}");
        self.blocks.iter().for_each(|(block, places)| text.add(places, block));
        text
    }

    pub(super) fn lock_file(&self) -> Text {
        let mut text = Text::default();
        for (source, locked) in &self.locked {
            text.add([], locked.to_hcl(source));
        }
        text
    }
}

/// Whether a value of the block must stay out of the engine's plan file.
fn has_ephemeral_input(instance: &Instance, configuration: &Configuration) -> bool {
    let variables = instance.tree.root().blocks("variable");
    let ephemeral: BTreeSet<_> =
        variables.filter(|v| v.flag("ephemeral")).map(|v| v.label(0).to_owned()).collect();
    let start = crate::reach::expressions(0, configuration.block);
    !ephemeral.is_empty()
        && !crate::reach::Reach::of(instance, start, crate::reach::Resources::Stop)
            .variables
            .is_disjoint(&ephemeral)
}

/// The lines of a block. Secret values are added to `secrets`, and read back from `variable`.
fn body(settings: &[Setting], indent: &str, variable: &str, secrets: &mut Vec<Json>) -> String {
    let line = |setting: &Setting| match setting {
        Setting::Argument { name, value, secret: false } => {
            format!("{indent}{name} = {}\n", hcl::literal(value))
        }
        Setting::Argument { name, value, secret: true } => {
            secrets.push(value.clone());
            format!("{indent}{name} = {variable}[{}]\n", secrets.len() - 1)
        }
        Setting::Block { kind, settings } => {
            let inner = body(settings, &format!("{indent}  "), variable, secrets);
            format!("{indent}{kind} {{\n{inner}{indent}}}\n")
        }
    };
    settings.iter().map(line).collect()
}
