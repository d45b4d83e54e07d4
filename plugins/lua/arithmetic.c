#include "arithmetic.h"

#include "tokens.h"

#include <math.h>
#include <string.h>

enum { MOST_TOKENS = 4 * MOST_OPERATIONS, LONGEST_NUMBER = 63 };
/* Below this, a double holds every integer. */
#define EXACT_BELOW 0x1p53

/* By rising precedence. */
static const char *const LEVELS[] = {"+ -", "* /", "", "^"};
enum { LEVEL_UNARY = 2, LEVEL_POWER };

static const struct {
    const char *names;
    double (*function)(double);
} FUNCTIONS[] = {{"ln LN", log}, {"log10", log10}, {"exp", exp}, {"sqrt", sqrt}};

typedef struct {
    Arithmetic *arithmetic;
    lua_State *lua;
    const Token *at;
} Parser;

static bool read_expression(Parser *parser, int lowest);

static bool add(Parser *parser, Operation operation)
{
    Arithmetic *arithmetic = parser->arithmetic;
    if (arithmetic->count == MOST_OPERATIONS)
        return false;
    arithmetic->operations[arithmetic->count++] = operation;
    return true;
}

static Operation newest(const Parser *parser)
{
    return parser->arithmetic->operations[parser->arithmetic->count - 1];
}

static bool take(Parser *parser, const char *symbol)
{
    bool is_there = token_is(parser->at, symbol);
    parser->at += is_there;
    return is_there;
}

/* Lua would wrap a long hexadecimal number, and make a float of a long decimal one. */
static bool add_number(Parser *parser, Span text)
{
    char copy[LONGEST_NUMBER + 1] = "";
    if (text.length > LONGEST_NUMBER)
        return false;
    memcpy(copy, text.start, text.length);
    if (strpbrk(copy, "xX") || !lua_stringtonumber(parser->lua, copy))
        return false;
    Operation operation = {'n', !strpbrk(copy, ".eE"), true, .number = lua_tonumber(parser->lua, -1)};
    lua_pop(parser->lua, 1);
    return (!operation.is_whole || operation.number < EXACT_BELOW) && add(parser, operation);
}

static bool read_brackets(Parser *parser)
{
    return take(parser, "(") && read_expression(parser, 0) && take(parser, ")");
}

static bool read_operand(Parser *parser)
{
    const Token *first = parser->at;
    if (take(parser, "-"))
        return read_expression(parser, LEVEL_UNARY) &&
               add(parser, (Operation){'~', newest(parser).is_whole, .is_constant = newest(parser).is_constant});
    if (first->kind != TOKEN_NUMBER && first->kind != TOKEN_NAME)
        return read_brackets(parser);
    parser->at++;
    if (first->kind == TOKEN_NUMBER)
        return add_number(parser, first->text);
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof FUNCTIONS[0]; i++)
        if (span_among(first->text, FUNCTIONS[i].names))
            return read_brackets(parser) && add(parser, (Operation){'f', .function = FUNCTIONS[i].function});
    return span_among(first->text, "x X raw") && add(parser, (Operation){'x', .is_whole = true});
}

static bool read_expression(Parser *parser, int lowest)
{
    if (!read_operand(parser))
        return false;
    for (;;) {
        int level = LEVEL_POWER;
        while (level >= lowest && !token_is(parser->at, LEVELS[level]))
            level--;
        if (level < lowest)
            return true;
        char symbol = *parser->at++->text.start;
        Operation left = newest(parser);
        if (!read_expression(parser, level + (level != LEVEL_POWER)))
            return false;
        Operation right = newest(parser);
        bool is_whole = left.is_whole && right.is_whole && symbol != '/' && symbol != '^';
        if (!add(parser, (Operation){symbol, is_whole, .is_constant = left.is_constant && right.is_constant}))
            return false;
    }
}

void arithmetic_compile(Arithmetic *arithmetic, lua_State *lua, const char *expression)
{
    arithmetic->count = 0;
    if (tokens_read(expression, NULL) > MOST_TOKENS)
        return;
    Token tokens[MOST_TOKENS];
    tokens_read(expression, tokens);
    Parser parser = {arithmetic, lua, tokens + 1};
    if (!read_expression(&parser, 0) || parser.at->kind != TOKEN_END)
        arithmetic->count = 0;
}

bool arithmetic_calculate(const Arithmetic *arithmetic, const SatrunValue *raw, SatrunValue *value)
{
    bool x_is_whole = raw->type == SATRUN_INT || (raw->type == SATRUN_UINT && raw->integer >= 0), is_whole = false;
    if (!arithmetic->count || (!x_is_whole && raw->type != SATRUN_REAL))
        return false;
    double x = x_is_whole ? (double)raw->integer : raw->number, top = 0, stack[MOST_OPERATIONS], *below = stack;
    /* NOLINTBEGIN(clang-analyzer-core.*): an operator follows its operands, which are then on the stack. */
    for (const Operation *at = arithmetic->operations; at < arithmetic->operations + arithmetic->count; at++) {
        switch (at->symbol) {
        case 'x':
        case 'n':
            *below++ = top;
            top = at->symbol == 'x' ? x : at->number;
            break;
        case '+':
            top = *--below + top;
            break;
        case '-':
            top = *--below - top;
            break;
        case '*':
            top = *--below * top;
            break;
        case '/':
            top = *--below / top;
            break;
        case '^':
            below--;
            top = top == 2 ? *below * *below : pow(*below, top);
            break;
        case '~':
            top = -top;
            break;
        default:
            top = at->function(top);
        }
        is_whole = at->is_whole && (x_is_whole || at->is_constant);
        if (is_whole && fabs(top) >= EXACT_BELOW)
            return false;
        if (is_whole && top == 0) /* an integer has no negative zero */
            top = 0;
    }
    /* NOLINTEND(clang-analyzer-core.*) */
    *value = (SatrunValue){
        .type = is_whole ? SATRUN_INT : SATRUN_REAL, .integer = is_whole ? (int64_t)top : 0, .number = top};
    return true;
}
