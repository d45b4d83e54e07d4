/* The reader of typed times. */
#include "past/typed_time.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Nanos START = 1800000000 * NANOS_PER_SECOND;
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(GError) error = NULL;
    Nanos time = -1;
    TimeContext context = {zone, START, START + 100000 * NANOS_PER_SECOND, size % 2 ? START : 0, size % 3};
    bool read = typed_time(text ? text : "", &context, &time, &error);
    g_assert(read ? !error && time >= 0 && time <= NANOS_NEVER : error != NULL);
    return 0;
}
