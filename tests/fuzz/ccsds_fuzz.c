#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "ccsds";
const char *const FUZZ_VARIANTS[] = {"{}", "{crc: true, telemetry_crc: true}", "{gap_free: true, keep_copies: true}",
                                     NULL};
