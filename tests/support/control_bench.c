#include "support/control_bench.h"

#include "link/clock.h"
#include "support/made_up_event.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <unistd.h>

static void write_down(void *context, int satellite, const Order *order)
{
    const char *subject = order->kind == ORDER_ANSWER ? CHOICE_NAMES[order->choice] : order->subject;
    g_string_append_printf(context, "%s %d %d %s %s %s\n", ORDER_NAMES[order->kind], satellite, (int)order->question,
                           subject ?: "-", order->user ?: "-", order->reason.causes ? words_of(order->reason) : "-");
}

static const Telemetry *load_telemetry(Input *input)
{
    g_autoptr(GString) text = g_string_new("packet,packet_id,parameter,bit_offset,bit_length,type\n"
                                           "POWER,1,volts,0,8,uint\nPOWER,1,amps,8,8,uint\n");
    for (int i = 0; i < 100; i++)
        g_string_append_printf(text, "MANY,2,p%d,%d,8,uint\n", i, 8 * i);
    input_supply(input, "telemetry.csv", (Bytes){(const uint8_t *)text->str, text->len});
    return telemetry_for(telemetry_load(input, NOWHERE, "telemetry.csv", NULL, NULL), NULL);
}

ControlBench *control_bench_new(void)
{
    signal(SIGPIPE, SIG_IGN);
    clock_start(0);
    ControlBench *bench = g_new0(ControlBench, 1);
    bench->input = input_new();
    const Telemetry *telemetry = load_telemetry(bench->input);
    bench->links[0].name = "umbilical";
    bench->links[1].name = "radio";
    bench->satellites[0] =
        (Satellite){.index = 0, .id = "A", .telemetry = telemetry, .links = bench->links, .link_count = 2};
    bench->satellites[1] = (Satellite){.index = 1, .id = "B", .telemetry = telemetry};
    bench->campaign = (Campaign){.satellites = bench->satellites, .satellite_count = 2};
    bench->base = event_base_new();
    bench->live_state = live_state_new(&bench->campaign, "title");
    bench->orders = g_string_new(NULL);
    bench->control =
        control_new(&(ControlSetup){&bench->campaign, bench->live_state, bench->base, write_down, bench->orders});
    return bench;
}

void control_bench_free(ControlBench *bench)
{
    control_free(bench->control);
    live_state_free(bench->live_state);
    event_base_free(bench->base);
    input_free(bench->input);
    g_string_free(bench->orders, TRUE);
    g_free(bench);
}

void control_bench_ask(ControlBench *bench)
{
    live_state_apply(bench->live_state, &(Event){.kind = EVENT_QUESTION,
                                                 .question = {7, QUESTION_HAZARDOUS, .text = stated("Fire?"),
                                                              .choices = OFFER(YES) | OFFER(NO)}});
}

void control_bench_turn(const ControlBench *bench)
{
    for (int i = 0; i < 4; i++)
        event_base_loop(bench->base, EVLOOP_NONBLOCK);
}

int control_bench_browse(const Web *web)
{
    g_autofree char *url = web_address(web, false);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(g_ascii_strtoull(strrchr(url, ':') + 1, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    /* Closing resets the connection, so that used ports do not pile up. */
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    /* libFuzzer's timer may interrupt it. */
    if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) < 0)
        g_error("cannot reach the web console: %s", g_strerror(errno));
    evutil_make_socket_nonblocking(fd);
    return fd;
}
