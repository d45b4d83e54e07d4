/* Turns captured TCP segments back into streams. */
#include "capture/capture_private.h"

/* Past these, a missing segment is taken to be lost, and idle streams are forgotten. */
enum { MOST_HELD_BYTES = 16 << 20, MOST_HELD_SEGMENTS = 4096, MOST_STREAMS = 65536 };

typedef struct {
    uint32_t sequence;
    bool closes;
    Nanos time;
    size_t size;
    uint8_t data[];
} Segment;

typedef struct {
    Flow flow; /* first, as it is the key */
    uint32_t first, next;
    bool closed;
    Nanos time;
    GQueue held; /* by sequence number */
} Stream;

struct Streams {
    GHashTable *by_flow;
    GQueue active; /* the streams that may have something to give */
    size_t held_bytes;
    bool ended;
    CaptureItem opened; /* waits to be given if `has_opened` */
    bool has_opened;
};

static void stream_free(void *object)
{
    g_queue_clear_full(&((Stream *)object)->held, g_free);
    g_free(object);
}

Streams *streams_new(void)
{
    Streams *streams = g_new0(Streams, 1);
    streams->by_flow = g_hash_table_new_full(flow_hash, flow_equal, stream_free, NULL);
    return streams;
}

void streams_free(Streams *streams)
{
    g_hash_table_unref(streams->by_flow);
    g_queue_clear(&streams->active);
    g_free(streams);
}

/* Sequence numbers wrap. */
static int32_t ahead(uint32_t sequence, uint32_t of)
{
    return (int32_t)(sequence - of);
}

static gboolean is_idle(void *stream, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context)
{
    return !((Stream *)stream)->held.length;
}

static void forget(Streams *streams, Flow flow)
{
    Stream *stream = g_hash_table_lookup(streams->by_flow, &flow);
    for (GList *link = stream ? stream->held.head : NULL; link; link = link->next)
        streams->held_bytes -= sizeof(Segment) + ((Segment *)link->data)->size;
    g_hash_table_remove(streams->by_flow, &flow);
}

static Stream *start(Streams *streams, Flow flow, uint32_t sequence)
{
    forget(streams, flow);
    if (g_hash_table_size(streams->by_flow) % MOST_STREAMS == MOST_STREAMS - 1)
        g_hash_table_foreach_remove(streams->by_flow, is_idle, NULL);
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){.flow = flow, .first = sequence, .next = sequence};
    g_hash_table_add(streams->by_flow, stream);
    return stream;
}

static void hold(Streams *streams, Stream *stream, const Segment *header, Bytes data)
{
    Segment *segment = g_malloc(sizeof *segment + data.size);
    *segment = *header;
    memcpy(segment->data, data.data, data.size);
    GList *before = stream->held.tail;
    while (before && ahead(((Segment *)before->data)->sequence, header->sequence) > 0)
        before = before->prev;
    g_queue_insert_after(&stream->held, before, segment);
    streams->held_bytes += sizeof *segment + data.size;
    g_queue_push_tail(&streams->active, stream);
}

void streams_add(Streams *streams, Flow flow, Bytes segment, Nanos time)
{
    size_t header = segment.size < TCP_HEADER ? 0 : (segment.data[12] >> 4) * (size_t)4;
    if (header < TCP_HEADER || header > segment.size)
        return;
    flow.from.port = read_be16(segment.data);
    flow.to.port = read_be16(segment.data + 2);
    uint8_t flags = segment.data[13];
    bool opens = flags & TCP_FLAG_SYN, closes = flags & (TCP_FLAG_FIN | TCP_FLAG_RST);
    uint32_t sequence = read_be32(segment.data + 4) + opens;
    Bytes data = bytes_after(segment, header);
    Stream *stream = g_hash_table_lookup(streams->by_flow, &flow);
    if (opens && (!stream || stream->closed || stream->first != sequence)) {
        streams->has_opened = !(flags & TCP_FLAG_ACK);
        streams->opened = (CaptureItem){.kind = CAPTURE_OPENED, .time = time, .from = flow.from, .to = flow.to};
        if (streams->has_opened)
            forget(streams, (Flow){flow.to, flow.from});
        stream = start(streams, flow, sequence);
    }
    if (!data.size && !closes)
        return;
    if (!stream || (stream->closed && data.size && ahead(sequence, stream->next) >= 0))
        stream = start(streams, flow, sequence);
    if (!stream->closed)
        hold(streams, stream, &(Segment){sequence, closes, time, data.size}, data);
}

void streams_end(Streams *streams)
{
    GHashTableIter each;
    void *stream;
    g_hash_table_iter_init(&each, streams->by_flow);
    while (!streams->ended && g_hash_table_iter_next(&each, &stream, NULL))
        g_queue_push_tail(&streams->active, stream);
    streams->ended = true;
}

static bool stream_next(Streams *streams, Stream *stream, CaptureItem *item)
{
    for (Segment *segment; (segment = g_queue_peek_head(&stream->held));) {
        int64_t gap = ahead(segment->sequence, stream->next);
        if (gap > 0 && !streams->ended && streams->held_bytes <= MOST_HELD_BYTES &&
            stream->held.length <= MOST_HELD_SEGMENTS)
            return false;
        stream->time = MAX(stream->time, segment->time);
        *item = (CaptureItem){CAPTURE_STREAM, stream->time, stream->flow.from, stream->flow.to, {0}, gap > 0};
        size_t seen = MAX(-gap, 0);
        if (seen < segment->size && !stream->closed) {
            item->data = (Bytes){segment->data + seen, segment->size - seen};
            stream->next = segment->sequence + segment->size;
            return true;
        }
        bool closes = segment->closes && !stream->closed;
        streams->held_bytes -= sizeof *segment + segment->size;
        g_free(g_queue_pop_head(&stream->held));
        if (closes) {
            item->kind = CAPTURE_CLOSED;
            return stream->closed = true;
        }
    }
    return false;
}

bool streams_next(Streams *streams, CaptureItem *item)
{
    if (streams->has_opened) {
        streams->has_opened = false;
        *item = streams->opened;
        return true;
    }
    for (; streams->active.length; g_queue_pop_head(&streams->active))
        if (stream_next(streams, g_queue_peek_head(&streams->active), item))
            return true;
    return false;
}
