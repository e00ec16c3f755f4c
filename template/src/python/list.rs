//! Lists that can grow and shrink.
//!
//! transformers lets no template change a list, but llama.cpp does, and the templates in its GGUF
//! files keep queues of ids. So the lists that a namespace starts with have `append` and `pop`.

use super::members;
use crate::error::raise;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind, ValueOrKwargs, from_args};
use minijinja::{Error, ErrorKind, State, Value};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Jinja's function `namespace`.
pub(crate) fn namespace(initial: Option<ValueOrKwargs>) -> Result<Value, Error> {
    let Some(initial) = initial else { return minijinja::functions::namespace(None) };
    let mut variables = members(&initial.into_value());
    for (_, value) in &mut variables {
        if value.kind() == ValueKind::Seq && value.len() == Some(0) {
            *value = Value::from_object(List::default());
        }
    }
    minijinja::functions::namespace(Some(Value::from_pairs(variables).into()))
}

#[derive(Debug, Default)]
struct List(Mutex<Vec<Value>>);

impl List {
    fn items(&self) -> MutexGuard<'_, Vec<Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn append(&self, item: Value) -> Result<Value, Error> {
        // A list that held itself could be neither compared nor freed.
        if item.as_object().is_some() {
            return Err(raise("only strings, numbers and the like can be appended to a list"));
        }
        self.items().push(item);
        Ok(Value::from(()))
    }

    fn pop(&self, index: isize) -> Result<Value, Error> {
        let mut items = self.items();
        let start = if index < 0 { items.len() } else { 0 };
        match start.checked_add_signed(index) {
            Some(index) if index < items.len() => Ok(items.remove(index)),
            _ => Err(raise("the list has no such item to pop")),
        }
    }
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, index: &Value) -> Option<Value> {
        self.items().get(index.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.items().len())
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        method: &str,
        arguments: &[Value],
    ) -> Result<Value, Error> {
        match method {
            "append" => {
                let (item,) = from_args(arguments)?;
                self.append(item)
            }
            "pop" => {
                let (index,): (Option<isize>,) = from_args(arguments)?;
                let moved_items = self.items().len();
                state.consume_fuel(moved_items as u64 / 64)?;
                self.pop(index.unwrap_or(-1))
            }
            _ => Err(ErrorKind::UnknownMethod.into()),
        }
    }
}
