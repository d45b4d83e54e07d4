/* Stands in for libFuzzer: gives a target each file on the command line. */
#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

int main(int argc, char **argv)
{
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        g_autofree char *data = NULL;
        size_t size;
        if (!g_file_get_contents(argv[i], &data, &size, NULL))
            g_error("cannot read %s", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    return argc > 1 ? 0 : 1;
}
