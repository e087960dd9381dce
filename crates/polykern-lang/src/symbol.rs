//! Interned spellings, which compare as numbers.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// The text of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(u32);

macro_rules! symbols {
    ($($name:ident $text:literal,)+) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),+ }

        const KNOWN: &[&str] = &[$($text),+];

        /// The spellings that the grammar knows.
        #[expect(dead_code, reason = "some are reached only as part of a range")]
        pub(crate) mod sym {
            $(pub(crate) const $name: super::Symbol = super::Symbol(super::Known::$name as u32);)+
        }
    };
}

symbols! {
    OPEN "(", CLOSE ")", OPEN_BRACKET "[", CLOSE_BRACKET "]", OPEN_BRACE "{", CLOSE_BRACE "}",
    SEMICOLON ";", COMMA ",", QUESTION "?", COLON ":", COLONS "::", DOT ".", ARROW "->",
    ELLIPSIS "...", HASH "#", PASTE "##", PLUS "+", MINUS "-", STAR "*", SLASH "/", PERCENT "%",
    AMPERSAND "&", BAR "|", CARET "^", TILDE "~", BANG "!", SHL "<<", SHR ">>", LT "<", GT ">",
    LE "<=", GE ">=", EQ "==", NE "!=", AND "&&", OR "||", INCREMENT "++", DECREMENT "--",
    ASSIGN "=", PLUS_ASSIGN "+=", MINUS_ASSIGN "-=", STAR_ASSIGN "*=", SLASH_ASSIGN "/=",
    PERCENT_ASSIGN "%=", AMPERSAND_ASSIGN "&=", BAR_ASSIGN "|=", CARET_ASSIGN "^=",
    SHL_ASSIGN "<<=", SHR_ASSIGN ">>=",

    // The keywords. From `typedef` on, they can start a declaration.
    BREAK "break", CASE "case", CONTINUE "continue", DEFAULT "default", DO "do", ELSE "else",
    FOR "for", GOTO "goto", IF "if", RETURN "return", SWITCH "switch", WHILE "while", ASM "__asm__",
    SIZEOF "sizeof", ALIGNOF "_Alignof", VEC_STEP "vec_step", TRUE "true", FALSE "false",
    EXTENSION "__extension__", STATIC_ASSERT "_Static_assert", TYPEDEF "typedef", STATIC "static",
    EXTERN "extern", AUTO "auto", REGISTER "register", INLINE "inline", KERNEL "__kernel",
    CONST "const", VOLATILE "volatile", RESTRICT "restrict", GLOBAL "__global", LOCAL "__local",
    CONSTANT "__constant", PRIVATE "__private", GENERIC "__generic", READ_ONLY "__read_only",
    WRITE_ONLY "__write_only", READ_WRITE "__read_write", ATTRIBUTE "__attribute__",
    ALIGNAS "_Alignas", LAUNCH_BOUNDS "__launch_bounds__", VOID "void", BOOL "bool", CHAR "char",
    SHORT "short", INT "int", LONG "long", HALF "half", FLOAT "float", DOUBLE "double",
    SIGNED "signed", UNSIGNED "unsigned", STRUCT "struct", UNION "union", ENUM "enum",
    TYPEOF "__typeof__",

    PLAIN_ASM "asm", DEFINED "defined", VA_ARGS "__VA_ARGS__", PRAGMA "_Pragma", LINE "__LINE__",
    FILE "__FILE__", COUNTER "__COUNTER__", HAS_INCLUDE "__has_include",
    HAS_BUILTIN "__has_builtin", HAS_ATTRIBUTE "__has_attribute", HAS_FEATURE "__has_feature",
    HAS_EXTENSION "__has_extension", ZERO "0", ONE "1", EMPTY "",
}

/// Other spellings of keywords, which come right after the known symbols.
const ALIASES: &[(&str, Symbol)] = &[
    ("kernel", sym::KERNEL),
    ("global", sym::GLOBAL),
    ("local", sym::LOCAL),
    ("constant", sym::CONSTANT),
    ("private", sym::PRIVATE),
    ("read_only", sym::READ_ONLY),
    ("write_only", sym::WRITE_ONLY),
    ("read_write", sym::READ_WRITE),
    ("_Bool", sym::BOOL),
    ("typeof", sym::TYPEOF),
    ("__typeof", sym::TYPEOF),
    ("__asm", sym::ASM),
    ("__alignof", sym::ALIGNOF),
    ("__alignof__", sym::ALIGNOF),
    ("__attribute", sym::ATTRIBUTE),
    ("__const", sym::CONST),
    ("__const__", sym::CONST),
    ("__inline", sym::INLINE),
    ("__inline__", sym::INLINE),
    ("__restrict", sym::RESTRICT),
    ("__restrict__", sym::RESTRICT),
    ("__signed__", sym::SIGNED),
    ("__volatile", sym::VOLATILE),
    ("__volatile__", sym::VOLATILE),
];

impl Symbol {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    /// The one spelling of a keyword that has several.
    pub(crate) fn canonical(self) -> Self {
        ALIASES.get(self.index().wrapping_sub(KNOWN.len())).map_or(self, |alias| alias.1)
    }

