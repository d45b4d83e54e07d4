/* A campaign: the satellites, their dictionaries and their links. All of it lives as long as the Input. */
#pragma once

#include "campaign/endpoint.h"
#include "dictionary/commands.h"
#include "dictionary/limits.h"
#include "dictionary/telemetry.h"
#include "input/yaml_tree.h"
#include "plugin/host.h"

enum { CAMPAIGN_MAX_SATELLITES = 10000, CAMPAIGN_MAX_EQUIPMENT = 2000, SATELLITE_MAX_LINKS = 32 };

typedef struct Satellite Satellite;

/* A piece of equipment, as one satellite has it. */
typedef struct {
    const char *alias;
    const Satellite *equipment;
    int first_link; /* of the satellite's links that are borrowed from it */
} EquipmentUse;

/* A command that a link sends by itself, again and again. */
typedef struct {
    const Command *command;
    Bytes data;
    Nanos period;
} Poll;

typedef struct {
    const char *name;
    PluginUse *adapter;
    Endpoint command;   /* where to connect or send */
    Endpoint telemetry; /* where to listen; over TCP, where to connect */
    const char *from;   /* the address of the only host whose telemetry counts, or NULL */
    Nanos stale_after, lag;
    const Node *poll_node; /* or NULL; campaign_verify makes `polls` of it */
    const Poll *polls;
    size_t poll_count;
    bool has_layers;
    bool asks; /* see SATRUN_ASKS; campaign_verify sets it */
    Place place;
    /* NULL unless it is *borrowed*: it is the equipment's, whose worker opens it, and has a name like `psu.lan`. */
    const EquipmentUse *borrowed;
} Link;

/* Satellites that the files treat alike share their dictionaries: equal pointers mean equal contents.
 * A piece of equipment is a Satellite too, which runs no procedure. */
struct Satellite {
    size_t index; /* in Campaign.satellites */
    const char *id;
    const char *serial; /* NULL if it has none */
    const Node *vars;   /* a map of scalars, or NULL */
    const Telemetry *telemetry;
    const Commands *commands;
    const Limits *limits; /* NULL without a limits file */
    Link *links;          /* the first is the default, and borrowed ones come last */
    size_t link_count;
    Place place;
    /* With equipment, its dictionaries are joined ones; see dictionary/aliases.h. */
    const EquipmentUse *equipment;
    size_t equipment_count;

    bool is_equipment;
    const char *calibration_due; /* "2027-03-01", or NULL */
    const Satellite **users;     /* by rising index */
    size_t user_count;
};

typedef struct {
    const char *path;
    Host *host;
    Roster *roster;
    Satellite *satellites; /* those that --only leaves, and then their equipment */
    size_t satellite_count;
    size_t equipment_count; /* of those */
    size_t listed_count;    /* of the file's satellites, whatever --only says */
    char **settings;        /* of CampaignOptions */
    bool inputs_may_be_open;
    Nanos hold; /* how long safing waits for a lost link, and a held satellite for `resume` */
    /* The locks and equipment that have one holder on the whole floor. It ends with NULL, or is NULL. */
    const char **floor;
} Campaign;

static inline bool campaign_is_floors(const Campaign *campaign, const char *name)
{
    return campaign->floor && g_strv_contains(campaign->floor, name);
}

typedef struct {
    char **only;             /* ids, ending with NULL; NULL for all */
    char *encoding;          /* replaces the campaign's; may be NULL */
    bool tolerate_crashes;   /* see host_tolerate_crashes */
    char **settings;         /* NAME=VALUE for the procedure, ending with NULL; may be NULL */
    bool inputs_may_be_open; /* as nothing is to run: an input without a value is no fault */
} CampaignOptions;

/* For options that the command line filled. */
void campaign_options_clear(CampaignOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CampaignOptions, campaign_options_clear)

/* --only and --encoding, for a table of GOptionEntry. Ids are taken as bytes, so that they work in any locale. */
/* clang-format off */
#define CAMPAIGN_OPTION_ENTRIES(options) \
    {"only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).only, \
     N_("Only this satellite; may be repeated"), "SATELLITE"}, \
    {"encoding", 0, 0, G_OPTION_ARG_STRING, &(options).encoding, N_("Character set of the CSV files"), "CHARSET"}
#define SET_OPTION_ENTRY(settings) \
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(settings), \
     N_("Give an input its value, or answer an ask"), "NAME=VALUE"}
/* clang-format on */

/* `options` may be NULL. NULL if nothing could be made of the file. After other faults there is still a Campaign, so
 * that a procedure can be checked in the same go, but a satellite's dictionaries and a link's adapter may be NULL.
 * Call campaign_verify afterwards. Endpoints may be overwritten afterwards, as a simulation on free ports does. */
Campaign *campaign_load(Input *input, const char *path, const CampaignOptions *options);

/* Calls host_verify, and tells the command dictionaries what their adapters do to data, which hazards depend on. */
void campaign_verify(const Campaign *campaign);

/* "3 satellites", or "3 satellites and 1 piece of equipment". The caller frees it. */
char *campaign_describe_size(const Campaign *campaign);

/* NULL if there is none. */
const Satellite *campaign_find(const Campaign *campaign, const char *id);
/* The index of a link, or -1. */
int satellite_find_link(const Satellite *satellite, const char *name);

/* How many of its links are not borrowed. */
static inline size_t satellite_own_links(const Satellite *satellite)
{
    return satellite->equipment_count ? (size_t)satellite->equipment->first_link : satellite->link_count;
}

/* What the satellite calls the link's equipment, or NULL for a link of its own. */
static inline const char *link_alias(const Link *link)
{
    return link->borrowed ? link->borrowed->alias : NULL;
}

/* As its owner's dictionaries know it: "lan" for "psu.lan". */
static inline const char *link_own_name(const Link *link)
{
    return link_alias(link) ? link->name + strlen(link_alias(link)) + 1 : link->name;
}
