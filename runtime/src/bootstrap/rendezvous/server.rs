//! The thread on PE 0 that admits the PEs, keeps their key-value store, and tells all of them when one is lost.

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::net::{TcpListener, TcpStream};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::net::RecvFlags;

use super::message::{self, Greeting, Reply, Request};
use super::unique_id::Secret;
use crate::base::language::name_pes;
use crate::base::os::descriptors;
use crate::base::os::sleep::poll;

/// How long a caller may stay silent, or a PE take to finish a message.
const GRACE: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Server {
    listener: TcpListener,
    secret: Secret,
    n_pes: usize,
    /// When the least patient PE gives up. It is `None` once all have joined.
    deadline: Option<Instant>,
    /// Connections that have not greeted, each with the time at which it was accepted.
    callers: Vec<(Instant, TcpStream)>,
    members: BTreeMap<usize, TcpStream>,
    store: HashMap<(String, usize), Vec<u8>>,
    fencing: usize,
}

impl Server {
    pub fn new(listener: TcpListener, secret: Secret, n_pes: usize, deadline: Instant) -> Self {
        descriptors::make_room(n_pes);
        let (callers, members, store, fencing) = Default::default();
        Self { listener, secret, n_pes, deadline: Some(deadline), callers, members, store, fencing }
    }

    /// Returns when PE 0 leaves or the job fails. `ending` says which before any socket closes.
    pub fn run(mut self, ending: &OnceLock<Reply>) {
        let last_word = loop {
            if let Err(reply) = self.step() {
                break ending.get_or_init(|| reply);
            }
        };
        // Callers that have greeted meanwhile learn the cause too.
        let _ = self.accept();
        for (greeting, stream) in self.take_greetings() {
            self.members.insert(self.n_pes + self.members.len() + greeting.pe as usize, stream);
        }
        self.tell_all(last_word);
    }

    fn tell_all(&self, reply: &Reply) {
        // A PE that has gone shows when its socket is next read.
        self.members.values().for_each(|stream| _ = message::send(stream, reply));
    }

    fn step(&mut self) -> Result<(), Reply> {
        let streams = self.members.values().chain(self.callers.iter().map(|(_, stream)| stream));
        let events = streams.map(|stream| PollFd::new(stream, PollFlags::IN));
        let mut events = Vec::from_iter(events.chain([PollFd::new(&self.listener, PollFlags::IN)]));
        poll(&mut events, (self.deadline.is_some() || !self.callers.is_empty()).then_some(INTERVAL));
        let speakers = self.members.keys().zip(&events).filter(|(_, event)| !event.revents().is_empty());
        Vec::from_iter(speakers.map(|(&pe, _)| pe)).into_iter().try_for_each(|pe| self.serve(pe))?;
        self.accept()?;
        let mut greeted = self.take_greetings().into_iter();
        let admitted = greeted.try_for_each(|(greeting, stream)| self.admit(greeting, stream));
        admitted.inspect_err(|cause| greeted.for_each(|(_, stream)| _ = message::send(&stream, cause)))?;
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            let missing =
                name_pes(&Vec::from_iter((0..self.n_pes).filter(|pe| !self.members.contains_key(pe))));
            return Err(Reply::Failed(format!(
                "{missing} did not join in time; start every PE, or raise TALLY_JOIN_TIMEOUT"
            )));
        }
        Ok(())
    }

    fn accept(&mut self) -> Result<(), Reply> {
        loop {
            match descriptors::open!(self.listener.accept().map(|(stream, _)| stream)) {
                Ok(stream) => self.callers.push((Instant::now(), stream)),
                // Silent callers must not crowd out a PE.
                Err(cause) if descriptors::is_exhaustion(&cause) && !self.callers.is_empty() => {
                    drop(self.callers.remove(0))
                }
                Err(cause) if descriptors::is_exhaustion(&cause) && self.deadline.is_some() => {
                    return Err(Reply::Failed(format!(
                        "on PE 0, {}",
                        descriptors::describe_shortage("one for each PE")
                    )));
                }
                Err(cause) => {
                    if cause.kind() != ErrorKind::WouldBlock {
                        std::thread::sleep(INTERVAL);
                    }
                    return Ok(());
                }
            }
        }
    }

    /// The callers that have greeted with the secret. Those with another are turned away.
    fn take_greetings(&mut self) -> Vec<(Greeting, TcpStream)> {
        let mut greeted = Vec::new();
        for (accepted, stream) in std::mem::take(&mut self.callers) {
            let mut greeting = Greeting::zeroed();
            match rustix::net::recv(&stream, bytemuck::bytes_of_mut(&mut greeting), RecvFlags::DONTWAIT) {
                Ok((length, _)) if length == size_of::<Greeting>() && greeting.secret == self.secret => {
                    greeted.push((greeting, stream));
                }
                Err(Errno::AGAIN) if accepted.elapsed() < GRACE => self.callers.push((accepted, stream)),
                _ => _ = message::send(&stream, &Reply::Stranger),
            }
        }
        greeted
    }

    fn admit(
        &mut self,
        Greeting { pe, n_pes, patience_ms, .. }: Greeting,
        stream: TcpStream,
    ) -> Result<(), Reply> {
        let (pe, n_pes) = (pe as usize, n_pes as usize);
        let mistake = if n_pes != self.n_pes || pe >= n_pes {
            Some(format!(
                "PE {pe} expects {n_pes} PEs, but PE 0 expects {}; give all the same number",
                self.n_pes
            ))
        } else {
            (self.deadline.is_none() || self.members.contains_key(&pe))
                .then(|| format!("two processes have joined as PE {pe}; give each its own number"))
        };
        if let Some(mistake) = mistake.map(Reply::Failed) {
            let _ = message::send(&stream, &mistake);
            // A job that has all its PEs goes on without the latecomer.
            return if self.deadline.is_some() { Err(mistake) } else { Ok(()) };
        }
        let _ = stream.set_nodelay(true).and_then(|()| stream.set_read_timeout(Some(GRACE)));
        self.members.insert(pe, stream);
        self.deadline = self.deadline.min(Instant::now().checked_add(Duration::from_millis(patience_ms)));
        if self.members.len() == n_pes {
            self.deadline = None;
            self.tell_all(&Reply::Complete);
        }
        Ok(())
    }

    fn serve(&mut self, pe: usize) -> Result<(), Reply> {
        let stream = &self.members[&pe];
        match message::receive(stream)
            .map_err(|_| Reply::Failed(format!("PE {pe} was killed, crashed or has exited")))?
        {
            Request::Put(key, value) => _ = self.store.insert((key, pe), value),
            Request::Get(key, owner) => {
                _ = message::send(stream, &Reply::Value(self.store.get(&(key, owner)).cloned()))
            }
            Request::Fence => {
                self.fencing = (self.fencing + 1) % self.n_pes;
                if self.fencing == 0 {
                    self.tell_all(&Reply::Complete);
                }
            }
            Request::Abort => return Err(Reply::Failed(format!("PE {pe} has ended the job"))),
            Request::Leave if pe == 0 || self.deadline.is_some() => return Err(Reply::Left(pe)),
            Request::Leave => {
                // Only the first is news, because no fence can complete after it.
                if self.members.len() == self.n_pes {
                    self.tell_all(&Reply::Left(pe));
                }
                self.members.remove(&pe);
            }
        }
        Ok(())
    }
}
