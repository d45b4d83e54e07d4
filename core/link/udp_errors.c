#include "link/udp_errors.h"

#include <glib.h>
#include <string.h>

/* Whether the count that stands so many words after the first `name` is 0. */
static bool is_zero(const char *text, const char *name, int words)
{
    const char *word = strstr(text, name);
    for (int i = 0; word && i < words; i++) {
        word += strcspn(word, " \t\n");
        word += strspn(word, " \t\n");
    }
    return word && *word == '0';
}

static int count_words(const char *line)
{
    int count = 1;
    for (; *line && *line != '\n'; line++)
        count += *line == ' ';
    return count;
}

bool udp_is_free_of_errors(sa_family_t family)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(family == AF_INET ? "/proc/self/net/snmp" : "/proc/self/net/snmp6", &text, NULL, NULL))
        return false;
    if (family != AF_INET)
        return is_zero(text, "Udp6InCsumErrors", 1) && is_zero(text, "Udp6MemErrors", 1);
    /* A line of names, then a line of their counts. */
    const char *names = strstr(text, "Udp: ");
    return names && is_zero(names, "InCsumErrors", count_words(names)) &&
           is_zero(names, "MemErrors", count_words(names));
}
