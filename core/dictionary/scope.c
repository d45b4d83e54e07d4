#include "dictionary/scope.h"

#include "input/text.h"

#include <string.h>

enum { MOST_ABSENT_SHOWN = 8 };

struct Roster {
    Input *input;
    GHashTable *ids;
    GHashTable *id_by_gist;
    GHashTable *scope_by_text; /* a long file repeats a few cells */
};

struct Scope {
    GHashTable *ids;
    bool has_absent; /* it names a satellite that the roster lacks */
};

struct ScopedRows {
    Roster *roster;
    Input *input; /* once a row names a satellite */
    GPtrArray *blank;
    GHashTable *own_by_id;  /* to a GPtrArray of the rows that name it */
    GHashTable *selections; /* by the pointers in such an array, as GBytes */
    GString *absent;        /* the first few ids that the roster lacks, until the warning is given */
    size_t absent_count;
    Place absent_place;
};

static void roster_free(void *object)
{
    Roster *roster = object;
    g_hash_table_unref(roster->ids);
    g_hash_table_unref(roster->id_by_gist);
    g_hash_table_unref(roster->scope_by_text);
    g_free(roster);
}

Roster *roster_new(Input *input)
{
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){input, g_hash_table_new(g_str_hash, g_str_equal),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_hash_table_new(g_str_hash, g_str_equal)};
    return input_own(input, roster, roster_free);
}

/* What is left of an id without letter case, punctuation, and zeros before a number: "Fm 01" gives "fm 1". */
static char *gist_of(const char *id)
{
    GString *gist = g_string_new(NULL);
    bool in_number = false;
    for (const char *at = id; *at; at = g_utf8_next_char(at)) {
        char mark = text_ascii(at);
        if (!in_number && mark == '0' && g_ascii_isdigit(text_ascii(g_utf8_next_char(at))))
            continue;
        if (!in_number && g_ascii_isdigit(mark))
            g_string_append_c(gist, ' ');
        in_number = g_ascii_isdigit(mark);
        if (g_ascii_isalnum(mark))
            g_string_append_c(gist, g_ascii_tolower(mark));
        else if (g_unichar_isalnum(g_utf8_get_char(at)))
            g_string_append_unichar(gist, g_unichar_tolower(g_utf8_get_char(at)));
    }
    size_t size = gist->len + 1;
    return g_realloc(g_string_free(gist, FALSE), size);
}

bool roster_add(Roster *roster, const char *id)
{
    char *kept = (char *)input_intern(roster->input, id);
    g_hash_table_insert(roster->id_by_gist, gist_of(id), kept);
    return g_hash_table_add(roster->ids, kept);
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

/* A dictionary may serve more satellites than one campaign has. But a misspelt id would leave a satellite without its
 * own rows, so one that is a slip for an id of the roster is a fault. */
static bool roster_tolerate(const Roster *roster, Cell id)
{
    if (g_hash_table_contains(roster->ids, id.text))
        return true;
    g_autofree char *gist = gist_of(id.text);
    const char *meant = g_hash_table_lookup(roster->id_by_gist, gist);
    if (meant)
        return cell_fault(id, "the campaign has no such satellite; did you mean '%s'?", meant);
    g_auto(GStrv) parts = g_regex_split_simple("[\\s,;/+&，；、]+", id.text, 0, 0);
    for (char **part = parts; *part; part++)
        if (g_hash_table_contains(roster->ids, *part))
            return cell_fault(id, "the campaign has no such satellite; write | between ids");
    return true;
}

static bool read_ids(Roster *roster, Cell cell, bool (*admit)(const Roster *, Cell), const Scope **scope)
{
    *scope = roster && cell_given(cell) ? g_hash_table_lookup(roster->scope_by_text, cell.text) : NULL;
    if (!cell_given(cell) || (*scope && (!(*scope)->has_absent || admit == roster_tolerate)))
        return true;
    g_auto(CellList) ids = {0};
    bool sound = cell_list(cell, &ids);
    Scope *read = input_own(cell.input, g_new0(Scope, 1), scope_free);
    read->ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < ids.count; i++) {
        sound &= !roster || admit(roster, ids.items[i]);
        read->has_absent |= roster && !g_hash_table_contains(roster->ids, ids.items[i].text);
        g_hash_table_add(read->ids, (char *)input_intern(cell.input, ids.items[i].text));
    }
    if (roster && sound)
        g_hash_table_insert(roster->scope_by_text, (char *)cell_keep(cell), read);
    *scope = read;
    return sound;
}

