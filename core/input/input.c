#include "input/input.h"

#include "codec/said.h"
#include "input/sheet.h"
#include "input/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_FAULTS_A_FILE = 1000,
    MOST_WARNINGS_A_FILE = 100,
    HINT_LONGEST_NAME = 120,
    HINT_ALLOWANCE = 30000000, /* letters compared in one load: about a tenth of a second */
};

typedef struct {
    Place place;
    char *line;
} Message;

typedef struct {
    size_t faults, warnings;
} MessageCounts;

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Owned;

struct Input {
    Input *whole;
    GStringChunk *strings;
    GArray *owned;
    GArray *messages;
    GHashTable *lines;          /* the lines of `messages`, which it owns */
    GHashTable *counts_by_file; /* by file */
    size_t fault_count;
    bool left_out;
    const char *encoding;
    GPtrArray *files;
    GHashTable *file_by_path, *supplied;
    GHashTable *workbooks; /* by path: those on disk whose sheets are in `files` */
    Bytes last_supplied;
    GHashTable *hex_columns;
    OpenSheets *open_sheets;
    bool disk_forbidden;
    int64_t hint_allowance;
};

Input *input_new(void)
{
    Input *input = g_new0(Input, 1);
    input->strings = g_string_chunk_new(1 << 16);
    input->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
    input->messages = g_array_new(FALSE, FALSE, sizeof(Message));
    input->lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    input->counts_by_file = g_hash_table_new_full(g_direct_hash, g_direct_equal, NULL, g_free);
    input->encoding = "UTF-8";
    input->files = g_ptr_array_new();
    input->file_by_path = g_hash_table_new(g_str_hash, g_str_equal);
    input->supplied = g_hash_table_new(g_str_hash, g_str_equal);
    input->workbooks = g_hash_table_new(g_str_hash, g_str_equal);
    input->hint_allowance = HINT_ALLOWANCE;
    return input;
}

Input *input_new_part(Input *whole)
{
    Input *part = input_new();
    part->whole = whole;
    return part;
}

Input *input_whole(Input *input)
{
    return input->whole ? input->whole : input;
}

void input_free(Input *input)
{
    if (!input)
        return;
    /* Last in, first out: what was loaded later may use what was loaded before. */
    for (guint i = input->owned->len; i-- > 0;) {
        Owned owned = g_array_index(input->owned, Owned, i);
        owned.destroy(owned.object);
    }
    g_array_unref(input->owned);
    g_array_unref(input->messages);
    g_hash_table_unref(input->lines);
    g_hash_table_unref(input->counts_by_file);
    g_ptr_array_unref(input->files);
    g_hash_table_unref(input->file_by_path);
    g_hash_table_unref(input->supplied);
    g_hash_table_unref(input->workbooks);
    g_clear_pointer(&input->hex_columns, g_hash_table_unref);
    g_string_chunk_free(input->strings);
    g_free(input);
}

const char *input_keep(Input *input, const char *text)
{
    return text[0] ? g_string_chunk_insert(input->strings, text) : "";
}

const char *input_intern(Input *input, const char *text)
{
    return g_string_chunk_insert_const(input->strings, text);
}

void *input_own(Input *input, void *object, GDestroyNotify destroy)
{
    Owned owned = {object, destroy};
    if (object)
        g_array_append_val(input->owned, owned);
    return object;
}

GHashTable **input_hex_columns(Input *input)
{
    return &input->hex_columns;
}

OpenSheets **input_open_sheets(Input *input)
{
    return &input_whole(input)->open_sheets;
}

static MessageCounts *counts_of(Input *input, const char *interned_file)
{
    MessageCounts *counts = g_hash_table_lookup(input->counts_by_file, interned_file);
    if (!counts) {
        counts = g_new0(MessageCounts, 1);
        g_hash_table_insert(input->counts_by_file, (char *)interned_file, counts);
    }
    return counts;
}

G_GNUC_PRINTF(4, 0) static void say(Input *input, Place place, bool is_fault, const char *format, va_list values)
{
    place.file = place.file ? input_intern(input, place.file) : NULL;
    MessageCounts *counts = counts_of(input, place.file);
    size_t *count = is_fault ? &counts->faults : &counts->warnings;
    if (*count >= (is_fault ? MOST_FAULTS_A_FILE : MOST_WARNINGS_A_FILE)) {
        input->left_out = true;
        return;
    }
    g_autoptr(GString) line = g_string_new(place.file ? place.file : "satrun");
    if (place.line)
        g_string_append_printf(line, ":%u", place.line);
    g_string_append(line, is_fault ? ": " : _(": warning: "));
    g_string_append_vprintf(line, translate(format), values);

    Message message = {place, text_safe(line->str)};
    if (g_hash_table_contains(input->lines, message.line)) {
        g_free(message.line);
        return;
    }
    g_hash_table_add(input->lines, message.line);
    g_array_append_val(input->messages, message);
    ++*count;
}

