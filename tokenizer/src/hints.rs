//! What a model's config files say about its tokenizer.

use crate::error::{Error, Result};
use crate::{Repository, text};
use serde::Deserialize;
use serde_json::Value;

/// Every file that [`ModelHints::read`] looks at.
pub(crate) const FILES: [&str; 5] = [
    "tokenizer_config.json",
    "special_tokens_map.json",
    "generation_config.json",
    "config.json",
    "chat_template.jinja",
];

/// What a model's configs add to its tokenizer file: the end tokens, more special tokens and the
/// chat template. With the default, end tokens are recognised by their names.
#[derive(Default)]
pub(crate) struct ModelHints {
    pub(crate) added: Vec<AddedToken>,
    pub(crate) bos_token: Option<String>,
    pub(crate) eos_token: Option<String>,
    pub(crate) other_specials: Vec<String>,
    pub(crate) add_bos: Option<bool>,
    /// From `generation_config.json` and the caller.
    pub(crate) end_tokens: Vec<u32>,
    /// From `config.json`.
    pub(crate) model_end_tokens: Vec<u32>,
    pub(crate) chat_template: Option<String>,
}

/// A token added after training.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct AddedToken {
    #[serde(default)]
    pub id: u32,
    pub content: String,
    #[serde(default)]
    pub special: bool,
}

impl ModelHints {
    /// Reads whichever of [`FILES`] the model has.
    pub(crate) fn read(repository: &Repository) -> Result<Self> {
        let [config, map, generation, model, template] = FILES;
        let (config, map) = (read_config(repository, config)?, read_config(repository, map)?);
        let field = |key: &str| if config[key].is_null() { &map[key] } else { &config[key] };
        let listed = field("additional_special_tokens").as_array().into_iter().flatten();
        let others = ["unk_token", "pad_token"].map(field).into_iter().chain(listed);
        let template = repository.get(template)?.map(|path| text::read(&path));
        Ok(Self {
            added: added_tokens(&config["added_tokens_decoder"]),
            bos_token: token_name(field("bos_token")),
            eos_token: token_name(field("eos_token")),
            other_specials: others.filter_map(token_name).collect(),
            add_bos: config["add_bos_token"].as_bool(),
            end_tokens: end_tokens(repository, generation)?,
            model_end_tokens: end_tokens(repository, model)?,
            chat_template: template.transpose()?.or_else(|| chat_template(&config)),
        })
    }
}

/// A missing file reads as `null`, every field of which is `null` too.
fn read_config(repository: &Repository, name: &str) -> Result<Value> {
    let Some(path) = repository.get(name)? else { return Ok(Value::Null) };
    let json = text::read(&path)?;
    // Python writes `Infinity` and `NaN`, which some model configs hold and JSON does not have.
    text::parse_json(&json).or_else(|error| {
        let finite = json.replace("Infinity", "0").replace("NaN", "0");
        serde_json::from_str(&finite).map_err(|_| error.in_file(&path))
    })
}

fn token_name(token: &Value) -> Option<String> {
    token.as_str().or(token["content"].as_str()).map(str::to_owned)
}

fn added_tokens(by_id: &Value) -> Vec<AddedToken> {
    let token = |(id, token): (&String, &Value)| {
        Some(AddedToken { id: id.parse().ok()?, ..AddedToken::deserialize(token).ok()? })
    };
    by_id.as_object().into_iter().flatten().filter_map(token).collect()
}

/// One template, or the default among several named ones.
fn chat_template(config: &Value) -> Option<String> {
    let template = match &config["chat_template"] {
        Value::Array(named) => &named.iter().find(|t| t["name"] == "default")?["template"],
        template => template,
    };
    template.as_str().map(str::to_owned)
}

fn end_tokens(repository: &Repository, name: &str) -> Result<Vec<u32>> {
    let config = read_config(repository, name)?;
    let fields = [&config["eos_token_id"], &config["text_config"]["eos_token_id"]];
    let ids = fields.into_iter().flat_map(|field| match field {
        Value::Array(ids) => ids.as_slice(),
        id => std::slice::from_ref(id),
    });
    // Both `null` and -1 mean that there is none.
    ids.filter(|id| !id.is_null() && **id != -1)
        .map(|id| {
            u32::deserialize(id).map_err(|_| {
                Error::malformed(format!("\"eos_token_id\" in {name} holds {id}, not a token id"))
                    .of(repository)
            })
        })
        .collect()
}
