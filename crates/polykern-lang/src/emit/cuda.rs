//! What C++ lacks: vectors and `half` become structs, with only the functions that the code uses.

use std::rc::Rc;

use super::Emitter;
use super::expressions::{ITEM, POSTFIX};
use crate::Output;
use crate::ir::{BinaryOp, Expr, ExprKind, Id, Scalar, Type};

const INLINE: &str = "static __device__ __forceinline__";

const HALF: &str = r#"struct pk_half {
    unsigned short bits;
    __device__ __forceinline__ operator float() const { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
};
static __device__ __forceinline__ pk_half pk_nearest_half(float x) { pk_half h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h.bits) : "f"(x)); return h; }
static __device__ __forceinline__ pk_half pk_nearest_half(double x) { pk_half h; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(h.bits) : "d"(x)); return h; }
template <class T> static __device__ __forceinline__ pk_half pk_nearest_half(T x) { return pk_nearest_half(float(x)); }"#;

const HIP_HALF: &str = "struct pk_half {
    unsigned short bits;
    __device__ __forceinline__ operator float() const { return __builtin_bit_cast(_Float16, bits); }
};
template <class T> static __device__ __forceinline__ pk_half pk_nearest_half(T x) { return {__builtin_bit_cast(unsigned short, _Float16(x))}; }";

const BITCAST: &str =
    "template <class To, class From> static __device__ __forceinline__ To pk_as(From x) {
    To y;
    memcpy(&y, &x, sizeof y);
    return y;
}";

const VOLATILE: &str = "template <int Align> struct pk_word { typedef unsigned long long type; };
template <> struct pk_word<4> { typedef unsigned type; };
template <> struct pk_word<2> { typedef unsigned short type; };
template <> struct pk_word<1> { typedef unsigned char type; };
template <class T> static __device__ __forceinline__ T pk_volatile_load(const volatile T& from) {
    typedef typename pk_word<alignof(T)>::type Word;
    T x;
    for (unsigned i = 0; i < sizeof x / sizeof(Word); i++) ((Word*)&x)[i] = ((const volatile Word*)&from)[i];
    return x;
}
template <class T> static __device__ __forceinline__ T pk_volatile_store(volatile T& to, T x) {
    typedef typename pk_word<alignof(T)>::type Word;
    for (unsigned i = 0; i < sizeof x / sizeof(Word); i++) ((volatile Word*)&to)[i] = ((Word*)&x)[i];
    return x;
}";

