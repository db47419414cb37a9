//! Keeps the progress thread from waiting for the scheduler's next tick.
//!
//! When Linux wakes a thread that has just had more than its share of a core, it leaves the running thread in place. It
//! chooses again only at its next tick, up to 10 ms later, although the debt is paid within microseconds. So a packet that
//! closely follows another can keep a polling program waiting that long. Any other wake-up on that core makes the
//! scheduler choose again, and this thread does nothing but provide those.
//!
//! A nudge takes the core for some microseconds, and can itself make the scheduler pass over the next wake-up. So the
//! progress thread keeps putting it off, and it comes only once that thread has been away for a while.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::scheduling;
use crate::peer::Doorbell;
use crate::peer::nudge_timer::NudgeTimer;
use crate::threads;

/// A nudge comes this long after its timer was set, or half as long while stalls are frequent.
const DELAY: Duration = Duration::from_micros(400);
/// A turn of the progress thread that begins this soon after a nudge is taken to have waited for it.
const PROMPTLY: Duration = Duration::from_micros(50);
/// Stalls are frequent for this long after the second of two within this time.
const STALL_WINDOW: Duration = Duration::from_millis(5);

static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// The ends of the last two stalls, the later one first.
#[derive(Default)]
struct Stalls([Option<Instant>; 2]);

impl Stalls {
    /// Takes the start of a turn and the time of the latest nudge, and gives the delay of the next.
    fn next_delay(&mut self, turn: Instant, nudge: Instant) -> Duration {
        if (nudge..nudge + PROMPTLY).contains(&turn) {
            self.0 = [Some(turn), self.0[0]];
        }
        match self.0 {
            [Some(later), Some(earlier)] if (turn - later).max(later - earlier) < STALL_WINDOW => DELAY / 2,
            _ => DELAY,
        }
    }
}

pub(super) struct Nudger {
    timer: &'static NudgeTimer,
    thread: Option<JoinHandle<()>>,
    stalls: Stalls,
}

impl Nudger {
    pub fn start(doorbell: &'static Doorbell) -> Result<Self> {
        let timer = NudgeTimer::new().map(|timer| doorbell.nudge_timer.get_or_init(|| timer))?;
        IS_STOPPING.store(false, Release);
        let thread = threads::spawn("tally-nudge", move || {
            scheduling::prefer_short_slices();
            while !IS_STOPPING.load(Acquire) {
                timer.timer.wait();
            }
        })?;
        Ok(Self { timer, thread: Some(thread), stalls: Stalls::default() })
    }

    /// Makes sure of a nudge soon, but not at once. Call it before the progress thread sleeps, with the time of its waking.
    pub fn cover(&mut self, woke_at: Instant, now: Instant) {
        self.timer.put_off(now, self.stalls.next_delay(woke_at, self.timer.fires_at()));
    }
}

impl Drop for Nudger {
    fn drop(&mut self) {
        IS_STOPPING.store(true, Release);
        self.timer.timer.set(Duration::from_nanos(1));
        // A panic in the thread has ended the job already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

#[test]
fn nudges_come_sooner_only_while_turns_keep_waiting_for_them() {
    let (mut stalls, start) = (Stalls::default(), Instant::now());
    let at = |micros| start + Duration::from_micros(micros);
    // Each is the start of a turn and the time of a nudge. The first two turns have waited for none.
    let turns =
        [(300, 400), (900, 700), (1320, 1300), (9010, 9000), (9420, 9400), (9500, 9620), (15_000, 9620)];
    let delays = turns.map(|(turn, nudge)| stalls.next_delay(at(turn), at(nudge)).as_micros());
    assert_eq!(delays, [400, 400, 400, 400, 200, 200, 400]);
}
