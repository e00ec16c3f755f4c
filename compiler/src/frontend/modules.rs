//! The [modules](crate::base::grammar::module) that a compiler has made so far, by their names.
//!
//! A name holds all that its module depends on, apart from the vocabulary and the limits. While a
//! module is in use it stays here, so two modules never have one name.

use crate::base::Limits;
use crate::base::grammar::module::{Contract, Module};
use crate::base::grammar::{Expr, GrammarForm};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::syntax::Shape;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The bytes that the modules may take. A tool takes about 20 KB.
const MAX_SIZE: usize = 64 << 20;

/// A module, and what its translation found beside it.
#[derive(Clone)]
pub(crate) struct KnownModule {
    pub module: Module,
    pub shapes: Arc<[Shape]>,
    /// Whether translating it gives a warning or a record, which only its source can place.
    pub has_remarks: bool,
}

#[derive(Default)]
pub(crate) struct ModuleCache(Mutex<Shelves>);

#[derive(Default)]
struct Shelves {
    /// Nearly every compile has the same limits, so this list is short.
    by_limits: Vec<(Limits, FxHashMap<String, Shelved>)>,
    /// How many look-ups there have been.
    clock: u64,
    /// Whether a module may have been added or compiled since the last trim.
    has_grown: bool,
}

struct Shelved {
    known: KnownModule,
    last_used: u64,
}

impl ModuleCache {
    /// Drops the modules that have been out of use for longest, until the rest fit.
    pub fn trim(&self) {
        let mut shelves = self.lock();
        if std::mem::take(&mut shelves.has_grown) {
            shelves.shrink_to(MAX_SIZE);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Shelves> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shelves {
    fn shelf(&mut self, limits: &Limits) -> &mut FxHashMap<String, Shelved> {
        let position = self.by_limits.iter().position(|(known, _)| known == limits);
        let position = position.unwrap_or_else(|| {
            self.by_limits.push((limits.clone(), FxHashMap::default()));
            self.by_limits.len() - 1
        });
        &mut self.by_limits[position].1
    }

    fn shrink_to(&mut self, max_size: usize) {
        let all = self.by_limits.iter().flat_map(|(_, shelf)| shelf);
        let size_of = |(name, it): (&String, &Shelved)| name.len() + it.known.module.size();
        let mut size: usize = all.clone().map(size_of).sum();
        if size <= max_size {
            return;
        }
        let unused = all.filter(|(_, it)| !it.known.module.is_shared());
        let mut unused: Vec<_> = unused.map(|it| (it.1.last_used, size_of(it))).collect();
        unused.sort_unstable();
        let mut oldest_kept = 0;
        for (last_used, own_size) in unused {
            if size > max_size {
                size -= own_size;
                oldest_kept = last_used + 1;
            }
        }
        for (_, shelf) in &mut self.by_limits {
            shelf.retain(|_, it| it.last_used >= oldest_kept || it.known.module.is_shared());
        }
        self.by_limits.retain(|(_, shelf)| !shelf.is_empty());
    }
}

/// The modules for one compile's limits.
#[derive(Clone, Copy)]
pub(crate) struct Modules<'a> {
    pub cache: &'a ModuleCache,
    pub limits: &'a Limits,
}

impl Modules<'_> {
    pub fn find(self, name: &str) -> Option<KnownModule> {
        let mut shelves = self.cache.lock();
        shelves.clock += 1;
        let now = shelves.clock;
        let shelved = shelves.shelf(self.limits).get_mut(name)?;
        shelved.last_used = now;
        let known = shelved.known.clone();
        shelves.has_grown |= !known.module.automaton.is_filled();
        Some(known)
    }

    /// Adds a module, and gives the one that has its name. Another thread may have been first.
    pub fn add(self, name: String, known: KnownModule) -> KnownModule {
        let mut shelves = self.cache.lock();
        shelves.has_grown = true;
        shelves.clock += 1;
        let last_used = shelves.clock;
        let shelved =
            shelves.shelf(self.limits).entry(name).or_insert(Shelved { known, last_used });
        shelved.known.clone()
    }

    /// Imports the module called `name` into `grammar`. If it is new, `build` adds what it matches to
    /// a grammar of its own.
    pub fn import(
        self,
        grammar: &mut GrammarForm,
        name: &str,
        build: impl FnOnce(&mut GrammarForm) -> (Expr, Contract),
    ) -> Expr {
        let known = self.find(name).unwrap_or_else(|| {
            let mut form = GrammarForm::default();
            let (start, contract) = build(&mut form);
            form.start = start;
            let module = Module::new(form, contract);
            self.add(name.into(), KnownModule { module, shapes: [].into(), has_remarks: false })
        });
        grammar.import(&known.module)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_modules_go_first_unless_they_are_in_use() {
        let (cache, limits) = (ModuleCache::default(), Limits::default());
        let modules = Modules { cache: &cache, limits: &limits };
        let mut user = GrammarForm::default();
        for name in ["used", "old", "new"] {
            let grammar = if name == "used" { &mut user } else { &mut GrammarForm::default() };
            modules.import(grammar, name, |form| (form.text(name), Contract::common()));
        }
        let size = modules.find("new").unwrap().module.size();
        cache.lock().shrink_to(2 * (size + "used".len()));
        assert_eq!(
            ["used", "old", "new"].map(|it| modules.find(it).is_some()),
            [true, false, true]
        );
    }
}
