//! An instance's backend: the block, completed by whatever `init` is or was given.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value as Json;

use super::Backend;
use super::analyse::Subject;
use super::record::Record;
use super::variables::constant;
use crate::eval::Value;
use crate::location::Place;
use crate::settings::BackendSource;
use crate::syntax::{Attribute, Block, Expr};
use crate::tree::{Evaluator, Tree};
use crate::{Diagnostic, Location, paths};

/// The settings that are collections, so that `key=value` gives them as an expression.
const COLLECTIONS: &[&str] = &[
    "allowed_account_ids",
    "assume_role",
    "assume_role_policy_arns",
    "assume_role_tags",
    "assume_role_transitive_tag_keys",
    "assume_role_with_web_identity",
    "config_paths",
    "endpoints",
    "forbidden_account_ids",
    "headers",
    "impersonate_service_account_delegates",
    "labels",
    "lock_tags",
    "shared_config_files",
    "shared_credentials_files",
    "state_tags",
];

type Fields = BTreeMap<String, Value>;

pub(super) fn resolve(
    subject: &mut Subject,
    tree: &Tree,
    evaluator: Evaluator,
    workspace: &str,
    from_env: &[String],
) -> Backend {
    let block = tree.root().backend.as_ref();
    let kind =
        block.map_or("local", |block| if block.kind == "cloud" { "cloud" } else { block.label(0) });
    let written =
        block.map(|it| fields(&it.attributes, &it.blocks, &|expr| evaluator.in_node(0, expr)));
    let before = subject.problems.len();
    let mut merged = Merged {
        subject,
        kind,
        workspace,
        fields: written.unwrap_or_default(),
        init_args: Vec::new(),
    };
    // The engine ignores `-backend-config` where there is no `backend` block.
    if block.is_some_and(|block| block.kind == "backend") && !merged.add_given(from_env) {
        merged.add_recorded();
    }
    let mut location = merged.locate(&merged.fields);
    let Merged { subject, fields, init_args, .. } = merged;
    let unknown = fields.iter().find_map(|(key, value)| Some((key, value.unknown_reason()?)));
    let why = location
        .as_ref()
        .err()
        .cloned()
        .or(unknown.map(|(key, why)| format!("`{key}` is not known: {why}")));
    // Settings that could not be read may hold the location, and so may a broken JSON file.
    let unread = &tree.root().diagnostics;
    let is_json = |problem: &Diagnostic| {
        problem.file.as_ref().is_some_and(|file| file.extension() == Some("json".as_ref()))
    };
    if subject.problems.len() > before || (block.is_none() && unread.iter().any(is_json)) {
        location = Err(String::new());
    } else if let Some(why) = why.filter(|_| unread.is_empty()) {
        let problem = Diagnostic::error(
            format!("the {kind} backend is incomplete: {why}"),
            "pass --backend-config, or add `backend_config` to terrace.toml",
        );
        subject.problems.push(match block {
            Some(block) => problem.at(block.file.path(), block.line),
            None => problem,
        });
    }
    let known = |(key, value): (String, Value)| {
        Some((key, value.to_json().filter(|json| !json.is_null())?))
    };
    Backend {
        kind: kind.to_owned(),
        config: fields.into_iter().filter_map(known).collect(),
        location: location.ok(),
        init_args,
    }
}

fn fields(attributes: &[Attribute], blocks: &[Block], value_of: &dyn Fn(&Expr) -> Value) -> Fields {
    let nested = |block: &Block| Value::Object(fields(&block.attributes, &block.blocks, value_of));
    let attributes =
        attributes.iter().map(|attribute| (attribute.name.clone(), value_of(&attribute.expr)));
    attributes.chain(blocks.iter().map(|block| (block.kind.clone(), nested(block)))).collect()
}

struct Merged<'a, 'b> {
    subject: &'a mut Subject<'b>,
    kind: &'a str,
    workspace: &'a str,
    fields: Fields,
    init_args: Vec<String>,
}

