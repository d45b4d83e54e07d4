#include "wide.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define EXACT_MAX ((Exact)(~(unsigned __int128)0 >> 1))

void wide_push(lua_State *lua, Exact number)
{
    if (number == (int64_t)number) {
        lua_pushinteger(lua, (lua_Integer)number);
    } else if (number == (uint64_t)number) {
        lua_pushlightuserdata(lua, (void *)(uintptr_t)number);
    } else {
        memcpy(lua_newuserdatauv(lua, sizeof number, 0), &number, sizeof number);
        luaL_setmetatable(lua, "number");
    }
}

bool wide_is(lua_State *lua, int index)
{
    int type = lua_type(lua, index);
    return type == LUA_TLIGHTUSERDATA || (type == LUA_TUSERDATA && lua_rawlen(lua, index) == sizeof(Exact));
}

bool wide_get(lua_State *lua, int index, Exact *number)
{
    if (lua_isinteger(lua, index))
        *number = lua_tointeger(lua, index);
    else if (!wide_is(lua, index))
        return false;
    else if (lua_islightuserdata(lua, index))
        *number = (uintptr_t)lua_touserdata(lua, index);
    else
        memcpy(number, lua_touserdata(lua, index), sizeof *number);
    return true;
}

SatrunValue wide_read(lua_State *lua, int index)
{
    Exact whole;
    if (!wide_get(lua, index, &whole))
        return lua_type(lua, index) == LUA_TNUMBER
                   ? (SatrunValue){.type = SATRUN_REAL, .number = lua_tonumber(lua, index)}
                   : (SatrunValue){.type = SATRUN_NO_VALUE};
    if (whole == (int64_t)whole)
        return (SatrunValue){.type = SATRUN_INT, .integer = (int64_t)whole, .number = (double)(int64_t)whole};
    if (whole == (uint64_t)whole)
        return (SatrunValue){.type = SATRUN_UINT, .integer = (int64_t)whole, .number = (double)whole};
    return (SatrunValue){.type = SATRUN_REAL, .number = (double)whole};
}

static int too_large(lua_State *lua)
{
    sandbox_of(lua)->exhausted = true;
    return luaL_error(lua,
                      SATRUN_MESSAGE("an integer has more than 127 bits; to calculate with floats, start with 1.0 *"));
}

bool wide_parse(lua_State *lua, const char *text, int base, Exact *number)
{
    static const char SPACES[] = " \t\r\n\f\v";
    text += strspn(text, SPACES);
    int sign = *text == '-' ? -1 : 1;
    text += *text == '-' || *text == '+';
    bool is_hex = !base && text[0] == '0' && tolower((unsigned char)text[1]) == 'x', fits = true;
    int radix = is_hex ? 16 : base ? base : 10;
    const char *first = text + (is_hex ? 2 : 0), *at = first;
    for (*number = 0; isalnum((unsigned char)*at); at++) {
        int digit = isdigit((unsigned char)*at) ? *at - '0' : tolower((unsigned char)*at) - 'a' + 10;
        if (digit >= radix)
            return false;
        fits &= !__builtin_mul_overflow(*number, radix, number) && !__builtin_add_overflow(*number, digit, number);
    }
    if (at == first || at[strspn(at, SPACES)])
        return false;
    if (!fits)
        return (is_hex || base) && too_large(lua);
    *number *= sign;
    return true;
}

/* As in Lua, text that is a number counts as one. True if it is whole; otherwise there is a float at `index`. */
static bool operand(lua_State *lua, int index, Exact *number)
{
    if (wide_get(lua, index, number))
        return true;
    if (lua_type(lua, index) == LUA_TSTRING && wide_parse(lua, lua_tostring(lua, index), 0, number))
        return true;
    if (!lua_isnumber(lua, index))
        luaL_error(lua, SATRUN_MESSAGE("attempt to perform arithmetic on a %s value"), luaL_typename(lua, index));
    return false;
}

/* False if the result is too large. A negative number keeps its sign. */
static bool shift_left(Exact number, Exact places, Exact *result)
{
    if (places <= 0 || !number) {
        *result = places > 0 || places < -126 ? -(number < 0) : number >> (int)-places;
        return true;
    }
    return places < 127 && !__builtin_mul_overflow(number, (Exact)1 << (int)places, result);
}

