/* What a reader should look at first, for the terminal and the page alike. */
#pragma once

#include "report/odd.h"

typedef struct {
    const char *kind; /* a verdict's name, "alarm", "warning" or "odd" */
    char *subject, *who, *text;
    char anchor[24]; /* in the page */
} Concern;

typedef struct {
    GArray *concerns; /* the gravest, first */
    int64_t total;
} Attention;

Attention attention_gather(Digest *digest, const GArray *oddities);
void attention_clear(Attention *attention);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attention, attention_clear)

/* "Passed", "Failed"... */
const char *attention_headline(const Digest *digest);
/* "12 pass, 1 fail; 2 alarms". The caller frees it. */
char *attention_counts(const Outcome *outcome);
