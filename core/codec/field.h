/* Reads and writes the bit fields of packets and commands. */
#pragma once

#include "codec/value.h"

typedef enum { FIELD_UINT, FIELD_INT, FIELD_COUNTER, FIELD_FLOAT, FIELD_STRING, FIELD_BYTES } FieldType;

/* For the number 0xAABBCCDD. The swapped orders take 32, 48 or 64 bits at a whole byte. */
typedef enum {
    FIELD_BE,         /* AA BB CC DD; offsets count down from each byte's top bit, and name the field's top one */
    FIELD_LE,         /* DD CC BB AA; offsets count up from each byte's lowest bit, and name the field's lowest */
    FIELD_BE_SWAPPED, /* CC DD AA BB: big-endian 16-bit words, the lowest first */
    FIELD_LE_SWAPPED, /* BB AA DD CC: little-endian 16-bit words, the highest first */
} FieldOrder;

/* The `type` and `byte_order` columns' words, by FieldType and FieldOrder; each list ends with NULL. */
extern const char *const FIELD_TYPE_NAMES[];
extern const char *const FIELD_ORDER_NAMES[];

/* No field ends beyond this bit: 256 MiB. */
#define FIELD_MOST_BITS (UINT32_C(1) << 31)

typedef struct {
    uint32_t bit_offset;
    uint32_t bit_length; /* 0 for a string or bytes that run to the end */
    FieldType type;
    FieldOrder order;
} Field;

/* NULL if the codec can handle the field. Otherwise why not, such as "a float has 32 or 64 bits", with the name of
 * the column at fault in `column`. All other functions need a field that passed. */
const char *field_fault(const Field *field, const char **column);

static inline bool field_is_integer(const Field *field)
{
    return field->type <= FIELD_COUNTER;
}

static inline bool field_is_number(const Field *field)
{
    return field->type <= FIELD_FLOAT;
}

/* How many bytes it takes to hold the field, from byte 0. */
static inline size_t field_end(const Field *field)
{
    return ((size_t)field->bit_offset + field->bit_length + 7) / 8;
}

/* The least and the greatest raw value of an integer field. */
void field_range(const Field *field, Wide *least, Wide *greatest);

/* The raw value; no value if the field ends beyond `data`. Text and bytes point into `data`; text ends at a NUL. */
Value field_read(const Field *field, Bytes data);

typedef union {
    uint32_t bits;
    float real;
} SingleBits;

typedef union {
    uint64_t bits;
    double real;
} DoubleBits;

/* The two halves of reading a number: its bits, from data that holds the field, and the raw value that they mean. */
uint64_t field_bits(const Field *field, Bytes data);
Value field_value(const Field *field, uint64_t bits);

/* Whether the field can hold `raw`. Nothing is cut or rounded into range: an integer field takes only whole numbers,
 * a float any number within its range, a string text no longer than itself, and bytes exactly their length. */
bool field_accepts(const Field *field, Value raw, GError **error);

/* Writes a value that the field accepts over `data`, which holds field_end() bytes (and the value's size more, if the
 * field has no length). Other bits stay. A short string is padded with NULs. */
void field_write(const Field *field, Value raw, uint8_t *data);
