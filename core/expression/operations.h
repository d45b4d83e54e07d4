/* The operators and functions of expressions, and the tree that they make. */
#pragma once

#include "expression/expression.h"

enum { MOST_OPERANDS = 3 };

typedef struct {
    const char *name;
    const char *form; /* how to write a function */
    int least, most;  /* operands. With `most` 0, any further one joins the result of those before it. */
    DatumType takes[MOST_OPERANDS], gives;
    /* An operand that was left out has no value. */
    bool (*apply)(const Value *operands, Scratch *scratch, Value *result, GError **error);
} Operation;

/* The operator with this sign, or the function of this name in any letter case. NULL if there is none. */
const Operation *operation_find(const char *name);
/* "; did you mean 'round'?", or a list of all functions. */
const char *operation_hint(Input *input, const char *wrong);
/* No cell can name these. */
extern const Operation OPERATION_NEGATE, OPERATION_JOIN;

typedef enum {
    NODE_CONSTANT,
    NODE_REFERENCE,
    NODE_SHOWN, /* a reference in a description */
    NODE_OPERATION
} NodeKind;

struct Expression {
    NodeKind kind;
    DatumType type;
    unsigned reads;
    const char *text; /* of the whole cell; only at the root */
    union {
        Datum constant;
        Reference reference;
        struct {
            const Operation *operation;
            const Expression *operands[MOST_OPERANDS];
        };
    };
};
