/* An expression or a script, compiled. Each name that it does not define is a binding: a variable that C sets. */
#pragma once

#include "wide.h"

enum { MAX_BINDINGS = 150, MAX_SOURCE_KIB = 64 };

typedef enum {
    BINDING_CONSTANT, /* a part of the library, or a number that Lua cannot write */
    BINDING_INPUT,    /* a parameter; in a conversion, the raw value */
    BINDING_BASELINE,
    BINDING_ARGUMENT,
    BINDING_ELAPSED
} BindingKind;

typedef struct {
    BindingKind kind;
    const char *name;     /* the user's */
    const char *variable; /* Lua's */
    uint32_t index;       /* among the inputs or the arguments */
    int upvalue;
    bool meets_number, meets_text; /* it is compared with such a literal */
    BindingKind peer_kind;         /* of what else it is compared with; BINDING_CONSTANT for nothing */
    uint32_t peer_index;
} Binding;

/* What stays on the Lua stack. The maker runs a script's top level, and gives the function for each packet. */
enum { SLOT_STORE = 1, SLOT_MAKER, SLOT_FUNCTION, SLOT_COUNT = SLOT_FUNCTION };

/* Its arrays and strings belong to the Lua state. */
typedef struct {
    Sandbox sandbox;
    const SatrunHost *host;
    const char *setting;
    bool is_script;
    Binding *bindings;
    size_t binding_count;
    const char **inputs, **labels; /* the inputs start with those of the rule's setup */
    uint32_t input_count, label_count;
} Formula;

/* `formula` is all zeros, and must not move. `setup` is NULL for a conversion. */
SatrunStatus formula_open(Formula *formula, const SatrunHost *host, const char *setting, const SatrunRuleSetup *setup);
/* Closes it, after a failure too, and frees the block that starts with it. */
void formula_free(void *formula);

/* Each of these three gives false with the error on top of the stack. */
bool formula_set(Formula *formula, const Binding *binding, const SatrunValue *value);
/* Runs the maker, so that a script's variables start afresh. */
bool formula_restart(Formula *formula);
/* Leaves so many results above SLOT_COUNT, in place of whatever was there. */
bool formula_call(Formula *formula, int results);

/* For formula_open, which calls it protected: pushes the maker. Arrays and strings go into the table at SLOT_STORE. */
void formula_compile(Formula *formula, const char *source, const SatrunRuleSetup *setup);

extern const SatrunRule formula_rule;
extern const SatrunConversion formula_conversion;
