//! Lets JavaScript put arguments into the module's memory.

use std::mem::MaybeUninit;

/// Room for this many words, aligned for any argument.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_words_new(count: usize) -> *mut MaybeUninit<u32> {
    Box::into_raw(Box::<[u32]>::new_uninit_slice(count)).cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_words_free(words: *mut MaybeUninit<u32>, count: usize) {
    // SAFETY: `sgc_words_new` gave this pointer for this count.
    drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(words, count)) });
}
