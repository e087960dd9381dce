//! What a candidate must compute.

use std::sync::Arc;

use polykern_core::{bail, error};

use super::copies::{Copies, StandIn, bytes_of};
use crate::devices::Queue;
use crate::memory::{Buffer, Region};
use crate::{ArgInfo, Pod, Result, Scalar, Type};

#[derive(Default)]
pub(super) struct Reference<'a> {
    demands: Vec<(Arc<Region>, Demand<'a>)>,
    /// Without demands, what the first candidate left in each output.
    first_outputs: Option<Vec<Vec<u8>>>,
    pub(super) tolerance: Tolerance,
}

enum Demand<'a> {
    Bytes(Vec<u8>),
    Test(Box<Test<'a>>),
}

type Test<'a> = dyn Fn(&Queue, Arc<Region>) -> Result<bool> + Send + 'a;

#[derive(Clone, Copy, Default)]
pub(super) struct Tolerance {
    pub(super) relative: f64,
    pub(super) absolute: f64,
}

impl<'a> Reference<'a> {
    pub(super) fn expect<T: Pod>(&mut self, buffer: &Buffer<T>, values: &[T]) {
        let bytes = bytemuck::cast_slice(values).to_vec();
        self.demands.push((buffer.region().clone(), Demand::Bytes(bytes)));
    }

    pub(super) fn check<T: Pod>(
        &mut self,
        buffer: &Buffer<T>,
        accepts: impl Fn(&[T]) -> bool + Send + 'a,
    ) {
        let test = move |queue: &Queue, copy| Ok(accepts(&queue.download(&Buffer::over(copy))?));
        self.demands.push((buffer.region().clone(), Demand::Test(Box::new(test))));
    }
}

/// Hides the lifetime of a [`Reference`].
pub(super) trait Judge {
    /// Fails as `Invalid` if what a launch left in the copies is wrong, and as `Argument` if the
    /// reference does not fit the launch.
    fn judge(&mut self, queue: &Queue, copies: &Copies) -> Result<()>;
}

impl Judge for Reference<'_> {
    fn judge(&mut self, queue: &Queue, copies: &Copies) -> Result<()> {
        let download = |copy: &Arc<Region>| queue.download(&bytes_of(queue, copy)?);
        let compare = |output: &StandIn, copy, expected: &[u8]| {
            let difference = self.tolerance.compare(&output.parameter, &download(copy)?, expected);
            difference.map_err(|problem| error!(Invalid, "wrong {}: {problem}", output.label))
        };
        if self.demands.is_empty() {
            let Some(first) = &self.first_outputs else {
                let outputs = copies.outputs().map(|output| download(&output.copy));
                self.first_outputs = Some(outputs.collect::<Result<_>>()?);
                return Ok(());
            };
            let mut outputs = copies.outputs().zip(first);
            return outputs.try_for_each(|(output, first)| compare(output, &output.copy, first));
        }

        let mut located = Vec::new();
        for (region, demand) in &self.demands {
            let holder = |output: &StandIn| output.original.offset_of(region);
            let Some((output, offset)) = copies.outputs().find_map(|it| Some((it, holder(it)?)))
            else {
                bail!(Argument, "a buffer to check is not among those that the kernel writes");
            };
            located.push((output, output.copy.part(offset, region.size()), demand));
        }
        located.iter().try_for_each(|(output, copy, demand)| match demand {
            Demand::Bytes(expected) if expected.len() != copy.size() => {
                let (label, size, given) = (&output.label, copy.size(), expected.len());
                bail!(Argument, "{label} has {size} bytes to check, but {given} are expected")
            }
            Demand::Bytes(expected) => compare(output, copy, expected),
            Demand::Test(accepts) if accepts(queue, copy.clone())? => Ok(()),
            Demand::Test(_) => bail!(Invalid, "wrong {}: the check refused it", output.label),
        })
    }
}

