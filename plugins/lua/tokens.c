#include "tokens.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char KEYWORDS[] =
    "and break do else elseif end false for function goto if in local nil not or repeat return then true until while";

/* Longest first. Those with dots and letters are Fortran's, in which calibration tables are often written. */
static const struct {
    const char *written, *meant;
} OPERATORS[] = {
    {".and.", "and"}, {".not.", "not"}, {".or.", "or"}, {".gt.", ">"}, {".ge.", ">="}, {".lt.", "<"}, {".le.", "<="},
    {".eq.", "=="},   {".ne.", "~="},   {"...", "..."}, {"!=", "~="},  {"&&", "and"},  {"||", "or"},  {"..", ".."},
    {"==", "=="},     {"~=", "~="},     {"<=", "<="},   {">=", ">="},  {"<<", "<<"},   {">>", ">>"},  {"//", "//"},
    {"::", "::"},     {"≥", ">="},      {"≤", "<="},    {"≠", "~="},
};

/* A name may hold one of these, so they count only as whole words. */
static const struct {
    const char *words, *meant;
} COMPARISONS[] = {
    {"等于", "=="},
    {"不等于", "~="},
    {"大于 高于 多于 超过", ">"},
    {"大于等于 大于或等于 不小于 不低于 不少于", ">="},
    {"小于 低于 少于", "<"},
    {"小于等于 小于或等于 不大于 不高于 不多于 不超过", "<="},
};

bool span_among(Span span, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == span.length && memcmp(words, span.start, length) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool token_is(const Token *token, const char *symbols)
{
    return token->kind == TOKEN_SYMBOL && span_among(token->text, symbols);
}

bool name_holds_comparison(const char *name)
{
    /* Each of COMPARISONS has one of these. */
    return strstr(name, "于") || strstr(name, "超过");
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_letter(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return *at == '_' || isalpha((unsigned char)*at);
    return !span_among((Span){at, strnlen(at, strlen("≥"))}, "≥ ≤ ≠");
}

static const char *skip_name(const char *at)
{
    while (is_letter(at) || is_digit(*at) || (*at == '.' && is_letter(at + 1)))
        at++;
    return at;
}

/* Past [[...]] or [==[...]==]; NULL if none starts here. */
static const char *skip_long_bracket(const char *at)
{
    size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[level + 1] != '[')
        return NULL;
    for (at += level + 2; *at; at++) {
        if (*at == ']' && strspn(at + 1, "=") == level && at[level + 1] == ']')
            return at + level + 2;
    }
    return at;
}

static const char *skip_blank(const char *at)
{
    for (at += strspn(at, " \t\r\n\f\v"); at[0] == '-' && at[1] == '-'; at += strspn(at, " \t\r\n\f\v")) {
        const char *end = skip_long_bracket(at + 2);
        at = end ? end : at + strcspn(at, "\r\n");
    }
    return at;
}

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at != '\0');
}

static const char *skip_number(const char *at)
{
    const char *exponents = strncasecmp(at, "0x", 2) == 0 ? "pP" : "eE";
    while (isalnum((unsigned char)*at) || (*at == '.' && at[1] != '.'))
        at += strchr(exponents, *at) && (at[1] == '+' || at[1] == '-') ? 2 : 1;
    return at;
}

static const char *take(Token *token, TokenKind kind, const char *start, const char *end)
{
    token->kind = kind;
    token->text = (Span){start, end - start};
    return end;
}

/* NULL if no marked name starts here. */
static const char *read_marked(const char *at, Token *token)
{
    TokenKind kind = *at == '$' ? TOKEN_ARGUMENT : TOKEN_PARAMETER;
    const char *name = at + (*at == '$' || *at == '@');
    size_t quoted = *name == '`' ? strcspn(name + 1, "`\n") : 0;
    if (quoted && name[quoted + 1] == '`')
        return take(token, kind, name + 1, name + 1 + quoted) + 1;
    return name > at && skip_name(name) > name ? take(token, kind, name, skip_name(name)) : NULL;
}

static const char *read_token(const char *at, const Token *previous, Token *token)
{
    const char *end = read_marked(at, token);
    if (end)
        return end;
    end = *at == '"' || *at == '\'' ? skip_quoted(at) : skip_long_bracket(at);
    if (end)
        return take(token, TOKEN_STRING, at, end);
    if (is_digit(*at) || (*at == '.' && is_digit(at[1])))
        return take(token, TOKEN_NUMBER, at, skip_number(at));
    if (is_letter(at)) {
        end = take(token, token_is(previous, ". :") ? TOKEN_FIELD : TOKEN_NAME, at, skip_name(at));
        token->kind = span_among(token->text, KEYWORDS) ? TOKEN_SYMBOL : token->kind;
        for (size_t i = 0; i < sizeof COMPARISONS / sizeof COMPARISONS[0]; i++)
            if (span_among(token->text, COMPARISONS[i].words))
                take(token, TOKEN_SYMBOL, COMPARISONS[i].meant, strchr(COMPARISONS[i].meant, '\0'));
        return end;
    }
    for (size_t i = 0; i < sizeof OPERATORS / sizeof OPERATORS[0]; i++) {
        const char *written = OPERATORS[i].written, *meant = OPERATORS[i].meant;
        if (strncasecmp(at, written, strlen(written)) == 0) {
            take(token, TOKEN_SYMBOL, meant, meant + strlen(meant));
            return at + strlen(written);
        }
    }
    return take(token, *at ? TOKEN_SYMBOL : TOKEN_END, at, at + (*at != '\0'));
}

size_t tokens_read(const char *source, Token *tokens)
{
    Token token = {.kind = TOKEN_END, .binding = -1, .blank = {"", 0}, .text = {"", 0}};
    for (size_t count = 0;; count++) {
        if (tokens)
            tokens[count] = token;
        if (count && token.kind == TOKEN_END)
            return count + 1;
        Token previous = token;
        const char *start = skip_blank(source);
        token.blank = (Span){source, start - source};
        source = read_token(start, &previous, &token);
    }
}
