#include "sim/derived_target.h"

#include "sim/state.h"

#include <math.h>

enum { MOST_MOVED = 4, MOST_SOURCES = 16, MOST_DOUBLINGS = 128, MOST_HALVINGS = 128 };

typedef struct {
    const Parameter *parameter;
    Value wanted;
    GPtrArray *sources; /* in the order in which they are tried */
    guint free_count;   /* the first ones, which are not spared */
    GByteArray *packet, *best;
    double least_miss;
} Target;

static Bytes view(const GByteArray *bytes)
{
    return (Bytes){bytes->data, bytes->len};
}

static void copy_bytes(GByteArray *to, const GByteArray *from)
{
    g_byte_array_append(g_byte_array_set_size(to, 0), from->data, from->len);
}

static double raw_of(const Target *target, const Parameter *source)
{
    return value_to_double(parameter_read(source, view(target->packet), 0).raw);
}

/* Writes the nearest raw value that the source can hold, and notes it in `raw`. Returns how far the result is off. */
static double try_raw(Target *target, const Parameter *source, double *raw)
{
    state_write_raw(source, conversion_nearest(NULL, &source->field, value_real(*raw)), target->packet);
    *raw = raw_of(target, source);
    Value result = parameter_read(target->parameter, view(target->packet), 0).raw;
    double miss = value_to_double(value_subtract(result, target->wanted));
    if (fabs(miss) < target->least_miss) {
        target->least_miss = fabs(miss);
        copy_bytes(target->best, target->packet);
    }
    return miss;
}

/* Looks ever further from the present raw value for two that miss on opposite sides, and then narrows them. */
static bool enclose(Target *target, const Parameter *source, double ends[2])
{
    double start = raw_of(target, source), step = field_is_integer(&source->field) ? 1 : 0x1p-32;
    double first = try_raw(target, source, &start), last[] = {start, start}, misses[] = {first, first};
    for (int i = 0; i < 2 * MOST_DOUBLINGS && target->least_miss > 0; i++) {
        int side = i % 2;
        ends[0] = last[side];
        ends[1] = start + (side ? -1 : 1) * ldexp(step, i / 2);
        double before = misses[side];
        misses[side] = try_raw(target, source, &ends[1]);
        last[side] = ends[1];
        if (!(before * misses[side] < 0))
            continue;
        for (int n = 0; n < MOST_HALVINGS; n++) {
            double middle = ends[0] / 2 + ends[1] / 2, miss = try_raw(target, source, &middle);
            if (middle == ends[0] || middle == ends[1])
                break;
            ends[!(miss * before > 0)] = middle;
        }
        return true;
    }
    return target->least_miss == 0;
}

/* Moves the first source that can pass the target. Free ones then close the gap, as a low byte does for a high one. */
static bool move_one(Target *target, guint count, uint32_t moved)
{
    for (guint i = 0; i < count; i++) {
        if (moved >> i & 1)
            continue;
        const Parameter *source = target->sources->pdata[i];
        double start = raw_of(target, source), ends[2];
        bool found = enclose(target, source, ends);
        for (int end = 0; found && end < 2 && target->least_miss > 0 && __builtin_popcount(moved) + 1 < MOST_MOVED &&
                          field_is_integer(&source->field);
             end++) {
            try_raw(target, source, &ends[end]);
            move_one(target, target->free_count, moved | 1U << i);
        }
        try_raw(target, source, &start);
        if (found)
            return true;
    }
    return false;
}

/* A formula tends to end with what varies most: the current after the voltage, the low byte after the high one. */
static void order_sources(Target *target, const GPtrArray *spared)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    derived_list_sources(target->parameter, all);
    for (int is_spared = 0; is_spared <= 1; is_spared++) {
        target->free_count = target->sources->len;
        for (guint i = all->len; i-- && target->sources->len < MOST_SOURCES;)
            if (!parameter_selects_packet(all->pdata[i]) &&
                (spared && g_ptr_array_find((GPtrArray *)spared, all->pdata[i], NULL)) == is_spared)
                g_ptr_array_add(target->sources, all->pdata[i]);
    }
}

void derived_target_reach(const Parameter *parameter, Value raw, const GPtrArray *spared, GByteArray *packet)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(GByteArray) best = g_byte_array_new();
    Target target = {parameter, raw, sources, 0, packet, best, INFINITY};
    order_sources(&target, spared);
    copy_bytes(best, packet);
    /* A factor of 0 hides every other, so those at 0 get a 1 for the second try. */
    for (int all = 0, found = false; all <= 1 && !found; all++) {
        guint count = all ? sources->len : target.free_count;
        found = move_one(&target, count, 0);
        for (guint i = 0; i < count && !found; i++)
            if (raw_of(&target, sources->pdata[i]) == 0)
                state_write(sources->pdata[i], value_integer(1), packet);
        found = found || move_one(&target, count, 0);
    }
    copy_bytes(packet, best);
}
