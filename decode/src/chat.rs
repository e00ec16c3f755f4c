//! From a conversation to a prompt, through the model's own chat template.

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, Value, context};
use sgc_tokenizer::Tokenizer;

use crate::{Error, Result};

/// A conversation that awaits the assistant's answer.
#[derive(Clone, Debug, Default)]
pub struct Chat {
    system: Vec<String>,
    /// Roles and contents.
    turns: Vec<(String, String)>,
    format: Option<String>,
    thinking: Option<bool>,
}

impl Chat {
    /// An empty conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a paragraph to the system prompt.
    pub fn system(self, content: impl Into<String>) -> Self {
        self.message("system", content)
    }

    /// Adds a turn of the user's.
    pub fn user(self, content: impl Into<String>) -> Self {
        self.message("user", content)
    }

    /// Adds a turn in any role. A `system` message joins the system prompt, wherever it comes.
    pub fn message(mut self, role: &str, content: impl Into<String>) -> Self {
        match role {
            "system" => self.system.push(content.into()),
            _ => self.turns.push((role.into(), content.into())),
        }
        self
    }

    /// Says what form the answer takes, usually by [`format_instruction`](crate::format_instruction).
    /// It follows the last turn, where a model heeds it best.
    pub fn format(mut self, instruction: impl Into<String>) -> Self {
        self.format = Some(instruction.into()).filter(|instruction| !instruction.is_empty());
        self
    }

    /// Sets the template's `enable_thinking`, which Qwen 3 reads.
    pub fn thinking(mut self, enable: bool) -> Self {
        self.thinking = Some(enable);
        self
    }

    /// The prompt's tokens. The name of a special token becomes that token, in a message too.
    pub fn encode(&self, tokenizer: &Tokenizer) -> Result<Vec<u32>> {
        let text = self.render(tokenizer)?;
        Ok(match tokenizer.chat_template() {
            Some(_) => tokenizer.encode_chat(&text)?,
            None => tokenizer.encode(&text)?,
        })
    }

    /// The prompt's text. Without a template it is [`plain`](Self::plain).
    /// Where a template refuses or drops a system prompt, that leads the first turn instead.
    pub fn render(&self, tokenizer: &Tokenizer) -> Result<String> {
        let Some(template) = tokenizer.chat_template() else { return Ok(self.plain()) };
        let tokens = context! {
            bos_token => tokenizer.bos_token().unwrap_or_default(),
            eos_token => tokenizer.eos_token().unwrap_or_default(),
        };
        self.render_with(template, &tokens)
            .map_err(|error| Error::Template { problem: error.to_string() })
    }

    /// A prompt for a base model: the format, then the messages, with blank lines between them.
    pub fn plain(&self) -> String {
        let turns = self.turns.iter().map(|(_, content)| content);
        let contents = self.format.iter().chain(&self.system).chain(turns);
        contents.map(String::as_str).collect::<Vec<_>>().join("\n\n")
    }

    fn render_with(&self, template: &str, tokens: &Value) -> Result<String, minijinja::Error> {
        // These are the settings under which transformers renders templates.
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |message: String| {
            Err::<(), _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        // A `generation` block only marks the text to train on.
        let source = ["{% ", "{%- "].iter().fold(template.to_owned(), |source, open| {
            let source = source.replace(&format!("{open}generation "), &format!("{open}if true "));
            source.replace(&format!("{open}endgeneration "), &format!("{open}endif "))
        });
        let template = environment.template_from_str(&source)?;
        let render = |turns: &[(String, String)]| {
            let messages = turns.iter().map(|(role, content)| context! { role, content });
            template.render(context! {
                messages => messages.collect::<Value>(),
                add_generation_prompt => true,
                enable_thinking => self.thinking.map_or(Value::UNDEFINED, Value::from),
                tools => (),
                ..tokens.clone()
            })
        };

        let mut turns = self.turns.clone();
        match (&self.format, turns.last_mut()) {
            (Some(format), Some((role, last))) if role == "user" => {
                *last += &format!("\n\n{format}")
            }
            (Some(format), _) => turns.push(("user".into(), format.clone())),
            (None, _) => {}
        }
        if !self.system.is_empty() {
            let system = self.system.join("\n\n");
            match render(&[&[("system".into(), system.clone())], &turns[..]].concat()) {
                Ok(text) if text.contains(system.trim()) => return Ok(text),
                other if turns.is_empty() => return other,
                _ => turns[0].1.insert_str(0, &(system + "\n\n")),
            }
        }
        render(&turns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(chat: Chat, template: &str) -> String {
        let rendered = chat.render_with(template, &context! { bos_token => "<s>" });
        rendered.unwrap_or_else(|error| error.to_string())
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
}
