#include "dictionary/text_answer.h"

#include <math.h>
#include <string.h>

/* How SCPI writes what a number cannot. */
#define SCPI_INFINITY 9.9e37
#define SCPI_NOT_A_NUMBER 9.91e37

static size_t end_of_part(Bytes line, size_t at)
{
    for (bool quoted = false; at < line.size && (quoted || (line.data[at] != ',' && line.data[at] != ';')); at++)
        quoted ^= line.data[at] == '"';
    return at;
}

/* Returns how many parts are lacking, and then gives the line's end. */
static uint32_t find_part(Bytes line, uint32_t part, size_t *start, size_t *end)
{
    *start = 0;
    while ((*end = end_of_part(line, *start)) < line.size && part > 1) {
        *start = *end + 1;
        part--;
    }
    *start = part > 1 ? *end : *start;
    return part - 1;
}

static bool parse_number(const char *text, Value *value)
{
    const char *bases = "BQH", *base = text[0] == '#' && text[1] ? strchr(bases, g_ascii_toupper(text[1])) : NULL;
    guint64 whole = 0;
    if (!base)
        return value_parse(text, value);
    bool parsed = g_ascii_string_to_unsigned(text + 2,
                                             base == bases  ? 2
                                             : *base == 'Q' ? 8
                                                            : 16,
                                             0, G_MAXUINT64, &whole, NULL);
    *value = value_integer(whole);
    return parsed;
}

static Value read_number(Bytes part, const Field *field)
{
    char text[VALUE_NUMBER_SIZE] = "";
    Value value;
    if (!part.size || part.size >= sizeof text || memchr(part.data, 0, part.size) ||
        !parse_number(memcpy(text, part.data, part.size), &value))
        return value_real(NAN);
    /* An instrument may print these two with the error of a 32-bit float. */
    double size = fabs(value_to_double(value));
    if (fabs(size / SCPI_NOT_A_NUMBER - 1) < 1e-6)
        return value_real(NAN);
    if (fabs(size / SCPI_INFINITY - 1) < 1e-6)
        value = value_real(copysign(INFINITY, value_to_double(value)));
    if (!field_is_integer(field))
        return value;
    Wide whole;
    return value_to_integer(value, &whole) && field_accepts(field, value_integer(whole), NULL) ? value_integer(whole)
                                                                                               : value_real(NAN);
}

Value text_answer_read(Bytes line, uint32_t part, const Field *field)
{
    size_t start, end;
    line.data = line.size ? line.data : (const uint8_t *)"";
    find_part(line, part, &start, &end);
    while (start < end && g_ascii_isspace(line.data[start]))
        start++;
    while (start < end && g_ascii_isspace(line.data[end - 1]))
        end--;
    bool quoted = end - start > 1 && line.data[start] == '"' && line.data[end - 1] == '"';
    Bytes text = {line.data + start + quoted, end - start - 2 * (size_t)quoted};
    return field_is_number(field) ? read_number(text, field) : value_text((const char *)text.data, text.size);
}

void text_answer_write(GByteArray *line, uint32_t part, Value raw)
{
    size_t start, end;
    uint32_t lacking = find_part((Bytes){line->data, line->len}, part, &start, &end);
    g_autoptr(GString) written = g_string_new_len((const char *)line->data, (gssize)start);
    while (lacking--)
        g_string_append_c(written, ',');
    bool is_special = raw.kind == VALUE_REAL && !isfinite(raw.real);
    g_autofree char *text = value_to_text(
        is_special ? value_real(isnan(raw.real) ? SCPI_NOT_A_NUMBER : copysign(SCPI_INFINITY, raw.real)) : raw);
    const char *quote = strpbrk(g_strdelimit(text, "\"", '\''), ",;") ? "\"" : "";
    g_string_append_printf(written, "%s%s%s", quote, text, quote);
    g_string_append_len(written, (const char *)line->data + end, (gssize)(line->len - end));
    g_byte_array_append(g_byte_array_set_size(line, 0), (const uint8_t *)written->str, written->len);
}
