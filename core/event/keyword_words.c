#include "event/keyword_words.h"

#include "codec/language.h"

#include <string.h>

const char *keyword_words(const char *keyword)
{
    return translate_in("keyword", keyword);
}

char *keyword_alarm_title(const char *name)
{
    if (!name)
        return NULL;
    if (g_str_has_prefix(name, "step "))
        return g_strdup_printf(_("step %s"), name + strlen("step "));
    if (g_str_has_prefix(name, "guard "))
        return g_strdup_printf(_("guard %s"), name + strlen("guard "));
    return g_strdup(g_str_equal(name, "(others)") ? keyword_words(name) : name);
}
