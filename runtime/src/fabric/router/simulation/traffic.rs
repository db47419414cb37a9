//! Seeded all-to-all traffic through routers, with PEs that stop, die and leave.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

use super::super::endpoint::Router;
use super::super::link::{Window, cost};
use super::super::plan::{Budget, Plan, Scarcity};
use super::super::wire::{Header, Kind};
use super::network::{HostileEndpoint, Network};
use crate::bootstrap::Layout;
use crate::fabric::{Address, Endpoint, Event, Posted, Transfer};

const TOKEN: u64 = 0x70CE_2000;
const SEEDS: u64 = if cfg!(miri) { 2 } else { 40 };

/// A packet's source, its target and its number.
type Name = (usize, usize, usize);

fn packet((from, to, number): Name, largest: usize) -> Vec<u8> {
    let mut bytes =
        vec![number as u8; if number % 3 == 0 { largest } else { 3 + number * 37 % (largest - 3) }];
    bytes[..2].copy_from_slice(&[from as u8, to as u8]);
    bytes
}

struct Job {
    random: fastrand::Rng,
    network: Arc<Mutex<Network>>,
    plan: Plan,
    routers: Vec<Router>,
    /// By source, the packets that its router has yet to accept.
    unsent: Vec<Vec<Name>>,
    in_flight: BTreeSet<Name>,
    /// By the PE that was told and the PE that it cannot reach.
    failures: BTreeMap<(usize, usize), String>,
    stopped: BTreeSet<usize>,
}

impl Job {
    /// Nodes of unequal sizes, whose PEs are numbered in any order.
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let plan = loop {
            let n_nodes = random.u32(3..12);
            let labels: Vec<u32> = (0..random.usize(6..14)).map(|_| random.u32(..n_nodes)).collect();
            let budget = Budget { connections: random.usize(1..9), scarcity: Scarcity::Setting };
            if let Some(plan) = Plan::choose(&Layout::from_nodes(&labels), budget) {
                break plan;
            }
        };
        let n_pes = plan.grid.n_pes();
        let network = Arc::new(Mutex::new(Network::new(n_pes, random.fork())));
        let window = Window::of(random.usize(500..4000), network.lock().limits.packet);
        let router = |pe| {
            let mut router =
                Router::new(Box::new(HostileEndpoint { pe, network: network.clone() }), &plan, pe, TOKEN);
            router.switch.window = window;
            router
        };
        let (routers, unsent) = ((0..n_pes).map(router).collect(), vec![Vec::new(); n_pes]);
        let (in_flight, failures, stopped) = Default::default();
        Self { random, network, plan, routers, unsent, in_flight, failures, stopped }
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let n_pes = self.routers.len();
        (0..n_pes).flat_map(move |from| (0..n_pes).map(move |to| (from, to)))
    }

    fn plan_traffic(&mut self, count: impl Fn(usize, usize) -> usize) {
        for (from, to) in self.pairs() {
            self.unsent[from].extend((0..count(from, to)).map(|number| (from, to, number)));
        }
        self.unsent.iter_mut().for_each(|packets| self.random.shuffle(packets));
    }

    /// Two PEs and the relay between them.
    fn relayed_pair(&mut self) -> (usize, usize, usize) {
        let relayed = |(one, other)| Some((one, self.plan.grid.relay(one, other)?, other));
        let all: Vec<_> = self.pairs().filter_map(relayed).collect();
        self.random.choice(all).expect("a routed job has relays")
    }

    /// Sends what a PE can. It is polled only if it would be awake, so a missing wake-up leaves packets behind.
    fn step(&mut self, pe: usize) -> bool {
        let (router, before) = (&mut self.routers[pe], self.unsent[pe].len());
        let (window, mut refused) = (router.switch.window, BTreeSet::new());
        self.unsent[pe].retain(|&name| {
            if refused.contains(&name.1) {
                return true;
            }
            match router.send(Address::new(name.1, 0), &packet(name, window.packet)) {
                Posted::Yes => _ = self.in_flight.insert(name),
                Posted::Failed(cause) => _ = self.failures.insert((pe, name.1), cause.to_string()),
                Posted::Busy | Posted::Declined => return refused.insert(name.1),
            }
            false
        });
        let has_arrivals = {
            let port = &self.network.lock().ports[pe];
            !port.inbox.is_empty() || !port.broken.is_empty()
        };
        if has_arrivals || router.is_sending() {
            self.poll(pe);
        }
        has_arrivals || self.unsent[pe].len() < before
    }

    fn poll(&mut self, pe: usize) {
        let router = &mut self.routers[pe];
        let window = router.switch.window;
        router.poll(&mut |event| match event {
            Event::Packet([]) => {}
            Event::Packet(bytes) => {
                let name = (bytes[0].into(), pe, bytes[2].into());
                assert_eq!(bytes, packet(name, window.packet));
                assert!(self.in_flight.remove(&name), "{name:?} came twice");
            }
            Event::Failed { address: Some(address), cause, .. } => {
                self.failures.insert((pe, address.pe()), cause.to_string());
            }
            other => panic!("{other:?}"),
        });
        let links = &router.switch.links;
        let queued: usize =
            links.iter().flat_map(|link| &link.queue).map(|waiting| cost(&waiting.packet)).sum();
        assert_eq!(queued, links.iter().map(|link| link.held).sum::<usize>());
        assert!(links.iter().all(|link| link.held.max(link.delivering).max(link.relaying) <= window.bytes));
    }

    /// Steps some of the running PEs. Returns whether any did something.
    fn round(&mut self) -> bool {
        let running = |pe: &usize| !self.stopped.contains(pe) && self.random.bool();
        let chosen: Vec<usize> = (0..self.routers.len()).filter(running).collect();
        chosen.into_iter().fold(false, |is_active, pe| self.step(pe) | is_active)
    }

    /// Runs until nothing has happened for so long that chance is not the reason.
    fn settle(&mut self) {
        let mut idle_rounds = 0;
        while idle_rounds < 80 {
            idle_rounds = if self.round() { 0 } else { idle_rounds + 1 };
        }
    }

    fn undelivered(&self) -> BTreeSet<(usize, usize)> {
        self.in_flight.iter().chain(self.unsent.iter().flatten()).map(|&(from, to, _)| (from, to)).collect()
    }

    fn hops(&self, from: usize, to: usize) -> Vec<usize> {
        [from].into_iter().chain(self.plan.grid.relay(from, to)).chain([to]).collect()
    }
}

