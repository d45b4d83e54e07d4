/* The parts of the COSMOS reader. */
#pragma once

#include "import/meaning.h"

/* A keyword and its parameters. */
typedef struct {
    Place place;
    const char *keyword; /* in upper case */
    GPtrArray *words;
    uint64_t quoted; /* a bit for each of the first words */
} CosmosLine;

/* An item or parameter, as the lines so far have left it. */
typedef struct {
    Item item;
    int64_t offset, size, array_size; /* as COSMOS counts them */
    const char *id;
    const char *sizer; /* the item that VARIABLE_BIT_SIZE names */
    Amount sized;
    GArray *states, *segments, *limits;
    State any;
    const char *lost_conversion;
    Place conversion_place;
    bool is_structure; /* stands for the items before it, and is a field itself only if its size varies */
    bool is_array, is_little, is_appended, is_hazardous, required, deleted;
} CosmosItem;

typedef struct {
    Bounds bounds;
    Place place;
    bool enabled;
} CosmosLimits;

typedef struct {
    Definition *definition;
    GPtrArray *items;
    GHashTable *items_by_name;
    GArray *responses;            /* CosmosResponse */
    int64_t head_bits, tail_bits; /* what the items take from the start and from the end */
    const char *omitted;          /* why it is left out */
    bool is_command, is_little;
    bool is_part; /* of other packets only */
} CosmosPacket;

typedef struct {
    const char *key, *when;
    Place place;
} CosmosResponse;

/* An open MACRO_APPEND_START. */
typedef struct {
    const CosmosPacket *packet; /* NULL if there is none */
    Place place;
    guint first_item;
    int64_t first, last;
    const char *format;
} CosmosMacro;

typedef struct {
    Import *import;
    CosmosMacro macro;
    GPtrArray *packets;
    GHashTable *packets_by_key;
    CosmosPacket *packet;
    CosmosItem *item;
} Cosmos;

/* cosmos_lines.c */

typedef struct {
    Import *import;
    char *rest;
    Place place;
} CosmosFile;

/* False after a fault. */
bool cosmos_open(Import *import, const char *path, CosmosFile *file);
/* Fills `line`, whose words array the caller made. False at the end. */
bool cosmos_next(CosmosFile *file, CosmosLine *line);
/* Passes over lines of code, up to one that starts with `keyword`. False if none does. */
bool cosmos_skip_to(CosmosFile *file, const char *keyword);
/* "" if the line is shorter. */
const char *cosmos_word(const CosmosLine *line, guint index);
const char *cosmos_upper(Import *import, const CosmosLine *line, guint index);
/* A number as Ruby writes it, or a name such as MAX_UINT8. */
bool cosmos_number(const char *text, Value *value);
/* These report a fault if the word is not such a number. */
int64_t cosmos_integer(Import *import, const CosmosLine *line, guint index);
Value cosmos_real(Import *import, const CosmosLine *line, guint index);

/* cosmos_items.c */

/* ITEM, APPEND_ID_PARAMETER and the like. */
void cosmos_define_item(Cosmos *cosmos, const CosmosLine *line);
CosmosItem *cosmos_add_item(Cosmos *cosmos, const CosmosItem *model);
/* False unless the keyword is one that modifies an item. */
bool cosmos_modify_item(Cosmos *cosmos, const CosmosLine *line);

/* cosmos_macro.c */

void cosmos_start_macro(Cosmos *cosmos, const CosmosLine *line);
void cosmos_end_macro(Cosmos *cosmos, const CosmosLine *line);

/* cosmos_target.c */

/* Where a target.txt names files, those of its target, in that order. The others stay as they are. */
GPtrArray *cosmos_order_files(Import *import, const GPtrArray *paths);

/* cosmos_build.c */

/* Lays the packet out, and adds it to the Import. */
void cosmos_build(Cosmos *cosmos, const CosmosPacket *packet);
