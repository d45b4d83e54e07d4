/* Parameters that a packet's other fields give, by a formula. */
#pragma once

#include "expression/expression.h"
#include "import/meaning.h"

/* A part of an expression. */
typedef struct {
    const char *text;
    bool is_float; /* in the source's language, where whole numbers may divide in another way */
    int looseness; /* 0 if it never needs brackets */
} Term;

/* Stands for an item of the packet, whose name is not settled yet. */
Term derived_operand(Import *import, const Item *item, bool is_raw);
/* Adds a copy of `model`, which gives the names and the type, after all that the expression reads. */
Item *derived_add(Import *import, Definition *packet, const Item *model, const char *expression);
/* For trying an expression before that. NULL if satrun refuses it. */
const Expression *derived_parse(Import *import, const char *text);
/* Puts the names in. `items` are the packet's, as they were added. NULL, or why satrun cannot work it out. */
const char *derived_settle(Import *import, Item *item, const GPtrArray *items);

/* formula.c */

typedef enum { LANGUAGE_RUBY, LANGUAGE_PYTHON, LANGUAGE_RUBY_OR_PYTHON, LANGUAGE_OL } FormulaLanguage;

typedef struct {
    FormulaLanguage language;
    void *context;
    /* If the text starts by reading a parameter, moves past that, and sets the Term or the flaw. */
    void (*read_operand)(void *context, const char **at, Term *term, const char **flaw);
} FormulaSource;

/* Takes arithmetic, which may pass through variables. Nothing is run. NULL, or why it is more than that. */
const char *formula_translate(Import *import, const FormulaSource *source, const char *code, Term *result);
/* `left SIGN right`, for + - * / and %. */
Term term_combine(Import *import, Term left, char sign, Term right);
Term term_call(Import *import, const char *function, Term first, const Term *second, bool is_float);
/* Without its fraction. */
Term term_truncate(Import *import, Term term);
