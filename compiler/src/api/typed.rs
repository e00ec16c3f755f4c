//! Grammars of Rust types: schemars gives the schema, and serde reads the outputs.

use crate::api::compiler::{Compiled, Compiler};
use crate::base::{Code, Diagnostic, Options};
use crate::frontend::source::{Format, Source};
use schemars::transform::{Transform, transform_subschemas};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sgc_runtime::internal::unreadable;
use sgc_runtime::{Error, Grammar, Parsed};
use std::fmt;
use std::marker::PhantomData;

/// A schema that has none of these allows any value.
const DESCRIBING_KEYWORDS: [&str; 9] =
    ["type", "properties", "required", "$ref", "enum", "const", "anyOf", "oneOf", "allOf"];
/// The patterns that schemars gives to integer keys, each with one for those that fit 32 bits.
const INTEGER_KEYS: [(&str, &str); 2] =
    [(r"^\d+$", "^(0|[1-9][0-9]{0,8})$"), (r"^-?\d+$", "^(0|-?[1-9][0-9]{0,8})$")];
/// The fields of the standard library's times, each with the most that cannot overflow.
const TIME_LIMITS: [(&str, i64); 2] = [
    ("/$defs/Duration/properties/secs", i64::MAX),
    ("/$defs/SystemTime/properties/secs_since_epoch", 1 << 39),
];

/// A grammar whose outputs are values of `T`. It needs the feature `typed`.
///
/// ```
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Order {
///     item: String,
///     quantity: u8,
/// }
///
/// let compiler = sgc_compiler::Compiler::without_tokenizer();
/// let order = compiler.typed::<Order>(&Default::default())?;
/// assert_eq!(order.parse(r#"{"item": "tea", "quantity": 20}"#)?.quantity, 20);
/// let so_far = order.parse_partial(r#"{"item": "tea", "quantity": 2"#)?;
/// assert_eq!(so_far, Some(serde_json::json!({"item": "tea"})));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Typed<T> {
    compiled: Compiled,
    parsed_type: PhantomData<fn() -> T>,
}

impl Compiler {
    /// Compiles the schema of `T`, narrowed to what serde takes. A struct has only its own fields,
    /// whatever the options say, and a map stays open.
    pub fn typed<T: JsonSchema + DeserializeOwned>(
        &self,
        options: &Options,
    ) -> Result<Typed<T>, Diagnostic> {
        let mut schema = SchemaGenerator::default().into_root_schema_for::<T>();
        let mut narrowing = Narrowing::default();
        narrowing.transform(&mut schema);
        let mut schema = schema.to_value();
        for (pointer, most) in TIME_LIMITS {
            if let Some(field) = schema.pointer_mut(pointer).filter(|it| it["format"] == "uint64") {
                field["maximum"] = most.into();
            }
        }
        let source = Source::new(T::schema_name(), Format::JsonSchema, format!("{schema:#}"));
        let options = Options { closed_objects: true, openapi: true, ..options.clone() };
        let mut compiled = self.compile(&source, &options)?;
        if narrowing.has_integer_keys {
            let message =
                "a map's integer keys have up to 9 digits, since a schema does not give their type";
            let warning = Diagnostic::new(Code::Unvalidated, message);
            compiled.warnings.push(warning.with_help("keys of 32 bits or more always parse"));
        }
        Ok(Typed { compiled, parsed_type: PhantomData })
    }
}

impl<T: DeserializeOwned> Typed<T> {
    /// The grammar, to decode with or to save.
    pub fn grammar(&self) -> &Grammar {
        self.compiled.grammar()
    }

    /// What the grammar cannot make sure of, such as a format that sgc does not know.
    pub fn warnings(&self) -> &[Diagnostic] {
        self.compiled.warnings()
    }

    /// The value of a finished output. It fails as [`Grammar::parse`] does, and with
    /// [`Error::Unreadable`] if a custom `Deserialize` refuses the value.
    pub fn parse(&self, text: &str) -> Result<T, Error> {
        match self.grammar().parse(text)? {
            Parsed::Message(message) => from_json(&message.content),
            parsed => from_json(&parsed.to_json()),
        }
    }

    /// What the start of an output has settled, as [`Grammar::parse_partial`] gives it. Fields may
    /// still be missing, so it is no `T` yet.
    pub fn parse_partial(&self, text: &str) -> Result<Option<Value>, Error> {
        self.grammar().parse_partial(text)?.as_deref().map(from_json).transpose()
    }
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(unreadable)
}

impl<T> Clone for Typed<T> {
    fn clone(&self) -> Self {
        Self { compiled: self.compiled.clone(), parsed_type: PhantomData }
    }
}

impl<T> fmt::Debug for Typed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Typed").field(self.compiled.grammar()).finish()
    }
}

/// Makes a schema from schemars say what serde demands.
#[derive(Default)]
struct Narrowing {
    has_integer_keys: bool,
}

impl Transform for Narrowing {
    fn transform(&mut self, schema: &mut Schema) {
        if schema.as_bool() == Some(false) {
            return;
        }
        transform_subschemas(self, schema);
        let schema = schema.ensure_object();
        if !DESCRIBING_KEYWORDS.iter().any(|&keyword| schema.contains_key(keyword)) {
            // Closing would otherwise leave a `serde_json::Value` no object but `{}`.
            schema.entry("additionalProperties").or_insert(true.into());
        }
        match schema.get("format").and_then(Value::as_str) {
            // serde has no 128 bits inside a tagged enum or a flattened struct.
            Some("int" | "int128") => schema["format"] = "int64".into(),
            Some("uint" | "uint128") => schema["format"] = "uint64".into(),
            Some("ip") => {
                schema.remove("format");
                schema.insert("anyOf".into(), json!([{"format": "ipv4"}, {"format": "ipv6"}]));
            }
            _ => {}
        }
        let Some(Value::Object(patterns)) = schema.get_mut("patternProperties") else { return };
        for (any_integer, fitting) in INTEGER_KEYS {
            if let Some(values) = patterns.remove(any_integer) {
                patterns.insert(fitting.into(), values);
                self.has_integer_keys = true;
            }
        }
    }
}
