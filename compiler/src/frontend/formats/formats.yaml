# The built-in tool formats. See docs/tool-formats.md.
#
# Detection takes the first format that reads a template's turns, so the closer fit comes first.
#
# Each format excludes from its arguments the texts at which vLLM's parser for the model ends a call.
# It also excludes the markers of the reasoning, which vLLM takes out before it looks for calls.
# The line feeds that templates write around reasoning and prose are part of those texts.

# Arguments as JSON.

# Hermes, Qwen2.5, Qwen3, Granite 4, and EXAONE, which leaves out the line feeds.
hermes:
  reasoning: "<think>${text}</think>"
  call: "<tool_call>${?\n}{\"name\": \"${name}\", \"arguments\": ${arguments}}${?\n}</tool_call>"
  separator: "${?\n}"
  calls: "${calls}${?\n}"
  excludes: ["<tool_call>", "</tool_call>", "<think>", "</think>"]

# Llama 3.1 to 3.3. Only the opening brace tells a call from an answer.
llama3-json:
  call: '{"name": "${name}", "parameters": ${arguments}}'
  parallel: false
  calls: ["${calls}", "<|python_tag|>${calls}"]
  content: ""
  triggers: ["<|python_tag|>"]
  leading_triggers: ["{"]
  excludes: ["<|python_tag|>"]

# Ministral 3, Devstral and Mistral Medium 3.5.
mistral:
  reasoning: "[THINK]${text}[/THINK]"
  call: "[TOOL_CALLS]${name}[ARGS]${arguments}"
  excludes: ["[TOOL_CALLS]", "[THINK]", "[/THINK]"]
  coerced: true

# Mistral Small 3.2, whose template puts an id after the name. vLLM would read the id as part of the
# name, so use `mistral` for text that vLLM parses.
mistral-call-id:
  like: mistral
  call: "[TOOL_CALLS]${name}[CALL_ID]${id}[ARGS]${arguments}"

# Mistral Nemo, and Mistral 7B, which has a space before the list. The id is optional.
mistral-nemo:
  call:
    - '{"name": "${name}", "arguments": ${arguments}, "id": "${id}"}'
    - '{"name": "${name}", "arguments": ${arguments}}'
  separator: ", "
  calls: "[TOOL_CALLS]${? }[${calls}]"
  excludes: ["[TOOL_CALLS]"]

deepseek-v3.1:
  reasoning: "<think>${text}</think>"
  call: "<｜tool▁call▁begin｜>${name}<｜tool▁sep｜>${arguments}<｜tool▁call▁end｜>"
  calls: "<｜tool▁calls▁begin｜>${calls}<｜tool▁calls▁end｜>"
  triggers: ["<｜tool▁call▁begin｜>"]
  excludes: ["<｜tool▁", "<think>", "</think>"]

# DeepSeek V3 and R1.
deepseek-r1:
  like: deepseek-v3.1
  call: "<｜tool▁call▁begin｜>function<｜tool▁sep｜>${name}\n```json\n${arguments}\n```<｜tool▁call▁end｜>"
  separator: "\n"

# vLLM ends the name at its first colon.
kimi-k2:
  reasoning: "<think>${text}</think>"
  call: "<|tool_call_begin|>functions.${name}:${index}<|tool_call_argument_begin|>${arguments}<|tool_call_end|>"
  calls: "<|tool_calls_section_begin|>${calls}<|tool_calls_section_end|>"
  id: "functions.${name}:${index}"
  triggers: ["<|tool_call_begin|>"]
  excludes: ["<|tool_call", "<think>", "</think>"]
  names: '[^\s:]+'
  coerced: true

# gpt-oss. A call's closing token ends the turn. The recipient stands before or after the channel.
harmony:
  reasoning: "<|channel|>analysis<|message|>${text}<|end|><|start|>assistant"
  content: ["", "<|channel|>commentary<|message|>${text}<|end|><|start|>assistant"]
  answer: "<|channel|>final<|message|>${text}"
  call:
    - " to=functions.${name}<|channel|>commentary json<|message|>${arguments}"
    - " to=functions.${name}<|channel|>commentary <|constrain|>json<|message|>${arguments}"
    - "<|channel|>commentary to=functions.${name}${? }<|constrain|>json<|message|>${arguments}"
  parallel: false
  triggers: ["<|channel|>", "<|start|>", "<|end|>"]
  names: '\S+'

