//! Tells the user of each race once: where it is, which two lines make it, and what would order them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{Access, Agent};
use super::clock::Stamp;
use crate::base::language::Language;
use crate::base::log;
use crate::memory::{Segment, name_global, name_in_heap};
use crate::races::record::{AtomicType, Kind, Place, SiteId, Space};

struct Site {
    routine: String,
    line: String,
}

#[derive(Default)]
pub(super) struct Reporter {
    /// By PE.
    sites: FxHashMap<u32, Vec<Site>>,
    /// The size of each heap block of PE 0, and its site there.
    blocks: BTreeMap<(Space, usize), (usize, SiteId)>,
    /// `TALLY_RACES_IGNORE`.
    ignored: Vec<String>,
    /// The pairs of sites, each with its PE, that need no further look.
    known: FxHashSet<[(u32, SiteId); 2]>,
    reported: FxHashSet<[String; 2]>,
    /// Names of places in the globals, which take a while to find.
    names: FxHashMap<usize, String>,
}

impl Reporter {
    pub fn new(ignored: &str) -> Self {
        let patterns = ignored.split(',').map(str::trim).filter(|pattern| !pattern.is_empty());
        Self { ignored: patterns.map(str::to_owned).collect(), ..Self::default() }
    }

    pub fn define_site(&mut self, pe: u32, routine: &str, line: &str) {
        self.sites.entry(pe).or_default().push(Site { routine: routine.to_owned(), line: line.to_owned() });
    }

    /// `None` frees the block.
    pub fn set_block(&mut self, start: Place, block: Option<(usize, SiteId)>) {
        match block {
            _ if start.pe != 0 => None,
            Some(block) => self.blocks.insert((start.space, start.offset), block),
            None => self.blocks.remove(&(start.space, start.offset)),
        };
    }

    pub fn races(&self) -> usize {
        self.reported.len()
    }

    fn site(&self, pe: u32, site: SiteId) -> &Site {
        &self.sites[&pe][site as usize]
    }

