//! The server's side of the PMI-1 wire protocol, without I/O.

use std::collections::HashMap;

const STORE_NAME: &str = "tally";

/// What the launcher must do about a request.
#[derive(Debug, PartialEq)]
pub enum Response {
    Reply(String),
    ReplyToAll(String),
    /// The PE waits in the barrier.
    Wait,
    Abort(i32),
    Unknown,
}

pub struct Server {
    store: HashMap<String, String>,
    /// For each PE, whether it waits in the barrier.
    is_waiting: Vec<bool>,
    in_barrier: usize,
}

impl Server {
    pub fn new(n_pes: usize) -> Self {
        let mapping = ("PMI_process_mapping".to_owned(), format!("(vector,(0,1,{n_pes}))"));
        Self { store: HashMap::from([mapping]), is_waiting: vec![false; n_pes], in_barrier: 0 }
    }

    pub fn has_waiters(&self) -> bool {
        self.in_barrier > 0
    }

    pub fn handle(&mut self, pe: usize, request: &str) -> Response {
        let field = |name: &str| request.split_whitespace().find_map(|word| word.strip_prefix(name));
        let reply = match (field("cmd="), field("key="), field("value=")) {
            (Some("abort"), ..) => {
                return Response::Abort(field("exitcode=").and_then(|code| code.parse().ok()).unwrap_or(1));
            }
            _ if self.is_waiting[pe] => return Response::Unknown,
            (Some("barrier_in"), ..) => return self.enter_barrier(pe),
            (Some("init"), ..) => {
                let code = if field("pmi_version=") == Some("1") { 0 } else { -1 };
                format!("response_to_init pmi_version=1 pmi_subversion=1 rc={code}")
            }
            (Some("finalize"), ..) => "finalize_ack".to_owned(),
            (Some("get_maxes"), ..) => "maxes kvsname_max=256 keylen_max=64 vallen_max=1024".to_owned(),
            (Some("get_appnum"), ..) => "appnum appnum=0".to_owned(),
            (Some("get_my_kvsname"), ..) => format!("my_kvsname kvsname={STORE_NAME}"),
            (Some("get_universe_size"), ..) => format!("universe_size size={}", self.is_waiting.len()),
            (Some("put"), Some(key), Some(value)) => {
                self.store.insert(key.to_owned(), value.to_owned());
                "put_result rc=0 msg=success".to_owned()
            }
            (Some("get"), Some(key), _) => match self.store.get(key) {
                Some(value) => format!("get_result rc=0 msg=success value={value}"),
                None => format!("get_result rc=-1 msg=key_{key}_not_found value=unknown"),
            },
            _ => return Response::Unknown,
        };
        Response::Reply(format!("cmd={reply}\n"))
    }

    fn enter_barrier(&mut self, pe: usize) -> Response {
        self.is_waiting[pe] = true;
        self.in_barrier += 1;
        if self.in_barrier < self.is_waiting.len() {
            return Response::Wait;
        }
        self.in_barrier = 0;
        self.is_waiting.fill(false);
        Response::ReplyToAll("cmd=barrier_out\n".to_owned())
    }
}
