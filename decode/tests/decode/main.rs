//! The decoder from the outside: on toy models with known logits, and on tiny transformers.

mod beam;
mod budget;
mod drafts;
mod fast_forward;
mod positions;
mod settings;
mod toy;
mod transformer;
