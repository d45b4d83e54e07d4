/* Known answers. Replace these with the test vectors of your own coding. */
#include <satrun/testing.h>

int main(void)
{
    static SatrunBench bench;
    const SatrunTransform *transform = satrun_plugin_entry(SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR)->transforms[0];
    void *self;
    SATRUN_EXPECT(transform->open(satrun_bench_start(&bench), "", &self) == SATRUN_OK);

    SATRUN_EXPECT(transform->apply(self, 1, (SatrunBytes){(const uint8_t *)"abcde", 5}) == SATRUN_OK);
    SATRUN_EXPECT(bench.output_size == 7 && memcmp(bench.output, "abcde\xC8\xF0", 7) == 0);
    SATRUN_EXPECT(transform->undo(self, 1, (SatrunBytes){(const uint8_t *)"abcdE\xC8\xF0", 7}) == SATRUN_FAILED);

    transform->close(self);
    return EXIT_SUCCESS;
}
