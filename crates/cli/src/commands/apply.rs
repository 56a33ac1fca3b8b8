//! `apply` and `destroy`.

use std::path::Path;

use anyhow::{anyhow, bail};
use terrace_plan_digest::Digest;
use terrace_report::{json, text};
use terrace_run::{
    Applied, Interrupt, Mode, OnFailure, Options, Outside, Review, RootReview, Run, Stop,
};

use crate::args::{Apply, Global};
use crate::setup::{self, Bench};
use crate::{Exit, console, record};

/// Why nothing is applied, and how the process then ends.
type Refusal = (Exit, String);

pub(super) fn run(global: &Global, args: &Apply, destroy: bool) -> anyhow::Result<Exit> {
    record::start(global, &args.planning, if destroy { "destroy" } else { "apply" })?;
    if args.planning.json {
        console::reserve_stdout();
    }
    let saved = saved_plan(global, args, destroy)?;
    if destroy && saved.is_none() && args.picks.roots.is_empty() && !args.picks.all {
        bail!("name the roots to destroy, or give --all");
    }
    let approved = match approved_digest(args, saved.as_ref()) {
        Ok(approved) => approved,
        Err(why) => return Ok(refuse(args, &why)),
    };

    let options = options(global, args, destroy, saved.as_ref());
    let mut bench = Bench::open_for(global, args.picks.changed || saved.is_some())?;
    let ids = match &saved {
        Some(saved) => bench.tools.select_saved(&mut bench.project, saved)?,
        None => bench.select(global, &args.picks).map_err(|error| or_saved_plan(error, args))?,
    };
    let destroys = options.mode == Mode::Destroy;
    crate::offers::feed(global, &mut bench.tools, &mut bench.project, &ids, destroys)?;
    let run = Run::new(&bench.tools, &bench.project, &ids, &options)?;
    let planned = run.plan()?.with_orphans(bench.orphans.clone());
    let review = planned.review().clone();
    record::planned(&review);
    if !args.planning.json || global.can_ask() && !args.auto_approve {
        let render = if saved.is_some() { text::plan_summary } else { text::plan };
        console::out(&render(&review));
    }
    super::plan::print_diagnostics(&review);

    let refusal = if let Some(why) = obstacle(args, &review) {
        Some((Exit::Error, why))
    } else if saved.is_some() || args.auto_approve || approved.as_ref() == Some(&review.digest) {
        None
    } else if approved.is_some() {
        let why = format!(
            "nothing was applied: this plan is not the approved one. Its digest is\n  {}",
            review.digest
        );
        Some((Exit::Unapproved, why))
    } else if review.has_changes() {
        ask_for_approval(global, &review, &bench.interrupt)
    } else if review.roots.iter().any(|root| !root.offers.pins.is_empty()) {
        // There is nothing to approve, but there are receipts to record.
        None
    } else {
        return Ok(report(args, &review, &planned.decline(), None));
    };
    if refusal.is_some() {
        return Ok(report(args, &review, &planned.decline(), refusal));
    }

    let mut ask = |outside: &[Outside]| {
        console::out(&text::unapproved(outside));
        let question = "This was not approved. Apply it anyway?";
        // A saved plan or a digest is a limit that someone else set, which no flag here lifts.
        args.auto_approve && saved.is_none()
            || global.can_ask() && console::confirm(question, &bench.interrupt)
    };
    let applied = match &saved {
        Some(saved) => planned.apply_within(saved, &mut ask),
        None => planned.apply(&mut ask),
    };
    Ok(report(args, &review, &applied, None))
}

/// The digest of `--approve`, or why it can approve nothing.
fn approved_digest(args: &Apply, saved: Option<&Review>) -> Result<Option<Digest>, String> {
    let approved = args.approve.as_deref().map(str::parse::<Digest>).transpose();
    match (approved.map_err(|error| format!("--approve: {error}"))?, saved) {
        (Some(approved), Some(saved)) if saved.digest != approved => Err(format!(
            "the saved plan is not the approved one. Its digest is\n  {}",
            saved.digest
        )),
        (approved, _) => Ok(approved),
    }
}

/// What forbids the apply, whoever approves it.
fn obstacle(args: &Apply, review: &Review) -> Option<String> {
    let failure = review.failure().filter(|_| !args.continue_on_error);
    let breaks = terrace_run::OfferReview::refuse_breaks(review).err();
    let breaks = breaks.filter(|_| !args.allow_breaking);
    failure.map(|why| why.to_string()).or(breaks.map(|why| why.to_string()))
}

fn ask_for_approval(global: &Global, review: &Review, interrupt: &Interrupt) -> Option<Refusal> {
    let question =
        if review.mode == Mode::Destroy { "Destroy these objects?" } else { "Apply this plan?" };
    if global.can_ask() && console::is_redirected() {
        console::err(&text::plan_summary(review));
    }
    let why = if !global.can_ask() {
        format!(
            "there is no terminal to ask at, so nothing was applied; approve this plan with\n  --approve {}",
            review.digest
        )
    } else if console::confirm(question, interrupt) {
        return None;
    } else {
        "not approved; nothing was applied".to_owned()
    };
    Some((Exit::Unapproved, why))
}

