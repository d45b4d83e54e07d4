/* Why something happened: a list of causes, each with its values. Words are made of it only when it is shown.
 *
 *     g_autoptr(GString) why = reason_add(NULL, CAUSE_LINK_DOWN, "umbilical", "connection refused");
 *     reason_words(reason_in(why));   "Not sent: link umbilical is down: connection refused"
 *
 * It is kept as text, so that it travels and is stored like any other: a line for each cause, with the cause's name and
 * its values between tabs. In a value, a tab, a line break and a backslash stand as \t, \n and \\. */
#pragma once

#include "codec/words.h"

typedef enum {
#define CAUSE(name, sentence) CAUSE_##name,
#include "event/causes.h"
#undef CAUSE
    CAUSE_NONE
} Cause;

/* Borrowed. All zeros is no reason. */
typedef struct {
    const char *causes;
} Reason;

/* Adds a cause, with a text or NULL for each of its values, and returns `out`. With NULL for that, it makes one. */
#define reason_add(out, ...) reason_add_values(out, __VA_ARGS__, REASON_END)
/* The same in place of what `out` held. */
#define reason_set(out, ...) reason_in(reason_add(g_string_truncate(out, 0), __VA_ARGS__))
extern const char REASON_END[];
GString *reason_add_values(GString *out, Cause cause, ...);
/* Adds all of another reason's causes, likewise. */
GString *reason_append(GString *out, Reason other);

/* It lasts until `causes` changes. That may be NULL. */
static inline Reason reason_in(const GString *causes)
{
    return (Reason){causes && causes->len ? causes->str : NULL};
}

static inline void reason_free(GString *causes)
{
    g_string_free(causes, TRUE);
}

/* Its first cause, or CAUSE_NONE. */
Cause reason_cause(Reason reason);
/* Its first cause's name, or NULL. */
const char *reason_cause_name(Reason reason);

void reason_append_words(GString *out, Reason reason);
/* The caller frees it. */
char *reason_words(Reason reason);
