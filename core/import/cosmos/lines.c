/* Splits COSMOS configuration text into keywords and words. */
#include "import/cosmos/cosmos.h"
#include "input/text.h"

#include <float.h>
#include <string.h>

bool cosmos_open(Import *import, const char *path, char *expanded, CosmosFile *file)
{
    *file = (CosmosFile){import, expanded ? expanded : import_read_text(import, path), {path, 0}, expanded, 0};
    if (expanded || !file->rest || !strstr(file->rest, "<%"))
        return file->rest;
    Place code = {path, 0};
    file->rest = cosmos_fill_erb(import, path, file->rest, &code.line);
    if (!file->rest)
        input_fault(import->input, code,
                    "this is embedded Ruby (ERB), which is a program; if you trust these files, add --erb to run it");
    return file->rest;
}

static char *next_trimmed(CosmosFile *file)
{
    char *line = import_cut_line(&file->rest);
    file->place.line += line != NULL;
    if (line && file->is_expanded) {
        file->place.file = input_intern(file->import->input, strsep(&line, "\x1F"));
        file->place.line = line ? g_ascii_strtoull(strsep(&line, "\x1F"), NULL, 10) : 0;
    }
    return line ? text_trim(line, strlen(line)) : NULL;
}

/* A line that ends with & goes on in the next. One that ends with a quote and + or \ joins two strings. */
static bool read_joined(CosmosFile *file, GString *joined, Place *place)
{
    bool in_string = false;
    for (const char *text; (text = next_trimmed(file));) {
        if (!text[0])
            continue;
        char last = text[strlen(text) - 1];
        if (text[0] == '#' && (in_string || !joined->len)) {
            if (!in_string && (!file->loose_end || file->loose_end == '&'))
                file->loose_end = (char)(strchr("+\\&", last) ? last : '\0');
            continue;
        }
        if (file->loose_end)
            import_lose(file->import, file->place,
                        "satrun reads this line by itself, but newer versions of COSMOS join it to the one before that "
                        "ends with %c",
                        file->loose_end);
        *place = joined->len ? *place : file->place;
        g_string_append(joined, in_string ? g_utf8_next_char(text) : text);
        size_t end = MAX(joined->len, 1) - 1;
        while (end > 0 && g_ascii_isspace(joined->str[end - 1]))
            end--;
        in_string = (last == '+' || last == '\\') && end > 0 && strchr("\"'", joined->str[end - 1]);
        file->loose_end = (char)(!in_string && strchr("+\\", last) ? last : '\0');
        if (!in_string && last != '&')
            return true;
        g_string_truncate(joined, in_string ? end - 1 : joined->len - 1);
        if (in_string && last == '+')
            g_string_append_c(joined, '\n');
    }
    return joined->len > 0;
}

/* The closing quote of a word that starts with one, or NULL. */
static const char *closing_quote(const char *word)
{
    if (*word != '"' && *word != '\'')
        return NULL;
    const char *at = word + 1;
    while (*at && *at != *word)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at : NULL;
}

bool cosmos_next(CosmosFile *file, CosmosLine *line)
{
    static const char SPACES[] = " \t\f\v";
    g_autoptr(GString) joined = g_string_new(NULL);
    if (!read_joined(file, joined, &line->place))
        return false;
    const char *at = joined->str + strcspn(joined->str, SPACES);
    g_autofree char *keyword = g_ascii_strup(joined->str, at - joined->str);
    line->keyword = import_copy(file->import, keyword, strlen(keyword));
    line->quoted = 0;
    g_ptr_array_set_size(line->words, 0);
    while (*(at += strspn(at, SPACES)) && *at != '#') {
        const char *quote = closing_quote(at), *start = quote ? at + 1 : at,
                   *end = quote ? quote : at + strcspn(at, SPACES);
        if (quote && line->words->len < 64)
            line->quoted |= UINT64_C(1) << line->words->len;
        g_ptr_array_add(line->words, (char *)import_copy(file->import, start, end - start));
        at = quote ? quote + 1 : end;
    }
    return true;
}

const char *cosmos_read_code(CosmosFile *file, const char *keyword)
{
    g_autoptr(GString) code = g_string_new(NULL);
    for (const char *text; (text = next_trimmed(file)); g_string_append_c(g_string_append(code, text), '\n'))
        if (g_ascii_strncasecmp(text, keyword, strlen(keyword)) == 0)
            return import_copy(file->import, code->str, code->len);
    return NULL;
}

const char *cosmos_word(const CosmosLine *line, guint index)
{
    return index < line->words->len ? line->words->pdata[index] : "";
}

const char *cosmos_upper(Import *import, const CosmosLine *line, guint index)
{
    g_autofree char *upper = g_ascii_strup(cosmos_word(line, index), -1);
    return import_copy(import, upper, strlen(upper));
}

/* MIN_INT8 to MAX_UINT64, and the same for FLOAT32 and FLOAT64. */
static bool read_constant(const char *name, Value *value)
{
    bool is_most = g_str_has_prefix(name, "MAX_");
    if (!is_most && !g_str_has_prefix(name, "MIN_"))
        return false;
    const char *type = name + strlen("MAX_");
    guint64 bits;
    if (!g_ascii_string_to_unsigned(type + strcspn(type, "0123456789"), 10, 8, 64, &bits, NULL))
        return false;
    Wide least, most;
    field_range(&(Field){0, bits, type[0] == 'U' ? FIELD_UINT : FIELD_INT, FIELD_BE}, &least, &most);
    double largest = bits == 32 ? 3.402823e38 : DBL_MAX;
    *value = type[0] == 'F' ? value_real(is_most ? largest : -largest) : value_integer(is_most ? most : least);
    return true;
}

bool cosmos_number(const char *text, Value *value)
{
    g_autoptr(GString) plain = g_string_ascii_up(g_string_new(text));
    if (read_constant(plain->str, value))
        return true;
    g_string_replace(g_string_ascii_down(plain), "_", "", 0);
    const char *digits = plain->str;
    guint64 number;
    if (!g_str_has_prefix(digits, "0b") || !g_ascii_string_to_unsigned(digits + 2, 2, 0, UINT64_MAX, &number, NULL))
        return value_parse(digits, value);
    *value = value_integer(number);
    return true;
}

int64_t cosmos_integer(Import *import, const CosmosLine *line, guint index)
{
    /* Unlike a value, a size or an offset with a leading zero is octal. */
    const char *text = cosmos_word(line, index);
    guint64 octal;
    if (text[0] == '0' && g_ascii_string_to_unsigned(text, 8, 0, FIELD_MOST_BITS, &octal, NULL))
        return (int64_t)octal;
    Value value;
    if (cosmos_number(text, &value) && value.kind == VALUE_INTEGER && is_modest(value.integer))
        return (int64_t)value.integer;
    input_fault(import->input, line->place, "%s: '%s' is not a whole number of at most 2^31", line->keyword,
                cosmos_word(line, index));
    return 0;
}

Value cosmos_real(Import *import, const CosmosLine *line, guint index)
{
    Value value;
    if (value_parse(cosmos_word(line, index), &value) || cosmos_number(cosmos_word(line, index), &value))
        return value;
    input_fault(import->input, line->place, "%s: '%s' is not a number", line->keyword, cosmos_word(line, index));
    return value_integer(0);
}
