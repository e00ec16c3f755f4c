// Times a step, which is a mask and then a token, in sgc and in XGrammar's npm package. Both take the
// same schema and tokens.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { AutoTokenizer } from "@huggingface/transformers";
import { Compiler } from "sgc/compiler";
import { checkout, isAllowed } from "./common.js";

// XGrammar's bundle expects these of CommonJS, and puts its exports in a global.
Object.assign(globalThis, {
  require: createRequire(import.meta.url),
  __filename: "/",
  __dirname: "/",
});
const bundle = await import("@mlc-ai/web-xgrammar");
const xgrammar = bundle.GrammarCompiler ? bundle : globalThis.xgrammar;

const ROUNDS = 5;
const model = process.env.SGC_MODEL;
const tokenizer = await AutoTokenizer.from_pretrained(model);
const schema = readFileSync(`${checkout}/bench/extraction/booking.schema.json`, "utf8");
const lines = readFileSync(`${checkout}/bench/extraction/texts.jsonl`, "utf8").trim().split("\n");
const texts = lines.map((line) => JSON.stringify(JSON.parse(line).fields, null, 1));
const outputs = texts.map((text) => tokenizer.encode(text, { add_special_tokens: false }));

async function sgcEngine() {
  const compiler = await Compiler.load(model);
  const mask = compiler.vocabulary.newBitmask();
  return {
    compile: () => compiler.jsonSchema(schema),
    matcher: (grammar) => grammar.matcher(),
    mask(matcher) {
      matcher.fillBitmask(mask);
      return mask;
    },
    free: (matcher) => matcher.free(),
  };
}

async function xgrammarEngine() {
  const { vocab } = JSON.parse(readFileSync(`${model}/tokenizer.json`, "utf8")).model;
  const tokens = Object.keys(vocab).sort((first, second) => vocab[first] - vocab[second]);
  const info = await xgrammar.TokenizerInfo.createTokenizerInfo(tokens, "byte_level", false);
  const compiler = await xgrammar.GrammarCompiler.createGrammarCompiler(info, false);
  return {
    compile: () => compiler.compileJSONSchema(schema),
    matcher: (grammar) => xgrammar.GrammarMatcher.createGrammarMatcher(grammar),
    mask: (matcher) => matcher.getNextTokenBitmask(),
    free: (matcher) => matcher.dispose(),
  };
}

/** One compile, and the microseconds of each step of every output. */
async function round(engine, times) {
  const started = performance.now();
  const grammar = await engine.compile();
  times.compile.push(performance.now() - started);
  for (const tokens of outputs) {
    const matcher = await engine.matcher(grammar);
    for (const token of tokens) {
      const before = performance.now();
      const filled = engine.mask(matcher);
      const mask = filled instanceof Promise ? await filled : filled;
      const isAccepted = matcher.acceptToken(token);
      times.step.push((performance.now() - before) * 1000);
      assert.ok(isAccepted && isAllowed(mask, token));
    }
    engine.free(matcher);
  }
}

const engines = { sgc: await sgcEngine(), XGrammar: await xgrammarEngine() };
const results = { sgc: { compile: [], step: [] }, XGrammar: { compile: [], step: [] } };
for (let index = 0; index < ROUNDS; index++) {
  for (const name in engines) await round(engines[name], results[name]);
}

const quantile = (times, share) =>
  times.toSorted((a, b) => a - b)[Math.floor(times.length * share)];
console.log(`${ROUNDS} rounds of ${outputs.flat().length} steps:\n`);
console.log(
  "| package | mean step, µs | median | p99 | median compile, ms |\n|---|--:|--:|--:|--:|",
);
for (const [name, { compile, step }] of Object.entries(results)) {
  const mean = step.reduce((sum, each) => sum + each) / step.length;
  const figures = [mean, quantile(step, 0.5), quantile(step, 0.99), quantile(compile, 0.5)];
  console.log(`| ${name} | ${figures.map((figure) => figure.toFixed(1)).join(" | ")} |`);
}
