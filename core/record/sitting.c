#include "record/sitting.h"

#include <string.h>

const RecordedInput *sitting_input(const Sitting *sitting, const char *path)
{
    for (size_t i = 0; path && i < sitting->input_count; i++)
        if (g_str_equal(sitting->inputs[i].path, path))
            return &sitting->inputs[i];
    return NULL;
}

const char *sitting_encoding(const Sitting *sitting)
{
    static const char OPTION[] = "--encoding=";
    for (const char *const *option = sitting->options; option && *option; option++)
        if (g_str_has_prefix(*option, OPTION))
            return *option + strlen(OPTION);
    return NULL;
}
