#include "input/charset.h"

#include <string.h>

static unsigned line_of_offset(const char *text, size_t offset)
{
    unsigned line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return line;
}

bool charset_decode(Input *input, const char *path, Bytes bytes, Bytes *text, char **converted)
{
    const char *raw = (const char *)bytes.data, *encoding = input_encoding(input), *start = raw, *end = raw;
    size_t size = bytes.size, read = bytes.size;
    bool whole = true;
    if (strcmp(encoding, "UTF-8") != 0) {
        start = *converted = g_convert(raw, (gssize)bytes.size, "UTF-8", encoding, &read, &size, NULL);
        whole = start && read == bytes.size;
    }
    if (!whole || !g_utf8_validate_len(start, size, &end)) {
        unsigned line = whole ? line_of_offset(start, end - start) : line_of_offset(raw, read);
        Place place = {path, line};
        input_fault(input, place,
                    "this is not %s text; name the file's character set (such as GB18030, UTF-16 or CP1252) with "
                    "the campaign's `encoding` or with --encoding, or save the file as %s",
                    encoding, encoding);
        return false;
    }
    *text = (Bytes){(const uint8_t *)start, size};
    return true;
}

size_t charset_unit(Cell cell, const char *name)
{
    gsize size = 0;
    g_autofree char *letter = strchr(name, '/') ? NULL : g_convert("A", 1, name, "UTF-8", NULL, &size, NULL);
    g_autofree char *upper = g_ascii_strup(name, -1);
    if (!letter)
        cell_fault(cell, "unknown character set; write one such as GB18030, UTF-16LE or ISO-8859-1");
    else if (size > 1 && !g_str_has_suffix(upper, "LE") && !g_str_has_suffix(upper, "BE"))
        cell_fault(cell, "it does not say the byte order; write one such as UTF-16BE or UTF-16LE");
    else
        return size;
    return 0;
}
