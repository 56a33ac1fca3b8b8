//! A repository whose roots each hold one value, and a runner that plans and applies it by script.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use terrace_apply_output::{Diagnostic, Event as EngineEvent, Exit, Operation};
use terrace_compose::{Feed, MemberSpec};
use terrace_config::{Instance, Project};
use terrace_engine::{Engine, Kind};
use terrace_review::{Applied, Event, Review, UnapprovedRoot};
use terrace_run::workdir::{error_of, errors_of};
use terrace_run::{
    Interrupt, Job, Listener, MemberOutcome, MemberPlan, Options, PlanFailure, Planned, Run,
    Runner, Runners, States, Tools,
};
use terrace_statefile::{Output, State};

const ADDRESS: &str = "terraform_data.it";

/// Far longer than anything takes. It only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(60);

/// What one root does. Its object and its output hold `value`, then its upstream's outputs.
#[derive(Clone, Default)]
pub(crate) struct Root {
    pub(crate) reads: Vec<String>,
    pub(crate) value: String,
    /// The value that its copy has in a composed plan, if that is another.
    pub(crate) value_of_copy: Option<String>,
    pub(crate) is_secret: bool,
    pub(crate) copy_fails: Option<Blame>,
    pub(crate) plan_fails: bool,
    pub(crate) apply_fails: bool,
    /// Its apply does not end until the log has this line.
    pub(crate) waits_for: Option<String>,
}

/// Whether an error of a composed plan names the member that caused it.
#[derive(Clone, Copy)]
pub(crate) enum Blame {
    Named,
    Unnamed,
}

pub(crate) struct Script {
    top: tempfile::TempDir,
    roots: BTreeMap<String, Root>,
    /// `composed a b`, `plan a`, `start a` and `end a`, and whatever a test notes.
    log: (Mutex<Vec<String>>, Condvar),
    pub(crate) events: Arc<Mutex<Vec<Event>>>,
    pub(crate) options: Options,
    pub(crate) interrupt: Interrupt,
}

impl Script {
    /// Roots written as `name` or `name<upstream,upstream`, each with its name as its value.
    pub(crate) fn new(roots: &str) -> Self {
        let top = tempfile::tempdir().unwrap();
        let root = |text: &str| {
            let (name, reads) = text.split_once('<').unwrap_or((text, ""));
            let reads = reads.split_terminator(',').map(str::to_owned).collect();
            (name.to_owned(), Root { reads, value: name.to_owned(), ..Root::default() })
        };
        let options = Options { jobs: Some(4), memory: u64::MAX / 2, ..Options::default() };
        let (log, events, interrupt) = Default::default();
        let script = Self {
            top,
            roots: roots.split(' ').map(root).collect(),
            log,
            events,
            options,
            interrupt,
        };
        script.write("terrace.toml", "");
        for (name, root) in &script.roots {
            let read = |of: &String| {
                format!(
                    "data \"terraform_remote_state\" \"{of}\" {{\n  backend = \"local\"\n  \
                     config = {{ path = \"../{of}/terraform.tfstate\" }}\n}}\n\
                     locals {{ {of} = data.terraform_remote_state.{of}.outputs.value }}\n"
                )
            };
            script
                .write(&format!("{name}/main.tf"), &String::from_iter(root.reads.iter().map(read)));
        }
        script
    }

    /// The same after a first apply, with an empty log.
    pub(crate) fn applied(roots: &str) -> Self {
        let script = Self::new(roots);
        assert!(script.apply(true).0.is_ok());
        script.take_log();
        script
    }

    pub(crate) fn root(&mut self, name: &str) -> &mut Root {
        self.roots.get_mut(name).unwrap()
    }

