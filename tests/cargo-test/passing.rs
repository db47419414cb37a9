//! Tests of a downstream project, which all pass. Their collectives would not match each other's.

use tally::{Reduction, TestJob};

#[test]
fn sums() {
    for n_pes in [2, 3] {
        TestJob::new(n_pes).virtual_nodes(n_pes - 1).run(|world| {
            println!("hello from PE {}", world.pe());
            assert_eq!((world.reduce_value(1, Reduction::SUM), world.n_nodes()), (n_pes, n_pes - 1));
        });
    }
}

mod sums {
    #[test]
    fn with_a_longer_name() {
        tally::TestJob::new(2).run(|world| assert_eq!(world.broadcast_value(world.pe(), 1), 1));
    }
}

#[test]
#[should_panic(expected = "only on PE 1")]
fn an_expected_panic() {
    TestJob::new(2).run(|world| {
        assert!(world.pe() != 1, "only on PE 1");
        world.barrier();
    });
}

#[test]
#[should_panic(expected = "PE 2 is out of range")]
fn an_expected_mistake() {
    TestJob::new(2).run(|world| _ = world.node_of(2));
}

#[test]
#[ignore = "it runs with --include-ignored"]
fn ignored() {
    TestJob::new(2).run(|world| world.barrier());
}
