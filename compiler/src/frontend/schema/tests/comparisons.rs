//! What a comparison says of typical edits.

use super::source;
use crate::frontend::schema::{Comparison, Examples, Side, compare};
use crate::{Interrupt, Options};
use sgc_spec::json::Document;

fn between(old: &str, new: &str, new_options: &Options) -> Comparison {
    let old_document = Document::parse(old, usize::MAX).unwrap();
    let new_document = Document::parse(new, usize::MAX).unwrap();
    let old =
        Side { source: &source(old), root: old_document.root(), options: &Options::default() };
    let new = Side { source: &source(new), root: new_document.root(), options: new_options };
    compare(old, new, &Interrupt::default()).unwrap()
}

fn examples(texts: &[&str]) -> Examples {
    match texts {
        [] => Examples::None,
        texts => Examples::Some(texts.iter().map(|&text| text.to_owned()).collect()),
    }
}

const TREE: &str = r##"{"type": "object", "required": ["kind"], "additionalProperties": false, "properties": {
    "kind": {"enum": ["a", "b"]}, "label": {"type": "string", "maxLength": 2},
    "children": {"type": "array", "items": {"$ref": "#"}}}}"##;

#[test]
fn an_edit_gives_its_examples_and_its_path() {
    for (from, to, only_old, only_new, path) in [
        (r#""b"]"#, r#""b", "c"]"#, &[][..], &[r#"{"kind":"c"}"#][..], r#"$.kind: now also "c""#),
        (
            ": 2}",
            ": 1}",
            &[r#"{"kind":"a","label":"aa"}"#],
            &[],
            "$.label: was string(length <= 2), now string(length <= 1)",
        ),
        (r#"["kind"]"#, "[]", &[], &["{}"], "$.kind: now optional"),
        (
            "false",
            "true",
            &[],
            &[r#"{"kind":"a","extra":""}"#],
            "$.*: undeclared keys are now allowed",
        ),
    ] {
        let flat = TREE.replace(r##"{"$ref": "#"}"##, "{}");
        let found = between(&flat, &flat.replace(from, to), &Options::default());
        assert_eq!((found.only_old, found.only_new), (examples(only_old), examples(only_new)));
        assert_eq!(found.paths, [path]);
        assert_eq!(between(TREE, &TREE.replace(from, to), &Options::default()).paths, [path]);
    }
}

#[test]
fn a_rewrite_is_equal_but_shows_its_key_order() {
    let new = r##"{"$ref": "#/$defs/node", "$defs": {"node": {"type": "object", "required": ["kind"],
        "additionalProperties": false, "properties": {"label": {"type": "string", "pattern": "^[^]{0,2}$"},
        "kind": {"oneOf": [{"const": "b"}, {"const": "a"}]},
        "children": {"type": "array", "items": {"$ref": "#/$defs/node"}}}}}}"##;
    let found = between(TREE, new, &Options::default());
    assert_eq!((found.only_old, found.only_new), (Examples::None, Examples::None));
    assert_eq!((found.paths, found.reordered), (vec![], vec!["$".to_owned()]));
}

#[test]
fn a_changed_condition_of_a_recursive_schema_has_a_path() {
    let schema = |rest| format!(r##"{{"properties": {{"next": {{"$ref": "#"}}}}{rest}}}"##);
    let found = between(&schema(""), &schema(r#", "contains": {"const": 1}"#), &Options::default());
    assert_eq!(found.paths, ["$: its conditions changed"]);
}

#[test]
fn closing_objects_narrows() {
    let schema = r#"{"type": "object", "properties": {"a": {}}}"#;
    let found = between(schema, schema, &Options { closed_objects: true, ..Options::default() });
    assert_eq!((found.only_old, found.only_new), (examples(&[r#"{"extra":""}"#]), Examples::None));
}

#[test]
fn what_cannot_be_decided_is_unknown() {
    let found =
        between(r#"{"pattern": "(a)\\1"}"#, r#"{"pattern": "(b)\\1"}"#, &Options::default());
    assert_eq!((found.only_old, found.only_new), (Examples::Unknown, Examples::Unknown));
}
