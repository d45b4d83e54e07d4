/* The transforms aes-gcm and sm4-gcm. Each gives: nonce, encrypted data, tag.
 * OpenSSL 3.0 has SM4 but not SM4-GCM, so both put OpenSSL's GCM mode around a block cipher that is fetched by name. */
#include "key.h"

#include <openssl/evp.h>
#include <openssl/modes.h>
#include <satrun/bytes.h>
#include <satrun/options.h>
#include <sys/random.h>

enum { BLOCK_SIZE = 16, NONCE_SIZE = 12, TAG_SIZE = 16, MAX_AAD = 64, CHUNK = 4096 };

typedef struct {
    const SatrunHost *host;
    EVP_CIPHER_CTX *blocks;
    GCM128_CONTEXT *gcm;
    bool failed; /* GCM's callbacks cannot return a failure */
    uint8_t aad[MAX_AAD];
    size_t aad_size;
} Cipher;

static void encrypt_blocks(Cipher *cipher, const uint8_t *in, uint8_t *out, size_t size)
{
    int written = 0;
    if (!EVP_EncryptUpdate(cipher->blocks, out, &written, in, (int)size) || (size_t)written != size)
        cipher->failed = true;
}

static void encrypt_block(const unsigned char in[BLOCK_SIZE], unsigned char out[BLOCK_SIZE], const void *cipher)
{
    encrypt_blocks((Cipher *)cipher, in, out, BLOCK_SIZE);
}

/* GCM's counter mode over at most a chunk, with one call of the block cipher in place of one for each block. */
static void encrypt_counters(const unsigned char *in, unsigned char *out, size_t count, const void *cipher,
                             const unsigned char first[BLOCK_SIZE])
{
    uint8_t stream[CHUNK];
    uint32_t counter = satrun_get_be(first + NONCE_SIZE, 4);
    for (size_t i = 0; i < count; i++) {
        memcpy(stream + i * BLOCK_SIZE, first, NONCE_SIZE);
        satrun_put_be(stream + i * BLOCK_SIZE + NONCE_SIZE, 4, counter + i);
    }
    encrypt_blocks((Cipher *)cipher, stream, stream, count * BLOCK_SIZE);
    for (size_t block = 0; block < count * BLOCK_SIZE; block += BLOCK_SIZE) {
        uint64_t data[2], mask[2];
        memcpy(data, in + block, BLOCK_SIZE);
        memcpy(mask, stream + block, BLOCK_SIZE);
        memcpy(out + block, (uint64_t[]){data[0] ^ mask[0], data[1] ^ mask[1]}, BLOCK_SIZE);
    }
}

static void cipher_close(void *self)
{
    Cipher *cipher = self;
    CRYPTO_gcm128_release(cipher->gcm);
    EVP_CIPHER_CTX_free(cipher->blocks);
    free(cipher);
}

static SatrunStatus fill_randomly(const SatrunHost *host, uint8_t *bytes, size_t size)
{
    return getentropy(bytes, size) == 0 ? SATRUN_OK : satrun_fail(host, "no random numbers: %s", strerror(errno));
}

static char *trim(char *text)
{
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text + strspn(text, " ");
}

/* Cuts up `setting`. Its own key replaces that of the plugin's options. */
static SatrunStatus read_setting(Cipher *cipher, char *setting, Key *key)
{
    const SatrunHost *host = cipher->host;
    KeySource source = {.folder = host->folder};
    if (strcmp(setting, "throwaway") == 0)
        return fill_randomly(host, key->bytes, key->size = 16);
    for (char *rest = *setting ? setting : NULL; rest;) {
        char *value = strsep(&rest, "|");
        const char *name = trim(strsep(&value, "="));
        if (value && strcasecmp(name, "key_file") == 0 && !source.file)
            source.file = trim(value);
        else if (value && strcasecmp(name, "key_env") == 0 && !source.variable)
            source.variable = trim(value);
        else if (!value || strcasecmp(name, "aad") != 0 || cipher->aad_size)
            return satrun_fail(host, "the setting takes key_file=PATH or key_env=NAME, and aad=HEX, each once; "
                                     "a key itself never goes in a procedure");
        else if (!hex_read(value, strlen(value), cipher->aad, MAX_AAD, &cipher->aad_size))
            return satrun_fail(host, "aad must be at most %d bytes in hex", MAX_AAD);
    }
    if (!source.file && !source.variable && key_source_from_options(host, &source))
        return SATRUN_FAILED;
    return key_read(host, &source, key);
}

static SatrunStatus set_key(Cipher *cipher, bool sm4, const Key *key)
{
    char name[32] = "SM4-ECB";
    if (!sm4)
        snprintf(name, sizeof name, "AES-%zu-ECB", key->size * 8);
    else if (key->size != 16)
        return satrun_fail(cipher->host, "an SM4 key has 32 hex digits");
    EVP_CIPHER *algorithm = EVP_CIPHER_fetch(NULL, name, NULL);
    cipher->blocks = EVP_CIPHER_CTX_new();
    if (algorithm && cipher->blocks && EVP_EncryptInit_ex2(cipher->blocks, algorithm, key->bytes, NULL, NULL))
        cipher->gcm = CRYPTO_gcm128_new(cipher, encrypt_block);
    EVP_CIPHER_free(algorithm);
    return cipher->gcm && !cipher->failed ? SATRUN_OK : satrun_fail(cipher->host, "OpenSSL cannot set up %s", name);
}

