#include "world.h"

/* Where rows are being written. */
typedef struct {
    World *world;
    GString *text;
    int file, depth;
    bool in_if, in_lock, in_cleanup, in_scope;
} Pen;

typedef struct {
    const char *satellite, *command, *arguments, *parameter, *method, *value, *when;
    Nanos timeout, delay;
} Cells;

static void write_rows(Pen pen, int count);
static const char *write_file(Pen pen, int caller);

G_GNUC_PRINTF(2, 3) static const char *text_of(Pen pen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return input_own(pen.world->input, text, g_free);
}

static const char *seconds_of(Pen pen, Nanos time)
{
    return time ? text_of(pen, "%.9f", (double)time / NANOS_PER_SECOND) : NULL;
}

static const char *state_of(Pen pen, int slot, int value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_state(text, &pen.world->slots[slot], value);
    return text_of(pen, "%s", text->str);
}

static OnFail invent_policy(Pen pen, Action action)
{
    static const OnFail STOPS[] = {ON_FAIL_ABORT, ON_FAIL_ABORT, ON_FAIL_ABORT_ALL};
    if (chance(pen.world, pen.world->strictness))
        return STOPS[pick(pen.world, pen.in_cleanup ? 2 : 3)];
    if (pen.world->policy.attended && action != ACTION_GUARD && chance(pen.world, 0.1))
        return ON_FAIL_PAUSE;
    return chance(pen.world, 0.5) ? ON_FAIL_ALARM : ON_FAIL_WARN;
}

/* Gives the row's label. */
static int write_row(Pen pen, Line line, Cells cells)
{
    static const char *const POLICIES[] = {"abort", "abort_all", "pause", "alarm", "warn"};
    World *world = pen.world;
    bool judges = line.action == ACTION_SEND || cells.method;
    line.file = pen.file;
    line.in_cleanup = pen.in_cleanup;
    line.on_fail = invent_policy(pen, line.action);
    line.link = pick(world, world->link_count);
    line.judge_link = chance(world, 0.8) ? line.link : pick(world, world->link_count);
    const char *texts[] = {cells.satellite,
                           ACTION_NAMES[line.action],
                           cells.command,
                           cells.arguments,
                           cells.parameter,
                           cells.method,
                           cells.value,
                           cells.when,
                           seconds_of(pen, cells.timeout),
                           seconds_of(pen, cells.delay),
                           judges ? POLICIES[line.on_fail] : NULL,
                           judges ? text_of(pen, "L%d,L%d", line.link, line.judge_link) : NULL};
    g_string_append_printf(pen.text, "%u", world->lines->len);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_append_printf(pen.text, ",%s", texts[i] ? texts[i] : "");
    g_string_append_c(pen.text, '\n');
    g_array_append_val(world->lines, line);
    return (int)world->lines->len - 1;
}

static void write_plain(Pen pen, Action action, const char *value)
{
    write_row(pen, (Line){.action = action}, (Cells){.value = value});
}

static const char *invent_scope(Pen pen)
{
    return !pen.in_scope && chance(pen.world, 0.1) ? text_of(pen, "%c", 'A' + pick(pen.world, pen.world->craft_count))
                                                   : NULL;
}

static void write_command(Pen pen, bool ends_cleanup)
{
    World *world = pen.world;
    /* It is a command like the last that can take the credit for it. */
    if (chance(world, 0.6)) {
        world->last_command = pick(world, COMMANDS);
        world->last_argument = pick(world, STATE_VALUES);
    }
    int id = world->last_command, value = world->last_argument;
    const Deed *deed = &world->deeds[id];
    Cells cells = {ends_cleanup ? NULL : invent_scope(pen), text_of(pen, "C%d", id),
                   .delay = chance(world, 0.1) ? time_below(world, world->most_lag) : 0};
    if (deed->told == TOLD_ARGUMENT)
        cells.arguments = text_of(pen, "to=%s%d", world->slots[deed->state].shown == AS_TENTHS ? "3." : "", value);
    write_row(pen, (Line){ACTION_SEND, .ends_cleanup = ends_cleanup}, cells);
}

static void write_send(Pen pen)
{
    write_command(pen, false);
}

static int write_comparison(Pen pen, Action action, const char *when)
{
    World *world = pen.world;
    Line line = {action, .slot = pick(world, STATES), .value = 1 + pick(world, STATE_VALUES - 1),
                 .below = chance(world, 0.5)};
    if (world->deeds[world->last_command].state != NO_SLOT && chance(world, 0.7))
        line.slot = world->deeds[world->last_command].state;
    if (action == ACTION_GUARD) {
        line.value = LOCKED_OUT;
        line.below = true;
    }
    return write_row(pen, line,
                     (Cells){.parameter = text_of(pen, "p%d", line.slot),
                             .method = line.below ? "lt" : "ge",
                             .value = state_of(pen, line.slot, line.value),
                             .when = when,
                             .timeout = action == ACTION_GUARD ? 0 : invent_timeout(world)});
}

