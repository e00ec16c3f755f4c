//! How results are shown.

use super::mask_report::{self, byte_and_field, token_text};
use crate::error::{Code, Error, Result, Status};
use crate::output::Output;
use serde_json::{Value, json};
use sgc_decode::{Completion, FinishReason, Generation, Logprobs, MaskReport, Stats};
use sgc_runtime::internal::turn_syntax;
use sgc_runtime::{Grammar, Vocabulary};

/// All that there is to print for one prompt.
pub struct Answer {
    pub generation: Generation,
    /// One for each completion, or none if they were not asked for.
    pub mask_reports: Vec<MaskReport>,
}

/// Prints results, and sums them up.
pub struct Results<'a> {
    pub out: &'a Output,
    pub status: Status,
    /// Whether the grammar has a tool format, so that each text is shown as a message.
    pub has_messages: bool,
    pub stats: Stats,
    grammar: &'a Grammar,
}

impl<'a> Results<'a> {
    pub fn new(grammar: &'a Grammar, out: &'a Output) -> Result<Self> {
        let has_messages = turn_syntax(grammar)?.is_some();
        Ok(Self { out, status: Status::Success, has_messages, grammar, stats: Stats::default() })
    }

    /// The message of a turn as JSON text, unless it was cut off or overruled. A turn that cannot
    /// be read is reported, and does not stop the others.
    fn message(&mut self, completion: &Completion) -> Option<String> {
        use sgc_runtime::Error::{Overruled, Unfinished};
        if !self.has_messages {
            return None;
        }
        let status = match completion.parse(self.grammar) {
            Ok(message) => return Some(message.to_json()),
            Err(sgc_decode::Error::Grammar(Unfinished | Overruled { .. })) => Status::Finding,
            Err(error) => self.out.fail(error.into()),
        };
        self.status = self.status.max(status);
        None
    }

    /// A line for each completion, after the fields of `label`. Its prompt is at `place` in a file.
    pub fn print_json(
        &mut self,
        answer: &Answer,
        label: &Value,
        place: Option<&str>,
    ) -> Result<()> {
        let generation = &answer.generation;
        let vocabulary = self.grammar.vocabulary();
        self.stats += generation.stats;
        for (index, completion) in generation.completions.iter().enumerate() {
            let mut result = to_json(generation, index, label, vocabulary);
            if let Some(report) = answer.mask_reports.get(index) {
                result["mask_report"] = mask_report::to_json(report, vocabulary);
            }
            let mut line = result.to_string();
            if self.has_messages {
                // The message goes in as text, so that its numbers keep all their digits.
                let message = self.message(completion);
                line.insert_str(
                    line.len() - 1,
                    &format!(r#","message":{}"#, message.as_deref().unwrap_or("null")),
                );
            }
            self.out.line(line)?;
            self.report_ending(completion, place);
        }
        Ok(())
    }

    /// The texts, unless they were `streamed`.
    pub fn print_text(&mut self, answer: &Answer, streamed: bool) -> Result<()> {
        self.stats += answer.generation.stats;
        for (index, completion) in answer.generation.completions.iter().enumerate() {
            match self.message(completion) {
                Some(message) => self.out.line(message)?,
                None => self.out.line(if streamed { "" } else { &completion.text })?,
            }
            self.report_ending(completion, None);
            if let Some(report) = answer.mask_reports.get(index) {
                self.out.remark(mask_report::to_text(report, self.grammar.vocabulary()));
            }
        }
        Ok(())
    }

    /// Warns unless the output simply stopped.
    fn report_ending(&mut self, completion: &Completion, place: Option<&str>) {
        let (code, ending) = match completion.finish_reason {
            FinishReason::Budget => {
                (Code::Budget, "the text is valid, but was closed early to fit --max-tokens")
            }
            FinishReason::Repetition => {
                (Code::Repetition, "the text is valid, but was closed early as it looped")
            }
            FinishReason::Length => {
                self.status = self.status.max(Status::Finding);
                (Code::Length, "--max-tokens cut the text short")
            }
            _ => return,
        };
        let mut warning = match completion.overruled_at {
            None => Error::new(code, ending),
            Some(offset) => {
                let place = byte_and_field(offset, completion.overruled_field.as_deref());
                let message = format!("{ending}: the budget overruled the model from {place}");
                Error::new(code, message)
                    .with_help("from there on, numbers and choices may not be what the model meant")
            }
        };
        if let Some(place) = place {
            warning = warning.in_file(place);
        }
        self.out.warning(warning);
    }

    /// Reports an error, and gives it a line among the results.
    pub fn print_error(&mut self, error: Error, mut label: Value) -> Result<()> {
        let report = error.into_report();
        label["error"] = report.message().into();
        self.status = self.out.fail(report.into());
        self.out.line(label)
    }
}

fn to_json(generation: &Generation, index: usize, label: &Value, vocabulary: &Vocabulary) -> Value {
    let completion = &generation.completions[index];
    let mut result = label.clone();
    result["index"] = index.into();
    result["text"] = completion.text.as_str().into();
    result["finish_reason"] = completion.finish_reason.name().into();
    result["overruled_at"] = json!(completion.overruled_at);
    result["overruled_field"] = json!(completion.overruled_field);
    result["tokens"] = json!(completion.tokens);
    if let Some(logprob) = completion.cumulative_logprob {
        result["cumulative_logprob"] = logprob.into();
    }
    if !completion.logprobs.is_empty() {
        result["logprobs"] = logprobs_json(&completion.logprobs, vocabulary);
    }
    if !generation.prompt_logprobs.is_empty() {
        result["prompt_logprobs"] = logprobs_json(&generation.prompt_logprobs, vocabulary);
    }
    result
}

/// For each position of a text, its token and the likeliest tokens there.
fn logprobs_json(positions: &[Logprobs], vocabulary: &Vocabulary) -> Value {
    let scored = |token: u32, logprob: f64| json!({"token": token, "text": token_text(token, vocabulary), "logprob": logprob});
    let mut objects = Vec::new();
    for position in positions {
        let mut object = scored(position.token, position.logprob);
        object["rank"] = position.rank.into();
        object["top"] =
            position.top.iter().map(|&(token, logprob)| scored(token, logprob)).collect();
        objects.push(object);
    }
    objects.into()
}
