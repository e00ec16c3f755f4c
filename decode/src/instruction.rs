//! Tells a model the format of its answer.
//!
//! A grammar is shown as its source. A JSON Schema is shown as an outline of its fields, because a
//! small model that sees the schema itself tends to copy it. The outline drops no constraint: a
//! keyword that it has no words for stands as it is written.

use serde_json::Value;
use sgc_runtime::Grammar;

use crate::Result;

/// The keys that lead from a provider's request to its schema.
const WRAPPERS: [&str; 10] = [
    "response_format",
    "json_schema",
    "schema",
    "text",
    "format",
    "output_config",
    "output_format",
    "generationConfig",
    "responseJsonSchema",
    "responseSchema",
];
/// References can make an outline far larger than its schema. Past these, the source is shown.
const MAX_FIELDS: usize = 2000;
const MAX_DEPTH: usize = 64;

/// A paragraph for the prompt that gives a grammar's format, with its descriptions. A mask holds
/// the model to a format, but does not say what the parts mean. See [`crate::Chat::format`].
pub fn format_instruction(grammar: &Grammar) -> Result<String> {
    let info = grammar.info()?;
    Ok(instruction(&info.format, info.source.trim()))
}

fn instruction(format: &str, source: &str) -> String {
    let json = serde_json::from_str::<Value>(source).ok();
    let lead = match format {
        "json" if source == "object" => return "Answer with a JSON object.".into(),
        "json" => return "Answer with JSON.".into(),
        _ if source.is_empty() => return String::new(),
        "json-schema" => match json.as_ref().and_then(outline) {
            Some(outline) => return outline,
            None => "Answer with JSON that fits this schema",
        },
        "regex" => "Your whole answer must match this regular expression",
        "choice" => "Answer with exactly one of these strings",
        "structural-tag" => "Any tagged part of your answer must follow this description",
        _ => "Your whole answer must follow this grammar",
    };
    // Indentation costs tokens and tells the model nothing.
    let compact = json.filter(|json| format != "regex" && (json.is_object() || json.is_array()));
    format!("{lead}:\n{}", compact.map_or(source.into(), |json| json.to_string()))
}

fn outline(mut root: &Value) -> Option<String> {
    while root["properties"].is_null()
        && let Some(inner) = WRAPPERS.iter().map(|key| &root[key]).find(|inner| inner.is_object())
    {
        root = inner;
    }
    // Tools and the like have no outline.
    let marks = ["type", "properties", "$ref", "enum", "anyOf", "oneOf", "allOf"];
    if root["type"] == "function" || marks.iter().all(|key| root[key].is_null()) {
        return None;
    }
    let mut reader = Reader { root, path: Vec::new(), room: MAX_FIELDS };
    let mut top = reader.field("", root)?;
    let mut text = String::from("Answer with JSON");
    if top.facts == ["object"] && !top.fields.is_empty() {
        text = "Answer with a JSON object with these fields".into();
        top.facts.clear();
    }
    if top.notes.is_empty() && !top.fields.is_empty() {
        top.notes.push("");
    }
    top.write(0, &mut text);
    Some(text)
}

/// One line of an outline, and the lines under it.
#[derive(Default)]
struct Field<'a> {
    name: &'a str,
    facts: Vec<String>,
    notes: Vec<&'a str>,
    fields: Vec<Field<'a>>,
}

impl Field<'_> {
    /// Its facts, if it has nothing else to say.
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

struct Reader<'a> {
    root: &'a Value,
    /// The schemas being read, outermost first.
    path: Vec<&'a Value>,
    room: usize,
}