impl Merged<'_, '_> {
    fn locate(&self, fields: &Fields) -> Result<Location, String> {
        let Subject { env, top, dir, .. } = *self.subject;
        let config = &Value::Object(fields.clone());
        Place { kind: self.kind, config, workspace: self.workspace, env, top, dir }.locate()
    }

    /// Adds `TF_CLI_ARGS`, `terrace.toml` and the flags, and says whether there were any.
    fn add_given(&mut self, from_env: &[String]) -> bool {
        let Subject { dir, options, recipe, .. } = *self.subject;
        for argument in from_env {
            self.argument(argument, |file| dir.join(file));
        }
        for source in &recipe.backend {
            match source {
                BackendSource::Setting(key, value) => self.set(key, Value::from_json(value)),
                BackendSource::File(file) => {
                    self.subject.listed_file(file).iter().for_each(|path| self.file(path))
                }
            }
        }
        for argument in &options.backend_config {
            self.argument(argument, |file| options.file(file, dir));
        }
        !self.init_args.is_empty()
    }

    /// A stock `plan` uses what the last `init` recorded, for as long as the block is unchanged.
    fn add_recorded(&mut self) {
        let path = self.subject.dir.join(self.subject.env.data_dir()).join("terraform.tfstate");
        let Some(record) = Record::read(&path).filter(|record| record.kind == self.kind) else {
            return;
        };
        let recorded: Fields =
            record.settings().map(|(key, value)| (key.clone(), Value::from_json(&value))).collect();
        let unchanged = record.is_of(&self.fields);
        let own = self.locate(&self.fields);
        let needs_record = unchanged || own.is_err();
        for (key, value) in recorded.iter().filter(|_| needs_record) {
            if self.fields.get(key).is_none_or(|written| unchanged && written != value) {
                self.set(key, value.clone());
            }
        }
        if let (Ok(now), Ok(then)) = (self.locate(&self.fields), self.locate(&recorded))
            && now != then
        {
            let problem = Diagnostic::error(
                format!("the backend now points at {now}, but the last `init` used {then}"),
                "run the engine's `init` with -migrate-state or -reconfigure, or pass --backend-config",
            );
            self.subject.problems.push(problem.in_file(path));
        }
    }

    fn argument(&mut self, argument: &str, locate: impl Fn(&Path) -> std::path::PathBuf) {
        match argument.split_once('=').map(|(key, text)| (key.trim(), text)) {
            Some((key, text)) if COLLECTIONS.contains(&key) => {
                let value =
                    Expr::parse(text, key).map_err(|_| "it must be a list or an object".to_owned());
                match value.and_then(|expr| constant(&expr)) {
                    Ok(value) => self.set(key, value),
                    Err(why) => {
                        let summary = format!("the backend setting `{key}` is not valid");
                        self.subject.problems.push(Diagnostic::error(summary, why));
                    }
                }
            }
            Some((key, text)) => self.set(key, Value::String(text.to_owned())),
            None if argument.is_empty() => {}
            None => self.file(&locate(Path::new(argument))),
        }
    }

    fn set(&mut self, key: &str, value: Value) {
        let text = match value.to_json() {
            Some(Json::String(text)) => text,
            _ => value.to_hcl().unwrap_or_default(),
        };
        self.init_args.push(format!("-backend-config={key}={text}"));
        self.fields.insert(key.to_owned(), value);
    }

    fn file(&mut self, path: &Path) {
        self.subject.watch(path);
        let body = match self.subject.loader.body(path) {
            Ok(body) => body,
            Err(problem) => return self.subject.problems.push(problem),
        };
        let value_of =
            |expr: &Expr| constant(expr).unwrap_or_else(|why| Value::Unknown(why.into()));
        let settings = fields(&body.0, &body.1, &value_of);
        // The engine takes any argument with `=` in it for a setting.
        match paths::text(path) {
            text if text.contains('=') => {
                settings.into_iter().for_each(|(key, value)| self.set(&key, value))
            }
            text => {
                self.init_args.push(format!("-backend-config={text}"));
                self.fields.extend(settings);
            }
        }
    }
}
