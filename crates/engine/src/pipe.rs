//! Collecting one output stream, and cutting it into lines as it arrives.

use std::io::{self, PipeReader, Read};

use crate::Error;

/// The most that a command may print on one stream.
pub const MAX_OUTPUT_BYTES: usize = 2 << 30;

pub(crate) struct Pipe {
    /// `None` after the end of the stream.
    reader: Option<PipeReader>,
    bytes: Vec<u8>,
    /// Where the line begins that has not been passed on yet.
    line_start: usize,
    limit: usize,
    overflowed: bool,
}

impl Pipe {
    pub(crate) fn new(reader: PipeReader, limit: usize) -> Pipe {
        Pipe { reader: Some(reader), bytes: Vec::new(), line_start: 0, limit, overflowed: false }
    }

    pub(crate) fn reader(&self) -> Option<&PipeReader> {
        self.reader.as_ref()
    }

    /// Takes what is in the pipe now. `woken` says that `poll` reported it, so that nothing in it
    /// means the end.
    pub(crate) fn pump(&mut self, woken: bool, on_line: &mut dyn FnMut(&str)) -> io::Result<()> {
        let Some(reader) = &self.reader else { return Ok(()) };
        let waiting = rustix::io::ioctl_fionread(reader)?;
        let seen = self.bytes.len();
        reader.take(waiting).read_to_end(&mut self.bytes)?;
        if waiting == 0 && woken {
            self.reader = None;
        }
        // An engine is not stopped for printing too much: it may be in the middle of an apply.
        self.overflowed |= self.bytes.len() > self.limit;
        if self.overflowed {
            (self.bytes, self.line_start) = (Vec::new(), 0);
        } else if let Some(last) = self.bytes[seen..].iter().rposition(|&byte| byte == b'\n') {
            let end = seen + last + 1;
            String::from_utf8_lossy(&self.bytes[self.line_start..end]).lines().for_each(on_line);
            self.line_start = end;
        }
        Ok(())
    }

    /// Passes on a last line that has no line end, and returns the whole text.
    pub(crate) fn finish(self, on_line: &mut dyn FnMut(&str)) -> Result<String, Error> {
        if self.overflowed {
            return Err(Error::TooMuchOutput);
        }
        String::from_utf8_lossy(&self.bytes[self.line_start..]).lines().for_each(on_line);
        Ok(String::from_utf8(self.bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn feed(chunks: &[&[u8]], limit: usize) -> (Vec<String>, Result<String, Error>) {
        let (reader, mut writer) = io::pipe().unwrap();
        let (mut pipe, mut lines) = (Pipe::new(reader, limit), Vec::new());
        let mut on_line = |line: &str| lines.push(line.to_owned());
        for chunk in chunks {
            writer.write_all(chunk).unwrap();
            pipe.pump(true, &mut on_line).unwrap();
        }
        let text = pipe.finish(&mut on_line);
        (lines, text)
    }

    #[test]
    fn lines_and_characters_may_be_cut_anywhere() {
        let (lines, text) = feed(&[b"caf\xc3", b"\xa9\r", b"\n\nb\xff\nla", b"st"], 100);
        assert_eq!(lines, ["café", "", "b\u{fffd}", "last"]);
        assert_eq!(text.unwrap(), "café\r\n\nb\u{fffd}\nlast");
    }

    #[test]
    fn output_beyond_the_limit_is_an_error_and_never_a_shorter_text() {
        assert_eq!(feed(&[b"ab\n", b"c"], 4).1.unwrap(), "ab\nc");
        let (lines, text) = feed(&[b"ab\n", b"cd", b"e\n"], 4);
        assert_eq!(lines, ["ab"]);
        assert!(matches!(text, Err(Error::TooMuchOutput)));
    }
}
