//! A 2-D heat stencil, split by rows. Each PE updates its interior while its edge rows travel.
#![forbid(unsafe_code)]

use tally::{Counter, Signal};

const ROWS_PER_PE: usize = 16;
const COLUMNS: usize = 32;
const STEPS: usize = 40;

type Row = [f64; COLUMNS];

/// A row of the plate at the start. The first and last rows border it, and never change.
fn initial_row(row: usize) -> Row {
    std::array::from_fn(|column| ((row * 7 + column * 13) % 100) as f64)
}

fn relax(above: &Row, row: &Row, below: &Row) -> Row {
    let mut next = *row;
    for column in 1..COLUMNS - 1 {
        next[column] = (above[column] + below[column] + row[column - 1] + row[column + 1]) / 4.0;
    }
    next
}

/// The whole plate, computed by one PE, to check against.
fn reference(rows: usize) -> Vec<Row> {
    let mut plate: Vec<Row> = (0..rows + 2).map(initial_row).collect();
    for _ in 0..STEPS {
        let inner: Vec<Row> = plate.windows(3).map(|rows| relax(&rows[0], &rows[1], &rows[2])).collect();
        plate[1..=rows].copy_from_slice(&inner);
    }
    plate
}

/// One end of a PE's strip.
struct Side {
    /// 0 for the top, 1 for the bottom.
    index: usize,
    neighbour: Option<usize>,
    edge_row: usize,
    halo_row: usize,
}

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let (me, n_pes) = (world.pe(), world.n_pes());
    let below = Some(me + 1).filter(|&pe| pe < n_pes);
    let sides = [
        Side { index: 0, neighbour: me.checked_sub(1), edge_row: 1, halo_row: 0 },
        Side { index: 1, neighbour: below, edge_row: ROWS_PER_PE, halo_row: ROWS_PER_PE + 1 },
    ];
    // A neighbour can be one step ahead, so even and odd steps have halos and signals of their own.
    let halos = world.alloc::<Row>(4)?;
    let signals = world.alloc_atomic::<u64>(4)?;
    let arrivals: Vec<Counter> = signals.iter().map(|signal| signal.counter()).collect();

    let first = me * ROWS_PER_PE;
    let mut strip: Vec<Row> = (first..first + ROWS_PER_PE + 2).map(initial_row).collect();
    let mut next = strip.clone();
    for step in 0..STEPS {
        let bank = 2 * (step % 2);
        world.scope(|scope| {
            for side in &sides {
                let (Some(pe), facing) = (side.neighbour, bank + 1 - side.index) else { continue };
                let edge = &strip[side.edge_row..][..1];
                scope.put_signal(&halos[facing..][..1], edge, Signal::Add(&signals[facing], 1), pe);
            }
            for row in 2..ROWS_PER_PE {
                next[row] = relax(&strip[row - 1], &strip[row], &strip[row + 1]);
            }
        });
        for side in &sides {
            if side.neighbour.is_some() {
                arrivals[bank + side.index].wait(step as u64 / 2 + 1)?;
                strip[side.halo_row] = halos[bank + side.index].get();
            }
            let row = side.edge_row;
            next[row] = relax(&strip[row - 1], &strip[row], &strip[row + 1]);
        }
        std::mem::swap(&mut strip, &mut next);
    }

    assert_eq!(strip[1..=ROWS_PER_PE], reference(n_pes * ROWS_PER_PE)[first + 1..][..ROWS_PER_PE]);
    world.finalize();
    if me == 0 {
        println!("heat: ok");
    }
    Ok(())
}
