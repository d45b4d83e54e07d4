#include "plugin/secrets.h"

#include <string.h>

enum { MOST_FOLLOWED = 64 };

/* GBytes, the oldest first. */
static GQueue marked = G_QUEUE_INIT, followed = G_QUEUE_INIT;

void secrets_add(Bytes secret)
{
    g_autoptr(GBytes) wanted = g_bytes_new_static(secret.data, secret.size);
    if (!g_queue_find_custom(&marked, wanted, g_bytes_compare))
        g_queue_push_tail(&marked, g_bytes_new(secret.data, secret.size));
}

/* Looks in `bytes` and writes to the copy, so that secrets may overlap. Gives how many it found. */
static size_t hide_each(const GQueue *secrets, Bytes bytes, uint8_t **copy)
{
    size_t found = 0;
    for (const GList *item = secrets->head; item && bytes.size; item = item->next) {
        size_t size;
        const void *secret = g_bytes_get_data(item->data, &size);
        const uint8_t *end = bytes.data + bytes.size;
        for (const uint8_t *at = bytes.data; (at = memmem(at, end - at, secret, size)); at++, found++) {
            if (copy && !*copy)
                *copy = g_memdup2(bytes.data, bytes.size);
            if (copy)
                memset(*copy + (at - bytes.data), '*', size);
        }
    }
    return found;
}

static size_t hide_all(Bytes bytes, uint8_t **copy)
{
    return hide_each(&marked, bytes, copy) + hide_each(&followed, bytes, copy);
}

void secrets_follow(Bytes plain, Bytes wire)
{
    size_t before = hide_all(plain, NULL);
    if (!before || !wire.size || hide_all(wire, NULL) >= before)
        return;
    g_queue_push_tail(&followed, g_bytes_new(wire.data, wire.size));
    if (followed.length > MOST_FOLLOWED)
        g_bytes_unref(g_queue_pop_head(&followed));
}

uint8_t *secrets_hide(Bytes bytes)
{
    uint8_t *copy = NULL;
    hide_all(bytes, &copy);
    return copy;
}

char *secrets_hide_text(const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text);
    g_autofree uint8_t *hidden = secrets_hide((Bytes){(const uint8_t *)text, size});
    return g_utf8_make_valid(hidden ? (const char *)hidden : text, (gssize)size);
}
