#include "dictionary/text_form.h"

#include "input/charset.h"

#include <errno.h>
#include <string.h>

enum { LONGEST_TERMINATOR = 16 };

struct TextForm {
    const char *charset;  /* NULL for UTF-8 */
    const char *unmarked; /* what it means without a byte-order mark */
    size_t unit;          /* bytes in an ASCII character */
    Bytes terminator;
    /* A Value owns nothing, so converted text is kept here, by the address of its bytes. Packets' buffers are used
     * again and again, so this stays as small as they are. */
    GHashTable *texts;
    GMutex lock;
};

static void form_free(void *object)
{
    TextForm *form = object;
    g_hash_table_unref(form->texts);
    g_mutex_clear(&form->lock);
    g_free(form);
}

static bool read_charset(Cell cell, TextForm *form)
{
    static const char *const MARKED[][2] = {
        {"UTF-16", "UTF-16BE"}, {"UTF16", "UTF-16BE"}, {"UTF-32", "UTF-32BE"}, {"UTF32", "UTF-32BE"}};
    if (!cell_given(cell) || g_ascii_strcasecmp(cell.text, "UTF-8") == 0)
        return true;
    form->charset = form->unmarked = cell_keep(cell);
    for (size_t i = 0; i < G_N_ELEMENTS(MARKED); i++)
        if (g_ascii_strcasecmp(MARKED[i][0], cell.text) == 0)
            form->unmarked = MARKED[i][1];
    return (form->unit = charset_unit(cell, form->unmarked));
}

TextForm *text_form_read(Cell encoding, Cell terminator)
{
    TextForm *form = input_own(encoding.input, g_new(TextForm, 1), form_free);
    *form = (TextForm){.unit = 1, .texts = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_mutex_init(&form->lock);
    if (!read_charset(encoding, form) || !cell_hex(terminator, &form->terminator))
        return NULL;
    if (form->terminator.size > LONGEST_TERMINATOR)
        cell_fault(terminator, "a terminator has at most %d bytes", LONGEST_TERMINATOR);
    else if (form->terminator.size % form->unit)
        cell_fault(terminator, "each character of %s has at least %zu bytes", form->charset, form->unit);
    else
        return form;
    return NULL;
}

Bytes text_form_terminator(const TextForm *form)
{
    return form->terminator;
}

static int64_t find(const TextForm *form, Bytes bytes, Bytes wanted)
{
    for (size_t at = 0; wanted.size && at + wanted.size <= bytes.size; at += form->unit)
        if (bytes.data[at] == wanted.data[0] && memcmp(bytes.data + at, wanted.data, wanted.size) == 0)
            return (int64_t)at;
    return -1;
}

/* What is no character counts as one byte. */
static size_t character_size(GIConv converter, const uint8_t *start, size_t most)
{
    enum { LONGEST = 4 };
    for (size_t size = 1; size <= MIN(most, LONGEST); size++) {
        char *in = (char *)start, room[32], *out = room;
        if (g_iconv(converter, &in, &(gsize){size}, &out, &(gsize){sizeof room}) != (gsize)-1)
            return size;
        if (errno != EINVAL)
            break;
    }
    return 1;
}

/* In GBK, Big5 or Shift JIS, a later byte of a character may look like `|` or `@`, but never like a control character.
 */
int64_t text_form_find_end(const TextForm *form, Bytes bytes)
{
    Bytes wanted = form->terminator;
    int64_t first = find(form, bytes, wanted);
    if (first <= 0 || !form->charset || form->unit > 1 || wanted.data[0] <= ' ')
        return first;
    GIConv converter = g_iconv_open("UTF-8", form->charset);
    size_t at = 0;
    while (at + wanted.size <= bytes.size && memcmp(bytes.data + at, wanted.data, wanted.size) != 0)
        at += character_size(converter, bytes.data + at, bytes.size - at);
    g_iconv_close(converter);
    return at + wanted.size <= bytes.size ? (int64_t)at : -1;
}

static bool has_mark(const TextForm *form, Bytes bytes)
{
    return bytes.size >= form->unit && (memcmp(bytes.data, "\xFF\xFE\0\0", form->unit) == 0 ||
                                        memcmp(bytes.data, &"\0\0\xFE\xFF"[4 - form->unit], form -> unit) == 0);
}

/* What is no character becomes U+FFFD, so that damaged text equals no sound one. */
static char *to_utf8(const TextForm *form, Bytes bytes)
{
    GIConv converter = g_iconv_open("UTF-8", has_mark(form, bytes) ? form->charset : form->unmarked);
    GString *text = g_string_new(NULL);
    char *in = (char *)bytes.data, room[256];
    for (gsize left = bytes.size; left;) {
        char *out = room;
        gsize space = sizeof room;
        bool stuck = g_iconv(converter, &in, &left, &out, &space) == (gsize)-1 && errno != E2BIG;
        g_string_append_len(text, room, out - room);
        size_t skipped = stuck ? MIN(left, form->unit) : 0;
        g_string_append(text, stuck ? "\xEF\xBF\xBD" : "");
        in += skipped;
        left -= skipped;
    }
    /* Some character sets hold a letter back, in case an accent follows. */
    char *out = room;
    g_iconv(converter, NULL, NULL, &out, &(gsize){sizeof room});
    g_iconv_close(converter);
    return g_string_free(g_string_append_len(text, room, out - room), FALSE);
}

Value text_form_decode(TextForm *form, Bytes bytes)
{
    int64_t end = text_form_find_end(form, bytes);
    bytes.size = end < 0 ? bytes.size : (size_t)end;
    end = find(form, bytes, (Bytes){(const uint8_t[4]){0}, form->unit});
    bytes.size = end < 0 ? bytes.size : (size_t)end;
    if (!form->charset || !bytes.size)
        return value_text((const char *)bytes.data, bytes.size);
    g_autofree char *fresh = to_utf8(form, bytes);
    g_mutex_lock(&form->lock);
    char *text = g_hash_table_lookup(form->texts, bytes.data);
    if (g_strcmp0(text, fresh) != 0)
        g_hash_table_insert(form->texts, (void *)bytes.data, text = g_steal_pointer(&fresh));
    g_mutex_unlock(&form->lock);
    return value_text(text, strlen(text));
}

void text_form_encode(const TextForm *form, Bytes text, GByteArray *out)
{
    gsize size = 0;
    g_autofree char *converted = form->charset && text.size
                                     ? g_convert_with_fallback((const char *)text.data, (gssize)text.size,
                                                               form->unmarked, "UTF-8", "?", NULL, &size, NULL)
                                     : NULL;
    if (form->charset)
        text = (Bytes){(const uint8_t *)converted, converted ? size : 0};
    g_byte_array_append(g_byte_array_append(out, text.data, text.size), form->terminator.data, form->terminator.size);
}
