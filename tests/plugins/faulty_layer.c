/* The layer `faulty`, which changes no byte. It behaves well unless its option `fault` says otherwise; see faults.h. */
#include "faults.h"

#include <satrun/layer.h>
#include <satrun/options.h>

static SatrunStatus layer_open(const SatrunHost *host, const SatrunLayerSetup *setup, SatrunLayerTraits *traits,
                               void **self)
{
    static const char *const keys[] = {"fault", NULL};
    const SatrunOption *order = satrun_option(setup->options, "fault");
    Fault fault;
    if (satrun_check_keys(host, setup->options, keys) || fault_set(&fault, host, order, order ? order->text : ""))
        return SATRUN_FAILED;
    traits->flags = SATRUN_LAYER_NEEDS_DATAGRAMS;
    *self = memcpy(malloc(sizeof fault), &fault, sizeof fault);
    return SATRUN_OK;
}

static SatrunStatus layer_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    const Fault *fault = self;
    for (int copies = 1 + fault_is(fault, "repeat", "receive"); copies; copies--)
        fault->host->pass(fault->host, input->bytes, input->time + fault_is(fault, "lie", "receive"));
    *consumed = input->bytes.size;
    return fault_inject(fault, "receive");
}

static SatrunStatus layer_wrap(void *self, SatrunOutput *output)
{
    const Fault *fault = self;
    if (fault_is(fault, "pass", "wrap"))
        fault->host->pass(fault->host, output->bytes, 0);
    if (!fault_is(fault, "nothing", "wrap"))
        fault->host->emit(fault->host, output->bytes.data, output->bytes.size);
    return fault_inject(fault, "wrap");
}

static const SatrunLayer layer = {.struct_size = sizeof layer,
                                  .about = {.name = "faulty"},
                                  .open = layer_open,
                                  .close = free,
                                  .receive = layer_receive,
                                  .wrap = layer_wrap};

static const SatrunLayer *const layers[] = {&layer, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "faulty_layer", .version = "0.9", .layers = layers};

SATRUN_EXPORT(plugin)
