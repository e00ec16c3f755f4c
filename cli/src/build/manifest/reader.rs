//! Reads the manifest's TOML values as Rust types. Every error has its place in the file.

use crate::error::{Code, Error, Result};
use sgc_compiler::internal::OPTIONS;
use std::fmt::Display;
use std::ops::Range;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// A known key is suggested for an unknown one if they are at least this alike, from 0 to 1.
const MIN_SIMILARITY: f64 = 0.7;

/// A value, and the bytes of the file that it takes.
pub type Value<'a> = Spanned<DeValue<'a>>;

pub struct Reader<'a> {
    path: &'a str,
    text: &'a str,
}

/// Reads the value of `key`, if the table has one.
pub fn optional<'t, 'a, T>(
    table: &'t DeTable<'a>,
    key: &str,
    read: impl FnOnce(&'t Value<'a>) -> Result<T>,
) -> Result<Option<T>> {
    table.get(key).map(read).transpose()
}

/// The items of a list. Any other value is a list of one.
pub fn one_or_many<'t, 'a>(value: &'t Value<'a>) -> &'t [Value<'a>] {
    match value.get_ref().as_array() {
        Some(list) => list,
        None => std::slice::from_ref(value),
    }
}

impl<'a> Reader<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        Self { path, text }
    }

    /// The table that the whole file is.
    pub fn root(&self) -> Result<DeTable<'a>> {
        match DeTable::parse(self.text) {
            Ok(root) => Ok(root.into_inner()),
            Err(error) => Err(self.error(error.span().unwrap_or_default(), error.message())),
        }
    }

    pub fn error(&self, span: Range<usize>, message: impl Display) -> Error {
        Error::new(Code::Manifest, message).in_file(self.path).at(self.text, span)
    }

    /// The error for a value that is not `what` it should be.
    pub fn expected(&self, value: &Value<'_>, what: &str) -> Error {
        self.error(value.span(), format!("expected {what}"))
    }

    pub fn table<'t, 'v>(&self, value: &'t Value<'v>) -> Result<&'t DeTable<'v>> {
        value.get_ref().as_table().ok_or_else(|| self.expected(value, "a table"))
    }

    pub fn string(&self, value: &Value<'_>) -> Result<String> {
        let text = value.get_ref().as_str().ok_or_else(|| self.expected(value, "a string"))?;
        Ok(text.into())
    }

    pub fn switch(&self, value: &Value<'_>) -> Result<bool> {
        value.get_ref().as_bool().ok_or_else(|| self.expected(value, "true or false"))
    }

    pub fn number(&self, value: &Value<'_>) -> Result<u64> {
        if let Some(integer) = value.get_ref().as_integer()
            && let Ok(number) = u64::from_str_radix(integer.as_str(), integer.radix())
        {
            return Ok(number);
        }
        Err(self.expected(value, "a whole number"))
    }

    /// The strings under `key`, each as `parse` reads it. There are none if the key is absent.
    pub fn list<T, E: Display>(
        &self,
        table: &DeTable<'_>,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Vec<T>> {
        let read = |item: &Value<'_>| {
            parse(&self.string(item)?).map_err(|error| self.error(item.span(), error))
        };
        table.get(key).map(one_or_many).unwrap_or_default().iter().map(read).collect()
    }

    /// Checks a name that an artifact or a snapshot will be called by.
    pub fn file_name(&self, name: &str, span: Range<usize>) -> Result<String> {
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\', ':']) {
            return Err(self.error(span, format!("`{name}` cannot be the name of a file")));
        }
        Ok(name.into())
    }

    /// Fails if the table has a key that is not one of `known`.
    pub fn check_keys(&self, table: &DeTable<'_>, known: &[&str]) -> Result<()> {
        for key in table.keys() {
            let name: &str = key.get_ref();
            if !known.contains(&name) {
                let error = self.error(key.span(), format!("unknown key `{name}`"));
                return Err(error.with_help(unknown_key_help(name, known)));
            }
        }
        Ok(())
    }
}

fn unknown_key_help(name: &str, known: &[&str]) -> String {
    if OPTIONS.iter().any(|option| option.name == name) {
        return "it belongs under `[options]`".into();
    }
    let similarity = |key: &str| strsim::jaro_winkler(name, key);
    let nearest = known.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    match nearest {
        Some(key) if similarity(key) >= MIN_SIMILARITY => format!("did you mean `{key}`?"),
        _ => format!("the keys here are {}", known.join(", ")),
    }
}