# Command R7B, Command A and their successors, which differ in the markers around an answer.
cohere:
  reasoning: "<|START_THINKING|>${text}<|END_THINKING|>"
  content: ""
  answer: ["<|START_RESPONSE|>${text}<|END_RESPONSE|>", "<|START_TEXT|>${text}<|END_TEXT|>"]
  call: '    {"tool_call_id": "${index}", "tool_name": "${name}", "parameters": ${arguments}}'
  separator: ",\n"
  calls: "<|START_ACTION|>[\n${calls}\n]<|END_ACTION|>"
  excludes: ["<|START_", "<|END_"]

apertus:
  reasoning: "<|inner_prefix|>${text}<|inner_suffix|>"
  call: '{"${name}": ${arguments}}'
  separator: ", "
  calls: "<|tools_prefix|>[${calls}]<|tools_suffix|>"
  excludes: ["<|tools_suffix|>"]

# Nemotron Nano 2.
nemotron-json:
  reasoning: "<think>${text}</think>"
  call: '{"name": "${name}", "arguments": ${arguments}}'
  separator: ", "
  calls: "<TOOLCALL>[${calls}]</TOOLCALL>${?\n}"
  excludes: ["</TOOLCALL>", "<think>", "</think>"]

minimax-m1:
  reasoning: "<think>${text}</think>"
  call: '{"name": "${name}", "arguments": ${arguments}}'
  separator: "\n"
  calls: "<tool_calls>\n${calls}\n</tool_calls>"
  excludes: ["</tool_calls>", "<think>", "</think>"]

# Functionary 3.1.
functionary:
  call: "<function=${name}>${arguments}</function>"
  triggers: ["<function="]
  excludes: ["</function>"]

# Each part of a turn is a message, and the prompt has opened the first.
inkling:
  reasoning: "<|content_thinking|>${text}<|end_message|><|message_model|>"
  content: ["", "<|content_text|>${text}<|end_message|><|message_model|>"]
  answer: "<|content_text|>${text}<|end_message|>"
  call: '${name}<|content_invoke_tool_json|>{"name":"${name}","args":${arguments}}<|end_message|>'
  separator: "<|message_model|>"
  triggers: ["<|content_", "<|message_model|>", "<|end_message|>"]
  excludes: ["<|content_", "<|message_model|>", "<|end_message|>"]
  coerced: true

# One tag for each argument.

# Qwen3-Coder, Qwen3.5 and later, Nemotron 3 and Step 3.5. Qwen3-Coder sometimes leaves out the first
# marker, and vLLM reads the call all the same.
qwen3-coder:
  reasoning: "<think>${text}</think>"
  call:
    - "<tool_call>\n<function=${name}>\n${arguments}</function>\n</tool_call>"
    - "<function=${name}>\n${arguments}</function>\n</tool_call>"
  arguments:
    like: qwen_xml
    object: "${members}"
    member: "<parameter=${key}>\n${value}\n</parameter>\n"
    separator: ""
    strings: "${text}"
    around: {}
  separator: "${?\n}"
  calls: "${calls}${?\n}"
  triggers: ["<tool_call>", "<function="]
  excludes: ["<think>", "</think>"]
  names: '[^\s<>]+'
  coerced: true

# MiMo has Qwen's tags, but a line feed at either end of a value belongs to the value.
mimo:
  like: qwen3-coder
  call: "<tool_call>${?\n}<function=${name}>${?\n}${arguments}</function>${?\n}</tool_call>"
  arguments:
    like: qwen_xml
    object: "${members}"
    member: "<parameter=${key}>${value}</parameter>${?\n}"
    separator: ""
    strings: "${text}"
    around: {}

