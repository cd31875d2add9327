// An exception that leaves `call_once` reaches its caller, and the next caller does the work.
// ranks: 1
// expect: verified
// expect: race plain-accesses -DEARLY
#include <cassert>
#include <mpi.h>
#include <mutex>
#include <stdexcept>
#include <thread>

static std::once_flag flag, inner;
static int attempts, value;

static void initialise()
{
    std::call_once(inner, [] { value = 1; });
    if (++attempts == 1)
        throw std::runtime_error("not yet");
    value++;
}

static void use()
{
    try {
        std::call_once(flag, initialise);
    } catch (const std::runtime_error &) {
#ifdef EARLY
        assert(value > 0);
#endif
        std::call_once(flag, initialise);
    }
    assert(value == 2 && attempts == 2);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    std::thread other(use);
    use();
    other.join();
    return MPI_Finalize();
}
