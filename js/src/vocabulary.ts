import { word } from "./native.js";
import { Owned, runtime } from "./runtime.js";

/** The tokens of the tokenizer that grammars were compiled for. */
export class Vocabulary extends Owned {
  /** The number of token ids. */
  readonly size: number;

  /** @internal */
  constructor(pointer: number) {
    super("vocabulary", pointer);
    this.size = runtime.get("sgc_vocabulary_size", pointer);
  }

  /** The bytes of a token, or the name of a special token. */
  token(token: number | bigint): Uint8Array {
    return runtime.bytes("sgc_vocabulary_token", this.pointer, word(token));
  }

  /** Whether a token adds its bytes to the text. Special and unused tokens do not. */
  isText(token: number | bigint): boolean {
    return runtime.get("sgc_vocabulary_is_text", this.pointer, word(token)) !== 0;
  }

  /** Whether a token ends an output. */
  isEnd(token: number | bigint): boolean {
    return runtime.get("sgc_vocabulary_is_end", this.pointer, word(token)) !== 0;
  }

  /** A mask with a bit for each token, for `Matcher.fillBitmask`. */
  newBitmask(): Uint32Array {
    return new Uint32Array(Math.ceil(this.size / 32));
  }
}
