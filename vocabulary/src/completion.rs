//! Completes a tokenizer's definition with what the model's configs say.
//!
//! A tokenizer file rarely says which tokens end the output, and some formats name no special
//! tokens at all. The configs fill these gaps. Where they are silent too, well-known names decide.

use crate::configs::{AddedToken, EosToken, ModelConfigs};
use crate::definition::{Definition, TokenMeaning};
use crate::error::Result;
use std::collections::HashSet;
use std::mem;

/// The names that end the output in every model that has them.
const END_NAMES: &[&str] = &[
    "</s>",
    "<eos>",
    "<EOS>",
    "[EOS]",
    "<|eos|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|eot|>",
    "<|eom|>",
    "<end_of_turn>",
    "<|END_OF_TURN_TOKEN|>",
    "<｜end▁of▁sentence｜>",
    "<|return|>",
    "<|call|>",
    "<turn|>",
    "<|tool_response>",
];

/// The names that end the output in Gemma 4.
pub(crate) const GEMMA4_END_NAMES: [&str; 3] = ["<eos>", "<turn|>", "<|tool_response>"];

/// Applies the model's configs, and settles the end tokens.
pub(crate) fn complete(definition: &mut Definition, configs: &ModelConfigs) -> Result<()> {
    add_listed_tokens(definition, configs)?;
    add_legacy_tokens(definition, &configs.legacy_tokens)?;
    assign_roles(definition, configs)?;
    settle_prompt_start(definition, configs);
    if configs.chat_template.is_some() || configs.tool_template.is_some() {
        definition.chat_template.clone_from(&configs.chat_template);
        definition.tool_template.clone_from(&configs.tool_template);
    }
    settle_end_tokens(definition, configs)
}

/// Adds the tokens that the configs list, or the format's defaults if they list none.
fn add_listed_tokens(definition: &mut Definition, configs: &ModelConfigs) -> Result<()> {
    if configs.added_tokens.is_empty() {
        for special in mem::take(&mut definition.default_specials) {
            // A default is a guess, so it yields if the id or the name belongs to another token.
            let disagrees =
                |token: &AddedToken| (token.id == special.id) != (token.content == special.name);
            if !configs.legacy_tokens.iter().any(disagrees) {
                definition.add_special(special.id, &special.name)?;
            }
        }
    }
    for token in &configs.added_tokens {
        // Where the tokenizer file gives the id to another token, the file wins.
        let has_same_name = definition.name_of(token.id) == Some(&token.content);
        if has_same_name || !definition.is_used(token.id) {
            token.add_to(definition)?;
        }
    }
    Ok(())
}

/// Adds the tokens of `added_tokens.json`, unless another file has given out the id or the name.
fn add_legacy_tokens(definition: &mut Definition, tokens: &[AddedToken]) -> Result<()> {
    let known_names: HashSet<String> = definition.names.values().cloned().collect();
    for token in tokens.iter().filter(|token| !known_names.contains(&token.content)) {
        let is_free = match definition.meaning(token.id) {
            TokenMeaning::Unused => true,
            // The tokenizer file may have the same token among its trained ones.
            TokenMeaning::Text(bytes) => *bytes == definition.spelling.token_bytes(&token.content),
            TokenMeaning::Special => false,
        };
        if is_free {
            token.add_to(definition)?;
        }
    }
    Ok(())
}

/// Makes special each token that the configs give a role to, such as start, end or padding.
fn assign_roles(definition: &mut Definition, configs: &ModelConfigs) -> Result<()> {
    if let Some(name) = &configs.bos_token
        && let Some(id) = make_special(definition, name)?
    {
        definition.bos_token = Some(id);
    }
    let mut eos_ids = Vec::new();
    for EosToken { name, file } in &configs.eos_tokens {
        let Some(id) = make_special(definition, name)? else {
            definition.lost_end_token = Some(format!(
                "{file} has the \"eos_token\" {name:?}, which is not in this tokenizer; correct \
                 it, or add the model's tokenizer.json or added_tokens.json"
            ));
            continue;
        };
        eos_ids.push(id);
    }
    definition.eos_token = eos_ids.first().copied().or(definition.eos_token);
    definition.end_tokens.extend(eos_ids);
    for name in &configs.other_specials {
        // Some configs pad with a trained token, which has to stay text.
        if let Some(id) = definition.id_of(name) {
            definition.add_special(id, name)?;
        }
    }
    Ok(())
}

