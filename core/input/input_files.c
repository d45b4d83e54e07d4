/* The files that a load reads. */
#include "input/input_private.h"

#include "input/sheet.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void input_set_encoding(Input *input, Place place, const char *encoding)
{
    /* A suffix such as //IGNORE would make iconv drop what it cannot read. */
    g_autofree char *nothing = strchr(encoding, '/') ? NULL : g_convert("", 0, "UTF-8", encoding, NULL, NULL, NULL);
    if (nothing && encoding[0])
        input->encoding = input_keep(input, encoding);
    else
        input_fault(input, place, "encoding '%s': unknown character set; `iconv --list` shows the known ones",
                    encoding);
}

const char *input_encoding(const Input *input)
{
    return input->encoding;
}

/* Takes over `data`, which has room for a terminator. */
static Bytes own_bytes(Input *input, uint8_t *data, size_t size)
{
    data[size] = 0;
    return (Bytes){input_own(input, data, g_free), size};
}

static InputFile *file_new(Input *input, const char *path, Bytes bytes)
{
    InputFile *file = input_own(input, g_new(InputFile, 1), g_free);
    *file = (InputFile){input_intern(input, path), bytes};
    return file;
}

/* Reads to the end, since a pipe has no size. NULL with errno set. */
static uint8_t *read_all(int descriptor, size_t *size)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return NULL;
    size_t room = MAX((size_t)status.st_size, 4096) + 1;
    uint8_t *data = NULL;
    *size = 0;
    while (MAX(*size, (size_t)status.st_size) <= INPUT_MAX_FILE_SIZE) {
        if (!data || *size == room) {
            room = data ? MIN(2 * room, INPUT_MAX_FILE_SIZE + 1) : room;
            data = g_realloc(data, room);
        }
        ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, data + *size, room - *size));
        if (got == 0)
            return data;
        if (got < 0) {
            g_free(data);
            return NULL;
        }
        *size += got;
    }
    g_free(data);
    errno = EFBIG;
    return NULL;
}

char *input_path_below(const char *folder, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    const char *rest = real && g_str_has_prefix(real, folder) ? real + strlen(folder) : "";
    return *rest == '/' && !strstr(rest, "/.") ? g_strconcat(".", rest, NULL) : NULL;
}

static bool is_within_confinement(const char *path)
{
    const char *folder = g_getenv(INPUT_CONFINEMENT);
    g_autofree char *below = folder ? input_path_below(folder, path) : NULL;
    return !folder || below;
}

/* Every file that the plugin `cipher` takes as its key: a short one with only hex digits. */
static bool may_be_key(const uint8_t *data, size_t size)
{
    enum { LEAST_DIGITS = 32, LONGEST_FILE = 512 };
    size_t digits = 0;
    for (size_t i = 0; i < MIN(size, LONGEST_FILE); i++) {
        digits += g_ascii_isxdigit(data[i]);
        if (!g_ascii_isxdigit(data[i]) && (!data[i] || !strchr(" \t\n\v\f\rxX\xEF\xBB\xBF", data[i])))
            return false;
    }
    return size < LONGEST_FILE && digits >= LEAST_DIGITS;
}

/* NULL with errno set. */
static InputFile *read_from_disk(Input *input, const char *path)
{
    bool is_hidden = input->disk_forbidden || !is_within_confinement(path);
    errno = ENOENT;
    int descriptor = is_hidden ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return NULL;
    size_t size = 0;
    uint8_t *data = read_all(descriptor, &size);
    int reason = errno;
    close(descriptor);
    /* An operator could give it as an input, and read it in the report. */
    if (data && g_getenv(INPUT_CONFINEMENT) && may_be_key(data, size)) {
        g_clear_pointer(&data, g_free);
        reason = EACCES;
    }
    errno = reason;
    return data ? file_new(input, path, own_bytes(input, data, size)) : NULL;
}

