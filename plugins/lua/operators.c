/* Lua's integer arithmetic wraps, and has no hook. So `a * b` is compiled as a call, `multiply(a, b)`, unless an
 * operand is sure to be a float. The source has passed Lua's own compiler, so only the extent of operands is needed. */
#include "compiler.h"

#include <string.h>

/* What is known of an operand before it is worked out. A plain one is a literal that is neither a float nor wide. */
typedef enum { OPERAND_ANY, OPERAND_FLOAT, OPERAND_PLAIN } Operand;

typedef struct {
    Compiler *compiler;
    Token *at;
} Parser;

/* Lua's operators, by rising precedence. */
static const char *const LEVELS[] = {"or", "and", "< > <= >= ~= ==", "|", "~", "&", "<< >>",
                                     "..", "+ -", "* / // %",        "",  "^"};
enum { LEVEL_COMPARISON = 2, LEVEL_SUM = 8, LEVEL_UNARY = 10, LEVEL_POWER };

static Operand read_expression(Parser *parser, int lowest);

static void advance(Parser *parser)
{
    do
        parser->at++;
    while (parser->at->kind == TOKEN_DROPPED);
}

/* Reads statements or lists, up to a closing bracket. What is no expression passes for several. */
static Operand read_all(Parser *parser)
{
    Operand last = OPERAND_ANY;
    int count = 0;
    for (; parser->at->kind != TOKEN_END && !token_is(parser->at, ") ] }"); count++) {
        const Token *start = parser->at;
        last = read_expression(parser, 0);
        if (parser->at == start)
            advance(parser);
    }
    return count == 1 ? last : OPERAND_ANY;
}

static Operand read_brackets(Parser *parser)
{
    advance(parser);
    Operand inside = read_all(parser);
    if (parser->at->kind != TOKEN_END)
        advance(parser);
    return inside;
}

static Operand kind_of_number(const Parser *parser, const Token *token)
{
    lua_State *lua = parser->compiler->lua;
    if (token->binding >= 0)
        return OPERAND_ANY;
    int top = lua_gettop(lua);
    lua_stringtonumber(lua, lua_pushlstring(lua, token->text.start, token->text.length));
    Operand kind = lua_isinteger(lua, -1) ? OPERAND_PLAIN : OPERAND_FLOAT;
    lua_settop(lua, top);
    return kind;
}

static Operand read_simple(Parser *parser)
{
    const Token *first = parser->at;
    if (token_is(first, "{")) {
        read_brackets(parser);
        return OPERAND_ANY;
    }
    if (first->kind == TOKEN_NUMBER || first->kind == TOKEN_STRING || token_is(first, "nil true false ...")) {
        advance(parser);
        return first->kind == TOKEN_NUMBER ? kind_of_number(parser, first)
               : token_is(first, "...")    ? OPERAND_ANY
                                           : OPERAND_PLAIN;
    }
    Operand kind = OPERAND_ANY;
    if (token_is(first, "("))
        kind = read_brackets(parser);
    else if (first->kind != TOKEN_SYMBOL && first->kind != TOKEN_END)
        advance(parser);
    else
        return kind;
    for (;; kind = OPERAND_ANY) {
        if (token_is(parser->at, "( [ {"))
            read_brackets(parser);
        else if (token_is(parser->at, ". :") || parser->at->kind == TOKEN_FIELD || parser->at->kind == TOKEN_STRING)
            advance(parser);
        else
            return kind;
    }
}

/* Makes a call of all from `first` to the present token, if the operator has a function. */
static void make_call(Parser *parser, Token *first, Token *sign)
{
    Compiler *compiler = parser->compiler;
    Span symbol = sign == first ? (Span){"neg", 3} : sign->text;
    for (const WideOperator *each = WIDE_OPERATOR; each < WIDE_OPERATOR + WIDE_OPERATORS; each++) {
        if (!span_among(symbol, each->symbol))
            continue;
        sign->function = each->variable;
        sign->inner_call = first->first_call;
        sign->is_unary = sign == first;
        first->first_call = sign;
        parser->at[-1].calls_ended++;
        parser->at[-1].ends_statement = token_is(parser->at, "(");
        size_t i = 0;
        while (i < compiler->binding_count && compiler->bindings[i].variable != each->variable)
            i++;
        if (i == compiler->binding_count)
            compiler->bindings[compiler->binding_count++] =
                (Binding){.kind = BINDING_CONSTANT, .name = each->variable, .variable = each->variable};
    }
}

static Operand read_unary(Parser *parser)
{
    Token *sign = parser->at;
    if (!token_is(sign, "- not # ~"))
        return read_simple(parser);
    advance(parser);
    Operand kind = read_expression(parser, LEVEL_UNARY);
    if (!token_is(sign, "-"))
        return OPERAND_ANY;
    if (kind == OPERAND_FLOAT || (kind == OPERAND_PLAIN && sign[1].kind == TOKEN_NUMBER))
        return kind;
    make_call(parser, sign, sign);
    return OPERAND_ANY;
}

static int level_of(const Token *token)
{
    int level = LEVEL_POWER;
    while (level >= 0 && !token_is(token, LEVELS[level]))
        level--;
    return level;
}

static Operand read_expression(Parser *parser, int lowest)
{
    Token *first = parser->at;
    Operand left = read_unary(parser);
    for (int level; parser->at > first && (level = level_of(parser->at)) >= lowest;) {
        Token *sign = parser->at;
        advance(parser);
        Operand right = read_expression(parser, level + (level != LEVEL_POWER));
        bool is_float =
            level >= LEVEL_SUM && (left == OPERAND_FLOAT || right == OPERAND_FLOAT || token_is(sign, "/ ^"));
        if (!is_float && (level != LEVEL_COMPARISON || (left != OPERAND_PLAIN && right != OPERAND_PLAIN)))
            make_call(parser, first, sign);
        left = is_float ? OPERAND_FLOAT : OPERAND_ANY;
    }
    return left;
}

void compiler_replace_operators(Compiler *compiler)
{
    read_all(&(Parser){compiler, compiler->tokens + 1});
}
