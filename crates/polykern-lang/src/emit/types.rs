//! Types and declarations.

use std::borrow::Cow;
use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::names::harmless;
use super::{Emitter, put};
use crate::ir::{Expr, Field, Id, Object, Qualifiers, Record, Scalar, Space, Type, Variable};

impl Emitter<'_> {
    pub(super) fn type_name(&mut self, ty: Type) -> String {
        let [before, after] = &*self.affixes(Object::private(ty));
        [before.trim_end(), after].concat()
    }

    /// Writes the type around the parts of a name.
    pub(super) fn declare(&mut self, object: Object, name: &[&str]) {
        let [before, after] = &*self.affixes(object);
        self.out += before;
        self.out.extend(name.iter().copied());
        self.out += after;
    }

    pub(super) fn affixes(&mut self, object: Object) -> Rc<[String; 2]> {
        if let Some(known) = self.affixes.get(&object) {
            return known.clone();
        }
        let declaration = self.spell(object, "@".to_owned());
        let affixes = <[_; 2]>::from(declaration.split_once('@').unwrap_or_default());
        self.affixes.entry(object).or_insert(Rc::new(affixes.map(String::from))).clone()
    }

    /// The type around a declarator.
    pub(super) fn spell(&mut self, Object { ty, qualifiers }: Object, inner: String) -> String {
        let (types, words) = (&self.program.types, self.qualifiers(qualifiers));
        if let Some(array) = types.array(ty) {
            let inner = if inner.starts_with('*') { format!("({inner})") } else { inner };
            return self.spell(
                Object { ty: array.element, qualifiers },
                format!("{inner}[{}]", array.len.unwrap_or(1).max(1)),
            );
        } else if let Some(pointee) = types.pointee(ty) {
            return self.spell(pointee, format!("*{words}{inner}"));
        }
        [&*words, &self.base_name(ty), " ", &inner].concat()
    }

    fn qualifiers(&self, Qualifiers { space, is_const, is_volatile }: Qualifiers) -> String {
        let space = match space {
            Space::Constant if self.is_cuda => {
                if is_const {
                    ""
                } else {
                    "const "
                }
            }
            _ if self.is_cuda => "",
            _ => ["", "__global ", "__local ", "__constant "][space as usize],
        };
        [space, if is_const { "const " } else { "" }, if is_volatile { "volatile " } else { "" }]
            .concat()
    }

    fn base_name(&mut self, ty: Type) -> String {
        match ty {
            Type::Record(id) => self.record_name(id),
            Type::Image(_, access) if self.is_cuda => {
                self.base_name(self.program.types.image_record(access))
            }
            Type::Sampler if self.is_cuda => "unsigned".to_owned(),
            Type::Number(scalar, lanes) if self.is_cuda => self.cuda_number(scalar, lanes),
            // Only its bytes are used.
            Type::Number(Scalar::Half, lanes) if !self.target.has_fp16 => {
                self.base_name(Type::Number(Scalar::UShort, lanes))
            }
            _ => self.program.types.show(ty).to_string(),
        }
    }

    fn record_name(&mut self, id: Id<Record>) -> String {
        if !self.names.records.contains_key(&id) {
            let record = &self.program.types.records[id];
            let name = match record.name.as_deref() {
                Some(name) if self.session.sources.locate(record.span).is_none() => name.into(),
                name => name.map_or("pk_nameless".into(), harmless),
            };
            let name = self.names.claim(name.into());
            self.names.records.insert(id, name);
            self.named_records.push(id);
        }
        self.names.records[&id].to_string()
    }

    /// With its type, and with no `const` that C++ would want an initialiser for.
    pub(super) fn variable(&mut self, id: Id<Variable>, name: &str) {
        let &Variable { mut object, align, is_restrict, is_static, .. } =
            &self.program.variables[id];
        let is_shared = self.is_cuda && object.qualifiers.space == Space::Local;
        object.qualifiers.is_const &= is_static;
        // This lets the card read it through the cache that constant memory would have had.
        let is_constant = self
            .program
            .types
            .pointee(object.ty)
            .is_some_and(|it| it.qualifiers.space == Space::Constant);
        let restrict = match self.is_cuda {
            _ if !object.ty.is_pointer() || is_static => "",
            true if is_restrict
                || (is_constant && self.program.variables[id].spelling.is_some()) =>
            {
                "__restrict__ "
            }
            false if is_restrict => "restrict ",
            _ => "",
        };
        self.out += if is_shared { "__shared__ " } else { "" };
        self.declare(object, &[restrict, name]);
        self.out += &aligned(align);
    }

    pub(super) fn declaration(&mut self, id: Id<Variable>, value: Option<Id<Expr>>) {
        let name = self.name_local(id);
        self.variable(id, &name);
        if let Some(value) = value {
            self.out += " = ";
            self.initializer(value);
        }
    }

    /// The definitions of the structs and unions that the code has named.
    pub(super) fn records(&mut self) -> String {
        let code = std::mem::take(&mut self.out);
        let (mut done, mut index) = (FxHashSet::default(), 0);
        while let Some(&id) = self.named_records.get(index) {
            self.define_record(id, &mut done);
            index += 1;
        }
        let typedef = |id: &Id<Record>| {
            format!(
                "typedef {} {1} {1};\n",
                keyword(&self.program.types.records[*id]),
                self.names.records[id]
            )
        };
        let typedefs: String = self.named_records.iter().map(typedef).collect();
        typedefs + &std::mem::replace(&mut self.out, code)
    }

    fn define_record(&mut self, id: Id<Record>, done: &mut FxHashSet<Id<Record>>) {
        let (types, record) = (&self.program.types, &self.program.types.records[id]);
        let Some(layout) = record.layout.as_ref().filter(|_| done.insert(id)) else { return };
        let fields = || {
            layout
                .fields
                .iter()
                .enumerate()
                .filter(|(_, field)| types.size(field.object.ty) > Some(0))
        };
        for (_, field) in fields() {
            let pointee = types
                .pointee(types.innermost(field.object.ty))
                .filter(|it| matches!(it.ty, Type::Array(_)));
            if let Type::Record(inner) =
                types.innermost(pointee.map_or(field.object.ty, |it| it.ty))
            {
                self.define_record(inner, done);
            }
        }
        let is_packed = fields().any(|(_, field)| field.align < types.align(field.object.ty));
        let implied = |field: &Field| if is_packed { 1 } else { types.align(field.object.ty) };
        let whole =
            Some(layout.align).filter(|&align| Some(align) > fields().map(|it| it.1.align).max());
        let name = self.record_name(id);
        put!(
            self,
            "{}{}{} {name} {{\n",
            keyword(record),
            if is_packed { " __attribute__((packed))" } else { "" },
            aligned(whole)
        );
        let hidden = FxHashSet::from_iter(fields().map(|(index, it)| field_name(it, index)));
        for (index, field) in fields() {
            let is_volatile = field.object.qualifiers.is_volatile
                && !self.is_struct(types.innermost(field.object.ty));
            let object = Object {
                ty: field.object.ty,
                qualifiers: Qualifiers { is_volatile, ..Qualifiers::default() },
            };
            self.out += "    ";
            let [before, after] = &*self.affixes(object);
            // In C++, a field hides a type of its name.
            for word in before.split_inclusive(' ') {
                let is_hidden = self.is_cuda && hidden.contains(word.trim_end());
                self.out.extend([if is_hidden { "pk::" } else { "" }, word]);
            }
            self.out.extend([
                &*field_name(field, index),
                after,
                &aligned(Some(field.align).filter(|&align| align != implied(field))),
                ";\n",
            ]);
        }
        self.out += "};\n";
    }

    /// Whether it is a class in C++, which cannot be copied while it is `volatile`.
    pub(super) fn is_struct(&self, ty: Type) -> bool {
        self.is_cuda
            && matches!(ty, Type::Record(_) | Type::Number(Scalar::Half, _) | Type::Number(_, 2..))
    }
}

pub(super) fn field_name(field: &Field, index: usize) -> Cow<'_, str> {
    field.name.as_deref().map_or_else(|| format!("pk_{index}").into(), harmless)
}

fn keyword(record: &Record) -> &'static str {
    if record.is_union { "union" } else { "struct" }
}

fn aligned(align: Option<u64>) -> String {
    align.map_or_else(String::new, |align| format!(" __attribute__((aligned({align})))"))
}
