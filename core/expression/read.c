/* Tells expressions from literals. Whatever can be a literal of the type that is wanted is one. */
#include "expression/parser.h"

#include "input/text.h"

#include <string.h>

bool expression_is_name(const char *text)
{
    if (!*text || g_unichar_isdigit(g_utf8_get_char(text)) || strlen(text) > EXPRESSION_LONGEST_NAME)
        return false;
    return !*skip_word(text);
}

static bool has_any(const char *text, const char *signs)
{
    for (; *text; text = g_utf8_next_char(text))
        if (strchr(signs, text_ascii(text)))
            return true;
    return false;
}

static bool has_operator(const char *text)
{
    return has_any(text, "+-*/%()") || strstr(text, "×") || strstr(text, "÷");
}

static bool starts_with_sign(const char *text)
{
    return text_ascii(text) == '$' || text_ascii(text) == '@';
}

/* As 2027-01-31, 1/31/27 or 31.1.2027, which is also what a spreadsheet makes of 31-1. */
static bool is_date(const char *text)
{
    size_t digits[3] = {0}, part = 0;
    char separator = '\0';
    for (char next; (next = text_ascii(text)) && part < 3; text = g_utf8_next_char(text)) {
        if (g_ascii_isdigit(next))
            digits[part]++;
        else if (part < 2 && (part ? next == separator : strchr("-/.", separator = next) != NULL))
            part++;
        else
            break;
    }
    bool is_whole = part == 2 && (!*text || *text == 'T' || *text == ' ') && digits[1] >= 1 && digits[1] <= 2;
    bool year_first = digits[0] == 4 && digits[2] >= 1 && digits[2] <= 2;
    return is_whole && (year_first || (digits[0] >= 1 && digits[0] <= 2 && (digits[2] == 2 || digits[2] == 4)));
}

/* Whether it has nothing but numbers, names and calls between its operators. A word would make it a label or text. */
static bool looks_like_arithmetic(const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        char next = text_ascii(at);
        if (starts_with_sign(at) || function_called(at))
            return true;
        if (g_ascii_isdigit(next))
            while (g_ascii_isxdigit(text_ascii(g_utf8_next_char(at))) || g_ascii_tolower(*g_utf8_next_char(at)) == 'x')
                at = g_utf8_next_char(at);
        else if (is_name_character(at) || (!strchr("+-*/%()., ", next) && next != '?'))
            return false;
    }
    return has_any(text, G_CSET_DIGITS) && has_operator(g_utf8_next_char(text));
}

/* As ${id}-log or ${folder}/a.txt, which cannot be arithmetic. */
static bool has_word_after_name(const char *text)
{
    for (const char *at = text; (at = strchr(at, '}')); at++)
        if ((at[1] == '-' || at[1] == '/') && g_unichar_isalpha(g_utf8_get_char(at + 2)) && !function_called(at + 2))
            return true;
    return false;
}

static bool starts_like_call(const char *text)
{
    const char *end = skip_word(text);
    return end > text && text_ascii(end) == '(' && has_any(end, "$@");
}

static Expression *finish(Cell cell, Expression *expression)
{
    if (expression)
        expression->text = cell_keep(cell);
    return expression;
}

static bool read_text(Cell cell, const ExpressionNames *names, const Expression **expression)
{
    const Operation *function = function_called(cell.text);
    bool strict = names && names->has_variables, known = starts_with_known_name(cell.text, names);
    if ((function && function->gives != DATUM_NUMBER) || (text_ascii(cell.text) == '@' && (known || strict)))
        return (*expression = finish(cell, parse_expression(cell, names)));
    if (names && starts_with_sign(cell.text) && !known && !strict)
        input_warning(cell.input, cell.place,
                      "%s '%.200s': no such name is known, so this is text; double quotes say so", cell.column,
                      cell.text);
    if (!has_any(cell.text, "$"))
        return true;
    const Expression *template = finish(cell, parse_template(cell, names, TEMPLATE_TEXT));
    *expression = expression_reads(template) ? template : NULL;
    return template;
}

bool expression_read(Cell cell, DatumType type, const ExpressionNames *names, const Expression **expression)
{
    *expression = NULL;
    if (!cell_given(cell))
        return true;
    if (type == DATUM_TEXT)
        return read_text(cell, names, expression);
    if (type == DATUM_BYTES ? !starts_with_sign(cell.text) && !function_called(cell.text) : cell_is_numeric(cell))
        return true;
    if (is_date(cell.text))
        return type == DATUM_ANY ||
               cell_fault(cell, "this looks like a date, and a number is needed; for arithmetic, put spaces in it");
    bool is_meant = looks_like_arithmetic(cell.text) || starts_like_call(cell.text);
    /* Such as $name.log or logs/$name. */
    bool is_text = type == DATUM_ANY && text_ascii(cell.text) != '@' &&
                   (!is_meant || !has_operator(cell.text) || has_word_after_name(cell.text));
    if (is_text)
        return read_text(cell, names, expression);
    if (!is_meant && !(type == DATUM_NUMBER && has_any(cell.text, "$@")))
        return true;
    *expression = finish(cell, parse_expression(cell, names));
    return *expression;
}

const Expression *expression_read_any(Cell cell, bool quoted, const ExpressionNames *names)
{
    ExpressionNames strict = names ? *names : (ExpressionNames){0};
    strict.has_variables = true;
    if (!quoted && cell.text[0] == '"')
        return finish(cell, parse_expression(cell, NULL));
    const Expression *expression = NULL;
    if (!quoted && !expression_read(cell, DATUM_ANY, names ? &strict : NULL, &expression))
        return NULL;
    Datum datum;
    if (!expression)
        return datum_read(cell, quoted, &datum) ? finish(cell, parse_constant(cell.input, datum)) : NULL;
    /* 123-456 may be a serial number, and 1/2 a path. */
    if (expression->reads || cell.text[strspn(cell.text, G_CSET_DIGITS "-/.")])
        return expression;
    return finish(cell,
                  parse_constant(cell.input, (Datum){expression->constant.value, cell_keep(cell), .lasting = true}));
}

bool expression_read_literal(Cell cell, Datum *datum)
{
    if (cell.text[0] != '"' && function_called(cell.text) != operation_find("file"))
        return datum_read(cell, false, datum);
    const Expression *expression = parse_expression(cell, NULL);
    return expression && (!expression->reads || cell_fault(cell, "write file(NAME)")) &&
           expression_evaluate(expression, NULL, datum, NULL);
}

const Expression *expression_read_prose(Cell cell, const ExpressionNames *names)
{
    const Expression *template =
        has_any(cell.text, "$") ? finish(cell, parse_template(cell, names, TEMPLATE_PROSE)) : NULL;
    return expression_reads(template) ? template : NULL;
}

const Expression *expression_read_name(Cell cell, bool only_braces, const ExpressionNames *names)
{
    const Expression *template =
        finish(cell, parse_template(cell, names, only_braces ? TEMPLATE_ONLY_BRACES : TEMPLATE_TEXT));
    return expression_reads(template) ? template : NULL;
}
