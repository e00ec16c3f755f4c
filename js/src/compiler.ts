// The compiler. It is an entry of its own, since its WebAssembly is far larger than the runtime's.

import { Artifact } from "./artifact.js";
import { SgcError } from "./error.js";
import type { Grammar, Message } from "./grammar.js";
import { type Argument, decode, encode, loadModule, Native, Out } from "./native.js";
import { locate, readIfThere } from "./read.js";
import type { StandardSchema } from "./schema.js";
import {
  namedOptions,
  type Options,
  type SourceOptions,
  type ToolOptions,
  textOf,
  toolRequest,
} from "./source.js";
import type { Vocabulary } from "./vocabulary.js";

export type { Options, SourceOptions, ToolOptions };

const module = await loadModule(new URL("./compiler.wasm", import.meta.url));

/** The files of a model's folder that give its tokens, its end tokens and its tool format. */
const MODEL_FILES = [
  "tokenizer.json",
  "tokenizer_config.json",
  "generation_config.json",
  "config.json",
  "special_tokens_map.json",
  "added_tokens.json",
  "chat_template.jinja",
  "additional_chat_templates/tool_use.jinja",
];

/** A compiler in an instance of its own, which the garbage collector frees as a whole. */
interface Instance {
  native: Native;
  compiler: number;
  vocabulary: number;
}

/** Compiles grammars for one tokenizer. Making one takes longer than most compiles, so keep it. */
export class Compiler {
  /** The tokenizer's vocabulary, which a thin artifact is loaded with. */
  readonly vocabulary: Vocabulary;
  readonly #files: Argument[][];
  #instance: Instance | undefined;

  /** Takes the files of a model's folder by their names, such as "tokenizer.json". */
  constructor(files: Record<string, Uint8Array | string>) {
    this.#files = Object.entries(files).map(([name, content]) => [
      name,
      content instanceof Uint8Array ? content : encode(content),
    ]);
    const { native, vocabulary } = this.#start();
    const artifact = Artifact.fromBytes(native.bytes("sgc_artifact_write", vocabulary, [], 0));
    this.vocabulary = artifact.vocabulary;
    artifact.free();
  }

  /** Reads a model's folder, which has a `tokenizer.json`, from a URL or in Node from a path. */
  static async load(folder: string | URL, init?: RequestInit): Promise<Compiler> {
    const base = locate(folder);
    base.pathname = base.pathname.replace(/\/?$/, "/");
    const files: Record<string, Uint8Array> = {};
    const readFile = async (name: string) => {
      const bytes = await readIfThere(new URL(name, base), init);
      if (bytes) files[name] = bytes;
    };
    await Promise.all(MODEL_FILES.map(readFile));
    if (!files["tokenizer.json"]) throw new SgcError("io", `${base} has no tokenizer.json`);
    return new Compiler(files);
  }

  /** Downloads the tokenizer of a model on the Hugging Face hub. `init` can carry a token. */
  static fromHub(model: string, init?: RequestInit): Promise<Compiler> {
    const [id, revision = "main"] = model.split("@");
    const folder = `https://huggingface.co/${id}/resolve/${encodeURIComponent(revision)}/`;
    return Compiler.load(folder, init);
  }

  /**
   * A Zod schema, or any Standard Schema that gives a JSON Schema. The grammar's `parse` gives the
   * schema's type. An object has only its own keys, unless the schema says that it takes others.
   */
  typed<I, O>(schema: StandardSchema<I, O>, options?: Options): Grammar<O, I> {
    const closedObjects = options?.closedObjects ?? true;
    const untyped = this.jsonSchema(schema, { ...options, closedObjects });
    const grammar = untyped.withSchema(schema);
    untyped.free();
    return grammar;
  }

  /** A JSON Schema or a provider's request, as text or as data. */
  jsonSchema(schema: string | object | boolean, options?: Options): Grammar {
    return this.compile(textOf(schema), { ...options, format: "json-schema" });
  }

  /**
   * A model's whole turn, with calls in its own syntax. It takes any provider's or MCP's list of
   * tools, or a request that has one. A tool's parameters may be a Standard Schema.
   */
  tools(tools: object, { toolChoice, parallel, ...options }: ToolOptions = {}): Grammar<Message> {
    const request = toolRequest(tools, toolChoice, parallel);
    const toolFormat = options.toolFormat ?? "auto";
    return this.jsonSchema(request, { ...options, toolFormat }) as Grammar<Message>;
  }

  /** A source in any format. */
  compile(source: string | object, options?: SourceOptions): Grammar {
    const bytes = this.compileToBytes(source, { ...options, thin: true });
    const artifact = Artifact.fromBytes(bytes, { vocabulary: this.vocabulary });
    const grammar = artifact.grammar();
    artifact.free();
    return grammar;
  }

  /** The bytes of a `.sgc` file with this one grammar. A thin file leaves the vocabulary out. */
  compileToBytes(
    source: string | object,
    options?: SourceOptions & { thin?: boolean },
  ): Uint8Array {
    const { name = "grammar", format, thin, onWarning = console.warn, ...rest } = options ?? {};
    const given = [String(name), format ? String(format) : null, encode(textOf(source))];
    const { native, compiler, vocabulary } = this.#start();
    const [grammar, warnings] = [new Out(), new Out()];
    try {
      native.run("sgc_compiler_compile", compiler, ...given, namedOptions(rest), grammar, warnings);
    } catch (error) {
      // A call that was cut short has left the instance's memory in no known state.
      if (error instanceof SgcError && error.code === "internal") this.#instance = undefined;
      throw error;
    }
    const pointer = grammar.words[0] as number;
    const bytes = native.bytes("sgc_artifact_write", vocabulary, [[pointer]], thin ? 1 : 0);
    native.get("sgc_grammar_free", pointer);
    const warningText = decode(native.take(warnings)).trimEnd();
    if (warningText) onWarning(warningText);
    return bytes;
  }

  #start(): Instance {
    if (!this.#instance) {
      const native = new Native(new WebAssembly.Instance(module));
      const compiler = native.word("sgc_compiler_from_files", this.#files);
      const vocabulary = native.word("sgc_compiler_vocabulary", compiler);
      this.#instance = { native, compiler, vocabulary };
    }
    return this.#instance;
  }
}
