//! PE 0 passes values to PE 1 in each of the ways in which a Rust program can wait. An argument leaves out the fences.
#![forbid(unsafe_code)]

fn main() {
    let (world, has_fences) = (tally::init().unwrap(), std::env::args().len() == 1);
    let (data, flags) = (world.alloc::<u64>(3).unwrap(), world.alloc_atomic::<u64>(3).unwrap());
    for way in 0..3 {
        if world.pe() == 0 {
            world.put_value(&data[way], 7, 1);
            if has_fences {
                world.fence();
            }
            world.signal(tally::Signal::Set(&flags[way], 1), 1);
            continue;
        }
        match way {
            0 => _ = world.wait_until(&flags[0], |flag| flag == 1),
            1 => while flags[1].get() == 0 {},
            _ => world.wait_for(|| (tally::Atomic::as_slots(&flags)[2].get() == 1).then_some(())),
        }
        let value = world.get_value(&data[way], 1);
        assert!(value == 7 || !has_fences);
    }
    drop((data, flags));
    world.finalize();
}
