//! A plan as one page that needs no network.
//!
//! The page is complete without its script, which adds only searching and highlighting. Its policy
//! lets nothing load, and nothing run but that script.

mod graph;

use std::collections::BTreeMap;
use std::fmt::{Display, Write as _};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use sha2::{Digest, Sha256};
use terrace_review::{Review, RootReview};

use crate::diff::{self, Kind};
use crate::text::{self, clean};
use crate::view::{self, Effect, View, one_line};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// A plan with no more lines than this starts with all its diffs unfolded.
const UNFOLDED_LINES: usize = 400;

/// The plan, or only one root of it.
pub fn plan(review: &Review, only: Option<&RootReview>) -> String {
    let view = View::new(review, only);
    let effects: Vec<_> = view.roots.iter().map(view::effect).collect();
    let unfolded =
        view.roots.iter().map(|root| root.text.lines().count()).sum::<usize>() <= UNFOLDED_LINES;
    // The policy is checked against the text as a browser reads it, and that has no CR.
    let [style, script] = [STYLE, SCRIPT].map(|source| source.replace('\r', ""));
    let hash = |source: &str| BASE64_STANDARD.encode(Sha256::digest(source));
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
         style-src 'sha256-{}'; script-src 'sha256-{}'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{headline}</title>\n<style>{style}</style>\n<header>\n<h1>{headline}</h1>\n",
        hash(&style),
        hash(&script),
        headline = view.headline(),
    );
    if let Some((digest, remarks)) = view.digest() {
        let _ = writeln!(
            page,
            "<p class=\"quiet\">Digest <code id=\"digest\">{digest}</code> {remarks}</p>"
        );
    }
    page += &alerts(&view);
    page += "</header>\n";
    page += &controls(&effects);
    page += &graph::draw(view.roots, &effects);
    page += "<main>\n";
    // Roots with no changes come last, and otherwise the order is that of applying.
    let mut order: Vec<_> = (0..effects.len()).collect();
    order.sort_by_key(|&at| effects[at] == Effect::None);
    page.extend(order.into_iter().map(|at| section(&view, at, effects[at], unfolded)));
    page + &format!("</main>\n<script>{script}</script>\n</html>\n")
}

fn alerts(view: &View<'_>) -> String {
    let alerts = view.alerts();
    if alerts.is_empty() {
        return String::new();
    }
    let mut items = String::new();
    for orphan in &view.review.orphans {
        let _ = writeln!(items, "<li>{}</li>", name(orphan));
    }
    for (at, root) in view.roots.iter().enumerate() {
        let link = format!("<a href=\"#r{at}\">{}</a>", name(&root.id));
        if let Some((_, error)) = view::problems(root).find(|(error, _)| *error) {
            let _ = writeln!(items, "<li>{link} {}</li>", name(error.lines().next().unwrap_or("")));
        }
    }
    for (at, root) in view.roots.iter().enumerate() {
        for change in view::removals(root) {
            let (id, action, address) =
                (name(&root.id), name(&change.action), name(change.display_address()));
            let _ = writeln!(
                items,
                "<li><a href=\"#r{at}\">{id}</a> <b>{action}</b> <code>{address}</code></li>"
            );
        }
    }
    format!(
        "<section id=\"alerts\">\n<h2>{}</h2>\n<ul tabindex=\"0\">\n{items}</ul>\n</section>\n",
        alerts.join(" ")
    )
}

/// The search box, and a legend whose entries hide and show their roots.
fn controls(effects: &[Effect]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    effects.iter().for_each(|effect| *counts.entry(*effect).or_default() += 1);
    let mut html = "<nav>\n<input id=\"search\" type=\"search\" aria-label=\"Search\" \
                    placeholder=\"Search roots, addresses and values\">\n"
        .to_owned();
    for (effect, count) in counts {
        let (class, _, label) = looks(effect);
        let sign = sign(effect);
        let _ = writeln!(
            html,
            "<button class=\"{class}\" data-effect=\"{class}\" aria-pressed=\"true\">{sign}{label} {count}</button>"
        );
    }
    html + "<button id=\"unfold\">Unfold all</button>\n<button id=\"fold\">Fold all</button>\n<output id=\"found\"></output>\n</nav>\n"
}