    /// Whether a pattern is this `file:line`, or its file, with or without directories.
    fn ignores_line(&self, line: &str) -> bool {
        let file = line.rsplit_once(':').map_or(line, |(file, _)| file);
        let ends_with = |text: &str, pattern: &str| {
            text.strip_suffix(pattern).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        self.ignored.iter().any(|pattern| ends_with(line, pattern) || ends_with(file, pattern))
    }

    /// `later` was issued with this stamp.
    pub fn report(&mut self, place: Place, earlier: &Access, later: &Access, stamp: &Stamp) {
        let pair = [earlier, later].map(|access| (access.pe, access.site));
        if self.known.contains(&pair) {
            return;
        }
        // The same lines may race on other memory too, so a pair does not become known by its memory being ignored.
        let (name, allocation) = self.name(place);
        let is_named = |pattern: &String| {
            name.strip_suffix('`').and_then(|rest| rest.rsplit('`').next()) == Some(pattern)
        };
        if self.ignored.iter().any(is_named)
            || allocation.as_ref().is_some_and(|line| self.ignores_line(line))
        {
            return;
        }
        self.known.insert(pair);
        let mut lines = pair.map(|(pe, site)| self.site(pe, site).line.clone());
        lines.sort();
        if lines.iter().any(|line| self.ignores_line(line)) || !self.reported.insert(lines) {
            return;
        }
        let allocation = allocation.map_or_else(String::new, |line| {
            format!(
                ", {} at {line}",
                if place.space == Space::Registered { "registered" } else { "allocated" }
            )
        });
        let [first, second] = [earlier, later].map(|access| self.describe(access));
        let routines = pair.map(|(pe, site)| &self.site(pe, site).routine);
        let remedy = remedy(
            earlier,
            later,
            stamp,
            routines.map(|routine| routine.ends_with("triggered")),
            routines[1].ends_with("free"),
        );
        log::report_of(
            place.pe as usize,
            format_args!("race on {name}{allocation}\n  {first}\n  {second}\n  {remedy}"),
        );
    }

    /// Names the memory and, for a heap block, gives the line that allocated it.
    fn name(&mut self, Place { space, offset, .. }: Place) -> (String, Option<String>) {
        let segment = match space {
            Space::Private => return (format!("the private buffer at {offset:#x}"), None),
            Space::Globals => {
                return (self.names.entry(offset).or_insert_with(|| name_global(offset)).clone(), None);
            }
            Space::Heap => Segment::Heap,
            Space::Device => Segment::Device,
            Space::Registered => Segment::Registered,
        };
        let block = self.blocks.range((space, 0)..=(space, offset)).next_back();
        let block = block
            .map(|(&(_, start), &(bytes, site))| (start, bytes, site))
            .filter(|(start, bytes, _)| offset < start + bytes);
        let name = name_in_heap(segment, offset, block.map(|(start, bytes, _)| (start, bytes)));
        (name, block.map(|(.., site)| self.site(0, site).line.clone()))
    }

    fn describe(&self, access: &Access) -> String {
        let Site { routine, line } = self.site(access.pe, access.site);
        let of_type = |AtomicType { width, is_float, .. }| {
            format!("a {}-bit {}", 8 * width, if is_float { "float" } else { "integer" })
        };
        let deed = match access.kind {
            Kind::Read if routine.is_empty() => "reads it with a load".to_owned(),
            Kind::Write if routine.is_empty() => "writes it with a store".to_owned(),
            Kind::Write if access.agent == Agent::Program => "frees it".to_owned(),
            Kind::AtomicUpdate(_) if routine.is_empty() => {
                "updates it with an atomic of the language".to_owned()
            }
            Kind::Read => format!("reads it in {routine}"),
            Kind::Write => format!("writes it in {routine}"),
            Kind::AtomicRead(its_type) => format!("reads it as {} in {routine}", of_type(its_type)),
            Kind::AtomicUpdate(its_type) => format!("updates it as {} in {routine}", of_type(its_type)),
        };
        format!("PE {} {deed} at {line}", access.pe)
    }
}

/// Says what is missing between two accesses. `are_triggered` says which belong to a triggered operation, and `is_free`
/// that the later one frees the memory.
fn remedy(
    earlier: &Access,
    later: &Access,
    stamp: &Stamp,
    are_triggered: [bool; 2],
    is_free: bool,
) -> String {
    let is_triggered = are_triggered.contains(&true);
    let [quiet, fence, barrier, wait] = match Language::current() {
        Language::C => ["shmem_quiet", "shmem_fence", "shmem_barrier_all", "shmem_wait_until"],
        Language::Rust | Language::Python => ["quiet", "fence", "barrier", "wait_until"],
    };
    let pe = earlier.pe;
    let on_context = "on the same context";
    let domain = |access: &Access| access.atomic_type().map(|its_type| its_type.is_in_shared_domain);
    if [earlier, later].iter().any(|access| access.agent == Agent::Program && access.is_atomic()) {
        format!(
            "The language's atomics exclude only each other. Use Tally's, also on the word's own PE, or separate the two \
             with {barrier}."
        )
    } else if domain(earlier).zip(domain(later)).is_some_and(|(first, second)| first != second) {
        "The standard makes atomics exclusive only within one atomicity domain. Use contexts whose teams all descend \
         from SHMEM_TEAM_WORLD, or all from SHMEM_TEAM_SHARED."
            .to_owned()
    } else if earlier.is_atomic() && later.is_atomic() {
        format!(
            "Atomics exclude each other only if they have the same type. Use one type, or separate them with {barrier}."
        )
    } else if is_triggered && is_free {
        "Cancel the operation, or wait until it has been triggered and is complete, before freeing its memory.".to_owned()
    } else if are_triggered == [true; 2] && earlier.can_be_fenced_from(later) {
        format!(
            "The two may arrive in either order. Call {fence} between arming them, and let the first fall due first. If they \
             wait on different signal words, wait for the first word before the second operation can be due."
        )
    } else if !stamp.knows(earlier.issued) && is_triggered {
        format!(
            "A triggered operation begins when its counter reaches the threshold. Put the other access before that, or \
             after a wait for that count and then {quiet} {on_context}."
        )
    } else if !stamp.knows(earlier.issued) {
        let atomics = match earlier.is_atomic() || later.is_atomic() {
            true => format!("An atomic excludes only other atomics. Use one, or {wait}, for both. "),
            false => String::new(),
        };
        match later.pe == pe {
            true => format!(
                "{atomics}Nothing orders the two threads: complete the operation with {quiet}, and then synchronise them."
            ),
            false => format!(
                "{atomics}Nothing orders the two: separate them with {barrier}, a lock, or a signal and {wait}."
            ),
        }
    } else if earlier.agent == Agent::Collective {
        "The collective may still be running. Wait for its counter first.".to_owned()
    } else if earlier.can_be_fenced_from(later) {
        format!("The two may arrive in either order. Call {fence} between them.")
    } else if earlier.is_fenced_for(stamp) {
        format!(
            "{fence} only orders puts and atomics to one PE, and completes nothing. PE {pe} needs {quiet} {on_context} there."
        )
    } else if earlier.end.is_some() {
        format!(
            "The first may not be complete. PE {pe} must wait for its counter to include it, or call {quiet} {on_context}."
        )
    } else if later.pe == pe {
        format!("The first may not be complete. Call {quiet} {on_context} between them.")
    } else {
        format!(
            "The first may not be complete. PE {pe} must call {quiet} {on_context} before it synchronises; \
             before a flag to the same PE, {fence} is enough."
        )
    }
}
