/* Most conversions are plain arithmetic, for which entering Lua takes several times as long as the work. This gives the
 * same results as Lua for + - * / ^ and a few functions, and declines everything else. */
#pragma once

#include <lua.h>
#include <satrun/plugin.h>
#include <stdbool.h>

enum { MOST_OPERATIONS = 64 };

typedef struct {
    char symbol;      /* an operator; or x, n for a number, ~ for a minus sign, f for a function */
    bool is_whole;    /* its result is an integer if x is one */
    bool is_constant; /* x has no part in its result */
    union {
        double number;
        double (*function)(double);
    };
} Operation;

typedef struct {
    Operation operations[MOST_OPERATIONS]; /* each after its operands */
    int count;                             /* 0 if the expression was declined */
} Arithmetic;

/* For an expression that has passed Lua's compiler. `lua` reads its numbers. */
void arithmetic_compile(Arithmetic *arithmetic, lua_State *lua, const char *expression);
/* False if Lua must do it: the raw value is no number, or an integer is too large for a double. */
bool arithmetic_calculate(const Arithmetic *arithmetic, const SatrunValue *raw, SatrunValue *value);
