#include "key.h"

#include <fcntl.h>
#include <limits.h>
#include <openssl/crypto.h>
#include <satrun/options.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_SIZE = 512 };

bool hex_read(const char *text, size_t length, uint8_t *bytes, size_t capacity, size_t *size)
{
    size_t digits = 0;
    for (size_t i = 0; i < length; i++) {
        int digit = OPENSSL_hexchar2int(text[i]);
        if (digits == 1 && bytes[0] == 0 && tolower((unsigned char)text[i]) == 'x') {
            digits = 0;
        } else if (digit >= 0 && digits / 2 < capacity) {
            bytes[digits / 2] = digits % 2 ? bytes[digits / 2] | digit : digit << 4;
            digits++;
        } else if (!isspace((unsigned char)text[i])) {
            return false;
        }
    }
    *size = digits / 2;
    return digits % 2 == 0;
}

SatrunStatus key_source_from_options(const SatrunHost *host, KeySource *source)
{
    const SatrunOption *file = satrun_option(host->plugin_options, "key_file");
    const SatrunOption *variable = satrun_option(host->plugin_options, "key_env");
    /* Not satrun_check_keys, which quotes what it does not know. */
    for (const SatrunOption *item = host->plugin_options->first; item; item = item->next) {
        if ((item != file && item != variable) || item->kind != SATRUN_SCALAR)
            return satrun_fail(host, "its only options are key_file (a path) and key_env (a variable's name); "
                                     "a key itself never goes in the campaign");
    }
    *source = (KeySource){.file = file ? file->text : NULL,
                          .variable = variable ? variable->text : NULL,
                          .folder = host->plugin_folder,
                          .blame = file ? file : variable};
    return SATRUN_OK;
}

static SatrunStatus key_parse(const SatrunHost *host, const KeySource *source, const char *text, size_t length,
                              Key *key)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t skip = length >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    if (length < MAX_FILE_SIZE && hex_read(text + skip, length - skip, key->bytes, KEY_MAX_SIZE, &key->size) &&
        key->size >= 16 && key->size % 8 == 0)
        return SATRUN_OK;
    return satrun_fail_at(host, source->blame, "the %s must hold 32, 48 or 64 hex digits as plain text, and no more",
                          source->file ? SATRUN_MESSAGE("file that key_file names")
                                       : SATRUN_MESSAGE("variable that key_env names"));
}

/* A pipe is not taken: it would block, and every worker reads the key for itself. Sets errno when it fails. */
static ssize_t read_plain_file(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return -1;
    struct stat status;
    bool plain = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    ssize_t length = plain ? read(file, text, size) : -1;
    int cause = plain ? errno : EINVAL;
    close(file);
    errno = cause;
    return length;
}

static SatrunStatus key_read_file(const SatrunHost *host, const KeySource *source, Key *key)
{
    char path[2 * PATH_MAX], text[MAX_FILE_SIZE];
    snprintf(path, sizeof path, "%s/%s", source->file[0] == '/' ? "" : source->folder, source->file);
    ssize_t length = read_plain_file(path, text, sizeof text);
    if (length < 0)
        return satrun_fail_at(host, source->blame,
                              "cannot read the file that key_file names: %s. It takes a path, absolute or from %s, "
                              "and never the key itself",
                              errno == EINVAL ? "Not a plain file" : strerror(errno), source->folder);
    SatrunStatus status = key_parse(host, source, text, length, key);
    OPENSSL_cleanse(text, sizeof text);
    return status;
}

SatrunStatus key_read(const SatrunHost *host, const KeySource *source, Key *key)
{
    if (source->file && source->variable)
        return satrun_fail_at(host, source->blame, "give key_file or key_env, not both");
    if (source->file)
        return key_read_file(host, source, key);
    if (!source->variable)
        return satrun_fail(host, "it has no key: give key_file or key_env, in its setting or in the plugin's options");
    const char *text = getenv(source->variable);
    if (!text)
        return satrun_fail_at(host, source->blame,
                              "the variable that key_env names is not set. It takes a name, and never the key itself");
    return key_parse(host, source, text, strlen(text), key);
}
