#include "procedure/generate_file.h"

#include "input/exit_status.h"
#include "input/text.h"

#include <errno.h>
#include <stdio.h>

/* In the campaign's own encoding, since that is how the procedure will be read. */
static bool write_encoded(const char *text, const char *encoding, const char *path, GError **error)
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
    return written || fail(error, "cannot write %s: %s", path ? path : _("the procedure"), translate_errno(errno));
}

int generate_file(const char *campaign_path, const CampaignOptions *chosen, TraversalOptions options, const char *path)
{
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, campaign_path, chosen);
    if (campaign)
        campaign_verify(campaign);
    g_autoptr(GString) text = g_string_new(NULL);
    size_t steps = 0;
    if (input_fault_count(input) == 0)
        steps = traversal_write(input, campaign, options, text);
    if (!input_report(input))
        return EXIT_REFUSED;
    if (steps == 0)
        return print_error(EXIT_REFUSED, "no command is left to try");
    g_autoptr(GError) error = NULL;
    if (!write_encoded(text->str, input_encoding(input), path, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    return EXIT_CLEAN;
}
