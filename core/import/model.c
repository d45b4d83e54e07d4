#include "import/model.h"

#include "input/charset.h"
#include "input/text.h"

#include <string.h>

enum { BLOCK_SIZE = 1 << 20 };

static void definition_free(void *object)
{
    Definition *definition = object;
    g_ptr_array_unref(definition->items);
    g_array_unref(definition->conditions);
    g_array_unref(definition->expectations);
}

Import *import_new(Input *input)
{
    Import *import = g_new(Import, 1);
    *import = (Import){
        .input = input,
        .scratch = input_own(input, input_new(), (GDestroyNotify)input_free),
        .texts = g_string_chunk_new(BLOCK_SIZE),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .definitions = g_ptr_array_new_with_free_func(definition_free),
        .packets = g_ptr_array_new(),
        .commands = g_ptr_array_new(),
        .losses = g_array_new(FALSE, FALSE, sizeof(Loss)),
        .loss_texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .loss_kinds = g_hash_table_new(g_str_hash, g_str_equal),
        .conversions = g_hash_table_new(g_str_hash, g_str_equal),
        .signatures = g_hash_table_new(g_str_hash, g_str_equal),
        .items_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .spare_id = IMPORT_FIRST_SPARE_ID,

        .given_apids = g_array_new(FALSE, FALSE, sizeof(int)),
    };
    return import;
}

void import_assume_apid(Import *import, int apid)
{
    for (guint i = 0; i < import->given_apids->len; i++)
        if (g_array_index(import->given_apids, int, i) == apid)
            return;
    g_array_append_val(import->given_apids, apid);
}

void import_allow_erb(Import *import, char *const *settings)
{
    import->erb_settings = settings;
}

void import_free(Import *import)
{
    GHashTable *tables[] = {import->loss_texts, import->loss_kinds, import->conversions, import->signatures,
                            import->items_by_name};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    GPtrArray *arrays[] = {import->packets, import->commands, import->definitions, import->blocks};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_unref(arrays[i]);
    g_array_unref(import->losses);
    g_array_unref(import->given_apids);
    g_string_chunk_free(import->texts);
    g_free(import);
}

void *import_alloc(Import *import, size_t size)
{
    size = (size / sizeof(Wide) + (size % sizeof(Wide) || !size)) * sizeof(Wide);
    if (size > import->block_room) {
        import->block_room = MAX(size, BLOCK_SIZE);
        g_ptr_array_add(import->blocks, g_malloc0(import->block_room));
    }
    import->block_room -= size;
    return (char *)import->blocks->pdata[import->blocks->len - 1] + import->block_room;
}

const char *import_copy(Import *import, const char *text, size_t length)
{
    import->text_size += length;
    return g_string_chunk_insert_len(import->texts, text, (gssize)length);
}

const char *import_text(Import *import, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    return import_copy(import, text, strlen(text));
}

const char *import_composed(Import *import, const char *text)
{
    g_autofree char *composed = text_may_compose(text) ? text_compose(text) : NULL;
    return !composed || g_str_equal(composed, text) ? text : import_copy(import, composed, strlen(composed));
}

const char *import_name_as_read(Import *import, const char *name)
{
    if (*name && (text_is_space(name) || text_is_space(g_utf8_prev_char(name + strlen(name)))))
        name = text_trim((char *)import_copy(import, name, strlen(name)), strlen(name));
    return import_composed(import, name);
}

const char *import_number(Import *import, Value number)
{
    char text[VALUE_NUMBER_SIZE];
    return import_copy(import, text, value_format_number(number, text));
}

static void add_loss(Import *import, Place place, const char *text)
{
    Loss loss = {place, import_copy(import, text, strlen(text)), 0};
    g_array_append_val(import->losses, loss);
}

void import_lose(Import *import, Place place, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(translate(format), values);
    va_end(values);
    if (g_hash_table_add(import->loss_texts, g_strdup_printf("%s:%u:%s", place.file, place.line, text)))
        add_loss(import, place, text);
}

void import_lose_kind(Import *import, Place place, const char *kind)
{
    void *index;
    if (g_hash_table_lookup_extended(import->loss_kinds, kind, NULL, &index)) {
        g_array_index(import->losses, Loss, GPOINTER_TO_UINT(index)).others++;
        return;
    }
    g_hash_table_insert(import->loss_kinds, (char *)import_copy(import, kind, strlen(kind)),
                        GUINT_TO_POINTER(import->losses->len));
    add_loss(import, place, kind);
}

bool import_step(Import *import, Place place, int depth)
{
    if (import->steps > IMPORT_MAX_STEPS)
        return false;
    if (depth > IMPORT_MAX_DEPTH) {
        input_fault(import->input, place, "this refers to itself, or nests more than %d deep", IMPORT_MAX_DEPTH);
        import->steps = IMPORT_MAX_STEPS + 1;
    } else if (import->text_size > IMPORT_MAX_TEXT) {
        input_fault(import->input, place, "the dictionary has more than 1 GiB of text when it is spelt out");
        import->steps = IMPORT_MAX_STEPS + 1;
    } else if (++import->steps > IMPORT_MAX_STEPS) {
        input_fault(import->input, place, "the dictionary has more than %d fields and references when it is spelt out",
                    IMPORT_MAX_STEPS);
    }
    return import->steps <= IMPORT_MAX_STEPS;
}

const char *import_scratch_fault(Import *import)
{
    g_autofree char *messages = input_messages(import->scratch);
    import->scratch = input_own(import->input, input_new(), (GDestroyNotify)input_free);
    const char *text = strchr(messages, ' ') + 1;
    return import_copy(import, text, strcspn(text, "\n"));
}

char *import_read_text(Import *import, const char *path)
{
    const InputFile *file = input_read(import->input, NOWHERE, path);
    Bytes text;
    g_autofree char *converted = NULL;
    if (!file || !charset_decode(import->input, path, file->bytes, &text, &converted))
        return NULL;
    char *copy = (char *)import_copy(import, (const char *)text.data, text.size);
    return g_str_has_prefix(copy, BYTE_ORDER_MARK) ? copy + strlen(BYTE_ORDER_MARK) : copy;
}

char *import_cut_line(char **rest)
{
    char *line = *rest;
    if (!line || !*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return line;
}

Definition *definition_new(Import *import, Place place, const char *name, const char *scope)
{
    Definition *definition = import_alloc(import, sizeof *definition);
    *definition = (Definition){.name = name,
                               .scope = scope,
                               .place = place,
                               .items = g_ptr_array_new(),
                               .id = -1,
                               .conditions = g_array_new(FALSE, FALSE, sizeof(Condition)),
                               .expectations = g_array_new(FALSE, FALSE, sizeof(Expectation))};
    g_ptr_array_add(import->definitions, definition);
    return definition;
}

void definition_leave_out(Definition *definition, const char *flaw)
{
    definition->flaw = definition->flaw ? definition->flaw : flaw;
}

const char *import_charset(const Import *import)
{
    const char *encoding = input_encoding(import->input);
    return encoding && g_ascii_strcasecmp(encoding, "UTF-8") != 0 ? encoding : NULL;
}
