/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "input.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGE_FILE_BYTES = 1 << 20,
    FIRST_PIPE_CAPACITY = 1 << 16
};

bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Sets errno on failure. */
static bool read_file(struct input *input, int file, const struct stat *status)
{
    /* One byte more lets the read that finds the end fit. */
    const bool is_known = status->st_size > 0 && (uintmax_t)status->st_size < SIZE_MAX;
    for (size_t capacity = is_known ? (size_t)status->st_size + 1 : FIRST_PIPE_CAPACITY;
         capacity <= SIZE_MAX / 2; capacity *= 2) {
        uint8_t *bytes = realloc(input->bytes, capacity);
        if (!bytes)
            break;
        input->bytes = bytes;
        while (input->length < capacity) {
            const ssize_t count = read(file, bytes + input->length, capacity - input->length);
            if (count > 0)
                input->length += (size_t)count;
            else if (count == 0 || errno != EINTR)
                return count == 0;
        }
    }
    errno = ENOMEM;
    return false;
}

/* Standard input may be a file that someone has already read a part of. */
static bool is_large(int file, const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size >= LARGE_FILE_BYTES && lseek(file, 0, SEEK_CUR) == 0;
}

static bool open_or_read(struct input *input, const char *path, bool may_stay_open)
{
    *input = (struct input){.path = path};
    const int file = is_standard_stream(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (file < 0)
        return FAIL(path, "%s", strerror(errno));

    struct stat status;
    const bool has_status = fstat(file, &status) == 0;
    if (has_status && may_stay_open && is_large(file, &status)) {
        *input = (struct input){
            .path = path, .is_large = true, .file = file, .file_length = (uint64_t)status.st_size};
        return true;
    }
    const bool ok = (has_status && read_file(input, file, &status)) || FAIL(path, "%s", strerror(errno));
    (void)close(file);
    return ok;
}

bool input_read(struct input *input, const char *path)
{
    return open_or_read(input, path, false);
}

bool input_open(struct input *input, const char *path)
{
    return open_or_read(input, path, true);
}

static int64_t read_at(const struct input *input, uint64_t offset, uint8_t *target, size_t length)
{
    size_t done = 0;
    while (done < length) {
        const ssize_t count = pread(input->file, target + done, length - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            break;
        else if (errno != EINTR)
            return -errno;
    }
    return (int64_t)done;
}

static int64_t read_range(void *user, uint64_t offset, uint8_t *target, size_t length)
{
    return read_at(user, offset, target, length);
}

size_t input_peek(const struct input *input, uint64_t offset, uint8_t *target, size_t length)
{
    if (input->is_large) {
        const int64_t count = read_at(input, offset, target, length);
        return count > 0 ? (size_t)count : 0;
    }
    if (offset >= input->length)
        return 0;
    const size_t count = length < input->length - offset ? length : input->length - (size_t)offset;
    memcpy(target, input->bytes + offset, count);
    return count;
}

bool input_copy(const struct input *input, uint64_t offset, uint8_t *target, size_t length)
{
    const int64_t count = input->is_large ? read_at(input, offset, target, length)
                                          : (int64_t)input_peek(input, offset, target, length);
    if (count < 0)
        return FAIL(input->path, "%s", strerror((int)-count));
    return (size_t)count == length ||
           FAIL(input->path, "the file is truncated: it ends after %" PRIu64 " bytes",
                offset + (uint64_t)count);
}

uint64_t input_length(const struct input *input)
{
    return input->is_large ? input->file_length : input->length;
}

enum file_kind input_kind(const struct input *input)
{
    uint8_t start[SIGNATURE_BYTES] = {0};
    (void)input_peek(input, 0, start, sizeof start);
    return signature_kind(start);
}

j2kcuda_status input_open_image(struct input *input, uint64_t memory_bytes, j2kcuda_error *error)
{
    j2kcuda_image_options options;
    j2kcuda_image_options_init(&options);
    options.bytes = input->bytes;
    options.read = input->is_large ? read_range : NULL;
    options.length = input_length(input);
    options.user = input;
    options.memory_bytes = memory_bytes;
    options.ignore_length_markers = input->ignore_length_markers;
    j2kcuda_image_release(input->image);
    return j2kcuda_image_open(&options, &input->image, error);
}

bool input_succeeded(const struct input *input, j2kcuda_status status, const j2kcuda_error *error)
{
    struct stat now;
    if (status == J2KCUDA_ERROR_READ && fstat(input->file, &now) == 0 &&
        (uint64_t)now.st_size < input->file_length)
        return FAIL(input->path,
                    "the file shrank from %" PRIu64 " to %" PRIu64 " bytes while it was being read",
                    input->file_length, (uint64_t)now.st_size);
    return succeeded(input->path, status, error);
}

void input_close(struct input *input)
{
    j2kcuda_image_release(input->image);
    if (input->is_large)
        (void)close(input->file);
    free(input->bytes);
    *input = (struct input){0};
}
