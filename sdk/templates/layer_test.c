/* Known answers. Replace this frame with one from your front end's manual, or from a capture. */
#include <satrun/layer.h>
#include <satrun/testing.h>

static const uint8_t DATA[] = {0x12, 0x34};
static const uint8_t FRAME[] = {0xFA, 0xF3, 0x01, 0x00, 0x02, 0x12, 0x34, 0xA5, 0xB3};

int main(void)
{
    static SatrunBench bench;
    const SatrunLayer *layer = satrun_plugin_entry(SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR)->layers[0];
    const SatrunLayerSetup setup = {.struct_size = sizeof setup, .role = SATRUN_GROUND, .options = &bench.no_options};
    SatrunLayerTraits traits = {.struct_size = sizeof traits};
    void *self;
    SATRUN_EXPECT(layer->open(satrun_bench_start(&bench), &setup, &traits, &self) == SATRUN_OK);

    SatrunOutput output = {.struct_size = sizeof output, .frame_count = 1, .bytes = {DATA, sizeof DATA}};
    SATRUN_EXPECT(layer->wrap(self, &output) == SATRUN_OK);
    SATRUN_EXPECT(bench.output_size == sizeof FRAME && memcmp(bench.output, FRAME, sizeof FRAME) == 0);

    const SatrunInput input = {.struct_size = sizeof input, .bytes = {FRAME, sizeof FRAME}};
    size_t consumed = 0;
    SATRUN_EXPECT(layer->receive(self, &input, &consumed) == SATRUN_OK && consumed == sizeof FRAME);
    SATRUN_EXPECT(bench.message_count == 1 && bench.message.data.size == sizeof DATA);
    SATRUN_EXPECT(memcmp(bench.message_data, DATA, sizeof DATA) == 0);

    layer->close(self);
    return EXIT_SUCCESS;
}
