/* From when to when each guard of a recorded run was in force. */
#include "rejudge/schedule_private.h"

static SetGuard *find_guard(const SatelliteReader *satellite, int64_t row)
{
    for (guint i = 0; i < satellite->guards->len; i++)
        if (g_array_index(satellite->guards, SetGuard, i).row == row)
            return &g_array_index(satellite->guards, SetGuard, i);
    return NULL;
}

void schedule_take_guard(Reader *reader)
{
    int row = (int)reader->event->guard.row;
    SetGuard *guard = find_guard(reader->satellite, row);
    if (guard && guard->is_restored && !guard->broke) {
        guard->is_restored = false;
        return;
    }
    if (!require_row(reader, row))
        return;
    if (guard && guard->broke) /* a loop has set it again */
        add_entry(reader, (ScheduleEntry){ENTRY_UNGUARD, .row = row});
    SetGuard set = {row, add_entry(reader, (ScheduleEntry){ENTRY_GUARD, .row = row, .set_by = reader->sequence}), false,
                    reader->sequence, false};
    if (guard)
        *guard = set;
    else
        g_array_append_val(reader->satellite->guards, set);
}

void schedule_take_unguard(Reader *reader)
{
    const Program *program = program_of(reader);
    GArray *guards = reader->satellite->guards;
    int64_t row = reader->event->unguard.row;
    /* Older records name a guard's own row before it takes new values. That does not end it. */
    if (row && (row < 0 || row > program->count || program->rows[row].action != ACTION_UNGUARD ||
                !scope_includes(program->rows[row].scope, reader->satellite->lifetime->satellite->id)))
        return;
    add_entry(reader, (ScheduleEntry){ENTRY_UNGUARD, .row = (int)row, .stopped = reader->satellite->stopped});
    for (guint i = guards->len; i-- > 0;)
        if (program_ends_guard(program, (int)row, g_array_index(guards, SetGuard, i).row))
            g_array_remove_index(guards, i);
}

void schedule_restore_guards(Reader *reader)
{
    SatelliteReader *own = reader->satellite;
    /* After a worker's death, only cleanup runs. */
    if (own->deaths)
        g_array_set_size(own->guards, 0);
    for (guint i = 0; i < own->guards->len; i++) {
        SetGuard *guard = &g_array_index(own->guards, SetGuard, i);
        guard->is_restored = true;
        guard->entry = add_entry(
            reader, (ScheduleEntry){ENTRY_GUARD, .row = guard->row, .set_by = guard->set_by, .is_restored = true,
                                    .was_armed = own->position && own->position->guards_armed && !guard->broke});
    }
}

bool schedule_take_guards_result(Reader *reader)
{
    SatelliteReader *satellite = reader->satellite;
    SetGuard *guard = satellite->parts->len ? find_guard(satellite, reader->event->result.step.row) : NULL;
    if (!guard)
        return false;
    guard->broke = true;
    entry_at(satellite, guard->entry)->event = reader->sequence;
    satellite->lifetime->due = MAX(satellite->lifetime->due, reader->event->at);
    return true;
}
