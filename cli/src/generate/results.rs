//! How results and statistics are shown.

use crate::error::{Code, Error, Result, Status};
use crate::output::{Output, OutputFormat, count};
use serde_json::{Value, json};
use sgc_decode::candle::{DType, Device};
use sgc_decode::{Completion, FinishReason, Generation, Logprobs, Stats};
use sgc_runtime::internal::turn_syntax;
use sgc_runtime::{Grammar, Vocabulary};
use std::time::Duration;

/// Prints results, and sums them up.
pub struct Results<'a> {
    pub out: &'a Output,
    pub status: Status,
    /// Whether the grammar has a tool format, so that each text is shown as a message.
    pub has_messages: bool,
    grammar: &'a Grammar,
    stats: Stats,
}

impl<'a> Results<'a> {
    pub fn new(grammar: &'a Grammar, out: &'a Output) -> Result<Self> {
        let has_messages = turn_syntax(grammar)?.is_some();
        Ok(Self { out, status: Status::Success, has_messages, grammar, stats: Stats::default() })
    }

    /// The message of a turn as JSON text, unless it was cut off. A turn that cannot be read is
    /// reported, and does not stop the others.
    fn message(&mut self, completion: &Completion) -> Option<String> {
        // What is left of a turn may be whole as it stands, and still lack some of its calls.
        if !self.has_messages || completion.finish_reason == FinishReason::Length {
            return None;
        }
        match self.grammar.parse(&completion.text) {
            Ok(message) => Some(message.to_json()),
            Err(error) => {
                self.status = self.out.fail(error.into());
                None
            }
        }
    }

    /// A line for each completion, after the fields of `label`.
    pub fn print_json(&mut self, generation: &Generation, label: &Value) -> Result<()> {
        self.add(generation);
        for (index, completion) in generation.completions.iter().enumerate() {
            let mut line = to_json(generation, index, label, self.grammar.vocabulary()).to_string();
            if self.has_messages {
                // The message goes in as text, so that its numbers keep all their digits.
                let message = self.message(completion);
                line.insert_str(
                    line.len() - 1,
                    &format!(r#","message":{}"#, message.as_deref().unwrap_or("null")),
                );
            }
            self.out.line(line)?;
        }
        Ok(())
    }

    /// The texts, unless they were `streamed`, and a warning for each that did not simply stop.
    pub fn print_text(&mut self, generation: &Generation, streamed: bool) -> Result<()> {
        self.add(generation);
        for completion in &generation.completions {
            match self.message(completion) {
                Some(message) => self.out.line(message)?,
                None => self.out.line(if streamed { "" } else { &completion.text })?,
            }
            let (code, message) = match completion.finish_reason {
                FinishReason::Budget => {
                    (Code::Budget, "the text is valid, but was closed early to fit --max-tokens")
                }
                FinishReason::Repetition => {
                    (Code::Repetition, "the text is valid, but was closed early as it looped")
                }
                FinishReason::Length => (Code::Length, "--max-tokens cut the text short"),
                _ => continue,
            };
            self.out.warn(code, message);
        }
        Ok(())
    }

    /// Reports an error, and gives it a line among the results.
    pub fn print_error(&mut self, error: Error, mut label: Value) -> Result<()> {
        let report = error.into_report();
        label["error"] = report.message().into();
        self.status = self.out.fail(report.into());
        self.out.line(label)
    }

    fn add(&mut self, generation: &Generation) {
        self.stats += generation.stats;
        for completion in &generation.completions {
            if completion.finish_reason == FinishReason::Length {
                self.status = self.status.max(Status::Finding);
            }
        }
    }

    pub fn print_stats(&self, device: &Device, dtype: DType) {
        let device = match device {
            Device::Cpu => "cpu",
            Device::Cuda(_) => "cuda",
            Device::Metal(_) => "metal",
        };
        match self.out.format {
            OutputFormat::Json => self.out.remark(stats_json(&self.stats, device, dtype)),
            _ => self.out.remark(stats_text(&self.stats, device, dtype)),
        }
    }
}

fn stats_json(stats: &Stats, device: &str, dtype: DType) -> Value {
    json!({
        "device": device,
        "dtype": dtype.as_str(),
        "prompt_tokens": stats.prompt_tokens,
        "output_tokens": stats.output_tokens,
        "forced_tokens": stats.forced_tokens,
        "passes": stats.passes,
        "prompt_seconds": stats.prompt_time.as_secs_f64(),
        "decode_seconds": stats.decode_time.as_secs_f64(),
        "mask_seconds": stats.mask_time.as_secs_f64(),
        "fast_forward_seconds": stats.fast_forward_time.as_secs_f64(),
    })
}

fn stats_text(stats: &Stats, device: &str, dtype: DType) -> String {
    let prompt_seconds = stats.prompt_time.as_secs_f64();
    let decode_seconds = stats.decode_time.as_secs_f64();
    let per_second = |amount: f64| if decode_seconds > 0.0 { amount / decode_seconds } else { 0.0 };
    let share_of_decoding = |time: Duration| {
        let seconds = time.as_secs_f64();
        format!("{:.2} ms, {:.3}% of decoding", seconds * 1e3, per_second(seconds) * 100.0)
    };
    let prompt_tokens = count(stats.prompt_tokens, "token");
    let output_tokens = count(stats.output_tokens, "token");
    let forced_tokens = count(stats.forced_tokens, "token");
    let rate = per_second(stats.output_tokens as f64);
    let lines = [
        format!("device        {device}, {}", dtype.as_str()),
        format!("prompt        {prompt_tokens} in {prompt_seconds:.2} s"),
        format!("output        {output_tokens} in {decode_seconds:.2} s, {rate:.1} a second"),
        format!("passes        {}, with {forced_tokens} forced", stats.passes),
        format!("masks         {}", share_of_decoding(stats.mask_time)),
        format!("fast-forward  {}", share_of_decoding(stats.fast_forward_time)),
    ];
    lines.join("\n")
}

fn to_json(generation: &Generation, index: usize, label: &Value, vocabulary: &Vocabulary) -> Value {
    let completion = &generation.completions[index];
    let mut result = label.clone();
    result["index"] = index.into();
    result["text"] = completion.text.as_str().into();
    result["finish_reason"] = completion.finish_reason.name().into();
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
    let scored = |token: u32, logprob: f64| {
        let text = vocabulary.token_bytes(token).map(String::from_utf8_lossy);
        let text = text.as_deref().or(vocabulary.special_name(token));
        json!({"token": token, "text": text, "logprob": logprob})
    };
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
