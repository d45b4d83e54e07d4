/* Whole numbers that never wrap. Lua's own are signed and have 64 bits. Here, those from 2^63 to 2^64 are light user
 * data, which takes no memory, and all others up to 127 bits are full user data. Each number has only one form. */
#pragma once

#include "sandbox.h"

typedef __int128 Exact;

/* Gives such numbers their operators. */
void wide_install(lua_State *lua);
void wide_push(lua_State *lua, Exact number);
/* Whether the value is a whole number that Lua has no form for. */
bool wide_is(lua_State *lua, int index);
/* False for what is no whole number, and for a float. */
bool wide_get(lua_State *lua, int index, Exact *number);
/* Gives an INT, UINT or REAL; SATRUN_NO_VALUE for what is no number. */
SatrunValue wide_read(lua_State *lua, int index);
/* Reads digits with a sign. A base of 0 means ten, or sixteen after 0x. False for other text, and for a decimal beyond
 * 127 bits, which Lua reads as a float. In another base that raises an error. */
bool wide_parse(lua_State *lua, const char *text, int base, Exact *number);

/* The functions that stand in for those of Lua's operators that can wrap, or that overlook user data. */
typedef struct {
    const char *symbol;   /* "neg" for the minus before one operand */
    const char *variable; /* its name in the library, and in the compiled source */
    lua_CFunction function;
} WideOperator;

enum { WIDE_OPERATORS = 9 };
extern const WideOperator WIDE_OPERATOR[WIDE_OPERATORS];

/* Makes the functions in the table on top of the stack take and give such numbers. */
void wide_adapt_functions(lua_State *lua);
