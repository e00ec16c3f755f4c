//! Reads what a model's config files say about its tokenizer. Every one of the files is optional.

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::files::ModelFiles;
use crate::text;
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const SPECIAL_TOKENS_MAP: &str = "special_tokens_map.json";
const ADDED_TOKENS: &str = "added_tokens.json";
const GENERATION_CONFIG: &str = "generation_config.json";
const MODEL_CONFIG: &str = "config.json";
const CHAT_TEMPLATE: &str = "chat_template.jinja";
const TOOL_TEMPLATE: &str = "additional_chat_templates/tool_use.jinja";

/// The files that [`ModelConfigs::read`] looks at for any model.
const CONFIG_FILES: [&str; 6] = [
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS_MAP,
    GENERATION_CONFIG,
    MODEL_CONFIG,
    CHAT_TEMPLATE,
    TOOL_TEMPLATE,
];

/// What a model's configs add to its tokenizer file. The default is a model with no configs.
#[derive(Default)]
pub(crate) struct ModelConfigs {
    pub added_tokens: Vec<AddedToken>,
    /// The tokens of `added_tokens.json`, which older models have in place of `added_tokens`.
    pub legacy_tokens: Vec<AddedToken>,
    pub bos_token: Option<String>,
    /// Each of these ends the output. The first is what a chat template calls `eos_token`.
    pub eos_tokens: Vec<EosToken>,
    /// The names of the unknown token, the padding token and the "additional special tokens".
    pub other_specials: Vec<String>,
    /// Whether a prompt starts with `bos_token`, if the configs say.
    pub adds_bos_token: Option<bool>,
    /// The end tokens from `generation_config.json`.
    pub end_tokens: Vec<u32>,
    /// The end tokens that the caller adds.
    pub given_end_tokens: Vec<u32>,
    /// The end tokens from `config.json`, which are less reliable.
    pub model_end_tokens: Vec<u32>,
    pub chat_template: Option<String>,
    /// The chat template that is named `tool_use`.
    pub tool_template: Option<String>,
}

impl ModelConfigs {
    /// The paths of the files that [`read`](Self::read) reads.
    pub(crate) fn paths(files: &dyn ModelFiles) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for name in CONFIG_FILES {
            paths.extend(files.find(name)?);
        }
        // A damaged config is reported when it is read.
        if read_config(files, TOKENIZER_CONFIG).is_ok_and(|config| is_legacy(&config)) {
            paths.extend(files.find(ADDED_TOKENS)?);
        }
        Ok(paths)
    }

    /// Reads whichever of the config files the model has.
    pub(crate) fn read(files: &dyn ModelFiles) -> Result<Self> {
        let config = read_config(files, TOKENIZER_CONFIG)?;
        let token_map = read_config(files, SPECIAL_TOKENS_MAP)?;
        let template_path = files.find(CHAT_TEMPLATE)?;
        let tool_template_path = files.find(TOOL_TEMPLATE)?;
        let end_tokens = read_end_tokens(files, GENERATION_CONFIG)?;
        let model_end_tokens = read_end_tokens(files, MODEL_CONFIG)?;
        // As in transformers, a template file replaces all the templates of the config.
        let listed = if template_path.is_some() { &Value::Null } else { &config["chat_template"] };
        let chat_template = match template_path {
            Some(path) => Some(text::read(files, &path)?),
            None => listed.as_str().map(str::to_owned).or(named_template(listed, "default")),
        };
        let tool_template = match tool_template_path {
            Some(path) => Some(text::read(files, &path)?),
            None => named_template(listed, "tool_use"),
        };

        // Both files can give a token its role, and the tokenizer's config wins.
        let role = |key: &str| if config[key].is_null() { &token_map[key] } else { &config[key] };
        let mut other_specials = vec![role("unk_token"), role("pad_token")];
        if let Value::Array(additional) = role("additional_special_tokens") {
            other_specials.extend(additional);
        }
        Ok(Self {
            added_tokens: added_tokens(&config["added_tokens_decoder"]),
            legacy_tokens: read_legacy_tokens(files, &config, &token_map)?,
            bos_token: token_name(role("bos_token")),
            eos_tokens: eos_tokens(&config, &token_map)
                .map_err(|error| error.with_origin(files))?,
            other_specials: other_specials.into_iter().filter_map(token_name).collect(),
            adds_bos_token: config["add_bos_token"].as_bool(),
            end_tokens,
            given_end_tokens: Vec::new(),
            model_end_tokens,
            chat_template,
            tool_template,
        })
    }
}

/// An `eos_token`, with the file that names it.
pub(crate) struct EosToken {
    pub name: String,
    pub file: &'static str,
}

/// A token that was added after training, as configs and `tokenizer.json` write it.
#[derive(Deserialize)]
pub(crate) struct AddedToken {
    /// A config leaves this out, and has the id as the token's key instead.
    #[serde(default)]
    pub id: u32,
    pub content: String,
    #[serde(default)]
    special: bool,
}

impl AddedToken {
    pub(crate) fn add_to(&self, definition: &mut Definition) -> Result<()> {
        if self.special {
            definition.add_special(self.id, &self.content)
        } else {
            definition.add_named_text(self.id, &self.content)
        }
    }
}

