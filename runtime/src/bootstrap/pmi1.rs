//! A client of PMI-1, the line protocol of oshrun, Hydra, Flux and `srun --mpi=pmi2`.

use std::fmt::Write;
use std::io;
use std::net::TcpStream;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::time::Duration;

use rustix::event::PollFlags;
use rustix::fs::FileType;
use rustix::io::{FdFlags, retry_on_intr};
use rustix::net::RecvFlags;

use super::error::launch_error;
use super::launcher::{Launcher, LauncherKind};
use super::socket::{becomes_ready, send_all};
use crate::base::error::{Error, Result};
use crate::base::os::descriptors;
use crate::base::settings::Environment;

/// Slurm reads a request with a single read of 1,024 bytes, so none may be longer.
const LONGEST_REQUEST: usize = 1000;
/// Room in a request for everything but the store's name and the value.
const REQUEST_OVERHEAD: usize = 96;
/// Ends every piece of a value but the last.
const CONTINUED: char = '+';
/// Ends the last piece, so that none is empty.
const COMPLETE: char = '.';
const FINALIZE_TIMEOUT: Duration = Duration::from_secs(2);

/// What a PMI-1 launcher tells its tasks. A number is `None` if its variable is unset or malformed.
pub struct Pmi1Contact {
    /// `PMI_PORT`, the address to connect to. It is `None` if the launcher has passed an open socket instead.
    address: Option<String>,
    /// `PMI_ID`, with which a task that connects asks for its rank.
    id: Option<usize>,
    /// `PMI_FD`, `PMI_RANK` and `PMI_SIZE`, which come with an open socket.
    descriptor: Option<usize>,
    rank: Option<usize>,
    size: Option<usize>,
    slurm_job: Option<String>,
}

impl Pmi1Contact {
    pub(super) fn find(environment: &Environment) -> Option<Self> {
        let address = match environment.text("PMI_FD") {
            Some(_) => None,
            None => Some(environment.text("PMI_PORT")?),
        };
        let [id, descriptor, rank, size] =
            ["PMI_ID", "PMI_FD", "PMI_RANK", "PMI_SIZE"].map(|name| environment.number(name));
        Some(Self { address, id, descriptor, rank, size, slurm_job: environment.text("SLURM_JOB_ID") })
    }
}

pub(super) struct Pmi1 {
    socket: OwnedFd,
    /// `PMI_FD` itself, which an MPI library may have closed since.
    inherited: Option<BorrowedFd<'static>>,
    pe: usize,
    n_pes: usize,
    store: String,
    piece_bytes: usize,
    slurm_job: Option<String>,
}

struct Pmi1Reply(String);

impl Pmi1Reply {
    fn field(&self, name: &str) -> Option<&str> {
        self.0.split_whitespace().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    fn required<T: std::str::FromStr>(&self, name: &str) -> Result<T> {
        self.field(name).and_then(|text| text.parse().ok()).ok_or_else(|| self.unexpected(name))
    }

    fn unexpected(&self, wanted: &str) -> Error {
        launch_error(format_args!("the launcher answered {:?} where PMI-1 calls for {wanted}", self.0))
    }
}

fn lost(cause: impl Into<io::Error>) -> Error {
    launch_error(format_args!(
        "lost the link to the launcher ({}); if the program uses MPI, initialize before MPI_Finalize",
        cause.into()
    ))
}

impl Pmi1 {
    pub(super) fn connect(contact: &Pmi1Contact) -> Result<Self> {
        let (socket, inherited) = match &contact.address {
            Some(address) => (dial(address)?, None),
            None => inherited_socket(required_number("PMI_FD", contact.descriptor)?)
                .map(|(copy, original)| (copy, Some(original)))?,
        };
        let slurm_job = contact.slurm_job.clone();
        let mut client =
            Self { socket, inherited, pe: 0, n_pes: 0, store: String::new(), piece_bytes: 0, slurm_job };
        (client.pe, client.n_pes) = match contact.address {
            Some(_) => client.ask_identity(required_number("PMI_ID", contact.id)?)?,
            None => (required_number("PMI_RANK", contact.rank)?, required_number("PMI_SIZE", contact.size)?),
        };
        if client.pe >= client.n_pes || client.n_pes > i32::MAX as usize {
            return Err(launch_error(format_args!(
                "the launcher gave this process rank {} of {}; check PMI_RANK and PMI_SIZE",
                client.pe, client.n_pes
            )));
        }
        client.request("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init")?;
        let longest_value: usize = client.request("cmd=get_maxes", "maxes")?.required("vallen_max")?;
        client.store = client.request("cmd=get_my_kvsname", "my_kvsname")?.required("kvsname")?;
        let room = LONGEST_REQUEST.saturating_sub(REQUEST_OVERHEAD + client.store.len());
        // The limit includes a NUL and the mark that ends each piece, and each byte takes two hexadecimal digits.
        client.piece_bytes = (longest_value.min(room).saturating_sub(2) / 2).max(1);
        Ok(client)
    }

