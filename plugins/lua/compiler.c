/* Turns the source into `local BINDINGS = ... return function() SOURCE end`, whose result is the maker. */
#include "compiler.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void compiler_fail(const Compiler *compiler, const Token *token, const char *format, ...)
{
    lua_State *lua = compiler->lua;
    int line = 1;
    for (const char *at = compiler->tokens[1].blank.start; at < token->blank.start + token->blank.length; at++)
        line += *at == '\n';
    lua_pushfstring(lua, compiler->formula->is_script ? "%s:%d: " : "", compiler->formula->setting, line);
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(lua, format, arguments);
    va_end(arguments);
    lua_concat(lua, 2);
    lua_error(lua);
    abort();
}

void compiler_keep(const Compiler *compiler)
{
    lua_rawseti(compiler->lua, SLOT_STORE, (lua_Integer)lua_rawlen(compiler->lua, SLOT_STORE) + 1);
}

const char *compiler_keep_text(const Compiler *compiler, Span text)
{
    const char *copy = lua_pushlstring(compiler->lua, text.start, text.length);
    compiler_keep(compiler);
    return copy;
}

static void add_name(luaL_Buffer *buffer, Span name, const char *dot)
{
    for (size_t i = 0; i < name.length; i++) {
        unsigned char letter = name.start[i];
        char piece[4];
        snprintf(piece, sizeof piece, letter < 0x80 && (isalnum(letter) || letter == '_') ? "%c" : "_%02X", letter);
        luaL_addstring(buffer, letter == '.' ? dot : piece);
    }
}

const char *compiler_push_variable(const Compiler *compiler, const char *prefix, Span name)
{
    luaL_Buffer buffer;
    luaL_buffinit(compiler->lua, &buffer);
    luaL_addstring(&buffer, prefix);
    add_name(&buffer, name, "__");
    luaL_pushresult(&buffer);
    return lua_tostring(compiler->lua, -1);
}

/* Pushes the source as plain Lua, line for line. */
static const char *push_source(const Compiler *compiler)
{
    luaL_Buffer buffer;
    luaL_buffinit(compiler->lua, &buffer);
    for (const Token *token = compiler->tokens; token < compiler->tokens + compiler->token_count; token++) {
        luaL_addlstring(&buffer, token->blank.start, token->blank.length);
        luaL_addchar(&buffer, ' ');
        for (const Token *call = token->first_call; call; call = call->inner_call) {
            luaL_addstring(&buffer, call->function);
            luaL_addchar(&buffer, '(');
        }
        if (token->function) {
            luaL_addstring(&buffer, token->is_unary ? "" : ",");
        } else if (token->binding >= 0) {
            luaL_addstring(&buffer, compiler->bindings[token->binding].variable);
        } else if (token->kind == TOKEN_NAME || token->kind == TOKEN_FIELD) {
            add_name(&buffer, token->text, ".");
        } else if (token->kind == TOKEN_PARAMETER || token->kind == TOKEN_ARGUMENT) {
            luaL_addstring(&buffer, "marked__");
            add_name(&buffer, token->text, "__");
        } else if (token->kind != TOKEN_DROPPED) {
            luaL_addlstring(&buffer, token->text.start, token->text.length);
        }
        for (int i = 0; i < token->calls_ended; i++)
            luaL_addchar(&buffer, ')');
        luaL_addstring(&buffer, token->ends_statement ? ";" : "");
    }
    luaL_pushresult(&buffer);
    return lua_tostring(compiler->lua, -1);
}

/* Replaces the text on top of the stack with its compiled chunk. */
static void load(const Compiler *compiler)
{
    lua_State *lua = compiler->lua;
    size_t length;
    const char *text = lua_tolstring(lua, -1, &length);
    const char *name = lua_pushfstring(lua, "=%s", compiler->formula->is_script ? compiler->formula->setting : "lua");
    if (luaL_loadbufferx(lua, text, length, name, "t") != LUA_OK) {
        if (strstr(sandbox_error(&compiler->formula->sandbox, -1), "C stack overflow"))
            lua_pushliteral(
                lua,
                SATRUN_MESSAGE("too many operators in a row, or brackets inside each other; in a script, split it"));
        lua_error(lua);
    }
    lua_replace(lua, -3);
    lua_pop(lua, 1);
}

/* Replaces the list of variables on top of the stack with a maker whose upvalues are those that the source uses. */
static void build_maker(const Compiler *compiler, const char *source)
{
    lua_State *lua = compiler->lua;
    lua_pushfstring(lua,
                    compiler->formula->is_script ? "local %s __ = ... return function() %s\nend"
                                                 : "local %s __ = ... return function() return function() "
                                                   "return (%s\n) end end",
                    lua_tostring(lua, -1), source);
    lua_remove(lua, -2);
    load(compiler);
    lua_call(lua, 0, 1);
}

