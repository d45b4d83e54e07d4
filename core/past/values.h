/* `satrun values`. */
#pragma once

#include "codec/basics.h"

/* As they were typed. Zero is the default. It owns its text: declare it with g_auto. */
typedef struct {
    char **only;
    char *from, *to, *zone, *plot;
    gboolean json;
    int points;
} ValuesOptions;

void values_options_clear(ValuesOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ValuesOptions, values_options_clear)

/* Returns the exit status. */
int values_show(const char *folder, char **parameters, const ValuesOptions *options);