# The template frames no value and spells arrays and objects as Python does. vLLM reads it as it
# reads Qwen, with optional framing and JSON, and the parser wins.
seed-oss:
  reasoning: "<seed:think>${text}</seed:think>"
  call: "<seed:tool_call>\n<function=${name}>\n${arguments}</function>\n</seed:tool_call>"
  arguments:
    like: qwen_xml
    object: "${members}"
    member: "<parameter=${key}>${value}</parameter>\n"
    separator: ""
  separator: "\n"
  triggers: ["<function="]
  excludes: ["<seed:think>", "</seed:think>"]
  names: '[^\s<>]+'
  coerced: true

# GLM 4.5 and later, and Laguna. Up to GLM 4.6, a line feed stands between any two parts.
glm:
  reasoning: "${?\n}<think>${text}</think>"
  call: "<tool_call>${name}${?\n}${arguments}</tool_call>"
  arguments:
    like: glm_xml
    object: "${members}"
    member: "<arg_key>${key}</arg_key>${?\n}<arg_value>${value}</arg_value>${?\n}"
    separator: ""
  separator: "${?\n}"
  calls: "${calls}${?\n}"
  triggers: ["<arg_key>"]
  excludes: ["<think>", "</think>"]
  names: '[^\s<]+'
  coerced: true

# A call with no arguments has an empty line in V4, and none in V3.2.
deepseek-v3.2:
  reasoning: "<think>${text}</think>"
  call: "<｜DSML｜invoke name=\"${name}\">\n${arguments}</｜DSML｜invoke>"
  arguments: {like: deepseek_xml, object: "${members}${?\n}", separator: "\n"}
  separator: "\n"
  calls: "<｜DSML｜function_calls>\n${calls}\n</｜DSML｜function_calls>"
  markers: ["｜DSML｜"]
  triggers: ["<｜DSML｜"]
  excludes: ["<think>", "</think>"]
  names: '[^\s"<>]+'
  coerced: true

deepseek-v4:
  like: deepseek-v3.2
  calls: "<｜DSML｜tool_calls>\n${calls}\n</｜DSML｜tool_calls>"

deepseek-v4.1:
  like: deepseek-v3.2
  call: "<｜DSML｜ invoke name=\"${name}\">\n${arguments}</｜DSML｜ invoke>"
  arguments: {like: deepseek_v4_1_xml, object: "${members}${?\n}", separator: "\n"}
  calls: "<｜DSML｜ calls>\n${calls}\n</｜DSML｜ calls>"

# vLLM also reads a call that stands outside the section.
minimax-m2:
  reasoning: "<think>${text}</think>"
  call: "<invoke name=\"${name}\">\n${arguments}</invoke>"
  arguments:
    like: minimax_xml
    object: "${members}"
    member: "<parameter name=\"${key}\">${value}</parameter>\n"
    separator: ""
  separator: "\n"
  calls: "<minimax:tool_call>\n${calls}\n</minimax:tool_call>"
  triggers: ["<invoke name="]
  excludes: ["<think>", "</think>", "<minimax:tool_call>", "</minimax:tool_call>"]
  names: '[^\s"''<>]+'
  coerced: true

# A turn with no reasoning begins with the closing marker alone, unless the prompt holds it.
minimax-m3:
  reasoning: "<mm:think>${text}</mm:think>"
  no_reasoning: "${?</mm:think>}"
  call: ']<]minimax[>[<invoke name="${name}">${arguments}]<]minimax[>[</invoke>'
  arguments: minimax_m3_xml
  separator: "\n"
  calls: "]<]minimax[>[<tool_call>\n${calls}\n]<]minimax[>[</tool_call>"
  markers: ["]<]minimax[>["]
  triggers: ["]<]minimax[>["]
  excludes: ["<mm:think>", "</mm:think>"]
  names: '[^\s"''<>]+'

