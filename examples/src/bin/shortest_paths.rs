//! Single-source shortest paths by Bellman-Ford, in which an atomic minimum relaxes each edge.
#![forbid(unsafe_code)]

use tally::{Atomic, Distributed, Distribution, Reduction};

const VERTICES: usize = 2000;

/// The edges that leave a vertex of a random graph, as target and length.
fn edges(vertex: usize) -> impl Iterator<Item = (usize, f64)> {
    let mut random = fastrand::Rng::with_seed(vertex as u64);
    (0..4).map(move |_| (random.usize(..VERTICES), random.f64()))
}

/// The same distances, computed by one PE.
fn sequential() -> Vec<f64> {
    let (mut distances, mut queue) = (vec![f64::INFINITY; VERTICES], std::collections::VecDeque::from([0]));
    distances[0] = 0.0;
    while let Some(vertex) = queue.pop_front() {
        for (target, length) in edges(vertex) {
            if distances[vertex] + length < distances[target] {
                distances[target] = distances[vertex] + length;
                queue.push_back(target);
            }
        }
    }
    distances
}

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let mut distances =
        Distributed::<Atomic<f64>>::new(&world, VERTICES, Distribution::Cyclic)?.into_exclusive();
    for (vertex, distance) in distances.indexed_mut() {
        *distance = if vertex == 0 { 0.0 } else { f64::INFINITY };
    }
    let distances = distances.into_atomic();

    // The distance of each of this PE's vertices when its edges were last relaxed.
    let mut relaxed = vec![f64::INFINITY; distances.local().len()];
    loop {
        let mut active = 0;
        for (position, distance) in distances.local().iter().map(Atomic::get).enumerate() {
            if distance < relaxed[position] {
                (relaxed[position], active) = (distance, active + 1);
                for (target, length) in edges(distances.global_index(position)) {
                    let (word, pe) = distances.at(target);
                    // This does not wait, so updates to another node share packets.
                    world.min(word, distance + length, pe);
                }
            }
        }
        world.quiet();
        if world.reduce_value(active, Reduction::SUM) == 0 {
            break;
        }
    }

    let (distances, expected) = (distances.into_frozen(), sequential());
    assert_eq!(distances.get_range(..), expected);
    assert_eq!(distances.reduce(Reduction::MAX), expected.iter().copied().reduce(f64::max));
    let reached = distances.local().iter().filter(|distance| distance.is_finite()).count();
    let reached = world.reduce_value(reached, Reduction::SUM);
    if world.pe() == 0 {
        println!("{reached} of {VERTICES} vertices can be reached\nshortest_paths: ok");
    }
    world.finalize();
    Ok(())
}
