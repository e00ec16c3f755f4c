// Assertions for the tests, which stay on in any build.

#include <sgc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                            \
    do {                                                                                            \
        if (!(condition)) {                                                                         \
            fprintf(stderr, "%s:%d: %s\n%s\n", __FILE__, __LINE__, #condition, sgc_error_message()); \
            exit(1);                                                                                \
        }                                                                                           \
    } while (0)

#define OK(call) CHECK((call) == SGC_OK)

// The call has to fail with this status, and with a message that holds these words.
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(sgc_error_message(), words))
