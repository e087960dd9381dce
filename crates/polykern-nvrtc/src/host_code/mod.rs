//! Takes the host's share out of a file that was written for nvcc.
//!
//! A kernel must compute what it would with the host code in place. So a declaration goes only if
//! no device code can name it. One that could be named stays whole, or shrinks to a form whose use
//! the compiler gives away: a function's body to a mark that then shows in the PTX, a variable to a
//! namespace, and a class to its name. Every line stays where it was.

mod macros;
mod outline;
mod rewrite;

use std::collections::{BTreeSet, HashSet};

use polykern_core::Unit;
use polykern_kernels_cuda::host_types;
use polykern_lang::lex::{Kind, Lexer, Token};

use self::macros::Macros;
use self::outline::{Declaration, Form, Outline};
pub(crate) use self::rewrite::called_stubs;

/// What makes a declaration the device's.
const DEVICE_MARKS: [&str; 5] =
    ["__global__", "__device__", "__constant__", "__shared__", "__managed__"];

/// What the language looks up with no mention in the text.
const IMPLICIT_NAMES: [&str; 7] =
    ["operator", "begin", "end", "get", "tuple_size", "tuple_element", "initializer_list"];

/// The declarations of a unit.
pub(crate) struct Program<'a> {
    unit: &'a Unit,
    /// Those of the unit's text, and then of its headers.
    outlines: Vec<Outline<'a>>,
    items: Vec<Item<'a>>,
    macros: Macros<'a>,
    /// The names that libraries call or instantiate, and so may find among the user's.
    hooks: HashSet<&'a str>,
    /// The words that count whichever declarations stay.
    roots: Vec<&'a str>,
}

/// A declaration, with what decides its fate.
struct Item<'a> {
    file: usize,
    declaration: Declaration<'a>,
    /// The index of the item that holds its class.
    parent: Option<usize>,
    /// The tokens before a function's body, and those in it. A class has those outside its functions.
    head: Vec<&'a str>,
    body: Vec<&'a str>,
    is_marked: bool,
}

/// What becomes of an [`Item`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Gone,
    Whole,
    /// A function with a mark for a body.
    Stub,
    /// A function or class that is only declared, as it needs a type of the host's library.
    Declared,
    /// A variable whose every use is an error.
    Unusable,
}

/// Which unmarked declarations stay whole, of those that device code can name.
#[derive(Clone, Copy)]
pub(crate) enum Keep<'k> {
    All,
    /// The functions that [`called_stubs`] has found, and what cannot shrink.
    Only(&'k BTreeSet<usize>),
}

/// A unit without its host code.
pub(crate) struct Reading {
    pub(crate) unit: Unit,
    /// The functions that were taken out.
    pub(crate) removed: BTreeSet<String>,
    /// The unmarked declarations that had to stay.
    pub(crate) kept: Vec<Place>,
}

/// Where a declaration stands in the user's files.
pub(crate) struct Place {
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) lines: std::ops::RangeInclusive<usize>,
    /// Whether it is a name and no more, so that the errors are where it is used.
    pub(crate) is_shrunk: bool,
}

impl<'a> Program<'a> {
    /// `libraries` has the text of each other header that the unit can reach, and `defines` the
    /// macros of its options.
    pub(crate) fn new(unit: &'a Unit, libraries: &'a [String], defines: &'a str) -> Self {
        let texts = Vec::from_iter(
            [&*unit.text].into_iter().chain(unit.headers.iter().map(|it| &*it.text)),
        );
        let mut macros = Macros::default();
        let others = libraries.iter().map(String::as_str).chain([defines]);
        texts.iter().copied().chain(others).for_each(|text| macros.read(text));

        let mut hooks = HashSet::from(IMPLICIT_NAMES);
        for text in libraries {
            let pairs = Lexer::new(text).zip(Lexer::new(text).skip(1));
            hooks
                .extend(pairs.filter(|(_, next)| matches!(next.raw, "(" | "<")).map(|it| it.0.raw));
        }
        let named = unit.instantiations.iter().flat_map(|expression| Lexer::new(expression));
        let roots = named.map(|token| token.raw).collect();
        let mut program =
            Self { unit, outlines: Vec::new(), items: Vec::new(), macros, hooks, roots };
        for text in texts {
            program.add(Outline::of(text, &program.macros));
        }
        program
    }

