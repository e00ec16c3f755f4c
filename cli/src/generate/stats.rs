//! What `--stats` prints.

use crate::output::{Output, OutputFormat, count};
use serde_json::{Value, json};
use sgc_decode::Stats;
use sgc_decode::candle::{DType, Device};
use std::time::Duration;

pub fn print(stats: &Stats, device: &Device, dtype: DType, out: &Output) {
    let device = match device {
        Device::Cpu => "cpu",
        Device::Cuda(_) => "cuda",
        Device::Metal(_) => "metal",
    };
    match out.format {
        OutputFormat::Json => out.remark(stats_json(stats, device, dtype)),
        _ => out.remark(stats_text(stats, device, dtype)),
    }
}

fn stats_json(stats: &Stats, device: &str, dtype: DType) -> Value {
    json!({
        "device": device,
        "dtype": dtype.as_str(),
        "prompt_tokens": stats.prompt_tokens,
        "output_tokens": stats.output_tokens,
        "forced_tokens": stats.forced_tokens,
        "drafted_tokens": stats.drafted_tokens,
        "accepted_tokens": stats.accepted_tokens,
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
    let drafted_tokens = count(stats.drafted_tokens, "token");
    let rate = per_second(stats.output_tokens as f64);
    let lines = [
        format!("device        {device}, {}", dtype.as_str()),
        format!("prompt        {prompt_tokens} in {prompt_seconds:.2} s"),
        format!("output        {output_tokens} in {decode_seconds:.2} s, {rate:.1} a second"),
        format!("passes        {}, with {forced_tokens} forced", stats.passes),
        format!("drafts        {} right of {drafted_tokens}", stats.accepted_tokens),
        format!("masks         {}", share_of_decoding(stats.mask_time)),
        format!("fast-forward  {}", share_of_decoding(stats.fast_forward_time)),
    ];
    lines.join("\n")
}
