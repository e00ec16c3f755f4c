//! tiktoken rank files: one line for each token, with its bytes in base64 and then its id.
//!
//! The file has neither special tokens nor the pattern that splits words, because its makers keep
//! those in code. The well-known files are recognised by their number of ranks.

use crate::definition::{DefaultSpecial, Definition};
use crate::error::{Error, Result};
use crate::recipe::{Recipe, split};
use crate::spelling::Spelling;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::ops::Range;

pub(super) fn is_rank_file(text: &str) -> bool {
    text.lines().next().and_then(RankLine::parse).is_some()
}

pub(super) fn read(text: &str) -> Result<Definition> {
    let numbered_lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let family = ModelFamily::with_rank_count(numbered_lines.clone().count());
    let recipe = Recipe::Ranks { split: family.split.to_owned() };
    let mut definition = Definition::new(Spelling::ByteLevel, recipe);
    for (line_number, line) in numbered_lines {
        add_line(&mut definition, line)
            .map_err(|error| Error::malformed(format!("line {line_number}: {error}")))?;
    }

    let first_special = family.first_special.unwrap_or(definition.token_count());
    for (id, name) in (first_special..).zip(family.special_names) {
        if let Some(name) = name
            && !definition.is_used(id)
        {
            definition.default_specials.push(DefaultSpecial { id, name });
        }
    }
    if family.first_special_starts_prompts {
        definition.bos_token = Some(first_special);
        definition.prompt_start.push(first_special);
    }
    Ok(definition)
}

fn add_line(definition: &mut Definition, line: &str) -> Result<()> {
    let Some(RankLine { bytes, rank }) = RankLine::parse(line) else {
        return Err(Error::malformed("expected a base64 token and its rank"));
    };
    definition.add_text(rank, bytes)
}

struct RankLine {
    bytes: Vec<u8>,
    rank: u32,
}

impl RankLine {
    fn parse(line: &str) -> Option<Self> {
        let (token, rank) = line.trim().split_once([' ', '\t'])?;
        // Whisper's files write an empty token as a lone padding sign.
        let bytes = if token == "=" { Vec::new() } else { STANDARD.decode(token).ok()? };
        let rank = rank.trim_start().parse().ok()?;
        Some(Self { bytes, rank })
    }
}

/// What the makers of a rank file keep in their code.
struct ModelFamily {
    /// The pattern that cuts text into words.
    split: &'static str,
    /// The id of the first special token, or `None` if it follows the last rank.
    first_special: Option<u32>,
    /// The name of each id from the first special token on, or `None` for an unused id.
    special_names: Vec<Option<String>>,
    first_special_starts_prompts: bool,
}

impl ModelFamily {
    fn with_rank_count(rank_count: usize) -> Self {
        match rank_count {
            // r50k and p50k
            50_256 | 50_280 => Self::new(split::GPT2).specials_from(50_256).named("endoftext"),
            // cl100k
            100_256 => Self::new(split::CL100K)
                .unused(1)
                .named("endoftext fim_prefix fim_middle fim_suffix")
                .unused(15)
                .named("endofprompt"),
            // Llama 3, with the names of 3.1
            128_000 => Self::llama(split::CL100K)
                .numbered("reserved_special_token", 0..2)
                .named("finetune_right_pad_id reserved_special_token_2")
                .named("start_header_id end_header_id eom_id eot_id python_tag")
                .numbered("reserved_special_token", 3..248),
            // Qwen
            151_643 => {
                Self::new(split::QWEN).named("endoftext im_start im_end").numbered("extra", 0..205)
            }
            // o200k, with the tokens of gpt-oss's harmony format
            199_998 => Self::new(split::O200K)
                .named("startoftext endoftext")
                .numbered("reserved", 200_000..200_002)
                .named("return constrain reserved_200004 channel start end message")
                .numbered("reserved", 200_009..200_012)
                .named("call")
                .numbered("reserved", 200_013..200_018)
                .named("endofprompt"),
            // Llama 4, without the special tokens that follow those for text
            200_000 => Self::llama(split::O200K)
                .named("fim_prefix fim_middle fim_suffix header_start header_end eom eot step")
                .numbered("text_post_train_reserved_special_token", 0..6)
                .named("python_start python_end finetune_right_pad"),
            _ => Self::new(split::CL100K).named("endoftext"),
        }
    }

    fn new(split: &'static str) -> Self {
        Self {
            split,
            first_special: None,
            special_names: Vec::new(),
            first_special_starts_prompts: false,
        }
    }

    fn llama(split: &'static str) -> Self {
        let family = Self { first_special_starts_prompts: true, ..Self::new(split) };
        family.named("begin_of_text end_of_text")
    }

    fn specials_from(self, id: u32) -> Self {
        Self { first_special: Some(id), ..self }
    }

    /// Appends `<|name|>` for each of the `names`, which are separated by spaces.
    fn named(mut self, names: &str) -> Self {
        for name in names.split(' ') {
            self.special_names.push(Some(format!("<|{name}|>")));
        }
        self
    }

    /// Appends `<|prefix_number|>` for each of the `numbers`.
    fn numbered(mut self, prefix: &str, numbers: Range<u32>) -> Self {
        for number in numbers {
            self.special_names.push(Some(format!("<|{prefix}_{number}|>")));
        }
        self
    }

    /// Skips `count` ids.
    fn unused(mut self, count: usize) -> Self {
        self.special_names.extend(std::iter::repeat_n(None, count));
        self
    }
}
