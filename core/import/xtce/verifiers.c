/* XTCE's verifiers and transmission constraints, as criteria. Each is carried over whole or not at all. */
#include "import/xtce/xtce.h"

#include <string.h>

typedef struct {
    Xtce *xtce;
    Definition *command;
    Element *node;
    const char *when;
    GArray *found; /* its Expectations */
} Verifier;

/* The target in `packet`, or in the first recognised packet that has it. */
static const Item *find_item(const Verifier *verifier, Target target, const Definition *packet, guint *count)
{
    const GPtrArray *namesakes = import_items_named(verifier->xtce->import, target.name);
    const Item *found = NULL;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        const Item *item = namesakes->pdata[i];
        if (item->source != target.parameter || item->owner->flaw)
            continue;
        found = !found || item->owner == packet ? item : found;
        ++*count;
    }
    return found;
}

/* The parameter that the fewest packets have says best which packet is meant. */
static const Definition *choose_packet(const Verifier *verifier, const GArray *comparisons)
{
    const Item *best = NULL;
    guint fewest = G_MAXUINT;
    for (guint i = 0; i < comparisons->len; i++) {
        guint count = 0;
        const Item *item = find_item(verifier, g_array_index(comparisons, Comparison, i).target, NULL, &count);
        if (item && count < fewest) {
            best = item;
            fewest = count;
        }
    }
    if (best && fewest > 1)
        import_lose(verifier->xtce->import, verifier->node->place,
                    "this %s looks only at %s, of the %u packets that have %s", verifier->node->name, best->owner->name,
                    fewest, best->name);
    return best ? best->owner : NULL;
}

static const char *expect(const Verifier *verifier, const Comparison *comparison, const Definition *packet,
                          const char *method)
{
    Import *import = verifier->xtce->import;
    guint count = 0;
    const Item *item = find_item(verifier, comparison->target, packet, &count);
    const Item *other = comparison->value ? NULL : find_item(verifier, comparison->other, packet, &count);
    if (!item || !(comparison->value || other))
        return import_text(import, _("%s is in no packet"), item ? comparison->other.name : comparison->target.name);
    if (comparison->alternative)
        return _("it has ORedConditions");
    if (other && ((!comparison->calibrated && item_is_calibrated(item)) ||
                  (!comparison->other_calibrated && item_is_calibrated(other))))
        return _("it compares a raw value with another parameter");
    Expectation expectation = {item, method, xtce_value(import, item, comparison->value), NULL, verifier->when, other};
    if (!comparison->calibrated && item_is_calibrated(item))
        expectation.value =
            strpbrk(comparison->sign, "<>") ? NULL : item_converted_text(import, item, expectation.value);
    g_array_append_val(verifier->found, expectation);
    return expectation_flaw(import, &expectation);
}

static const char *method_of(const char *sign)
{
    static const char *const METHODS[][2] = {{"!=", "ne"}, {"<", "lt"}, {"<=", "le"}, {">", "gt"}, {">=", "ge"}};
    for (size_t i = 0; i < G_N_ELEMENTS(METHODS); i++)
        if (g_str_equal(METHODS[i][0], sign))
            return METHODS[i][1];
    return "eq";
}

static const char *read_change(Verifier *verifier, const Element *change, GArray *comparisons)
{
    const Element *reference = xml_child(change, "ParameterRef");
    const char *amount = xml_attribute_or(xml_child(change, "Change"), "value", "");
    Value value;
    if (!reference || !value_parse(amount, &value) || value_to_double(value) == 0 ||
        g_strcmp0(verifier->when, "before") == 0)
        return _("it lacks a parameter or a change");
    Comparison comparison = {.target = xtce_target(verifier->xtce, reference),
                             .sign = "=",
                             .calibrated = true,
                             .value = import_number(verifier->xtce->import, value_abs(value))};
    g_array_append_val(comparisons, comparison);
    /* A counter stays where it went, so this need not share a packet with other stages. */
    verifier->when = g_strcmp0(verifier->when, "never") == 0 ? verifier->when : NULL;
    return expect(verifier, &comparison, choose_packet(verifier, comparisons),
                  value_to_double(value) < 0 ? "dec" : "inc");
}

static const char *read_arrival(const Verifier *verifier, const Element *reference)
{
    const Element *container = xtce_resolve(verifier->xtce, XTCE_CONTAINER, reference, "containerRef", false);
    Expectation arrival;
    if (!expectation_of_arrival(g_hash_table_lookup(verifier->xtce->packets, container),
                                verifier->when ? verifier->when : "once", &arrival))
        return _("its container is no packet that satrun recognises");
    g_array_append_val(verifier->found, arrival);
    return NULL;
}

/* All `once` criteria on a packet must hold at the same moment, and so must all `never` criteria, to count. */
static const char *clash(const Verifier *verifier)
{
    const GArray *earlier = verifier->command->expectations;
    for (guint f = 0; f < verifier->found->len; f++) {
        const Expectation *own = &g_array_index(verifier->found, Expectation, f),
                          *first = (const Expectation *)verifier->found->data;
        bool is_never = g_strcmp0(own->when, "never") == 0;
        if (is_never && own->item->owner != first->item->owner)
            return _("it spans several packets");
        for (guint i = 0; i < earlier->len && (is_never || g_strcmp0(own->when, "once") == 0); i++) {
            const Expectation *other = &g_array_index(earlier, Expectation, i);
            if (other->item->owner == own->item->owner && g_strcmp0(other->when, own->when) == 0)
                return import_text(verifier->xtce->import, _("another stage is judged on %s already"),
                                   own->item->owner->name);
        }
    }
    return NULL;
}

