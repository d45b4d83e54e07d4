#include "import_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_files(&XTCE_FORMAT, "mission.xml", data, size);
}
