/* What an item's raw values mean: conversions, limits and ranges. Each function lists what it cannot carry over. */
#pragma once

#include "dictionary/arguments.h"
#include "import/model.h"

/* Gives up the item's conversion, and with it its unit and limits. */
void item_keep_raw(Import *import, Item *item, Place place, const char *why);
/* A conversion by the Lua plugin. */
void item_convert_formula(Import *import, Item *item, const char *formula);

typedef enum {
    CODE_SIGN_MAGNITUDE,
    CODE_ONES_COMPLEMENT,
    CODE_BCD,
    CODE_PACKED_BCD,
    CODE_MIL_1750A,
    CODE_HALF
} NumberCode;

/* For an item of fixed length whose bits hold a number in such a code. Comes before any other conversion. */
void item_decode(Import *import, Item *item, Place place, NumberCode code);

typedef struct {
    Value terms[16]; /* lowest power first */
    size_t count;
    Value from; /* in a list of segments, the least raw value that it is for */
} Polynomial;

/* False if the text is no number, or the power too high. Adds to what the term has. */
bool polynomial_add(Polynomial *polynomial, size_t power, const char *coefficient);
/* Whether it has a slope, and no higher power. */
bool polynomial_is_line(const Polynomial *polynomial);
/* As Lua. */
const char *polynomial_formula(Import *import, const Polynomial *polynomial, const char *x);
void item_convert_polynomial(Import *import, Item *item, Place place, const Polynomial *polynomial);
/* For a line that gives the raw value, in the arithmetic of COSMOS. */
void item_convert_to_raw(Import *import, Item *item, Place place, const Polynomial *line);
/* Sorts the Polynomials. The lowest also takes what is below it. */
void item_convert_segments(Import *import, Item *item, Place place, GArray *segments);

typedef struct {
    Value raw, value;
} Point;

typedef enum { CURVE_LINES, CURVE_EXTENDED_LINES, CURVE_STEPS } CurveShape;

/* Sorts the Points, and may add some. */
void item_convert_points(Import *import, Item *item, Place place, GArray *points, CurveShape shape);

typedef enum { LEVEL_GREEN, LEVEL_YELLOW, LEVEL_RED } Level;

typedef struct {
    Wide low, high;
    const char *label;
    Level level;
    Place place;
} State;

/* For sorting, by their lowest numbers. */
int state_compare(const void *left, const void *right);
/* Sorts the States. Their levels become limits. `other` is for all other numbers, and may be NULL. */
void item_convert_states(Import *import, Item *item, Place place, GArray *states, const State *other);
/* Limits on raw numbers that give each State, in order, its level. */
void item_limit_states(Import *import, Item *item, Place place, const GArray *states);

/* At most once for each set. */
void item_add_bounds(Import *import, Item *item, Place place, Bounds bounds);
/* For a limit that is itself out of limits. */
Value item_exclusive_limit(Import *import, const Item *item, Place place, Value limit, bool is_low);

typedef struct {
    Value least, most; /* converted values, included; either may be no value */
} Range;

/* Lets an argument take only what is in one of the Ranges. */
void item_restrict(Import *import, Item *item, Place place, const GArray *ranges);

/* The raw value for a converted value or a label, as a cell would give it. No value if there is none. */
Value item_raw(Import *import, const Item *item, const char *text);
/* What a raw number converts to; for an enum, itself. No value if that is not known. */
Value item_converted(const Item *item, Value raw);
/* The same from text to text; a string or bytes stay as they are. NULL if that is not known. */
const char *item_converted_text(Import *import, const Item *item, const char *raw);
/* Whether its values fall as the raw ones rise, around `raw`. */
bool item_falls(const Item *item, Value raw);
/* Whether its values differ from its raw numbers. An enum's do not. */
bool item_is_calibrated(const Item *item);

/* Its cells in arguments.csv; "" where they are blank. */
void item_argument_cells(Import *import, const Item *item, const char *cells[ARGUMENT_COLUMN_COUNT]);
/* Faults go to the scratch. */
void item_read_as_argument(Import *import, const Item *item, Argument *argument);
/* Tries the item's cells as arguments.csv would be read. Gives the reason if they are refused, else NULL. */
const char *item_try_as_argument(Import *import, const Item *item, Value *fallback_raw);
/* As bytes are written in a cell. */
const char *import_hex(Import *import, Bytes bytes);
