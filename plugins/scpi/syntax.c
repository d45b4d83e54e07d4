#include "syntax.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The size of the block that starts here, with its head, which may be more than has come; 0 if none starts. */
static size_t block_size(SatrunBytes line, size_t at)
{
    if (line.data[at] != '#' || (at && !strchr(" ,;", line.data[at - 1])) || at + 1 == line.size ||
        !isdigit(line.data[at + 1]) || line.data[at + 1] == '0')
        return 0;
    size_t digits = line.data[at + 1] - '0', size = 0;
    for (size_t i = at + 2; i < at + 2 + digits && i < line.size; i++) {
        if (!isdigit(line.data[i]))
            return 0;
        size = size * 10 + line.data[i] - '0';
    }
    return size < SATRUN_MAX_MESSAGE / 2 ? 2 + digits + size : 0;
}

Units units_of(SatrunBytes line)
{
    Units units = {1, 0, false};
    uint8_t quote = 0;
    bool is_query = false;
    for (size_t at = 0; at < line.size; at++) {
        uint8_t c = line.data[at];
        size_t block = quote ? 0 : block_size(line, at);
        if (block) {
            units.broken |= block > line.size - at;
            at += block - 1;
        } else if (quote) {
            quote = c == quote ? 0 : quote;
        } else if (c == '"' || c == '\'') {
            quote = c;
        } else if (c == ';' && at + 1 < line.size) {
            units.count++;
            is_query = false;
        } else if (c == '?' && !is_query) {
            units.queries++;
            is_query = true;
        }
    }
    units.broken |= quote != 0;
    return units;
}

size_t line_end(SatrunBytes bytes, char end)
{
    bool quoted = false;
    for (size_t at = 0; at < bytes.size; at++) {
        if (bytes.data[at] == (uint8_t)end)
            return at;
        quoted ^= bytes.data[at] == '"';
        /* In an answer, a block is a part by itself. A serial number may be written as " #1234". */
        size_t block = quoted || (at && bytes.data[at - 1] != ';') ? 0 : block_size(bytes, at);
        at += block ? block - 1 : 0;
    }
    return bytes.size;
}

SatrunBytes trimmed(SatrunBytes line)
{
    while (line.size && (isspace(line.data[0]) || !line.data[0]))
        line = (SatrunBytes){line.data + 1, line.size - 1};
    while (line.size && isspace(line.data[line.size - 1]))
        line.size--;
    return line;
}

bool line_is(SatrunBytes line, const char *text)
{
    return line.size == strlen(text) && strncasecmp((const char *)line.data, text, line.size) == 0;
}

bool line_has(SatrunBytes line, const char *text)
{
    for (size_t at = 0, size = strlen(text); at + size <= line.size; at++)
        if (line_is((SatrunBytes){line.data + at, size}, text))
            return true;
    return false;
}

static size_t after_sign(SatrunBytes line)
{
    return line.size && (line.data[0] == '+' || line.data[0] == '-');
}

static size_t after_code(SatrunBytes line)
{
    size_t at = after_sign(line);
    while (at < line.size && isdigit(line.data[at]))
        at++;
    return at;
}

bool is_bare_code(SatrunBytes line)
{
    return line.size > after_sign(line) && after_code(line) == line.size;
}

bool is_error_entry(SatrunBytes line)
{
    size_t at = after_code(line);
    if (at == after_sign(line) || at == line.size || (line.data[at] != ',' && line.data[at] != ' '))
        return false;
    SatrunBytes words = trimmed((SatrunBytes){line.data + at + 1, line.size - at - 1});
    return words.size && (words.data[0] == '"' || (isalpha(words.data[0]) && !memchr(words.data, ',', words.size)));
}

bool is_no_error(SatrunBytes entry)
{
    size_t at = after_sign(entry);
    while (at < entry.size && entry.data[at] == '0')
        at++;
    return at == after_code(entry);
}

bool is_identity(SatrunBytes line)
{
    bool has_word = false;
    for (size_t at = 1; at < line.size; at++)
        has_word |= isalpha(line.data[at - 1]) && isalpha(line.data[at]);
    return has_word && memchr(line.data, ',', line.size) && !is_error_entry(line);
}
