// An array of variable length, and a block from `alloca`, has a size and an end like any other.
// ranks: 2
// expect: bounds outside-object
// expect: bounds outside-object -DCASE=1
// expect: bounds outside-object -DCASE=2
// expect: bounds outside-object -DCASE=3
// expect: lifetime buffer-released -DCASE=4
#include "rules.h"

#include <alloca.h>

#define BROKEN(number) (!FIXED && CASE == (number))
#define GET_BYTES(into, bytes) MPI_Get(into, bytes, MPI_BYTE, 1 - rank, 0, bytes, MPI_BYTE, win)

// Its frame lies where the array was.
static void fence_from_below(void)
{
    volatile char room[256] = {0};
    MPI_Win_fence(room[0], win);
}

// The second call has the frame of the first, and a larger block.
static void into_block(size_t bytes, size_t beyond)
{
    GET_BYTES(alloca((bytes + 15) & ~15ul), (int)(bytes + 15 + beyond) / 16 * 16);
    MPI_Win_fence(0, win);
}

static void test(void)
{
    MPI_Win other;
    open_window();
    MPI_Win_fence(0, win);
    for (int count = size + 1; count > 0; count--) {
        int row[count], grid[count][size];
        char text[count];
        GET_BYTES(row, (int)sizeof row + BROKEN(0)); // <- here
        GET_BYTES(grid[count - 1], (int)sizeof grid[0] + BROKEN(1));
        MPI_Win_create(text, count + BROKEN(2), 1, MPI_INFO_NULL, WORLD, &other);
        MPI_Win_free(&other);
        MPI_Win_fence(0, win);
    }
    into_block(size, 0);
    into_block(size + 16, BROKEN(3) ? 32 : 0);
    {
        int row[size];
        GET(row, 1 - rank, 0);
        if (!BROKEN(4))
            MPI_Win_fence(0, win);
    }
    fence_from_below();
}
