import type { Grammar } from "./grammar.js";
import { budget, type CheckedEndOptions } from "./matcher.js";
import { decode, word } from "./native.js";
import { Owned, runtime } from "./runtime.js";

/** @internal One output that is being written: the C API's `sgc_output`. */
export class Output extends Owned {
  constructor(grammar: Grammar<unknown, unknown>, { maxTokens, endTokens }: CheckedEndOptions) {
    super("output", runtime.word("sgc_output_new", grammar.pointer, budget(maxTokens), endTokens));
  }

  mask(logits: Float32Array): void {
    runtime.run("sgc_output_mask_logits", this.pointer, logits);
  }

  /** A token that is refused ends the output, and `json` then says so. */
  accept(token: bigint): void {
    runtime.accepts("sgc_output_accept", this.pointer, word(token));
  }

  get hasEnded(): boolean {
    return runtime.get("sgc_output_has_ended", this.pointer) !== 0;
  }

  get overruledAt(): number | undefined {
    const offset = runtime.get("sgc_output_overruled_at", this.pointer);
    return offset < 0 ? undefined : offset;
  }

  text(): string {
    return decode(runtime.bytes("sgc_output_text", this.pointer));
  }

  json(): Uint8Array {
    return runtime.bytes("sgc_output_parse", this.pointer);
  }
}
