/* Translates plain arithmetic from Ruby, Python and SCOS-2000's OL. Whatever it does not know, it refuses. */
#include "import/derived.h"

#include <string.h>

enum { LONGEST_TERM = 8192, MOST_DEPTH = 32, MOST_TERMS = 1024 };
enum { TIGHT, NEGATED, PRODUCT, SUM };

typedef struct {
    Import *import;
    const FormulaSource *source;
    const char *at, *flaw;
    GHashTable *variables; /* from a name to its Term */
    int depth, brackets, terms;
} Formula;

static const char *enclosed(Import *import, Term term, int loosest)
{
    return term.looseness > loosest ? import_text(import, "(%s)", term.text) : term.text;
}

Term term_combine(Import *import, Term left, char sign, Term right)
{
    int own = strchr("+-", sign) ? SUM : PRODUCT;
    return (Term){import_text(import, "%s %c %s", enclosed(import, left, own), sign, enclosed(import, right, own - 1)),
                  left.is_float || right.is_float, own};
}

Term term_call(Import *import, const char *function, Term first, const Term *second, bool is_float)
{
    return (Term){
        import_text(import, "%s(%s%s%s)", function, first.text, second ? "|" : "", second ? second->text : ""),
        is_float, TIGHT};
}

Term term_truncate(Import *import, Term term)
{
    if (!term.is_float)
        return term;
    Term whole = term_call(import, "floor", term_call(import, "abs", term, NULL, true), NULL, false);
    return term_combine(import, term_call(import, "sign", term, NULL, false), '*', whole);
}

static Term negated(Import *import, Term term)
{
    return (Term){import_text(import, "-%s", enclosed(import, term, TIGHT)), term.is_float, NEGATED};
}

static Term refuse(Formula *formula, const char *flaw)
{
    formula->flaw = formula->flaw ? formula->flaw : flaw;
    formula->at = "";
    return (Term){"0", false, TIGHT};
}

static Term refuse_here(Formula *formula)
{
    g_autofree char *line = g_strndup(formula->at, MIN(strcspn(formula->at, "\n"), 400));
    g_autofree char *whole = g_utf8_make_valid(line, -1);
    g_autofree char *start = g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), 40));
    return refuse(formula, import_text(formula->import, _("its formula is more than arithmetic, from '%s'"), start));
}

/* In Ruby and Python, a line ends a statement unless something is still open. */
static void skip_space(Formula *formula, bool lines_too)
{
    lines_too |= formula->brackets || formula->source->language == LANGUAGE_OL;
    do
        formula->at +=
            *formula->at == '#' ? strcspn(formula->at, "\n") : strspn(formula->at, lines_too ? " \t\r\n" : " \t\r");
    while (*formula->at && strchr(lines_too ? "# \t\r\n" : "# \t\r", *formula->at));
}

static size_t word_length(const char *text)
{
    return strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
}

/* A word must be whole, and a sign must not be the first half of `**`, `&&` and the like. */
static bool take(Formula *formula, const char *token)
{
    skip_space(formula, false);
    size_t length = strlen(token);
    if (strncmp(formula->at, token, length) != 0 ||
        (word_length(token + length - 1) && word_length(formula->at + length)) ||
        (length == 1 && strchr("*/&|=", *token) && formula->at[1] == *token))
        return false;
    formula->at += length;
    return true;
}

static Term read_level(Formula *formula, size_t level);
static Term read_signed(Formula *formula);

/* After the opening one. */
static Term read_brackets(Formula *formula)
{
    formula->brackets++;
    Term inside = read_level(formula, 0);
    inside = take(formula, ")") ? inside : refuse_here(formula);
    formula->brackets--;
    return inside;
}

