//! Loads a model in a process of its own, since the hub client is set up by the environment.

use crate::stand_in::StandIn;
use serde::{Deserialize, Serialize};
use sgc_tokenizer::{Repository, Tokenizer};
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Outcome {
    /// The error's kind and message, or nothing.
    pub error: String,
    pub end_tokens: Vec<u32>,
    pub files: Vec<String>,
    /// Where the file is that [`Client::also_get`] named.
    pub extra_path: Option<PathBuf>,
    /// The file, `done` and `total` of each progress report.
    pub reports: Vec<(String, u64, u64)>,
}

pub struct Client(Command);

impl Client {
    /// A user with this home folder, who has set nothing but the endpoint.
    pub fn new(hub: &StandIn, home: &Path) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--ignored", "--exact", "client::load_in_this_process", "--nocapture"]);
        for (name, _) in env::vars_os() {
            let upper = name.to_string_lossy().to_ascii_uppercase();
            if ["HF_", "HUGGINGFACE_", "XDG_", "_PROXY"].iter().any(|part| upper.contains(part)) {
                command.env_remove(name);
            }
        }
        Self(command).with("HOME", home).with("HF_ENDPOINT", &hub.url)
    }

    pub fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(variable, value);
        self
    }

    pub fn also_get(self, name: &str) -> Self {
        self.with("TEST_EXTRA_FILE", name)
    }

    /// Loads the model, which must work.
    pub fn load(self, spec: &str) -> Outcome {
        let outcome = self.try_load(spec);
        assert_eq!(outcome.error, "");
        assert_eq!(outcome.end_tokens, [2, 4]);
        outcome
    }

    pub fn try_load(mut self, spec: &str) -> Outcome {
        let stderr = self.0.env("TEST_MODEL", spec).output().unwrap().stderr;
        serde_json::from_slice(&stderr).unwrap_or_else(|_| panic!("{}", stderr.escape_ascii()))
    }
}

#[test]
#[ignore = "the other tests run this as a child process"]
fn load_in_this_process() {
    let Ok(spec) = env::var("TEST_MODEL") else { return };
    let outcome = load(&spec).unwrap_or_else(|error| Outcome {
        error: format!("{:?}: {error}", error.kind()),
        ..Outcome::default()
    });
    eprint!("{}", serde_json::to_string(&outcome).unwrap());
}

fn load(spec: &str) -> Result<Outcome, sgc_tokenizer::Error> {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&reports);
    let repository = Repository::open(spec)?.on_progress(move |progress| {
        log.lock().unwrap().push((progress.file.to_owned(), progress.done, progress.total));
    });
    let tokenizer = Tokenizer::from_repository(&repository)?;
    let extra_path = match env::var("TEST_EXTRA_FILE") {
        Ok(name) => repository.get(&name)?,
        Err(_) => None,
    };
    Ok(Outcome {
        error: String::new(),
        end_tokens: tokenizer.vocabulary().end_tokens().to_vec(),
        files: repository.files()?,
        extra_path,
        reports: reports.lock().unwrap().clone(),
    })
}
