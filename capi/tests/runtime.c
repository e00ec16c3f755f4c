// The runtime from C, on the golden files. It runs in the root of the repository.

#include "check.h"

#define GOLDEN "fixtures/golden/"

enum { MAX_WORDS = 64, MAX_LINE = 4096 };

static sgc_artifact *open_artifact(const char *path) {
    sgc_artifact *artifact;
    OK(sgc_artifact_open(path, &artifact));
    return artifact;
}

// Checks the mask of one line of a golden file, and gives the token that follows it.
static uint32_t check_mask(sgc_matcher *matcher, char *line) {
    uint32_t expected[MAX_WORDS], mask[MAX_WORDS];
    size_t words = 0;
    do {
        expected[words++] = (uint32_t)strtoul(line + 1, &line, 16);
    } while (*line == ',');
    OK(sgc_matcher_fill_bitmask(matcher, mask, words));
    CHECK(memcmp(mask, expected, words * sizeof *mask) == 0);
    return (uint32_t)atol(line);
}

// Each step is also taken by a fork, and undone once.
static void replay(const sgc_artifact *artifact, const char *path) {
    FILE *masks = fopen(path, "r");
    sgc_matcher *matcher = NULL;
    char line[MAX_LINE];
    while (fgets(line, sizeof line, masks)) {
        if (line[0] != ' ') {
            CHECK(!matcher || sgc_matcher_is_finished(matcher));
            sgc_matcher_free(matcher);
            sgc_grammar *grammar;
            OK(sgc_artifact_grammar(artifact, strtok(line, " "), &grammar));
            CHECK(sgc_grammar_min_tokens(grammar) == (size_t)atol(strtok(NULL, " ")));
            OK(sgc_matcher_new(grammar, &matcher));
            sgc_grammar_free(grammar);
            continue;
        }
        const uint32_t token = check_mask(matcher, line);
        sgc_matcher *fork;
        size_t valid;
        OK(sgc_matcher_fork(matcher, &fork));
        OK(sgc_matcher_validate_tokens(matcher, &token, 1, &valid));
        OK(sgc_matcher_accept_token(matcher, token));
        OK(sgc_matcher_rollback(matcher, valid));
        CHECK(valid == 1 && check_mask(matcher, line) == check_mask(fork, line));
        OK(sgc_matcher_accept_token(fork, token));
        sgc_matcher_free(matcher);
        matcher = fork;
    }
    CHECK(sgc_matcher_is_finished(matcher) && sgc_matcher_is_accepting(matcher));
    sgc_matcher_free(matcher);
    fclose(masks);
}

static void golden_masks_hold(void) {
    sgc_artifact *full = open_artifact(GOLDEN "v1-full.sgc"), *thin = open_artifact(GOLDEN "v1-thin.sgc");
    sgc_artifact *collections = open_artifact(GOLDEN "v1-collections.sgc");
    replay(full, GOLDEN "v1-masks.txt");
    replay(collections, GOLDEN "v1-collections-masks.txt");

    sgc_grammar *grammar;
    sgc_vocabulary *vocabulary;
    FAILS(sgc_artifact_grammar(thin, "answer", &grammar), SGC_WRONG_VOCABULARY, "thin");
    OK(sgc_artifact_vocabulary(full, &vocabulary));
    sgc_artifact_free(full);
    OK(sgc_artifact_set_vocabulary(thin, vocabulary));
    sgc_vocabulary_free(vocabulary);
    replay(thin, GOLDEN "v1-masks.txt");
    sgc_artifact_free(thin);
    sgc_artifact_free(collections);
}

