// A datatype that is written to names no byte twice: an accumulate's target, or a reduction's result.
// ranks: 2
// expect: argument
// expect: verified -DFIXED
// expect: argument -DCASE=1
// expect: verified -DCASE=1 -DFIXED
#include "rules.h"

static void keep(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
}

static void test(void)
{
    int places[] = {-1, 0, FIXED ? 1 : -1}, values[3] = {0};
    MPI_Datatype type;
    MPI_Op op;
    MPI_Type_create_indexed_block(3, 1, places, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(keep, 0, &op);
    open_window();
    MPI_Win_fence(0, win);
    if (CASE == 0)
        MPI_Accumulate(values, 3, MPI_INT, 0, 1, 1, type, MPI_SUM, win);
    else
        MPI_Allreduce(values + 1, mem + 1, 1, type, op, WORLD);
    MPI_Win_fence(0, win);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
}