#[test]
fn every_packet_arrives_once_over_few_connections_and_in_bounded_memory() {
    for seed in 0..SEEDS {
        let mut job = Job::new(seed);
        job.plan_traffic(|_, to| if to == 0 { 30 } else { 4 });
        job.settle();
        assert!(job.undelivered().is_empty() && job.failures.is_empty(), "seed {seed}");
        assert!(!job.routers.iter().any(Router::is_sending), "seed {seed}");
        for (pe, port) in job.network.lock().ports.iter().enumerate() {
            let others = port.connections.iter().filter(|&&other| other != pe).count();
            assert!(others <= job.plan.grid.most_links(), "seed {seed}");
        }
    }
}

#[test]
fn a_stopped_target_holds_up_only_its_own_routes() {
    for seed in 0..SEEDS / 2 {
        let mut job = Job::new(seed);
        let (_, _, stopped) = job.relayed_pair();
        job.stopped.insert(stopped);
        job.plan_traffic(|_, to| if to == stopped { 40 } else { 0 });
        job.settle();
        job.plan_traffic(|_, to| if to == stopped { 0 } else { 4 });
        job.settle();
        assert!(
            job.undelivered().iter().all(|&(from, to)| job.hops(from, to).contains(&stopped)),
            "seed {seed}"
        );
        job.stopped.clear();
        job.settle();
        assert!(job.undelivered().is_empty(), "seed {seed}");
    }
}

#[test]
fn packets_go_round_a_relay_that_is_avoided_and_so_do_the_answers() {
    let mut detours = 0;
    for seed in 0..SEEDS {
        let mut job = Job::new(seed);
        let (from, stopped, to) = job.relayed_pair();
        if job.routers[from].relay_for(Address::new(to, 0)).is_none() {
            continue;
        }
        job.stopped.insert(stopped);
        job.routers[from].avoid_relay(stopped);
        for pair in [(from, to), (to, from)] {
            job.plan_traffic(|from, to| if (from, to) == pair { 40 } else { 0 });
            job.settle();
            assert!(job.undelivered().is_empty() && job.failures.is_empty(), "seed {seed}");
        }
        job.stopped.clear();
        job.settle();
        assert_eq!(job.routers[from].relay_for(Address::new(to, 0)), Some(stopped), "seed {seed}");
        detours += 1;
    }
    assert!(detours >= SEEDS / 4);
}

#[test]
fn a_broken_link_fails_exactly_the_routes_over_it() {
    let mut named_relays = 0;
    for seed in 0..SEEDS {
        let mut job = Job::new(seed);
        let (_, relay, end) = job.relayed_pair();
        job.plan_traffic(|_, _| 4);
        (0..job.random.usize(..12)).for_each(|_| _ = job.round());
        // Either one link breaks, or the relay dies with all of its links.
        let cut_off: Vec<usize> = if seed % 2 == 0 { vec![end] } else { (0..job.routers.len()).collect() };
        cut_off.iter().for_each(|&other| job.network.lock().cut(relay, other));
        job.settle();
        for pair in job.undelivered() {
            assert!(job.failures.contains_key(&pair), "seed {seed}: {pair:?} would hang");
        }
        let is_cut =
            |hop: &[usize]| cut_off.iter().any(|&other| hop == [relay, other] || hop == [other, relay]);
        for (&(from, to), cause) in &job.failures {
            assert!(job.hops(from, to).windows(2).any(is_cut), "seed {seed}: {from} to {to}: {cause}");
            assert!(cause.ends_with("the cable is cut") || cause.contains("has lost it"), "{cause}");
            if let Some(relay) = job.plan.grid.relay(from, to) {
                assert!(cause.starts_with(&format!("PE {relay}, which relays")), "{cause}");
                named_relays += 1;
            }
        }
    }
    assert!(named_relays >= SEEDS);
}

