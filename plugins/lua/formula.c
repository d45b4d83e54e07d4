#include "formula.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct {
    Formula *formula;
    const char *setting;
    const SatrunRuleSetup *setup;
} Request;

/* Pushes the buffer that holds the text. */
static const char *read_script(lua_State *lua, const SatrunHost *host, const char *name)
{
    const char *path = name[0] == '/' ? name : lua_pushfstring(lua, "%s/%s", host->folder, name);
    struct stat status;
    if (stat(path, &status) != 0)
        luaL_error(lua, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_KIB * 1024L)
        luaL_error(lua, "%s must be a plain file of at most %d KiB", path, MAX_SOURCE_KIB);
    char *text = lua_newuserdatauv(lua, status.st_size + 1, 0);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(text, 1, status.st_size, file) : 0;
    if (!file || fclose(file) != 0 || size != (size_t)status.st_size)
        luaL_error(lua, "cannot read %s: %s", path, strerror(errno));
    text[size] = '\0';
    if (strlen(text) != size)
        luaL_error(lua, "%s is not UTF-8 text; save it as UTF-8", path);
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

static int load_protected(lua_State *lua)
{
    const Request *request = lua_touserdata(lua, 1);
    Formula *formula = request->formula;
    lua_settop(lua, 0);
    lua_newtable(lua);
    wide_install(lua);
    formula->setting = lua_pushstring(lua, request->setting);
    lua_setfield(lua, SLOT_STORE, "setting");
    formula_compile(formula, formula->is_script ? read_script(lua, formula->host, formula->setting) : formula->setting,
                    request->setup);
    lua_insert(lua, SLOT_MAKER);
    lua_settop(lua, SLOT_MAKER);
    return SLOT_MAKER;
}

SatrunStatus formula_open(Formula *formula, const SatrunHost *host, const char *setting, const SatrunRuleSetup *setup)
{
    size_t length = strlen(setting);
    if (!length || length > MAX_SOURCE_KIB * 1024UL)
        return satrun_fail(host, "it needs an expression of at most %d KiB, or the name of a .lua file",
                           MAX_SOURCE_KIB);
    formula->host = host;
    formula->is_script = length > 4 && strcasecmp(setting + length - 4, ".lua") == 0;
    if (!sandbox_open(&formula->sandbox))
        return satrun_fail(host, "out of memory");
    lua_State *lua = formula->sandbox.lua;
    lua_pushcfunction(lua, load_protected);
    Request request = {formula, setting, setup};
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
        wide_push(lua, value->integer);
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
        luaL_error(lua, "the script must end with `return function() ... end`");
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
