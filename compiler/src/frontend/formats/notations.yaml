# The built-in notations: how a model writes the values of its arguments. See docs/tool-formats.md.
#
# A name with an underscore, and `gemma`, is a style of XGrammar's structural tags. A style serves
# several models and supplies the whitespace around its members, so a tool format narrows it.
#
# The exclusions are the texts at which vLLM's parser for the model ends a value or a call. Its
# regular expressions count U+001C to U+001F and U+0085 as whitespace, which `\s` here does not.

json: {}

python:
  keys: python
  strings: python
  "true": ["True", "true"]
  "false": ["False", "false"]
  "null": ["None", "null"]

# Keyword arguments, as in f(a=1). vLLM reads no space before the equals sign. Python normalises
# the letters of an identifier, so a key keeps to those that stay as they are. vLLM has Python parse the
# call, so a key cannot be one of its keywords.
keywords:
  like: python
  object: "(${members})"
  member: "${key}=${value}"
  separator: ",${? }"
  spaces: false
  keys:
    form: "${text}"
    pattern: '[A-Za-z_][A-Za-z0-9_À-ÖØ-öø-ÿ]*'
    except: 'False|None|True|and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield'
  nested: python

# Python literals with no line feed between their parts.
python-line:
  like: python
  member: "${key}:${? }${value}"
  separator: ",${? }"
  spaces: false

# One tag for each argument, with a raw string or JSON inside. Parsers strip the whitespace around a
# key, and read the other characters that are left out here as markup.
tagged:
  object: "${space}${members}${space}"
  member: '<parameter name="${key}">${value}</parameter>'
  separator: "${space}"
  spaces: false
  keys: {form: "${text}", pattern: '[^\s\x00-\x1f\x85<>"&]+( [^\s\x00-\x1f\x85<>"&]+)*'}
  strings: "${text}"
  nested: json

# vLLM removes one line feed from each end of a value, if it is there. The four forms are the four
# cases, so every text has one reading. It takes Python's booleans, but `None` is no null to it.
qwen_xml:
  like: tagged
  member: "<parameter=${key}>${value}</parameter>"
  strings:
    - "\n${text}\n"
    - {form: "${text}", pattern: '([^\n]([\s\S]*[^\n])?)?'}
    - {form: "\n${text}", pattern: '([\s\S]*[^\n])?'}
    - {form: "${text}\n", pattern: '[^\n][\s\S]*'}
  around: {other: "${?\n}${value}${?\n}"}
  "true": ["true", "True"]
  "false": ["false", "False"]
  excludes: ["<function=", "</function>"]
  excludes_regex:
    - '<[\s\x1c-\x1f\x85]*/[\s\x1c-\x1f\x85]*parameter[\s\x1c-\x1f\x85]*>'
    - '<[\s\x1c-\x1f\x85]*parameter[\s\x1c-\x1f\x85]*='

glm_xml:
  like: tagged
  member: "<arg_key>${key}</arg_key>${space}<arg_value>${value}</arg_value>"
  excludes: ["</arg_value>", "</tool_call>"]

# Every tag holds the token ｜DSML｜, so one exclusion covers them all.
deepseek_xml:
  like: tagged
  member: '<｜DSML｜parameter name="${key}" string="${value}</｜DSML｜parameter>'
  strings: 'true">${text}'
  around: {other: 'false">${value}'}
  excludes: ["｜DSML｜"]

deepseek_v4_1_xml:
  like: deepseek_xml
  member: '<｜DSML｜ parameter name="${key}" string="${value}</｜DSML｜ parameter>'

minimax_xml:
  like: tagged
  excludes: ["</invoke>"]
  excludes_regex:
    - '<[\s\x1c-\x1f\x85]*/[\s\x1c-\x1f\x85]*parameter[\s\x1c-\x1f\x85]*>'
    - '<[\s\x1c-\x1f\x85]*parameter[\s\x1c-\x1f\x85]+name[\s\x1c-\x1f\x85]*='

# Tags nest, so strings are raw at every depth. A key with a slash could pass for a closing tag.
minimax_m3_xml:
  object: "${members}"
  member: "]<]minimax[>[<${key}>${value}]<]minimax[>[</${key}>"
  array: "${members}"
  item: "]<]minimax[>[<item>${value}]<]minimax[>[</item>"
  separator: ""
  spaces: false
  keys: {form: "${text}", pattern: '[^\s\x00-\x1f\x85<>/]+( [^\s\x00-\x1f\x85<>/]+)*'}
  strings: "${text}"
  excludes: ["]<]minimax[>["]

kimi_k3_xml:
  like: tagged
  member: '<|open|>argument key="${key}" type="${value}<|close|>argument<|sep|>'
  strings: 'string"<|sep|>${text}'
  around:
    number: 'number"<|sep|>${value}'
    boolean: 'boolean"<|sep|>${value}'
    "null": 'null"<|sep|>${value}'
    array: 'array"<|sep|>${value}'
    object: 'object"<|sep|>${value}'
  excludes: ["<|open|>", "<|close|>", "<|sep|>"]

# Tags nest, so strings are raw at every depth.
cohere_xml:
  object: "${space}${members}${space}"
  member: '<cofl:value name="${key}" type="${value}</cofl:value>'
  array: "${members}"
  item: '<cofl:value type="${value}</cofl:value>'
  separator: "${space}"
  spaces: false
  keys: {form: "${text}", pattern: '[^\x00-\x1f<>"&]+'}
  strings: 'raw">${text}'
  around:
    array: 'list">${value}'
    object: 'dict">${value}'
    other: 'json">${value}'
  excludes: ["<cofl:", "</cofl:"]

# Keys are bare. vLLM strips them, ends them at a colon, and counts the brackets in them to find the
# end of a nested value, so brackets must come in pairs.
gemma:
  object: "{${space}${members}${space}}"
  member: "${key}:${space}${value}"
  array: "[${space}${members}${space}]"
  separator: ",${space}"
  spaces: false
  keys:
    form: "${text}"
    pattern: '([^\s\x00-\x1f\x85:,<{}\[\]]|\[\w*\])+( [^\s\x00-\x1f\x85:,<{}\[\]]+)*'
  strings: '<|"|>${text}<|"|>'
  excludes: ["<tool_call|>"]

# Gemma's own templates write no whitespace.
gemma-compact:
  like: gemma
  object: "{${members}}"
  member: "${key}:${value}"
  array: "[${members}]"
  separator: ","

# MiniCPM's arrays and objects. vLLM reads one as JSON or else as Python, so the two sets of words
# cannot be mixed. They stand outside any CDATA section, where tags and entities are markup.
minicpm-literals:
  like: python
  "true": "True"
  "false": "False"
  "null": "None"
  excludes: ["<param", "</param>", "</function>", "<![CDATA["]
  excludes_regex: ['&(amp|lt|gt|quot|apos|#x?[0-9A-Fa-f]+);']
