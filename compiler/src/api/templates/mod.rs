//! What a chat template says of a model's turns: their tool format, and how they reason.

mod probe;

use crate::base::{Code, Diagnostic, Options, Reasoning};
use crate::frontend::formats::{AUTO_FORMAT, ToolFormat, markers_in, tool_format_names};
use sgc_runtime::internal::syntax::Passage;
use sgc_template::ChatTemplate;
use std::borrow::Cow;
use std::sync::OnceLock;

/// The built-in tool format in which a chat template writes calls, if there is one.
///
/// The template renders some invented turns. A format fits if its grammar allows them, and its
/// parser reads the same calls back.
///
/// ```
/// let template = r#"{% for m in messages %}{{ m.content }}{% for c in m.tool_calls %}
/// <function={{ c.function.name }}>{{ c.function.arguments | tojson }}</function>
/// {%- endfor %}{% endfor %}"#;
/// assert_eq!(sgc_compiler::detect_tool_format(template), Some("functionary"));
/// assert_eq!(sgc_compiler::detect_tool_format("{{ messages }}"), None);
/// ```
pub fn detect_tool_format(chat_template: &str) -> Option<&'static str> {
    TemplateFacts::new(chat_template).findings().format.as_ref().ok().copied()
}

/// A chat template, which is run only once something is asked of it.
pub(crate) struct TemplateFacts {
    text: String,
    findings: OnceLock<Findings>,
}

struct Findings {
    /// The format that fits, or why none does.
    format: Result<&'static str, String>,
    /// What the prompt holds after the user's message.
    prompt_tail: String,
}

impl TemplateFacts {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), findings: OnceLock::new() }
    }

    fn findings(&self) -> &Findings {
        self.findings.get_or_init(|| match ChatTemplate::new(&self.text) {
            Ok(template) => Findings {
                format: probe::fitting_format(&template),
                prompt_tail: template.prompt_tail(&probe::tools()).unwrap_or_default(),
            },
            Err(error) => Findings { format: Err(error.to_string()), prompt_tail: String::new() },
        })
    }

    /// How the turns reason, if they are in the format with this name or description.
    fn reasoning(&self, format: &str) -> Result<Reasoning, Diagnostic> {
        let passages = ToolFormat::read(format)?.reasoning;
        let Findings { format: fitting, prompt_tail } = self.findings();
        let prompt_ends_with =
            |text: Option<&str>| text.is_some_and(|text| prompt_tail.trim_end().ends_with(text));
        let closing = |passage: &'_ Passage| {
            let text = passage.around.after.first_text().unwrap_or_default();
            markers_in(text).next().unwrap_or(text).to_owned()
        };
        if passages.iter().any(|passage| prompt_ends_with(passage.around.before.first_text())) {
            return Ok(Reasoning::Open);
        }
        let is_closed = passages.iter().any(|passage| {
            prompt_ends_with(passage.around.after.first_text()) && !self.ends_question_with(passage)
        });
        let is_unknown =
            *fitting == Ok(format) && !passages.iter().any(|it| self.text.contains(&closing(it)));
        Ok(if is_closed || is_unknown { Reasoning::Off } else { Reasoning::Optional })
    }

    /// Whether the prompt holds the end of `passage` only because the user's message ends alike.
    fn ends_question_with(&self, passage: &Passage) -> bool {
        let ending = passage.around.after.first_text().unwrap_or_default();
        self.findings().prompt_tail.trim() == ending
    }
}

/// `options`, with what `template` says in place of each `auto`.
pub(super) fn settled<'o>(
    options: &'o Options,
    template: Option<&TemplateFacts>,
) -> Result<Cow<'o, Options>, Diagnostic> {
    let Some(mut format) = options.tool_format.as_deref() else {
        return Ok(Cow::Borrowed(options));
    };
    if let (AUTO_FORMAT, Some(template)) = (format, template) {
        format = template.findings().format.as_ref().map_err(|cause| no_format(cause))?;
    }
    let reasoning = match (options.reasoning, template) {
        (Reasoning::Auto, Some(template)) => template.reasoning(format)?,
        (Reasoning::Auto, None) => Reasoning::Optional,
        (chosen, _) => chosen,
    };
    Ok(Cow::Owned(Options { tool_format: Some(format.into()), reasoning, ..options.clone() }))
}

fn no_format(cause: &str) -> Diagnostic {
    let names = Vec::from_iter(tool_format_names()).join(", ");
    let message = format!("no tool format fits the chat template: {cause}");
    let help = format!("describe the format in a file, or name one of {names}");
    Diagnostic::new(Code::UnknownToolFormat, message).with_help(help)
}
