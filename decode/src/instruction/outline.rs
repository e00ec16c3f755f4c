//! Describes a JSON Schema as an indented list of its fields.
//!
//! The outline drops no constraint: a keyword that it has no words for stands as it is written.

use serde_json::{Map, Value};

/// References can make an outline far larger than its schema. Past this many subschemas it would
/// fill a small model's prompt, so the source is shown instead.
const MAX_SUBSCHEMAS: usize = 2000;
/// The same for its depth, which also bounds the recursion here.
const MAX_DEPTH: usize = 64;
/// A schema with none of these keywords gives an outline that says nothing.
const OUTLINED_KEYWORDS: [&str; 7] =
    ["type", "properties", "$ref", "enum", "anyOf", "oneOf", "allOf"];

/// The paragraph for `schema`, unless it would be empty or too large.
pub(super) fn outline(schema: &Value) -> Option<String> {
    if OUTLINED_KEYWORDS.iter().all(|key| schema[key].is_null()) {
        return None;
    }
    let mut reader = OutlineReader { root: schema, path: Vec::new(), room: MAX_SUBSCHEMAS };
    let mut top = reader.field("", schema)?;
    let mut text = String::from("Answer with JSON");
    if top.facts == ["object"] && !top.fields.is_empty() {
        text = "Answer with a JSON object with these fields".into();
        top.facts.clear();
    }
    // An empty note puts a colon before the list.
    if top.notes.is_empty() && !top.fields.is_empty() {
        top.notes.push("");
    }
    top.write(0, &mut text);
    Some(text)
}

/// One line of an outline, written as `name (facts): notes`, and the lines under it.
#[derive(Default)]
struct Field<'a> {
    name: &'a str,
    facts: Vec<String>,
    notes: Vec<&'a str>,
    fields: Vec<Field<'a>>,
}

impl Field<'_> {
    /// Its facts, if it has nothing else to say and so needs no line of its own.
    fn inline(&self) -> Option<String> {
        let is_bare = self.notes.is_empty() && self.fields.is_empty() && !self.facts.is_empty();
        is_bare.then(|| self.facts.join(" "))
    }

    fn write(&self, depth: usize, text: &mut String) {
        *text += self.name;
        if !self.facts.is_empty() {
            *text += &format!(" ({})", self.facts.join(", "));
        }
        if !self.notes.is_empty() {
            *text += format!(": {}", self.notes.join(" ")).trim_end();
        }
        for field in &self.fields {
            *text += &format!("\n{}- ", "  ".repeat(depth));
            field.write(depth + 1, text);
        }
    }
}

/// Its methods give `None` if the outline grows too large.
struct OutlineReader<'a> {
    root: &'a Value,
    /// The schemas being read, outermost first.
    path: Vec<&'a Value>,
    /// How many more subschemas may be read.
    room: usize,
}

impl<'a> OutlineReader<'a> {
    fn field(&mut self, name: &'a str, schema: &'a Value) -> Option<Field<'a>> {
        let mut field = Field { name, ..Field::default() };
        self.read(schema, &mut field)?;
        Some(field)
    }

    /// Adds what `schema` says to `field`.
    fn read(&mut self, schema: &'a Value, field: &mut Field<'a>) -> Option<()> {
        if self.room == 0 || self.path.len() >= MAX_DEPTH {
            return None;
        }
        self.room -= 1;
        if self.path.iter().any(|outer| std::ptr::eq(*outer, schema)) {
            field.facts.push("nested, in the same form as above".into());
            return Some(());
        }
        if *schema == false {
            field.facts.push("forbidden".into());
        }
        self.path.push(schema);
        for (key, value) in schema.as_object().into_iter().flatten() {
            self.read_keyword(schema, key, value, field)?;
        }
        self.path.pop();
        Some(())
    }

    fn read_keyword(
        &mut self,
        schema: &'a Value,
        key: &'a str,
        value: &'a Value,
        field: &mut Field<'a>,
    ) -> Option<()> {
        match (key, value) {
            ("$schema" | "$id" | "id" | "$comment" | "$defs" | "definitions", _)
            | ("additionalProperties", Value::Bool(_)) => {}
            // Each property says whether it is optional.
            ("required", _) if schema["properties"].is_object() => {}
            ("description", Value::String(text)) => field.notes.push(text),
            ("title", Value::String(text)) => {
                // Generators make titles up from the names of fields and types.
                let is_name = text.replace(' ', "_").eq_ignore_ascii_case(field.name);
                if text.contains(' ') && !is_name && schema["description"].is_null() {
                    field.notes.push(text);
                }
            }
            ("type", Value::String(name)) => field.facts.insert(0, name.clone()),
            ("type", Value::Array(names)) => {
                let names: Vec<_> = names.iter().filter_map(Value::as_str).collect();
                field.facts.insert(0, names.join(" or "));
            }
            ("enum", Value::Array(values)) => {
                let values: Vec<_> = values.iter().map(Value::to_string).collect();
                field.facts.push(values.join(" or "));
            }
            ("const", _) => field.facts.push(value.to_string()),
            ("$ref", _) if let Some(target) = self.target(value) => self.read(target, field)?,
            ("allOf", Value::Array(parts)) => {
                for part in parts {
                    self.read(part, field)?;
                }
            }
            ("properties", Value::Object(properties)) => {
                self.read_properties(properties, &schema["required"], field)?;
            }
            ("items", Value::Object(_)) => self.read_each("each item", value, field)?,
            ("additionalProperties", Value::Object(_)) => {
                self.read_each("any other key", value, field)?;
            }
            ("anyOf" | "oneOf", Value::Array(branches)) => self.read_branches(branches, field)?,
            _ => field.facts.push(format!("{key} {value}")),
        }
        Some(())
    }

    /// What a reference names, if that is in the same schema.
    fn target(&self, reference: &Value) -> Option<&'a Value> {
        let pointer = reference.as_str()?.strip_prefix('#')?;
        self.root.pointer(pointer)
    }

    fn read_properties(
        &mut self,
        properties: &'a Map<String, Value>,
        required: &Value,
        field: &mut Field<'a>,
    ) -> Option<()> {
        for (name, property) in properties {
            let mut inner = self.field(name, property)?;
            if !required.as_array().into_iter().flatten().any(|required| required == name) {
                inner.facts.push("optional".into());
            }
            field.fields.push(inner);
        }
        Some(())
    }

    /// A schema that applies to each of many parts, which `name` describes.
    fn read_each(&mut self, name: &'a str, schema: &'a Value, field: &mut Field<'a>) -> Option<()> {
        let inner = self.field(name, schema)?;
        match inner.inline() {
            Some(facts) => field.facts.push(format!("{name} {facts}")),
            None => field.fields.push(inner),
        }
        Some(())
    }

    fn read_branches(&mut self, schemas: &'a [Value], field: &mut Field<'a>) -> Option<()> {
        let mut branches = Vec::new();
        for schema in schemas {
            let name = if branches.is_empty() { "either" } else { "or" };
            branches.push(self.field(name, schema)?);
        }
        let inline: Option<Vec<_>> = branches.iter().map(Field::inline).collect();
        match inline {
            Some(facts) => field.facts.push(facts.join(" or ")),
            None => field.fields.extend(branches),
        }
        Some(())
    }
}
