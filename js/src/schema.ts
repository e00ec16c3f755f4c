// The parts of Standard Schema (standardschema.dev) that sgc uses. Zod, ArkType and Valibot follow it.

import { SgcError } from "./error.js";

/** A schema that checks an `Input` and turns it into an `Output`. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
    readonly jsonSchema?: { readonly input: (options: { target: "draft-2020-12" }) => unknown };
  };
}

type Verdict<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** A value of which any key may be missing still, at any depth, and any free text cut short. */
export type Unfinished<T> = T extends readonly (infer Item)[]
  ? Unfinished<Item>[]
  : T extends object
    ? { [Key in keyof T]?: Unfinished<T[Key]> }
    : T;

/** @internal */
export function isStandardSchema(value: unknown): value is StandardSchema {
  if (Object(value) !== value || !("~standard" in (value as object))) return false;
  // Zod hides the same property on the plain JSON Schema that it exports.
  const isPlain = Object.getPrototypeOf(value) === Object.prototype;
  return !isPlain || Object.keys(value as object).includes("~standard");
}

/** @internal The schema's own value for `input`, with its defaults and transforms applied. */
export function validate(schema: StandardSchema, input: unknown): unknown {
  const verdict = schema["~standard"].validate(input);
  if (verdict instanceof Promise) {
    verdict.catch(() => {});
    const message = "the schema's checks are asynchronous or have thrown, so run them yourself";
    throw new SgcError("invalid-value", message);
  }
  if (!verdict.issues) return verdict.value;
  const message = `the schema refuses the output: ${verdict.issues.map(describe).join("; ")}`;
  throw new SgcError("invalid-value", message, { cause: verdict.issues });
}

function describe({ message, path = [] }: Issue): string {
  const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
  return `${["$", ...keys].join(".")}: ${message}`;
}