# With thinking off, the prompt has opened the response.
kimi-k3:
  reasoning: "<|open|>think<|sep|>${text}<|close|>think<|sep|><|open|>response<|sep|>"
  no_reasoning: "${?<|open|>response<|sep|>}"
  content: "${text}<|close|>response<|sep|>"
  answer: "${text}<|close|>response<|sep|><|close|>message<|sep|>"
  call: '<|open|>call tool="${name}" index="${index}"<|sep|>${arguments}<|close|>call<|sep|>'
  arguments: {like: kimi_k3_xml, object: "${members}", separator: ""}
  calls: "<|open|>tools<|sep|>${calls}<|close|>tools<|sep|><|close|>message<|sep|>"
  triggers: ["<|open|>", "<|close|>"]
  names: '[^\s"&<>]+'

cohere-xml:
  reasoning: "<|START_THINKING|>${text}<|END_THINKING|>"
  content: ["${text}", "<|START_TEXT|>${text}<|END_TEXT|>"]
  answer: ["${text}", "<|START_TEXT|>${text}<|END_TEXT|>"]
  call: '<cofl:tool_call id="${index}" name="${name}">${arguments}</cofl:tool_call>'
  arguments: {like: cohere_xml, object: "${members}", separator: ""}
  calls: "<cofl:tool_calls>${calls}</cofl:tool_calls>"
  triggers: ["<cofl:", "<|START_TEXT|>"]
  excludes: ["<|START_", "<|END_"]
  names: '[^\s"&<>]+'

# A string with markup goes in a CDATA section. vLLM rewrites the excluded texts wherever they stand:
# it takes the two letters for a tokenizer's space and line feed.
minicpm5:
  reasoning: "<think>${text}</think>"
  call: '<function name="${name}">${arguments}</function>'
  arguments:
    object: "${members}"
    member: '<param name="${key}">${value}</param>'
    separator: ""
    spaces: false
    keys: {form: "${text}", pattern: '[^\s\x00-\x1f\x85<>"'']+( [^\s\x00-\x1f\x85<>"'']+)*'}
    strings: [{form: "${text}", pattern: "[^<&]*"}, "<![CDATA[${text}]]>"]
    "true": ["True", "true"]
    "false": ["False", "false"]
    "null": ["None", "null"]
    nested: minicpm-literals
  separator: "\n"
  triggers: ["<function"]
  coerced: true
  excludes: ["Ġ", "Ċ", "<functionname=", "<paramname=", "<think>", "</think>"]
  names: '[^\s"''<>]+'

hunyuan-3:
  reasoning: "<think:opensource>${text}</think:opensource>"
  call: "<tool_call:opensource>${name}<tool_sep:opensource>\n${arguments}</tool_call:opensource>"
  arguments:
    like: tagged
    object: "${members}"
    member: "<arg_key:opensource>${key}</arg_key:opensource>\n<arg_value:opensource>${value}</arg_value:opensource>\n"
    separator: ""
  separator: "\n"
  calls: "<tool_calls:opensource>\n${calls}\n</tool_calls:opensource>"
  triggers: ["<tool_call:opensource>", "</tool_calls:opensource>"]
  excludes: [":opensource>"]
  names: '[^\s<]+'

# Hunyuan 3 for a tokenizer whose tags have no suffix.
hunyuan-3-plain:
  like: hunyuan-3
  reasoning: "<think>${text}</think>"
  call: "<tool_call>${name}<tool_sep>\n${arguments}</tool_call>"
  arguments:
    like: glm_xml
    object: "${members}"
    member: "<arg_key>${key}</arg_key>\n<arg_value>${value}</arg_value>\n"
    separator: ""
  calls: "<tool_calls>\n${calls}\n</tool_calls>"
  triggers: ["<tool_call>"]
  excludes: ["</tool_calls>", "<think>", "</think>"]

# Hunyuan 4 has no marker after the name, and no line feeds.
hunyuan-4:
  like: hunyuan-3
  call: "<tool_call:opensource>${name}${arguments}</tool_call:opensource>"
  arguments:
    like: tagged
    object: "${members}"
    member: "<arg_key:opensource>${key}</arg_key:opensource><arg_value:opensource>${value}</arg_value:opensource>"
    separator: ""
  separator: ""
  calls: "<tool_calls:opensource>${calls}</tool_calls:opensource>"

