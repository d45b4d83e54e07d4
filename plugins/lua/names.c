/* Decides what each free name stands for. In a rule, one that is nothing else is a parameter, which satrun looks up. */
#include "compiler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool span_is(Span span, const char *text)
{
    return strlen(text) == span.length && memcmp(text, span.start, span.length) == 0;
}

static uint32_t find_name(const char *const *names, uint32_t count, Span name)
{
    uint32_t index = 0;
    while (index < count && !span_is(name, names[index]))
        index++;
    return index;
}

/* The variable is the name with `prefix`, which keeps it apart from the script's own variables where that is needed. */
static int binding_for(Compiler *compiler, const Token *token, BindingKind kind, const char *prefix, Span name,
                       uint32_t index)
{
    const char *variable = compiler_push_variable(compiler, prefix, name);
    for (size_t i = 0; i < compiler->binding_count; i++) {
        const Binding *binding = &compiler->bindings[i];
        if (strcmp(binding->variable, variable) != 0)
            continue;
        if (binding->kind != kind || !span_is(name, binding->name))
            compiler_fail(compiler, token, SATRUN_MESSAGE("'%s' is too like another name here; write @ before it"),
                          binding->name);
        lua_pop(compiler->lua, 1);
        return (int)i;
    }
    compiler_keep(compiler);
    if (compiler->binding_count == MAX_BINDINGS)
        compiler_fail(compiler, token, SATRUN_MESSAGE("it uses more than %d parameters, arguments and functions"),
                      MAX_BINDINGS);
    compiler->bindings[compiler->binding_count] =
        (Binding){.kind = kind, .name = compiler_keep_text(compiler, name), .variable = variable, .index = index};
    return (int)compiler->binding_count++;
}

/* `$1` is the first name in the criterion's `parameter`. */
static bool is_position(const Token *token)
{
    return token->kind == TOKEN_ARGUMENT && strspn(token->text.start, "0123456789") >= token->text.length;
}

static void bind_parameter(Compiler *compiler, Token *token, BindingKind kind, const char *prefix)
{
    Formula *formula = compiler->formula;
    Span name = token->text;
    if (!compiler->setup)
        compiler_fail(compiler, token,
                      SATRUN_MESSAGE("unknown name '%s': a conversion knows x, the raw value, and the functions"),
                      compiler_keep_text(compiler, name));
    if (is_position(token)) {
        unsigned long position = strtoul(name.start, NULL, 10);
        if (position < 1 || position > compiler->setup->input_count)
            compiler_fail(compiler, token, SATRUN_MESSAGE("$%s: `parameter` has %d names"),
                          compiler_keep_text(compiler, name), (int)compiler->setup->input_count);
        name = (Span){formula->inputs[position - 1], strlen(formula->inputs[position - 1])};
    }
    uint32_t index = find_name(formula->inputs, formula->input_count, name);
    token->binding = binding_for(compiler, token, kind, prefix, name, index);
    if (index == formula->input_count)
        formula->inputs[formula->input_count++] = compiler->bindings[token->binding].name;
}

static void bind_argument(Compiler *compiler, Token *token)
{
    const SatrunRuleSetup *setup = compiler->setup;
    uint32_t index = find_name(setup->arguments, setup->argument_count, token->text);
    if (index == setup->argument_count)
        compiler_fail(compiler, token, SATRUN_MESSAGE("the command has no argument '%s'"),
                      compiler_keep_text(compiler, token->text));
    token->binding = binding_for(compiler, token, BINDING_ARGUMENT, "argument__", token->text, index);
}

static void bind_baseline(Compiler *compiler, Token *before)
{
    Token *name = before + 2;
    if ((name->kind != TOKEN_NAME && name->kind != TOKEN_PARAMETER && !is_position(name)) || !token_is(name + 1, ")"))
        compiler_fail(compiler, before, SATRUN_MESSAGE("before() takes the name of one parameter"));
    bind_parameter(compiler, name, BINDING_BASELINE, "before__");
    before->binding = name->binding;
    name->binding = -1;
    name[-1].kind = name[0].kind = name[1].kind = TOKEN_DROPPED;
}

/* `math.floor` and the like. The module gets the binding, and the token stays as it is. */
static void bind_member(Compiler *compiler, const Token *token, Span module)
{
    lua_State *lua = compiler->lua;
    lua_pushlstring(lua, module.start + module.length + 1, token->text.length - module.length - 1);
    if (lua_gettable(lua, -2) == LUA_TNIL)
        compiler_fail(compiler, token, SATRUN_MESSAGE("there is no '%s' here"),
                      compiler_keep_text(compiler, token->text));
    binding_for(compiler, token, BINDING_CONSTANT, "", module, 0);
}

