//! The put and get benchmarks: latency, bandwidth, message rate and overlap.

use std::time::{Duration, Instant};

use anyhow::Result;
use tally::domain::Domain;
use tally::{Event, Scope, Slot};

use crate::method::{Bench, Completions, LARGE_MESSAGE, Sample, pattern};
use crate::placement::{Placement, fill, holds, with_array};
use crate::report::{Column, Run};

/// Bytes after the destination that must stay as they were.
const GUARD: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Transfer {
    Put,
    Get,
    /// Non-blocking, and completed by a quiet.
    PutNbi,
    GetNbi,
    /// Non-blocking, and completed by waiting on a counter.
    CountedPut,
    CountedGet,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    Latency,
    Bandwidth,
    BothWays,
    Rate,
}

/// Collectively allocates the [`Buffers`] where the command line places them, evaluates `body`, and frees them.
macro_rules! with_buffers {
    ($bench:expr, $layout:expr, |$buffers:ident| $body:expr) => {{
        let (bench, layout) = (&*$bench, $layout);
        let (world, [first, second]) = (bench.world, bench.options.placements());
        if first == second {
            with_array!(first, world.(alloc | alloc_device)::<u8>(layout.bytes()), |own| {
                let $buffers = Buffers { bench, layout, own, partners: own };
                $body
            })
        } else {
            let (host, device) = (world.alloc(layout.bytes())?, world.alloc_device(layout.bytes())?);
            let result = if bench.initiates() == (first == Placement::Device) {
                let $buffers = Buffers { bench, layout, own: &device, partners: &host };
                $body
            } else {
                let $buffers = Buffers { bench, layout, own: &host, partners: &device };
                $body
            };
            host.free();
            device.free();
            result
        }
    }};
}

pub fn sweep(bench: &mut Bench, transfer: Transfer, figure: Figure) -> Result<()> {
    let is_counted = matches!(transfer, Transfer::CountedPut | Transfer::CountedGet);
    let sizes = bench.sizes(1, if is_counted || figure == Figure::Rate { 4 << 20 } else { 1 << 20 })?;
    let column = match figure {
        Figure::Latency => Column::LATENCY,
        Figure::Bandwidth | Figure::BothWays => Column::figure("Bandwidth (MB/s)", "bandwidth_mb_s"),
        Figure::Rate => Column::figure("Messages/s", "messages_per_s"),
    };
    if is_counted {
        bench.report.begin_one_sided("u8", column);
    } else {
        bench.report.begin_paired("", Column::SIZE, &[column]);
    }
    for size in sizes {
        let window = match figure {
            Figure::Latency => 1,
            Figure::Bandwidth | Figure::BothWays => bench.options.window_size.unwrap_or(64),
            Figure::Rate => bench.options.window_size.unwrap_or(if size < LARGE_MESSAGE { 500 } else { 50 }),
        };
        let layout = Layout::new(bench, transfer, size, window, figure == Figure::BothWays);
        let sample = with_buffers!(bench, layout, |buffers| buffers.time(transfer));
        let per_microsecond = window as f64 / sample.latency();
        let value = match figure {
            Figure::Latency => sample.latency(),
            Figure::Bandwidth => size as f64 * per_microsecond,
            Figure::BothWays => 2.0 * size as f64 * per_microsecond,
            Figure::Rate => bench.sum_over_initiators(1e6 * per_microsecond),
        };
        bench.report.row(size, &[value], sample.run);
    }
    Ok(())
}

/// How much of a put's time can hide behind a computation that takes as long.
pub fn overlap(bench: &mut Bench) -> Result<()> {
    let sizes = bench.sizes(1, 1 << 20)?;
    let columns = [
        Column::microseconds("Compute(us)", "compute_us"),
        Column::microseconds("Coll. Init(us)", "start_us"),
        Column::microseconds("MPI_Wait(us)", "wait_us"),
        Column::microseconds("Pure Comm.(us)", "pure_us"),
        Column::figure("Overlap(%)", "overlap_percent"),
    ];
    let notes = "# Overall = Coll. Init + Compute + MPI_Wait\n\n";
    bench.report.begin_paired(notes, Column::SIZE, &columns.map(|column| Column { width: 17, ..column }));
    for size in sizes {
        let layout = Layout::new(bench, Transfer::PutNbi, size, 1, false);
        let (sample, pure) = with_buffers!(bench, layout, |buffers| {
            let pure = buffers.time(Transfer::Put);
            (buffers.time_overlapped(Duration::from_secs_f64(pure.latency() / 1e6)), pure)
        });
        let [start, compute, wait] = sample.result.map(|total| sample.each(total));
        let hidden = (100.0 * (1.0 - (start + wait) / pure.latency())).max(0.0);
        let run = Run { is_valid: pure.run.is_valid && sample.run.is_valid, ..sample.run };
        bench.report.row(size, &[compute, start, wait, pure.latency(), hidden], run);
    }
    Ok(())
}

/// A window of messages, each at its own offset.
#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    window: usize,
    /// Where the destination starts. When data flows one way, it is at the source's offset on the other PE.
    dest_offset: usize,
    both_ways: bool,
    receives: bool,
}

