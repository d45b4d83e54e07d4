#include "dictionary/command_text.h"

#include "dictionary/scpi_spelling.h"
#include "dictionary/text_answer.h"

#include <string.h>

/* Fixed text, and the argument that follows it. The last piece has none. */
struct TextPiece {
    const char *fixed;
    int argument; /* or -1 */
    char quote;   /* that is open where the argument stands, or 0 */
};

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* The argument that is named after a `$`, or -1. Moves past the name. */
static int take_name(const Arguments *arguments, const char **at)
{
    bool braced = **at == '{';
    const char *name = *at + braced;
    size_t longest = 0;
    int found = -1;
    for (size_t i = 0; i < arguments->count; i++) {
        size_t length = strlen(arguments->items[i].name);
        if (length > longest && strncmp(name, arguments->items[i].name, length) == 0 &&
            (braced ? name[length] == '}' : !is_name_character(name[length]))) {
            longest = length;
            found = (int)i;
        }
    }
    *at = found < 0 ? *at : name + longest + braced;
    return found;
}

static void report_unused(Cell cell, const Arguments *arguments)
{
    g_autofree bool *used = g_new0(bool, arguments->count + 1);
    for (const TextPiece *piece = arguments->text; piece->argument >= 0; piece++)
        used[piece->argument] = true;
    for (size_t i = 0; i < arguments->count; i++)
        if (!used[i])
            input_warning(cell.input, cell.place, "text '%s': it has no $%s, so that argument is never sent", cell.text,
                          arguments->items[i].name);
}

void command_text_read(Cell cell, Arguments *arguments)
{
    GArray *pieces = input_own(cell.input, g_array_new(FALSE, FALSE, sizeof(TextPiece)), (GDestroyNotify)g_array_unref);
    g_autoptr(GString) fixed = g_string_new(NULL);
    char quote = 0;
    bool sound = true;
    for (const char *at = cell.text; sound && *at;) {
        char c = *at++;
        if (g_ascii_iscntrl(c)) {
            sound = cell_fault(cell, "a command is one line, without control characters");
        } else if (c == '$' && *at != '$') {
            TextPiece piece = {input_keep(cell.input, fixed->str), take_name(arguments, &at), quote};
            if (piece.argument < 0)
                sound = cell_fault(cell, "a $ names no argument of this command; write $$ for the sign itself");
            else
                g_array_append_val(pieces, piece);
            g_string_truncate(fixed, 0);
        } else {
            at += c == '$';
            if ((c == '"' || c == '\'') && (!quote || quote == c))
                quote = (char)(quote ? 0 : c);
            g_string_append_c(fixed, c);
        }
    }
    if (sound && quote)
        sound = cell_fault(cell, "a quote is not closed");
    g_array_append_vals(pieces, &(TextPiece){input_keep(cell.input, fixed->str), -1, 0}, 1);
    arguments->text = (const TextPiece *)pieces->data;
    if (sound)
        report_unused(cell, arguments);
}

/* Outside quotes, `?` would make a query of the command, and `#` would take the next line as a block of data. */
static bool is_allowed(uint8_t c, char quote)
{
    return !g_ascii_iscntrl(c) && (quote ? c != (uint8_t)quote : !strchr(";\"'?#", c));
}

bool command_text_accepts(const Arguments *arguments, const Value *raws, GError **error)
{
    for (const TextPiece *piece = arguments->text; piece && piece->argument >= 0; piece++) {
        Value raw = raws[piece->argument];
        for (size_t i = 0; raw.kind == VALUE_TEXT && i < raw.bytes.size; i++)
            if (!is_allowed(raw.bytes.data[i], piece->quote))
                return fail(error, "%s cannot hold %s, which could end the line or start another command",
                            arguments->items[piece->argument].name,
                            g_ascii_iscntrl(raw.bytes.data[i]) ? _("a control character")
                                                               : (char[]){(char)raw.bytes.data[i], '\0'});
    }
    return true;
}

