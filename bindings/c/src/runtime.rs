//! What Rust needs in place of its standard library, which would add 250 KB to a program. C's provides it.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;

/// What `malloc` gives on every system, and the most that the codec's types need.
const ALIGNMENT: usize = 8;

#[cfg_attr(all(unix, not(target_vendor = "apple")), link(name = "c"))]
#[cfg_attr(target_vendor = "apple", link(name = "System"))]
#[cfg_attr(windows, link(name = "msvcrt"))]
unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    safe fn calloc(count: usize, size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
    safe fn abort() -> !;
}

struct Malloc;

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

// SAFETY: a block comes from C's allocator and goes back to it, and a wider alignment than it gives is refused.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= ALIGNMENT { malloc(layout.size()).cast() } else { core::ptr::null_mut() }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= ALIGNMENT { calloc(1, layout.size()).cast() } else { core::ptr::null_mut() }
    }

    unsafe fn dealloc(&self, block: *mut u8, _layout: Layout) {
        // SAFETY: the caller got it from `alloc` or `alloc_zeroed`.
        unsafe { free(block.cast()) }
    }
}

/// A panic is a bug, and must not unwind into C.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}
