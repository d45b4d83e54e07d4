/* Puts a change in the words of a criterion. One sighting often allows several, and repeats choose between them. */
#pragma once

#include "judge/criterion.h"
#include "learn/change.h"

/* The command as it went out. */
typedef struct {
    const Command *command; /* NULL if it was spelled out */
    const Encoded *encoded;
    uint64_t sequence;
} Sent;

typedef struct {
    Method method;
    char *value, *tolerance; /* or NULL */
    Band band;               /* converted; for `between` */
    bool follows;            /* the value is an argument or $sequence */
} Wording;

/* An array of Wording, the likeliest first. It is empty if no criterion can say it. */
GArray *wordings_of(const Trace *trace, const Change *change, const Sent *sent);

/* A value as a criterion spells it, or NULL if it cannot. The caller frees these. */
char *wording_constant(const Parameter *parameter, Reading reading);
/* `$name` of the argument that the value is or, for a noisy one, that lies in `band`. NULL if there is none. */
char *wording_argument(const Parameter *parameter, Reading reading, Band band, const Sent *sent);
/* `low|high` */
char *wording_band(Band band);
