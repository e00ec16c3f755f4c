//! The environment variables that the hub's clients share.

use std::path::PathBuf;
use std::{env, fs};

/// The address of the hub or of a mirror, with no slash at its end.
pub(super) fn endpoint() -> String {
    match env::var("HF_ENDPOINT") {
        Ok(endpoint) => endpoint.trim().trim_end_matches('/').to_owned(),
        Err(_) => "https://huggingface.co".to_owned(),
    }
}

pub(super) fn is_offline() -> bool {
    let value = env::var("HF_HUB_OFFLINE").unwrap_or_default();
    ["1", "on", "yes", "true"].iter().any(|yes| value.eq_ignore_ascii_case(yes))
}

/// The folder that holds every cached model.
pub(super) fn cache_folder() -> PathBuf {
    let chosen = path_in("HF_HUB_CACHE").or_else(|| path_in("HUGGINGFACE_HUB_CACHE"));
    chosen.unwrap_or_else(|| hub_home().join("hub"))
}

/// The folder that holds the cache and the saved token, unless other variables move them.
fn hub_home() -> PathBuf {
    if let Some(folder) = path_in("HF_HOME") {
        return folder;
    }
    if let Some(caches) = path_in("XDG_CACHE_HOME") {
        return caches.join("huggingface");
    }
    let user_home = env::var("HOME").unwrap_or_else(|_| "/tmp".to_owned());
    PathBuf::from(format!("{user_home}/.cache/huggingface"))
}

/// The user's access token, from the first place that has one.
pub(super) fn access_token() -> Option<String> {
    if non_empty("HF_HUB_DISABLE_IMPLICIT_TOKEN").is_some() {
        return None;
    }
    non_empty("HF_TOKEN")
        .or_else(|| read_token(path_in("HF_TOKEN_PATH")?))
        .or_else(|| read_token(hub_home().join("token")))
}

fn read_token(path: PathBuf) -> Option<String> {
    let content = fs::read_to_string(path).ok()?;
    match content.trim() {
        "" => None,
        token => Some(token.to_owned()),
    }
}

pub(super) fn user_agent() -> String {
    let product = concat!("sgc/", env!("CARGO_PKG_VERSION"));
    match env::var("HF_HUB_USER_AGENT_ORIGIN") {
        Ok(origin) => format!("{product}; {origin}"),
        Err(_) => product.to_owned(),
    }
}

fn non_empty(variable: &str) -> Option<String> {
    env::var(variable).ok().filter(|value| !value.is_empty())
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var(variable).ok().map(PathBuf::from)
}
