/* A user goes through these stages. Those in brackets are only for `together` outside cleanup:
 *
 *     IDLE -> WANTS -> [GRANTED -> READY] -> MAY_SEND -> [JOINED] -> SENT -> DELIVERED -> IDLE
 *                  `-> PASSED -> IDLE, for `together` in cleanup
 *
 * Nobody keeps a list of who sends together. Each of the three moves WANTS, READY and JOINED waits for every user whose
 * position still has the row ahead. So a user leaves only by a position that is in the journal already.
 *
 * What must hold:
 * - From GRANTED on a user holds the turn. Only those who send one command together hold it at once.
 * - A `together` command leaves only when each user has its intent, or is past the row. So no resume sends it again.
 * - In cleanup, a user is passed only for one that is known to have the row ahead, and has not been passed itself.
 * - Urgent cleanup waits for no more than LONGEST_TURN_WAIT, and other cleanup that is on its way. */
#include "procedure/equipment_turns.h"

#include "campaign/equipment.h"
#include "procedure/position.h"

typedef enum { IDLE, PASSED, WANTS, GRANTED, READY, MAY_SEND, JOINED, SENT, DELIVERED } Stage;

typedef struct {
    const Satellite *satellite;
    Position *position; /* NULL if it has none that fits the procedure */
    bool is_current;    /* that position is its newest */
    Stage stage;
    uint64_t request, ticket;
    TurnNeed need;
    bool together;
    const Satellite *objector; /* among those with whom it sends */
    Nanos since;               /* when its need became urgent; from its grant on, when that was */
    uint64_t seen_use;         /* the last that it took part in, or was told of */
} User;

struct EquipmentTurns {
    const Plan *plan;
    const Satellite *equipment;
    EquipmentTurnEvents events;
    uint64_t tickets;
    /* The last command. */
    uint64_t use;
    const User *used_by;
    Nanos used_until;
    size_t count;
    User users[];
};

#define FOR_EACH_USER(user, turns) \
    for (User * (user) = (turns)->users; (user) < (turns)->users + (turns)->count; (user)++)

EquipmentTurns *equipment_turns_new(const Plan *plan, const Satellite *equipment, EquipmentTurnEvents events)
{
    EquipmentTurns *turns = g_malloc(sizeof *turns + equipment->user_count * sizeof(User));
    *turns = (EquipmentTurns){plan, equipment, events, .count = equipment->user_count};
    for (size_t i = 0; i < turns->count; i++)
        turns->users[i] = (User){equipment->users[i], .position = plan_program(plan)->has_together && turns->count > 1
                                                                      ? g_memdup2(&POSITION_START, sizeof(Position))
                                                                      : NULL};
    return turns;
}

void equipment_turns_free(EquipmentTurns *turns)
{
    FOR_EACH_USER (user, turns)
        g_free(user->position);
    g_free(turns);
}

static void tell(const EquipmentTurns *turns, const User *user, EquipmentMessage message)
{
    message.number = user->request;
    turns->events.tell(turns->events.context, user - turns->users, &message);
}

static bool sends_with_others(const User *user)
{
    return user->together && user->need == NEED_ORDINARY;
}

static bool is_partner(const User *user, const User *other)
{
    return other->stage >= WANTS && other->stage <= JOINED && sends_with_others(user) && sends_with_others(other) &&
           position_compare(user->position, other->position) == 0;
}

static void take_objection(EquipmentTurns *turns, const User *objector)
{
    FOR_EACH_USER (user, turns)
        if (is_partner(objector, user))
            user->objector = objector->satellite;
}

static void end_turn(EquipmentTurns *turns, User *user, Nanos now)
{
    if (user->stage >= SENT)
        turns->used_until = now;
    user->stage = IDLE;
}

static void take_position(const EquipmentTurns *turns, User *user, const EquipmentMessage *message)
{
    user->is_current = message->detail;
    if (user->position &&
        !position_read(equipment_message_text(message), plan_program(turns->plan), user->position, NULL, NULL))
        g_clear_pointer(&user->position, g_free);
}

static void take_want(EquipmentTurns *turns, User *user, const EquipmentMessage *message, Nanos now)
{
    if (user->stage < WANTS || user->request != message->number) {
        end_turn(turns, user, now);
        user->stage = WANTS;
        user->request = message->number;
        user->ticket = ++turns->tickets;
        user->together = message->id && user->position;
        user->objector = NULL;
    }
    user->need = message->detail;
    user->since = now;
}

