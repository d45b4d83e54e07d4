/* The causes of alarms and notes about links; see causes.h. */

CAUSE(LINK_BACK, "it is back")
CAUSE(CONNECTED_AGAIN, "connected again")
CAUSE(PACKET_STALE, "it is stale, so its limits are unwatched: none came for {span}")
CAUSE(ALL_STALE, "it is stale: every packet has stopped coming")
CAUSE(CAME_AGAIN, "it has come again")
CAUSE(TRAFFIC_NOT_KEPT, "traffic is not being kept: {why}")
CAUSE(TRAFFIC_KEPT, "the traffic of link {link} is kept in {file}")
