//! `init` and `build`: a project's life, and builds that race, are killed or run out of space.

use crate::sandbox::{REVIEW, Run, SGC, Sandbox};
use sgc_runtime::Artifact;
use std::fs;

const ARTIFACT: &str = "target/sgc/bpe.sgc";
const SNAPSHOT: &str = "snapshots/review.snap";

fn project() -> Sandbox {
    let s = Sandbox::new();
    s.write("grammars/review.json", REVIEW);
    s.write("grammars/digits.gbnf", "root ::= [0-9]+\n");
    s.sgc("init -t bpe").exits(0).says("Found 2 sources");
    s
}

fn built() -> Sandbox {
    let s = project();
    s.sgc("build").exits(0).says("2 grammars for bpe (0 cache hits)");
    s
}

/// As a fresh clone on another machine has it.
fn forget_builds(s: &Sandbox) {
    for folder in ["target", ".cache"] {
        fs::remove_dir_all(s.path(folder)).unwrap();
    }
}

#[test]
fn from_init_to_a_passing_check() {
    let s = project();
    s.sgc("init").exits(2).says("already exists");
    s.sgc("build --check").exits(1).says("snapshot is missing").says("lock file is missing");
    s.sgc("build").exits(0);
    s.sgc("build --check").exits(0);
    let (old_artifact, old_snapshot) = (s.bytes(ARTIFACT), s.read(SNAPSHOT));

    s.edit("grammars/review.json", r#""bad""#, r#""bad", "mixed""#);
    forget_builds(&s);
    let before = s.files("");
    s.sgc("build --check").exits(1).says("review: wider").says(r#"only new: {"mood":"mixed"}"#);
    assert!(s.files("") == before, "--check wrote something");

    s.write("old.sgc", old_artifact);
    s.sgc("diff old.sgc grammars/review.json --fail-on wider").exits(1).says("mixed");
    s.sgc("build").exits(0).says("Updated snapshots/review.snap");
    s.sgc("build --check").exits(0);
    s.sgc(&format!(r#"check {ARTIFACT} --name review --text {{"mood":"mixed"}}"#)).exits(0);
    let new_snapshot = s.read(SNAPSHOT);
    assert_eq!(old_snapshot.lines().zip(new_snapshot.lines()).filter(|(a, b)| a != b).count(), 1);
}

#[test]
fn rewording_is_a_cache_hit_and_changes_only_the_artifact() {
    let s = built();
    let committed = (s.files("snapshots"), s.read("sgc.lock"));
    s.edit("grammars/review.json", "A review", "What a buyer thinks");
    s.edit("grammars/digits.gbnf", "root ::=", "# A number\nroot  ::=");
    s.sgc("build --check").exits(0);
    s.sgc("build").exits(0).says("Compiled 2 grammars for bpe (2 cache hits)");
    assert_eq!((s.files("snapshots"), s.read("sgc.lock")), committed);
    s.sgc(&format!("inspect {ARTIFACT} --source")).exits(0).says("What a buyer thinks");
    let cached = s.bytes(ARTIFACT);
    s.sgc("build --no-cache").exits(0).says("0 cache hits");
    assert!(s.bytes(ARTIFACT) == cached);
}

#[test]
fn a_new_field_adds_one_line_to_the_snapshot() {
    let s = built();
    let old = s.read(SNAPSHOT);
    s.edit(
        "grammars/review.json",
        r#""stars""#,
        r#""year": {"minimum": 1900, "type": "integer"}, "stars""#,
    );
    s.sgc("build").exits(0);
    let new = s.read(SNAPSHOT);
    assert!(
        new.contains("year") && new.lines().filter(|line| !line.contains("year")).eq(old.lines())
    );
}

#[test]
fn a_build_is_skipped_only_if_nothing_changed() {
    let s = project();
    s.write("grammars/order.json", r#"{"$ref": "../parts/id.json"}"#);
    s.write("parts/id.json", r#"{"const": 1}"#);
    let changes: [&dyn Fn(); 8] = [
        &|| {},
        &|| s.write("parts/id.json", r#"{"const": 2}"#),
        &|| s.write("grammars/more.gbnf", "root ::= \"a\""),
        &|| fs::remove_file(s.path("grammars/more.gbnf")).unwrap(),
        &|| s.edit("sgc.toml", "\"flexible\"", "\"compact\""),
        &|| s.write(ARTIFACT, "damaged"),
        &|| s.edit(SNAPSHOT, "mood", "doom"),
        &|| s.write("snapshots/gone.snap", s.read(SNAPSHOT)),
    ];
    for change in changes {
        change();
        s.sgc("build").exits(0).says("Compiled");
        s.sgc("build").exits(0).says("Fresh");
        s.sgc("build --check --no-cache").exits(0);
    }
    s.sgc(&format!("check {ARTIFACT} --name order --text 2")).exits(0);
    assert_eq!(s.files("snapshots").len(), 3);
}

#[test]
fn a_changed_tokenizer_is_noticed() {
    let s = built();
    s.copy("fixtures/tokenizers/sentencepiece", "bpe");
    s.sgc("build --check").exits(1).says("tokenizer `bpe` changed its fingerprint");
    s.sgc("build").exits(0).says("warning[tokenizer-changed]").says("0 cache hits");
    s.sgc("build --check").exits(0);
}

#[test]
fn every_bad_source_is_reported_and_nothing_is_replaced() {
    let s = built();
    let outputs = || (s.files("snapshots"), s.read("sgc.lock"), s.bytes(ARTIFACT));
    let before = outputs();
    s.write("grammars/a.gbnf", "root ::= missing");
    s.write("grammars/b.json", r#"{"type": "strnig"}"#);
    s.edit("grammars/digits.gbnf", "+", "*");
    for command in ["build", "build --check"] {
        s.sgc(command)
            .exits(2)
            .says("grammars/a.gbnf:1:10")
            .says("grammars/b.json:1:")
            .says("2 of 4");
    }
    assert!(outputs() == before);
}

#[test]
fn overrides_and_tokenizers_have_their_own_options() {
    let s = Sandbox::new();
    for path in ["g/a/schema.json", "g/b/schema.json", "g/draft/x.json"] {
        s.write(path, r#"{"type": "array", "items": {"const": 1}}"#);
    }
    s.write("snapshots/other.snap", "another tool's");
    let manifest = r#"
        sources = ["g/**/*.json"]
        exclude = ["g/draft"]
        out-dir = "out"
        [tokenizers]
        one = "bpe"
        two = { source = "spm", leading-space = true, thin = true }
    "#;
    s.write("sgc.toml", manifest);
    s.sgc("build").exits(2).says("both be named `schema`");
    let overrides =
        "[[overrides]]\nsources = \"g/b/*\"\nname = \"tight\"\nwhitespace = \"compact\"";
    s.write("sgc.toml", format!("{manifest}{overrides}"));
    Run::from(s.command(SGC).arg("build").current_dir(s.path("g/a")).output().unwrap()).exits(0);
    s.sgc("build --check --no-cache").exits(0);
    for (grammar, text, status) in [
        ("out/one.sgc --name schema", "[1, 1]", 0),
        ("out/one.sgc --name tight", "[1, 1]", 1),
        ("out/one.sgc --name x", "[1]", 2),
        ("out/one.sgc --name tight", " [1]", 1),
        ("out/two.sgc --name tight -t spm", " [1]", 0),
    ] {
        s.sgc_with(&format!("check {grammar} --text"), &[text], b"").exits(status);
    }
    assert_eq!(s.read("snapshots/other.snap"), "another tool's");
}

#[test]
fn a_checkout_with_windows_line_endings_is_not_stale() {
    let s = built();
    for path in ["sgc.toml", "sgc.lock", SNAPSHOT, "grammars/review.json", "grammars/digits.gbnf"] {
        s.edit(path, "\n", "\r\n");
    }
    s.sgc("build --check").exits(0);
}

#[test]
fn init_starts_an_empty_folder_with_an_example() {
    let s = Sandbox::new();
    s.sgc("init app -t bpe -t spm/tokenizer.json").exits(0);
    s.sgc("build --manifest-path app").exits(0).says("app/target/sgc/bpe.sgc").says("spm.sgc");
}

#[cfg(unix)]
#[test]
fn against_reads_the_sources_at_a_commit() {
    let s = project();
    s.write("grammars/order.json", r#"{"$ref": "../parts/id.json"}"#);
    s.write("grammars/broken.gbnf", "root ::= missing");
    s.write("parts/id.json", r#"{"enum": [1, 2]}"#);
    s.shell("git init -q && git add -A && git commit -qm start").exits(0);

    s.write("grammars/broken.gbnf", "root ::= \"a\"");
    s.sgc("build --against HEAD --fail-on wider").exits(1).says("broken: unknown");
    s.shell("git commit -qam mend").exits(0);
    s.edit("grammars/review.json", "A review", "Reworded");
    s.sgc("build --against HEAD --fail-on any").exits(0).says(r#""A review" -> "Reworded""#);
    s.edit("grammars/review.json", "Reworded\",", "A review\", \"title\": \"Review\",");
    assert_eq!(s.sgc("build --against HEAD --fail-on any").exits(0).stdout, "");

    s.write("parts/id.json", r#"{"enum": [1]}"#);
    s.shell("mv grammars/digits.gbnf grammars/number.gbnf").exits(0);
    let run = s.sgc("build --against HEAD --fail-on wider").exits(0);
    run.says("order: narrower").says("digits: removed").says("number: added");
    s.edit("grammars/review.json", r#""bad""#, r#""bad", "```<b>""#);
    let run = s.sgc("build --against HEAD --fail-on wider --output-format markdown").exits(1);
    run.says("**wider").says("\n````diff\n");
    s.sgc("build --against nowhere").exits(2).says("cannot find the commit `nowhere`");
}

#[cfg(unix)]
#[test]
fn against_sees_through_links() {
    let s = Sandbox::new();
    s.write("real/a.gbnf", "root ::= [a]");
    s.write("sgc.toml", "sources = 'g/*.gbnf'\n[tokenizers]\nt = 'bpe'");
    s.shell("ln -s real g && git init -q && git add -A && git commit -qm start").exits(0);
    s.write("real/a.gbnf", "root ::= [ab]");
    s.sgc("build --against HEAD --fail-on wider").exits(1).says("a: wider");
}

#[cfg(unix)]
#[test]
fn grammars_are_compared_under_each_tokenizers_options() {
    let s = Sandbox::new();
    s.write("a.json", r#"{"type": "object", "properties": {"x": {"const": 1}}}"#);
    let tokenizers = "shut = { source = 'bpe', closed-objects = true }\nopen = 'spm'";
    s.write("sgc.toml", format!("sources = 'a.json'\n[tokenizers]\n{tokenizers}"));
    s.sgc("build").exits(0);
    s.shell("git init -q && git add -A && git commit -qm start").exits(0);
    let loosened = ("sgc.toml", ", closed-objects = true", "");
    let cases: [(&[_], i32, &[&str]); 6] = [
        (&[loosened], 1, &["a (for shut): wider"]),
        (&[loosened, ("sgc.toml", "shut", "renamed")], 1, &["a (for renamed): wider"]),
        (
            &[("sgc.toml", "'spm'", "{ source = 'spm', closed-objects = true }")],
            0,
            &["a (for open): narrower"],
        ),
        (
            &[("a.json", r#""x""#, r#""y": {"const": 2}, "x""#)],
            1,
            &["a (for open): narrower", "a (for shut): wider"],
        ),
        (&[("a.json", r#""const": 1"#, r#""enum": [1, 2]"#)], 1, &["a: wider"]),
        (&[("sgc.toml", "true", "true, lenient = true")], 0, &["a (for shut): equal"]),
    ];
    for (edits, status, verdicts) in cases {
        edits.iter().for_each(|(path, from, to)| s.edit(path, from, to));
        let by_lock = s.sgc("build --check").exits(1);
        let by_commit = s.sgc("build --against HEAD --fail-on wider").exits(status);
        for run in [by_lock, by_commit] {
            let lines = run.stdout.lines().filter(|line| line.starts_with('a'));
            let found = lines.map(|line| line.split(" (allows").next().unwrap());
            assert_eq!(found.collect::<Vec<_>>(), verdicts, "{}", run.stdout);
        }
        s.shell("git checkout -q .").exits(0);
    }
}

#[test]
fn a_project_is_not_among_its_own_sources() {
    for sources in ["'.'", "'./'", "'**'", "['./*', 'g//.']"] {
        let s = Sandbox::new();
        s.write("a.gbnf", "root ::= [a]");
        s.write("g/b.YAML", "const: 1");
        if sources.contains('.') {
            s.write("g/README.md", "A folder stands for the sources in it.");
        }
        let rest = "out-dir = './out/'\n[tokenizers]\nbpe = './bpe'\nspm = 'spm'";
        s.write("sgc.toml", format!("sources = {sources}\n{rest}"));
        s.sgc("build").exits(0).says("Compiled 2 grammars");
        s.sgc("build").exits(0).says("Fresh 2 grammars");
    }
}

#[test]
fn init_tells_sources_from_data_by_their_content() {
    let s = Sandbox::new();
    s.write("api/user.yaml", "type: object\nproperties:\n  name: {type: string}\n");
    s.write("api/tools.json", r#"[{"name": "ping", "parameters": {"type": "object"}}]"#);
    s.write("api/people.json", r#"[{"name": "Ann"}]"#);
    s.write("deploy/compose.yaml", "services:\n  web: {image: app}\n");
    s.sgc("init -t bpe").exits(0).says("Found 2 sources");
    s.sgc("build").exits(0).says("2 grammars").says("tools.snap").says("user.snap");
}

#[test]
fn init_finds_every_extension_in_either_case() {
    let s = Sandbox::new();
    s.write("g/A.GBNF", "root ::= [a]");
    s.write("g/b.bnf", "root ::= [b]");
    s.write("h/c.choice", r#"["c"]"#);
    s.sgc("init -t bpe").exits(0).says("Found 3 sources");
    s.sgc("build").exits(0);
    assert_eq!(s.files("snapshots").len(), 3);
}

/// A project of many small schemas, and the artifact that it must give.
fn larger_project() -> (Sandbox, Vec<u8>) {
    let s = project();
    for n in 1..=12 {
        s.write(
            &format!("grammars/r{n}.json"),
            REVIEW.replace("\"maximum\": 5", &format!("\"maximum\": 1{n}")),
        );
    }
    s.sgc("build --no-cache").exits(0);
    let expected = s.bytes(ARTIFACT);
    (s, expected)
}

#[test]
fn eight_builds_at_once_share_one_cache() {
    let (s, expected) = larger_project();
    let manifest = s.read("sgc.toml");
    let builds: Vec<_> = (0..8)
        .map(|n| {
            // Pairs of them share an output folder too.
            let path = format!("{}.toml", n / 2);
            if n % 2 == 0 {
                s.write(&path, manifest.replace("target/sgc", &format!("out{}", n / 2)));
            }
            s.command(SGC).args(["build", "--manifest-path", &path]).spawn().unwrap()
        })
        .collect();
    for (n, build) in builds.into_iter().enumerate() {
        assert!(!Run::from(build.wait_with_output().unwrap()).exits(0).stderr.contains("warning"));
        assert!(s.bytes(&format!("out{}/bpe.sgc", n / 2)) == expected);
    }
}

#[test]
fn a_killed_build_leaves_whole_files_and_a_right_cache() {
    let (s, _) = larger_project();
    let start = std::time::Instant::now();
    s.sgc("build --no-cache").exits(0);
    let (duration, mut rng) = (start.elapsed(), fastrand::Rng::with_seed(5));
    for round in 0..12 {
        s.write("grammars/digits.gbnf", format!("root ::= \"{round}\""));
        let mut build = s.command(SGC).arg("build").spawn().unwrap();
        std::thread::sleep(duration.mul_f64(rng.f64().powi(2)));
        build.kill().unwrap();
        build.wait().unwrap();
        Artifact::open(s.path(ARTIFACT)).unwrap().verify().unwrap();
    }
    s.sgc("build").exits(0);
    let resumed = s.bytes(ARTIFACT);
    s.sgc("build --check --no-cache").exits(0);
    s.sgc("build --no-cache").exits(0);
    assert!(s.bytes(ARTIFACT) == resumed);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_part_way_loses_nothing() {
    let s = built();
    let before = s.files("target");
    s.edit("grammars/review.json", r#""bad""#, r#""bad", "mixed""#);
    let run = s.shell("trap '' XFSZ; ulimit -f 2; sgc build").exits(2);
    run.says("warning[cache-unwritable]").says("cannot write target/sgc/bpe.sgc");
    assert!(s.files("target") == before);
    s.sgc("build --check").exits(1);
    s.sgc("build").exits(0).says("(1 cache hit)");
}
