//! A token goes round the PEs, as a put with a signal, and each PE adds its number to it.
#![forbid(unsafe_code)]

use tally::Signal;

const LAPS: u64 = 10;

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let (me, n_pes) = (world.pe(), world.n_pes());
    let token = world.alloc::<usize>(1)?;
    let arrivals = world.alloc_atomic::<u64>(1)?;

    for lap in 0..LAPS {
        // PE 0 starts each lap, so it waits for the lap before.
        let needed = if me == 0 { lap } else { lap + 1 };
        world.wait_until(&arrivals[0], |count| count >= needed);
        world.put_signal(&token, &[token[0].get() + me + 1], Signal::Add(&arrivals[0], 1), (me + 1) % n_pes);
    }

    if me == 0 {
        world.wait_until(&arrivals[0], |count| count == LAPS);
        assert_eq!(token[0].get(), LAPS as usize * n_pes * (n_pes + 1) / 2);
        println!("ring: ok");
    }
    world.finalize();
    Ok(())
}
