// A llama.cpp sampler that holds generation to an sgc grammar.
//
// It is all in this header, so that it is compiled against your own llama.h. Add it to a sampler
// chain before any sampler that drops tokens, and give the chain only generated tokens, not the
// prompt's. llama_sampler_clone, _reset and _free work as for llama.cpp's own samplers.

#ifndef SGC_LLAMA_H
#define SGC_LLAMA_H

#include <assert.h>
#include <llama.h>
#include <sgc.h>
#include <stdlib.h>
#include <string.h>

static_assert(sizeof(llama_token_data) == sizeof(sgc_candidate) &&
                  offsetof(llama_token_data, id) == offsetof(sgc_candidate, token) &&
                  offsetof(llama_token_data, logit) == offsetof(sgc_candidate, logit),
              "this llama.cpp lays out its candidates in a new way");

// Makes a sampler, which you free or hand to a chain. Unless `max_tokens` is 0, the output will end
// within that many tokens. It gives SGC_WRONG_VOCABULARY if the grammar is for another tokenizer.
// That check reads every token, so for many requests make one sampler and clone it.
static inline sgc_status sgc_llama_sampler_new(const struct llama_vocab *vocab,
                                               const sgc_grammar *grammar, size_t max_tokens,
                                               struct llama_sampler **out);

// What the sampler has seen, for sgc_output_parse and sgc_output_overruled_at. llama.cpp gives a
// sampler no way to report a fault, so parse each output before you use it. The sampler owns it.
// For any other sampler, such as the chain, it gives NULL.
static inline const sgc_output *sgc_llama_sampler_output(const struct llama_sampler *sampler) {
    const bool is_ours = sampler && strcmp(llama_sampler_name(sampler), "sgc") == 0;
    return is_ours ? (const sgc_output *)sampler->ctx : NULL;
}

// The rest of this file is not API.

static inline const char *sgc_llama_name(const struct llama_sampler *sampler) {
    (void)sampler;
    return "sgc";
}

static inline void sgc_llama_accept(struct llama_sampler *sampler, llama_token token) {
    // The output remembers a refusal, and fails to parse.
    sgc_output_accept((sgc_output *)sampler->ctx, (uint32_t)token);
}

static inline void sgc_llama_apply(struct llama_sampler *sampler, llama_token_data_array *tokens) {
    sgc_output_mask_candidates((sgc_output *)sampler->ctx, (sgc_candidate *)tokens->data, tokens->size);
    tokens->sorted = false;
}

static inline void sgc_llama_reset(struct llama_sampler *sampler) {
    sgc_output_reset((sgc_output *)sampler->ctx);
}

static inline struct llama_sampler *sgc_llama_clone(const struct llama_sampler *sampler) {
    sgc_output *fork;
    if (sgc_output_fork(sgc_llama_sampler_output(sampler), &fork) != SGC_OK) return NULL;
    return llama_sampler_init(sampler->iface, fork);
}

static inline void sgc_llama_free(struct llama_sampler *sampler) {
    sgc_output_free((sgc_output *)sampler->ctx);
}

static inline sgc_status sgc_llama_check_token(const struct llama_vocab *vocab,
                                               const sgc_vocabulary *vocabulary, llama_token token) {
    if (token >= llama_vocab_n_tokens(vocab)) {
        return sgc_vocabulary_check_token(vocabulary, (uint32_t)token, NULL, 0);
    }
    // Given no room, llama.cpp answers with minus the length.
    char none;
    const int32_t length = -llama_token_to_piece(vocab, token, &none, 0, 0, true);
    char *piece = (char *)malloc((size_t)length + 1);
    if (piece) llama_token_to_piece(vocab, token, piece, length, 0, true);
    const sgc_status status =
        sgc_vocabulary_check_token(vocabulary, (uint32_t)token, piece, (size_t)length);
    free(piece);
    return status;
}

static inline sgc_status sgc_llama_sampler_new(const struct llama_vocab *vocab,
                                               const sgc_grammar *grammar, size_t max_tokens,
                                               struct llama_sampler **out) {
    enum { MAX_END_TOKENS = 32 };
    // Later releases of llama.cpp add optional members, which this leaves NULL.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
    static struct llama_sampler_i functions = {
        sgc_llama_name,  sgc_llama_accept, sgc_llama_apply,
        sgc_llama_reset, sgc_llama_clone,  sgc_llama_free,
    };
#pragma GCC diagnostic pop

    // With no `out` of its own, this call fails and leaves a message.
    if (!out) return sgc_grammar_vocabulary(grammar, NULL);
    sgc_vocabulary *vocabulary = NULL;
    sgc_status status = sgc_grammar_vocabulary(grammar, &vocabulary);
    // A loop stops at llama.cpp's end tokens, so only those may end the text.
    uint32_t ends[MAX_END_TOKENS];
    size_t end_count = 0;
    const llama_token size = (llama_token)sgc_vocabulary_size(vocabulary);
    for (llama_token token = 0; status == SGC_OK && token < size; token++) {
        status = sgc_llama_check_token(vocab, vocabulary, token);
        if (sgc_vocabulary_is_end(vocabulary, (uint32_t)token) && llama_vocab_is_eog(vocab, token) &&
            end_count < MAX_END_TOKENS) {
            ends[end_count++] = (uint32_t)token;
        }
    }
    sgc_vocabulary_free(vocabulary);
    if (end_count == 0 && llama_vocab_eos(vocab) != LLAMA_TOKEN_NULL) {
        ends[end_count++] = (uint32_t)llama_vocab_eos(vocab);
    }

    sgc_output *output;
    if (status == SGC_OK) status = sgc_output_new(grammar, max_tokens, ends, end_count, &output);
    if (status == SGC_OK) *out = llama_sampler_init(&functions, output);
    return status;
}

#endif  // SGC_LLAMA_H
