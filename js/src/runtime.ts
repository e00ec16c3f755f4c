// The one instance of the runtime, and the lifetime of the objects in its memory.

import { SgcError } from "./error.js";
import { loadModule, Native } from "./native.js";

const module = await loadModule(new URL("./runtime.wasm", import.meta.url));

/** @internal */
export const runtime = new Native(await WebAssembly.instantiate(module));

const unreachable = new FinalizationRegistry<() => void>((release) => release());

/** An object in WebAssembly's memory. The garbage collector frees it, unless `free` has. */
export class Owned {
  readonly #kind: string;
  #pointer: number;

  /** @internal */
  constructor(kind: "artifact" | "vocabulary" | "grammar" | "matcher" | "output", pointer: number) {
    this.#kind = kind;
    this.#pointer = pointer;
    unreachable.register(this, releaser(kind, pointer), this);
  }

  /** @internal */
  get pointer(): number {
    if (this.#pointer === 0) {
      throw new SgcError("invalid-argument", `the ${this.#kind} has been freed`);
    }
    return this.#pointer;
  }

  /** Frees it now. Objects that came from it keep working. */
  free(): void {
    unreachable.unregister(this);
    releaser(this.#kind, this.#pointer)();
    this.#pointer = 0;
  }
}

function releaser(kind: string, pointer: number): () => void {
  return () => runtime.get(`sgc_${kind}_free`, pointer);
}
