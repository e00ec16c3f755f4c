//! Structural tags, providers' requests and choice lists, told apart by their content.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| sgc_fuzz::source(data, None));
