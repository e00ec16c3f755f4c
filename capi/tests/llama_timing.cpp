// Times sgc's sampler and llama.cpp's grammar sampler on the same grammar and tokens, and checks
// that sgc allows no token which llama.cpp refuses.
//
// Usage: llama_timing MODEL.gguf GRAMMAR.gbnf GRAMMAR.sgc < texts, one on each line

#include <sgc_llama.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <numeric>
#include <sstream>
#include <vector>

#include "check.h"

namespace {

using Candidates = std::vector<llama_token_data>;

// Masks the candidates and accepts the token. It gives the microseconds that this took.
double step(llama_sampler *sampler, Candidates &candidates, llama_token token) {
    llama_token_data_array array = {candidates.data(), candidates.size(), -1, false};
    const auto started = std::chrono::steady_clock::now();
    llama_sampler_apply(sampler, &array);
    llama_sampler_accept(sampler, token);
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - started).count();
}

void print(const char *name, std::vector<double> times) {
    std::sort(times.begin(), times.end());
    const double mean = std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
    printf("| %s | %.1f | %.1f | %.1f |\n", name, mean, times[times.size() / 2], times[times.size() * 99 / 100]);
}

}  // namespace

int main(int argc, char **argv) {
    CHECK(argc == 4);
    llama_log_set([](ggml_log_level, const char *, void *) {}, nullptr);
    llama_model_params settings = llama_model_default_params();
    settings.vocab_only = true;
    llama_model *model = llama_model_load_from_file(argv[1], settings);
    CHECK(model);
    const llama_vocab *vocab = llama_model_get_vocab(model);
    std::stringstream gbnf;
    gbnf << std::ifstream(argv[2]).rdbuf();

    sgc_artifact *artifact;
    sgc_grammar *grammar;
    llama_sampler *ours, *theirs = llama_sampler_init_grammar(vocab, gbnf.str().c_str(), "root");
    OK(sgc_artifact_open(argv[3], &artifact));
    OK(sgc_artifact_grammar(artifact, nullptr, &grammar));
    OK(sgc_llama_sampler_new(vocab, grammar, 0, &ours));
    CHECK(theirs);

    Candidates all;
    for (llama_token token = 0; token < llama_vocab_n_tokens(vocab); token++) all.push_back({token, 0, 0});
    // Each sampler masks the whole vocabulary, and then just the chosen token, as llama-server does first.
    std::vector<double> times[4];
    for (std::string text; std::getline(std::cin, text);) {
        std::vector<llama_token> tokens(text.size());
        const auto length = static_cast<int32_t>(text.size());
        tokens.resize(static_cast<size_t>(llama_tokenize(vocab, text.data(), length, tokens.data(), length, false, false)));
        tokens.push_back(llama_vocab_eos(vocab));
        llama_sampler *samplers[4];
        for (int index = 0; index < 4; index++) samplers[index] = llama_sampler_clone(index % 2 ? theirs : ours);
        for (const llama_token token : tokens) {
            Candidates masked[4] = {all, all, {{token, 0, 0}}, {{token, 0, 0}}};
            for (int index = 0; index < 4; index++) times[index].push_back(step(samplers[index], masked[index], token));
            CHECK(masked[0][static_cast<size_t>(token)].logit == 0 && masked[2][0].logit == 0);
            // llama.cpp allows more: special tokens as text, and some bytes that are not UTF-8.
            for (size_t id = 0; id < all.size(); id++) {
                CHECK(std::isinf(masked[0][id].logit) || masked[1][id].logit == 0);
            }
        }
        sgc_bytes parsed;
        OK(sgc_output_parse(sgc_llama_sampler_output(samplers[0]), &parsed));
        sgc_bytes_free(&parsed);
        for (llama_sampler *sampler : samplers) llama_sampler_free(sampler);
    }
    printf("Microseconds for each of %zu tokens:\n\n| sampler | mean | median | p99 |\n|---|--:|--:|--:|\n", times[0].size());
    print("sgc, all tokens", times[0]);
    print("llama.cpp, all tokens", times[1]);
    print("sgc, one token", times[2]);
    print("llama.cpp, one token", times[3]);

    llama_sampler_free(ours);
    llama_sampler_free(theirs);
    sgc_grammar_free(grammar);
    sgc_artifact_free(artifact);
    llama_model_free(model);
}