/// A missing file reads as `null`, every field of which is `null` too.
fn read_config(files: &dyn ModelFiles, name: &str) -> Result<Value> {
    let Some(path) = files.find(name)? else { return Ok(Value::Null) };
    let json = text::read(files, &path)?;
    text::parse_json(&json).or_else(|error| {
        // Python writes `Infinity` and `NaN`, which some model configs hold and JSON does not have.
        let finite = json.replace("Infinity", "0").replace("NaN", "0");
        serde_json::from_str(&finite).map_err(|_| error.in_file(&path))
    })
}

/// A config writes a token as its name, or as an object that has the name as its `content`.
fn token_name(token: &Value) -> Option<String> {
    let name = token.as_str().or(token["content"].as_str())?;
    Some(name.to_owned())
}

/// Whether the tokenizer's config is from before transformers listed the added tokens in it.
fn is_legacy(config: &Value) -> bool {
    config.get("added_tokens_decoder").is_none()
}

/// The tokens that the two files call `eos_token`. Beside a legacy config, transformers goes by
/// the map, so there both count.
fn eos_tokens(config: &Value, token_map: &Value) -> Result<Vec<EosToken>> {
    let mut sources = vec![(TOKENIZER_CONFIG, &config["eos_token"])];
    if is_legacy(config) || config["eos_token"].is_null() {
        sources.insert(0, (SPECIAL_TOKENS_MAP, &token_map["eos_token"]));
    }
    let mut tokens = Vec::new();
    for (file, token) in sources {
        match token_name(token) {
            Some(name) if name.is_empty() => {}
            Some(name) => tokens.push(EosToken { name, file }),
            None if token.is_null() => {}
            None => {
                let cause = format!("\"eos_token\" in {file} holds {token}, not a token's name");
                return Err(Error::malformed(cause));
            }
        }
    }
    Ok(tokens)
}

/// Reads `added_tokens.json`, a map from name to id. As in transformers, it counts only beside a
/// legacy config, and a token in it is special if it has a role.
fn read_legacy_tokens(
    files: &dyn ModelFiles,
    config: &Value,
    token_map: &Value,
) -> Result<Vec<AddedToken>> {
    if !is_legacy(config) {
        return Ok(Vec::new());
    }
    let Some(path) = files.find(ADDED_TOKENS)? else { return Ok(Vec::new()) };
    let json = text::read(files, &path)?;
    let ids_by_name: BTreeMap<String, u32> =
        text::parse_json(&json).map_err(|error| error.in_file(&path))?;

    let mut special_names = names_with_roles(config);
    special_names.extend(names_with_roles(token_map));
    let mut tokens = Vec::new();
    for (content, id) in ids_by_name {
        tokens.push(AddedToken { id, special: special_names.contains(&content), content });
    }
    Ok(tokens)
}

/// The names under keys such as `sep_token` and `additional_special_tokens`.
fn names_with_roles(config: &Value) -> HashSet<String> {
    let mut names = HashSet::new();
    for (key, value) in config.as_object().into_iter().flatten() {
        let is_list = key.ends_with("_special_tokens");
        match value {
            Value::Array(tokens) if is_list => names.extend(tokens.iter().filter_map(token_name)),
            Value::Object(tokens) if is_list => {
                names.extend(tokens.values().filter_map(token_name))
            }
            token if key.ends_with("_token") => names.extend(token_name(token)),
            _ => {}
        }
    }
    names
}

/// Reads a map from id to token, and skips the entries that are neither.
fn added_tokens(tokens_by_id: &Value) -> Vec<AddedToken> {
    let Value::Object(tokens_by_id) = tokens_by_id else { return Vec::new() };
    let mut tokens = Vec::new();
    for (id, token) in tokens_by_id {
        if let Ok(id) = id.parse()
            && let Ok(token) = AddedToken::deserialize(token)
        {
            tokens.push(AddedToken { id, ..token });
        }
    }
    tokens
}

/// A config holds one template, or a list of named ones.
fn named_template(templates: &Value, name: &str) -> Option<String> {
    let named = templates.as_array()?.iter().find(|template| template["name"] == name)?;
    named["template"].as_str().map(str::to_owned)
}

/// The ids under `eos_token_id`. A multimodal model has that key in its `text_config`.
fn read_end_tokens(files: &dyn ModelFiles, name: &str) -> Result<Vec<u32>> {
    let config = read_config(files, name)?;
    let mut end_tokens = Vec::new();
    for field in [&config["eos_token_id"], &config["text_config"]["eos_token_id"]] {
        let ids = match field {
            Value::Array(ids) => ids.as_slice(),
            id => std::slice::from_ref(id),
        };
        for id in ids {
            // Both `null` and -1 mean that there is none.
            if id.is_null() || *id == -1 {
                continue;
            }
            let Ok(id) = u32::deserialize(id) else {
                let cause = format!("\"eos_token_id\" in {name} holds {id}, not a token id");
                return Err(Error::malformed(cause).with_origin(files));
            };
            end_tokens.push(id);
        }
    }
    Ok(end_tokens)
}
