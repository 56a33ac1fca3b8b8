//! What to hide in each root's plan and messages.
//!
//! | Module | Finds |
//! |---|---|
//! | `upstream` | Which outputs of the roots before it are secret, and their values |
//! | `stored` | What its state says that it read and marked when it was last applied |
//! | `given` | The secrets in its own variables, settings and data sources |
//! | `generated` | What a unit's generated files make of a dependency's secret |

mod generated;
mod given;
mod relay;
mod stored;
mod upstream;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;
use terrace_address::InstanceAddress;
use terrace_apply_output::Diagnostic;
use terrace_config::Instance;
use terrace_config::secrecy::{Level, Secrecy, Trace};
use terrace_plan_slice::{DeclaredBlock, PlannedOutput, References, SecretParts, Secrets, Slice};

pub(crate) use self::relay::Relay;
pub(crate) use self::stored::locations_read;
pub(crate) use self::upstream::Upstream;
use crate::pool::acquire;
use crate::schedule::RootIndex;
use crate::states::StateKey;
use crate::{MemberPlan, Run, units};

/// Gives the newest plan of each root that has one.
pub(crate) type Plans<'a> = &'a (dyn Fn(RootIndex) -> Option<&'a MemberPlan> + Sync);

/// Works out each root's [`Mask`], once the run's states are read.
#[derive(Default)]
pub(crate) struct Masks {
    upstream: OnceLock<Upstream>,
    /// One searcher for each set of values, however many roots have that set.
    shared: Mutex<HashMap<BTreeSet<String>, Secrets>>,
}

/// Everything to hide for one root.
#[derive(Clone)]
pub(crate) struct Mask {
    pub(crate) secrets: Arc<Secrets>,
    messages: Arc<SecretMessages>,
}

/// Where an engine's messages can quote a value that is computed from a secret.
struct SecretMessages {
    /// The blocks whose provisioners are given one.
    provisioners: BTreeMap<String, Level>,
    /// The lines of the conditions whose `error_message` holds one, each after its file.
    conditions: Vec<(String, RangeInclusive<usize>)>,
    /// Whether the root uses any that the engine does not mark.
    anywhere: bool,
}

impl Masks {
    /// The mask of a root, from its inputs and from the states and plans of it and its upstream.
    pub(crate) fn of(
        &self,
        run: &Run<'_>,
        root: RootIndex,
        instance: &Instance,
        plans: Plans<'_>,
    ) -> Mask {
        let selected = || run.roots.values().iter().map(|root| &root.instance.id);
        let upstream = self.upstream.get_or_init(|| Upstream::of(&run.states, selected()));
        let plan = plans(root).map(|plan| &plan.slice);
        let mut sources = upstream.sources(&run.states, instance);
        plan.iter().for_each(|plan| stored::add_planned_marks(plan, &mut sources.stored));
        let planned = || {
            let outputs = |&other: &RootIndex| {
                let id = run.id(other);
                Some((id.clone(), units::of_plan(run, id, plans(other)?)))
            };
            run.roots[root].upstream.iter().filter_map(outputs).collect()
        };
        let trace = upstream.trace_of(&run.states, (instance, &sources), &planned, plan);

        let mut inherited = upstream.values_before(&run.states, &instance.id);
        for &other in &run.roots[root].upstream {
            let planned = plans(other).into_iter().flat_map(|plan| secret_outputs(&plan.slice));
            inherited.extend(planned.map(|output| output.value));
        }
        for other in run.roots[root].upstream.iter().chain([&root]) {
            let states = run.roots[*other].uses.iter();
            inherited.extend(states.flat_map(|state| run.states.secret_outputs(state)));
        }
        let results = plan.map(stored::data_sources).unwrap_or_default();
        inherited.extend(given::sensitive_outputs_read(&results, &sources));
        let mut own = given::marked_variables(instance, plan);
        own.extend(run.states.secret_outputs(&StateKey::Own(instance.id.clone())));
        own.extend(plan.into_iter().flat_map(secret_outputs).map(|output| output.value));

        let past = stored::OldValueSources::of(&run.states, upstream, instance, &sources);
        let mut secrets = Secrets::default();
        secrets.include(&self.shared(&inherited));
        secrets.include_for_old_values(&self.shared(&past.secrets));
        secrets.include_for_old_values(upstream.all_secrets());
        own.iter().for_each(|value| secrets.add(value));
        given::add_to(&mut secrets, instance, &results, &sources);
        secrets.follow(references(&trace, past.references), plan);
        let messages = Arc::new(SecretMessages::of(trace));
        Mask { secrets: Arc::new(secrets), messages }
    }

    fn shared(&self, values: &[Value]) -> Secrets {
        let key = values.iter().map(Value::to_string).collect();
        acquire(&self.shared).entry(key).or_insert_with(|| secrets_of(values)).clone()
    }
}

impl Mask {
    pub(crate) fn diagnostic(&self, diagnostic: &Diagnostic) -> Diagnostic {
        // Only a message about the configuration can quote a value that was computed there.
        let mask = |text: &str| match diagnostic.file {
            Some(_) if self.messages.anywhere => self.secrets.mask_with_hashes(text),
            _ => self.secrets.mask(text),
        };
        Diagnostic {
            summary: mask(&diagnostic.summary),
            detail: self.withheld(diagnostic).unwrap_or_else(|| mask(&diagnostic.detail)),
            address: diagnostic.address.as_deref().map(|address| self.secrets.mask(address)),
            ..diagnostic.clone()
        }
    }

    /// What stands for a detail that is computed from a secret, and cannot be masked in parts.
    fn withheld(&self, diagnostic: &Diagnostic) -> Option<String> {
        let is_here = |(file, lines): &(String, RangeInclusive<usize>)| {
            diagnostic.file.as_ref() == Some(file)
                && diagnostic.line.is_some_and(|line| lines.contains(&line))
        };
        if self.messages.conditions.iter().any(is_here) {
            return Some(
                "Its message is hidden, since `error_message` uses a sensitive value. Take that \
                 out of it, or wrap it in nonsensitive()."
                    .to_owned(),
            );
        }
        let address = diagnostic.address.as_deref()?;
        if !diagnostic.summary.contains("provisioner")
            || self.given_to_provisioners(address) == Level::Plain
        {
            return None;
        }
        let status = diagnostic.detail.rsplit_once("': exit status ").map(|(_, rest)| {
            let digits: String = rest.chars().take_while(char::is_ascii_digit).take(3).collect();
            format!("It exited with {digits}. ")
        });
        Some(
            status.unwrap_or_default()
                + "Its command and output are hidden, since it is given a sensitive value.",
        )
    }

    /// How secret the settings of an object's provisioners are.
    fn given_to_provisioners(&self, address: &str) -> Level {
        let block = block_of(address).and_then(|block| self.messages.provisioners.get(&block));
        block.copied().unwrap_or_default()
    }
}

impl SecretMessages {
    fn of(trace: Trace) -> Self {
        let levels = trace.blocks.into_iter().map(|(address, block)| (address, block.provisioners));
        Self {
            provisioners: levels.filter(|(_, level)| *level != Level::Plain).collect(),
            conditions: trace.secret_messages,
            anywhere: trace.has_unmarked,
        }
    }
}

/// Adds what a root's configuration says to what its state does.
fn references(trace: &Trace, mut references: References) -> References {
    for (address, block) in &trace.blocks {
        let declared = DeclaredBlock {
            has_secret_keys: block.keys == Level::Unmarked,
            parts: unmarked_parts(&block.attributes),
            arguments: block.arguments.clone(),
            literals: block.literals.clone(),
        };
        references.blocks.insert(address.clone(), declared);
    }
    let outputs = trace.outputs.iter();
    references.outputs = outputs.map(|(name, it)| (name.clone(), unmarked_parts(it))).collect();
    references
}

/// The parts of a value that terrace has to hide, since the engine does not.
fn unmarked_parts(secrecy: &Secrecy) -> SecretParts {
    let each = |part: &Option<Box<Secrecy>>| part.as_deref().map(|it| Box::new(unmarked_parts(it)));
    let named = secrecy.named.iter().map(|(name, part)| (name.clone(), unmarked_parts(part)));
    let all = secrecy.level == Level::Unmarked;
    SecretParts {
        all,
        copies: secrecy.copies,
        keys: secrecy.keys == Level::Unmarked,
        // What is made from another root's secret is bound, whatever else goes into it.
        is_fetched: secrecy.is_fetched && !all,
        named: named.collect(),
        attributes: each(&secrecy.attributes),
        elements: each(&secrecy.elements),
    }
}

/// The address of the block that declares an object.
fn block_of(address: &str) -> Option<String> {
    Some(address.parse::<InstanceAddress>().ok()?.resource.without_keys().to_string())
}

fn secret_outputs(slice: &Slice) -> impl Iterator<Item = PlannedOutput> {
    slice.planned_outputs().into_values().filter(|output| output.sensitive)
}

fn secrets_of(values: &[Value]) -> Secrets {
    let mut secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}
