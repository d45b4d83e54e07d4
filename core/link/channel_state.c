/* What the other parts of a channel all use. */
#include "link/channel_private.h"

#include "plugin/secrets.h"

bool channel_is_up(const Channel *channel)
{
    return channel->up && !channel->failure;
}

void channel_break(Channel *channel, const char *why)
{
    if (channel->failure)
        return;
    channel->failure = why;
    event_active(channel->timer, EV_TIMEOUT, 0);
}

void channel_reconnect(Channel *channel)
{
    if (channel->stream && channel->up)
        channel_break(channel, N_("a plugin asked for a new connection"));
}

void channel_capture(Channel *channel, CaptureItem item)
{
    if (!channel->capture)
        return;
    g_autofree uint8_t *hidden = secrets_hide(item.data);
    item.data.data = hidden ? hidden : item.data.data;
    capture_write(channel->capture, &item);
}
