/* What every format's reader fills in, and the one writer writes. All of it lives as long as the Import. */
#pragma once

#include "dictionary/conversion.h"
#include "import/import.h"

enum {
    IMPORT_MAX_DEPTH = 64,      /* of anything that nests or inherits */
    IMPORT_MAX_STEPS = 2000000, /* fields and references, with all repeats spelt out */
    IMPORT_MAX_TEXT = 1 << 30,  /* bytes of names and cells, likewise */
    IMPORT_MAX_ELEMENTS = 4096, /* of an array that gets a row for each */
    IMPORT_LONGEST_TIMEOUT_S = 315360000,
    IMPORT_FIRST_SPARE_ID = 65536 /* beyond the ids of the bundled adapters */
};

typedef struct Item Item;
typedef struct Definition Definition;

/* constant + factor * the raw value of `of`, which may be NULL. */
typedef struct {
    Item *of;
    int64_t factor, constant;
} Amount;

typedef enum { AT_START, AT_ITEM_END, AT_PACKET_END, AT_UNKNOWN } Anchor;

typedef struct {
    Anchor anchor;
    Item *item; /* for AT_ITEM_END */
    int64_t bits;
} Position;

enum { RED_LOW, YELLOW_LOW, YELLOW_HIGH, RED_HIGH, BOUND_COUNT };

typedef struct Bounds Bounds;
struct Bounds {
    Value values[BOUND_COUNT]; /* a value at a bound is within it */
    const char *set;           /* NULL for the default set */
    int64_t persistence;
    const Bounds *next;
};

/* A field of a packet or of a command. Texts may be NULL. */
struct Item {
    const char *name, *unit, *description;
    const char *scope;  /* tells it from another of the same name */
    const void *source; /* with the name, says which of the dictionary's parameters this is; may be NULL */
    Place place;
    FieldType type;
    FieldOrder order;
    Position at;
    Amount length;          /* with `to_end`, its constant is 0 or less */
    Amount count;           /* counts only with a step */
    int64_t step;           /* 0 for a single value */
    const char *flaw;       /* why it cannot be carried over */
    const char *decoding;   /* a Lua expression of x, for a way to write numbers that satrun has no type for */
    const char *expression; /* of a derived parameter, which has no place; see derived.h */
    const char *terminator, *encoding; /* of a string, as in their cells */
    const char *conversion;
    const Conversion *parsed; /* NULL for a formula too */
    const Bounds *bounds;
    const char *least, *most, *fallback; /* of an argument, in converted values */
    bool to_end;
    bool unconverted; /* it has a conversion that was lost */
    bool fixed;       /* part of a command's data: always has the value `fallback` */
    bool identifies;  /* its value tells the command or packet from others */
    bool referenced;  /* a length, count, position or condition depends on it */
    /* Only in a command. */
    const char *choices;  /* the conversion of a string */
    Item *copies;         /* it has that one's value */
    Amount measure;       /* constant + factor * its value is the size in bits of `of` */
    Item *counter;        /* it is laid out once, and stands as often as that says */
    bool uncounted;       /* it stands as often as a procedure gives it */
    bool counts;          /* it is a counter */
    bool fallback_is_hex; /* though it is a string */
    /* Set when its definition is added. */
    bool kept;
    const Definition *owner;
    GString *later_offsets; /* "|112|400" */
    int64_t last_offset;
    guint index;    /* among the definition's items when it was added */
    guint readings; /* of derived parameters, by a derived one */
};

typedef struct {
    Item *item;
    const char *sign, *raw; /* several = on one item are alternatives */
} Condition;

typedef struct {
    const Item *item;
    const char *method, *value, *tolerance, *when;
    const Item *other; /* compared with, in place of `value` */
} Expectation;

/* A packet or a command. */
struct Definition {
    const char *name, *scope, *description;
    Place place;
    GPtrArray *items;
    int64_t id;       /* -1 to have it found among the fields */
    const char *flaw; /* why a packet cannot be recognised, or a command not be sent */
    bool space_packet;
    /* Of a packet. */
    GArray *conditions;
    bool is_event;
    bool is_fallback; /* others refine it, so it is dropped if it cannot be told from them */
    const char *match;
    /* Of a command. */
    GArray *expectations;
    bool hazardous, secondary_header;
    bool given_wins; /* over a fixed item on the same bits; otherwise the later item does */
    Nanos timeout;
    Bytes data;
};

struct Import {
    Input *input;
    Input *scratch; /* takes the faults of cells that are tried before they are written */
    GStringChunk *texts;
    GPtrArray *blocks, *definitions;
    size_t block_room, steps, text_size;
    GPtrArray *packets, *commands; /* those that were added */
    GArray *losses;
    GHashTable *loss_texts, *loss_kinds, *conversions, *signatures, *items_by_name;
    int64_t spare_id;
    GArray *given_apids;       /* of int */
    char *const *erb_settings; /* NULL unless Ruby may be run */
    bool command_crc;
    bool lost_commands; /* if nothing else is left, the list of those is the result */
};

/* model.c */

