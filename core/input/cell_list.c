/* Lists, pairs and calls inside a cell. Full-width bars, brackets and equals signs count as the plain ones. */
#include "input/cell.h"

#include "input/text.h"

#include <string.h>

enum { SHORTEST_KEY = 32 }; /* in hex digits */

void cell_list_clear(CellList *list)
{
    g_free(list->items);
    *list = (CellList){0};
}

/* One block holds the items, their names, and a copy of the text to cut up, which this returns. */
static char *list_start(Cell cell, CellList *list)
{
    size_t most = 2, size = 1;
    for (const char *at = cell.text; *at; at++, size++)
        most += *at == '|' || *at == '\xEF'; /* how a full-width bar starts */
    cell_list_clear(list);
    list->items = g_malloc(most * (sizeof(Cell) + sizeof(char *) + sizeof(bool)) + size);
    list->names = (const char **)(list->items + most);
    list->quoted = memset(list->names + most, 0, most * sizeof(bool));
    return memcpy(list->quoted + most, cell.text, size);
}

static void list_add(CellList *list, Cell cell, const char *name, const char *text)
{
    list->names[list->count] = name;
    list->items[list->count++] = cell_with(cell, text);
}

static bool list_fault(CellList *list, Cell cell, const char *message)
{
    list->count = 0;
    return cell_fault(cell, "%s", message);
}

static char *find_mark(char *text, const char *marks)
{
    while (*text && !strchr(marks, text_ascii(text)))
        text = g_utf8_next_char(text);
    return text;
}

/* The first bar outside brackets, or the end. NULL if the brackets do not pair up. */
static char *find_item_end(char *text)
{
    for (int depth = 0; depth >= 0; text = g_utf8_next_char(text)) {
        char mark = text_ascii(text);
        if (depth == 0 && (mark == '|' || !mark))
            return text;
        if (!mark)
            break;
        depth += (mark == '(') - (mark == ')');
    }
    return NULL;
}

/* The text from `start` to the mark at `end`, trimmed. Sets `rest` to what follows the mark, or NULL at the end. */
static char *cut(char *start, char *end, char **rest)
{
    *rest = *end ? g_utf8_next_char(end) : NULL;
    return text_trim(start, end - start);
}

bool cell_list(Cell cell, CellList *list)
{
    char *rest = list_start(cell, list);
    while (rest && cell_given(cell)) {
        char *end = find_item_end(rest);
        if (!end)
            return list_fault(list, cell, _("its brackets do not pair up"));
        const char *item = cut(rest, end, &rest);
        if (!*item)
            return list_fault(list, cell, _("an item of the list is empty"));
        list_add(list, cell, "", item);
    }
    return true;
}

/* Unquotes, in place, the value whose opening quote is at `start`. NULL unless a bar or the end follows it. */
static char *cut_quoted(char *start, char **rest)
{
    char *to = start, *from = start + 1;
    for (; *from != '"' || from[1] == '"'; from += 1 + (*from == '"')) {
        if (!*from)
            return NULL;
        *to++ = *from;
    }
    *to = '\0';
    return *cut(from + 1, find_mark(from + 1, "|"), rest) ? NULL : start;
}

static bool read_pairs(Cell cell, bool takes_names, CellList *list)
{
    char *rest = list_start(cell, list);
    while (rest && cell_given(cell)) {
        char *equals = find_mark(rest, "=|");
        bool is_pair = text_ascii(equals) == '=';
        const char *name = cut(rest, equals, &rest), *value = NULL;
        if (takes_names && !is_pair && *name) {
            list_add(list, cell, name, "");
            continue;
        }
        if (!rest || !is_pair || !*name)
            return list_fault(list, cell, _("write name=value for each item, with | between them"));
        rest += strspn(rest, " ");
        list->quoted[list->count] = *rest == '"';
        if (*rest == '"') {
            if (!(value = cut_quoted(rest, &rest)))
                return list_fault(list, cell, _("a value that starts with a quote must end with one"));
        } else {
            char *end = find_item_end(rest);
            if (!end)
                return list_fault(list, cell, _("its brackets do not pair up; put such a value in double quotes"));
            value = cut(rest, end, &rest);
        }
        list_add(list, cell, name, value);
    }
    return true;
}

bool cell_pairs(Cell cell, CellList *list)
{
    return read_pairs(cell, false, list);
}

bool cell_names_or_pairs(Cell cell, CellList *list)
{
    return read_pairs(cell, true, list);
}

bool cell_split(Cell cell, const char *const *marks, CellList *list)
{
    char *text = list_start(cell, list);
    int depth = 0;
    for (char *at = text; *at; at = g_utf8_next_char(at)) {
        depth += (text_ascii(at) == '(') - (text_ascii(at) == ')');
        for (const char *const *mark = marks; depth == 0 && *mark; mark++)
            if (g_str_has_prefix(at, *mark)) {
                char *rest = at + strlen(*mark);
                list_add(list, cell, "", text_trim(text, at - text));
                list_add(list, cell, "", text_trim(rest, strlen(rest)));
                return true;
            }
    }
    return false;
}

void cell_append_pair(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, "%s%s=", out->len ? "|" : "", name);
    size_t length = strlen(value);
    bool plain = !*find_mark((char *)value, "|()\"$@") &&
                 (!length || (!text_is_space(value) && !text_is_space(g_utf8_prev_char(value + length))));
    g_autoptr(GString) quoted = g_string_new(value);
    g_string_replace(quoted, "\"", "\"\"", 0);
    g_string_append_printf(out, plain ? "%s" : "\"%s\"", quoted->str);
}

bool cell_call(Cell cell, CellList *list)
{
    char *text = list_start(cell, list), *rest = NULL;
    if (!cell_given(cell))
        return true;
    const char *name = cut(text, find_mark(text, "("), &rest), *inside = "";
    if (rest) {
        char *last = *rest ? g_utf8_prev_char(rest + strlen(rest)) : rest;
        if (!*name || text_ascii(last) != ')')
            return list_fault(list, cell, _("write name(...), with nothing after the closing bracket"));
        inside = text_trim(rest, last - rest);
    }
    /* The caller quotes a name that it does not know. */
    if (cell_is_secret(cell) && strlen(name) >= SHORTEST_KEY)
        return list_fault(list, cell, _("that is too long for a name: write name or name(...), and never a key"));
    list_add(list, cell, "", name);
    list_add(list, cell, "", inside);
    return true;
}