/* NULL once its criteria are the command's. Otherwise why they cannot be. */
static const char *read_verifier(Xtce *xtce, Definition *command, Element *node, const char *when)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Expectation));
    g_autoptr(GArray) comparisons = g_array_new(FALSE, FALSE, sizeof(Comparison));
    Verifier verifier = {xtce, command, node, when, found};
    const Element *change = xml_child(node, "ParameterValueChange"), *container = xml_child(node, "ContainerRef");
    const char *flaw = change      ? read_change(&verifier, change, comparisons)
                       : container ? read_arrival(&verifier, container)
                                   : xtce_read_criteria(xtce, node, comparisons);
    const Definition *packet = flaw || change ? NULL : choose_packet(&verifier, comparisons);
    for (guint i = 0; i < comparisons->len && !flaw && !change; i++) {
        const Comparison *comparison = &g_array_index(comparisons, Comparison, i);
        flaw = expect(&verifier, comparison, packet, method_of(comparison->sign));
    }
    if (xml_child(node, "ArgumentRestrictionList"))
        flaw = _("it applies only with some arguments");
    flaw = flaw ? flaw : found->len ? clash(&verifier) : _("it has no condition");
    if (flaw)
        xml_see_all(node);
    else
        g_array_append_vals(command->expectations, found->data, found->len);
    return flaw;
}

/* Such as PT1M30.5S. Negative if it is none. */
static double read_seconds(const char *text)
{
    double seconds = 0;
    bool in_time = false;
    if (!text || *text++ != 'P')
        return -1;
    for (char *end; *text; text = end + 1) {
        double number = g_ascii_strtod(text, &end);
        in_time |= *end == 'T';
        if (!*end || !strchr(in_time ? "THMS" : "YMD", *end) || (!in_time && *end != 'D' && number != 0))
            return -1;
        seconds += number * (*end == 'D' ? 86400 : *end == 'H' ? 3600 : *end == 'M' ? 60 : 1);
    }
    return seconds;
}

/* A window that opens when the stage before has passed ends, at the latest, that long after that one's. */
static void read_window(Xtce *xtce, const Element *verifier, double *passed, double *longest)
{
    const Element *window = xml_child(verifier, "CheckWindow");
    double stop = read_seconds(xml_attribute(window, "timeToStopChecking"));
    if (read_seconds(xml_attribute(window, "timeToStartChecking")) > 0)
        import_lose_kind(xtce->import, window->place,
                         _("timeToStartChecking is left out: satrun judges from the command on"));
    if (!(stop > 0)) {
        if (window)
            import_lose(xtce->import, window->place, "this CheckWindow is left out: it has no end in days to seconds");
        return;
    }
    if (!g_str_equal(xml_attribute_or(window, "timeWindowIsRelativeTo", ""), "commandRelease"))
        stop += *passed;
    *longest = MAX(*longest, stop);
    *passed = xml_is(verifier, "FailedVerifier") ? *passed : stop;
}

/* From the last stage to the first, so that a later one wins where two clash. */
static const struct {
    const char *element, *when;
} STAGES[] = {{"CompleteVerifier", NULL},        {"FailedVerifier", "never"},           {"ExecutionVerifier", "once"},
              {"QueuedVerifier", "once"},        {"AcceptedVerifier", "once"},          {"ReceivedVerifier", "once"},
              {"SentFromRangeVerifier", "once"}, {"TransferredToRangeVerifier", "once"}};

void xtce_read_verifiers(Xtce *xtce, const GPtrArray *chain, Definition *command)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (size_t s = 0; s < G_N_ELEMENTS(STAGES); s++)
        for (guint i = 0; i < chain->len; i++)
            XML_EACH (node, xml_child(chain->pdata[i], "VerifierSet"), STAGES[s].element) {
                const char *flaw = read_verifier(xtce, command, node, STAGES[s].when);
                if (flaw)
                    import_lose(xtce->import, node->place, "%s of %s is left out: %s", node->name,
                                xtce_name(chain->pdata[i]), flaw);
                else
                    g_ptr_array_add(kept, node);
            }
    double passed = 0, longest = 0;
    for (guint i = kept->len; i--;)
        read_window(xtce, kept->pdata[i], &passed, &longest);
    command->timeout = (Nanos)(MIN(longest, IMPORT_LONGEST_TIMEOUT_S) * 1000 + 0.5) * NANOS_PER_MILLI;
    for (guint i = 0; i < chain->len; i++)
        XML_EACH (node, xml_child(chain->pdata[i], "TransmissionConstraintList"), "TransmissionConstraint") {
            const char *flaw = read_verifier(xtce, command, node, "before");
            if (flaw)
                command_lose_precondition(xtce->import, command, node->place, flaw);
        }
}
