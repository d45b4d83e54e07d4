#include "sandbox.h"

#include "tokens.h"
#include "wide.h"

#include <lualib.h>
#include <math.h>
#include <stdlib.h>

static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    Sandbox *sandbox = context;
    size_t others = sandbox->memory - (block ? old_size : 0);
    if (size > ((size_t)MAX_MEMORY_MIB << 20) - others)
        return NULL;
    if (!size)
        free(block);
    block = size ? realloc(block, size) : NULL;
    if (block || !size)
        sandbox->memory = others + size;
    return block;
}

Sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

static void stop_running(lua_State *lua, lua_Debug *where)
{
    sandbox_of(lua)->exhausted = true;
    lua_getinfo(lua, "Sl", where);
    luaL_error(lua, SATRUN_MESSAGE("%s:%d: stopped after %d steps for one packet"), where->short_src,
               where->currentline, MAX_STEPS);
}

bool sandbox_open(Sandbox *sandbox)
{
#if LUA_VERSION_NUM >= 505
    sandbox->lua = lua_newstate(allocate, sandbox, 0);
#else
    sandbox->lua = lua_newstate(allocate, sandbox);
#endif
    return sandbox->lua != NULL;
}

void sandbox_close(Sandbox *sandbox)
{
    if (sandbox->lua)
        lua_close(sandbox->lua);
}

bool sandbox_call(Sandbox *sandbox, int arguments, int results)
{
    sandbox->exhausted = false;
    if (sandbox->counts_steps)
        lua_sethook(sandbox->lua, stop_running, LUA_MASKCOUNT, MAX_STEPS);
    int status = lua_pcall(sandbox->lua, arguments, results, 0);
    sandbox->exhausted |= status == LUA_ERRMEM;
    return status == LUA_OK;
}

const char *sandbox_error(const Sandbox *sandbox, int index)
{
    return lua_type(sandbox->lua, index) == LUA_TSTRING ? lua_tostring(sandbox->lua, index)
                                                        : SATRUN_MESSAGE("error() without a text");
}

static int function_iif(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TBOOLEAN);
    luaL_checkany(lua, 3);
    lua_pushvalue(lua, lua_toboolean(lua, 1) ? 2 : 3);
    return 1;
}

/* Lua's own min and max drop a NaN that is not their first argument. */
static int pick(lua_State *lua, bool largest)
{
    int best = 1;
    luaL_checkany(lua, 1);
    for (int i = 2; i <= lua_gettop(lua); i++) {
        if (!lua_rawequal(lua, i, i) || lua_compare(lua, largest ? best : i, largest ? i : best, LUA_OPLT))
            best = i;
    }
    lua_pushvalue(lua, best);
    return 1;
}

static int function_min(lua_State *lua)
{
    return pick(lua, false);
}

static int function_max(lua_State *lua)
{
    return pick(lua, true);
}

static int function_ln(lua_State *lua)
{
    lua_pushnumber(lua, log(luaL_checknumber(lua, 1)));
    return 1;
}

static int function_log10(lua_State *lua)
{
    lua_pushnumber(lua, log10(luaL_checknumber(lua, 1)));
    return 1;
}

/* Halves go away from zero. A second argument gives the number of decimals. */
static int function_round(lua_State *lua)
{
    bool to_whole = lua_gettop(lua) == 1;
    double scale = pow(10, (double)luaL_optinteger(lua, 2, 0));
    double rounded = round(luaL_checknumber(lua, 1) * scale) / scale;
    if (to_whole && rounded >= -0x1p63 && rounded < 0x1p63)
        lua_pushinteger(lua, (lua_Integer)rounded);
    else
        lua_pushnumber(lua, rounded);
    return 1;
}

static void push_module(lua_State *lua, lua_CFunction open, const char *kept)
{
    lua_pushcfunction(lua, open);
    lua_call(lua, 0, 1);
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        Span name;
        lua_pop(lua, 1);
        name.start = lua_tolstring(lua, -1, &name.length);
        if (!span_among(name, kept)) {
            lua_pushnil(lua);
            lua_setfield(lua, -3, name.start);
        }
    }
}

/* Left out: whatever reaches outside, catches the error that stops a script, or can spin without taking a step. */
void sandbox_push_library(lua_State *lua)
{
    static const luaL_Reg more_math[] = {{"min", function_min},     {"max", function_max},     {"ln", function_ln},
                                         {"log10", function_log10}, {"round", function_round}, {NULL, NULL}};
    push_module(lua, luaopen_base, "error ipairs next pairs select tonumber tostring type");
    wide_adapt_functions(lua);
    push_module(lua, luaopen_math, "abs acos asin atan ceil cos deg exp floor fmod huge log modf pi rad sin sqrt tan");
    luaL_setfuncs(lua, more_math, 0);
    wide_adapt_functions(lua);
    for (lua_pushnil(lua); lua_next(lua, -2);)
        lua_setfield(lua, -4, lua_tostring(lua, -2));
    lua_setfield(lua, -2, "math");
    push_module(lua, luaopen_string, "byte char format len lower reverse sub unpack upper");
    wide_adapt_functions(lua);
    lua_setfield(lua, -2, "string");
    push_module(lua, luaopen_table, "concat insert remove sort unpack");
    lua_setfield(lua, -2, "table");
    lua_getfield(lua, -1, "ln");
    lua_setfield(lua, -2, "LN");
    lua_pushcfunction(lua, function_iif);
    lua_setfield(lua, -2, "iif");
    for (size_t i = 0; i < WIDE_OPERATORS; i++) {
        lua_pushcfunction(lua, WIDE_OPERATOR[i].function);
        lua_setfield(lua, -2, WIDE_OPERATOR[i].variable);
    }
}
