/* The transform @NAME@: appends a Fletcher-16 checksum to a command's data. */
#include <satrun/bytes.h>
#include <stdlib.h>

enum { SUM_SIZE = 2 };

typedef struct {
    const SatrunHost *host;
} Transform;

static SatrunStatus transform_open(const SatrunHost *host, const char *setting, void **self)
{
    if (setting[0])
        return satrun_fail(host, "it takes no setting");
    Transform *transform = malloc(sizeof *transform);
    if (!transform)
        return satrun_fail(host, "out of memory");
    transform->host = host;
    *self = transform;
    return SATRUN_OK;
}

static unsigned fletcher16(const uint8_t *data, size_t size)
{
    unsigned low = 0, high = 0;
    for (size_t i = 0; i < size; i++) {
        low = (low + data[i]) % 255;
        high = (high + low) % 255;
    }
    return high << 8 | low;
}

static SatrunStatus transform_apply(void *self, uint32_t command_id, SatrunBytes data)
{
    const SatrunHost *host = ((Transform *)self)->host;
    uint8_t sum[SUM_SIZE];
    (void)command_id;
    satrun_put_be(sum, SUM_SIZE, fletcher16(data.data, data.size));
    host->emit(host, data.data, data.size);
    host->emit(host, sum, SUM_SIZE);
    return SATRUN_OK;
}

static SatrunStatus transform_undo(void *self, uint32_t command_id, SatrunBytes data)
{
    const SatrunHost *host = ((Transform *)self)->host;
    size_t size = data.size - SUM_SIZE;
    (void)command_id;
    if (data.size < SUM_SIZE || satrun_get_be(data.data + size, SUM_SIZE) != fletcher16(data.data, size))
        return satrun_fail(host, "the checksum is wrong");
    host->emit(host, data.data, size);
    return SATRUN_OK;
}

static const SatrunTransform transform = {
    .struct_size = sizeof transform,
    .about = {.name = "@NAME@", .summary = "appends a Fletcher-16 checksum"},
    .open = transform_open,
    .close = free,
    .apply = transform_apply,
    .undo = transform_undo,
};

static const SatrunTransform *const transforms[] = {&transform, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "@NAME@", .version = "0.1.0", .transforms = transforms};

SATRUN_EXPORT(plugin)
