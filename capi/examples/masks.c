// Prints a random valid output of a grammar. A real loop would choose by a model's logits.
//
// Usage: masks GRAMMAR.sgc [NAME]

#include <sgc.h>
#include <stdio.h>
#include <stdlib.h>

static void check(sgc_status status) {
    if (status == SGC_OK) return;
    fprintf(stderr, "error: %s\n", sgc_error_message());
    exit(2);
}

int main(int argc, char **argv) {
    sgc_artifact *artifact;
    sgc_grammar *grammar;
    sgc_vocabulary *vocabulary;
    sgc_output *output;
    check(sgc_artifact_open(argc > 1 ? argv[1] : NULL, &artifact));
    check(sgc_artifact_grammar(artifact, argc > 2 ? argv[2] : NULL, &grammar));
    check(sgc_grammar_vocabulary(grammar, &vocabulary));
    check(sgc_output_new(grammar, sgc_grammar_min_tokens(grammar) + 8, NULL, 0, &output));

    const size_t size = sgc_vocabulary_size(vocabulary);
    float *logits = calloc(size, sizeof *logits);
    while (logits && !sgc_output_has_ended(output)) {
        for (size_t token = 0; token < size; token++) logits[token] = (float)rand();
        check(sgc_output_mask_logits(output, logits, size));
        uint32_t best = 0;
        for (uint32_t token = 0; token < size; token++) best = logits[token] > logits[best] ? token : best;
        check(sgc_output_accept(output, best));
    }
    sgc_bytes json;
    check(sgc_output_parse(output, &json));
    puts(json.data);

    free(logits);
    sgc_bytes_free(&json);
    sgc_output_free(output);
    sgc_vocabulary_free(vocabulary);
    sgc_grammar_free(grammar);
    sgc_artifact_free(artifact);
    return 0;
}
