//! Hub ids, against stand-ins for the hub that these tests run on loopback ports.
#![cfg(feature = "hub")]

mod client;
mod stand_in;

use client::Client;
use stand_in::{COMMIT, CONFIG, Reply, Request, StandIn, TOKENIZER, sound_hub};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{fs, thread};
use tempfile::tempdir;

fn model_folder(home: &Path) -> PathBuf {
    home.join(".cache/huggingface/hub/models--a--b")
}

fn write(path: PathBuf, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Every file and link under `folder`, sorted.
fn files_under(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            names.extend(files_under(&entry.path()).iter().map(|inner| format!("{name}/{inner}")));
        } else {
            names.push(name);
        }
    }
    names.sort();
    names
}

/// A hub that is sound but for what it answers when the tokenizer's content is fetched.
fn hub_with_content(content: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> StandIn {
    StandIn::start(
        move |request| {
            if request.fetches_tokenizer() { content(request) } else { sound_hub(request) }
        },
    )
}

#[test]
fn a_model_is_downloaded_once_and_outlives_the_hub() {
    let hub = StandIn::start(sound_hub);
    let home = tempdir().unwrap();
    let load = |hub| {
        let outcome = Client::new(hub, home.path()).also_get("model.safetensors").load("a/b@v1");
        assert_eq!(outcome.files, ["generation_config.json", "tokenizer.json"]);
        assert_eq!(outcome.extra_path, None);
        outcome.reports
    };
    let reports = load(&hub);
    let size = TOKENIZER.len() as u64;
    assert_eq!(reports[0], ("tokenizer.json".to_owned(), 0, size));
    let end = ("tokenizer.json".to_owned(), size, size);
    assert_eq!(reports.iter().filter(|report| **report == end).count(), 1);

    hub.take_requests();
    assert_eq!(load(&hub), []);
    assert_eq!(hub.take_requests().len(), 1);

    let broken_hub = StandIn::start(|_| Reply::new(503, ""));
    load(&broken_hub);
    assert_eq!(broken_hub.take_requests().len(), 1);
}

#[test]
fn a_model_that_the_hub_does_not_give_is_not_found() {
    let hub = StandIn::start(sound_hub);
    let home = tempdir().unwrap();
    let cases = [
        ("a/c", "no such model on the hub"),
        ("a/b@v2", "no such model and revision"),
        ("a/b@../v1", "no such model and revision"),
        ("a/private", "set HF_TOKEN"),
    ];
    for (spec, cause) in cases {
        let error = Client::new(&hub, home.path()).try_load(spec).error;
        assert!(error.starts_with(&format!("NotFound: {spec}: ")), "{error}");
        assert!(error.contains(cause), "{error}");
    }
    assert!(files_under(home.path()).is_empty());
}

#[test]
#[cfg(unix)]
fn the_cache_has_the_layout_that_other_clients_read() {
    let hub = StandIn::start(sound_hub);
    let home = tempdir().unwrap();
    let client = || Client::new(&hub, home.path());
    let outcome = client().also_get("onnx/a model.onnx").load("a/b@refs/pr/1");
    client().load(&format!("a/b@{COMMIT}"));

    let model = model_folder(home.path());
    let snapshot = model.join("snapshots").join(COMMIT);
    assert_eq!(files_under(&model.join("refs")), ["refs/pr/1"]);
    assert_eq!(fs::read_to_string(model.join("refs/refs/pr/1")).unwrap(), COMMIT);
    assert_eq!(files_under(&model.join("blobs")).len(), 3);
    let target = fs::read_link(snapshot.join("generation_config.json")).unwrap();
    assert_eq!(target, Path::new("../../blobs").join(CONFIG.len().to_string()));
    assert_eq!(outcome.extra_path, Some(snapshot.join("onnx/a model.onnx")));
    assert_eq!(fs::read_to_string(snapshot.join("onnx/a model.onnx")).unwrap(), "weights");
    assert!(model.join("../.locks/models--a--b/7.lock").is_file());

    // A link whose blob was deleted is mended.
    fs::remove_dir_all(model.join("blobs")).unwrap();
    client().load("a/b");
}

#[test]
fn each_variable_moves_the_cache_unless_an_earlier_one_is_set() {
    let hub = StandIn::start(sound_hub);
    let variables = [
        ("HF_HUB_CACHE", ""),
        ("HUGGINGFACE_HUB_CACHE", ""),
        ("HF_HOME", "hub"),
        ("XDG_CACHE_HOME", "huggingface/hub"),
    ];
    for (index, (winner, subfolder)) in variables.into_iter().enumerate() {
        let home = tempdir().unwrap();
        let mut client = Client::new(&hub, home.path());
        for (variable, _) in &variables[index..] {
            client = client.with(variable, home.path().join(variable));
        }
        client.load("a/b");
        assert!(home.path().join(winner).join(subfolder).join("models--a--b/refs/main").is_file());
    }
}

#[test]
fn offline_the_cache_alone_answers() {
    let hub = StandIn::start(sound_hub);
    let home = tempdir().unwrap();
    let client = || Client::new(&hub, home.path()).with("HF_HUB_OFFLINE", "True");
    let cause = "no such file or folder, nor a cached model, and HF_HUB_OFFLINE is set";
    assert_eq!(client().try_load("a/b").error, format!("NotFound: a/b: {cause}"));

    let model = model_folder(home.path());
    write(model.join("refs/main"), &format!("{COMMIT}\n"));
    write(model.join("snapshots").join(COMMIT).join("tokenizer.json"), TOKENIZER);
    write(model.join("snapshots").join(COMMIT).join("generation_config.json"), CONFIG);
    client().load("a/b");
    client().load(&format!("a/b@{COMMIT}"));
    assert!(hub.take_requests().is_empty());
}

#[test]
fn a_revision_that_worked_online_works_offline() {
    let hub = StandIn::start(sound_hub);
    let home = tempdir().unwrap();
    let client = || Client::new(&hub, home.path());
    // They are all one commit, so only the first has anything to download.
    for spec in [&format!("a/b@{COMMIT}"), "a/b", "a/b@v1", "a/b@refs/pr/1"] {
        client().load(spec);
        client().with("HF_HUB_OFFLINE", "1").load(spec);
    }
}

#[test]
fn a_model_with_no_generation_config_works_offline() {
    let hub = StandIn::start(|request| match request.target.as_str() {
        "/api/models/a/b" => Reply::listing(COMMIT, &["tokenizer.json"]),
        _ => sound_hub(request),
    });
    let home = tempdir().unwrap();
    for offline in ["0", "1"] {
        let outcome =
            Client::new(&hub, home.path()).with("HF_HUB_OFFLINE", offline).try_load("a/b");
        assert_eq!((outcome.error.as_str(), outcome.end_tokens), ("", vec![2]));
    }
}

#[test]
fn a_download_that_stopped_between_two_files_is_not_the_whole_model() {
    let hub = StandIn::start(|request| {
        let is_config = request.target.ends_with("generation_config.json");
        if is_config { Reply::new(503, "") } else { sound_hub(request) }
    });
    let home = tempdir().unwrap();
    assert_ne!(Client::new(&hub, home.path()).try_load("a/b").error, "");

    let lack = "NotFound: a/b: the cache lacks the model's generation_config.json, and";
    let error = Client::new(&hub, home.path()).with("HF_HUB_OFFLINE", "1").try_load("a/b").error;
    assert_eq!(error, format!("{lack} HF_HUB_OFFLINE is set; load it once online"));
    let broken_hub = StandIn::start(|_| Reply::new(503, ""));
    let error = Client::new(&broken_hub, home.path()).try_load("a/b").error;
    assert_eq!(error, format!("{lack} the hub gave no answer; load it once online"));
}

#[test]
fn another_clients_cache_serves_as_far_as_its_records_go() {
    let hub = StandIn::start(sound_hub);
    let home = tempdir().unwrap();
    let load = || Client::new(&hub, home.path()).with("HF_HUB_OFFLINE", "1").try_load("a/b");
    let model = model_folder(home.path());
    write(model.join("refs/main"), COMMIT);
    write(model.join("snapshots").join(COMMIT).join("tokenizer.json"), TOKENIZER);
    assert!(load().error.contains("does not say whether the model has a generation_config.json"));

    write(model.join(".no_exist").join(COMMIT).join("generation_config.json"), "");
    assert_eq!(load().end_tokens, [2]);

    let tree = r#"{"format_version": 1, "files": {"tokenizer.json": {}, "config.json": {}}}"#;
    write(model.join(format!("trees/{COMMIT}.json")), tree);
    assert!(load().error.contains("the cache lacks the model's config.json"));
}

#[test]
fn a_new_commit_reuses_blobs_and_the_old_one_serves_while_downloads_fail() {
    let home = tempdir().unwrap();
    Client::new(&StandIn::start(sound_hub), home.path()).load("a/b");
    let hub_at_new_commit = |answer: fn(&Request) -> Reply| {
        StandIn::start(move |request| match request.target.as_str() {
            "/api/models/a/b" => {
                Reply::listing("new", &["tokenizer.json", "generation_config.json"])
            }
            _ => answer(request).with("X-Repo-Commit", "new"),
        })
    };
    let main_commit = || fs::read_to_string(model_folder(home.path()).join("refs/main")).unwrap();
    Client::new(&hub_at_new_commit(|_| Reply::new(502, "")), home.path()).load("a/b");
    assert_eq!(main_commit(), COMMIT);

    let hub = hub_at_new_commit(sound_hub);
    Client::new(&hub, home.path()).load("a/b");
    assert!(!hub.take_requests().iter().any(Request::fetches_tokenizer));
    assert_eq!(main_commit(), "new");
}

#[test]
fn a_listed_file_that_is_missing_is_recorded() {
    let hub = StandIn::start(|request| match request.target.as_str() {
        "/api/models/a/b" => {
            Reply::listing(COMMIT, &["tokenizer.json", "generation_config.json", "config.json"])
        }
        _ => sound_hub(request),
    });
    let home = tempdir().unwrap();
    Client::new(&hub, home.path()).load("a/b");
    let markers = files_under(&model_folder(home.path()).join(".no_exist"));
    assert_eq!(markers, [format!("{COMMIT}/config.json")]);
}

#[test]
fn the_token_comes_from_the_first_place_that_has_one() {
    let hub = StandIn::start(sound_hub);
    let home = tempdir().unwrap();
    let sent = |variables: &[(&str, &str)]| {
        let mut client = Client::new(&hub, home.path());
        for (variable, value) in variables {
            client = client.with(variable, value);
        }
        client.load("a/b");
        hub.take_requests()[0].header("authorization").map(str::to_owned)
    };
    assert_eq!(sent(&[]), None);
    write(home.path().join(".cache/huggingface/token"), "saved\n");
    write(home.path().join("moved"), "moved\n");
    let moved = home.path().join("moved");
    let token_path = ("HF_TOKEN_PATH", moved.to_str().unwrap());
    assert_eq!(sent(&[("HF_TOKEN", "")]).unwrap(), "Bearer saved");
    assert_eq!(sent(&[token_path]).unwrap(), "Bearer moved");
    assert_eq!(sent(&[token_path, ("HF_TOKEN", "given")]).unwrap(), "Bearer given");
    assert_eq!(sent(&[("HF_TOKEN", "given"), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")]), None);
}

#[test]
fn redirects_are_followed_and_the_token_stays_with_the_hub() {
    let storage = StandIn::start(|_| Reply::new(200, TOKENIZER));
    let storage_url = format!("{}/stored?signature=a%2Fb", storage.url);
    let hub = StandIn::start(move |request| match request.target.as_str() {
        "/a/b/resolve/main/tokenizer.json" => Reply::new(307, "").with("Location", "../../moved"),
        "/a/b/moved" => Reply::new(302, "moved")
            .with("Location", &storage_url)
            .with("ETag", "\"redirect\"")
            .with("X-Linked-ETag", "\"content\"")
            .with("X-Linked-Size", TOKENIZER.len())
            .with("X-Repo-Commit", COMMIT),
        _ => sound_hub(request),
    });
    let home = tempdir().unwrap();
    let outcome = Client::new(&hub, home.path()).with("HF_TOKEN", "secret").load("a/b");
    assert_eq!(outcome.reports[0], ("tokenizer.json".to_owned(), 0, TOKENIZER.len() as u64));
    assert!(model_folder(home.path()).join("blobs/content").is_file());
    for request in hub.take_requests() {
        assert_eq!(request.header("authorization"), Some("Bearer secret"));
    }
    let [request] = storage.take_requests().try_into().unwrap();
    assert_eq!(request.target, "/stored?signature=a%2Fb");
    assert_eq!(request.header("authorization"), None);
}

#[test]
fn the_endpoints_password_is_unescaped_and_stays_with_the_hub() {
    let storage = StandIn::start(|_| Reply::new(200, TOKENIZER));
    let storage_url = storage.url.clone();
    let hub = hub_with_content(move |_| Reply::new(302, "").with("Location", &storage_url));
    for (login, token, expected) in [
        ("u:p%40w", "", "Basic dTpwQHc="),
        ("u%40v", "", "Basic dUB2Og=="),
        ("u:p%40w", "secret", "Bearer secret"),
    ] {
        let home = tempdir().unwrap();
        let endpoint = hub.url.replace("//", &format!("//{login}@"));
        let client = Client::new(&hub, home.path()).with("HF_ENDPOINT", endpoint);
        client.with("HF_TOKEN", token).load("a/b");
        for request in hub.take_requests() {
            assert_eq!(request.header("authorization"), Some(expected));
        }
        let [request] = storage.take_requests().try_into().unwrap();
        assert_eq!(request.header("authorization"), None);
    }
}

#[test]
fn a_redirect_is_escaped_where_the_server_has_not_done_so() {
    let hub = StandIn::start(|request| match request.target.as_str() {
        "/a/b/resolve/main/tokenizer.json" => {
            Reply::new(302, "").with("Location", "/é <x>?name=\"a b\"&key=a%2Fb")
        }
        "/%C3%A9%20%3Cx%3E?name=%22a%20b%22&key=a%2Fb" => Reply::file(TOKENIZER),
        _ => sound_hub(request),
    });
    Client::new(&hub, tempdir().unwrap().path()).load("a/b");
}

#[test]
fn any_etag_is_stored_under_one_name_among_the_blobs() {
    for (etag, name) in [
        ("ab/cd==", "ab%2Fcd%3D%3D"),
        ("../../x", "%2E%2E%2F%2E%2E%2Fx"),
        ("..", "%2E%2E"),
        ("é", "%C3%A9"),
    ] {
        let hub = StandIn::start(move |request| {
            let reply = sound_hub(request);
            let is_tokenizer = request.target.ends_with("tokenizer.json");
            if is_tokenizer { reply.with("ETag", format!("\"{etag}\"")) } else { reply }
        });
        let home = tempdir().unwrap();
        Client::new(&hub, home.path()).load("a/b");
        let mut files = files_under(&home.path().join(".cache/huggingface/hub"));
        files.retain(|file| file.contains('%'));
        let lock = format!(".locks/models--a--b/{name}.lock");
        assert_eq!(files, [lock, format!("models--a--b/blobs/{name}")]);
    }
}

#[test]
fn a_loop_of_redirects_ends() {
    let hub = StandIn::start(|request| Reply::new(302, "").with("Location", &request.target));
    let error = Client::new(&hub, tempdir().unwrap().path()).try_load("a/b").error;
    assert!(error.contains("too many redirects"), "{error}");
}

#[test]
fn each_scheme_takes_its_own_proxy_unless_the_host_is_exempt() {
    let hub = StandIn::start(sound_hub);
    let origin = hub.url.clone();
    let proxy = StandIn::start(move |request| {
        let Some(path) = request.target.strip_prefix(&origin) else { return Reply::new(403, "") };
        let mut forwarded = request.clone();
        forwarded.target = path.to_owned();
        sound_hub(&forwarded)
    });
    let home = tempdir().unwrap();
    let client = || Client::new(&hub, home.path());

    client().with("http_proxy", proxy.url.replace("//", "//user:p%40ss@")).load("a/b");
    client().with("ALL_PROXY", &proxy.url).load("a/b");
    assert!(hub.take_requests().is_empty());
    assert_eq!(proxy.take_requests()[0].header("proxy-authorization"), Some("Basic dXNlcjpwQHNz"));

    client().with("HTTPS_PROXY", &proxy.url).load("a/b");
    client().with("HTTP_PROXY", &proxy.url).with("NO_PROXY", "a.test, 127.0.0.0/8").load("a/b");
    assert!(proxy.take_requests().is_empty());

    let secure_endpoint = hub.url.replace("http:", "https:");
    client().with("HF_ENDPOINT", secure_endpoint).with("HTTPS_PROXY", &proxy.url).load("a/b");
    assert_eq!(proxy.take_requests()[0].method, "CONNECT");
}

#[test]
fn a_busy_hub_is_asked_three_times() {
    let count = AtomicUsize::new(0);
    let hub = StandIn::start(move |request| {
        if count.fetch_add(1, SeqCst) % 3 == 2 { sound_hub(request) } else { Reply::new(429, "") }
    });
    Client::new(&hub, tempdir().unwrap().path()).load("a/b");

    let hub = StandIn::start(|_| Reply::new(503, r#"{"error": "Busy"}"#).with("X-Request-Id", 7));
    let client = Client::new(&hub, tempdir().unwrap().path());
    let endpoint = hub.url.replace("//", "//user:password@") + "/";
    let expected = format!(
        "Io: a/b: not on disk, and the download failed: HTTP error: 503 Service Unavailable: Busy \
         (url={}/api/models/a/b, request_id=7)",
        hub.url
    );
    assert_eq!(client.with("HF_ENDPOINT", endpoint).try_load("a/b").error, expected);
    assert_eq!(hub.take_requests().len(), 3);
}

#[test]
fn a_failed_download_leaves_nothing_in_the_cache() {
    fn cut_short() -> Reply {
        let mut reply = Reply::file(TOKENIZER);
        reply.body.truncate(100);
        reply
    }
    let replies: [fn(&Request) -> Reply; 4] = [
        |_| cut_short(),
        |_| cut_short().without("Content-Length"),
        |_| Reply::new(200, ""),
        |_| Reply::new(500, TOKENIZER),
    ];
    for reply in replies {
        let home = tempdir().unwrap();
        let error = Client::new(&hub_with_content(reply), home.path()).try_load("a/b").error;
        assert!(error.starts_with("Io: a/b: not on disk, and the download failed: "), "{error}");
        assert!(files_under(&model_folder(home.path())).is_empty(), "{error}");
        Client::new(&StandIn::start(sound_hub), home.path()).load("a/b");
    }
}

#[test]
fn a_broken_download_is_resumed() {
    let hub = hub_with_content(|request| {
        let range = request.header("range").unwrap_or("bytes=0-");
        let start: usize = range.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
        let size = TOKENIZER.len();
        let mut reply = Reply::new(206, &TOKENIZER.as_bytes()[start..])
            .with("Content-Range", format!("bytes {start}-{}/{size}", size - 1));
        reply.body.truncate(size / 4);
        reply
    });
    let home = tempdir().unwrap();
    Client::new(&hub, home.path()).load("a/b");
    let blob = model_folder(home.path()).join("blobs").join(TOKENIZER.len().to_string());
    assert_eq!(fs::read_to_string(blob).unwrap(), TOKENIZER);
}

#[test]
fn processes_that_start_together_download_a_file_once() {
    let hub = hub_with_content(|request| {
        thread::sleep(Duration::from_millis(300));
        sound_hub(request)
    });
    let home = tempdir().unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| Client::new(&hub, home.path()).load("a/b"));
        }
    });
    assert_eq!(hub.take_requests().into_iter().filter(Request::fetches_tokenizer).count(), 1);
}

#[test]
fn no_name_from_the_hub_leads_out_of_the_cache() {
    const OUTSIDE: &str = "../../../outside";
    let answers: [fn(&Request) -> Reply; 2] = [
        |_| Reply::listing(OUTSIDE, &["tokenizer.json"]),
        |request| sound_hub(request).with("X-Repo-Commit", OUTSIDE),
    ];
    for answer in answers {
        let home = tempdir().unwrap();
        let error = Client::new(&StandIn::start(answer), home.path()).try_load("a/b").error;
        assert!(error.contains("Hub response missing required data"), "{error}");
        assert!(files_under(home.path()).is_empty());
    }

    let hub = StandIn::start(|request| match request.target.as_str() {
        "/api/models/a/b" => {
            Reply::listing(COMMIT, &["tokenizer.json", "generation_config.json", "..", OUTSIDE])
        }
        _ => sound_hub(request),
    });
    let home = tempdir().unwrap();
    write(home.path().join(".cache/huggingface/hub/outside"), "");
    let outcome = Client::new(&hub, home.path()).also_get(OUTSIDE).load("a/b");
    assert_eq!(outcome.extra_path, None);
    assert_eq!(outcome.files, ["generation_config.json", "tokenizer.json"]);
}