    fn ask_identity(&self, id: usize) -> Result<(usize, usize)> {
        self.request(&format!("cmd=initack pmiid={id}"), "initack")?;
        let lines: Vec<String> = (0..3).map(|_| Ok(self.receive("set")?.0)).collect::<Result<_>>()?;
        let facts = Pmi1Reply(lines.join(" "));
        Ok((facts.required("rank")?, facts.required("size")?))
    }

    fn send(&self, request: &str) -> Result<()> {
        send_all(self.socket.as_fd(), format!("{request}\n").as_bytes()).map_err(lost)
    }

    /// Reads exactly one line. An MPI library may share the socket, so later bytes must stay in it.
    fn read_line(&self) -> io::Result<String> {
        let mut line = Vec::new();
        let mut buffer = [0u8; 1024];
        while line.last() != Some(&b'\n') {
            becomes_ready(self.socket.as_fd(), PollFlags::IN, None);
            let (seen, _) = retry_on_intr(|| rustix::net::recv(&self.socket, &mut buffer, RecvFlags::PEEK))?;
            if seen == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let wanted = buffer[..seen].iter().position(|&byte| byte == b'\n').map_or(seen, |at| at + 1);
            let taken = retry_on_intr(|| rustix::io::read(&self.socket, &mut buffer[..wanted]))?;
            line.extend_from_slice(&buffer[..taken]);
        }
        Ok(String::from_utf8_lossy(&line).trim_end().to_owned())
    }

    fn receive(&self, command: &str) -> Result<Pmi1Reply> {
        let reply = Pmi1Reply(self.read_line().map_err(lost)?);
        if reply.field("cmd") == Some(command) && reply.field("rc").is_none_or(|code| code == "0") {
            Ok(reply)
        } else {
            Err(reply.unexpected(&format!("a successful {command}")))
        }
    }

    fn request(&self, request: &str, answer: &str) -> Result<Pmi1Reply> {
        self.send(request)?;
        self.receive(answer)
    }
}

impl Launcher for Pmi1 {
    fn pe(&self) -> usize {
        self.pe
    }

    fn n_pes(&self) -> usize {
        self.n_pes
    }

    fn put(&self, key: &str, value: &[u8]) -> Result<()> {
        for (index, piece) in encode(value, self.piece_bytes).enumerate() {
            let request =
                format!("cmd=put kvsname={} key={key}-{}-{index} value={piece}", self.store, self.pe);
            self.request(&request, "put_result")?;
        }
        Ok(())
    }

    fn get(&self, owner: usize, key: &str) -> Result<Vec<u8>> {
        let mut value = Vec::new();
        for index in 0.. {
            let request = format!("cmd=get kvsname={} key={key}-{owner}-{index}", self.store);
            let reply = self.request(&request, "get_result")?;
            let piece = reply.field("value").and_then(|piece| decode(piece, &mut value));
            if piece.ok_or_else(|| reply.unexpected("the value that was put"))? {
                break;
            }
        }
        Ok(value)
    }

    fn enter_fence(&self) -> Result<BorrowedFd<'_>> {
        self.send("cmd=barrier_in").map(|()| self.socket.as_fd())
    }

    fn leave_fence(&self) -> Result<()> {
        self.receive("barrier_out").map(drop)
    }

    fn abort(&self, status: i32) -> bool {
        self.send(&format!("cmd=abort exitcode={status}")).is_ok()
    }

    fn finalize(&self) {
        // The connection is closed already if an MPI library has finalized it.
        if self.send("cmd=finalize").is_ok()
            && becomes_ready(self.socket.as_fd(), PollFlags::IN, Some(FINALIZE_TIMEOUT))
        {
            let _ = self.read_line();
        }
    }

