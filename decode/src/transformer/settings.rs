//! Looks single values up in `config.json` and in GGUF metadata.
//!
//! A value of the wrong type is an error. Taken for an absent one, it would run another model.

use std::collections::HashMap;

use candle_core::quantized::gguf_file::Value as GgufValue;
use candle_core::{Result, bail};
use serde_json::Value;

/// The largest size or count that a configuration may give. No real model comes near it, and the
/// product of two such numbers still fits in 64 bits.
const MAX_COUNT: f64 = (1 << 24) as f64;

/// Values by their keys, in either file format.
pub(super) trait Settings {
    fn number(&self, key: &str) -> Result<Option<f64>>;

    fn text(&self, key: &str) -> Result<Option<&str>>;

    /// A finite number above 0.
    fn positive(&self, key: &str) -> Result<Option<f64>> {
        match self.number(key)? {
            Some(value) if value <= 0.0 || !value.is_finite() => bail!("`{key}` cannot be {value}"),
            value => Ok(value),
        }
    }

    /// A whole number from 1 to [`MAX_COUNT`]. Without a default, the key must be there.
    fn count(&self, key: &str, default: Option<usize>) -> Result<usize> {
        let default = default.map(|count| count as f64);
        let value = require(self.number(key)?.or(default), key)?;
        if !(1.0..=MAX_COUNT).contains(&value) || value.fract() != 0.0 {
            bail!("`{key}` cannot be {value}");
        }
        Ok(value as usize)
    }
}

pub(super) fn require(value: Option<f64>, key: &str) -> Result<f64> {
    match value {
        Some(value) => Ok(value),
        None => bail!("its configuration has no `{key}`"),
    }
}

/// An object of `config.json`, in which `null` is no value.
impl Settings for Value {
    fn number(&self, key: &str) -> Result<Option<f64>> {
        match &self[key] {
            Value::Null => Ok(None),
            Value::Number(number) => Ok(number.as_f64()),
            other => bail!("`{key}` is {other}, not a number"),
        }
    }

    fn text(&self, key: &str) -> Result<Option<&str>> {
        match &self[key] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text)),
            other => bail!("`{key}` is {other}, not a string"),
        }
    }
}

/// The metadata whose keys start with `section` and a dot, by the rest of their keys.
pub(super) struct GgufSection<'a> {
    pub(super) metadata: &'a HashMap<String, GgufValue>,
    pub(super) section: &'a str,
}

impl<'a> GgufSection<'a> {
    fn get(&self, key: &str) -> Option<&'a GgufValue> {
        self.metadata.get(&format!("{}.{key}", self.section))
    }
}

impl Settings for GgufSection<'_> {
    fn number(&self, key: &str) -> Result<Option<f64>> {
        let Some(value) = self.get(key) else { return Ok(None) };
        let number = match *value {
            GgufValue::U8(number) => f64::from(number),
            GgufValue::I8(number) => f64::from(number),
            GgufValue::U16(number) => f64::from(number),
            GgufValue::I16(number) => f64::from(number),
            GgufValue::U32(number) => f64::from(number),
            GgufValue::I32(number) => f64::from(number),
            GgufValue::U64(number) => number as f64,
            GgufValue::I64(number) => number as f64,
            GgufValue::F32(number) => f64::from(number),
            GgufValue::F64(number) => number,
            _ => bail!("`{}.{key}` is not a number", self.section),
        };
        Ok(Some(number))
    }

    fn text(&self, key: &str) -> Result<Option<&str>> {
        match self.get(key) {
            None => Ok(None),
            Some(GgufValue::String(text)) => Ok(Some(text)),
            Some(_) => bail!("`{}.{key}` is not a string", self.section),
        }
    }
}
