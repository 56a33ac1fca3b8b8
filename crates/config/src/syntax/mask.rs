//! Parses valid text that hcl-edit 0.10 refuses, by masking it with text of the same length.
//!
//! The masks are taken out of the tree again, so both spans and values are those of the original.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use hcl_edit::expr::{Expression, Object, ObjectKey, Parenthesis};
use hcl_edit::parser::{self, Error};
use hcl_edit::structure::Body;
use hcl_edit::template::HeredocTemplate;
use hcl_edit::visit_mut::{self, VisitMut};
use hcl_edit::{Span, Spanned};
use regex::Regex;

/// Each mask costs a parse of the whole text.
const MAX_RETRIES: usize = 200;
/// Stands for the first letter of a heredoc line that starts with the delimiter.
const HEREDOC_MASK: &str = "\u{1}";

/// The offset of a syntax error, and its description.
type Refusal = (usize, String);

pub(super) fn parse_body(text: &str) -> Result<Body, Refusal> {
    parse(text, parser::parse_body, |unmask, body| unmask.visit_body_mut(body))
}

pub(super) fn parse_expr(text: &str) -> Result<Expression, Refusal> {
    parse(text, parser::parse_expr, |unmask, expr| unmask.visit_expr_mut(expr))
}

fn parse<T>(
    text: &str,
    parser: fn(&str) -> Result<T, Error>,
    restore: fn(&mut Unmask, &mut T),
) -> Result<T, Refusal> {
    if let Ok(tree) = parser(text) {
        return Ok(tree);
    }
    let mut masked =
        text.strip_prefix('\u{feff}').map_or_else(|| text.to_owned(), |rest| format!("   {rest}"));
    mask_heredocs(&mut masked);
    let mut unmask = Unmask::default();
    let mut tries = 0;
    loop {
        let error = match parser(&masked) {
            Ok(mut tree) => {
                restore(&mut unmask, &mut tree);
                return Ok(tree);
            }
            Err(error) => error,
        };
        let offset = error.location().offset();
        tries += 1;
        let retry = tries < MAX_RETRIES
            && if error.message().contains("redefined object key") {
                mask_key(&mut masked, offset, tries, &mut unmask).is_some()
            } else {
                mask_carriage_return(&mut masked, offset).is_some()
            };
        if !retry {
            return Err((offset, error.message().to_owned()));
        }
    }
}

fn mask_heredocs(text: &mut String) {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<<-?([A-Za-z_][\w-]*)\r?\n$").expect("the pattern is valid"));
    let (mut delimiter, mut offset, mut letters) = (None, 0, Vec::new());
    for line in text.split_inclusive('\n') {
        let content = line.trim_start();
        match delimiter {
            None if content.starts_with('#') || content.starts_with("//") => {}
            None => {
                delimiter =
                    OPENING.captures(line).and_then(|found| found.get(1)).map(|name| name.as_str())
            }
            Some(name) if content.trim_end() == name => delimiter = None,
            Some(name) if content.starts_with(name) => {
                letters.push(offset + line.len() - content.len())
            }
            Some(_) => {}
        }
        offset += line.len();
    }
    for at in letters {
        text.replace_range(at..=at, HEREDOC_MASK);
    }
}

/// A carriage return with no line feed is legal inside a comment.
fn mask_carriage_return(text: &mut String, offset: usize) -> Option<()> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |at| at + 1);
    let line = text[start..].lines().next()?;
    let comment = line.find('#').or(line.find("//"))?;
    let at = start + comment + line[comment..].find('\r')?;
    text.replace_range(at..=at, " ");
    Some(())
}

/// Replaces the repeated key at `offset` with a name. If that name is taken too, the next try picks another.
fn mask_key(text: &mut String, offset: usize, attempt: usize, unmask: &mut Unmask) -> Option<()> {
    let rest = text.get(offset..)?.trim_start();
    let start = text.len() - rest.len();
    let (key, length) = rest.match_indices(['=', ':']).take(16).find_map(|(end, _)| {
        let key = rest[..end].trim_end();
        // The padding gives the key's own spans their place in the file.
        // An expression may not start with a space, so it goes inside parentheses.
        let padded = format!("({}{key})", " ".repeat(start.checked_sub(1)?));
        Some((parser::parse_expr(&padded).ok()?.as_parenthesis()?.inner().clone(), key.len()))
    })?;
    let letters = [attempt % 26, attempt / 26].map(|n| char::from(b'Z' - n as u8));
    let name: String = letters.into_iter().chain(std::iter::repeat('_')).take(length).collect();
    text.replace_range(start..start + length, &name);
    unmask.keys.entry(start).or_insert(key);
    Some(())
}

#[derive(Default)]
struct Unmask {
    /// The real keys, by offset.
    keys: BTreeMap<usize, Expression>,
    /// The first letter of the delimiter of the heredoc being visited.
    letter: Option<String>,
}

impl VisitMut for Unmask {
    fn visit_object_mut(&mut self, object: &mut Object) {
        visit_mut::visit_object_mut(self, object);
        let start = |key: &ObjectKey| key.span().unwrap_or_default().start;
        if !object.iter().any(|(key, _)| self.keys.contains_key(&start(key))) {
            return;
        }
        let items: Vec<_> =
            object.iter().map(|(key, value)| (key.clone(), value.clone())).collect();
        object.clear();
        for (mut key, value) in items {
            if let Some(real) = self.keys.remove(&start(&key)) {
                key = distinct_key(object, real);
            }
            object.insert(key, value);
        }
    }

    fn visit_heredoc_template_mut(&mut self, heredoc: &mut HeredocTemplate) {
        let outer = self.letter.replace(heredoc.delimiter.chars().take(1).collect());
        visit_mut::visit_heredoc_template_mut(self, heredoc);
        self.letter = outer;
    }

    fn visit_literal_mut(&mut self, literal: &mut Spanned<String>) {
        if let Some(letter) = &self.letter {
            *literal.value_mut() = literal.replace(HEREDOC_MASK, letter);
        }
    }
}

/// The tree cannot hold equal keys, so parentheses tell them apart without changing their value.
/// What is added here has no span.
fn distinct_key(object: &Object, real: Expression) -> ObjectKey {
    let mut expr = match real {
        Expression::Variable(name) => Expression::from(name.as_str()),
        other => other,
    };
    loop {
        let key = ObjectKey::Expression(expr.clone());
        if !object.contains_key(&key) {
            return key;
        }
        expr = Parenthesis::new(expr).into();
    }
}
