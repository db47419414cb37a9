//! The collective benchmarks.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use tally::domain::Domain;
use tally::{Reduction, Slot};

use crate::method::{Bench, Sample, pattern};
use crate::placement::{Placement, fill, holds, with_array};
use crate::report::Column;

const AVERAGE: Column = Column::microseconds("Avg Latency(us)", "latency_us");
const DETAILS: [Column; 3] = [
    Column::microseconds("Min Latency(us)", "min_latency_us"),
    Column::microseconds("Max Latency(us)", "max_latency_us"),
    Column::label("Iterations", "iterations", 12),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Collective {
    Broadcast,
    Reduce,
    Collect,
    FCollect,
}

pub fn barrier(bench: &mut Bench) -> Result<()> {
    begin(bench, None, Column { title: "# Avg Latency(us)", title_width: 17, width: 17, ..AVERAGE });
    let world = bench.world;
    let arrivals = world.alloc_atomic::<u64>(1)?;
    let (rounds, is_valid) = (Cell::new(0), Cell::new(true));
    let body = |iterations: u64| {
        for _ in 0..iterations {
            // When validating, each PE tells all the others of its arrival, which the barrier must complete.
            if bench.options.validate {
                (0..world.n_pes()).for_each(|pe| world.add(&arrivals[0], 1, pe));
                rounds.set(rounds.get() + 1);
            }
            world.barrier();
            if bench.options.validate && arrivals[0].get() < rounds.get() * world.n_pes() as u64 {
                is_valid.set(false);
            }
        }
    };
    let sample = bench.measure(0, |_| {}, body, |_, _| is_valid.get());
    arrivals.free();
    row(bench, 0, sample.latency(), &sample);
    Ok(())
}

pub fn sweep(bench: &mut Bench, collective: Collective) -> Result<()> {
    let sizes = bench.sizes(size_of::<f32>(), 1 << 20)?;
    begin(bench, Some(Column::SIZE), AVERAGE);
    let world = bench.world;
    let placement = bench.options.accelerator.map_or(Placement::Host, |_| Placement::Device);
    let gathers = matches!(collective, Collective::Collect | Collective::FCollect);
    for size in sizes {
        let count = size / size_of::<f32>();
        let gathered = if gathers { count * world.n_pes() } else { count };
        let sample = with_array!(placement, world.(alloc | alloc_device)::<f32>(count), |source| {
            with_array!(placement, world.(alloc | alloc_device)::<f32>(gathered), |dest| {
                measure(bench, collective, dest, source)
            })
        });
        row(bench, size, sample.each(sample.result), &sample);
    }
    Ok(())
}

/// The sample's result is the time within the collective, without the barriers between its calls.
fn measure(
    bench: &Bench,
    collective: Collective,
    dest: &[Slot<f32, true, impl Domain>],
    source: &[Slot<f32, true, impl Domain>],
) -> Sample<Duration> {
    let (world, count) = (bench.world, source.len());
    // Small whole numbers, whose sum is exact in any order.
    let given = |seed: u64, pe: usize, index: usize| f32::from(pattern(seed, pe, index));
    let expected = |seed: u64, index: usize| match collective {
        Collective::Broadcast => given(seed, 0, index),
        Collective::Reduce => (0..world.n_pes()).map(|pe| given(seed, pe, index)).sum(),
        Collective::Collect | Collective::FCollect => given(seed, index / count, index % count),
    };
    let prepare = |seed: u64| {
        fill(source, |index| given(seed, world.pe(), index));
        fill(dest, |_| -1.0);
    };
    let one_call = |_| {
        let start = Instant::now();
        match collective {
            Collective::Broadcast => world.broadcast_into(dest, source, 0),
            Collective::Reduce => world.reduce_into(dest, source, Reduction::SUM),
            Collective::Collect => {
                _ = world.collect_into(dest, source).expect("there is room for every PE's share")
            }
            Collective::FCollect => world.all_gather_into(dest, source),
        }
        let elapsed = start.elapsed();
        world.barrier();
        elapsed
    };
    let check = |seed, _| holds(dest, |index| expected(seed, index));
    bench.measure(size_of_val(dest), prepare, |iterations| (0..iterations).map(one_call).sum(), check)
}

fn begin(bench: &mut Bench, label: Option<Column>, average: Column) {
    let details: &[Column] = if bench.options.full || bench.options.json { &DETAILS } else { &[] };
    bench.report.begin("", label, &[&[average], details].concat());
}

fn row<T>(bench: &mut Bench, size: usize, latency: f64, sample: &Sample<T>) {
    let [sum, least, most] =
        [Reduction::SUM, Reduction::MIN, Reduction::MAX].map(|by| bench.world.reduce_value(latency, by));
    let figures = [sum / bench.world.n_pes() as f64, least, most, sample.run.iterations as f64];
    bench.report.row(size, &figures, sample.run);
}
