//! Finding kernels and globals by the names that people write.

use polykern_core::error;

use crate::{Error, KernelInfo, Result};

/// The index of the one kernel that `name` means.
///
/// An exact symbol, source name or instantiation wins. Failing that, namespaces and template
/// arguments may be left out.
pub(crate) fn find_kernel(module: &str, kernels: &[KernelInfo], name: &str) -> Result<usize> {
    if let Some(index) = kernels.iter().position(|kernel| kernel.symbol == name) {
        return Ok(index);
    }
    let wanted = without_spaces(name);
    let matching = |test: fn(&str, &str) -> bool| -> Vec<usize> {
        let fits = |kernel: &KernelInfo| {
            kernel.aliases.iter().chain([&kernel.name]).any(|n| test(&without_spaces(n), &wanted))
        };
        (0..kernels.len()).filter(|&index| fits(&kernels[index])).collect()
    };
    let mut found = matching(|full, wanted| full == wanted);
    if found.is_empty() {
        found = matching(is_shortened_to);
    }
    match found[..] {
        [index] => Ok(index),
        [] => {
            let mut names = kernels.iter().map(|kernel| kernel.name.as_str());
            Err(not_found(&format!("`{module}`"), "kernel", name, &mut names).with_kernel(name))
        }
        _ => {
            let list =
                found.iter().map(|&i| format!("\n  {}  as `{}`", kernels[i], kernels[i].symbol));
            let (count, list) = (found.len(), list.collect::<String>());
            let error = error!(
                Ambiguous,
                "`{name}` names {count} kernels in `{module}`; ask for one by its symbol:{list}"
            );
            Err(error.with_kernel(name))
        }
    }
}

fn without_spaces(name: &str) -> String {
    name.split_whitespace().collect()
}

/// Whether `short` is `full` without its leading namespaces, its template arguments or both.
pub(crate) fn is_shortened_to(full: &str, short: &str) -> bool {
    let untemplated = full.split('<').next().unwrap_or(full);
    [full, untemplated].iter().any(|name| {
        name.strip_suffix(short).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
    })
}

/// The error for a `noun` called `name` that `owner` lacks, with the near names or all of them.
pub(crate) fn not_found(
    owner: &str,
    noun: &str,
    name: &str,
    known: &mut dyn Iterator<Item = &str>,
) -> Error {
    const MOST_NEAR: usize = 3;
    const MOST_LISTED: usize = 10;

    let mut known: Vec<_> = known.map(|known| (likeness(name, known), known)).collect();
    known.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    known.dedup();
    let near = known.iter().take(MOST_NEAR).filter(|(likeness, _)| *likeness > 0.8).count();
    let list = |count: usize, separator: &str| {
        let names: Vec<_> = known.iter().take(count).map(|(_, name)| format!("`{name}`")).collect();
        names.join(separator)
    };
    let hint = match (near, known.len()) {
        (_, 0) => "it has none".to_owned(),
        (0, ..=MOST_LISTED) => format!("it has {}", list(MOST_LISTED, ", ")),
        (0, all) => format!("it has {} and {} more", list(MOST_LISTED, ", "), all - MOST_LISTED),
        _ => format!("did you mean {}?", list(near, " or ")),
    };
    error!(NotFound, "{owner} has no {noun} `{name}`; {hint}")
}

fn likeness(a: &str, b: &str) -> f64 {
    let stem = |name: &str| {
        let untemplated = name.split('<').next().unwrap_or(name);
        untemplated.rsplit("::").next().unwrap_or(untemplated).to_lowercase()
    };
    strsim::jaro_winkler(&stem(a), &stem(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(name: &str, expected: std::result::Result<usize, &str>) {
        let kernels = [
            ("saxpy", "saxpy"),
            ("ns::scale<float, 4>", "_Z1"),
            ("ns::scale<double, 4>", "_Z2"),
            ("ns::saxpy", "_Z3"),
            ("deep::er::clear", "_Z4"),
        ];
        let kernels = kernels.map(|(name, symbol)| {
            let mut kernel = KernelInfo::default();
            (kernel.name, kernel.symbol) = (name.into(), symbol.into());
            kernel
        });
        match (find_kernel("m.cu", &kernels, name), expected) {
            (Ok(index), Ok(expected)) => assert_eq!(index, expected, "{name}"),
            (Err(error), Err(expected)) => assert!(error.to_string().contains(expected), "{error}"),
            (found, _) => panic!("{name}: {found:?}"),
        }
    }

    #[test]
    fn names_may_be_shortened_while_they_stay_unique() {
        check("saxpy", Ok(0));
        check("ns::saxpy", Ok(3));
        check("_Z2", Ok(2));
        check("ns::scale<float,4>", Ok(1));
        check("scale<double, 4>", Ok(2));
        check("clear", Ok(4));
        check("er::clear", Ok(4));
        check("scale", Err("names 2 kernels"));
        check("lear", Err("did you mean `deep::er::clear`?"));
        check("sxapy", Err("did you mean `ns::saxpy` or `saxpy`?"));
        check("reduce", Err("it has `"));
    }
}
