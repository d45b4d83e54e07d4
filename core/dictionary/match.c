/* The `match` column: tells apart the packets that share an id. */
#include "dictionary/derived.h"
#include "dictionary/placement.h"

#include "input/keywords.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 1024 };

static const char *const METHODS[] = {[MATCH_EQ] = "eq",
                                      [MATCH_NE] = "ne",
                                      [MATCH_LT] = "lt",
                                      [MATCH_LE] = "le",
                                      [MATCH_GT] = "gt",
                                      [MATCH_GE] = "ge",
                                      NULL};

/* By method, then for less, equal, greater and unordered. */
static const bool HOLDS[][4] = {
    [MATCH_EQ] = {0, 1, 0, 0}, [MATCH_NE] = {1, 0, 1, 0}, [MATCH_LT] = {1, 0, 0, 0},
    [MATCH_LE] = {1, 1, 0, 0}, [MATCH_GT] = {0, 0, 1, 0}, [MATCH_GE] = {0, 1, 1, 0},
};

static bool read_raw(Cell cell, const Field *field, Value *raw)
{
    if (field_is_number(field))
        return cell_value(cell, field_is_integer(field), raw);
    *raw = field->type == FIELD_STRING ? value_text(cell_keep(cell), strlen(cell.text)) : value_bytes((Bytes){0});
    return field->type == FIELD_STRING || cell_hex(cell, &raw->bytes);
}

/* A name may hold a word such as 高于, so this is the last comparison that follows a parameter, or else the first. */
static const char *find_comparison(const PacketSite *site, const char *text)
{
    const char *found = NULL, *last = text + MIN(strcspn(text, "=!<>"), LONGEST_NAME), *rest = NULL;
    for (const char *at = text; at <= last && *at; at = g_utf8_next_char(at)) {
        g_autofree char *name = keyword_comparison_at(at, &rest) ? g_strchomp(g_strndup(text, at - text)) : NULL;
        if (name && (!found || site_parameter(site, name)))
            found = at;
    }
    return found;
}

static bool read_condition(const PacketSite *site, Cell cell, Match *match)
{
    const char *at = find_comparison(site, cell.text), *rest = "", *method = at ? keyword_comparison_at(at, &rest) : "";
    rest += strspn(rest, " ");
    if (!at || !rest[0])
        return cell_fault(cell, "write a condition such as service=3");
    g_autofree char *name = g_strchomp(g_strndup(cell.text, at - cell.text));
    const Parameter *parameter = site_parameter(site, name);
    if (!parameter)
        return site_lacks(site, cell, name);
    if (parameter_is_derived(parameter))
        return cell_fault(cell, "'%s' is derived, and a field of the packet is needed here", name);
    bool is_recoded = parameter->placement && parameter->placement->layout.form;
    *match = (Match){.parameter = parameter->index, .method = cell_find_keyword(cell_with(cell, method), METHODS)};
    g_autoptr(GError) error = NULL;
    return read_raw(cell_with(cell, rest), &parameter->field, &match->raw) &&
           (match->method != MATCH_EQ || is_recoded || field_accepts(&parameter->field, match->raw, &error) ||
            cell_fault(cell, "it can never be true: %s", error->message));
}

static int compare_conditions(const void *left, const void *right)
{
    const Match *a = left, *b = right;
    return a->parameter != b->parameter ? (a->parameter > b->parameter) - (a->parameter < b->parameter)
                                        : (int)a->method - (int)b->method;
}

void match_read(const PacketSite *site, Cell cell)
{
    site->packet->match = NULL;
    site->packet->match_count = 0;
    g_auto(CellList) list = {0};
    if (!cell_given(cell) || !cell_list(cell, &list))
        return;
    Match *match = input_own(site->input, g_new(Match, list.count), g_free);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++)
        count += read_condition(site, list.items[i], &match[count]);
    qsort(match, count, sizeof *match, compare_conditions);
    site->packet->match = match;
    site->packet->match_count = count;
}

/* Where the conditions on the parameter of `first` end. */
static const Match *end_of_group(const Packet *packet, const Match *first)
{
    const Match *end = first;
    while (end < packet->match + packet->match_count && end->parameter == first->parameter)
        end++;
    return end;
}

static bool group_holds(const Match *first, const Match *end, Value raw)
{
    bool chosen = first->method != MATCH_EQ;
    for (const Match *match = first; match < end; match++) {
        bool holds = HOLDS[match->method][value_compare(raw, match->raw) - ORDER_LESS];
        if (match->method == MATCH_EQ)
            chosen |= holds;
        else if (!holds)
            return false;
    }
    return chosen;
}

static bool packet_matches(const Packet *packet, Bytes data)
{
    for (size_t i = 0; i < packet->match_count;) {
        const Match *first = &packet->match[i], *end = end_of_group(packet, first);
        if (!group_holds(first, end, parameter_raw(&packet->parameters[first->parameter], data, 0)))
            return false;
        i += end - first;
    }
    return true;
}

/* If any value satisfies the conditions, then one at or next to a value that they name does. */
static void write_group(const Match *first, const Match *end, const Field *field, uint8_t *data)
{
    for (const Match *match = first; match < end; match++) {
        const Value tries[] = {match->raw, value_add(match->raw, value_integer(1)),
                               value_subtract(match->raw, value_integer(1))};
        for (size_t i = 0; i < G_N_ELEMENTS(tries); i++)
            if (group_holds(first, end, tries[i]) && field_accepts(field, tries[i], NULL)) {
                field_write(field, tries[i], data);
                return;
            }
    }
}

