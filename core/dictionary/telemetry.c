/* Finds packets and parameters by name, and reads and words their values. */
#include "dictionary/conversion_private.h"
#include "dictionary/placement.h"
#include "expression/datum.h"

#include <string.h>

static const Names *names_of(const Telemetry *telemetry)
{
    return telemetry ? ((const Dictionary *)telemetry)->names : NULL;
}

static const Parameter *parameter_at(const Telemetry *telemetry, Slot slot)
{
    return &telemetry->packets[slot.packet]->parameters[slot.parameter];
}

const Telemetry *telemetry_part(const Telemetry *telemetry, const char *alias)
{
    for (size_t i = 0; alias && telemetry && i < telemetry->part_count; i++)
        if (g_str_equal(telemetry->parts[i]->alias, alias))
            return telemetry->parts[i];
    return alias ? NULL : telemetry;
}

/* The part whose alias the name starts with, which is then taken off; or else the dictionary itself. */
static const Telemetry *part_for_name(const Telemetry *telemetry, const char **name)
{
    for (size_t i = 0; telemetry && i < telemetry->part_count; i++) {
        const char *rest = name_after_alias(*name, telemetry->parts[i]->alias);
        if (rest) {
            *name = rest;
            return telemetry->parts[i];
        }
    }
    return telemetry;
}

const Packet *telemetry_packet(const Telemetry *telemetry, const char *name)
{
    uint32_t index;
    telemetry = part_for_name(telemetry, &name);
    return names_find_packet(names_of(telemetry), name, &index) ? telemetry->packets[index] : NULL;
}

/* Each dot costs a lookup, so none is tried in a name that is too long to be PACKET.name. */
static const char *first_dot(const char *name)
{
    return strlen(name) > 2 * TELEMETRY_LONGEST_NAME + 1 ? NULL : strchr(name, '.');
}

/* How many parameters the name may mean. A full name comes before a bare one that looks the same, so that every
 * parameter can be named. */
static size_t find_meanings(const Telemetry *telemetry, const char *name, Slot *found)
{
    const Names *names = names_of(telemetry);
    size_t count = 0;
    for (const char *dot = first_dot(name); dot; dot = strchr(dot + 1, '.')) {
        g_autofree char *packet = g_strndup(name, dot - name);
        Slot slot;
        if (names_find_packet(names, packet, &slot.packet) &&
            names_find_in_packet(names, dot + 1, slot.packet, &slot.parameter)) {
            *found = slot;
            count++;
        }
    }
    return count ? count : names_find_parameter(names, name, found);
}

const Parameter *telemetry_parameter(const Telemetry *telemetry, const char *name)
{
    Slot slot;
    telemetry = part_for_name(telemetry, &name);
    return telemetry && find_meanings(telemetry, name, &slot) == 1 ? parameter_at(telemetry, slot) : NULL;
}

char *parameter_full_name(const Parameter *parameter)
{
    return g_strconcat(parameter->packet->name, ".", parameter->name, NULL);
}

static void report_ambiguous(const Telemetry *telemetry, Cell cell)
{
    const size_t most_listed = 4;
    g_autoptr(GString) list = g_string_new(NULL);
    size_t listed = 0;
    for (uint32_t i = 0, index; i < telemetry->packet_count && listed < most_listed; i++)
        if (names_find_in_packet(names_of(telemetry), cell.text, i, &index))
            g_string_append_printf(list, "%s%s.%s", listed++ ? translate_in("last choice", " or ") : "",
                                   telemetry->packets[i]->name, cell.text);
    cell_fault(cell,
               list->len ? N_("ambiguous: more than one packet has this parameter; write %s")
                         : N_("ambiguous: more than one packet has this parameter"),
               list->str);
}

static bool offer_parameters(Hint *hint, const Packet *packet)
{
    for (size_t i = 0; i < packet->parameter_count; i++)
        if (!hint_offer(hint, packet->parameters[i].name))
            return false;
    return true;
}

static bool report_lack(Cell cell, const Packet *packet, const char *name)
{
    Hint hint = hint_start(cell.input, name);
    offer_parameters(&hint, packet);
    return cell_fault(cell, "packet %s has no parameter '%s'%s", packet->name, name, hint_text(&hint));
}

