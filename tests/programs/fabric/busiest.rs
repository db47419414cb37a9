//! A TCP connection that has had all the traffic for so long that it has left the epoll set. Needs three PEs.

use std::time::Duration;

use crate::rig::Rig;

pub fn is_not_all_that_is_heard(rig: &mut Rig) {
    let me = rig.exchange.pe();
    // A packet on another connection arrives, and then one on the busiest.
    play_ping_pong(rig);
    match me {
        2 => rig.send(0, b"other"),
        0 => {
            spin_for_packet(rig);
            rig.send(1, b"ping");
            spin_for_packet(rig);
        }
        _ => {
            spin_for_packet(rig);
            rig.send(0, b"pong");
        }
    }
    // A packet on the busiest connection wakes a sleeping thread.
    play_ping_pong(rig);
    if me == 1 {
        std::thread::sleep(Duration::from_millis(20));
        rig.send(0, b"late");
    } else if me == 0 {
        rig.until("the busiest", |rig| rig.packets.pop().is_some());
    }
    // The busiest connection fills up.
    play_ping_pong(rig);
    crate::packets(rig);
}

/// The job's time limit catches a hang.
fn spin_for_packet(rig: &mut Rig) {
    while rig.packets.pop().is_none() {
        rig.poll();
        std::thread::yield_now();
    }
}

fn play_ping_pong(rig: &mut Rig) {
    rig.barrier();
    let me = rig.exchange.pe();
    for _ in (0..200).filter(|_| me < 2) {
        if me == 0 {
            rig.send(1, b"ping");
        }
        spin_for_packet(rig);
        if me == 1 {
            rig.send(0, b"pong");
        }
    }
    assert_eq!(rig.fabric.is_disarmed(), me < 2);
    rig.exchange.all_gather(&[]).unwrap();
}