void packet_write_match(const Packet *packet, uint8_t *data, size_t size)
{
    for (size_t i = 0; i < packet->match_count;) {
        const Match *first = &packet->match[i], *end = end_of_group(packet, first);
        Field field;
        if (parameter_field(&packet->parameters[first->parameter], (Bytes){data, size}, 0, &field) &&
            !group_holds(first, end, field_read(&field, (Bytes){data, size})))
            write_group(first, end, &field, data);
        i += end - first;
    }
}

bool parameter_selects_packet(const Parameter *parameter)
{
    for (size_t i = 0; i < parameter->packet->match_count; i++)
        if (parameter->packet->match[i].parameter == parameter->index)
            return true;
    return false;
}

typedef struct {
    uint32_t id, packet, parameters_matched;
} Candidate;

struct Identifier {
    Candidate *candidates; /* by id, then in the order in which they are tried */
    size_t count;
    GHashTable *first_by_id;
};

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    if (a->parameters_matched != b->parameters_matched)
        return a->parameters_matched > b->parameters_matched ? -1 : 1;
    return (a->packet > b->packet) - (a->packet < b->packet);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Equal for packets that take the same bytes, whatever they call their fields. */
static char *signature_of(const Packet *packet)
{
    g_auto(GStrv) parts = g_new0(char *, packet->match_count + 2);
    for (size_t i = 0; i < packet->match_count; i++) {
        const Match *match = &packet->match[i];
        const Field *field = &packet->parameters[match->parameter].field;
        g_autofree char *raw = value_to_text(match->raw);
        parts[i] = g_strdup_printf("%u %u %u %d %d %s", packet->parameters[match->parameter].part, field->bit_offset,
                                   field->bit_length, field->order, match->method, raw);
    }
    qsort(parts, packet->match_count, sizeof *parts, compare_texts);
    parts[packet->match_count] = g_strdup_printf("%u", packet->id);
    return g_strjoinv("|", parts);
}

static void report_twins(Input *input, const Telemetry *telemetry)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree const Packet **alike_before = g_new(const Packet *, telemetry->packet_count + 1);
    for (size_t i = 0; i < telemetry->packet_count; i++) {
        const Packet *packet = telemetry->packets[i];
        char *signature = signature_of(packet);
        const Packet *twin = alike_before[i] = g_hash_table_lookup(seen, signature);
        g_hash_table_insert(seen, signature, (void *)packet);
        while (twin && !links_overlap(twin->links, packet->links))
            twin = alike_before[twin->index];
        if (twin)
            input_fault(input, packet->place,
                        "packet_id '%u' (0x%X): packet %s has the id of %s (line %u), and no match tells them apart",
                        packet->id, packet->id, packet->name, twin->name, twin->place.line);
    }
}

/* A row whose packet is misspelt would make a packet without a match, which takes all that the others leave. */
static void report_misspellings(Input *input, const Telemetry *telemetry)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < telemetry->packet_count; i++) {
        const Packet *packet = telemetry->packets[i];
        g_autofree char *plain = g_utf8_normalize(packet->name, -1, G_NORMALIZE_ALL);
        g_autofree char *folded = g_utf8_casefold(plain, -1);
        char *key = g_strdup_printf("%u %s", packet->id, folded);
        const Packet *other = g_hash_table_lookup(seen, key);
        g_hash_table_insert(seen, key, (void *)packet);
        if (other && !other->match_count != !packet->match_count)
            input_fault(input, packet->place, "packet '%s': line %u spells it '%s'; use one spelling", packet->name,
                        other->place.line, other->name);
    }
}

static void identifier_free(void *object)
{
    Identifier *identifier = object;
    g_free(identifier->candidates);
    g_hash_table_unref(identifier->first_by_id);
    g_free(identifier);
}

const Identifier *identifier_new(Input *input, const Telemetry *telemetry)
{
    report_twins(input, telemetry);
    report_misspellings(input, telemetry);
    size_t count = telemetry->packet_count;
    Candidate *candidates = g_new(Candidate, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const Packet *packet = telemetry->packets[i];
        candidates[i] = (Candidate){packet->id, i, 0};
        for (size_t at = 0; at < packet->match_count; at = end_of_group(packet, &packet->match[at]) - packet->match)
            candidates[i].parameters_matched++;
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    Identifier *identifier = input_own(input, g_new(Identifier, 1), identifier_free);
    *identifier = (Identifier){candidates, count, g_hash_table_new(NULL, NULL)};
    for (size_t i = count; i--;)
        g_hash_table_insert(identifier->first_by_id, GUINT_TO_POINTER(candidates[i].id), &candidates[i]);
    return identifier;
}

const Packet *telemetry_identify_on(const Telemetry *telemetry, const char *link, uint32_t id, Bytes data)
{
    const Identifier *identifier = ((const Dictionary *)telemetry)->identifier;
    const Candidate *end = identifier->candidates + identifier->count;
    const Candidate *candidate = g_hash_table_lookup(identifier->first_by_id, GUINT_TO_POINTER(id));
    for (; candidate && candidate < end && candidate->id == id; candidate++)
        if (links_include(telemetry->packets[candidate->packet]->links, link) &&
            packet_matches(telemetry->packets[candidate->packet], data))
            return telemetry->packets[candidate->packet];
    return NULL;
}
