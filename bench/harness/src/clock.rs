//! Clocks that leave out the time during which the system ran something else.

use std::time::{Duration, Instant};

fn read(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    assert_eq!(status, 0, "this system has no CPU-time clock");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The CPU time that all threads of this process have used.
pub fn process_time() -> Duration {
    read(libc::CLOCK_PROCESS_CPUTIME_ID)
}

/// The CPU time that this thread has used.
pub fn thread_time() -> Duration {
    read(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// Runs `work` and gives the CPU time that it took, on whichever threads it ran.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = process_time();
    let result = work();
    (result, process_time() - start)
}

/// The most memory, in bytes, that this process has held.
pub fn peak_memory() -> u64 {
    // On Linux `getrusage` also counts what the parent held when it started this process.
    if let Ok(status) = std::fs::read_to_string("/proc/self/status") {
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kib = line.and_then(|line| line.split_whitespace().next()?.parse::<u64>().ok());
        return kib.unwrap_or(0) * 1024;
    }
    // SAFETY: `rusage` is plain integers, so zeroes are a valid value and a place for the result.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss as u64 * if cfg!(target_os = "macos") { 1 } else { 1024 }
}

/// Times back-to-back steps that are too short for the CPU-time clock, which is a system call.
///
/// Each lap reads the wall clock once. Only a lap long enough to hide a context switch also reads
/// the thread's CPU time, and loses the time that the thread spent switched out. No lap is dropped
/// or repeated, so slow steps are not filtered out and caches get no second chance.
pub struct Laps {
    lap_start: Instant,
    wall_start: Instant,
    cpu_start: Duration,
}

impl Laps {
    const SUSPECT: Duration = Duration::from_micros(10);

    /// Starts the first lap.
    pub fn start() -> Self {
        // In this order, a switch between the readings is counted as neither wall nor CPU time.
        let cpu_start = thread_time();
        let now = Instant::now();
        Self { lap_start: now, wall_start: now, cpu_start }
    }

    /// Ends a lap, starts the next, and gives the length in nanoseconds.
    #[inline]
    pub fn lap(&mut self) -> u32 {
        let now = Instant::now();
        let mut length = now - std::mem::replace(&mut self.lap_start, now);
        if length > Self::SUSPECT {
            let next = Self::start();
            let away = (now - self.wall_start).saturating_sub(next.cpu_start - self.cpu_start);
            length = length.saturating_sub(away);
            *self = next;
        }
        u32::try_from(length.as_nanos()).unwrap_or(u32::MAX)
    }
}