void input_fault(Input *input, Place place, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(input_whole(input), place, true, format, values);
    va_end(values);
    input_whole(input)->fault_count++;
}

void input_fault_said(Input *input, Place place, const char *english)
{
    g_autofree char *words = said_translated(english);
    input_fault(input, place, "%s", words);
}

void input_warning(Input *input, Place place, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(input_whole(input), place, false, format, values);
    va_end(values);
}

size_t input_fault_count(const Input *input)
{
    return (input->whole ? input->whole : input)->fault_count;
}

static int compare_messages(const void *left, const void *right)
{
    Place a = ((const Message *)left)->place, b = ((const Message *)right)->place;
    int by_file = g_strcmp0(a.file, b.file);
    return by_file ? by_file : (a.line > b.line) - (a.line < b.line);
}

char *input_messages(const Input *input)
{
    GString *out = g_string_new(NULL);
    g_array_sort(input->messages, compare_messages);
    for (guint i = 0; i < input->messages->len; i++)
        g_string_append_printf(out, "%s\n", g_array_index(input->messages, Message, i).line);
    if (input->left_out)
        g_string_append_printf(out, _("satrun: only the first %d faults and %d warnings of each file are shown\n"),
                               MOST_FAULTS_A_FILE, MOST_WARNINGS_A_FILE);
    return g_string_free(out, FALSE);
}

char *input_messages_in_line(const Input *input)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < input->messages->len; i++) {
        const Message *message = &g_array_index(input->messages, Message, i);
        g_string_append_printf(out, "%s%s", i ? "; " : "",
                               message->line + (message->place.file || message->place.line ? 0 : strlen("satrun: ")));
    }
    return g_string_free(out, FALSE);
}

bool input_report(const Input *input)
{
    g_autofree char *messages = input_messages(input);
    fputs(messages, stderr);
    return input->fault_count == 0;
}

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

Hint hint_start(Input *input, const char *wrong)
{
    size_t length = strlen(wrong);
    /* `distance` is the one to beat. A Chinese character is three bytes. */
    size_t allowed = CLAMP(length / 3, g_str_is_ascii(wrong) || length < 6 ? 1 : 3, 4);
    return (Hint){.input = input_whole(input), .wrong = wrong, .length = length, .distance = allowed + 1};
}

/* Edits, a swap of neighbours being one and letter case none. Gives up once it cannot beat the best so far. */
static size_t hint_distance(Hint *hint, const char *name, size_t length)
{
    unsigned rows[3][HINT_LONGEST_NAME + 1];
    unsigned *older = rows[0], *above = rows[1], *row = rows[2];
    const char *wrong = hint->wrong;
    for (size_t j = 0; j <= length; j++)
        above[j] = j;
    for (size_t i = 1; i <= hint->length; i++) {
        unsigned least = row[0] = i;
        for (size_t j = 1; j <= length; j++) {
            bool differs = g_ascii_tolower(wrong[i - 1]) != g_ascii_tolower(name[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differs);
            if (i > 1 && j > 1 && wrong[i - 1] == name[j - 2] && wrong[i - 2] == name[j - 1])
                row[j] = MIN(row[j], older[j - 2] + 1);
            least = MIN(least, row[j]);
        }
        hint->input->hint_allowance -= (int64_t)length;
        if (least >= hint->distance)
            return least;
        unsigned *spare = older;
        older = above;
        above = row;
        row = spare;
    }
    return above[length];
}

bool hint_offer(Hint *hint, const char *name)
{
    size_t length = strlen(name);
    size_t gap = MAX(length, hint->length) - MIN(length, hint->length);
    if (length <= HINT_LONGEST_NAME && gap < hint->distance) {
        size_t distance = hint_distance(hint, name, length);
        if (distance < hint->distance && distance < MAX(length, hint->length)) {
            hint->best = name;
            hint->distance = distance;
        }
    }
    /* A short list, such as a file's columns, is searched even when the allowance is gone. */
    hint->input->hint_allowance -= 4;
    return hint->input->hint_allowance > 0 || ++hint->offers < 32;
}

const char *hint_text(const Hint *hint)
{
    if (!hint->best)
        return "";
    g_autofree char *text = g_strdup_printf(_("; did you mean '%s'?"), hint->best);
    return input_intern(hint->input, text);
}

const char *hint_among_keys(Input *input, const char *wrong, GHashTable *names)
{
    Hint hint = hint_start(input, wrong);
    GHashTableIter each;
    void *name = NULL;
    g_hash_table_iter_init(&each, names);
    while (g_hash_table_iter_next(&each, &name, NULL) && hint_offer(&hint, name)) {
    }
    return hint_text(&hint);
}

const char *hint_among_words(Input *input, const char *wrong, const char *const *words)
{
    Hint hint = hint_start(input, wrong);
    while (*words && hint_offer(&hint, *words))
        words++;
    return hint_text(&hint);
}
