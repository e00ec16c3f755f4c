//! A stand-in for the hub, or for a proxy, on a loopback port.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
pub const TOKENIZER: &str =
    include_str!("../../../fixtures/tokenizers/sentencepiece/tokenizer.json");
pub const CONFIG: &str = r#"{"eos_token_id": [2, 4]}"#;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    header_lines: Vec<String>,
}

impl Request {
    pub fn header(&self, wanted: &str) -> Option<&str> {
        let mut headers = self.header_lines.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    }

    pub fn fetches_tokenizer(&self) -> bool {
        self.method == "GET" && self.target.ends_with("tokenizer.json")
    }
}

pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn new(status: u16, body: impl AsRef<[u8]>) -> Self {
        let body = body.as_ref().to_vec();
        Self { status, headers: vec![("Content-Length", body.len().to_string())], body }
    }

    /// A file of the model, whose tag is its length.
    pub fn file(content: &str) -> Self {
        let etag = format!("W/\"{}\"", content.len());
        Self::new(200, content).with("ETag", etag).with("X-Repo-Commit", COMMIT)
    }

    pub fn listing(commit: &str, names: &[&str]) -> Self {
        let files: Vec<_> =
            names.iter().map(|name| serde_json::json!({"rfilename": name})).collect();
        Self::new(200, serde_json::json!({"sha": commit, "siblings": files}).to_string())
    }

    pub fn with(self, name: &'static str, value: impl ToString) -> Self {
        let mut reply = self.without(name);
        reply.headers.push((name, value.to_string()));
        reply
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(known, _)| *known != name);
        self
    }
}

/// What a sound hub answers. It has the model `a/b` in a few revisions, and refuses `a/private`.
pub fn sound_hub(request: &Request) -> Reply {
    let is_revision = |revision| ["main", "v1", "refs%2Fpr%2F1", COMMIT].contains(&revision);
    let names = ["tokenizer.json", "generation_config.json", "onnx/a model.onnx"];
    let parts: Vec<&str> = request.target.split('/').skip(1).collect();
    match parts[..] {
        ["api", "models", "a", "b"] => Reply::listing(COMMIT, &names),
        ["api", "models", "a", "b", "revision", revision] if is_revision(revision) => {
            Reply::listing(COMMIT, &names)
        }
        ["api", "models", "a", "private"] => Reply::new(401, ""),
        ["a", "b", "resolve", revision, ref name @ ..] if is_revision(revision) => match name {
            ["tokenizer.json"] => Reply::file(TOKENIZER),
            ["generation_config.json"] => Reply::file(CONFIG),
            ["onnx", "a%20model.onnx"] => Reply::file("weights"),
            _ => Reply::new(404, "").with("X-Repo-Commit", COMMIT),
        },
        _ => Reply::new(404, ""),
    }
}

pub struct StandIn {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl StandIn {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        let serve = move |stream: TcpStream| {
            let request = read_request(&stream);
            log.lock().unwrap().push(request.clone());
            write_reply(stream, &request, answer(&request));
        };
        thread::spawn(move || {
            thread::scope(|scope| {
                for stream in listener.incoming().flatten() {
                    scope.spawn(|| serve(stream));
                }
            });
        });
        Self { url, requests }
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    let first_line = lines.next().unwrap();
    let mut words = first_line.split(' ').map(str::to_owned);
    Request {
        method: words.next().unwrap(),
        target: words.next().unwrap(),
        header_lines: lines.take_while(|line| !line.is_empty()).collect(),
    }
}

fn write_reply(mut stream: TcpStream, request: &Request, reply: Reply) {
    let mut head = format!("HTTP/1.1 {} -\r\nConnection: close\r\n", reply.status);
    for (name, value) in reply.headers {
        head += &format!("{name}: {value}\r\n");
    }
    let body: &[u8] = if request.method == "HEAD" { &[] } else { &reply.body };
    // A client that has seen enough may have hung up.
    _ = stream.write_all(&[head.as_bytes(), b"\r\n", body].concat());
}
