#include "campaign/serial_address.h"

#include <string.h>

enum { LEAST_BAUD = 50, MOST_BAUD = 20000000 };
enum { BAUD, PARITY, STOP_BITS, FLOW, SETTING_COUNT };

static const char *const SETTINGS[] = {"baud", "parity", "stop_bits", "flow", NULL};
/* In the order of their enums. The first is the default. */
static const char *const CHOICES[SETTING_COUNT][4] = {
    [PARITY] = {"none", "even", "odd"}, [STOP_BITS] = {"1", "2"}, [FLOW] = {"none", "rtscts", "xonxoff"}};

static int index_of(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    return -1;
}

/* `values` starts as all -1. */
static bool read_setting(Cell cell, char *name, int *values)
{
    char *value = name + strcspn(name, "=");
    if (*value)
        *value++ = '\0';
    int setting = index_of(SETTINGS, name);
    if (setting < 0)
        return cell_fault(cell, "'%s' is not baud, parity, stop_bits or flow", name);
    if (values[setting] >= 0)
        return cell_fault(cell, "%s is given twice", name);
    if (setting == BAUD) {
        guint64 baud = 0;
        if (!g_ascii_string_to_unsigned(value, 10, LEAST_BAUD, MOST_BAUD, &baud, NULL))
            return cell_fault(cell, "baud is not a number from %d to %d", LEAST_BAUD, MOST_BAUD);
        values[BAUD] = (int)baud;
        return true;
    }
    values[setting] = index_of(CHOICES[setting], value);
    g_autofree char *choices = g_strjoinv(", ", (char **)CHOICES[setting]);
    return values[setting] >= 0 || cell_fault(cell, "%s is not one of %s", name, choices);
}

bool serial_address_read(Cell cell, const char *rest, Endpoint *endpoint)
{
    if (rest[0] != '/')
        return cell_fault(cell, "write the port's whole path, as in serial:///dev/ttyUSB0?baud=115200");
    g_auto(GStrv) halves = g_strsplit(rest, "?", 2);
    g_auto(GStrv) settings = g_strsplit(halves[1] ? halves[1] : "", "&", -1);
    int values[SETTING_COUNT] = {-1, -1, -1, -1};
    for (char **setting = settings; *setting; setting++)
        if (!read_setting(cell, *setting, values))
            return false;
    if (values[BAUD] < 0)
        return cell_fault(cell, "needs the line's speed, as in ?baud=115200");
    g_autofree char *path = g_canonicalize_filename(halves[0], "/"), *text = g_strconcat("serial://", path, NULL);
    *endpoint =
        (Endpoint){.transport = TRANSPORT_SERIAL,
                   .host = input_intern(cell.input, path),
                   .text = input_intern(cell.input, text),
                   .line = {values[BAUD], MAX(values[PARITY], 0), 1 + MAX(values[STOP_BITS], 0), MAX(values[FLOW], 0)}};
    return true;
}
