//! Sorts a project's kernels into translation units for one target.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::discriminant;
use std::sync::Arc;

use polykern_core::{Language, MathMode, Result, bail, error};
use polykern_source::{Route, Source, language_of};

use crate::attributes::macro_name;
use crate::target::Toolchain;
use crate::{BackendSpec, KernelSpec, Param, Project, Target, UnitPer, Value};

/// The most work items in a group on any device that is known.
const MAX_GROUP_SIZE: usize = 8192;

/// What to compile for one target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The translation units.
    pub units: Vec<PlannedUnit>,
    /// One item for each of the project's kernels: `None` if it has no source for the target.
    pub kernels: Vec<Option<PlannedKernel>>,
}

/// A source that holds one or more kernels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlannedUnit {
    /// What to compile.
    pub source: Source,
    /// The indices of its kernels in the project.
    pub kernels: Vec<usize>,
}

/// Where to find one kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlannedKernel {
    /// The index of its unit in the plan.
    pub unit: usize,
    /// Its name in that unit.
    pub entry: String,
    /// The group size that it must be launched with.
    pub group_size: Option<[usize; 3]>,
}

/// The parameters that some kernel sees, by name.
pub(crate) type Defines<'a> = BTreeMap<&'a str, &'a Value>;

/// What kernels must agree on to share a unit.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Options<'a> {
    pub(crate) language: Language,
    pub(crate) math: MathMode,
    defines: Defines<'a>,
    pub(crate) arguments: &'a [String],
}

/// One kernel, with everything decided for the target.
pub(crate) struct Member<'a> {
    spec: &'a KernelSpec,
    pub(crate) backend: &'a BackendSpec,
    pub(crate) options: Options<'a>,
    pub(crate) files: Vec<&'a str>,
    group_size: Option<[usize; 3]>,
    attributes: String,
}

impl Project {
    /// The value of each of the [`params`](Self::params) for `target`.
    pub fn values_for(&self, target: &Target) -> Vec<Value> {
        self.params.iter().map(|param| param.value_for(target).clone()).collect()
    }

    /// Decides what to compile for `target`, given a value for each of the [`params`](Self::params).
    #[doc(hidden)]
    pub fn plan(&self, target: &Target, values: &[Value]) -> Result<Plan> {
        let members = self.members(target, values)?;
        let mut uses = HashMap::<_, usize>::new();
        for member in members.iter().flatten() {
            *uses.entry(member.backend.function()).or_default() += 1;
        }

        let mut unit_of = HashMap::new();
        let mut groups = Vec::<Vec<usize>>::new();
        let mut kernels = Vec::new();
        for (index, member) in members.iter().enumerate() {
            kernels.push(member.as_ref().map(|member| {
                // One unit can define a function only once, and with only one set of attributes.
                let is_reused = uses[member.backend.function()] > 1;
                let key = (
                    &member.options,
                    (self.unit_per == UnitPer::Kernel).then_some(index),
                    (self.unit_per == UnitPer::File || is_reused).then_some(&member.files),
                    is_reused.then_some(&member.attributes),
                );
                let unit = *unit_of.entry(key).or_insert(groups.len());
                groups.resize_with(groups.len().max(unit + 1), Vec::new);
                groups[unit].push(index);
                let entry = member.backend.entry.clone();
                PlannedKernel { unit, entry, group_size: member.group_size }
            }));
        }
        let unit = |kernels: Vec<usize>| {
            let group: Vec<_> = kernels.iter().filter_map(|&i| members[i].as_ref()).collect();
            PlannedUnit { source: self.source(&group), kernels }
        };
        Ok(Plan { units: groups.into_iter().map(unit).collect(), kernels })
    }

