/* Things that are good Lua, but would give a wrong verdict without a word. */
#include "compiler.h"

#include <string.h>

static const char ARITHMETIC[] = "+ - * / // % ^ & | ~ << >>";
static const char COMPARISONS[] = "== ~= < <= > >=";

void compiler_check_typing(const Compiler *compiler)
{
    bool may_assign = false;
    if (compiler->formula->is_script)
        return;
    for (const Token *token = compiler->tokens + 1; token < compiler->tokens + compiler->token_count; token++) {
        const char *comment = memchr(token->blank.start, '-', token->blank.length);
        if (comment && comment[2] && !strchr(" \t\r\n[", comment[2]))
            compiler_fail(
                compiler, token,
                SATRUN_MESSAGE("-- starts a comment: write - - to subtract, or a space before the comment's text"));
        may_assign |= token_is(token, "function {");
        if (token_is(token, "=") && !may_assign)
            compiler_fail(compiler, token, SATRUN_MESSAGE("write == to compare"));
        /* A function would take the decimals for another argument. */
        if (token_is(token, ",") && token[-1].kind == TOKEN_NUMBER && token[1].kind == TOKEN_NUMBER &&
            !token->blank.length && !token[1].blank.length && !memchr(token[-1].text.start, '.', token[-1].text.length))
            compiler_fail(compiler, token,
                          SATRUN_MESSAGE("a comma between digits: write a decimal point, or a space after the comma"));
    }
}

static Binding *reading_of(Compiler *compiler, const Token *token)
{
    Binding *binding = token->binding < 0 ? NULL : &compiler->bindings[token->binding];
    return binding && binding->kind != BINDING_CONSTANT ? binding : NULL;
}

/* To Lua every number is true, even 0. Looks at the operand that follows `opener`, as far as it is arithmetic. */
static void check_condition(Compiler *compiler, const Token *opener)
{
    const Binding *reading = NULL;
    const Token *token = opener + 1;
    for (int depth = 0;; token++) {
        if (token_is(token, "(") || (depth && token_is(token, ")")))
            depth += token_is(token, "(") ? 1 : -1;
        else if (reading_of(compiler, token))
            reading = reading_of(compiler, token);
        else if (token->kind != TOKEN_NUMBER && token->kind != TOKEN_DROPPED && !token_is(token, ARITHMETIC) &&
                 !(depth && token_is(token, ",")) &&
                 !(token->binding >= 0 && !span_among(token->text, "iif tonumber"))) {
            if (depth)
                return;
            break;
        }
    }
    /* In `condition and x or y`, x is a value and no condition. */
    bool is_verdict = token->kind == TOKEN_END && token_is(opener, "and or") && compiler->setup;
    if (reading &&
        (is_verdict || token_is(opener, "not") || token_is(token, "and then") ||
         (token_is(token, "or") && !token_is(opener, "and")) || (token_is(opener, "while") && token_is(token, "do"))))
        compiler_fail(compiler, token - 1,
                      SATRUN_MESSAGE("'%s' is used as a condition, but even 0 counts as true: compare it, as in "
                                     "%s ~= 0"),
                      reading->name, reading->name);
}

static void add_label(const Compiler *compiler, const Token *literal)
{
    lua_State *lua = compiler->lua;
    lua_pushliteral(lua, "return ");
    lua_pushlstring(lua, literal->text.start, literal->text.length);
    lua_concat(lua, 2);
    if (luaL_dostring(lua, lua_tostring(lua, -1)))
        lua_error(lua);
    compiler->formula->labels[compiler->formula->label_count++] = lua_tostring(lua, -1);
    compiler_keep(compiler);
    lua_pop(lua, 1);
}

static bool same_source(const Binding *one, const Binding *other)
{
    bool parameters = (one->kind == BINDING_INPUT || one->kind == BINDING_BASELINE) &&
                      (other->kind == BINDING_INPUT || other->kind == BINDING_BASELINE);
    return one->index == other->index && (parameters || one->kind == other->kind);
}

/* To Lua a label is never equal to a number, and a misspelt label is never equal to anything. */
static void note_comparison(Compiler *compiler, const Token *name, const Token *other)
{
    const Binding *binding = reading_of(compiler, name), *peer = reading_of(compiler, other);
    if (!binding)
        return;
    /* A parameter and its baseline must be in the same form. */
    for (Binding *each = compiler->bindings; each < compiler->bindings + compiler->binding_count; each++) {
        if (!same_source(each, binding))
            continue;
        each->meets_number |= other->kind == TOKEN_NUMBER;
        each->meets_text |= other->kind == TOKEN_STRING;
        if (peer && !same_source(peer, binding)) {
            each->peer_kind = peer->kind;
            each->peer_index = peer->index;
        }
    }
    if (binding->meets_number && binding->meets_text)
        compiler_fail(compiler, name, SATRUN_MESSAGE("'%s' is compared with both text and a number"), binding->name);
    if (other->kind == TOKEN_STRING)
        add_label(compiler, other);
}

static bool take_peers_form(const Compiler *compiler, Binding *binding)
{
    const Binding wanted = {.kind = binding->peer_kind, .index = binding->peer_index};
    for (const Binding *peer = compiler->bindings; peer < compiler->bindings + compiler->binding_count; peer++) {
        if (!binding->meets_number && peer->meets_number && same_source(peer, &wanted))
            return binding->meets_number = true;
    }
    return false;
}

static void note_comparisons(Compiler *compiler)
{
    for (const Token *token = compiler->tokens + 1; token->kind != TOKEN_END; token++) {
        if (!token_is(token, COMPARISONS))
            continue;
        const Token *left = token - 1, *right = token + 1 + token_is(token + 1, "-");
        while (left->kind == TOKEN_DROPPED)
            left--;
        if (!token_is(left - 1, "# ..") && !token_is(right + 1, ": ..")) {
            note_comparison(compiler, left, right);
            note_comparison(compiler, right, left);
        }
    }
}

void compiler_check_meaning(Compiler *compiler)
{
    size_t strings = 0;
    for (size_t i = 0; i < compiler->token_count; i++)
        strings += compiler->tokens[i].kind == TOKEN_STRING;
    compiler->formula->labels = lua_newuserdatauv(compiler->lua, 2 * strings * sizeof(char *), 0);
    compiler_keep(compiler);
    check_condition(compiler, compiler->tokens);
    for (const Token *token = compiler->tokens + 1; token->kind != TOKEN_END; token++) {
        if (token_is(token, "and or not if elseif while return ( , ="))
            check_condition(compiler, token);
    }
    note_comparisons(compiler);
    /* Names that are compared with each other take the same form too. */
    for (bool spreading = true; spreading;) {
        spreading = false;
        for (Binding *each = compiler->bindings; each < compiler->bindings + compiler->binding_count; each++)
            spreading |= take_peers_form(compiler, each);
    }
}
