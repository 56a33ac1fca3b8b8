//! The attributes and blocks of one file as a [`Config`], and that as other files see it.

use super::config::{self, Config, Setting, object, through_json};
use super::file::Frame;
use super::inputs::Inputs;
use super::value_sources::{self, Destination};
use super::{dependency, uses};
use crate::eval::Value;
use crate::syntax::Block;

/// The attributes whose value is text, which another file sees as empty if they are not set.
const TEXT_ATTRIBUTES: [&str; 7] = [
    "download_dir",
    "iam_assume_role_session_name",
    "iam_role",
    "iam_web_identity_token",
    "terraform_binary",
    "terraform_version_constraint",
    "terragrunt_version_constraint",
];
const OTHER_ATTRIBUTES: [&str; 3] = ["iam_assume_role_duration", "prevent_destroy", "remote_state"];

impl Frame<'_> {
    /// What the file itself says, without its includes.
    pub(super) fn own_config(&self) -> Config {
        self.check_labels();
        let mut config = Config::default();
        for attribute in &self.body.attributes {
            let (value, file) = (self.value(attribute), self.path.clone());
            let setting = Setting { value, file, line: attribute.line };
            match attribute.name.as_str() {
                "inputs" => {
                    config.sources_by_destination.extend(value_sources::of_inputs(
                        self,
                        &attribute.expr,
                        &setting.value,
                    ));
                    config.inputs = Inputs::of(setting, &attribute.expr, self);
                    config.uses.extend(uses::of_inputs(self, &attribute.expr));
                }
                "generate" => {
                    config.uses.extend(uses::of_generated(self, &attribute.expr, None));
                    if !setting.value.is_known() {
                        let destination = Destination::Block("generate".to_owned());
                        config
                            .sources_by_destination
                            .push((destination, value_sources::of(self, &attribute.expr)));
                    }
                    match setting.value.entries() {
                        Some(all) => config.generate.extend(
                            all.iter().map(|(name, it)| (name.clone(), setting.with(it.clone()))),
                        ),
                        None if setting.value.is_null() => {}
                        None => config.generate.push((String::new(), setting)),
                    }
                }
                name if TEXT_ATTRIBUTES.contains(&name) || OTHER_ATTRIBUTES.contains(&name) => {
                    if !setting.value.is_null() && setting.value.as_str() != Some("") {
                        config.settings.insert(name.to_owned(), setting);
                    }
                }
                name => self.is_foreign(name, attribute.line),
            }
        }
        for block in &self.body.blocks {
            self.add_block(block, &mut config);
        }
        config
    }

    fn add_block(&self, block: &Block, config: &mut Config) {
        match block.kind.as_str() {
            "locals" | "include" | "dependency" | "feature" | "catalog" => {}
            "terraform" => self.add_terraform(block, config),
            "generate" => {
                let (label, read) = self.labelled(block);
                let name = format!("generate `{label}`");
                config
                    .sources_by_destination
                    .extend(value_sources::of_block(self, &name, block, &read));
                for attribute in &block.attributes {
                    config.uses.extend(uses::of_generated(
                        self,
                        &attribute.expr,
                        read.text("path"),
                    ));
                }
                config.generate.push((label, read));
            }
            "dependencies" => {
                let block = self.block_value(block);
                let paths = block
                    .get("paths")
                    .into_iter()
                    .flat_map(|paths| paths.elements().unwrap_or(std::slice::from_ref(paths)));
                config.after.extend(paths.map(|path| block.with(path.clone())));
            }
            kind @ ("remote_state" | "exclude" | "errors") => {
                config.settings.insert(kind.to_owned(), self.block_value(block));
                config.retries.extend(block.nested("retry").map(|it| self.labelled(it)));
                config.ignores.extend(block.nested("ignore").map(|it| self.labelled(it)));
            }
            kind => self.is_foreign(kind, block.line),
        }
    }

    fn add_terraform(&self, block: &Block, config: &mut Config) {
        config.has_terraform_block = true;
        let read = self.block_value(block);
        for attribute in &block.attributes {
            if let Some(value) = read.get(&attribute.name) {
                let setting = Setting { line: attribute.line, ..read.with(value.clone()) };
                config.settings.insert(format!("terraform.{}", attribute.name), setting);
            }
        }
        for inner in &block.blocks {
            match inner.kind.as_str() {
                "extra_arguments" => {
                    let (label, read) = self.labelled(inner);
                    let name = format!("extra_arguments `{label}`");
                    config
                        .sources_by_destination
                        .extend(value_sources::of_block(self, &name, inner, &read));
                    config.extra_arguments.push((label, read));
                }
                kind @ ("before_hook" | "after_hook" | "error_hook") => {
                    let (label, hook) = self.labelled(inner);
                    let name = format!("{kind} `{label}`");
                    config
                        .sources_by_destination
                        .extend(value_sources::of_block(self, &name, inner, &hook));
                    config.hooks.push((name, hook));
                }
                kind => self.is_foreign(kind, inner.line),
            }
        }
    }

    /// A configuration of this file, as `read_terragrunt_config` and `expose` show it.
    pub(super) fn exposed(&self, config: &Config) -> Value {
        let setting = |name: &str| {
            config.settings.get(name).map(|it| through_json(&with_defaults(name, &it.value)))
        };
        let foreign = |name: &'static str| {
            (name, Value::unknown(format!("terrace does not read `{name}` from another file")))
        };
        let or_null = |value: Value| match value.entries() {
            Some(entries) if entries.is_empty() => Value::Null,
            _ => through_json(&value),
        };
        let generate = config
            .generate
            .iter()
            .map(|(name, it)| (name.as_str(), with_defaults("generate", &it.value)));
        let mut entries = vec![
            ("locals", or_null(self.all_locals())),
            ("inputs", or_null(config.inputs.to_value())),
            ("generate", object(generate)),
            ("feature", self.features()),
        ];
        entries.extend(TEXT_ATTRIBUTES.map(|name| (name, setting(name).unwrap_or("".into()))));
        entries.extend(OTHER_ATTRIBUTES.into_iter().filter_map(|it| Some((it, setting(it)?))));
        entries.extend(["catalog", "dependencies", "engine", "errors", "exclude"].map(foreign));
        entries.extend(self.exposed_dependencies().map(|all| ("dependency", all)));
        if config.has_terraform_block {
            let others = "after_hook before_hook copy_terraform_lock_file error_hook \
                          exclude_from_copy extra_arguments include_in_copy";
            let source = ("source", setting(config::SOURCE).unwrap_or(Value::Null));
            let others = others.split_whitespace().map(foreign);
            entries.push(("terraform", object(others.chain([source]))));
        }
        object(entries)
    }

    /// Other files see the settings of each `dependency` block beside its outputs.
    fn exposed_dependencies(&self) -> Option<Value> {
        let all = self.dependencies.borrow().clone()?;
        // Only where nothing is included is a block all that is written here.
        let blocks: Vec<_> = if self.includes().is_empty() {
            self.dependency_blocks().into_iter().map(|(name, it)| (name, Some(it))).collect()
        } else {
            all.entries()?.keys().map(|name| (name.clone(), None)).collect()
        };
        let unknown =
            || Value::unknown("terrace does not read this of another file's `dependency`");
        Some(object(blocks.iter().map(|(name, block)| {
            let setting = |key| match block {
                Some(block) => (key, block.get(key).map_or(Value::Null, through_json)),
                None => (key, unknown()),
            };
            let written = ["config_path", "enabled", dependency::MOCKS, dependency::COMMANDS];
            let others = ["inputs", "mock_outputs_merge_with_state", "skip", dependency::STRATEGY];
            let outputs = match all.get(name) {
                Some(value) => value.get("outputs").cloned().unwrap_or(Value::Null),
                None => unknown(),
            };
            let entries =
                written.map(setting).into_iter().chain(others.map(|key| (key, unknown())));
            let own = [("name", name.as_str().into()), ("outputs", outputs)];
            (name.as_str(), object(entries.chain(own)))
        })))
    }
}

/// A block with the attributes that another file sees though they are not written.
fn with_defaults(kind: &str, block: &Value) -> Value {
    let defaults = match kind {
        "generate" => vec![
            ("comment_prefix", "# ".into()),
            ("disable", false.into()),
            ("disable_signature", false.into()),
            ("hcl_fmt", Value::Null),
            ("if_disabled", "skip".into()),
        ],
        "remote_state" => vec![
            ("disable_dependency_optimization", false.into()),
            ("disable_init", false.into()),
            ("encryption", Value::Null),
            ("generate", Value::Null),
        ],
        _ => return block.clone(),
    };
    let Some(written) = block.entries() else { return block.clone() };
    let written = written.iter().filter(|(_, value)| !value.is_null());
    object(defaults.into_iter().chain(written.map(|(key, value)| (key.as_str(), value.clone()))))
}