bool scope_read(Roster *roster, Cell cell, const Scope **scope)
{
    return read_ids(roster, cell, roster_require, scope);
}

bool scope_includes(const Scope *scope, const char *id)
{
    return !scope || (id && g_hash_table_contains(scope->ids, id));
}

ScopedRows *scoped_rows_new(Roster *roster)
{
    ScopedRows *rows = g_new0(ScopedRows, 1);
    rows->roster = roster;
    rows->absent = g_string_new(NULL);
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
    g_string_free(rows->absent, TRUE);
    g_ptr_array_unref(rows->blank);
    g_hash_table_unref(rows->selections);
    g_hash_table_unref(rows->own_by_id);
    g_free(rows);
}

static void note_absent(ScopedRows *rows, Place place, const char *id)
{
    if (!rows->absent_count++)
        rows->absent_place = place;
    if (rows->absent_count <= MOST_ABSENT_SHOWN)
        g_string_append_printf(rows->absent, "%s'%.200s'", rows->absent->len ? ", " : "", id);
}

static void warn_of_absent(ScopedRows *rows)
{
    if (rows->absent_count > MOST_ABSENT_SHOWN)
        g_string_append_printf(rows->absent, _(" and %zu more"), rows->absent_count - MOST_ABSENT_SHOWN);
    input_warning(rows->roster->input, rows->absent_place,
                  "satellite %s: not in this campaign, so such rows are not used", rows->absent->str);
    rows->absent_count = 0;
}

bool scoped_rows_add(ScopedRows *rows, Cell satellite, void *row)
{
    const Scope *scope = NULL;
    if (!read_ids(rows->roster, satellite, roster_tolerate, &scope))
        return false;
    if (!scope) {
        g_ptr_array_add(rows->blank, row);
        return true;
    }
    rows->input = satellite.input;
    GHashTableIter each;
    void *id = NULL;
    g_hash_table_iter_init(&each, scope->ids);
    while (g_hash_table_iter_next(&each, &id, NULL)) {
        GPtrArray *own = g_hash_table_lookup(rows->own_by_id, id);
        if (!own && scope->has_absent && !g_hash_table_contains(rows->roster->ids, id))
            note_absent(rows, satellite.place, id);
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

/* Without a campaign, the slip is in the id that is asked for. */
static void refuse_slip(const ScopedRows *rows, const char *id)
{
    g_autofree char *valid = g_utf8_make_valid(id, -1), *wanted = gist_of(valid);
    g_autoptr(GList) named = g_hash_table_get_keys(rows->own_by_id);
    for (const GList *each = named; each; each = each->next) {
        g_autofree char *gist = gist_of(each->data);
        if (g_str_equal(gist, wanted))
            input_fault(rows->input, NOWHERE, "--satellite '%s': no row names it; did you mean '%s'?", id,
                        (const char *)each->data);
    }
}

const GPtrArray *scoped_rows_for(ScopedRows *rows, const char *id, GHashFunc hash, GEqualFunc equal)
{
    if (rows->absent_count)
        warn_of_absent(rows);
    const GPtrArray *own = id ? g_hash_table_lookup(rows->own_by_id, id) : NULL;
    if (id && !own && !rows->roster)
        refuse_slip(rows, id);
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