void equipment_turns_message(EquipmentTurns *turns, size_t index, const EquipmentMessage *message, Nanos now)
{
    User *user = &turns->users[index];
    if (message->kind == MESSAGE_POSITION)
        take_position(turns, user, message);
    else if (message->kind == MESSAGE_WANT)
        take_want(turns, user, message, now);
    else if (message->kind == MESSAGE_OBJECT)
        take_objection(turns, user);
    else if (message->kind == MESSAGE_READY && user->stage == GRANTED)
        user->stage = READY;
    else if ((message->kind == MESSAGE_WITHDRAW || message->kind == MESSAGE_FINISH) && user->stage == JOINED)
        user->stage = MAY_SEND;
    else if (message->kind == MESSAGE_RELEASE || message->kind == MESSAGE_GONE)
        end_turn(turns, user, now);
    user->is_current &= message->kind != MESSAGE_GONE;
}

static void note_use(EquipmentTurns *turns, User *user)
{
    user->stage = SENT;
    user->seen_use = turns->use;
    turns->used_by = user;
}

CommandTurn equipment_turns_command(EquipmentTurns *turns, size_t index)
{
    User *user = &turns->users[index];
    if (user->stage != MAY_SEND)
        return turns->count > 1 ? COMMAND_OUT_OF_TURN : COMMAND_GOES_ALONE;
    if (sends_with_others(user)) {
        user->stage = JOINED;
        return COMMAND_AWAITS_OTHERS;
    }
    turns->use++;
    note_use(turns, user);
    return COMMAND_GOES_ALONE;
}

void equipment_turns_delivered(EquipmentTurns *turns, size_t index)
{
    if (turns->users[index].stage == SENT)
        turns->users[index].stage = DELIVERED;
}

/* Whether the row at `place` sends to this equipment for the user. Its alias may stand for another. */
static bool has_row(const EquipmentTurns *turns, const User *user, const Position *place)
{
    const Satellite *satellite = user->satellite;
    const char *name = plan_outline(turns->plan, satellite->index, place->row).link;
    return user->position && name && position_is_for(place, plan_program(turns->plan), satellite->id) &&
           satellite->links[satellite_find_link(satellite, name)].borrowed ==
               satellite_use_of(satellite, turns->equipment);
}

/* Outside cleanup. */
static bool is_awaited(const EquipmentTurns *turns, const User *user, const Position *place)
{
    if (!user->position || user->position->stopped)
        return false;
    int order = position_compare(user->position, place);
    return (order < 0 || (order == 0 && user->position->phase <= PHASE_OPEN)) && has_row(turns, user, place);
}

/* Such a row stands in the top file, outside every block; see flow_check.c. */
static bool has_cleanup_ahead(const EquipmentTurns *turns, const User *user, int row)
{
    const Position *at = user->position;
    if (!has_row(turns, user, &(Position){.row = row}))
        return false;
    for (int i = 0; i < at->owed_count; i++)
        if (at->owed[i].row == row)
            return !at->detour.row || at->row != row || at->phase <= PHASE_OPEN;
    int top = at->depth ? at->frames[0].row : at->detour.row ? at->detour.row : at->row;
    return top < row || (top == row && (at->detour.row ? at->detour.phase : at->phase) <= PHASE_OPEN);
}

static bool have_all_reached(EquipmentTurns *turns, const User *user, Stage stage)
{
    FOR_EACH_USER (other, turns)
        if (is_partner(user, other) ? other->stage < stage : is_awaited(turns, other, user->position))
            return false;
    return true;
}

/* For `together` in cleanup: true if the user is the last. If another is sure to come, the user is passed. */
static bool is_last(EquipmentTurns *turns, User *user)
{
    bool last = true;
    FOR_EACH_USER (other, turns) {
        if (other == user || !has_cleanup_ahead(turns, other, user->position->row))
            continue;
        last = false;
        if (other->is_current && other->stage != PASSED) {
            user->stage = PASSED;
            tell(turns, user, (EquipmentMessage){MESSAGE_PASS, .data = equipment_message_data(other->satellite->id)});
            break;
        }
    }
    return last;
}

/* The user that waits for nothing but the turn, and needs it most or has waited longest. */
static User *next_in_line(EquipmentTurns *turns)
{
    User *best = NULL;
    const User *refused = NULL;
    FOR_EACH_USER (user, turns) {
        if (user->stage != WANTS || (refused && is_partner(refused, user)) || (best && is_partner(best, user)))
            continue;
        if (sends_with_others(user) && !have_all_reached(turns, user, WANTS))
            refused = user;
        else if (user->together && !sends_with_others(user) && !is_last(turns, user))
            continue;
        else if (!best || user->need > best->need || (user->need == best->need && user->ticket < best->ticket))
            best = user;
    }
    return best;
}

