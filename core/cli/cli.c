#include "cli/cli.h"

#include <locale.h>

static const char *translate_help(const char *text, G_GNUC_UNUSED void *unused)
{
    /* A single word stands for an option's value. */
    return strchr(text, ' ') ? translate(text) : text;
}

bool cli_parse(const Subcommand *subcommand, const GOptionEntry *options, char ***arguments)
{
    g_autofree char *program = g_strconcat("satrun ", subcommand->name, NULL);
    g_autofree char *examples = g_strconcat(_("Examples:"), "\n", subcommand->examples, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(subcommand->operands);
    g_option_context_set_summary(context, _(subcommand->summary));
    g_option_context_set_description(context, examples);
    if (options) {
        g_option_context_add_main_entries(context, options, NULL);
        g_option_group_set_translate_func(g_option_context_get_main_group(context), translate_help, NULL, NULL);
    }

    /* GLib has its own words for help and for wrong options. Later, the system's words could reach the record. */
    setlocale(LC_MESSAGES, language_now() == LANGUAGE_ENGLISH ? "C" : "");
    g_autoptr(GError) error = NULL;
    bool parsed = g_option_context_parse_strv(context, arguments, &error);
    setlocale(LC_MESSAGES, "C");
    if (parsed) {
        int operands = (int)g_strv_length(*arguments) - 1;
        if (operands >= subcommand->least_operands && operands <= subcommand->most_operands)
            return true;
        fail(&error, "usage: %s %s", program, subcommand->operands);
    }
    print_error(EXIT_REFUSED, "%s\nSee '%s --help'.", error->message, program);
    return false;
}