static SatrunStatus cipher_open(const SatrunHost *host, const char *setting, bool sm4, void **self)
{
    Cipher *cipher = calloc(1, sizeof *cipher);
    if (!cipher)
        return satrun_fail(host, "out of memory");
    cipher->host = host;
    Key key = {0};
    char *copy = strdup(setting);
    SatrunStatus status = copy ? read_setting(cipher, copy, &key) : satrun_fail(host, "out of memory");
    if (status == SATRUN_OK)
        status = set_key(cipher, sm4, &key);
    OPENSSL_cleanse(&key, sizeof key);
    free(copy);
    if (status == SATRUN_OK)
        *self = cipher;
    else
        cipher_close(cipher);
    return status;
}

static SatrunStatus aes_open(const SatrunHost *host, const char *setting, void **self)
{
    return cipher_open(host, setting, false, self);
}

static SatrunStatus sm4_open(const SatrunHost *host, const char *setting, void **self)
{
    return cipher_open(host, setting, true, self);
}

/* Emits `data`, encrypted or decrypted, and leaves the context ready for the tag. */
static SatrunStatus run_gcm(Cipher *cipher, bool encrypt, const uint8_t *nonce, SatrunBytes data)
{
    uint8_t chunk[CHUNK];
    CRYPTO_gcm128_setiv(cipher->gcm, nonce, NONCE_SIZE);
    bool failed = CRYPTO_gcm128_aad(cipher->gcm, cipher->aad, cipher->aad_size) != 0;
    for (size_t done = 0; done < data.size && !failed; done += CHUNK) {
        size_t size = data.size - done < CHUNK ? data.size - done : CHUNK;
        failed = (encrypt ? CRYPTO_gcm128_encrypt_ctr32 : CRYPTO_gcm128_decrypt_ctr32)(cipher->gcm, data.data + done,
                                                                                       chunk, size, encrypt_counters);
        cipher->host->emit(cipher->host, chunk, size);
    }
    return failed || cipher->failed ? satrun_fail(cipher->host, "OpenSSL failed") : SATRUN_OK;
}

/* The nonce comes straight from the kernel, so no run, worker or station has a state that another could repeat. */
static SatrunStatus cipher_apply(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    Cipher *cipher = self;
    uint8_t nonce[NONCE_SIZE], tag[TAG_SIZE];
    if (fill_randomly(cipher->host, nonce, NONCE_SIZE))
        return SATRUN_FAILED;
    cipher->host->emit(cipher->host, nonce, NONCE_SIZE);
    if (run_gcm(cipher, true, nonce, data))
        return SATRUN_FAILED;
    CRYPTO_gcm128_tag(cipher->gcm, tag, TAG_SIZE);
    cipher->host->emit(cipher->host, tag, TAG_SIZE);
    return SATRUN_OK;
}

static SatrunStatus cipher_undo(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    Cipher *cipher = self;
    if (data.size < NONCE_SIZE + TAG_SIZE)
        return satrun_fail(cipher->host, "the data is too short to hold a nonce and a tag");
    if (run_gcm(cipher, false, data.data, (SatrunBytes){data.data + NONCE_SIZE, data.size - NONCE_SIZE - TAG_SIZE}))
        return SATRUN_FAILED;
    if (CRYPTO_gcm128_finish(cipher->gcm, data.data + data.size - TAG_SIZE, TAG_SIZE) != 0)
        return satrun_fail(cipher->host, "the tag is wrong: the data was changed, or made with another key");
    return SATRUN_OK;
}

/* A key that was pasted into the campaign must stop the run before the record copies it, even if nothing uses it. */
static SatrunStatus check_options(const SatrunHost *host)
{
    KeySource source = {0};
    Key key;
    if (key_source_from_options(host, &source))
        return SATRUN_FAILED;
    SatrunStatus status = source.blame ? key_read(host, &source, &key) : SATRUN_OK;
    OPENSSL_cleanse(&key, sizeof key);
    return status;
}

#define KEY_USAGE \
    "key_file: a file that holds the key in hex\n" \
    "key_env: an environment variable that holds the key in hex"

static const char USAGE[] = "key_file=PATH or key_env=NAME: a key in place of the one in the plugin's options\n"
                            "aad=HEX: bytes that are authenticated but not sent\n"
                            "throwaway: a random key that nothing else knows, for self-tests";

static const SatrunTransform aes_gcm = {
    .struct_size = sizeof aes_gcm,
    .about = {"aes-gcm", SATRUN_MESSAGE("encrypts with AES-GCM: 12-byte nonce, data, 16-byte tag"), USAGE, "throwaway"},
    .open = aes_open,
    .close = cipher_close,
    .apply = cipher_apply,
    .undo = cipher_undo,
};

static const SatrunTransform sm4_gcm = {
    .struct_size = sizeof sm4_gcm,
    .about = {"sm4-gcm", SATRUN_MESSAGE("encrypts with SM4-GCM: 12-byte nonce, data, 16-byte tag"), USAGE, "throwaway"},
    .open = sm4_open,
    .close = cipher_close,
    .apply = cipher_apply,
    .undo = cipher_undo,
};

/* Offers SM4 only where OpenSSL has it: Red Hat builds do not. */
const SatrunPlugin *satrun_plugin_entry(uint32_t abi_major, uint32_t abi_minor)
{
    (void)abi_major;
    (void)abi_minor;
    static const SatrunTransform *transforms[] = {&aes_gcm, NULL, NULL};
    static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "cipher",         .version = "1.0.0",
                                        .usage = KEY_USAGE, .transforms = transforms, .check_options = check_options};
    EVP_CIPHER *sm4 = EVP_CIPHER_fetch(NULL, "SM4-ECB", NULL);
    transforms[1] = sm4 ? &sm4_gcm : NULL;
    EVP_CIPHER_free(sm4);
    return &plugin;
}
