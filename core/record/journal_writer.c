#include "record/journal_writer.h"

#include "event/pack.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct JournalWriter {
    const Journal *journal;
    RingHead *head;
    uint8_t *bytes;
    uint64_t capacity, written;
    GByteArray *rest;     /* the stream from `written` on */
    uint64_t safing_ends; /* where the last intent of cleanup does in the stream */
    uint64_t awaited;     /* `written` when the supervisor was last seen to have caught up */
    Nanos awaited_since;
    uint64_t asks_from; /* it does not ask for room again before so much is released */
};

JournalWriter *journal_writer_new(const Journal *journal, size_t ring)
{
    RingHead *head = &journal_head(journal)->rings[ring];
    JournalWriter *writer = g_new(JournalWriter, 1);
    *writer = (JournalWriter){.journal = journal,
                              .head = head,
                              .bytes = (uint8_t *)journal_head(journal) + head->start,
                              .capacity = head->capacity,
                              .written = head->written,
                              .rest = g_byte_array_new()};
    return writer;
}

void journal_writer_free(JournalWriter *writer)
{
    g_byte_array_unref(writer->rest);
    g_free(writer);
}

void journal_writer_mark(const JournalWriter *writer, const char *name)
{
    struct flock lock = journal_lock_for(name);
    lock.l_type = F_RDLCK; /* workers may share a port */
    fcntl(journal_descriptor(writer->journal), F_SETLK, &lock);
}

size_t journal_writer_flush(JournalWriter *writer)
{
    if (!writer->rest->len)
        return 0;
    uint64_t size = MIN(writer->rest->len, writer->head->released + writer->capacity - writer->written);
    if (!size)
        return writer->rest->len;
    uint64_t at = writer->written % writer->capacity, first = MIN(size, writer->capacity - at);
    writer->head->claimed = writer->written + size;
    memcpy(writer->bytes + at, writer->rest->data, first);
    memcpy(writer->bytes, writer->rest->data + first, size - first);
    atomic_store_explicit(&writer->head->written, writer->written += size, memory_order_release);
    if (writer->safing_ends && writer->safing_ends <= writer->written) {
        writer->safing_ends = 0;
        writer->head->lacks_safing = false;
    }
    return g_byte_array_remove_range(writer->rest, 0, size)->len;
}

void journal_write(JournalWriter *writer, const Event *event)
{
    event_pack(writer->rest, event);
    if (journal_writer_flush(writer) && event->kind == EVENT_INTENT && event->intent.safing) {
        writer->safing_ends = writer->written + writer->rest->len;
        writer->head->lacks_safing = true;
    }
}

bool journal_writer_has_filled(const JournalWriter *writer, unsigned part)
{
    return writer->rest->len || writer->written - writer->head->released > writer->capacity / part;
}

bool journal_writer_asks_for_room(JournalWriter *writer)
{
    uint64_t released = writer->head->released;
    if (released < writer->asks_from || !journal_writer_has_filled(writer, 4))
        return false;
    writer->asks_from = released + 1;
    return true;
}

Nanos journal_writer_lag(JournalWriter *writer, Nanos now)
{
    if (writer->head->released >= writer->awaited) {
        writer->awaited = writer->written;
        writer->awaited_since = now;
    }
    return now - writer->awaited_since;
}

void journal_writer_leave(JournalWriter *writer)
{
    JournalHead *journal = journal_head(writer->journal);
    size_t size = journal_writer_flush(writer);
    uint64_t start = atomic_fetch_add(&journal->size, size);
    if (pwrite(journal_descriptor(writer->journal), writer->rest->data, size, (off_t)start) == (ssize_t)size) {
        writer->head->rest_start = start;
        writer->head->rest_size = size;
        writer->head->lacks_safing = false;
    }
    /* A resume is about to read it, and may have a copy of the run's folder. */
    if (atomic_fetch_sub(&journal->workers, 1) == 1 && !journal->taken_over)
        journal_save(writer->journal);
}