/* All sheets of a workbook come from one reading of it. NULL with errno set. */
static InputFile *read_table_from_disk(Input *input, const char *path)
{
    if (!sheet_mark(path))
        return read_from_disk(input, path);
    g_autofree char *whole = sheet_file(path);
    InputFile *book = g_hash_table_lookup(input->workbooks, whole);
    if (!book && !(book = read_from_disk(input, whole)))
        return NULL;
    g_hash_table_insert(input->workbooks, (char *)book->path, book);
    return file_new(input, path, book->bytes);
}

/* NULL with errno set. */
static const InputFile *read_once(Input *input, const char *path, InputFile *(*from_disk)(Input *, const char *))
{
    InputFile *file = g_hash_table_lookup(input->file_by_path, path);
    if (file)
        return file;
    file = g_hash_table_lookup(input->supplied, path);
    if (!file)
        file = from_disk(input, path);
    if (file) {
        g_hash_table_insert(input->file_by_path, (char *)file->path, file);
        g_ptr_array_add(input->files, file);
    }
    return file;
}

static const InputFile *report_unread(Input *input, Place from, const char *path, const InputFile *file)
{
    if (!file && errno == EFBIG)
        input_fault(input, from, "cannot read '%s': it is larger than %d MiB", path, INPUT_MAX_FILE_SIZE >> 20);
    else if (!file)
        input_fault(input, from, "cannot read '%s': %s", path, translate_errno(errno));
    return file;
}

const InputFile *input_read(Input *input, Place from, const char *path)
{
    return report_unread(input, from, path, read_once(input, path, read_from_disk));
}

const InputFile *input_read_table(Input *input, Place from, const char *path)
{
    return report_unread(input, from, path, read_once(input, path, read_table_from_disk));
}

const InputFile *input_read_plain(Input *input, const char *path, size_t most, GError **error)
{
    struct stat status;
    bool held = g_hash_table_contains(input->file_by_path, path) || g_hash_table_contains(input->supplied, path);
    bool unfit = !held && is_within_confinement(path) && stat(path, &status) == 0 &&
                 (!S_ISREG(status.st_mode) || (size_t)status.st_size > most);
    const InputFile *file = unfit ? NULL : read_once(input, path, read_from_disk);
    if (file && file->bytes.size <= most)
        return file;
    if (file || unfit)
        fail(error, "%s must be a plain file of at most %zu KiB", path, most >> 10);
    else
        fail(error, "cannot read %s: %s", path, translate_errno(errno));
    return NULL;
}

const GPtrArray *input_files(const Input *input)
{
    return input->files;
}

const char *input_path(Input *input, Place from, const char *name)
{
    const char *mark = name[0] == '#' && from.file ? sheet_mark(from.file) : NULL;
    if (mark) {
        g_autofree char *sheet = g_strdup_printf("%.*s%s", (int)(mark - from.file), from.file, name);
        return input_intern(input, sheet);
    }
    while (name[0] == '.' && name[1] == '/' && name[2] != '/')
        name += 2;
    const char *last_slash = from.file ? strrchr(from.file, '/') : NULL;
    if (!last_slash || g_path_is_absolute(name))
        return input_intern(input, name);
    g_autofree char *path = g_strdup_printf("%.*s/%s", (int)(last_slash - from.file), from.file, name);
    return input_intern(input, path);
}

void input_supply(Input *input, const char *path, Bytes bytes)
{
    /* The sheets of a workbook come one after the other, and share a copy. */
    if (!bytes.size || !value_same(value_bytes(bytes), value_bytes(input->last_supplied))) {
        uint8_t *copy = g_malloc(bytes.size + 1);
        if (bytes.size)
            memcpy(copy, bytes.data, bytes.size);
        input->last_supplied = own_bytes(input, copy, bytes.size);
    }
    InputFile *file = file_new(input, path, input->last_supplied);
    g_hash_table_insert(input->supplied, (char *)file->path, file);
}

void input_forbid_disk(Input *input)
{
    input->disk_forbidden = true;
}
