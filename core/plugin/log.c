#include "plugin/log.h"

#include "plugin/active_plugin_private.h"
#include "plugin/secrets.h"
#include "plugin/use.h"

/* A plugin that logs each packet must not fill the journal, which cleanup needs. */
enum { MOST_LINES = 100, PERIOD_MICROSECONDS = 10 * G_USEC_PER_SEC, MOST_CHARACTERS = 500 };

static void (*taker)(void *context, const PluginLine *line);
static void *taker_context;

void plugin_log_to(void (*take)(void *context, const PluginLine *line), void *context)
{
    taker = take;
    taker_context = context;
}

static void print_line(G_GNUC_UNUSED void *context, const PluginLine *line)
{
    fprintf(stderr, "plugin %s: %s%s\n", line->plugin, line->warning ? "warning: " : "", line->text);
}

void plugin_log_to_stderr(void)
{
    plugin_log_to(print_line, NULL);
}

void plugin_log(const PluginUse *use, LogAllowance *allowance, bool warning, const char *text)
{
    int64_t now = g_get_monotonic_time();
    if (!allowance->count || now - allowance->since >= PERIOD_MICROSECONDS)
        *allowance = (LogAllowance){now, 0};
    if (!taker || allowance->count > MOST_LINES)
        return;
    bool too_many = ++allowance->count > MOST_LINES;
    g_autofree char *shown = secrets_hide_text(too_many ? N_("too many lines; the next ones are left out") : text);
    if (g_utf8_strlen(shown, -1) > MOST_CHARACTERS)
        *g_utf8_offset_to_pointer(shown, MOST_CHARACTERS) = '\0';
    for (char *at = shown; *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            memset(at, ' ', g_utf8_next_char(at) - at);
    uint32_t outer = active_plugin_enter(NULL);
    taker(taker_context, &(PluginLine){use, use->plugin->info.name, warning || too_many, shown});
    active_plugin_leave(outer);
}
