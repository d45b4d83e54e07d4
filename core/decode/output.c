#include "decode/output.h"
#include "decode/statistics.h"
#include "dictionary/quick_decode.h"
#include "input/csv_out.h"

#include <errno.h>
#include <string.h>

enum { FLUSH_SIZE = 64 << 10 };

/* What is the same in each row of a parameter. */
typedef struct {
    GString *names; /* ",packet,parameter," */
    QuickDecoder decoder;
    bool is_number; /* the quick decoder reads it, and it has no labels */
} Heading;

typedef struct {
    char text[VALUE_NUMBER_SIZE];
    size_t length;
} Digits;

struct Decoded {
    DecodedSetup setup;
    Statistics *statistics; /* for statistics */
    GArray **headings;      /* otherwise: by packet, once one has come */
    GString *out, *cell;
};

Decoded *decoded_new(DecodedSetup setup)
{
    Decoded *decoded = g_new(Decoded, 1);
    *decoded =
        (Decoded){.setup = setup,
                  .statistics = setup.statistics ? statistics_new(setup.telemetry, setup.limits, setup.set) : NULL,
                  .headings = g_new0(GArray *, setup.telemetry->packet_count),
                  .out = g_string_sized_new(FLUSH_SIZE),
                  .cell = g_string_new(NULL)};
    g_string_append(decoded->out, setup.statistics ? "packet,parameter,count,min,max,mean,out_of_limits\n"
                                  : setup.limits   ? "packet_index,packet,parameter,raw,value,limit\n"
                                                   : "packet_index,packet,parameter,raw,value\n");
    return decoded;
}

void decoded_free(Decoded *decoded)
{
    for (size_t i = 0; i < decoded->setup.telemetry->packet_count; i++)
        g_clear_pointer(&decoded->headings[i], g_array_unref);
    g_free(decoded->headings);
    g_clear_pointer(&decoded->statistics, statistics_free);
    g_string_free(decoded->out, TRUE);
    g_string_free(decoded->cell, TRUE);
    g_free(decoded);
}

static bool flush_from(Decoded *decoded, size_t size, GError **error)
{
    GString *out = decoded->out;
    if (out->len < size)
        return true;
    bool written = fwrite(out->str, 1, out->len, decoded->setup.out) == out->len && !fflush(decoded->setup.out);
    g_string_truncate(out, 0);
    return written || fail(error, "cannot write the output: %s", translate_errno(errno));
}

static void append_names(GString *out, const Parameter *parameter)
{
    csv_append_report_cell(out, parameter->packet->name);
    csv_append_report_cell(g_string_append_c(out, ','), parameter->name);
    g_string_append_c(out, ',');
}

static void heading_clear(void *heading)
{
    g_string_free(((Heading *)heading)->names, TRUE);
}

static const Heading *headings_of(Decoded *decoded, const Packet *packet)
{
    GArray **headings = &decoded->headings[packet->index];
    if (!*headings) {
        *headings = g_array_sized_new(FALSE, FALSE, sizeof(Heading), packet->parameter_count);
        g_array_set_clear_func(*headings, heading_clear);
        for (size_t i = 0; i < packet->parameter_count; i++) {
            const Parameter *parameter = &packet->parameters[i];
            const Limit *limit = limits_of_parameter(decoded->setup.limits, decoded->setup.set, parameter);
            Heading heading = {.names = g_string_new(",")};
            heading.is_number = quick_decoder_init(&heading.decoder, parameter, limit) &&
                                conversion_kind(parameter->conversion) != CONVERSION_ENUM;
            append_names(heading.names, parameter);
            g_array_append_val(*headings, heading);
        }
    }
    return (const Heading *)(*headings)->data;
}

static void append_value(Decoded *decoded, Value value)
{
    if (value.kind != VALUE_TEXT) {
        value_append(decoded->out, value);
        return;
    }
    value_append(g_string_truncate(decoded->cell, 0), value);
    csv_append_report_cell(decoded->out, decoded->cell->str);
}

/* Writes a row's first three cells, and returns where they end, with room for two numbers after that. Most rows are
 * numbers alone, for which GString's own calls would cost more than all the rest. */
