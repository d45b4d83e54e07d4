#include "cli/cli.h"

bool cli_parse(const Subcommand *subcommand, const GOptionEntry *options, char ***arguments)
{
    g_autofree char *program = g_strconcat("satrun ", subcommand->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", subcommand->examples, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(subcommand->operands);
    g_option_context_set_summary(context, subcommand->summary);
    g_option_context_set_description(context, examples);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);

    g_autoptr(GError) error = NULL;
    if (g_option_context_parse_strv(context, arguments, &error)) {
        int operands = (int)g_strv_length(*arguments) - 1;
        if (operands >= subcommand->least_operands && operands <= subcommand->most_operands)
            return true;
        fail(&error, "usage: %s %s", program, subcommand->operands);
    }
    print_error(EXIT_REFUSED, "%s\nSee '%s --help'.", error->message, program);
    return false;
}
