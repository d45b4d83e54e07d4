#include "procedure/saved_variables.h"

#include "event/pack.h"

struct SavedVariables {
    GHashTable *newest; /* a set of Event */
    GPtrArray *open;    /* the events of a change that is not whole yet */
    int64_t changes;
};

static guint hash_place(const void *event)
{
    const Assignment *assignment = &((const Event *)event)->variable;
    return g_str_hash(assignment->name) * 31 + g_str_hash(assignment->file) + (guint)assignment->kept_for;
}

static gboolean same_place(const void *left, const void *right)
{
    const Assignment *a = &((const Event *)left)->variable, *b = &((const Event *)right)->variable;
    return a->kept_for == b->kept_for && g_str_equal(a->name, b->name) && g_str_equal(a->file, b->file);
}

static gboolean is_of_file(void *event, G_GNUC_UNUSED void *same, void *file)
{
    const Assignment *assignment = &((const Event *)event)->variable;
    return !assignment->kept_for && g_str_equal(assignment->file, file);
}

static void close_change(SavedVariables *saved, int64_t number)
{
    /* What was saved before a missing change may be out of date. */
    if (number != saved->changes + 1)
        g_hash_table_remove_all(saved->newest);
    saved->changes = number;
    for (guint i = 0; i < saved->open->len; i++) {
        Event *event = saved->open->pdata[i];
        if (event->variable.name)
            g_hash_table_add(saved->newest, g_steal_pointer(&saved->open->pdata[i]));
        else
            g_hash_table_foreach_remove(saved->newest, is_of_file, (char *)event->variable.file);
    }
}

void saved_variables_note(SavedVariables **saved, const Event *event)
{
    bool is_part = event->kind == EVENT_VARIABLE && event->variable.file;
    if (is_part && !*saved) {
        *saved = g_new(SavedVariables, 1);
        **saved = (SavedVariables){g_hash_table_new_full(hash_place, same_place, g_free, NULL),
                                   g_ptr_array_new_with_free_func(g_free), 0};
    }
    if (is_part)
        g_ptr_array_add((*saved)->open, event_copy(event));
    if (is_part && event->position)
        close_change(*saved, event->variable.change);
    if (*saved && event->position)
        g_ptr_array_set_size((*saved)->open, 0);
}

void saved_variables_free(SavedVariables *saved)
{
    g_hash_table_unref(saved->newest);
    g_ptr_array_unref(saved->open);
    g_free(saved);
}

int64_t saved_variables_changes(const SavedVariables *saved)
{
    return saved ? saved->changes : 0;
}

void saved_variables_each(const SavedVariables *saved, EventSink sink)
{
    if (!saved)
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, saved->newest);
    for (void *event; g_hash_table_iter_next(&each, &event, NULL);)
        sink_emit(sink, event);
}