impl<'a> Reader<'a> {
    fn field(&mut self, name: &'a str, schema: &'a Value) -> Option<Field<'a>> {
        let mut field = Field { name, ..Field::default() };
        self.read(schema, &mut field)?;
        Some(field)
    }

    /// Adds what `schema` says to `field`. Fails if the outline grows too large.
    fn read(&mut self, schema: &'a Value, field: &mut Field<'a>) -> Option<()> {
        self.room = self.room.checked_sub(1).filter(|_| self.path.len() < MAX_DEPTH)?;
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
        self.path.pop().map(drop)
    }

    fn read_keyword(
        &mut self,
        schema: &'a Value,
        key: &'a str,
        value: &'a Value,
        field: &mut Field<'a>,
    ) -> Option<()> {
        let any_of = |words: Vec<String>| words.join(" or ");
        let target = value.as_str().and_then(|uri| self.root.pointer(uri.strip_prefix('#')?));
        match (key, value) {
            ("$schema" | "$id" | "id" | "$comment" | "$defs" | "definitions", _)
            | ("additionalProperties", Value::Bool(_)) => {}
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
                let names = names.iter().filter_map(Value::as_str).map(String::from);
                field.facts.insert(0, any_of(names.collect()));
            }
            ("enum", Value::Array(values)) => {
                field.facts.push(any_of(values.iter().map(Value::to_string).collect()));
            }
            ("const", _) => field.facts.push(value.to_string()),
            ("$ref", _) if let Some(target) = target => self.read(target, field)?,
            ("allOf", Value::Array(parts)) => {
                parts.iter().try_for_each(|part| self.read(part, field))?;
            }
            ("properties", Value::Object(properties)) => {
                let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
                for (name, property) in properties {
                    let mut inner = self.field(name, property)?;
                    if !required.iter().any(|required| required == name) {
                        inner.facts.push("optional".into());
                    }
                    field.fields.push(inner);
                }
            }
            ("items" | "additionalProperties", Value::Object(_)) => {
                let inner =
                    self.field(if key == "items" { "each item" } else { "any other key" }, value)?;
                match inner.inline() {
                    Some(facts) => field.facts.push(format!("{} {facts}", inner.name)),
                    None => field.fields.push(inner),
                }
            }
            ("anyOf" | "oneOf", Value::Array(branches)) => {
                let names = std::iter::once("either").chain(std::iter::repeat("or"));
                let branches = names.zip(branches).map(|(name, branch)| self.field(name, branch));
                let branches = branches.collect::<Option<Vec<_>>>()?;
                match branches.iter().map(Field::inline).collect() {
                    Some(facts) => field.facts.push(any_of(facts)),
                    None => field.fields.extend(branches),
                }
            }
            _ => field.facts.push(format!("{key} {value}")),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of_schema(schema: &Value) -> String {
        instruction("json-schema", &format!("{schema:#}"))
    }

    #[test]
    fn a_schema_is_outlined_with_its_descriptions_and_constraints() {
        let schema = json!({
            "title": "Order",
            "type": "object",
            "properties": {
                "full_name": {"title": "Full Name", "type": "string", "description": "Who pays"},
                "size": {"anyOf": [{"enum": ["S", "L"]}, {"type": "null"}]},
                "tags": {"items": {"type": "string"}, "type": "array", "maxItems": 3},
                "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
            },
            "required": ["full_name", "tags", "lines"],
            "additionalProperties": false,
            "$defs": {"Line": {
                "description": "One product",
                "properties": {"part": {"$ref": "#/$defs/Line"}, "kind": {"const": 1}},
                "required": ["kind"],
            }},
        });
        let expected = r#"Answer with a JSON object with these fields:
- full_name (string): Who pays
- size ("S" or "L" or null, optional)
- tags (array, each item string, maxItems 3)
- lines (array)
  - each item: One product
    - part (nested, in the same form as above, optional)
    - kind (1)"#;
        assert_eq!(of_schema(&schema), expected);
        let request =
            json!({"messages": [], "response_format": {"json_schema": {"schema": schema}}});
        assert_eq!(of_schema(&request), expected);
        let number = json!({"type": "integer", "minimum": 1, "description": "A rating"});
        assert_eq!(of_schema(&number), "Answer with JSON (integer, minimum 1): A rating");
    }

    #[test]
    fn what_has_no_outline_is_shown_as_its_source() {
        let doubling = (0..40).map(|n| {
            let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
            (n.to_string(), json!({"properties": {"a": next, "b": next}}))
        });
        let huge = json!({"$ref": "#/$defs/0", "$defs": doubling.collect::<Value>()});
        for schema in [huge, json!([{"type": "function", "name": "f"}])] {
            assert_eq!(
                of_schema(&schema),
                format!("Answer with JSON that fits this schema:\n{schema}")
            );
        }
        assert!(instruction("regex", "[1, 2]").ends_with("regular expression:\n[1, 2]"));
        assert!(instruction("gbnf", "root ::= [a] # A.").ends_with("grammar:\nroot ::= [a] # A."));
    }
}
