//! From a conversation to a prompt, through the model's own chat template.
//!
//! The template gets the variables that transformers gives it, so that the model sees the prompt it
//! was trained on. Whatever the template would leave out is written into a message instead.

use std::time::SystemTime;

use serde_json::{Value, json};
use sgc_template::{ChatTemplate, Clock, Error};

use super::message::content_of;
use super::{Chat, tools};

pub(super) struct Renderer<'a> {
    chat: &'a Chat,
    template: ChatTemplate,
    bos_token: &'a str,
    eos_token: &'a str,
}

impl<'a> Renderer<'a> {
    pub fn new(chat: &'a Chat, source: &str, special_tokens: [&'a str; 2]) -> Result<Self, Error> {
        let [bos_token, eos_token] = special_tokens;
        Ok(Self { chat, template: ChatTemplate::new(source)?, bos_token, eos_token })
    }

    pub fn render(&self) -> Result<String, Error> {
        let chat = self.chat;
        let turns = self.turns();
        let Some(first_tool) = chat.tools.first() else {
            return self.with_system(&chat.system, &turns, &[]);
        };
        let text = self.with_system(&chat.system, &turns, &chat.tools)?;
        // The name may be in an earlier call, so the tools must also make a difference.
        let name = first_tool["function"]["name"].as_str().unwrap_or_default();
        let without_tools = self.with_system(&chat.system, &turns, &[]);
        if text.contains(name) && without_tools.ok().as_ref() != Some(&text) {
            return Ok(text);
        }
        self.with_system(&chat.system_with_tools(), &turns, &[])
    }

    /// The turns in the form that the template wants. The format instruction is added to the last
    /// if that is the user's, or else is a turn of its own.
    fn turns(&self) -> Vec<Value> {
        let chat = self.chat;
        let mut turns = chat.turns.clone();
        if chat.has_calls() && !self.template.writes_calls() {
            turns = chat.results_as_text(chat.calls_as_text(turns));
        } else if chat.has_calls() && !self.template.writes_results() {
            turns = chat.results_as_text(turns);
        }
        let mut turns = self.template.history(&turns);
        let Some(format) = &chat.format else { return turns };
        match turns.last_mut() {
            Some(last) if last["role"] == "user" => {
                last["content"] = format!("{}\n\n{format}", content_of(last)).into();
            }
            _ => turns.push(json!({"role": "user", "content": format})),
        }
        turns
    }

    fn with_system(
        &self,
        paragraphs: &[String],
        turns: &[Value],
        tools: &[Value],
    ) -> Result<String, Error> {
        if paragraphs.is_empty() {
            return self.messages(turns, tools);
        }
        let system = paragraphs.join("\n\n");
        let mut messages = vec![json!({"role": "system", "content": system})];
        messages.extend_from_slice(turns);
        let rendered = self.messages(&messages, tools);
        let has_system_prompt = rendered.as_ref().is_ok_and(|text| text.contains(system.trim()));
        if has_system_prompt || turns.is_empty() {
            return rendered;
        }

        // The template has refused or dropped the system prompt.
        let mut turns = turns.to_vec();
        turns[0]["content"] = format!("{system}\n\n{}", content_of(&turns[0])).into();
        self.messages(&turns, tools)
    }

    fn messages(&self, messages: &[Value], tools: &[Value]) -> Result<String, Error> {
        let mut variables = json!({
            "messages": messages,
            "add_generation_prompt": true,
            "bos_token": self.bos_token,
            "eos_token": self.eos_token,
        });
        if let Some(thinking) = self.chat.thinking {
            variables["enable_thinking"] = thinking.into();
        }
        if !tools.is_empty() {
            variables["tools"] = tools.into();
        }
        // With no clock a prompt is the same on any day, so only a template that fails gets one.
        if let Ok(text) = self.template.render(&variables, None) {
            return Ok(text);
        }
        // It may also fail for want of an optional field, or of an empty list of tools.
        variables["tools"] = tools::completed(tools).into();
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.template.render(&variables, Some(Clock { unix_seconds: since_1970.as_secs() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes only the roles and contents.
    const BARE: &str = "{% for m in messages %}[{{ m.role }}] {{ m.content }}\n{% endfor %}";
    const TOOLS: &str = r#"[{"name": "add", "title": "Add", "inputSchema": {"type": "object"}}]"#;

    fn render(chat: Chat, template: &str) -> String {
        let rendered = Renderer::new(&chat, template, ["<s>", ""]).and_then(|it| it.render());
        rendered.unwrap_or_else(|error| error.to_string())
    }

    /// A conversation in which two calls have had their results.
    fn with_results() -> Chat {
        let calls = json!([
            {"id": "x", "type": "function", "function": {"name": "add", "arguments": "{\"a\": 1}"}},
            {"name": "add"},
        ]);
        let message = json!({"role": "assistant", "content": null, "tool_calls": calls});
        let chat = Chat::new().tools(TOOLS).unwrap().user("Sum.");
        let chat = chat.json_message(&message.to_string()).unwrap().message("tool", "1");
        chat.json_message(r#"{"role": "tool", "content": {"sum": 0}}"#).unwrap()
    }

    #[test]
    fn templates_run_as_under_transformers() {
        let template = "{{ bos_token }}
  {% for m in messages %}
    {% if m.content.startswith('#') %}{% continue %}{% endif %}
[{{ m['role'] }}] {% generation %}{{ m.content.strip() }}{%- endgeneration %}{{ '' }}
  {% endfor %}
{% if add_generation_prompt and tools is none %}[assistant]{% endif %}
{% if enable_thinking is defined and enable_thinking is false %} quick{% endif %}";
        let chat = Chat::new().system("A.").user("# no").user(" <b> ").system("B.");
        let expected = "<s>\n[system] A.\n\nB.\n[user] <b>\n[assistant]";
        assert_eq!(render(chat.clone(), template), expected);
        assert_eq!(render(chat.thinking(false), template), format!("{expected} quick"));
    }

    #[test]
    fn a_system_prompt_and_a_format_are_never_lost() {
        let refuses = "{% for m in messages %}{% if m.role != 'user' %}\
            {{ raise_exception('users only') }}{% endif %}({{ m.content }}){% endfor %}";
        let drops = "{% for m in messages if m.role == 'user' %}({{ m.content }}){% endfor %}";
        for template in [refuses, drops] {
            let chat = Chat::new().format("C.").system("A.").user("B.");
            assert_eq!(render(chat, template), "(A.\n\nB.\n\nC.)");
        }
        assert!(render(Chat::new().message("tool", "A."), refuses).contains("users only"));
    }

    #[test]
    fn only_a_template_that_insists_gets_a_clock() {
        let optional = "{{ strftime_now('%Y') if strftime_now is defined else 'no clock' }}";
        assert_eq!(render(Chat::new(), optional), "no clock");
        assert!(render(Chat::new(), "{{ strftime_now('%Y') }}").parse::<u32>().unwrap() > 1970);
    }

    #[test]
    fn every_providers_tools_take_openais_shape() {
        let function = json!({"name": "f", "description": "D", "parameters": {"type": "object"}});
        let openai = json!([{"type": "function", "function": function}]);
        let gemini = json!({"name": "f", "description": "D", "parameters": {"type": "OBJECT"}});
        for tools in [
            openai.clone(),
            json!({"model": "m", "functions": [function]}),
            json!([{"name": "f", "description": "D", "input_schema": {"type": "object"}}]),
            json!({"tools": [{"functionDeclarations": [gemini]}]}),
        ] {
            let chat = Chat::new().tools(&tools.to_string()).unwrap();
            assert_eq!(render(chat, "{{ tools | tojson }}"), sgc_template::to_json(&openai));
        }
        assert_eq!(render(Chat::new().tools("[]").unwrap(), "{{ tools }}"), "None");
        let needs_description =
            "{{ tools[0].function.name + ':' + tools[0].function.description }}";
        assert_eq!(render(Chat::new().tools(TOOLS).unwrap(), needs_description), "add:");
    }

    #[test]
    fn a_template_gets_calls_and_their_results() {
        let template = "{{ tools | map(attribute='function.name') | list }}\
            {% for m in messages %} {{ m.tool_call_id }}({{ m.content }})\
            {% for c in m.tool_calls %} {{ c.id }}={{ c.function.name + c.function.arguments }}\
            {% endfor %}{% endfor %}";
        let expected =
            r#"['add'] (Sum.) () x=add{"a": 1} call00001=add{} x(1) call00001({"sum": 0})"#;
        assert_eq!(render(with_results(), template), expected);
    }

    #[test]
    fn what_a_template_ignores_is_written_as_text() {
        let expected = r#"[system] You can call these tools:
{"name": "add", "parameters": {"type": "object"}}

Write a call like this:
{"name": "TOOL", "arguments": {"PARAMETER": "VALUE"}}
[user] Sum.
[assistant] {"name": "add", "arguments": {"a": 1}}
{"name": "add", "arguments": {}}
[user] The tool returned: 1
The tool returned: {"sum": 0}
"#;
        assert_eq!(render(with_results(), BARE), expected);
        assert!(
            with_results()
                .plain()
                .ends_with("{}}\n\nThe tool returned: 1\nThe tool returned: {\"sum\": 0}")
        );
    }

    #[test]
    fn a_bad_message_or_tool_list_is_an_error() {
        for (message, problem) in [
            ("{", "is not JSON"),
            ("[]", "no `role`"),
            (r#"{"role": "assistant", "tool_calls": []}"#, "no `content`"),
            (r#"{"role": "user", "content": [{"type": "image"}]}"#, "not text"),
            (r#"{"role": "assistant", "tool_calls": {}}"#, "not a list"),
            (r#"{"role": "assistant", "tool_calls": [1]}"#, "no `name`"),
            (r#"{"role": "a", "tool_calls": [{"name": "f", "arguments": "{"}]}"#, "calls `f` with"),
        ] {
            let error = Chat::new().json_message(message).unwrap_err().to_string();
            assert!(error.contains(problem), "{message}: {error}");
        }
        for tools in ["[", "1", r#"["hammer"]"#, r#"[{"type": "function"}]"#] {
            assert!(
                Chat::new().tools(tools).unwrap_err().to_string().contains("`tools`"),
                "{tools}"
            );
        }
    }
}
