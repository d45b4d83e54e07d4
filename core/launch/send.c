#include "launch/send.h"

#include "input/csv_out.h"
#include "input/exit_status.h"
#include "launch/launch.h"

/* Such as file(table.bin), or floor(now()) - 946684800. */
static bool is_expression(const char *value)
{
    return value[0] == '@' || g_str_has_prefix(value, "file(") || strstr(value, "(file(") || strstr(value, "now()");
}

/* The cell for words such as level=3. A value that would be read as more than one is quoted. NULL, after
 * saying why, for any other word. */
static char *arguments_cell(char *const *words)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    for (; *words; words++) {
        const char *value = strchr(*words, '=');
        if (!value) {
            print_error(EXIT_REFUSED, "write an argument as NAME=VALUE, not '%s'", *words);
            return NULL;
        }
        value++;
        const char *quote = value[0] != '"' && strpbrk(value, "|() ") && !is_expression(value) ? "\"" : "";
        g_string_append_printf(cell, "%s%.*s%s%s%s", cell->len ? "|" : "", (int)(value - *words), *words, quote, value,
                               quote);
    }
    return g_strdup(cell->str);
}

static bool is_for_shared_equipment(const Campaign *campaign, const char *name)
{
    for (const Satellite *satellite = campaign->satellites;
         satellite < campaign->satellites + campaign->satellite_count; satellite++) {
        const char *alias = satellite->commands ? commands_for_name(satellite->commands, name)->alias : NULL;
        for (size_t i = 0; alias && i < satellite->equipment_count; i++)
            if (g_str_equal(satellite->equipment[i].alias, alias) && satellite->equipment[i].equipment->user_count > 1)
                return true;
    }
    return false;
}

/* `request` is the row's cells from its command on, NULL-terminated. */
static void supply_procedure(const Launch *launch, const void *request)
{
    const char *const *cells = request;
    g_autoptr(GString) text = g_string_new("step,together,command,arguments,link,transform,timeout_s\n1,");
    g_string_append(text, is_for_shared_equipment(launch->campaign, cells[0]) ? "yes" : "");
    for (; *cells; cells++)
        csv_append_cell(g_string_append_c(text, ','), *cells, ',');
    input_supply(launch->input, TYPED_PROCEDURE, (Bytes){(const uint8_t *)text->str, text->len});
}

static const char *or_blank(const char *text)
{
    return text ? text : "";
}

int launch_send(LaunchOptions *options, const SendRequest *request)
{
    g_autofree char *values = arguments_cell(request->arguments);
    if (!values)
        return EXIT_REFUSED;

    const char *cells[] = {request->command,           values, or_blank(request->link), or_blank(request->transform),
                           or_blank(request->timeout), NULL};
    g_auto(Launch) launch = {
        .options = options, .supply_procedure = supply_procedure, .request = cells, .title = request->command};
    if (!launch_load(&launch, request->campaign, TYPED_PROCEDURE))
        return EXIT_REFUSED;
    if (launch.campaign->listed_count > 1 && !options->only && !request->all)
        return print_error(EXIT_REFUSED, "%s has %zu satellites: choose with --only SATELLITE, or give --all",
                           request->campaign, launch.campaign->listed_count);
    return launch_run(&launch);
}
