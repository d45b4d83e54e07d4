#include "input/input_private.h"

#include "codec/said.h"
#include "input/text.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_FAULTS_A_FILE = 1000,
    MOST_WARNINGS_A_FILE = 100,
    HINT_ALLOWANCE = 30000000, /* letters compared in one load: about a tenth of a second */
};

typedef struct {
    Place place;
    char *line;
} Message;

typedef struct {
    size_t faults, warnings;
} MessageCounts;

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Owned;

Input *input_new(void)
{
    Input *input = g_new0(Input, 1);
    input->strings = g_string_chunk_new(1 << 16);
    input->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
    input->messages = g_array_new(FALSE, FALSE, sizeof(Message));
    input->lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    input->counts_by_file = g_hash_table_new_full(g_direct_hash, g_direct_equal, NULL, g_free);
    input->encoding = "UTF-8";
    input->files = g_ptr_array_new();
    input->file_by_path = g_hash_table_new(g_str_hash, g_str_equal);
    input->supplied = g_hash_table_new(g_str_hash, g_str_equal);
    input->workbooks = g_hash_table_new(g_str_hash, g_str_equal);
    input->hint_allowance = HINT_ALLOWANCE;
    return input;
}

Input *input_new_part(Input *whole)
{
    Input *part = input_new();
    part->whole = whole;
    return part;
}

Input *input_whole(Input *input)
{
    return input->whole ? input->whole : input;
}

void input_free(Input *input)
{
    if (!input)
        return;
    /* Last in, first out: what was loaded later may use what was loaded before. */
    for (guint i = input->owned->len; i-- > 0;) {
        Owned owned = g_array_index(input->owned, Owned, i);
        owned.destroy(owned.object);
    }
    g_array_unref(input->owned);
    g_array_unref(input->messages);
    g_hash_table_unref(input->lines);
    g_hash_table_unref(input->counts_by_file);
    g_ptr_array_unref(input->files);
    g_hash_table_unref(input->file_by_path);
    g_hash_table_unref(input->supplied);
    g_hash_table_unref(input->workbooks);
    g_clear_pointer(&input->hex_columns, g_hash_table_unref);
    g_string_chunk_free(input->strings);
    g_free(input);
}

const char *input_keep(Input *input, const char *text)
{
    return text[0] ? g_string_chunk_insert(input->strings, text) : "";
}

const char *input_intern(Input *input, const char *text)
{
    return g_string_chunk_insert_const(input->strings, text);
}

void *input_own(Input *input, void *object, GDestroyNotify destroy)
{
    Owned owned = {object, destroy};
    if (object)
        g_array_append_val(input->owned, owned);
    return object;
}

void *input_allocate(Input *input, size_t size)
{
    enum { BLOCK = 16 << 10 };
    size = (size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    if (size > BLOCK / 8)
        return input_own(input, g_malloc(size), g_free);
    if (size > input->unused_size) {
        input->unused = input_own(input, g_malloc(BLOCK), g_free);
        input->unused_size = BLOCK;
    }
    return input->unused + (input->unused_size -= size);
}

GHashTable **input_hex_columns(Input *input)
{
    return &input->hex_columns;
}

OpenSheets **input_open_sheets(Input *input)
{
    return &input_whole(input)->open_sheets;
}

static MessageCounts *counts_of(Input *input, const char *interned_file)
{
    MessageCounts *counts = g_hash_table_lookup(input->counts_by_file, interned_file);
    if (!counts) {
        counts = g_new0(MessageCounts, 1);
        g_hash_table_insert(input->counts_by_file, (char *)interned_file, counts);
    }
    return counts;
}

G_GNUC_PRINTF(4, 0) static void say(Input *input, Place place, bool is_fault, const char *format, va_list values)
{
    place.file = place.file ? input_intern(input, place.file) : NULL;
    MessageCounts *counts = counts_of(input, place.file);
    size_t *count = is_fault ? &counts->faults : &counts->warnings;
    if (*count >= (is_fault ? MOST_FAULTS_A_FILE : MOST_WARNINGS_A_FILE)) {
        input->left_out = true;
        return;
    }
    g_autoptr(GString) line = g_string_new(place.file ? place.file : "satrun");
    if (place.line)
        g_string_append_printf(line, ":%u", place.line);
    g_string_append(line, is_fault ? ": " : _(": warning: "));
    g_string_append_vprintf(line, translate(format), values);

    Message message = {place, text_safe(line->str)};
    if (g_hash_table_contains(input->lines, message.line)) {
        g_free(message.line);
        return;
    }
    g_hash_table_add(input->lines, message.line);
    g_array_append_val(input->messages, message);
    ++*count;
}

void input_fault(Input *input, Place place, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(input_whole(input), place, true, format, values);
    va_end(values);
    input_whole(input)->fault_count++;
}

void input_fault_said(Input *input, Place place, const char *english)
{
    g_autofree char *words = said_translated(english);
    input_fault(input, place, "%s", words);
}

void input_warning(Input *input, Place place, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(input_whole(input), place, false, format, values);
    va_end(values);
}

size_t input_fault_count(const Input *input)
{
    return (input->whole ? input->whole : input)->fault_count;
}

static int compare_messages(const void *left, const void *right)
{
    Place a = ((const Message *)left)->place, b = ((const Message *)right)->place;
    int by_file = g_strcmp0(a.file, b.file);
    return by_file ? by_file : (a.line > b.line) - (a.line < b.line);
}

char *input_messages(const Input *input)
{
    GString *out = g_string_new(NULL);
    g_array_sort(input->messages, compare_messages);
    for (guint i = 0; i < input->messages->len; i++)
        g_string_append_printf(out, "%s\n", g_array_index(input->messages, Message, i).line);
    if (input->left_out)
        g_string_append_printf(out, _("satrun: only the first %d faults and %d warnings of each file are shown\n"),
                               MOST_FAULTS_A_FILE, MOST_WARNINGS_A_FILE);
    return g_string_free(out, FALSE);
}

char *input_messages_in_line(const Input *input)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < input->messages->len; i++) {
        const Message *message = &g_array_index(input->messages, Message, i);
        g_string_append_printf(out, "%s%s", i ? "; " : "",
                               message->line + (message->place.file || message->place.line ? 0 : strlen("satrun: ")));
    }
    return g_string_free(out, FALSE);
}

bool input_report(const Input *input)
{
    g_autofree char *messages = input_messages(input);
    fputs(messages, stderr);
    return input->fault_count == 0;
}