/* False if the result is too large. Lua's // and % round down. */
static bool calculate_exactly(int operation, Exact left, Exact right, Exact *result)
{
    switch (operation) {
    case LUA_OPADD:
        return !__builtin_add_overflow(left, right, result);
    case LUA_OPSUB:
        return !__builtin_sub_overflow(left, right, result);
    case LUA_OPMUL:
        return !__builtin_mul_overflow(left, right, result);
    case LUA_OPSHL:
    case LUA_OPSHR:
        return shift_left(left, operation == LUA_OPSHL ? right : -right, result);
    case LUA_OPIDIV:
    case LUA_OPMOD:
        *result = left / right - (left % right && (left < 0) != (right < 0));
        if (operation == LUA_OPMOD)
            *result = left % right + (left % right && (left < 0) != (right < 0) ? right : 0);
        return true;
    case LUA_OPUNM:
        *result = -left;
        return true;
    case LUA_OPBNOT: /* a 64-bit field keeps its width */
        *result = left == (uint64_t)left ? (Exact) ~(uint64_t)left : ~left;
        return true;
    default:
        *result = operation == LUA_OPBAND ? left & right : operation == LUA_OPBOR ? left | right : left ^ right;
        return true;
    }
}

static Exact bits_of_float(lua_State *lua, int index)
{
    double number = lua_tonumber(lua, index);
    if (number != floor(number) || fabs(number) >= 0x1p127)
        luaL_error(lua, SATRUN_MESSAGE("number has no integer representation"));
    return (Exact)number;
}

static int calculate_slowly(lua_State *lua, int operation)
{
    bool on_bits = operation >= LUA_OPBAND && operation != LUA_OPUNM;
    int count = operation >= LUA_OPUNM ? 1 : 2;
    Exact numbers[2] = {0}, result = 0;
    bool whole[2] = {true, true};
    lua_settop(lua, count);
    for (int i = 0; i < count; i++) {
        whole[i] = operand(lua, i + 1, &numbers[i]);
        if (on_bits && !whole[i])
            numbers[i] = bits_of_float(lua, i + 1);
    }
    if (!on_bits && (!whole[0] || !whole[1] || operation == LUA_OPDIV || operation == LUA_OPPOW)) {
        for (int i = 0; i < count; i++)
            lua_pushnumber(lua, whole[i] ? (double)numbers[i] : lua_tonumber(lua, i + 1));
        lua_arith(lua, operation);
        return 1;
    }
    if (!numbers[1] && (operation == LUA_OPIDIV || operation == LUA_OPMOD))
        return luaL_error(lua, SATRUN_MESSAGE("attempt to divide by zero"));
    /* Without the lowest number, each has a negative. */
    if (!calculate_exactly(operation, numbers[0], numbers[1], &result) || result < -EXACT_MAX)
        return too_large(lua);
    wide_push(lua, result);
    return 1;
}

/* For + - and *, which nearly always meet two of Lua's own numbers. */
static inline int calculate(lua_State *lua, int operation)
{
    if (lua_type(lua, 1) != LUA_TNUMBER || lua_type(lua, 2) != LUA_TNUMBER)
        return calculate_slowly(lua, operation);
    if (lua_isinteger(lua, 1) && lua_isinteger(lua, 2)) {
        Exact left = lua_tointeger(lua, 1), right = lua_tointeger(lua, 2);
        wide_push(lua, operation == LUA_OPADD ? left + right : operation == LUA_OPSUB ? left - right : left * right);
    } else {
        lua_settop(lua, 2); /* an operand that is a call may give more results */
        lua_arith(lua, operation);
    }
    return 1;
}

static long double precise(lua_State *lua, int index, Exact *whole)
{
    if (wide_get(lua, index, whole))
        return (long double)*whole;
    if (lua_type(lua, index) != LUA_TNUMBER)
        luaL_error(lua, SATRUN_MESSAGE("attempt to compare a number with a %s value"), luaL_typename(lua, index));
    double number = lua_tonumber(lua, index);
    *whole = isless(fabs(number), 0x1p127) ? (Exact)number : 0;
    return number;
}

