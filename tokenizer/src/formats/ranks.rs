//! tiktoken rank files: one line per token, its bytes in base64 and then its id.
//!
//! The file has neither special tokens nor the pattern that splits words, because its makers keep
//! those in code. The well-known files are recognised by their number of ranks.

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::recipe::{Recipe, split};
use crate::spelling::Spelling;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

pub(super) fn is_rank_file(text: &str) -> bool {
    text.lines().next().and_then(parse_line).is_some()
}

fn parse_line(line: &str) -> Option<(Vec<u8>, u32)> {
    let (token, rank) = line.trim().split_once([' ', '\t'])?;
    // Whisper's files write an empty token as a lone padding sign.
    let bytes = if token == "=" { Vec::new() } else { STANDARD.decode(token).ok()? };
    Some((bytes, rank.trim_start().parse().ok()?))
}

pub(super) fn read(text: &str) -> Result<Definition> {
    let lines = || (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let family = Family::with_ranks(lines().count());
    let recipe = Recipe::Ranks { split: family.split.to_owned() };
    let mut definition = Definition::new(Spelling::ByteLevel, recipe);
    for (number, line) in lines() {
        let at_line =
            |cause: &dyn std::fmt::Display| Error::malformed(format!("line {number}: {cause}"));
        let (bytes, rank) =
            parse_line(line).ok_or_else(|| at_line(&"expected a base64 token and its rank"))?;
        definition.add_text(rank, bytes).map_err(|error| at_line(&error))?;
    }
    let first = family.first_special.unwrap_or(definition.entries.len() as u32);
    for (id, name) in (first..).zip(family.specials) {
        if !definition.is_used(id) {
            definition.default_specials.push((id, name));
        }
    }
    definition.bos = family.starts_with_first_special.then_some(first);
    definition.prompt_start.extend(definition.bos);
    Ok(definition)
}

struct Family {
    split: &'static str,
    /// The id of the first special token, unless it follows the last rank.
    first_special: Option<u32>,
    /// Their names in order; an empty one is an unused id.
    specials: Vec<String>,
    starts_with_first_special: bool,
}

impl Family {
    /// `names` are separated by spaces and lack their `<|` and `|>`; `-` is an unused id.
    fn new(split: &'static str, names: &str) -> Self {
        let family = Self {
            split,
            first_special: None,
            specials: Vec::new(),
            starts_with_first_special: false,
        };
        family.then(names)
    }

    fn then(mut self, names: &str) -> Self {
        let full = |name| if name == "-" { String::new() } else { format!("<|{name}|>") };
        self.specials.extend(names.split_whitespace().map(full));
        self
    }

    fn numbered(mut self, prefix: &str, numbers: std::ops::Range<u32>) -> Self {
        self.specials.extend(numbers.map(|number| format!("<|{prefix}_{number}|>")));
        self
    }

    fn with_ranks(count: usize) -> Self {
        let llama = |family| Self { starts_with_first_special: true, ..family };
        match count {
            // r50k and p50k
            50_256 | 50_280 => {
                Self { first_special: Some(50_256), ..Self::new(split::GPT2, "endoftext") }
            }
            // cl100k
            100_256 => Self::new(split::CL100K, "- endoftext fim_prefix fim_middle fim_suffix")
                .then(&"- ".repeat(15))
                .then("endofprompt"),
            // Llama 3, with the names of 3.1
            128_000 => llama(Self::new(split::CL100K, "begin_of_text end_of_text"))
                .numbered("reserved_special_token", 0..2)
                .then("finetune_right_pad_id reserved_special_token_2")
                .then("start_header_id end_header_id eom_id eot_id python_tag")
                .numbered("reserved_special_token", 3..248),
            // Qwen
            151_643 => {
                Self::new(split::QWEN, "endoftext im_start im_end").numbered("extra", 0..205)
            }
            // o200k, with the tokens of gpt-oss's harmony format
            199_998 => Self::new(split::O200K, "startoftext endoftext")
                .numbered("reserved", 200_000..200_002)
                .then("return constrain reserved_200004 channel start end message")
                .numbered("reserved", 200_009..200_012)
                .then("call")
                .numbered("reserved", 200_013..200_018)
                .then("endofprompt"),
            // Llama 4, as far as its text tokens
            200_000 => llama(Self::new(split::O200K, "begin_of_text end_of_text"))
                .then("fim_prefix fim_middle fim_suffix header_start header_end eom eot step")
                .numbered("text_post_train_reserved_special_token", 0..6)
                .then("python_start python_end finetune_right_pad"),
            _ => Self::new(split::CL100K, "endoftext"),
        }
    }
}
