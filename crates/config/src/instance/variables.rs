//! The values of a root's variables, from every source in the engine's order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::analyse::Subject;
use super::{Input, Origin};
use crate::error::suggest;
use crate::eval::{Type, Value, constant};
use crate::module::Module;
use crate::project::FedVariable;
use crate::settings::{self, SETTINGS_FILE};
use crate::syntax::{Block, Expr};
use crate::terragrunt::inputs::{self, NULL_FILE};
use crate::tree::is_never_null;
use crate::{Diagnostic, EngineFlag, Instance, Project, VarArg, paths};

#[derive(Default)]
pub(super) struct Resolved {
    pub(super) inputs: BTreeMap<String, Input>,
    /// Every declared variable, unknown where it has no value yet.
    pub(super) values: BTreeMap<String, Value>,
    pub(super) missing: Vec<String>,
    pub(super) fed: Vec<FedVariable>,
    /// The inputs of a unit that are not known in full.
    pub(super) unknown: BTreeMap<String, Value>,
}

/// A value as its source gives it. Only the one that wins is evaluated.
struct Given {
    form: Form,
    origin: Origin,
    place: Option<(PathBuf, usize)>,
}

enum Form {
    /// From the environment or a flag: a string or an expression, by the variable's type.
    Text(String),
    Expr(Expr),
    Value(Value),
    /// A unit's input that is not known in full.
    Unknown(Value),
}

pub(super) fn resolve(subject: &mut Subject, module: &Module, from_env: &[VarArg]) -> Resolved {
    let declared: BTreeMap<_, _> =
        module.blocks("variable").map(|block| (block.label(0), block)).collect();
    let unreadable = subject.is_partial();
    let mut sources = Sources { subject, declared: &declared, given: BTreeMap::new(), unreadable };
    sources.collect(from_env);
    let Sources { mut given, unreadable, .. } = sources;

    let recipe = subject.recipe;
    let fed = FedVariable::all_of(recipe, subject.dir, &mut subject.problems);
    let is_fed = |name: &str| fed.iter().any(|it| it.variable == name);
    let mut resolved = Resolved::default();
    for (&name, &declaration) in &declared {
        let variable = Variable::new(declaration);
        let value = match given.remove(name) {
            _ if recipe.is_run_by_others => {
                Value::unknown(format!("var.{name} is set by whoever runs it"))
            }
            _ if recipe.related.iter().any(|related| related == name) => {
                Value::unknown(format!("var.{name} comes from an offer"))
            }
            _ if is_fed(name) && !recipe.supplied.contains_key(name) => {
                Value::unknown(format!("var.{name} comes from another root's output"))
            }
            Some(Given { form: Form::Unknown(input), .. }) => {
                let value = inputs::partly_known(&input, variable.ty.as_ref());
                resolved.unknown.insert(name.to_owned(), value);
                Value::unknown(format!("var.{name} comes from an input that is not known yet"))
            }
            Some(given) => match variable.input(&given, recipe.credentials.contains(name)) {
                Ok(input) => resolved.inputs.entry(name.to_owned()).or_insert(input).value.clone(),
                Err(why) => {
                    subject.problems.push(given.invalid(declaration, why));
                    Value::unknown(format!("var.{name} is not valid"))
                }
            },
            None => variable.default().unwrap_or_else(|| {
                resolved.missing.push(name.to_owned());
                Value::unknown(format!("var.{name} is not set"))
            }),
        };
        resolved.values.insert(name.to_owned(), value);
    }
    if !unreadable && let Some(first) = resolved.missing.first() {
        let block = declared[first.as_str()];
        subject.problems.push(missing(&resolved.missing).at(block.file.path(), block.line));
    }
    for (name, &line) in &recipe.own_variables {
        // A file that does not parse may declare it.
        if module.diagnostics.is_empty() && !declared.contains_key(name.as_str()) {
            let hint = suggest(name, declared.keys().copied())
                .unwrap_or("declare it, or remove this".into());
            let summary = format!("the root has no variable `{name}`");
            subject.problems.push(settings::problem(line, summary, hint));
        }
    }
    Resolved { fed, ..resolved }
}

impl Project {
    /// The variable files that flags and `terrace.toml` give an instance, later ones winning. Those
    /// that the engine or Terragrunt finds by itself are left out, and so is a pipe.
    pub fn variable_files(&self, instance: &Instance) -> Vec<PathBuf> {
        let (env, options) = (self.environment(instance), self.options());
        let mut files = Vec::new();
        for command in ["plan"].into_iter().chain(options.engine_command.as_deref()) {
            for flag in EngineFlag::of_command(&env, command).unwrap_or_default() {
                if let Some(VarArg::File(file)) = VarArg::of_flag(&flag) {
                    files.push(instance.own_dir().join(file));
                }
            }
        }
        files.extend(instance.recipe.var_files.iter().map(|file| self.top.join(&file.path.value)));
        for argument in &options.vars {
            if let VarArg::File(file) = argument {
                files.push(options.file(file, instance.own_dir()));
            }
        }
        files.retain(|file| file.is_file());
        let files: Vec<_> = files.iter().map(|file| paths::clean(file)).collect();
        // Of a file that is given twice, only the later place counts.
        let is_last = |(at, file): &(usize, &PathBuf)| !files[at + 1..].contains(file);
        files.iter().enumerate().filter(is_last).map(|(_, file)| file.clone()).collect()
    }
}

