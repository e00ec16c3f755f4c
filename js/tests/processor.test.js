// Drives the processor as `generate` does, with a model that wants to write a given text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Compiler } from "sgc/compiler";
import { logitsProcessor } from "sgc/transformers";
import { z } from "zod";
import { endToken, smallTokenizer, spell } from "./common.js";

const compiler = await Compiler.load(smallTokenizer);
const { vocabulary } = compiler;
const end = endToken(vocabulary);
const tokenizer = { decode: ([token]) => Buffer.from(vocabulary.token(token)).toString() };
const grammar = compiler.typed(z.object({ n: z.int() }));

function generate(processor, texts, { limit = 100, prompt = [1n, 2n], copies = false } = {}) {
  const wanted = texts.map((text) => [...spell(vocabulary, text), end]);
  const rows = texts.map(() => [...prompt]);
  // A model's output layer is often wider than its vocabulary.
  const width = vocabulary.size + 7;
  for (let step = 0; step < limit && !rows.every((row) => row.at(-1) === BigInt(end)); step++) {
    const data = new Float32Array(rows.length * width);
    for (const row of rows.keys()) data[row * width + (wanted[row][step] ?? 0)] = 20;
    processor(copies ? structuredClone(rows) : rows, { dims: [rows.length, width], data });
    for (const [index, row] of rows.entries()) {
      const logits = data.subarray(index * width, (index + 1) * width);
      row.push(BigInt(logits.indexOf(Math.max(...logits))));
    }
  }
  return rows;
}

test("each row of each call follows the grammar by itself", () => {
  const processor = logitsProcessor(grammar, tokenizer);
  const [first] = generate(processor, ['{"n": 1}', '{"n": 123456}']);
  assert.deepEqual([processor.result(), processor.result(1)], [{ n: 1 }, { n: 123456 }]);
  generate(processor, ['{"n": 2}']);
  assert.equal(processor.text(), '{"n": 2}');
  generate(processor, ['{"n": 3}'], { prompt: [...first, 5n] });
  assert.deepEqual(processor.result(), { n: 3 });
  assert.throws(() => processor.result(1), { code: "invalid-argument" });
});

test("a host that copies its tokens for each step is constrained too", () => {
  const [row] = generate(logitsProcessor(grammar, tokenizer), ['{"x": 7}'], { copies: true });
  assert.equal(
    row
      .map((token) => tokenizer.decode([token]))
      .slice(2, -1)
      .join(""),
    '{"n": 7}',
  );
});

test("an output that was cut off has only a partial result", () => {
  const processor = logitsProcessor(grammar, tokenizer);
  generate(processor, ['{"n": 123456}'], { limit: 8 });
  assert.throws(() => processor.result(), { code: "unfinished" });
  assert.deepEqual(processor.partial(), {});
});

test("a budget that changes a value says so, and fails a turn", () => {
  const processor = logitsProcessor(grammar, tokenizer, { maxTokens: 10 });
  generate(processor, ['{"n": 123456}', '{"n":1}']);
  assert.deepEqual(processor.result(), { n: 12 });
  assert.deepEqual([processor.overruledAt(), processor.overruledAt(1)], [8, undefined]);

  const tools = [{ name: "f", inputSchema: z.object({ n: z.int() }) }];
  const turn = compiler.tools(tools, { toolFormat: "pythonic", toolChoice: "required" });
  const calls = logitsProcessor(turn, tokenizer, { maxTokens: 12 });
  generate(calls, ["[f(n=123456789)]"]);
  assert.throws(() => calls.result(), { code: "overruled" });
});

test("another tokenizer is refused, even if one token differs", () => {
  for (const changed of [end, ...spell(vocabulary, "{")]) {
    const other = { decode: ([token]) => (token === changed ? "x" : tokenizer.decode([token])) };
    assert.throws(() => logitsProcessor(grammar, other), { code: "wrong-vocabulary" });
  }
  assert.throws(() => logitsProcessor(grammar, { maxTokens: 5 }), { code: "invalid-argument" });
});

test("calls that overlap, and logits with no allowed token, are errors", () => {
  const processor = logitsProcessor(grammar, tokenizer);
  assert.equal(processor.partial(), undefined);
  const step = (rows, width) =>
    processor(rows, { dims: [1, width], data: new Float32Array(width) });
  const first = [[1n]];
  step(first, vocabulary.size);
  step([[2n]], vocabulary.size);
  first[0].push(...spell(vocabulary, "{").map(BigInt));
  assert.throws(() => step(first, vocabulary.size), /overlap/);
  assert.throws(() => step([[3n]], 20), /none of the 20 logits/);
});
