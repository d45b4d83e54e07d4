/* Asks one unit at a time. On TCP the transaction number tells which request an answer is for.
 *
 * RTU has no such number, but a unit answers in order, and repeats the function code. So:
 * - An answer is counted against the oldest request with its function. Those before it will never be answered.
 * - It is known to be the last request's only if that leaves none that may still be answered.
 * - A request whose function is in doubt first waits for a probe: a read of one item, with another function.
 * - A copy of a write is its answer only once the line is known not to echo. A probe shows that: before the write, or
 *   after one that may not wait. Silence shows it only after the copy.
 * A safing command waits for no probe, and on TCP for nothing. Two talkers on a serial line would destroy it. */
#include "modbus.h"

#include <string.h>

/* A unit that does not answer gets at most one part in this many of a shared line's time. */
enum { REST = 5, PATIENCES_TO_RECONNECT = 3 };

Request request_of(const Frame *frame, int64_t time)
{
    Request request = {.transaction = frame->transaction, .time = time};
    memcpy(request.head, frame->pdu.data, frame->pdu.size < REQUEST_HEAD ? frame->pdu.size : REQUEST_HEAD);
    return request;
}

static uint32_t index_of(const Modbus *modbus, const Unit *unit)
{
    return (uint32_t)(unit - modbus->units);
}

/* Where the function first stands among those that are due, or their number. */
static size_t find_due(const Unit *unit, uint8_t function)
{
    size_t index = 0;
    while (index < unit->due_count && unit->due[index].function != (function & ~EXCEPTION))
        index++;
    return index;
}

static void drop_due(Unit *unit, size_t count)
{
    unit->due_count -= count;
    memmove(unit->due, unit->due + count, unit->due_count * sizeof(Due));
}

bool client_expects(const Unit *unit, uint8_t function)
{
    return find_due(unit, function) < unit->due_count;
}

static void note_request(Modbus *modbus, Unit *unit, Request request)
{
    if (!modbus->rtu || !unit->resync)
        unit->due_count = 0;
    /* Only a long cleanup of a dead unit comes to this, and the others then keep all in doubt. */
    if (unit->due_count == MOST_DUE)
        drop_due(unit, 1);
    if (!unit->due_count || unit->due[unit->due_count - 1].function != request.head[0])
        unit->due[unit->due_count++] = (Due){request.head[0], 0};
    unit->due[unit->due_count - 1].count++;
    unit->last = request;
    modbus->asked = unit;
    modbus->free_from = request.time + unit->patience;
    modbus->silent_from = modbus->silent_from ? modbus->silent_from : request.time;
    if (modbus->unit_count > 1)
        unit->rests_until = request.time + REST * unit->patience;
}

void client_overhear(Modbus *modbus, Unit *unit, const Frame *request, int64_t time)
{
    Request heard = request_of(request, time);
    heard.has_id = modbus->host->identify(modbus->host, index_of(modbus, unit), request->pdu, &heard.id);
    note_request(modbus, unit, heard);
    if (modbus->rtu) {
        Sent sent;
        sent.size = frame_write(request, true, sent.bytes);
        echo_expect(&modbus->echo, &sent);
    }
}

static void deliver_reply(Modbus *modbus)
{
    SatrunMessage reply = modbus->reply;
    modbus->reply.kind = 0;
    if (reply.kind)
        modbus->host->deliver(modbus->host, &reply);
}

static bool fits(SatrunBytes request, SatrunBytes answer)
{
    size_t read = request_read_size(request), echo = request_echo_size(request);
    if (read)
        return answer.size == 2 + read && answer.data[1] == read;
    return !echo || (answer.size == echo && memcmp(answer.data, request.data, echo) == 0);
}

