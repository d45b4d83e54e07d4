#include "input/csv_out.h"

#include "input/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FLUSH_SIZE = 1 << 16 };

struct CsvOut {
    FILE *stream;
    char *path, *temporary; /* NULL for the caller's stream */
    GString *pending;
    bool row_begun;
    int failure; /* the first errno */
};

/* A signed number, with either decimal mark: a spreadsheet can make nothing else of it. */
static bool is_signed_number(const char *text)
{
    if (text[0] != '-' || !g_ascii_isdigit(text[1]))
        return false;
    text += 1 + strspn(text + 1, "0123456789.,");
    if (*text == 'e' || *text == 'E')
        text += 1 + (text[1] == '+' || text[1] == '-');
    return !text[strspn(text, "0123456789")];
}

void csv_append_cell(GString *out, const char *text, char separator)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    text = mended ? mended : text;
    /* A spreadsheet may split at a semicolon or a tab, whatever we meant, and then run what follows it. */
    bool quoted = strpbrk(text, "\"\r\n;\t") || strchr(text, separator);
    if (quoted)
        g_string_append_c(out, '"');
    if (text_is_formula(text) && !is_signed_number(text))
        g_string_append_c(out, '\'');
    for (const char *quote; quoted && (quote = strchr(text, '"')); text = quote + 1) {
        g_string_append_len(out, text, quote + 1 - text);
        g_string_append_c(out, '"');
    }
    g_string_append(out, text);
    if (quoted)
        g_string_append_c(out, '"');
}

CsvOut *csv_out_stream(FILE *stream, bool byte_order_mark)
{
    CsvOut *out = g_new0(CsvOut, 1);
    out->stream = stream;
    out->pending = g_string_new(byte_order_mark ? "\xEF\xBB\xBF" : "");
    return out;
}

CsvOut *csv_out_create(const char *path, GError **error)
{
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream) {
        fail(error, "cannot write '%s': %s", path, g_strerror(errno));
        return NULL;
    }
    CsvOut *out = csv_out_stream(stream, true);
    out->path = g_strdup(path);
    out->temporary = g_steal_pointer(&temporary);
    return out;
}

static void note(CsvOut *out, bool succeeded)
{
    if (!succeeded && !out->failure)
        out->failure = errno;
}

static void write_pending(CsvOut *out)
{
    note(out, fwrite(out->pending->str, 1, out->pending->len, out->stream) == out->pending->len);
    g_string_truncate(out->pending, 0);
}

bool csv_out_finish(CsvOut *out, GError **error)
{
    write_pending(out);
    note(out, fflush(out->stream) == 0);
    if (out->temporary) {
        note(out, fclose(g_steal_pointer(&out->stream)) == 0);
        note(out, !out->failure && rename(out->temporary, out->path) == 0);
    }
    if (out->failure)
        return fail(error, "cannot write %s: %s", out->path ? out->path : "the output", g_strerror(out->failure));
    g_clear_pointer(&out->temporary, g_free);
    return true;
}

void csv_out_free(CsvOut *out)
{
    if (!out)
        return;
    if (out->temporary && out->stream)
        fclose(out->stream);
    if (out->temporary)
        unlink(out->temporary);
    g_string_free(out->pending, TRUE);
    g_free(out->path);
    g_free(out->temporary);
    g_free(out);
}

void csv_out_text(CsvOut *out, const char *text)
{
    if (out->row_begun)
        g_string_append_c(out->pending, ',');
    out->row_begun = true;
    if (text && text[0])
        csv_append_cell(out->pending, text, ',');
}

void csv_out_format(CsvOut *out, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    csv_out_text(out, text);
}

void csv_out_hex(CsvOut *out, Bytes bytes)
{
    csv_out_text(out, bytes.size == 1 ? "0x" : "");
    text_append_hex(out->pending, bytes);
}

void csv_out_end_row(CsvOut *out)
{
    g_string_append_c(out->pending, '\n');
    out->row_begun = false;
    if (out->pending->len >= FLUSH_SIZE)
        write_pending(out);
}

void csv_out_row(CsvOut *out, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        csv_out_text(out, texts[i]);
    csv_out_end_row(out);
}