    fn add(&mut self, mut outline: Outline<'a>) {
        let (file, first) = (self.outlines.len(), self.items.len());
        let mut owners = vec![None; outline.tokens.len()];
        for (index, declaration) in
            std::mem::take(&mut outline.declarations).into_iter().enumerate()
        {
            owners[declaration.tokens.clone()].fill(Some(first + index));
            let parent = declaration.parent.map(|parent| first + parent);
            let (head, body) = Default::default();
            self.items.push(Item { file, declaration, parent, head, body, is_marked: false });
        }
        for (at, (token, owner)) in outline.tokens.iter().zip(owners).enumerate() {
            let words = match owner.map(|owner| &mut self.items[owner]) {
                None => &mut self.roots,
                Some(item) if item.declaration.head_end.is_some_and(|end| at >= end) => {
                    &mut item.body
                }
                Some(item) => &mut item.head,
            };
            words.push(token.raw);
        }
        for item in &mut self.items[first..] {
            let words = self.macros.expand(item.head.iter().copied());
            let has_attribute = words.contains("__attribute__")
                && ["global", "device"].iter().any(|it| words.contains(it));
            item.is_marked = has_attribute || DEVICE_MARKS.iter().any(|mark| words.contains(mark));
        }
        self.outlines.push(outline);
    }

    /// Whether it defines a function that nvcc would leave to the host.
    pub(crate) fn has_host_code(&self) -> bool {
        self.items.iter().any(|item| item.is_definition() && !item.is_marked)
    }

    /// Whether the user has declared `name` as the device's, and not as a mere constant expression.
    pub(crate) fn places_on_device(&self, name: &str) -> bool {
        let mut named = self.items.iter().filter(|item| item.declaration.names.contains(&name));
        named.any(|item| item.is_marked && !item.has("constexpr"))
    }

    /// The namespaces around the declaration of `name`, such as `a::b::`.
    pub(crate) fn scope_of(&self, name: &str) -> String {
        let item =
            self.items.iter().find(|it| it.is_marked && it.declaration.names.contains(&name));
        item.iter().flat_map(|it| &it.declaration.namespaces).flat_map(|it| [it, "::"]).collect()
    }

    /// The unit with no more unmarked code than device code can name.
    pub(crate) fn reading(&self, keep: Keep<'_>) -> Reading {
        let forms = self.reduced_forms(keep);
        let classes = self.items.iter().filter(|item| item.declaration.form == Form::Type);
        let classes = classes.flat_map(|item| &item.declaration.names).copied().collect();
        let mut fates = vec![Fate::Gone; self.items.len()];
        let mut named = HashSet::new();
        self.macros.expand_into(self.roots.iter().copied(), &mut named);
        loop {
            let known = named.len();
            let pasted = Vec::from_iter(self.macros.names().filter(|name| can_name(&named, name)));
            self.macros.expand_into(pasted, &mut named);
            let mut has_grown = named.len() > known;
            for (index, item) in self.items.iter().enumerate().rev() {
                let has_class = item.parent.is_none_or(|parent| fates[parent] == Fate::Whole);
                if fates[index] == Fate::Gone && has_class && self.can_reach(item, &named, &classes)
                {
                    fates[index] = forms[index];
                    has_grown |= forms[index] != Fate::Gone;
                    self.macros.expand_into(item.words(forms[index]), &mut named);
                }
            }
            if !has_grown {
                return self.rewrite(&fates);
            }
        }
    }

    fn can_reach(&self, item: &Item<'a>, named: &HashSet<&str>, classes: &HashSet<&str>) -> bool {
        let Declaration { form, names, qualifier, .. } = &item.declaration;
        if item.is_marked || item.has("virtual") {
            return true;
        }
        // An operator on a stream is no candidate where there is no stream.
        let stream = item.head.iter().filter(|_| names == &["operator"]);
        let stream = stream.filter(|it| ["istream", "ostream"].contains(it));
        let mut needs = qualifier.iter().filter(|it| classes.contains(*it)).chain(stream);
        let is_hook = *form == Form::Function || item.has("template");
        let is_named = |name: &&str| can_name(named, name) || is_hook && self.hooks.contains(name);
        let is_main = names == &["main"] && item.parent.is_none() && qualifier.is_none();
        !is_main
            && needs.all(|it| can_name(named, it))
            && (names.is_empty() || names.iter().any(is_named))
    }

