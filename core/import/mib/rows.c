/* Finds the rows of a MIB's tables, and reads their fields. */
#include "import/mib/mib.h"

const char *mib_text(const MibRow *row, guint field)
{
    return row && field < row->count ? row->fields[field] : "";
}

char mib_letter(const MibRow *row, guint field, char fallback)
{
    const char *text = mib_text(row, field);
    return (char)(text[0] ? g_ascii_toupper(text[0]) : fallback);
}

bool mib_parse(const char *text, char radix, Value *value)
{
    guint64 number;
    if (radix != 'H' && radix != 'O')
        return value_parse(text, value);
    bool has_prefix = g_ascii_strncasecmp(text, "0x", 2) == 0;
    if (!g_ascii_string_to_unsigned(text + (has_prefix ? 2 : 0), radix == 'H' || has_prefix ? 16 : 8, 0, UINT64_MAX,
                                    &number, NULL))
        return false;
    *value = value_integer(number);
    return true;
}

Value mib_number(const Mib *mib, const MibRow *row, guint field, char radix)
{
    Value value;
    if (mib_parse(mib_text(row, field), radix, &value))
        return value;
    input_fault(mib->import->input, row->place, "field %u '%s': not a number", field + 1, mib_text(row, field));
    return value_integer(0);
}

int64_t mib_integer(const Mib *mib, const MibRow *row, guint field, int64_t fallback)
{
    Wide whole;
    if (!mib_text(row, field)[0])
        return fallback;
    if (value_to_integer(mib_number(mib, row, field, 'D'), &whole) && is_modest(whole))
        return (int64_t)whole;
    input_fault(mib->import->input, row->place, "field %u '%s': not a whole number of at most 2^31", field + 1,
                mib_text(row, field));
    return fallback;
}

MibRow *mib_find(const Mib *mib, MibTable table, const char *key)
{
    MibRow *first = g_hash_table_lookup(mib->by_key[table], key);
    if (first)
        first->used = true;
    return first;
}

static int compare_rows(const void *left, const void *right, void *field)
{
    int64_t a = g_ascii_strtoll(mib_text(*(MibRow *const *)left, *(guint *)field), NULL, 10);
    int64_t b = g_ascii_strtoll(mib_text(*(MibRow *const *)right, *(guint *)field), NULL, 10);
    return (a > b) - (a < b);
}

GPtrArray *mib_sorted(const Mib *mib, MibTable table, const char *key, guint field)
{
    GPtrArray *rows = g_ptr_array_new();
    for (MibRow *row = mib_find(mib, table, key); row; row = row->next)
        g_ptr_array_add(rows, row);
    g_ptr_array_sort_with_data(rows, compare_rows, &field);
    return rows;
}
