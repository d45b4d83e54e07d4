#include "dictionary/link_names.h"

LinkNames link_names_read(Cell cell)
{
    g_auto(CellList) list = {0};
    if (!cell_given(cell) || !cell_list(cell, &list))
        return NULL;
    const char **names = input_own(cell.input, g_new0(const char *, list.count + 1), g_free);
    for (size_t i = 0; i < list.count; i++)
        names[i] = input_intern(cell.input, list.items[i].text);
    return names;
}

bool links_include(LinkNames links, const char *name)
{
    return !links || !name || g_strv_contains(links, name);
}

bool links_overlap(LinkNames one, LinkNames other)
{
    for (LinkNames name = one; name && *name; name++)
        if (links_include(other, *name))
            return true;
    return !one;
}

bool links_equal(LinkNames one, LinkNames other)
{
    return one && other ? g_strv_equal(one, other) : one == other;
}
