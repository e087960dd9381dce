//! The headers that NVRTC is given in place of those that it lacks.

use std::path::PathBuf;

use polykern_core::{Header, Unit};
use polykern_kernels_cuda::{BUILT_IN_HEADERS, NVCC_HEADER, STANDARD_HEADERS, host_headers};

/// The unit's headers, and the stand-ins whose names those leave free.
pub(crate) fn headers<'a>(unit: &'a Unit, toolkit: &[PathBuf]) -> Vec<(&'a str, &'a str)> {
    let standard =
        STANDARD_HEADERS.iter().flat_map(|(names, text)| names.iter().map(|&name| (name, *text)));
    let in_toolkit = |name| toolkit.iter().any(|folder| folder.join(name).is_file());
    let built_in = BUILT_IN_HEADERS.iter().filter(|&name| !in_toolkit(name));
    let stand_ins = standard
        .chain(built_in.map(|&name| (name, "")))
        .filter(|(name, _)| unit.headers.iter().all(|header| header.name != *name));
    unit.headers.iter().map(|header| (&*header.name, &*header.text)).chain(stand_ins).collect()
}

/// The unit with what nvcc includes unasked, and with the host's headers reduced to some names.
pub(crate) fn as_for_nvcc(mut unit: Unit) -> Unit {
    unit.options.push("--pre-include=pk_nvcc.h".into());
    for (name, text) in host_headers().chain([("pk_nvcc.h", NVCC_HEADER.into())]) {
        if unit.headers.iter().all(|header| header.name != name) {
            unit.headers.push(Header { name: name.into(), text });
        }
    }
    unit
}
