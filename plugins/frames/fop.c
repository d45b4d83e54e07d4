/* A frame gets the number that the newest CLCW expects. What must hold:
 *
 * - A command acts at most once. Every copy has the same number, so the FARM takes only one. A FARM that has started
 *   again could take a second, so nothing is repeated after a sign of that. A bypass copy, which no FARM refuses, goes
 *   only when the CLCW shows that no numbered copy was taken, and none can be.
 * - Nothing leaves after the step. Each copy goes through the host, which refuses it then.
 * - One frame's acknowledgement is not taken for another's. The number of a frame that got none is used again only
 *   when a CLCW from a whole round trip later still expects it. The old frame may come later still, so the
 *   acknowledgement of that number does not say that the new one was accepted.
 * - Safing never waits. If anything is wrong with the FARM, or unknown about it, safing goes as a bypass frame. */
#include "fop.h"

static const TcFrame UNLOCK = {TC_CONTROL, 0, {(const uint8_t *)"", 1}};

/* Why no numbered frame can go now, although that may pass; or NULL. */
static const char *reason_to_wait(const Fop *fop)
{
    if (!fop->has_clcw)
        return SATRUN_MESSAGE("no CLCW has come for this virtual channel");
    if (fop->in_doubt)
        return SATRUN_MESSAGE("no CLCW has shown yet what became of the last frame");
    return fop->clcw.wait && !fop->clcw.lockout
               ? SATRUN_MESSAGE("the CLCW says that the satellite has no room for a frame")
               : NULL;
}

static void tell_readiness(Fop *fop)
{
    const char *reason = reason_to_wait(fop);
    if (fop->holds != (reason != NULL))
        fop->host->set_ready(fop->host, fop->channel, !reason, reason);
    fop->holds = reason != NULL;
}

static void emit(const Fop *fop, TcFrame frame)
{
    TcBuffer buffer;
    SatrunBytes wire = tc_write(fop->settings, frame, &buffer);
    fop->host->emit(fop->host, wire.data, wire.size);
}

static bool repeat(const Fop *fop, TcFrame frame)
{
    TcBuffer buffer;
    SatrunBytes wire = tc_write(fop->settings, frame, &buffer);
    return fop->host->repeat(fop->host, 0, fop->command.sequence, wire.data, wire.size);
}

SatrunStatus fop_wrap(Fop *fop, SatrunOutput *output)
{
    const SatrunHost *host = fop->host;
    const SatrunMessage *message = output->message;
    const char *reason = reason_to_wait(fop);
    int64_t age = reason ? 0 : host->now(host) - fop->clcw_time;
    if (output->frame_count > 1)
        return satrun_fail(host, "under cop1, a command must be one frame");
    if (message->safing && (reason || fop->distrusted || fop->clcw.lockout || age > fop->settings->repeat_after)) {
        fop->distrusted = true;
        emit(fop, (TcFrame){TC_BYPASS, 0, output->bytes});
        return SATRUN_OK;
    }
    if (reason || (!message->safing && age > fop->stale_after))
        return satrun_fail(host, "%s", reason ? reason : SATRUN_MESSAGE("the last CLCW is older than stale_after_s"));
    if (fop->clcw.lockout && !fop->settings->unlock)
        return satrun_fail(host, SATRUN_MESSAGE("the CLCW shows lockout; the option 'unlock: true' would end that"));
    if (fop->clcw.lockout) {
        satrun_log(host, SATRUN_WARNING,
                   SATRUN_MESSAGE("the CLCW shows lockout, so an Unlock frame goes before the command"));
        emit(fop, UNLOCK);
    }
    fop->command = (FopCommand){
        FOP_FRAMED,
        message->sequence,
        message->id,
        fop->clcw.expected,
        .safing = message->safing,
        .may_repeat = true,
        .alone = !fop->clcw.retransmit,
        .shares_number = fop->unanswered && (fop->doubtful_number < 0 || fop->doubtful_number == fop->clcw.expected),
        .size = output->bytes.size};
    memcpy(fop->command.data, output->bytes.data, output->bytes.size);
    output->acknowledges = 1;
    emit(fop, (TcFrame){TC_NUMBERED, fop->command.number, output->bytes});
    return SATRUN_OK;
}

