// A target attaches two regions, the higher one first. It detaches the lower one while the origin
// puts to the other. The program is valid. It is in C since a scenario's window has one region a rank.
// ranks: 2
// expect: verified --level runtime
// expect: verified --level runtime --transport ib
// expect: bounds not-attached --fault regions-unsorted
// expect: bounds not-attached --fault regions-read-while-moved
#include <assert.h>
#include <mpi.h>

static long cells[4];

int main(int argc, char **argv) {
    int rank;
    MPI_Win win;
    MPI_Aint high;
    const long value = 7;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (rank == 1) {
        MPI_Win_attach(win, &cells[2], sizeof(long));
        MPI_Win_attach(win, &cells[0], sizeof(long));
    }
    MPI_Get_address(&cells[2], &high);
    MPI_Bcast(&high, 1, MPI_AINT, 1, MPI_COMM_WORLD);

    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Put(&value, 1, MPI_LONG, 1, high, 1, MPI_LONG, win);
        MPI_Win_unlock(1, win);
    } else if (rank == 1) {
        MPI_Win_detach(win, &cells[0]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        assert(cells[2] == value);
        MPI_Win_detach(win, &cells[2]);
    }
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
