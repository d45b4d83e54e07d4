/* Each line of the input is a request, and then a message that a text console takes in. */
#include "support/control_bench.h"
#include "tui/view.h"

static void print_update(G_GNUC_UNUSED void *context, Update *update)
{
    g_assert(update_text(update));
}

static void show(json_t *view, const char *line)
{
    g_autoptr(json_t) message = json_loads(line, 0, NULL);
    view_merge(view, message);
    ViewTable table = view_table(view, 80);
    for (size_t i = 0; i < json_array_size(view_satellites(view)); i++)
        g_free(view_row(&table, json_array_get(view_satellites(view), i)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static ControlBench *bench;
    if (!bench)
        bench = control_bench_new();
    control_bench_ask(bench);
    Requester requester = {"user", IDENTITY_SYSTEM, control_subscribe(bench->control, print_update, NULL)};
    g_autoptr(json_t) view = json_object();
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_string_truncate(bench->orders, 0);
        g_autoptr(json_t) reply = control_request_text(bench->control, &requester, *line, strlen(*line));
        g_autofree char *printed = message_print(reply);
        g_assert(printed && !(json_object_get(reply, "error") && bench->orders->len));
        show(view, *line);
    }
    control_publish(bench->control);
    control_unsubscribe(requester.subscription);
    return 0;
}
