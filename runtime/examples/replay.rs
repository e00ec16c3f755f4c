//! Drives an artifact from Rust alone, as the yardstick for the Python binding.
//!
//!     replay masks ARTIFACT < outputs    prints the mask before each token, in hexadecimal
//!     replay time ARTIFACT < outputs     prints the nanoseconds that a step takes
//!     replay batch ARTIFACT < outputs    prints the nanoseconds for the masks after all the outputs
//!
//! Each line of the input is one output, as token ids separated by spaces.

use sgc_runtime::{Artifact, Grammar};
use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

const ROUNDS: usize = 300;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, mode, path] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: replay masks|time|batch ARTIFACT".into());
    };
    let artifact = Artifact::open(path)?;
    let grammar = artifact.grammar(artifact.names().next().unwrap_or_default())?;
    let read = |line: &str| line.split(' ').map(str::parse).collect::<Result<Vec<u32>, _>>();
    let input = std::io::read_to_string(std::io::stdin())?;
    let outputs = input.lines().map(read).collect::<Result<Vec<_>, _>>()?;
    if mode == "batch" {
        return time_batch(&grammar, &outputs);
    }
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    let mut matcher = grammar.matcher();
    let (mut total, mut steps) = (Duration::ZERO, 0);
    for tokens in outputs {
        let printing = mode == "masks";
        let mut best = Duration::MAX;
        for _ in 0..if printing { 1 } else { ROUNDS } {
            matcher.reset();
            let start = Instant::now();
            for &token in &tokens {
                matcher.fill_bitmask(black_box(&mut mask))?;
                matcher.accept_token(token)?;
                if printing {
                    println!(
                        "{}",
                        mask.iter().map(|word| format!("{word:08x}")).collect::<String>()
                    );
                }
            }
            best = best.min(start.elapsed());
        }
        (total, steps) = (total + best, steps + tokens.len());
    }
    if mode == "time" {
        println!("{}", total.as_nanos() as f64 / steps as f64);
    }
    Ok(())
}

fn time_batch(grammar: &Grammar, outputs: &[Vec<u32>]) -> Result<(), Box<dyn Error>> {
    let mut matchers = vec![grammar.matcher(); outputs.len()];
    for (matcher, tokens) in matchers.iter_mut().zip(outputs) {
        tokens.iter().try_for_each(|&token| matcher.accept_token(token))?;
    }
    let width = grammar.vocabulary().mask_words();
    let mut masks = vec![0; width * outputs.len()];
    let mut best = Duration::MAX;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        for (matcher, mask) in matchers.iter_mut().zip(masks.chunks_mut(width)) {
            matcher.fill_bitmask(black_box(mask))?;
        }
        best = best.min(start.elapsed());
    }
    println!("{}", best.as_nanos());
    Ok(())
}
