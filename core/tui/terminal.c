#include "tui/terminal.h"

#include "input/text.h"
#include "link/clock.h"
#include "tui/prompt.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Between frames the cursor rests on an empty line above the live lines. Erasing from there is right however the
 * window was resized, and whatever else was printed meanwhile. */
#define ERASE_BELOW "\r\033[J"
#define HIDE_CURSOR "\033[?25l"
#define SHOW_CURSOR "\033[?25h"

enum { MOST_SATELLITE_LINES = 24, MOST_LOG_BYTES = 1 << 16 };

struct Terminal {
    Control *control;
    Subscription *subscription;
    Output *output;
    json_t *view;
    GString *log; /* lines that wait for the next frame */
    bool dumb;    /* it knows no escape sequences */
    bool coloured, drawn;

    struct event *keys, *stillness; /* NULL if standard input is no terminal */
    struct termios modes;           /* as they were */
    bool listening;
    Prompt *prompt;
};

/* A terminal that does not control this process has no jobs, and one that has hung up gives another error. */
static bool in_foreground(int fd)
{
    pid_t group = tcgetpgrp(fd);
    return group < 0 ? errno == ENOTTY : group == getpgrp();
}

static void add_line(const Terminal *terminal, GString *out, Tone tone, const char *text)
{
    static const char *const STYLES[TONE_COUNT] = {
        [TONE_QUIET] = "2", [TONE_GOOD] = "32", [TONE_WARNING] = "33", [TONE_TROUBLE] = "31", [TONE_ASKING] = "1;36",
    };
    if (terminal->coloured && STYLES[tone])
        g_string_append_printf(out, "\033[%sm%s\033[m\n", STYLES[tone], text);
    else
        g_string_append_printf(out, "%s\n", text);
}

static void add_fitted(const Terminal *terminal, GString *out, Tone tone, const char *text, size_t width)
{
    g_autofree char *line = text_fit(text, width);
    add_line(terminal, out, tone, g_strchomp(line));
}

/* Where not all fit, those that need the operator come first. Returns the number of lines. */
static size_t add_satellites(const Terminal *terminal, GString *out, size_t width, size_t room)
{
    static const Tone PRECEDENCE[] = {TONE_TROUBLE, TONE_ASKING, TONE_WARNING, TONE_PLAIN, TONE_GOOD};
    const json_t *satellites = view_satellites(terminal->view);
    size_t count = json_array_size(satellites), shown = 0;
    bool all_fit = count < room;
    if (!all_fit && room < 3)
        return 0;
    size_t most = all_fit ? count : room - 2;
    ViewTable table = view_table(terminal->view, width);
    g_autofree char *headings = view_row(&table, NULL);
    add_fitted(terminal, out, TONE_QUIET, headings, width);
    for (size_t pass = 0; pass < G_N_ELEMENTS(PRECEDENCE); pass++)
        for (size_t i = 0; i < count && shown < most; i++) {
            Tone tone = view_satellite_tone(json_array_get(satellites, i));
            if (!all_fit && tone != PRECEDENCE[pass])
                continue;
            g_autofree char *row = view_row(&table, json_array_get(satellites, i));
            add_fitted(terminal, out, tone, row, width);
            shown++;
        }
    if (all_fit)
        return shown + 1;
    g_autofree char *more = g_strdup_printf(_("and %zu more, which 'satrun console' lists"), count - shown);
    add_fitted(terminal, out, TONE_QUIET, more, width);
    return shown + 2;
}