fn section(view: &View<'_>, at: usize, effect: Effect, unfolded: bool) -> String {
    let root = &view.roots[at];
    let counts = root.counts();
    let numbers = [
        ("add", '+', counts.add),
        ("change", '~', counts.change),
        ("destroy", '−', counts.destroy),
    ];
    let numbers = numbers.into_iter().filter(|(_, _, count)| *count > 0);
    let numbers: String = numbers
        .map(|(class, sign, count)| format!("<b class=\"{class}\">{sign}{count}</b> "))
        .collect();
    let wave = (effect != Effect::None).then(|| format!("wave {}", root.wave));
    let mut facts = vec![root.status.to_string()];
    facts.extend(wave.into_iter().chain(Some(view.tags(root)).filter(|tags| !tags.is_empty())));
    let causes = view::causes(root);
    facts.extend((!causes.is_empty()).then(|| format!("follows from {}", text::few(&causes))));

    let class = looks(effect).0;
    let open =
        if effect == Effect::Error || unfolded && effect != Effect::None { " open" } else { "" };
    let mut html = format!(
        "<details class=\"root {class}\" id=\"r{at}\" data-effect=\"{class}\"{open}>\n\
         <summary>{}<code class=\"id\">{}</code> {numbers}<span class=\"quiet\">{}</span></summary>\n",
        sign(effect),
        name(&root.id),
        name(facts.join(" · ")),
    );
    for (error, text) in view::problems(root) {
        let _ = writeln!(
            html,
            "<pre class=\"problem {}\">{}</pre>",
            if error { "error" } else { "change" },
            escape(&text)
        );
    }
    for note in text::notes(root) {
        let _ = writeln!(html, "<p>{}</p>", escape(note.trim_end()));
    }
    if root.offers.has_changes() {
        let _ = writeln!(
            html,
            "<pre class=\"problem change\">{}</pre>",
            escape(&root.offers.lines().join("\n"))
        );
    }
    html + &changes(&root.text, unfolded) + "</details>\n"
}

/// The engine's text, with a fold for each object.
fn changes(text: &str, unfolded: bool) -> String {
    let lines: Vec<_> = diff::lines(text).filter(|(_, line)| !line.starts_with("Plan: ")).collect();
    let mut html = String::new();
    for part in lines.chunk_by(|_, (next, _)| *next != Kind::Heading) {
        let [(Kind::Heading, heading), body @ ..] = part else {
            html += &listing(part);
            continue;
        };
        // The line that opens the object has the sign of the whole change, in the margin.
        let opening = body.iter().find(|(_, line)| !line.trim_start().starts_with('#'));
        let class = match opening.map(|(kind, _)| kind) {
            Some(Kind::Add) if heading.starts_with(' ') => "add",
            Some(Kind::Remove) if heading.starts_with(' ') => "destroy",
            _ => "change",
        };
        let open = if unfolded { " open" } else { "" };
        let title = escape(heading.trim_start().trim_start_matches("# "));
        let _ = writeln!(
            html,
            "<details class=\"object {class}\"{open}><summary>{title}</summary>{}</details>",
            listing(body)
        );
    }
    html
}

/// Lines of one kind share an element, which keeps a large page small.
fn listing(lines: &[(Kind, &str)]) -> String {
    let end =
        lines.iter().rposition(|(_, line)| !line.trim().is_empty()).map_or(0, |last| last + 1);
    let run = |run: &[(Kind, &str)]| {
        let text: String = run.iter().map(|(_, line)| escape(line) + "\n").collect();
        match run[0].0 {
            Kind::Add => format!("<span class=\"add\">{text}</span>"),
            Kind::Change => format!("<span class=\"change\">{text}</span>"),
            Kind::Remove => format!("<span class=\"destroy\">{text}</span>"),
            Kind::Heading | Kind::Plain => text,
        }
    };
    let runs: String = lines[..end].chunk_by(|a, b| a.0 == b.0).map(run).collect();
    if runs.is_empty() { runs } else { format!("<pre>{runs}</pre>") }
}

/// An effect's class, its sign for those who cannot tell the colours apart, and its name.
fn looks(effect: Effect) -> (&'static str, char, &'static str) {
    match effect {
        Effect::Error => ("error", '!', "error"),
        Effect::Destroy => ("destroy", '−', "destroys or replaces"),
        Effect::Deferred => ("deferred", '?', "deferred"),
        Effect::Change => ("change", '~', "changes"),
        Effect::Add => ("add", '+', "only adds"),
        Effect::None => ("none", '=', "no changes"),
    }
}

fn sign(effect: Effect) -> String {
    format!("<i aria-hidden=\"true\">{}</i>", looks(effect).1)
}

fn name(name: impl Display) -> String {
    escape(&one_line(name))
}

/// For the content of an element. No user's text goes into an attribute.
fn escape(text: &str) -> String {
    clean(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
