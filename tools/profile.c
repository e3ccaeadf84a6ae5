/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "profile.h"

enum {
    PART_2 = 0x8000,  /* the other bits then list extensions */
    HAS_CAP = 0x4000, /* a CAP segment says what more is needed, such as the HT block coder */
    LEVEL_BITS = 8    /* of a broadcast or IMF profile */
};

const char *profile_name(uint32_t rsiz)
{
    static const char *const plain[] = {
        "unrestricted", "Profile 0",          "Profile 1",          "2K cinema",
        "4K cinema",    "scalable 2K cinema", "scalable 4K cinema", "long-term cinema storage"};
    static const char *const with_levels[] = {"unknown",
                                              "single-tile broadcast",
                                              "multi-tile broadcast",
                                              "multi-tile reversible broadcast",
                                              "2K IMF",
                                              "4K IMF",
                                              "8K IMF",
                                              "reversible 2K IMF",
                                              "reversible 4K IMF",
                                              "reversible 8K IMF"};
    if (rsiz & PART_2)
        return "Part 2 extensions";
    if (rsiz == HAS_CAP)
        return "extended capabilities";
    const uint32_t profile = rsiz & (HAS_CAP - 1U);
    if (profile < sizeof plain / sizeof *plain)
        return plain[profile];
    const uint32_t family = profile >> LEVEL_BITS;
    return family < sizeof with_levels / sizeof *with_levels ? with_levels[family] : "unknown";
}