    /// What each item becomes if device code can name it.
    fn reduced_forms(&self, keep: Keep<'_>) -> Vec<Fate> {
        let Keep::Only(called) = keep else { return vec![Fate::Whole; self.items.len()] };
        let mut opaque = HashSet::from_iter(host_types());
        for name in self
            .items
            .iter()
            .filter(|it| it.parent.is_none() && !it.has("using"))
            .flat_map(|it| &it.declaration.names)
        {
            opaque.remove(name);
        }
        let mut forms = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            let Declaration { form, names, qualifier, .. } = &item.declaration;
            let is_constant = ["constexpr", "consteval", "auto"].iter().any(|word| item.has(word));
            forms.push(match form {
                _ if item.is_marked || called.contains(&index) => Fate::Whole,
                Form::Function if !item.is_definition() || is_constant => Fate::Whole,
                Form::Function if qualifier.is_some_and(|it| opaque.contains(it)) => Fate::Gone,
                Form::Function if mentions_type(&item.head, &opaque) => Fate::Declared,
                Form::Function => Fate::Stub,
                Form::Type
                    if names.len() == 1
                        && !item.has("typedef")
                        && holds_type(&item.body, &opaque) =>
                {
                    opaque.extend(names);
                    Fate::Declared
                }
                Form::Variable
                    if qualifier.is_none()
                        && names.iter().all(|it| !self.macros.is_defined(it))
                        && !names.is_empty() =>
                {
                    let is_constant = item.has("constexpr")
                        || item.has("const") && !mentions_type(&item.head, &opaque);
                    if is_constant { Fate::Whole } else { Fate::Unusable }
                }
                _ => Fate::Whole,
            });
        }
        forms
    }

    fn tokens(&self, item: &Item<'_>) -> &[Token<'a>] {
        &self.outlines[item.file].tokens
    }
}

impl<'a> Item<'a> {
    fn has(&self, word: &str) -> bool {
        self.head.contains(&word)
    }

    fn is_definition(&self) -> bool {
        self.declaration.form == Form::Function && !self.body.is_empty()
    }

    /// The tokens that are left of it.
    fn words(&self, fate: Fate) -> Vec<&'a str> {
        match fate {
            Fate::Whole => [&self.head[..], &self.body].concat(),
            Fate::Stub | Fate::Declared => self.head.clone(),
            Fate::Gone | Fate::Unusable => Vec::new(),
        }
    }
}

/// Whether `name` is among the tokens, or `##` is and can make it of them.
fn can_name(tokens: &HashSet<&str>, name: &str) -> bool {
    if tokens.contains(name) || !tokens.contains("##") {
        return tokens.contains(name);
    }
    let mut ends = vec![0];
    for end in (1..=name.len()).filter(|&end| name.is_char_boundary(end)) {
        // Numbers also come from `__LINE__` and `__COUNTER__`.
        let is_piece = |piece: &str| tokens.contains(piece) || piece.parse::<u32>().is_ok();
        if ends.iter().any(|&start| is_piece(&name[start..end])) {
            ends.push(end);
        }
    }
    ends.last() == Some(&name.len())
}

fn mentions_type(tokens: &[&str], types: &HashSet<&str>) -> bool {
    let is_pointer = |pair: &[&str]| types.contains(pair[0]) && matches!(pair[1], "&" | "*");
    holds_type(tokens, types) || tokens.windows(2).any(is_pointer)
}

fn holds_type(tokens: &[&str], types: &HashSet<&str>) -> bool {
    let is_word = |text| Lexer::new(text).next().is_some_and(|token| token.kind == Kind::Word);
    tokens.windows(2).any(|pair| types.contains(pair[0]) && (pair[1] == "<" || is_word(pair[1])))
}
