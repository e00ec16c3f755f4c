//! Tool formats from the command line.

use crate::sandbox::Sandbox;
use serde_json::json;

const TOOLS: &str = r#"{"tool_choice": "required", "parallel_tool_calls": false, "tools": [{"name": "set",
    "inputSchema": {"properties": {"on": {"type": "boolean"}}, "required": ["on"]}}]}"#;
const FORMAT: &str = "call: \"<go ${name}>${arguments}\"\n";
/// It shows the first tool's name.
const TEMPLATE: &str = "{{ tools[0].function.name }}{% for m in messages %}<|{{ m.role }}|>{{ m.content }}\
    {% for c in m.tool_calls or [] %}<function={{ c.function.name }}>{{ c.function.arguments | tojson }}\
    </function>{% endfor %}<|stop|>{% endfor %}{% if add_generation_prompt %}<|assistant|>{% endif %}";

fn sandbox() -> Sandbox {
    let s = Sandbox::new();
    s.write("tools.json", TOOLS);
    s.write("mine.yaml", FORMAT);
    s
}

#[test]
fn an_artifact_parses_without_its_formats_file() {
    let s = sandbox();
    s.sgc("compile tools.json --tool-format mine.yaml -t bpe -o tools.sgc").exits(0);
    s.write("mine.yaml", "");
    s.write("turn.txt", "<go set>{\"on\": true}\r\n");
    let message = s.sgc("parse tools.sgc turn.txt").exits(0).json().remove(0);
    assert_eq!(
        message["tool_calls"][0]["function"],
        json!({"name": "set", "arguments": {"on": true}})
    );
    for (text, code) in [("<go set>{\"on\": true", "unfinished"), ("<go set>{}", "rejected")] {
        let run = s.sgc_with("parse tools.sgc --output-format json --text", &[text], b"").exits(1);
        assert_eq!((run.json().len(), &run.json()[0]["code"]), (1, &json!(code)));
    }
}

#[test]
fn a_build_notices_an_edit_to_a_formats_file() {
    let s = sandbox();
    let manifest = "sources = ['*.json', '*.yaml']\n[options]\ntool-format = 'mine.yaml'\n[tokenizers]\nsmall = 'bpe'";
    s.write("sgc.toml", manifest);
    s.sgc("build").exits(0);
    s.write("mine.yaml", FORMAT.replace('\n', "\r\n"));
    s.sgc("build --check").exits(0);
    s.edit("mine.yaml", "<go", "<do");
    s.sgc("build --check").exits(1).says("<do ");
}

#[test]
fn auto_takes_the_tokenizers_template_or_says_why_not() {
    let s = sandbox();
    s.sgc("sample tools.json --tool-format auto").exits(2).says("needs a tokenizer");
    s.sgc("sample tools.json --tool-format auto -t bpe").exits(2).says("it writes no tool calls");
    s.write("bpe/chat_template.jinja", TEMPLATE);
    s.sgc("compile tools.json --tool-format auto -t bpe -o tools.sgc").exits(0);
    s.sgc("inspect tools.sgc").exits(0).says("tool-format=functionary reasoning=off");
}

#[cfg(feature = "generate")]
#[test]
fn generate_gives_the_template_its_tools_and_prints_the_message() {
    let s = sandbox();
    s.copy("fixtures/models/llama", "bpe");
    s.write("bpe/chat_template.jinja", TEMPLATE);
    let command = "generate tools.json --tool-format auto -m bpe --device cpu --max-tokens 60";
    let message = s.sgc(&format!("{command} -p Hi")).exits(0).json().remove(0);
    assert!(message["tool_calls"][0]["function"]["arguments"]["on"].is_boolean());

    let history =
        json!([{"role": "user", "content": "Hi"}, message, {"role": "tool", "content": "Done"}]);
    let line = json!({"messages": history, "tools": [{"name": "other"}], "prompt_logprobs": 0});
    s.write("prompts.jsonl", line.to_string());
    let result = s.sgc(&format!("{command} --prompts prompts.jsonl")).exits(0).json().remove(0);
    assert_eq!(result["message"]["tool_calls"][0]["function"]["name"], "set");
    let tokens = result["prompt_logprobs"].as_array().unwrap().iter();
    let prompt: String = tokens.map(|token| token["text"].as_str().unwrap()).collect();
    assert!(prompt.contains("her<|user|>Hi<|stop|><|assistant|><function=set>"), "{prompt}");

    let cut =
        format!("{} -p Hi --no-token-budget --output-format json", command.replace("60", "3"));
    assert!(s.sgc(&cut).exits(1).json()[0]["message"].is_null());
}
