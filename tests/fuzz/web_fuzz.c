/* The input is what a browser sends to a web console of the target's own. ACT and WATCH stand for its tokens. */
#include "support/control_bench.h"

#include <sys/socket.h>
#include <unistd.h>

static ControlBench *bench;
static Web *web;

/* Returns the number of replacements. */
static guint put_token(GString *text, const char *word, bool acting)
{
    g_autofree char *address = web_address(web, acting);
    return g_string_replace(text, word, strchr(address, '#') + 1, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!bench) {
        bench = control_bench_new();
        web = web_new(NULL, NULL);
        web_start(web, bench->control, bench->base, NULL);
    }
    control_bench_ask(bench);
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    bool may_act = put_token(text, "ACT", true);
    put_token(text, "WATCH", false);
    int fd = control_bench_browse(web);
    send(fd, text->str, text->len, MSG_DONTWAIT);
    control_bench_turn(bench);
    control_publish(bench->control);
    close(fd);
    control_bench_turn(bench);
    g_assert(may_act || !strstr(bench->orders->str, "(web, "));
    g_string_truncate(bench->orders, 0);
    return 0;
}
