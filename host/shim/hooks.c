/* What an instrumented program calls when it runs natively: nothing for a plain access, and the
 * real thing for an atomic one. The checker binds these names to its own functions instead. */

#include <stdint.h>
#include <string.h>

#define HOOK __attribute__((section("transom_shim"), weak))

/* The caller cleans up its arguments, so one signature serves. */
#define IGNORE(name) HOOK void __tsan_##name(void) {}
#define IGNORE_SIZES(name)                                                                         \
    IGNORE(name##1) IGNORE(name##2) IGNORE(name##4) IGNORE(name##8) IGNORE(name##16)
#define IGNORE_ACCESS(name) IGNORE_SIZES(name) IGNORE_SIZES(unaligned_##name)

IGNORE(init)
IGNORE(func_entry)
IGNORE(func_exit)
IGNORE(read_range)
IGNORE(write_range)
IGNORE(vptr_read)
IGNORE(vptr_update)
IGNORE(ignore_thread_begin)
IGNORE(ignore_thread_end)
IGNORE_ACCESS(read)
IGNORE_ACCESS(write)
IGNORE_ACCESS(read_write)
IGNORE_ACCESS(volatile_read)
IGNORE_ACCESS(volatile_write)

/* The toolchain's own hooks keep every register. Most of them pop `rdi`. */
#define LABEL(name) ".weak transom_" #name "\n.type transom_" #name ", @function\ntransom_" #name ":\n"
#define LABELS(verb) LABEL(verb##1) LABEL(verb##2) LABEL(verb##4) LABEL(verb##8)
#define WIDE_LABELS(verb) LABELS(verb) LABEL(verb##10) LABEL(verb##16) LABEL(verb##32) LABEL(verb##64)
__asm__(".pushsection transom_shim, \"ax\", @progbits\n"
        WIDE_LABELS(load) WIDE_LABELS(store) LABELS(loads) LABELS(stores) LABELS(update)
        LABEL(unseen) LABEL(size) LABEL(grown) LABEL(shrunk)
        "mov 8(%rsp), %rdi\n"
        "ret $8\n"
        WIDE_LABELS(lean_load) WIDE_LABELS(lean_store) LABEL(assembly) LABEL(frame)
        "ret\n"
        ".popsection");

/* Headers add these when they see that the code is instrumented. */
IGNORE(acquire)
IGNORE(release)
IGNORE(mutex_create)
IGNORE(mutex_destroy)
IGNORE(mutex_pre_lock)
IGNORE(mutex_post_lock)
IGNORE(mutex_pre_unlock)
IGNORE(mutex_post_unlock)
IGNORE(mutex_pre_signal)
IGNORE(mutex_post_signal)

HOOK void *__tsan_memcpy(void *to, const void *from, size_t n) { return memcpy(to, from, n); }
HOOK void *__tsan_memmove(void *to, const void *from, size_t n) { return memmove(to, from, n); }
HOOK void *__tsan_memset(void *to, int byte, size_t n) { return memset(to, byte, n); }

HOOK void __tsan_atomic_thread_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
IGNORE(atomic_signal_fence)

/* Every operation is sequentially consistent, so the trailing orderings go unread. */
#define SWAP __sync_val_compare_and_swap
#define LOAD(at) __atomic_load_n(at, __ATOMIC_SEQ_CST)
/* A 16-byte `__atomic_load_n` would need libatomic. */
#define LOAD_WIDE(at) SWAP(at, 0, 0)

#define UPDATE(bits, T, name, result)                                                              \
    HOOK T __tsan_atomic##bits##_##name(volatile T *at, T value)                                   \
    {                                                                                              \
        T old = *at, seen;                                                                         \
        while ((seen = SWAP(at, old, (T)(result))) != old)                                         \
            old = seen;                                                                            \
        return old;                                                                                \
    }

#define COMPARE(bits, T, name)                                                                     \
    HOOK int __tsan_atomic##bits##_compare_exchange_##name(volatile T *at, T *expected, T value)   \
    {                                                                                              \
        T old = *expected, seen = SWAP(at, old, value);                                            \
        if (seen != old)                                                                           \
            *expected = seen;                                                                      \
        return seen == old;                                                                        \
    }

#define ATOMICS(bits, T, read)                                                                     \
    HOOK T __tsan_atomic##bits##_load(volatile T *at) { return read(at); }                         \
    HOOK T __tsan_atomic##bits##_compare_exchange_val(volatile T *at, T old, T value)              \
    {                                                                                              \
        return SWAP(at, old, value);                                                               \
    }                                                                                              \
    COMPARE(bits, T, strong)                                                                       \
    COMPARE(bits, T, weak)                                                                         \
    UPDATE(bits, T, store, value)                                                                  \
    UPDATE(bits, T, exchange, value)                                                               \
    UPDATE(bits, T, fetch_add, old + value)                                                        \
    UPDATE(bits, T, fetch_sub, old - value)                                                        \
    UPDATE(bits, T, fetch_and, old & value)                                                        \
    UPDATE(bits, T, fetch_or, old | value)                                                         \
    UPDATE(bits, T, fetch_xor, old ^ value)                                                        \
    UPDATE(bits, T, fetch_nand, ~(old & value))

ATOMICS(8, uint8_t, LOAD)
ATOMICS(16, uint16_t, LOAD)
ATOMICS(32, uint32_t, LOAD)
ATOMICS(64, uint64_t, LOAD)
ATOMICS(128, __uint128_t, LOAD_WIDE)
