// The deepest datatype can be used and freed, and a deeper one is an error.
// ranks: 2
// expect: argument
// expect: verified -DFIXED
#include "rules.h"

static void test(void)
{
    static char bytes[4096];
    MPI_Datatype type = MPI_CHAR, next;
    for (int depth = 1; depth <= (FIXED ? 1024 : 1025); depth++) {
        MPI_Datatype members[] = {type, MPI_CHAR};
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){2, 0}, members, &next); // <- here
        if (depth > 1)
            MPI_Type_free(&type);
        type = next;
    }
    MPI_Type_commit(&type);
    bytes[2048] = rank == 0;
    MPI_Bcast(bytes, 1, type, 0, WORLD);
    assert(bytes[2048] == 1);
    MPI_Type_free(&type);
}
