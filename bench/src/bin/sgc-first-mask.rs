//! A new process's way to its first mask, linked with the runtime alone as a user's program is.

use sgc_runtime::{Artifact, Error};

fn main() -> Result<(), Error> {
    let path = std::env::args_os().nth(1).expect("usage: sgc-first-mask ARTIFACT");
    let artifact = Artifact::open(path)?;
    let grammar = artifact.grammar("bench")?;
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    grammar.matcher().fill_bitmask(&mut mask)?;
    std::hint::black_box(&mask);
    sgc_bench_harness::report_first_mask()
}
