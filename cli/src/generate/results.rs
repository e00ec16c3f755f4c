//! How results and statistics are shown.

use crate::error::{Error, Result, Status};
use crate::output::{Output, OutputFormat, count};
use serde_json::{Value, json};
use sgc_decode::candle::{DType, Device};
use sgc_decode::{FinishReason, Generation, Logprobs, Stats};
use sgc_runtime::Vocabulary;

/// Prints results, and sums them up.
pub struct Results<'a> {
    pub out: &'a Output,
    pub status: Status,
    vocabulary: &'a Vocabulary,
    stats: Stats,
}

impl<'a> Results<'a> {
    pub fn new(vocabulary: &'a Vocabulary, out: &'a Output) -> Self {
        Self { out, status: Status::Success, vocabulary, stats: Stats::default() }
    }

    /// A line for each completion, after the fields of `label`.
    pub fn print_json(&mut self, generation: &Generation, label: &Value) -> Result<()> {
        self.add(generation);
        (0..generation.completions.len())
            .try_for_each(|index| self.out.line(to_json(generation, index, label, self.vocabulary)))
    }

    /// The texts, unless they were `streamed`, and a warning for each that did not simply stop.
    pub fn print_text(&mut self, generation: &Generation, streamed: bool) -> Result<()> {
        self.add(generation);
        for completion in &generation.completions {
            self.out.line(if streamed { "" } else { &completion.text })?;
            let message = match completion.finish_reason {
                FinishReason::Budget => {
                    "the text is valid, but was closed early to fit --max-tokens"
                }
                FinishReason::Repetition => "the text is valid, but was closed early as it looped",
                FinishReason::Length => "--max-tokens cut the text short",
                _ => continue,
            };
            self.out.warn(completion.finish_reason.name(), message);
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
        let is_cut = generation.completions.iter().any(|c| c.finish_reason == FinishReason::Length);
        self.status = self.status.max(Status::finding_if(is_cut));
    }

    pub fn print_stats(&self, device: &Device, dtype: DType) {
        let stats = &self.stats;
        let device = match device {
            Device::Cpu => "cpu",
            Device::Cuda(_) => "cuda",
            Device::Metal(_) => "metal",
        };
        let [prompt, decode, mask, forced] =
            [stats.prompt_time, stats.decode_time, stats.mask_time, stats.fast_forward_time]
                .map(|time| time.as_secs_f64());
        let over_decode = |amount: f64| if decode > 0.0 { amount / decode } else { 0.0 };
        let text = match self.out.format {
            OutputFormat::Json => json!({
                "device": device,
                "dtype": dtype.as_str(),
                "prompt_tokens": stats.prompt_tokens,
                "output_tokens": stats.output_tokens,
                "forced_tokens": stats.forced_tokens,
                "passes": stats.passes,
                "prompt_seconds": prompt,
                "decode_seconds": decode,
                "mask_seconds": mask,
                "fast_forward_seconds": forced,
            })
            .to_string(),
            _ => [
                format!("device        {device}, {}", dtype.as_str()),
                format!("prompt        {} in {prompt:.2} s", count(stats.prompt_tokens, "token")),
                format!(
                    "output        {} in {decode:.2} s, {:.1} a second",
                    count(stats.output_tokens, "token"),
                    over_decode(stats.output_tokens as f64)
                ),
                format!(
                    "passes        {}, with {} forced",
                    stats.passes,
                    count(stats.forced_tokens, "token")
                ),
                format!(
                    "masks         {:.2} ms, {:.3}% of decoding",
                    mask * 1e3,
                    over_decode(mask) * 100.0
                ),
                format!(
                    "fast-forward  {:.2} ms, {:.3}% of decoding",
                    forced * 1e3,
                    over_decode(forced) * 100.0
                ),
            ]
            .join("\n"),
        };
        self.out.remark(text);
    }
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
    for (key, entries) in
        [("logprobs", &completion.logprobs), ("prompt_logprobs", &generation.prompt_logprobs)]
    {
        if !entries.is_empty() {
            result[key] = entries.iter().map(|entry| logprobs(entry, vocabulary)).collect();
        }
    }
    result
}

fn logprobs(entry: &Logprobs, vocabulary: &Vocabulary) -> Value {
    let scored = |(token, logprob): (u32, f64)| {
        let text = vocabulary.token_bytes(token).map(String::from_utf8_lossy);
        let text = text.as_deref().or(vocabulary.special_name(token));
        json!({"token": token, "text": text, "logprob": logprob})
    };
    let mut result = scored((entry.token, entry.logprob));
    result["rank"] = entry.rank.into();
    result["top"] = entry.top.iter().copied().map(scored).collect();
    result
}