#[test]
fn no_relay_leaves_while_another_pe_needs_it() {
    for seed in 0..SEEDS / 2 {
        let mut job = Job::new(seed);
        let (late, _, target) = job.relayed_pair();
        job.plan_traffic(|from, to| if (from, to) == (late, target) { 60 } else { 0 });
        for round in 0.. {
            assert!(round < 20_000, "seed {seed}: the job never ends");
            let running: Vec<usize> = (0..job.routers.len()).filter(|pe| !job.stopped.contains(pe)).collect();
            let Some(pe) = job.random.choice(running) else { break };
            job.step(pe);
            if job.undelivered().iter().all(|&(from, _)| from != pe) {
                job.routers[pe].duty().finish();
                job.poll(pe);
            }
            if job.routers[pe].duty().is_over() {
                assert!(job.undelivered().is_empty(), "seed {seed}");
                job.stopped.insert(pe);
            }
        }
    }
}

#[test]
fn a_stranger_is_ignored_and_a_malformed_message_ends_only_its_link() {
    for case in 0..9 {
        let mut job = Job::new(case);
        let (from, relay, to) = job.relayed_pair();
        let window = job.routers[0].switch.window;
        let message = |token, from, kind, pe, delivered, body: &[u8]| {
            [bytemuck::bytes_of(&Header::new(token, from, kind, pe, delivered)), body].concat()
        };
        let relayed = |pe, bytes| message(TOKEN, from, Kind::Relay, pe, 0, &vec![0; bytes]);
        let (messages, is_stranger) = match case {
            0 => (vec![vec![], vec![7; 23], message(!TOKEN, from, Kind::Deliver, relay, 0, &[1; 9])], true),
            1 => (vec![message(TOKEN, 1 << 30, Kind::Deliver, relay, 0, &[1; 9])], true),
            2 => (vec![relayed(1 << 30, 8)], false),
            3 => (vec![relayed(relay, 8)], false),
            4 => (vec![relayed(to, window.packet + 1)], false),
            5 => (vec![relayed(to, 8); window.bytes / cost(&[0; 8]) + 1], false),
            6 => (vec![message(TOKEN, from, Kind::Credit, 0, 1, &[])], false),
            7 => (vec![message(TOKEN, from, Kind::Credit, 0, 0, &[0xFF; 8])], false),
            _ => (vec![message(TOKEN, from, Kind::Lost, 1 << 30, 0, &[])], false),
        };
        let switch = &mut job.routers[relay].switch;
        assert!(messages.iter().all(|message| switch.receive(message).is_none()), "case {case}");
        let failed: Vec<usize> =
            switch.links.iter().filter(|link| link.failure.is_some()).map(|link| link.pe).collect();
        assert_eq!(failed, if is_stranger { vec![] } else { vec![from] }, "case {case}");
    }
}

#[test]
fn bulk_transfers_keep_to_their_budget_on_every_rail() {
    let mut refusals = 0;
    for seed in 0..SEEDS {
        let mut job = Job::new(seed);
        let (router, grid) = (&mut job.routers[0], &job.plan.grid);
        let (rails, everyone) = (router.limits().rails, 0..grid.n_pes());
        let answers: Vec<bool> = everyone.clone().map(|pe| router.admits_rdma(Address::new(pe, 0))).collect();
        let connections = |pe: usize| rails - usize::from(grid.link(0, pe).is_some());
        let left =
            job.plan.bulk_connections - everyone.filter(|&pe| answers[pe]).map(connections).sum::<usize>();
        for (pe, &is_admitted) in answers.iter().enumerate() {
            let remote = crate::fabric::Remote { address: 0, key: 0 };
            let transfer = Transfer {
                pe,
                local: std::ptr::null_mut(),
                bytes: 0,
                remote,
                work_id: 0,
                immediate: None,
                is_followed: false,
            };
            // SAFETY: no bytes move.
            let posted = unsafe { [router.write(transfer), router.read(transfer)] };
            assert!(posted.iter().all(|posted| matches!(posted, Posted::Declined) != is_admitted));
            assert!(is_admitted || connections(pe) > left);
            refusals += u64::from(!is_admitted);
        }
    }
    assert!(refusals >= SEEDS);
}
