/* A position as the text that the record holds. */
#include "procedure/position.h"

#include "campaign/campaign.h"
#include "codec/value.h"

#include <string.h>

enum { VERSION = 2 };
static const char *const PHASE_NAMES[] = {"at", "open", "failed", "done", NULL};

static void append_number(GString *out, const char *key, int64_t number)
{
    char text[sizeof " guards_armed=" + VALUE_NUMBER_SIZE];
    size_t length = strlen(key);
    g_assert(length + VALUE_NUMBER_SIZE <= sizeof text);
    length += value_format_integer(number, mempcpy(text, key, length));
    g_string_append_len(out, text, (gssize)length);
}

static void append_unless_0(GString *out, const char *key, int64_t number)
{
    if (number)
        append_number(out, key, number);
}

static void append_row(GString *out, const char *key, const Program *program, int row)
{
    append_unless_0(out, key, row);
    if (row)
        append_number(out, ":", program->rows[row].identity);
}

void position_write(GString *out, const Program *program, const Position *position)
{
    append_number(g_string_truncate(out, 0), "version=", VERSION);
    append_row(out, " row=", program, position->row);
    g_string_append(g_string_append(out, " phase="), PHASE_NAMES[position->phase]);
    append_unless_0(out, " until=", position->until);
    append_unless_0(out, " left_out=", position->left_out);
    append_unless_0(out, " stopped=", position->stopped);
    append_unless_0(out, " stops_all=", position->stops_all);
    append_unless_0(out, " serial=", position->serial);
    append_unless_0(out, " attempt=", position->attempt);
    append_unless_0(out, " failed=", position->failed);
    append_unless_0(out, " changes=", position->changes);
    append_unless_0(out, " undecided=", position->undecided);
    append_unless_0(out, " borrowed=", position->borrowed);
    if (position->left_values)
        g_string_append(g_string_append(out, " left_values="), position->left_values);
    append_unless_0(out, " failures=", position->failures);
    append_row(out, " limits=", program, position->limits);
    append_row(out, " lock=", program, position->lock);
    append_unless_0(out, " guards_armed=", position->guards_armed);
    for (int i = 0; i < position->baselines.count; i++) {
        append_number(out, " baseline=", position->baselines.items[i].key);
        value_append(g_string_append_c(out, ':'), position->baselines.items[i].raw);
    }
    for (int link = 0; link < SATELLITE_MAX_LINKS; link++)
        if (position->delays[link]) {
            append_number(out, " delay=", link);
            append_number(out, ":", position->delays[link]);
        }
    for (const Frame *frame = position->frames; frame < position->frames + position->depth; frame++) {
        append_row(out, " frame=", program, frame->row);
        append_number(out, ":", frame->round);
        append_unless_0(out, " started=", program->rows[frame->row].delay ? frame->started : 0);
        if (program->rows[frame->row].rounds != frame->rounds)
            append_number(out, " rounds=", frame->rounds);
    }
    for (int i = 0; i < position->owed_count; i++) {
        const OwedRow *owed = &position->owed[i];
        append_row(out, " owed=", program, owed->row);
        append_number(out, ":", owed->link);
        append_unless_0(out, " kept_for=", owed->kept_for);
        g_string_append(g_string_append_c(out, ':'), owed->round);
    }
    if (position->detour.row) {
        append_row(out, " detour=", program, position->detour.row);
        append_number(out, ":", position->detour.until);
        append_number(out, ":", position->detour.link);
        g_string_append(g_string_append_c(out, ':'), PHASE_NAMES[position->detour.phase]);
    }
}

void position_write_guard(GString *out, const Program *program, int row)
{
    append_row(out, " guard=", program, row);
}

typedef struct {
    const char *rest;
    const Program *program;
    bool has_shape; /* it comes from format 1, whose rows have no identities */
    bool sound;
    OwedRow *owed; /* room for POSITION_MOST_OWED */
} Reader;

static bool take(Reader *reader, const char *text)
{
    bool found = g_str_has_prefix(reader->rest, text);
    reader->rest += found ? strlen(text) : 0;
    return found;
}

static int64_t read_number(Reader *reader, int64_t least, int64_t most)
{
    char *end;
    int64_t number = g_ascii_strtoll(reader->rest, &end, 10);
    bool fits = end != reader->rest && number >= least && number <= most;
    reader->sound &= fits;
    reader->rest = end;
    take(reader, ":");
    return fits ? number : least;
}

static int read_row(Reader *reader)
{
    const Program *program = reader->program;
    int row = read_number(reader, 1, reader->has_shape ? program->count : INT32_MAX);
    if (reader->has_shape)
        return row;
    uint32_t identity = read_number(reader, 0, UINT32_MAX);
    if (row <= program->count && program->rows[row].identity == identity)
        return row;
    for (row = program->count; row > 1 && program->rows[row].identity != identity;)
        row--;
    reader->sound &= program->rows[row].identity == identity;
    return row;
}

static int read_row_of(Reader *reader, Action action)
{
    int row = read_row(reader);
    reader->sound &= reader->program->rows[row].action == action;
    return row;
}

static void read_frame(Reader *reader, Frame *frame)
{
    frame->row = read_row(reader);
    const Instruction *opener = &reader->program->rows[frame->row];
    frame->round = read_number(reader, 1, INT32_MAX);
    frame->started = take(reader, " started=") ? read_number(reader, 0, INT64_MAX / 2) : 0;
    frame->rounds = take(reader, " rounds=") ? read_number(reader, 0, INT32_MAX) : opener->rounds;
    reader->sound &=
        (opener->action == ACTION_CALL || action_is_loop(opener->action)) && frame->rounds != ROUNDS_UNKNOWN;
}

