//! Whether an instance behaves as a module as it does by itself.

mod arguments;
mod catalog;
mod directory;
mod reads;
mod spelling;
mod templates;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use terrace_config::{Instance, Project, SETTINGS_FILE};
use terrace_hcl::eval::calls;
use terrace_hcl::module::{Module, provider_key};
use terrace_hcl::syntax::{Block, File};

pub use arguments::assess_state;
pub use directory::assess_stored_paths;
pub(crate) use directory::is_pattern;
pub(crate) use templates::{
    problem as template_problem, sees_copy as template_sees_copy, template_obstacle,
};

use crate::names::RESERVED;
use crate::providers::{self, Sharing};
use crate::reach::{self, Reach, Resources};
use crate::versions::{self, VersionChoice};
use crate::{stand_in, tree, uses};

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

/// The arguments that say where a file is written.
const WRITTEN_PATHS: [&str; 3] = ["destination_dir", "filename", "output_path"];

/// The engine's work on a module's outputs grows with the square of their number. Past this many,
/// a root's own plan is the cheaper way to learn that it has nothing to do.
const MANY_OUTPUTS: usize = 200;

/// What composing must know about an instance.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// Why it must run alone. Empty if it can be composed.
    pub alone: Vec<Reason>,
    /// Whether it runs alone only because no other instance is there to share its plan.
    pub only_lacks_company: bool,
    /// Why not even a stand-in can give it planned values, so that it waits for them to be applied.
    pub never_previewed: Option<Reason>,
    /// Whether that reason is a command that failed, which another run with a login may not meet.
    pub obstacle_may_pass: bool,
    /// Whether a provider logs in with an upstream value.
    pub has_fed_login: bool,
    /// Whether a preview can put off its data sources until its ancestors' changes are made.
    pub gateable: bool,
    /// Whether its copy serves only as a preview, since it may plan otherwise or cost more.
    pub copy_only_previews: bool,
    /// The files that its plan or its apply may write, or their directory where the name is not
    /// known. `/` stands for a file that its plan may write anywhere.
    pub written_places: BTreeSet<PathBuf>,
    /// Whether a plan of it may already write there, as one that makes an archive does.
    pub writes_when_planned: bool,
    /// Whether it sets `create_before_destroy`, which in a composed plan spreads to its ancestors.
    pub creates_first: bool,
    /// Whether it needs a provider that is not known to be small, as those of the clouds are not.
    pub has_large_provider: bool,
    pub(crate) picks: BTreeMap<String, VersionChoice>,
    /// One entry per provider process. Members with an equal entry share the process.
    pub(crate) configurations: BTreeSet<String>,
}

impl Assessment {
    /// Why it is deferred in every run in which an ancestor changes.
    pub fn always_deferred(&self) -> Option<&Reason> {
        if self.obstacle_may_pass { None } else { self.never_previewed.as_ref() }
    }

    /// How many provider processes its own engine may start.
    pub fn provider_configurations(&self) -> usize {
        self.configurations.len()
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
        only_lacks_company: false,
        never_previewed: None,
        obstacle_may_pass: false,
        has_fed_login: stand_in::has_fed_login(instance),
        // The gate defers data sources, and a provider must not be configured from unknown values.
        gateable: Reach::of_providers(instance).data_sources.is_empty(),
        copy_only_previews: instance.tree.root().blocks("output").count() > MANY_OUTPUTS,
        written_places: BTreeSet::new(),
        writes_when_planned: false,
        creates_first: false,
        has_large_provider: (providers::sources(instance).iter())
            .any(|source| !catalog::SMALL.contains(&providers::type_of(source))),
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
    assessor.assessment.copy_only_previews |= assessor.has_files_for_unknown_provider();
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
        self.installation();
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
        if instance.workspace != "default" {
            for (node, module) in instance.tree.modules() {
                for block in module.blocks("data").filter(|block| block.runs_a_program()) {
                    let text = "a program that it runs must see its workspace";
                    self.refuse(text, node, &block.file, block.line);
                }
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
            let locals = if block.kind == "locals" { &block.attributes[..] } else { &[] };
            let alias = if block.kind == "provider" { block.expr("alias") } else { None };
            let mut declared = (locals.iter().map(|local| local.name.as_str()))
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
            if block.runs_a_program() {
                self.note_writer(node, module, block);
            }
            // A program may look at its root's `.terraform`, and only a root stores, or refuses,
            // the deprecation of an output or a variable.
            self.assessment.copy_only_previews |= block.kind == "data" && block.runs_a_program()
                || node == 0 && block.expr("deprecated").is_some();
            self.assessment.creates_first |= block
                .nested("lifecycle")
                .any(|rules| rules.expr("create_before_destroy").is_some());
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

    /// Notes a block that may write files: in its root, and wherever its arguments say.
    fn note_writer(&mut self, node: usize, module: &Module, block: &Block) {
        let (instance, places) = (self.instance, &mut self.assessment.written_places);
        self.assessment.writes_when_planned |= block.kind == "data";
        places.insert(instance.dir.clone());
        for path in WRITTEN_PATHS.iter().filter_map(|name| block.expr(name)) {
            let is_beside_module =
                path.text().contains("path.module") && !path.text().contains("..");
            match instance.evaluate(node, path).as_str() {
                Some(known) => places.insert(terrace_config::clean(&instance.dir.join(known))),
                None if !is_beside_module && block.kind == "data" => places.insert("/".into()),
                None if instance.tree.nodes[node].remote => false,
                None => places.insert(module.dir.clone()),
            };
        }
    }

    fn functions(&mut self, node: usize, module: &Module) {
        for attribute in module.written.iter().flat_map(Block::all_attributes) {
            let expr = &attribute.expr;
            if expr.is_unparsed() {
                let text = format!("only the engine can parse `{}`", attribute.name);
                let reason = Reason::at(text, self.instance, node, expr.file(), attribute.line);
                if stand_in::must_be_rewritten(self.instance, node, expr) {
                    self.assessment.never_previewed.get_or_insert(reason.clone());
                }
                self.add(reason);
                continue;
            }
            if !["file", "abspath", "template", "::"].iter().any(|word| expr.text().contains(word))
            {
                continue;
            }
            for call in calls(expr) {
                let (name, line) = (call.name.as_str(), expr.line_at(call.span.start));
                let problem =
                    if uses::is_path_function(name) && call.expands && call.args.len() == 1 {
                        Some(format!("the path of `{name}` is passed with `...`"))
                    } else if name.starts_with("provider::local::") {
                        Some(format!("`{name}` looks at the engine's working directory"))
                    } else if name == "fileset" && self.lies_under_a_pattern() {
                        Some("`fileset` would take the root's path for a pattern".to_owned())
                    } else {
                        self.assessment.copy_only_previews |=
                            templates::may_lie_anywhere(self.instance, node, expr, &call);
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
            for block in module.blocks("data").filter(|block| block.runs_a_program()) {
                let start = reach::expressions(node, block);
                if !tree::is_switched_off(instance, node, block)
                    && Reach::of(instance, start, Resources::Stop).downloaded_path
                {
                    let text = "a program is given the directory of a downloaded module";
                    self.refuse(text, node, &block.file, block.line);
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
