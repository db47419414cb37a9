//! Splitting a team into new ones.

use std::sync::Arc;

use super::Team;
use super::registry::registry;
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::collective::messenger::run;
use crate::collective::pool::{Bid, Lease};
use crate::collective::scratch::TEAM_WORKSPACES;
use crate::collective::{ActiveCollective, CallSummary};
use crate::context::Members;

impl Team {
    /// The team of members `start + i * stride`, for `i` below `size`; `None` on the others.
    /// Collective, and fails on all members or on none.
    pub fn split_strided(
        &self,
        routine: Routine,
        start: i32,
        stride: i32,
        size: i32,
    ) -> Result<Option<Arc<Team>>> {
        let call = || {
            CallSummary::new([
                ("start", start as usize),
                ("stride", stride as usize),
                ("size", size as usize),
            ])
        };
        let active = ActiveCollective::begin(routine, self, call);
        let member = |index: i32| i64::from(start) + i64::from(index) * i64::from(stride);
        let exists = |index: i32| (0..self.n_pes() as i64).contains(&member(index));
        if size < 1 || (stride == 0 && size > 1) || !exists(0) || !exists(size - 1) {
            let message = format!(
                "start {start}, stride {stride} and size {size} do not name different members of a team of {}",
                self.n_pes()
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let chosen = (0..size).map(|index| member(index) as usize);
        let is_chosen = chosen.clone().any(|member| member == self.my_pe());
        let workspace = self.negotiate_workspace(&active, is_chosen)?;
        Ok(is_chosen.then(|| self.child(routine, chosen, workspace)))
    }

    /// This member's row and column when the members are laid out in rows of `xrange`.
    /// Collective, and fails on all members or on none.
    pub fn split_2d(&self, routine: Routine, xrange: i32) -> Result<(Arc<Team>, Arc<Team>)> {
        let active =
            ActiveCollective::begin(routine, self, || CallSummary::new([("xrange", xrange as usize)]));
        if xrange < 1 {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                format_args!("xrange is {xrange}; it must be at least 1"),
            ));
        }
        // Rows have no member in common, so one workspace serves them all; likewise columns.
        let row_workspace = self.negotiate_workspace(&active, true)?;
        let column_workspace = self
            .negotiate_workspace(&active, true)
            .inspect_err(|_| self.resources.workspaces.release(row_workspace))?;
        let (size, width) = (self.n_pes(), xrange as usize);
        let (x, row_start) = (self.my_pe() % width, self.my_pe() / width * width);
        Ok((
            self.child(routine, row_start..size.min(row_start + width), row_workspace),
            self.child(routine, (x..size).step_by(width), column_workspace),
        ))
    }

    fn negotiate_workspace(&self, active: &ActiveCollective, wants: bool) -> Result<Lease> {
        // SAFETY: the reduction is of this type, for which any bytes are valid.
        let merge = async |bid: Bid| unsafe { active.reduce_value(bid, Bid::MERGE) };
        run(self.resources.workspaces.negotiate(TEAM_WORKSPACES, wants, merge)).ok_or_else(|| {
            let message = format!(
                "a PE can be in at most {} teams at once; destroy those that are not needed",
                TEAM_WORKSPACES.len()
            );
            Error::new(ErrorKind::Resource, message)
        })
    }

    fn child(&self, routine: Routine, members: impl Iterator<Item = usize>, workspace: Lease) -> Arc<Team> {
        let members = Members::listed(members.map(|member| self.members().world_pe(member) as u32).collect());
        let mut team = Team::new(routine, self.job, &self.resources, members, workspace);
        team.is_in_shared_domain = self.is_in_shared_domain;
        let team = Arc::new(team);
        registry(routine).splits.lock().push(team.clone());
        team
    }
}
