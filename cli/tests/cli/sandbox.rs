//! A folder to run `sgc` in, with a cache and two small tokenizers of its own.

use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const SGC: &str = env!("CARGO_BIN_EXE_sgc");

pub const REVIEW: &str = r#"{
  "description": "A review",
  "type": "object",
  "properties": {
    "mood": {"enum": ["good", "bad"]},
    "stars": {"type": "integer", "minimum": 1, "maximum": 5},
    "tags": {"type": "array", "items": {"type": "string", "maxLength": 20}}
  },
  "required": ["mood"]
}
"#;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// The tokenizers are the folders `bpe` and `spm`.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.copy("fixtures/tokenizers/byte-level", "bpe");
        sandbox.copy("fixtures/tokenizers/sentencepiece", "spm");
        sandbox
    }

    /// Copies the files of one of the repository's folders.
    pub fn copy(&self, from: &str, to: &str) {
        for entry in fs::read_dir(repository(from)).unwrap().map(Result::unwrap) {
            if let Ok(bytes) = fs::read(entry.path()) {
                self.write(&format!("{to}/{}", entry.file_name().display()), bytes);
            }
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        assert!(self.read(path).contains(from), "{path} lacks {from}");
        self.write(path, self.read(path).replace(from, to));
    }

    /// The contents of every file under `folder`.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = walkdir::WalkDir::new(self.path(folder)).into_iter().flatten();
        paths
            .filter_map(|entry| Some((entry.path().into(), fs::read(entry.path()).ok()?)))
            .collect()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("SGC_CACHE_DIR", self.path(".cache"));
        command.env_remove("CLICOLOR_FORCE").env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
        command.env("GIT_CONFIG_GLOBAL", self.path(".gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs `sgc` with the words of `line`.
    pub fn sgc(&self, line: &str) -> Run {
        self.sgc_with(line, &[], b"")
    }

    pub fn sgc_with(&self, line: &str, more: &[&str], stdin: &[u8]) -> Run {
        let mut child = self.command(SGC).args(line.split(' ')).args(more).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Runs a shell script that finds `sgc` on its path.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        let folder = Path::new(SGC).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        self.command("sh").args(["-c", script]).env("PATH", path).output().unwrap().into()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8_lossy(&b).into());
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(text), "expected {text:?} in:\n{all}");
        self
    }

    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