/// A function on vectors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Helper<'a> {
    Get(&'a [u8]),
    Set(&'a [u8]),
    Splat,
    Unary(&'static str),
    Binary(BinaryOp),
}

fn lane_name(vector: Type, lane: u8) -> &'static str {
    let (names, width) =
        if vector.lanes() <= 4 { ("xyzw", 1) } else { ("s0s1s2s3s4s5s6s7s8s9sasbscsdsesf", 2) };
    &names[usize::from(lane) * width..][..width]
}

fn each_lane(
    vector: Type,
    lanes: impl Iterator<Item = u8>,
    text: impl Fn(&str) -> String,
) -> String {
    Vec::from_iter(lanes.map(|lane| text(lane_name(vector, lane)))).join(", ")
}

impl<'a> Emitter<'a> {
    pub(super) fn cuda_number(&mut self, scalar: Scalar, lanes: u8) -> String {
        let ty = Type::Number(scalar, lanes);
        if lanes > 1 {
            return self.support(format!("pk_{}{lanes}", scalar.name()), |emitter| {
                let (lane, size) =
                    (emitter.cuda_number(scalar, 1), scalar.size() * u64::from(ty.stored_lanes()));
                let fields = each_lane(ty, 0..ty.stored_lanes(), str::to_owned);
                format!(
                    "struct alignas({size}) pk_{}{lanes} {{ {lane} {fields}; }};",
                    scalar.name()
                )
            });
        } else if scalar == Scalar::Half {
            return self.support("pk_half", |emitter| {
                if emitter.target.output == Output::Hip { HIP_HALF } else { HALF }.to_owned()
            });
        }
        let integers = [
            "signed char",
            "unsigned char",
            "short",
            "unsigned short",
            "int",
            "unsigned",
            "long long",
            "unsigned long long",
        ];
        integers
            .get((scalar as usize).wrapping_sub(1))
            .map_or(scalar.name(), |name| name)
            .to_owned()
    }

    /// Prints what C++ cannot write as OpenCL C does, and gives how tightly that binds.
    pub(super) fn for_cuda(&mut self, id: Id<Expr>) -> Option<u8> {
        let (program, &Expr { ref kind, ty, .. }) = (self.program, &self.program[id]);
        let is_volatile = |place: Id<Expr>| {
            self.is_struct(ty) && program[place].place.is_some_and(|it| it.is_volatile)
        };
        let is_half = ty == Type::Number(Scalar::Half, 1);
        Some(match *kind {
            ExprKind::Lanes(vector, ref lanes) if lanes.len() == 1 => {
                self.member(vector, ".", lane_name(program[vector].ty, lanes[0]))
            }
            ExprKind::Lanes(vector, ref lanes) => {
                self.call_helper(Helper::Get(lanes), program[vector].ty, &[vector])
            }
            ExprKind::Assign(place, value)
                if ty.lanes() > 1 && matches!(program[place].kind, ExprKind::Lanes(..)) =>
            {
                let ExprKind::Lanes(vector, ref lanes) = program[place].kind else { return None };
                self.call_helper(Helper::Set(lanes), program[vector].ty, &[vector, value])
            }
            ExprKind::Load(place) if is_volatile(place) => {
                self.volatile("pk_volatile_load", &[place])
            }
            ExprKind::Assign(place, value) if is_volatile(place) => {
                self.volatile("pk_volatile_store", &[place, value])
            }
            ExprKind::Bitcast(value) => {
                let [to, from] = [ty, program[value].ty].map(|ty| self.type_name(ty));
                let name = if to == from {
                    String::new()
                } else {
                    format!("{}<{to}, {from}>", self.support("pk_as", |_| BITCAST.to_owned()))
                };
                self.call(&name, &[value])
            }
            // In braces, a number can also start a static.
            ExprKind::Splat(lane)
                if matches!(program[lane].kind, ExprKind::Integer(_) | ExprKind::Float(_)) =>
            {
                let (name, lanes) = (self.type_name(ty), &[lane; 16][..ty.lanes().into()]);
                self.list([&name, "{"], lanes, "}", |emitter, lane| emitter.expr(lane, ITEM))
            }
            ExprKind::Splat(lane) => self.call_helper(Helper::Splat, ty, &[lane]),
            ExprKind::Convert(value) if is_half => {
                self.type_name(ty);
                self.call("pk_nearest_half", &[value])
            }
            ExprKind::Negate(value) if is_half => {
                self.type_name(ty);
                self.out += "pk_nearest_half(-";
                self.postfix(value, ")")
            }
            ExprKind::Binary(op, left, right) if is_half => {
                self.type_name(ty);
                self.out += "pk_nearest_half(";
                self.binary(op, left, right);
                self.out += ")";
                POSTFIX
            }
            // With its definition, an operator is written as in OpenCL C.
            _ if ty.lanes() > 1 => {
                match *kind {
                    ExprKind::Negate(_) => self.helper(Helper::Unary("-"), ty),
                    ExprKind::Complement(_) => self.helper(Helper::Unary("~"), ty),
                    ExprKind::Binary(op, left, _) => {
                        self.helper(Helper::Binary(op), program[left].ty)
                    }
                    _ => return None,
                };
                return None;
            }
            _ => return None,
        })
    }

    fn call_helper(&mut self, helper: Helper<'a>, vector: Type, arguments: &[Id<Expr>]) -> u8 {
        let name = self.helper(helper, vector);
        self.call(&name, arguments)
    }

    /// Its name, once it is defined.
    fn helper(&mut self, helper: Helper<'a>, vector: Type) -> Rc<str> {
        if let Some(name) = self.helpers.get(&(helper, vector)) {
            return name.clone();
        }
        let (name, definition) = self.define_helper(helper, vector);
        self.support(definition.clone(), |_| definition);
        self.helpers.entry((helper, vector)).or_insert(name.into()).clone()
    }

    fn define_helper(&mut self, helper: Helper<'_>, vector: Type) -> (String, String) {
        let (own, count) = (self.type_name(vector), vector.lanes());
        let tagged = |stem: String, lanes: &[u8]| {
            lanes.iter().fold(stem, |name, lane| format!("{name}{lane:x}"))
        };
        let result = match helper {
            Helper::Get(lanes) => vector.with_lanes(lanes.len() as u8),
            Helper::Binary(op) if op.is_test() => vector.truth(),
            _ => vector,
        };
        let lane_type = self.type_name(result.with_lanes(1));
        let cast = if result.scalar() == Some(Scalar::Half) {
            "pk_nearest_half".to_owned()
        } else {
            format!("({lane_type})")
        };
        let (name, parameters, lanes) = match helper {
            Helper::Set(lanes) => {
                let (name, part) = (
                    tagged(format!("pk_set{count}_"), lanes),
                    vector.with_lanes(lanes.len() as u8),
                );
                let store = |(index, &lane)| {
                    format!("a.{} = b.{}; ", lane_name(vector, lane), lane_name(part, index))
                };
                let stores: String = (0..).zip(lanes).map(store).collect();
                let definition = format!(
                    "template <class A, class B> {INLINE} B {name}(A& a, B b) {{ {stores}return b; }}"
                );
                return (name, definition);
            }
            Helper::Get(lanes) => (
                tagged("pk_get".into(), lanes),
                format!("{own} a"),
                each_lane(vector, lanes.iter().copied(), |it| format!("a.{it}")),
            ),
            Helper::Splat => (
                format!("pk_splat_{}", self.program.types.show(vector)),
                format!("{lane_type} a"),
                each_lane(vector, 0..count, |_| "a".into()),
            ),
            Helper::Unary(op) => (
                format!("operator{op}"),
                format!("{own} a"),
                each_lane(vector, 0..count, |it| format!("{cast}({op}a.{it})")),
            ),
            Helper::Binary(op) => {
                let sign = if op.is_test() { "-" } else { "" };
                // As `int`s, two such lanes could overflow.
                let is_wide = op == BinaryOp::Multiply && vector.scalar() == Some(Scalar::UShort);
                let (op, widening) = (op.text(), if is_wide { "1U * " } else { "" });
                (
                    format!("operator{op}"),
                    format!("{own} a, {own} b"),
                    each_lane(vector, 0..count, |it| {
                        format!("{cast}({sign}({widening}a.{it} {op} b.{it}))")
                    }),
                )
            }
        };
        let definition = format!(
            "{INLINE} {} {name}({parameters}) {{ return {{{lanes}}}; }}",
            self.type_name(result)
        );
        (name, definition)
    }

    fn volatile(&mut self, name: &str, arguments: &[Id<Expr>]) -> u8 {
        self.support("volatile", |_| VOLATILE.to_owned());
        self.call(name, arguments)
    }
}