static void tell_left_values(const EquipmentTurns *turns, const User *last)
{
    int row = last->position->row;
    for (const User *other = turns->users; other < turns->users + turns->count; other++) {
        g_autofree char *values = has_row(turns, other, &(Position){.row = row})
                                      ? position_left_values(other->position, &plan_program(turns->plan)->rows[row])
                                      : NULL;
        if (values) {
            tell(turns, last, (EquipmentMessage){MESSAGE_VALUES, .data = equipment_message_data(values)});
            return;
        }
    }
}

static void grant(EquipmentTurns *turns, User *user, bool by_force, Nanos now)
{
    bool is_news = user->seen_use != turns->use;
    user->stage = sends_with_others(user) ? GRANTED : MAY_SEND;
    user->seen_use = turns->use;
    user->since = now;
    if (user->together && !sends_with_others(user))
        tell_left_values(turns, user);
    tell(turns, user,
         (EquipmentMessage){MESSAGE_GRANT, .detail = by_force, .at = turns->used_until,
                            .data = equipment_message_data(is_news ? turns->used_by->satellite->id : NULL)});
}

/* Until when the holder keeps its turn from urgent cleanup, which would otherwise cost it its own. */
static Nanos protected_until(const User *holder)
{
    if (holder->stage == SENT && holder->need != NEED_ORDINARY)
        return NANOS_NEVER;
    return holder->stage == MAY_SEND && holder->need == NEED_URGENT ? holder->since + LONGEST_TURN_WAIT : 0;
}

static void revoke_all(EquipmentTurns *turns, const User *taker, Nanos now)
{
    FOR_EACH_USER (holder, turns) {
        if (holder->stage < GRANTED)
            continue;
        turns->events.revoke(turns->events.context, holder - turns->users);
        end_turn(turns, holder, now);
        tell(turns, holder,
             (EquipmentMessage){MESSAGE_REVOKE, .at = now, .data = equipment_message_data(taker->satellite->id)});
    }
}

/* Returns when it is due again. */
static Nanos pass_turn_on(EquipmentTurns *turns, Nanos now)
{
    User *next = next_in_line(turns);
    if (!next)
        return NANOS_NEVER;
    bool is_held = false;
    Nanos free_from = next->need == NEED_URGENT ? next->since + LONGEST_TURN_WAIT : NANOS_NEVER;
    FOR_EACH_USER (holder, turns)
        if (holder->stage >= GRANTED && !is_partner(next, holder)) {
            is_held = true;
            free_from = MAX(free_from, protected_until(holder));
        }
    if (is_held && now < free_from)
        return free_from;
    if (is_held)
        revoke_all(turns, next, now);
    FOR_EACH_USER (user, turns)
        if (user->stage == WANTS && (user == next || is_partner(next, user)))
            grant(turns, user, is_held, now);
    return now;
}

static void send_joined(EquipmentTurns *turns)
{
    g_autofree size_t *joined = g_new(size_t, turns->count);
    size_t count = 0;
    const Satellite *objector = NULL;
    turns->use++;
    FOR_EACH_USER (user, turns)
        if (user->stage == JOINED) {
            note_use(turns, user);
            joined[count++] = user - turns->users;
            objector = objector ? objector : user->objector;
        }
    turns->events.joined(turns->events.context, joined, count, objector);
}

static const User *first_at(EquipmentTurns *turns, Stage stage)
{
    FOR_EACH_USER (user, turns)
        if (user->stage == stage)
            return user;
    return NULL;
}

static void move_partners_on(EquipmentTurns *turns, Nanos now)
{
    const User *ready = first_at(turns, READY), *joined = first_at(turns, JOINED);
    const User *holder = ready ? ready : joined;
    bool all_ready = ready && have_all_reached(turns, ready, READY);
    FOR_EACH_USER (user, turns) {
        /* One that lost its turn comes back, ahead of whoever else waits. */
        if (holder && user->stage == WANTS && is_partner(holder, user))
            grant(turns, user, false, now);
        if (all_ready && user->stage == READY) {
            user->stage = MAY_SEND;
            tell(turns, user, (EquipmentMessage){.kind = MESSAGE_GO});
        }
    }
    if (joined && have_all_reached(turns, joined, JOINED))
        send_joined(turns);
}

Nanos equipment_turns_advance(EquipmentTurns *turns, Nanos now)
{
    move_partners_on(turns, now);
    return pass_turn_on(turns, now);
}
