use crate::sandbox::{REVIEW, Sandbox};

#[test]
fn findings_have_a_class_a_place_and_a_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("review.json", REVIEW);
    sandbox.sgc("lint --provider anthropic review.json").exits(1).says("review.json:6:34");
    sandbox.sgc("lint review.json --provider gemini").exits(0).says("does not enforce");
    sandbox.sgc("lint review.json --provider gemini --fail-on unenforced").exits(1);
    let run =
        sandbox.sgc("lint review.json --provider openai gemini --output-format json").exits(1);
    let (first, last) = (&run.json()[0], &run.json().pop().unwrap());
    assert_eq!(
        [&first["provider"], &first["class"], &first["code"]],
        ["openai", "rejected", "open-object"]
    );
    assert_eq!(
        [&last["class"], &last["pointer"]],
        ["unenforced", "/properties/tags/items/maxLength"]
    );

    sandbox.sgc("lint review.json --provider mistral").exits(2).says("not a provider");
    sandbox.sgc("lint missing.json review.json --provider openai").exits(2).says("open-object");
}

#[test]
fn a_fixed_schema_passes() {
    let sandbox = Sandbox::new();
    sandbox.write("review.json", REVIEW);
    let run = sandbox
        .sgc("lint review.json --provider openai --fix")
        .exits(0)
        .says("`stars` is now required");
    assert_eq!(sandbox.read("review.json"), REVIEW);
    sandbox.sgc_with("lint - --provider openai", &[], run.stdout.as_bytes()).exits(0);
    sandbox.sgc("lint review.json --provider anthropic --fix").exits(1).says("`minimum`");
}
