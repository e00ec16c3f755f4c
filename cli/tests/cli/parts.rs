//! Sources that are JSON pointers into a file, and OpenAPI documents.

use crate::sandbox::Sandbox;
use serde_json::json;

const API: &str = r##"openapi: 3.0.3
paths:
  /orders/{id}:
    schema: {$ref: '#/components/schemas/Order'}
components:
  schemas:
    Order:
      type: object
      required: [count]
      properties:
        count: {type: integer, format: int32}
        total: {type: integer, format: int64}
        pet: {$ref: '#/components/schemas/Pet'}
    Pet:
      oneOf: [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]
      discriminator: {propertyName: kind, mapping: {cat: '#/components/schemas/Cat'}}
    Cat: {type: object, properties: {kind: {type: string}, lives: {type: integer}}}
    Dog: {type: object, properties: {kind: {type: string}, bark: {type: string}}}
    Shape:
      type: object
      properties: {form: {type: string}}
      discriminator: {propertyName: form}
    Disc:
      allOf: [{$ref: '#/components/schemas/Shape'}, {properties: {radius: {type: number}}}]
"##;
const ORDER: &str = "api.yaml#/components/schemas/Order";

fn sandbox() -> Sandbox {
    let s = Sandbox::new();
    s.write("api.yaml", API);
    s
}