static void report_unknown(const Telemetry *telemetry, Cell cell)
{
    Slot slot;
    for (const char *dot = first_dot(cell.text); dot; dot = strchr(dot + 1, '.')) {
        g_autofree char *prefix = g_strndup(cell.text, dot - cell.text);
        const Packet *packet = telemetry_packet(telemetry, prefix);
        if (names_find_parameter(names_of(telemetry), dot + 1, &slot) == 1) {
            g_autofree char *meant = parameter_full_name(parameter_at(telemetry, slot));
            cell_fault(cell, "unknown parameter; did you mean '%s'?", meant);
            return;
        }
        if (packet) {
            report_lack(cell, packet, dot + 1);
            return;
        }
    }
    for (size_t i = 0; i < telemetry->part_count; i++)
        if (find_meanings(telemetry->parts[i], cell.text, &slot)) {
            cell_fault(cell, "unknown parameter; did you mean '%s.%s'?", telemetry->parts[i]->alias, cell.text);
            return;
        }
    Hint hint = hint_start(cell.input, cell.text);
    for (size_t i = 0; i < telemetry->packet_count && telemetry->packets[i]->alias == telemetry->alias &&
                       offer_parameters(&hint, telemetry->packets[i]);
         i++) {
    }
    if (telemetry->alias)
        cell_fault(cell, "%s has no such parameter%s", telemetry->alias, hint_text(&hint));
    else
        cell_fault(cell, "unknown parameter%s", hint_text(&hint));
}

const Parameter *telemetry_require_parameter(const Telemetry *telemetry, Cell cell)
{
    if (!telemetry)
        return NULL;
    Slot slot;
    telemetry = part_for_name(telemetry, &cell.text);
    size_t meanings = find_meanings(telemetry, cell.text, &slot);
    if (meanings == 1)
        return parameter_at(telemetry, slot);
    (meanings ? report_ambiguous : report_unknown)(telemetry, cell);
    return NULL;
}

const Packet *telemetry_require_packet(const Telemetry *telemetry, Cell cell)
{
    const Packet *packet = telemetry_packet(telemetry, cell.text);
    if (packet || !telemetry)
        return packet;
    Hint hint = hint_start(cell.input, cell.text);
    for (size_t i = 0; i < telemetry->packet_count && hint_offer(&hint, telemetry->packets[i]->name); i++) {
    }
    cell_fault(cell, "unknown packet%s", hint_text(&hint));
    return NULL;
}

const Parameter *site_parameter(const PacketSite *site, const char *name)
{
    uint32_t index;
    size_t length = strlen(site->packet->name);
    bool is_full = strncmp(name, site->packet->name, length) == 0 && name[length] == '.';
    bool found = names_find_in_packet(site->names, name, site->packet->index, &index) ||
                 (is_full && names_find_in_packet(site->names, name + length + 1, site->packet->index, &index));
    return found ? &site->parameters[index] : NULL;
}

bool site_lacks(const PacketSite *site, Cell cell, const char *name)
{
    return report_lack(cell, site->packet, name);
}

Reading parameter_read(const Parameter *parameter, Bytes data, size_t nth)
{
    const char *fault = NULL;
    bool is_derived = parameter->placement && parameter->placement->is_derived;
    Value raw = is_derived && !nth ? derived_raw(parameter, data, &fault) : parameter_raw(parameter, data, nth);
    Reading reading = {raw, raw, NULL, fault};
    if (!parameter->conversion || fault)
        return reading;
    g_autoptr(GError) error = NULL;
    reading.value = conversion_apply(parameter->conversion, raw, &error);
    reading.label = conversion_label(parameter->conversion, raw);
    reading.fault = error ? conversion_keep_fault(parameter->conversion, error->message) : NULL;
    return reading;
}

Reading parameter_read_last(const Parameter *parameter, Bytes data)
{
    return parameter_read(parameter, data, MAX(parameter_count(parameter, data), 1) - 1);
}

void parameter_append_value(GString *out, const Parameter *parameter, Value value)
{
    const char *label = conversion_label(parameter->conversion, value);
    if (label || value.kind == VALUE_NONE || value_is_nan(value)) {
        g_string_append(out, label ? label : value.kind == VALUE_NONE ? N_("no value") : N_("not a number"));
        return;
    }
    const char *quote = value.kind == VALUE_TEXT ? "\"" : "";
    g_string_append(out, quote);
    if (value.kind == VALUE_BYTES)
        datum_append(out, (Datum){.value = value});
    else
        value_append(out, value);
    g_string_append(out, quote);
    if (value_is_number(value) && parameter->unit[0])
        g_string_append(g_string_append_c(out, ' '), parameter->unit);
}

char *parameter_describe_value(const Parameter *parameter, Value value)
{
    GString *text = g_string_new(NULL);
    parameter_append_value(text, parameter, value);
    return g_string_free(text, FALSE);
}
