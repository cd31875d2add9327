// Fetches that commute cost no executions while nobody reads their results. Each case but the first
// lets the order show in another way.
// ranks: 3
// expect: verified -DROUNDS=100 -n 6
// expect: assertion assert -DCASE=1
// expect: assertion assert -DCASE=2
// expect: assertion assert -DCASE=3
// expect: assertion assert -DCASE=4
// expect: assertion assert -DCASE=5
// expect: assertion assert -DCASE=6
// expect: assertion assert -DCASE=7
// expect: race window-access -DCASE=8
// expect: verified -DCASE=9
#include "rules.h"

#ifndef ROUNDS
#define ROUNDS 1
#endif

static void test(void)
{
    int *drawn = calloc(2, sizeof(int)), ignored, sum = 0;
    open_window();
    MPI_Win_lock_all(0, win);
    if (CASE == 8 && rank == 0)
        mem[1] = 1;
    for (int round = 0; round < ROUNDS; round++) {
        drawn[1] = -1;
        FETCH(&one, &drawn[1], CASE == 7 ? MPI_REPLACE : MPI_SUM, 0, 0);
        MPI_Win_flush(0, win);
    }
    switch (CASE) {
    case 0:
        break;
    case 1: // Read long after a later fetch has taken its place at the target.
        FETCH(&one, &ignored, MPI_SUM, 0, 0);
        MPI_Win_flush(0, win);
        assert(rank != 2 || drawn[1] == 0);
        break;
    case 2: // Read just before a sweep of stores, which began earlier, gets there.
        for (int i = 0; i < 2; i++) {
            drawn[i] = 0;
            sum += i == 0 ? drawn[1] : 0;
        }
        assert(rank != 1 || sum != 0);
        break;
    case 3:
        drawn = realloc(drawn, BYTES);
        assert(rank != 1 || drawn[1] != 0);
        break;
    case 4: // Passed on by an operation.
        PUT(&drawn[1], rank, 1);
        MPI_Win_flush(rank, win);
        assert(rank != 1 || mem[1] != 0);
        break;
    case 5: // Compared by one, which then replaces it.
        SWAP(&one, &drawn[1], &drawn[1], rank, 1);
        MPI_Win_flush(rank, win);
        assert(rank != 1 || mem[1] == 0);
        break;
    case 6: // Left as it is by a receive that is too short.
        MPI_Sendrecv(&one, 1, MPI_INT, rank, 0, drawn, 2, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
        assert(rank != 1 || drawn[1] != 0);
        break;
    case 7: // Replacements do not commute.
        FETCH(&rank, &ignored, MPI_REPLACE, 0, 0);
        MPI_Win_flush(0, win);
        BARRIER();
        assert(rank != 0 || mem[0] != 2);
        break;
    case 8: // Only a fetch that happens to see that of rank 0 is ordered after its store.
        if (rank == 1)
            GET(&ignored, 0, 1);
        break;
    case 9: // Only one rank draws last.
        if (rank != 0 && drawn[1] == 2)
            PUT(&one, 0, 1);
        break;
    }
    MPI_Win_unlock_all(win);
    BARRIER();
    assert(CASE != 0 || rank != 0 || mem[0] == size * ROUNDS);
    free(drawn);
}
