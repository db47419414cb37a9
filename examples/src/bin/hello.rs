//! Every PE greets, and PE 0 checks that all of them did.
#![forbid(unsafe_code)]

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let greetings = world.alloc_atomic::<usize>(1)?;

    println!("Hello from PE {} of {}, on node {}", world.pe(), world.n_pes(), world.node_of(world.pe()));
    world.add(&greetings[0], 1, 0);
    world.barrier();

    if world.pe() == 0 {
        assert_eq!(greetings[0].get(), world.n_pes());
        println!("hello: ok");
    }
    world.finalize();
    Ok(())
}