Bytes command_text_fill(const Arguments *arguments, const Value *raws)
{
    const TextPiece *piece = arguments->text;
    GString *line = g_string_new(piece->fixed);
    for (; piece->argument >= 0; piece++) {
        Value raw = raws[piece->argument];
        if (raw.kind == VALUE_TEXT)
            g_string_append_len(line, (const char *)raw.bytes.data, (gssize)raw.bytes.size);
        else
            value_append(line, raw);
        g_string_append(line, piece[1].fixed);
    }
    size_t size = line->len;
    return (Bytes){(uint8_t *)g_string_free(line, FALSE), size};
}

static bool has_at(Bytes line, size_t at, const char *fixed)
{
    size_t length = strlen(fixed);
    return length <= line.size - at && (!length || !g_ascii_strncasecmp((const char *)line.data + at, fixed, length));
}

static Value value_of(const Argument *argument, Bytes text)
{
    return field_is_number(&argument->field) ? text_answer_read(text, 1, &argument->field)
                                             : value_text((const char *)text.data, text.size);
}

/* An argument runs up to the next fixed text. Gives the value of the one with the index `wanted`. */
static int64_t match(const Arguments *arguments, Bytes line, int wanted, Value *raw)
{
    size_t at = 0, fixed = 0;
    for (const TextPiece *piece = arguments->text; has_at(line, at, piece->fixed); piece++) {
        size_t start = at += strlen(piece->fixed);
        fixed += strlen(piece->fixed);
        if (piece->argument < 0)
            return at == line.size ? (int64_t)fixed : -1;
        size_t tail = piece[1].argument < 0 ? strlen(piece[1].fixed) : SIZE_MAX;
        while (at < line.size && (line.size - at > tail || !has_at(line, at, piece[1].fixed)) &&
               is_allowed(line.data[at], piece->quote))
            at++;
        Value value = value_of(&arguments->items[piece->argument], (Bytes){line.data + start, at - start});
        if (value_is_nan(value))
            return -1;
        if (piece->argument == wanted)
            *raw = value;
    }
    return -1;
}

int64_t command_text_match(const Arguments *arguments, Bytes line)
{
    return match(arguments, line, -1, &(Value){0});
}

Value command_text_argument(const Arguments *arguments, size_t index, Bytes line)
{
    Value raw = value_none();
    return match(arguments, line, (int)index, &raw) < 0 ? value_none() : raw;
}

static char *with_any_values(const Arguments *arguments)
{
    GString *line = g_string_new(arguments->text->fixed);
    for (const TextPiece *piece = arguments->text; piece->argument >= 0; piece++)
        g_string_append(g_string_append_c(line, SCPI_ANY), piece[1].fixed);
    return g_string_free(line, FALSE);
}

/* For instruments whose lines are no SCPI. */
static bool stands_in(const Arguments *arguments, Bytes line)
{
    for (size_t start = 0; start < line.size; start++) {
        if ((start && !strchr("; :", line.data[start - 1])) || !has_at(line, start, arguments->text->fixed))
            continue;
        for (size_t end = start; end <= line.size; end++)
            if ((end == line.size || line.data[end] == ';') &&
                command_text_match(arguments, (Bytes){line.data + start, end - start}) >= 0)
                return true;
    }
    return false;
}

bool command_text_is_in(const Arguments *arguments, Bytes line)
{
    g_autofree char *text = g_strndup(line.size ? (const char *)line.data : "", line.size);
    g_autofree char *wanted = with_any_values(arguments);
    return stands_in(arguments, line) || (!strchr(text, SCPI_ANY) && scpi_line_holds(text, wanted));
}

bool command_text_may_hold(const Arguments *arguments, const Arguments *other)
{
    const char *a = arguments->text->fixed, *b = other->text->fixed;
    g_autofree char *line = with_any_values(arguments), *wanted = with_any_values(other);
    return g_ascii_strncasecmp(a, b, MIN(strlen(a), strlen(b))) == 0 || scpi_line_holds(line, wanted);
}
