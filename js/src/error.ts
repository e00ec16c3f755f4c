/** What kind of failure an `SgcError` is. Later releases may add codes. */
export type ErrorCode = (typeof STATUS_CODES)[number] | "invalid-value";

/** @internal The codes in the order of the C API's statuses, which start at 1. */
export function codeOf(status: number): ErrorCode {
  return STATUS_CODES[status - 1] ?? "internal";
}

const STATUS_CODES = [
  "invalid-argument",
  "io",
  "bad-artifact",
  "too-new",
  "unknown-grammar",
  "wrong-vocabulary",
  "refused",
  "budget-too-small",
  "unfinished",
  "overruled",
  "tokenizer",
  "compile",
  "internal",
] as const;

/** Every error of this package. Test its `code`, and show its `message`. */
export class SgcError extends Error {
  override readonly name = "SgcError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}
