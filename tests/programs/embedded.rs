//! One process of a job without a launcher: `embedded FILE PE N_PES`. Its all-gather goes through files.
#![forbid(unsafe_code)]

use std::{fs, io, thread, time};

fn all_gather(file: &str, (pe, n_pes): (usize, usize), own: &[u8]) -> io::Result<Vec<u8>> {
    fs::write(format!("{file}{pe}~"), own)?;
    fs::rename(format!("{file}{pe}~"), format!("{file}{pe}"))?;
    let await_part = |other: usize| loop {
        match fs::read(format!("{file}{other}")) {
            Ok(part) => return part,
            Err(_) => thread::sleep(time::Duration::from_millis(1)),
        }
    };
    Ok((0..n_pes).flat_map(await_part).collect())
}

fn main() -> tally::Result<()> {
    let arguments = Vec::from_iter(std::env::args());
    let [pe, n_pes] = [2, 3].map(|index| arguments[index].parse().unwrap());
    // A failed start leaves the process able to try again.
    let refusal = tally::init_with_all_gather(pe, n_pes, |_| Err("no network")).err().unwrap();
    assert!(refusal.to_string().ends_with("the all-gather has failed: no network"));

    let world = tally::init_with_all_gather(pe, n_pes, |own| all_gather(&arguments[1], (pe, n_pes), own))?;
    let values = vec![0; 100_000];
    let address = values.as_ptr();
    let (inbox, counts) = (world.register(values)?, world.register_atomic(vec![0u64])?);
    world.put(&inbox, &vec![pe as u32; 100_000], (pe + 1) % n_pes);
    (0..100).for_each(|_| _ = world.fetch_add(&counts[0], 1, 0));
    let values = inbox.into_vec();
    assert!(
        values.as_ptr() == address && values.iter().all(|&value| value as usize == (pe + n_pes - 1) % n_pes)
    );
    assert_eq!(counts.into_vec(), [if pe == 0 { 100 * n_pes as u64 } else { 0 }]);
    world.finalize();
    Ok(())
}
