//! What C++ lacks: vectors and `half` become structs, with only the functions that the code uses.

use super::Emitter;
use super::expressions::{ITEM, POSTFIX};
use crate::Output;
use crate::ir::{Expr, ExprKind, Id, Scalar, Type};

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

fn lane_name(vector: Type, lane: u8) -> String {
    if vector.lanes() <= 4 {
        ["x", "y", "z", "w"][usize::from(lane)].to_owned()
    } else {
        format!("s{lane:x}")
    }
}

fn each_lane(
    vector: Type,
    lanes: impl Iterator<Item = u8>,
    text: impl Fn(&str) -> String,
) -> String {
    Vec::from_iter(lanes.map(|lane| text(&lane_name(vector, lane)))).join(", ")
}

impl Emitter<'_> {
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
                self.postfix(vector, &format!(".{}", lane_name(program[vector].ty, lanes[0])))
            }
            ExprKind::Lanes(vector, ref lanes) => {
                let from = program[vector].ty;
                let name = self.helper(
                    "pk_get",
                    lanes,
                    ty,
                    &[from],
                    each_lane(from, lanes.iter().copied(), |lane| format!("a.{lane}")),
                );
                self.call(&name, &[vector])
            }
            ExprKind::Assign(place, value)
                if ty.lanes() > 1 && matches!(program[place].kind, ExprKind::Lanes(..)) =>
            {
                self.set_lanes(place, value)?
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
            ExprKind::Splat(lane) => {
                // In braces, a number can also start a static.
                if matches!(program[lane].kind, ExprKind::Integer(_) | ExprKind::Float(_)) {
                    let name = self.type_name(ty);
                    self.list([&name, "{"], &vec![lane; ty.lanes().into()], "}", |emitter, lane| {
                        emitter.expr(lane, ITEM)
                    })
                } else {
                    let name = self.helper(
                        "pk_splat_",
                        &[ty.lanes() - 1],
                        ty,
                        &[program[lane].ty],
                        each_lane(ty, 0..ty.lanes(), |_| "a".into()),
                    );
                    self.call(&name, &[lane])
                }
            }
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
            ExprKind::Negate(_) | ExprKind::Complement(_) if ty.lanes() > 1 => {
                let operator = if matches!(kind, ExprKind::Negate(_)) { "-" } else { "~" };
                return self.operator(operator, ty, &[ty], |lane| format!("{operator}a.{lane}"));
            }
            ExprKind::Binary(op, left, _) if ty.lanes() > 1 => {
                let sign = if op.is_test() { "-" } else { "" };
                return self.operator(op.text(), ty, &[program[left].ty; 2], |lane| {
                    format!("{sign}(a.{lane} {} b.{lane})", op.text())
                });
            }
            _ => return None,
        })
    }

    /// Defines an operator on vectors, which is then written as in OpenCL C.
    fn operator(
        &mut self,
        operator: &str,
        ty: Type,
        operands: &[Type],
        lane: impl Fn(&str) -> String,
    ) -> Option<u8> {
        let lane_type = self.type_name(ty.with_lanes(1));
        let cast = if ty.scalar() == Some(Scalar::Half) {
            "pk_nearest_half".to_owned()
        } else {
            format!("({lane_type})")
        };
        self.helper(
            &format!("operator{operator}"),
            &[],
            ty,
            operands,
            each_lane(ty, 0..ty.lanes(), |it| format!("{cast}({})", lane(it))),
        );
        None
    }

    /// Defines a function of `a` and `b` that gives these lanes, and gives its name.
    fn helper(
        &mut self,
        stem: &str,
        tag: &[u8],
        result: Type,
        parameters: &[Type],
        lanes: String,
    ) -> String {
        let name = tag.iter().fold(stem.to_owned(), |name, digit| format!("{name}{digit:x}"));
        let list = Vec::from_iter(
            parameters
                .iter()
                .zip(["a", "b"])
                .map(|(&ty, name)| format!("{} {name}", self.type_name(ty))),
        );
        let head = format!("{} {name}({})", self.type_name(result), list.join(", "));
        self.support(head.clone(), |_| format!("{INLINE} {head} {{ return {{{lanes}}}; }}"));
        name
    }

    fn set_lanes(&mut self, place: Id<Expr>, value: Id<Expr>) -> Option<u8> {
        let ExprKind::Lanes(vector, ref lanes) = self.program[place].kind else { return None };
        let (whole, part) = (self.program[vector].ty, self.program[value].ty);
        let name = lanes
            .iter()
            .fold(format!("pk_set{}_", whole.lanes()), |name, lane| format!("{name}{lane:x}"));
        let stores = (0..).zip(lanes).map(|(index, &lane)| {
            format!("a.{} = b.{};", lane_name(whole, lane), lane_name(part, index))
        });
        let stores = Vec::from_iter(stores).join(" ");
        self.support(name.clone(), |_| {
            format!(
                "template <class A, class B> {INLINE} B {name}(A& a, B b) {{ {stores} return b; }}"
            )
        });
        Some(self.call(&name, &[vector, value]))
    }

    fn volatile(&mut self, name: &str, arguments: &[Id<Expr>]) -> u8 {
        self.support("volatile", |_| VOLATILE.to_owned());
        self.call(name, arguments)
    }
}
