//! JSON pointers (RFC 6901), such as `/properties/name`: from a value to its pointer, and back.

use super::Value;

impl Value<'_> {
    /// The JSON pointer from the document's root to this value.
    pub fn pointer(self) -> String {
        let mut steps = Vec::new();
        let mut value = self;
        while let Some(parent) = value.parent() {
            steps.push(parent.step_to(value));
            value = parent;
        }
        steps.iter().rev().flat_map(|step| ["/", step]).collect()
    }

    /// Follows a JSON pointer from this value.
    pub fn find(self, pointer: &str) -> Option<Self> {
        if pointer.is_empty() {
            return Some(self);
        }
        let mut value = self;
        for step in pointer.strip_prefix('/')?.split('/') {
            value = value.child_at(step)?;
        }
        Some(value)
    }

    fn step_to(self, child: Self) -> String {
        if let Some(key) = child.key() {
            return escape_pointer_step(key);
        }
        self.index_of(child).to_string()
    }

    /// The position of `child` among this value's children.
    pub fn index_of(self, child: Self) -> usize {
        self.child_ids().partition_point(|&id| id < child.id)
    }

    fn child_at(self, step: &str) -> Option<Self> {
        if !self.is_array() {
            return self.get(&unescape_pointer_step(step));
        }
        let index: usize = step.parse().ok()?;
        // An index has one spelling, so `01` and `+1` name nothing.
        if index.to_string() != step {
            return None;
        }
        self.children().nth(index)
    }
}

/// `key` as one step of a JSON pointer.
pub fn escape_pointer_step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

fn unescape_pointer_step(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}
