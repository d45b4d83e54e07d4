#include "past/packet_cursor.h"

#include "capture/parts.h"

/* A worker that was held up writes a packet after others that came later. */
#define LONGEST_DELAY (5 * NANOS_PER_SECOND)

static const CapturePart *part_at(const PacketCursor *cursor, guint index)
{
    return &g_array_index(cursor->parts, CapturePart, index);
}

/* The earlier parts then hold nothing that is wanted. */
static bool starts_too_early(const PacketCursor *cursor, guint index)
{
    g_autoptr(CaptureReader) reader = capture_open(part_at(cursor, index)->path, NULL);
    CapturedPacket first;
    return reader && capture_next_packet(reader, &first, NULL) && first.written < cursor->from;
}

static guint find_first_part(const PacketCursor *cursor)
{
    guint low = 0;
    for (guint high = cursor->parts->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        *(starts_too_early(cursor, middle) ? &low : &high) = middle;
    }
    return low;
}

static void open_part(PacketCursor *cursor, GError **error)
{
    const CapturePart *part = part_at(cursor, cursor->next_part);
    cursor->in_gap |= part->number != (cursor->next_part++ ? part[-1].number + 1 : 1);
    cursor->reader =
        record_check_traffic_file(cursor->record, part->path, error) ? capture_open(part->path, error) : NULL;
}

static bool read_packet(PacketCursor *cursor)
{
    while (cursor->reader || cursor->next_part < cursor->parts->len) {
        g_autoptr(GError) error = NULL;
        if (!cursor->reader)
            open_part(cursor, &error);
        if (cursor->reader && capture_next_packet(cursor->reader, &cursor->packet, &error))
            return true;
        bool is_last = cursor->next_part == cursor->parts->len;
        if (error &&
            !(is_last && !record_digest(cursor->record) && (!cursor->reader || capture_is_cut_short(cursor->reader)))) {
            g_ptr_array_add(cursor->notes, g_strdup(error->message));
            cursor->in_gap = true;
        }
        cursor->in_gap |= cursor->reader && cursor->packet.after_gap;
        g_clear_pointer(&cursor->reader, capture_reader_free);
    }
    cursor->lacks_some |= cursor->in_gap;
    return false;
}

bool packet_cursor_next(PacketCursor *cursor)
{
    CapturedPacket *packet = &cursor->packet;
    if (!cursor->started)
        cursor->next_part = find_first_part(cursor);
    cursor->started = true;
    while (read_packet(cursor)) {
        packet->after_gap |= cursor->in_gap;
        cursor->in_gap = false;
        cursor->lacks_some |= packet->after_gap && packet->written >= cursor->from;
        if (packet->time >= cursor->from && packet->time <= cursor->to)
            return true;
        if (packet->time > cursor->to + LONGEST_DELAY)
            break;
    }
    g_clear_pointer(&cursor->reader, capture_reader_free);
    return false;
}