static void take_answer(Modbus *modbus, const Unit *unit, const Request *request, SatrunBytes answer, int64_t time)
{
    SatrunBytes head = {request->head, REQUEST_HEAD};
    SatrunMessage reply = {sizeof reply, SATRUN_REPLY, index_of(modbus, unit), .sequence = request->sequence,
                           .time = time};
    if (answer.data[0] & EXCEPTION && answer.size == 2 && answer.data[1]) {
        reply.refusal = answer.data[1];
        reply.reason = exception_words(answer.data[1]);
    } else if (answer.data[0] & EXCEPTION || !fits(head, answer)) {
        reply.refusal = SATRUN_REFUSED_IN_WORDS;
        reply.reason = SATRUN_MESSAGE("the answer does not fit the request, so the device may have acted or not");
    } else if (request->has_id) {
        /* It shows how things stood at some time after the request, so it must not count for a later step. */
        size_t skipped = request_read_size(head) ? 2 : 1;
        SatrunMessage packet = {sizeof packet,         SATRUN_TELEMETRY,
                                reply.satellite,       request->id,
                                .time = request->time, .data = {answer.data + skipped, answer.size - skipped}};
        modbus->host->deliver(modbus->host, &packet);
    }
    if (!request->wants_reply)
        return;
    deliver_reply(modbus);
    modbus->reply = reply;
    /* Otherwise each step would follow the last while the line is still not free, and leave no turn to polls. */
    if (modbus->gap)
        modbus->host->set_timer(modbus->host, modbus->reply_at = modbus->host->now(modbus->host) + modbus->gap);
    else
        deliver_reply(modbus);
}

/* Once it is known whether the line echoes. True while any copy is still unclear. */
static bool settle_copies(Modbus *modbus)
{
    bool unclear = false;
    for (Unit *unit = modbus->units; unit < modbus->units + modbus->unit_count; unit++) {
        if (unit->copy.size && modbus->echo.state == ECHO_NONE)
            take_answer(modbus, unit, &unit->unclear, (SatrunBytes){unit->copy.bytes, unit->copy.size},
                        modbus->host->now(modbus->host));
        if (modbus->echo.state != ECHO_UNKNOWN)
            unit->copy.size = 0;
        unclear |= unit->copy.size != 0;
    }
    return unclear;
}

bool client_take_copy(Modbus *modbus, SatrunBytes bytes, size_t *consumed)
{
    Copy copy = echo_take(&modbus->echo, bytes, consumed);
    Unit *unit = modbus->asked;
    if (copy == COPY_UNCLEAR && unit) {
        unit->unclear = unit->last;
        unit->copy.size = *consumed - UNIT_AND_CRC;
        memcpy(unit->copy.bytes, bytes.data + 1, unit->copy.size);
        modbus->host->set_timer(modbus->host, modbus->free_from);
    }
    return copy != COPY_NONE;
}

void client_hear(Modbus *modbus, Unit *unit, const Frame *answer, int64_t time)
{
    size_t index = find_due(unit, answer->pdu.data[0]);
    bool is_due = index < unit->due_count && answer->transaction == unit->last.transaction;
    modbus->silent_from = 0;
    if (is_due) {
        unit->rests_until = 0;
        drop_due(unit, index + (--unit->due[index].count == 0));
    }
    if (!is_due || unit->due_count) {
        modbus->host->count(modbus->host, SATRUN_LATE_COPIES, 1);
        return;
    }
    if (modbus->asked == unit) {
        /* An answer after a copy of the same request shows that the copy was an echo. */
        if (unit->copy.size && unit->unclear.time == unit->last.time)
            modbus->echo.state = ECHO_SEEN;
        echo_note_answer(&modbus->echo);
        settle_copies(modbus);
        modbus->asked = NULL;
        modbus->free_from = modbus->host->now(modbus->host) + modbus->gap;
    }
    take_answer(modbus, unit, &unit->last, answer->pdu, time);
}

/* It takes the function whose answer settles the most, and the last one again if that settles all before it. */
static void probe(Modbus *modbus, Unit *unit, int64_t now)
{
    static const uint8_t READS[] = {1, 2, 4, 3};
    uint8_t pdu[] = {READS[0], 0, 0, 0, 1}, bytes[LONGEST_FRAME];
    size_t best = 0;
    for (size_t i = 0; i < sizeof READS; i++) {
        size_t index = find_due(unit, READS[i]);
        size_t settles = index + 1 == unit->due_count && index && READS[i] != unit->framed.head[0] ? SIZE_MAX : index;
        if (settles > best) {
            best = settles;
            pdu[0] = READS[i];
        }
    }
    Frame frame = {0, unit->number, {pdu, sizeof pdu}};
    client_overhear(modbus, unit, &frame, now);

    modbus->host->send(modbus->host, modbus->channel, bytes, frame_write(&frame, true, bytes));
}

