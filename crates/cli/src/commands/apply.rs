//! `apply` and `destroy`.

use std::collections::BTreeSet;

use anyhow::{anyhow, bail};
use terrace_config::InstanceId;
use terrace_plan_digest::Digest;
use terrace_report::{json, text};
use terrace_run::{Applied, Mode, OnFailure, Options, Outside, Review, RootReview, Run, Stop};

use crate::args::{Apply, Global};
use crate::setup::{self, Bench};
use crate::{Exit, console, record};

pub(super) fn run(global: &Global, args: &Apply, destroy: bool) -> anyhow::Result<Exit> {
    record::start(global, &args.recording, if destroy { "destroy" } else { "apply" }, args.json)?;
    let saved = saved_plan(global, args, destroy)?;
    if destroy && saved.is_none() && args.picks.roots.is_empty() && !args.picks.all {
        bail!("name the roots to destroy, or give --all");
    }
    let approved = match args.approve.as_deref().map(str::parse::<Digest>).transpose() {
        Ok(approved) => approved,
        Err(error) => return Ok(refuse(args, &format!("--approve: {error}"))),
    };
    if let (Some(saved), Some(approved)) = (&saved, &approved)
        && saved.digest != *approved
    {
        return Ok(refuse(
            args,
            &format!("the saved plan has the digest {}, not the approved one", saved.digest),
        ));
    }

    let options = options(global, args, destroy, saved.as_ref());
    let mut bench = Bench::open_for(global, args.picks.changed || saved.is_some())?;
    let ids = match &saved {
        Some(saved) => ids_in(&mut bench, saved)?,
        None => bench.select(global, &args.picks)?,
    };
    crate::offers::feed(
        global,
        &mut bench.tools,
        &mut bench.project,
        &ids,
        options.mode == Mode::Destroy,
    )?;
    let run = Run::new(&bench.tools, &bench.project, &ids, &options)?;
    let planned = run.plan()?.with_orphans(bench.orphans.clone());
    let review = planned.review().clone();
    record::planned(&review);
    // With --json, standard output holds the document alone.
    let show = if args.json { console::err } else { console::out };
    let interactive = global.input && console::can_ask();
    if !args.json || interactive && !args.auto_approve {
        show(&if saved.is_some() { text::plan_summary(&review) } else { text::plan(&review) });
    }
    super::plan::print_diagnostics(&review);

    let refusal = if let Some(error) = review.failure().filter(|_| !args.continue_on_error) {
        Some((Exit::Error, error.to_string()))
    } else if let (Err(breaks), false) =
        (terrace_run::OfferReview::refuse_breaks(&review), args.allow_breaking)
    {
        Some((Exit::Error, breaks.to_string()))
    } else if saved.is_some() || args.auto_approve || approved.as_ref() == Some(&review.digest) {
        None
    } else if approved.is_some() {
        Some((
            Exit::Unapproved,
            format!(
                "the plan has the digest {}, not the approved one; nothing was applied",
                review.digest
            ),
        ))
    } else if !review.has_changes() && review.roots.iter().any(|root| !root.offers.pins.is_empty())
    {
        // There is nothing to approve, but there are receipts to record.
        None
    } else if !review.has_changes() {
        return Ok(report(args, &review, &planned.decline(), None));
    } else if interactive {
        let question = if destroy { "Destroy these objects?" } else { "Apply this plan?" };
        (!console::confirm(question, &bench.interrupt))
            .then(|| (Exit::Unapproved, "not approved; nothing was applied".to_owned()))
    } else {
        let hint = format!(
            "there is no terminal to ask at, so nothing was applied; approve this plan with\n  --approve {}",
            review.digest
        );
        Some((Exit::Unapproved, hint))
    };
    if refusal.is_some() {
        return Ok(report(args, &review, &planned.decline(), refusal));
    }

    let mut ask = |outside: &[Outside]| {
        show(&text::unapproved(outside));
        // A saved plan or a digest is a limit that someone else set, which no flag here lifts.
        args.auto_approve && saved.is_none()
            || interactive && console::confirm("Apply this too?", &bench.interrupt)
    };
    let applied = match &saved {
        Some(saved) => planned.apply_within(saved, &mut ask),
        None => planned.apply(&mut ask),
    };
    Ok(report(args, &review, &applied, None))
}

/// The saved plan that the only argument names, if it does.
fn saved_plan(global: &Global, args: &Apply, destroy: bool) -> anyhow::Result<Option<Review>> {
    let [name] = &args.picks.roots[..] else { return Ok(None) };
    if !setup::cwd(global)?.join(name).is_file() {
        return Ok(None);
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
        || !args.engine_args.is_empty()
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
        engine_args: saved.map_or(&args.engine_args, |saved| &saved.engine_args).clone(),
        on_failure: match (args.fail_fast, args.continue_on_error) {
            (true, _) => OnFailure::Stop,
            (_, true) => OnFailure::Continue,
            _ => OnFailure::FinishWave,
        },
        allow_protected: args.allow_protected,
        will_apply: true,
        allow_breaking: args.allow_breaking,
        ..setup::options(global)
    }
}

/// The roots of a saved plan that are still in the repository, with their modules fetched.
fn ids_in(bench: &mut Bench, saved: &Review) -> anyhow::Result<BTreeSet<InstanceId>> {
    let ids: Vec<_> = saved
        .roots
        .iter()
        .map(|root| root.id.clone())
        .filter(|id| bench.project.instances.contains_key(id))
        .collect();
    bench.tools.fetch_modules(&mut bench.project, &ids)?;
    Ok(ids.into_iter().collect())
}

/// Refuses an approval before anything is planned.
fn refuse(args: &Apply, why: &str) -> Exit {
    record::stop(why);
    if args.json {
        console::json(&json::failure(why));
    }
    Exit::Unapproved
}

fn report(
    args: &Apply,
    review: &Review,
    applied: &Applied,
    refusal: Option<(Exit, String)>,
) -> Exit {
    record::applied(applied);
    if args.json {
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
        root.unsaved
            .iter()
            .for_each(|why| console::err(&text::error(format!("{}: {why}", root.id))));
    }
    if !args.json && (review.has_changes() || !applied.is_ok()) {
        console::out(&text::applied(applied));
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
        None => Exit::Error,
    }
}
