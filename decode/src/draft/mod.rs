//! Drafts: guessed tokens that a pass checks, and the choice of how many are worth checking.
//!
//! The matcher guesses. Here each output keeps a record of how often each kind of guess came true,
//! [`costs`] knows what one more token adds to a pass, and [`plan`] weighs the two.

mod costs;
mod plan;

use sgc_runtime::internal::Guess;

pub(crate) use self::costs::PassCosts;
pub(crate) use self::plan::choose_lengths;

/// The most tokens in one output's draft.
const MAX_DRAFT: usize = 32;

/// The most drafted tokens in one pass. It bounds the memory for their logits and masks.
pub(crate) const MAX_DRAFTED_IN_PASS: usize = 512;

/// The share of each step's time that drafts may waste.
const ALLOWANCE: f64 = 0.03;

/// The credit of a new output, in steps.
const FIRST_CREDIT: f64 = 1.0;

/// The most credit that an output saves up, so that it soon notices when its drafts stop paying.
const MAX_CREDIT: f64 = 4.0;

/// What guessing is taken to cost, in steps, where the clock may not be asked.
const UNTIMED_GUESSING_COST: f64 = 0.1;

/// How far one outcome moves the chance that is given to its kind of guess.
const LEARNING_RATE: f64 = 0.12;

/// One output's draft for the present step, and what it has learnt from the earlier ones.
#[derive(Clone)]
pub(crate) struct Draft {
    guesses: Vec<(u32, Guess)>,
    /// Whether time has gone into guessing for this step, even if nothing came of it.
    has_guessed: bool,
    /// How many of the guesses the pass checks.
    length: usize,
    /// How often each kind of guess has lately been right, if the ones before it were.
    chances: [f64; 7],
    /// The time that drafts have saved, less the time that they have taken, plus the allowance. It
    /// is counted in steps. No draft may cost more, which bounds what drafting can lose.
    credit: f64,
}

impl Draft {
    pub(crate) fn new() -> Self {
        // In the order of `Guess`, and about what small models do on extraction prompts.
        let chances = [0.95, 0.9, 0.85, 0.8, 0.7, 0.55, 0.4];
        Self { guesses: Vec::new(), has_guessed: false, length: 0, chances, credit: FIRST_CREDIT }
    }

    /// The most tokens that the output can afford, if each costs this share of a step.
    pub(crate) fn limit(&self, token_cost: f64) -> usize {
        ((self.credit / token_cost) as usize).min(MAX_DRAFT)
    }

    /// Takes the guesses for the next step. None is checked until the plan says so.
    pub(crate) fn propose(&mut self, guesses: Vec<(u32, Guess)>) {
        (self.guesses, self.has_guessed) = (guesses, true);
    }

    /// The number of tokens that the pass checks.
    pub(crate) fn len(&self) -> usize {
        self.length
    }

    pub(crate) fn tokens(&self) -> impl Iterator<Item = u32> {
        self.guesses[..self.length].iter().map(|&(token, _)| token)
    }

    /// For each guess, the chance that it and all before it are right.
    fn chances_of_use(&self) -> impl Iterator<Item = f64> {
        self.guesses.iter().scan(1.0, |chance, &(_, guess)| {
            *chance *= self.chances[guess as usize];
            Some(*chance)
        })
    }

    /// Compares the guess at `index` with the model's choice, and gives its grounds if the pass has
    /// checked it and it was right. The first guess that was left out teaches for free.
    pub(crate) fn check(&mut self, index: usize, chosen: u32) -> Option<Guess> {
        let &(token, guess) = self.guesses.get(index)?;
        let chance = &mut self.chances[guess as usize];
        *chance += LEARNING_RATE * (f64::from(token == chosen) - *chance);
        (token == chosen && index < self.length).then_some(guess)
    }

    /// Takes more credit away than one step can earn, so that many steps go by without a draft.
    pub(crate) fn pause(&mut self) {
        self.credit = -(MAX_DRAFT as f64) - 1.0;
    }

    /// Books a step in which `accepted` tokens were used. The costs are shares of a step.
    pub(crate) fn settle(&mut self, accepted: usize, token_cost: f64, guessing_cost: Option<f64>) {
        let mut spent = self.length as f64 * token_cost;
        if self.has_guessed {
            spent += guessing_cost.unwrap_or(UNTIMED_GUESSING_COST);
        }
        self.credit = (self.credit + ALLOWANCE + accepted as f64 - spent).min(MAX_CREDIT);
        self.guesses.clear();
        (self.has_guessed, self.length) = (false, 0);
    }
}
