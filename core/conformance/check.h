/* What the checks of conformance.h share. */
#pragma once

#include "plugin/instance.h"

/* One item of a plugin under test. A check runs in a child process, so it may change anything. */
typedef struct {
    Host *host;
    const PluginOffer *offer;
    const char *example;
    PluginUse *use; /* with the example */
    GRand *random;
    const char *skipped; /* set by a check that does not apply */
} CheckedItem;

typedef struct {
    const char *name;
    bool (*run)(CheckedItem *item, GError **error);
} Check;

/* Each ends with a NULL name. */
extern const Check ADAPTER_CHECKS[], RULE_CHECKS[], CONVERSION_CHECKS[], TRANSFORM_CHECKS[];

/* NULL for blank text, and after a fault. */
const Node *check_parse_yaml(Input *input, const char *origin, const char *text);
/* A use of the item with another setting, or with other options as YAML. */
PluginUse *check_use(CheckedItem *item, const char *example);
/* A layer is checked beneath the adapter ccsds, whose use check_use gives. This gives the item's own in either case. */
PluginUse *check_own_use(PluginUse *use, const CheckedItem *item);
/* Fails if `cycle` does, or if the heap grows with the number of cycles. */
bool check_without_leaks(CheckedItem *item, bool (*cycle)(CheckedItem *item, GError **error), GError **error);
/* A copy that ends where readable memory does, valid until the next call. It may have up to CHECK_MOST_BYTES. */
Bytes check_fenced(Bytes bytes);
enum { CHECK_MOST_BYTES = 1 << 16 };
void check_fill_randomly(CheckedItem *item, GByteArray *bytes, size_t size);
/* Whether a failed call was a proper refusal, with a reason. If not, passes its error on. */
bool check_refused_properly(const GError *refusal, GError **error);
