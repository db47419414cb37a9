//! Decides when the progress thread stays awake for the packet that follows an answer.
//!
//! A PE that has waited for a quiet often sends a flag at once. Sleeping in between costs two context switches, and Linux
//! may then pass the thread over, because it has only just run. So it polls instead, if that would have paid the last time.

use std::time::{Duration, Instant};

use super::protocol::Traffic;

/// How long after an answer a packet counts as its sequel. A wrong guess takes this much of the program's core, once.
const WINDOW: Duration = Duration::from_micros(50);

#[derive(Default)]
pub(super) struct BusyPoll {
    /// The end of the window after the latest answer, and how many operations the program had posted by then.
    window: Option<(Instant, u32)>,
    had_sequel: bool,
}

impl BusyPoll {
    /// Takes what a poll has found at `now`, and says whether the next should follow without a sleep. `posts` counts
    /// the program's operations. If the other PE has waited for one of those, polling would only have delayed it.
    pub fn goes_on(&mut self, traffic: Traffic, posts: u32, now: Instant) -> bool {
        if let Some((end, earlier_posts)) =
            self.window.take_if(|(end, _)| traffic != Traffic::None || now >= *end)
        {
            // A stream of requests would keep the program from its core.
            self.had_sequel = traffic == Traffic::OneWay && now < end && posts == earlier_posts;
        }
        if traffic == Traffic::Request {
            self.window = Some((now + WINDOW, posts));
        }
        self.had_sequel && self.window.is_some()
    }
}

#[test]
fn polling_follows_a_request_only_after_a_prompt_flag_that_the_program_had_no_part_in() {
    use Traffic::{None, OneWay, Request};

    // Each poll is what arrived, the microseconds since the one before, and the program's posts in that time.
    let polls_after = |polls: &[(Traffic, u64, u32)]| {
        let (mut busy_poll, mut now, mut posts) = (BusyPoll::default(), Instant::now(), 0);
        Vec::from_iter(polls.iter().map(|&(traffic, micros, more)| {
            (now, posts) = (now + Duration::from_micros(micros), posts + more);
            u8::from(busy_poll.goes_on(traffic, posts, now))
        }))
    };
    let (request, flag, nothing) = ((Request, 20, 0), (OneWay, 20, 0), (None, 20, 0));
    assert_eq!(polls_after(&[request, flag, request, nothing, flag, request]), [0, 0, 1, 1, 0, 1]);
    assert_eq!(
        polls_after(&[request, flag, request, nothing, nothing, nothing, request]),
        [0, 0, 1, 1, 1, 0, 0]
    );
    assert_eq!(polls_after(&[request, flag, request, request, request]), [0, 0, 1, 0, 0]);
    assert_eq!(polls_after(&[request, (OneWay, 60, 0), request]), [0; 3]);
    assert_eq!(polls_after(&[request, (OneWay, 20, 1), request]), [0; 3]);
}
