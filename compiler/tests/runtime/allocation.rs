use crate::{compile, token};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the ones needed.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

#[test]
fn a_step_allocates_only_to_grow_the_rollback_history() {
    let grammar =
        compile("g", "root ::= \"(\" item (\",\" item)* \")\"\nitem ::= [a-z]{1,40} | root");
    let (mut matcher, mut mask) = (grammar.matcher(), [0; 10]);
    let mut run = || {
        matcher.reset();
        let before = ALLOCATIONS.get();
        for text in ["((", "ab", "aaa", ")", ",a", ","].iter().cycle().take(60_000) {
            matcher.fill_bitmask(&mut mask).unwrap();
            matcher.accept_token(token(text)).unwrap();
        }
        ALLOCATIONS.get() - before
    };
    assert!(run() < 64, "the history doubles, so it grows only a few times");
    assert_eq!(run(), 0);
}
