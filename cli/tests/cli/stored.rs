//! The files that users commit. Those of a first release open, and those of a later one say so.

use crate::sandbox::Sandbox;

fn first_version() -> Sandbox {
    let s = Sandbox::new();
    for folder in ["", "/grammars", "/grammars/parts", "/reviewed"] {
        s.copy(&format!("fixtures/project/version-1{folder}"), &format!(".{folder}"));
    }
    s
}

#[test]
fn a_project_from_the_first_version_is_up_to_date() {
    let s = first_version();
    s.sgc("build --check").exits(0);
    assert!(!s.sgc("build").exits(0).says("built/spm.sgc").stderr.contains("Updated"));
    s.edit("grammars/parts/mood.json", r#""bad""#, r#""bad", "mixed""#);
    s.sgc("build --check").exits(1).says("review: wider").says("mixed");
}

#[test]
fn a_lock_from_the_first_version_explains_a_change() {
    let s = first_version();
    s.write("sgc.lock", include_str!("../../../fixtures/project/version-1.lock"));
    let run = s.sgc("build --check").exits(1);
    run.says("wider").says("only new: 9").says("old: removed").says("review: added");
    s.write("sgc.lock", "<<<<<<< HEAD\n");
    s.sgc("build").exits(2).says("sgc.lock:1:");
}

#[test]
fn a_file_from_a_later_release_is_refused_and_kept() {
    for (path, from, to) in [
        ("sgc.toml", "version = 1", "version = 2\nnew = true"),
        ("sgc.lock", "version = 1", "version = 2\nnew = true"),
        ("reviewed/digits.snap", "version 1", "version 2"),
    ] {
        let s = first_version();
        s.edit(path, from, to);
        let later = s.read(path);
        for command in ["build --check", "build"] {
            s.sgc(command).exits(2).says("[unsupported-version]").says(path).says("upgrade sgc");
        }
        assert_eq!(s.read(path), later);
    }
}
