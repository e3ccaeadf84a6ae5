/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/regions.h"

#include "fixtures/random.h"
#include "support/tap.h"

enum {
    MAX_REGIONS = 16
};

static j2kcuda_region choose_region(const j2kcuda_shape *shape, size_t index, uint64_t *random)
{
    if (index < 2)
        return (j2kcuda_region){index ? shape->width - 1 : 0, index ? shape->height - 1 : 0, 1, 1};
    j2kcuda_region region;
    region.x = random_between(random, 0, shape->width - 1);
    region.y = random_between(random, 0, shape->height - 1);
    region.width = random_between(random, 1, shape->width - region.x);
    region.height = random_between(random, 1, shape->height - region.y);
    return region;
}

void expect_regions_match(const struct job *whole, const struct picture *picture, uint64_t *random,
                          size_t count)
{
    struct job *parts[MAX_REGIONS] = {NULL};
    REQUIRE(count <= MAX_REGIONS && expect_status(whole, J2KCUDA_OK));
    for (size_t i = 0; i < count; i++) {
        j2kcuda_request request = whole->request;
        request.region = choose_region(&whole->shape, i, random);
        parts[i] = job_create(request, i % 3 ? TO_DEVICE : TO_HOST);
    }
    (void)jobs_run(parts, count);
    for (size_t i = 0; i < count; i++)
        expect_crop(parts[i], whole, picture);
    jobs_free(parts, count);
}
