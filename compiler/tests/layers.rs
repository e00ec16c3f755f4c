//! Imports point one way: a module of the compiler uses only those that are listed below it.

use std::fs;
use std::path::{Path, PathBuf};

/// The modules of each layer from the top down. A module may import those after it in its own
/// layer, and the layers that [`layers_below`] allows.
const LAYERS: &[(&str, &[&str])] = &[
    (
        "api",
        &[
            "internal",
            "build_script",
            "typed",
            "explain",
            "prebuilt",
            "cache",
            "diff",
            "lint",
            "render",
            "report",
            "caller",
            "compiler",
            "templates",
            "record",
        ],
    ),
    ("reference", &[]),
    (
        "frontend",
        &[
            "translate",
            "rules",
            "spell",
            "context",
            "modules",
            "formats",
            "schema",
            "source",
            "syntax",
            "regular",
        ],
    ),
    ("backend", &["modules", "table", "lower", "lexicon", "offsets"]),
    (
        "base",
        &[
            "tokens",
            "grammar",
            "interner",
            "slice_pool",
            "parallel",
            "meter",
            "options",
            "interrupt",
            "diagnostic",
        ],
    ),
];

fn layers_below(layer: &str) -> &'static [&'static str] {
    match layer {
        "api" => &["frontend", "backend", "base"],
        // The oracle for masks must share no code with the back end.
        "reference" => &["frontend", "base"],
        "frontend" | "backend" => &["base"],
        _ => &[],
    }
}

/// Imports that point down, but would break a promise.
const FORBIDDEN: &[(&str, &str, &str)] =
    &[("api::cache", "frontend::translate", "a cache hit does not run the front end")];

/// A module's path from the crate's root, such as `["api", "cache", "key"]`.
type ModulePath = Vec<String>;

fn path_of(text: &str) -> ModulePath {
    text.split("::").map(str::to_owned).collect()
}

fn modules_of(layer: &str) -> Option<&'static [&'static str]> {
    LAYERS.iter().find(|(name, _)| *name == layer).map(|(_, modules)| *modules)
}

/// Why the module `from` may not use the path `to`, if it may not.
fn objection(from: &ModulePath, to: &ModulePath) -> Option<&'static str> {
    let Some(modules) = modules_of(&from[0]) else { return Some("its layer is not listed") };
    let rank = |path: &ModulePath| {
        modules.iter().position(|name| path.get(1).is_some_and(|second| second == name))
    };
    if from.len() > 1 && !modules.is_empty() && rank(from).is_none() {
        return Some("its module is not listed");
    }
    for (user, used, why) in FORBIDDEN {
        if from.starts_with(&path_of(user)) && to.starts_with(&path_of(used)) {
            return Some(why);
        }
    }
    if to.first().is_none_or(|layer| modules_of(layer).is_none()) {
        return Some("the crate's root hides the layer, so name the module that defines it");
    }
    if from[0] != to[0] {
        return (!layers_below(&from[0]).contains(&to[0].as_str())).then_some("it is not below");
    }
    match (rank(from), rank(to)) {
        (Some(from), Some(to)) if to < from => Some("it is above in the same layer"),
        _ => None,
    }
}

/// The code of a file as words and signs, without its comments and its tests.
fn tokens(text: &str) -> Vec<String> {
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut tokens = Vec::new();
    for line in product.lines().filter(|line| !line.trim_start().starts_with("//")) {
        let mut spaced = line.replace("::", " :: ");
        for sign in "{}()[]<>,;&*|=!".chars() {
            spaced = spaced.replace(sign, &format!(" {sign} "));
        }
        tokens.extend(spaced.split_whitespace().map(str::to_owned));
    }
    tokens
}

