//! Shares pieces of work among threads, so that the result does not depend on how many there are.

use super::{Allowance, Diagnostic};
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::thread;

/// The result of one piece of work, and the steps that it took.
pub(crate) struct Metered<T> {
    pub value: T,
    pub steps: u64,
}

/// Some pieces of work, none of which needs the result of another.
pub(crate) struct Jobs<'a, T> {
    pub items: &'a [T],
    /// The steps that they may take together.
    pub budget: u64,
    /// Whether they are enough work to be worth starting threads for.
    pub are_large: bool,
}

impl<T: Sync> Jobs<'_, T> {
    /// Gives the results of the first items, for as long as their steps fit the budget. The first
    /// item's is always kept. An error is that of the earliest item that fails.
    pub fn run<R: Send>(
        self,
        allowance: Allowance<'_>,
        work: impl Fn(&T, Allowance<'_>) -> Result<Metered<R>, Diagnostic> + Sync,
    ) -> Result<Vec<Metered<R>>, Diagnostic> {
        let next = AtomicUsize::new(0);
        let spent = AtomicU64::new(0);
        // Items are taken in order, so all that has been spent was spent on earlier ones.
        let take_items = |allowance: Allowance<'_>| {
            let mut done = Vec::new();
            while spent.load(SeqCst) <= self.budget {
                let position = next.fetch_add(1, SeqCst);
                let Some(item) = self.items.get(position) else { break };
                let result = work(item, allowance);
                match &result {
                    Ok(result) => drop(spent.fetch_add(result.steps, SeqCst)),
                    Err(_) => next.store(self.items.len(), SeqCst),
                }
                done.push((position, result));
            }
            done
        };

        let helper_count = self.thread_count(allowance) - 1;
        let mut done = if helper_count == 0 {
            take_items(allowance)
        } else {
            let interrupt = allowance.interrupt.for_helper();
            let help = || take_items(Allowance { interrupt: &interrupt, ..allowance });
            thread::scope(|scope| {
                // If no thread can be started, this one does all the work.
                let start = |_| thread::Builder::new().spawn_scoped(scope, help).ok();
                let helpers: Vec<_> = (0..helper_count).filter_map(start).collect();
                let mut done = take_items(allowance);
                for helper in helpers {
                    done.extend(helper.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
                }
                done
            })
        };
        done.sort_unstable_by_key(|&(position, _)| position);

        let mut results = Vec::with_capacity(done.len());
        let mut total = 0;
        for (_, result) in done {
            if total > self.budget {
                break;
            }
            let result = result?;
            total += result.steps;
            if total <= self.budget || results.is_empty() {
                results.push(result);
            }
        }
        Ok(results)
    }

    fn thread_count(&self, allowance: Allowance<'_>) -> usize {
        if !self.are_large {
            return 1;
        }
        let threads = allowance.threads.or_else(|| thread::available_parallelism().ok());
        threads.map_or(1, NonZeroUsize::get).min(self.items.len()).max(1)
    }
}
