// Calls sgc's C API (capi/include/sgc.h) in a WebAssembly instance.

import { codeOf, SgcError } from "./error.js";
import { read } from "./read.js";

/** A parameter `out`. Two words hold the largest result, an `sgc_bytes`. */
export class Out {
  readonly words = new Uint32Array(2);
}

/**
 * A string is passed as a C string, and null as NULL. A typed array is passed as a pointer and a
 * length, and a list of lists as a pointer to structs and their count.
 */
export type Argument = number | string | null | Out | TypedArray | Argument[][];
type TypedArray = Uint8Array | Uint32Array | Int32Array | Float32Array;

/** A copy of an array in the instance's memory. */
interface Loan {
  array: TypedArray;
  pointer: number;
  words: number;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function encode(text: string): Uint8Array {
  if (typeof text !== "string" || !text.isWellFormed()) {
    throw new SgcError("invalid-argument", "expected a string with no lone surrogate");
  }
  return encoder.encode(text);
}

export function decode(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** The number itself. WebAssembly would turn a wrong one into another in silence. */
export function word(value: number | bigint): number {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (number !== number >>> 0) {
    throw new SgcError("invalid-argument", `${value} is not a whole number from 0 to 2^32 - 1`);
  }
  return number;
}

export async function loadModule(url: URL): Promise<WebAssembly.Module> {
  return WebAssembly.compile((await read(url)) as BufferSource);
}

export class Native {
  readonly #functions: Record<string, (...words: number[]) => number>;
  readonly #memory: WebAssembly.Memory;

  constructor({ exports }: WebAssembly.Instance) {
    this.#functions = exports as Record<string, (...words: number[]) => number>;
    this.#memory = exports.memory as WebAssembly.Memory;
  }

  /** Calls a function that takes and gives plain numbers. */
  get(name: string, ...words: number[]): number {
    try {
      return (this.#functions[name] as (...words: number[]) => number)(...words);
    } catch (cause) {
      const message = `sgc ran out of stack or memory, or has a fault: ${cause}`;
      throw new SgcError("internal", message, { cause });
    }
  }

  /** Calls a function that gives a status. Arrays of words get what it has written to them. */
  run(name: string, ...given: Argument[]): void {
    this.#check(this.#status(name, given));
  }

  /** As `run`, but it gives false where the grammar refuses. */
  accepts(name: string, ...given: Argument[]): boolean {
    const status = this.#status(name, given);
    if (status !== 0 && codeOf(status) === "refused") return false;
    this.#check(status);
    return true;
  }

  /** Calls a function whose last parameter gives a pointer or a count. */
  word(name: string, ...given: Argument[]): number {
    const out = new Out();
    this.run(name, ...given, out);
    return out.words[0] as number;
  }

  /** Calls a function whose last parameter gives bytes. */
  bytes(name: string, ...given: Argument[]): Uint8Array {
    const out = new Out();
    this.run(name, ...given, out);
    return this.take(out);
  }

  /** Copies the bytes that a function has given, and frees them. */
  take(out: Out): Uint8Array {
    const [pointer = 0, length = 0] = out.words;
    const bytes = this.#view(pointer, length).slice();
    this.#status("sgc_bytes_free", [out]);
    return bytes;
  }

  #check(status: number): void {
    if (status === 0) return;
    const start = this.get("sgc_error_message") >>> 0;
    const memory = new Uint8Array(this.#memory.buffer);
    throw new SgcError(codeOf(status), decode(memory.subarray(start, memory.indexOf(0, start))));
  }

  #status(name: string, given: Argument[]): number {
    const loans: Loan[] = [];
    try {
      const status = this.get(name, ...this.#place(given, loans));
      for (const { array, pointer } of loans) {
        if (array.BYTES_PER_ELEMENT > 1) bytesOf(array).set(this.#view(pointer, array.byteLength));
      }
      return status;
    } finally {
      for (const { pointer, words } of loans) this.get("sgc_words_free", pointer, words);
    }
  }

  /** The words that stand for these arguments. */
  #place(given: Argument[], loans: Loan[]): number[] {
    const words: number[] = [];
    for (const argument of given) {
      if (argument === null || typeof argument === "number") {
        words.push(argument ?? 0);
      } else if (typeof argument === "string") {
        if (argument.includes("\0")) {
          throw new SgcError("invalid-argument", `${JSON.stringify(argument)} holds a NUL`);
        }
        words.push(this.#lend(encode(`${argument}\0`), loans));
      } else if (argument instanceof Out) {
        words.push(this.#lend(argument.words, loans));
      } else if (Array.isArray(argument)) {
        const fields = Uint32Array.from(this.#place(argument.flat(), loans));
        words.push(this.#lend(fields, loans), argument.length);
      } else {
        words.push(this.#lend(argument, loans), argument.length);
      }
    }
    return words;
  }

  #lend(array: TypedArray, loans: Loan[]): number {
    const words = Math.ceil(array.byteLength / 4);
    const pointer = this.get("sgc_words_new", words) >>> 0;
    loans.push({ array, pointer, words });
    this.#view(pointer, array.byteLength).set(bytesOf(array));
    return pointer;
  }

  /** The view is good only until the next call, which may grow the memory. */
  #view(pointer: number, length: number): Uint8Array {
    return new Uint8Array(this.#memory.buffer, pointer, length);
  }
}

function bytesOf(array: TypedArray): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}
