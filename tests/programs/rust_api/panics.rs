//! Programs in which the last PE panics.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use tally::{Lock, Reduction, Result, World};

use crate::next;

/// Longer than a stuck job takes to be ended.
const WORK: Duration = Duration::from_secs(4);

fn catch(code: impl FnOnce()) {
    assert!(panic::catch_unwind(AssertUnwindSafe(code)).is_err());
}

fn dying_thread() {
    assert!(thread::spawn(|| panic!("the cause")).join().is_err());
}

pub fn run(scenario: &str, world: World) -> Result<()> {
    let words = world.alloc_atomic::<u64>(1)?;
    let panics = world.pe() == world.n_pes() - 1;
    match scenario {
        "handled" => handled(&world, panics)?,
        "slow_after_catching" if panics => {
            catch(|| panic!("the cause"));
            thread::sleep(WORK);
        }
        // Every PE waits, but a thread of the first will end the waits.
        "slow_helper_after_catching" => thread::scope(|threads| {
            if panics {
                dying_thread();
            } else {
                threads.spawn(|| {
                    thread::sleep(WORK);
                    (0..world.n_pes()).for_each(|pe| world.store(&words[0], 1, pe));
                    world.quiet();
                });
            }
            world.wait_until(&words[0], |word| word == 1);
        }),
        "in_reduction" => _ = world.reduce_value(1, Reduction::new(|_: u8, _| panic!("the cause"))),
        "past_the_world" if panics => {
            catch(move || {
                let _owned = world;
                panic!("the cause")
            });
            // With one PE the runtime can start again. With more, the others are still waiting.
            return tally::init().map(World::finalize).or_else(|_| {
                loop {
                    thread::sleep(WORK)
                }
            });
        }
        _ if !panics => {}
        "in_main" => panic!("the cause"),
        "with_own_hook" => {
            panic::set_hook(Box::new(|_| ()));
            panic!("the cause")
        }
        "awaited_in_tally" => {
            dying_thread();
            world.wait_until(&words[0], |word| word == 1);
        }
        "awaited_on_channel" => {
            let (_sender, results) = mpsc::channel::<()>();
            dying_thread();
            results.recv().unwrap();
        }
        "awaited_by_polling" => {
            dying_thread();
            while words[0].get() == 0 {
                thread::sleep(WORK);
            }
        }
        "while_joining" => thread::scope(|threads| {
            threads.spawn(|| world.wait_until(&words[0], |word| word == 1));
            panic!("the cause")
        }),
        "skips_barrier" => {
            catch(|| panic!("the cause"));
            world.finalize();
            unreachable!("the other PE is in a barrier");
        }
        _ => unreachable!("no scenario is named {scenario}"),
    }
    world.barrier();
    world.finalize();
    Ok(())
}

/// Panics that keep no PE waiting, each of which leaves the runtime usable.
fn handled(world: &World, panics: bool) -> Result<()> {
    let (data, words, lock) =
        (world.alloc::<u64>(100_000)?, world.alloc_atomic::<u64>(1)?, Lock::new(world, 0)?);
    tally::copy(&data, &vec![7; data.len()]);
    world.sync();
    if panics {
        dying_thread();
        drop(thread::spawn(|| panic!("nobody joins this thread")));

        let (mut local, never) = (vec![0; data.len()], world.counter());
        catch(|| {
            world.scope(|scope| {
                scope.add_triggered(&words[0], 100, 0, &never, 1);
                scope.get(&mut local, &data, next(world));
                // Unlike `panic!`, this prints nothing first, so the get has no time to finish.
                panic::resume_unwind(Box::new(()))
            })
        });
        assert!(local.iter().rev().all(|&value| value == 7), "the scope left its get under way");
        never.add(1);

        let mut polls = 0;
        catch(|| {
            world.wait_for(|| {
                polls += 1;
                assert!(polls < 1000, "in a wait");
                None
            })
        });
        catch(|| {
            world.with_workers(|workers| {
                rayon::join(|| workers.context().add(&words[0], 1, 0), || panic!("in a worker"));
            })
        });
        catch(|| {
            let _guard = lock.lock();
            panic!("with a lock");
        });
    }
    world.barrier();
    *lock.lock() += 1;
    world.barrier();
    assert_eq!((*lock.lock(), world.load(&words[0], 0)), (world.n_pes(), 1));
    Ok(())
}
