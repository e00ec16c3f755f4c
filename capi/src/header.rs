//! Keeps `include/sgc.h` as cbindgen writes it. `SGC_UPDATE_HEADER=1 cargo test -p sgc-capi` does so.

use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut expected = Vec::new();
    builder.generate().unwrap().write(&mut expected);

    let header = folder.join("include/sgc.h");
    if std::env::var_os("SGC_UPDATE_HEADER").is_some() {
        std::fs::write(&header, &expected).unwrap();
    }
    assert!(std::fs::read(header).unwrap() == expected, "run this test with SGC_UPDATE_HEADER=1");
}
