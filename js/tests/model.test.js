import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { pipeline, TextStreamer } from "@huggingface/transformers";
import { Compiler } from "sgc/compiler";
import { logitsProcessor } from "sgc/transformers";
import { z } from "zod";
import { checkout, compileNatively, smallTokenizer } from "./common.js";

const model = process.env.SGC_MODEL;
const generator = await pipeline("text-generation", model, { dtype: "fp32" });
const compiler = await Compiler.load(model);
const Order = z.object({
  customer: z.string().max(40),
  product: z.enum(["notebooks", "pens", "ink"]),
  quantity: z.int().min(1).max(999),
});
const request = "Write this order as JSON: Maria Silva orders notebooks, 12 of them.";
const chat = [{ role: "user", content: request }];

test("a real vocabulary compiles to the native bytes", async () => {
  const path = `${checkout}/grammars/order.schema.json`;
  const fromHub = await Compiler.fromHub("HuggingFaceTB/SmolLM2-135M-Instruct");
  const bytes = fromHub.compileToBytes(readFileSync(path, "utf8"), { name: "order.schema" });
  assert.ok(compileNatively(path, model).equals(bytes));
});

test("the model fills a Zod schema, and a streamer sees the value grow", async (t) => {
  const processor = logitsProcessor(compiler.typed(Order), generator.tokenizer);
  const parts = [];
  const streamer = new TextStreamer(generator.tokenizer, {
    skip_prompt: true,
    callback_function: () => parts.push(processor.partial()),
  });
  const settings = { logits_processor: [processor], max_new_tokens: 100, streamer };
  const [{ generated_text }] = await generator(chat, settings);
  const text = generated_text.at(-1).content;
  t.diagnostic(text);
  assert.deepEqual(processor.result(), Order.parse(JSON.parse(text)));
  assert.deepEqual(parts.at(-1), processor.result());
  assert.ok(parts.some((part) => part?.customer && !part.quantity));
});

test("sampled outputs of a batch are valid within their budget", async () => {
  const processor = logitsProcessor(compiler.typed(Order), generator.tokenizer, { maxTokens: 30 });
  const sampling = { do_sample: true, temperature: 2, max_new_tokens: 30 };
  const outputs = await generator([chat, chat, chat], {
    logits_processor: [processor],
    ...sampling,
  });
  for (const [row, [{ generated_text }]] of outputs.entries()) {
    assert.deepEqual(processor.result(row), Order.parse(JSON.parse(generated_text.at(-1).content)));
  }
});

test("a grammar for another tokenizer is refused", async () => {
  const grammar = (await Compiler.load(smallTokenizer)).typed(Order);
  assert.throws(() => logitsProcessor(grammar, generator.tokenizer), { code: "wrong-vocabulary" });
});

test("the guide's examples run", () => {
  const page = readFileSync(`${checkout}/docs/javascript.md`, "utf8");
  const blocks = [...page.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);
  writeFileSync("guide.js", blocks.join("\n"));
  symlinkSync(model, "smollm2");
  const printed = execFileSync(process.execPath, ["guide.js"], { encoding: "utf8" });
  for (const [, expected] of page.matchAll(/^console.log.*\/\/ (.*)$/gm)) {
    assert.ok(printed.includes(expected), `${expected} is not in ${printed}`);
  }
});
