//! Quoted templates, heredocs and template files.
//!
//! The engine cuts unquoted text into lines, applies each `~` to the one line beside it, and only
//! then removes a `<<-` heredoc's indentation. The parser's own idea of this differs, so unquoted
//! text is taken from the source.

use std::collections::BTreeMap;

use hcl_edit::expr::Expression;
use hcl_edit::template::{Directive, Element, HeredocTemplate, Strip, Template};
use hcl_edit::{Decorated, Span};

use super::Value;
use super::evaluator::Evaluator;
use super::fault::{Outcome, fits, unsure};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Quoted,
    Bare,
    Indented,
}

enum Piece {
    /// Part of the literal that starts at an offset.
    Text(usize, String),
    /// An interpolation, or one tag of a directive.
    Tag(Strip),
}

/// The final text of each literal, by its offset.
type Literals = BTreeMap<usize, String>;

impl Evaluator<'_> {
    pub(super) fn plain_string(&self, text: &Decorated<String>) -> Outcome {
        if text.contains('{') {
            unambiguous(self.written(text).unwrap_or_default())?;
        }
        Ok(Value::from(text.as_str()))
    }

    pub(super) fn quoted(&mut self, template: &Template) -> Outcome {
        self.template(template, Style::Quoted)
    }

    pub(super) fn heredoc(&mut self, heredoc: &HeredocTemplate) -> Outcome {
        let indented = self.written(heredoc)?.starts_with("<<-");
        self.template(&heredoc.template, if indented { Style::Indented } else { Style::Bare })
    }

    pub(super) fn template(&mut self, template: &Template, style: Style) -> Outcome {
        if let Some(Element::Interpolation(only)) = template.as_single_element() {
            return self.eval(&only.expr);
        }
        let mut pieces = Vec::new();
        self.cut(template, style, &mut pieces)?;
        strip(&mut pieces)?;
        if style == Style::Indented {
            dedent(&mut pieces)?;
        }
        let mut literals = Literals::new();
        for piece in pieces {
            if let Piece::Text(offset, text) = piece {
                literals.entry(offset).or_default().push_str(&text);
            }
        }
        let mut out = String::new();
        self.render(template, &literals, &mut out)?;
        Ok(Value::from(out))
    }

    fn cut(&mut self, template: &Template, style: Style, pieces: &mut Vec<Piece>) -> Outcome<()> {
        for element in template.iter() {
            self.spend(1)?;
            match element {
                Element::Literal(literal) => {
                    let written = unambiguous(self.written(literal)?)?;
                    self.spend(written.len())?;
                    let text = match style {
                        Style::Quoted => unescape(written)?,
                        _ if written.replace("\r\n", "").contains('\r') => {
                            return unsure("the template has a lone carriage return");
                        }
                        _ => written.replace("$${", "${").replace("%%{", "%{"),
                    };
                    let piece = |text: &str| Piece::Text(offset(literal), text.to_owned());
                    if style == Style::Quoted && !self.json {
                        pieces.push(piece(&text));
                    } else {
                        pieces.extend(text.split_inclusive('\n').map(piece));
                    }
                }
                Element::Interpolation(interpolation) => {
                    pieces.push(Piece::Tag(interpolation.strip));
                }
                Element::Directive(directive) => {
                    let (sections, end) = match &**directive {
                        Directive::If(d) => {
                            let otherwise = d.else_expr.as_ref().map(|e| (e.strip, &e.template));
                            let first = (d.if_expr.strip, &d.if_expr.template);
                            ([Some(first), otherwise], d.endif_expr.strip)
                        }
                        Directive::For(d) => {
                            let body = (d.for_expr.strip, &d.for_expr.template);
                            ([Some(body), None], d.endfor_expr.strip)
                        }
                    };
                    for (strip, body) in sections.into_iter().flatten() {
                        pieces.push(Piece::Tag(strip));
                        self.cut(body, style, pieces)?;
                    }
                    pieces.push(Piece::Tag(end));
                }
            }
        }
        Ok(())
    }

    fn render(&mut self, template: &Template, texts: &Literals, out: &mut String) -> Outcome<()> {
        for element in template.iter() {
            match element {
                Element::Literal(literal) => {
                    let text = texts.get(&offset(literal)).map_or("", String::as_str);
                    self.spend(text.len() + 1)?;
                    out.push_str(text);
                }
                Element::Interpolation(part) => out.push_str(self.eval(&part.expr)?.text()?),
                Element::Directive(directive) => match &**directive {
                    Directive::If(d) if self.eval(&d.if_expr.cond_expr)?.flag()? => {
                        self.render(&d.if_expr.template, texts, out)?;
                    }
                    Directive::If(d) => {
                        if let Some(otherwise) = &d.else_expr {
                            self.render(&otherwise.template, texts, out)?;
                        }
                    }
                    Directive::For(d) => {
                        let head = &d.for_expr;
                        let names = (head.key_var.as_ref(), &head.value_var);
                        self.each(names, &head.collection_expr, &mut |this| {
                            this.render(&head.template, texts, out)
                        })?;
                    }
                },
            }
            fits(out.len())?;
        }
        Ok(())
    }
}

fn offset(literal: &impl Span) -> usize {
    literal.span().unwrap_or_default().start
}

/// The engine's scanner has rules of its own for a run of markers before a brace.
fn unambiguous(written: &str) -> Outcome<&str> {
    if ["$$${", "%%%{", "%$${", "$%%{"].iter().any(|run| written.contains(run)) {
        return unsure("the text has a run of `$` or `%` before a brace");
    }
    Ok(written)
}

/// The parser leaves escapes as they are inside a directive, so each literal is parsed alone.
fn unescape(written: &str) -> Outcome<String> {
    if !written.contains(['\\', '{']) {
        return Ok(written.to_owned());
    }
    match hcl_edit::parser::parse_expr(&format!("\"{written}\"")) {
        Ok(Expression::String(text)) => Ok(text.into_value()),
        _ => unsure("the template has an invalid escape"),
    }
}

fn strip(pieces: &mut [Piece]) -> Outcome<()> {
    for at in 1..pieces.len() {
        match &mut pieces[at - 1..=at] {
            [Piece::Text(_, text), Piece::Tag(strip)] if strip.strip_start() => {
                let kept = text.trim_end();
                // The engine's scanner also cuts a line just after the character behind a marker.
                if kept.ends_with(['$', '%']) && kept.len() < text.len() {
                    return unsure("a `~` strips the space after a `$` or a `%`");
                }
                text.truncate(kept.len());
            }
            [Piece::Tag(strip), Piece::Text(_, text)] if strip.strip_end() => {
                *text = text.trim_start().to_owned();
            }
            _ => {}
        }
    }
    Ok(())
}

fn dedent(pieces: &mut [Piece]) -> Outcome<()> {
    let (mut lines, mut least, mut starts_line) = (Vec::new(), usize::MAX, true);
    for piece in pieces {
        let first = std::mem::take(&mut starts_line);
        let Piece::Text(_, text) = piece else {
            least = if first { 0 } else { least };
            continue;
        };
        starts_line = text.ends_with('\n');
        let (indent, rest) = text.split_at(text.len() - text.trim_start().len());
        if !first || (starts_line && rest.is_empty()) {
            continue;
        }
        if !indent.is_ascii() || rest.starts_with(unicode_normalization::char::is_combining_mark) {
            return unsure("the heredoc is indented with unusual characters");
        }
        least = least.min(indent.len());
        lines.push(text);
    }
    for line in lines {
        line.drain(..least);
    }
    Ok(())
}
