/* What screen.c keeps and screen_draw.c shows. */
#pragma once

#include "tui/prompt.h"
#include "tui/screen.h"
#include "tui/window.h"

typedef enum { ITEM_QUESTION, ITEM_ALARM, ITEM_FAILURE, ITEM_ACTION } ItemKind;

/* An entry of the lower list. */
typedef struct {
    ItemKind kind;
    const json_t *json; /* the view's */
} Item;

struct Screen {
    json_t *view;
    GArray *items;
    Scroll satellite_list, item_list;
    bool in_items; /* the keys move in the lower list */
    Prompt *prompt;
    json_t *order;            /* a request that waits for Enter */
    Nanos typing_until;       /* until then, letters are taken for stray text */
    char *notice;             /* what came of the last key */
    json_t *answered;         /* the question that got a value or a command at the last key, and may come again */
    int unconfirmed, refused; /* requests without a reply; those refused since the last key */
    Nanos heard;              /* when the last message came */
    bool connected;
    bool greeting; /* the next reply is to screen_greet */
};

/* NULL if the lower list is empty. */
static inline const Item *screen_selected_item(const Screen *screen)
{
    return screen->items->len ? &g_array_index(screen->items, Item, screen->item_list.selected) : NULL;
}