static void write_check(Pen pen)
{
    static const char *const WHENS[] = {"after", "before", "once", "always"};
    write_comparison(pen, ACTION_CHECK, WHENS[pick(pen.world, G_N_ELEMENTS(WHENS))]);
}

static void write_aside(Pen pen)
{
    World *world = pen.world;
    int which = pick(world, 4);
    if (which == 0)
        write_plain(pen, ACTION_LIMITS, chance(world, 0.5) ? "wide" : NULL);
    else if (which == 1)
        write_row(pen, (Line){.action = ACTION_RECORD},
                  (Cells){.parameter = "p1|p5", .timeout = invent_timeout(world)});
    else if (which == 2 && world->policy.attended)
        write_plain(pen, ACTION_PROMPT, "Ready?");
    else
        write_row(pen, (Line){.action = ACTION_WAIT},
                  (Cells){invent_scope(pen), .delay = 1 + time_below(world, NANOS_PER_SECOND)});
}

static void write_sync(Pen pen)
{
    if (!pen.in_if && !pen.in_lock && !pen.in_cleanup)
        write_row(pen, (Line){.action = ACTION_SYNC}, (Cells){.satellite = invent_scope(pen)});
}

static void write_loop(Pen pen)
{
    World *world = pen.world;
    const char *scope = invent_scope(pen);
    pen.in_scope |= scope != NULL;
    write_row(pen, (Line){.action = ACTION_REPEAT},
              (Cells){scope, .value = text_of(pen, "%d", pick(world, 4)),
                      .delay = !pen.in_cleanup && chance(world, 0.3) ? time_below(world, NANOS_PER_SECOND) : 0});
    write_rows(pen, 1 + pick(world, 3));
    if (chance(world, 0.4))
        write_comparison(pen, ACTION_END, NULL);
    else
        write_plain(pen, ACTION_END, NULL);
}

static void write_if(Pen pen)
{
    write_comparison(pen, ACTION_IF, NULL);
    pen.in_if = true;
    write_rows(pen, 1 + pick(pen.world, 3));
    if (chance(pen.world, 0.5)) {
        write_plain(pen, ACTION_ELSE, NULL);
        write_rows(pen, 1 + pick(pen.world, 3));
    }
    write_plain(pen, ACTION_END, NULL);
}

static void write_guarded(Pen pen)
{
    int label = write_comparison(pen, ACTION_GUARD, NULL);
    write_rows(pen, 1 + pick(pen.world, 3));
    write_plain(pen, ACTION_UNGUARD, text_of(pen, "%d", label));
}

static void write_locked(Pen pen)
{
    if (pen.in_lock)
        return;
    const char *name = text_of(pen, "%d", pick(pen.world, LOCKS));
    pen.in_lock = true;
    write_plain(pen, ACTION_LOCK, name);
    write_rows(pen, 1 + pick(pen.world, 3));
    write_plain(pen, ACTION_UNLOCK, name);
}

static void write_call(Pen pen)
{
    if (pen.world->file_count < MOST_FILES)
        write_plain(pen, ACTION_CALL, write_file(pen, pen.file));
}

static void write_rows(Pen pen, int count)
{
    static void (*const PLAIN[])(Pen) = {write_check, write_check, write_aside, write_sync};
    static void (*const BLOCKS[])(Pen) = {write_loop, write_if, write_guarded, write_locked, write_call};
    pen.depth++;
    while (count--) {
        if (pen.depth < 4 && chance(pen.world, 0.2))
            BLOCKS[pick(pen.world, G_N_ELEMENTS(BLOCKS))](pen);
        else if (chance(pen.world, 0.25))
            PLAIN[pick(pen.world, G_N_ELEMENTS(PLAIN))](pen);
        else
            write_send(pen);
    }
}

static void write_top_body(Pen pen)
{
    if (chance(pen.world, 0.3))
        write_row(pen, (Line){ACTION_GUARD, .slot = FAULTS},
                  (Cells){.parameter = text_of(pen, "p%d", FAULTS), .method = "eq", .value = "0"});
    write_plain(pen, ACTION_REPEAT, text_of(pen, "%d", 1 + pick(pen.world, 10)));
    write_rows(pen, 4 + pick(pen.world, 14));
    write_plain(pen, ACTION_END, NULL);
}

static const char *write_file(Pen pen, int caller)
{
    World *world = pen.world;
    g_autoptr(GString) text = pen.text = g_string_new("step,satellite,action,command,arguments,parameter,method,value,"
                                                      "when,timeout_s,delay_s,on_fail,link,judge_link\n");
    pen.file = world->file_count++;
    world->files[pen.file] = (File){caller, caller < 0 || chance(world, 0.7)};
    write_send(pen);
    if (caller < 0)
        write_top_body(pen);
    else
        write_rows(pen, pick(world, 4));
    if (world->files[pen.file].has_cleanup) {
        pen.in_cleanup = true;
        write_plain(pen, ACTION_CLEANUP, NULL);
        write_rows(pen, pick(world, 5));
        write_command(pen, true);
    }
    return supply_file(world, text_of(pen, "%d.csv", pen.file), text);
}

const char *invent_procedure(World *world)
{
    return write_file((Pen){.world = world}, -1);
}
