//! Puts the calls and results of a conversation into the form that a template wants.

use crate::ChatTemplate;
use crate::habits::{Habits, Ids};
use serde_json::{Map, Value as Json};

/// A call that has had no result yet.
struct OpenCall {
    /// The id that the caller gave it, or null.
    given_id: Json,
    id: String,
    name: String,
}

impl ChatTemplate {
    /// OpenAI's `messages` as this template wants them. Arguments may come as an object or as a
    /// JSON text. A call gets an id if it has none that the template takes. A result gets the id
    /// and name of its call, which is the first unanswered one unless it gives a `tool_call_id`.
    pub fn history(&self, messages: &[Json]) -> Vec<Json> {
        if messages.iter().all(|message| message["tool_calls"].is_null()) {
            return messages.to_vec();
        }
        self.habits().history(messages)
    }
}

impl Habits {
    pub(crate) fn history(self, messages: &[Json]) -> Vec<Json> {
        let mut messages = messages.to_vec();
        let mut open_calls = Vec::new();
        let mut call_count = 0;
        for message in messages.iter_mut().filter_map(Json::as_object_mut) {
            if message.get("role").is_some_and(|role| role == "tool") {
                link_result(message, &mut open_calls);
            }
            let Some(Json::Array(calls)) = message.get_mut("tool_calls") else { continue };
            open_calls.clear();
            for call in calls.iter_mut().filter_map(Json::as_object_mut) {
                open_calls.extend(self.adapt_call(call, call_count));
                call_count += 1;
            }
            let content = message.entry("content").or_insert(Json::Null);
            if content.is_null() || *content == "" {
                *content = if self.null_content { Json::Null } else { "".into() };
            }
        }
        messages
    }

    fn adapt_call(self, call: &mut Map<String, Json>, number: usize) -> Option<OpenCall> {
        let function = call.get_mut("function")?.as_object_mut()?;
        let name = function.get("name")?.as_str()?.to_owned();
        let arguments = function.entry("arguments").or_insert_with(|| Map::new().into());
        match arguments.as_str() {
            None if self.string_arguments => *arguments = crate::to_json(arguments).into(),
            Some(text) if !self.string_arguments => {
                if let Ok(object @ Json::Object(_)) = serde_json::from_str(text) {
                    *arguments = object;
                }
            }
            _ => {}
        }

        let given_id = call.get("id").cloned().unwrap_or_default();
        let id = match (self.ids, given_id.as_str()) {
            (Ids::Any, Some(id)) => id.to_owned(),
            (Ids::Short, Some(id)) if is_short(id) => id.to_owned(),
            (Ids::Named, _) => format!("functions.{name}:{number}"),
            _ => format!("call{number:05}"),
        };
        call.insert("id".into(), id.as_str().into());
        call.entry("type").or_insert("function".into());
        Some(OpenCall { given_id, id, name })
    }
}

fn is_short(id: &str) -> bool {
    id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn link_result(result: &mut Map<String, Json>, open_calls: &mut Vec<OpenCall>) {
    let wanted = result.get("tool_call_id").unwrap_or(&Json::Null);
    let is_answered = |call: &OpenCall| wanted.is_null() || call.given_id == *wanted;
    let Some(index) = open_calls.iter().position(is_answered) else { return };
    let call = open_calls.remove(index);
    result.insert("tool_call_id".into(), call.id.into());
    result.entry("name").or_insert(call.name.into());
}