static char *start_row(GString *out, const Digits *index, const Heading *heading)
{
    size_t used = out->len, size = heading->names->len + 4 * (size_t)VALUE_NUMBER_SIZE;
    if (used + size >= out->allocated_len)
        g_string_truncate(g_string_set_size(out, used + size), used);
    memcpy(out->str + used, index->text, sizeof index->text);
    return mempcpy(out->str + used + index->length, heading->names->str, heading->names->len);
}

static inline void end_row(Decoded *decoded, const Limit *limit, const Value *value)
{
    if (decoded->setup.limits)
        g_string_append(g_string_append_c(decoded->out, ','),
                        limit ? LIMIT_STATE_NAMES[limit_check(limit, *value)] : "");
    g_string_append_c(decoded->out, '\n');
}

static void append_number_row(Decoded *decoded, const Digits *index, const Heading *heading, uint64_t bits)
{
    const QuickDecoder *decoder = &heading->decoder;
    const Field *field = &decoder->parameter->field;
    char *first = start_row(decoded->out, index, heading);
    Value value =
        field_is_integer(field) ? value_integer(quick_decoder_integer(decoder, bits)) : field_value(field, bits);
    size_t length =
        field_is_integer(field) ? value_format_integer(value.integer, first) : value_format_number(value, first);
    char *second = first + length + 1;
    second[-1] = ',';
    if (decoder->curve) {
        value = conversion_apply(decoder->curve, value, NULL);
        length = value_format_number(value, second);
    } else {
        memcpy(second, first, length);
    }
    decoded->out->len = second + length - decoded->out->str;
    end_row(decoded, decoder->limit, &value);
}

static bool append_rows(Decoded *decoded, const Digits *index, const Heading *heading, Bytes data, GError **error)
{
    const Parameter *parameter = heading->decoder.parameter;
    GString *out = decoded->out;
    for (size_t nth = 0, count = parameter_count(parameter, data); nth < count; nth++) {
        Reading reading = parameter_read(parameter, data, nth);
        if (reading.fault)
            return fail(error, "%s.%s in packet %s: %s", parameter->packet->name, parameter->name, index->text,
                        reading.fault);
        const char *end = start_row(out, index, heading);
        out->len = end - out->str;
        append_value(decoded, reading.raw);
        g_string_append_c(out, ',');
        if (reading.label)
            csv_append_report_cell(out, reading.label);
        else
            append_value(decoded, reading.value);
        end_row(decoded, heading->decoder.limit, &reading.value);
    }
    return true;
}

bool decoded_add(Decoded *decoded, uint64_t index, const Packet *packet, Bytes data, GError **error)
{
    if (decoded->statistics)
        return statistics_add(decoded->statistics, packet, data, error);
    const Heading *headings = headings_of(decoded, packet);
    Digits digits;
    digits.length = value_format_integer(index, digits.text);
    for (const Heading *heading = headings; heading < headings + packet->parameter_count; heading++) {
        uint64_t bits;
        if (heading->is_number && quick_decoder_read(&heading->decoder, data, &bits))
            append_number_row(decoded, &digits, heading, bits);
        else if (!append_rows(decoded, &digits, heading, data, error))
            return false;
    }
    return flush_from(decoded, FLUSH_SIZE, error);
}

static void append_statistics(Decoded *decoded, const Parameter *parameter)
{
    ParameterStatistics statistics = statistics_of(decoded->statistics, parameter);
    const Value cells[] = {value_integer(statistics.count), statistics.least, statistics.greatest, statistics.mean,
                           value_integer(statistics.outside)};
    append_names(decoded->out, parameter);
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        append_value(decoded, cells[i]);
        g_string_append_c(decoded->out, i + 1 < G_N_ELEMENTS(cells) ? ',' : '\n');
    }
}

bool decoded_finish(Decoded *decoded, GError **error)
{
    const Telemetry *telemetry = decoded->setup.telemetry;
    for (size_t i = 0; decoded->statistics && i < telemetry->packet_count; i++)
        for (size_t nth = 0; nth < telemetry->packets[i]->parameter_count; nth++)
            append_statistics(decoded, &telemetry->packets[i]->parameters[nth]);
    return flush_from(decoded, 0, error);
}
