//! Forwards the PEs' output in whole lines. It has a thread of its own, so that a stalled reader delays
//! neither signals nor the end of a failed job.

use std::io::{self, IsTerminal};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use rustix::buffer::spare_capacity;
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, epoll, eventfd, poll};
use rustix::fs::fstat;
use rustix::io::Errno;
use tally_tools::message_line;

use crate::signals;

/// A longer line is passed on in pieces.
const LONGEST_LINE: usize = 16 << 20;
/// One read of this size empties a pipe.
const READ_BYTES: usize = 64 << 10;
/// On a terminal, an unfinished line that is followed by this much silence is a prompt, and is shown.
const PROMPT_DELAY: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
/// How long `say_directly` waits, since the reader of standard error may have stalled too.
const DIRECT_MESSAGE_TIMEOUT: Duration = Duration::from_millis(200);
/// The epoll key of the eventfd that wakes the thread for an instruction. Other keys are indices of streams.
const DOORBELL: u64 = u64::MAX;
/// Identifies the launcher as the writer of a line. Other writers are identified by the index of their stream.
const LAUNCHER: usize = usize::MAX;

#[derive(Clone, Copy)]
pub enum Channel {
    Stdout,
    Stderr,
}

/// One PE's standard output or error.
pub struct Stream {
    source: Option<OwnedFd>,
    channel: Channel,
    tag: String,
    has_timestamps: bool,
    unfinished: Vec<u8>,
}

impl Stream {
    pub fn new(source: OwnedFd, channel: Channel, tag: String, has_timestamps: bool) -> Self {
        Self { source: Some(source), channel, tag, has_timestamps, unfinished: Vec::new() }
    }

    /// The time stamp and the tag for a line that is forwarded now.
    fn prefix(&self) -> String {
        if self.has_timestamps {
            format!("[{}] {}", humantime::format_rfc3339_millis(SystemTime::now()), self.tag)
        } else {
            self.tag.clone()
        }
    }
}

enum Instruction {
    Say(String),
    Finish,
}

pub struct Output {
    instructions: Sender<Instruction>,
    doorbell: Arc<OwnedFd>,
    result: Receiver<io::Result<()>>,
}

impl Output {
    pub fn start(streams: Vec<Stream>) -> io::Result<Self> {
        let poller = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let doorbell = Arc::new(eventfd(0, EventfdFlags::CLOEXEC)?);
        epoll::add(&poller, &doorbell, epoll::EventData::new_u64(DOORBELL), epoll::EventFlags::IN)?;
        for (index, source) in streams.iter().flat_map(|stream| &stream.source).enumerate() {
            rustix::io::ioctl_fionbio(source, true)?;
            epoll::add(&poller, source, epoll::EventData::new_u64(index as u64), epoll::EventFlags::IN)?;
        }
        let sinks = [Sink::new(rustix::stdio::stdout()), Sink::new(rustix::stdio::stderr())];
        let [first, second] =
            [0, 1].map(|index| fstat(sinks[index].descriptor).map(|file| (file.st_dev, file.st_ino)));
        let forwarder = Forwarder {
            streams,
            sinks,
            joined: first == second,
            poller,
            doorbell: doorbell.clone(),
            buffer: vec![0; READ_BYTES],
        };
        let (instructions, inbox) = mpsc::channel();
        let (outbox, result) = mpsc::channel();
        thread::Builder::new().name("output".to_owned()).spawn(move || outbox.send(forwarder.run(&inbox)))?;
        Ok(Self { instructions, doorbell, result })
    }

    /// Prints a message of the launcher's, after what the PEs have written so far.
    pub fn say(&self, message: &str) {
        self.instruct(Instruction::Say(message_line("oshrun", message)));
    }

    /// Forwards the remaining output, and returns the first error that lost any. Returns `None` if the deadline passes.
    pub fn finish(self, deadline: Option<Instant>) -> Option<io::Result<()>> {
        self.instruct(Instruction::Finish);
        let timeout = deadline.map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
        match self.result.recv_timeout(timeout) {
            Ok(result) => Some(result),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => unreachable!("the output thread does not panic"),
        }
    }

    fn instruct(&self, instruction: Instruction) {
        let _ = self.instructions.send(instruction);
        let _ = rustix::io::write(&self.doorbell, &1u64.to_ne_bytes());
    }
}

/// Prints a message without the output thread, for when that is stuck. Gives up if standard error has stalled too.
pub fn say_directly(message: &str) {
    let line = message_line("oshrun", message);
    let (outbox, written) = mpsc::channel();
    let _ =
        thread::Builder::new().spawn(move || outbox.send(rustix::io::write(io::stderr(), line.as_bytes())));
    let _ = written.recv_timeout(DIRECT_MESSAGE_TIMEOUT);
}

struct Forwarder {
    streams: Vec<Stream>,
    sinks: [Sink; 2],
    /// Whether both sinks are one file or terminal, so that an unfinished line in one is unfinished in both.
    joined: bool,
    poller: OwnedFd,
    doorbell: Arc<OwnedFd>,
    buffer: Vec<u8>,
}

