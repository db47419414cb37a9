//! Several PEs' endpoints in one thread, so that a check decides exactly who polls when.

use std::time::{Duration, Instant};

use tally::raw::fabric::{Address, Candidate, Endpoint, Event, Posted, Unconnected, verbs};
use tally::raw::settings::Settings;

pub const TOKEN: u64 = 0x7a11_7a11_7a11;
const PATIENCE: Duration = Duration::from_secs(60);

pub fn open() -> tally::Result<Box<dyn Unconnected>> {
    verbs::candidates(&Settings::default()).remove(0).opener.unwrap()(1)
}

/// The candidate for the first port of a device.
pub fn candidate(device: &str, settings: &Settings) -> Candidate {
    let name = format!("{device}:1");
    verbs::candidates(settings).into_iter().find(|candidate| candidate.device == name).unwrap()
}

/// An endpoint, and the events that it has raised.
pub struct Pe {
    pub fabric: Box<dyn Endpoint>,
    pub packets: Vec<Vec<u8>>,
    pub done: Vec<u32>,
    pub arrived: Vec<u32>,
    /// A stopped PE does not poll, but its adapter goes on.
    pub is_stopped: bool,
    pub failures: Vec<(Option<usize>, Option<u32>, String)>,
}

impl Pe {
    fn new(fabric: Box<dyn Endpoint>) -> Self {
        let (packets, done, arrived, is_stopped, failures) = Default::default();
        Self { fabric, packets, done, arrived, is_stopped, failures }
    }

    pub fn poll(&mut self) {
        if self.is_stopped {
            return;
        }
        self.fabric.poll(&mut |event| match event {
            Event::Arrived { immediate } => self.arrived.push(immediate),
            Event::Packet(bytes) => self.packets.push(bytes.to_vec()),
            Event::Done { work_id } => self.done.push(work_id),
            Event::Failed { address, work_id, cause } => {
                self.failures.push((address.map(Address::pe), work_id, cause.to_string()))
            }
        });
    }
}

pub struct Endpoints(pub Vec<Pe>);

impl Endpoints {
    /// One PE for each token.
    pub fn new(tokens: &[u64]) -> Self {
        Self::connect(tokens.iter().map(|_| open().unwrap()).collect(), tokens).unwrap()
    }

    /// One PE on each of the devices.
    pub fn on(devices: &[&str], settings: &Settings) -> tally::Result<Self> {
        let open = |device: &&str| candidate(device, settings).opener.unwrap()(devices.len()).unwrap();
        Self::connect(devices.iter().map(open).collect(), &vec![TOKEN; devices.len()])
    }

    fn connect(opened: Vec<Box<dyn Unconnected>>, tokens: &[u64]) -> tally::Result<Self> {
        let addresses: Vec<_> = opened.iter().map(|endpoint| endpoint.address()).collect();
        let fabrics =
            opened.into_iter().enumerate().map(|(pe, endpoint)| endpoint.connect(pe, &addresses, tokens[pe]));
        fabrics.map(|fabric| fabric.map(Pe::new)).collect::<Result<_, _>>().map(Self)
    }

    /// Sends a message from PE 0 to `pe`, and waits for it.
    #[track_caller]
    pub fn greet(&mut self, pe: usize) {
        self.post(|fabric| fabric.send(Address::new(pe, 0), b"hello"));
        self.poll_until(|pes| {
            assert_eq!(pes[0].failures, []);
            pes[pe].packets.pop().is_some()
        });
    }

    #[track_caller]
    pub fn poll_until(&mut self, mut ready: impl FnMut(&mut [Pe]) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !ready(&mut self.0) {
            self.0.iter_mut().for_each(Pe::poll);
            assert!(Instant::now() < deadline, "stuck; failures of PE 0: {:?}", self.0[0].failures);
        }
    }

    /// The first answer to a post by PE 0 that is not `Busy`.
    #[track_caller]
    pub fn try_post(&mut self, mut post: impl FnMut(&mut dyn Endpoint) -> Posted) -> Posted {
        let mut answer = Posted::Busy;
        self.poll_until(|pes| {
            answer = post(&mut *pes[0].fabric);
            !matches!(answer, Posted::Busy)
        });
        answer
    }

    #[track_caller]
    pub fn post(&mut self, post: impl FnMut(&mut dyn Endpoint) -> Posted) {
        let answer = self.try_post(post);
        assert!(matches!(answer, Posted::Yes), "{answer:?}");
    }

    /// Waits until PE 0 has had each work ID below `count` back, once.
    #[track_caller]
    pub fn finish(&mut self, count: u32) {
        self.poll_until(|pes| pes[0].done.len() >= count as usize);
        let mut done = std::mem::take(&mut self.0[0].done);
        done.sort();
        assert_eq!((done, &self.0[0].failures), ((0..count).collect(), &vec![]));
    }
}
