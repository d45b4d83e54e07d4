#include "input/csv_out.h"

#include "input/draft.h"
#include "input/text.h"

#include <string.h>

struct CsvOut {
    Draft *draft;
    bool row_begun, is_report;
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

void csv_append_report_cell(GString *out, const char *text)
{
    const char *at = text;
    while (*at >= '-' && *at <= 'z' && *at != ';')
        at++;
    if (!*at && (at == text || g_ascii_isalnum(*text))) { /* most cells need no care */
        g_string_append_len(out, text, at - text);
        return;
    }
    while (g_ascii_isprint(*at))
        at++;
    if (!*at) {
        csv_append_cell(out, text, ',');
        return;
    }
    g_autoptr(GString) safe = g_string_new(NULL);
    for (at = text; *at;) {
        size_t length = strcspn(at, "\t\r\n");
        /* A carriage return alone would let the text after it hide the text before it. */
        bool is_kept = !length && (*at != '\r' || at[1] == '\n');
        g_autofree char *part = g_strndup(at, MAX(length, 1));
        if (is_kept)
            g_string_append(safe, part);
        else
            text_append_safe(safe, part);
        at += MAX(length, 1);
    }
    csv_append_cell(out, safe->str, ',');
}

void csv_append_hex(GString *out, Bytes bytes)
{
    text_append_hex(g_string_append(out, bytes.size == 1 ? "0x" : ""), bytes);
}

CsvOut *csv_out_create(const char *path, GError **error)
{
    Draft *draft = draft_create(path, error);
    if (!draft)
        return NULL;
    g_string_append(draft_text(draft), BYTE_ORDER_MARK);
    CsvOut *out = g_new0(CsvOut, 1);
    out->draft = draft;
    return out;
}

CsvOut *csv_out_create_report(const char *path, GError **error)
{
    CsvOut *out = csv_out_create(path, error);
    if (out)
        out->is_report = true;
    return out;
}

bool csv_out_finish(CsvOut *out, GError **error)
{
    return draft_finish(out->draft, error);
}

void csv_out_free(CsvOut *out)
{
    if (out)
        draft_free(out->draft);
    g_free(out);
}

void csv_out_text(CsvOut *out, const char *text)
{
    GString *pending = draft_text(out->draft);
    if (out->row_begun)
        g_string_append_c(pending, ',');
    out->row_begun = true;
    if (text && out->is_report)
        csv_append_report_cell(pending, text);
    else if (text)
        csv_append_cell(pending, text, ',');
}

void csv_out_end_row(CsvOut *out)
{
    g_string_append_c(draft_text(out->draft), '\n');
    out->row_begun = false;
}

void csv_out_row(CsvOut *out, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        csv_out_text(out, texts[i]);
    csv_out_end_row(out);
}
