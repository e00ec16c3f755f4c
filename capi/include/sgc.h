// sgc: constrained decoding from grammars that are compiled ahead of time.
// This file is generated from the crate sgc-capi. Do not edit it.
//
// Errors. A function that can fail returns an sgc_status. After any but SGC_OK,
// sgc_error_message() says why, and the function has not written to its `out`. No function aborts
// or unwinds, unless memory runs out.
//
// Ownership. You own each object that a function gives through `out`, and free it once with its
// own _free function, which also takes NULL. Objects do not borrow from each other, so you may
// free them in any order. No function keeps a pointer that you pass to it.
//
// Pointers. NULL for an object or an `out` is SGC_INVALID_ARGUMENT; a function with no status
// returns 0 or false for it. A pointer with a length must point to that many items, and may be
// NULL if the length is 0. A `const char *` with no length ends with NUL. All text is UTF-8.
//
// Threads. Any number of threads may use an object at once through const pointers, so share
// artifacts, vocabularies, grammars and compilers freely. A function that takes a pointer without
// const needs the object to itself, so use a matcher or an output from one thread at a time.

#ifndef SGC_H
#define SGC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What came of a call. Later releases may add values, so treat an unknown one as a failure.
typedef enum sgc_status {
  SGC_OK = 0,
  // An argument is NULL, out of range or not UTF-8.
  SGC_INVALID_ARGUMENT = 1,
  // A file could not be read.
  SGC_IO = 2,
  // The bytes are not an artifact, or it is damaged.
  SGC_BAD_ARTIFACT = 3,
  // The artifact needs a later version of the library.
  SGC_TOO_NEW = 4,
  // The artifact has no grammar of that name.
  SGC_UNKNOWN_GRAMMAR = 5,
  // The artifact is for another vocabulary, or is thin and has not been given one.
  SGC_WRONG_VOCABULARY = 6,
  // The grammar does not allow the token or the text.
  SGC_REFUSED = 7,
  // No valid text fits in the token budget.
  SGC_BUDGET_TOO_SMALL = 8,
  // The output was cut off.
  SGC_UNFINISHED = 9,
  // The token budget has changed a turn, so its tool calls may not be what the model meant.
  SGC_OVERRULED = 10,
  // The tokenizer's files could not be understood.
  SGC_TOKENIZER = 11,
  // The source does not compile.
  SGC_COMPILE = 12,
  // A fault in sgc. Free the objects that the call was given without const.
  SGC_INTERNAL = 13,
} sgc_status;

// The contents of a .sgc file: named grammars and, unless it is thin, their vocabulary.
typedef struct sgc_artifact sgc_artifact;

#if defined(SGC_COMPILER)
// Compiles sources for one tokenizer. Making one takes longer than most compiles, so keep it.
typedef struct sgc_compiler sgc_compiler;
#endif

// A compiled grammar.
typedef struct sgc_grammar sgc_grammar;

// The position of one output in a grammar. A call that fails leaves it as it was.
typedef struct sgc_matcher sgc_matcher;

// One output that is being written. It is a matcher that also masks logits, keeps the text, and
// notes when the token budget overrules the model.
typedef struct sgc_output sgc_output;

// The tokens of the tokenizer that grammars were compiled for.
typedef struct sgc_vocabulary sgc_vocabulary;

// Bytes that you own. A NUL follows them, so text can be used as a C string.
typedef struct sgc_bytes {
  char *data;
  size_t length;
} sgc_bytes;

#if defined(SGC_COMPILER)
// One of a tokenizer's files, such as "tokenizer.json".
typedef struct sgc_file {
  const char *name;
  const char *bytes;
  size_t length;
} sgc_file;
#endif

#if defined(SGC_COMPILER)
// A compile option, named as the command's flag is, such as {"whitespace", "compact"}. A flag with
// no value takes "true" or "false".
typedef struct sgc_option {
  const char *name;
  const char *value;
} sgc_option;
#endif

// A token with its logit. It has the layout of llama.cpp's llama_token_data.
typedef struct sgc_candidate {
  int32_t token;
  float logit;
  // sgc neither reads nor writes it.
  float probability;
} sgc_candidate;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.1.0".
const char *sgc_version(void);

// Frees bytes that a function gave, and sets `data` to NULL. Their `length` must be unchanged.
void sgc_bytes_free(struct sgc_bytes *bytes);

// Reads a .sgc file.
enum sgc_status sgc_artifact_open(const char *path, struct sgc_artifact **out);

// Reads a copy of a .sgc file's bytes.
enum sgc_status sgc_artifact_from_bytes(const char *bytes,
                                        size_t length,
                                        struct sgc_artifact **out);

// Gives a thin artifact its vocabulary, which must be the one that it was compiled for.
enum sgc_status sgc_artifact_set_vocabulary(struct sgc_artifact *artifact,
                                            const struct sgc_vocabulary *vocabulary);

