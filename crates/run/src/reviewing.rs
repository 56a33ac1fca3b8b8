//! Turns a round's verdicts into what people see.

use terrace_apply_output::Diagnostic;
use terrace_config::InstanceId;
use terrace_plan_digest::conceal;

use crate::calls::caution;
use crate::pool::{self, hold};
use crate::round::{Round, Verdict};
use crate::run::Use;
use crate::secrets::masked;
use crate::{Cause, Mode, PlanStatus, RootReview};

impl Round<'_> {
    /// The review of each of `picked`, in the same order.
    pub(crate) fn review(&self, picked: &[usize]) -> Vec<RootReview> {
        picked
            .iter()
            .for_each(|&at| self.run.learn_outputs(at, self.plan_of(at).map(|plan| &plan.slice)));
        let waves = self.waves();
        let deleted: Vec<_> = (0..waves.len()).map(|at| self.deleted_ids(at)).collect();
        pool::map(picked, self.run.options.jobs, |&at| self.review_one(at, &waves, &deleted))
    }

    fn review_one(
        &self,
        at: usize,
        waves: &[usize],
        deleted: &[Vec<(String, String)>],
    ) -> RootReview {
        let (run, selected, wave) = (self.run, &self.run.selection[at], waves[at]);
        let plan = self.plan_of(at);
        let secrets = run.learn_mask(at, plan.map(|plan| &plan.slice));
        let (status, reason, mut diagnostics) = match self.verdict(at) {
            Some(Verdict::Planned { plan, .. }) if !self.refusal(at).is_empty() => {
                (PlanStatus::Error, None, [self.refusal(at), &plan.warnings].concat())
            }
            Some(Verdict::Planned { plan, .. }) => {
                let status = match (run.is_changed(at, plan), run.options.mode) {
                    (false, _) => PlanStatus::NoChanges,
                    (true, Mode::Normal) if !plan.slice.has_work() => PlanStatus::NoChanges,
                    (true, Mode::Normal) if wave > 1 => PlanStatus::Preview,
                    (true, _) => PlanStatus::Changes,
                };
                (status, None, plan.warnings.clone())
            }
            Some(Verdict::Deferred { reason, diagnostics }) => {
                let mut diagnostics = diagnostics.clone();
                diagnostics.extend(lasting_mistake(&diagnostics));
                (PlanStatus::Deferred, Some(reason.clone()), diagnostics)
            }
            Some(Verdict::Failed(errors)) => {
                (PlanStatus::Error, None, self.with_missing_states(at, errors))
            }
            None => (PlanStatus::Deferred, Some("it was not planned".to_owned()), Vec::new()),
        };
        diagnostics.extend(self.dangling_ids(at, deleted));
        diagnostics.extend(self.vanishing_outputs(at, waves));

        let mut basis = crate::basis(selected.instance, run.options, run.engine(at).ok(), plan);
        basis.inputs.extend(run.offer_inputs(at));
        basis.inputs.extend(run.unseen_inputs(at));
        let offers = run.review_offers(at, plan, &mut diagnostics);

        let mut alone: Vec<_> = selected.assessment.alone.iter().map(ToString::to_string).collect();
        alone.extend(hold(&self.demoted).get(&at).cloned());
        let changed_outputs = plan.map(|plan| plan.slice.changed_outputs()).unwrap_or_default();
        let key = run.options.key.as_ref();
        RootReview {
            id: selected.id().clone(),
            path: selected.instance.path.clone(),
            status,
            wave,
            new: match plan.filter(|_| selected.is_stateless()) {
                Some(plan) => {
                    let mut entries =
                        plan.slice.json()["resource_changes"].as_array().into_iter().flatten();
                    plan.slice.has_work()
                        && entries.all(|entry| entry["change"]["before"].is_null())
                }
                None => status != PlanStatus::Error && selected.is_unborn(),
            },
            depends_on: run.project.depends_on(selected.id()).into_iter().collect(),
            alone_because: (!alone.is_empty()).then(|| secrets.mask(&alone.join("; "))),
            reason,
            causes: self
                .causes(at)
                .into_iter()
                .map(|(root, output)| Cause { root, output })
                .collect(),
            unselected_readers: if changed_outputs.is_empty() {
                Vec::new()
            } else {
                run.unselected_readers(selected.id(), Some(&changed_outputs))
            },
            diagnostics: diagnostics
                .iter()
                .map(|diagnostic| masked(&secrets, diagnostic))
                .collect(),
            text: plan.map(|plan| secrets.mask(&plan.text)).unwrap_or_default(),
            slice: plan.map(|plan| plan.slice.redacted(&secrets, &|value| conceal(key, value))),
            basis,
            offers,
        }
    }

    /// The engine does not say which state it failed to find.
    fn with_missing_states(&self, at: usize, errors: &[Diagnostic]) -> Vec<Diagnostic> {
        let mut errors = errors.to_vec();
        let absent = |state: &&Use| {
            self.run.store_of(state).is_some_and(|store| hold(store).seen.mark.is_none())
        };
        let name = |state: &Use| match state {
            Use::Selected(other) => self.run.selection[*other].id().to_string(),
            Use::Watched(location) => location.to_string(),
        };
        let missing: Vec<_> = self.run.selection[at].uses.iter().filter(absent).map(name).collect();
        let about_a_read =
            |error: &Diagnostic| error.error && error.summary.contains("remote state");
        // OpenTofu reports it twice, the first time without a place.
        if errors.iter().any(|error| about_a_read(error) && error.file.is_some()) {
            errors.retain(|error| {
                !about_a_read(error) || error.file.is_some() || !error.detail.is_empty()
            });
        }
        let error = errors.iter_mut().find(|error| about_a_read(error));
        if let Some(error) = error.filter(|_| !missing.is_empty()) {
            error.detail += &format!(
                "\nNo state was found for {}. Apply what writes it first; --include-dependencies selects roots of this repository.",
                missing.join(", ")
            );
        }
        errors
    }

    /// A read of what was last applied orders nothing, so its state may be destroyed first.
    fn vanishing_outputs(&self, at: usize, waves: &[usize]) -> Vec<Diagnostic> {
        let (run, selected) = (self.run, &self.run.selection[at]);
        if run.options.mode != Mode::Destroy || !self.is_changed(at) {
            return Vec::new();
        }
        let goes_first = |id: &&InstanceId| {
            run.position(id).is_some_and(|other| waves[other] < waves[at] && self.is_changed(other))
        };
        let warning = |gone: &InstanceId| {
            let id = selected.id();
            let message = format!(
                "{gone} is destroyed before {id}, which reads its last applied outputs\n\
                 Unless that read has `defaults`, {id} may then fail to plan. Add them first."
            );
            caution(message)
        };
        crate::states::last_applied(selected.instance)
            .into_iter()
            .filter(goes_first)
            .map(warning)
            .collect()
    }

    /// The address and id of each object that an instance's plan deletes.
    fn deleted_ids(&self, at: usize) -> Vec<(String, String)> {
        let plan = self.plan_of(at).filter(|_| self.run.options.mode == Mode::Normal);
        let changes = plan.map(|plan| plan.slice.changes()).unwrap_or_default();
        let gone = changes.iter().filter(|change| {
            change.managed && (change.action.deletes() || change.action.replaces())
        });
        gone.filter_map(|change| {
            Some((change.address.to_owned(), change.before.get("id")?.as_str()?.to_owned()))
        })
        .collect()
    }

    /// A provider may refuse to delete an object that a descendant still uses.
    fn dangling_ids(&self, at: usize, deleted: &[Vec<(String, String)>]) -> Vec<Diagnostic> {
        let selected = &self.run.selection[at];
        let Some(state) = selected
            .state()
            .filter(|_| selected.ancestors.iter().any(|&other| !deleted[other].is_empty()))
        else {
            return Vec::new();
        };
        let mut state = (*state).clone();
        state.retain_resources(&mut |resource| resource.mode == terrace_address::Mode::Managed);
        state.set_outputs(Default::default());
        let text = String::from_utf8_lossy(&state.to_bytes()).into_owned();
        let objects = selected
            .ancestors
            .iter()
            .flat_map(|&other| deleted[other].iter().map(move |object| (other, object)));
        let held =
            objects.filter(|(_, (_, id))| !id.is_empty() && text.contains(&format!("\"{id}\"")));
        let warning = |(other, (address, _)): (usize, &(String, String))| {
            let (upstream, id) = (self.run.selection[other].id(), selected.id());
            let message = format!(
                "{upstream} deletes {address}, whose id is in the state of {id}\n\
                 If it cannot be deleted while in use, first apply a change to {id} that stops using it."
            );
            caution(message)
        };
        held.map(warning).collect()
    }
}

/// A root with a changed ancestor is deferred whatever its error, though no value cures these.
fn lasting_mistake(errors: &[Diagnostic]) -> Option<Diagnostic> {
    const MISTAKES: [&str; 6] = [
        "Call to unknown function",
        "Invalid data source",
        "Invalid resource type",
        "Reference to undeclared",
        "Unsupported argument",
        "Unsupported block type",
    ];
    let is_mistake = |found: &&Diagnostic| {
        found.error && MISTAKES.iter().any(|start| found.summary.starts_with(start))
    };
    let mistake = errors.iter().find(is_mistake)?;
    let message = format!(
        "it is deferred, but no apply upstream will put this right: {}\n\
         Fix it first, or the apply will stop at this root.",
        mistake.summary
    );
    Some(Diagnostic { file: mistake.file.clone(), line: mistake.line, ..caution(message) })
}
