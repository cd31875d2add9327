// A compound literal ends before the next variable. Built with gcc, it also ends with its block.
// ranks: 2
// expect: bounds outside-object
#include "rules.h"

static void test(void)
{
    open_window();
    MPI_Win_fence(0, win);
    int *outer = (int[]){1, 2}, count = FIXED || CASE ? 2 : WORDS;
    if (rank == 0) {
        MPI_Put(outer, count, MPI_INT, 1, 0, count, MPI_INT, win); // <- here
    }
    {
        PUT(&(int){3}, 1 - rank, 2);
        for (int round = 0; round < 2 && (FIXED || CASE != 1); round++)
            MPI_Win_fence(0, win);
    }
    MPI_Win_fence(0, win);
}
