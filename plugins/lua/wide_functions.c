/* Stands between a formula and those functions of the library that would wrap a large integer, or refuse one. */
#include "tokens.h"
#include "wide.h"

#include <ctype.h>
#include <string.h>

static int call_original(lua_State *lua)
{
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static int with_floats(lua_State *lua)
{
    for (int i = lua_gettop(lua); i > 0; i--)
        if (wide_is(lua, i)) {
            lua_pushnumber(lua, wide_read(lua, i).number);
            lua_replace(lua, i);
        }
    return call_original(lua);
}

static int keep_whole(lua_State *lua)
{
    return lua_gettop(lua) == 1 && (lua_isinteger(lua, 1) || wide_is(lua, 1)) ? 1 : with_floats(lua);
}

static int absolute(lua_State *lua)
{
    Exact number;
    if (!wide_get(lua, 1, &number))
        return call_original(lua);
    wide_push(lua, number < 0 ? -number : number);
    return 1;
}

static int remainder_of(lua_State *lua)
{
    Exact left, right;
    if (!wide_get(lua, 1, &left) || !wide_get(lua, 2, &right) || !right)
        return with_floats(lua);
    wide_push(lua, left % right);
    return 1;
}

static int to_number(lua_State *lua)
{
    Exact number;
    lua_Integer base = luaL_optinteger(lua, 2, 0);
    if (lua_gettop(lua) == 1 && wide_is(lua, 1))
        return 1;
    if (lua_type(lua, 1) != LUA_TSTRING || base < 0 || base == 1 || base > 36 ||
        !wide_parse(lua, lua_tostring(lua, 1), (int)base, &number))
        return call_original(lua);
    wide_push(lua, number);
    return 1;
}

static int type_of(lua_State *lua)
{
    if (!wide_is(lua, 1))
        return call_original(lua);
    lua_pushliteral(lua, "number");
    return 1;
}

/* Lua gives an unsigned field from 2^63 up as a negative number. Each letter but x, X and the one after X is a field.
 */
static int unpack(lua_State *lua)
{
    const char *format = luaL_checkstring(lua, 1);
    int count = call_original(lua), index = lua_gettop(lua) - count + 1;
    luaL_checkstack(lua, 1, NULL);
    for (const char *at = format; *at; at++) {
        if (!isalpha((unsigned char)*at) || *at == 'x' || *at == 'X' || (at > format && at[-1] == 'X'))
            continue;
        if (strchr("IJLT", *at)) {
            wide_push(lua, (uint64_t)lua_tointeger(lua, index));
            lua_replace(lua, index);
        }
        index++;
    }
    return count;
}

void wide_adapt_functions(lua_State *lua)
{
    static const struct {
        const char *names;
        lua_CFunction adapter;
    } ADAPTERS[] = {
        {"acos asin atan cos deg exp ln log log10 modf rad sin sqrt tan", with_floats},
        {"ceil floor round", keep_whole},
        {"abs", absolute},
        {"fmod", remainder_of},
        {"tonumber", to_number},
        {"type", type_of},
        {"unpack", unpack},
    };
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        Span name;
        name.start = lua_tolstring(lua, -2, &name.length);
        for (size_t i = 0; i < sizeof ADAPTERS / sizeof ADAPTERS[0]; i++)
            if (span_among(name, ADAPTERS[i].names)) {
                lua_pushvalue(lua, -1);
                lua_pushcclosure(lua, ADAPTERS[i].adapter, 1);
                lua_setfield(lua, -4, name.start);
            }
    }
}
