//! Hub ids, against a stand-in for the hub that this test runs on a loopback port.
#![cfg(feature = "hub")]

use sgc_tokenizer::{ErrorKind, Repository, Tokenizer};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const TOKENIZER: &str = include_str!("../../fixtures/tokenizers/sentencepiece/tokenizer.json");
const CONFIG: &str = r#"{"eos_token_id": [2, 4]}"#;

static REQUESTS: AtomicUsize = AtomicUsize::new(0);
static DOWN: AtomicBool = AtomicBool::new(false);

fn answer(mut stream: TcpStream) {
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let words: Vec<&str> = request[0].split([' ', '?']).collect();
    REQUESTS.fetch_add(1, SeqCst);
    let info = format!(
        r#"{{"id": "a/b", "sha": "{COMMIT}", "siblings": [{{"rfilename": "tokenizer.json"}},
            {{"rfilename": "generation_config.json"}}, {{"rfilename": "onnx/model.onnx"}}]}}"#
    );
    let (status, body) = match words[1] {
        _ if DOWN.load(SeqCst) => (503, ""),
        "/api/models/a/b/revision/v1" => (200, info.as_str()),
        "/a/b/resolve/v1/tokenizer.json" => (200, TOKENIZER),
        "/a/b/resolve/v1/generation_config.json" => (200, CONFIG),
        "/api/models/a/private" => (401, ""),
        _ => (404, ""),
    };
    let (length, body) = (body.len(), if words[0] == "HEAD" { "" } else { body });
    let reply = format!(
        "HTTP/1.1 {status} -\r\nContent-Length: {length}\r\nETag: \"{length}\"\r\n\
         X-Repo-Commit: {COMMIT}\r\nConnection: close\r\n\r\n{body}"
    );
    stream.write_all(reply.as_bytes()).unwrap();
}

#[test]
fn a_model_is_downloaded_once_and_outlives_the_hub() {
    let (listener, home) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    // SAFETY: this is the program's only test, and it has started no thread yet.
    unsafe {
        std::env::set_var("HF_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
        std::env::set_var("HF_HUB_CACHE", home.path());
        std::env::set_var("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
        std::env::set_var("NO_PROXY", "127.0.0.1");
        std::env::remove_var("HF_HUB_OFFLINE");
    }
    std::thread::spawn(move || listener.incoming().flatten().for_each(answer));

    let reports = Arc::new(Mutex::new(Vec::new()));
    let load = || {
        let reports = Arc::clone(&reports);
        let repository = Repository::open("a/b@v1").unwrap().on_progress(move |progress| {
            reports.lock().unwrap().push((progress.file.to_owned(), progress.done, progress.total));
        });
        let tokenizer = Tokenizer::from_repository(&repository).unwrap();
        assert_eq!(tokenizer.vocabulary().end_tokens(), [2, 4]);
        assert_eq!(repository.files().unwrap(), ["generation_config.json", "tokenizer.json"]);
        assert_eq!(repository.get("model.safetensors").unwrap(), None);
    };
    load();
    let size = TOKENIZER.len() as u64;
    let first: Vec<_> = reports.lock().unwrap().drain(..).collect();
    assert_eq!(first[0], ("tokenizer.json".to_owned(), 0, size));
    let end = ("tokenizer.json".to_owned(), size, size);
    assert_eq!(first.iter().filter(|report| **report == end).count(), 1);

    REQUESTS.store(0, SeqCst);
    load();
    assert_eq!((REQUESTS.load(SeqCst), reports.lock().unwrap().len()), (1, 0));

    for (spec, cause) in
        [("a/c", "no such model"), ("a/b@v2", "revision"), ("a/private", "HF_TOKEN")]
    {
        let error = Tokenizer::load(spec).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound);
        assert!(
            error.to_string().starts_with(spec) && error.to_string().contains(cause),
            "{error}"
        );
    }

    DOWN.store(true, SeqCst);
    load();
}