static void golden_turns_parse(void) {
    sgc_artifact *artifact = open_artifact(GOLDEN "v1-turns.sgc");
    FILE *turns = fopen(GOLDEN "v1-turns.txt", "r");
    char line[MAX_LINE];
    while (fgets(line, sizeof line, turns)) {
        char *name = strtok(line, "\t"), *text = strtok(NULL, "\t"), *message = strtok(NULL, "\n");
        for (char *escape; (escape = strstr(text, "\\n"));) {
            *escape = '\n';
            memmove(escape + 1, escape + 2, strlen(escape + 2) + 1);
        }
        sgc_grammar *grammar;
        sgc_bytes json;
        OK(sgc_artifact_grammar(artifact, name, &grammar));
        OK(sgc_grammar_parse(grammar, text, strlen(text), &json));
        CHECK(strcmp(json.data, message) == 0 && json.length == strlen(message));
        FAILS(sgc_grammar_parse(grammar, "\xff", 1, &json), SGC_INVALID_ARGUMENT, "not UTF-8");
        sgc_bytes_free(&json);
        sgc_bytes_free(&json);
        sgc_grammar_free(grammar);
    }
    fclose(turns);
    sgc_artifact_free(artifact);
}

static void mistakes_are_statuses(void) {
    sgc_artifact *artifact = NULL;
    FAILS(sgc_artifact_open("missing.sgc", &artifact), SGC_IO, "missing.sgc");
    FAILS(sgc_artifact_open("README.md", &artifact), SGC_BAD_ARTIFACT, "not");
    FAILS(sgc_artifact_open(NULL, &artifact), SGC_INVALID_ARGUMENT, "`path` is NULL");
    FAILS(sgc_artifact_open(GOLDEN "v1-full.sgc", NULL), SGC_INVALID_ARGUMENT, "`out` is NULL");
    FAILS(sgc_artifact_from_bytes(NULL, 5, &artifact), SGC_INVALID_ARGUMENT, "`bytes` is NULL");
    CHECK(sgc_artifact_from_bytes(NULL, 0, &artifact) == SGC_BAD_ARTIFACT && !artifact);

    artifact = open_artifact(GOLDEN "v1-full.sgc");
    sgc_grammar *grammar;
    sgc_matcher *matcher;
    sgc_bytes name;
    FAILS(sgc_artifact_grammar(artifact, NULL, &grammar), SGC_UNKNOWN_GRAMMAR, "\"answer\"");
    FAILS(sgc_artifact_grammar(artifact, "other", &grammar), SGC_UNKNOWN_GRAMMAR, "other");
    const size_t count = sgc_artifact_grammar_count(artifact);
    FAILS(sgc_artifact_grammar_name(artifact, count, &name), SGC_INVALID_ARGUMENT, "no grammar");
    OK(sgc_artifact_grammar_name(artifact, 0, &name));
    OK(sgc_artifact_grammar(artifact, name.data, &grammar));
    OK(sgc_matcher_new(grammar, &matcher));

    uint32_t word;
    FAILS(sgc_matcher_fill_bitmask(matcher, &word, 1), SGC_INVALID_ARGUMENT, "mask");
    FAILS(sgc_matcher_accept_token(matcher, UINT32_MAX), SGC_INVALID_ARGUMENT, "4294967295");
    FAILS(sgc_matcher_accept_bytes(matcher, "\xff", 1), SGC_REFUSED, "0");
    FAILS(sgc_matcher_rollback(matcher, SIZE_MAX), SGC_INVALID_ARGUMENT, "0");
    FAILS(sgc_matcher_set_token_budget(matcher, 1), SGC_BUDGET_TOO_SMALL, "45");
    FAILS(sgc_matcher_reset(NULL), SGC_INVALID_ARGUMENT, "`matcher` is NULL");
    CHECK(!sgc_matcher_is_accepting(NULL) && sgc_vocabulary_size(NULL) == 0);
    sgc_bytes_free(&name);
    sgc_bytes_free(NULL);
    sgc_matcher_free(matcher);
    sgc_grammar_free(grammar);
    sgc_artifact_free(artifact);
    sgc_output_free(NULL);
}

int main(void) {
    CHECK(strncmp(sgc_version(), "0.1.", 4) == 0);
    golden_masks_hold();
    golden_turns_parse();
    mistakes_are_statuses();
    return 0;
}
