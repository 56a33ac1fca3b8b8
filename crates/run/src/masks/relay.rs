//! An apply's events, on their way to the observer.

use std::sync::Once;

use terrace_apply_output::{Event as EngineEvent, Operation};
use terrace_config::secrecy::Level;
use terrace_review::Event;

use super::{Mask, secret_outputs};
use crate::schedule::RootIndex;
use crate::{Listener, MemberPlan, Run};

/// Passes an apply's events on to the observer, masked.
pub(crate) struct Relay<'a> {
    run: &'a Run<'a>,
    members: &'a [RootIndex],
    masks: &'a [Mask],
    /// For each member, whether another before it makes a secret in this very apply, which cannot
    /// be recognised yet.
    gets_new_secrets: Vec<bool>,
    /// Called when the first operation starts.
    on_operation: (Once, &'a dyn Fn()),
}

impl<'a> Relay<'a> {
    pub(crate) fn new(
        run: &'a Run<'a>,
        members: &'a [RootIndex],
        plans: &[&MemberPlan],
        masks: &'a [Mask],
        on_operation: &'a dyn Fn(),
    ) -> Self {
        let makes_one =
            |plan: &MemberPlan| secret_outputs(&plan.slice).any(|it| it.unknown != false);
        let makers = members.iter().zip(plans).filter(|(_, plan)| makes_one(plan));
        let makers: Vec<_> = makers.map(|(root, _)| root).collect();
        let gets_one =
            |root: &RootIndex| makers.iter().any(|it| run.roots[*root].upstream.contains(it));
        let gets_new_secrets = members.iter().map(gets_one).collect();
        Self { run, members, masks, gets_new_secrets, on_operation: (Once::new(), on_operation) }
    }
}

impl Listener for Relay<'_> {
    fn hear(&self, member: usize, event: &EngineEvent) {
        let (address, message) = match event {
            EngineEvent::Started { address, action } => (address, verbs(action).0.to_owned()),
            EngineEvent::Completed { address, action, .. } => (address, verbs(action).1.to_owned()),
            EngineEvent::Errored { address, .. } => (address, "failed".to_owned()),
            EngineEvent::Provisioner { address, .. } if self.gets_new_secrets[member] => {
                (address, "(output hidden: it could hold a new sensitive value)".to_owned())
            }
            // The engine does the same for a provisioner that is given a marked value.
            EngineEvent::Provisioner { address, .. }
                if self.masks[member].given_to_provisioners(address) == Level::Unmarked =>
            {
                (address, "(output hidden: the provisioner is given a sensitive value)".to_owned())
            }
            EngineEvent::Provisioner { address, line } => (address, format!("| {line}")),
            _ => return,
        };
        self.on_operation.0.call_once(self.on_operation.1);
        let secrets = &self.masks[member].secrets;
        self.run.tools.events().emit(Event::Resource {
            root: self.run.id(self.members[member]).clone(),
            address: secrets.mask(address),
            message: secrets.mask(&message),
        });
    }

    fn holds_secret(&self, member: usize, text: &str) -> bool {
        self.masks[member].secrets.mask(text) != text
    }
}

fn verbs(action: &Operation) -> (&'static str, &'static str) {
    match action {
        Operation::Create => ("creating", "created"),
        Operation::Update => ("changing", "changed"),
        Operation::Delete => ("destroying", "destroyed"),
        Operation::Read => ("reading", "read"),
        _ => ("running", "done"),
    }
}
