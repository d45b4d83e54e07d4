/* Prints the layout of all that ABI 1.0 has. It is built on the frozen header and on today's, which must agree. */
#include <satrun/plugin.h>
#include <stdio.h>

/* clang-format off */
#define MEMBER(Type, member) {#Type "." #member, offsetof(Type, member), sizeof(((Type *)0)->member)}
#define FIXED(Type) {#Type, 0, sizeof(Type)}
#define CONSTANT(name) {#name, name, 0}

static const struct {
    const char *name;
    uint64_t value;
    size_t size;
} FACTS[] = {
    FIXED(SatrunBytes), MEMBER(SatrunBytes, data), MEMBER(SatrunBytes, size),
    FIXED(SatrunValue), MEMBER(SatrunValue, type), MEMBER(SatrunValue, integer), MEMBER(SatrunValue, number),
    MEMBER(SatrunValue, text),
    MEMBER(SatrunOption, struct_size), MEMBER(SatrunOption, kind), MEMBER(SatrunOption, key),
    MEMBER(SatrunOption, text), MEMBER(SatrunOption, first), MEMBER(SatrunOption, next),
    MEMBER(SatrunMessage, struct_size), MEMBER(SatrunMessage, kind), MEMBER(SatrunMessage, satellite),
    MEMBER(SatrunMessage, id), MEMBER(SatrunMessage, sequence), MEMBER(SatrunMessage, time),
    MEMBER(SatrunMessage, data), MEMBER(SatrunMessage, refusal), MEMBER(SatrunMessage, reason),
    MEMBER(SatrunHost, struct_size), MEMBER(SatrunHost, plugin_options), MEMBER(SatrunHost, folder),
    MEMBER(SatrunHost, plugin_folder), MEMBER(SatrunHost, explain), MEMBER(SatrunHost, emit),
    MEMBER(SatrunHost, deliver), MEMBER(SatrunHost, send), MEMBER(SatrunHost, set_ready), MEMBER(SatrunHost, lost),
    MEMBER(SatrunHost, count), MEMBER(SatrunHost, read_file),
    FIXED(SatrunAbout), MEMBER(SatrunAbout, name), MEMBER(SatrunAbout, summary), MEMBER(SatrunAbout, usage),
    MEMBER(SatrunAbout, example),
    MEMBER(SatrunSatellite, struct_size), MEMBER(SatrunSatellite, index), MEMBER(SatrunSatellite, options),
    MEMBER(SatrunSatellite, command_channel), MEMBER(SatrunSatellite, telemetry_channel),
    MEMBER(SatrunSatellite, stale_after),
    MEMBER(SatrunLinkTraits, struct_size), MEMBER(SatrunLinkTraits, flags), MEMBER(SatrunLinkTraits, max_id),
    MEMBER(SatrunLinkTraits, max_data), MEMBER(SatrunLinkTraits, header_bytes), MEMBER(SatrunLinkTraits, identity),
    MEMBER(SatrunLinkTraits, own_bytes), MEMBER(SatrunLinkTraits, least_data), MEMBER(SatrunLinkTraits, pad),
    MEMBER(SatrunInput, struct_size), MEMBER(SatrunInput, channel), MEMBER(SatrunInput, time),
    MEMBER(SatrunInput, bytes), MEMBER(SatrunInput, datagram),
    MEMBER(SatrunAdapter, struct_size), MEMBER(SatrunAdapter, flags), MEMBER(SatrunAdapter, about),
    MEMBER(SatrunAdapter, open), MEMBER(SatrunAdapter, close), MEMBER(SatrunAdapter, add_satellite),
    MEMBER(SatrunAdapter, receive), MEMBER(SatrunAdapter, encode), MEMBER(SatrunAdapter, connected),
    MEMBER(SatrunAdapter, tick),
    MEMBER(SatrunRuleSetup, struct_size), MEMBER(SatrunRuleSetup, setting), MEMBER(SatrunRuleSetup, inputs),
    MEMBER(SatrunRuleSetup, input_count), MEMBER(SatrunRuleSetup, arguments), MEMBER(SatrunRuleSetup, argument_count),
    MEMBER(SatrunRuleTraits, struct_size), MEMBER(SatrunRuleTraits, flags), MEMBER(SatrunRuleTraits, more_inputs),
    MEMBER(SatrunRuleTraits, more_input_count), MEMBER(SatrunRuleTraits, labels), MEMBER(SatrunRuleTraits, label_count),
    FIXED(SatrunReading), MEMBER(SatrunReading, value), MEMBER(SatrunReading, time), MEMBER(SatrunReading, fresh),
    MEMBER(SatrunReading, wrapped),
    MEMBER(SatrunSample, struct_size), MEMBER(SatrunSample, time), MEMBER(SatrunSample, readings),
    MEMBER(SatrunSample, reading_count), MEMBER(SatrunSample, arguments), MEMBER(SatrunSample, argument_count),
    MEMBER(SatrunRule, struct_size), MEMBER(SatrunRule, about), MEMBER(SatrunRule, example_inputs),
    MEMBER(SatrunRule, open), MEMBER(SatrunRule, close), MEMBER(SatrunRule, begin), MEMBER(SatrunRule, sample),
    MEMBER(SatrunRule, gap), MEMBER(SatrunRule, end), MEMBER(SatrunRule, describe),
    MEMBER(SatrunConversion, struct_size), MEMBER(SatrunConversion, about), MEMBER(SatrunConversion, open),
    MEMBER(SatrunConversion, close), MEMBER(SatrunConversion, convert), MEMBER(SatrunConversion, invert),
    MEMBER(SatrunTransform, struct_size), MEMBER(SatrunTransform, about), MEMBER(SatrunTransform, open),
    MEMBER(SatrunTransform, close), MEMBER(SatrunTransform, apply), MEMBER(SatrunTransform, undo),
    MEMBER(SatrunPlugin, struct_size), MEMBER(SatrunPlugin, abi_major), MEMBER(SatrunPlugin, abi_minor),
    MEMBER(SatrunPlugin, name), MEMBER(SatrunPlugin, version), MEMBER(SatrunPlugin, usage),
    MEMBER(SatrunPlugin, adapters), MEMBER(SatrunPlugin, rules), MEMBER(SatrunPlugin, conversions),
    MEMBER(SatrunPlugin, transforms), MEMBER(SatrunPlugin, check_options),
    CONSTANT(SATRUN_OK), CONSTANT(SATRUN_FAILED), CONSTANT(SATRUN_NO_VALUE), CONSTANT(SATRUN_INT),
    CONSTANT(SATRUN_UINT), CONSTANT(SATRUN_REAL), CONSTANT(SATRUN_TEXT), CONSTANT(SATRUN_BYTES), CONSTANT(SATRUN_LABEL),
    CONSTANT(SATRUN_SCALAR), CONSTANT(SATRUN_LIST), CONSTANT(SATRUN_MAPPING), CONSTANT(SATRUN_TELEMETRY),
    CONSTANT(SATRUN_COMMAND), CONSTANT(SATRUN_REPLY), CONSTANT(SATRUN_JUNK_BYTES), CONSTANT(SATRUN_STRAY_FRAMES),
    CONSTANT(SATRUN_LATE_COPIES), CONSTANT(SATRUN_INCOMPLETE), CONSTANT(SATRUN_GROUND), CONSTANT(SATRUN_FRONT_END),
    CONSTANT(SATRUN_RECORDING), CONSTANT(SATRUN_TELLS_APART), CONSTANT(SATRUN_REPLIES), CONSTANT(SATRUN_LOGS_IN),
    CONSTANT(SATRUN_NEEDS_DATAGRAMS), CONSTANT(SATRUN_HAS_FRONT_END), CONSTANT(SATRUN_UNDECIDED),
    CONSTANT(SATRUN_FALSE), CONSTANT(SATRUN_TRUE), CONSTANT(SATRUN_CANNOT_JUDGE), CONSTANT(SATRUN_NOT_A_NUMBER),
    CONSTANT(SATRUN_NEEDS_BASELINE), CONSTANT(SATRUN_DECIDES_AT_END), CONSTANT(SATRUN_ABI_MAJOR),
    CONSTANT(SATRUN_SECOND), CONSTANT(SATRUN_MAX_MESSAGE), CONSTANT(SATRUN_NO_CHANNEL),
    CONSTANT(SATRUN_PADS_TO_MULTIPLE),
};
/* clang-format on */

int main(void)
{
    for (size_t i = 0; i < sizeof FACTS / sizeof *FACTS; i++)
        printf("%s %llu %zu\n", FACTS[i].name, (unsigned long long)FACTS[i].value, FACTS[i].size);
    return 0;
}
