//! `apply` and `destroy`.

mod next;
mod result;
mod saved;

use std::collections::BTreeSet;

use anyhow::bail;
use terrace_config::InstanceId;
use terrace_plan_digest::Digest;
use terrace_report::text;
use terrace_review::{
    Applied, Approval, Decision, Mode, PlanStatus, Review, SecondApproval, UnapprovedRoot,
};
use terrace_run::{OnFailure, Options, Part, Run, States};

use crate::args::{Apply, Global};
use crate::plan_file::PlanFile;
use crate::setup::{self, OpenProject};
use crate::{Exit, console, record, requests};

/// What came of an apply.
struct Ended {
    /// Its first plan.
    review: Review,
    applied: Applied,
    /// Why nothing was tried, and how the process then ends.
    refusal: Option<(Exit, String)>,
}

pub(super) fn run(global: &Global, args: &Apply, destroy: bool) -> anyhow::Result<Exit> {
    record::start(global, &args.planning, if destroy { "destroy" } else { "apply" })?;
    if args.planning.json {
        console::reserve_stdout();
    }
    if destroy && args.refresh_only {
        bail!("--refresh-only destroys nothing; use `terrace apply --refresh-only`");
    }
    let out = PlanFile::at(global, args.out.as_deref())?;
    let saved = saved::named_by(global, args, destroy)?;
    if destroy && saved.is_none() && args.root_args.roots.is_empty() && !args.root_args.all {
        bail!("name the roots to destroy, or give --all");
    }
    let digest = match saved::approved_digest(args, saved.as_ref()) {
        Ok(digest) => digest,
        Err(why) => return Ok(result::refuse(args, &why)),
    };

    let mut opened = match &saved {
        Some(saved) => OpenProject::open_for_saved(global, saved)?,
        None => OpenProject::open_for(global, args.root_args.changed)?,
    };
    opened.project.refuse_trial()?;
    let scope = match &saved {
        Some(saved) => {
            opened.tools.select_saved(&mut opened.project, saved)?;
            let part = Part::of(&opened.project, saved, &global.instance)?;
            Scope::of_part(global, args, saved, part, &opened)
        }
        None => Scope::of_flags(global, args, destroy, &mut opened)?,
    };
    scope.feed(global, &mut opened)?;
    let ended = plan_and_apply(global, args, &opened, &scope, saved.as_ref(), digest)?;
    let mut exit = result::report(args, &ended);
    if let Some(file) = &out
        && let Err(error) =
            next::save(global, args, &mut opened, (saved, &scope), (&ended, exit), file)
    {
        record::stop(format!("nothing was saved in {}: {error}", file.word));
        exit = Exit::Error;
    }
    if exit == Exit::Done {
        result::name_other_parts(&opened.project, scope.options.part.as_ref());
    }
    Ok(exit)
}

fn plan_and_apply(
    global: &Global,
    args: &Apply,
    opened: &OpenProject,
    Scope { ids, options }: &Scope,
    saved: Option<&Review>,
    approved: Option<Digest>,
) -> anyhow::Result<Ended> {
    let run = Run::new(&opened.tools, &opened.project, ids, options)?;
    let planned = run.plan()?.with_orphans(opened.orphans.clone());
    let mut review = planned.review().clone();
    if let Some((saved, part)) = saved.zip(options.part.as_ref())
        && !part.is_whole()
    {
        review.digest = saved.digest.clone();
    }
    record::planned(&review);
    if !args.planning.json || global.can_ask() && !args.auto_approve {
        console::out(&match saved {
            Some(_) if ids.is_empty() => {
                "The saved plan has nothing for this apply to do.\n".to_owned()
            }
            Some(_) => text::plan_summary(&review),
            None => text::plan(&review),
        });
    }
    super::plan::print_diagnostics(&review);

    let command = if options.mode == Mode::Destroy { "destroy" } else { "apply" };
    if !args.auto_approve
        && approved.is_none()
        && saved.is_none()
        && let Some(variable) =
            crate::engine_flags::variable_with(&opened.project, ids, command, "auto-approve")
    {
        // One variable, perhaps of a single root, must not approve the changes of all.
        console::warning(format!(
            "-auto-approve in {variable} approves nothing; use --auto-approve"
        ));
    }
    // An error in another part gets a refusal of its own, which says how to do without that plan.
    let is_of_another_part =
        |id: &InstanceId| options.part.iter().any(|it| it.checked.contains(id));
    let approval = Approval {
        saved_plan: saved.is_some(),
        digest: approved,
        automatic: args.auto_approve,
        can_ask: global.can_ask(),
        continue_on_error: args.continue_on_error || review.errors().iter().any(is_of_another_part),
        allow_breaking: args.allow_breaking,
    };
    let digest = &review.digest;
    let deferred = requests::refuse_deferred(&args.planning, &review);
    let refusal = match approval.decide(&review) {
        _ if deferred.is_some() => deferred.map(|why| (Exit::Error, why)),
        Decision::Apply => None,
        Decision::NothingToDo if planned.has_loose_ends() => None,
        Decision::NothingToDo => {
            return Ok(Ended { review, applied: planned.decline(), refusal: None });
        }
        Decision::Ask if is_approved(&review, opened) => None,
        Decision::Ask => Some((Exit::Unapproved, "not approved; nothing was applied".to_owned())),
        Decision::Forbidden(why) => Some((Exit::Error, why.to_string())),
        Decision::WrongDigest => Some((
            Exit::Unapproved,
            format!(
                "nothing was applied: this plan is not the approved one. Its digest is\n  {digest}\n\
                 `terrace plan --out FILE` and `terrace apply FILE` name what differs, and allow \
                 for values that are new in every plan."
            ),
        )),
        Decision::NobodyToAsk => Some((
            Exit::Unapproved,
            format!(
                "there is no terminal to ask at, so nothing was applied; approve this plan with\n  --approve {digest}"
            ),
        )),
    };
    if refusal.is_some() {
        return Ok(Ended { review, applied: planned.decline(), refusal });
    }

    let mut ask = |outside: &[UnapprovedRoot]| {
        opened.progress.hold_back(|| {
            if approval.second() == SecondApproval::Ask {
                console::forget_typing();
            }
            console::out(&text::unapproved(outside));
            match approval.second() {
                SecondApproval::Given => true,
                SecondApproval::Ask => {
                    console::confirm(second_question(outside), &opened.interrupt)
                }
                SecondApproval::Refused => false,
            }
        })
    };
    let applied = match saved {
        Some(saved) => planned.apply_within(saved, &mut ask),
        None => planned.apply(&mut ask),
    };
    Ok(Ended { review, applied, refusal: None })
}

