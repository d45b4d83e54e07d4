/* The parts of the COSMOS reader. */
#pragma once

#include "import/derived.h"

/* A keyword and its parameters. */
typedef struct {
    Place place;
    const char *keyword; /* in upper case */
    GPtrArray *words;
    uint64_t quoted; /* a bit for each of the first words */
} CosmosLine;

typedef struct CosmosPacket CosmosPacket;

/* An item or parameter, as the lines so far have left it. */
typedef struct {
    Item item;
    int64_t offset, size, array_size; /* as COSMOS counts them */
    const char *id;
    const char *sizer; /* the item that VARIABLE_BIT_SIZE names */
    Amount sized;
    GArray *states, *segments, *limits;
    State any;
    GArray *texts; /* the TextChoices that are the states of a parameter with text */
    const char *lost_conversion;
    const char *code; /* of a read conversion, which counts as lost until it is translated */
    FormulaLanguage language;
    Place conversion_place;
    /* A STRUCTURE stands for its members, which come before it. It is a field itself only if its size varies. */
    const CosmosPacket *structure;
    guint selections; /* of that packet, when it was copied */
    bool is_member;
    bool is_array, is_little, is_appended, is_hazardous, required, deleted;
} CosmosItem;

typedef struct {
    Bounds bounds;
    Place place;
    bool enabled;
} CosmosLimits;

struct CosmosPacket {
    Definition *definition;
    GPtrArray *items;
    GHashTable *items_by_name;
    GArray *responses;            /* CosmosResponse */
    int64_t head_bits, tail_bits; /* what the items take from the start and from the end */
    const char *omitted;          /* why it is left out */
    bool is_command, is_little;
    bool is_part;            /* of other packets only */
    bool has_open_structure; /* one without a size */
    guint selections;
};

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

/* lines.c */

typedef struct {
    Import *import;
    char *rest;
    Place place;
    bool is_expanded; /* by Ruby, which puts its place before each line */
    char loose_end;   /* a sign of joining that has ended a comment, or a line without a string */
} CosmosFile;

/* `expanded` is what Ruby has made of the file, or NULL. False after a fault. */
bool cosmos_open(Import *import, const char *path, char *expanded, CosmosFile *file);
/* Fills `line`, whose words array the caller made. False at the end. */
bool cosmos_next(CosmosFile *file, CosmosLine *line);
/* The lines of code up to one that starts with `keyword`. NULL if none does. */
const char *cosmos_read_code(CosmosFile *file, const char *keyword);
/* "" if the line is shorter. */
const char *cosmos_word(const CosmosLine *line, guint index);
const char *cosmos_upper(Import *import, const CosmosLine *line, guint index);
/* A number, or a name such as MAX_UINT8. */
bool cosmos_number(const char *text, Value *value);
/* These report a fault if the word is not such a number. */
int64_t cosmos_integer(Import *import, const CosmosLine *line, guint index);
Value cosmos_real(Import *import, const CosmosLine *line, guint index);

/* items.c */

/* ITEM, APPEND_ID_PARAMETER and the like. */
void cosmos_define_item(Cosmos *cosmos, const CosmosLine *line);
CosmosItem *cosmos_add_item(Cosmos *cosmos, const CosmosItem *model);
/* False unless the keyword is one that modifies an item. */
bool cosmos_modify_item(Cosmos *cosmos, const CosmosLine *line);

/* macro.c */

void cosmos_start_macro(Cosmos *cosmos, const CosmosLine *line);
void cosmos_end_macro(Cosmos *cosmos, const CosmosLine *line);

/* target.c */

/* Where a target.txt names files, those of its target, in that order. The others stay as they are. */
GPtrArray *cosmos_order_files(Import *import, const GPtrArray *paths);

/* The folder above the cmd_tlm that holds the file, or NULL. The caller frees it. */
char *cosmos_target_of(const char *path);
/* Of the code in that file. */
FormulaLanguage cosmos_language(Import *import, const char *path);

/* erb.c */

/* The text without tags. NULL if one of them is a program, whose line is then given. */
char *cosmos_fill_erb(Import *import, const char *path, const char *text, unsigned *code_line);
/* Has one Ruby expand the files, in order. Gives their texts by path; after a fault, not all. */
GHashTable *cosmos_run_erb(Import *import, const GPtrArray *paths);

/* conversion_class.c, derived.c */

/* For a READ_CONVERSION: gives the item its code, if that can be found. */
void cosmos_read_conversion_class(Import *import, const CosmosLine *line, CosmosItem *item);
bool cosmos_has_code(const CosmosItem *item);
/* Translates the items with code, or lists them. `placed` gives the field for a CosmosItem. */
void cosmos_add_derived(Import *import, const CosmosPacket *packet, GHashTable *placed);

/* parameters.c: where a command differs from a packet. */

/* Into the order in which COSMOS writes their defaults. */
void cosmos_sort_parameters(GPtrArray *items);
/* Leaves a command out. COSMOS writes the defaults of the structure's own packet, as that is in the end. */
void cosmos_change_structure(const CosmosPacket *packet);
void cosmos_convert_parameter(Import *import, const CosmosItem *source, Item *item);
/* Comes after the conversion and the states. */
void cosmos_settle_default(Import *import, const CosmosItem *source, Item *item);
/* Whether COSMOS writes this VARIABLE_BIT_SIZE soundly. It takes each element of an array for a byte, and moves other
 * bytes unless the length's default, without an offset, is the size that the item is defined with. */
bool cosmos_length_suits(Import *import, const CosmosItem *source, Amount bits);
/* Makes the last item an array of bytes that has `bits` in all. False if it cannot be. */
bool cosmos_repeat_parameter(Import *import, Definition *command, Amount bits);
/* Places what counts from the end, and gives the command its whole length. */
void cosmos_finish_command(Import *import, const CosmosPacket *packet);

/* build.c */

void cosmos_give_meaning(Import *import, const CosmosItem *source, Item *item, bool is_command);
/* Lays the packet out, and adds it to the Import. */
void cosmos_build(Cosmos *cosmos, const CosmosPacket *packet);
