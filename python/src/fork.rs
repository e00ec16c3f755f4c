//! Makes it safe to fork while other threads are in native code.
//!
//! A child has only the thread that forked, so a lock that another thread held stays locked for
//! ever. Work without the GIL is therefore counted, and a fork waits until each piece of it has
//! ended or has paused at a checkpoint, where it holds no lock. The counts are atomics, since a
//! lock around them would have the same fault. The threads that help with a large compile are not
//! counted and do not pause, since nothing ever waits for a lock of theirs.

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// The threads that may hold a lock.
static WORKING: AtomicUsize = AtomicUsize::new(0);
/// The threads that are about to fork.
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// How often a thread that waits for either count looks at it.
const POLL: Duration = Duration::from_micros(200);

/// Keeps forks waiting for as long as it lives, even through a panic.
struct Working;

impl Drop for Working {
    fn drop(&mut self) {
        WORKING.fetch_sub(1, SeqCst);
    }
}

/// Runs `work`, during which the process is forked only at a [`checkpoint`].
pub(crate) fn between_forks<T>(work: impl FnOnce() -> T) -> T {
    WORKING.fetch_add(1, SeqCst);
    let _working = Working;
    checkpoint();
    work()
}

/// Lets any fork that is waiting go ahead. Only the work of [`between_forks`] may call this.
pub(crate) fn checkpoint() {
    while FORKING.load(SeqCst) > 0 {
        WORKING.fetch_sub(1, SeqCst);
        wait_for_zero(&FORKING);
        WORKING.fetch_add(1, SeqCst);
    }
}

fn wait_for_zero(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        std::thread::sleep(POLL);
    }
}

#[pyfunction]
fn before(py: Python<'_>) {
    FORKING.fetch_add(1, SeqCst);
    py.detach(|| wait_for_zero(&WORKING));
}

#[pyfunction]
fn after_in_parent() {
    FORKING.fetch_sub(1, SeqCst);
}

#[pyfunction]
fn after_in_child() {
    FORKING.store(0, SeqCst);
    WORKING.store(0, SeqCst);
}

/// Has Python tell this module of each fork.
pub(crate) fn register(py: Python<'_>) -> PyResult<()> {
    if cfg!(unix) {
        let hooks = [
            ("before", wrap_pyfunction!(before, py)?),
            ("after_in_parent", wrap_pyfunction!(after_in_parent, py)?),
            ("after_in_child", wrap_pyfunction!(after_in_child, py)?),
        ];
        py.import("os")?.call_method("register_at_fork", (), Some(&hooks.into_py_dict(py)?))?;
    }
    Ok(())
}
