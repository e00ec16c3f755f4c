// Has a llama.cpp model answer a message under an sgc grammar, and prints the parsed answer.
//
// Usage: llama_generate MODEL.gguf GRAMMAR.sgc MESSAGE [SEED]
//
// With no seed, it decodes greedily. It links to an unchanged llama.cpp.

#include <sgc_llama.h>
#include <stdio.h>

enum { MAX_TOKENS = 256, CONTEXT = 4096 };

static void fail(const char *message) {
    fprintf(stderr, "error: %s\n", message);
    exit(2);
}

static void check(sgc_status status) {
    if (status != SGC_OK) fail(sgc_error_message());
}

static void print_only_errors(enum ggml_log_level level, const char *text, void *context) {
    (void)context;
    if (level == GGML_LOG_LEVEL_ERROR) fputs(text, stderr);
}

// Puts the message into the model's chat template, and gives the number of tokens.
static int32_t encode_prompt(const struct llama_model *model, const char *message, llama_token *tokens) {
    static char text[8 * CONTEXT];
    const llama_chat_message turn = {"user", message};
    const char *chat_template = llama_model_chat_template(model, NULL);
    const int32_t length = llama_chat_apply_template(chat_template, &turn, 1, true, text, sizeof text);
    if (length < 0) fail("llama.cpp does not know the model's chat template");
    if (length > (int32_t)sizeof text) fail("the message is too long");
    const struct llama_vocab *vocab = llama_model_get_vocab(model);
    const int32_t count = llama_tokenize(vocab, text, length, tokens, CONTEXT - MAX_TOKENS, true, true);
    if (count < 0) fail("the message is too long");
    return count;
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5) fail("usage: llama_generate MODEL.gguf GRAMMAR.sgc MESSAGE [SEED]");
    llama_log_set(print_only_errors, NULL);
    llama_backend_init();
    struct llama_model *model = llama_model_load_from_file(argv[1], llama_model_default_params());
    if (!model) fail("llama.cpp cannot load the model");
    const struct llama_vocab *vocab = llama_model_get_vocab(model);

    // These lines are all that sgc adds to a llama.cpp program.
    sgc_artifact *artifact;
    sgc_grammar *grammar;
    struct llama_sampler *constraint;
    check(sgc_artifact_open(argv[2], &artifact));
    check(sgc_artifact_grammar(artifact, NULL, &grammar));
    check(sgc_llama_sampler_new(vocab, grammar, MAX_TOKENS, &constraint));
    sgc_grammar_free(grammar);
    sgc_artifact_free(artifact);

    struct llama_sampler *chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
    llama_sampler_chain_add(chain, constraint);
    llama_sampler_chain_add(chain, argc == 5 ? llama_sampler_init_dist((uint32_t)atol(argv[4]))
                                             : llama_sampler_init_greedy());

    struct llama_context_params settings = llama_context_default_params();
    settings.n_ctx = settings.n_batch = CONTEXT;
    struct llama_context *context = llama_init_from_model(model, settings);
    if (!context) fail("llama.cpp cannot make a context");

    static llama_token tokens[CONTEXT];
    int32_t count = encode_prompt(model, argv[3], tokens);
    do {
        if (llama_decode(context, llama_batch_get_one(tokens, count)) != 0) fail("the model failed");
        tokens[0] = llama_sampler_sample(chain, context, -1);
        count = 1;
    } while (!llama_vocab_is_eog(vocab, tokens[0]));

    const sgc_output *output = sgc_llama_sampler_output(constraint);
    if (sgc_output_overruled_at(output) >= 0) {
        fprintf(stderr, "warning: the token budget overruled the model from byte %td\n",
                sgc_output_overruled_at(output));
    }
    sgc_bytes json;
    check(sgc_output_parse(output, &json));
    puts(json.data);

    sgc_bytes_free(&json);
    llama_sampler_free(chain);
    llama_free(context);
    llama_model_free(model);
    llama_backend_free();
    return 0;
}
