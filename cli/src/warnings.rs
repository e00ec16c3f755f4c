//! Which warnings are hidden, and which are errors.

use crate::error::Code;
use serde::{Deserialize, Serialize};
use sgc_compiler::Report;
use std::collections::BTreeMap;

/// This stands for every code that has no level of its own.
const EVERY_CODE: &str = "warnings";

#[derive(clap::Args)]
#[group(id = "warning-options")]
pub struct Args {
    /// Hide the warnings with these codes, or with `warnings` all of them
    #[arg(long, global = true, value_name = "CODE", value_delimiter = ',', value_parser = code)]
    allow: Vec<String>,
    /// Make the warnings with these codes errors, or with `warnings` all of them
    #[arg(long, global = true, value_name = "CODE", value_delimiter = ',', value_parser = code)]
    deny: Vec<String>,
}

impl Args {
    pub fn levels(&self) -> Levels {
        Levels::new(self.allow.clone(), self.deny.clone())
    }
}

/// `name`, if it is a code. An error suggests the nearest one.
pub fn code(name: &str) -> Result<String, String> {
    if name == EVERY_CODE || Code::named(name).is_some() {
        return Ok(name.into());
    }
    let names = Code::ALL.iter().map(|code| code.name()).chain([EVERY_CODE]);
    let nearest = names.min_by_key(|known| strsim::levenshtein(name, known)).unwrap_or_default();
    Err(format!("no warning has the code `{name}`; the nearest is `{nearest}`"))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Level {
    Allow,
    Deny,
}

/// The level of some codes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Levels(BTreeMap<String, Level>);

impl Levels {
    /// A code in both lists is denied.
    pub fn new(allowed: Vec<String>, denied: Vec<String>) -> Self {
        let allowed = allowed.into_iter().map(|code| (code, Level::Allow));
        Self(allowed.chain(denied.into_iter().map(|code| (code, Level::Deny))).collect())
    }

    /// These levels, with `stronger` in their place where both have one.
    pub fn under(&self, stronger: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(stronger.0.clone()).collect())
    }

    /// Gives nothing for a warning that is allowed, and an error for one that is denied.
    pub fn apply(&self, report: Report) -> Option<Report> {
        let level = self.0.get(report.code()).or(self.0.get(EVERY_CODE));
        match level.filter(|_| report.is_warning()) {
            None => Some(report),
            Some(Level::Allow) => None,
            Some(Level::Deny) => Some(report.into_denied()),
        }
    }
}