static void bind_free_name(Compiler *compiler, Token *token, Span head, const char *variable)
{
    const SatrunRuleSetup *setup = compiler->setup;
    bool dotted = head.length < token->text.length;
    bool called = token_is(token + 1, "( {") || token[1].kind == TOKEN_STRING;
    bool listed = setup && find_name(setup->inputs, setup->input_count, token->text) < setup->input_count;
    int type = lua_getfield(compiler->lua, compiler->library, variable);
    if (setup && token_is(token + 1, "(") && span_is(token->text, "before"))
        bind_baseline(compiler, token);
    else if (dotted && type == LUA_TTABLE && !listed)
        bind_member(compiler, token, head);
    else if (!dotted && (called ? type == LUA_TFUNCTION : !listed && (type == LUA_TNUMBER || type == LUA_TUSERDATA)))
        token->binding = binding_for(compiler, token, BINDING_CONSTANT, "", head, 0);
    else if (called)
        compiler_fail(compiler, token, SATRUN_MESSAGE("there is no function '%s' here"),
                      compiler_keep_text(compiler, token->text));
    else if (!setup && span_among(token->text, "x X raw"))
        token->binding = binding_for(compiler, token, BINDING_INPUT, "", head, 0);
    else if (setup && !listed && span_is(token->text, "elapsed_s"))
        token->binding = binding_for(compiler, token, BINDING_ELAPSED, "", head, 0);
    else
        bind_parameter(compiler, token, BINDING_INPUT, type == LUA_TNIL ? "" : "parameter__");
}

static void bind_name(Compiler *compiler, Token *token)
{
    const char *dot = memchr(token->text.start, '.', token->text.length);
    Span head = {token->text.start, dot ? (size_t)(dot - token->text.start) : token->text.length};
    const char *variable = compiler_push_variable(compiler, "", head);
    lua_getfield(compiler->lua, compiler->free_names, variable);
    if (!lua_toboolean(compiler->lua, -1))
        return;
    if (!token_is(token + 1, "="))
        bind_free_name(compiler, token, head, variable);
    else if (!token_is(token - 1, "{ , ; local for"))
        compiler_fail(compiler, token, SATRUN_MESSAGE("it sets '%s', which is not `local`"),
                      compiler_keep_text(compiler, token->text));
}

static void bind_number(Compiler *compiler, Token *token)
{
    Exact number;
    if (wide_parse(compiler->lua, lua_pushlstring(compiler->lua, token->text.start, token->text.length), 0, &number) &&
        number > INT64_MAX)
        token->binding = binding_for(compiler, token, BINDING_CONSTANT, "number__", token->text, 0);
}

void compiler_bind_names(Compiler *compiler)
{
    lua_State *lua = compiler->lua;
    Formula *formula = compiler->formula;
    const SatrunRuleSetup *setup = compiler->setup;
    if (setup) {
        formula->inputs = lua_newuserdatauv(lua, (setup->input_count + MAX_BINDINGS) * sizeof(char *), 0);
        compiler_keep(compiler);
        for (uint32_t i = 0; i < setup->input_count; i++)
            formula->inputs[formula->input_count++] =
                compiler_keep_text(compiler, (Span){setup->inputs[i], strlen(setup->inputs[i])});
        /* The only full user data that a script can reach, wide numbers aside. */
        lua_newuserdatauv(lua, 0, 0);
    } else {
        lua_pushnumber(lua, NAN);
    }
    lua_setfield(lua, compiler->library, setup ? "undecided" : "nan");
    int top = lua_gettop(lua);
    for (Token *token = compiler->tokens + 1; token->kind != TOKEN_END; token++, lua_settop(lua, top)) {
        if (token->kind == TOKEN_NAME)
            bind_name(compiler, token);
        else if (token->kind == TOKEN_NUMBER)
            bind_number(compiler, token);
        else if (token->kind == TOKEN_ARGUMENT && setup && !is_position(token))
            bind_argument(compiler, token);
        else if (token->kind == TOKEN_ARGUMENT || token->kind == TOKEN_PARAMETER)
            bind_parameter(compiler, token, BINDING_INPUT, "parameter__");
    }
}
