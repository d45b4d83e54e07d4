#include "campaign/campaign.h"
#include "support/from_text.h"
#include "support/suite.h"

#define DEFAULTS \
    "plugins: [" BUILD_DIR "/" SATRUN_PLUGIN_DIR "/frame500.so]\n" \
    "defaults:\n" \
    "  commands: c.csv\n" \
    "  telemetry: t.csv\n" \
    "  links:\n" \
    "    main: {adapter: frame500, command: 'tcp://127.0.0.$n:7001', telemetry: 'udp://127.0.0.1:7002',\n" \
    "           options: {satellite: $n}}\n" \
    "satellites:\n"

static void supply(Input *input, const char *path, const char *text)
{
    input_supply(input, path, (Bytes){(const uint8_t *)text, strlen(text)});
}

static const Campaign *load(Input *input, const char *text, const CampaignOptions *options)
{
    supply(input, "d/y", text);
    supply(input, "d/c.csv", "command,command_id\nNOOP,1\n");
    supply(input, "d/t.csv", "packet,packet_id,parameter,bit_offset,bit_length,type\nP,1,v,0,8,uint\n");
    supply(input, "d/C.csv", "satellite,command,command_id\n,NOOP,1\nC,NOOP,3\n");
    const Campaign *campaign = campaign_load(input, "d/y", options);
    if (campaign)
        host_verify(campaign->host);
    return campaign;
}

static void a_roster_takes_a_line_for_each_satellite(void)
{
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = load(
        input,
        DEFAULTS "- {id: A, vars: {n: 1}}\n"
                 "- {id: B, vars: {n: 2}, links: {rf: {adapter: frame500, telemetry: 'udp://[0::1]:9',\n"
                 "                                     options: {satellite: 2}}, main: {lag_s: 0.5}}}\n"
                 "- {id: C, commands: '${id}.csv', links: {main: null, rf: {adapter: frame500,\n"
                 "                                         command: 'TCP://LocalHost:9', options: {satellite: 3}}}}\n",
        NULL);
    ASSERT_TEXT(messages_of(input), "");
    CU_ASSERT_EQUAL_FATAL(campaign->satellite_count, 3);
    const Satellite *a = campaign->satellites, *b = campaign_find(campaign, "B"), *c = &campaign->satellites[2];
    CU_ASSERT(a->commands == b->commands && a->telemetry == c->telemetry && !a->limits);
    CU_ASSERT(a->links->lag == 2 * NANOS_PER_SECOND && a->links->stale_after == 10 * NANOS_PER_SECOND);
    CU_ASSERT(b->index == 1 && b->links->lag == 500 * NANOS_PER_MILLI && satellite_find_link(b, "rf") == 1);
    ASSERT_TEXT(b->links[0].command.text, "tcp://127.0.0.2:7001");
    ASSERT_TEXT(b->links[1].telemetry.text, "udp://[::1]:9");
    CU_ASSERT(c->link_count == 1 && c->links->telemetry.transport == TRANSPORT_NONE && c->commands->items[0]->id == 3);
    ASSERT_TEXT(c->links->command.text, "tcp://127.0.0.1:9");
}

static void only_picks_satellites_but_checks_all_addresses(void)
{
    g_autoptr(Input) input = input_new();
    CampaignOptions options = {.only = (char *[]){"B", "b", NULL}};
    const Campaign *campaign =
        load(input, DEFAULTS "- {id: A, vars: {n: 1}, commands: absent}\n- {id: B, vars: {n: 1}}\n", &options);
    CU_ASSERT(campaign->satellite_count == 1 && campaign->satellites->index == 0);
    ASSERT_TEXT(campaign->satellites->id, "B");
    ASSERT_CONTAINS(messages_of(input), "d/y: --only 'b': the campaign has no such satellite; did you mean 'B'?");
    ASSERT_CONTAINS(messages_of(input), "d/y:10: ");
    CU_ASSERT_PTR_NULL(strstr(messages_of(input), "absent"));
}