    fn has_vanished(&self) -> bool {
        // After MPI_Finalize the launcher closes its end, and the MPI library closes `PMI_FD`.
        let inode = |socket: BorrowedFd<'_>| rustix::fs::fstat(socket).ok().map(|file| file.st_ino);
        becomes_ready(self.socket.as_fd(), PollFlags::RDHUP, Some(Duration::ZERO))
            && self.inherited.is_none_or(|original| inode(original) == inode(self.socket.as_fd()))
    }

    /// Recognises the launcher by the name of its key-value store. The environment would mislead, because any launcher
    /// inside an allocation passes Slurm's variables on.
    fn kind(&self) -> LauncherKind {
        match self.store.as_str() {
            "tally" => LauncherKind::Oshrun,
            name if name.starts_with("kvs_") => LauncherKind::Hydra,
            name if self.slurm_job.as_ref().is_some_and(|job| name.starts_with(&format!("{job}."))) => {
                LauncherKind::Slurm
            }
            _ => LauncherKind::Other,
        }
    }

    fn pmi1_socket(&self) -> Option<BorrowedFd<'_>> {
        Some(self.socket.as_fd())
    }
}

fn required_number(name: &str, value: Option<usize>) -> Result<usize> {
    value.ok_or_else(|| {
        launch_error(format_args!(
            "the launcher offers PMI-1, but {name} is not a number; unset PMI_FD and PMI_PORT to run alone"
        ))
    })
}

/// A copy of `PMI_FD` and the original, which an MPI library closes when it finalizes.
fn inherited_socket(descriptor: usize) -> Result<(OwnedFd, BorrowedFd<'static>)> {
    let copy = || {
        // SAFETY: the launcher left this descriptor for us; if it is closed, our calls on it only fail.
        let original = unsafe { BorrowedFd::borrow_raw(RawFd::try_from(descriptor).ok()?) };
        let mode = rustix::fs::fstat(original).ok()?.st_mode;
        (FileType::from_raw_mode(mode) == FileType::Socket).then_some(())?;
        // A program that this PE runs must not speak to the launcher in its name.
        rustix::io::fcntl_setfd(original, FdFlags::CLOEXEC).ok()?;
        Some((original.try_clone_to_owned().ok()?, original))
    };
    copy().ok_or_else(|| {
        launch_error(format_args!(
            "PMI_FD={descriptor} is not an open socket; a wrapper must pass that descriptor on, and a program \
             that uses MPI must initialize before MPI_Finalize"
        ))
    })
}

fn dial(address: &str) -> Result<OwnedFd> {
    let stream = descriptors::open!(TcpStream::connect(address))
        .and_then(|stream| stream.set_nodelay(true).map(|()| stream));
    stream.map(OwnedFd::from).map_err(|cause| {
        launch_error(format_args!("cannot reach the launcher at PMI_PORT={address:?}: {cause}"))
    })
}

/// Splits a value into hexadecimal pieces, because PMI-1 limits the length of a value and forbids spaces and `=`.
fn encode(value: &[u8], piece_bytes: usize) -> impl Iterator<Item = String> {
    let count = value.len().div_ceil(piece_bytes).max(1);
    (0..count).map(move |index| {
        let mut piece = String::new();
        for byte in value[index * piece_bytes..].iter().take(piece_bytes) {
            let _ = write!(piece, "{byte:02x}");
        }
        piece.push(if index + 1 == count { COMPLETE } else { CONTINUED });
        piece
    })
}

/// Appends a piece to `value`, and says whether it was the last.
fn decode(piece: &str, value: &mut Vec<u8>) -> Option<bool> {
    let digits = piece.strip_suffix([COMPLETE, CONTINUED])?;
    for at in (0..digits.len()).step_by(2) {
        value.push(u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()?);
    }
    Some(piece.ends_with(COMPLETE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_any_length_survive_being_split() {
        for length in 0..40 {
            let value: Vec<u8> = (0..length).map(|index: u8| index.wrapping_mul(37)).collect();
            let mut decoded = Vec::new();
            let lasts: Vec<bool> =
                encode(&value, 8).map(|piece| decode(&piece, &mut decoded).unwrap()).collect();
            assert_eq!(decoded, value);
            assert_eq!(lasts.iter().position(|&last| last), Some(lasts.len() - 1));
        }
    }

    #[test]
    fn a_damaged_piece_is_refused() {
        for piece in ["", "ab", "abc.", "zz.", "é."] {
            assert_eq!(decode(piece, &mut Vec::new()), None, "{piece}");
        }
    }
}
