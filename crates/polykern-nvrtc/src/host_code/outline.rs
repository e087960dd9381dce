//! Splits C++ into its declarations, by their punctuation alone.

use std::ops::Range;

use polykern_lang::lex::{self, Kind, Token};

use super::macros::Macros;

/// The deepest nest of namespaces and classes that is looked into.
const MAX_DEPTH: usize = 64;

/// Words that take brackets in a declaration, and name nothing.
const SPECIFIERS: &[&str] = &[
    "__align__",
    "__attribute__",
    "__cluster_dims__",
    "__declspec",
    "__launch_bounds__",
    "__maxnreg__",
    "__typeof__",
    "_Pragma",
    "alignas",
    "decltype",
    "explicit",
    "static_assert",
    "typeof",
];

/// A declaration in a namespace, or a function in a class. Its ranges count tokens.
#[derive(Debug, Default)]
pub(super) struct Declaration<'a> {
    pub(super) form: Form,
    pub(super) tokens: Range<usize>,
    /// Where a function's body starts, or a class's name ends.
    pub(super) head_end: Option<usize>,
    /// What it declares. Where that cannot be told, there is none.
    pub(super) names: Vec<&'a str>,
    /// The `Box` of `void Box::open()`.
    pub(super) qualifier: Option<&'a str>,
    /// The index of the declaration that holds its class.
    pub(super) parent: Option<usize>,
    pub(super) namespaces: Vec<&'a str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    Function,
    #[default]
    Variable,
    /// A class, an enumeration or an alias.
    Type,
}

/// The tokens of one text outside its directives, and their declarations.
#[derive(Debug, Default)]
pub(super) struct Outline<'a> {
    pub(super) tokens: Vec<Token<'a>>,
    /// A class comes before its functions. Tokens that lie in none are left as they are.
    pub(super) declarations: Vec<Declaration<'a>>,
}

impl<'a> Outline<'a> {
    pub(super) fn of(text: &'a str, macros: &Macros<'a>) -> Self {
        let (tokens, is_echo) = code(text);
        let mut parser = Parser { tokens: &tokens, is_echo, macros, at: 0, found: Vec::new() };
        while parser.peek().is_some() {
            parser.scope(None, &[], 0);
        }
        Self { declarations: parser.found, tokens }
    }
}

/// The tokens outside directives and `#if 0`. An echo lies in a later branch of a conditional whose
/// first branch leaves a bracket open, and so only says the same again.
fn code(text: &str) -> (Vec<Token<'_>>, Vec<bool>) {
    #[derive(Default)]
    struct Conditional {
        open_brackets: isize,
        is_dead: bool,
        is_echo: bool,
    }
    let (mut tokens, mut echoes, mut open) = (Vec::new(), Vec::new(), Vec::<Conditional>::new());
    for line in lex::lines(text) {
        let Some((keyword, operands)) = line.directive() else {
            let is_echo = open.iter().any(|it| it.is_echo);
            if line.tokens[0].raw == "#" || open.iter().any(|it| it.is_dead) {
                continue;
            }
            let change: isize = line.tokens.iter().map(|token| nesting(token.raw)).sum();
            open.iter_mut().filter(|_| !is_echo).for_each(|it| it.open_brackets += change);
            tokens.extend(line.tokens);
            echoes.resize(tokens.len(), is_echo);
            continue;
        };
        match (&*keyword, open.last_mut()) {
            ("if" | "ifdef" | "ifndef", _) => {
                let is_dead = matches!(operands, [zero] if zero.raw == "0");
                open.push(Conditional { is_dead, ..Conditional::default() });
            }
            ("elif" | "elifdef" | "elifndef" | "else", Some(last)) => {
                (last.is_dead, last.is_echo) = (false, last.open_brackets != 0);
            }
            ("endif", _) => _ = open.pop(),
            _ => {}
        }
    }
    (tokens, echoes)
}

fn nesting(token: &str) -> isize {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

struct Parser<'p, 'a> {
    tokens: &'p [Token<'a>],
    is_echo: Vec<bool>,
    macros: &'p Macros<'a>,
    at: usize,
    found: Vec<Declaration<'a>>,
}

/// How far the reading of one declaration has come.
#[derive(Default)]
struct Progress<'a> {
    /// The last word that could be a name.
    candidate: Option<&'a str>,
    previous: &'a str,
    angles: usize,
    /// `struct`, `enum` or the like, until its braces have passed.
    key: Option<&'a str>,
    in_initializer: bool,
    is_alias: bool,
    /// After the colon of base classes or of members' initializers, or an alias's `=`.
    after_colon: bool,
}

