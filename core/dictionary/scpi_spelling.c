#include "dictionary/scpi_spelling.h"

#include <math.h>
#include <string.h>

enum { SHORTEST_NAME = 3, MOST_NODES = 12 };

/* SCPI-99 lets a command leave these out. */
static const char *const OPTIONAL_NODES[] = {"SOURCE", "SENSE", "ROUTE", "STATE", "LEVEL",    "IMMEDIATE", "AMPLITUDE",
                                             "SCALAR", "DC",    "CW",    "FIXED", "SEQUENCE", "SELECT",    "UPPER",
                                             "DATA",   "ALL",   "NEXT",  "EVENT", NULL};
/* They only order the other commands of a line. */
static const char *const WITHOUT_EFFECT[] = {"*WAI", "*OPC", "*CLS", NULL};

/* One command of a line, in upper case. */
typedef struct {
    GStrv nodes;      /* as written */
    GStrv from_root;  /* after the path that the command before it has left */
    GStrv parameters; /* without the spaces around them */
    bool is_query;
} Unit;

static void unit_clear(void *data)
{
    Unit *unit = data;
    g_strfreev(unit->nodes);
    g_strfreev(unit->from_root);
    g_strfreev(unit->parameters);
}

/* Not inside quotes or brackets. Empty parts are left out. */
static GStrv split(const char *text, char separator)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    while (*text) {
        const char *start = text;
        for (char closer = 0; *text && (closer || *text != separator); text++)
            if (closer)
                closer = (char)(*text == closer ? 0 : closer);
            else if (strchr("\"'(", *text))
                closer = (char)(*text == '(' ? ')' : *text);
        g_autofree char *part = g_strstrip(g_strndup(start, text - start));
        if (*part)
            g_strv_builder_add(parts, part);
        text += *text != '\0';
    }
    return g_strv_builder_end(parts);
}

static GArray *read_units(const char *line)
{
    GArray *units = g_array_new(FALSE, FALSE, sizeof(Unit));
    g_array_set_clear_func(units, unit_clear);
    g_autofree char *upper = g_ascii_strup(line, -1), *path = g_strdup("");
    g_auto(GStrv) texts = split(upper, ';');
    for (char **text = texts; *text; text++) {
        size_t length = strcspn(*text, " \t(\"'");
        g_autofree char *header = g_strndup(*text, length);
        bool is_query = strchr(header, '?'), is_common = *header == '*';
        char *whole = g_strconcat(is_common || *header == ':' ? "" : path, g_strdelimit(header, "?", ' '), NULL);
        Unit unit = {split(header, ':'), split(whole, ':'), split(*text + length, ','), is_query};
        g_array_append_val(units, unit);
        if (!is_common) {
            const char *last = g_strv_length(unit.from_root) < MOST_NODES ? strrchr(whole, ':') : NULL;
            g_free(path);
            path = g_strndup(whole, last ? last + 1 - whole : 0);
        }
        g_free(whole);
    }
    return units;
}

static size_t name_length(const char *node)
{
    return strspn(node, G_CSET_A_2_Z "*_");
}

/* A short form is the start of the long one. The number after a name is 1 unless it is written. */
static bool nodes_match(const char *one, const char *other)
{
    size_t a = name_length(one), b = name_length(other);
    if (strncmp(one, other, MIN(a, b)) != 0 || (a != b && MIN(a, b) < SHORTEST_NAME))
        return false;
    return strchr(one, SCPI_ANY) || strchr(other, SCPI_ANY) ||
           g_str_equal(one[a] ? one + a : "1", other[b] ? other + b : "1");
}

static bool is_optional(const char *node)
{
    for (const char *const *name = OPTIONAL_NODES; node && *name; name++)
        if (nodes_match(node, *name))
            return true;
    return false;
}

/* An argument in the place of a name may hold the rest of the header. */
static bool rests_match(char **one, char **other)
{
    if ((*one && **one == SCPI_ANY) || (*other && **other == SCPI_ANY) || (!*one && !*other))
        return true;
    if (*one && *other && nodes_match(*one, *other))
        return rests_match(one + 1, other + 1);
    return (is_optional(*one) && rests_match(one + 1, other)) || (is_optional(*other) && rests_match(one, other + 1));
}