static void acknowledge(Fop *fop, int64_t time)
{
    SatrunMessage reply = {sizeof reply, SATRUN_REPLY, 0, fop->command.id, fop->command.sequence, .time = time};
    reply.refusal = fop->command.shares_number ? SATRUN_PERHAPS_ACCEPTED : 0;
    fop->distrusted = fop->command.state == FOP_BYPASSED;
    fop->unanswered = false;
    fop->command.state = FOP_IDLE;
    fop->host->deliver(fop->host, &reply);
}

/* The FARM still expects the open frame. */
static void try_again(Fop *fop, int64_t time)
{
    FopCommand *command = &fop->command;
    const Clcw *clcw = &fop->clcw;
    const SatrunBytes data = {command->data, command->size};
    int64_t waited = time - command->last_copy;
    /* A FARM sets both flags when it throws a frame away for lack of room. */
    bool thrown_away = clcw->wait && (waited >= fop->round_trip || (clcw->retransmit && command->alone));
    if (command->safing && (clcw->lockout || thrown_away)) {
        command->bypass_count = clcw->bypass_count;
        if (repeat(fop, (TcFrame){TC_BYPASS, 0, data}))
            command->state = FOP_BYPASSED;
        return;
    }
    if (waited < fop->settings->repeat_after || (clcw->lockout ? !fop->settings->unlock : clcw->wait))
        return;
    if (clcw->lockout)
        repeat(fop, UNLOCK);
    repeat(fop, (TcFrame){TC_NUMBERED, command->number, data});
    command->last_copy = fop->host->now(fop->host);
    command->alone = false;
}

static void follow_command(Fop *fop, int64_t time)
{
    FopCommand *command = &fop->command;
    uint8_t ahead = fop->clcw.expected - command->number;
    /* A FARM that has started again shows zeros, whatever it took before. */
    bool may_be_zeros = !command->may_repeat;
    if (command->state == FOP_BYPASSED) {
        if (fop->clcw.bypass_count == ((command->bypass_count + 1) & 3) && (fop->clcw.bypass_count || !may_be_zeros))
            acknowledge(fop, time);
    } else if (command->state == FOP_SENT && ahead == 1 && (fop->clcw.expected || !may_be_zeros)) {
        acknowledge(fop, time);
    } else if (command->state != FOP_IDLE && ahead) { /* it has started again, or takes another station's frames */
        command->state = FOP_GIVEN_UP;
    } else if (command->state == FOP_SENT && command->may_repeat) {
        try_again(fop, time);
    }
}

void fop_take_clcw(Fop *fop, Clcw clcw, int64_t time)
{
    fop->has_clcw = true;
    fop->clcw = clcw;
    fop->clcw_time = time;
    if (time >= fop->doubt_until || (fop->doubtful_number >= 0 && clcw.expected == (uint8_t)(fop->doubtful_number + 1)))
        fop->in_doubt = false;
    follow_command(fop, time);
    tell_readiness(fop);
}

void fop_note_restart(Fop *fop)
{
    fop->distrusted |= fop->has_clcw;
    fop_forget_clcw(fop);
}

void fop_forget_clcw(Fop *fop)
{
    fop->has_clcw = false;
    fop->command.may_repeat = false;
    tell_readiness(fop);
}

void fop_command_changed(Fop *fop, const SatrunCommandChange *change)
{
    FopCommand *command = &fop->command;
    bool open = command->state != FOP_IDLE && command->sequence == change->sequence;
    if (change->state == SATRUN_LEFT) {
        command->last_copy = change->time;
        if (open && command->state == FOP_FRAMED)
            command->state = FOP_SENT;
        return;
    }
    /* One that expired before any was framed here is from before a resume. */
    if (open ? change->state != SATRUN_WITHDRAWN : change->state == SATRUN_EXPIRED && !command->size) {
        fop->in_doubt = fop->distrusted = fop->unanswered = true;
        fop->doubtful_number = open ? command->number : -1;
        fop->doubt_until = change->time + fop->round_trip;
    }
    command->state = FOP_IDLE;
    tell_readiness(fop);
}
