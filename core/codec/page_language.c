#include "codec/page_language.h"

#include "codec/language.h"

#include <string.h>

static char *translate_marked(const char *source, const char *before, const char *dropped)
{
    GString *out = g_string_new(NULL);
    for (const char *mark; (mark = strstr(source, "_(\""));) {
        const char *start = mark + strlen("_(\"");
        g_autofree char *text = g_strndup(start, strcspn(start, "\""));
        g_string_append_len(out, source, mark - source);
        g_string_append_printf(out, "%s%s", before, translate(text));
        source = start + strlen(text) + strlen(dropped);
    }
    return g_string_free(g_string_append(out, source), FALSE);
}

char *translate_page(const char *html)
{
    return translate_marked(html, "", "\")");
}

char *translate_script(const char *script)
{
    return translate_marked(script, "_(\"", "");
}
