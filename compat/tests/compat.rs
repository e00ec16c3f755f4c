//! The crates keep what each release made public: items, features and diagnostic codes.

use std::process::Command;

use serde_json::Value;
use sgc_compat::Inventory;
use sgc_spec::Code;

// A release's program is never run. It passes by compiling.
#[path = "../release-1/rust/mod.rs"]
mod release_1;

#[test]
fn compat_of_crate_features() {
    let mut inventory = Inventory::default();
    for package in published_packages() {
        let name = package["name"].as_str().unwrap();
        let features = package["features"].as_object().unwrap();
        let mut facts = Vec::new();
        for feature in features.keys().filter(|&feature| feature != "default") {
            facts.push(format!("feature {feature}"));
        }
        for feature in package["features"]["default"].as_array().into_iter().flatten() {
            facts.push(format!("{} by default", feature.as_str().unwrap()));
        }
        inventory.add(name, facts);
    }
    inventory.assert_keeps_releases("features.txt");
}

/// What `cargo metadata` says of each of the workspace's packages that may be published.
fn published_packages() -> Vec<Value> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version", "1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().clone();
    packages.retain(|package| package["publish"].is_null());
    packages
}

#[test]
fn compat_of_diagnostic_codes() {
    let mut inventory = Inventory::default();
    for code in Code::ALL {
        inventory.add(code.name(), []);
    }
    inventory.assert_keeps_releases("codes.txt");
}
