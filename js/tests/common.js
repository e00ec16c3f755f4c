import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";

export const checkout = process.env.SGC_CHECKOUT;
export const smallTokenizer = `${checkout}/fixtures/tokenizers/byte-level`;

/** The bytes that the native command writes for a source. */
export function compileNatively(source, tokenizer, ...flags) {
  const out = `${mkdtempSync("native-")}/out.sgc`;
  const command = ["compile", source, "-t", tokenizer, "-o", out, "--no-cache", ...flags];
  execFileSync(process.env.SGC_COMMAND, command, { stdio: "pipe" });
  return readFileSync(out);
}

export function isAllowed(mask, token) {
  return (mask[token >> 5] >>> (token & 31)) % 2 === 1;
}

/** The tokens that spell a text one byte at a time. */
export function spell(vocabulary, text) {
  const ids = new Map();
  for (let token = 0; token < vocabulary.size; token++) {
    ids.set(Buffer.from(vocabulary.token(token)).toString("hex"), token);
  }
  return [...Buffer.from(text)].map((byte) => ids.get(Buffer.of(byte).toString("hex")));
}

export function endToken(vocabulary) {
  return [...Array(vocabulary.size).keys()].find((token) => vocabulary.isEnd(token));
}
