//! All that a use of a kernel file depends on, and the kernels that have been compiled for each.

mod source;

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock};

use polykern::{Device, Error, Kernel, Result};
use rustc_hash::FxHashMap;

use crate::element::Element;
use crate::expression::{Operator, Role};

/// An expression, with the names and types of its operands.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Formula {
    pub(crate) text: Cow<'static, str>,
    pub(crate) operands: Vec<(Cow<'static, str>, Role, Element)>,
    /// None for a predicate.
    pub(crate) result: Option<Element>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    file: &'static str,
    types: Vec<(&'static str, Element)>,
    constants: Vec<(&'static str, usize)>,
    term: Option<Formula>,
    /// It works on the terms.
    operator: Option<Operator>,
}

impl Recipe {
    /// `file` is one of the folder `kernels`.
    pub(crate) fn new(file: &'static str) -> Self {
        Self {
            file,
            types: Vec::new(),
            constants: Vec::with_capacity(12),
            term: None,
            operator: None,
        }
    }

    pub(crate) fn typedef(mut self, name: &'static str, element: Element) -> Self {
        self.types.push((name, element));
        self
    }

    pub(crate) fn constant(mut self, name: &'static str, value: impl Into<usize>) -> Self {
        self.constants.push((name, value.into()));
        self
    }

    pub(crate) fn term(self, term: Formula) -> Self {
        Self { term: Some(term), ..self }
    }

    pub(crate) fn operator(self, operator: Operator) -> Self {
        let (is_exact, is_commutative) = (operator.is_exact, operator.is_commutative);
        Self { operator: Some(operator), ..self }
            .constant("IS_EXACT", is_exact)
            .constant("IS_COMMUTATIVE", is_commutative)
    }
}

#[derive(Default)]
pub(crate) struct Programs(RwLock<FxHashMap<Recipe, Arc<[Kernel]>>>);

impl Programs {
    /// The recipe's kernels, sorted by name.
    pub(crate) fn get(&self, device: &Device, recipe: Recipe) -> Result<Arc<[Kernel]>> {
        if let Some(kernels) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&recipe) {
            return Ok(kernels.clone());
        }
        let module = device.compile(&recipe.source(device.info())?).map_err(without_includes)?;
        let mut names = Vec::from_iter(module.kernels().iter().map(|it| &*it.name));
        names.sort_unstable();
        let kernels = names.into_iter().map(|name| module.kernel(name)).collect::<Result<_>>()?;
        let mut programs = self.0.write().unwrap_or_else(PoisonError::into_inner);
        Ok(programs.entry(recipe).or_insert(kernels).clone())
    }
}

/// Leaves out the way from our kernel to a user's text.
fn without_includes(error: Error) -> Error {
    let message = error.to_string();
    let lines = Vec::from_iter(message.lines().filter(|it| !it.contains("= note: included from")));
    error.with_message(lines.join("\n"))
}
