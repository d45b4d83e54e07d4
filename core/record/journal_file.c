#include "record/journal_file.h"

#include "event/fields.h"

#include <unistd.h>

char *journal_name_prefix(void)
{
    return g_strdup_printf("satrun-%u-", geteuid());
}

char *journal_path(const char *run_id)
{
    g_autofree char *prefix = journal_name_prefix(), *id = g_uri_escape_string(run_id, NULL, false);
    return g_strconcat(JOURNAL_FOLDER "/", prefix, id, NULL);
}

struct flock journal_lock_for(const char *name)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = name ? g_str_hash(name) / 2 : 0, .l_len = name != NULL};
}

uint64_t journal_signature(void)
{
    g_autoptr(GString) layout = g_string_new(NULL);
    g_string_printf(layout, "%zu %zu %d", sizeof(JournalHead), sizeof(RingHead), G_BYTE_ORDER);
    for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        g_string_append(layout, EVENT_TYPES[kind].name ? EVENT_TYPES[kind].name : "");
        FOR_EACH_FIELD (field, kind) {
            g_string_append_printf(layout, " %s %d", field->column, field->type);
            for (const char *const *name = field->names; name && *name; name++)
                g_string_append(layout, *name);
        }
    }
    return (uint64_t)layout->len << 32 | g_string_hash(layout);
}

const JournalHead *journal_head_in(GMappedFile *file, uint64_t signature)
{
    const JournalHead *head = (const JournalHead *)g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    return size >= sizeof *head && head->signature == signature &&
                   head->ring_count <= (size - sizeof *head) / sizeof(RingHead)
               ? head
               : NULL;
}

void ring_copy_out(GByteArray *out, const uint8_t *bytes, uint64_t capacity, uint64_t from, uint64_t to)
{
    uint64_t at = from % capacity, first = MIN(to - from, capacity - at);
    g_byte_array_append(out, bytes + at, first);
    g_byte_array_append(out, bytes, to - from - first);
}
