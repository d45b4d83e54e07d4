/* Every cause, with its sentence. reason.h and reason.c include this list.
 *
 * Each {name} is a value. Causes make sentences of their own, unless {*} joins one to the cause before or after it.
 * Records hold the causes by name, so a name and the order of its values stay; the words may change. */

/* A user's words, or those of a format 1 record. */
CAUSE(STATED, "{text}")
/* A plugin's words, or the system's. Each {why} is in English, and is translated as codec/said.h says. */
CAUSE(SAID, "{why}")
CAUSE(DETAIL, "{*}: {why}")

#include "event/causes_equipment.h"
#include "event/causes_judge.h"
#include "event/causes_link.h"
#include "event/causes_values.h"

/* Results that the runner gives. */
CAUSE(LINK_DOWN, "Not sent: link {link} is down: {why}")
CAUSE(NOBODY_TO_APPROVE,
      "Not sent: it needs a yes, and nobody can be asked. Run at a terminal, or with --web or --attended")
CAUSE(OPERATOR_SAID_NO, "The operator said no")
CAUSE(OPERATOR_SKIPPED, "The operator skipped it")
CAUSE(SKIPPED_UNRECORDED, "The operator skipped it, as it may have gone out unrecorded")
CAUSE(TELEMETRY_UNREAD, "Telemetry was not read, as a plugin kept failing")
CAUSE(CUT_OFF, "Cut off in its window: {*}")
CAUSE(INTERRUPTED, "the run was interrupted")
CAUSE(MAY_HAVE_GONE_OUT, "{*}, and the command may or may not have gone out")
CAUSE(HAD_STOPPED, "The satellite had stopped")
CAUSE(CLEANUP_UNDONE, "The run ended before this cleanup row")
CAUSE(LOOP_RAN_OUT, "The loop ran out after round {round} (for an exit that is optional, write an if with a break)")
CAUSE(NO_RESULT, "the command may have gone out, and the record holds no result for it")
CAUSE(PROPOSED, "Proposed: {criteria}")
CAUSE(NOTHING_PROPOSED, "Nothing to propose")

/* Why a satellite or a run stopped. */
CAUSE(STEP_ENDED, "step {step} ended with {verdict}")
CAUSE(GUARD_ENDED_WITH, "guard {guard} ended with {verdict}")
CAUSE(FAILURES_IN_A_ROW, "{count} steps in a row failed")
CAUSE(CLEANUP_PUT_OFF, "a cleanup command had to be put off")
CAUSE(NOBODY_TO_ASK, "a step failed, and nobody can be asked")
CAUSE(OPERATOR_ABORTED, "the operator aborted it")
CAUSE(USER_ABORTED, "{user} aborted it")
CAUSE(ABORTED_BECAUSE, "{*}: {*}")
CAUSE(ABORTED, "it was aborted")
CAUSE(RUN_ABORTED, "aborted by the operator")
CAUSE(SIGNAL_INTERRUPT, "interrupted (SIGINT)")
CAUSE(SIGNAL_TERMINATE, "terminated ({signal})")
CAUSE(SECOND_SIGNAL, "a second signal stopped the run at once")
CAUSE(STOPPED_ALL, "satellite {satellite} stopped all: {*}")
CAUSE(INTERRUPTED_THEN, "the run was interrupted just then")
CAUSE(ABORTED_EARLIER, "it was told to stop before the run was interrupted")
CAUSE(RECORD_IN_DOUBT, "the record may be incomplete")
CAUSE(ONLY_CLEANUP, "it was resumed only for its cleanup")
CAUSE(CRASHED_IN_HOLD, "a worker crashed or hung after the main process had died")
CAUSE(EQUIPMENT_WAITS, "neither a reply nor telemetry came, and the cleanup of equipment could not wait")
CAUSE(NOBODY_RESUMED, "the run was interrupted, and nobody resumed it within {span}")
CAUSE(SUPERVISOR_SILENT, "the supervisor process did not pass on why")
CAUSE(PLUGIN_ENDED, "plugin {name} ({path}) {*}")
CAUSE(WORKER_ENDED, "the worker process {*}")
CAUSE(SENT_NONSENSE, "sent nonsense")
CAUSE(HUNG, "hung for {span} and was killed")
CAUSE(NO_WORKER, "no worker process could be started: {why}")

/* Alarms. */
CAUSE(BELOW_RED, "{value} is below the red limit of {limit}")
CAUSE(BELOW_YELLOW, "{value} is below the yellow limit of {limit}")
CAUSE(ABOVE_RED, "{value} is above the red limit of {limit}")
CAUSE(ABOVE_YELLOW, "{value} is above the yellow limit of {limit}")
CAUSE(OUT_OF_LIMITS, "{value} is out of limits")
CAUSE(WITHIN_LIMITS, "{value} is within limits again")
CAUSE(PACKETS_IN_A_ROW, "{*} ({count} packets in a row)")
CAUSE(IN_LIMIT_SET, "{*}, in set {set}")
CAUSE(NO_LIMITS_NOW, "it has no limits in the new set")
CAUSE(CLEANUP_WAITS, "cleanup cannot go out on link {link} ({why}), and waits for up to {span}")
CAUSE(CLEANUP_GOES_ON, "cleanup is going out again")
CAUSE(LOCK_PASSED_OVER, "cleanup goes on without the lock {lock}, which did not come free in {span}")
CAUSE(NEVER_CAME, "this packet never came, so its limits were not watched: if it should come, check its `packet_id` "
                  "and the link's `telemetry` address")
