/* What must hold:
 * - The values are in a position before that position asks for the turn. So they outlive their satellite, the
 *   equipment's worker and a resume, and the equipment has them before it grants the last satellite's turn.
 * - Borrowed values are copies for this one row. No other row of the borrower sees them. */
#include "procedure/left_values.h"

#include "procedure/approval.h"
#include "procedure/attempt.h"
#include "procedure/computing.h"
#include "procedure/staging.h"

/* For each variable these fields, in base64 and with a colon after each. Stored positions hold this form, so it cannot
 * be event_pack's, which may change with each build. */
enum { PART_NAME, PART_NUMBER, PART_TEXT, PART_SOURCE, PART_OFFSET, PART_SIZE, PART_BYTES, PART_COUNT };

static void append_field(GString *out, const void *data, size_t size)
{
    g_autofree char *field = g_base64_encode(data, size);
    g_string_append_c(g_string_append(out, field), ':');
}

static char *write_values(const Runner *runner, const GArray *slots)
{
    Variables *variables = runner->computing.variables;
    int64_t kept_for = position_kept_for(&runner->position);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < slots->len; i++) {
        int slot = g_array_index(slots, int, i);
        Assignment assignment = {0};
        variables_describe(variables, variables_get(variables, (VariablePlace){slot, kept_for}), &assignment);
        if (!assignment.value)
            continue;
        Words offset = words_integer(assignment.offset), size = words_integer(assignment.size);
        const char *texts[] = {runner->program->variables[slot].name,
                               assignment.number,
                               assignment.text,
                               assignment.source,
                               offset.text,
                               size.text};
        for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
            append_field(out, texts[k], texts[k] ? strlen(texts[k]) + 1 : 0);
        append_field(out, assignment.bytes.data, assignment.bytes.size);
    }
    return g_string_free(out, FALSE);
}

static void read_values(Variables *variables, const char *text)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", -1);
    for (guint first = 0; first + PART_COUNT <= g_strv_length(fields); first += PART_COUNT) {
        const char *parts[PART_COUNT];
        gsize size = 0;
        g_autoptr(GPtrArray) scratch = scratch_new();
        for (int k = 0; k < PART_COUNT; k++) {
            const char *part = scratch_own(scratch, g_base64_decode(fields[first + k], &size));
            parts[k] = k == PART_BYTES || (size && !part[size - 1]) ? part : NULL;
        }
        if (parts[PART_NAME] && parts[PART_OFFSET] && parts[PART_SIZE])
            variables_take(variables, &(Assignment){.file = PROGRAM_TOP_FILE,
                                                    .name = parts[PART_NAME],
                                                    .value = "",
                                                    .number = parts[PART_NUMBER],
                                                    .text = parts[PART_TEXT],
                                                    .source = parts[PART_SOURCE],
                                                    .offset = g_ascii_strtoll(parts[PART_OFFSET], NULL, 10),
                                                    .size = g_ascii_strtoll(parts[PART_SIZE], NULL, 10),
                                                    .bytes = {(const uint8_t *)parts[PART_BYTES], size}});
    }
}

static void leave_values(Runner *runner)
{
    g_autoptr(GArray) slots = computing_slots_read(runner, runner->position.row);
    if (!slots->len)
        return;
    g_autofree char *values = write_values(runner, slots);
    position_leave_values(&runner->position, runner_instruction(runner), values);
}

static void borrow_values(Runner *runner, const char *values)
{
    g_autoptr(Variables) theirs = variables_new(runner->setup.plan, runner->setup.satellite);
    read_values(theirs, values);
    runner->position.borrowed = ++runner->position.serial;
    staging_add_copies(runner, theirs, runner->position.borrowed);
    staging_commit(runner, runner->position.row);
}

static bool send_as_last(Runner *runner)
{
    if (runner->client->turn.left_values)
        borrow_values(runner, runner->client->turn.left_values);
    return !computing_bind(runner, false) || approval_begin_send(runner);
}

static bool await_turn(Runner *runner)
{
    if (link_health_is_up(runner->tracker->health, runner_step(runner)->judgement.link))
        return attempt_await_turn(runner, send_as_last);
    equipment_client_release(runner->client);
    return runner_hand_back(runner);
}

bool left_values_begin_send(Runner *runner)
{
    bool is_bound = !runner_step(runner)->values;
    if (!is_bound)
        return runner_turn_to(runner, await_turn);
    leave_values(runner);
    return approval_begin_send(runner);
}
