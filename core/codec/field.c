#include "codec/field.h"

#include "codec/language.h"

#include <math.h>
#include <string.h>

const char *const FIELD_TYPE_NAMES[] = {"uint", "int", "counter", "float", "string", "bytes", NULL};
const char *const FIELD_ORDER_NAMES[] = {"be", "le", "be_swapped", "le_swapped", NULL};

static bool is_swapped(const Field *field)
{
    return field->order >= FIELD_BE_SWAPPED;
}

static bool is_little_endian(const Field *field)
{
    return field->order == FIELD_LE || field->order == FIELD_LE_SWAPPED;
}

const char *field_fault(const Field *field, const char **column)
{
    uint32_t length = field->bit_length;
    *column = "bit_length";
    if (field_is_integer(field) && (length < 1 || length > 64))
        return _("an integer has 1 to 64 bits");
    if (field->type == FIELD_FLOAT && length != 32 && length != 64)
        return _("a float has 32 or 64 bits");
    if (!field_is_number(field) && length % 8)
        return _("strings and bytes have a multiple of 8 bits");
    if (field_is_number(field) && is_swapped(field) && (length < 32 || length % 16))
        return _("a word-swapped number has 32, 48 or 64 bits");
    *column = "bit_offset";
    if ((uint64_t)field->bit_offset + length > FIELD_MOST_BITS)
        return _("the field ends beyond 256 MiB");
    if (!field_is_number(field) && field->bit_offset % 8)
        return _("strings and bytes start at a multiple of 8 bits");
    if (is_swapped(field) && field->bit_offset % 8)
        return _("a word-swapped number starts at a multiple of 8 bits");
    return NULL;
}

static uint64_t mask_of(const Field *field)
{
    return field->bit_length < 64 ? (UINT64_C(1) << field->bit_length) - 1 : UINT64_MAX;
}

void field_range(const Field *field, Wide *least, Wide *greatest)
{
    *greatest = field->type == FIELD_INT ? mask_of(field) >> 1 : mask_of(field);
    *least = field->type == FIELD_INT ? -*greatest - 1 : 0;
}

/* Reverses the order of the 16-bit words, which undoes itself. */
static uint64_t swap_words(const Field *field, uint64_t bits)
{
    uint64_t swapped = 0;
    for (uint32_t done = 0; done < field->bit_length; done += 16, bits >>= 16)
        swapped = swapped << 16 | (bits & 0xFFFF);
    return swapped;
}

/* A number touches at most nine bytes. Taken as one number in the field's order, they hold it `shift` bits up. */
typedef struct {
    size_t first, count;
    unsigned shift;
} Span;

static Span span_of(const Field *field)
{
    size_t first = field->bit_offset / 8, count = field_end(field) - first;
    unsigned before = field->bit_offset % 8;
    return (Span){first, count, is_little_endian(field) ? before : 8 * count - before - field->bit_length};
}

/* Where the span has its byte of weight 256^nth. */
static size_t span_byte(const Field *field, Span span, size_t nth)
{
    return span.first + (is_little_endian(field) ? nth : span.count - 1 - nth);
}

uint64_t field_bits(const Field *field, Bytes data)
{
    Span span = span_of(field);
    const uint8_t *first = data.data + span.first;
    uint64_t word = 0, bits;
    if (span.first + sizeof word <= data.size)
        memcpy(&word, first, sizeof word);
    else
        memcpy(&word, first, span.count);
    bool nine = span.count > sizeof word;
    if (is_little_endian(field))
        bits = GUINT64_FROM_LE(word) >> span.shift | (nine ? (uint64_t)first[8] << (64 - span.shift) : 0);
    else if (nine)
        bits = GUINT64_FROM_BE(word) << (8 - span.shift) | first[8] >> span.shift;
    else
        bits = GUINT64_FROM_BE(word) >> (64 - 8 * span.count + span.shift);
    return is_swapped(field) ? swap_words(field, bits) : bits & mask_of(field);
}

