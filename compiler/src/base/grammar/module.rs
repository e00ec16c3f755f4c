//! Modules: grammars that are compiled on their own, and that other grammars import.
//!
//! JSON's strings are the same in every schema, and a tool is the same in every list that has it.
//! Each is a module, and what the back end makes of it is kept for the next compile. A module is
//! compiled with no knowledge of its importers, beyond what its [`Contract`] says. So an artifact is
//! the same whichever of its modules were compiled before.
//!
//! Only a compile has modules. Snapshots, diffs and the reference read a grammar that has none.

use super::{ExprKind, GrammarForm, RangeSet};
use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

/// What a module may take for granted about its uses.
#[derive(Clone)]
pub(crate) struct Contract {
    /// The bytes that may come right after it. The fewer they are, the smaller its table is.
    pub follow: RangeSet,
    /// Present if the module is the body of a count, and so has ticks of its own.
    pub ticks: Option<TickLimits>,
    /// Whether many grammars are expected to import it. It then also keeps what their walks of the
    /// vocabulary find inside it.
    pub is_common: bool,
}

/// What the counts around a module may ask.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TickLimits {
    pub may_have_minimum: bool,
    pub greatest_max: Option<u64>,
}

impl Contract {
    /// For a common module that is no count's body, and that anything may follow.
    pub fn common() -> Self {
        Self { follow: RangeSet::new([(0, u8::MAX.into())]), ticks: None, is_common: true }
    }

    /// The same, but none of the ASCII `characters` may follow.
    pub fn not_before(self, characters: &str) -> Self {
        Self { follow: self.follow.minus(&RangeSet::of_chars(characters)), ..self }
    }

    /// The same for the body of a count.
    pub fn counted(self, may_have_minimum: bool, greatest_max: Option<u64>) -> Self {
        Self { ticks: Some(TickLimits { may_have_minimum, greatest_max }), ..self }
    }
}

/// A shared module. Two are equal only if they are the very same.
#[derive(Clone)]
pub(crate) struct Module(Arc<ModuleParts>);

pub(crate) struct ModuleParts {
    pub form: GrammarForm,
    pub contract: Contract,
    pub imports: Vec<Module>,
    /// The longest chain of imports from here.
    pub depth: usize,
    form_size: usize,
    /// What lowering has made of it, for the one vocabulary and limits that it is used with.
    pub automaton: Slot,
    /// The same for the mask table.
    pub table: Slot,
}

impl Module {
    /// The module that matches the start of `form`.
    pub fn new(form: GrammarForm, contract: Contract) -> Self {
        form.verify_as_body(contract.ticks.is_some());
        let imports = form.imports();
        let depth = imports.iter().map(|import| import.depth + 1).max().unwrap_or(0);
        let (automaton, table) = Default::default();
        let form_size = form.size();
        Self(Arc::new(ModuleParts { form, form_size, contract, imports, depth, automaton, table }))
    }

    /// Whether anything else holds this module.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// The bytes that it holds, roughly.
    pub fn size(&self) -> usize {
        self.form_size + self.automaton.size() + self.table.size()
    }
}

impl GrammarForm {
    /// The bytes that it holds, roughly.
    fn size(&self) -> usize {
        const BYTES_PER_NODE: usize = 96;
        let size_of_contents = |expr| match self.node(expr) {
            ExprKind::Text(text) | ExprKind::Described(_, text) => text.len(),
            ExprKind::Chars(set) | ExprKind::Tokens(set) => size_of_val(set.ranges()),
            ExprKind::Seq(items) | ExprKind::Alt(items) => size_of_val(&**items),
            ExprKind::Graph(graph) => size_of_val(&*graph.edges) + size_of_val(&*graph.accepting),
            ExprKind::Collection(_, rules) => {
                size_of_val(&*rules.members) + size_of_val(&*rules.diagram)
            }
            _ => 0,
        };
        let of_rules = self.rules().map(|(_, rule)| rule.name.len());
        self.exprs().map(size_of_contents).chain(of_rules).map(|size| BYTES_PER_NODE + size).sum()
    }

    /// The modules that the start leads to, without those that they import in turn.
    pub fn imports(&self) -> Vec<Module> {
        let import = |expr| match self.node(expr) {
            ExprKind::Import(module) => Some(module.clone()),
            _ => None,
        };
        self.reachable().into_iter().filter_map(import).collect()
    }
}

impl Deref for Module {
    type Target = ModuleParts;

    fn deref(&self) -> &ModuleParts {
        &self.0
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Module {}

impl Hash for Module {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Module")
    }
}

/// A place for one value of the back end, whose types this layer cannot name.
#[derive(Default)]
pub(crate) struct Slot(OnceLock<(Arc<dyn Any + Send + Sync>, usize)>);

impl Slot {
    pub fn is_filled(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.get()?.0.downcast_ref()
    }

    pub fn share<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        Arc::clone(&self.0.get()?.0).downcast().ok()
    }

    /// Keeps `value`, which takes `size` bytes. If another thread was first, its value is the same.
    pub fn fill<T: Any + Send + Sync>(&self, value: Arc<T>, size: usize) {
        let _ = self.0.set((value, size));
    }

    fn size(&self) -> usize {
        self.0.get().map_or(0, |&(_, size)| size)
    }
}
