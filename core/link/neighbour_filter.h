/* Has the kernel drop other satellites' frames at a broadcast or multicast socket, so that they wake nobody.
 *
 * A frame is dropped only if it has no signature that is expected, and its sender is known to send only such frames.
 * The damage in a frame may be in its signature, so all that new senders and the satellites' own send is kept. */
#pragma once

#include "link/socket.h"

#include <satrun/plugin.h>

typedef struct NeighbourFilter NeighbourFilter;

NeighbourFilter *neighbour_filter_new(int socket);
void neighbour_filter_free(NeighbourFilter *filter);
/* Takes the kernel's program off a socket, if it has one. */
void neighbour_filter_detach(int socket);
/* For each link on the socket, before any datagram. Nothing is dropped unless their frames are laid out alike. */
void neighbour_filter_expect(NeighbourFilter *filter, SatrunSignature signature);
/* For each datagram that was received. */
void neighbour_filter_note(NeighbourFilter *filter, Bytes datagram, const Address *sender);
/* Has the kernel drop the frames of senders that were noted since, if it is time to. */
void neighbour_filter_update(NeighbourFilter *filter);
/* Linux counts the frames that a filter drops together with lost ones. This says whether the socket's drops until now
 * were all the filter's, if its buffer had room. Where that cannot be told, the filter ends. */
bool neighbour_filter_explains_drops(NeighbourFilter *filter);
/* Whether it will drop nothing more, and explain nothing. */
bool neighbour_filter_has_ended(const NeighbourFilter *filter);
