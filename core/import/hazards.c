/* An argument may hold anything in what counts as a hazardous command's bytes. So where only a default, such as a
 * function code, tells that command from others of its id, all of those would count as hazardous too. */
#include "import/meaning.h"

/* How many commands begin in one way: with the same data, and the same defaults up to some argument. */
typedef struct {
    guint count;
} Beginning;

static Beginning *find_beginning(Import *import, GHashTable *all, char *key, guint added)
{
    Beginning *found = g_hash_table_lookup(all, key);
    found = found ? found : import_alloc(import, sizeof *found);
    g_hash_table_insert(all, key, found);
    found->count += added;
    return found;
}

static bool could_be_a_code(const Item *item)
{
    return item_is_integer(item) && item->fallback && item->at.anchor == AT_START && !item_is_calibrated(item) &&
           !item->counts && !item->counter && !item->uncounted;
}

/* The first pass counts, and the second fixes. */
static void walk(Import *import, GHashTable *all, const Definition *command, bool counts)
{
    Bytes data = command->data;
    while (data.size && !data.data[data.size - 1])
        data.size--;
    Beginning *so_far =
        find_beginning(import, all, g_strdup_printf("%jd %s", (intmax_t)command->id, import_hex(import, data)), 0);
    for (guint i = 0; i < command->items->len && could_be_a_code(command->items->pdata[i]); i++) {
        Item *item = command->items->pdata[i];
        if (argument_names_checksum(item->name))
            continue;
        const char *raw = import_number(import, item_raw(import, item, item->fallback));
        const Beginning *placed = find_beginning(
            import, all, g_strdup_printf("%p %d %d", (void *)so_far, (int)item->at.bits, (int)item->length.constant),
            counts);
        so_far = find_beginning(import, all, g_strdup_printf("%p=%s", (void *)placed, raw), counts);
        if (counts || so_far->count == placed->count)
            continue;
        import_lose(import, item->place, "%s of %s is fixed at %s, as it tells this hazardous command from others",
                    item->name, command->name, item->fallback);
        item->fixed = true;
        item->fallback = raw;
        item->conversion = item->least = item->most = NULL;
        item->parsed = NULL;
    }
}

void import_tell_hazards_apart(Import *import)
{
    g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < import->commands->len; i++)
        walk(import, all, import->commands->pdata[i], true);
    for (guint i = 0; i < import->commands->len; i++)
        if (((const Definition *)import->commands->pdata[i])->hazardous)
            walk(import, all, import->commands->pdata[i], false);
}
