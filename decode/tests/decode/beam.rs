//! Beam search against exhaustive search.

use sgc_runtime::Matcher;

use crate::toy::*;

fn random_toy(seed: u64) -> Toy {
    Toy::new(move |output| {
        let mut rng = rng_of(output, seed);
        (0..WIDTH).map(|_| rng.f32() * 8.0).collect()
    })
}

/// Every finished output of at most `room` more tokens, with its log probability.
fn exhaust(toy: &Toy, matcher: &mut Matcher, output: &[u32], room: usize) -> Vec<(Vec<u32>, f64)> {
    if matcher.is_finished() {
        return vec![(output.to_vec(), 0.0)];
    }
    let logits = (toy.logits)(output);
    let total: f64 = logits.iter().map(|&logit| f64::from(logit).exp()).sum();
    let mut found = Vec::new();
    for token in 0..WIDTH as u32 {
        if room > 0 && matcher.accept_token(token).is_ok() {
            let logprob = f64::from(logits[token as usize]) - total.ln();
            let rest = exhaust(toy, matcher, &[output, &[token]].concat(), room - 1);
            found.extend(rest.into_iter().map(|(tokens, after)| (tokens, logprob + after)));
            matcher.rollback(1).unwrap();
        }
    }
    found
}

#[test]
fn a_wide_beam_finds_what_exhaustive_search_does() {
    let grammar = gbnf(r#"[qxz]+ | "(" root ")""#);
    let mut winners = std::collections::BTreeSet::new();
    for seed in 0..4 {
        let toy = random_toy(seed);
        let mut all = exhaust(&toy, &mut grammar.matcher(), &[], 5);
        for penalty in [-1.0, 0.0, 1.0, 3.0] {
            let score =
                |(tokens, logprob): &(Vec<u32>, f64)| logprob / (tokens.len() as f64).powf(penalty);
            all.sort_by(|a, b| score(b).total_cmp(&score(a)));
            let params = greedy(|p| {
                (p.beam_width, p.n, p.max_tokens, p.length_penalty) =
                    (Some(200), 4, Some(5), penalty);
            });
            let found = toy.run(Some(&grammar), &params).unwrap().completions;
            assert_eq!(found.len(), 4);
            for (found, (tokens, logprob)) in found.iter().zip(&all) {
                assert_eq!(found.tokens, *tokens, "seed {seed}, length_penalty {penalty}");
                assert!((found.cumulative_logprob.unwrap() - logprob).abs() < 1e-4);
            }
            winners.insert(found[0].tokens.len());
        }
    }
    assert!(winners.len() > 1, "the penalty never mattered");
}

#[test]
fn a_second_beam_escapes_a_greedy_trap() {
    let [q, x, z] = ["q", "x", "z"].map(id);
    // `q` is the likelier start, but then the model wants what the grammar forbids.
    let toy = Toy::new(move |output| match *output {
        [] => favour(&[(q, 1.0), (x, 0.0)]),
        [first] if first == q => favour(&[(q, 5.0), (z, 0.0)]),
        [_] => favour(&[(z, 0.0)]),
        _ => favour(&[(end(), 0.0)]),
    });
    let best = |width| toy.complete("[qx] [z]", |p| p.beam_width = width).text;
    assert_eq!([best(None), best(Some(1)), best(Some(2))], ["qz", "qz", "xz"]);
}

#[test]
fn a_score_divides_by_the_generated_tokens_with_the_end_token() {
    let [q, x, z] = ["q", "x", "z"].map(id);
    // Only the first token is in doubt. `q` then has 2 tokens, and `xzzz` has 5.
    let winner = |chance_of_q: f32| {
        let toy = Toy::new(move |output| match *output {
            [] => favour(&[(q, chance_of_q.ln()), (x, (1.0 - chance_of_q).ln())]),
            [first, ..] if first == x && output.len() < 4 => favour(&[(z, 0.0)]),
            _ => favour(&[(end(), 0.0)]),
        });
        toy.complete(r#""q" | "xzzz""#, |p| p.beam_width = Some(2)).text
    };
    // -0.462 / 2 is less than -0.994 / 5. With the prompt's 2 tokens counted, `q` would win.
    assert_eq!(winner(0.63), "xzzz");
    // -0.357 / 2 is more than -1.204 / 5. Without the end tokens, `xzzz` would win.
    assert_eq!(winner(0.7), "q");
}
