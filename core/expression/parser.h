/* From text to a tree. read.c says which text is an expression at all. */
#pragma once

#include "expression/operations.h"

/* Each gives NULL after a fault. */

/*     sum      = product {("+" | "-") product}
 *     product  = signed {("*" | "/" | "%") signed}
 *     signed   = ["+" | "-"] (number | "text" | $name | @name | "(" sum ")" | function "(" [sum {"|" sum}] ")") */
Expression *parse_expression(Cell cell, const ExpressionNames *names);
/* Text with $name or ${name} in it. */
typedef enum { TEMPLATE_TEXT, TEMPLATE_PROSE, TEMPLATE_ONLY_BRACES } TemplateKind;
Expression *parse_template(Cell cell, const ExpressionNames *names, TemplateKind kind);
Expression *parse_constant(Input *input, Datum datum);

/* Whether the first character can be part of a variable's name. */
bool is_name_character(const char *text);
/* Where those characters end. */
const char *skip_word(const char *text);
/* The function that the text starts to call, or NULL. */
const Operation *function_called(const char *text);
/* Whether the text starts with a sign and a name that is known. */
bool starts_with_known_name(const char *text, const ExpressionNames *names);
