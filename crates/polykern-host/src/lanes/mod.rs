//! Arithmetic: each operation is one loop over blocks of lanes, which the compiler vectorises.
//!
//! On x86-64 each loop is compiled twice, and the one for AVX2 is chosen where the processor has that.

mod elementary;
mod floats;
mod half;
mod integers;
mod updates;

use polykern_core::machine::{Number, Operation};

pub(crate) use self::floats::{saturated, scalar_function};
pub(crate) use self::half::{from_half, to_half};
pub(crate) use self::updates::Update;
use crate::mask::Runs;
use crate::register::{BLOCK, Register, Shape};

/// Sets a register in some blocks, from three that are uniform or varying.
///
/// The registers have room for those blocks. The result may be an operand of its own width.
pub(crate) type Loop =
    unsafe fn(result: *mut Register, operands: &[*const Register; 3], blocks: u64);

/// What a lane holds.
pub(crate) trait Lane: Copy {
    fn from_word(word: u64) -> Self;
    fn to_word(self) -> u64;
}

macro_rules! lanes {
    ($($ty:ty: $from:expr, $to:expr;)*) => {$(
        impl Lane for $ty {
            #[inline(always)]
            fn from_word(word: u64) -> Self {
                $from(word)
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

lanes! {
    (): |_| (), |()| 0;
    i8: |it| it as i8, |it| it as u64;
    u8: |it| it as u8, u64::from;
    i16: |it| it as i16, |it| it as u64;
    u16: |it| it as u16, u64::from;
    i32: |it| it as i32, |it| it as u64;
    u32: |it| it as u32, u64::from;
    i64: |it| it as i64, |it| it as u64;
    u64: |it| it, |it| it;
    f32: |it| f32::from_bits(it as u32), |it: f32| it.to_bits().into();
    f64: f64::from_bits, f64::to_bits;
}

/// The loop that an instruction needs, if it is one that vectorises.
pub(crate) fn of(operation: &Operation, number: Number) -> Option<Loop> {
    match *operation {
        Operation::Binary(operator) | Operation::Branch { test: operator, .. } => {
            match number.is_float() {
                true => floats::operator(operator, number),
                false => Some(integers::operator(operator, number)),
            }
        }
        Operation::Convert(to) if to.is_float() || number.is_float() => {
            floats::conversion(number, to)
        }
        Operation::Convert(_) => Some(integers::resize(number)),
        Operation::Function(ref name) if number.is_float() => floats::function(name, number),
        Operation::Function(ref name) => integers::function(name, number),
        Operation::Select if number.is_wide() => Some(ternary(select::<u64>)),
        Operation::Select => Some(ternary(select::<u32>)),
        Operation::Index | Operation::Load(_) | Operation::Store(_) | Operation::Atomic(..) => {
            Some(integers::index(number))
        }
        _ => None,
    }
}

#[inline(always)]
fn select<T>(test: u32, yes: T, no: T) -> T {
    if test != 0 { yes } else { no }
}

/// The vector instructions that are used.
pub(crate) fn instruction_set() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" if has_avx2() => "AVX2",
        "x86_64" => "SSE2",
        "aarch64" => "NEON",
        other => other,
    }
}

#[inline(always)]
fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        static HAS_ALL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("popcnt")
        });
        *HAS_ALL
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Runs `work`, which is to be inlined, with the best instructions that there are.
#[inline(always)]
pub(crate) fn with_vectors<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has them.
        return unsafe { with_avx2(work) };
    }
    work()
}

fn unary<A: Lane, R: Lane>(function: impl Fn(A) -> R + Copy) -> Loop {
    ternary(
        #[inline(always)]
        move |a, (), ()| function(a),
    )
}

fn binary<A: Lane, B: Lane, R: Lane>(function: impl Fn(A, B) -> R + Copy) -> Loop {
    ternary(
        #[inline(always)]
        move |a, b, ()| function(a, b),
    )
}

