/* What the checks of conformance.h share. */
#pragma once

#include "host/instance.h"

/* One item of a plugin under test. A check runs in a child process, so it may change anything. */
typedef struct {
    Host *host;
    const PluginOffer *offer;
    const char *example;
    PluginUse *use; /* with the example */
    GRand *random;
    const char *skipped; /* set by a check that does not apply */
} Trial;

typedef struct {
    const char *name;
    bool (*run)(Trial *trial, GError **error);
} TrialCheck;

/* Each ends with a NULL name. */
extern const TrialCheck ADAPTER_CHECKS[], RULE_CHECKS[], CONVERSION_CHECKS[], TRANSFORM_CHECKS[];

/* A use of the item with another setting, or with other options as YAML. */
PluginUse *trial_use(Trial *trial, const char *example);
/* Fails if `cycle` does, or if the heap grows with the number of cycles. */
bool trial_without_leaks(Trial *trial, bool (*cycle)(Trial *trial, GError **error), GError **error);
/* A copy that ends where readable memory does, valid until the next call. It may have up to TRIAL_MOST_BYTES. */
Bytes trial_fenced(Bytes bytes);
enum { TRIAL_MOST_BYTES = 1 << 16 };
void trial_fill_randomly(Trial *trial, GByteArray *bytes, size_t size);
/* Whether a failed call was a proper refusal, with a reason. If not, passes its error on. */
bool trial_refused_properly(const GError *refusal, GError **error);
