// Turns a compile's arguments into the text and the named options that the C API takes.

import { SgcError } from "./error.js";
import { isStandardSchema } from "./schema.js";

/** The options of every compile. Most mean what the command's flags of the same names do. */
export interface Options {
  /** The grammar's name in an artifact. */
  name?: string;
  /** Gets the text of any warnings. The default is `console.warn`. */
  onWarning?: (text: string) => void;
  whitespace?: "compact" | "spaced" | "flexible" | "any";
  closedObjects?: boolean;
  lenient?: boolean;
  leadingSpace?: boolean;
  denyFallback?: boolean;
  reasoningEnd?: string;
  keyOrder?: "declared" | "any";
  toolFormat?: string;
  reasoning?: "auto" | "off" | "optional" | "open";
  openObjects?: boolean;
  openapi?: boolean;
  maxNesting?: number;
  maxPatternStates?: number;
  maxSchemaSteps?: number;
  maxStates?: number;
  maxTableSteps?: number;
  maxSourceSize?: number;
}

export interface SourceOptions extends Options {
  /** One of the command's formats, such as "gbnf" or "regex". By default the text tells it. */
  format?: string;
}

export interface ToolOptions extends Options {
  /** "auto", "none", "required", a tool's name, or any provider's object. */
  toolChoice?: string | object;
  /** Whether a turn may have several calls, as it may by default. */
  parallel?: boolean;
}

/** @internal Pairs such as ["closed-objects", "true"]. The compiler refuses an unknown name. */
export function namedOptions(options: object): string[][] {
  return Object.entries(options)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([key, value]) => [key.replace(/[A-Z]/g, (it) => `-${it.toLowerCase()}`), String(value)]);
}

/** @internal Text as it is, or else JSON, in which any Standard Schema becomes a JSON Schema. */
export function textOf(source: unknown): string {
  if (typeof source === "string") return source;
  try {
    // It is indented so that an error shows one short line.
    return JSON.stringify(source, newReplacer(), 2);
  } catch (cause) {
    throw new SgcError("compile", `the source cannot be written as JSON: ${cause}`, { cause });
  }
}

function newReplacer() {
  let resources = 0;
  return function (this: Record<string, unknown>, key: string, value: unknown): unknown {
    // `value` has been through the object's own `toJSON`, which some schemas have.
    const original = this[key];
    if (!isStandardSchema(original)) {
      if (isData(original)) return value;
      throw new Error(`${key ? `"${key}"` : "it"} is not JSON data, but ${kindOf(original)}`);
    }
    const converter = original["~standard"].jsonSchema;
    if (!converter) throw new Error("this kind of schema does not give a JSON Schema");
    const schema = converter.input({ target: "draft-2020-12" }) as object;
    // Inside another schema, its references would start from that one's root unless it has an id.
    const needsId = key !== "" && JSON.stringify(schema).includes('"$ref"');
    return needsId ? { $id: `urn:sgc:schema:${++resources}`, ...schema } : schema;
  };
}

/** JSON would write anything else as `null` or `{}`, or drop it, and so change what a schema says. */
function isData(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  return ["Object", "Array", "String", "Boolean", "Null", "Undefined"].includes(kindOf(value));
}

function kindOf(value: unknown): string {
  if (typeof value === "number") return String(value);
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

const CHOICE_MODES = ["auto", "none", "required", "any"];

/** @internal The tools and the rules for calling them, as one request. */
export function toolRequest(tools: object, choice?: string | object, parallel?: boolean): object {
  const fields: Record<string, unknown> = {};
  if (typeof choice === "string" && !CHOICE_MODES.includes(choice)) {
    fields.tool_choice = { type: "function", function: { name: choice } };
  } else if (choice !== undefined) {
    fields.tool_choice = choice;
  }
  if (parallel !== undefined) fields.parallel_tool_calls = parallel;
  return kindOf(tools) === "Object" ? { ...tools, ...fields } : { tools, ...fields };
}
