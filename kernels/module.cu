/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Every kernel, in the one module that the library embeds. */
#include "device/analysis.c"
#include "device/classic_blocks.c"
#include "device/compose.c"
#include "device/encode_blocks.c"
#include "device/expand_grids.c"
#include "device/general.c"
#include "device/ht_magsgn.c"
#include "device/ht_serial.c"
#include "device/transfer.c"
#include "device/wavelet.c"
#include "device/zero_blocks.c"
