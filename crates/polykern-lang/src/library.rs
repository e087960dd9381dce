//! What every compile starts from: the built-in macros, types and functions, read once.

use std::sync::LazyLock;

use polykern_kernels_cl::{CONSTANTS, LIBRARY};
use rustc_hash::FxHashMap;

use crate::check::{Scope, Template};
use crate::ir::{Scalar, Type};
use crate::messages::Checked;
use crate::parse::ast::{Base, Declaration, Item};
use crate::parse::{Items, Role};
use crate::preprocess::{Macros, Preprocessor};
use crate::span::SourceMap;
use crate::symbol::{Interner, Scopes, Symbol};
use crate::{NoFiles, Session};

pub(crate) struct Library {
    pub(crate) names: Interner,
    pub(crate) sources: SourceMap,
    pub(crate) macros: Macros,
    pub(crate) roles: Scopes<Role>,
    pub(crate) scope: Scope,
    pub(crate) templates: FxHashMap<Symbol, Vec<Template>>,
    pub(crate) records: Vec<Declaration>,
    /// The names of `T` and its kin, in the order of their typedef.
    pub(crate) generics: Vec<Symbol>,
}

impl Library {
    pub(crate) fn get() -> &'static Self {
        static READ: LazyLock<Library> = LazyLock::new(|| {
            let mut session = Session::new(Interner::new(), SourceMap::default());
            Library::read(&mut session).unwrap_or_else(|_| panic!("{}", session.render()))
        });
        &READ
    }

    fn read(session: &mut Session) -> Checked<Self> {
        let scope = Scope::built_in(&mut session.names);
        let (roles, mut tokens, mut files) = (scope.roles(), Vec::new(), NoFiles);
        let mut preprocessor = Preprocessor::new(session, &mut files, Macros::default());
        preprocessor.read_text("constants.h", CONSTANTS, true, &mut tokens)?;
        let macros = preprocessor.macros.clone();
        LIBRARY
            .iter()
            .try_for_each(|(name, text)| preprocessor.read_text(name, text, true, &mut tokens))?;
        // So that no compile has to copy these uses of macros.
        tokens.iter_mut().for_each(|token| token.span.expansion = 0);
        session.sources.forget_expansions();

        let (mut templates, mut records, mut generics) =
            (FxHashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
        let mut items = Items::new(tokens, roles.clone());
        while let Some(item) = items.next(session) {
            match item {
                Item::Function(function) => {
                    Template::new(*function, &session.names)
                        .into_iter()
                        .for_each(|(name, it)| templates.entry(name).or_default().push(it));
                }
                Item::Declaration(Declaration::Names(specifiers, names))
                    if !matches!(specifiers.base, Base::Record(_)) =>
                {
                    generics.extend(
                        names.iter().filter_map(|(declarator, _)| Some(declarator.name?.symbol)),
                    );
                }
                Item::Declaration(record) => records.push(record),
            }
        }
        session.messages.check()?;
        let (names, sources) = (std::mem::take(&mut session.names), session.sources.clone());
        Ok(Self { names, sources, macros, roles, scope, templates, records, generics })
    }

    /// The scalar or vector of this name.
    pub(crate) fn number_type(&self, name: &str) -> Option<Type> {
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        let lanes = [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)]
            .into_iter()
            .find(|it| it.0 == &name[stem.len()..])?;
        Some(Type::Number(Scalar::NUMBERS.into_iter().find(|it| it.name() == stem)?, lanes.1))
    }

    /// Whether OpenCL C gives this name a meaning, which a driver may do with a macro.
    pub(crate) fn claims(&self, name: &str) -> bool {
        let is_family =
            ["convert_", "as_", "vload", "vstore", "sub_group_", "get_", "CL_", "CLK_", "cl_"]
                .iter()
                .any(|it| name.starts_with(it));
        is_family
            || self.names.find(name).is_some_and(|it| {
                self.templates.contains_key(&it)
                    || self.roles.get(it).is_some()
                    || self.macros.get(it).is_some()
            })
    }
}
