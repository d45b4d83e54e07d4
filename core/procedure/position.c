#include "procedure/position.h"

#include "codec/value.h"

#include <string.h>

void position_set_owed(Position *position, const OwedRow *rows, int count)
{
    static GMutex mutex;
    static GHashTable *lists;
    g_mutex_lock(&mutex);
    lists = lists ? lists : g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) list = g_bytes_new(rows, count * sizeof *rows);
    if (!g_hash_table_contains(lists, list))
        g_hash_table_add(lists, g_bytes_ref(list));
    position->owed = g_bytes_get_data(g_hash_table_lookup(lists, list), NULL);
    position->owed_count = count;
    g_mutex_unlock(&mutex);
}

/* The list is ",IDENTITY:VALUES" for each row. */
char *position_left_values(const Position *position, const Instruction *row)
{
    g_autofree char *key = g_strdup_printf(",%u:", row->identity);
    const char *found = position->left_values ? strstr(position->left_values, key) : NULL;
    return found ? g_strndup(found + strlen(key), strcspn(found + strlen(key), ",")) : NULL;
}

void position_leave_values(Position *position, const Instruction *row, const char *values)
{
    g_autofree char *earlier = position_left_values(position, row);
    if (earlier)
        return;
    g_autofree char *list =
        g_strdup_printf("%s,%u:%s", position->left_values ? position->left_values : "", row->identity, values);
    if (strlen(list) <= POSITION_MOST_LEFT_BYTES)
        position->left_values = g_intern_string(list);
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
    return position->detour.row || program->rows[position->row].in_cleanup;
}

static int row_at_level(const Position *position, int level)
{
    return level < position->depth ? position->frames[level].row
           : position->detour.row  ? position->detour.row
                                   : position->row;
}

bool position_in_last_cleanup(const Position *position, const Program *program)
{
    const Instruction *top = &program->rows[row_at_level(position, 0)];
    return top->in_cleanup || (position->detour.row && top->action == ACTION_END_OF_FILE);
}

const char *position_case(const Position *position, const Program *program)
{
    for (int level = 0; level <= position->depth; level++) {
        int row = row_at_level(position, level);
        if (program->rows[row].case_row || program->rows[row].in_cleanup)
            return program_case_of(program, row);
    }
    return NULL;
}

const Frame *position_loop(const Position *position, const Program *program)
{
    const Frame *frame = position->depth ? &position->frames[position->depth - 1] : NULL;
    return frame && action_is_loop(program->rows[frame->row].action) ? frame : NULL;
}

int position_owed_at_hand(const Position *position)
{
    for (int i = 0; position->detour.row && i < position->owed_count; i++)
        if (position->owed[i].link == position->detour.link)
            return i;
    return -1;
}

int64_t position_kept_for(const Position *position)
{
    int owed = position_owed_at_hand(position);
    return position->borrowed || owed < 0 ? position->borrowed : position->owed[owed].kept_for;
}

void position_append_round(GString *out, const Position *position, const Program *program)
{
    int at_hand = position_owed_at_hand(position);
    if (at_hand >= 0) {
        g_string_append(out, position->owed[at_hand].round);
        return;
    }
    for (int i = 0; i < position->depth; i++)
        if (action_is_loop(program->rows[position->frames[i].row].action))
            value_append(out->len ? g_string_append_c(out, '.') : out, value_integer(position->frames[i].round));
}

double position_share(const Position *position, const Program *program)
{
    const Instruction *rows = program->rows;
    double done = rows[position->row].steps_before, all = rows[rows[1].last].steps_before;
    for (int level = position->depth; level-- > 0;) {
        const Frame *frame = &position->frames[level];
        const Instruction *opener = &rows[frame->row];
        done += opener->action == ACTION_CALL
                    ? opener->steps_before
                    : (double)(frame->round - 1) * (rows[opener->target].steps_before - opener->steps_before);
        /* Such a loop was counted as one round, which its rounds now share. */
        if (opener->rounds == ROUNDS_UNKNOWN)
            done = opener->steps_before + (done - opener->steps_before) / (double)MAX(frame->rounds, 1);
    }
    return all > 0 ? MIN(done / all, 1) : 0;
}
