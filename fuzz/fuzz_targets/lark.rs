//! Lark, in both dialects.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    sgc_fuzz::source(data, Some("lark"));
    sgc_fuzz::source(data, Some("llguidance"));
});