CAUSE(NOT_IN_PACKETS, "its packets do not hold it, so its limits are not watched: check its `bit_offset` and "
                      "`bit_length`")
CAUSE(SAMPLE_MISSING, "a value to record did not come")

/* Notes. */
CAUSE(IF_TRUE, "the if of {step} is true")
CAUSE(IF_FALSE, "the if of {step} is false")
CAUSE(CLEANUP_STARTED, "cleanup has started")
CAUSE(HELD, "the run was interrupted, so the satellite is held for up to {span}")
CAUSE(RUN_WAS_CUT, "the run was interrupted: satrun was killed, or its machine stopped")
CAUSE(STILL_PAUSED, "it stays paused, as {user} ordered; continue it in a console")
CAUSE(GUARD_IN_FORCE, "guard {guard} is in force")
CAUSE(GUARD_STARTS_ANEW, "the guard takes a new baseline after the resume, and does not see a change before that")
CAUSE(GUARD_ENDED, "guard {guard} has ended")
CAUSE(LIMIT_SET, "the limit set is now {set}")
CAUSE(NOT_ASKED, "after the stop, this was not asked: {text}")
CAUSE(CRITERIA_CONFIRMED, "{command} is judged from now on by {criteria}")

/* Questions. */
CAUSE(ASK_SEND, "Send {command}?")
CAUSE(IS_HAZARDOUS, "{*} It is hazardous.")
CAUSE(SPELLS_HAZARD, "{*} It spells out the hazardous command {command}.")
CAUSE(HAS_NO_CRITERIA, "{*} It has no criteria, so its effects will be observed, not judged.")
CAUSE(NEEDS_TWO, "{*} Two people must say yes.")
CAUSE(NEEDS_SECOND, "{*} {user} has said yes, and a second person must too.")
CAUSE(COMMAND_DESCRIBED, "{*}\n{command}: {description}")
CAUSE(STEP_DESCRIBED, "{*}\nThis step: {description}")
CAUSE(DID_NOT_PASS, "Step {step} did not pass")
CAUSE(ASK_PROPOSAL, "Judge {command} in the rest of this run by {criteria}, within {timeout}? With later it is "
                    "observed again; quiet also ends these questions.")
CAUSE(ASK_UNRECORDED, "{command} may have gone out already, unrecorded. Skip it, or send it and go on from here?")
CAUSE(ASK_CLEANUP_HAZARDOUS, "The cleanup sends {command} ({place}), which is hazardous. It cannot wait for an answer "
                             "then. Allow it for this run?")
CAUSE(ASK_CLEANUP_UNCONFIGURED, "The cleanup sends {command} ({place}), which has no criterion. It cannot wait for an "
                                "answer then. Allow it for this run?")
CAUSE(
    COMMANDS_IN_DOUBT,
    "Commands may have gone out unrecorded, as the machine restarted or a part of the record is lost. In doubt are {*}")
CAUSE(DOUBT_FROM_FIRST, "{satellite}'s from the first")
CAUSE(DOUBT_AFTER, "{satellite}'s after {command} at step {step}")
CAUSE(IN_ROUND, "{*} (round {round})")
CAUSE(AND_ALSO, "{*}; {*}")
CAUSE(DOUBT_OF_MORE, "and those of {count} more satellites, which a review names")
CAUSE(ASK_REVIEW, "Review them one by one, continue and so perhaps send them again, or run only the cleanup?")

/* Re-judging. */
CAUSE(RUN_SAID, "The run said {verdict}")
CAUSE(OTHER_BYTES, "These inputs would send other bytes than the run did")
CAUSE(OTHER_BRANCH, "With these inputs the run would have gone the other way here")
CAUSE(WOULD_HOLD_BACK, "It went out, though these inputs would have held it back")
CAUSE(NOTHING_TO_REOPEN, "Its command had no window to open again")
CAUSE(UNDECIDED_AT_RETRY, "Not decided when the operator had it judged again")
CAUSE(UNDECIDED_AT_NEXT, "Not decided when the next command went out")
CAUSE(UNDECIDED_AT_END, "Not decided when the recording ends")
CAUSE(AFTER_RECORDING, "The recording ends before this step")
CAUSE(WAS_STOPPED, "Cut off in its window: the satellite was stopped")
CAUSE(GUARD_AFTER_RECORDING, "The recording ends while the guard is in force")
CAUSE(GUARD_WITHOUT_PACKET, "The recording has no packet for the guard while it was in force")
CAUSE(RECORDING_SHORT, "the recording ends before the run did, so nothing later is judged")