static void add_live_lines(const Terminal *terminal, GString *out)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    /* The last column stays free, since terminals differ in when they wrap. */
    size_t width = window.ws_col > 1 ? window.ws_col - 1 : 79, height = window.ws_row ? window.ws_row : 24;
    size_t room = height - 1;
    bool asking = terminal->prompt && prompt_is_shown(terminal->prompt);
    g_autoptr(GPtrArray) question = asking ? prompt_lines(terminal->prompt, width, room) : g_ptr_array_new();
    size_t lines = question->len;
    g_string_append(out, asking ? HIDE_CURSOR "\n" : SHOW_CURSOR "\n");
    if (lines < room) {
        /* A third of a window that has room for it is kept for the log. */
        size_t share = MIN(MAX(height * 2 / 3, 6), MOST_SATELLITE_LINES);
        lines += add_satellites(terminal, out, width, MIN(room - lines - 1, share)) + 1;
        Tone tone;
        g_autofree char *totals = view_totals(terminal->view, &tone);
        add_fitted(terminal, out, tone, totals, width);
    }
    for (guint i = 0; i < question->len; i++)
        add_line(terminal, out, i + 1 < question->len ? TONE_ASKING : TONE_PLAIN, question->pdata[i]);
    g_string_truncate(out, out->len - 1);
    if (asking)
        g_string_append(out, "\033[7m \033[m");
    if (lines)
        g_string_append_printf(out, "\033[%zuA\r", lines);
}

/* A terminal that has not taken the last frame gets the log alone. */
static void draw(Terminal *terminal, bool live)
{
    bool foreground = in_foreground(STDOUT_FILENO);
    g_autoptr(GString) frame = g_string_new(terminal->drawn && foreground ? ERASE_BELOW : "");
    g_string_append(frame, terminal->log->str);
    g_string_truncate(terminal->log, 0);
    bool was_drawn = terminal->drawn;
    terminal->drawn = live && foreground && !terminal->dumb;
    if (terminal->drawn)
        add_live_lines(terminal, frame);
    else if (was_drawn)
        g_string_append(frame, SHOW_CURSOR);
    if (frame->len)
        output_offer(terminal->output, frame->str);
}

static void redraw(Terminal *terminal)
{
    if (output_is_idle(terminal->output))
        draw(terminal, true);
}

void terminal_log(Terminal *terminal, LogWeight weight, const char *line)
{
    static const Tone TONES[] = {[LOG_WARNING] = TONE_WARNING, [LOG_TROUBLE] = TONE_TROUBLE};
    if (weight > LOG_ROUTINE || terminal->dumb)
        add_line(terminal, terminal->log, TONES[weight], line);
    if (terminal->log->len > MOST_LOG_BYTES)
        draw(terminal, false);
}

/* A terminal without escape sequences cannot redraw, so it is sent the question once and echoes the answer itself. */
static void put_question(Terminal *terminal)
{
    if (terminal->dumb) {
        g_autoptr(GPtrArray) lines = prompt_lines(terminal->prompt, 79, SIZE_MAX);
        for (guint i = 0; i + 1 < lines->len; i++)
            add_line(terminal, terminal->log, TONE_PLAIN, lines->pdata[i]);
    }
    draw(terminal, true);
}

static void on_keyboard_idle(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    Terminal *terminal = data;
    if (!terminal->prompt || prompt_is_shown(terminal->prompt))
        return;
    Nanos wait = prompt_due(terminal->prompt) - clock_now();
    /* Behind output that is held up, the question could not be read. */
    if (wait > 0 || !output_is_idle(terminal->output)) {
        struct timeval span = clock_span(MAX(wait, PROMPT_STILLNESS / 8));
        event_add(terminal->stillness, &span);
        return;
    }
    tcflush(STDIN_FILENO, TCIFLUSH);
    prompt_show(terminal->prompt);
    put_question(terminal);
}

static void answer(Terminal *terminal, const json_t *requests)
{
    Requester requester = {.user = g_get_user_name()};
    for (size_t i = 0; i < json_array_size(requests); i++) {
        g_autoptr(json_t) reply = control_request(terminal->control, &requester, json_array_get(requests, i));
        g_autofree char *refusal = text_safe(message_text(reply, "error"));
        if (*refusal)
            terminal_log(terminal, LOG_WARNING, refusal);
    }
    g_clear_pointer(&terminal->prompt, prompt_free);
    control_publish(terminal->control);
}

