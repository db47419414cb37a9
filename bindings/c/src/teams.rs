//! Teams.

use std::sync::Arc;

use tally::raw::error::Routine;
use tally::raw::log;
use tally::raw::team::{self, Team};

use crate::arguments::{input, output};
use crate::constants::SHMEM_TEAM_NUM_CONTEXTS;
use crate::handles::TeamHandle;

/// `shmem_team_config_t`.
#[repr(C)]
pub struct TeamConfig {
    num_contexts: i32,
}

pub unsafe fn my_pe(routine: Routine, team: TeamHandle) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { team.try_get(routine) }.map_or(-1, |team| team.my_pe() as i32)
}

pub unsafe fn n_pes(routine: Routine, team: TeamHandle) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { team.try_get(routine) }.map_or(-1, |team| team.n_pes() as i32)
}

pub unsafe fn config(routine: Routine, team: TeamHandle, mask: i64, config: *mut TeamConfig) -> i32 {
    // SAFETY: the caller's promise.
    let Some(team) = (unsafe { team.try_get(routine) }) else { return 1 };
    if mask & SHMEM_TEAM_NUM_CONTEXTS != 0 {
        // SAFETY: the caller's promise.
        unsafe { output(routine, "config", config) }.num_contexts = team.num_contexts();
    }
    0
}

pub unsafe fn translate_pe(routine: Routine, from: TeamHandle, pe: i32, to: TeamHandle) -> i32 {
    // SAFETY: the caller's promise.
    let teams = unsafe { from.try_get(routine).zip(to.try_get(routine)) };
    teams.and_then(|(from, to)| from.translate(pe, to)).map_or(-1, |pe| pe as i32)
}

unsafe fn configured(routine: Routine, team: &Arc<Team>, config: *const TeamConfig, mask: i64) -> TeamHandle {
    if mask & SHMEM_TEAM_NUM_CONTEXTS != 0 {
        // SAFETY: the caller's promise.
        team.set_num_contexts(unsafe { input(routine, "config", config, 1) }[0].num_contexts);
    }
    TeamHandle::new(team)
}

/// The return code of a split. Programs probe with splits that fail, so the cause is only a debug line.
fn code(routine: Routine, result: tally::Result<()>) -> i32 {
    result.inspect_err(|error| log::debug(format_args!("{routine}: {error}"))).is_err().into()
}

pub unsafe fn split_strided(
    routine: Routine,
    parent: TeamHandle,
    start: i32,
    stride: i32,
    size: i32,
    config: *const TeamConfig,
    mask: i64,
    new_team: *mut TeamHandle,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        let new_team = output(routine, "new_team", new_team);
        *new_team = TeamHandle::INVALID;
        let Some(parent) = parent.try_get(routine) else { return 1 };
        let split = parent.split_strided(routine, start, stride, size).map(|team| {
            *new_team = team.map_or(TeamHandle::INVALID, |team| configured(routine, &team, config, mask));
        });
        code(routine, split)
    }
}

pub unsafe fn split_2d(
    routine: Routine,
    parent: TeamHandle,
    x_range: i32,
    x_config: *const TeamConfig,
    x_mask: i64,
    x_team: *mut TeamHandle,
    y_config: *const TeamConfig,
    y_mask: i64,
    y_team: *mut TeamHandle,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        *output(routine, "xaxis_team", x_team) = TeamHandle::INVALID;
        *output(routine, "yaxis_team", y_team) = TeamHandle::INVALID;
        let Some(parent) = parent.try_get(routine) else { return 1 };
        let split = parent.split_2d(routine, x_range).map(|(row, column)| {
            *x_team = configured(routine, &row, x_config, x_mask);
            *y_team = configured(routine, &column, y_config, y_mask);
        });
        code(routine, split)
    }
}

pub unsafe fn destroy(routine: Routine, team: TeamHandle) {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(team) = team.try_get(routine) {
            team::destroy(routine, team);
        }
    }
}
