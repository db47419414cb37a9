//! Start-up with threads as PEs, real sockets, and a launcher that counts what it is asked.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, Uid, setrlimit};

use super::admission::{HubGreeting, admit};
use super::launcher::{Launcher, LauncherKind};
use super::node::{LocalNode, Rendezvous};
use super::{Exchange, Layout, directory};
use crate::base::error::Result;

#[derive(Default)]
struct Server {
    store: Mutex<HashMap<(usize, String), Vec<u8>>>,
    in_fence: Mutex<Vec<&'static UnixStream>>,
}

struct Client {
    server: &'static Server,
    pe: usize,
    n_pes: usize,
    fence: &'static (UnixStream, UnixStream),
    gets: AtomicUsize,
}

fn launch(n_pes: usize) -> &'static [Client] {
    let server: &Server = Box::leak(Box::default());
    let fence = || &*Box::leak(Box::new(UnixStream::pair().unwrap()));
    let clients =
        (0..n_pes).map(|pe| Client { server, pe, n_pes, fence: fence(), gets: AtomicUsize::new(0) });
    clients.collect::<Vec<_>>().leak()
}

impl Launcher for Client {
    fn pe(&self) -> usize {
        self.pe
    }

    fn n_pes(&self) -> usize {
        self.n_pes
    }

    fn put(&self, key: &str, value: &[u8]) -> Result<()> {
        assert_eq!(
            self.server.store.lock().insert((self.pe, key.into()), value.into()),
            None,
            "{key} was reused"
        );
        Ok(())
    }

    fn get(&self, owner: usize, key: &str) -> Result<Vec<u8>> {
        self.gets.fetch_add(1, Relaxed);
        Ok(self.server.store.lock()[&(owner, key.into())].clone())
    }

    fn enter_fence(&self) -> Result<BorrowedFd<'_>> {
        let mut waiting = self.server.in_fence.lock();
        waiting.push(&self.fence.0);
        if waiting.len() == self.n_pes {
            waiting.drain(..).for_each(|mut stream| stream.write_all(&[0]).unwrap());
        }
        Ok(self.fence.1.as_fd())
    }

    fn leave_fence(&self) -> Result<()> {
        (&self.fence.1).read_exact(&mut [0]).map_err(super::error::launch_error)
    }

    fn abort(&self, _status: i32) -> bool {
        false
    }

    fn finalize(&self) {}

    fn has_vanished(&self) -> bool {
        false
    }

    fn kind(&self) -> LauncherKind {
        LauncherKind::Other
    }
}

fn contribution(pe: usize) -> Vec<u8> {
    // Some are long enough to end a hub's batch.
    vec![pe as u8; if pe % 11 == 5 { 300 << 10 } else { pe % 7 }]
}

#[test]
fn any_placement_is_found_with_two_gets_between_each_pair_of_nodes() {
    let mut random = fastrand::Rng::with_seed(5);
    for (n_pes, n_labels) in [(2, 1), (2, 9), (7, 3), (24, 1), (24, 5)] {
        let labels: Vec<u32> = (0..n_pes).map(|_| random.u32(..n_labels)).collect();
        let (expected, clients) = (&Layout::from_nodes(&labels), launch(n_pes));
        let run = |client: &'static Client| {
            let exchange = Exchange::meet(client, Some(labels[client.pe]), 0).unwrap();
            assert_eq!(exchange.layout(), expected);
            let parts = exchange.all_gather(&contribution(client.pe)).unwrap();
            assert_eq!(parts, (0..n_pes).map(contribution).collect::<Vec<_>>());
            let file = exchange.share_descriptor(|| Ok(tempfile::tempfile().unwrap().into())).unwrap();
            (exchange.token(), rustix::fs::fstat(&file).unwrap().st_ino, file)
        };
        let seen: Vec<_> = thread::scope(|scope| {
            let pes: Vec<_> = clients.iter().map(|client| scope.spawn(|| run(client))).collect();
            pes.into_iter().map(|pe| pe.join().unwrap()).collect()
        });
        for (a, b) in (0..n_pes).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert_eq!(seen[a].0, seen[b].0);
            assert_eq!(seen[a].1 == seen[b].1, labels[a] == labels[b], "the files of PEs {a} and {b}");
        }
        let gets: usize = clients.iter().map(|client| client.gets.load(Relaxed)).sum();
        let nodes = expected.n_nodes();
        let between_nodes = if nodes == 1 { 0 } else { nodes * nodes + nodes * (nodes - 1) };
        assert_eq!(gets, n_pes + between_nodes);
    }
}