/* Rounding keeps order, so the last bits matter only where the rounded numbers are the same. */
static int compare(lua_State *lua, int operation)
{
    Exact a, b;
    long double left = precise(lua, 1, &a), right = precise(lua, 2, &b);
    bool same = left == right && a == b, less = left == right ? a < b : isless(left, right);
    lua_pushboolean(lua, operation == LUA_OPEQ ? same : less || (same && operation == LUA_OPLE));
    return 1;
}

static bool are_equal(lua_State *lua)
{
    lua_settop(lua, 2);
    bool left = wide_is(lua, 1), right = wide_is(lua, 2);
    if ((left && (right || lua_type(lua, 2) == LUA_TNUMBER)) || (right && lua_type(lua, 1) == LUA_TNUMBER))
        return compare(lua, LUA_OPEQ) && lua_toboolean(lua, -1);
    return lua_rawequal(lua, 1, 2);
}

static int push_truth(lua_State *lua, bool truth)
{
    lua_pushboolean(lua, truth);
    return 1;
}

#define OPERATOR(name, result) \
    static int name(lua_State *lua) \
    { \
        return result; \
    }
OPERATOR(add, calculate(lua, LUA_OPADD))
OPERATOR(subtract, calculate(lua, LUA_OPSUB))
OPERATOR(multiply, calculate(lua, LUA_OPMUL))
OPERATOR(divide_down, calculate_slowly(lua, LUA_OPIDIV))
OPERATOR(negate, calculate_slowly(lua, LUA_OPUNM))
OPERATOR(shift_up, calculate_slowly(lua, LUA_OPSHL))
OPERATOR(shift_down, calculate_slowly(lua, LUA_OPSHR))
OPERATOR(equal, push_truth(lua, are_equal(lua)))
OPERATOR(unequal, push_truth(lua, !are_equal(lua)))
OPERATOR(calculate_event, calculate_slowly(lua, (int)lua_tointeger(lua, lua_upvalueindex(1))))
OPERATOR(compare_event, compare(lua, (int)lua_tointeger(lua, lua_upvalueindex(1))))

const WideOperator WIDE_OPERATOR[WIDE_OPERATORS] = {
    {"+", "_00add", add},          {"-", "_00sub", subtract}, {"*", "_00mul", multiply},
    {"//", "_00div", divide_down}, {"neg", "_00neg", negate}, {"<<", "_00shl", shift_up},
    {">>", "_00shr", shift_down},  {"==", "_00eq", equal},    {"~=", "_00ne", unequal},
};

static int to_text(lua_State *lua)
{
    char text[48], *at = text + sizeof text;
    Exact number = 0;
    wide_get(lua, 1, &number);
    for (Exact rest = number < 0 ? -number : number; rest; rest /= 10)
        *--at = (char)('0' + rest % 10);
    if (number < 0)
        *--at = '-';
    lua_pushlstring(lua, at, text + sizeof text - at);
    return 1;
}

static int join(lua_State *lua)
{
    for (int i = 1; i <= 2; i++)
        if (wide_is(lua, i))
            luaL_tolstring(lua, i, NULL);
        else
            lua_pushvalue(lua, i);
    lua_concat(lua, 2);
    return 1;
}

void wide_install(lua_State *lua)
{
    /* In the order of LUA_OPADD and the rest. */
    static const char *const EVENTS[] = {"__add",  "__sub", "__mul",  "__mod", "__pow", "__div", "__idiv",
                                         "__band", "__bor", "__bxor", "__shl", "__shr", "__unm", "__bnot"};
    lua_pushlightuserdata(lua, NULL);
    luaL_newmetatable(lua, "number");
    for (int operation = LUA_OPADD; operation <= LUA_OPBNOT; operation++) {
        lua_pushinteger(lua, operation);
        lua_pushcclosure(lua, calculate_event, 1);
        lua_setfield(lua, -2, EVENTS[operation]);
    }
    for (int operation = LUA_OPLT; operation <= LUA_OPLE; operation++) {
        lua_pushinteger(lua, operation);
        lua_pushcclosure(lua, compare_event, 1);
        lua_setfield(lua, -2, operation == LUA_OPLT ? "__lt" : "__le");
    }
    luaL_setfuncs(lua, (const luaL_Reg[]){{"__tostring", to_text}, {"__concat", join}, {NULL, NULL}}, 0);
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}
