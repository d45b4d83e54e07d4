#include "report/decoded.h"
#include "dictionary/tally.h"
#include "input/csv_out.h"

#include <errno.h>
#include <string.h>

enum { FLUSH_SIZE = 64 << 10 };

/* What is the same in each row of a parameter. */
typedef struct {
    GString *names; /* ",packet,parameter," */
    const Limit *limit;
} Heading;

struct Decoded {
    DecodedSetup setup;
    Tally *tally;      /* for statistics */
    GArray **headings; /* otherwise: by packet, once one has come */
    GString *out, *cell;
};

Decoded *decoded_new(DecodedSetup setup)
{
    Decoded *decoded = g_new(Decoded, 1);
    *decoded = (Decoded){.setup = setup,
                         .tally = setup.statistics ? tally_new(setup.telemetry, setup.limits, setup.set) : NULL,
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
    g_clear_pointer(&decoded->tally, tally_free);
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
    return written || fail(error, "cannot write the output: %s", g_strerror(errno));
}

static void append_names(GString *out, const Parameter *parameter)
{
    csv_append_cell(out, parameter->packet->name, ',');
    csv_append_cell(g_string_append_c(out, ','), parameter->name, ',');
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
            Heading heading = {g_string_new(","),
                               limits_of_parameter(decoded->setup.limits, decoded->setup.set, parameter)};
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
    csv_append_cell(decoded->out, decoded->cell->str, ',');
}

/* Where `size` more bytes can be written. Most rows are numbers alone, for which GString's own calls cost too much. */
static char *room_for(GString *out, size_t size)
{
    size_t used = out->len;
    if (used + size >= out->allocated_len)
        g_string_truncate(g_string_set_size(out, used + size), used);
    return out->str + used;
}

static void append_row(Decoded *decoded, Bytes index, const Heading *heading, const Reading *reading, bool converted)
{
    GString *out = decoded->out;
    char *at = room_for(out, heading->names->len + 3 * (size_t)VALUE_NUMBER_SIZE);
    memcpy(at, index.data, VALUE_NUMBER_SIZE);
    at = mempcpy(at + index.size, heading->names->str, heading->names->len);
    if (value_is_number(reading->raw) && !reading->label) {
        char raw[VALUE_NUMBER_SIZE];
        size_t length = value_format_number(reading->raw, raw);
        memcpy(at, raw, sizeof raw);
        at[length] = ',';
        at += length + 1;
        memcpy(at, raw, sizeof raw);
        out->len = at - out->str + (converted ? value_format_number(reading->value, at) : length);
    } else {
        out->len = at - out->str;
        append_value(decoded, reading->raw);
        g_string_append_c(out, ',');
        if (reading->label)
            csv_append_cell(out, reading->label, ',');
        else
            append_value(decoded, reading->value);
    }
    if (decoded->setup.limits)
        g_string_append_c(out, ',');
    if (heading->limit)
        g_string_append(out, LIMIT_STATE_NAMES[limit_check(heading->limit, reading->value)]);
    g_string_append_c(out, '\n');
}

bool decoded_add(Decoded *decoded, uint64_t index, const Packet *packet, Bytes data, GError **error)
{
    if (decoded->tally)
        return tally_add(decoded->tally, packet, data, error);
    const Heading *headings = headings_of(decoded, packet);
    char digits[VALUE_NUMBER_SIZE];
    Bytes index_text = {(uint8_t *)digits, value_format_number(value_integer(index), digits)};
    for (size_t i = 0; i < packet->parameter_count; i++) {
        const Parameter *parameter = &packet->parameters[i];
        for (size_t nth = 0; !nth || parameter->placement; nth++) {
            Reading reading = parameter_read(parameter, data, nth);
            if (reading.raw.kind == VALUE_NONE)
                break;
            if (reading.fault)
                return fail(error, "%s.%s in packet %s: %s", packet->name, parameter->name, digits, reading.fault);
            append_row(decoded, index_text, &headings[i], &reading, parameter->conversion);
        }
    }
    return flush_from(decoded, FLUSH_SIZE, error);
}

static void append_statistics(Decoded *decoded, const Parameter *parameter)
{
    Statistics statistics = tally_statistics(decoded->tally, parameter);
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
    for (size_t i = 0; decoded->tally && i < telemetry->packet_count; i++)
        for (size_t nth = 0; nth < telemetry->packets[i]->parameter_count; nth++)
            append_statistics(decoded, &telemetry->packets[i]->parameters[nth]);
    return flush_from(decoded, 0, error);
}
