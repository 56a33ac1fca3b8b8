//! One view of native and JSON configuration files, with the byte ranges needed to splice them.
//!
//! Nothing here prints a file from its tree: the parser does not keep every byte.

mod json;
mod json_body;
mod mask;
mod native;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hcl_edit::expr::Expression;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The largest file that is read.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// Which engine's rules choose and read files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Dialect {
    /// OpenTofu, which prefers `x.tofu` to `x.tf`.
    Tofu,
    /// Terraform, which ignores `.tofu` files.
    Terraform,
}

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The thing concerned cannot be used.
    Error,
    /// Worth telling the user.
    Warning,
}

/// A problem with a place in a file. It never quotes the file, which may hold secrets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub summary: String,
    /// More about it, and what to do next. May be empty.
    pub detail: String,
    /// The file concerned.
    pub file: Option<PathBuf>,
    /// The line in that file, from 1.
    pub line: Option<usize>,
}

impl Diagnostic {
    /// An error with no place yet.
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            summary: summary.into(),
            detail: detail.into(),
            file: None,
            line: None,
        }
    }

    /// A warning with no place yet.
    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(summary, detail) }
    }

    /// Names the file.
    pub fn in_file(self, file: impl Into<PathBuf>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// Names the file and the line.
    pub fn at(self, file: impl Into<PathBuf>, line: usize) -> Self {
        Self { line: Some(line), ..self.in_file(file) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            _ => {}
        }
        f.write_str(&self.summary)?;
        if !self.detail.is_empty() {
            write!(f, ": {}", self.detail)?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// The content of one file.
pub struct File {
    path: PathBuf,
    text: Arc<str>,
    /// Kept only where the bytes are not UTF-8, which the engine tolerates in comments.
    raw: Option<Vec<u8>>,
    line_starts: Vec<usize>,
}

impl File {
    /// Reads a file of at most 32 MiB.
    pub fn read(path: &Path) -> Result<Arc<Self>, Diagnostic> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| {
                Diagnostic::error("cannot read the file", error.to_string()).in_file(path)
            })?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(
                Diagnostic::error("the file is larger than 32 MiB", "split it").in_file(path)
            );
        }
        Ok(Self::new(path, bytes))
    }

    /// A file with the given content. Its name says whether it is JSON.
    pub fn new(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Arc<Self> {
        let (text, raw) = match String::from_utf8(bytes.into()) {
            Ok(text) => (text, None),
            Err(error) => {
                let raw = error.into_bytes();
                (patched(&raw, "?"), Some(raw))
            }
        };
        let line_starts =
            std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Arc::new(Self { path: path.into(), text: text.into(), raw, line_starts })
    }

    /// The path that it was read from, with links not resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// The text, at the same offsets as [`File::bytes`].
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The exact content.
    pub fn bytes(&self) -> &[u8] {
        self.raw.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// The SHA-256 of the content, in hexadecimal.
    pub fn sha256(&self) -> String {
        hex::encode(Sha256::digest(self.bytes()))
    }

    /// Whether it is in the JSON syntax.
    pub fn is_json(&self) -> bool {
        self.name().ends_with(".json")
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    fn invalid(&self, offset: usize, detail: impl Into<String>) -> Diagnostic {
        let is_path = |text: &str| text.contains('.') && self.path.with_file_name(text).is_file();
        let detail = match self.bytes() {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "it is UTF-16; save it as UTF-8".to_owned(),
            _ if is_path(&self.text) => {
                "it holds only a path, like a link checked out as text; set core.symlinks in Git"
                    .into()
            }
            _ => detail.into(),
        };
        Diagnostic::error("the file does not parse", detail).at(&self.path, self.line_of(offset))
    }
}

/// The text, with `patch` in place of each byte that is not UTF-8.
fn patched(bytes: &[u8], patch: &str) -> String {
    bytes
        .utf8_chunks()
        .map(|chunk| chunk.valid().to_owned() + &patch.repeat(chunk.invalid().len()))
        .collect()
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// The top-level blocks of a configuration file.
pub fn parse_blocks(file: &Arc<File>, dialect: Dialect) -> Result<Vec<Block>, Diagnostic> {
    if file.is_json() {
        return json_body::blocks(file, dialect);
    }
    let (attributes, blocks) = native::parse(file)?;
    match attributes.first() {
        Some(stray) => {
            Err(file.invalid(stray.span.start, format!("`{}` must be inside a block", stray.name)))
        }
        None => Ok(blocks),
    }
}

/// The attributes of a variable or backend file. Strings in a JSON file are not templates.
pub fn parse_attributes(file: &Arc<File>) -> Result<Vec<Attribute>, Diagnostic> {
    if file.is_json() {
        return json_body::attributes(file);
    }
    let (attributes, blocks) = native::parse(file)?;
    match blocks.first() {
        Some(stray) => {
            Err(file
                .invalid(stray.span.start, format!("write `{} = ...` and not a block", stray.kind)))
        }
        None => Ok(attributes),
    }
}

/// The attributes and blocks of a file that is not configuration, such as a lock file.
pub(crate) fn parse_body(file: &Arc<File>) -> Result<(Vec<Attribute>, Vec<Block>), Diagnostic> {
    if file.is_json() {
        Ok((json_body::attributes(file)?, Vec::new()))
    } else {
        native::parse(file)
    }
}

/// A block. In a JSON file, a nested block that only a provider's schema defines is an attribute.
#[derive(Clone, Debug)]
pub struct Block {
    /// The block type, such as `resource`.
    pub kind: String,
    /// The labels, without quotes.
    pub labels: Vec<String>,
    /// The attributes in written order. After overrides, they may come from other files.
    pub attributes: Vec<Attribute>,
    /// The nested blocks in written order. After overrides, they may come from other files.
    pub blocks: Vec<Block>,
    /// The file that declares it.
    pub file: Arc<File>,
    /// The line where it starts.
    pub line: usize,
    /// All of it. In JSON this is the same as `body`.
    pub span: Range<usize>,
    /// From its opening brace to just after its closing one.
    pub body: Range<usize>,
}

impl Block {
    /// The label at a position, or the empty string.
    pub fn label(&self, index: usize) -> &str {
        self.labels.get(index).map_or("", String::as_str)
    }

    /// The attribute with this name.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// The expression of the attribute with this name.
    pub fn expr(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.expr)
    }

    /// The nested blocks of one type.
    pub fn nested<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// Whether an attribute is the constant `true`, in either spelling that the engine converts.
    pub fn flag(&self, name: &str) -> bool {
        self.expr(name)
            .is_some_and(|expr| expr.ast().as_bool() == Some(true) || expr.as_str() == Some("true"))
    }

    /// Every attribute at any depth.
    pub fn all_attributes(&self) -> Vec<&Attribute> {
        self.attributes.iter().chain(self.blocks.iter().flat_map(Block::all_attributes)).collect()
    }
}

/// A `name = expression` pair.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The name.
    pub name: String,
    /// The value.
    pub expr: Expr,
    /// The file that holds it.
    pub file: Arc<File>,
    /// The line where it starts.
    pub line: usize,
    /// From the start of the name to the end of the value.
    pub span: Range<usize>,
}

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
        Ok(native::expr(&file, ast))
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
        write!(f, "Expr({}:{})", self.0.file.path.display(), self.line())
    }
}
