//! An instance's backend: the block, completed by whatever `init` is or was given.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use terrace_place::BackendType;

use super::Backend;
use super::analyse::Subject;
use super::record::Record;
use crate::eval::{Value, constant};
use crate::location::{BackendSettings, Fields, fields};
use crate::module::Module;
use crate::settings::BackendSource;
use crate::syntax::{Expr, File};
use crate::tree::{Evaluator, Tree};
use crate::{Diagnostic, Location, paths};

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
    subject.problems.extend(refuse_state_store(tree.root()));
    let mut merged = Merged {
        subject,
        kind,
        workspace,
        fields: written.unwrap_or_default(),
        init_args: Vec::new(),
    };
    // The engine ignores `-backend-config` where there is no `backend` block.
    let is_open = block.is_some_and(|block| block.kind == "backend");
    let record = Record::read(&merged.record_file());
    let initialised = record.as_ref().and_then(|it| merged.locate(&it.kind, &recorded(it)).ok());
    if !is_open || !merged.add_given(from_env) {
        match &record {
            Some(record) => merged.add_recorded(record, initialised.as_ref(), is_open),
            None => merged.check_left_behind(),
        }
    }
    let mut location = merged.locate(kind, &merged.fields);
    let Merged { subject, fields, init_args, .. } = merged;
    let unknown = fields.iter().find_map(|(key, value)| Some((key, value.unknown_reason()?)));
    let why = location
        .as_ref()
        .err()
        .cloned()
        .or(unknown.map(|(key, why)| format!("`{key}` is not known: {why}")));
    // Settings that could not be read may hold the location, and so may a broken file.
    let unread = &tree.root().diagnostics;
    if subject.problems.len() > before || may_hide_a_backend(tree.root()) {
        location = Err(String::new());
    } else if unread.is_empty()
        && let Some(why) = why
    {
        let problem = Diagnostic::new(
            format!("the {kind} backend is incomplete: {why}"),
            "correct the block, pass --backend-config, or add `backend_config` to terrace.toml",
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
        initialised,
        init_args,
    }
}

/// A root whose state a provider keeps would otherwise pass for a new one with a local state.
fn refuse_state_store(module: &Module) -> Option<Diagnostic> {
    let settings = module.written.iter().filter(|block| block.kind == "terraform");
    let block = settings.flat_map(|block| block.nested("state_store")).next()?;
    let problem = Diagnostic::new(
        "terrace cannot reach a state that a `state_store` block keeps",
        "use a `backend` block, or add this root to `exclude` in terrace.toml and run it by itself",
    );
    Some(problem.at(block.file.path(), block.line))
}

/// Whether a module's `backend` or `cloud` block may be in a file that cannot be read or parsed.
pub(crate) fn may_hide_a_backend(module: &Module) -> bool {
    let may_hide = |problem: &Diagnostic| {
        let Some(path) = &problem.file else { return false };
        let has_sign =
            |file: &File| ["backend \"", "cloud {"].iter().any(|sign| file.text().contains(sign));
        path.extension() == Some("json".as_ref())
            || module
                .files
                .iter()
                .find(|file| file.path() == path)
                .is_none_or(|file| has_sign(file))
    };
    module.backend.is_none() && module.diagnostics.iter().any(may_hide)
}

fn recorded(record: &Record) -> Fields {
    record.settings().map(|(key, value)| (key.clone(), Value::from_json(&value))).collect()
}

struct Merged<'a, 'b> {
    subject: &'a mut Subject<'b>,
    kind: &'a str,
    workspace: &'a str,
    fields: Fields,
    init_args: Vec<String>,
}

impl Merged<'_, '_> {
    fn locate(&self, kind: &str, fields: &Fields) -> Result<Location, String> {
        let Subject { env, top, working_dir: dir, .. } = *self.subject;
        let config = &Value::Object(fields.clone());
        BackendSettings { kind, config, workspace: self.workspace, env, top, dir }.locate()
    }

    /// Adds `TF_CLI_ARGS`, `terrace.toml` and the flags, and says whether there were any.
    fn add_given(&mut self, from_env: &[String]) -> bool {
        let Subject { dir, options, recipe, unit, .. } = *self.subject;
        for argument in from_env.iter().chain(unit.iter().flat_map(|it| &it.extra.backend)) {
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

    /// While a run has borrowed the data directory, the user's own record is set aside in it.
    fn record_file(&self) -> PathBuf {
        let data_dir = self.subject.dir.join(self.subject.env.data_dir());
        let set_aside = data_dir.join("terrace-borrowed");
        let users = if set_aside.exists() { set_aside } else { data_dir };
        users.join("terraform.tfstate")
    }

    /// A stock `plan` uses what the last `init` recorded, for as long as the block is unchanged.
    fn add_recorded(&mut self, record: &Record, initialised: Option<&Location>, is_open: bool) {
        let recorded = recorded(record);
        if is_open && record.kind == self.kind {
            let unchanged = record.is_of(&self.fields);
            let needs_record = unchanged || self.locate(self.kind, &self.fields).is_err();
            if needs_record {
                for (key, value) in &recorded {
                    if self.fields.get(key).is_none_or(|written| unchanged && written != value) {
                        self.set(key, value.clone());
                    }
                }
            }
        }
        // Going on would plan against an empty state, and create everything a second time.
        if let (Ok(now), Some(then)) = (self.locate(self.kind, &self.fields), initialised)
            && !now.is_named_like(then)
        {
            let problem = Diagnostic::new(
                format!("the backend now points at {now}, but the last `init` used {then}"),
                "run the engine's `init` in the root, with -migrate-state or -reconfigure",
            );
            let path = self.record_file();
            self.subject.problems.push(problem.in_file(path));
        }
    }

    /// A first stock `init` would offer to move a local state into the backend.
    fn check_left_behind(&mut self) {
        let path = self.subject.dir.join("terraform.tfstate");
        let has_objects =
            || File::read(&path).is_ok_and(|state| state.text().contains("\"managed\""));
        if self.kind != "local" && has_objects() {
            let warning = Diagnostic::new(
                format!("this state is not used, because the root has a {} backend", self.kind),
                "move it there with the engine's `init -migrate-state`, or delete it",
            );
            self.subject.warnings.push(warning.in_file(paths::name(self.subject.top, &path)));
        }
    }

    fn argument(&mut self, argument: &str, locate: impl Fn(&Path) -> PathBuf) {
        match argument.split_once('=').map(|(key, text)| (key.trim(), text)) {
            Some((key, text)) if BackendType::of(self.kind).collection_options.contains(&key) => {
                let value =
                    Expr::parse(text, key).map_err(|_| "it must be a list or an object".to_owned());
                match value.and_then(|expr| constant(&expr)) {
                    Ok(value) => self.set(key, value),
                    Err(why) => {
                        let summary = format!("the backend setting `{key}` is not valid");
                        self.subject.problems.push(Diagnostic::new(summary, why));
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
        let value_of = |expr: &Expr| constant(expr).unwrap_or_else(Value::unknown);
        let settings = fields(&body.attributes, &body.blocks, &value_of);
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
