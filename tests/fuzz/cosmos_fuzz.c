#include "import_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_files(&COSMOS_FORMAT, "target.txt", data, size);
}
