#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "modbus";
const char *const FUZZ_VARIANTS[] = {"framing: tcp", "framing: rtu", "{framing: rtu, resync: false}", NULL};