impl Layout {
    fn new(bench: &Bench, transfer: Transfer, size: usize, window: usize, both_ways: bool) -> Self {
        let is_get = matches!(transfer, Transfer::Get | Transfer::GetNbi | Transfer::CountedGet);
        let dest_offset = if both_ways { (size * window).next_multiple_of(4096) } else { 0 };
        Self { size, window, dest_offset, both_ways, receives: both_ways || bench.initiates() == is_get }
    }

    fn bytes(self) -> usize {
        self.dest_offset + self.size * self.window + GUARD
    }

    /// Each message's part of a destination array and of a source array.
    fn messages<'a, D, S>(self, dest: &'a [D], source: &'a [S]) -> Vec<(&'a [D], &'a [S])> {
        let message =
            |start: usize| (&dest[self.dest_offset + start..][..self.size], &source[start..][..self.size]);
        (0..self.window).map(|index| message(index * self.size)).collect()
    }
}

/// This PE's memory, and the slots that name its partner's. They are one array unless the placements differ.
struct Buffers<'a, Own, Partner> {
    bench: &'a Bench<'a>,
    layout: Layout,
    own: &'a [Slot<u8, true, Own>],
    partners: &'a [Slot<u8, true, Partner>],
}

impl<Own: Domain, Partner: Domain> Buffers<'_, Own, Partner> {
    fn measure<T: Default>(&self, mut body: impl FnMut(u64) -> T) -> Sample<T> {
        let (me, partner) = (self.bench.world.pe(), self.bench.partner());
        let Layout { size, window, dest_offset, both_ways, receives } = self.layout;
        let bytes = size * window;
        let is_dest = |index: usize| receives && (dest_offset..dest_offset + bytes).contains(&index);
        let expected = |seed: u64, index: usize| {
            if is_dest(index) {
                pattern(seed, partner, index - dest_offset)
            } else {
                pattern(seed, me, index)
            }
        };
        let prepare = |seed: u64| {
            fill(
                self.own,
                |index| if is_dest(index) { !expected(seed, index) } else { expected(seed, index) },
            )
        };
        let check = |seed, _| holds(self.own, |index| expected(seed, index));
        let is_active = both_ways || self.bench.initiates();
        self.bench.measure(
            bytes,
            prepare,
            |iterations| if is_active { body(iterations) } else { T::default() },
            check,
        )
    }

    fn time(&self, transfer: Transfer) -> Sample<()> {
        let (world, partner) = (self.bench.world, self.bench.partner());
        let (outgoing, incoming) =
            (self.layout.messages(self.partners, self.own), self.layout.messages(self.own, self.partners));
        let puts = |scope: &_| {
            outgoing.iter().for_each(|&(dest, source)| Scope::put_into(scope, dest, source, partner))
        };
        let gets = |scope: &_| {
            incoming.iter().for_each(|&(dest, source)| Scope::get_from(scope, dest, source, partner))
        };
        match transfer {
            Transfer::Put => self.repeat(|| {
                outgoing.iter().for_each(|&(dest, source)| world.put_into(dest, source, partner));
                world.quiet();
            }),
            Transfer::Get => self
                .repeat(|| incoming.iter().for_each(|&(dest, source)| world.get_from(dest, source, partner))),
            Transfer::PutNbi => self.repeat(|| world.scope(puts)),
            Transfer::GetNbi => self.repeat(|| world.scope(gets)),
            Transfer::CountedPut => self.repeat_counted(Event::Put, puts),
            Transfer::CountedGet => self.repeat_counted(Event::Get, gets),
        }
    }

    fn repeat(&self, iteration: impl Fn()) -> Sample<()> {
        self.measure(|iterations| (0..iterations).for_each(|_| iteration()))
    }

    fn repeat_counted<'s>(&'s self, event: Event, issue_window: impl Fn(&Scope<'s>)) -> Sample<()> {
        let world = self.bench.world;
        let completions = Completions::bind(world, event);
        let sample = self.measure(|iterations| {
            world.scope(|scope| {
                for _ in 0..iterations {
                    issue_window(scope);
                    completions.wait_for(self.layout.window);
                    // Neither PE may run ahead, or part of the traffic would flow one way.
                    if self.layout.both_ways {
                        world.sync();
                    }
                }
            })
        });
        completions.confirm(sample)
    }

    /// The total times spent starting, computing and waiting.
    fn time_overlapped(&self, computation: Duration) -> Sample<[Duration; 3]> {
        let (dest, source) = self.layout.messages(self.partners, self.own)[0];
        self.measure(|iterations| {
            let mut totals = [Duration::ZERO; 3];
            for _ in 0..iterations {
                let begun = Instant::now();
                let (started, computed) = self.bench.world.scope(|scope| {
                    scope.put_into(dest, source, self.bench.partner());
                    let started = Instant::now();
                    let mut clock = std::iter::repeat_with(Instant::now);
                    (started, clock.find(|&now| now - started >= computation).unwrap_or(started))
                });
                let phases = [started - begun, computed - started, computed.elapsed()];
                totals = [0, 1, 2].map(|phase| totals[phase] + phases[phase]);
            }
            totals
        })
    }
}