#[test]
fn a_node_learns_the_places_of_4096_pes_with_one_get_for_each_node() {
    let placements: [fn(u32) -> u32; 3] = [|pe| pe / 64, |pe| pe % 64, |pe| pe / 8 % 64];
    for placement in placements {
        let layout = Layout::from_nodes(&(0..4096).map(placement).collect::<Vec<u32>>());
        let mut gets: usize = 0;
        let hubs = directory::find_hubs(4096, |owner| {
            gets += 1;
            let members = layout.neighbours(owner);
            assert_eq!(members[0] as usize, owner, "only a node's lowest PE publishes it");
            Ok(directory::describe_node(members[17] as usize, members))
        });
        assert_eq!(Layout::from_nodes(&hubs.unwrap()), layout);
        assert_eq!(gets, 64);
    }
}

/// Runs `action` as user `nobody`, on a thread of its own.
fn as_another_user<T: Send>(action: impl FnOnce() -> T + Send) -> Option<T> {
    let nobody = Uid::from_raw(65534);
    let attempt = || rustix::thread::set_thread_res_uid(nobody, nobody, nobody).ok().map(|()| action());
    let result = thread::scope(|scope| scope.spawn(attempt).join().unwrap());
    if result.is_none() {
        assert!(std::env::var("TEST_SKIPS").as_deref() != Ok("fail"), "changing user needs root");
        let _ = writeln!(std::io::stderr(), "skipped the other user's part: changing user needs root");
    }
    result
}

#[test]
fn a_hub_admits_neither_another_user_nor_a_caller_without_the_password() {
    let (clients, rendezvous) = (launch(2), crate::bootstrap::node::random::<Rendezvous>().unwrap());
    let address = rendezvous.address(None).unwrap();
    let hub = thread::spawn(move || LocalNode::form(&clients[0], &rendezvous, None).unwrap().1);
    while clients[0].server.in_fence.lock().is_empty() {
        thread::sleep(Duration::from_millis(1));
    }
    let call = |greeting: &[u64]| {
        let mut stream = UnixStream::connect_addr(&address).unwrap();
        let _ = stream.write_all(bytemuck::cast_slice(greeting));
        stream
    };
    let [first, second] = rendezvous.password;
    let mut strangers = vec![call(&[]), call(&[first]), call(&[first, !second, 1])];
    strangers.extend(as_another_user(|| call(&[first, second, 1])));

    assert_eq!(LocalNode::form(&clients[1], &rendezvous, None).unwrap().1, [0, 1]);
    assert_eq!(hub.join().unwrap(), [0, 1]);
    for mut stranger in strangers {
        assert_eq!(stranger.read(&mut [0]).unwrap_or(0), 0);
    }
    assert!(UnixStream::connect_addr(&address).is_err(), "the hub still listens after start-up");
}

#[test]
fn a_pe_tells_nothing_to_a_hub_of_another_user() {
    let rendezvous = crate::bootstrap::node::random::<Rendezvous>().unwrap();
    let address = rendezvous.address(None).unwrap();
    let Some(listener) = as_another_user(|| UnixListener::bind_addr(&address).unwrap()) else { return };
    let error = LocalNode::form(&launch(2)[1], &rendezvous, None).err().unwrap();
    assert!(error.to_string().contains("another user"), "{error}");
    assert_eq!(listener.accept().unwrap().0.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_hub_drops_silent_callers_when_it_runs_out_of_descriptors() {
    const NAME: &str = "bootstrap::tests::a_hub_drops_silent_callers_when_it_runs_out_of_descriptors";
    // The limit holds for a whole process, so the test runs again in one of its own.
    if std::env::var_os("TEST_IS_ALONE").is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again.args(["--exact", NAME]).env("TEST_IS_ALONE", "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("1 passed"), "{report}");
    }
    let (clients, rendezvous) = (launch(2), crate::bootstrap::node::random::<Rendezvous>().unwrap());
    let address = rendezvous.address(None).unwrap();
    let listener = UnixListener::bind_addr(&address).unwrap();
    let mut callers = [(); 7].map(|()| UnixStream::connect_addr(&address).unwrap());
    callers[6].write_all(bytemuck::bytes_of(&HubGreeting { password: rendezvous.password, pe: 1 })).unwrap();
    clients[1].enter_fence().unwrap();
    let room_for_four = Some(callers[6].as_raw_fd() as u64 + 5);
    setrlimit(Resource::Nofile, Rlimit { current: room_for_four, maximum: room_for_four }).unwrap();

    let sockets = admit(&clients[0], listener, rendezvous.password).unwrap();
    assert_eq!(Vec::from_iter(sockets.iter().map(|socket| socket.pe)), [1]);
}
