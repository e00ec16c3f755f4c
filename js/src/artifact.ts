import { SgcError } from "./error.js";
import { Grammar } from "./grammar.js";
import { decode } from "./native.js";
import { locate, read } from "./read.js";
import { Owned, runtime } from "./runtime.js";
import { Vocabulary } from "./vocabulary.js";

export interface ArtifactOptions {
  /** A thin artifact needs the vocabulary that it was compiled for. */
  vocabulary?: Vocabulary;
}

/** The contents of a `.sgc` file: named grammars and, unless it is thin, their vocabulary. */
export class Artifact extends Owned {
  #vocabulary: Vocabulary | undefined;

  private constructor(pointer: number) {
    super("artifact", pointer);
  }

  /** Reads a `.sgc` file from a URL, or in Node from a path. */
  static async load(place: string | URL, options?: ArtifactOptions): Promise<Artifact> {
    return Artifact.fromBytes(await read(locate(place)), options);
  }

  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: ArtifactOptions = {}): Artifact {
    const view = bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes;
    if (!(view instanceof Uint8Array)) {
      throw new SgcError("invalid-argument", "expected a Uint8Array or an ArrayBuffer");
    }
    if (options.vocabulary && !(options.vocabulary instanceof Vocabulary)) {
      throw new SgcError(
        "invalid-argument",
        "expected the `vocabulary` of an artifact or a compiler",
      );
    }
    const artifact = new Artifact(runtime.word("sgc_artifact_from_bytes", view));
    if (options.vocabulary) {
      runtime.run("sgc_artifact_set_vocabulary", artifact.pointer, options.vocabulary.pointer);
    }
    return artifact;
  }

  /** The grammars' names, sorted. */
  get names(): string[] {
    const length = runtime.get("sgc_artifact_grammar_count", this.pointer);
    return Array.from({ length }, (_, index) =>
      decode(runtime.bytes("sgc_artifact_grammar_name", this.pointer, index)),
    );
  }

  /** The vocabulary. It throws for a thin artifact that has not been given one. */
  get vocabulary(): Vocabulary {
    this.#vocabulary ??= new Vocabulary(runtime.word("sgc_artifact_vocabulary", this.pointer));
    return this.#vocabulary;
  }

  /** The grammar of this name. If the artifact has just one, the name may be left out. */
  grammar<Output = unknown>(name?: string): Grammar<Output> {
    const given = name === undefined ? null : String(name);
    return new Grammar(runtime.word("sgc_artifact_grammar", this.pointer, given));
  }
}
