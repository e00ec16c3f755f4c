//! JSON Schema, written in JSON or YAML.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| sgc_fuzz::source(data, Some("json-schema")));
