/* The odd one out: a satellite that passed a step, but not the way that its like did. */
#pragma once

#include "report/digest.h"

typedef struct {
    int satellite;
    int64_t key; /* digest_key of a typical attempt, or 0 for a recorded value */
    char *step, *text;
} Oddity;

/* Oddity, in the order of the steps. It borrows nothing from the digest. */
GArray *odd_find(const Digest *digest);