impl Forwarder {
    fn run(mut self, inbox: &Receiver<Instruction>) -> io::Result<()> {
        let shows_prompts = io::stdout().is_terminal();
        let mut events = Vec::with_capacity(self.streams.len() + 1);
        loop {
            let has_prompt = shows_prompts && self.streams.iter().any(|stream| !stream.unfinished.is_empty());
            match epoll::wait(&self.poller, spare_capacity(&mut events), has_prompt.then_some(&PROMPT_DELAY))
            {
                Ok(0) => self.pass_on_unfinished_lines(),
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            for event in events.drain(..) {
                if event.data.u64() == DOORBELL {
                    rustix::io::read(&self.doorbell, &mut [0; 8])?;
                } else {
                    self.read(event.data.u64() as usize);
                }
            }
            for instruction in inbox.try_iter() {
                self.catch_up();
                let Instruction::Say(message) = instruction else {
                    self.pass_on_unfinished_lines();
                    return self
                        .sinks
                        .iter()
                        .find_map(|sink| sink.failure)
                        .map_or(Ok(()), |error| Err(error.into()));
                };
                self.write(Channel::Stderr, LAUNCHER, message.as_bytes());
            }
        }
    }

    /// Reads what is waiting in every stream. The amount is bounded, since a PE may never stop writing.
    fn catch_up(&mut self) {
        const LARGEST_PIPE: usize = 1 << 20;
        for index in 0..self.streams.len() {
            let mut total = 0;
            while let bytes @ 1.. = self.read(index)
                && total < LARGEST_PIPE
            {
                total += bytes;
            }
        }
    }

    fn read(&mut self, index: usize) -> usize {
        let stream = &mut self.streams[index];
        let Some(source) = &stream.source else { return 0 };
        let bytes = match rustix::io::read(source, &mut self.buffer[..]) {
            Err(Errno::AGAIN | Errno::INTR) => return 0,
            // A pseudo-terminal reports the end of its stream as an error.
            result => result.unwrap_or(0),
        };
        let held = stream.unfinished.len();
        stream.unfinished.extend_from_slice(&self.buffer[..bytes]);
        if bytes == 0 {
            stream.source = None;
        }
        // What follows a prompt is shown at once, since it may echo the keys that are typed at a debugger.
        let follows_prompt = self.sinks[stream.channel as usize].open_line == Some(index);
        let ready = match self.buffer[..bytes].iter().rposition(|&byte| byte == b'\n') {
            Some(last_newline) => held + last_newline + 1,
            None if bytes == 0 || follows_prompt || held > LONGEST_LINE => held + bytes,
            None => 0,
        };
        self.pass_on(index, ready);
        bytes
    }

    fn pass_on_unfinished_lines(&mut self) {
        for index in 0..self.streams.len() {
            self.pass_on(index, self.streams[index].unfinished.len());
        }
    }

    fn pass_on(&mut self, index: usize, bytes: usize) {
        let text: Vec<u8> = self.streams[index].unfinished.drain(..bytes).collect();
        self.write(self.streams[index].channel, index, &text);
    }

    fn write(&mut self, channel: Channel, writer: usize, text: &[u8]) {
        let sink = channel as usize;
        self.sinks[sink].write(
            writer,
            &self.streams.get(writer).map(Stream::prefix).unwrap_or_default(),
            text,
        );
        if self.joined {
            self.sinks[1 - sink].open_line = self.sinks[sink].open_line;
        }
    }
}

/// The launcher's own standard output or error.
struct Sink {
    descriptor: BorrowedFd<'static>,
    /// Who wrote the last line, if it lacks its newline.
    open_line: Option<usize>,
    failure: Option<Errno>,
}

impl Sink {
    fn new(descriptor: BorrowedFd<'static>) -> Self {
        Self { descriptor, open_line: None, failure: None }
    }

    fn write(&mut self, writer: usize, tag: &str, text: &[u8]) {
        let mut bytes = Vec::with_capacity(text.len());
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            if self.open_line.take_if(|owner| *owner != writer).is_some() {
                bytes.push(b'\n');
            }
            if self.open_line.is_none() {
                bytes.extend_from_slice(tag.as_bytes());
            }
            bytes.extend_from_slice(line);
            self.open_line = (!line.ends_with(b"\n")).then_some(writer);
        }
        let mut rest: &[u8] = &bytes;
        while !rest.is_empty() && self.failure.is_none() {
            match rustix::io::write(self.descriptor, rest) {
                Ok(written) => rest = &rest[written..],
                Err(Errno::AGAIN | Errno::INTR) => {
                    let _ = poll(&mut [PollFd::new(&self.descriptor, PollFlags::OUT)], None);
                }
                Err(error) => {
                    self.failure = Some(error);
                    // Tells the supervisor to end a job whose output has nowhere to go.
                    signals::send(rustix::process::getpid(), libc::SIGPIPE);
                }
            }
        }
    }
}
