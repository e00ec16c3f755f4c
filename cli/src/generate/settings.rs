//! The sampling flags. They become a JSON object under the library's names, so that a line of a
//! prompts file can override them by the same names.

use crate::error::{Code, Error, Result};
use serde::Serialize;
use serde_json::{Map, Value, json};
use sgc_decode::SamplingParams;

/// The settings that mean nothing without randomness.
const RANDOM_SETTINGS: [&str; 4] = ["seed", "top_k", "top_p", "min_p"];

#[derive(clap::Args, Serialize)]
#[group(id = "sampling-options")]
#[command(next_help_heading = "Sampling options", allow_negative_numbers = true)]
pub struct Args {
    /// Finish within this many tokens, the end token included [default: 512 more than needed]
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    /// Let --max-tokens cut the text, instead of steering it to a valid ending
    #[arg(long = "no-token-budget", action = clap::ArgAction::SetFalse)]
    token_budget: bool,
    /// Steer a turn in a tool format too, though that can change the values in its calls
    #[arg(long = "token-budget", conflicts_with = "token_budget")]
    budget_tool_calls: bool,
    /// Do not end before this many tokens, if the grammar can go on
    #[arg(long, value_name = "N")]
    min_tokens: Option<usize>,
    /// How many outputs to give
    #[arg(short, long, value_name = "N")]
    n: Option<usize>,
    /// From 0 (greedy) to 2 [default: 0, or 1 with -n, --seed, --top-k, --top-p or --min-p]
    #[arg(long, value_name = "T", value_parser = parse_finite)]
    temperature: Option<f64>,
    /// Keep the K likeliest tokens
    #[arg(long, value_name = "K")]
    top_k: Option<i64>,
    /// Keep the fewest tokens whose probabilities sum to P
    #[arg(long, value_name = "P", value_parser = parse_finite)]
    top_p: Option<f64>,
    /// Drop tokens less than P times as likely as the best
    #[arg(long, value_name = "P", value_parser = parse_finite)]
    min_p: Option<f64>,
    /// Gives the same outputs every time
    #[arg(long, value_name = "S")]
    seed: Option<i64>,
    /// End before this string, where the text before it is complete (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    stop: Vec<String>,
    /// Lower the logits of tokens in the output, from -2 to 2
    #[arg(long, value_name = "X", value_parser = parse_finite)]
    presence_penalty: Option<f64>,
    /// The same, once for each occurrence
    #[arg(long, value_name = "X", value_parser = parse_finite)]
    frequency_penalty: Option<f64>,
    /// Above 1, discourages the tokens of the prompt and the output
    #[arg(long, value_name = "X", value_parser = parse_finite)]
    repetition_penalty: Option<f64>,
    /// Add to tokens' logits, from -100 to 100
    #[arg(long, value_name = "ID=BIAS", value_delimiter = ',', value_parser = parse_bias)]
    #[serde(skip)]
    logit_bias: Vec<(u32, f64)>,
    /// Use only these tokens, where the grammar allows one of them
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    allowed_token_ids: Option<Vec<u32>>,
    /// Print each token's log probability and N alternatives, as JSON
    #[arg(long, value_name = "N")]
    logprobs: Option<i64>,
    /// The same for the prompt's tokens
    #[arg(long, value_name = "N")]
    prompt_logprobs: Option<i64>,
    /// Close a thought after this many tokens (see --reasoning-end)
    #[arg(long, value_name = "N")]
    thinking_token_budget: Option<i64>,
    /// Close the text once it ends in COUNT copies of a run of MIN to MAX tokens
    #[arg(long, value_name = "MIN,MAX,COUNT", value_parser = parse_detection)]
    repetition_detection: Option<Value>,
    /// Search for the likeliest outputs with this many beams
    #[arg(long, value_name = "N")]
    beam_width: Option<usize>,
    /// Score a beam as its log probability over its length to this power [default: 1]
    #[arg(long, value_name = "X", requires = "beam_width", value_parser = parse_finite)]
    length_penalty: Option<f64>,
    /// Take one whole forward pass for each token, with no drafts
    #[arg(long = "no-fast-forward", action = clap::ArgAction::SetFalse)]
    fast_forward: bool,
}

impl Args {
    /// The settings that were given.
    pub fn to_map(&self) -> Map<String, Value> {
        let mut map = to_map(self);
        map.retain(|_, value| !value.is_null());
        let biases = self.logit_bias.iter().map(|(token, bias)| (token.to_string(), json!(bias)));
        map.insert("logit_bias".into(), biases.collect());
        map
    }
}

/// Checked settings. Decoding is greedy unless one of them asks for randomness.
pub fn params(mut map: Map<String, Value>) -> Result<SamplingParams> {
    let has_random_setting = RANDOM_SETTINGS.iter().any(|name| map.contains_key(*name));
    let has_several_outputs = map.get("n").is_some_and(|n| *n != 1);
    let default_temperature = if has_random_setting || has_several_outputs { 1 } else { 0 };
    map.entry("temperature").or_insert(default_temperature.into());
    let read = |settings: Value| serde_json::from_value::<SamplingParams>(settings);
    // serde's message does not name the field, so each is tried alone first.
    for (name, value) in &map {
        if let Err(error) = read(json!({name: value})) {
            return Err(Error::new(Code::Usage, format!("{name}: {error}")));
        }
    }
    let params = read(map.into()).map_err(|error| Error::new(Code::Usage, error))?;
    params.validate()?;
    Ok(params)
}

/// A struct's fields by name.
pub fn to_map(fields: &impl Serialize) -> Map<String, Value> {
    json!(fields).as_object().cloned().unwrap_or_default()
}

/// JSON has no NaN or infinity, so a flag with such a value would be dropped.
fn parse_finite(text: &str) -> Result<f64, &'static str> {
    match text.trim().parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => Err("expected a number"),
    }
}

fn parse_bias(text: &str) -> Result<(u32, f64), &'static str> {
    if let Some((token, bias)) = text.split_once(['=', ':'])
        && let Ok(token) = token.trim().parse()
        && let Ok(bias) = parse_finite(bias)
    {
        return Ok((token, bias));
    }
    Err("expected a token id and a number, such as 198=-100")
}

fn parse_detection(text: &str) -> Result<Value, &'static str> {
    let numbers: Result<Vec<usize>, _> = text.split(',').map(|part| part.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[min, max, count]) => Ok(json!(sgc_decode::RepetitionDetection::new(min..=max, count))),
        _ => Err("expected three whole numbers, such as 1,20,4"),
    }
}

/// Names the flag of a setting, since an error calls that what a file of prompts does.
pub fn flag_help(setting: &str) -> String {
    match setting {
        "min_pattern_size" | "max_pattern_size" | "min_count" => {
            "the flag is `--repetition-detection MIN_PATTERN_SIZE,MAX_PATTERN_SIZE,MIN_COUNT`"
                .into()
        }
        _ => format!("the flag is `--{}`", setting.replace('_', "-")),
    }
}
