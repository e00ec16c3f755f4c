import { SgcError } from "./error.js";
import { encode, word } from "./native.js";
import { Owned, runtime } from "./runtime.js";

/** How an output ends. */
export interface EndOptions {
  /**
   * Makes the text end within this many tokens, the end token included. To fit, numbers and choices
   * can change from what the model meant.
   */
  maxTokens?: number;
  /** The tokens that stop the model, if they are not the vocabulary's end tokens. */
  endTokens?: Iterable<number | bigint>;
}

/** @internal The C API takes 0 for no budget, so a budget of 0 is refused here. */
export function budget(maxTokens: number | undefined): number {
  if (maxTokens === 0) throw new SgcError("budget-too-small", "no output fits in 0 tokens");
  return word(maxTokens ?? 0);
}

/** @internal The options, checked. No end tokens stands for the vocabulary's own. */
export function readEndOptions(options: EndOptions = {}): CheckedEndOptions {
  const { maxTokens, endTokens = [], ...others } = Object(options);
  if (typeof options !== "object" || Object.keys(others).length > 0) {
    throw new SgcError("invalid-argument", "the options are { maxTokens, endTokens }");
  }
  if (typeof endTokens?.[Symbol.iterator] !== "function") {
    throw new SgcError("invalid-argument", "endTokens is a list of token ids");
  }
  return { maxTokens, endTokens: Uint32Array.from(endTokens, word) };
}

/** @internal */
export interface CheckedEndOptions {
  maxTokens: number | undefined;
  endTokens: Uint32Array;
}

/** The position of one output in a grammar. A call that fails leaves it as it was. */
export class Matcher extends Owned {
  /** @internal */
  constructor(pointer: number, options?: EndOptions) {
    super("matcher", pointer);
    const { maxTokens, endTokens } = readEndOptions(options);
    if (endTokens.length > 0) runtime.run("sgc_matcher_set_end_tokens", pointer, endTokens);
    if (maxTokens !== undefined) this.setTokenBudget(maxTokens);
  }

  /**
   * Writes which tokens may come next: bit `t % 32` of word `t >> 5` is 1 if token `t` may. End
   * tokens are allowed exactly when the text is complete.
   */
  fillBitmask(mask: Uint32Array | Int32Array): void {
    if (!(mask instanceof Uint32Array || mask instanceof Int32Array)) {
      throw new SgcError("invalid-argument", "a mask is a Uint32Array or an Int32Array");
    }
    runtime.run("sgc_matcher_fill_bitmask", this.pointer, mask);
  }

  /** Takes the next token, or gives false if the mask does not allow it. */
  acceptToken(token: number | bigint): boolean {
    return runtime.accepts("sgc_matcher_accept_token", this.pointer, word(token));
  }

  /** Takes text as one step, however it would be tokenized, or gives false. */
  acceptText(text: string | Uint8Array): boolean {
    const bytes = text instanceof Uint8Array ? text : encode(text);
    return runtime.accepts("sgc_matcher_accept_bytes", this.pointer, bytes);
  }

  /** How many of the tokens would be accepted in a row. The matcher does not move. */
  validateTokens(tokens: Iterable<number | bigint>): number {
    const ids = Uint32Array.from(tokens, word);
    return runtime.word("sgc_matcher_validate_tokens", this.pointer, ids);
  }

  /** The text that every way of going on begins with. It may end inside a character. */
  forcedBytes(): Uint8Array {
    return runtime.bytes("sgc_matcher_forced_bytes", this.pointer);
  }

  /** Undoes the last accepted tokens or texts. */
  rollback(steps: number): void {
    runtime.run("sgc_matcher_rollback", this.pointer, word(steps));
  }

  /** Goes back to the start of a text. The end tokens stay, and a token budget starts anew. */
  reset(): void {
    runtime.run("sgc_matcher_reset", this.pointer);
  }

  /** A matcher at the same position, which then moves on its own. */
  fork(): Matcher {
    return new Matcher(runtime.word("sgc_matcher_fork", this.pointer));
  }

  /** Makes the text end within this many more tokens. Undefined lifts the budget. */
  setTokenBudget(tokens: number | undefined): void {
    runtime.run("sgc_matcher_set_token_budget", this.pointer, budget(tokens));
  }

  /** Whether the text so far is complete. More may still be allowed. */
  get isAccepting(): boolean {
    return runtime.get("sgc_matcher_is_accepting", this.pointer) !== 0;
  }

  /** Whether an end token has been accepted. */
  get isFinished(): boolean {
    return runtime.get("sgc_matcher_is_finished", this.pointer) !== 0;
  }

  /** Whether the token budget took any token out of the last mask. */
  get budgetNarrowed(): boolean {
    return runtime.get("sgc_matcher_budget_narrowed", this.pointer) !== 0;
  }
}
