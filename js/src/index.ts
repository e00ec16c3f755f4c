// The runtime: it loads artifacts, gives masks and parses outputs.

export { Artifact, type ArtifactOptions } from "./artifact.js";
export { type ErrorCode, SgcError } from "./error.js";
export type { Grammar, Message, ToolCall } from "./grammar.js";
export type { EndOptions, Matcher } from "./matcher.js";
export type { StandardSchema, Unfinished } from "./schema.js";
export type { Vocabulary } from "./vocabulary.js";
