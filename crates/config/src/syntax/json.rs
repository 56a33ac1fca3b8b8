//! JSON with byte ranges, and its translation into native expressions.

use std::fmt::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use hcl_edit::Span;
use hcl_edit::template::Element;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::file::patched;
use super::{Expr, File, Leaf};
use crate::Diagnostic;
use crate::eval::quote;

/// The native parser, which reads the translation, stops at 64 levels.
const MAX_DEPTH: usize = 64;

pub(super) struct Json {
    pub(super) span: Range<usize>,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    /// A number, a boolean or null.
    Scalar,
    String(String),
    Array(Vec<Json>),
    /// Keys may repeat, as block types do.
    Object(Vec<(Json, Json)>),
}

/// What the strings of a value mean, which depends on the argument.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strings {
    Templates,
    Literals,
    /// References and types, as in `depends_on`.
    Bare,
}

impl Json {
    pub(super) fn parse(file: &File) -> Result<Self, Diagnostic> {
        let text = file.text();
        if text.starts_with('\u{feff}') {
            return Err(
                file.invalid(0, "the engines refuse a byte order mark in JSON; save it without")
            );
        }
        let raw: &RawValue = serde_json::from_str(text).map_err(|error| {
            Diagnostic::new("the file does not parse", error.to_string())
                .at(file.path(), error.line().max(1))
        })?;
        Self::from_raw(file, raw, 0)
    }

    fn from_raw(file: &File, raw: &RawValue, depth: usize) -> Result<Self, Diagnostic> {
        let text = raw.get();
        // A borrowed raw value is a slice of the file's text.
        let start = text.as_ptr().addr() - file.text().as_ptr().addr();
        if depth > MAX_DEPTH {
            return Err(
                file.invalid(start, format!("values are nested more than {MAX_DEPTH} deep"))
            );
        }
        let invalid = |error: serde_json::Error| file.invalid(start, error.to_string());
        let child = |raw| Self::from_raw(file, raw, depth + 1);
        let kind = match text.bytes().next() {
            Some(b'"') => {
                // The engines read each byte that is not UTF-8 as the replacement character.
                let text = patched(&file.bytes()[start..start + text.len()], "\u{fffd}");
                Kind::String(serde_json::from_str(&text).map_err(invalid)?)
            }
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(text).map_err(invalid)?;
                Kind::Array(items.into_iter().map(child).collect::<Result<_, _>>()?)
            }
            Some(b'{') => {
                let pairs = serde_json::Deserializer::from_str(text)
                    .deserialize_map(Pairs)
                    .map_err(invalid)?;
                let pairs = pairs.into_iter().map(|(key, value)| Ok((child(key)?, child(value)?)));
                Kind::Object(pairs.collect::<Result<_, Diagnostic>>()?)
            }
            _ => Kind::Scalar,
        };
        Ok(Self { span: start..start + text.len(), kind })
    }

    pub(super) fn as_str(&self) -> &str {
        match &self.kind {
            Kind::String(text) => text,
            _ => "",
        }
    }

    pub(super) fn to_expr(&self, file: &Arc<File>, strings: Strings) -> Result<Expr, Diagnostic> {
        let (mut source, mut leaves) = (String::new(), Vec::new());
        self.translate(file, strings, &mut source, &mut leaves)?;
        Expr::translated(file, self.span.clone(), source, leaves)
    }

    fn translate(
        &self,
        file: &File,
        strings: Strings,
        out: &mut String,
        leaves: &mut Vec<Leaf>,
    ) -> Result<(), Diagnostic> {
        match &self.kind {
            Kind::Scalar => out.push_str(&file.text()[self.span.clone()]),
            Kind::String(text) => {
                let start = out.len();
                match strings {
                    // An import's `to` may also be written as one interpolation.
                    Strings::Bare => out.push_str(
                        text.strip_prefix("${").and_then(|t| t.strip_suffix('}')).unwrap_or(text),
                    ),
                    Strings::Templates => {
                        template(text, out).map_err(|why| file.invalid(self.span.start, why))?
                    }
                    Strings::Literals => out.push_str(&quote(text)),
                }
                leaves.push(Leaf {
                    source: start..out.len(),
                    span: self.span.clone(),
                    bare: strings == Strings::Bare,
                });
            }
            Kind::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { ", " });
                    item.translate(file, strings, out, leaves)?;
                }
                out.push(']');
            }
            Kind::Object(pairs) => {
                out.push('{');
                for (index, (key, value)) in pairs.iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { ", " });
                    key.translate(file, strings, out, leaves)?;
                    out.push_str(" = ");
                    value.translate(file, strings, out, leaves)?;
                }
                out.push('}');
            }
        }
        Ok(())
    }
}

/// Writes a bare template as a quoted one.
fn template(text: &str, out: &mut String) -> Result<(), String> {
    let parsed =
        hcl_edit::parser::parse_template(text).map_err(|error| error.message().to_owned())?;
    out.push('"');
    quoted_elements(&parsed, text, out);
    out.push('"');
    Ok(())
}

/// Copies `text`, escaping the literal parts, also those inside directives.
fn quoted_elements(template: &hcl_edit::template::Template, text: &str, out: &mut String) {
    let mut literals = Vec::new();
    collect_literals(template, &mut literals);
    let mut at = 0;
    for span in literals {
        out.push_str(&text[at..span.start]);
        // The written text keeps its own `$${` escapes.
        escape(&text[span.clone()], out);
        at = span.end;
    }
    out.push_str(&text[at..]);
}

fn collect_literals(template: &hcl_edit::template::Template, spans: &mut Vec<Range<usize>>) {
    use hcl_edit::template::Directive;
    for element in template.iter() {
        match element {
            Element::Literal(literal) => spans.extend(literal.span()),
            Element::Interpolation(_) => {}
            Element::Directive(directive) => match directive.as_ref() {
                Directive::If(branch) => {
                    collect_literals(&branch.if_expr.template, spans);
                    branch
                        .else_expr
                        .iter()
                        .for_each(|other| collect_literals(&other.template, spans));
                }
                Directive::For(repeat) => collect_literals(&repeat.for_expr.template, spans),
            },
        }
    }
}

fn escape(text: &str, out: &mut String) {
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            c if c.is_control() => _ = write!(out, "\\u{:04x}", u32::from(c)),
            c => out.push(c),
        }
    }
}

struct Pairs;

impl<'de> Visitor<'de> for Pairs {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
