//! Keeps `include/rnc.h` true to the code. With `UPDATE=1`, it writes the file.

use cbindgen::{Builder, Config, DocumentationStyle, Language};

#[test]
fn the_header_is_up_to_date() {
    let mut config = Config::default();
    (config.language, config.cpp_compat, config.usize_is_size_t) = (Language::C, true, true);
    config.documentation_style = DocumentationStyle::C;
    config.include_guard = Some("RNC_H".into());
    config.header = Some("/* Rob Northen Compression. Generated from src/lib.rs: do not edit. Any thread may call any function. */".into());
    let mut text = Vec::new();
    Builder::new().with_config(config).with_src("src/lib.rs").generate().unwrap().write(&mut text);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write("include/rnc.h", &text).unwrap();
    }
    assert!(std::fs::read("include/rnc.h").unwrap() == text, "run `UPDATE=1 cargo test`");
}
