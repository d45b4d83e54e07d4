/* An input is telemetry.csv, limits.csv and a packet, with a form feed between them. */
#include "decode/statistics.h"
#include "judge/limit_watch.h"

#include <string.h>

static Bytes take_part(Bytes *rest)
{
    const uint8_t *end = rest->size ? memchr(rest->data, '\f', rest->size) : NULL;
    Bytes part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t used = part.size + (end != NULL);
    *rest = (Bytes){rest->data + used, rest->size - used};
    return part;
}

static void ignore(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const Event *event)
{
}

/* The quick decoder must agree with the exact one. */
static void check_parameter(const Parameter *parameter, const Limit *limit, Bytes data, ParameterStatistics got,
                            size_t packets)
{
    size_t count = parameter_count(parameter, data), outside = 0;
    for (size_t nth = 0; nth < count; nth++) {
        Value value = parameter_read(parameter, data, nth).value;
        g_assert(value.kind != VALUE_NONE);
        outside += limit && limit_check(limit, value) != LIMIT_OK;
    }
    g_assert(got.count == count * packets && got.outside == outside * packets);
    Value value = parameter_read_last(parameter, data).value, raw, least, greatest;
    g_free(parameter_describe_value(parameter, value));
    conversion_invert(parameter->conversion, &parameter->field, value, &raw, NULL);
    conversion_range(parameter->conversion, &parameter->field, &least, &greatest);
}

static void use(const Telemetry *telemetry, const Limits *limits, Bytes data)
{
    g_autoptr(Statistics) statistics = statistics_new(telemetry, limits, LIMITS_DEFAULT_SET);
    g_autoptr(LimitWatch) watch = limit_watch_new(telemetry, limits, (EventSink){ignore, NULL}, 0, NULL, 1);
    for (size_t i = 0; i < telemetry->packet_count; i++) {
        const Packet *packet = telemetry->packets[i];
        if (packet->size > 1 << 16)
            continue;
        g_autofree uint8_t *blank = g_malloc0(packet->size);
        packet_write_match(packet, blank, packet->size);
        telemetry_identify_on(telemetry, NULL, packet->id, data);
        limit_watch_packet(watch, packet, data, 0, 0);
        const size_t packets = data.size % 2 ? 1 : 130; /* enough for a whole batch after the first */
        for (size_t n = 0; n < packets; n++)
            statistics_add(statistics, packet, data, NULL);
        for (const Parameter *each = packet->parameters; each < packet->parameters + packet->parameter_count; each++)
            check_parameter(each, limits_of_parameter(limits, LIMITS_DEFAULT_SET, each), data,
                            statistics_of(statistics, each), packets);
    }
    size_t set;
    if (limits_find_set(limits, "hot", &set))
        limit_watch_choose_set(watch, set, 1);
    limit_watch_flush(watch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Input) input = input_new();
    Bytes rest = {data, size};
    input_supply(input, "telemetry.csv", take_part(&rest));
    input_supply(input, "limits.csv", take_part(&rest));
    rest.size = MIN(rest.size, 64);
    TelemetryFile *telemetry_file = telemetry_load(input, NOWHERE, "telemetry.csv", NULL, NULL);
    LimitsFile *limits_file = limits_load(input, NOWHERE, "limits.csv", NULL);
    for (const char *const *id = (const char *[]){"A", "B", NULL}; *id; id++) {
        const Telemetry *telemetry = telemetry_for(telemetry_file, *id);
        const Limits *limits = limits_for(limits_file, *id, telemetry);
        if (!input_fault_count(input))
            use(telemetry, limits, rest);
    }
    return 0;
}
