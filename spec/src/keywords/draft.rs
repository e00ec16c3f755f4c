//! The drafts of JSON Schema.

use crate::json::Value;
use crate::{Code, Fault};

/// A draft of JSON Schema. They are ordered by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draft {
    /// Draft 4, and draft 5, which changed no keyword.
    Four,
    /// Draft 6.
    Six,
    /// Draft 7.
    Seven,
    /// Draft 2019-09.
    Nineteen,
    /// Draft 2020-12.
    Twenty,
    /// No `$schema`: 2020-12, with the older spellings and OpenAPI's `nullable`.
    Unstated,
}

impl Draft {
    /// The draft that a `$schema` value names, if it names one.
    pub fn named(value: Value<'_>) -> Result<Option<Self>, Fault> {
        let uri = value.as_str().unwrap_or_default();
        let Some((_, path)) = uri.split_once("://json-schema.org/") else { return Ok(None) };
        let draft = match path.trim_end_matches('#').strip_suffix("schema") {
            Some("draft-04/" | "draft-05/") => Self::Four,
            Some("draft-06/") => Self::Six,
            Some("draft-07/") => Self::Seven,
            Some("draft/2019-09/") => Self::Nineteen,
            Some("draft/2020-12/") => Self::Twenty,
            Some("") => Self::Unstated,
            Some("draft-00/" | "draft-01/" | "draft-02/" | "draft-03/") => {
                let message = format!("`$schema` {uri} is not supported");
                let fault = value.fault(Code::UnsupportedDraft, message);
                return Err(fault.with_help("rewrite the schema for draft 4 or a later one"));
            }
            _ => return Ok(None),
        };
        Ok(Some(draft))
    }

    /// What messages call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Four => "draft 4",
            Self::Six => "draft 6",
            Self::Seven => "draft 7",
            Self::Nineteen => "draft 2019-09",
            Self::Twenty => "draft 2020-12",
            Self::Unstated => "any draft",
        }
    }
}
