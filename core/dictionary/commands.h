/* The command dictionary: commands.csv with arguments.csv. All of it lives as long as the Input. */
#pragma once

#include "dictionary/arguments.h"
#include "dictionary/criterion_spec.h"
#include "dictionary/link_names.h"
#include "dictionary/scope.h"

#define COMMAND_DEFAULT_TIMEOUT (10 * NANOS_PER_SECOND)

/* Whether this is `*`, the name whose criteria join all others. A Chinese keyboard types it at full width. */
static inline bool command_name_is_common(const char *name)
{
    return g_str_equal(name, "*") || g_str_equal(name, "＊");
}

enum { COMMANDS_MOST_COMMON = 256, ARGUMENTS_MOST = 16384 };

/* Satellites that have no rows of their own for a command share it. */
typedef struct {
    const char *name;
    size_t number; /* one for each name in the file, from 0 */
    uint32_t id;
    Bytes data;                   /* before arguments are written over it */
    const uint8_t *argument_bits; /* those of `data` that arguments write; NULL without arguments */
    LinkNames links;
    bool hazardous;
    bool needs_two; /* people to say yes; it is hazardous too */
    bool restarts;  /* the satellite, or its telemetry */
    Nanos timeout;
    Arguments arguments;
    const CriterionSpec *criteria; /* its own, without those of `*` */
    size_t criterion_count;
    const char *description;
    Place place;       /* of its first row */
    const char *alias; /* NULL, or what the satellite calls the equipment whose command this is; see aliases.h */
} Command;

/* The commands of one satellite, or of several that the files treat alike. */
typedef struct Commands {
    const char *path;
    const Command **items; /* in the file's order */
    size_t count, hazardous_count;
    const CriterionSpec *common; /* the criteria of `*` */
    size_t common_count;
    GHashTable *numbers; /* of all names in the file */
    size_t number_count;
    const Command **by_number; /* NULL for one that only other satellites have */
    const Command **by_id;     /* `items` again, by rising id, and the hazardous ones of an id first */
    /* What the adapters of all who use these commands do to their data; see campaign_verify and SatrunLinkTraits. */
    bool ids_stay_behind;   /* one of them does not send the id, so that the data alone makes the command */
    bool are_space_packets; /* so that one command may hold others, each with its id as the APID */
    uint64_t own_bytes;
    const Padding *paddings;
    size_t padding_count;
    /* See aliases.h. */
    const char *alias;
    const struct Commands *const *parts;
    size_t part_count;
} Commands;

/* Those of commands.csv. */
enum {
    COLUMN_SATELLITE,
    COLUMN_COMMAND,
    COLUMN_COMMAND_ID,
    COLUMN_DATA,
    COLUMN_HAZARDOUS,
    COLUMN_TIMEOUT,
    COLUMN_DESCRIPTION,
    COLUMN_RESTARTS,
    COLUMN_CRITERION,
    COMMAND_COLUMN_COUNT = COLUMN_CRITERION + CRITERION_COLUMN_COUNT, /* that learning writes */
    COLUMN_LINK = COMMAND_COLUMN_COUNT,
    COLUMN_TEXT,
    COMMAND_FILE_COLUMN_COUNT
};
extern const Column COMMAND_COLUMNS[COMMAND_FILE_COLUMN_COUNT];

/* The two files as read, for all satellites. */
typedef struct CommandFiles CommandFiles;

/* `arguments_path` may be NULL. NULL if a file cannot be read at all; other faults leave out only the part at
 * fault, so that one mistake does not cause more messages. */
CommandFiles *command_files_load(Input *input, Place from, const char *commands_path, const char *arguments_path,
                                 Roster *roster, Host *host);
/* Satellites that are named by the same rows get the same pointer. NULL for NULL. */
const Commands *command_files_for(CommandFiles *files, const char *satellite);

/* The part whose alias the name starts with, or else the dictionary itself. Hazards and `*` are each part's own. */
const Commands *commands_for_name(const Commands *commands, const char *name);
/* NULL if there is none. */
const Command *commands_find(const Commands *commands, const char *name);
/* The command that a cell names. NULL after a fault, with a hint; and, without one, if `commands` is NULL. */
const Command *commands_resolve(const Commands *commands, Cell name);

/* Adds to `found`, unless it is there, each hazardous Command that this id and data spell out: the data starts with
 * that command's own, bits of its arguments and bytes that an adapter overwrites aside. Ask this of every send, a named
 * command's too: arguments can turn an ordinary command into a hazardous one. */
void commands_find_hazards(const Commands *commands, uint32_t id, Bytes data, GPtrArray *found);

/* How many hazardous commands some data with this id could be, or hold. */
size_t commands_count_hazardous(const Commands *commands, uint32_t id);

/* The same for a command with arguments that only the run can work out: each that some values of those could spell. */
void commands_find_possible_hazards(const Commands *commands, const Command *command, const Encoded *planned,
                                    GPtrArray *found);

/* The command that this id and data most fully spell out, or NULL. A NULL link is any. */
const Command *commands_identify_on(const Commands *commands, const char *link, uint32_t id, Bytes data);
/* The same among all the commands of a link, for a protocol that sends no id. */
const Command *commands_identify_data(const Commands *commands, const char *link, Bytes data);
