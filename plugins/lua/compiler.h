/* The state of formula_compile. Every fault is raised as a Lua error, and all memory is Lua's, so nothing leaks. */
#pragma once

#include "formula.h"
#include "tokens.h"

typedef struct {
    Formula *formula;
    lua_State *lua;
    const SatrunRuleSetup *setup; /* NULL for a conversion */
    Token *tokens;
    size_t token_count;
    int library, free_names; /* tables on the stack */
    Binding bindings[MAX_BINDINGS + WIDE_OPERATORS];
    size_t binding_count;
} Compiler;

/* Raises an error that names the token's line, in a script. The format is that of lua_pushfstring. */
__attribute__((noreturn)) void compiler_fail(const Compiler *compiler, const Token *token, const char *format, ...);
/* Pops a string or user data, and keeps it for as long as the formula lives. */
void compiler_keep(const Compiler *compiler);
const char *compiler_keep_text(const Compiler *compiler, Span text);
/* Pushes `prefix` and `name` as one name that Lua can read. */
const char *compiler_push_variable(const Compiler *compiler, const char *prefix, Span name);

/* Gives a binding to each token that names something from outside the source. */
void compiler_bind_names(Compiler *compiler);
/* Refuses what Lua would take, but never as the user means it. Before and after the names are bound. */
void compiler_check_typing(const Compiler *compiler);
void compiler_check_meaning(Compiler *compiler);
/* Marks the operators that must become calls, and binds their functions. */
void compiler_replace_operators(Compiler *compiler);