fn ternary<A: Lane, B: Lane, C: Lane, R: Lane, F: Fn(A, B, C) -> R + Copy>(_: F) -> Loop {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        unsafe fn with_avx2<A: Lane, B: Lane, C: Lane, R: Lane, F: Fn(A, B, C) -> R + Copy>(
            result: *mut Register,
            operands: &[*const Register; 3],
            blocks: u64,
        ) {
            // SAFETY: passed on to the caller.
            unsafe { each_lane::<A, B, C, R, F>(result, operands, blocks) }
        }
        return with_avx2::<A, B, C, R, F>;
    }
    each_lane::<A, B, C, R, F>
}

/// The lanes of an operand. One that is uniform has a single block, which serves for all.
#[derive(Clone, Copy)]
pub(crate) struct Column<T> {
    first: *const T,
    wrap: usize,
}

impl<T: Lane> Column<T> {
    /// `same` holds the value of a register that does not vary.
    #[inline(always)]
    pub(crate) fn new(register: &Register, Splat(same): &Splat<T>) -> Self {
        match register.shape {
            Shape::Varying => Self { first: register.lanes.cast(), wrap: usize::MAX },
            _ => Self { first: same.as_ptr(), wrap: 0 },
        }
    }

    /// # Safety
    ///
    /// The register has the lane, and what the column was made of is still there.
    #[inline(always)]
    pub(crate) unsafe fn lane(self, lane: usize) -> T {
        // SAFETY: passed on to the caller.
        unsafe { *self.first.add(lane & self.wrap) }
    }

    /// # Safety
    ///
    /// As for [`lane`](Self::lane).
    #[inline(always)]
    pub(crate) unsafe fn block(self, block: usize) -> [T; BLOCK] {
        // SAFETY: passed on to the caller.
        unsafe { *self.first.add((BLOCK * block) & self.wrap).cast() }
    }

    /// What is left after so many blocks.
    #[inline(always)]
    fn skip(self, blocks: usize) -> Self {
        Self { first: self.first.wrapping_add((BLOCK * blocks) & self.wrap), ..self }
    }
}

/// A block with one value in all lanes. A loop reads it at each turn, so it must not straddle cache lines.
#[repr(align(64))]
pub(crate) struct Splat<T>([T; BLOCK]);

#[inline(always)]
pub(crate) fn splat<T: Lane>(register: &Register) -> Splat<T> {
    Splat([T::from_word(register.affine.base); BLOCK])
}

/// # Safety
///
/// As for a [`Loop`].
#[inline(always)]
unsafe fn each_lane<A: Lane, B: Lane, C: Lane, R: Lane, F: Fn(A, B, C) -> R + Copy>(
    result: *mut Register,
    &[a, b, c]: &[*const Register; 3],
    blocks: u64,
) {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the function captures nothing, and the rest is passed on to the caller.
    unsafe {
        let (function, a, b, c): (F, _, _, _) = (std::mem::zeroed(), &*a, &*b, &*c);
        if a.shape as u8 | b.shape as u8 | c.shape as u8 == Shape::Uniform as u8 {
            let (a, b, c) = (a.affine.base, b.affine.base, c.affine.base);
            let value = function(A::from_word(a), B::from_word(b), C::from_word(c));
            return (*result).set_uniform(value.to_word());
        }
        let same = (splat(a), splat(b), splat(c));
        let (a, b, c) = (Column::new(a, &same.0), Column::new(b, &same.1), Column::new(c, &same.2));
        (*result).shape = Shape::Varying;
        let out = (*result).lanes.cast::<[R; BLOCK]>();
        for run in Runs(blocks) {
            let (mut a, mut b, mut c) = (a.skip(run.start), b.skip(run.start), c.skip(run.start));
            let (mut out, end) = (out.add(run.start), out.add(run.end));
            // Stepping the pointers takes fewer instructions than an index would.
            while out != end {
                let (x, y, z) = (a.block(0), b.block(0), c.block(0));
                let (mut values, mut lane) = ([R::from_word(0); BLOCK], 0);
                // Unlike an iterator, this costs no calls in a debug build.
                while lane < BLOCK {
                    values[lane] = function(x[lane], y[lane], z[lane]);
                    lane += 1;
                }
                *out = values;
                (a, b, c, out) = (a.skip(1), b.skip(1), c.skip(1), out.add(1));
            }
        }
    }
}
