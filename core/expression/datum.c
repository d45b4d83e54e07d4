#include "expression/datum.h"

#include "input/sheet.h"

#include <math.h>
#include <string.h>

enum { MOST_BYTES_SHOWN = 32, MOST_TEXT_SHOWN = 1024 };

Scratch *scratch_of(Input *input)
{
    return input_own(input, scratch_new(), (GDestroyNotify)g_ptr_array_unref);
}

bool datum_read(Cell cell, bool quoted, Datum *datum)
{
    /* From here on, a spreadsheet shortens an integer to 1.23457E+11. */
    const double shortened_from = 1e11;
    const char *text = cell_keep(cell);
    *datum = (Datum){value_text(text, strlen(text)), text, .lasting = true};
    if (quoted || !cell_is_numeric(cell))
        return true;
    datum->lost_zeros = cell_is_stored_number(cell);
    /* It may be meant as hex data, which can be longer than any number, or look like one that is too large. */
    Value number = value_none();
    bool may_be_hex = !text[strspn(text, G_CSET_DIGITS "abcdefABCDEFxX")];
    if (may_be_hex && !value_parse(text, &number))
        return true;
    return cell_value(cell, false, &datum->value) &&
           (fabs(value_to_double(datum->value)) < shortened_from || cell_value(cell, true, &datum->value));
}

bool datum_read_file(Cell name, Datum *datum)
{
    const InputFile *file = input_read(name.input, name.place, input_path(name.input, name.place, name.text));
    if (file)
        *datum = (Datum){value_bytes(file->bytes), .lasting = true};
    return file;
}

Datum datum_keep(Datum datum, Scratch *scratch)
{
    if (datum.lasting)
        return datum;
    if (datum.value.kind >= VALUE_TEXT) {
        char *copy = scratch_own(scratch, g_malloc0(datum.value.bytes.size + 1));
        if (datum.value.bytes.size)
            memcpy(copy, datum.value.bytes.data, datum.value.bytes.size);
        datum.value.bytes.data = (const uint8_t *)copy;
        datum.text = datum.text ? copy : NULL;
    } else if (datum.text) {
        datum.text = scratch_own(scratch, g_strdup(datum.text));
    }
    return datum;
}

Datum datum_keep_as_typed(Datum datum, Scratch *scratch)
{
    bool is_computed_text = datum.value.kind == VALUE_TEXT && !datum.text;
    datum.lasting &= !is_computed_text;
    datum = datum_keep(datum, scratch);
    datum.text = is_computed_text ? (const char *)datum.value.bytes.data : datum.text;
    return datum;
}

/* `sentence` has one %s, for the datum. */
static bool refuse(Datum datum, const char *sentence, GError **error)
{
    g_autofree char *text = datum_to_text(datum);
    return fail(error, sentence, text);
}

static Value as_text(Datum datum, Scratch *scratch)
{
    if (datum.value.kind >= VALUE_TEXT)
        return value_text((const char *)datum.value.bytes.data, datum.value.bytes.size);
    const char *text = datum.text ? datum.text : scratch_own(scratch, value_to_text(datum.value));
    return value_text(text, strlen(text));
}

static bool as_bytes(Datum datum, Scratch *scratch, Value *value, GError **error)
{
    if (datum.value.kind == VALUE_BYTES)
        return true;
    if ((value_is_number(datum.value) && !datum.text) || datum.lost_zeros)
        return refuse(datum, N_("'%.200s' is a number, and bytes are needed"), error);
    Bytes text = as_text(datum, scratch).bytes;
    if (!g_utf8_validate_len((const char *)text.data, text.size, NULL))
        return refuse(datum, N_("'%.200s' is not hex bytes"), error);
    g_autofree char *terminated = g_strndup((const char *)text.data, text.size);
    g_autoptr(GByteArray) bytes = g_byte_array_sized_new(1);
    const char *why = hex_read(terminated, bytes);
    if (why)
        return fail(error, "'%.200s': %s", terminated, why);
    size_t size = bytes->len;
    *value = value_bytes((Bytes){scratch_own(scratch, g_byte_array_free(g_steal_pointer(&bytes), FALSE)), size});
    return true;
}

bool datum_as(Datum datum, DatumType type, Scratch *scratch, Value *value, GError **error)
{
    *value = type == DATUM_TEXT ? as_text(datum, scratch) : datum.value;
    if (type == DATUM_BYTES)
        return as_bytes(datum, scratch, value, error);
    if (type != DATUM_NUMBER || value->kind == VALUE_INTEGER || (value->kind == VALUE_REAL && isfinite(value->real)))
        return true;
    return refuse(datum, N_("'%.200s' is not a number"), error);
}

bool datum_as_time(Datum datum, Nanos *time, GError **error)
{
    if (datum.value.kind != VALUE_TEXT || !datum.text || !g_utf8_validate(datum.text, -1, NULL))
        return datum_as(datum, DATUM_NUMBER, NULL, &datum.value, error) && seconds_from_value(datum.value, time, error);
    g_autoptr(Input) faults = input_new();
    return (*datum.text && cell_seconds((Cell){faults, NOWHERE, "", datum.text, false}, time)) ||
           refuse(datum, N_("'%.200s' is not a time such as 8 s or 5 min"), error);
}

void datum_append(GString *out, Datum datum)
{
    Value value = datum.text ? value_text(datum.text, strlen(datum.text)) : datum.value;
    size_t most = value.kind == VALUE_BYTES ? MOST_BYTES_SHOWN : MOST_TEXT_SHOWN;
    if (value.kind < VALUE_TEXT || value.bytes.size <= most) {
        value_append(out, value);
        return;
    }
    size_t size = value.bytes.size;
    value.bytes.size = most / 4;
    value_append(out, value);
    value_append(g_string_append(out, "... ("), value_integer(size));
    g_string_append(out, " bytes)");
}

char *datum_to_text(Datum datum)
{
    GString *text = g_string_new(NULL);
    datum_append(text, datum);
    return g_string_free(text, FALSE);
}