impl Input {
    /// What must stay hidden if it is a secret: its value. If only the engine can work that out, it
    /// is its text with each quoted string in that.
    pub fn to_hide(&self) -> serde_json::Value {
        static QUOTED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("the pattern is valid"));
        self.value.to_json().unwrap_or_else(|| {
            let quoted = QUOTED.find_iter(&self.hcl);
            let strings = quoted.filter_map(|it| serde_json::from_str(it.as_str()).ok());
            strings.chain([self.hcl.clone()]).collect()
        })
    }
}

/// A `variable` block of the root.
struct Variable<'a> {
    block: &'a Block,
    /// `None` where none is written, or where it is left to the engine to refuse.
    ty: Option<Type>,
}

impl<'a> Variable<'a> {
    fn new(block: &'a Block) -> Self {
        Self { block, ty: block.expr("type").and_then(|ty| Type::parse(ty).ok()) }
    }

    fn convert(&self, value: Value) -> Result<Value, String> {
        match &self.ty {
            Some(ty) => ty.convert_constant(value),
            None => Ok(value),
        }
    }

    fn default(&self) -> Option<Value> {
        let value = constant(self.block.expr("default")?).and_then(|value| self.convert(value));
        Some(value.unwrap_or_else(Value::unknown))
    }

    fn input(&self, given: &Given, credential: bool) -> Result<Input, String> {
        let raw = given.value(self.ty.as_ref())?;
        let (sensitive, ephemeral) = (self.block.flag("sensitive"), self.block.flag("ephemeral"));
        // What cannot be worked out reaches the engine as it is written.
        let hcl = raw.to_hcl().or_else(|| given.text());
        let hcl = hcl.ok_or(raw.unknown_reason().unwrap_or_default())?;
        let mut value = self.convert(raw)?;
        if value.is_null() && is_never_null(self.block) {
            value = self.default().unwrap_or(value);
        }
        Ok(Input { hcl, value, sensitive, ephemeral, credential, origin: given.origin.clone() })
    }
}

fn missing(names: &[String]) -> Diagnostic {
    const SHOWN: usize = 8;
    let mut list =
        names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN {
        list += &format!(" and {} more", names.len() - SHOWN);
    }
    Diagnostic::new(
        format!(
            "no value for the required variable{} {list}",
            if names.len() > 1 { "s" } else { "" }
        ),
        format!(
            "pass --var or --var-file, set TF_VAR_{}, or add `vars` or `var_files` to terrace.toml, as `terrace init` does",
            names[0]
        ),
    )
}

impl Given {
    fn value(&self, ty: Option<&Type>) -> Result<Value, String> {
        match &self.form {
            Form::Text(text) if ty.is_none_or(Type::is_primitive) => Ok(text.as_str().into()),
            Form::Text(text) => constant(&Expr::parse(text, "value").map_err(|_| {
                "its type calls for an expression, such as [\"a\"] or { a = 1 }, and this is none"
            })?),
            Form::Expr(expr) => constant(expr),
            Form::Value(value) | Form::Unknown(value) => Ok(value.clone()),
        }
    }

    fn text(&self) -> Option<String> {
        match &self.form {
            // A variable file allows line breaks only inside brackets.
            Form::Text(text) if text.trim().contains('\n') => Some(format!("({text}\n)")),
            Form::Text(text) => Some(text.trim().to_owned()),
            Form::Expr(expr) => Some(expr.text().to_owned()),
            Form::Value(_) | Form::Unknown(_) => None,
        }
    }

    fn invalid(&self, declaration: &Block, why: String) -> Diagnostic {
        let name = declaration.label(0);
        let source = match self.origin {
            Origin::Environment => format!(" in TF_VAR_{name}"),
            Origin::Flag => " in --var".to_owned(),
            Origin::Offer => " from its offer".to_owned(),
            _ => String::new(),
        };
        let (file, line) =
            self.place.clone().unwrap_or((declaration.file.path().into(), declaration.line));
        Diagnostic::new(format!("the value of `{name}`{source} is not valid"), why).at(file, line)
    }
}

struct Sources<'a, 'b> {
    subject: &'a mut Subject<'b>,
    declared: &'a BTreeMap<&'a str, &'a Block>,
    given: BTreeMap<String, Given>,
    /// A file that could not be read may well set what seems to be missing.
    unreadable: bool,
}

