import { SgcError } from "./error.js";
import { type EndOptions, Matcher } from "./matcher.js";
import { decode, encode } from "./native.js";
import { Owned, runtime } from "./runtime.js";
import { type StandardSchema, type Unfinished, validate } from "./schema.js";
import { Vocabulary } from "./vocabulary.js";

/** What a turn in a tool format parses to. Chat templates take it as it is. */
export interface Message {
  role: "assistant";
  content: string;
  reasoning_content?: string;
  tool_calls?: ToolCall[];
}

export interface ToolCall {
  id?: string;
  type: "function";
  function: { name: string; arguments: Record<string, unknown> };
}

/** A compiled grammar. The model writes an `Input`, and `parse` gives an `Output`. */
export class Grammar<Output = unknown, Input = Output> extends Owned {
  readonly #schema: StandardSchema | undefined;
  #vocabulary: Vocabulary | undefined;

  /** @internal */
  constructor(pointer: number, schema?: StandardSchema) {
    super("grammar", pointer);
    this.#schema = schema;
  }

  /** The vocabulary that it was compiled for. */
  get vocabulary(): Vocabulary {
    this.#vocabulary ??= new Vocabulary(runtime.word("sgc_grammar_vocabulary", this.pointer));
    return this.#vocabulary;
  }

  /** The smallest token budget in which an output can be finished, the end token included. */
  get minTokens(): number {
    return runtime.get("sgc_grammar_min_tokens", this.pointer) >>> 0;
  }

  /** A matcher at the start of a text. */
  matcher(options?: EndOptions): Matcher {
    return new Matcher(runtime.word("sgc_matcher_new", this.pointer), options);
  }

  /** The same grammar, with results that pass through the schema and have its type. */
  withSchema<I, O>(schema: StandardSchema<I, O>): Grammar<O, I> {
    if (typeof schema?.["~standard"]?.validate !== "function") {
      throw new SgcError("invalid-argument", "expected a Standard Schema, such as one of Zod's");
    }
    return new Grammar(runtime.word("sgc_grammar_copy", this.pointer), schema);
  }

  /**
   * What a finished output says: its value, a `Message` with its tool calls, or else the text. The
   * text must show special tokens by their names.
   */
  parse(text: string): Output {
    return this.valueOfJson(runtime.bytes("sgc_grammar_parse", this.pointer, encode(text)));
  }

  /**
   * The value that the start of a JSON output has settled, if there is any yet. A number or a listed
   * string appears only once it is whole, so whatever is shown stays.
   */
  parsePartial(text: string): Unfinished<Input> | undefined {
    const json = runtime.bytes("sgc_grammar_parse_partial", this.pointer, encode(text));
    return json.length > 0 ? JSON.parse(decode(json)) : undefined;
  }

  /** @internal */
  valueOfJson(json: Uint8Array): Output {
    const value = JSON.parse(decode(json));
    return this.#schema ? (validate(this.#schema, value) as Output) : value;
  }
}
