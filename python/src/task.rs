//! Long work, done without the GIL and stopped by Ctrl-C.
//!
//! The work has a thread of its own, so that the caller can run Python's signal handlers, a small
//! Python thread stack does not matter, and a panic ends as an ordinary exception.

use crate::error;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sgc_compiler::{Interrupt, Report};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

const SIGNAL_POLL: Duration = Duration::from_millis(50);
const STACK: usize = 16 << 20;

/// Runs `work`, whose interrupt fires after `timeout` seconds or when a signal handler raises.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    timeout: Option<f64>,
    work: impl FnOnce(&Interrupt) -> Result<T, Report> + Send,
) -> PyResult<T> {
    let interrupt = &match timeout {
        Some(seconds) if seconds.is_nan() || seconds < 0.0 => {
            return Err(PyValueError::new_err("the timeout must be a number of seconds"));
        }
        _ => timeout.and_then(deadline).map_or_else(Interrupt::default, Interrupt::at),
    };
    py.detach(|| {
        thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker =
                thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || {
                    let _running = running;
                    work(interrupt)
                })?;
            let mut signals = Ok(());
            while signals.is_ok()
                && ended.recv_timeout(SIGNAL_POLL) == Err(RecvTimeoutError::Timeout)
            {
                // There is no interpreter to attach to while it shuts down.
                signals = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            }
            interrupt.cancel();
            let result = worker.join();
            signals?;
            let bug = |_| Err(Report::new("internal", "sgc failed on this source; this is a bug"));
            result.unwrap_or_else(bug).map_err(error::compile)
        })
    })
}

fn deadline(seconds: f64) -> Option<Instant> {
    Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?)
}