Value field_value(const Field *field, uint64_t bits)
{
    if (field->type == FIELD_FLOAT)
        return field->bit_length == 32 ? value_from_float((SingleBits){bits}.real)
                                       : value_real((DoubleBits){bits}.real);
    unsigned spare = 64 - field->bit_length;
    return value_integer(field->type == FIELD_INT ? (Wide)((int64_t)(bits << spare) >> spare) : (Wide)bits);
}

Value field_read(const Field *field, Bytes data)
{
    if (field_end(field) > data.size)
        return value_none();
    if (field_is_number(field))
        return field_value(field, field_bits(field, data));
    size_t first = field->bit_offset / 8, size = field->bit_length ? field->bit_length / 8 : data.size - first;
    const uint8_t *start = size ? data.data + first : (const uint8_t *)"";
    if (field->type == FIELD_BYTES)
        return value_bytes((Bytes){start, size});
    return value_text((const char *)start, strnlen((const char *)start, size));
}

static bool accepts_integer(const Field *field, Value raw, GError **error)
{
    Wide whole, least, greatest;
    field_range(field, &least, &greatest);
    if (value_to_integer(raw, &whole) && whole >= least && whole <= greatest)
        return true;
    return fail(error, "%u bits hold whole numbers from %jd to %ju", field->bit_length, (int64_t)least,
                (uint64_t)greatest);
}

static bool accepts_float(const Field *field, Value raw, GError **error)
{
    if (!value_is_number(raw))
        return fail(error, "a number is needed");
    double real = value_to_double(raw), stored = field->bit_length == 32 ? (float)real : real;
    if (isfinite(real) && !isfinite(stored))
        return fail(error, "it is too large for a float of %u bits", field->bit_length);
    if (stored == 0 && value_compare(raw, value_integer(0)) != ORDER_EQUAL)
        return fail(error, "it is too small for a float of %u bits", field->bit_length);
    return true;
}

bool field_accepts(const Field *field, Value raw, GError **error)
{
    if (field_is_number(field))
        return field_is_integer(field) ? accepts_integer(field, raw, error) : accepts_float(field, raw, error);
    if (raw.kind < VALUE_TEXT)
        return fail(error, field->type == FIELD_STRING ? N_("text is needed") : N_("bytes are needed"));
    size_t room = field->bit_length / 8;
    if (room && (field->type == FIELD_STRING ? raw.bytes.size > room : raw.bytes.size != room))
        return fail(error, "it has %zu bytes, and the field has %zu", raw.bytes.size, room);
    return true;
}

static uint64_t bits_of(const Field *field, Value raw)
{
    if (field->type == FIELD_FLOAT)
        return field->bit_length == 32 ? (SingleBits){.real = (float)value_to_double(raw)}.bits
                                       : (DoubleBits){.real = value_to_double(raw)}.bits;
    Wide whole = 0;
    value_to_integer(raw, &whole);
    return (uint64_t)whole & mask_of(field);
}

void field_write(const Field *field, Value raw, uint8_t *data)
{
    if (!field_is_number(field)) {
        if (field->bit_length)
            memset(data + field->bit_offset / 8, 0, field->bit_length / 8);
        if (raw.bytes.size)
            memcpy(data + field->bit_offset / 8, raw.bytes.data, raw.bytes.size);
        return;
    }
    Span span = span_of(field);
    uint64_t plain = bits_of(field, raw);
    unsigned __int128 bits = is_swapped(field) ? swap_words(field, plain) : plain, mask = mask_of(field);
    bits <<= span.shift;
    mask <<= span.shift;
    for (size_t nth = 0; nth < span.count; nth++, bits >>= 8, mask >>= 8) {
        uint8_t *byte = data + span_byte(field, span, nth);
        *byte = (*byte & ~(uint8_t)mask) | (uint8_t)bits;
    }
}
