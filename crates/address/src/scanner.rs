use crate::Key;

/// Text that is not the kind of address that was asked for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a valid address: expected {expected} at byte {offset}")]
pub struct ParseError {
    text: String,
    expected: &'static str,
    offset: usize,
}

/// How much of the offending text an error repeats.
const QUOTED_CHARS: usize = 200;

/// A position in an address. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Scanner { text, rest: text }
    }

    /// Runs `parse` and demands that it consumes all of `text`.
    pub(crate) fn whole<T>(
        text: &'a str,
        parse: impl FnOnce(&mut Self) -> Result<T, ParseError>,
    ) -> Result<T, ParseError> {
        let mut scanner = Scanner::new(text);
        let value = parse(&mut scanner)?;
        if scanner.rest.is_empty() { Ok(value) } else { Err(scanner.error("the end")) }
    }

    pub(crate) fn rest(&self) -> &'a str {
        self.rest
    }

    pub(crate) fn consumed(&self) -> &'a str {
        &self.text[..self.text.len() - self.rest.len()]
    }

    pub(crate) fn error(&self, expected: &'static str) -> ParseError {
        let text = self.text.chars().take(QUOTED_CHARS).collect();
        ParseError { text, expected, offset: self.consumed().len() }
    }

    /// Consumes `prefix` if it comes next.
    pub(crate) fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub(crate) fn require(&mut self, prefix: &str, what: &'static str) -> Result<(), ParseError> {
        if self.eat(prefix) { Ok(()) } else { Err(self.error(what)) }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    pub(crate) fn name(&mut self) -> Result<&'a str, ParseError> {
        if !self.rest.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return Err(self.error("a name"));
        }
        // Beyond ASCII this is wider than HCL, so that combining marks need no Unicode table.
        Ok(self.take_while(|c| {
            c.is_alphanumeric() || matches!(c, '_' | '-') || !(c.is_ascii() || c.is_whitespace())
        }))
    }

    /// A key in brackets, if one comes next.
    pub(crate) fn key(&mut self) -> Result<Option<Key>, ParseError> {
        if !self.eat("[") {
            return Ok(None);
        }
        let key = if self.rest.starts_with('"') {
            Key::String(self.quoted()?)
        } else {
            let start = *self;
            let digits = self.take_while(|c| c.is_ascii_digit());
            Key::Int(digits.parse().map_err(|_| start.error("a number or a quoted key"))?)
        };
        self.require("]", "`]`")?;
        Ok(Some(key))
    }

    fn quoted(&mut self) -> Result<String, ParseError> {
        self.require("\"", "a quote")?;
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|c| !matches!(c, '"' | '\\' | '$' | '%' | '\n')));
            if self.eat("\"") {
                return Ok(text);
            } else if self.eat("\\") {
                text.push(self.escape()?);
            } else {
                let signs = [("$${", "${"), ("%%{", "%{"), ("$", "$"), ("%", "%")];
                let found = signs.into_iter().find(|(spelled, _)| self.eat(spelled));
                text.push_str(found.ok_or_else(|| self.error("a closing quote"))?.1);
            }
        }
    }

    fn escape(&mut self) -> Result<char, ParseError> {
        let short = [("\"", '"'), ("\\", '\\'), ("n", '\n'), ("r", '\r'), ("t", '\t')];
        if let Some((_, c)) = short.into_iter().find(|(spelled, _)| self.eat(spelled)) {
            return Ok(c);
        }
        let (_, width) = [("u", 4), ("U", 8)]
            .into_iter()
            .find(|(letter, _)| self.eat(letter))
            .ok_or_else(|| self.error("an escape"))?;
        let c = (self.rest.get(..width))
            .filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
            .and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?))
            .ok_or_else(|| self.error("a code point in hexadecimal"))?;
        self.rest = &self.rest[width..];
        Ok(c)
    }
}
