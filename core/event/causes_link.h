/* The causes of alarms and notes about links; see causes.h. */

CAUSE(LINK_BACK, "it is back")
CAUSE(CONNECTED_AGAIN, "connected again")
CAUSE(PACKET_STALE, "it is stale, so its limits are unwatched: none came for {span}. If it comes less often than that, "
                    "raise `stale_after_s`; if it is meant to stop, first switch to a limit set without its limits")
CAUSE(ALL_STALE, "it is stale: every packet has stopped coming")
CAUSE(CAME_AGAIN, "it has come again")
CAUSE(TRAFFIC_NOT_KEPT, "traffic is not being kept: {why}")
CAUSE(TRAFFIC_KEPT, "the traffic of link {link} is kept in {file}")
CAUSE(TRAFFIC_NO_ROOM, "some traffic is not kept: the disk is nearly full, and the record needs the rest")
CAUSE(TRAFFIC_TOO_FAST, "some traffic is not kept: it came faster than the disk took it")
CAUSE(TRAFFIC_DELETED, "the oldest traffic is being deleted, as it has reached {limit} MB or the disk is nearly full")
CAUSE(OTHER_STREAM_CAME, "packets with id {id} come that are not of the live stream, and are no evidence. Stop the "
                         "playback or the other sender. If the "
                         "sequence counts mean nothing, set the adapter's option to keep copies")
CAUSE(LIVE_STREAM_UNKNOWN, "it is unclear which stream of packet id {id} is live, so none is evidence. Stop the "
                           "playback or the other sender")
CAUSE(NAME_THE_SENDER, "To keep other hosts out, name the right one with `from:` on the link")
CAUSE(ONE_STREAM_LEFT, "only one is left")
CAUSE(NEW_STREAM_FOLLOWED, "the telemetry of link {link} has restarted: its sequence counts or its sender changed, and "
                           "the new stream is followed")
CAUSE(POLL_FAILED, "it failed: {why}")
CAUSE(POLL_ANSWERED, "it is answered again")
CAUSE(NEVER_HAD_TURN, "the last command for link {link} was never sent, as the instrument was busy or did not answer")
