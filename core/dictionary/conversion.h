/* The `conversion` column: from a raw value to the value that people speak of, and back.
 * NULL stands for no conversion, and every function takes it. */
#pragma once

#include "codec/field.h"
#include "input/cell.h"
#include "plugin/host.h"

typedef struct Conversion Conversion;

typedef enum { CONVERSION_NONE, CONVERSION_POLY, CONVERSION_TABLE, CONVERSION_ENUM, CONVERSION_PLUGIN } ConversionKind;

/* A blank cell gives NULL. False after a fault, such as a conversion that does not suit `field`. The result lives as
 * long as the cell's Input. A plugin's conversion is checked by the next host_verify; without a host it is a fault. */
bool conversion_read(Cell cell, const Field *field, Host *host, const Conversion **conversion);

ConversionKind conversion_kind(const Conversion *conversion);

/* An enum gives its raw number, a table NaN outside its points, and no value stays none.
 * A plugin's fault gives NaN and sets `error`, which may be NULL. */
Value conversion_apply(const Conversion *conversion, Value raw, GError **error);

/* For arguments: the raw value that gives exactly `value`, which the field accepts. False, saying why, if `value` is
 * out of range or lies between two raw values. An enum takes a number that has a label. A plugin runs in a child. */
bool conversion_invert(const Conversion *conversion, const Field *field, Value value, Value *raw, GError **error);
/* The same for a computed value, which takes the nearest raw one if it lies between two of a curve. */
bool conversion_round(const Conversion *conversion, const Field *field, Value value, Value *raw, GError **error);
/* NULL unless it is a plugin's. */
PluginUse *conversion_plugin(const Conversion *conversion);
/* For the simulator: the raw value, within the field's range, whose converted value is nearest to `value`.
 * No value if there is none. A plugin is loaded into this process. */
Value conversion_nearest(const Conversion *conversion, const Field *field, Value value);

/* Bounds that no converted value of the field lies beyond; they may be wider than need be.
 * False where none are known: floats, text, bytes and plugins. */
bool conversion_range(const Conversion *conversion, const Field *field, Value *least, Value *greatest);

/* A label stands for the raw numbers from `low` to `high`. Several entries may have one name. */
typedef struct {
    Wide low, high;
    const char *name;
} Label;

/* An enum's entries, by rising number. None for other conversions. */
const Label *conversion_labels(const Conversion *conversion, size_t *count);
/* The name for a raw number, or NULL. Within one conversion, equal names are one pointer. */
const char *conversion_label(const Conversion *conversion, Value raw);
/* The first entry of that name, or NULL. Letter case counts only between names that differ in nothing else. */
const Label *conversion_find_label(const Conversion *conversion, const char *name);
/* "; did you mean 'SAFE'?", or "". */
const char *conversion_label_hint(const Conversion *conversion, Input *input, const char *wrong);
