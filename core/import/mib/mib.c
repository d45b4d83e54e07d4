/* Reads the tables of a SCOS-2000 MIB, and lists the rows that nothing has used. */
#include "import/mib/mib.h"

#include <string.h>

static const char *const TABLE_NAMES[] = {
    "pcf",  "cur",  "caf", "cap", "txf", "txp", "mcf", "lgf", "ocf", "ocp", "pid", "pic", "tpcf", "plf", "vpd", "tcp",
    "pcpc", "pcdf", "ccf", "cpc", "cdf", "cca", "ccs", "paf", "pas", "prf", "prv", "ptv", "cvs",  "cve", "cvp"};
G_STATIC_ASSERT(G_N_ELEMENTS(TABLE_NAMES) == MIB_TABLES);

static MibRow *split_row(Import *import, char *line, Place place)
{
    guint count = 1;
    for (const char *at = line; *at; at++)
        count += *at == '\t';
    MibRow *row = import_alloc(import, sizeof *row + count * sizeof(char *));
    *row = (MibRow){.place = place, .fields = (const char **)(row + 1), .count = count};
    for (guint i = 0; i < count; i++)
        row->fields[i] = g_strstrip(strsep(&line, "\t"));
    return row;
}

static const char *key_of(MibTable table, const MibRow *row)
{
    return mib_text(row, table == PLF);
}

static void add_row(Mib *mib, MibTable table, MibRow *row)
{
    if (row->count < 2 && table != TCP) {
        input_fault(mib->import->input, row->place, "this row has no tabs between its fields");
        return;
    }
    g_ptr_array_add(mib->rows[table], row);
    MibRow *first = g_hash_table_lookup(mib->by_key[table], key_of(table, row));
    if (!first)
        g_hash_table_insert(mib->by_key[table], (char *)key_of(table, row), first = row);
    else if (table == PCF || table == CCF || table == CPC)
        input_fault(mib->import->input, row->place, "'%s' is defined at line %u already", row->fields[0],
                    first->place.line);
    else
        first->last->next = row;
    first->last = row;
}

static void read_table(Mib *mib, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    name[strcspn(name, ".")] = '\0';
    MibTable table = 0;
    while (table < MIB_TABLES && g_ascii_strcasecmp(TABLE_NAMES[table], name) != 0)
        table++;
    if (g_ascii_strcasecmp(name, "vdf") == 0)
        return;
    char *rest = import_read_text(mib->import, path);
    const char *unknown = import_text(mib->import, _("this row is left out: satrun has no use for the table %s"), name);
    Place place = {path, 0};
    for (char *line; (line = import_cut_line(&rest));) {
        place.line++;
        if (!line[strspn(line, " \t")] || line[0] == '#')
            continue;
        if (table < MIB_TABLES)
            add_row(mib, table, split_row(mib->import, line, place));
        else
            import_lose_kind(mib->import, place, unknown);
    }
}

static void list_unused(const Mib *mib)
{
    static const struct {
        MibTable table;
        const char *why;
    } LISTED[] = {{PCF, N_("it is in no packet")},
                  {PLF, N_("no valid packet has that SPID")},
                  {VPD, N_("no valid packet has that TPSD")},
                  {CDF, N_("there is no such command")},
                  {PTV, N_("there is no such command")},
                  {CVP, N_("there is no such command")}};
    for (size_t t = 0; t < G_N_ELEMENTS(LISTED); t++)
        for (guint i = 0; i < mib->rows[LISTED[t].table]->len; i++) {
            const MibRow *row = mib->rows[LISTED[t].table]->pdata[i];
            const char *key = key_of(LISTED[t].table, row);
            if (!row->used && g_hash_table_lookup(mib->by_key[LISTED[t].table], key) == row)
                import_lose(mib->import, row->place, "%s is left out: %s", key, _(LISTED[t].why));
        }
}

static void read_mib(Import *import, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) reports = g_ptr_array_new();
    g_autoptr(GPtrArray) synthetics = g_ptr_array_new();
    g_autoptr(GHashTable) readers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    Mib mib = {.import = import, .reports = reports, .synthetics = synthetics, .synthetic_readers = readers};
    for (int i = 0; i < MIB_TABLES; i++) {
        mib.rows[i] = input_own(import->input, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
        mib.by_key[i] =
            input_own(import->input, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    }
    for (guint i = 0; i < paths->len; i++)
        read_table(&mib, paths->pdata[i]);
    if (!mib.rows[PID]->len && !mib.rows[CCF]->len && !input_fault_count(import->input))
        input_fault(import->input, (Place){paths->pdata[0], 0},
                    "name the folder that holds all tables, pid.dat or ccf.dat among them");
    if (input_fault_count(import->input))
        return;
    mib_read_synthetics(&mib);
    mib_read_packets(&mib);
    mib_list_synthetics(&mib);
    mib_read_commands(&mib);
    list_unused(&mib);
}

static bool wants_mib(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ".dat");
}

const ImportFormat MIB_FORMAT = {"mib", wants_mib, read_mib, NULL, N_("this folder has no .dat files")};
