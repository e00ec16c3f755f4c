import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Compiler } from "sgc/compiler";
import { z } from "zod";
import { checkout, compileNatively, smallTokenizer } from "./common.js";

const compiler = await Compiler.load(smallTokenizer);
const FORMATS = { json: undefined, gbnf: "gbnf", ebnf: "ebnf", lark: "lark" };

function takes(grammar, text) {
  const matcher = grammar.matcher();
  return matcher.acceptText(text) && matcher.isAccepting;
}

test("every ready-made grammar compiles to the native command's bytes", () => {
  const files = readdirSync(`${checkout}/grammars`).filter((it) => it.split(".").at(-1) in FORMATS);
  assert.ok(files.length >= 10);
  for (const file of files) {
    const path = `${checkout}/grammars/${file}`;
    const named = { name: file.replace(/\.\w+$/, ""), format: FORMATS[file.split(".").at(-1)] };
    for (const [options, ...flags] of [
      [{}],
      [{ thin: true, keyOrder: "any" }, "--thin", "--key-order=any"],
    ]) {
      const bytes = compiler.compileToBytes(readFileSync(path, "utf8"), { ...named, ...options });
      assert.ok(compileNatively(path, smallTokenizer, ...flags).equals(bytes), `${file} ${flags}`);
    }
  }
});

test("a Zod schema takes its input and gives its output", () => {
  const grammar = compiler.typed(
    z.object({
      size: z.enum(["s", "m"]).default("m"),
      on: z.iso.date().transform((day) => new Date(day)),
      counts: z.record(z.string(), z.int()).optional(),
    }),
  );
  assert.deepEqual(grammar.parse('{"on": "2030-01-02"}'), {
    size: "m",
    on: new Date("2030-01-02"),
  });
  assert.ok(takes(grammar, '{"on": "2030-01-02", "counts": {"a": 1}}'));
  assert.ok(!takes(grammar, '{"on": "2030-01-02", "other": 1}'));
  assert.deepEqual(grammar.parsePartial('{"size": "s", "on": "2030'), { size: "s" });
  assert.ok(takes(compiler.typed(z.looseObject({ a: z.int() })), '{"a": 1, "b": 2}'));
});

test("a JSON Schema that Zod has exported is read as it stands", () => {
  const exported = z.toJSONSchema(z.object({ a: z.int().default(1) }), { io: "output" });
  assert.ok(!takes(compiler.jsonSchema(exported), "{}"));
});

test("tools may have Zod schemas, and calls parse to a message", () => {
  const tools = [
    { name: "add", inputSchema: z.object({ a: z.int(), b: z.int() }) },
    { name: "now", inputSchema: { type: "object", properties: {} } },
  ];
  const grammar = compiler.tools(tools, { toolFormat: "pythonic" });
  assert.deepEqual(grammar.parse("[add(a=1, b=2), now()]").tool_calls, [
    { type: "function", function: { name: "add", arguments: { a: 1, b: 2 } } },
    { type: "function", function: { name: "now", arguments: {} } },
  ]);
  const one = compiler.tools(
    { tools },
    { toolFormat: "pythonic", toolChoice: "now", parallel: false },
  );
  const texts = ["[now()]", "[now(), now()]", "[add(a=1, b=2)]", "Hello."];
  assert.deepEqual(
    texts.map((text) => takes(one, text)),
    [true, false, false, false],
  );
});

test("what cannot be enforced is an error, or with `lenient` a warning", () => {
  const schema = { type: "string", pattern: "^(a+)\\1$" };
  assert.throws(() => compiler.jsonSchema(schema), { code: "compile", message: /backreference/ });
  const warnings = [];
  compiler.jsonSchema(schema, { lenient: true, onWarning: (text) => warnings.push(text) });
  assert.match(warnings.join(), /backreference/);
});

test("a source that JSON would change is refused", () => {
  for (const source of [
    { type: "string", pattern: /^a$/ },
    { const: Number.NaN },
    { properties: new Map([["a", false]]) },
    { items: z.date() },
    { items: z.string },
    Promise.resolve({ type: "integer" }),
    Buffer.from("{}"),
    { items: { "~standard": { validate() {} } } },
  ]) {
    assert.throws(() => compiler.jsonSchema(source), { code: "compile" });
  }
  assert.throws(() => compiler.tools(Promise.resolve([])), /"tools" is not JSON data, but Promise/);
  assert.throws(() => compiler.typed({ type: "integer" }), /expected a Standard Schema/);
});

test("a recursive Zod schema keeps its meaning inside another schema", () => {
  const Tree = z.object({
    get kids() {
      return z.array(Tree);
    },
  });
  const grammar = compiler.jsonSchema({ type: "array", prefixItems: [Tree], items: Tree });
  assert.ok(takes(grammar, '[{"kids": [{"kids": []}]}, {"kids": [{"kids": []}]}]'));
  assert.ok(!takes(grammar, '[{"kids": [[]]}]'));
  const turn = compiler.tools([{ name: "f", inputSchema: Tree }], { toolFormat: "pythonic" });
  assert.ok(takes(turn, "[f(kids=[{'kids': []}])]"));
});

test("a template for tools gives the format", async () => {
  cpSync(smallTokenizer, "model", { recursive: true });
  mkdirSync("model/additional_chat_templates", { recursive: true });
  const template = `{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}
    {%- for c in m.tool_calls %}<tool_call>\n{{ c.function | tojson }}\n</tool_call>{% endfor -%}
    <|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}`;
  writeFileSync("model/additional_chat_templates/tool_use.jinja", template);
  const turn = (await Compiler.load("model")).tools([{ name: "f", inputSchema: z.object({}) }]);
  const { tool_calls } = turn.parse('<tool_call>\n{"name": "f", "arguments": {}}\n</tool_call>');
  assert.equal(tool_calls[0].function.name, "f");
});

test("wrong options and files are named", async () => {
  assert.throws(() => compiler.jsonSchema({}, { keyOrdre: "any" }), /`key-ordre` is not an option/);
  assert.throws(() => compiler.compile("a", { format: "yacc" }), /yacc/);
  assert.throws(() => new Compiler({ "tokenizer.json": "{" }), { code: "tokenizer" });
  await assert.rejects(Compiler.load(checkout), { code: "io", message: /no tokenizer.json/ });
});

test("a compile that runs out of stack leaves the compiler working", () => {
  const $defs = {};
  for (let index = 0; index < 20_000; index++) {
    $defs[`d${index}`] = { allOf: [{ $ref: `#/$defs/d${index + 1}` }], minimum: index };
  }
  $defs.d20000 = { type: "integer" };
  assert.throws(() => compiler.jsonSchema({ $defs, $ref: "#/$defs/d0" }), { name: "SgcError" });
  assert.equal(compiler.compile("[ab]+", { format: "regex" }).parse("ab"), "ab");
});