static Term read_number(Formula *formula)
{
    const char *start = formula->at, *end = start + word_length(start);
    bool is_hex = g_ascii_strncasecmp(start, "0x", 2) == 0;
    if (*end == '.' && g_ascii_isdigit(end[1]))
        end += 1 + word_length(end + 1);
    if (!is_hex && g_ascii_tolower(end[-1]) == 'e' && (*end == '+' || *end == '-'))
        end += 1 + word_length(end + 1);
    g_autoptr(GString) digits = g_string_new_len(start, MIN(end - start, 100));
    g_string_replace(digits, "_", "", 0);
    Value number;
    bool is_octal = start[0] == '0' && g_ascii_isdigit(digits->str[1]);
    if (is_octal || end - start > 100 || !value_parse(digits->str, &number))
        return refuse_here(formula);
    formula->at = end;
    return (Term){import_number(formula->import, number), number.kind == VALUE_REAL, TIGHT};
}

static bool read_function(Formula *formula, Term *term)
{
    static const char *const FUNCTIONS[] = {"sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan"};
    const char *start = formula->at;
    if (take(formula, "Math::PI") || take(formula, "math.pi")) {
        *term = (Term){"3.141592653589793", true, TIGHT};
    } else if (take(formula, "abs(")) {
        *term = read_brackets(formula);
        *term = term_call(formula->import, "abs", *term, NULL, term->is_float);
    } else if (take(formula, "float(")) {
        *term = read_brackets(formula);
        term->is_float = true;
    } else if (take(formula, "int(")) {
        *term = term_truncate(formula->import, read_brackets(formula));
    } else if (take(formula, "Math.") || take(formula, "math.")) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(FUNCTIONS) && !take(formula, FUNCTIONS[i]))
            i++;
        if (i == G_N_ELEMENTS(FUNCTIONS) || !take(formula, "("))
            formula->at = start;
        else
            *term = term_call(formula->import, g_str_equal(FUNCTIONS[i], "log") ? "ln" : FUNCTIONS[i],
                              read_brackets(formula), NULL, true);
    }
    return formula->at != start;
}

static Term read_operand(Formula *formula)
{
    skip_space(formula, true);
    const char *start = formula->at, *flaw = NULL;
    g_autofree char *word = g_strndup(start, word_length(start));
    const Term *variable = g_hash_table_lookup(formula->variables, word);
    if (variable) {
        formula->at += strlen(word);
        return *variable;
    }
    if (g_ascii_isdigit(*start))
        return read_number(formula);
    if (take(formula, "("))
        return read_brackets(formula);
    Term term = {0};
    formula->source->read_operand(formula->source->context, &formula->at, &term, &flaw);
    if (flaw)
        return refuse(formula, flaw);
    bool found = formula->at != start || (formula->source->language != LANGUAGE_OL && read_function(formula, &term));
    return found ? term : refuse_here(formula);
}

/* Ruby's methods of numbers. On a literal, they would take in a sign before it. */
static Term read_methods(Formula *formula)
{
    Import *import = formula->import;
    skip_space(formula, true);
    bool is_literal = g_ascii_isdigit(*formula->at);
    Term term = read_operand(formula);
    while (*formula->at == '.' && formula->source->language != LANGUAGE_OL) {
        if (strlen(term.text) > LONGEST_TERM || ++formula->terms > MOST_TERMS)
            return refuse(formula, _("its formula is too long"));
        if (is_literal && !g_str_has_prefix(formula->at, ".to_f"))
            return refuse_here(formula);
        if (take(formula, ".to_f"))
            term.is_float = true;
        else if (take(formula, ".to_i"))
            term = term_truncate(import, term);
        else if (take(formula, ".abs"))
            term = term_call(import, "abs", term, NULL, term.is_float);
        else if (take(formula, ".round("))
            term = term_call(import, "round", term, (Term[]){read_brackets(formula)}, term.is_float);
        else if (take(formula, ".round"))
            term = term_call(import, "round", term, NULL, false);
        else
            return refuse_here(formula);
    }
    return term;
}

