import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import * as sgc from "sgc";
import { z } from "zod";
import { checkout, compileNatively, endToken, isAllowed, smallTokenizer, spell } from "./common.js";
import { replayGolden } from "./golden.js";

const golden = `${checkout}/fixtures/golden/`;
const bytes = compileNatively(`${checkout}/grammars/order.schema.json`, smallTokenizer);
const order = sgc.Artifact.fromBytes(bytes).grammar();
const text = '{"customer": "Zoë", "product": "pens", "quantity": 12, "city": "Porto"}';

test("the golden masks and turns hold", async () => {
  const read = (url) => readFileSync(url, "utf8");
  const { masks, turns } = await replayGolden(sgc, pathToFileURL(golden), read);
  assert.ok(masks > 100 && turns > 3);
});

test("the runtime is under 150 KB gzipped", (t) => {
  const folder = "node_modules/sgc/dist";
  const names = readdirSync(folder).filter((name) =>
    /^(?!compiler|source|transformers|output).*\.(js|wasm)$/.test(name),
  );
  const sizes = names.map((name) => gzipSync(readFileSync(`${folder}/${name}`)).length);
  const size = sizes.reduce((sum, each) => sum + each);
  t.diagnostic(`${size} bytes`);
  assert.ok(size < 150_000);
});

test("a matcher rolls back, forks and looks ahead", () => {
  const matcher = order.matcher({ endTokens: [] });
  const tokens = spell(order.vocabulary, text);
  assert.equal(matcher.validateTokens([...tokens.slice(0, 5), tokens[0]]), 5);
  assert.equal(matcher.acceptText("["), false);
  assert.ok(matcher.acceptText('{"c'));
  assert.equal(Buffer.from(matcher.forcedBytes()).toString(), 'ustomer"');
  const fork = matcher.fork();
  matcher.rollback(1);
  assert.ok(tokens.every((token) => matcher.acceptToken(BigInt(token))));
  assert.deepEqual(
    [matcher.isAccepting, matcher.isFinished, fork.isAccepting],
    [true, false, false],
  );
  assert.ok(matcher.acceptToken(endToken(order.vocabulary)) && matcher.isFinished);
  matcher.reset();
  assert.equal(matcher.validateTokens(tokens), tokens.length);
});

test("an output ends within its budget, on the caller's end token", () => {
  const { vocabulary, minTokens } = order;
  const matcher = order.matcher({ maxTokens: minTokens + 3, endTokens: [endToken(vocabulary)] });
  const mask = vocabulary.newBitmask();
  let steps = 0;
  let wasNarrowed = false;
  for (; !matcher.isFinished; steps++) {
    matcher.fillBitmask(mask);
    wasNarrowed ||= matcher.budgetNarrowed;
    matcher.acceptToken([...Array(vocabulary.size).keys()].find((id) => isAllowed(mask, id)));
  }
  assert.ok(wasNarrowed && steps <= minTokens + 3);
  for (const maxTokens of [0, minTokens - 1]) {
    assert.throws(() => order.matcher({ maxTokens }), { code: "budget-too-small" });
  }
});

test("outputs parse whole, in part and through a schema", () => {
  assert.deepEqual(order.parse(text), JSON.parse(text));
  assert.equal(order.parsePartial(""), undefined);
  assert.deepEqual(order.parsePartial(text.slice(0, 16)), { customer: "Zo" });
  assert.throws(() => order.parse(text.slice(0, -1)), { code: "unfinished" });
  assert.throws(() => order.parse("[]"), { code: "refused" });

  const doubled = z.object({ quantity: z.int().transform((count) => count * 2) });
  assert.deepEqual(order.withSchema(doubled).parse(text), { quantity: 24 });
  const odd = z.object({ quantity: z.int().refine((count) => count % 2, "it is even") });
  const refusal = { code: "invalid-value", message: /\$\.quantity: it is even/ };
  assert.throws(() => order.withSchema(odd).parse(text), refusal);
  const slow = z.object({ city: z.string().refine(async () => true) });
  assert.throws(() => order.withSchema(slow).parse(text), /asynchronous/);
});

test("bad input gives an error with a code", async () => {
  const failsWith = (code, work) => assert.throws(work, { name: "SgcError", code });
  failsWith("bad-artifact", () => sgc.Artifact.fromBytes(bytes.subarray(0, 200)));
  failsWith("bad-artifact", () => sgc.Artifact.fromBytes(new ArrayBuffer(0)));
  failsWith("invalid-argument", () => sgc.Artifact.fromBytes("order.sgc"));
  failsWith("unknown-grammar", () => sgc.Artifact.fromBytes(bytes).grammar("other"));
  for (const token of [-1, 1.5, Number.NaN, undefined, "1", 2n ** 32n]) {
    failsWith("invalid-argument", () => order.matcher().acceptToken(token));
  }
  failsWith("invalid-argument", () => order.matcher().fillBitmask(new Uint32Array(1)));
  failsWith("invalid-argument", () => order.matcher().fillBitmask(new Uint8Array(1000)));
  failsWith("invalid-argument", () => order.matcher().rollback(1));
  failsWith("invalid-argument", () => order.parse("\ud800"));
  for (const options of [50, { max_tokens: 50 }, { endTokens: 2 }]) {
    failsWith("invalid-argument", () => order.matcher(options));
  }
  failsWith("invalid-argument", () => sgc.Artifact.fromBytes(bytes, { vocabulary: order }));
  await assert.rejects(sgc.Artifact.load("missing.sgc"), { code: "io" });

  const thin = await sgc.Artifact.load(`${golden}v1-thin.sgc`);
  failsWith("wrong-vocabulary", () => thin.grammar(thin.names[0]));
});

test("objects are freed in any order, and not used after that", () => {
  const artifact = sgc.Artifact.fromBytes(bytes);
  const grammar = artifact.grammar(artifact.names[0]);
  const matcher = grammar.matcher();
  for (const object of [artifact, grammar, grammar]) object.free();
  assert.ok(matcher.acceptText(text));
  assert.throws(() => grammar.matcher(), /the grammar has been freed/);
});
