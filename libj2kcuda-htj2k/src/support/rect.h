/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Half-open rectangles, and the ways that JPEG 2000 moves them between grids. */
#ifndef J2KCUDA_SUPPORT_RECT_H
#define J2KCUDA_SUPPORT_RECT_H

#include "jobs/portable.h"
#include "support/basics.h"

struct rect {
    uint32_t x0, y0, x1, y1;
};

static inline bool rect_is_empty(struct rect rect)
{
    return rect.x0 >= rect.x1 || rect.y0 >= rect.y1;
}

static inline uint32_t rect_width(struct rect rect)
{
    return rect.x1 - rect.x0;
}

static inline uint32_t rect_height(struct rect rect)
{
    return rect.y1 - rect.y0;
}

static inline uint64_t rect_area(struct rect rect)
{
    return (uint64_t)rect_width(rect) * rect_height(rect);
}

static inline bool rect_equals(struct rect a, struct rect b)
{
    return a.x0 == b.x0 && a.y0 == b.y0 && a.x1 == b.x1 && a.y1 == b.y1;
}

static inline uint32_t clamp_coordinate(uint64_t value, uint32_t low, uint32_t high)
{
    return (uint32_t)min_u64(max_u64(value, low), high);
}

/* The part inside `bounds` of a rectangle whose corners may be past 32 bits. */
static inline struct rect rect_clip(struct rect bounds, uint64_t x0, uint64_t y0, uint64_t x1, uint64_t y1)
{
    return (struct rect){
        clamp_coordinate(x0, bounds.x0, bounds.x1), clamp_coordinate(y0, bounds.y0, bounds.y1),
        clamp_coordinate(x1, bounds.x0, bounds.x1), clamp_coordinate(y1, bounds.y0, bounds.y1)};
}

static inline struct rect rect_intersect(struct rect a, struct rect b)
{
    return rect_clip(a, b.x0, b.y0, b.x1, b.y1);
}

static inline bool rect_contains(struct rect outer, struct rect inner)
{
    return rect_is_empty(inner) || rect_equals(rect_intersect(outer, inner), inner);
}

/* The smallest rectangle around both. */
static inline struct rect rect_around(struct rect a, struct rect b)
{
    if (rect_is_empty(a) || rect_is_empty(b))
        return rect_is_empty(a) ? b : a;
    return (struct rect){min_u32(a.x0, b.x0), min_u32(a.y0, b.y0), max_u32(a.x1, b.x1), max_u32(a.y1, b.y1)};
}

/* The number, row by row, of the element of `rect` at (x, y). */
static inline uint64_t rect_index(struct rect rect, uint32_t x, uint32_t y)
{
    return (uint64_t)(y - rect.y0) * rect_width(rect) + (x - rect.x0);
}

/* The samples that lie in `rect` on a grid with one sample every `dx` by `dy`. */
static inline struct rect rect_subsample(struct rect rect, uint32_t dx, uint32_t dy)
{
    if (dx == 1 && dy == 1)
        return rect;
    return (struct rect){(uint32_t)divide_up64(rect.x0, dx), (uint32_t)divide_up64(rect.y0, dy),
                         (uint32_t)divide_up64(rect.x1, dx), (uint32_t)divide_up64(rect.y1, dy)};
}

static inline uint32_t shift_up(uint32_t value, uint32_t shift)
{
    return (uint32_t)((value + (UINT64_C(1) << shift) - 1U) >> shift);
}

/* A partition into cells of 2^x by 2^y, anchored at 0. */
struct cell_size {
    uint8_t x, y;
};

/* The samples that lie in `rect` on a grid with one sample to a cell. */
static inline struct rect rect_reduce(struct rect rect, struct cell_size size)
{
    return (struct rect){shift_up(rect.x0, size.x), shift_up(rect.y0, size.y), shift_up(rect.x1, size.x),
                         shift_up(rect.y1, size.y)};
}

/* The indices of the cells that touch `rect`; none if it is empty. */
static inline struct rect rect_cells(struct rect rect, struct cell_size size)
{
    if (rect_is_empty(rect))
        return (struct rect){0, 0, 0, 0};
    return (struct rect){rect.x0 >> size.x, rect.y0 >> size.y, shift_up(rect.x1, size.x),
                         shift_up(rect.y1, size.y)};
}

/* The part of `bounds` that a range of cells covers. */
static inline struct rect rect_of_cells(struct rect bounds, struct rect cells, struct cell_size size)
{
    return rect_clip(bounds, (uint64_t)cells.x0 << size.x, (uint64_t)cells.y0 << size.y,
                     (uint64_t)cells.x1 << size.x, (uint64_t)cells.y1 << size.y);
}

static inline struct rect rect_of_cell(struct rect bounds, uint32_t i, uint32_t j, struct cell_size size)
{
    return rect_of_cells(bounds, (struct rect){i, j, i + 1U, j + 1U}, size);
}

#endif
