// Compiling, outputs and threads from C++. It runs in the root of the repository.
//
// Usage: compiler ORDER.sgc     which the command made of grammars/order.schema.json

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

namespace {

using Grammar = std::unique_ptr<sgc_grammar, decltype(&sgc_grammar_free)>;
using Output = std::unique_ptr<sgc_output, decltype(&sgc_output_free)>;

sgc_compiler *compiler;
sgc_vocabulary *vocabulary;

std::string read(const char *path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

std::string take(sgc_bytes &bytes) {
    std::string text(bytes.data, bytes.length);
    sgc_bytes_free(&bytes);
    return text;
}

Grammar compile(const char *format, const std::string &text, std::vector<sgc_option> options = {}) {
    sgc_grammar *grammar;
    OK(sgc_compiler_compile(compiler, "order.schema", format, text.data(), text.size(), options.data(),
                            options.size(), &grammar, nullptr));
    return {grammar, sgc_grammar_free};
}

Output start(const Grammar &grammar, size_t max_tokens) {
    sgc_output *output;
    OK(sgc_output_new(grammar.get(), max_tokens, nullptr, 0, &output));
    return {output, sgc_output_free};
}

uint32_t token_of(const std::string &text) {
    for (uint32_t token = 0;; token++) {
        const bool fits = sgc_vocabulary_check_token(vocabulary, token, text.data(), text.size()) == SGC_OK;
        if (fits) return token;
    }
}

// Decodes greedily, with a model that always wants `favourite` and otherwise wants to end.
void finish(const Output &output, const std::string &favourite) {
    const uint32_t wanted = token_of(favourite), end = token_of("<|im_end|>");
    while (!sgc_output_has_ended(output.get())) {
        std::vector<float> logits(sgc_vocabulary_size(vocabulary) + 7, 0.0f);
        logits[wanted] = 30;
        logits[end] = 20;
        OK(sgc_output_mask_logits(output.get(), logits.data(), logits.size()));
        CHECK(std::isinf(logits.back()));
        const auto best = std::max_element(logits.begin(), logits.end()) - logits.begin();
        OK(sgc_output_accept(output.get(), static_cast<uint32_t>(best)));
    }
}

void threads_compile_to_the_bytes_of_the_command(const std::string &expected) {
    const std::string schema = read("grammars/order.schema.json");
    std::vector<std::thread> threads;
    for (int index = 0; index < 4; index++) {
        threads.emplace_back([&] {
            const Grammar grammar = compile(nullptr, schema);
            const sgc_grammar *grammars[] = {grammar.get()};
            sgc_bytes bytes;
            OK(sgc_artifact_write(vocabulary, grammars, 1, false, &bytes));
            CHECK(take(bytes) == expected);
            CHECK(*sgc_error_message() == '\0');
        });
    }
    for (auto &thread : threads) thread.join();
}

void faults_in_a_source_have_their_place() {
    sgc_grammar *grammar;
    sgc_bytes warnings;
    const auto attempt = [&](const char *format, const std::string &text, sgc_option option) {
        return sgc_compiler_compile(compiler, "g", format, text.data(), text.size(), &option, 1, &grammar,
                                    &warnings);
    };
    const sgc_option compact = {"whitespace", "compact"};
    FAILS(attempt("regex", "a(b", compact), SGC_COMPILE, "g:1:");
    FAILS(attempt("prose", "a", compact), SGC_INVALID_ARGUMENT, "prose");
    FAILS(attempt("regex", "a", {"colour", "red"}), SGC_INVALID_ARGUMENT, "`colour` is not an option");
    OK(attempt("json-schema", R"({"type": "string", "format": "colour"})", compact));
    CHECK(take(warnings).find("warning[unknown-format]") == 0);
    sgc_grammar_free(grammar);

    sgc_compiler *other;
    const sgc_file file = {"tokenizer.json", "{", 1};
    FAILS(sgc_compiler_from_files(&file, 1, &other), SGC_TOKENIZER, "tokenizer.json");
}

void a_matcher_forces_text_and_keeps_a_budget() {
    const Grammar grammar = compile("regex", "one [0-9]+");
    sgc_matcher *matcher;
    sgc_bytes forced;
    OK(sgc_matcher_new(grammar.get(), &matcher));
    OK(sgc_matcher_forced_bytes(matcher, &forced));
    CHECK(take(forced) == "one ");
    OK(sgc_matcher_accept_bytes(matcher, "one 1", 5));
    const uint32_t end = token_of("<|endoftext|>");
    OK(sgc_matcher_set_end_tokens(matcher, &end, 1));
    OK(sgc_matcher_set_token_budget(matcher, 1));
    std::vector<uint32_t> mask(40), expected(40);
    expected[end / 32] = 1u << end % 32;
    OK(sgc_matcher_fill_bitmask(matcher, mask.data(), mask.size()));
    CHECK(mask == expected && sgc_matcher_budget_narrowed(matcher));
    sgc_matcher_free(matcher);
}

void an_output_says_when_it_is_not_what_the_model_meant() {
    const Grammar number = compile("json-schema", R"({"type": "integer"})");
    const Output output = start(number, 4);
    sgc_bytes json;
    OK(sgc_output_accept(output.get(), token_of("7")));
    FAILS(sgc_output_parse(output.get(), &json), SGC_UNFINISHED, "");
    finish(output, "7");
    OK(sgc_output_parse(output.get(), &json));
    CHECK(take(json) == "777" && sgc_output_overruled_at(output.get()) == 3);

    OK(sgc_output_reset(output.get()));
    finish(output, "<|im_end|>");
    CHECK(sgc_output_overruled_at(output.get()) == -1);

    OK(sgc_output_reset(output.get()));
    CHECK(sgc_output_accept(output.get(), token_of("x")) == SGC_REFUSED);
    sgc_candidate candidates[] = {{static_cast<int32_t>(token_of("7")), 1, 0},
                                  {static_cast<int32_t>(token_of("<|im_end|>")), -INFINITY, 0},
                                  {-1, 1, 0}};
    OK(sgc_output_mask_candidates(output.get(), candidates, 3));
    CHECK(std::isinf(candidates[0].logit) && candidates[1].logit == 0 && std::isinf(candidates[2].logit));
    FAILS(sgc_output_parse(output.get(), &json), SGC_REFUSED, "at byte 0");

    const char *request = R"({"tool_choice": "required", "tools": [{"name": "pay", "input_schema":
        {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}}]})";
    const Grammar call = compile(nullptr, request, {{"tool-format", "hermes"}, {"reasoning", "off"}});
    const Output turn = start(call, sgc_grammar_min_tokens(call.get()));
    finish(turn, "7");
    FAILS(sgc_output_parse(turn.get(), &json), SGC_OVERRULED, "budget");
}

void the_start_of_an_output_parses_in_part() {
    const Grammar grammar = compile("json-schema", R"({"type": "array"})");
    sgc_bytes json;
    OK(sgc_grammar_parse_partial(grammar.get(), "[1, 2", 5, &json));
    CHECK(take(json) == "[1]");
    CHECK(sgc_grammar_parse(grammar.get(), "[1, 2", 5, &json) == SGC_UNFINISHED);
}

}  // namespace

int main(int argc, char **argv) {
    CHECK(argc == 2);
    OK(sgc_compiler_open("fixtures/tokenizers/byte-level", &compiler));
    OK(sgc_compiler_vocabulary(compiler, &vocabulary));
    faults_in_a_source_have_their_place();
    threads_compile_to_the_bytes_of_the_command(read(argv[1]));
    a_matcher_forces_text_and_keeps_a_budget();
    an_output_says_when_it_is_not_what_the_model_meant();
    the_start_of_an_output_parses_in_part();
    sgc_vocabulary_free(vocabulary);
    sgc_compiler_free(compiler);
}
