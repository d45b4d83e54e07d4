/* The input is what a browser sends to a web console of the target's own. ACT and WATCH stand for its tokens. */
#include "console/web.h"
#include "support/control_bench.h"

#include <arpa/inet.h>
#include <event2/event.h>
#include <unistd.h>

static ControlBench *bench;
static Web *web;

/* Returns the number of replacements. */
static guint put_token(GString *text, const char *word, bool acting)
{
    g_autofree char *address = web_address(web, acting);
    return g_string_replace(text, word, strchr(address, '#') + 1, 0);
}

static int connect_to_web(void)
{
    g_autofree char *url = web_address(web, false);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(g_ascii_strtoull(strrchr(url, ':') + 1, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    /* Closing resets the connection, so that used ports do not pile up. */
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        g_error("cannot reach the web console");
    return fd;
}

static void turn(void)
{
    for (int i = 0; i < 4; i++)
        event_base_loop(bench->base, EVLOOP_NONBLOCK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!bench) {
        bench = control_bench_new();
        web = web_new(NULL, NULL);
        web_start(web, bench->control, bench->base);
    }
    control_bench_ask(bench);
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    bool may_act = put_token(text, "ACT", true);
    put_token(text, "WATCH", false);
    int fd = connect_to_web();
    send(fd, text->str, text->len, MSG_DONTWAIT);
    turn();
    control_publish(bench->control);
    close(fd);
    turn();
    g_assert(may_act || !strstr(bench->orders->str, "(web, "));
    g_string_truncate(bench->orders, 0);
    return 0;
}