impl Sources<'_, '_> {
    fn collect(&mut self, from_env: &[VarArg]) {
        let Subject { dir, env, options, recipe, unit, .. } = *self.subject;
        self.unit_inputs(|input| !input.is_null());
        for name in self.declared.keys() {
            let variable = format!("TF_VAR_{name}");
            if let Some(text) = unit.and_then(|it| it.extra.variables_in_env.get(&variable)) {
                self.set(name, Form::Text(text.clone()), Origin::Terragrunt, None);
            } else if let Some(text) = env.raw(&variable) {
                self.set(name, Form::Text(text.to_owned()), Origin::Environment, None);
            }
        }
        let names = self.subject.loader.file_names(dir);
        let mut automatic: Vec<_> = names.iter().filter(|name| is_automatic(name)).collect();
        automatic.sort_by_key(|name| name.contains(".auto."));
        let earlier =
            automatic.partition_point(|it| !it.contains(".auto.") || it.as_str() < NULL_FILE);
        let (earlier, later) = automatic.split_at(earlier);
        earlier.iter().for_each(|name| self.file(&dir.join(name), Origin::AutoFile));
        self.unit_inputs(Value::is_null);
        later.iter().for_each(|name| self.file(&dir.join(name), Origin::AutoFile));
        for argument in from_env {
            self.argument(argument, |file| dir.join(file));
        }
        for argument in unit.iter().flat_map(|prepared| &prepared.extra.variables) {
            match argument {
                // A hook may write it.
                VarArg::File(file) if self.subject.is_partial() && !dir.join(file).exists() => {}
                VarArg::File(file) => self.file(&dir.join(file), |_| Origin::Terragrunt),
                VarArg::Pair(pair) => {
                    let (name, text) = pair.split_once('=').unwrap_or_default();
                    self.set(name, Form::Text(text.to_owned()), Origin::Terragrunt, None);
                }
            }
        }
        for file in &recipe.var_files {
            match self.subject.listed_file(file) {
                Some(path) => self.file(&path, Origin::VarFile),
                None => self.unreadable |= !file.optional,
            }
        }
        for (name, written) in &recipe.vars {
            let place = Some((SETTINGS_FILE.into(), written.line));
            self.set(name, Form::Value(Value::from_json(&written.value)), Origin::Settings, place);
        }
        for argument in &options.vars {
            self.argument(argument, |file| options.file(file, unit.map_or(dir, |it| &it.unit.dir)));
        }
        for (name, value) in &recipe.supplied {
            self.set(name, Form::Value(Value::from_json(value)), Origin::Offer, None);
        }
    }

    /// Sets some of a unit's inputs, in the form in which they reach the engine.
    fn unit_inputs(&mut self, is_wanted: fn(&Value) -> bool) {
        for name in self.declared.keys() {
            let input = self.subject.unit.and_then(|prepared| prepared.input(name));
            let Some((input, place)) = input.filter(|(input, _)| is_wanted(input)) else {
                continue;
            };
            let form = match inputs::as_text(input) {
                _ if input.is_null() => Form::Value(Value::Null),
                Value::String(text) => Form::Text(text),
                _ => Form::Unknown(input.clone()),
            };
            self.set(name, form, Origin::Terragrunt, Some(place));
        }
    }

    /// One source serves many roots, so a name that this root does not declare is passed over.
    fn set(&mut self, name: &str, form: Form, origin: Origin, place: Option<(PathBuf, usize)>) {
        if self.declared.contains_key(name) {
            self.given.insert(name.to_owned(), Given { form, origin, place });
        }
    }

    fn argument(&mut self, argument: &VarArg, locate: impl Fn(&Path) -> PathBuf) {
        match argument {
            VarArg::File(file) => self.file(&locate(file), Origin::VarFile),
            VarArg::Pair(pair) => match pair.split_once('=') {
                Some((name, text)) => {
                    self.set(name, Form::Text(text.to_owned()), Origin::Flag, None)
                }
                None => self
                    .subject
                    .problems
                    .push(Diagnostic::new("a -var has no `=`", "write -var NAME=VALUE")),
            },
        }
    }

    fn file(&mut self, path: &Path, origin: fn(String) -> Origin) {
        self.subject.watch(path);
        let body = self.subject.loader.body(path).and_then(|body| match body.blocks.first() {
            Some(block) => {
                let hint = format!("write `{} = ...` and not a block", block.kind);
                Err(Diagnostic::new("a variable file holds only values", hint).at(path, block.line))
            }
            None => Ok(body),
        });
        let body = body.map_err(|problem| self.subject.problems.push(problem));
        self.unreadable |= body.is_err();
        let origin = origin(self.subject.name(path));
        for attribute in body.iter().flat_map(|body| &body.attributes) {
            if self.declared.contains_key(attribute.name.as_str()) {
                let place = Some((path.to_owned(), attribute.line));
                self.set(
                    &attribute.name,
                    Form::Expr(attribute.expr.clone()),
                    origin.clone(),
                    place,
                );
            }
        }
    }
}

/// Whether the engine loads a variable file of this name by itself.
pub(crate) fn is_automatic(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}