// The artifact's vocabulary. A thin artifact has none until it is given one.
enum sgc_status sgc_artifact_vocabulary(const struct sgc_artifact *artifact,
                                        struct sgc_vocabulary **out);

// The number of grammars.
size_t sgc_artifact_grammar_count(const struct sgc_artifact *artifact);

// The name of a grammar. The names are sorted.
enum sgc_status sgc_artifact_grammar_name(const struct sgc_artifact *artifact,
                                          size_t index,
                                          struct sgc_bytes *out);

// The grammar of this name. If the artifact has just one, `name` may be NULL.
enum sgc_status sgc_artifact_grammar(const struct sgc_artifact *artifact,
                                     const char *name,
                                     struct sgc_grammar **out);

void sgc_artifact_free(struct sgc_artifact *artifact);

#if defined(SGC_COMPILER)
// A compiler for a model's folder, a GGUF file or a tokenizer file.
enum sgc_status sgc_compiler_open(const char *path, struct sgc_compiler **out);
#endif

#if defined(SGC_COMPILER)
// A compiler for the files of a model's folder, which are in memory.
enum sgc_status sgc_compiler_from_files(const struct sgc_file *files,
                                        size_t count,
                                        struct sgc_compiler **out);
#endif

#if defined(SGC_COMPILER)
// The vocabulary that it compiles for.
enum sgc_status sgc_compiler_vocabulary(const struct sgc_compiler *compiler,
                                        struct sgc_vocabulary **out);
#endif

#if defined(SGC_COMPILER)
// Compiles a source to a grammar called `name`. `format` is one of the command's, such as
// "json-schema", "gbnf" or "regex", or NULL to tell it from the text. Unless `warnings` is NULL, it
// gets the text of any warnings. Give the calling thread 2 MiB of stack or more.
enum sgc_status sgc_compiler_compile(const struct sgc_compiler *compiler,
                                     const char *name,
                                     const char *format,
                                     const char *text,
                                     size_t length,
                                     const struct sgc_option *options,
                                     size_t option_count,
                                     struct sgc_grammar **out,
                                     struct sgc_bytes *warnings);
#endif

#if defined(SGC_COMPILER)
void sgc_compiler_free(struct sgc_compiler *compiler);
#endif

#if defined(SGC_COMPILER)
// The bytes of a .sgc file with these grammars, which differ in name. A thin file leaves the
// vocabulary out.
enum sgc_status sgc_artifact_write(const struct sgc_vocabulary *vocabulary,
                                   const struct sgc_grammar *const *grammars,
                                   size_t count,
                                   bool thin,
                                   struct sgc_bytes *out);
#endif

// Another handle to the same grammar, which is freed on its own. Their memory is shared.
enum sgc_status sgc_grammar_copy(const struct sgc_grammar *grammar, struct sgc_grammar **out);

// The vocabulary that it was compiled for.
enum sgc_status sgc_grammar_vocabulary(const struct sgc_grammar *grammar,
                                       struct sgc_vocabulary **out);

// The smallest token budget in which an output can be finished, the end token included.
size_t sgc_grammar_min_tokens(const struct sgc_grammar *grammar);

// What a finished output says, as JSON: its value, a message with its tool calls, or else the text
// as a string. The text must show special tokens by their names.
enum sgc_status sgc_grammar_parse(const struct sgc_grammar *grammar,
                                  const char *text,
                                  size_t length,
                                  struct sgc_bytes *out);

// The value that the start of a JSON output has settled, as JSON. It is empty if there is none yet.
// A number or a listed string appears only once it is whole.
enum sgc_status sgc_grammar_parse_partial(const struct sgc_grammar *grammar,
                                          const char *text,
                                          size_t length,
                                          struct sgc_bytes *out);

void sgc_grammar_free(struct sgc_grammar *grammar);

// A matcher at the start of a text.
enum sgc_status sgc_matcher_new(const struct sgc_grammar *grammar, struct sgc_matcher **out);

// A matcher at the same position, which then moves on its own.
enum sgc_status sgc_matcher_fork(const struct sgc_matcher *matcher, struct sgc_matcher **out);

// Writes which tokens may come next: bit `t % 32` of word `t / 32` is 1 if token `t` may. End
// tokens are allowed exactly when the text is complete. Words past the vocabulary become 0.
enum sgc_status sgc_matcher_fill_bitmask(struct sgc_matcher *matcher, uint32_t *mask, size_t words);

// Takes the next token, or gives SGC_REFUSED if the mask does not allow it.
enum sgc_status sgc_matcher_accept_token(struct sgc_matcher *matcher, uint32_t token);

// Takes text, however it would be tokenized, as one step.
enum sgc_status sgc_matcher_accept_bytes(struct sgc_matcher *matcher,
                                         const char *bytes,
                                         size_t length);

// How many of the tokens would be accepted in a row. The matcher does not move.
enum sgc_status sgc_matcher_validate_tokens(struct sgc_matcher *matcher,
                                            const uint32_t *tokens,
                                            size_t count,
                                            size_t *out);