/// Finds the added or trained token that is written `name`, and makes it special.
pub(crate) fn make_special(definition: &mut Definition, name: &str) -> Result<Option<u32>> {
    let find_bytes = |wanted: &[u8]| {
        let (id, _) = definition.text_tokens().find(|&(_, bytes)| bytes == wanted)?;
        Some(id)
    };
    // The name is either the token's text, or that text as the file spells it.
    let find_trained = || {
        find_bytes(name.as_bytes()).or_else(|| find_bytes(&definition.spelling.token_bytes(name)))
    };
    let Some(id) = definition.id_of(name).or_else(find_trained) else { return Ok(None) };
    definition.add_special(id, name)?;
    Ok(Some(id))
}

fn settle_prompt_start(definition: &mut Definition, configs: &ModelConfigs) {
    if definition.bos_token.is_none() {
        definition.bos_token = definition.prompt_start.first().copied();
    }
    if let Some(adds_bos_token) = configs.adds_bos_token {
        definition.prompt_start.clear();
        if adds_bos_token {
            definition.prompt_start.extend(definition.bos_token);
        }
    }
}

fn settle_end_tokens(definition: &mut Definition, configs: &ModelConfigs) -> Result<()> {
    if !configs.given_end_tokens.is_empty() {
        definition.lost_end_token = None;
    }
    let mut end_tokens = find_end_tokens(definition, configs)?;
    if definition.eos_token.is_none() {
        definition.eos_token = end_tokens.first().copied();
    }
    end_tokens.sort_unstable();
    end_tokens.dedup();
    for &id in &end_tokens {
        if let Some(name) = definition.name_of(id).map(str::to_owned) {
            definition.add_special(id, &name)?;
        }
    }
    definition.end_tokens = end_tokens;
    Ok(())
}

/// The end tokens from the most reliable source that gives any.
fn find_end_tokens(definition: &mut Definition, configs: &ModelConfigs) -> Result<Vec<u32>> {
    let mut declared = mem::take(&mut definition.end_tokens);
    declared.extend(definition.eos_token);
    declared.extend(&configs.end_tokens);
    declared.extend(&configs.given_end_tokens);
    // `config.json` often keeps its architecture's default id, which may be plain text here.
    declared.extend(configs.model_end_tokens.iter().filter(|id| definition.names.contains_key(id)));
    if !declared.is_empty() {
        return Ok(declared);
    }
    let well_known = end_tokens_by_name(definition);
    if !well_known.is_empty() {
        return Ok(well_known);
    }
    if !configs.model_end_tokens.is_empty() {
        return Ok(configs.model_end_tokens.clone());
    }
    let mut trained = Vec::new();
    for name in END_NAMES {
        trained.extend(make_special(definition, name)?);
    }
    Ok(trained)
}

/// The special and added tokens whose names are known to end the output.
pub(crate) fn end_tokens_by_name(definition: &Definition) -> Vec<u32> {
    let mut ids: Vec<u32> = END_NAMES.iter().filter_map(|name| definition.id_of(name)).collect();
    // `<|end|>` ends a turn in Phi. In a model with `<|return|>`, it ends only a part of the reply.
    if definition.id_of("<|return|>").is_none() {
        ids.extend(definition.id_of("<|end|>"));
    }
    // In Gemma 4, `</s>` is a tag of HTML.
    if GEMMA4_END_NAMES.iter().all(|name| definition.id_of(name).is_some()) {
        ids.retain(|&id| definition.name_of(id) != Some("</s>"));
    }
    ids
}
