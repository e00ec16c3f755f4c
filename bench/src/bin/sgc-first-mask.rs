//! A new process's way to its first mask, linked with the runtime alone as a user's program is.

use sgc_runtime::{Artifact, Error};

fn main() -> Result<(), Error> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let artifact = match &arguments[..] {
        [how, path] if how == "open" => Artifact::open(path)?,
        // SAFETY: the benchmark leaves the file alone until this process has ended.
        [how, path] if how == "map" => unsafe { Artifact::map(path)? },
        [how, _] if how == "nothing" => sgc_bench_harness::report_first_mask(),
        _ => panic!("usage: sgc-first-mask open|map|nothing ARTIFACT"),
    };
    let grammar = artifact.grammar("bench")?;
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    grammar.matcher().fill_bitmask(&mut mask)?;
    std::hint::black_box(&mask);
    sgc_bench_harness::report_first_mask()
}
