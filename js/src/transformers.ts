// Constrained decoding in the `generate` of transformers.js. Nothing here imports that package.

import { SgcError } from "./error.js";
import type { Grammar } from "./grammar.js";
import { type EndOptions, readEndOptions } from "./matcher.js";
import { decode } from "./native.js";
import { Output } from "./output.js";
import type { Unfinished } from "./schema.js";
import type { Vocabulary } from "./vocabulary.js";

/** What sgc uses of a transformers.js tokenizer. */
export interface Tokenizer {
  decode(ids: number[], options: { clean_up_tokenization_spaces: boolean }): string;
}

/** What sgc uses of a transformers.js tensor. */
interface Logits {
  dims: number[];
  data: unknown;
}

/** Goes in `logits_processor`. Its methods tell of one row of the latest call of `generate`. */
export interface LogitsProcessor<Output, Input = Output> {
  <Tensor extends Logits>(inputIds: bigint[][], logits: Tensor): Tensor;
  /** The same function, under the name that the types of transformers.js ask for. */
  _call(inputIds: bigint[][], logits: Logits): void;
  /** The value of the output. It throws if the output was cut off, or is an overruled turn. */
  result(row?: number): Output;
  /** The value that a JSON output has settled so far. A streamer with `skip_prompt` can call it. */
  partial(row?: number): Unfinished<Input> | undefined;
  /** The text so far, with special tokens by their names and without the end token. */
  text(row?: number): string;
  /** The byte of the text from which `maxTokens` has overruled the model, if it has. */
  overruledAt(row?: number): number | undefined;
}

/**
 * Makes every output of `generate` follow a grammar. It serves any number of calls, one at a time.
 * It throws if the grammar was compiled for another tokenizer.
 */
export function logitsProcessor<O, I>(
  grammar: Grammar<O, I>,
  tokenizer: Tokenizer,
  options?: EndOptions,
): LogitsProcessor<O, I> {
  checkTokenizer(grammar.vocabulary, tokenizer);
  const checked = readEndOptions(options);
  const newOutput = () => new Output(grammar, checked);
  // A budget that is too small fails now, and not inside `generate`.
  newOutput().free();
  let generation = new Generation([], newOutput);
  const calls = new WeakSet<bigint[][]>();

  const processor = <Tensor extends Logits>(inputIds: bigint[][], logits: Tensor): Tensor => {
    if (!generation.follow(inputIds)) {
      if (calls.has(inputIds)) {
        const message = "calls of `generate` that overlap each need their own processor";
        throw new SgcError("invalid-argument", message);
      }
      calls.add(inputIds);
      generation.free();
      generation = new Generation(inputIds, newOutput);
    }
    generation.mask(logits);
    return logits;
  };
  return Object.assign(processor, {
    _call: processor,
    result: (row = 0) => grammar.valueOfJson(generation.output(row).json()),
    partial: (row = 0) =>
      generation.isEmpty ? undefined : grammar.parsePartial(generation.output(row).text()),
    text: (row = 0) => generation.output(row).text(),
    overruledAt: (row = 0) => generation.output(row).overruledAt,
  });
}

interface Row {
  /** The prompt, and the tokens that the output has taken. */
  seen: bigint[];
  output: Output;
}

/** One call of `generate`. */
class Generation {
  readonly #rows: Row[];
  /** `generate` appends to these lists, which is the only way to learn of its last token. */
  #inputIds: bigint[][];

  constructor(prompts: bigint[][], newOutput: () => Output) {
    this.#inputIds = prompts;
    this.#rows = prompts.map((prompt) => ({ seen: [...prompt], output: newOutput() }));
  }

  get isEmpty(): boolean {
    return this.#rows.length === 0;
  }

  /** Takes the next step's tokens, or gives false if they are the prompts of another call. */
  follow(inputIds: bigint[][]): boolean {
    const continues = ({ seen }: Row, index: number) => {
      const ids = inputIds[index] ?? [];
      return ids.length <= seen.length + 1 && seen.every((token, at) => token === ids[at]);
    };
    if (inputIds.length !== this.#rows.length || !this.#rows.every(continues)) return false;
    const isSameCall = inputIds === this.#inputIds;
    this.#inputIds = inputIds;
    return isSameCall || this.#rows.some((_, row) => !this.output(row).hasEnded);
  }

  /** The row's output, once it has taken every token that has been chosen. */
  output(row: number): Output {
    const { seen, output } = this.#rows[row] ?? {};
    if (!seen || !output) {
      throw new SgcError("invalid-argument", `the processor has not been called for a row ${row}`);
    }
    for (const token of this.#inputIds[row]?.slice(seen.length) ?? []) {
      output.accept(token);
      seen.push(token);
    }
    return output;
  }

  mask({ dims, data }: Logits): void {
    const width = dims.at(-1) ?? 0;
    if (!(data instanceof Float32Array) || data.length !== width * this.#rows.length) {
      throw new SgcError("invalid-argument", "expected one row of float32 logits for each output");
    }
    for (let row = 0; row < this.#rows.length; row++) {
      this.output(row).mask(data.subarray(row * width, (row + 1) * width));
    }
  }

  free(): void {
    for (const { output } of this.#rows) output.free();
  }
}

/** This many tokens are compared at each end of a vocabulary, and as many spread over the rest. */
const COMPARED_TOKENS = 512;

/** A vocabulary usually has its single bytes first, and its added tokens first or last. */
function checkTokenizer(vocabulary: Vocabulary, tokenizer: Tokenizer): void {
  if (typeof tokenizer?.decode !== "function") {
    throw new SgcError("invalid-argument", "the second argument is the model's tokenizer");
  }
  const { size } = vocabulary;
  const stride = Math.ceil(size / COMPARED_TOKENS);
  for (let token = 0; token < size; token++) {
    const isNearAnEnd = Math.min(token, size - 1 - token) < COMPARED_TOKENS;
    if (!isNearAnEnd && token % stride !== 0 && vocabulary.isText(token)) continue;
    const expected = decode(vocabulary.token(token)).trim();
    // Decoders differ on spaces and on parts of characters.
    if (!/^[^\s\ufffd]+$/.test(expected)) continue;
    const found = tokenizer.decode([token], { clean_up_tokenization_spaces: false }).trim();
    if (found !== expected) {
      const difference = `its token ${token} is "${expected}", but the model's is "${found}"`;
      const message = `the grammar was compiled for another tokenizer: ${difference}`;
      throw new SgcError("wrong-vocabulary", message);
    }
  }
}