/// Adds each path of the tree that starts at `tokens[at]`, and gives the index after that tree.
fn read_paths(
    tokens: &[String],
    mut at: usize,
    mut path: ModulePath,
    found: &mut Vec<ModulePath>,
) -> usize {
    loop {
        match tokens[at].as_str() {
            "{" => break,
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" => {}
            name => path.push(name.to_owned()),
        }
        if tokens.get(at + 1).is_none_or(|next| next != "::") {
            found.push(path);
            return at + 1;
        }
        at += 2;
    }
    while tokens[at] != "}" {
        at += 1;
        if tokens[at] != "}" {
            at = read_paths(tokens, at, path.clone(), found);
            // This skips a new name after `as`.
            at += tokens[at..].iter().position(|token| token == "," || token == "}").unwrap();
        }
    }
    at + 1
}

/// Every path in the module's `text` that starts with `crate` or `super`.
fn paths_used(module: &ModulePath, text: &str) -> Vec<ModulePath> {
    let tokens = tokens(text);
    let mut found = Vec::new();
    let mut at = 1;
    while at + 1 < tokens.len() {
        let is_start = matches!(tokens[at].as_str(), "crate" | "super") && tokens[at + 1] == "::";
        // `pub(in crate::x)` says who may use an item, and imports nothing.
        if is_start && tokens[at - 1] != "in" {
            at = read_paths(&tokens, at, module.clone(), &mut found);
        } else {
            at += 1;
        }
    }
    found
}

fn source_files(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.file_stem().is_some_and(|name| name == "tests") {
            continue;
        }
        if path.is_dir() {
            source_files(&path, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
}

fn module_of(file: &Path) -> ModulePath {
    let file = file.with_extension("");
    let names = file.iter().map(|name| name.to_str().unwrap().to_owned());
    names.filter(|name| name != "mod").collect()
}

/// A layer's `mod.rs` hands out some items of its modules. This finds the module that defines one.
fn defining_path(root: &Path, mut path: ModulePath) -> ModulePath {
    let [layer, item, ..] = &path[..] else { return path };
    let Ok(text) = fs::read_to_string(root.join(layer).join("mod.rs")) else { return path };
    let tokens = tokens(&text);
    let mut exported = Vec::new();
    for at in (0..tokens.len()).filter(|&at| tokens[at] == "use") {
        read_paths(&tokens, at + 1, vec![layer.clone()], &mut exported);
    }
    if let Some(export) = exported.into_iter().find(|export| export.last() == Some(item)) {
        path = export;
    }
    path
}

fn violations(root: &Path, module: &ModulePath, text: &str) -> Vec<String> {
    let mut violations = Vec::new();
    for used in paths_used(module, text) {
        let used = defining_path(root, used);
        if let Some(why) = objection(module, &used) {
            violations.push(format!("{} uses {}: {why}", module.join("::"), used.join("::")));
        }
    }
    violations
}

fn source_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

#[test]
fn imports_point_down() {
    let root = source_root();
    let mut files = Vec::new();
    source_files(&root, &mut files);
    files.retain(|file| *file != root.join("lib.rs"));
    assert!(files.len() > LAYERS.len());
    let mut found = Vec::new();
    for file in files {
        let module = module_of(file.strip_prefix(&root).unwrap());
        found.extend(violations(&root, &module, &fs::read_to_string(file).unwrap()));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    for (module, text, is_upward) in [
        ("backend::lower::nfa", "use crate::base::{Diagnostic, grammar::Expr};", false),
        ("backend::lower::nfa", "use super::plan::Plan; // Not `crate::api`.", false),
        ("backend::lower::nfa", "use crate::frontend::regular::Dfa;", true),
        ("backend::lower::nfa", "use crate::{base::Code as C, api::{cache, lint}};", true),
        ("backend::lower::nfa", "use super::super::table;", true),
        ("backend::lower", "fn f() { crate::backend::table::tabulate() }", true),
        ("base::limits", "use super::Meter;", true),
        ("base::grammar", "use crate::Source;", true),
        ("frontend::source", "use super::{regular, translate::read};", true),
        ("frontend::unlisted", "use crate::base::Code;", true),
        ("api::cache::key", "use crate::frontend::translate;", true),
    ] {
        let found = violations(&source_root(), &path_of(module), text);
        assert_eq!(!found.is_empty(), is_upward, "{module}: {text}");
    }
}
