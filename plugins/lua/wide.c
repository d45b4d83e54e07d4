#include "sandbox.h"

#include <inttypes.h>

typedef __int128 Exact;

void wide_push(lua_State *lua, uint64_t number)
{
    if (number > INT64_MAX)
        lua_pushlightuserdata(lua, (void *)(uintptr_t)number);
    else
        lua_pushinteger(lua, (lua_Integer)number);
}

SatrunValue wide_read(lua_State *lua, int index)
{
    int type = lua_type(lua, index);
    if (type == LUA_TLIGHTUSERDATA) {
        uint64_t number = (uintptr_t)lua_touserdata(lua, index);
        return (SatrunValue){.type = SATRUN_UINT, .integer = (int64_t)number, .number = (double)number};
    }
    if (type != LUA_TNUMBER)
        return (SatrunValue){.type = SATRUN_NO_VALUE};
    if (!lua_isinteger(lua, index))
        return (SatrunValue){.type = SATRUN_REAL, .number = lua_tonumber(lua, index)};
    lua_Integer number = lua_tointeger(lua, index);
    return (SatrunValue){.type = SATRUN_INT, .integer = number, .number = (double)number};
}

static SatrunValue operand(lua_State *lua, int index)
{
    SatrunValue value = wide_read(lua, index);
    if (value.type == SATRUN_NO_VALUE)
        luaL_typeerror(lua, index, "number");
    return value;
}

static Exact exact(SatrunValue value)
{
    return value.type == SATRUN_UINT ? (Exact)(uint64_t)value.integer : (Exact)value.integer;
}

/* False where the result is not a whole number that can be had exactly. Lua's // and % round down. */
static bool calculate_exactly(int operation, Exact left, Exact right, Exact *result)
{
    if (operation == LUA_OPMUL)
        return !__builtin_mul_overflow(left, right, result);
    if (operation == LUA_OPADD || operation == LUA_OPSUB || operation == LUA_OPUNM) {
        *result = operation == LUA_OPADD ? left + right : operation == LUA_OPSUB ? left - right : -left;
        return true;
    }
    if (!right || (operation != LUA_OPIDIV && operation != LUA_OPMOD))
        return false;
    Exact quotient = left / right - (left % right && (left < 0) != (right < 0));
    *result = operation == LUA_OPIDIV ? quotient : left - quotient * right;
    return true;
}

static int calculate(lua_State *lua)
{
    int operation = (int)lua_tointeger(lua, lua_upvalueindex(1));
    SatrunValue left = operand(lua, 1), right = operand(lua, 2);
    Exact result;
    if (left.type == SATRUN_REAL || right.type == SATRUN_REAL ||
        !calculate_exactly(operation, exact(left), exact(right), &result)) {
        lua_pushnumber(lua, left.number);
        lua_pushnumber(lua, right.number);
        lua_arith(lua, operation);
    } else if (result >= 0 && result <= UINT64_MAX) {
        wide_push(lua, (uint64_t)result);
    } else if (result < 0 && result >= INT64_MIN) {
        lua_pushinteger(lua, (lua_Integer)result);
    } else {
        lua_pushnumber(lua, (double)result);
    }
    return 1;
}

static int calculate_bits(lua_State *lua)
{
    for (int i = 1; i <= 2; i++)
        lua_pushinteger(lua, lua_islightuserdata(lua, i) ? wide_read(lua, i).integer : luaL_checkinteger(lua, i));
    lua_arith(lua, (int)lua_tointeger(lua, lua_upvalueindex(1)));
    wide_push(lua, (uint64_t)lua_tointeger(lua, -1));
    return 1;
}

static long double precise(SatrunValue value)
{
    return value.type == SATRUN_REAL ? value.number : (long double)exact(value);
}

static int compare(lua_State *lua)
{
    long double left = precise(operand(lua, 1)), right = precise(operand(lua, 2));
    lua_pushboolean(lua, lua_tointeger(lua, lua_upvalueindex(1)) == LUA_OPLT ? left < right : left <= right);
    return 1;
}

static int to_text(lua_State *lua)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, (uint64_t)wide_read(lua, 1).integer);
    lua_pushstring(lua, text);
    return 1;
}

/* Equality needs no operator: light user data is equal by value, and a smaller number is never held this way. */
void wide_install(lua_State *lua)
{
    static const struct {
        const char *event;
        lua_CFunction function;
        int operation;
    } operators[] = {
        {"__add", calculate, LUA_OPADD},
        {"__sub", calculate, LUA_OPSUB},
        {"__mul", calculate, LUA_OPMUL},
        {"__div", calculate, LUA_OPDIV},
        {"__idiv", calculate, LUA_OPIDIV},
        {"__mod", calculate, LUA_OPMOD},
        {"__pow", calculate, LUA_OPPOW},
        {"__unm", calculate, LUA_OPUNM},
        {"__band", calculate_bits, LUA_OPBAND},
        {"__bor", calculate_bits, LUA_OPBOR},
        {"__bxor", calculate_bits, LUA_OPBXOR},
        {"__bnot", calculate_bits, LUA_OPBNOT},
        {"__shl", calculate_bits, LUA_OPSHL},
        {"__shr", calculate_bits, LUA_OPSHR},
        {"__lt", compare, LUA_OPLT},
        {"__le", compare, LUA_OPLE},
        {"__tostring", to_text, 0},
    };
    lua_pushlightuserdata(lua, NULL);
    lua_newtable(lua);
    for (size_t i = 0; i < sizeof operators / sizeof operators[0]; i++) {
        lua_pushinteger(lua, operators[i].operation);
        lua_pushcclosure(lua, operators[i].function, 1);
        lua_setfield(lua, -2, operators[i].event);
    }
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}