static Term read_power(Formula *formula)
{
    Term base = read_methods(formula);
    if (formula->source->language == LANGUAGE_OL || !take(formula, "**"))
        return base;
    Term power = read_signed(formula);
    return term_call(formula->import, "pow", base, &power,
                     base.is_float || power.is_float || power.looseness == NEGATED);
}

static Term read_signed(Formula *formula)
{
    if (formula->depth == MOST_DEPTH || ++formula->terms > MOST_TERMS)
        return refuse(formula, _("its formula is too long"));
    formula->depth++;
    skip_space(formula, true);
    Term term = take(formula, "-") ? negated(formula->import, read_signed(formula)) : read_power(formula);
    formula->depth--;
    return strlen(term.text) > LONGEST_TERM ? refuse(formula, _("its formula is too long")) : term;
}

/* Ruby rounds a quotient of whole numbers down, and Python does not. */
static Term divide(Formula *formula, Term left, Term right, bool rounds_down)
{
    FormulaLanguage language = formula->source->language;
    Term quotient = term_combine(formula->import, left, '/', right);
    if (rounds_down || (!quotient.is_float && language == LANGUAGE_RUBY))
        return term_call(formula->import, "floor", quotient, NULL, quotient.is_float);
    if (!quotient.is_float && language != LANGUAGE_PYTHON)
        return refuse(formula,
                      language == LANGUAGE_OL
                          ? _("it divides whole numbers, and satrun cannot tell how that is rounded")
                          : _("it divides whole numbers, and no target.txt says whether as Ruby or as Python"));
    quotient.is_float = true;
    return quotient;
}

static Term apply(Formula *formula, Term left, const char *sign, Term right)
{
    Import *import = formula->import;
    if (*sign == '/')
        return divide(formula, left, right, sign[1]);
    if (strchr("+-*%", *sign))
        return term_combine(import, left, *sign, right);
    if (*sign == '>')
        right = negated(import, right);
    return term_call(import, *sign == '&' ? "bit_and" : *sign == '|' ? "bit_or" : "shift", left, &right, false);
}

static Term read_level(Formula *formula, size_t level)
{
    static const char *const SIGNS[][5] = {{"|"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}};
    if (level == G_N_ELEMENTS(SIGNS))
        return read_signed(formula);
    Term left = read_level(formula, level + 1);
    for (size_t i = 0; SIGNS[level][i];) {
        const char *sign = SIGNS[level][i++];
        if ((formula->source->language == LANGUAGE_OL && !strstr("+-*/", sign)) || !take(formula, sign))
            continue;
        left = apply(formula, left, sign, read_level(formula, level + 1));
        if (strlen(left.text) > LONGEST_TERM)
            return refuse(formula, _("its formula is too long"));
        i = 0;
    }
    return left;
}

/* The variable that a statement assigns to, or NULL. In OL, only these names are forgotten between packets. */
static char *read_assignment(Formula *formula)
{
    const char *start = formula->at;
    size_t length = g_ascii_isdigit(*start) ? 0 : word_length(start);
    formula->at += length;
    if (length && (formula->source->language == LANGUAGE_OL ? g_str_has_prefix(start, "VAR") && take(formula, ":=")
                                                            : take(formula, "=")))
        return g_strndup(start, length);
    formula->at = start;
    return NULL;
}

const char *formula_translate(Import *import, const FormulaSource *source, const char *code, Term *result)
{
    g_autoptr(GHashTable) variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Formula formula = {import, source, code, .variables = variables};
    for (bool is_last = false; !is_last && !formula.flaw;) {
        skip_space(&formula, true);
        char *variable = read_assignment(&formula);
        is_last = !variable;
        if (is_last)
            take(&formula, "return");
        *result = read_level(&formula, 0);
        if (variable)
            g_hash_table_insert(variables, variable, g_memdup2(result, sizeof *result));
        bool has_ended = take(&formula, ";") || *formula.at == '\n';
        skip_space(&formula, true);
        if (*formula.at && (is_last || !has_ended))
            refuse_here(&formula);
    }
    return formula.flaw;
}
