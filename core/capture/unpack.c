/* Compressed captures as plain streams. */
#include "capture/capture_private.h"
#include "capture/parts.h"

#include <errno.h>
#include <zstd.h>

enum { INPUT_SIZE = 32 << 10 };

typedef struct {
    FILE *file; /* NULL between parts */
    ZSTD_DCtx *context;
    ZSTD_inBuffer input;
    bool in_frame;

    GArray *parts; /* or NULL */
    guint next_part;
    size_t to_skip; /* of a part's own head */
    Bytes to_give;  /* before the part's records */
    uint8_t start[sizeof(FileHead) + GAP_RECORD_SIZE];
    uint8_t space[INPUT_SIZE];
} Unpacker;

static ssize_t fail_with(int cause)
{
    errno = cause;
    return -1;
}

/* 0 at the end of the file. */
static ssize_t unpack_some(Unpacker *unpacker, void *to, size_t size)
{
    ZSTD_outBuffer output = {to, size, 0};
    for (;;) {
        if (unpacker->in_frame || unpacker->input.pos < unpacker->input.size) {
            size_t status = ZSTD_decompressStream(unpacker->context, &output, &unpacker->input);
            if (ZSTD_isError(status))
                return fail_with(EBADMSG);
            unpacker->in_frame = status != 0;
        }
        if (output.pos)
            return (ssize_t)output.pos;
        if (unpacker->input.pos < unpacker->input.size)
            continue;
        unpacker->input = (ZSTD_inBuffer){unpacker->space, fread(unpacker->space, 1, INPUT_SIZE, unpacker->file), 0};
        if (!unpacker->input.size)
            return ferror(unpacker->file) ? -1 : unpacker->in_frame ? fail_with(ENODATA) : 0;
    }
}

/* Where a part is missing, the stream says so. */
static bool open_part(Unpacker *unpacker)
{
    const CapturePart *part = &g_array_index(unpacker->parts, CapturePart, unpacker->next_part);
    bool is_first = unpacker->next_part++ == 0, follows = part->number == (is_first ? 1 : part[-1].number + 1);
    size_t from = is_first ? 0 : sizeof(FileHead), to = follows ? sizeof(FileHead) : sizeof unpacker->start;
    unpacker->to_give = (Bytes){unpacker->start + from, to - from};
    unpacker->to_skip = sizeof(FileHead);
    return (unpacker->file = fopen(part->path, "rbe"));
}

static ssize_t read_unpacked(void *context, char *to, size_t size)
{
    Unpacker *unpacker = context;
    for (;;) {
        if (!unpacker->file && (!unpacker->parts || unpacker->next_part == unpacker->parts->len))
            return 0;
        if (!unpacker->file && !open_part(unpacker))
            return -1;
        if (unpacker->to_give.size) {
            size = MIN(size, unpacker->to_give.size);
            memcpy(to, unpacker->to_give.data, size);
            unpacker->to_give = bytes_after(unpacker->to_give, size);
            return (ssize_t)size;
        }
        ssize_t got = unpack_some(unpacker, to, unpacker->to_skip ? MIN(size, unpacker->to_skip) : size);
        if (got < 0 || (got > 0 && !unpacker->to_skip))
            return got;
        if (!got && unpacker->to_skip)
            return fail_with(ENODATA);
        unpacker->to_skip -= got;
        if (!got)
            fclose(g_steal_pointer(&unpacker->file));
    }
}

static int close_unpacker(void *context)
{
    Unpacker *unpacker = context;
    if (unpacker->file)
        fclose(unpacker->file);
    ZSTD_freeDCtx(unpacker->context);
    g_clear_pointer(&unpacker->parts, g_array_unref);
    g_free(unpacker);
    return 0;
}

static FILE *open_unpacker(FILE *file, GArray *parts)
{
    Unpacker *unpacker = g_new0(Unpacker, 1);
    unpacker->file = file;
    unpacker->parts = parts;
    unpacker->context = ZSTD_createDCtx();
    memcpy(unpacker->start, &CAPTURE_FILE_HEAD, sizeof(FileHead));
    put_gap_record(unpacker->start + sizeof(FileHead), 0);
    return fopencookie(unpacker, "r", (cookie_io_functions_t){.read = read_unpacked, .close = close_unpacker});
}

FILE *unpack_file(FILE *file)
{
    return open_unpacker(file, NULL);
}

FILE *unpack_parts(const char *path, GHashTable *listed)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autoptr(GHashTable) captures = listed ? g_hash_table_ref(listed) : capture_parts_list(folder);
    GArray *parts = g_hash_table_lookup(captures, name);
    errno = ENOENT;
    return parts ? open_unpacker(NULL, g_array_ref(parts)) : NULL;
}
