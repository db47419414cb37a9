//! Mistakes of a Rust program whose messages have to name a call.

use std::time::Duration;

use tally::raw::job;

pub fn make(mistake: &str) -> tally::Result<()> {
    let world = tally::init()?;
    let (words, bytes) = (world.alloc_atomic::<u64>(1)?, world.alloc::<u8>(1)?);
    match (mistake, world.pe()) {
        ("after_finalize", _) => {
            world.finalize();
            job::current("a late call");
        }
        ("exit" | "exit_during_hang", 0) => std::process::exit(0),
        ("failing_exit", 0) => std::process::exit(3),
        // SAFETY: it only ends the process.
        ("vanish", 0) => unsafe { libc::_exit(0) },
        ("not_symmetric", 0) => world.put(world.mapped(&bytes[..], 1).expect("one node"), &[1], 1),
        ("exit_during_hang", _) => {
            // While this thread can wake, the job is not deadlocked, so only the hang report ends it.
            std::thread::spawn(|| std::thread::sleep(Duration::from_secs(600)));
            world.wait_until(&words[0], |word| word == 1);
        }
        _ => world.barrier(),
    }
    unreachable!("the job goes on after {mistake}")
}