impl<'a> Parser<'_, 'a> {
    fn peek(&mut self) -> Option<&'a str> {
        while *self.is_echo.get(self.at)? {
            self.at += 1;
        }
        Some(self.tokens[self.at].raw)
    }

    fn next(&mut self) -> Option<Token<'a>> {
        self.peek()?;
        self.at += 1;
        Some(self.tokens[self.at - 1])
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.peek() == Some(expected) && self.next().is_some()
    }

    /// Skips to the end of the bracket that was just opened, and gives what lies inside.
    fn skip_group(&mut self) -> &[Token<'a>] {
        let (start, mut depth) = (self.at, 1);
        while depth > 0
            && let Some(token) = self.next()
        {
            depth += nesting(token.raw);
        }
        &self.tokens[start..self.at]
    }

    /// Reads declarations, through the brace that closes their scope.
    fn scope(&mut self, parent: Option<usize>, namespaces: &[&'a str], depth: usize) {
        if depth > MAX_DEPTH {
            self.skip_group();
            return;
        }
        while self.peek().is_some() && !self.eat("}") {
            let ahead = Vec::from_iter(self.tokens[self.at..].iter().take(3).map(|it| it.raw));
            match ahead[..] {
                [";", ..] | ["inline", "namespace", ..] => self.at += 1,
                ["public" | "protected" | "private", ":", ..] => self.at += 2,
                ["extern", "\"C\"" | "\"C++\"", "{"] => {
                    self.at += 3;
                    self.scope(parent, namespaces, depth + 1);
                }
                ["namespace", ..] | ["using", "namespace", ..] => self.namespace(namespaces, depth),
                [name, ..] if self.is_statement(name) => {
                    self.at += 1;
                    if self.macros.has_parameters(name) && self.eat("(") {
                        self.skip_group();
                    }
                }
                _ => self.declaration(parent, namespaces, depth),
            }
        }
    }

    fn namespace(&mut self, outer: &[&'a str], depth: usize) {
        let mut path = outer.to_vec();
        self.at += 1;
        while let Some(token) = self.next().filter(|token| token.raw != ";") {
            if token.raw == "{" {
                return self.scope(None, &path, depth + 1);
            }
            path.extend((token.kind == Kind::Word).then_some(token.raw));
        }
    }

    /// Whether it is a macro that makes whole declarations.
    fn is_statement(&self, word: &'a str) -> bool {
        self.macros.is_defined(word) && {
            let tokens = self.macros.expand([word]);
            [";", "{", "}"].iter().any(|end| tokens.contains(end))
        }
    }

    fn declaration(&mut self, parent: Option<usize>, namespaces: &[&'a str], depth: usize) {
        let (index, start) = (self.found.len(), self.at);
        self.found.push(Declaration::default());
        let mut it =
            Declaration { parent, namespaces: namespaces.to_vec(), ..Declaration::default() };
        let mut state = Progress::default();
        let mut is_whole = false;
        while !is_whole && self.peek() != Some("}") {
            let Some(token) = self.next() else { break };
            is_whole = match token.raw {
                "{" => self.braces(&mut it, &mut state, parent.unwrap_or(index), depth),
                _ => self.step(token, &mut it, &mut state),
            };
            state.previous = token.raw;
        }
        // A class's data shapes it, and so is part of its own declaration.
        if is_whole && (parent.is_none() || it.form == Form::Function) {
            self.found[index] = Declaration { tokens: start..self.at, ..it };
        } else {
            self.found[index].tokens = start..start;
        }
    }

    /// Takes in any token but a brace, and tells whether it ends the declaration.
    fn step(
        &mut self,
        token: Token<'a>,
        it: &mut Declaration<'a>,
        state: &mut Progress<'a>,
    ) -> bool {
        let seeks_name = it.form != Form::Function && !state.in_initializer && !state.after_colon;
        let is_outermost = seeks_name && state.angles == 0;
        match token.raw {
            ";" => {
                self.name(it, state);
                return true;
            }
            "(" if is_outermost => self.parentheses(it, state),
            "(" | "[" => _ = self.skip_group(),
            "<" if seeks_name => state.angles += 1,
            ">" | ">>" if seeks_name => state.angles = state.angles.saturating_sub(token.raw.len()),
            _ if state.angles > 0 => {}
            "," | "=" | ":" => {
                if state.key.is_some() && token.raw == ":" {
                    it.head_end.get_or_insert(self.at - 1);
                }
                self.name(it, state);
                state.after_colon |= token.raw == ":" && !state.in_initializer;
                state.in_initializer = token.raw == "=" || state.in_initializer && token.raw != ",";
                state.after_colon |= state.is_alias && token.raw == "=";
            }
            _ if !is_outermost || token.kind != Kind::Word => {}
            "class" | "enum" | "struct" | "union" => _ = state.key.get_or_insert(token.raw),
            "typedef" | "using" => (it.form, state.is_alias) = (Form::Type, token.raw == "using"),
            "final" => {}
            word if SPECIFIERS.contains(&word) || self.macros.has_parameters(word) => {
                if self.eat("(") {
                    self.skip_group();
                    // A macro may have made the name.
                    state.candidate = state.candidate.filter(|_| self.peek() != Some("("));
                } else {
                    state.candidate = Some(word);
                }
            }
            word => {
                let is_qualified = matches!(state.previous, "::" | "~");
                it.qualifier = state.candidate.filter(|_| is_qualified);
                // A macro after a name may be an attribute.
                if self.macros.is_defined(word) && matches!(self.peek(), Some(";" | "," | "=")) {
                    self.name(it, state);
                }
                state.candidate = Some(word);
                if word == "operator" {
                    self.next();
                    while self.peek().is_some_and(|next| !["(", ";"].contains(&next)) {
                        self.at += 1;
                    }
                }
            }
        }
        false
    }

    fn name(&self, it: &mut Declaration<'a>, state: &mut Progress<'a>) {
        it.names.extend(self.macros.expand(state.candidate.take()));
    }

    /// Parameters, an initializer, or the declarator of a pointer to a function.
    fn parentheses(&mut self, it: &mut Declaration<'a>, state: &mut Progress<'a>) {
        let inside = self.skip_group();
        let Some(first) = inside.first() else { return };
        if matches!(first.raw, "*" | "&") {
            let mut words = inside.iter().filter(|it| it.kind == Kind::Word).map(|it| it.raw);
            state.candidate = words.find(|&word| word != "const");
            if self.eat("(") {
                self.skip_group();
            }
        } else if it.form == Form::Variable && matches!(first.kind, Kind::Word | Kind::Punctuator) {
            (it.form, state.key) = (Form::Function, None);
        }
        self.name(it, state);
    }

    /// Takes in what an opening brace starts, and tells whether that ends the declaration.
    fn braces(
        &mut self,
        it: &mut Declaration<'a>,
        state: &mut Progress<'a>,
        owner: usize,
        depth: usize,
    ) -> bool {
        let opening = self.at - 1;
        self.name(it, state);
        match state.key.take().filter(|_| !state.in_initializer) {
            Some("enum") => {
                let tokens = self.tokens;
                self.skip_group();
                let pairs = tokens[opening..self.at].windows(2);
                let firsts = pairs.filter(|pair| matches!(pair[0].raw, "{" | ",")).map(|it| it[1]);
                let words = firsts.filter(|it| it.kind == Kind::Word).map(|it| it.raw);
                // A macro, or an `#include` between the braces, may add any name.
                it.names.extend(self.macros.expand(words));
                (it.form, it.head_end) = (Form::Type, None);
            }
            Some(_) => {
                it.form = Form::Type;
                it.head_end.get_or_insert(opening);
                self.scope(Some(owner), &it.namespaces.clone(), depth + 1);
            }
            None => {
                self.skip_group();
                let initializes =
                    state.after_colon && !matches!(state.previous, ")" | "(" | "{" | "...");
                if it.form != Form::Function || initializes {
                    return false;
                }
                it.head_end = Some(if state.previous == "try" { opening - 1 } else { opening });
                while self.eat("catch") {
                    for open in ["(", "{"] {
                        _ = self.eat(open).then(|| self.skip_group());
                    }
                }
                return true;
            }
        }
        state.after_colon = false;
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each declaration as the first letter of its form, and its names.
    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let mut macros = Macros::default();
        macros.read(text);
        let declarations = Outline::of(text, &macros).declarations;
        let found = declarations.into_iter().filter(|it| !it.tokens.is_empty()).map(|mut it| {
            it.names.sort_unstable();
            let qualifier = it.qualifier.map(|name| format!("{name}::")).unwrap_or_default();
            format!("{} {qualifier}{}", &format!("{:?}", it.form)[..1], it.names.join(" "))
        });
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn variables_and_types() {
        check(
            "std::map<int, std::vector<int>> a = {{1, {}}}, *b, c[2]; int d(1), (*e)(int);
             typedef struct __align__(8) { int x; } P, *Q; using R = std::pair<int, P>;
             enum class E : int { A = 1 << 2, B }; using std::cout; using namespace std;",
            &["V a b c", "V d e", "T P Q", "T R", "T A B E", "T std::cout"],
        );
    }

    #[test]
    fn functions_in_and_out_of_classes() {
        check(
            "namespace n { template <class T = int> struct Box final : Base<T>, Other {
                 public: int a, b; Box() : a{1}, b(2) { } ~Box(); struct In { void f() {} };
                 bool operator()(int) const { return a < b; } }; }
             template <> std::string Box<int>::name() try { } catch (...) { }
             extern \"C\" { __global__ void __launch_bounds__(32) k(int a = 1) { } }
             struct Box<int>* make() { }",
            &["T Box", "F Box", "F Box", "F f", "F operator", "F Box::name", "F k", "F make"],
        );
    }

    #[test]
    fn macros_and_conditionals() {
        check(
            "#define MAKE(T) void f(T) {}\n#define NAME(x) x##2\n#define old new_name
             MAKE(int) void g() {} void NAME(h)(int) {} void old() {}
             #if 0\n don't {\n#endif
             #ifdef A\n void i(int) {\n#else\n void i(float) {\n#endif\n } int j;",
            &["F g", "F ", "F new_name old", "F i", "V j"],
        );
    }
}