/* Zeroed memory. */
void *import_alloc(Import *import, size_t size);
const char *import_text(Import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *import_copy(Import *import, const char *text, size_t length);
const char *import_number(Import *import, Value number);
/* With its accents as a reader will compose them, even between quotes. `text` itself if that changes nothing. */
const char *import_composed(Import *import, const char *text);
/* Trimmed too. Names that differ only before that are one name in a cell, but two where the source refers to them. */
const char *import_name_as_read(Import *import, const char *name);
/* Lists what was left out or changed; once, however often it is said. */
void import_lose(Import *import, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same for what has no bearing on a verdict: listed at its first place, with how many there are. */
void import_lose_kind(Import *import, Place place, const char *kind);
/* Counts a step at a depth of nesting. False, with a fault, beyond any limit, and from then on. */
bool import_step(Import *import, Place place, int depth);
/* The first fault in `scratch`, without its place. Then empties it. */
const char *import_scratch_fault(Import *import);
/* A file as UTF-8 without a byte-order mark, which the caller may cut up. NULL after a fault. */
char *import_read_text(Import *import, const char *path);
/* That of the dictionary's own files, for text that its system would send as it stands there. */
const char *import_charset(const Import *import);
/* Cuts the next line, without its end, off `rest`. NULL at the end. */
char *import_cut_line(char **rest);

Definition *definition_new(Import *import, Place place, const char *name, const char *scope);
/* Keeps the first reason. */
void definition_leave_out(Definition *definition, const char *flaw);

/* layout.c */

static inline Amount amount_fixed(int64_t number)
{
    return (Amount){NULL, 0, number};
}

/* Whether a number of bits, or a count, is small enough to compute with. */
static inline bool is_modest(Wide number)
{
    return number >= -(Wide)FIELD_MOST_BITS && number <= FIELD_MOST_BITS;
}

/* Adds a copy of `model` at `cursor`, and moves that past it. */
Item *layout_add(Import *import, Definition *definition, Position *cursor, const Item *model);
/* Makes the items from index `first`, which were laid out from `start` to `cursor`, stand `count` times with `gap`
 * bits between. False, changing nothing, unless all of them have a fixed size and place in the group. */
bool layout_repeat(Definition *definition, guint first, Position start, Position *cursor, Amount count, int64_t gap);
/* Gives up the items from index `first`, and with them the position. */
void layout_abandon(Definition *definition, guint first, Position *cursor, const char *flaw);
/* Where it is not fixed, the offset is right within its byte, and the length is 0. */
Field item_field(const Item *item);
bool item_is_number(const Item *item);
bool item_is_integer(const Item *item);
/* Why satrun cannot place the item, or NULL. */
const char *item_flaw(Import *import, Item *item);
/* Takes the marks that lists use out of its name, and makes it one that is not in `taken`. Adds it there. */
void item_settle_name(Import *import, Item *item, GHashTable *taken);
/* Whether the fields are cut as those of a space packet's primary header are. */
bool layout_has_primary_header(const Definition *definition);

enum { PRIMARY_HEADER_BITS = 48, APID_OFFSET = 5, APID_BITS = 11, APID_MASK = 0x7FF };

/* The first bytes of a packet, as far as they are known. */
typedef struct {
    uint8_t bytes[PRIMARY_HEADER_BITS / 8], known[PRIMARY_HEADER_BITS / 8];
} PrimaryHeader;

/* False unless the item is an integer within the header that can hold `raw`. */
bool header_learn(PrimaryHeader *header, const Item *item, Value raw);
/* -1 if it is not known. */
int64_t header_apid(const PrimaryHeader *header);

/* packets.c */

void packet_require(Definition *packet, Item *item, const char *sign, const char *raw);
/* Where the conditions allow several APIDs, keeps one, and names the packet after it. Returns how many there were. */
guint packet_choose_apid(Import *import, Definition *packet, guint choice);
/* Drops and lists what satrun cannot read, finds the id, and keeps the packet for writing. */
void import_add_packet(Import *import, Definition *packet);
/* The Items of the added packets that had this name in the source. NULL for none. */
const GPtrArray *import_items_named(const Import *import, const char *name);

/* commands.c */

/* Splits the items into header, data and arguments, and keeps the command for writing; or lists why not. */
void import_add_command(Import *import, Definition *command);
void command_lose(Import *import, const Definition *command, const char *why);
/* Makes the items from index `first` stand constant + factor * `counter` times. */
void command_repeat(Import *import, Definition *command, guint first, Item *counter, Value factor, Value constant);

/* expectations.c */

/* NULL if satrun can judge it. Otherwise why not. */
const char *expectation_flaw(Import *import, const Expectation *expectation);
/* An expectation that any packet of this kind meets. False if it has no field for that. */
bool expectation_of_arrival(const Definition *packet, const char *when, Expectation *expectation);
/* For a precondition that cannot be checked: lists it, and has the operator asked. */
void command_lose_precondition(Import *import, Definition *command, Place place, const char *why);

/* hazards.c */

/* Fixes the arguments that tell a hazardous command from others. */
void import_tell_hazards_apart(Import *import);

/* campaign.c */

/* Settles what concerns all definitions together: their names, and the link. Returns the campaign's text. */
const char *import_plan_campaign(Import *import);
