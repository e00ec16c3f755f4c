//! What a model would generate, and the form in which a template is given calls.

use serde_json::json;
use sgc_template::{Call, ChatTemplate, Reply};

/// A template that writes each call `c` of a message `m` as `call` does, and whose generation
/// prompt ends in `prefill`.
fn template(call: &str, prefill: &str) -> ChatTemplate {
    let source = "{% for m in messages %}<{{ m.role }}>{{ m.content or '' }}\
        {% for c in m.tool_calls %}CALL{% endfor %}<end>{% endfor %}\
        {% if add_generation_prompt %}<assistant>PREFILL{% endif %}";
    ChatTemplate::new(&source.replace("CALL", call).replace("PREFILL", prefill)).unwrap()
}

fn reply(call_count: usize) -> Reply {
    let call = Call { name: "f".into(), arguments: json!({"a": "é", "b": true}) };
    Reply { calls: vec![call; call_count], ..Reply::default() }
}

#[test]
fn a_template_gets_calls_in_the_form_that_it_wants() {
    let as_json = r#"f{"a": "é", "b": true}<end>"#;
    let refuse_long_ids = "{% if c.id | length != 9 %}{{ raise_exception('id') }}{% endif %}";
    let with_id =
        format!("{refuse_long_ids}{{{{ c.id ~ c.function.name }}}}{{{{ ARGS | tojson }}}}");
    for (call, expected) in [
        ("{{ c.function.name }}{{ ARGS | tojson }}", as_json),
        ("{{ c.function.name + ARGS }}", as_json),
        ("{{ c.function.name ~ ARGS }}", as_json),
        ("{% if m.content is none %}{{ c.function.name + ARGS }}{% endif %}", as_json),
        ("{{ c.function.name }}{{ ARGS.values() | list }}", "f['é', True]<end>"),
        ("{{ c.id }}{{ ARGS | tojson }}", r#"functions.f:0{"a": "é", "b": true}<end>"#),
        (&with_id, &format!("call00000{as_json}")),
    ] {
        let template = template(&call.replace("ARGS", "c.function.arguments"), "");
        assert!(template.writes_calls() && template.writes_results(), "{call}");
        assert_eq!(template.turn(&json!([]), &reply(1)).unwrap().text, expected, "{call}");
    }
    assert!(!template("", "").writes_calls());
}

#[test]
fn results_are_tied_to_their_calls() {
    let call = |name, id| json!({"id": id, "function": {"name": name, "arguments": "{\"a\": 1}"}});
    let messages = [
        json!({"role": "assistant", "content": null, "tool_calls": [call("f", "x"), call("g", "y")]}),
        json!({"role": "tool", "content": "G", "tool_call_id": "y"}),
        json!({"role": "tool", "content": "F"}),
    ];
    let history = template("{{ c.id }}{{ c.function.arguments | tojson }}", "").history(&messages);
    assert_eq!(history[0]["content"], "");
    assert_eq!(history[0]["tool_calls"][0]["function"]["arguments"], json!({"a": 1}));
    assert_eq!(history[1]["tool_call_id"], "functions.g:1");
    assert_eq!(history[2]["tool_call_id"], "functions.f:0");
    assert_eq!(history[2]["name"], "f");
}

#[test]
fn a_turn_need_not_continue_the_prompt() {
    let call = "<talk>{{ c.function.name }}{{ c.function.arguments.a }}{{ c.function.arguments.probe_key }}";
    let template = template(call, "{% if enable_thinking is undefined %}?{% endif %}<think>");
    let turn = template.turn(&json!([]), &reply(1)).unwrap();
    assert_eq!(turn.prompt_tail, "<assistant><think>");
    assert_eq!(turn.text, "<talk>fé<end>");
    assert_eq!(turn.replaced, "<think>".len());
    assert_eq!(template.prompt_tail(&json!([])).unwrap(), "<end><assistant>?<think>");
    assert_eq!(template.between_turns(&json!([])).unwrap(), "<end><user>");
}

#[test]
fn a_refusal_is_an_error() {
    let call = "{{ raise_exception('one call') if loop.index > 1 else c.function | tojson }}";
    let template = template(call, "");
    assert!(template.turn(&json!([]), &reply(1)).is_ok());
    assert!(template.turn(&json!([]), &reply(2)).unwrap_err().to_string().contains("one call"));
}
