// Memory that the library gives is not like `malloc`'s, and not where a rank may guess.
// ranks: 2
// expect: crash
// expect: verified -DFIXED
// expect: crash -DCASE=1
// expect: bounds -DCASE=2
// expect: verified -DCASE=2 -DFIXED
#include "rules.h"

static void test(void)
{
    if (CASE == 0) {
        MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &mem);
        FIXED ? (void)MPI_Free_mem(mem) : free(mem);
    } else if (CASE == 1) {
        open_window();
        MPI_Bcast(&mem, sizeof mem, MPI_BYTE, 0, WORLD);
        LOAD(mem[0]);
    } else {
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "alloc_shared_noncontig", FIXED ? "false" : "true");
        MPI_Win_allocate_shared(BYTES, sizeof(int), info, WORLD, &mem, &win);
        MPI_Info_free(&info);
        if (rank == 0)
            memset(mem, 0, size * BYTES);
    }
}
