//! Replays a triggered operation when it fires.

use super::access::{Access, Agent};
use super::clock::Actor;
use super::replay::Analysis;
use super::triggers::Armed;
use super::waits;
use crate::races::record::{Argument, Operation};

impl Analysis {
    /// A triggered operation is ordered after its arming, and after what made it due. With `hides_stores`, that may have
    /// been a store which the log lacks.
    pub(super) fn fire(
        &mut self,
        Actor { pe, strand: finder }: Actor,
        mut armed: Armed,
        operation: Operation,
        hides_stores: bool,
    ) {
        let (arming, context) = (armed.arming, self.contexts.index(pe, operation.context));
        if let Some(word) = arming.word() {
            self.shadow.visit(word, 8, false, |line, bytes, _| {
                armed.has_only_signals &= !waits::has_other_updates(line, bytes)
            });
        }
        let strand = self.triggers.chain_for(context, &armed).unwrap_or_else(|| self.add_strand());
        self.strands[strand].acquire_stamp(&armed.stamp);
        if hides_stores && arming.word().is_some() && !armed.has_only_signals {
            let stamp = self.strands[finder].publish();
            self.strands[strand].acquire_stamp(&stamp);
        }
        self.see(Actor { pe, strand }, arming.awaited);
        // A fence between two armings applies if the first is due whenever the second is.
        for earlier in
            self.triggers.due((pe, context), self.strands[strand].stamp(), Some(armed.fences), &self.counters)
        {
            self.contexts.fenced(context, earlier.own).inspect(|&fenced| self.strands[strand].learn(fenced));
        }
        let operation = Operation { site: arming.site, counter: arming.counter, ..operation };
        self.report_frees(Actor { pe, strand }, &armed, &operation);
        self.issue(Actor { pe, strand }, &operation);
        self.triggers.add_fired(context, strand, &armed, self.strands[strand].publish());
        self.strands[strand].tick();
    }

    /// Reports the buffers of a triggered operation that were freed before it fired.
    fn report_frees(&mut self, actor: Actor, armed: &Armed, operation: &Operation) {
        for (freed, freeing) in self.triggers.freed_since(armed) {
            let is_freed = |argument: &Argument| freed.holds(argument.extent.start);
            for Argument { extent, kind, .. } in
                [operation.local, operation.remote].into_iter().flatten().filter(is_freed)
            {
                let access = Access::immediate(
                    actor.pe,
                    operation.site,
                    kind,
                    Agent::Local,
                    self.strands[actor.strand].now(),
                );
                self.reporter.report(extent.start, &access, freeing, &armed.stamp);
            }
        }
    }
}