static Phase read_phase(Reader *reader)
{
    for (Phase phase = 0; PHASE_NAMES[phase]; phase++)
        if (take(reader, PHASE_NAMES[phase]))
            return phase;
    reader->sound = false;
    return PHASE_AT;
}

static bool read_cleanup_key(Reader *reader, Position *position)
{
    if (position->owed_count < POSITION_MOST_OWED && take(reader, " owed=")) {
        OwedRow *owed = &reader->owed[position->owed_count++];
        owed->row = read_row(reader);
        owed->link = read_number(reader, 0, SATELLITE_MAX_LINKS - 1);
        owed->kept_for = take(reader, " kept_for=") ? read_number(reader, 0, INT64_MAX) : 0;
        g_autofree char *round = g_strndup(reader->rest, strspn(reader->rest, "0123456789."));
        take(reader, round);
        owed->round = g_intern_string(round);
    } else if (take(reader, " detour=")) {
        position->detour.row = read_row(reader);
        position->detour.until = read_number(reader, 0, INT64_MAX);
        position->detour.link = read_number(reader, 0, SATELLITE_MAX_LINKS - 1);
        position->detour.phase = read_phase(reader);
    } else if (take(reader, " undecided=")) {
        position->undecided = read_number(reader, 0, INT64_MAX);
    } else if (take(reader, " borrowed=")) {
        position->borrowed = read_number(reader, 0, INT64_MAX);
    } else if (take(reader, " left_values=")) {
        g_autofree char *list = g_strndup(reader->rest, strcspn(reader->rest, " "));
        take(reader, list);
        position->left_values = g_intern_string(list);
    } else if (take(reader, " left_out=")) {
        position->left_out = read_number(reader, 0, 1);
    } else {
        return false;
    }
    return true;
}

static void read_baseline(Reader *reader, SavedBaseline *baseline)
{
    baseline->key = read_number(reader, 0, UINT32_MAX);
    g_autofree char *raw = g_strndup(reader->rest, strcspn(reader->rest, " "));
    take(reader, raw);
    reader->sound &= value_parse(raw, &baseline->raw);
}

static bool read_watching_key(Reader *reader, Position *position, GArray *guards)
{
    if (take(reader, " limits=")) {
        position->limits = read_row_of(reader, ACTION_LIMITS);
    } else if (take(reader, " guard=")) {
        int guard = read_row_of(reader, ACTION_GUARD);
        if (guards)
            g_array_append_val(guards, guard);
    } else if (take(reader, " guards_armed=")) {
        position->guards_armed = read_number(reader, 0, 1);
    } else if (position->baselines.count < MOST_SAVED_BASELINES && take(reader, " baseline=")) {
        read_baseline(reader, &position->baselines.items[position->baselines.count++]);
    } else if (take(reader, " delay=")) {
        int64_t link = read_number(reader, 0, SATELLITE_MAX_LINKS - 1);
        position->delays[link] = read_number(reader, 0, NANOS_NEVER / 2);
    } else {
        return false;
    }
    return true;
}

static void read_key(Reader *reader, Position *position, GArray *guards)
{
    if (take(reader, " shape=")) {
        read_number(reader, reader->program->shape, reader->program->shape);
        reader->has_shape = true;
    } else if (take(reader, " row=")) {
        position->row = read_row(reader);
    } else if (take(reader, " phase=")) {
        position->phase = read_phase(reader);
    } else if (take(reader, " until=")) {
        position->until = read_number(reader, 0, INT64_MAX);
    } else if (take(reader, " failed=")) {
        position->failed = read_number(reader, 0, position->serial);
    } else if (take(reader, " changes=")) {
        position->changes = read_number(reader, 0, INT64_MAX / 2);
    } else if (take(reader, " stopped=")) {
        position->stopped = read_number(reader, 0, 1);
    } else if (take(reader, " stops_all=")) {
        position->stops_all = read_number(reader, 0, 1);
    } else if (take(reader, " serial=")) {
        position->serial = read_number(reader, 0, INT64_MAX / 2);
    } else if (take(reader, " attempt=")) {
        position->attempt = read_number(reader, 0, position->serial);
    } else if (take(reader, " failures=")) {
        position->failures = read_number(reader, 0, INT32_MAX);
    } else if (take(reader, " lock=")) {
        position->lock = read_row_of(reader, ACTION_LOCK);
    } else if (position->depth < PROGRAM_MOST_DEPTH && take(reader, " frame=")) {
        read_frame(reader, &position->frames[position->depth++]);
    } else if (!read_watching_key(reader, position, guards) && !read_cleanup_key(reader, position)) {
        reader->sound = false;
    }
}

bool position_read(const char *text, const Program *program, Position *position, GArray *guards, GError **error)
{
    *position = POSITION_START;
    if (!text)
        return true;
    OwedRow owed[POSITION_MOST_OWED];
    Reader reader = {text, program, .sound = true, .owed = owed};
    position->owed = owed;
    take(&reader, "version=");
    read_number(&reader, VERSION, VERSION);
    while (reader.sound && *reader.rest)
        read_key(&reader, position, guards);
    position->owed = NULL;
    if (position->owed_count)
        position_set_owed(position, owed, position->owed_count);
    return reader.sound || fail(error, "the procedure's rows or commands are no longer those that the run stood in");
}