# Each call is a message to its tool, and the prompt has opened the first message. vLLM reads an
# argument as JSON if it can, whatever its schema, so a string that looks like JSON has to be quoted.
muse-glimmer:
  reasoning: " to=self<|message|>${text}<|eom|><|start|>assistant"
  content: ""
  answer: " to=user<|message|>${text}"
  call: " to=${name}<|message|><atem:function_calls>\n<atem:invoke name=\"${name}\">\n${arguments}</atem:invoke>\n</atem:function_calls>"
  arguments:
    like: tagged
    object: "${members}"
    member: "<atem:parameter name=\"${key}\">${value}</atem:parameter>\n"
    separator: ""
    strings:
      - json
      - form: "${text}"
        except: &like-json '\s*(null|true|false|NaN|-?Infinity|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|["\[{][\s\S]*["\]}])\s*'
  separator: "<|eom|><|start|>assistant"
  triggers: ["<atem:", "<|message|>", "<|start|>", "<|eom|>", "<|eot|>"]
  excludes: ["<atem:", "</atem:", "<|message|>", "<|start|>", "<|eom|>", "<|eot|>"]
  names: '[A-Za-z0-9_.-]+'

# Gemma.

# The template puts the prose after the calls. vLLM ends the name at a brace or a parenthesis.
gemma4:
  reasoning: "<|channel>thought\n${text}<channel|>"
  call: "<|tool_call>call:${name}${arguments}<tool_call|>"
  arguments: gemma-compact
  calls: "${calls}${text}"
  triggers: ["<|tool_call>", "<|channel>"]
  excludes: ["<|tool_call>", "<|channel>", "<channel|>"]
  names: '[^\s{(<]+'
  coerced: true

# vLLM reads a string as JSON if it can, whatever its schema.
functiongemma:
  call: "<start_function_call>call:${name}${arguments}<end_function_call>"
  arguments:
    like: gemma-compact
    strings: {form: "<escape>${text}<escape>", except: *like-json}
    excludes: ["<start_function_call>", "<end_function_call>"]
  names: '[^\s{<]+'

# Python calls.

# Llama 3.2 and 4. vLLM reads calls only if they are the whole turn. No part of a name can be one of
# Python's keywords.
pythonic:
  call: "${name}${arguments}"
  arguments: keywords
  separator: ",${? }"
  calls: "[${calls}]"
  content: ""
  leading_triggers: ["["]
  names: &python-name '(?!([\w.]*\.)?(False|None|True|and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield)(\.|$))[A-Za-z]\w*(\.[A-Za-z_]\w*)*'

llama4-pythonic:
  like: pythonic
  calls: ["[${calls}]", "<|python_start|>[${calls}]<|python_end|>"]
  triggers: ["<|python_start|>"]
  excludes: ["<|python_end|>"]

# vLLM's parser for LFM2 takes any identifier as a key, Python's keywords included.
lfm2:
  reasoning: "<think>${text}</think>"
  call: "${name}${arguments}"
  arguments:
    like: keywords
    keys: {form: "${text}", pattern: '[A-Za-z_][A-Za-z0-9_À-ÖØ-öø-ÿ]*'}
  separator: ",${? }"
  calls: "<|tool_call_start|>[${calls}]<|tool_call_end|>${text}"
  excludes: ["<|tool_call_end|>", "<think>", "</think>"]
  names: *python-name

# vLLM splits the calls at every line break, including those that Unicode adds.
olmo3:
  reasoning: "<think>${text}</think>"
  call: "${name}${arguments}"
  arguments: {like: keywords, nested: python-line}
  separator: "\n"
  calls: "<function_calls>${calls}</function_calls>"
  excludes: ["</function_calls>", "<think>", "</think>"]
  excludes_regex: ['[\x85\u2028\u2029]']
  names: *python-name
