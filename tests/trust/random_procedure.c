#include "random_run.h"

/* Where rows are being written. */
typedef struct {
    RandomRun *run;
    GString *text;
    int file, depth;
    bool in_if, in_lock, in_cleanup, in_scope;
} Writer;

typedef struct {
    const char *satellite, *command, *arguments, *parameter, *method, *value, *when;
    Nanos timeout, delay;
} Cells;

static void write_rows(Writer writer, int count);
static const char *write_file(Writer writer, int caller);

G_GNUC_PRINTF(2, 3) static const char *text_of(Writer writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return input_own(writer.run->input, text, g_free);
}

static const char *seconds_of(Writer writer, Nanos time)
{
    return time ? text_of(writer, "%.9f", (double)time / NANOS_PER_SECOND) : NULL;
}

static const char *state_of(Writer writer, int slot, int value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_state(text, &writer.run->slots[slot], value);
    return text_of(writer, "%s", text->str);
}

static OnFail random_policy(Writer writer, Action action)
{
    static const OnFail STOPS[] = {ON_FAIL_ABORT, ON_FAIL_ABORT, ON_FAIL_ABORT_ALL};
    if (chance(writer.run, writer.run->strictness))
        return STOPS[pick(writer.run, writer.in_cleanup ? 2 : 3)];
    if (writer.run->policy.attended && action != ACTION_GUARD && chance(writer.run, 0.1))
        return ON_FAIL_PAUSE;
    return chance(writer.run, 0.5) ? ON_FAIL_ALARM : ON_FAIL_WARN;
}

/* Gives the row's label. */
static int write_row(Writer writer, Line line, Cells cells)
{
    static const char *const POLICIES[] = {"abort", "abort_all", "pause", "alarm", "warn"};
    RandomRun *run = writer.run;
    bool judges = line.action == ACTION_SEND || cells.method;
    line.file = writer.file;
    line.in_cleanup = writer.in_cleanup;
    line.must_go_out =
        line.action == ACTION_SEND && line.in_cleanup && !line.file && writer.depth <= 1 && !cells.satellite;
    line.on_fail = random_policy(writer, line.action);
    line.link = pick(run, run->link_count);
    line.judge_link = chance(run, 0.8) ? line.link : pick(run, run->link_count);
    const char *texts[] = {cells.satellite,
                           ACTION_NAMES[line.action],
                           cells.command,
                           cells.arguments,
                           cells.parameter,
                           cells.method,
                           cells.value,
                           cells.when,
                           seconds_of(writer, cells.timeout),
                           seconds_of(writer, cells.delay),
                           judges ? POLICIES[line.on_fail] : NULL,
                           judges ? text_of(writer, "L%d,L%d", line.link, line.judge_link) : NULL};
    g_string_append_printf(writer.text, "%u", run->lines->len);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_append_printf(writer.text, ",%s", texts[i] ? texts[i] : "");
    g_string_append_c(writer.text, '\n');
    g_array_append_val(run->lines, line);
    return (int)run->lines->len - 1;
}

static void write_plain(Writer writer, Action action, const char *value)
{
    write_row(writer, (Line){.action = action}, (Cells){.value = value});
}

static const char *random_scope(Writer writer)
{
    return !writer.in_scope && chance(writer.run, 0.1)
               ? text_of(writer, "%c", 'A' + pick(writer.run, writer.run->satellite_count))
               : NULL;
}

static void write_command(Writer writer, bool ends_cleanup)
{
    RandomRun *run = writer.run;
    /* It is a command like the last that can take the credit for it. */
    if (chance(run, 0.6)) {
        run->last_command = pick(run, COMMANDS);
        run->last_argument = pick(run, STATE_VALUES);
    }
    int id = run->last_command, value = run->last_argument;
    const CommandTruth *command = &run->commands[id];
    Cells cells = {ends_cleanup ? NULL : random_scope(writer), text_of(writer, "C%d", id),
                   .delay = chance(run, 0.1) ? time_below(run, run->most_lag) : 0};
    if (command->declared == DECLARED_ARGUMENT)
        cells.arguments = text_of(writer, "to=%s%d", run->slots[command->state].shown == AS_TENTHS ? "3." : "", value);
    write_row(writer, (Line){ACTION_SEND, .ends_cleanup = ends_cleanup}, cells);
}

static void write_send(Writer writer)
{
    write_command(writer, false);
}

static int write_comparison(Writer writer, Action action, const char *when)
{
    RandomRun *run = writer.run;
    Line line = {action, .slot = pick(run, STATES), .value = 1 + pick(run, STATE_VALUES - 1),
                 .below = chance(run, 0.5)};
    if (run->commands[run->last_command].state != NO_SLOT && chance(run, 0.7))
        line.slot = run->commands[run->last_command].state;
    if (action == ACTION_GUARD) {
        line.value = LOCKED_OUT;
        line.below = true;
    }
    return write_row(writer, line,
                     (Cells){.parameter = text_of(writer, "p%d", line.slot),
                             .method = line.below ? "lt" : "ge",
                             .value = state_of(writer, line.slot, line.value),
                             .when = when,
                             .timeout = action == ACTION_GUARD ? 0 : random_timeout(run)});
}

