// A function that is written in assembly gets no hooks, so it bounds the verdict if it uses memory.
// ranks: 1
// expect: bounded
// expect: verified -DIN_REGISTERS
#include <mpi.h>

#ifdef IN_REGISTERS
#define BODY "xorl %eax, %eax\n"
#else
#define BODY "incl (%rdi)\n"
#endif
__asm__(".pushsection .text\n.globl touch\n.type touch, @function\ntouch:\n" BODY "ret\n.popsection");
void touch(int *);

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    touch(&argc);
    return MPI_Finalize();
}
