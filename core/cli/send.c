/* One command, as a procedure of one row. */
#include "cli/cli.h"
#include "input/csv_out.h"
#include "launch/launch.h"

/* The cell for words such as level=3. A value that would be read as more than one is quoted. NULL, after
 * saying why, for any other word. */
static char *arguments_cell(char *const *words)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    for (; *words; words++) {
        const char *value = strchr(*words, '=');
        if (!value) {
            cli_fail(EXIT_REFUSED, "write an argument as NAME=VALUE, not '%s'", *words);
            return NULL;
        }
        value++;
        const char *quote = value[0] != '"' && strpbrk(value, "|() ") ? "\"" : "";
        g_string_append_printf(cell, "%s%.*s%s%s%s", cell->len ? "|" : "", (int)(value - *words), *words, quote, value,
                               quote);
    }
    return g_strdup(cell->str);
}

static void supply_procedure(Input *input, const char *const *cells)
{
    g_autoptr(GString) text = g_string_new("step,command,arguments,link,transform,timeout_s\n1");
    for (; *cells; cells++)
        csv_append_cell(g_string_append_c(text, ','), *cells, ',');
    input_supply(input, TYPED_PROCEDURE, (Bytes){(const uint8_t *)text->str, text->len});
}

static const char *or_blank(const char *text)
{
    return text ? text : "";
}

static int send_main(const Subcommand *self, char ***arguments)
{
    g_auto(LaunchOptions) options = {0};
    g_autofree char *link = NULL, *transform = NULL, *timeout = NULL;
    gboolean all = false;
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Send it to every satellite of the campaign", NULL},
        {"link", 0, 0, G_OPTION_ARG_FILENAME, &link, "Send it on this link, not on the first", "NAME"},
        {"transform", 0, 0, G_OPTION_ARG_FILENAME, &transform, "Pass its data through these transforms", "A|B"},
        {"timeout", 0, 0, G_OPTION_ARG_STRING, &timeout, "Replaces the dictionary's timeout_s", "SECONDS"},
        SEND_OPTION_ENTRIES(&options),
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    const char *campaign = (*arguments)[1], *command = (*arguments)[2];
    g_autofree char *values = arguments_cell(*arguments + 3);
    if (!values)
        return EXIT_REFUSED;

    g_auto(Launch) launch = {.options = &options, .input = input_new(), .title = command};
    supply_procedure(launch.input,
                     (const char *[]){command, values, or_blank(link), or_blank(transform), or_blank(timeout), NULL});
    if (!launch_load(&launch, campaign, TYPED_PROCEDURE))
        return EXIT_REFUSED;
    if (launch.campaign->satellite_count > 1 && !options.only && !all)
        return cli_fail(EXIT_REFUSED, "%s has %zu satellites: choose with --only SATELLITE, or give --all", campaign,
                        launch.campaign->satellite_count);
    return launch_run(&launch);
}

const Subcommand send_subcommand = {
    .name = "send",
    .operands = "CAMPAIGN COMMAND [NAME=VALUE]...",
    .summary = "Send one command and judge it",
    .examples = "  satrun send campaign.yaml NOOP --only SAT-A\n"
                "  satrun send campaign.yaml SET_HEATER zone=2 state=ON --all\n",
    .least_operands = 2,
    .most_operands = G_MAXINT,
    .main = send_main,
};
