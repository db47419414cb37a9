//! The choice that a job would make on this host, for `oshinfo`.

use super::ofi::ProviderDefaults;
use super::survey::Survey;
use super::{Rank, rails, try_registering};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::settings::Settings;
use crate::memory::Buffer;

const PES: usize = 2;

/// What `oshinfo` shows.
pub struct Preview {
    /// A line for each fabric and device, each after a line break.
    pub table: String,
    /// The fabric and the devices that start here, and whether they reach other hosts.
    pub chosen: Option<(String, Vec<String>, bool)>,
}

/// Makes the choice of a PE that has this host to itself, in a job on hosts like it.
pub fn preview(settings: &Settings) -> Result<Preview> {
    let _defaults = ProviderDefaults::set(PES, u64::from(std::process::id()));
    let on = |one_host: bool| -> Result<Preview> {
        let mut survey = Survey::between_nodes(settings, one_host, true)?;
        let chosen = survey.usable_fabrics().into_iter().find_map(|fabric| {
            let devices = devices_that_open(&mut survey, &fabric)?;
            Some((fabric, devices, !one_host))
        });
        Ok(Preview { table: survey.to_string(), chosen })
    };
    on(false).and_then(|preview| if preview.chosen.is_some() { Ok(preview) } else { on(true) })
}

/// Says why the adapters that [`preview`] would choose cannot reach this range of the current device, if that is so.
///
/// # Safety
/// The range is mapped.
pub(crate) unsafe fn preview_device(settings: &Settings, memory: Buffer, bytes: usize) -> Result<()> {
    let absent = || Error::new(ErrorKind::Fabric, "no fabric starts");
    let (fabric, devices, reaches_hosts) = preview(settings)?.chosen.ok_or_else(absent)?;
    let token = u64::from(std::process::id());
    let _defaults = ProviderDefaults::set(PES, token);
    let mut survey = Survey::between_nodes(settings, !reaches_hosts, true)?;
    devices.iter().try_for_each(|device| {
        let opened = survey.open(&fabric, device, 1).ok_or_else(absent)?;
        let addresses = [opened.address()];
        let mut endpoint = opened.connect(0, &addresses, token)?;
        // SAFETY: the caller's promise, and no other PE knows of the endpoint.
        unsafe { try_registering(&mut *endpoint, memory, bytes) }
    })
}

/// A device that fails to open is refused, so each turn of the loop has fewer.
fn devices_that_open(survey: &mut Survey, fabric: &str) -> Option<Vec<String>> {
    loop {
        let most = survey.most_rails(fabric);
        let taken = rails::alone(&survey.devices(fabric, false), most, survey.rank(fabric) == Rank::Sockets);
        if taken.iter().filter(|device| survey.open(fabric, device, PES).is_none()).count() == 0 {
            return Some(taken).filter(|taken| !taken.is_empty());
        }
    }
}
