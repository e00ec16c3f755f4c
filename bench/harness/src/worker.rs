//! Runs jobs in a child process, so that a crash, a hang or a runaway allocation costs one job.
//!
//! Messages are lines of JSON on the child's standard streams: a set-up message, then one reply per
//! job. The child stops itself when a job passes its limits, and the next job starts a new child.

use crate::clock;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const OUT_OF_TIME: i32 = 10;
const OUT_OF_MEMORY: i32 = 11;
/// The size of a spawned thread's stack in Rust, which is what a server would compile on.
const STACK: usize = 2 << 20;

/// What one job may use.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Allowance {
    /// CPU time.
    pub seconds: u64,
    /// The peak resident memory of the process.
    pub gibibytes: u64,
}

/// The parent's end of a worker.
pub struct Worker {
    command: Command,
    setup: String,
    child: Option<Child>,
}

impl Worker {
    /// A worker that runs `command`, which calls [`serve`]. It starts with the first job.
    pub fn new(mut command: Command, allowance: Allowance, setup: &impl Serialize) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        Self { command, setup: line(&(allowance, setup)), child: None }
    }

    /// Runs one job. The inner error says how the job ended the child; the outer one means that no
    /// child can be started.
    pub fn ask<R: DeserializeOwned>(
        &mut self,
        job: &impl Serialize,
    ) -> io::Result<Result<R, String>> {
        let mut child = match self.child.take() {
            Some(child) => child,
            None => self.spawn()?,
        };
        if let Some(reply) = exchange(&mut child, &line(job)) {
            self.child = Some(child);
            return Ok(Ok(reply));
        }
        let status = child.wait()?;
        Ok(Err(match status.code() {
            Some(OUT_OF_TIME) => "out of time".to_owned(),
            Some(OUT_OF_MEMORY) => "out of memory".to_owned(),
            _ => format!("crash ({status})"),
        }))
    }

    fn spawn(&mut self) -> io::Result<Child> {
        let program = self.command.get_program().display().to_string();
        let failed = |cause: String| io::Error::other(format!("cannot start {program}: {cause}"));
        let mut child = self.command.spawn().map_err(|error| failed(error.to_string()))?;
        match exchange::<()>(&mut child, &self.setup) {
            Some(()) => Ok(child),
            None => Err(failed(child.wait()?.to_string())),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes the child's input, which ends it.
        self.child.take().map(|mut child| child.wait());
    }
}

fn line(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("messages are plain data") + "\n"
}

fn exchange<R: DeserializeOwned>(child: &mut Child, message: &str) -> Option<R> {
    child.stdin.as_mut()?.write_all(message.as_bytes()).ok()?;
    let mut reply = String::new();
    BufReader::new(child.stdout.as_mut()?).read_line(&mut reply).ok()?;
    serde_json::from_str(&reply).ok()
}

/// The child's end: makes a state from the set-up message, then answers jobs until the input ends.
pub fn serve<S: DeserializeOwned, T, J: DeserializeOwned, R: Serialize>(
    prepare: impl FnOnce(S) -> T + Send,
    mut answer: impl FnMut(&mut T, J) -> R + Send,
) {
    let work = move || {
        let Some((allowance, setup)) = receive::<(Allowance, S)>() else { return };
        let mut state = prepare(setup);
        let job_start = Arc::new(Mutex::new(clock::process_time()));
        let watched = Arc::clone(&job_start);
        std::thread::spawn(move || watch(allowance, &watched));
        send(&());
        while let Some(job) = receive() {
            *job_start.lock().expect("the watcher does not panic") = clock::process_time();
            send(&answer(&mut state, job));
        }
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK);
        thread.spawn_scoped(scope, work).expect("a thread can be started");
    });
}

fn receive<T: DeserializeOwned>() -> Option<T> {
    let line = io::stdin().lines().next()?.ok()?;
    Some(serde_json::from_str(&line).expect("the worker is built from the same sources"))
}

fn send(message: &impl Serialize) {
    if io::stdout().write_all(line(message).as_bytes()).is_err() {
        std::process::exit(0);
    }
}

/// Polls, because arming a CPU timer makes Linux's process clock as coarse as the scheduler's tick.
fn watch(allowance: Allowance, job_start: &Mutex<Duration>) {
    loop {
        std::thread::sleep(Duration::from_millis(500));
        let start = *job_start.lock().expect("the lock is held only to copy a time");
        if (clock::process_time() - start).as_secs() >= allowance.seconds {
            std::process::exit(OUT_OF_TIME);
        }
        if clock::peak_memory() > allowance.gibibytes << 30 {
            std::process::exit(OUT_OF_MEMORY);
        }
    }
}