fn is_approved(review: &Review, opened: &OpenProject) -> bool {
    if console::is_redirected() {
        console::err(&text::plan_summary(review));
    }
    let question = match review.mode {
        Mode::Normal => "Apply this plan?",
        Mode::Destroy => "Destroy these objects?",
        Mode::RefreshOnly => "Record this in the states?",
    };
    console::confirm(question, &opened.interrupt)
}

fn second_question(outside: &[UnapprovedRoot]) -> &'static str {
    if outside.iter().all(|root| root.expected) {
        "Apply this plan too?"
    } else {
        "This was not approved. Apply it anyway?"
    }
}

/// What one apply is of.
struct Scope {
    ids: BTreeSet<InstanceId>,
    options: Options,
}

impl Scope {
    /// The roots that the flags select.
    fn of_flags(
        global: &Global,
        args: &Apply,
        destroy: bool,
        opened: &mut OpenProject,
    ) -> anyhow::Result<Self> {
        let ids = opened
            .select(global, &args.root_args)
            .map_err(|error| saved::or_mistyped(error, args))?;
        let mode = match (destroy, args.refresh_only) {
            (true, _) => Mode::Destroy,
            (_, true) => Mode::RefreshOnly,
            _ => Mode::Normal,
        };
        let options = Options {
            mode,
            requests: requests::of(&opened.project, &ids, &args.planning, mode)?,
            edited: opened.edited.clone(),
            engine_args: args.planning.engine_args.clone(),
            whole_slices: args.out.is_some(),
            ..options(global, args)
        };
        Ok(Self { ids, options })
    }

    /// One part of a saved plan.
    fn of_part(
        global: &Global,
        args: &Apply,
        saved: &Review,
        part: Part,
        opened: &OpenProject,
    ) -> Self {
        let ids = part.own.iter().chain(&part.checked);
        let ids = ids.filter(|id| opened.project.instances.contains_key(*id)).cloned().collect();
        // A root with readers is composed with them, so that their previews are as exact as they were.
        let read: BTreeSet<_> = saved.roots.iter().flat_map(|root| &root.depends_on).collect();
        let changing = saved
            .roots
            .iter()
            .filter(|it| it.status == PlanStatus::Changes && !read.contains(&it.id));
        let usual = options(global, args);
        let requests = part.requests(&States::new(&opened.tools, &opened.project, &usual), saved);
        let options = Options {
            mode: saved.mode,
            requests,
            part: Some(part),
            edited: changing.map(|root| root.id.clone()).collect(),
            engine_args: saved.engine_args.clone(),
            // They show whether the changes of a saved plan are in place.
            whole_slices: true,
            ..usual
        };
        Self { ids, options }
    }

    fn feed(&self, global: &Global, opened: &mut OpenProject) -> anyhow::Result<()> {
        let destroys = self.options.mode == Mode::Destroy;
        crate::offers::feed(global, &mut opened.tools, &mut opened.project, &self.ids, destroys)
    }
}

fn options(global: &Global, args: &Apply) -> Options {
    Options {
        on_failure: match (args.fail_fast, args.continue_on_error) {
            (true, _) => OnFailure::Stop,
            (_, true) => OnFailure::Continue,
            _ => OnFailure::FinishWave,
        },
        allow_protected: args.planning.allow_protected,
        will_apply: true,
        allow_breaking: args.allow_breaking,
        ..setup::options(global)
    }
}