static void write_check(Writer writer)
{
    static const char *const WHENS[] = {"after", "before", "once", "always"};
    write_comparison(writer, ACTION_CHECK, WHENS[pick(writer.run, G_N_ELEMENTS(WHENS))]);
}

static void write_other_row(Writer writer)
{
    RandomRun *run = writer.run;
    int which = pick(run, 4);
    if (which == 0)
        write_plain(writer, ACTION_LIMITS, chance(run, 0.5) ? "wide" : NULL);
    else if (which == 1)
        write_row(writer, (Line){.action = ACTION_RECORD},
                  (Cells){.parameter = "p1|p5", .timeout = random_timeout(run)});
    else if (which == 2 && run->policy.attended)
        write_plain(writer, ACTION_PROMPT, "Ready?");
    else
        write_row(writer, (Line){.action = ACTION_WAIT},
                  (Cells){random_scope(writer), .delay = 1 + time_below(run, NANOS_PER_SECOND)});
}

static void write_sync(Writer writer)
{
    if (!writer.in_if && !writer.in_lock && !writer.in_cleanup)
        write_row(writer, (Line){.action = ACTION_SYNC}, (Cells){.satellite = random_scope(writer)});
}

static void write_loop(Writer writer)
{
    RandomRun *run = writer.run;
    const char *scope = random_scope(writer);
    writer.in_scope |= scope != NULL;
    write_row(writer, (Line){.action = ACTION_REPEAT},
              (Cells){scope, .value = text_of(writer, "%d", pick(run, 4)),
                      .delay = !writer.in_cleanup && chance(run, 0.3) ? time_below(run, NANOS_PER_SECOND) : 0});
    write_rows(writer, 1 + pick(run, 3));
    if (chance(run, 0.4))
        write_comparison(writer, ACTION_END, NULL);
    else
        write_plain(writer, ACTION_END, NULL);
}

static void write_if(Writer writer)
{
    write_comparison(writer, ACTION_IF, NULL);
    writer.in_if = true;
    write_rows(writer, 1 + pick(writer.run, 3));
    if (chance(writer.run, 0.5)) {
        write_plain(writer, ACTION_ELSE, NULL);
        write_rows(writer, 1 + pick(writer.run, 3));
    }
    write_plain(writer, ACTION_END, NULL);
}

static void write_guarded(Writer writer)
{
    int label = write_comparison(writer, ACTION_GUARD, NULL);
    write_rows(writer, 1 + pick(writer.run, 3));
    write_plain(writer, ACTION_UNGUARD, text_of(writer, "%d", label));
}

static void write_locked(Writer writer)
{
    if (writer.in_lock)
        return;
    const char *name = text_of(writer, "%d", pick(writer.run, LOCKS));
    writer.in_lock = true;
    write_plain(writer, ACTION_LOCK, name);
    write_rows(writer, 1 + pick(writer.run, 3));
    write_plain(writer, ACTION_UNLOCK, name);
}

static void write_call(Writer writer)
{
    if (writer.run->file_count < MOST_FILES)
        write_plain(writer, ACTION_CALL, write_file(writer, writer.file));
}

static void write_rows(Writer writer, int count)
{
    static void (*const PLAIN[])(Writer) = {write_check, write_check, write_other_row, write_sync};
    static void (*const BLOCKS[])(Writer) = {write_loop, write_if, write_guarded, write_locked, write_call};
    writer.depth++;
    while (count--) {
        if (writer.depth < 4 && chance(writer.run, 0.2))
            BLOCKS[pick(writer.run, G_N_ELEMENTS(BLOCKS))](writer);
        else if (chance(writer.run, 0.25))
            PLAIN[pick(writer.run, G_N_ELEMENTS(PLAIN))](writer);
        else
            write_send(writer);
    }
}

static void write_top_body(Writer writer)
{
    if (chance(writer.run, 0.3))
        write_row(writer, (Line){ACTION_GUARD, .slot = FAULTS},
                  (Cells){.parameter = text_of(writer, "p%d", FAULTS), .method = "eq", .value = "0"});
    write_plain(writer, ACTION_REPEAT, text_of(writer, "%d", 1 + pick(writer.run, 10)));
    write_rows(writer, 4 + pick(writer.run, 14));
    write_plain(writer, ACTION_END, NULL);
}

static const char *write_file(Writer writer, int caller)
{
    RandomRun *run = writer.run;
    g_autoptr(GString) text = writer.text =
        g_string_new("step,satellite,action,command,arguments,parameter,method,value,"
                     "when,timeout_s,delay_s,on_fail,link,judge_link\n");
    writer.file = run->file_count++;
    run->files[writer.file] = (File){caller, caller < 0 || chance(run, 0.7)};
    write_send(writer);
    if (caller < 0)
        write_top_body(writer);
    else
        write_rows(writer, pick(run, 4));
    if (run->files[writer.file].has_cleanup) {
        writer.in_cleanup = true;
        write_plain(writer, ACTION_CLEANUP, NULL);
        write_rows(writer, pick(run, 5));
        write_command(writer, true);
    }
    return supply_file(run, text_of(writer, "%d.csv", writer.file), text);
}

const char *random_procedure(RandomRun *run)
{
    return write_file((Writer){.run = run}, -1);
}
