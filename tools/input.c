/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "input.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALLEST_MAPPED = 1 << 20,
    FIRST_PIPE_CAPACITY = 1 << 16
};

bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool map_file(struct input *input, int file, const struct stat *status)
{
    if (!S_ISREG(status->st_mode) || status->st_size < SMALLEST_MAPPED ||
        (uintmax_t)status->st_size > SIZE_MAX || lseek(file, 0, SEEK_CUR) != 0)
        return false;
    uint8_t *bytes = mmap(NULL, (size_t)status->st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return false;
    *input = (struct input){.bytes = bytes, .length = (size_t)status->st_size, .mapped = true};
    return true;
}

/* Sets errno on failure. */
static bool read_file(struct input *input, int file, const struct stat *status)
{
    /* One byte more lets the read that finds the end fit. */
    const bool small = status->st_size > 0 && status->st_size < SMALLEST_MAPPED;
    for (size_t capacity = small ? (size_t)status->st_size + 1 : FIRST_PIPE_CAPACITY;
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

bool input_open(struct input *input, const char *path)
{
    *input = (struct input){0};
    const int file = is_standard_stream(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (file < 0)
        return FAIL(path, "%s", strerror(errno));

    struct stat status;
    const bool ok =
        fstat(file, &status) == 0 && (map_file(input, file, &status) || read_file(input, file, &status));
    if (!ok) {
        report(path, "%s", strerror(errno));
        input_close(input);
    }
    (void)close(file);
    return ok;
}

void input_close(struct input *input)
{
    if (input->mapped)
        (void)munmap(input->bytes, input->length);
    else
        free(input->bytes);
    *input = (struct input){0};
}
