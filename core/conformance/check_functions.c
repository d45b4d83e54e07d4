/* The conformance checks of rules, conversions and transforms. */
#include "conformance/check.h"
#include "plugin/convert.h"
#include "plugin/rule.h"

#include <float.h>
#include <math.h>

enum { WINDOW_PACKETS = 40, ODD_VALUES = 10 };

static Value odd_value(size_t index)
{
    const Value values[ODD_VALUES] = {
        value_none(),        value_real(NAN),        value_real(INFINITY),      value_real(-DBL_MAX),
        value_real(DBL_MIN), value_integer(0),       value_integer(UINT64_MAX), value_integer(INT64_MIN),
        value_text("", 0),   value_text("\xFF%n", 3)};
    return values[index % ODD_VALUES];
}

static bool open_and_close(PluginUse *use, GError **error)
{
    if (use->kind == PLUGIN_RULE) {
        g_autoptr(Rule) rule = rule_open(use, error);
        return rule != NULL;
    }
    bool opened = plugin_use_open(use, error);
    plugin_use_close(use);
    return opened;
}

static bool example_opens_and_closes(CheckedItem *item, GError **error)
{
    return open_and_close(item->use, error);
}

static bool check_life_cycle(CheckedItem *item, GError **error)
{
    return check_without_leaks(item, example_opens_and_closes, error);
}

static bool survives_setting(CheckedItem *item, const char *setting, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    open_and_close(check_use(item, setting), &refusal);
    return check_refused_properly(refusal, error);
}

static bool check_bad_settings(CheckedItem *item, GError **error)
{
    g_autofree char *endless = g_strnfill(100000, '9');
    const char *const settings[] = {"", "|", "|||||", "=", "-1", "nan", "1e999", "%s%n", "((", "\u536B\u661F", endless};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (!survives_setting(item, settings[i], error))
            return false;
    for (const char *end = item->example; *end; end = g_utf8_next_char(end)) {
        g_autofree char *start = g_strndup(item->example, end - item->example);
        if (!survives_setting(item, start, error))
            return false;
    }
    g_autoptr(GError) refusal = NULL;
    if (!open_and_close(check_use(item, ")?( no=such||setting"), &refusal))
        return true;
    /* A setting may be free text, if the item says that it has one. */
    item->skipped = N_("it takes any text as its setting");
    return item->offer->usage[0] ||
           fail(error, "its usage names no setting, yet it accepts one; a typing error would go unnoticed");
}

typedef enum { WINDOW_RISING, WINDOW_STEADY, WINDOW_EMPTY, WINDOW_ODD } WindowKind;

static void fill_readings(RuleReading *readings, size_t count, WindowKind kind, size_t packet, Nanos time)
{
    for (size_t i = 0; i < count; i++) {
        Value value =
            kind == WINDOW_ODD ? odd_value(packet + i) : value_integer(1 + (kind == WINDOW_RISING ? packet + i : 0));
        readings[i] = (RuleReading){kind == WINDOW_EMPTY ? value_none() : value, NULL, time, packet > 0, false};
    }
}

/* Plays one window, and writes a digit for each verdict. A window of odd values has a gap too. */
static bool feed_window(CheckedItem *item, Rule *rule, WindowKind kind, Nanos start, GString *verdicts, GError **error)
{
    size_t count = item->use->traits.input_count, packets = kind == WINDOW_EMPTY ? 0 : WINDOW_PACKETS;
    g_autofree RuleReading *readings = g_new(RuleReading, count);
    for (size_t packet = 0; packet <= packets + 1; packet++) {
        Nanos time = start + packet * NANOS_PER_SECOND / 2;
        fill_readings(readings, count, kind, packet, time);
        RuleVerdict verdict = packet == 0                                   ? rule_begin(rule, time, readings, NULL)
                              : packet > packets                            ? rule_end(rule, time)
                              : kind == WINDOW_ODD && packet == packets - 5 ? rule_gap(rule, time)
                                                                            : rule_sample(rule, time, readings);
        const char *reason = rule_reason(rule);
        if (verdict == RULE_FAULT)
            return (kind == WINDOW_ODD && !((Instance *)rule)->violation) || fail(error, "%s", reason);
        if (verdict != RULE_UNDECIDED && !reason[0])
            return fail(error, "it gives a verdict, but `describe` gives no reason");
        g_string_append_c(verdicts, '0' + verdict);
    }
    return true;
}

static bool check_windows(CheckedItem *item, GError **error)
{
    for (WindowKind kind = WINDOW_RISING; kind <= WINDOW_STEADY; kind++) {
        g_autoptr(GString) fresh = g_string_new(NULL);
        g_autoptr(GString) reused = g_string_new(NULL);
        g_autoptr(Rule) rule = rule_open(item->use, error);
        if (!rule || !feed_window(item, rule, kind, 100 * NANOS_PER_SECOND, fresh, error) ||
            !feed_window(item, rule, kind, 200 * NANOS_PER_SECOND, reused, error))
            return false;
        if (!g_string_equal(fresh, reused))
            return fail(error,
                        "the same packets get other verdicts the second time: `begin` must forget the last window");
    }
    return true;
}

