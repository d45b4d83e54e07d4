#include "dictionary/scope.h"

#include <string.h>

struct Roster {
    Input *input;
    GHashTable *ids;
    GHashTable *scope_by_text; /* a long file repeats a few cells */
};

struct Scope {
    GHashTable *ids;
};

struct ScopedRows {
    Roster *roster;
    GPtrArray *blank;
    GHashTable *own_by_id;  /* to a GPtrArray of the rows that name it */
    GHashTable *selections; /* by the pointers in such an array, as GBytes */
};

static void roster_free(void *object)
{
    Roster *roster = object;
    g_hash_table_unref(roster->ids);
    g_hash_table_unref(roster->scope_by_text);
    g_free(roster);
}

Roster *roster_new(Input *input)
{
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){input, g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal)};
    return input_own(input, roster, roster_free);
}

bool roster_add(Roster *roster, const char *id)
{
    return g_hash_table_add(roster->ids, (char *)input_intern(roster->input, id));
}

size_t roster_size(const Roster *roster)
{
    return g_hash_table_size(roster->ids);
}

bool roster_require(const Roster *roster, Cell id)
{
    return g_hash_table_contains(roster->ids, id.text) ||
           cell_fault(id, "the campaign has no such satellite%s", hint_among_keys(id.input, id.text, roster->ids));
}

static void scope_free(void *object)
{
    g_hash_table_unref(((Scope *)object)->ids);
    g_free(object);
}

bool scope_read(Roster *roster, Cell cell, const Scope **scope)
{
    *scope = roster && cell_given(cell) ? g_hash_table_lookup(roster->scope_by_text, cell.text) : NULL;
    if (*scope || !cell_given(cell))
        return true;
    g_auto(CellList) ids = {0};
    bool sound = cell_list(cell, &ids);
    Scope *read = input_own(cell.input, g_new(Scope, 1), scope_free);
    read->ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < ids.count; i++) {
        sound &= !roster || roster_require(roster, ids.items[i]);
        g_hash_table_add(read->ids, (char *)input_intern(cell.input, ids.items[i].text));
    }
    if (roster && sound)
        g_hash_table_insert(roster->scope_by_text, (char *)cell_keep(cell), read);
    *scope = read;
    return sound;
}

bool scope_includes(const Scope *scope, const char *id)
{
    return !scope || (id && g_hash_table_contains(scope->ids, id));
}

ScopedRows *scoped_rows_new(Roster *roster)
{
    ScopedRows *rows = g_new(ScopedRows, 1);
    rows->roster = roster;
    rows->blank = g_ptr_array_new();
    rows->own_by_id = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    rows->selections = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                             (GDestroyNotify)g_ptr_array_unref);
    return rows;
}

void scoped_rows_free(ScopedRows *rows)
{
    if (!rows)
        return;
    g_ptr_array_unref(rows->blank);
    g_hash_table_unref(rows->selections);
    g_hash_table_unref(rows->own_by_id);
    g_free(rows);
}

bool scoped_rows_add(ScopedRows *rows, Cell satellite, void *row)
{
    const Scope *scope = NULL;
    if (!scope_read(rows->roster, satellite, &scope))
        return false;
    if (!scope) {
        g_ptr_array_add(rows->blank, row);
        return true;
    }
    GHashTableIter each;
    void *id = NULL;
    g_hash_table_iter_init(&each, scope->ids);
    while (g_hash_table_iter_next(&each, &id, NULL)) {
        GPtrArray *own = g_hash_table_lookup(rows->own_by_id, id);
        if (!own)
            g_hash_table_insert(rows->own_by_id, id, own = g_ptr_array_new());
        g_ptr_array_add(own, row);
    }
    return true;
}

/* Moves a group of own rows to the selection; a second call adds nothing. */
static void move_group(GPtrArray *selection, GPtrArray *group)
{
    g_ptr_array_extend(selection, group, NULL, NULL);
    g_ptr_array_set_size(group, 0);
}

static GPtrArray *select_rows(const GPtrArray *blank, const GPtrArray *own, GHashFunc hash, GEqualFunc equal)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(hash, equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < own->len; i++) {
        GPtrArray *group = g_hash_table_lookup(groups, own->pdata[i]);
        if (!group)
            g_hash_table_insert(groups, own->pdata[i], group = g_ptr_array_new());
        g_ptr_array_add(group, own->pdata[i]);
    }
    GPtrArray *selection = g_ptr_array_sized_new(blank->len + own->len);
    for (guint i = 0; i < blank->len; i++) {
        GPtrArray *group = g_hash_table_lookup(groups, blank->pdata[i]);
        if (group)
            move_group(selection, group);
        else
            g_ptr_array_add(selection, blank->pdata[i]);
    }
    for (guint i = 0; i < own->len; i++)
        move_group(selection, g_hash_table_lookup(groups, own->pdata[i]));
    return selection;
}

const GPtrArray *scoped_rows_for(ScopedRows *rows, const char *id, GHashFunc hash, GEqualFunc equal)
{
    const GPtrArray *own = id ? g_hash_table_lookup(rows->own_by_id, id) : NULL;
    if (!own)
        return rows->blank;
    g_autoptr(GBytes) key = g_bytes_new_static(own->pdata, own->len * sizeof(void *));
    GPtrArray *selection = g_hash_table_lookup(rows->selections, key);
    if (!selection) {
        selection = select_rows(rows->blank, own, hash, equal);
        g_hash_table_insert(rows->selections, g_bytes_ref(key), selection);
    }
    return selection;
}
