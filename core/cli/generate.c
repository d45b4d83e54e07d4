#include "procedure/generate.h"
#include "cli/cli.h"
#include "input/text.h"

#include <errno.h>
#include <stdio.h>

/* In the campaign's own encoding, since that is how the procedure will be read. */
static bool deliver(const char *text, const char *encoding, const char *path, GError **error)
{
    /* Excel needs the mark to see UTF-8, but only where there is more than ASCII; it would trip a script. */
    bool marked = !g_str_is_ascii(text) && g_ascii_strcasecmp(encoding, "UTF-8") == 0;
    g_autofree char *whole = g_strconcat(marked ? BYTE_ORDER_MARK : "", text, NULL);
    size_t size = 0;
    g_autofree char *bytes = g_convert(whole, -1, encoding, "UTF-8", NULL, &size, error);
    if (!bytes)
        return false;
    FILE *stream = path ? fopen(path, "wxe") : stdout;
    bool written = stream && fwrite(bytes, 1, size, stream) == size;
    written = stream && (path ? fclose(stream) : fflush(stream)) == 0 && written;
    return written || fail(error, "cannot write %s: %s", path ? path : "the procedure", g_strerror(errno));
}

static int generate_main(const Subcommand *self, char ***arguments)
{
    g_auto(CampaignOptions) chosen = {0};
    g_autofree char *path = NULL;
    gboolean hazardous = FALSE, configured = FALSE;
    const GOptionEntry options[] = {
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write this new file, not standard output", "FILE"},
        {"hazardous", 0, 0, G_OPTION_ARG_NONE, &hazardous, "Include hazardous commands", NULL},
        {"configured", 0, 0, G_OPTION_ARG_NONE, &configured, "Leave out commands that have no criteria", NULL},
        CAMPAIGN_OPTION_ENTRIES(chosen),
        {0},
    };
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;

    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, (*arguments)[1], &chosen);
    if (campaign)
        campaign_verify(campaign);
    g_autoptr(GString) text = g_string_new(NULL);
    size_t steps = 0;
    if (input_fault_count(input) == 0)
        steps = traversal_write(input, campaign, (TraversalOptions){hazardous, configured}, text);
    if (!input_report(input))
        return EXIT_REFUSED;
    if (steps == 0)
        return cli_fail(EXIT_REFUSED, "no command is left to try");
    g_autoptr(GError) error = NULL;
    if (!deliver(text->str, input_encoding(input), path, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    return EXIT_CLEAN;
}

const Subcommand generate_subcommand = {
    .name = "generate",
    .operands = "CAMPAIGN",
    .summary = "Write a procedure that tries every command",
    .examples = "  satrun generate campaign.yaml --out traversal.csv\n"
                "  satrun generate campaign.yaml --only SAT-A --configured > traversal.csv\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = generate_main,
};
