#include "procedure/position.h"

#include "codec/value.h"

static void append_number(GString *out, int64_t number, char after)
{
    value_append(out, value_integer(number));
    g_string_append_c(out, after);
}

void position_write(GString *out, const Program *program, const Position *position, const int *guards,
                    size_t guard_count)
{
    const int64_t head[] = {
        program->shape,   position->row,     position->phase,    position->stopped + 2 * position->stops_all,
        position->serial, position->attempt, position->failures, position->limits,
        position->lock,   position->depth};
    g_string_truncate(out, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(head); i++)
        append_number(out, head[i], ' ');
    for (int i = 0; i < position->depth; i++) {
        append_number(out, position->frames[i].row, ' ');
        append_number(out, position->frames[i].round, ' ');
    }
    for (size_t i = 0; i < guard_count; i++)
        append_number(out, guards[i], ' ');
    g_string_truncate(out, out->len - 1);
}

typedef struct {
    const char *rest;
    const Program *program;
    bool sound;
} Reader;

static int64_t read_number(Reader *reader, int64_t least, int64_t most)
{
    char *end;
    int64_t number = g_ascii_strtoll(reader->rest, &end, 10);
    bool fits = end != reader->rest && number >= least && number <= most;
    reader->sound &= fits;
    reader->rest = end;
    return fits ? number : least;
}

/* A row with one of two actions, or 0 where `least` allows it. */
static int read_row(Reader *reader, int least, Action action, Action other)
{
    int row = read_number(reader, least, reader->program->count);
    reader->sound &= !row || reader->program->rows[row].action == action || reader->program->rows[row].action == other;
    return row;
}

bool position_read(const char *text, const Program *program, Position *position, GArray *guards, GError **error)
{
    *position = POSITION_START;
    if (!text)
        return true;
    Reader reader = {text, program, true};
    read_number(&reader, program->shape, program->shape);
    position->row = read_number(&reader, 1, program->count);
    position->phase = read_number(&reader, PHASE_AT, PHASE_DONE);
    int64_t stops = read_number(&reader, 0, 3);
    position->stopped = stops & 1;
    position->stops_all = stops & 2;
    position->serial = read_number(&reader, 0, INT64_MAX / 2);
    position->attempt = read_number(&reader, 0, position->serial);
    position->failures = read_number(&reader, 0, INT32_MAX);
    position->limits = read_row(&reader, 0, ACTION_LIMITS, ACTION_LIMITS);
    position->lock = read_row(&reader, 0, ACTION_LOCK, ACTION_LOCK);
    position->depth = read_number(&reader, 0, PROGRAM_MOST_DEPTH);
    for (Frame *frame = position->frames; frame < position->frames + position->depth; frame++) {
        frame->row = read_row(&reader, 1, ACTION_CALL, ACTION_REPEAT);
        frame->round = read_number(&reader, 1, INT32_MAX);
    }
    while (reader.sound && *reader.rest) {
        int guard = read_row(&reader, 1, ACTION_GUARD, ACTION_GUARD);
        if (guards)
            g_array_append_val(guards, guard);
    }
    return reader.sound || fail(error, "the procedure's rows or commands are no longer those that the run stood in");
}

int position_compare(const Position *first, const Position *second)
{
    for (int i = 0;; i++) {
        Frame mine = i < first->depth ? first->frames[i] : (Frame){.row = first->row};
        Frame theirs = i < second->depth ? second->frames[i] : (Frame){.row = second->row};
        if (mine.row != theirs.row)
            return mine.row - theirs.row;
        if (mine.round != theirs.round || !mine.round)
            return (mine.round > theirs.round) - (mine.round < theirs.round);
    }
}

bool position_is_for(const Position *position, const Program *program, const char *satellite)
{
    for (int i = 0; i < position->depth; i++)
        if (!scope_includes(program->rows[position->frames[i].row].scope, satellite))
            return false;
    return scope_includes(program->rows[position->row].scope, satellite);
}

bool position_in_cleanup(const Position *position, const Program *program)
{
    for (int i = 0; i < position->depth; i++)
        if (program->rows[position->frames[i].row].in_cleanup)
            return true;
    return program->rows[position->row].in_cleanup;
}

void position_append_round(GString *out, const Position *position, const Program *program)
{
    for (int i = 0; i < position->depth; i++)
        if (program->rows[position->frames[i].row].action == ACTION_REPEAT)
            value_append(out->len ? g_string_append_c(out, '.') : out, value_integer(position->frames[i].round));
}

double position_share(const Position *position, const Program *program)
{
    const Instruction *rows = program->rows;
    double done = rows[position->row].steps_before, all = rows[rows[1].last].steps_before;
    for (const Frame *frame = position->frames; frame < position->frames + position->depth; frame++) {
        const Instruction *opener = &rows[frame->row];
        done += opener->action == ACTION_CALL
                    ? opener->steps_before
                    : (double)(frame->round - 1) * (rows[opener->target].steps_before - opener->steps_before);
    }
    return all > 0 ? MIN(done / all, 1) : 0;
}
