//! Writes the [`Meaning`] of a source: all that translation reads of it, and no more.
//!
//! Whatever translation starts to read has to be added here too, or the compile cache will answer
//! one source with the grammar of another.

use super::{AnyJson, Format, Language, Parsed, Source, StringPlacer};
use crate::base::{Allowance, Diagnostic};
use sgc_spec::json::Value;
use sgc_spec::request::{Answer, Request};
use sgc_spec::{Meaning, tag};
use std::collections::BTreeSet;

impl Source {
    /// Adds what this source means to `meaning`. It fails only if the source does not parse.
    pub(crate) fn write_meaning(
        &self,
        meaning: &mut Meaning,
        allowance: Allowance<'_>,
    ) -> Result<(), Diagnostic> {
        let everything = 0..self.text().len();
        match &*self.parsed(allowance)? {
            Parsed::Spec(spec) => {
                let mut writer = RequestMeaning { source: self, meaning, allowance };
                writer.request(spec.chosen_or_prose()?);
            }
            Parsed::Rules(rules) => rules.write_meaning(self.text(), meaning),
            Parsed::Regex => {
                meaning.add_text(self.text());
                meaning.add_place_with_parts(everything);
            }
            &Parsed::AnyJson(AnyJson { wants_object, says_more }) => {
                meaning.add_number(wants_object.into());
                meaning.add_number(says_more.into());
                meaning.add_place(everything);
            }
        }
        Ok(())
    }

    /// Adds what only a tool format reads of this source.
    pub(crate) fn write_turn_meaning(
        &self,
        meaning: &mut Meaning,
        allowance: Allowance<'_>,
    ) -> Result<(), Diagnostic> {
        if let Parsed::Spec(spec) = &*self.parsed(allowance)? {
            let request = spec.chosen_or_prose()?;
            meaning.add_number(request.calling as u64);
            meaning.add_number(request.is_parallel()?.into());
            meaning.add_number(spec.declared().has_tools().into());
        }
        Ok(())
    }
}

/// Writes the meaning of a request. Warnings and the record of what is unenforced hold JSON
/// pointers, so where each part stands in the document counts too.
struct RequestMeaning<'a> {
    source: &'a Source,
    meaning: &'a mut Meaning,
    allowance: Allowance<'a>,
}

impl RequestMeaning<'_> {
    fn request(&mut self, request: &Request<'_>) {
        // With no `..`, a new field cannot be forgotten. The choice has been applied already, and
        // what else it says matters only in a turn.
        let Request {
            root: _,
            tool_choice: _,
            calling: _,
            parallel_flag: _,
            answer,
            tools,
            custom_tools,
            tools_without_schema,
            vllm_settings,
        } = request;
        for option in vllm_settings.iter().flat_map(|settings| settings.options()) {
            self.start_part("option", option);
            self.meaning.add_json(option);
        }
        for &tool in tools_without_schema {
            self.start_part("left-out", tool);
            self.meaning.add_places_of(tool);
        }
        for tool in tools {
            self.meaning.add_word("tool");
            self.meaning.add_text(&tool.name);
            if let Some(parameters) = tool.parameters {
                self.start_part("parameters", parameters);
                self.schema(parameters);
            }
        }
        for tool in custom_tools {
            self.start_part(if tool.is_regex { "custom-regex" } else { "custom" }, tool.definition);
            self.meaning.add_text(tool.name);
            self.meaning.add_places_of(tool.declaration);
            self.embedded(tool.definition, Language::of_custom_tool(tool));
        }
        if let Some(answer) = *answer {
            self.answer(answer);
        }
    }

    fn start_part(&mut self, kind: &'static str, value: Value<'_>) {
        self.meaning.add_word(kind);
        self.meaning.add_text(&value.pointer());
    }

    fn answer(&mut self, answer: Answer<'_>) {
        match answer {
            Answer::Schema(schema) => {
                self.start_part("schema", schema);
                self.schema(schema);
            }
            Answer::Tag(tag) => {
                self.start_part("tag", tag);
                if tag.as_str().is_some() {
                    self.embedded(tag, Language::BareTag);
                } else {
                    self.tag(tag);
                }
            }
            Answer::Regex(pattern) => {
                self.start_part("regex", pattern);
                self.embedded(pattern, Language::Format(Format::Regex));
            }
            Answer::Grammar(grammar) => {
                self.start_part("grammar", grammar);
                self.embedded(grammar, Language::EbnfOrLark);
            }
            Answer::Choice(list) => self.choices(list),
            Answer::AnyObject => self.meaning.add_word("any-object"),
            Answer::AnyValue => self.meaning.add_word("any-value"),
        }
    }

    fn schema(&mut self, schema: Value<'_>) {
        if schema.as_str().is_some() {
            self.embedded(schema, Language::BareSchema);
        } else {
            self.meaning.add_schema(schema);
        }
    }

    /// The order of choices makes no difference, and neither do repeats.
    fn choices(&mut self, list: Value<'_>) {
        self.meaning.add_word("choices");
        let texts: Option<BTreeSet<_>> = list.children().map(Value::as_str).collect();
        match texts {
            Some(texts) if list.is_array() => {
                for text in texts {
                    self.meaning.add_text(text);
                }
            }
            _ => self.meaning.add_json(list),
        }
    }

    /// All of a structural tag counts, but for the order of its fields and the wording of the
    /// schemas and grammars in it.
    fn tag(&mut self, root: Value<'_>) {
        let mut pending = vec![root];
        while let Some(value) = pending.pop() {
            self.meaning.add_text(value.key().unwrap_or_default());
            if tag::holds_schema(value) {
                self.schema(value);
            } else if let Some(syntax) = tag::held_grammar(value) {
                self.embedded(value, syntax.into());
            } else if value.is_array() || value.is_object() {
                self.meaning.add_word(if value.is_array() { "array" } else { "object" });
                self.meaning.add_number(value.children().len() as u64);
                self.meaning.add_places_of(value);
                let first_child = pending.len();
                pending.extend(value.children().rev());
                // The sort is stable, so an array's items, which have no keys, keep their order.
                pending[first_child..].sort_by_key(|child| child.key());
            } else if tag::holds_pattern(value) {
                self.embedded(value, Language::Format(Format::Regex));
            } else {
                self.meaning.add_json(value);
            }
        }
    }

    /// A source that is written as a string.
    fn embedded(&mut self, string: Value<'_>, language: Language) {
        if let Some(text) = string.as_str()
            && string.parent().is_some()
        {
            let source = self.source.embedded(text, language);
            let mut inner = self.meaning.start_inner();
            if source.write_meaning(&mut inner, self.allowance).is_ok() {
                self.meaning.add_word("embedded");
                // A warning with no place in the inner source stands at the whole string.
                self.meaning.add_place(string.span());
                let placer = StringPlacer::new(string, self.source.text());
                self.meaning.add_inner(inner, |span| placer.span(Some(span)));
                return;
            }
        }
        // Translation reports the fault, at its place in the whole source.
        self.meaning.add_json(string);
    }
}
