//! A peer that the runtime has never heard of. It carries puts to global variables over Unix datagram sockets.

use std::collections::VecDeque;
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use tally::raw::counter::PeerCounter;
use tally::raw::memory::{LOCAL_SEGMENTS, Segment, SymmetricAddress};
use tally::raw::peer::{Access, CompletionHandle, Drive, Operation, Peer, Worker};

/// The sender, and the offset and value of a word. An acknowledgement has [`ACKNOWLEDGEMENT`] for its offset.
type Message = [u64; 3];
const ACKNOWLEDGEMENT: u64 = u64::MAX;

#[derive(Clone)]
pub struct DatagramPeer(Arc<Shared>);

struct Shared {
    pe: usize,
    directory: PathBuf,
    socket: UnixDatagram,
    state: Mutex<State>,
    carried: AtomicU64,
}

#[derive(Default)]
struct State {
    /// Messages that the target's socket has had no room for, and those behind them.
    unsent: VecDeque<(usize, Message)>,
    /// The counters of the puts that have not been acknowledged. All go to one PE, which answers in order.
    in_flight: VecDeque<Arc<PeerCounter>>,
}

impl DatagramPeer {
    pub fn new(pe: usize, directory: PathBuf) -> Self {
        let socket = UnixDatagram::bind(directory.join(pe.to_string())).unwrap();
        socket.set_nonblocking(true).unwrap();
        Self(Arc::new(Shared { pe, directory, socket, state: Mutex::default(), carried: AtomicU64::new(0) }))
    }

    /// How many operations have been posted to it.
    pub fn carried(&self) -> u64 {
        self.0.carried.load(Ordering::Relaxed)
    }
}

impl Peer for DatagramPeer {
    fn describe(&self) -> String {
        "datagrams".to_owned()
    }

    fn carries(&self, _pe: usize, access: Access) -> bool {
        access == Access::plain(Segment::Globals)
    }

    fn worker(&self, _is_exclusive: bool) -> Arc<dyn Worker> {
        Arc::new(self.clone())
    }

    fn progress(&self, _drive: Drive) -> bool {
        let Shared { pe, directory, socket, state, .. } = &*self.0;
        let (mut state, mut message, mut is_active) = (state.lock().unwrap(), Message::default(), false);
        while socket.recv(bytemuck::bytes_of_mut(&mut message)).is_ok() {
            is_active = true;
            let [sender, offset, value] = message;
            if offset == ACKNOWLEDGEMENT {
                state.in_flight.pop_front().unwrap().succeed(1);
                continue;
            }
            let at = SymmetricAddress { segment: Segment::Globals, offset: offset as usize };
            // SAFETY: the sender's context has checked the address, and all PEs run one executable.
            unsafe { LOCAL_SEGMENTS.buffer(at).store_word(value, 8) };
            state.unsent.push_back((sender as usize, [*pe as u64, ACKNOWLEDGEMENT, 0]));
        }
        let is_sent = |(to, message): &mut (usize, Message)| {
            socket.send_to(bytemuck::bytes_of(message), directory.join(to.to_string())).is_ok()
        };
        while state.unsent.pop_front_if(is_sent).is_some() {}
        is_active
    }
}

impl Worker for DatagramPeer {
    unsafe fn post(
        &self,
        pe: usize,
        operation: &Operation,
        counter: &Arc<PeerCounter>,
        mut completion: CompletionHandle,
    ) -> bool {
        let (to, value) = match *operation {
            Operation::PutWord { to, value, bytes: 8 } => (to, value),
            // SAFETY: the poster lends the source.
            Operation::Put { to, from, shape } if shape.bytes() == 8 => (to, unsafe { from.load_word(8) }),
            _ => panic!("the test only puts words"),
        };
        let mut state = self.0.state.lock().unwrap();
        state.unsent.push_back((pe, [self.0.pe as u64, to.offset as u64, value]));
        counter.issue();
        state.in_flight.push_back(counter.clone());
        self.0.carried.fetch_add(1, Ordering::Relaxed);
        completion.release(true);
        true
    }
}
