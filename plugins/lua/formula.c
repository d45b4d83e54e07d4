#include "formula.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    Formula *formula;
    const char *setting, *source;
    const SatrunRuleSetup *setup;
} Request;

static int load_protected(lua_State *lua)
{
    const Request *request = lua_touserdata(lua, 1);
    Formula *formula = request->formula;
    lua_settop(lua, 0);
    lua_newtable(lua);
    wide_install(lua);
    formula->setting = lua_pushstring(lua, request->setting);
    lua_setfield(lua, SLOT_STORE, "setting");
    formula_compile(formula, formula->is_script ? request->source : formula->setting, request->setup);
    lua_insert(lua, SLOT_MAKER);
    lua_settop(lua, SLOT_MAKER);
    return SLOT_MAKER;
}

static SatrunStatus read_script(const SatrunHost *host, const char *name, const char **source)
{
    SatrunBytes bytes;
    if (host->read_file(host, NULL, name, MAX_SOURCE_KIB * 1024UL, &bytes))
        return SATRUN_FAILED;
    const char *text = (const char *)bytes.data;
    if (strlen(text) != bytes.size)
        return satrun_fail(host, "%s is not UTF-8 text; save it as UTF-8", name);
    *source = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
    return SATRUN_OK;
}

SatrunStatus formula_open(Formula *formula, const SatrunHost *host, const char *setting, const SatrunRuleSetup *setup)
{
    size_t length = strlen(setting);
    if (!length || length > MAX_SOURCE_KIB * 1024UL)
        return satrun_fail(host, "it needs an expression of at most %d KiB, or the name of a .lua file",
                           MAX_SOURCE_KIB);
    formula->host = host;
    formula->is_script = length > 4 && strcasecmp(setting + length - 4, ".lua") == 0;
    Request request = {.formula = formula, .setting = setting, .setup = setup};
    if (formula->is_script && read_script(host, setting, &request.source))
        return SATRUN_FAILED;
    if (!sandbox_open(&formula->sandbox))
        return satrun_fail(host, "out of memory");
    lua_State *lua = formula->sandbox.lua;
    lua_pushcfunction(lua, load_protected);
    lua_pushlightuserdata(lua, &request);
    if (!sandbox_call(&formula->sandbox, 1, SLOT_MAKER))
        return satrun_fail(host, "%s", sandbox_error(&formula->sandbox, -1));
    lua_settop(lua, SLOT_COUNT);
    lua_gc(lua, LUA_GCCOLLECT);
    return SATRUN_OK;
}

void formula_free(void *formula)
{
    sandbox_close(&((Formula *)formula)->sandbox);
    free(formula);
}

static int push_text(lua_State *lua)
{
    const SatrunBytes *text = lua_touserdata(lua, 1);
    lua_pushlstring(lua, (const char *)text->data, text->size);
    return 1;
}

bool formula_set(Formula *formula, const Binding *binding, const SatrunValue *value)
{
    lua_State *lua = formula->sandbox.lua;
    if (value->type == SATRUN_REAL) {
        lua_pushnumber(lua, value->number);
    } else if (value->type == SATRUN_UINT) {
        wide_push(lua, (uint64_t)value->integer);
    } else if (value->type == SATRUN_INT) {
        lua_pushinteger(lua, value->integer);
    } else if (value->type == SATRUN_NO_VALUE) {
        lua_pushnil(lua);
    } else {
        /* Only text takes memory, and so only text can raise an error. */
        lua_pushcfunction(lua, push_text);
        lua_pushlightuserdata(lua, (void *)&value->text);
        if (!sandbox_call(&formula->sandbox, 1, 1))
            return false;
    }
    lua_setupvalue(lua, SLOT_MAKER, binding->upvalue);
    return true;
}

static int make_protected(lua_State *lua)
{
    lua_call(lua, 0, 1);
    if (!lua_isfunction(lua, -1))
        luaL_error(lua, SATRUN_MESSAGE("the script must end with `return function() ... end`"));
    return 1;
}

bool formula_restart(Formula *formula)
{
    lua_State *lua = formula->sandbox.lua;
    lua_settop(lua, SLOT_MAKER);
    lua_pushnil(lua);
    lua_pushcfunction(lua, make_protected);
    lua_pushvalue(lua, SLOT_MAKER);
    if (!sandbox_call(&formula->sandbox, 1, 1))
        return false;
    lua_replace(lua, SLOT_FUNCTION);
    return true;
}

bool formula_call(Formula *formula, int results)
{
    lua_settop(formula->sandbox.lua, SLOT_COUNT);
    lua_pushvalue(formula->sandbox.lua, SLOT_FUNCTION);
    return sandbox_call(&formula->sandbox, 0, results);
}

static const SatrunRule *const rules[] = {&formula_rule, NULL};
static const SatrunConversion *const conversions[] = {&formula_conversion, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "lua", .version = "1.0.0", .rules = rules,
                                    .conversions = conversions};

SATRUN_EXPORT(plugin)