    /// Gives each of these roots another value.
    pub(crate) fn change(&mut self, names: &str) {
        names.split(' ').for_each(|name| self.root(name).value += "2");
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.top.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Plans every root, and gives the plan to `then`.
    pub(crate) fn planned<T>(&self, then: impl FnOnce(Planned<'_>) -> T) -> T {
        let options = terrace_config::Options { cwd: self.top.path().into(), ..Default::default() };
        let project = Project::load(&options).unwrap();
        let events = self.events.clone();
        let observer = Box::new(move |event| events.lock().unwrap().push(event));
        let tools = Tools::new(&project.top, self.interrupt.clone(), observer).unwrap();
        let ids = project.instances.keys().cloned().collect();
        let run = Run::with_runners(&tools, &project, &ids, &self.options, self).unwrap();
        then(run.plan().unwrap())
    }

    pub(crate) fn plan(&self) -> Review {
        self.planned(|planned| planned.review().clone())
    }

    /// Plans and applies, with one answer to every question. Also gives what was asked about.
    pub(crate) fn apply(&self, answer: bool) -> (Applied, Vec<UnapprovedRoot>) {
        let mut asked = Vec::new();
        let applied = self.planned(|planned| {
            planned.apply(&mut |outside| {
                asked.extend_from_slice(outside);
                answer
            })
        });
        (applied, asked)
    }

    pub(crate) fn note(&self, line: impl Into<String>) {
        self.log.0.lock().unwrap().push(line.into());
        self.log.1.notify_all();
    }

    pub(crate) fn wait_for(&self, line: &str) {
        let is_missing = |log: &mut Vec<String>| !log.iter().any(|other| other == line);
        let waited =
            self.log.1.wait_timeout_while(self.log.0.lock().unwrap(), PATIENCE, is_missing);
        assert!(!waited.unwrap().1.timed_out(), "gave up waiting for `{line}`");
    }

    pub(crate) fn take_log(&self) -> Vec<String> {
        std::mem::take(&mut self.log.0.lock().unwrap())
    }

    /// The value that a root's state has.
    pub(crate) fn stored(&self, name: &str) -> Option<String> {
        let bytes = std::fs::read(self.top.path().join(name).join("terraform.tfstate")).ok()?;
        let output = State::parse(&bytes).ok()?.outputs().remove("value")?;
        output.value.as_str().map(str::to_owned)
    }

    /// Stores a root's value, with a record of each read, as an engine does.
    pub(crate) fn store(&self, name: &str, value: Option<&str>) {
        let record = |of: &String| {
            let attributes = json!({ "outputs": { "value": { "value": self.stored(of) } } });
            json!({
                "mode": "data", "type": "terraform_remote_state", "name": of,
                "provider": "provider[\"terraform.io/builtin/terraform\"]",
                "instances": [{ "schema_version": 0, "attributes": attributes }],
            })
        };
        let mut resources = Vec::from_iter(self.roots[name].reads.iter().map(record));
        resources.push(json!({
            "mode": "managed", "type": "terraform_data", "name": "it",
            "provider": "provider[\"terraform.io/builtin/terraform\"]",
            "instances": [{ "schema_version": 0, "attributes": { "id": name, "input": value } }],
        }));
        if value.is_none() {
            resources.clear();
        }
        let state = json!({ "version": 4, "serial": 2, "lineage": name, "resources": resources });
        let mut state = State::parse(state.to_string().as_bytes()).unwrap();
        let output =
            |value: &str| Output::new(value.into(), "string".into(), self.roots[name].is_secret);
        state.set_outputs(value.iter().map(|value| ("value".to_owned(), output(value))).collect());
        self.write(
            &format!("{name}/terraform.tfstate"),
            &String::from_utf8_lossy(&state.to_bytes()),
        );
    }

    /// The plan that takes a root from what is stored to `after`.
    fn plan_of(&self, name: &str, after: Option<String>) -> MemberPlan {
        let (before, secret) = (self.stored(name), self.roots[name].is_secret);
        let action = match (&before, &after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ if before == after => "no-op",
            _ => "update",
        };
        let object =
            |value: &Option<String>| value.as_ref().map(|it| json!({ "id": name, "input": it }));
        let change = |before: Value, after: Value, mask: Value| {
            json!({ "actions": [action], "before": before, "after": after, "after_unknown": false,
                    "before_sensitive": mask, "after_sensitive": mask })
        };
        let resource =
            change(json!(object(&before)), json!(object(&after)), json!({ "input": secret }));
        let slice = json!({
            "resource_changes": [{ "address": ADDRESS, "mode": "managed", "change": resource }],
            "output_changes": { "value": change(json!(before), json!(after), secret.into()) },
        });
        let text = format!("input = {before:?} -> {after:?}");
        MemberPlan { text, ..MemberPlan::of(serde_json::from_value(slice).unwrap()) }
    }
}

impl Runners for Script {
    fn engine(
        &self,
        _: &Tools,
        _: &Project,
        _: &Instance,
    ) -> Result<Engine, terrace_engine::Error> {
        Ok(Engine { path: "scripted".into(), kind: Kind::Tofu, version: "1.11.0".parse().unwrap() })
    }

    fn own<'r>(&'r self, job: Job<'r>, _: &'r States<'r>) -> Box<dyn Runner + 'r> {
        let destroys = job.options.mode == terrace_run::Mode::Destroy;
        Box::new(Own { script: self, instance: job.members[0], destroys, after: None })
    }

    fn composed(
        &self,
        _: &Job<'_>,
        specs: &[MemberSpec<'_>],
        _: &[Option<Arc<State>>],
    ) -> Result<Vec<MemberPlan>, PlanFailure> {
        let names = Vec::from_iter(specs.iter().map(|spec| spec.instance.id.as_str()));
        self.note(format!("composed {}", names.join(" ")));
        let mut values = BTreeMap::<&str, String>::new();
        for (position, (name, spec)) in names.iter().zip(specs).enumerate() {
            let root = &self.roots[*name];
            let error = errors_of("the copy is broken");
            match root.copy_fails {
                Some(Blame::Named) => {
                    return Err(PlanFailure {
                        blamed: [(position, error)].into(),
                        general: vec![],
                    });
                }
                Some(Blame::Unnamed) => return Err(error.into()),
                None => {}
            }
            let read = |of: &String| match &spec.feeds[of.as_str()] {
                Feed::Member => values[of.as_str()].clone(),
                Feed::Planned(outputs) => outputs["value"].value.as_str().unwrap().to_owned(),
                Feed::Stored(outputs) => outputs["value"].value.as_str().unwrap().to_owned(),
            };
            let own = root.value_of_copy.clone().unwrap_or(root.value.clone());
            let value = own + &String::from_iter(root.reads.iter().map(read));
            values.insert(name, value);
        }
        Ok(names.iter().map(|name| self.plan_of(name, values.remove(name))).collect())
    }
}

struct Own<'r> {
    script: &'r Script,
    instance: &'r Instance,
    destroys: bool,
    after: Option<String>,
}

impl Runner for Own<'_> {
    fn plan(&mut self) -> Result<Vec<MemberPlan>, PlanFailure> {
        let (script, name) = (self.script, self.instance.id.as_str());
        script.note(format!("plan {name}"));
        let root = &script.roots[name];
        let upstream: Option<String> = root.reads.iter().map(|of| script.stored(of)).collect();
        let (Some(upstream), false) = (upstream, root.plan_fails) else {
            return Err(errors_of(format!("{name} cannot be planned")).into());
        };
        let given = self.instance.inputs.get("value").and_then(|input| input.value.as_str());
        self.after = (!self.destroys).then(|| given.unwrap_or(&root.value).to_owned() + &upstream);
        Ok(vec![script.plan_of(name, self.after.clone())])
    }

    fn apply(&mut self, plans: &[&MemberPlan], listener: &dyn Listener) -> Vec<MemberOutcome> {
        let (script, name) = (self.script, self.instance.id.as_str());
        let root = &script.roots[name];
        script.note(format!("start {name}"));
        let (address, value) = (ADDRESS.to_owned(), self.after.clone().unwrap_or_default());
        listener
            .hear(0, &EngineEvent::Started { address: address.clone(), action: Operation::Update });
        listener.hear(0, &EngineEvent::Provisioner { address, line: format!("sent {value}") });
        root.waits_for.iter().for_each(|line| script.wait_for(line));

        let (mut errors, mut exit) = (Vec::new(), Exit::Success);
        if root.apply_fails {
            errors.push(Diagnostic {
                address: Some(ADDRESS.into()),
                ..error_of(format!("{value} is refused"))
            });
            exit = Exit::Failure;
        } else {
            script.store(name, self.after.as_deref());
        }
        script.note(format!("end {name}"));
        let events = Vec::from_iter(errors.iter().cloned().map(EngineEvent::Diagnostic));
        let outcome = terrace_apply_output::outcome(&plans[0].slice, &events, exit, None);
        vec![MemberOutcome::saved(outcome, errors)]
    }
}

/// Each root's status in a plan, as `a=changes b=preview`.
pub(crate) fn statuses(review: &Review) -> String {
    join(review.roots.iter().map(|root| format!("{}={}", root.id, root.status)))
}

/// The same for an apply.
pub(crate) fn results(applied: &Applied) -> String {
    join(applied.roots.iter().map(|root| format!("{}={}", root.id, root.status)))
}

fn join(cells: impl Iterator<Item = String>) -> String {
    let mut cells = Vec::from_iter(cells);
    cells.sort();
    cells.join(" ")
}

/// The lines of a log that start with this word, without it, in their order.
pub(crate) fn only(log: &[String], word: &str) -> String {
    Vec::from_iter(log.iter().filter_map(|line| line.strip_prefix(word)?.strip_prefix(' ')))
        .join(", ")
}
