//! Tells a model the format of its answer.
//!
//! A grammar is shown as its source. A JSON Schema is shown as an outline of its fields, because a
//! small model that sees the schema itself tends to copy it. A request's own prompt is never shown.

mod outline;
mod request;

use serde_json::Value;
use sgc_runtime::Grammar;
use sgc_runtime::internal::turn_syntax;

use crate::Result;
use request::RequestSource;

/// A paragraph for the prompt that gives a grammar's format, with its descriptions. A mask holds
/// the model to a format, but does not say what the parts mean. See [`crate::Chat::format`].
pub fn format_instruction(grammar: &Grammar) -> Result<String> {
    let info = grammar.info()?;
    if turn_syntax(grammar)?.is_some() && info.format == "json-schema" {
        // The chat template describes the tools of a turn, which leaves its response format.
        let request = RequestSource::read(info.source.trim());
        return Ok(request.and_then(|request| request.answer_alone()).unwrap_or_default());
    }
    Ok(instruction(&info.format, info.source.trim()))
}

fn instruction(format: &str, source: &str) -> String {
    let from_request = match format {
        "json-schema" => RequestSource::read(source).and_then(|request| request.instruction()),
        "structural-tag" => RequestSource::read(source).and_then(|request| request.tag_alone()),
        _ => None,
    };
    from_request.unwrap_or_else(|| quoted(format, source))
}

/// A paragraph that shows all of `source`.
fn quoted(format: &str, source: &str) -> String {
    let lead = match format {
        "json" if source == "object" => return "Answer with a JSON object.".into(),
        "json" => return "Answer with JSON.".into(),
        _ if source.is_empty() => return String::new(),
        "json-schema" => "Answer with JSON that fits this schema",
        "regex" => "Your whole answer must match this regular expression",
        "choice" => "Answer with exactly one of these strings",
        "structural-tag" => "Any tagged part of your answer must follow this description",
        _ => "Your whole answer must follow this grammar",
    };
    match serde_json::from_str::<Value>(source).ok() {
        // Indentation costs tokens and tells the model nothing.
        Some(json) if format != "regex" && (json.is_object() || json.is_array()) => {
            format!("{lead}:\n{json}")
        }
        _ => format!("{lead}:\n{source}"),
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
        let format = json!({"type": "json_schema", "json_schema": {"schema": schema}});
        for request in [
            json!({"messages": [], "response_format": format}),
            json!({"generation_config": {"response_json_schema": schema}}),
            json!({"extra_body": {"structured_outputs": {"json": schema}}}),
        ] {
            assert_eq!(of_schema(&request), expected);
        }
        let number = json!({"type": "integer", "minimum": 1, "description": "A rating"});
        assert_eq!(of_schema(&number), "Answer with JSON (integer, minimum 1): A rating");
    }

    #[test]
    fn a_format_that_is_not_a_schema_gets_a_short_line() {
        let any_object = json!({"type": "json_object"});
        let letters = json!({"type": "STRING", "enum": ["a", "b"]});
        let config = json!({"responseMimeType": "text/x.enum", "responseSchema": letters});
        let nothing = json!({"type": "null"});
        let format = json!({"type": "json_schema", "json_schema": nothing});
        for (source, expected) in [
            (json!({"messages": [], "response_format": any_object}), "(json_object)"),
            (any_object, "(json_object)"),
            (json!({"contents": [], "generationConfig": config}), r#"(STRING, "a" or "b")"#),
            (
                json!({"type": "custom", "name": "f", "input_schema": {}}),
                r#"(custom, name "f", input_schema {})"#,
            ),
            (json!({"response_format": {"type": "structural_tag", "format": format}}), "(null)"),
            (json!({"json_schema": {"name": "n", "schema": nothing}}), "(null)"),
            (json!({"structured_outputs": {"json": nothing.to_string()}}), "(null)"),
        ] {
            assert_eq!(of_schema(&source), format!("Answer with JSON {expected}"));
        }
    }

    #[test]
    fn the_prompt_of_a_request_is_never_shown() {
        let tag = json!({"type": "structural_tag", "format": {"type": "any_text"}});
        let tag_ending = format!("description:\n{tag}");
        for (key, value, ending) in [
            ("structured_outputs", json!({"regex": "a+"}), "expression:\na+"),
            ("structured_outputs", json!({"choice": ["a"]}), "strings:\n[\"a\"]"),
            ("structured_outputs", json!({"grammar": "root ::= [a]"}), "grammar:\nroot ::= [a]"),
            ("structured_outputs", json!({"json": {"const": 1}}), "schema:\n{\"const\":1}"),
            ("structured_outputs", json!({"json": {"type": "null"}}), "JSON (null)"),
            ("structured_outputs", json!({"json_object": true}), "JSON (json_object)"),
            ("generationConfig", json!({"responseMimeType": "application/json"}), "with JSON."),
            ("tools", json!([{"name": "f"}]), "schema:\n[{\"name\":\"f\"}]"),
            ("response_format", tag.clone(), &tag_ending),
        ] {
            let plain = json!({"messages": [{"content": "Hello"}], key: value}).to_string();
            for source in [plain, format!("input: Hello\n{key}: {value}")] {
                let text = instruction("json-schema", &source);
                assert!(text.ends_with(ending) && !text.contains("Hello"), "{source}: {text}");
            }
        }
        let request = json!({"prompt": "Hello", "response_format": tag}).to_string();
        assert!(instruction("structural-tag", &request).ends_with(&tag_ending));
    }

    #[test]
    fn what_has_no_outline_is_shown_as_its_source() {
        let doubling = (0..40).map(|n| {
            let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
            (n.to_string(), json!({"properties": {"a": next, "b": next}}))
        });
        let huge = json!({"$ref": "#/$defs/0", "$defs": doubling.collect::<Value>()});
        let tool = json!({"type": "function", "name": "f"});
        for schema in [huge, json!([tool]), json!({"tools": [tool]}), tool] {
            assert_eq!(
                of_schema(&schema),
                format!("Answer with JSON that fits this schema:\n{schema}")
            );
        }
        let commented = "name: n\nschema: {type: string} # A city.";
        assert!(instruction("json-schema", commented).ends_with(commented));
        assert!(instruction("regex", "[1, 2]").ends_with("regular expression:\n[1, 2]"));
        assert!(instruction("gbnf", "root ::= [a] # A.").ends_with("grammar:\nroot ::= [a] # A."));
    }
}
