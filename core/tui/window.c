#define NCURSES_WIDECHAR 1

#include "tui/window.h"

#include "input/text.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <unistd.h>

static SCREEN *screen;

static void set_colours(void)
{
    static const short COLOURS[TONE_COUNT] = {[TONE_GOOD] = COLOR_GREEN,
                                              [TONE_WARNING] = COLOR_YELLOW,
                                              [TONE_TROUBLE] = COLOR_RED,
                                              [TONE_ASKING] = COLOR_CYAN};
    if (g_getenv("NO_COLOR") || start_color() == ERR || use_default_colors() == ERR)
        return;
    for (Tone tone = TONE_GOOD; tone < TONE_COUNT; tone++)
        init_pair(tone, COLOURS[tone], -1);
}

bool window_open(GError **error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return fail(error, "this needs a terminal; over SSH, ask for one with 'ssh -t'");
    /* Over SSH there is often no locale, and ncurses would then show no Chinese. */
    if (!setlocale(LC_CTYPE, "") || g_str_equal(nl_langinfo(CODESET), "ANSI_X3.4-1968"))
        setlocale(LC_CTYPE, "C.UTF-8");
    screen = newterm(NULL, stdout, stdin);
    if (screen && !tigetstr("cup"))
        window_close();
    if (!screen)
        return fail(error, "the terminal's type is unknown or too simple; try TERM=xterm");
    raw();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(100);
    curs_set(0);
    set_colours();
    return true;
}

void window_close(void)
{
    flushinp();
    endwin();
    g_clear_pointer(&screen, delscreen);
}

bool window_is_gone(void)
{
    return !isatty(STDIN_FILENO);
}

int window_key(void)
{
    static const int KEYS[][2] = {
        {KEY_UP, WINDOW_UP},     {KEY_DOWN, WINDOW_DOWN}, {KEY_PPAGE, WINDOW_PAGE_UP}, {KEY_NPAGE, WINDOW_PAGE_DOWN},
        {KEY_HOME, WINDOW_HOME}, {KEY_END, WINDOW_END},   {KEY_BACKSPACE, '\b'},       {KEY_ENTER, '\n'},
    };
    wint_t key;
    int kind = get_wch(&key);
    if (kind != KEY_CODE_YES)
        return kind == OK ? (int)key : WINDOW_NO_KEY;
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (KEYS[i][0] == (int)key)
            return KEYS[i][1];
    return WINDOW_OTHER_KEY;
}

void window_discard_keys(void)
{
    flushinp();
}

int window_width(void)
{
    return COLS;
}

int window_height(void)
{
    return LINES;
}

void window_erase(void)
{
    erase();
}

void window_put(int line, Tone tone, bool reversed, const char *text)
{
    static const attr_t STYLES[TONE_COUNT] = {[TONE_QUIET] = A_DIM, [TONE_ASKING] = A_BOLD};
    g_autofree char *fitted = text_fit(text, COLS);
    g_autofree gunichar *wide = g_utf8_to_ucs4_fast(fitted, -1, NULL);
    attr_set(STYLES[tone] | (reversed ? A_REVERSE : 0), tone >= TONE_GOOD ? tone : 0, NULL);
    mvaddwstr(line, 0, (const wchar_t *)wide);
}

void window_show(void)
{
    refresh();
}

bool scroll_key(Scroll *scroll, int key)
{
    const int far = INT_MAX / 4;
    const int moves[][2] = {
        {WINDOW_UP, -1},  {WINDOW_PAGE_UP, -scroll->shown},  {WINDOW_HOME, -far}, {'k', -1},
        {WINDOW_DOWN, 1}, {WINDOW_PAGE_DOWN, scroll->shown}, {WINDOW_END, far},   {'j', 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        if (moves[i][0] == key) {
            scroll->selected += moves[i][1];
            return true;
        }
    return false;
}

void scroll_fit(Scroll *scroll, int count, int lines)
{
    scroll->shown = CLAMP(lines, 0, count);
    scroll->selected = MAX(MIN(scroll->selected, count - 1), 0);
    scroll->first = MAX(scroll->first, scroll->selected - scroll->shown + 1);
    scroll->first = MIN(MIN(scroll->first, scroll->selected), count - scroll->shown);
}
