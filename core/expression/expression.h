/* Expressions in cells, such as `max(@temp|$low) + 0.5`. They are read once, at load, where every part without a name
 * in it is worked out. All of it lives as long as the Input. */
#pragma once

#include "expression/datum.h"

typedef struct Expression Expression;

enum { EXPRESSION_MOST_PARTS = 256, EXPRESSION_MOST_DEPTH = 32, EXPRESSION_LONGEST_NAME = 256 };

/* Each is a bit, so that they make sets. */
typedef enum {
    REFERENCE_VARIABLE = 1,
    REFERENCE_ARGUMENT = 2,
    REFERENCE_SEQUENCE = 4,
    REFERENCE_PARAMETER = 8,
    REFERENCE_NOW = 16
} ReferenceKind;

/* Something that an expression reads when it is evaluated. */
typedef struct {
    ReferenceKind kind;
    int index; /* among those of its kind */
    DatumType type;
    const char *name; /* as written, with its sign */
    bool is_counted;  /* only a number will do */
} Reference;

/* What names mean in a cell. `sign` is $ or @. A name may hold signs and spaces, so the longest is tried first. */
typedef struct {
    void *context;
    /* Fills in the kind, the index and, if it is known, the type. False if there is no such name. */
    bool (*find)(void *context, char sign, const char *name, Reference *reference);
    /* Reports an unknown name. */
    void (*report)(void *context, Cell cell, char sign, const char *name);
    bool has_variables; /* in the file: an unknown name in text is then a slip, and not part of the text */
    Input *files;       /* that reads file(NAME); NULL for the cell's own */
} ExpressionNames;

/* Reads a cell in which a literal of this type may stand too. For that, it gives NULL and reports nothing, so that
 * the caller reads it. Ask for labels and quotes first. `names` may be NULL. False after a fault. */
bool expression_read(Cell cell, DatumType type, const ExpressionNames *names, const Expression **expression);
/* The same for any type, where a literal becomes a constant. NULL after a fault. */
const Expression *expression_read_any(Cell cell, bool quoted, const ExpressionNames *names);
/* For a value that comes from outside the procedure: a literal, or file(NAME). */
bool expression_read_literal(Cell cell, Datum *datum);
/* For a description. Gives text in which variables are filled in, if they have values. NULL if it has none. */
const Expression *expression_read_prose(Cell cell, const ExpressionNames *names);
/* For the name of a command or a parameter, such as ${app}_NOOP. With `only_braces`, $app is left as it is. NULL if it
 * has no variables. */
const Expression *expression_read_name(Cell cell, bool only_braces, const ExpressionNames *names);

/* Whether the text can name a variable: letters of any script, digits and _, and no digit first. */
bool expression_is_name(const char *text);

/* The cell's text. */
const char *expression_text(const Expression *expression);
DatumType expression_type(const Expression *expression);
/* The set of kinds that it reads: 0 for a constant, or for NULL. */
unsigned expression_reads(const Expression *expression);
/* What it reads, if it is that and nothing more. Otherwise NULL. */
const Reference *expression_as_reference(const Expression *expression);
/* The same for `size(` of that `)`. */
const Reference *expression_size_of(const Expression *expression);
/* Notes that only a number will do for its result. */
void expression_expect_number(const Expression *expression);
/* Adds each Reference that it reads to `references`. It takes NULL. */
void expression_list_references(const Expression *expression, GPtrArray *references);

typedef struct {
    Datum (*read)(void *context, const Reference *reference); /* no value if it has none; may be NULL for a constant */
    void *context;
    Scratch *scratch;
} Evaluation;

/* The result may point into what was read, or into the scratch. Arithmetic allocates nothing. */
bool expression_evaluate(const Expression *expression, const Evaluation *evaluation, Datum *result, GError **error);
/* The text that a description gives; `plain` if it is NULL. */
const char *expression_fill(const Expression *prose, const char *plain, const Evaluation *evaluation);
/* The same expression with the present values in place of the references of these kinds. It lives in the scratch.
 * NULL after a fault. */
const Expression *expression_bind(const Expression *expression, unsigned kinds, const Evaluation *evaluation,
                                  GError **error);