static void faults_point_at_the_satellites_line(void)
{
    static const char *const CASES[][2] = {
        {"{id: A}", "d/y:10: id 'A': another satellite has that id"},
        {"{id: 'B|C'}", "d/y:10: id 'B|C'"},
        {"{vars: {n: 2}}", "d/y:10: id: a value is needed"},
        {"B", "d/y:10: satellites 'B': a mapping"},
        {"{id: B, limit: x}", "d/y:10: unknown key 'limit'; did you mean 'limits'?"},
        {"{id: B, serial: $sn}", "d/y:10: serial '$sn': its $ names none"},
        {"{id: B, limits: x}", "d/y:10: cannot read 'd/x'"},
        {"{id: B, commands: [x]}", "d/y:10: commands: a single value is needed, not a list"},
        {"{id: B, vars: {n: 010}}", "d/y:10: command 'tcp://127.0.0.010:7001': '127.0.0.010' is no host name"},
        {"{id: B, links: {main: null}}", "d/y:10: links: satellite 'B' needs from 1 to 32"},
        {"{id: B, links: {rf: {adapter: frame500}}}", "d/y:10: link 'rf': needs a command address"},
        {"{id: B, links: {main: {stale_after_s: 0}}}", "d/y:10: stale_after_s '0'"},
        {"{id: B, links: {main: {from: front-end}}}", "d/y:10: from 'front-end': write the IP address"},
        {"{id: B, links: {main: {from: '127.0.0.2:9'}}}", "without a port"},
        {"{id: B, links: {main: {from: 0.0.0.0}}}", "write the IP address"},
        {"{id: B, links: {main: {from: '::1', telemetry: 'tcp://127.0.0.1:9'}}}",
         "is for a link with udp:// telemetry"},
        {"{id: B, links: {main: {command: '127.0.0.1:1'}}}", "write tcp://HOST:PORT"},
        {"{id: B, links: {main: {command: 'tcp://127.0.0.1:65536'}}}", "the port is not"},
        {"{id: B, links: {main: {command: 'tcp-listen://0.0.0.0:9'}}}",
         "d/y:10: command 'tcp-listen://0.0.0.0:9': any host"},
        {"{id: B, links: {main: {command: 'tcp-listen://[::1]:9', from: '::1'}, rf: {adapter: frame500, command: "
         "'tcp-listen://[::1]:9'}}}",
         "with another 'from'"},
        {"{id: B, links: {main: {command: 'serial://ttyS0?baud=9600'}}}", "whole path"},
        {"{id: B, links: {main: {command: 'serial:///p'}}}", "d/y:10: command 'serial:///p': needs the line's speed"},
        {"{id: B, links: {main: {command: 'serial:///p?baud'}}}", "baud is not a number"},
        {"{id: B, links: {main: {command: 'serial:///p?baud=300&baud=600'}}}", "baud is given twice"},
        {"{id: B, links: {main: {command: 'serial:///p?baud=300&bits=7'}}}", "'bits' is not baud"},
        {"{id: B, links: {main: {command: 'serial:///p?baud=300&parity=e'}}}", "not one of none, even, odd"},
        {"{id: B, links: {main: {command: 'serial:///p?baud=300', telemetry: 'serial:///./p?baud=600'}}}",
         "d/y:10: link 'main': serial:///p is also written with another baud"},
        {"{id: B, links: {main: {telemetry: 'udp://0.0.0.0:7002'}}}", "overlaps 'udp://127.0.0.1:7002' on line 9"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Input) input = input_new();
        g_autofree char *text = g_strconcat(DEFAULTS "- {id: A, vars: {n: 1}}\n- ", CASES[i][0], NULL);
        load(input, text, NULL);
        ASSERT_CONTAINS(messages_of(input), CASES[i][1]);
    }
}

static void hold_has_a_default_and_is_more_than_zero(void)
{
#define WITH(line) DEFAULTS "- {id: A, vars: {n: 1}}\n" line
    g_autoptr(Input) absent = input_new(), given = input_new(), zero = input_new();
    CU_ASSERT_EQUAL(load(absent, WITH(""), NULL)->hold, 300 * NANOS_PER_SECOND);
    CU_ASSERT_EQUAL(load(given, WITH("hold_s: 1.5"), NULL)->hold, 1500 * NANOS_PER_MILLI);
    load(zero, WITH("hold_s: 0"), NULL);
    ASSERT_CONTAINS(messages_of(zero), "d/y:10: hold_s '0': must be more than 0");
}

static void assert_refused(const char *start, const char *item, int count, const char *end, const char *wanted)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(GString) text = g_string_new(start);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, item, i);
    load(input, g_string_append(text, end)->str, NULL);
    ASSERT_CONTAINS(messages_of(input), wanted);
}

static void stated_limits_hold(void)
{
    assert_refused("satellites: [", "{id: S%d},", 10001, "]", "a list of 1 to 10000");
    assert_refused("satellites: [{id: A, links: {", "l%d: null,", 33, "m: {}}}]", "needs from 1 to 32");
    assert_refused("satellites: [{id: ABCDEFGH, limits: ", "$id-%d", 500, "}]", "more than 4096 bytes");
    g_autoptr(GString) wide = g_string_new("defaults: {x: [");
    for (int i = 0; i < 3000; i++)
        g_string_append(wide, "1,");
    assert_refused(g_string_append(wide, "]}\nsatellites: [")->str, "{id: S%d},", 700, "]", "defaults spelt out");
}

SUITE(TEST(a_roster_takes_a_line_for_each_satellite), TEST(only_picks_satellites_but_checks_all_addresses),
      TEST(faults_point_at_the_satellites_line), TEST(hold_has_a_default_and_is_more_than_zero),
      TEST(stated_limits_hold))