static int64_t later(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

SatrunStatus client_turn(void *self, uint32_t satellite, uint32_t *go)
{
    Modbus *modbus = self;
    Unit *unit = &modbus->units[satellite];
    int64_t now = modbus->host->now(modbus->host), from = later(modbus->free_from, modbus->quiet_from);
    if (unit->framed_safing)
        from = modbus->rtu ? modbus->free_from : now;
    else
        from = later(from, unit->rests_until);
    bool in_doubt =
        modbus->rtu && unit->resync &&
        (client_expects(unit, unit->framed.head[0]) || echo_wants_probe(&modbus->echo, &unit->framed_bytes));
    *go = now >= from && (unit->framed_safing || !in_doubt);
    if (now >= from && !*go)
        probe(modbus, unit, now);
    if (!*go)
        modbus->host->set_timer(modbus->host, now < from ? from : modbus->free_from);
    return SATRUN_OK;
}

SatrunStatus client_encode(Modbus *modbus, SatrunMessage *message)
{
    Unit *unit = &modbus->units[message->satellite];
    if (!request_is_whole(message->data))
        return satrun_fail(modbus->host, "the data is no Modbus request: it needs a function code from 01 to 7F, and "
                                         "the number of bytes that goes with it");
    message->sequence &= UINT16_MAX;
    Frame frame = {modbus->rtu ? 0 : (uint16_t)message->sequence, unit->number, message->data};
    unit->framed = request_of(&frame, 0);
    unit->framed.has_id = unit->framed.wants_reply = true;
    unit->framed.id = message->id;
    unit->framed.sequence = message->sequence;
    unit->framed_safing = message->safing;
    Sent *sent = &unit->framed_bytes;
    sent->size = frame_write(&frame, modbus->rtu, sent->bytes);
    modbus->host->emit(modbus->host, sent->bytes, sent->size);
    return SATRUN_OK;
}

SatrunStatus client_command_changed(void *self, const SatrunCommandChange *change)
{
    Modbus *modbus = self;
    Unit *unit = &modbus->units[change->satellite];
    if (change->state == SATRUN_LEFT) {
        unit->framed.time = change->time;
        note_request(modbus, unit, unit->framed);
        if (modbus->rtu)
            echo_expect(&modbus->echo, &unit->framed_bytes);
    }
    /* Many a step ends before the unit has had its time. */
    bool long_silent =
        modbus->silent_from && change->time - modbus->silent_from > PATIENCES_TO_RECONNECT * unit->patience;
    return long_silent ? satrun_reconnect_if_stalled(modbus->host, change) : SATRUN_OK;
}

SatrunStatus client_connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    (void)channel;
    Modbus *modbus = self;
    modbus->echo.due.size = 0;
    if (modbus->echo.state == ECHO_NONE)
        modbus->echo.state = ECHO_UNKNOWN;
    modbus->silent_from = 0;
    for (Unit *unit = modbus->units; unit < modbus->units + modbus->unit_count; unit++)
        unit->copy.size = 0;
    for (Unit *unit = modbus->units; up && unit < modbus->units + modbus->unit_count; unit++) {
        if (modbus->rtu) {
            modbus->quiet_from = later(modbus->quiet_from, time + unit->patience);
        } else {
            unit->due_count = 0;
            modbus->free_from = unit->rests_until = 0;
        }
    }
    return SATRUN_OK;
}

/* The line has been silent since a copy came, or since the probe after it. True while any copy is still unclear. */
static bool look_for_echo(Modbus *modbus, int64_t now)
{
    bool unclear = settle_copies(modbus);
    if (!unclear || now < modbus->free_from)
        return unclear;
    echo_note_timeout(&modbus->echo);
    if (!settle_copies(modbus) || modbus->role != SATRUN_GROUND)
        return false;
    Unit *unit = modbus->units;
    while (!unit->copy.size)
        unit++;
    probe(modbus, unit, now);
    return true;
}

SatrunStatus client_tick(void *self, int64_t time, int64_t *next)
{
    Modbus *modbus = self;
    if (look_for_echo(modbus, time))
        *next = modbus->free_from;
    if (time >= modbus->reply_at)
        deliver_reply(modbus);
    else if (modbus->reply_at < *next)
        *next = modbus->reply_at;
    return SATRUN_OK;
}
