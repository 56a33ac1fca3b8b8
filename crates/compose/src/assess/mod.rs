//! Whether an instance behaves as a module as it does by itself.

mod arguments;
mod catalog;
mod reads;
mod spelling;
mod templates;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use terrace_config::eval::calls;
use terrace_config::module::{Module, provider_key};
use terrace_config::syntax::{Block, File};
use terrace_config::{Instance, Project, SETTINGS_FILE};

pub use arguments::assess_state;

use crate::names::RESERVED;
use crate::providers::{self, Sharing};
use crate::reach::{self, Reach, Resources};
use crate::versions::{self, Pick};
use crate::{tree, uses};

/// The top-level blocks whose behaviour in a module is known.
const BLOCKS: [&str; 13] = [
    "check",
    "data",
    "ephemeral",
    "import",
    "locals",
    "module",
    "moved",
    "output",
    "provider",
    "removed",
    "resource",
    "terraform",
    "variable",
];

/// Engine flags that name addresses or files of one root.
const ROOT_FLAGS: [&str; 10] = [
    "backup",
    "exclude",
    "exclude-file",
    "generate-config-out",
    "invoke",
    "replace",
    "state",
    "state-out",
    "target",
    "target-file",
];

/// What composing must know about an instance.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// Why it must run alone. Empty if it can be composed.
    pub alone: Vec<Reason>,
    /// Whether the gate can order it behind changes of its ancestors in the same apply.
    pub gateable: bool,
    /// Whether it looks at files while it is planned.
    pub reads_files: bool,
    /// Whether applying it may write files.
    pub writes_files: bool,
    /// Whether it has a provisioner.
    pub provisions: bool,
    /// Whether it has a check, a validation or a condition, which even an empty apply evaluates.
    pub has_conditions: bool,
    pub(crate) picks: BTreeMap<String, Pick>,
    /// One entry per provider process. Members with an equal entry share the process.
    pub(crate) configurations: BTreeSet<String>,
}

impl Assessment {
    /// Whether it needs a provider other than the one that is built into the engine.
    pub fn starts_providers(&self) -> bool {
        !self.configurations.is_empty()
    }
}

/// Why an instance runs alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reason {
    /// What stands in the way.
    pub text: String,
    /// The file that shows it, from the top.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<usize>,
}

impl Reason {
    pub(crate) fn at(
        text: String,
        instance: &Instance,
        node: usize,
        file: &File,
        line: usize,
    ) -> Self {
        Self { text, file: Some(instance.tree.nodes[node].name_of(file)), line: Some(line) }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, " ({file}:{line})"),
            (Some(file), None) => write!(f, " ({file})"),
            _ => Ok(()),
        }
    }
}

/// Looks for everything that composing could change about an instance.
///
/// A module that has not been fetched is passed over, so assess again after fetching.
pub fn assess(project: &Project, instance: &Instance) -> Assessment {
    let assessment = Assessment {
        alone: Vec::new(),
        // The gate defers data sources, and a provider must not be configured from unknown values.
        gateable: !Reach::of_providers(instance).data,
        reads_files: false,
        writes_files: false,
        provisions: false,
        has_conditions: false,
        picks: BTreeMap::new(),
        configurations: configurations(instance),
    };
    let mut assessor = Assessor { instance, assessment };
    assessor.settings();
    assessor.reads(project);
    for (node, module) in instance.tree.modules() {
        assessor.blocks(node, module);
        assessor.functions(node, module);
        assessor.arguments(node, module);
    }
    assessor.downloaded_programs();
    match versions::picks(instance) {
        Ok(picks) => assessor.assessment.picks = picks,
        Err(reason) => assessor.add(reason),
    }
    assessor.assessment
}

/// The same for an instance that is called where it lies, unchanged and with providers of its own.
/// Only its settings and provider versions are judged.
pub fn assess_in_place(project: &Project, instance: &Instance) -> Assessment {
    let copied = assess(project, instance);
    let own = copied.configurations.iter().map(|name| format!("{} {name}", instance.id)).collect();
    let assessment = Assessment { alone: Vec::new(), configurations: own, ..copied };
    let mut assessor = Assessor { instance, assessment };
    assessor.settings();
    assessor.assessment.alone.extend(versions::picks(instance).err());
    assessor.assessment
}

fn configurations(instance: &Instance) -> BTreeSet<String> {
    let (mut found, mut implied) = (BTreeSet::new(), providers::sources(instance));
    for configuration in providers::configurations(instance) {
        let name = match configuration.sharing {
            Sharing::Implied => continue,
            Sharing::Shared { identity, .. } => identity,
            Sharing::Own => format!("{} {}", instance.id, provider_key(configuration.block)),
        };
        found.insert(name);
        if configuration.alias.is_none() {
            implied.remove(&configuration.source);
        }
    }
    for (node, module) in instance.tree.modules().skip(1) {
        let keys = module.blocks("provider").map(provider_key);
        found.extend(keys.map(|key| format!("{} {node} {key}", instance.id)));
    }
    found.extend(implied);
    found
}

struct Assessor<'a> {
    instance: &'a Instance,
    assessment: Assessment,
}

