//! Reads `fixtures/plans`.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use terrace_plan_slice::{Member, Plan, SharedProvider, Slice, split_text};

pub(crate) const ENGINES: [&str; 2] = ["tofu", "terraform"];

pub(crate) fn read(scenario: &str, engine: &str, file: &str) -> String {
    let path =
        format!("{}/../../fixtures/plans/{scenario}/{engine}/{file}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub(crate) fn plan(scenario: &str, engine: &str, name: &str) -> Plan {
    Plan::parse(read(scenario, engine, &format!("{name}.json")).as_bytes()).unwrap()
}

/// The members of a scenario, with what its generated root took out of them.
pub(crate) fn members(scenario: &str, engine: &str) -> Vec<Member> {
    let plan = plan(scenario, engine, "plan").into_whole();
    let shared =
        |outer: &str, inner: &str| SharedProvider { outer: outer.into(), inner: inner.into() };
    let calls = plan.json()["configuration"]["root_module"]["module_calls"].as_object().unwrap();
    let member = |name: &String| {
        let mut member = Member { name: name.clone(), ..Member::default() };
        match (scenario, name.as_str()) {
            ("changes", "net") => member.variables.extend([("size".to_owned(), json!(2))]),
            ("changes", "shared") => {
                member.providers =
                    vec![shared("tls.terrace_0", "tls"), shared("tls.terrace_1", "tls.east")];
            }
            ("secrets", "up") => {
                member.providers = vec![shared("tls.terrace_0", "tls")];
                let password = &plan.json()["variables"]["terrace_up_password"]["value"];
                member.variables.insert("password".into(), password.clone());
                member
                    .variables
                    .insert("unused".into(), json!({"canary-as-a-key": "canary-in-a-default"}));
            }
            _ => {}
        }
        member
    };
    calls.keys().map(member).collect()
}

pub(crate) fn slices(scenario: &str, engine: &str, name: &str) -> BTreeMap<String, Slice> {
    let sliced = plan(scenario, engine, name).into_slices(&members(scenario, engine)).unwrap();
    assert_eq!(sliced.warnings, [""; 0]);
    sliced.slices
}

pub(crate) fn texts(text: &str, slices: &BTreeMap<String, Slice>) -> BTreeMap<String, String> {
    split_text(text, &slices.iter().map(|(name, slice)| (name.as_str(), slice)).collect::<Vec<_>>())
}

/// A plan with these fields, as if made for a root by itself.
pub(crate) fn slice(mut fields: Json) -> Slice {
    fields["format_version"] = "1.2".into();
    Plan::parse(fields.to_string().as_bytes()).unwrap().into_whole()
}

/// Runs `check` with snapshots blind to what differs between recordings.
pub(crate) fn filtered(check: impl FnOnce()) {
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[uuid]");
    settings.add_filter(r#""\d{15,19}""#, r#""[id]""#);
    settings.add_filter(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "[time]");
    settings.set_omit_expression(true);
    settings.bind(check);
}
