//! [`std::ptr::copy`], by the fastest way for each length.
//!
//! The C library's costs a call for a few elements. On x86 it also gives up `rep movsb` at the size
//! of the second cache, though that stays a sixth faster for as long as the third holds both ends.

#[cfg(target_arch = "x86_64")]
const LONG: usize = 256 << 10;
/// Longer copies should bypass the caches, and the C library knows from which length.
#[cfg(target_arch = "x86_64")]
const HUGE: usize = 4 << 20;

/// # Safety
/// As for [`std::ptr::copy`].
#[inline(always)]
pub unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    // Two moves that may overlap cover any length up to twice their size.
    macro_rules! ends {
        ($word:ty) => {{
            let last = len - size_of::<$word>();
            let ends = [from, from.add(last)].map(|end| end.cast::<$word>().read_unaligned());
            to.cast::<$word>().write_unaligned(ends[0]);
            to.add(last).cast::<$word>().write_unaligned(ends[1]);
        }};
    }
    // SAFETY: each move lies within the `len` bytes, and all are read before any is written.
    unsafe {
        match len {
            8 => to.cast::<u64>().write_unaligned(from.cast::<u64>().read_unaligned()),
            4..8 => ends!(u32),
            9..=16 => ends!(u64),
            17..=32 => ends!(u128),
            #[cfg(target_arch = "x86_64")]
            LONG..HUGE => copy_long(from, to, len),
            _ => std::ptr::copy(from, to, len),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(never)]
unsafe fn copy_long(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller's promise. The instruction gets ends that are apart, and the direction
    // flag is clear, as the ABI demands.
    unsafe {
        if !is_x86_feature_detected!("ermsb") || from.addr().abs_diff(to.addr()) < len {
            return std::ptr::copy(from, to, len);
        }
        std::arch::asm!(
            "rep movsb",
            inout("rsi") from => _,
            inout("rdi") to => _,
            inout("rcx") len => _,
            options(nostack, preserves_flags),
        );
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_way_copies_as_the_standard_library_does() {
        let lengths = (0..70).chain([70_001, 300_001]);
        for len in lengths {
            for (from, to) in [(0, len + 64), (len + 7, 3), (1, len + 30), (5, 9), (9, 5)] {
                let mut bytes: Vec<u8> = (0..2 * len + 128).map(|n| (n % 251) as u8).collect();
                let mut expected = bytes.clone();
                expected.copy_within(from..from + len, to);
                let start = bytes.as_mut_ptr();
                // SAFETY: `copy_within` has checked both ends.
                unsafe { super::copy(start.add(from), start.add(to), len) };
                assert!(bytes == expected, "{len} bytes from {from} to {to}");
            }
        }
    }
}