static bool headers_match(char **one, char **other)
{
    if (!*one || !*other || g_strv_length(one) > MOST_NODES || g_strv_length(other) > MOST_NODES)
        return false;
    /* An instrument has only one optional root: SENS:VOLT is not SOUR:VOLT. */
    return !(is_optional(*one) && is_optional(*other) && !nodes_match(*one, *other)) && rests_match(one, other);
}

/* With a unit, perhaps: 30, 3E1, 30 V, 30000mV and #H1E. NaN for anything else. */
static double number_of(const char *text)
{
    if (text[0] == '#' && text[1] && strchr("BQH", text[1]))
        return (double)g_ascii_strtoull(text + 2, NULL, text[1] == 'B' ? 2 : text[1] == 'Q' ? 8 : 16);
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    if (unit == text || g_ascii_isalpha(*text))
        return NAN;
    unit += strspn(unit, " ");
    if (g_str_equal(unit, "MHZ") || g_str_equal(unit, "MOHM"))
        return number * 1e6;
    static const char PREFIXES[] = "PNUM KG";
    static const double FACTORS[] = {1e-12, 1e-9, 1e-6, 1e-3, 1, 1e3, 1e9};
    const char *prefix = unit[0] && unit[1] ? strchr(PREFIXES, unit[0]) : NULL;
    return prefix ? number * FACTORS[prefix - PREFIXES] : number;
}

/* Reads the next `3` or `3:5` of a list such as (@1,3:5). */
static bool next_channels(const char **at, guint64 range[2])
{
    *at += strcspn(*at, G_CSET_DIGITS);
    if (!**at)
        return false;
    range[0] = range[1] = g_ascii_strtoull(*at, (char **)at, 10);
    if (**at == ':')
        range[1] = g_ascii_strtoull(*at + 1, (char **)at, 10);
    return true;
}

static bool channels_overlap(const char *one, const char *other)
{
    guint64 a[2], b[2];
    while (next_channels(&one, a))
        for (const char *at = other; next_channels(&at, b);)
            if (MIN(a[0], a[1]) <= MAX(b[0], b[1]) && MIN(b[0], b[1]) <= MAX(a[0], a[1]))
                return true;
    return false;
}

static bool is_switched_as(const char *word, double number)
{
    return !isnan(number) && g_str_equal(word, round(number) != 0 ? "ON" : "OFF");
}

static bool parameters_match(const char *one, const char *other)
{
    double a = number_of(one), b = number_of(other);
    if (strchr(one, SCPI_ANY) || strchr(other, SCPI_ANY) || g_str_equal(one, other))
        return true;
    if (!isnan(a) || !isnan(b))
        return fabs(a - b) <= fabs(a) * 1e-12 || is_switched_as(one, b) || is_switched_as(other, a);
    if (g_str_has_prefix(one, "(@") && g_str_has_prefix(other, "(@"))
        return channels_overlap(one, other);
    size_t length = strlen(one);
    if (strchr("\"'", *one) && strchr("\"'", *other))
        return length > 1 && length == strlen(other) && strncmp(one + 1, other + 1, length - 2) == 0;
    return nodes_match(one, other);
}

/* Parameters that one of them leaves out have their defaults, which are not known. */
static bool units_match(const Unit *unit, const Unit *wanted)
{
    for (char **one = unit->parameters, **other = wanted->parameters; *one && *other; one++, other++)
        if (!parameters_match(*one, *other))
            return false;
    /* Many instruments try the root too. */
    return unit->is_query == wanted->is_query &&
           (headers_match(unit->from_root, wanted->from_root) || headers_match(unit->nodes, wanted->from_root));
}

static bool sets_something(const Unit *unit)
{
    return !unit->is_query && unit->nodes[0] && !g_strv_contains(WITHOUT_EFFECT, unit->nodes[0]);
}

bool scpi_line_holds(const char *line, const char *wanted)
{
    g_autoptr(GArray) units = read_units(line), needs = read_units(wanted);
    bool sets = false;
    for (guint i = 0; i < needs->len; i++)
        sets |= sets_something(&g_array_index(needs, Unit, i));
    for (guint i = 0; i < needs->len; i++) {
        const Unit *need = &g_array_index(needs, Unit, i);
        bool found = sets && !sets_something(need);
        for (guint k = 0; !found && k < units->len; k++)
            found = units_match(&g_array_index(units, Unit, k), need);
        if (!found)
            return false;
    }
    return needs->len;
}
