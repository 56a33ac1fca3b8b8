//! An expression, with its place in a native or a JSON file.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use hcl_edit::Span;
use hcl_edit::expr::Expression;

use super::{File, mask};
use crate::Diagnostic;

/// An expression, cheap to clone. A JSON value is translated into the native syntax.
#[derive(Clone)]
pub struct Expr(Arc<ExprData>);

struct ExprData {
    ast: Expression,
    source: Arc<str>,
    range: Range<usize>,
    file: Arc<File>,
    span: Range<usize>,
    leaves: Vec<Leaf>,
}

/// A string of a JSON file, and the native text that stands for it.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// Its range in [`Expr::source`].
    pub source: Range<usize>,
    /// Its range in the file, quotes included.
    pub span: Range<usize>,
    /// Whether the string holds a bare expression, as in `depends_on`, and not a template.
    pub bare: bool,
}

impl Expr {
    /// Parses native text that is in no file, such as the value of a flag. `origin` names it in errors.
    pub fn parse(text: &str, origin: &str) -> Result<Self, Diagnostic> {
        // The parser takes no space around an expression.
        let text = text.trim();
        let file = File::new(origin, text);
        let ast =
            mask::parse_expr(text).map_err(|(offset, message)| file.invalid(offset, message))?;
        Ok(Self::native(&file, ast))
    }

    pub(super) fn native(file: &Arc<File>, ast: Expression) -> Self {
        let span = ast.span().unwrap_or(0..file.text.len());
        let (source, range, file) = (file.text.clone(), span.clone(), file.clone());
        Self(Arc::new(ExprData { ast, source, range, file, span, leaves: Vec::new() }))
    }

    /// The JSON value at `span`, of which `source` is the translation.
    pub(super) fn translated(
        file: &Arc<File>,
        span: Range<usize>,
        source: String,
        leaves: Vec<Leaf>,
    ) -> Result<Self, Diagnostic> {
        let ast = mask::parse_expr(&source).map_err(|(_, why)| file.invalid(span.start, why))?;
        let (range, source, file) = (0..source.len(), source.into(), file.clone());
        Ok(Self(Arc::new(ExprData { ast, source, range, file, span, leaves })))
    }

    /// The tree, whose spans index [`Expr::source`]. An object may repeat a key: the last one wins.
    pub fn ast(&self) -> &Expression {
        &self.0.ast
    }

    /// The text that the tree's spans index: the whole file, or the translation of a JSON value.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The range of the expression in [`Expr::source`].
    pub fn range(&self) -> Range<usize> {
        self.0.range.clone()
    }

    /// The expression in the native syntax. One that ends in a heredoc needs a newline after it.
    pub fn text(&self) -> &str {
        self.0.source.get(self.range()).unwrap_or_default()
    }

    /// The file that holds it.
    pub fn file(&self) -> &Arc<File> {
        &self.0.file
    }

    /// Its range in the file.
    pub fn span(&self) -> Range<usize> {
        self.0.span.clone()
    }

    /// The line where it starts.
    pub fn line(&self) -> usize {
        self.0.file.line_of(self.0.span.start)
    }

    /// The line in the file of an offset in [`Expr::source`].
    pub fn line_at(&self, offset: usize) -> usize {
        if !self.0.file.is_json() {
            return self.0.file.line_of(offset);
        }
        let leaf = self.leaves().iter().find(|leaf| leaf.source.contains(&offset));
        leaf.map_or_else(|| self.line(), |leaf| self.0.file.line_of(leaf.span.start))
    }

    /// The strings of a JSON value, keys included, in order. Empty for the native syntax.
    pub fn leaves(&self) -> &[Leaf] {
        &self.0.leaves
    }

    /// The value of a quoted string with no interpolation.
    pub fn as_str(&self) -> Option<&str> {
        self.ast().as_str()
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr({}:{})", self.0.file.path().display(), self.line())
    }
}
