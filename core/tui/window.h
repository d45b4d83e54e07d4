/* The whole terminal as lines of safe text, through ncurses. There is one, so it has no handle. */
#pragma once

#include "tui/view.h"

/* A key is a character, or one of these. */
enum {
    WINDOW_NO_KEY = -1,
    WINDOW_OTHER_KEY = -2, /* a resize too */
    WINDOW_UP = -3,
    WINDOW_DOWN = -4,
    WINDOW_PAGE_UP = -5,
    WINDOW_PAGE_DOWN = -6,
    WINDOW_HOME = -7,
    WINDOW_END = -8,
    WINDOW_INTERRUPT = 3, /* Ctrl-C, which sends no signal here */
    WINDOW_ESCAPE = 27,
};

/* Fails unless standard input and output are a terminal that can place its cursor. */
bool window_open(GError **error);
void window_close(void);
/* Whether the terminal has hung up. */
bool window_is_gone(void);

/* Never waits. */
int window_key(void);
void window_discard_keys(void);

int window_width(void);
int window_height(void);
void window_erase(void);
/* Fills a line with any text, made safe. A line outside the window is left out. */
void window_put(int line, Tone tone, bool reversed, const char *text);
void window_show(void);

/* A list that is longer than the lines that it has. */
typedef struct {
    int selected, first, shown;
} Scroll;

/* False for a key that does not move. Call scroll_fit afterwards. */
bool scroll_key(Scroll *scroll, int key);
/* Brings the selection within `count` items, and into sight on `lines` lines. */
void scroll_fit(Scroll *scroll, int count, int lines);
