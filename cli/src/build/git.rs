//! Reads the files of a commit by running `git`, with no checkout.
//!
//! Paths are `/`-separated and start from the folder that git runs in.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// How many characters of a commit's id a message shows.
const SHORT_ID_LENGTH: usize = 10;

#[derive(Clone)]
pub struct Commit {
    id: String,
    /// The folder that git runs in.
    folder: PathBuf,
}

impl Commit {
    /// The commit that a branch, a tag or an id names in the repository around `folder`.
    pub fn find(folder: PathBuf, reference: &str) -> io::Result<Self> {
        let revision = format!("{reference}^{{commit}}");
        let reply = git(&folder, &["rev-parse", "--verify", "--end-of-options", &revision], "")?;
        Ok(Self { id: String::from_utf8_lossy(&reply).trim().into(), folder })
    }

    /// The path as messages show it.
    pub fn shown(&self, path: &str) -> String {
        format!("{:.SHORT_ID_LENGTH$}:{path}", self.id)
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let reply = self.cat_file("--batch=%(objecttype)", path)?;
        // The reply for a file is the line `blob`, the contents and a line break.
        let contents = reply.strip_prefix(b"blob\n").and_then(|rest| rest.strip_suffix(b"\n"));
        match contents {
            Some(contents) => Ok(contents.into()),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    /// The files at any depth under `folder` that are not hidden. A file lists itself.
    pub fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let mut arguments = vec!["ls-tree", "-r", "-z", "--name-only"];
        let mut prefix = String::new();
        // The folder may be a link, which `ls-tree` would not follow, so it is listed by its id.
        let tree_id = self.tree_id(folder);
        match &tree_id {
            _ if folder.is_empty() => arguments.extend([&self.id, "--", "."]),
            Some(tree_id) => {
                arguments.extend(["--full-tree", tree_id]);
                prefix = format!("{folder}/");
            }
            None => arguments.extend([&self.id, "--", folder]),
        }
        let reply = git(&self.folder, &arguments, "")?;

        let mut paths = Vec::new();
        for name in String::from_utf8_lossy(&reply).split_terminator('\0') {
            let path = format!("{prefix}{name}");
            let below_folder = path.strip_prefix(folder).unwrap_or(&path);
            let is_hidden = below_folder.split('/').any(|part| part.starts_with('.'));
            if !is_hidden {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// Git's id for the folder at `path`, or `None` if no folder is there.
    fn tree_id(&self, path: &str) -> Option<String> {
        let reply = self.cat_file("--batch-check=%(objecttype) %(objectname)", path).ok()?;
        Some(String::from_utf8_lossy(&reply).trim().strip_prefix("tree ")?.into())
    }

    /// Asks about the object at `path`, following links.
    fn cat_file(&self, format_flag: &str, path: &str) -> io::Result<Vec<u8>> {
        let request = format!("{}:./{path}\n", self.id);
        git(&self.folder, &["cat-file", format_flag, "--follow-symlinks"], &request)
    }
}

/// Runs git in `folder`, and gives its output. If it fails, the error is git's own message.
fn git(folder: &Path, arguments: &[&str], input: &str) -> io::Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.args(arguments).current_dir(folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child =
        command.spawn().map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    let sent = match child.stdin.take() {
        Some(mut stdin) => stdin.write_all(input.as_bytes()),
        None => Ok(()),
    };
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
    }
    // This is checked last, because git's message says more than a broken pipe.
    sent?;
    Ok(output.stdout)
}
