/* Known answers. Replace these frames with some from your front end's manual, or from a capture. */
#include <satrun/testing.h>

static const uint8_t COMMAND[] = {0x1A, 0xCF, 0x43, 0x00, 0x01, 0x00, 0x10, 0x00, 0x07, 0x00, 0x01, 0xAB, 0x10, 0xB8};
static const uint8_t TELEMETRY[] = {0x1A, 0xCF, 0x54, 0x00, 0x01, 0x00, 0x20, 0x00,
                                    0x01, 0x00, 0x02, 0x12, 0x34, 0xC9, 0xAB};

int main(void)
{
    static SatrunBench bench;
    const SatrunAdapter *adapter = satrun_plugin_entry(SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR)->adapters[0];
    void *self;
    SATRUN_EXPECT(adapter->open(satrun_bench_start(&bench), SATRUN_GROUND, &self) == SATRUN_OK);
    const SatrunSatellite satellite = {
        .struct_size = sizeof satellite, .options = &bench.no_options, .stale_after = SATRUN_SECOND};
    SatrunLinkTraits traits = {.struct_size = sizeof traits};
    SATRUN_EXPECT(adapter->add_satellite(self, &satellite, &traits) == SATRUN_OK);

    const uint8_t data[] = {0xAB};
    SatrunMessage command = {
        .struct_size = sizeof command, .kind = SATRUN_COMMAND, .id = 0x10, .sequence = 7, .data = {data, sizeof data}};
    SATRUN_EXPECT(adapter->encode(self, &command) == SATRUN_OK);
    SATRUN_EXPECT(bench.output_size == sizeof COMMAND && memcmp(bench.output, COMMAND, sizeof COMMAND) == 0);

    const SatrunInput input = {.struct_size = sizeof input, .bytes = {TELEMETRY, sizeof TELEMETRY}};
    size_t consumed = 0;
    SATRUN_EXPECT(adapter->receive(self, &input, &consumed) == SATRUN_OK && consumed == sizeof TELEMETRY);
    SATRUN_EXPECT(bench.message_count == 1 && bench.message.kind == SATRUN_TELEMETRY && bench.message.id == 0x20);
    SATRUN_EXPECT(bench.message.data.size == 2 && bench.message_data[0] == 0x12 && bench.message_data[1] == 0x34);

    adapter->close(self);
    return EXIT_SUCCESS;
}
