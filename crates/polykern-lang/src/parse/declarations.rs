//! Declarations, types and initialisers.

use super::ast::{
    Attribute, Base, Declaration, Declarator, Derived, Designator, Expr, ExprKind, Function,
    Initializer, Item, Name, Record, Specifiers, TypeName,
};
use super::{Parser, Role};
use crate::ir::Scalar;
use crate::lex::Kind;
use crate::messages::Checked;
use crate::preprocess::Token;
use crate::span::Span;
use crate::symbol::{Symbol, sym};

impl Parser<'_> {
    pub(super) fn item(&mut self) -> Checked<Option<Item>> {
        if self.token().kind == Kind::Newline {
            return self.pragma().map(|_| None);
        } else if self.eat(sym::SEMICOLON) || self.eat(sym::EXTENSION) {
            return Ok(None);
        } else if self.peek() == sym::STATIC_ASSERT {
            return Ok(Some(Item::Declaration(self.declaration()?)));
        }
        let specifiers = self.specifiers()?;
        let first = (self.peek() != sym::SEMICOLON).then(|| self.declarator()).transpose()?;
        Ok(Some(match first {
            Some(declarator) if self.peek() == sym::OPEN_BRACE => {
                let Some(Derived::Function(parameters)) = declarator.derived.last() else {
                    return Err(self.expected("`;` or `=`"));
                };
                self.declare(&specifiers, &declarator);
                let body = self.scoped(|parser| {
                    parameters.iter().for_each(|it| parser.declare(&it.specifiers, &it.declarator));
                    parser.block()
                })?;
                Item::Function(Box::new(Function { specifiers, declarator, body }))
            }
            first => Item::Declaration(self.declarators(specifiers, first, true)?),
        }))
    }

    /// Gives the hint for a loop, if it is one.
    pub(super) fn pragma(&mut self) -> Checked<Option<Option<Expr>>> {
        let Name { symbol, span } = self.advance();
        let hint = match self.session.names.text(symbol) {
            "nounroll" => Some(Some(Expr { kind: ExprKind::Number(sym::ONE), span })),
            "unroll" => {
                Some((self.peek() != sym::SEMICOLON).then(|| self.assignment()).transpose()?)
            }
            _ => {
                let operands = self.list(sym::OPEN, |parser| Ok(parser.advance().symbol))?;
                self.pack(&operands);
                None
            }
        };
        self.expect(sym::SEMICOLON).map(|()| hint)
    }

    fn pack(&mut self, operands: &[Symbol]) {
        let texts = Vec::from_iter(operands.iter().map(|&it| self.session.names.text(it)));
        let size = texts
            .iter()
            .find_map(|text| text.parse::<u64>().ok().filter(|it| it.is_power_of_two()));
        let current = self.packing.pop().flatten();
        match texts.first() {
            Some(&"push") => self.packing.extend([current, size.or(current)]),
            Some(&"pop") => self.packing.extend(self.packing.is_empty().then_some(None)),
            _ => self.packing.push(size),
        }
    }

    pub(super) fn is_type(&self, token: Token) -> bool {
        token.symbol.is_specifier()
            || self.roles.get(token.symbol).is_some_and(|it| it != Role::Value)
    }

    /// Two names in a row can only be a declaration, of a type that is misspelt.
    fn is_unknown_type(&self) -> bool {
        let follows = |token: Token| Self::is_name(token) || token.symbol.is_specifier();
        let is_pointer = || self.ahead(1).symbol == sym::STAR && follows(self.ahead(2));
        Self::is_name(self.token())
            && self.roles.get(self.peek()).is_none()
            && (follows(self.ahead(1)) || is_pointer())
    }

    pub(super) fn starts_declaration(&self) -> bool {
        self.is_type(self.token()) || self.is_unknown_type() || self.peek() == sym::STATIC_ASSERT
    }

    pub(super) fn declaration(&mut self) -> Checked<Declaration> {
        self.declaration_of(true)
    }

    /// Fields do not hide the names around them.
    fn declaration_of(&mut self, binds: bool) -> Checked<Declaration> {
        if self.eat(sym::STATIC_ASSERT) {
            let mut operands = self.list(sym::OPEN, Self::assignment)?.into_iter().map(Box::new);
            let condition = operands.next().ok_or_else(|| self.expected("a condition"))?;
            return self
                .expect(sym::SEMICOLON)
                .map(|()| Declaration::StaticAssert(condition, operands.next()));
        }
        let specifiers = self.specifiers()?;
        let first = (self.peek() != sym::SEMICOLON).then(|| self.declarator()).transpose()?;
        self.declarators(specifiers, first, binds)
    }

    fn declarators(
        &mut self,
        specifiers: Specifiers,
        mut next: Option<Declarator>,
        binds: bool,
    ) -> Checked<Declaration> {
        let mut list = Vec::new();
        while let Some(declarator) = next {
            if self.peek() == sym::COLON && !binds {
                return Err(self.error(declarator.span, "OpenCL C has no bit-fields"));
            } else if declarator.name.is_none() {
                return Err(self.expected("a name"));
            } else if binds {
                self.declare(&specifiers, &declarator);
            }
            list.push((declarator, self.eat(sym::ASSIGN).then(|| self.initializer()).transpose()?));
            next = self.eat(sym::COMMA).then(|| self.declarator()).transpose()?;
        }
        self.expect(sym::SEMICOLON).map(|()| Declaration::Names(Box::new(specifiers), list))
    }

    fn declare(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        let role = match specifiers.words.iter().any(|word| word.symbol == sym::TYPEDEF) {
            true if self.is_vector(specifiers, declarator) => Role::VectorType,
            true => Role::Type,
            false => Role::Value,
        };
        declarator.name.iter().for_each(|name| self.roles.bind(name.symbol, role));
    }

    pub(super) fn is_vector(&self, specifiers: &Specifiers, declarator: &Declarator) -> bool {
        let makes_vector =
            |it: &Attribute| self.session.names.text(it.name.symbol).contains("ext_vector_type");
        let is_named = matches!(specifiers.base, Base::Named(name) if self.roles.get(name.symbol) == Some(Role::VectorType));
        declarator.derived.is_empty()
            && (is_named
                || specifiers.attributes.iter().chain(&declarator.attributes).any(makes_vector))
    }

    fn specifiers(&mut self) -> Checked<Specifiers> {
        let start = self.token().span;
        let (mut base, mut words, mut attributes, mut basic) =
            (None, Vec::new(), Vec::new(), Vec::new());
        loop {
            let is_open = base.is_none() && basic.is_empty();
            match self.peek() {
                sym::ATTRIBUTE | sym::ALIGNAS | sym::LAUNCH_BOUNDS => {
                    self.attributes(&mut attributes)?
                }
                symbol if (sym::TYPEDEF..=sym::READ_WRITE).contains(&symbol) => {
                    words.push(self.advance())
                }
                symbol if (sym::VOID..=sym::UNSIGNED).contains(&symbol) && base.is_none() => {
                    basic.push(self.advance().symbol)
                }
                sym::STRUCT | sym::UNION if is_open => base = Some(self.record()?),
                sym::ENUM if is_open => base = Some(self.enumeration()?),
                sym::TYPEOF if is_open => {
                    self.advance();
                    base = Some(Base::TypeOf(Box::new(
                        self.enclosed(sym::OPEN, Self::type_or_expression)?,
                    )));
                }
                _ if is_open && (self.is_type(self.token()) || self.is_unknown_type()) => {
                    base = Some(Base::Named(self.advance()))
                }
                _ => break,
            }
        }
        let span = self.since(start);
        let base = match base {
            Some(base) => base,
            None if basic.is_empty() => return Err(self.expected("a type")),
            None => self.basic_type(basic, span)?,
        };
        Ok(Specifiers { span, base, words, attributes })
    }

    fn basic_type(&mut self, mut words: Vec<Symbol>, span: Span) -> Checked<Base> {
        words.sort();
        let sign = words.pop_if(|word| [sym::SIGNED, sym::UNSIGNED].contains(word));
        let signed = match (&words[..], sign) {
            ([sym::VOID], None) => return Ok(Base::Void),
            ([sym::BOOL], None) => Scalar::Bool,
            ([sym::HALF], None) => Scalar::Half,
            ([sym::FLOAT], None) => Scalar::Float,
            ([sym::DOUBLE], None) => Scalar::Double,
            ([sym::CHAR], _) => Scalar::Char,
            ([sym::SHORT] | [sym::SHORT, sym::INT], _) => Scalar::Short,
            ([] | [sym::INT], _) => Scalar::Int,
            ([sym::LONG] | [sym::INT, sym::LONG], _) => Scalar::Long,
            ([sym::LONG, sym::LONG] | [sym::INT, sym::LONG, sym::LONG], _) => {
                return Ok(Base::LongLong { is_signed: sign != Some(sym::UNSIGNED) });
            }
            _ => return Err(self.error(span, "OpenCL C has no such type")),
        };
        Ok(Base::Scalar(if sign == Some(sym::UNSIGNED) { signed.unsigned() } else { signed }))
    }

    fn record(&mut self) -> Checked<Base> {
        let (keyword, mut attributes) = (self.advance(), Vec::new());
        self.attributes(&mut attributes)?;
        let tag = (self.peek() != sym::OPEN_BRACE).then(|| self.name()).transpose()?;
        let (span, packing) = (self.since(keyword.span), self.packing.last().copied().flatten());
        let field = |parser: &mut Self| match parser.token() {
            token if token.kind == Kind::Newline => parser.pragma().map(|_| None),
            _ if parser.eat(sym::SEMICOLON) || parser.eat(sym::EXTENSION) => Ok(None),
            _ => parser.declaration_of(false).map(Some),
        };
        let fields = (self.peek() == sym::OPEN_BRACE).then(|| self.braced(field)).transpose()?;
        if fields.is_some() {
            self.attributes(&mut attributes)?;
        }
        Ok(Base::Record(Box::new(Record {
            span,
            is_union: keyword.symbol == sym::UNION,
            tag,
            fields,
            attributes,
            packing,
        })))
    }

    fn enumeration(&mut self) -> Checked<Base> {
        self.advance();
        let tag = (self.peek() != sym::OPEN_BRACE).then(|| self.name()).transpose()?;
        let constant = |parser: &mut Self| {
            let name = parser.name()?;
            let value = parser.eat(sym::ASSIGN).then(|| parser.assignment()).transpose()?;
            parser.roles.bind(name.symbol, Role::Value);
            Ok((name, value))
        };
        Ok(Base::Enum(
            tag,
            (self.peek() == sym::OPEN_BRACE)
                .then(|| self.list(sym::OPEN_BRACE, constant))
                .transpose()?,
        ))
    }

    pub(super) fn attributes(&mut self, list: &mut Vec<Attribute>) -> Checked {
        let attribute = |parser: &mut Self| {
            if parser.token().kind != Kind::Word {
                return Err(parser.expected("an attribute"));
            }
            let name = parser.advance();
            let arguments =
                (parser.peek() == sym::OPEN).then(|| parser.list(sym::OPEN, Self::argument));
            Ok(Attribute { name, arguments: arguments.transpose()?.unwrap_or_default() })
        };
        loop {
            if self.eat(sym::ATTRIBUTE) {
                list.extend(self.enclosed(sym::OPEN, |parser| parser.list(sym::OPEN, attribute))?);
            } else if matches!(self.peek(), sym::ALIGNAS | sym::LAUNCH_BOUNDS) {
                list.push(attribute(self)?);
            } else {
                return Ok(());
            }
        }
    }

    fn qualifiers(&mut self, attributes: &mut Vec<Attribute>) -> Checked<Vec<Name>> {
        let mut words = Vec::new();
        loop {
            self.attributes(attributes)?;
            if !(sym::CONST..=sym::GENERIC).contains(&self.peek()) {
                return Ok(words);
            }
            words.push(self.advance());
        }
    }

    /// Its name may be left out.
    fn declarator(&mut self) -> Checked<Declarator> {
        let (start, mut derived, mut attributes) = (self.token().span, Vec::new(), Vec::new());
        self.deeper(|parser| {
            parser.attributes(&mut attributes)?;
            while parser.eat(sym::STAR) {
                parser.deepen()?;
                derived.push(Derived::Pointer(parser.qualifiers(&mut attributes)?));
            }
            let next = parser.ahead(1);
            let is_nested =
                parser.peek() == sym::OPEN && next.symbol != sym::CLOSE && !parser.is_type(next);
            let inner =
                is_nested.then(|| parser.enclosed(sym::OPEN, Self::declarator)).transpose()?;
            let name = (!is_nested && Self::is_name(parser.token())).then(|| parser.advance());

            let suffixes = derived.len();
            while matches!(parser.peek(), sym::OPEN | sym::OPEN_BRACKET) {
                parser.deepen()?;
                derived.push(if parser.peek() == sym::OPEN {
                    parser.parameters()
                } else {
                    parser.array()
                }?);
            }
            derived[suffixes..].reverse();
            parser.attributes(&mut attributes)?;
            let name = inner.as_ref().map_or(name, |inner| inner.name);
            if let Some(inner) = inner {
                derived.extend(inner.derived);
                attributes.extend(inner.attributes);
            }
            Ok(Declarator { span: name.map_or(start, |name| name.span), name, derived, attributes })
        })
    }

    fn array(&mut self) -> Checked<Derived> {
        self.enclosed(sym::OPEN_BRACKET, |parser| {
            // These promise something of a parameter, and change nothing.
            while [sym::STATIC, sym::CONST, sym::RESTRICT].into_iter().any(|word| parser.eat(word))
            {
            }
            Ok(Derived::Array(
                (parser.peek() != sym::CLOSE_BRACKET).then(|| parser.assignment()).transpose()?,
            ))
        })
    }

    fn parameters(&mut self) -> Checked<Derived> {
        let parameter = |parser: &mut Self| {
            if parser.peek() == sym::ELLIPSIS {
                return Err(parser.error(parser.token().span, "OpenCL C has no variadic functions"));
            }
            let parameter = parser.type_name()?;
            parser.declare(&parameter.specifiers, &parameter.declarator);
            Ok(parameter)
        };
        Ok(Derived::Function(self.scoped(|parser| parser.list(sym::OPEN, parameter))?))
    }

    pub(super) fn type_name(&mut self) -> Checked<TypeName> {
        Ok(TypeName { specifiers: self.specifiers()?, declarator: self.declarator()? })
    }

    pub(super) fn initializer(&mut self) -> Checked<Initializer> {
        if self.peek() != sym::OPEN_BRACE {
            return self.assignment().map(Initializer::Value);
        }
        let start = self.token().span;
        let items = self
            .list(sym::OPEN_BRACE, |parser| Ok((parser.designators()?, parser.initializer()?)))?;
        Ok(Initializer::List(items, self.since(start)))
    }

    fn designators(&mut self) -> Checked<Vec<Designator>> {
        let mut designators = Vec::new();
        loop {
            if self.eat(sym::DOT) {
                designators.push(Designator::Field(self.name()?));
            } else if self.peek() == sym::OPEN_BRACKET {
                designators
                    .push(Designator::Index(self.enclosed(sym::OPEN_BRACKET, Self::assignment)?));
            } else if designators.is_empty() {
                return Ok(designators);
            } else {
                return self.expect(sym::ASSIGN).map(|()| designators);
            }
        }
    }
}
