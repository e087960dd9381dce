//! What a launch needs to know about a parameter.

use super::Key;
use crate::structs::Accepted;
use crate::{ArgInfo, KernelInfo};

/// A kernel's parameter, with what each launch would otherwise work out again.
pub(crate) struct Parameter {
    pub(crate) index: usize,
    pub(crate) writes: bool,
    /// `None` where the name is unknown, or shared as in a parameter pack.
    name_hash: Option<u64>,
    pub(crate) fast_key: Key,
    /// The structs that have no field which differs from its own.
    pub(crate) accepted: Accepted,
    pub(crate) info: ArgInfo,
}

impl Parameter {
    pub(crate) fn list(kernel: &KernelInfo) -> Box<[Self]> {
        let is_unique = |name: &&String| {
            kernel.args.iter().filter(|arg| arg.name.as_ref() == Some(name)).count() == 1
        };
        let parameter = |(index, info): (usize, &ArgInfo)| Self {
            index,
            writes: info.writes(),
            name_hash: info.name.as_ref().filter(is_unique).map(|name| ArgName::new(name).hash),
            fast_key: Key::expected_by(info).unwrap_or(Key::UNMATCHED),
            accepted: Accepted::default(),
            info: info.clone(),
        };
        kernel.args.iter().enumerate().map(parameter).collect()
    }

    #[inline]
    pub(crate) fn is_called(&self, name: ArgName<'_>) -> bool {
        self.name_hash == Some(name.hash)
    }

    pub(crate) fn label(&self) -> String {
        let name = self.info.name.as_ref().map(|name| format!(" `{name}`"));
        format!("argument {}{}", self.index + 1, name.unwrap_or_default())
    }
}

/// A parameter's name with its hash, which [`args!`] works out at compile time so that a launch
/// compares no strings.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct ArgName<'a> {
    pub(crate) text: &'a str,
    pub(crate) hash: u64,
}

impl<'a> ArgName<'a> {
    pub const fn new(text: &'a str) -> Self {
        // A parameter that is named like a keyword is written `r#in`.
        let text = if let [b'r', b'#', ..] = text.as_bytes() { text.split_at(2).1 } else { text };
        // FNV-1a, as no hasher of the standard library is `const`.
        let (mut hash, mut bytes) = (0xcbf2_9ce4_8422_2325_u64, text.as_bytes());
        while let [byte, rest @ ..] = bytes {
            hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
            bytes = rest;
        }
        Self { text, hash }
    }
}
