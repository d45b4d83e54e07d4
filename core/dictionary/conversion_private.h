/* The inside of a Conversion, for the files that read, apply, invert and estimate one. */
#pragma once

#include "codec/decimal.h"
#include "dictionary/conversion.h"

enum { POLY_MOST_TERMS = 16, FAULT_SIZE = 320 };

typedef struct {
    Value raw, value;
    double rough_raw, rough_value;
} TablePoint;

typedef struct {
    Field field; /* that it was last asked for */
    bool exists;
    Value least, greatest;
} TableRange;

struct Conversion {
    ConversionKind kind;
    size_t count;
    double to_raw[2]; /* if its slope is not 0: the line that a polynomial is the inverse of */
    union {
        const Decimal *terms;     /* from the lowest power; the last is not 0, unless it is the only one */
        const TablePoint *points; /* by rising raw value */
        const Label *labels;
        PluginUse *plugin;
    };
    union {
        const double *rough_terms; /* `terms` as doubles */
        char *fault;               /* the plugin's latest, in FAULT_SIZE bytes */
        GHashTable *by_name;       /* of a long enum: the first Label with each name, in any letter case */
        TableRange *range;         /* a table's, which takes a walk over all its points */
    };
};

/* Keeps the text of a plugin's fault until its next one, so that faults without end take no memory. */
const char *conversion_keep_fault(const Conversion *conversion, const char *text);

static inline double rough_poly(const double *terms, size_t count, double x)
{
    double sum = terms[count - 1];
    while (--count)
        sum = sum * x + terms[count - 1];
    return sum;
}
