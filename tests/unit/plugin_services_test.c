#include "plugin/log.h"
#include "plugin/secrets.h"
#include "support/adapter_bench.h"
#include "support/suite.h"

#define START (100 * NANOS_PER_SECOND)
#define TCP "tcp://127.0.0.1:1"

/* An adapter with a link for each of `options`, all on one address. */
typedef struct {
    Input *input;
    Adapter *adapter;
    PluginUse *use;
    unsigned reconnections, repeats, refusals;
} Ground;

static void on_reconnect(void *context, G_GNUC_UNUSED uint32_t channel)
{
    ((Ground *)context)->reconnections++;
}

static bool on_repeat(void *context, const CommandRepeat *repeat)
{
    Ground *ground = context;
    ++*(repeat->refused ? &ground->refusals : &ground->repeats);
    return !repeat->refused;
}

static void ground_open(Ground *ground, const char *adapter, const char *address, const char *options)
{
    *ground = (Ground){.input = input_new()};
    Host *host = host_new(ground->input);
    host_load_on_demand(host);
    const Node *list = adapter_bench_yaml(ground->input, options);
    for (size_t i = 0; i < list->count; i++) {
        AdapterSetup setup = {.options = list->items[i], .command_address = address};
        ground->use = host_use_adapter(host, NOWHERE, adapter, setup);
        if (!i)
            ground->adapter =
                adapter_open(ground->use, SATRUN_GROUND,
                             &(AdapterEvents){.repeat = on_repeat, .reconnect = on_reconnect}, ground, NULL);
        CU_ASSERT_FATAL(ground->adapter && adapter_add(ground->adapter, ground->use, 0, SATRUN_NO_CHANNEL, NULL));
    }
    CU_ASSERT(adapter_connected(ground->adapter, 0, true, START, NULL));
}

static void ground_clear(Ground *ground)
{
    adapter_free(ground->adapter);
    input_free(ground->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ground, ground_clear)

static Nanos at(int millis)
{
    return START + millis * NANOS_PER_MILLI;
}

static void encode(Ground *ground, uint32_t satellite, int millis)
{
    const SatrunMessage command = {.kind = SATRUN_COMMAND, .satellite = satellite, .id = 1, .time = at(millis)};
    CU_ASSERT(adapter_encode(ground->adapter, &command, &(Frames){0}, NULL));
}

static void command(Ground *ground, uint32_t satellite, int millis)
{
    encode(ground, satellite, millis);
    adapter_command_left(ground->adapter, satellite, at(millis));
}

static void pass_time(Ground *ground, int millis)
{
    while (adapter_next_tick(ground->adapter) <= at(millis))
        CU_ASSERT_FATAL(adapter_tick(ground->adapter, adapter_next_tick(ground->adapter), NULL));
}

/* Satellite 0's command leaves at 1 ms. Each of the last two is 0 for never. */
static unsigned reconnections(const char *address, int step_ends, int bytes_come, int other_command)
{
    g_auto(Ground) ground;
    ground_open(&ground, "frame500", address, "[satellite: 1, satellite: 2]");
    command(&ground, 0, 1);
    if (bytes_come)
        CU_ASSERT(adapter_receive(ground.adapter, 0, false, LITERAL("x"), at(bytes_come), NULL));
    if (other_command)
        command(&ground, 1, other_command);
    adapter_command_over(ground.adapter, 0, at(step_ends));
    pass_time(&ground, step_ends);
    return ground.reconnections;
}

static void only_a_silent_tcp_connection_is_replaced(void)
{
    CU_ASSERT_EQUAL(reconnections(TCP, 1000, 0, 0), 1);
    CU_ASSERT_EQUAL(reconnections(TCP, 1000, 0, 200), 1);
    CU_ASSERT_EQUAL(reconnections(TCP, 300, 0, 0), 0);
    CU_ASSERT_EQUAL(reconnections(TCP, 1000, 500, 0), 0);
    CU_ASSERT_EQUAL(reconnections(TCP, 1000, 0, 900), 0);
    CU_ASSERT_EQUAL(reconnections("tcp-listen://127.0.0.1:1", 1000, 0, 0), 0);
    CU_ASSERT_EQUAL(reconnections("serial:///dev/null", 1000, 0, 0), 0);
}

static void a_command_that_never_left_cannot_be_repeated(void)
{
    const char *const plugins[] = {TEST_PLUGIN("repeating"), TEST_PLUGIN("repeating_frozen")};
    const char *const options[] = {"[by: host]", "[by: send]"};
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++) {
        g_auto(Ground) ground;
        ground_open(&ground, plugins[i], TCP, options[i]);
        encode(&ground, 0, 1);
        pass_time(&ground, 1000);
        CU_ASSERT(ground.repeats == 0 && ground.refusals == 1);
    }
}

static void keep_line(void *lines, const PluginLine *line)
{
    g_string_append_printf(lines, "%s;", line->text);
}

static void each_command_has_one_end_before_the_next_is_encoded(void)
{
    g_auto(Ground) ground;
    g_autoptr(GString) lines = g_string_new(NULL);
    ground_open(&ground, TEST_PLUGIN("repeating"), TCP, "[by: host]");
    plugin_log_to(keep_line, lines);
    encode(&ground, 0, 1);
    command(&ground, 0, 2);
    command(&ground, 0, 3);
    CU_ASSERT(adapter_receive(ground.adapter, 0, false, LITERAL("R 3\n"), at(4), NULL));
    adapter_command_over(ground.adapter, 0, at(5));
    encode(&ground, 0, 6);
    plugin_log_to(NULL, NULL);
    ASSERT_TEXT(lines->str, "1 withdrawn;2 left;2 expired;3 left;3 finished;");
}

static void the_log_is_plain_and_bounded(void)
{
    g_auto(Ground) ground;
    g_autoptr(GString) lines = g_string_new(NULL);
    LogAllowance allowance = {0};
    ground_open(&ground, "ccsds", TCP, "[{}]");
    plugin_log_to(keep_line, lines);
    for (int i = 0; i < 1000; i++)
        plugin_log(ground.use, &allowance, false, "a\x1B[\n");
    plugin_log_to(NULL, NULL);
    CU_ASSERT(g_str_has_prefix(lines->str, "a [ ;"));
    ASSERT_TEXT(lines->str + 100 * strlen("a [ ;"), "too many lines; the next ones are left out;");
}

static void a_secret_stays_hidden_when_a_layer_changes_its_bytes(void)
{
    secrets_add(LITERAL("pa~s"));
    secrets_follow(LITERAL("1 pa~s"), LITERAL("<1 pa~s>"));
    secrets_follow(LITERAL("2 pa~s"), LITERAL("<2 pa}^s>"));
    secrets_follow(LITERAL("3 open"), LITERAL("<3 open>"));
    g_autofree char *shown = secrets_hide_text("<1 pa~s><2 pa}^s><3 open>");
    ASSERT_TEXT(shown, "<1 ****>*********<3 open>");
}

SUITE(TEST(only_a_silent_tcp_connection_is_replaced), TEST(a_command_that_never_left_cannot_be_repeated),
      TEST(each_command_has_one_end_before_the_next_is_encoded), TEST(the_log_is_plain_and_bounded),
      TEST(a_secret_stays_hidden_when_a_layer_changes_its_bytes))