#[test]
fn every_command_takes_a_pointer() {
    let s = sandbox();
    s.sgc(&format!("compile {ORDER} -t bpe -o a.sgc")).exits(0).says("api.yaml:11:");
    s.sgc("inspect a.sgc").exits(0).says("\nOrder\n");
    s.sgc(&format!(r#"check {ORDER} --text {{"count":1}}"#)).exits(0);
    s.sgc(&format!(r#"parse {ORDER} --text {{"count":1}}"#)).exits(0).says(r#"{"count":1}"#);
    s.sgc(&format!(r#"explain {ORDER} --text {{"count":1"#)).exits(0).says("api.yaml:11: count:");
    s.sgc(&format!("sample {ORDER}")).exits(0).says("count");
    s.sgc(&format!("inspect {ORDER} --dump")).exits(0).says("count");
    s.sgc(&format!("lint {ORDER} --provider openai")).exits(1).says("api.yaml:7:");
    s.sgc("diff a.sgc api.yaml#/paths/~1orders~1{id}/schema --fail-on any").exits(0);
    s.sgc("check api.yaml#/components/schemas/Ordre --text 1").exits(2).says("Ordre");
    s.sgc(&format!("compile {ORDER} -t bpe -o api.yaml")).exits(2).says("would overwrite");
}

#[test]
fn openapis_keywords_are_enforced_by_an_option() {
    let s = sandbox();
    for (name, text, is_valid) in [
        ("Order", r#"{"count":2147483647,"total":-9223372036854775808}"#, true),
        ("Order", r#"{"count":2147483648}"#, false),
        ("Order", r#"{"count":1,"total":9223372036854775808}"#, false),
        ("Pet", r#"{"kind":"cat","lives":9}"#, true),
        ("Pet", r#"{"kind":"Dog","bark":""}"#, true),
        ("Pet", r#"{"kind":"cat","lives":"9"}"#, false),
        ("Pet", r#"{"kind":"fish","lives":"9"}"#, false),
        ("Pet", r#"{"lives":"9"}"#, false),
        ("Shape", r#"{"form":"Disc","radius":1}"#, true),
        ("Shape", r#"{"form":"Square"}"#, false),
    ] {
        let check = format!("check api.yaml#/components/schemas/{name} --text {text}");
        s.sgc(&format!("{check} --openapi")).exits((!is_valid).into());
        if !is_valid {
            s.sgc(&check).exits(0);
        }
    }
}

#[test]
#[cfg(unix)]
fn a_manifest_lists_a_documents_components() {
    let s = sandbox();
    let manifest = r#"sources = ["api.yaml#/components/schemas/*"]
exclude = ["api.yaml#/components/schemas/{Cat,Dog,Disc}"]
[tokenizers]
bpe = "bpe"
[options]
openapi = true
[[overrides]]
sources = "api.yaml#/components/schemas/Pet"
name = "animal"
"#;
    s.write("sgc.toml", manifest);
    let names =
        |s: &Sandbox| s.sgc("build --output-format json").exits(0).json()[0]["grammars"].take();
    assert_eq!(names(&s), json!(["Order", "animal", "Shape"]));
    s.shell("git init -q && git add -A && git commit -qm start").exits(0);

    // Only the grammars that reach a schema change with it.
    s.edit("api.yaml", "lives: {type: integer}", "lives: {type: number}");
    let run = s.sgc("build --check --against HEAD --fail-on breaking").exits(1);
    let run = run.says("  Order in api.yaml\n  animal in api.yaml\n");
    assert!(!run.stdout.contains("Shape"), "{}", run.stdout);
    s.sgc("build --check").exits(1).says("animal: wider");

    s.edit("sgc.toml", "schemas/*", "schemas");
    assert_eq!(names(&s), json!(["Order", "animal", "Shape"]));
    s.write("api.yaml", "components: [");
    s.sgc("build").exits(2).says("api.yaml:");
}

#[test]
fn lint_reads_the_manifest() {
    let s = sandbox();
    s.sgc("lint").exits(2).says("--provider");
    s.write("word.gbnf", r#"root ::= "a""#);
    let sources = r#"sources = ["word.gbnf", "api.yaml#/components/schemas/{Cat,Dog}"]"#;
    s.write("sgc.toml", format!("{sources}\n[tokenizers]\nbpe = \"bpe\"\n"));
    s.sgc("lint").exits(2).says("no provider");
    s.sgc("lint --provider gemini").exits(0).says("Cat in api.yaml").says("Dog in api.yaml");
    s.write("sgc.toml", s.read("sgc.toml") + "[lint]\nproviders = [\"anthropic\"]");
    s.sgc("lint").exits(1).says("Anthropic rejects").says("api.yaml:18:");
    s.sgc("lint --fix").exits(2).says("one source at a time");
    assert_eq!(s.sgc("lint --fix --output-format json").exits(0).json().len(), 2);
}

#[test]
fn a_branch_may_be_a_file_or_wrapped_or_extend_its_union() {
    let s = Sandbox::new();
    s.write("Cat.yaml", "type: object");
    s.write(
        "api.yaml",
        r##"$defs:
  Pet:
    discriminator: {propertyName: kind}
    properties: {kind: {type: string}}
    oneOf: [{$ref: Cat.yaml}, {allOf: [{$ref: '#/$defs/Fish'}], title: Fish}, {$ref: '#/$defs/Dog'}]
  Fish: {type: object}
  Dog: {allOf: [{$ref: '#/$defs/Pet'}, {type: object, properties: {age: {type: integer}}}]}"##,
    );
    let check = |name: &str, text: &str| {
        s.sgc(&format!("check api.yaml#/$defs/{name} --openapi --text {text}"))
    };
    for kind in ["Cat", "Fish", "Dog"] {
        check("Pet", &format!(r#"{{"kind":"{kind}"}}"#)).exits(0);
        check("Dog", &format!(r#"{{"kind":"{kind}"}}"#)).exits((kind != "Dog").into());
    }
    check("Pet", r#"{"kind":"Cow"}"#).exits(1).says("breaks `discriminator`");
    check("Pet", r#"{"kind":"Dog","age":"old"}"#).exits(1).says("$.age breaks `type`");
}

#[test]
fn a_rejection_follows_the_subtype_that_the_tag_selects() {
    let s = sandbox();
    let check = |text| {
        s.sgc(&format!("check api.yaml#/components/schemas/Shape --openapi --text {text}")).exits(1)
    };
    check(r#"{"form":"Disc","radius":"big"}"#).says("$.radius breaks `type`");
    check(r#"{"form":"Square"}"#).says("breaks `discriminator`");
}