/* Lua's own compiler knows the scopes: a name that is declared outside the source, and captured, is free in it. */
static void find_free_names(const Compiler *compiler, const char *source)
{
    lua_State *lua = compiler->lua;
    for (size_t next = 0; next < compiler->token_count;) {
        lua_pushliteral(lua, "");
        for (int count = 0; count < MAX_BINDINGS && next < compiler->token_count; next++) {
            const Token *token = &compiler->tokens[next];
            if (token->kind != TOKEN_NAME)
                continue;
            const char *dot = memchr(token->text.start, '.', token->text.length);
            const char *head = compiler_push_variable(
                compiler, "", (Span){token->text.start, dot ? (size_t)(dot - token->text.start) : token->text.length});
            bool known = lua_getfield(lua, compiler->free_names, head) != LUA_TNIL;
            lua_pushboolean(lua, lua_toboolean(lua, -1));
            lua_setfield(lua, compiler->free_names, head);
            lua_pushfstring(lua, known ? "" : "%s,", head);
            lua_replace(lua, -3);
            lua_pop(lua, 1);
            lua_concat(lua, 2);
            count += !known;
        }
        build_maker(compiler, source);
        const char *name;
        for (int i = 1; (name = lua_getupvalue(lua, -1, i)); i++) {
            lua_pushboolean(lua, true);
            lua_setfield(lua, compiler->free_names, name);
            lua_pop(lua, 1);
        }
        lua_pop(lua, 1);
    }
}

static void push_constant(const Compiler *compiler, const char *name)
{
    Exact number;
    if (wide_parse(compiler->lua, name, 0, &number))
        wide_push(compiler->lua, number);
    else
        lua_getfield(compiler->lua, compiler->library, name);
}

/* With the maker on top of the stack: sets the constants, and hands the other bindings to the formula. */
static void connect_bindings(Compiler *compiler)
{
    lua_State *lua = compiler->lua;
    Formula *formula = compiler->formula;
    const char *variable;
    for (int upvalue = 1; (variable = lua_getupvalue(lua, -1, upvalue)); upvalue++) {
        lua_pop(lua, 1);
        size_t i = 0;
        while (i < compiler->binding_count && strcmp(compiler->bindings[i].variable, variable) != 0)
            i++;
        if (i == compiler->binding_count)
            luaL_error(lua, SATRUN_MESSAGE("%s: it sets a variable that is not `local`"), formula->setting);
        compiler->bindings[i].upvalue = upvalue;
    }
    formula->bindings = lua_newuserdatauv(lua, compiler->binding_count * sizeof(Binding), 0);
    compiler_keep(compiler);
    for (const Binding *binding = compiler->bindings; binding < compiler->bindings + compiler->binding_count;
         binding++) {
        if (binding->upvalue && binding->kind != BINDING_CONSTANT) {
            formula->bindings[formula->binding_count++] = *binding;
        } else if (binding->upvalue) {
            push_constant(compiler, binding->name);
            lua_setupvalue(lua, -2, binding->upvalue);
        }
    }
}

void formula_compile(Formula *formula, const char *source, const SatrunRuleSetup *setup)
{
    lua_State *lua = formula->sandbox.lua;
    Compiler compiler = {.formula = formula, .lua = lua, .setup = setup, .token_count = tokens_read(source, NULL)};
    luaL_checkstack(lua, 32, NULL);
    compiler.tokens = lua_newuserdatauv(lua, compiler.token_count * sizeof(Token), 0);
    tokens_read(source, compiler.tokens);
    sandbox_push_library(lua);
    compiler.library = lua_gettop(lua);
    lua_newtable(lua);
    compiler.free_names = lua_gettop(lua);

    compiler_check_typing(&compiler);
    const char *unbound = push_source(&compiler);
    /* Alone first, so that the source cannot close what is put around it, and messages speak only of its own text. */
    lua_pushfstring(lua, formula->is_script ? "%s" : "return %s", unbound);
    load(&compiler);
    find_free_names(&compiler, unbound);
    compiler_bind_names(&compiler);
    compiler_check_meaning(&compiler);
    compiler_replace_operators(&compiler);

    const char *bound = push_source(&compiler);
    lua_pushliteral(lua, "");
    for (size_t i = 0; i < compiler.binding_count; i++) {
        lua_pushfstring(lua, "%s <const>,", compiler.bindings[i].variable);
        lua_concat(lua, 2);
    }
    build_maker(&compiler, bound);
    connect_bindings(&compiler);
    for (size_t i = 0; i < compiler.token_count; i++)
        formula->sandbox.counts_steps |= token_is(&compiler.tokens[i], "function while repeat for goto");
}
