//! Blocks and attributes of a file in the native syntax.

use std::sync::Arc;

use hcl_edit::Span;
use hcl_edit::structure::{self, Structure};

use super::file::patched;
use super::{Attribute, Block, Body, Expr, File, mask};
use crate::Diagnostic;

pub(super) fn parse(file: &Arc<File>) -> Result<Body, Diagnostic> {
    let body =
        mask::parse_body(file.text()).map_err(|(offset, message)| file.invalid(offset, message))?;
    // Bytes that are not UTF-8 are allowed in comments only, where no patch changes the tree.
    if let Some(Err(error)) = file.raw.as_deref().map(std::str::from_utf8)
        && mask::parse_body(&patched(file.bytes(), "!")).ok().as_ref() != Some(&body)
    {
        return Err(file.invalid(error.valid_up_to(), "it is not UTF-8; save it as UTF-8"));
    }
    let body = convert(file, body);
    match body.attributes.last() {
        Some(last)
            if last.expr.ast().is_heredoc_template()
                && !file.text()[last.span.end..].contains('\n') =>
        {
            Err(file.invalid(last.span.end, "a heredoc needs a newline after its last line"))
        }
        _ => Ok(body),
    }
}

fn convert(file: &Arc<File>, body: structure::Body) -> Body {
    let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
    for structure in body {
        match structure {
            Structure::Attribute(attribute) => {
                let start = attribute.key.span().unwrap_or_default().start;
                let expr = Expr::native(file, attribute.value);
                attributes.push(Attribute {
                    name: attribute.key.as_str().to_owned(),
                    span: start..expr.span().end,
                    expr,
                    file: file.clone(),
                    line: file.line_of(start),
                });
            }
            Structure::Block(block) => {
                let span = block.span().unwrap_or_default();
                let header =
                    block.labels.last().map_or(block.ident.span(), Span::span).unwrap_or_default();
                let Body { attributes, blocks: nested } = convert(file, block.body);
                blocks.push(Block {
                    kind: block.ident.as_str().to_owned(),
                    labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
                    attributes,
                    blocks: nested,
                    file: file.clone(),
                    line: file.line_of(span.start),
                    body: opening_brace(file.text(), header.end)..span.end,
                    span,
                });
            }
        }
    }
    Body { attributes, blocks }
}

/// Only spaces and inline comments can lie between a block's header and its brace.
fn opening_brace(text: &str, from: usize) -> usize {
    let mut rest = text.get(from..).unwrap_or_default().trim_start();
    while let Some((_, after)) =
        rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/"))
    {
        rest = after.trim_start();
    }
    text.len() - rest.len()
}
