//! Writes values as JSON, compact or indented.

use super::{Value, ValueKind};
use std::fmt::{self, Write};
use std::slice;

/// An array or object whose opening bracket has been written.
struct OpenContainer<'d> {
    /// The ids of the children that are still to be written.
    unwritten: slice::Iter<'d, u32>,
    closing_bracket: char,
    needs_comma: bool,
}

impl<'d> Value<'d> {
    /// Writes compact JSON, leaving out the members that `keep` refuses.
    pub fn write(self, out: &mut impl Write, keep: impl FnMut(Self) -> bool) -> fmt::Result {
        self.write_laid_out(out, keep, false)
    }

    fn write_laid_out<W: Write>(
        self,
        out: &mut W,
        mut keep: impl FnMut(Self) -> bool,
        is_indented: bool,
    ) -> fmt::Result {
        let start_line = |out: &mut W, depth: usize| {
            if is_indented { write!(out, "\n{}", "  ".repeat(depth)) } else { Ok(()) }
        };
        let colon = if is_indented { ": " } else { ":" };
        let mut open = Vec::from_iter(self.write_start(out)?);
        while let (depth, Some(container)) = (open.len(), open.last_mut()) {
            let mut unwritten = container.unwritten.by_ref().map(|&id| self.document.value(id));
            let next = unwritten.find(|&child| child.key().is_none() || keep(child));
            let Some(child) = next else {
                if container.needs_comma {
                    start_line(out, depth - 1)?;
                }
                out.write_char(container.closing_bracket)?;
                open.pop();
                continue;
            };
            if container.needs_comma {
                out.write_char(',')?;
            }
            container.needs_comma = true;
            start_line(out, depth)?;
            if let Some(key) = child.key() {
                write!(out, "{}{colon}", quote(key))?;
            }
            open.extend(child.write_start(out)?);
        }
        Ok(())
    }

    /// Writes all of a scalar, or opens an array or object and returns it.
    fn write_start(self, out: &mut impl Write) -> Result<Option<OpenContainer<'d>>, fmt::Error> {
        write!(out, "{}", self.kind())?;
        if self.has_idle_point() {
            out.write_str(".0")?;
        }
        let closing_bracket = match self.kind() {
            ValueKind::Array => ']',
            ValueKind::Object => '}',
            _ => return Ok(None),
        };
        let unwritten = self.child_ids().iter();
        Ok(Some(OpenContainer { unwritten, closing_bracket, needs_comma: false }))
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_indented = f.alternate();
        self.write_laid_out(f, |_| true, is_indented)
    }
}

/// A scalar as JSON, or the bracket that opens an array or object.
impl fmt::Display for ValueKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::String(value) => f.write_str(&quote(value)),
            Self::Array => f.write_char('['),
            Self::Object => f.write_char('{'),
        }
    }
}

/// `text` as a JSON string in its one canonical spelling: escapes only where JSON needs them.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
