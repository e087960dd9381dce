//! Where drivers depart from the specification, or go beyond it. Nothing else asks which driver it has.

/// What sets one driver apart. The default is a driver that does just what OpenCL says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    /// Options for every build.
    pub(crate) build_options: &'static str,
    /// Options that turn Clang's carets off, and with them its count of errors on stderr. No driver
    /// documents them.
    pub(crate) quiet_options: &'static str,
    /// Text ahead of every source.
    pub(crate) preamble: &'static str,
    /// Its own cache does not notice a change to an included file.
    pub(crate) caches_without_headers: bool,
    /// Handing out a binary takes longer than a build does.
    pub(crate) has_dear_binaries: bool,
    /// It cannot give argument information for a program that has a kernel with no parameters.
    pub(crate) needs_parameters: bool,
    /// Macros put `_cl_` before the built-in functions, and so before a kernel or a parameter that
    /// is called `step` or `length`.
    pub(crate) renames_built_ins: bool,
    /// It tells a kernel's attributes from memory that it has freed.
    pub(crate) garbles_attributes: bool,
    /// It answers zero for the local memory of every kernel.
    pub(crate) hides_local_memory: bool,
    /// It allows each kernel groups of 256, though only registers limit them.
    pub(crate) understates_group_size: bool,
    /// The most groups along the second and third sides.
    pub(crate) max_groups_across: Option<usize>,
    /// The most work items along a side, where the device's `size_t` could count more.
    pub(crate) max_work_items: Option<usize>,
    /// Its fill counts in 32 bits: beyond that it hangs, or fills the wrong bytes.
    pub(crate) has_short_fills: bool,
    /// It fills on one core, a few bytes at a time.
    pub(crate) fills_slowly: bool,
    /// It lists images of one `half` channel, and reads every pixel of them as 234.
    pub(crate) misreads_half_images: bool,
    /// With several threads at work, it can end a wait before it has the timestamps.
    pub(crate) has_late_timestamps: bool,
    /// `clReleaseContext` can hang for good once several threads have used the context.
    pub(crate) keeps_contexts: bool,
    /// Launches need [`turns`](crate::turns).
    pub(crate) takes_turns: bool,
    /// It runs kernels inside the call that waits, and loses work when two such calls meet.
    pub(crate) is_single_threaded: bool,
    /// It reports each access outside an allocation.
    pub(crate) checks_bounds: bool,
    /// A sub-buffer is an address in its parent, so the two may be used at once.
    pub(crate) has_flat_memory: bool,
    /// Its sub-group functions are barriers of the whole group.
    pub(crate) emulates_sub_groups: bool,
    /// Its compiler takes inline PTX.
    pub(crate) takes_ptx: bool,
}

impl Quirks {
    /// `release` is the driver's version, such as `3.1+debian`.
    pub(crate) fn of(platform: &str, release: &str) -> Self {
        let major = release.split('.').next().and_then(|number| number.parse().ok());
        let major: u32 = major.unwrap_or(u32::MAX);
        match platform {
            "NVIDIA CUDA" => Self {
                // For the register counts.
                build_options: "-cl-nv-verbose",
                quiet_options: "--Xclang -fno-caret-diagnostics",
                caches_without_headers: true,
                needs_parameters: true,
                understates_group_size: true,
                max_groups_across: Some(65_535),
                has_short_fills: true,
                has_late_timestamps: true,
                keeps_contexts: true,
                takes_ptx: true,
                has_flat_memory: true,
                ..Self::default()
            },
            "Portable Computing Language" => Self {
                // It vets options as spaces part them, and Clang takes them as any white space does.
                quiet_options: "-DPK_POCL\t-fno-caret-diagnostics",
                // PoCL 3 calls a kernel that it has not inlined with a stack aligned to 16 bytes
                // only, which crashes on a struct argument that is aligned to more.
                preamble: "#define __kernel __kernel __attribute__((always_inline))\n\
                           #define kernel __kernel\n",
                has_dear_binaries: true,
                renames_built_ins: true,
                hides_local_memory: major > 3,
                fills_slowly: true,
                emulates_sub_groups: true,
                misreads_half_images: true,
                takes_turns: major < 6,
                has_flat_memory: true,
                ..Self::default()
            },
            "Oclgrind" => Self {
                // Its optimiser makes instructions that it cannot run, such as `llvm.abs`.
                build_options: "-cl-opt-disable",
                quiet_options: "-fno-caret-diagnostics",
                // Its compiler claims `half` arithmetic, which its device cannot run.
                // Nor can it run what inlining leaves of `restrict`, or of a struct that is returned.
                preamble: "#undef cl_khr_fp16\n#define PK_OCLGRIND 1\n#define always_inline unused\n",
                has_dear_binaries: true,
                garbles_attributes: true,
                is_single_threaded: true,
                checks_bounds: true,
                has_flat_memory: true,
                ..Self::default()
            },
            "AMD Accelerated Parallel Processing" => {
                Self { max_work_items: Some(u32::MAX as usize), ..Self::default() }
            }
            "Intel(R) OpenCL" => Self { has_flat_memory: true, ..Self::default() },
            _ => Self::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pocls_version_is_a_number() {
        let of = |release| Quirks::of("Portable Computing Language", release);
        let facts = ["1.8", "3.1+debian", "5.0", "6.0", "10.0"]
            .map(|release| (of(release).takes_turns, of(release).hides_local_memory));
        assert_eq!(
            facts,
            [(true, false), (true, false), (true, true), (false, true), (false, true)]
        );
    }
}
