/* Cuts a formula into tokens: Lua's own, and satrun's ways to write a name. Lua itself finds faults of syntax. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    TOKEN_END,
    TOKEN_SYMBOL,    /* an operator, a bracket or a keyword */
    TOKEN_NAME,      /* with its dots, in any alphabet */
    TOKEN_FIELD,     /* a name after `.` or `:` */
    TOKEN_PARAMETER, /* @name or `any name` */
    TOKEN_ARGUMENT,  /* $name or $`any name` */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_DROPPED
} TokenKind;

typedef struct {
    const char *start;
    size_t length;
} Span;

typedef struct Token Token;
struct Token {
    TokenKind kind;
    int binding; /* what it stands for, or -1 */
    Span blank;  /* the spaces and comments before it */
    Span text;   /* a name without its marks; an operator as Lua spells it */

    /* Where operators become calls */
    const char *function;    /* that stands in for this operator, or NULL */
    const Token *first_call; /* the operator of the outermost call that starts at this token */
    const Token *inner_call; /* of an operator: the next call that starts where its own does */
    int calls_ended;         /* after this token */
    bool ends_statement;     /* the bracket after those calls starts another, and must not call their result */
    bool is_unary;
};

/* Fills `tokens` unless it is NULL, and returns their number. The first and the last are TOKEN_END. */
size_t tokens_read(const char *source, Token *tokens);
/* `words` is a list with a space between each two. */
bool span_among(Span span, const char *words);
bool token_is(const Token *token, const char *symbols);
/* As 电压不小于5 does. */
bool name_holds_comparison(const char *name);
