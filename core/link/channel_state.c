/* What the other parts of a channel all use. */
#include "link/channel_private.h"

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

void channel_capture(Channel *channel, CaptureItem item)
{
    if (channel->capture)
        capture_write(channel->capture, &item);
}
