/* Reads options strictly. Each reader that fails has given its reason, with the option's place.
 * An absent option is no failure, and leaves the result alone: put the default there first. */
#ifndef SATRUN_OPTIONS_H
#define SATRUN_OPTIONS_H

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <satrun/plugin.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* NULL if `mapping` is NULL, is no mapping or lacks the key. */
static inline const SatrunOption *satrun_option(const SatrunOption *mapping, const char *key)
{
    const SatrunOption *item = mapping && mapping->kind == SATRUN_MAPPING ? mapping->first : NULL;
    while (item && strcmp(item->key, key) != 0)
        item = item->next;
    return item;
}

/* Writes `words`, which end with NULL, as "a, b, c". */
static inline void satrun_join(const char *const *words, char *text, size_t size)
{
    size_t used = 0;
    text[0] = '\0';
    for (size_t i = 0; words[i] && used < size; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%s", i ? ", " : "", words[i]);
}

/* Fails unless `mapping` is NULL, or a mapping whose keys are all among `known`, which ends with NULL. */
static inline SatrunStatus satrun_check_keys(const SatrunHost *host, const SatrunOption *mapping,
                                             const char *const *known)
{
    if (mapping && mapping->kind != SATRUN_MAPPING)
        return satrun_fail_at(host, mapping, "option '%s' must be a mapping", mapping->key);
    for (const SatrunOption *item = mapping ? mapping->first : NULL; item; item = item->next) {
        const char *const *key = known;
        while (*key && strcmp(*key, item->key) != 0)
            key++;
        if (!*key) {
            char list[300];
            satrun_join(known, list, sizeof list);
            return satrun_fail_at(host, item, "unknown option '%s'; known: %s", item->key, *known ? list : "none");
        }
    }
    return SATRUN_OK;
}

static inline SatrunStatus satrun_require(const SatrunHost *host, const SatrunOption *mapping, const char *key)
{
    return satrun_option(mapping, key) ? SATRUN_OK : satrun_fail_at(host, mapping, "option '%s' is missing", key);
}

/* Whether all of `text` is a decimal or 0x hex number without a sign. A leading 0 does not make it octal. */
static inline int satrun_parse_uint(const char *text, uint64_t *value)
{
    int hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    char *end;
    errno = 0;
    *value = strtoull(text, &end, hex ? 16 : 10);
    return isdigit((unsigned char)text[0]) && !*end && !errno;
}

/* Whether all of `text` is a finite number. */
static inline int satrun_parse_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && *value >= -DBL_MAX && *value <= DBL_MAX;
}

static inline SatrunStatus satrun_option_uint(const SatrunHost *host, const SatrunOption *mapping, const char *key,
                                              uint64_t least, uint64_t most, uint64_t *value)
{
    const SatrunOption *option = satrun_option(mapping, key);
    if (option && !(satrun_parse_uint(option->text, value) && *value >= least && *value <= most))
        return satrun_fail_at(host, option, "option %s '%s': wanted a whole number from %ju to %ju", key, option->text,
                              least, most);
    return SATRUN_OK;
}

static inline SatrunStatus satrun_option_number(const SatrunHost *host, const SatrunOption *mapping, const char *key,
                                                double *value)
{
    const SatrunOption *option = satrun_option(mapping, key);
    if (option && !satrun_parse_number(option->text, value))
        return satrun_fail_at(host, option, "option %s '%s': wanted a number", key, option->text);
    return SATRUN_OK;
}

/* One of `words`, which end with NULL, in any letter case. */
static inline SatrunStatus satrun_option_choice(const SatrunHost *host, const SatrunOption *mapping, const char *key,
                                                const char *const *words, int *index)
{
    const SatrunOption *option = satrun_option(mapping, key);
    char list[300];
    if (!option)
        return SATRUN_OK;
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(words[i], option->text) == 0) {
            *index = i;
            return SATRUN_OK;
        }
    }
    satrun_join(words, list, sizeof list);
    return satrun_fail_at(host, option, "option %s '%s': wanted one of %s", key, option->text, list);
}

static inline SatrunStatus satrun_option_flag(const SatrunHost *host, const SatrunOption *mapping, const char *key,
                                              int *flag)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", NULL};
    int index = *flag ? 1 : 0;
    SatrunStatus status = satrun_option_choice(host, mapping, key, words, &index);
    *flag = index % 2;
    return status;
}

#endif