/// A mistyped name of a saved plan is looked for among the roots.
fn or_saved_plan(error: anyhow::Error, args: &Apply) -> anyhow::Error {
    let is_unknown = matches!(
        error.downcast_ref(),
        Some(terrace_run::Error::Config(terrace_config::Error::UnknownRoot { .. }))
    );
    match &args.picks.roots[..] {
        [name] if is_unknown && Path::new(name).extension().is_some() => {
            anyhow!("there is no saved plan `{name}`, and {error}")
        }
        _ => error,
    }
}

/// The saved plan that the only argument names, if it does.
fn saved_plan(global: &Global, args: &Apply, destroy: bool) -> anyhow::Result<Option<Review>> {
    let (cwd, names) = (setup::cwd(global)?, &args.picks.roots);
    let Some(name) = names.iter().find(|name| cwd.join(name).is_file()) else { return Ok(None) };
    if names.len() > 1 {
        bail!("{name} is a file, and a saved plan takes no roots; give those to `terrace plan`");
    }
    let saved = super::show::read(global, name.as_ref())?;
    saved
        .check_digest(setup::key().as_ref())
        .map_err(|error| anyhow!("cannot use {name}: {error}"))?;
    let picks = &args.picks;
    if picks.include_dependents
        || picks.include_dependencies
        || picks.changed
        || !picks.exclude.is_empty()
        || !args.planning.engine_args.is_empty()
    {
        bail!(
            "a saved plan fixes the roots and the engine's arguments; give those to `terrace plan`"
        );
    }
    let wanted = |root: &&RootReview| {
        let name =
            root.id.as_str().strip_prefix(&root.path).and_then(|rest| rest.strip_prefix('@'));
        name.is_none_or(|name| {
            global.instance.is_empty() || global.instance.iter().any(|given| given == name)
        })
    };
    if let Some(root) = saved.roots.iter().find(|root| !wanted(root)) {
        bail!(
            "{name} also has {}, and a saved plan is applied whole; give --instance to `terrace plan`",
            root.id
        );
    }
    match saved.mode {
        Mode::RefreshOnly => bail!("{name} is a refresh-only plan, which is only for reading"),
        Mode::Normal if destroy => {
            bail!("{name} is not a plan to destroy; make one with `terrace plan --destroy`")
        }
        _ => Ok(Some(saved)),
    }
}

fn options(global: &Global, args: &Apply, destroy: bool, saved: Option<&Review>) -> Options {
    let mode = if destroy { Mode::Destroy } else { Mode::Normal };
    Options {
        mode: saved.map_or(mode, |saved| saved.mode),
        engine_args: saved.map_or(&args.planning.engine_args, |saved| &saved.engine_args).clone(),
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

/// Refuses an approval before anything is planned.
fn refuse(args: &Apply, why: &str) -> Exit {
    record::stop(why);
    if args.planning.json {
        console::json(&json::failure(why));
    }
    Exit::Unapproved
}

fn report(args: &Apply, review: &Review, applied: &Applied, refusal: Option<Refusal>) -> Exit {
    record::applied(applied);
    if args.planning.json {
        console::json(&json::applied(
            review,
            applied,
            refusal.as_ref().map(|(_, why)| why.as_str()),
        ));
    }
    if let Some((exit, why)) = refusal {
        record::stop(why);
        return exit;
    }
    // Those of the first plan are on the screen already.
    let planned_errors = review.errors();
    let fresh = applied.roots.iter().filter(|root| !planned_errors.contains(&root.id));
    console::err(&text::diagnostics(
        fresh.flat_map(|root| root.diagnostics.iter().map(|found| (&root.id, found))),
    ));
    for root in &applied.roots {
        root.unsaved.iter().for_each(|why| console::error(format!("{}: {why}", root.id)));
    }
    if !args.planning.json && (review.has_changes() || !applied.is_ok()) {
        console::prose(&text::applied(applied));
    }
    match &applied.stop {
        Some(Stop::Unapproved(outside)) => {
            let ids: Vec<_> = outside.iter().map(|outside| &outside.root.id).collect();
            record::stop(format!(
                "stopped before {}; plan again, and have the new plan approved",
                text::few(&ids)
            ));
            Exit::Unapproved
        }
        Some(Stop::Error(error)) => {
            record::stop(error);
            Exit::Error
        }
        None if applied.is_ok() => Exit::Done,
        None => {
            if applied.roots.iter().all(|root| root.unsaved.is_none() && !root.unconfirmed) {
                console::err("What was done is saved, so the next run plans only the rest.\n");
            }
            Exit::Error
        }
    }
}
