//! The order of requests, the reports of arrivals, and traffic beside PEs that have stopped.

use tally::raw::fabric::{Address, Posted, Remote, Transfer};

use crate::endpoints::{Endpoints, TOKEN};
use crate::transfers::{MIB, Pages, read, to_pe_1, write};

/// Too long for the slots of small transfers.
const BULK: usize = 5000;

fn at(remote: Remote, offset: usize) -> Remote {
    Remote { address: remote.address + offset as u64, ..remote }
}

pub fn a_message_or_a_read_never_passes_a_write() {
    // The small writes at the end wait to leave together, so what follows must take them along.
    let sizes = [BULK, 8, 1000, 8, 8, 8, 8, 8, 8];
    let mut target = Pages::new(MIB);
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    assert!(endpoints.0[0].fabric.limits().is_ordered);
    let remote = target.register(&mut endpoints, 1).unwrap();
    for round in 1..=6 {
        let (source, mut offset) = ([round; BULK], 0);
        for (work_id, bytes) in (0..).zip(sizes) {
            let transfer = to_pe_1(source.as_ptr(), bytes, at(remote, offset), work_id);
            // SAFETY: the source outlives the wait.
            endpoints.post(|fabric| unsafe { fabric.write(transfer) });
            offset += bytes;
        }
        let mut fetched = vec![0; offset];
        if round % 2 == 1 {
            // The sender does not poll, so it cannot have waited for a completion.
            endpoints.0[0].is_stopped = true;
            endpoints.greet(1);
            fetched.copy_from_slice(&target.bytes()[..offset]);
            endpoints.0[0].is_stopped = false;
            endpoints.finish(sizes.len() as u32);
        } else {
            let transfer = to_pe_1(fetched.as_mut_ptr(), offset, remote, sizes.len() as u32);
            // SAFETY: the destination outlives the wait.
            endpoints.post(|fabric| unsafe { fabric.read(transfer) });
            endpoints.finish(sizes.len() as u32 + 1);
        }
        assert!(fetched.iter().all(|byte| *byte == round), "round {round}");
    }
}

pub fn each_immediate_is_reported_once_its_data_is_in_place() {
    // This is more than the target has receive slots, and it is sent nothing else.
    const WRITES: u32 = 300;
    const MARK: u32 = 0x8765_0000;
    let size = |number: u32| [8, 300, BULK][number as usize % 3];
    let mut target = Pages::new(WRITES as usize * BULK);
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    assert!(endpoints.0[0].fabric.limits().reports_arrivals);
    let remote = target.register(&mut endpoints, 1).unwrap();
    let (mut posted, mut seen) = (0, 0);
    endpoints.poll_until(|pes| {
        while posted < WRITES {
            let source = [posted as u8 | 1; BULK];
            let plain = to_pe_1(source.as_ptr(), size(posted), at(remote, posted as usize * BULK), posted);
            // SAFETY: a write from private memory copies its source at once.
            match unsafe { pes[0].fabric.write(Transfer { immediate: Some(MARK + posted), ..plain }) } {
                Posted::Yes => posted += 1,
                _ => break,
            }
        }
        for immediate in pes[1].arrived.drain(..) {
            assert_eq!(immediate, MARK + seen);
            let data = &target.bytes()[seen as usize * BULK..][..size(seen)];
            assert!(data.iter().all(|byte| *byte == seen as u8 | 1), "write {seen}");
            seen += 1;
        }
        seen == WRITES
    });
    endpoints.finish(WRITES);
    assert!(endpoints.0[1].packets.is_empty());
}

/// Stops `pe`, and has PE 0 send it messages and writes until neither is taken. Returns how many of each were.
fn stop_and_flood(endpoints: &mut Endpoints, pe: usize, remote: Remote) -> [usize; 2] {
    endpoints.0[pe].is_stopped = true;
    let (source, sender) = ([0; BULK], &mut endpoints.0[0]);
    let (mut taken, mut refusals) = ([0; 2], 0);
    while refusals < 2000 {
        let answers = [
            sender.fabric.send(Address::new(pe, 0), &source[..300]),
            // SAFETY: a write from private memory copies its source at once.
            unsafe { sender.fabric.write(Transfer { pe, ..to_pe_1(source.as_ptr(), BULK, remote, 0) }) },
        ];
        refusals += 1;
        for (count, _) in taken.iter_mut().zip(answers).filter(|(_, answer)| matches!(answer, Posted::Yes)) {
            (*count, refusals) = (*count + 1, 0);
        }
        sender.poll();
    }
    taken
}

/// Runs `meanwhile` on PEs 0 and 1 while others are stopped, and then checks that those have lost nothing.
fn beside_stopped_pes(stopped: usize, meanwhile: impl FnOnce(&mut Endpoints, &mut Pages, Remote)) {
    let (mut target, sink) = (Pages::new(MIB), Pages::new(BULK));
    let mut endpoints = Endpoints::new(&vec![TOKEN; 2 + stopped]);
    let remote = target.register(&mut endpoints, 1).unwrap();
    let mut taken = Vec::new();
    for pe in 2..2 + stopped {
        let remote = sink.register(&mut endpoints, pe).unwrap();
        endpoints.greet(pe);
        taken.push(stop_and_flood(&mut endpoints, pe, remote));
    }
    let writes: usize = taken.iter().map(|[_, writes]| writes).sum();
    let stuck = writes - std::mem::take(&mut endpoints.0[0].done).len();
    endpoints.greet(1);
    meanwhile(&mut endpoints, &mut target, remote);

    endpoints.0.iter_mut().for_each(|pe| pe.is_stopped = false);
    endpoints.poll_until(|pes| {
        pes[0].done.len() == stuck
            && pes[2..].iter().zip(&taken).all(|(pe, taken)| pe.packets.len() == taken[0])
    });
}

pub fn a_stopped_pe_leaves_room_for_bulk_transfers() {
    beside_stopped_pes(1, |endpoints, target, remote| {
        let transfer = to_pe_1([7; BULK].as_ptr(), BULK, remote, u32::MAX);
        // SAFETY: the source is a constant.
        endpoints.post(|fabric| unsafe { fabric.write(transfer) });
        endpoints.poll_until(|pes| pes[0].done.contains(&u32::MAX));
        endpoints.0[0].done.retain(|work_id| *work_id != u32::MAX);
        assert_eq!(target.bytes()[..BULK], [7; BULK]);
    });
}

pub fn a_stopped_node_leaves_room_for_messages_and_transfers() {
    let mut symmetric = Pages::new(MIB);
    beside_stopped_pes(64, |endpoints, target, remote| {
        for _ in 0..100 {
            endpoints.post(|fabric| fabric.send(Address::new(1, 0), &[5; 4096]));
        }
        endpoints.poll_until(|pes| pes[1].packets.len() == 100);
        symmetric.register(endpoints, 0).unwrap();
        symmetric.bytes().fill(7);
        write(endpoints, symmetric.bytes(), remote);
        let mut fetched = [0; 100];
        read(endpoints, &mut fetched, remote);
        assert!(target.bytes() == symmetric.bytes() && fetched == [7; 100]);
        // The stopped PEs hold every slot for private buffers, so those are left to the packed lane.
        let transfer = to_pe_1([7; BULK].as_ptr(), BULK, remote, 0);
        // SAFETY: the source is a constant.
        assert!(matches!(endpoints.try_post(|fabric| unsafe { fabric.write(transfer) }), Posted::Declined));
    });
}
