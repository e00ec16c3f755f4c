//! `sgc check`: whether texts are in a grammar's language, and if not, where they leave it.

mod expected;

use crate::error::{Error, Result, Status};
use crate::input::{self, GrammarArgs, TokenizerArg};
use crate::output::{Output, OutputFormat, printable};
use serde_json::json;
use sgc_compiler::Report;
use sgc_compiler::internal::writes_json;
use sgc_runtime::{Grammar, Matcher};
use std::ffi::OsString;
use std::io::IsTerminal;
use std::ops::Range;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    grammar: GrammarArgs,
    /// Files that each hold one text (`-`, or none and no --text, is standard input)
    #[arg(value_name = "FILE", help_heading = None)]
    files: Vec<PathBuf>,
    /// A text, taken exactly as given
    #[arg(long = "text", value_name = "TEXT", allow_hyphen_values = true, help_heading = None)]
    texts: Vec<OsString>,
    #[command(flatten, next_help_heading = None)]
    tokenizer: TokenizerArg,
}

pub fn run(mut args: Args, out: &Output) -> Result<Status> {
    if args.files.is_empty() && args.texts.is_empty() {
        if std::io::stdin().is_terminal() {
            return Err(Error::new("usage", "no text to check").with_help("give a FILE or --text"));
        }
        args.files.push("-".into());
    }
    let grammar = args.grammar.load(args.tokenizer.vocabulary(out)?.as_ref(), out)?;
    let is_json = writes_json(&grammar.info()?);
    let checker = Checker { grammar, is_json, out };

    let mut status = Status::Success;
    for path in &args.files {
        let checked = input::read(path).and_then(|bytes| {
            let part = if is_json { trimmed(&bytes) } else { 0..bytes.len() };
            checker.check(&input::shown(path), &bytes, part)
        });
        status = status.max(checked.unwrap_or_else(|error| out.fail(error)));
    }
    for (number, text) in (1..).zip(&args.texts) {
        let bytes = text.as_encoded_bytes();
        status = status.max(checker.check(&format!("<text {number}>"), bytes, 0..bytes.len())?);
    }
    Ok(status)
}

/// The part of a JSON file within any byte order mark and whitespace.
fn trimmed(bytes: &[u8]) -> Range<usize> {
    let is_space = |byte: &&u8| b" \t\r\n".contains(byte);
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let start = bytes.len() - text.len() + text.iter().take_while(is_space).count();
    start..bytes.len() - bytes[start..].iter().rev().take_while(is_space).count()
}

struct Checker<'a> {
    grammar: Grammar,
    is_json: bool,
    out: &'a Output,
}

/// How far a text gets: to the start of the character that does not fit, or to its end.
struct Progress {
    matcher: Matcher,
    offset: usize,
}

impl Checker<'_> {
    fn check(&self, name: &str, bytes: &[u8], part: Range<usize>) -> Result<Status> {
        let text = &bytes[part.clone()];
        let Some(Progress { mut matcher, offset }) = self.rejection(text) else {
            match self.out.format {
                OutputFormat::Json => self.out.line(json!({"accepted": true, "file": name}))?,
                _ => self.out.line(format!("{}: accepted", printable(name)))?,
            }
            return Ok(Status::Success);
        };

        let expected = expected::describe(&mut matcher, self.grammar.vocabulary());
        let rest = &text[offset..];
        let message =
            format!("expected {}, found {}", expected::list(&expected), expected::found(rest));
        let offset = part.start + offset;
        let start = String::from_utf8_lossy(&bytes[..offset]).len();
        let mut report = Report::new("rejected", message)
            .in_file(name)
            .at(&String::from_utf8_lossy(bytes), start..start + 1);
        if let Some(help) = self.help(text, rest, &matcher) {
            report = report.with_help(help);
        }
        let fields = json!({"accepted": false, "offset": offset, "expected": expected});
        self.out.finding(&report, fields)?;
        Ok(Status::Finding)
    }

    /// The name of a token in `text`, as `sample` prints it, may be that token or plain text.
    fn rejection(&self, text: &[u8]) -> Option<Progress> {
        let is_whole = |end: &Progress| end.offset == text.len() && end.matcher.is_accepting();
        let plain = self.follow(text, &[]);
        if is_whole(&plain) {
            return None;
        }
        let vocabulary = self.grammar.vocabulary();
        let lossy = String::from_utf8_lossy(text);
        let named: Vec<_> = (0..vocabulary.len() as u32)
            .filter(|token| !vocabulary.end_tokens().contains(token))
            .filter_map(|token| Some((vocabulary.special_name(token)?, token)))
            .filter(|(name, _)| !name.is_empty() && lossy.contains(name))
            .collect();
        if named.is_empty() {
            return Some(plain);
        }
        let with_tokens = self.follow(text, &named);
        (!is_whole(&with_tokens))
            .then(|| std::cmp::max_by_key(plain, with_tokens, |end| end.offset))
    }

    fn follow(&self, text: &[u8], named: &[(&str, u32)]) -> Progress {
        let starts_name = |at: usize, name: &str| text[at..].starts_with(name.as_bytes());
        let (mut matcher, mut offset) = (self.grammar.matcher(), 0);
        while offset < text.len() {
            let mut here = named.iter().filter(|(name, _)| starts_name(offset, name));
            if let Some((name, _)) = here.find(|(_, token)| matcher.accept_token(*token).is_ok()) {
                offset += name.len();
                continue;
            }
            let next_name = |&at: &usize| named.iter().any(|(name, _)| starts_name(at, name));
            let end = (offset + 1..text.len()).find(next_name).unwrap_or(text.len());
            let run = &text[offset..end];
            if let Err(sgc_runtime::Error::TextRefused { offset: fits, .. }) =
                matcher.accept_bytes(run)
            {
                let whole =
                    std::str::from_utf8(&run[..fits]).map_or_else(|e| e.valid_up_to(), str::len);
                if matcher.accept_bytes(&run[..whole]).is_ok() {
                    offset += whole;
                }
                break;
            }
            offset = end;
        }
        Progress { matcher, offset }
    }

    fn help(&self, text: &[u8], rest: &[u8], matcher: &Matcher) -> Option<&'static str> {
        let is_valid_json = || serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok();
        let after_quote = rest.splitn(2, |&byte| byte == b'"').nth(1).unwrap_or_default();
        let is_in_key = after_quote.trim_ascii_start().starts_with(b":");
        if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
            Some("this is UTF-16; save it as UTF-8")
        } else if rest.starts_with("\u{feff}".as_bytes()) {
            Some("this is a byte order mark; save the file without one")
        } else if matches!(rest, b"\n" | b"\r\n") && matcher.is_accepting() {
            Some("the text would be accepted without its last line break")
        } else if self.is_json && rest.first()?.is_ascii_whitespace() && is_valid_json() {
            Some("whitespace between values is limited, unless compiled with --whitespace any")
        } else if self.is_json && is_in_key && is_valid_json() {
            Some("keys come once each, in the order that the schema declares them")
        } else if rest.starts_with(b"\r\n") {
            Some("the text has Windows line endings")
        } else {
            None
        }
    }
}