impl Assessor<'_> {
    fn add(&mut self, reason: Reason) {
        if !self.assessment.alone.contains(&reason) {
            self.assessment.alone.push(reason);
        }
    }

    fn refuse(&mut self, text: impl Into<String>, node: usize, file: &File, line: usize) {
        self.add(Reason::at(text.into(), self.instance, node, file, line));
    }

    fn settings(&mut self) {
        let instance = self.instance;
        let plain = |text: String| Reason { text, ..Reason::default() };
        if instance.alone {
            let file = Some(SETTINGS_FILE.to_owned());
            self.add(Reason { file, ..plain("`alone` is set for it".to_owned()) });
        }
        if instance.encrypted {
            let text = "its state is encrypted";
            match &instance.tree.root().encryption {
                Some(block) => self.refuse(text, 0, &block.file, block.line),
                None => self.add(plain(format!("{text}, by TF_ENCRYPTION"))),
            }
        }
        for argument in instance.engine_args.plan.iter().chain(&instance.engine_args.apply) {
            let flag = argument.split('=').next().unwrap_or_default();
            if flag.starts_with('-') && ROOT_FLAGS.contains(&flag.trim_start_matches('-')) {
                self.add(plain(format!("TF_CLI_ARGS gives {flag}, which is meant for one root")));
            }
        }
        for (name, value) in &instance.env {
            if !name.starts_with("TF_VAR_") && spelling::is_dotted(value) {
                let file = Some(SETTINGS_FILE.to_owned());
                self.add(Reason {
                    file,
                    ..plain(format!("{name} in its environment is a relative path"))
                });
            }
        }
    }

    fn blocks(&mut self, node: usize, module: &Module) {
        for block in &module.written {
            let (file, line) = (&block.file, block.line);
            if !BLOCKS.contains(&block.kind.as_str()) {
                self.refuse(format!("`{}` blocks are not composed", block.kind), node, file, line);
            }
            let locals = block.attributes.iter().filter(|_| block.kind == "locals");
            let alias = block.expr("alias").filter(|_| block.kind == "provider");
            let mut declared = (locals.map(|local| local.name.as_str()))
                .chain(block.labels.last().map(String::as_str))
                .chain(alias.and_then(|alias| alias.as_str()));
            if let Some(name) = declared.find(|name| name.starts_with(RESERVED)) {
                let text =
                    format!("the name `{name}` starts with `{RESERVED}`, as generated names do");
                self.refuse(text, node, file, line);
            }
            // Imports happen while planning, and a module with a provider refuses `depends_on`.
            if block.kind == "import" || block.kind == "provider" && node > 0 {
                self.assessment.gateable = false;
            }
            self.assessment.writes_files |= block.nested("provisioner").any(is_local_exec);
            self.assessment.provisions |= block.nested("provisioner").next().is_some();
            self.assessment.has_conditions |= has_conditions(block);
        }
        for block in module.blocks("provider") {
            if let Some(for_each) = block.attribute("for_each")
                && providers::constant_for_each(self.instance, node, block).is_none()
            {
                let text = "the `for_each` of a provider cannot be worked out";
                self.refuse(text, node, &for_each.file, for_each.line);
            }
        }
    }

    fn functions(&mut self, node: usize, module: &Module) {
        for attribute in module.written.iter().flat_map(Block::all_attributes) {
            let expr = &attribute.expr;
            if !["file", "abspath", "template", "::"].iter().any(|word| expr.text().contains(word))
            {
                continue;
            }
            for call in calls(expr) {
                let (name, line) = (call.name.as_str(), expr.line_at(call.span.start));
                // A template that comes as a value may call any function.
                self.assessment.reads_files |=
                    uses::is_file_function(name) || name == "templatestring";
                let problem =
                    if uses::is_path_function(name) && call.expands && call.args.len() == 1 {
                        Some(format!("the path of `{name}` is passed with `...`"))
                    } else if name.starts_with("provider::local::") {
                        Some(format!("`{name}` looks at the engine's working directory"))
                    } else {
                        templates::problem(self.instance, node, expr, &call)
                    };
                if let Some(problem) = problem {
                    self.refuse(problem, node, expr.file(), line);
                }
            }
        }
    }

    /// A program finds a downloaded module's files only where a stock `init` has put them.
    fn downloaded_programs(&mut self) {
        let instance = self.instance;
        if !instance.tree.nodes.iter().any(|node| node.remote) {
            return;
        }
        for (node, module) in instance.tree.modules() {
            for block in module.resources().chain(module.blocks("removed")) {
                let external = block.kind == "data" && block.label(0) == "external";
                let programs = block.nested("provisioner").filter(|p| is_local_exec(p));
                for program in programs.chain(external.then_some(block)) {
                    let start = reach::expressions(node, program);
                    // A destroy-time provisioner runs just when its resource is switched off.
                    let idle = program.expr("when").is_none()
                        && tree::is_switched_off(instance, node, block);
                    if !idle && Reach::of(instance, start, Resources::Stop).downloaded_path {
                        let text = "a program is given the directory of a downloaded module";
                        self.refuse(text, node, &program.file, program.line);
                    }
                }
            }
            let attributes = module.written.iter().flat_map(Block::all_attributes);
            for attribute in attributes.filter(|a| a.expr.text().contains("abspath")) {
                if Reach::of(instance, [(node, &attribute.expr)], Resources::Stop).downloaded_path {
                    let text = "`abspath` is given the directory of a downloaded module";
                    self.refuse(text, node, &attribute.file, attribute.line);
                }
            }
        }
    }
}

fn has_conditions(block: &Block) -> bool {
    ["check", "validation", "precondition", "postcondition"].contains(&block.kind.as_str())
        || block.blocks.iter().any(has_conditions)
}

fn is_local_exec(provisioner: &Block) -> bool {
    provisioner.label(0) == "local-exec"
}
