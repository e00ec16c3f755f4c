//! Long work, done without the GIL and stopped by Ctrl-C.
//!
//! The work has a thread of its own, so that the caller can run Python's signal handlers, a small
//! Python thread stack does not matter, and a panic ends as an ordinary exception.

use crate::{error, fork};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sgc_compiler::internal::{Code, with_checkpoint};
use sgc_compiler::{Interrupt, Report};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// How often the waiting thread runs Python's signal handlers. Ctrl-C is noticed within this time.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// The bytes of the worker's stack, which is twice the usual size of a main thread's.
const STACK_SIZE: usize = 16 << 20;

/// Runs `work` on this thread. It is for work that is too short to be worth stopping.
pub(crate) fn detach<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| fork::between_forks(work))
}

/// Runs `work`, whose interrupt fires after `timeout` seconds or when a signal handler raises.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    timeout: Option<f64>,
    work: impl FnOnce(&Interrupt) -> Result<T, Report> + Send,
) -> PyResult<T> {
    let interrupt = &with_checkpoint(interrupt_after(timeout)?, fork::checkpoint);
    py.detach(|| {
        thread::scope(|scope| {
            // Nothing is sent. The channel closes when the worker ends, even by a panic.
            let (sender, receiver) = mpsc::channel::<()>();
            let builder = thread::Builder::new().stack_size(STACK_SIZE);
            let worker = builder.spawn_scoped(scope, move || {
                let _sender = sender;
                fork::between_forks(|| work(interrupt))
            })?;
            let waited = handle_signals_until_closed(&receiver);
            interrupt.cancel();
            let joined = worker.join();
            waited?;
            let result = joined.unwrap_or_else(|_panic| {
                Err(Report::new(Code::Internal.name(), "sgc failed on this source; this is a bug"))
            });
            result.map_err(error::compile)
        })
    })
}

fn interrupt_after(timeout: Option<f64>) -> PyResult<Interrupt> {
    let Some(seconds) = timeout else { return Ok(Interrupt::default()) };
    if seconds.is_nan() || seconds < 0.0 {
        return Err(PyValueError::new_err("the timeout must be a number of seconds"));
    }
    if let Ok(duration) = Duration::try_from_secs_f64(seconds)
        && let Some(deadline) = Instant::now().checked_add(duration)
    {
        return Ok(Interrupt::at(deadline));
    }
    // A time too long for the clock, such as infinity, never ends.
    Ok(Interrupt::default())
}

/// Waits for the channel to close. It stops early with the exception that a signal handler raises.
fn handle_signals_until_closed(receiver: &Receiver<()>) -> PyResult<()> {
    while receiver.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        // There is no interpreter to attach to while it shuts down.
        Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()))?;
    }
    Ok(())
}
