//! An explanation as text and as JSON.

use super::expected::{list, quoted};
use super::{Explanation, Frame, Rejection, Standing, TokenVerdict};
use crate::api::report::escape_controls;
use serde_json::{Value, json};
use std::fmt;

/// The most frames that text shows, which are the innermost.
const MAX_FRAMES: usize = 16;

impl Frame {
    /// Its file, line and source text, if it is written anywhere.
    pub fn place(&self) -> Option<String> {
        let place = self.place.as_ref()?;
        Some(format!("{}:{}: {}", escape_controls(&place.file), place.line, place.text))
    }

    fn to_json(&self) -> Value {
        let place = self.place.as_ref();
        json!({
            "name": self.name,
            "file": place.map(|place| &place.file),
            "line": place.map(|place| place.line),
            "source": place.map(|place| &place.text),
        })
    }
}

impl Rejection {
    /// The cause in one sentence.
    pub fn sentence(&self) -> String {
        let message = &self.message;
        match (&self.keyword, &self.rule) {
            (Some((path, keyword)), _) => {
                format!(
                    "{message}: {} breaks `{}`",
                    escape_controls(path),
                    escape_controls(&keyword.name)
                )
            }
            (None, Some(rule)) => format!("{message}, in the rule {}", quoted(&rule.name)),
            (None, None) => message.clone(),
        }
    }

    /// The keyword or else the rule that is broken.
    pub fn frame(&self) -> Option<&Frame> {
        self.keyword.as_ref().map(|(_, keyword)| keyword).or(self.rule.as_ref())
    }

    /// Its fields in JSON output.
    pub fn to_json(&self) -> Value {
        json!({
            "message": self.sentence(),
            "keyword": self.keyword.as_ref().map(|(_, keyword)| &keyword.name),
            "rule": self.rule.as_ref().map(|rule| &rule.name),
            "causes": self.causes.iter().map(|cause| cause.name()).collect::<Vec<_>>(),
            "help": self.help,
        })
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.sentence())?;
        if let Some(place) = self.frame().and_then(Frame::place) {
            write!(f, "\n  {place}")?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n  {help}"))
    }
}

impl Standing {
    fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Unfinished => "unfinished",
            Self::Rejected => "rejected",
        }
    }
}

impl Explanation {
    /// All of it, as one object.
    pub fn to_json(&self) -> Value {
        let token = self.token.as_ref().map(|TokenVerdict { id, text, rejection }| {
            let rejection = rejection.as_ref().map(Rejection::to_json);
            json!({"id": id, "text": text, "allowed": rejection.is_none(), "rejection": rejection})
        });
        json!({
            "status": self.standing.name(),
            "offset": self.offset,
            "path": self.path,
            "stack": self.stack.iter().map(Frame::to_json).collect::<Vec<_>>(),
            "expected": self.expected,
            "rejection": self.rejection.as_ref().map(Rejection::to_json),
            "token": token,
        })
    }

    fn write_stack(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (hidden, shown) = self.stack.split_at(self.stack.len().saturating_sub(MAX_FRAMES));
        if !shown.is_empty() {
            write!(f, "\ninside:")?;
        }
        if !hidden.is_empty() {
            write!(f, "\n  ({} more)", hidden.len())?;
        }
        let names: Vec<_> = shown.iter().map(|frame| escape_controls(&frame.name)).collect();
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        for (name, frame) in names.iter().zip(shown) {
            match frame.place() {
                Some(place) => {
                    write!(f, "\n  {name}{}  {place}", " ".repeat(width - name.chars().count()))?
                }
                None => write!(f, "\n  {name}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rejection {
            Some(rejection) => write!(f, "rejected at byte {}: {rejection}", self.offset)?,
            None if self.standing == Standing::Complete => write!(f, "complete: a whole output")?,
            None => write!(f, "unfinished: the start of an output")?,
        }
        if let Some(path) = &self.path {
            write!(f, "\npath: {}", escape_controls(path))?;
        }
        self.write_stack(f)?;
        write!(f, "\nnext: {}", list(&self.expected))?;
        let Some(TokenVerdict { id, text, rejection }) = &self.token else { return Ok(()) };
        match id {
            Some(id) => write!(f, "\nthe token {} (id {id}) is ", quoted(text))?,
            None => write!(f, "\nthe text {} is ", quoted(text))?,
        }
        match rejection {
            Some(rejection) => write!(f, "masked: {rejection}"),
            None => write!(f, "allowed"),
        }
    }
}
