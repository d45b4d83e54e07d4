/* `satrun sim`: loads a campaign and its scenarios, and simulates it until a signal comes. */
#pragma once

#include "sim/model.h"

/* As they were typed. It owns its text: declare it with g_auto. */
typedef struct {
    char **scenarios, **ignore, **refuse, **delay;
    char *transform;
    double period, speed;
    int seed;
    gboolean any_address;
    CampaignOptions campaign;
} SimOptions;

void sim_options_clear(SimOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SimOptions, sim_options_clear)

/* `path` is the campaign's. Returns the exit status. */
int sim_serve(const char *path, const SimOptions *options);