impl Tolerance {
    /// Names the first difference between two arrays of what `parameter` points to.
    fn compare(self, parameter: &ArgInfo, actual: &[u8], expected: &[u8]) -> Result<(), String> {
        if actual == expected {
            return Ok(());
        } else if actual.len() != expected.len() {
            return Err(format!("it has {} bytes, not {}", actual.len(), expected.len()));
        }
        let (scalar, lanes) = match parameter.element {
            Type::Scalar(scalar) => (scalar, 1),
            Type::Vector(scalar, lanes) => (scalar, lanes.into()),
            _ => (Scalar::U8, usize::MAX),
        };
        // Three lanes may be stored as four.
        let stored_lanes = (parameter.element_size.unwrap_or(1) / scalar.size()).max(1);
        let pairs = actual.chunks_exact(scalar.size()).zip(expected.chunks_exact(scalar.size()));
        for (index, (actual, expected)) in pairs.enumerate() {
            if actual == expected || index % stored_lanes >= lanes {
                continue;
            }
            let element = index / stored_lanes;
            match float(scalar, actual).zip(float(scalar, expected)) {
                Some((actual, expected)) if self.accepts(actual, expected) => {}
                Some((actual, expected)) => {
                    return Err(format!("element {element} has {actual:?} for {expected:?}"));
                }
                None => return Err(format!("element {element} differs")),
            }
        }
        Ok(())
    }

    fn accepts(self, actual: f64, expected: f64) -> bool {
        let allowed = self.absolute + self.relative * expected.abs();
        (actual.is_nan() && expected.is_nan())
            || (expected.is_finite() && (actual - expected).abs() <= allowed)
    }
}

fn float(scalar: Scalar, bytes: &[u8]) -> Option<f64> {
    use bytemuck::pod_read_unaligned as read;
    match scalar {
        #[cfg(feature = "half")]
        Scalar::F16 => Some(read::<half::f16>(bytes).into()),
        #[cfg(feature = "half")]
        Scalar::Bf16 => Some(read::<half::bf16>(bytes).into()),
        Scalar::F32 => Some(read::<f32>(bytes).into()),
        Scalar::F64 => Some(read(bytes)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check<T: Pod>(element: Type, actual: &[T], expected: &[T], problem: Option<&str>) {
        let mut parameter = ArgInfo::default();
        (parameter.element, parameter.element_size) = (element, Some(size_of::<T>()));
        let [actual, expected] = [actual, expected].map(bytemuck::cast_slice);
        let tolerance = Tolerance { relative: 0.01, absolute: 0.5 };
        assert_eq!(tolerance.compare(&parameter, actual, expected).err().as_deref(), problem);
    }

    #[test]
    fn only_floats_may_differ_and_only_within_the_tolerance() {
        let (floats, nan, infinity) = (|| Type::Scalar(Scalar::F32), f32::NAN, f32::INFINITY);
        check(floats(), &[0.5, 1010.0, -nan, infinity], &[0.0, 1000.0, nan, infinity], None);
        check(floats(), &[0.0f32, 1011.0], &[0.0, 1000.0], Some("element 1 has 1011.0 for 1000.0"));
        check(floats(), &[nan], &[1.0], Some("element 0 has NaN for 1.0"));
        check(floats(), &[1.0], &[infinity], Some("element 0 has 1.0 for inf"));
        check(floats(), &[1.0f32], &[], Some("it has 4 bytes, not 0"));
        check(Type::Scalar(Scalar::U32), &[7, 1001], &[7, 1000], Some("element 1 differs"));
        let (pairs, other) = ([[1u16, 2], [3, 4]], [[1, 2], [3, 5]]);
        check(Type::Struct("Pair".into()), &pairs, &other, Some("element 1 differs"));
    }

    #[test]
    fn the_padding_of_three_lanes_is_ignored() {
        let (points, padded) = ([[1.0f32, 2.0, 3.0, 0.0]], [[1.0, 2.0, 3.0, 9.0]]);
        check(Type::Vector(Scalar::F32, 3), &points, &padded, None);
        check(Type::Vector(Scalar::F32, 4), &points, &padded, Some("element 0 has 0.0 for 9.0"));
    }
}
