//! Reads `fixtures/plans`, and judges its applies as a runner would.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use terrace_apply_output::{
    Event, Exit, Outcome, StateView, TextReader, diagnostics, outcome, parse_json_line,
};
use terrace_plan_slice::{Member, Plan, Slice};

pub(crate) const ENGINES: [&str; 2] = ["tofu", "terraform"];
pub(crate) const FORMS: [&str; 3] = ["json", "plain", "colour"];

/// One recorded apply, of the plan `name`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Apply {
    pub(crate) scenario: &'static str,
    pub(crate) name: &'static str,
    pub(crate) engine: &'static str,
    pub(crate) form: &'static str,
}

/// The apply as each engine printed it in each form.
pub(crate) fn each(scenario: &'static str, name: &'static str) -> impl Iterator<Item = Apply> {
    ENGINES
        .into_iter()
        .flat_map(move |engine| FORMS.map(|form| Apply { scenario, name, engine, form }))
}

pub(crate) fn read(scenario: &str, engine: &str, file: &str) -> String {
    let path =
        format!("{}/../../fixtures/plans/{scenario}/{engine}/{file}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

impl Apply {
    pub(crate) fn read(self, extension: &str) -> String {
        read(self.scenario, self.engine, &format!("{}.{extension}", self.name))
    }

    pub(crate) fn events(self) -> Vec<Event> {
        if self.form == "json" {
            return self.read("jsonl").lines().filter_map(parse_json_line).collect();
        }
        let [out, err] = ["out", "err"].map(|stream| self.read(&format!("{}.{stream}", self.form)));
        let mut reader = TextReader::new();
        let progress = out.lines().filter_map(|line| reader.read_line(line));
        progress.chain(diagnostics(&err).into_iter().map(Event::Diagnostic)).collect()
    }

    /// The member's events, by address or else by the directory of the file.
    pub(crate) fn events_of(self, member: &str) -> Vec<Event> {
        let own = |event: Event| match &event {
            Event::Diagnostic(d) if d.address.is_none() => {
                (d.file.as_ref()?.split('/').next() == Some(member)).then_some(event)
            }
            _ => event.into_member().filter(|(owner, _)| owner == member).map(|(_, event)| event),
        };
        self.events().into_iter().filter_map(own).collect()
    }

    pub(crate) fn slices(self) -> BTreeMap<String, Slice> {
        let plan = Plan::parse(self.read("json").as_bytes()).unwrap();
        let whole = plan.clone().into_whole();
        let calls =
            whole.json()["configuration"]["root_module"]["module_calls"].as_object().unwrap();
        let member = |name: &String| Member { name: name.clone(), ..Member::default() };
        plan.into_slices(&calls.keys().map(member).collect::<Vec<_>>()).unwrap().slices
    }

    pub(crate) fn outcome(self, member: &str, exit: Exit) -> Outcome {
        let state = Shown { member, json: serde_json::from_str(&self.read("state.json")).unwrap() };
        outcome(&self.slices()[member], &self.events_of(member), exit, Some(&state))
    }
}

/// One member's share of a state as `show -json` prints it.
struct Shown<'a> {
    member: &'a str,
    json: Json,
}

impl Shown<'_> {
    fn objects(&self, address: &str) -> impl Iterator<Item = &Json> {
        let address = format!("module.{}.{address}", self.member);
        let modules = self.json["values"]["root_module"]["child_modules"].as_array();
        let resources = modules.into_iter().flatten().filter_map(|m| m["resources"].as_array());
        resources.flatten().filter(move |resource| resource["address"] == address)
    }
}

impl StateView for Shown<'_> {
    fn has_object(&self, address: &str) -> bool {
        self.objects(address).next().is_some()
    }

    fn has_deposed(&self, address: &str) -> bool {
        self.objects(address).any(|object| object.get("deposed_key").is_some())
    }

    fn output(&self, name: &str) -> Option<Json> {
        self.json["values"]["outputs"][format!("{}__{name}", self.member)].get("value").cloned()
    }
}