static bool check_odd_values(CheckedItem *item, GError **error)
{
    g_autoptr(GString) verdicts = g_string_new(NULL);
    g_autoptr(Rule) rule = rule_open(item->use, error);
    if (!rule || !feed_window(item, rule, WINDOW_EMPTY, NANOS_PER_SECOND, verdicts, error))
        return false;
    if (item->use->traits.input_count && strchr(verdicts->str, '0' + RULE_TRUE))
        return fail(error, "it says TRUE without having seen any value");
    return feed_window(item, rule, WINDOW_ODD, 100 * NANOS_PER_SECOND, verdicts, error);
}

const Check RULE_CHECKS[] = {{N_("life cycle"), check_life_cycle},
                             {N_("bad settings"), check_bad_settings},
                             {N_("one window after another"), check_windows},
                             {N_("missing and odd values"), check_odd_values},
                             {NULL, NULL}};

static bool check_conversion_values(CheckedItem *item, GError **error)
{
    Value first, again, other;
    for (size_t i = 0; i < ODD_VALUES; i++) {
        Value raw = value_is_number(odd_value(i)) ? odd_value(i) : value_integer(i * 37);
        if (!plugin_convert(item->use, raw, &first, error) ||
            !plugin_convert(item->use, value_integer(100), &other, error) ||
            !plugin_convert(item->use, raw, &again, error))
            return false;
        if (!value_same(first, again))
            return fail(error, "raw %g gives %g, and then %g", value_to_double(raw), value_to_double(first),
                        value_to_double(again));
    }
    return true;
}

static bool check_conversion_round_trips(CheckedItem *item, GError **error)
{
    item->skipped =
        item->use->traits.has_inverse ? N_("it inverted none of the values tried") : N_("it has no inverse");
    for (int raw = 1; item->use->traits.has_inverse && raw < 1 << 16; raw += raw / 2 + 1) {
        Value value, back, again;
        g_autoptr(GError) refusal = NULL;
        if (!plugin_convert(item->use, value_integer(raw), &value, error))
            return false;
        if (!isfinite(value_to_double(value)) || !plugin_invert(item->use, value, &back, &refusal)) {
            if (!check_refused_properly(refusal, error))
                return false;
            continue;
        }
        if (!plugin_convert(item->use, back, &again, error))
            return false;
        double wanted = value_to_double(value), got = value_to_double(again);
        if (!(fabs(got - wanted) <= 1e-6 * (fabs(wanted) + 1)))
            return fail(error, "raw %d gives %g, whose inverse %g gives %g", raw, wanted, value_to_double(back), got);
        item->skipped = NULL;
    }
    return true;
}

const Check CONVERSION_CHECKS[] = {{N_("life cycle"), check_life_cycle},
                                   {N_("bad settings"), check_bad_settings},
                                   {N_("plain and odd values"), check_conversion_values},
                                   {N_("round trips"), check_conversion_round_trips},
                                   {NULL, NULL}};

/* `undo` may leave the padding that `apply` added. */
static bool undoes(CheckedItem *item, const GByteArray *plain, GByteArray *data, GError **error)
{
    if (!plugin_untransform(item->use, 1, data, error))
        return false;
    return (data->len >= plain->len && (!plain->len || memcmp(data->data, plain->data, plain->len) == 0)) ||
           fail(error, "`undo` does not give back the %u bytes that `apply` got", plain->len);
}

static bool check_transform_round_trips(CheckedItem *item, GError **error)
{
    g_autoptr(GByteArray) plain = g_byte_array_new();
    g_autoptr(GByteArray) data = g_byte_array_new();
    bool applied = false;
    for (size_t size = 0; size < 5000; size += size < 70 ? 1 : size) {
        g_autoptr(GError) refusal = NULL;
        check_fill_randomly(item, plain, size);
        /* A last byte that looks like a common fill could not be told from it. */
        if (size)
            plain->data[size - 1] = 0x17;
        g_byte_array_append(g_byte_array_set_size(data, 0), plain->data, plain->len);
        bool done = plugin_transform(item->use, 1, data, &refusal);
        if (!check_refused_properly(refusal, error) ||
            (done && item->use->traits.has_inverse && !undoes(item, plain, data, error)))
            return false;
        applied |= done;
    }
    item->skipped = item->use->traits.has_inverse ? NULL : N_("it has no inverse");
    return applied || fail(error, "it refuses data of every size");
}

static bool check_transform_junk(CheckedItem *item, GError **error)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    item->skipped = item->use->traits.has_inverse ? NULL : N_("it has no inverse");
    for (size_t size = 0; !item->skipped && size < 300; size++) {
        g_autoptr(GError) refusal = NULL;
        check_fill_randomly(item, data, size);
        plugin_untransform(item->use, 1, data, &refusal);
        if (!check_refused_properly(refusal, error))
            return false;
    }
    return true;
}

const Check TRANSFORM_CHECKS[] = {{N_("life cycle"), check_life_cycle},
                                  {N_("bad settings"), check_bad_settings},
                                  {N_("round trips"), check_transform_round_trips},
                                  {"junk", check_transform_junk},
                                  {NULL, NULL}};