static void stop_listening(Terminal *terminal)
{
    if (!terminal->listening)
        return;
    terminal->listening = false;
    event_del(terminal->keys);
    g_clear_pointer(&terminal->prompt, prompt_free);
    if (in_foreground(STDIN_FILENO)) {
        /* What was typed at the run must not reach the shell. */
        tcflush(STDIN_FILENO, TCIFLUSH);
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal->modes);
    }
}

static void on_keys(evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    Terminal *terminal = data;
    char keys[256];
    ssize_t count = read(fd, keys, sizeof keys);
    if (count <= 0)
        stop_listening(terminal);
    for (ssize_t i = 0; i < count && terminal->prompt; i++) {
        g_autoptr(json_t) requests = prompt_key(terminal->prompt, keys[i], clock_now());
        if (requests)
            answer(terminal, requests);
        else if (keys[i] == '\n' && terminal->dumb && prompt_is_shown(terminal->prompt))
            put_question(terminal);
    }
    if (terminal->prompt && prompt_is_shown(terminal->prompt))
        redraw(terminal);
}

static void start_listening(Terminal *terminal)
{
    if (terminal->listening || tcgetattr(STDIN_FILENO, &terminal->modes) < 0)
        return;
    struct termios modes = terminal->modes;
    if (!terminal->dumb)
        modes.c_lflag &= ~(ICANON | ECHO);
    /* A read never waits, even if another process took the keys first. */
    modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
    modes.c_cc[VSUSP] = _POSIX_VDISABLE;
    terminal->listening = tcsetattr(STDIN_FILENO, TCSANOW, &modes) == 0;
    if (terminal->listening)
        event_add(terminal->keys, NULL);
}

static void follow_questions(Terminal *terminal)
{
    const json_t *questions = view_questions(terminal->view);
    if (terminal->prompt && !prompt_follow(terminal->prompt, questions))
        g_clear_pointer(&terminal->prompt, prompt_free);
    if (terminal->prompt || !json_array_size(questions))
        return;
    terminal->prompt = prompt_for_question(json_array_get(questions, 0), clock_now());
    prompt_follow(terminal->prompt, questions);
    event_active(terminal->stillness, EV_TIMEOUT, 0);
}

static void on_update(void *context, Update *update)
{
    Terminal *terminal = context;
    view_merge(terminal->view, update->json);
    if (terminal->keys && in_foreground(STDIN_FILENO))
        start_listening(terminal);
    else
        stop_listening(terminal);
    if (terminal->listening)
        follow_questions(terminal);
    redraw(terminal);
}

Terminal *terminal_new(Control *control, struct event_base *base, Output *output)
{
    Terminal *terminal = g_new0(Terminal, 1);
    terminal->control = control;
    terminal->output = output;
    terminal->view = json_object();
    terminal->log = g_string_new(NULL);
    terminal->dumb = g_strcmp0(g_getenv("TERM"), "dumb") == 0;
    terminal->coloured = !terminal->dumb && !g_getenv("NO_COLOR");
    if (isatty(STDIN_FILENO)) {
        terminal->keys = event_new(base, STDIN_FILENO, EV_READ | EV_PERSIST, on_keys, terminal);
        terminal->stillness = evtimer_new(base, on_keyboard_idle, terminal);
    }
    terminal->subscription = control_subscribe(control, on_update, terminal);
    return terminal;
}

void terminal_free(Terminal *terminal)
{
    control_unsubscribe(terminal->subscription);
    stop_listening(terminal);
    draw(terminal, false);
    g_clear_pointer(&terminal->keys, event_free);
    g_clear_pointer(&terminal->stillness, event_free);
    json_decref(terminal->view);
    g_string_free(terminal->log, TRUE);
    g_free(terminal);
}