    pub(crate) fn members<'a>(
        &'a self,
        target: &Target,
        values: &'a [Value],
    ) -> Result<Vec<Option<Member<'a>>>> {
        if values.len() != self.params.len() {
            bail!(
                Invalid,
                "the project has {} parameters, not {}",
                self.params.len(),
                values.len()
            );
        }
        let mut by_kernel = HashMap::<_, Defines<'_>>::new();
        for (param, value) in self.params.iter().zip(values) {
            if discriminant(value) != discriminant(&param.default) {
                let Param { name, default, .. } = param;
                bail!(Invalid, "parameter `{name}` needs a value like `{default}`, not `{value}`");
            }
            by_kernel.entry(param.kernel).or_default().insert(&param.name, value);
        }
        let member = |(index, spec): (usize, &'a KernelSpec)| {
            let params = [None, Some(index)].into_iter().filter_map(|key| by_kernel.get(&key));
            let mut defines: Defines<'_> = params.flat_map(Defines::clone).collect();
            defines.extend(spec.defines.iter().map(|(name, value)| (name.as_str(), value)));
            let Some(toolchain) = target.toolchain else { return Ok(None) };
            Member::new(self, spec, toolchain, defines).map_err(|error| {
                error
                    .context(format!("{}: kernel `{}`", spec.place, spec.name))
                    .with_kernel(&spec.name)
            })
        };
        self.kernels.iter().enumerate().map(member).collect()
    }

    /// The source of a unit, whose members have the same options.
    pub(crate) fn source(&self, members: &[&Member<'_>]) -> Source {
        self.source_with(members, self.files.clone(), |_| true)
    }

    /// The same over other texts, which have only the marked functions that `has` tells.
    pub(crate) fn source_with(
        &self,
        members: &[&Member<'_>],
        texts: Arc<BTreeMap<String, Arc<str>>>,
        has: impl Fn(&str) -> bool,
    ) -> Source {
        let options = &members[0].options;
        let mut seen = HashSet::new();
        let files: Vec<&str> = members
            .iter()
            .flat_map(|m| &m.files)
            .copied()
            .filter(|&file| seen.insert(file))
            .collect();
        let text: String = files.iter().map(|file| format!("#include \"{file}\"\n")).collect();
        // With no folder in the unit's name, its includes start at the manifest's folder.
        let main = files.iter().rfind(|file| language_of(file).is_some()).unwrap_or(&"");
        let name = format!("unit of {}", main.rsplit('/').next().unwrap_or_default());
        let mut source = Source::new(options.language, name, text)
            .among(texts, self.include_dirs.clone())
            .math(options.math);
        for (name, value) in &options.defines {
            source = source.define(*name, value);
        }
        for argument in options.arguments {
            source = source.option(argument);
        }
        let marked = files.iter().filter_map(|&file| self.marked.get(file)).flatten();
        for function in marked.filter(|function| has(function)) {
            source = source.define(macro_name(function), "");
        }
        for Member { spec, backend, attributes, .. } in members {
            source = source.define(spec.own_macro(), 1);
            if !attributes.is_empty() {
                source = source.define(macro_name(backend.function()), attributes);
            }
            if !backend.attributes.is_empty() {
                source = source.route(Route::Native);
            }
            if backend.is_template() {
                source = source.instantiate(&backend.entry);
            }
        }
        source
    }
}

impl<'a> Member<'a> {
    fn new(
        project: &Project,
        spec: &'a KernelSpec,
        toolchain: Toolchain,
        defines: Defines<'a>,
    ) -> Result<Option<Self>> {
        let Some((language, backend)) = spec.source_for(toolchain) else { return Ok(None) };

        let group_size = group_size(&spec.group_size, &defines)?;
        let min_groups =
            spec.min_groups.as_ref().map(|least| count(least, &defines)).transpose()?;
        // Of two required sizes, OpenCL compilers differ in which they keep. It must be the source's,
        // so that a manifest that contradicts it is found out.
        let is_stated =
            toolchain == Toolchain::OpenCl && project.sized.contains(backend.function());
        let bounds =
            group_size.filter(|_| !is_stated).map(|[x, y, z]| match (toolchain, min_groups) {
                (Toolchain::OpenCl, _) => {
                    format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))")
                }
                (Toolchain::Cuda, Some(least)) => {
                    format!("__launch_bounds__({}, {least})", x * y * z)
                }
                (Toolchain::Cuda | Toolchain::Hip, _) => {
                    format!("__launch_bounds__({})", x * y * z)
                }
            });
        let attributes: Vec<_> = bounds.iter().chain(&backend.attributes).cloned().collect();
        Ok(Some(Self {
            spec,
            backend,
            options: Options { language, math: spec.math, defines, arguments: &backend.options },
            files: spec.files_in(language).collect(),
            group_size,
            attributes: attributes.join(" "),
        }))
    }
}

pub(crate) fn group_size(sides: &[Value], defines: &Defines<'_>) -> Result<Option<[usize; 3]>> {
    let mut size = [1; 3];
    for (side, value) in size.iter_mut().zip(sides) {
        *side = count(value, defines)?;
    }
    let items: u64 = size.iter().map(|&side| side as u64).product();
    if items > MAX_GROUP_SIZE as u64 {
        bail!(Invalid, "a group of {items} work items is over the limit of {MAX_GROUP_SIZE}");
    }
    Ok((!sides.is_empty()).then_some(size))
}

/// A launch bound, which is a number or the name of a parameter.
pub(crate) fn count(value: &Value, defines: &Defines<'_>) -> Result<usize> {
    let number = match value {
        Value::Integer(number) => *number,
        Value::Text(name) => (defines.get(name.as_str()).and_then(|value| value.as_integer()))
            .ok_or_else(|| error!(Invalid, "the launch bound `{name}` is no integer parameter"))?,
    };
    (usize::try_from(number).ok().filter(|count| (1..=MAX_GROUP_SIZE).contains(count))).ok_or_else(
        || error!(Invalid, "a launch bound must be from 1 to {MAX_GROUP_SIZE}, not {number}"),
    )
}