// The text that every way of going on begins with. It may end inside a character.
enum sgc_status sgc_matcher_forced_bytes(struct sgc_matcher *matcher, struct sgc_bytes *out);

// Undoes the last `steps` accepted tokens or texts.
enum sgc_status sgc_matcher_rollback(struct sgc_matcher *matcher, size_t steps);

// Goes back to the start of a text. The end tokens stay, and a token budget starts anew.
enum sgc_status sgc_matcher_reset(struct sgc_matcher *matcher);

// Whether the text so far is complete. More may still be allowed.
bool sgc_matcher_is_accepting(const struct sgc_matcher *matcher);

// Whether an end token has been accepted.
bool sgc_matcher_is_finished(const struct sgc_matcher *matcher);

// Replaces the vocabulary's end tokens.
enum sgc_status sgc_matcher_set_end_tokens(struct sgc_matcher *matcher,
                                           const uint32_t *tokens,
                                           size_t count);

// Makes the text end within this many more tokens, the end token included. 0 lifts the budget.
// To fit, numbers and choices can change from what the model meant.
enum sgc_status sgc_matcher_set_token_budget(struct sgc_matcher *matcher, size_t tokens);

// Whether the token budget took any token out of the last mask.
bool sgc_matcher_budget_narrowed(const struct sgc_matcher *matcher);

void sgc_matcher_free(struct sgc_matcher *matcher);

// An empty output. Unless `max_tokens` is 0, it will end within that many tokens, its end token
// included. Unless `end_count` is 0, `end_tokens` replace those of the vocabulary.
enum sgc_status sgc_output_new(const struct sgc_grammar *grammar,
                               size_t max_tokens,
                               const uint32_t *end_tokens,
                               size_t end_count,
                               struct sgc_output **out);

// A copy, which then goes on by itself.
enum sgc_status sgc_output_fork(const struct sgc_output *output, struct sgc_output **out);

// Sets the logit of each token that may not come next to minus infinity. If every allowed logit is
// minus infinity already, they all become 0. It fails if the logits are too few to have an allowed one.
enum sgc_status sgc_output_mask_logits(struct sgc_output *output,
                                       float *logits,
                                       size_t count);

// As sgc_output_mask_logits, for any tokens in any order. It may leave none of them.
enum sgc_status sgc_output_mask_candidates(struct sgc_output *output,
                                           struct sgc_candidate *candidates,
                                           size_t count);

// Appends the token that was chosen. Tokens after the end are ignored. One that is refused ends the
// output: from then on only end tokens are allowed, and sgc_output_parse fails.
enum sgc_status sgc_output_accept(struct sgc_output *output, uint32_t token);

// Whether an end token has been accepted, or a token refused.
bool sgc_output_has_ended(const struct sgc_output *output);

// The byte of the text from which the token budget has overruled the model, or -1. It does so by
// masking the best token that the grammar allows, or over 5% of the probability.
ptrdiff_t sgc_output_overruled_at(const struct sgc_output *output);

// The text so far, with special tokens by their names and without the end token.
enum sgc_status sgc_output_text(const struct sgc_output *output, struct sgc_bytes *out);

// As sgc_grammar_parse on the text. It also fails if there has been no end token, if a token was
// refused, or if the token budget has overruled a turn in a tool format.
enum sgc_status sgc_output_parse(const struct sgc_output *output, struct sgc_bytes *out);

// Empties the output, for the next request.
enum sgc_status sgc_output_reset(struct sgc_output *output);

void sgc_output_free(struct sgc_output *output);

// Why the latest call that failed on this thread did so. The text lasts until the next one fails.
const char *sgc_error_message(void);

// The number of token ids. A mask needs a 32-bit word for each 32 of them.
size_t sgc_vocabulary_size(const struct sgc_vocabulary *vocabulary);

// Whether a token adds its bytes to the text. Special and unused tokens do not.
bool sgc_vocabulary_is_text(const struct sgc_vocabulary *vocabulary, uint32_t token);

// Whether a token ends an output.
bool sgc_vocabulary_is_end(const struct sgc_vocabulary *vocabulary, uint32_t token);

// The bytes of a token, or the name of a special token. An unused id has none.
enum sgc_status sgc_vocabulary_token(const struct sgc_vocabulary *vocabulary,
                                     uint32_t token,
                                     struct sgc_bytes *out);

// Checks one token against your own tokenizer's bytes for it, or its name for a special token.
// Give a `length` of 0 if yours has no such token. Check every id below sgc_vocabulary_size once,
// since a grammar for another vocabulary would allow the wrong tokens.
enum sgc_status sgc_vocabulary_check_token(const struct sgc_vocabulary *vocabulary,
                                           uint32_t token,
                                           const char *bytes,
                                           size_t length);

void sgc_vocabulary_free(struct sgc_vocabulary *vocabulary);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SGC_H */