    /// `+` for `+=`, and so on.
    pub(crate) fn without_assignment(self) -> Self {
        use sym::{AMPERSAND, BAR, CARET, MINUS, PERCENT, PLUS, SHL, SHR, SLASH, STAR};
        let operators = [PLUS, MINUS, STAR, SLASH, PERCENT, AMPERSAND, BAR, CARET, SHL, SHR];
        operators.get(self.index().wrapping_sub(sym::PLUS_ASSIGN.index())).copied().unwrap_or(self)
    }

    pub(crate) fn is_keyword(self) -> bool {
        (sym::BREAK..=sym::TYPEOF).contains(&self)
    }

    pub(crate) fn is_specifier(self) -> bool {
        (sym::TYPEDEF..=sym::TYPEOF).contains(&self)
    }
}

/// The spellings of one compile, on top of those that all share.
#[derive(Default)]
pub(crate) struct Interner {
    shared: Option<&'static Interner>,
    symbols: FxHashMap<Arc<str>, Symbol>,
    texts: Vec<Arc<str>>,
    /// Short spellings, packed into numbers: most tokens were met a moment ago.
    recent: Vec<(u128, Symbol)>,
}

const RECENT: usize = 512;

impl Interner {
    pub(crate) fn new() -> Self {
        let mut interner = Self::default();
        let texts = KNOWN.iter().chain(ALIASES.iter().map(|alias| &alias.0));
        texts.for_each(|text| _ = interner.intern(text));
        interner
    }

    pub(crate) fn over(shared: &'static Self) -> Self {
        Self { shared: Some(shared), ..Self::default() }
    }

    fn first_own(&self) -> usize {
        self.shared.map_or(0, |shared| shared.texts.len())
    }

    pub(crate) fn find(&self, text: &str) -> Option<Symbol> {
        let shared = self.shared.and_then(|shared| shared.symbols.get(text));
        shared.or_else(|| self.symbols.get(text)).copied()
    }

    pub(crate) fn intern(&mut self, text: &str) -> Symbol {
        if text.len() >= size_of::<u128>() {
            return self.look_up(text);
        }
        let key = text.bytes().fold(1, |key, byte| key << 8 | u128::from(byte));
        self.recent.resize(RECENT, (0, sym::EMPTY));
        let slot = FxBuildHasher.hash_one(key) as usize % RECENT;
        if self.recent[slot].0 != key {
            self.recent[slot] = (key, self.look_up(text));
        }
        self.recent[slot].1
    }

    fn look_up(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| {
            let (symbol, text) =
                (Symbol((self.first_own() + self.texts.len()) as u32), Arc::from(text));
            self.texts.push(Arc::clone(&text));
            self.symbols.insert(text, symbol);
            symbol
        })
    }

    pub(crate) fn text(&self, symbol: Symbol) -> &str {
        match self.shared.and_then(|shared| shared.texts.get(symbol.index())) {
            Some(text) => text,
            None => &self.texts[symbol.index() - self.first_own()],
        }
    }
}

/// A value for some of the symbols.
#[derive(Clone)]
pub(crate) struct BySymbol<T>(Vec<Option<T>>);

impl<T> Default for BySymbol<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> BySymbol<T> {
    pub(crate) fn get(&self, symbol: Symbol) -> Option<&T> {
        self.0.get(symbol.index())?.as_ref()
    }

    pub(crate) fn slot(&mut self, symbol: Symbol) -> &mut Option<T> {
        if self.0.len() <= symbol.index() {
            self.0.resize_with(symbol.index() + 1, || None);
        }
        &mut self.0[symbol.index()]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Symbol, &T)> {
        (0..).zip(&self.0).filter_map(|(index, value)| Some((Symbol(index), value.as_ref()?)))
    }
}

/// Names in nested blocks.
#[derive(Clone)]
pub(crate) struct Scopes<T> {
    /// Each with the depth of its block.
    visible: BySymbol<(T, usize)>,
    hidden: Vec<(Symbol, Option<(T, usize)>)>,
    starts: Vec<usize>,
}

impl<T> Default for Scopes<T> {
    fn default() -> Self {
        Self { visible: BySymbol::default(), hidden: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Scopes<T> {
    pub(crate) fn get(&self, name: Symbol) -> Option<T> {
        self.visible.get(name).map(|entry| entry.0)
    }

    /// What the innermost block itself has under this name.
    pub(crate) fn get_here(&self, name: Symbol) -> Option<T> {
        self.visible.get(name).filter(|entry| entry.1 == self.depth()).map(|entry| entry.0)
    }

    pub(crate) fn bind(&mut self, name: Symbol, value: T) {
        let depth = self.depth();
        let old = self.visible.slot(name).replace((value, depth));
        if depth > 0 {
            self.hidden.push((name, old));
        }
    }

    pub(crate) fn depth(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn enter(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub(crate) fn leave(&mut self) {
        for (name, old) in self.hidden.drain(self.starts.pop().unwrap_or(0)..).rev() {
            *self.visible.slot(name) = old;
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Symbol, T)> {
        self.visible.iter().map(|(name, entry)| (name, entry.0))
    }
}
