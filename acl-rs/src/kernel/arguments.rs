//! What can be passed to a kernel.

use acl_sys::formats::kernel::ArgumentShape;
use bytemuck::NoUninit;

use super::launch::Launcher;
use crate::memory::Access;
use crate::{DeviceSource, DeviceTarget, DeviceView, DeviceViewMut, Result};

/// One argument of a kernel.
///
/// | Argument | The kernel gets | The launch is ordered as |
/// |---|---|---|
/// | `&buffer`, a [`DeviceView`] | its device address | a read |
/// | `&mut buffer`, a [`DeviceViewMut`] | its device address | a write |
/// | a number, or a `#[repr(C)]` struct that derives [`bytemuck::Pod`] | its bytes | |
///
/// An empty buffer gives a null address. The trait is sealed, and `Kind` is always inferred.
#[diagnostic::on_unimplemented(
    note = "pass `&buffer`, `&mut buffer`, a device view, or a `bytemuck::Pod` value"
)]
pub trait Argument<Kind>: sealed::Argument<Kind> {}

/// The arguments of a kernel: a tuple of up to 16 [`Argument`]s. One argument is written `(x,)`.
///
/// The trait is sealed, and `Kinds` is always inferred.
#[diagnostic::on_unimplemented(
    note = "a kernel's arguments are a tuple, such as `(&x, &mut y, 2.0f32)` or `(&mut y,)`"
)]
pub trait Arguments<Kinds>: sealed::Arguments<Kinds> {}

impl<Kind, A: sealed::Argument<Kind>> Argument<Kind> for A {}
impl<Kinds, A: sealed::Arguments<Kinds>> Arguments<Kinds> for A {}

pub(super) mod sealed {
    use std::marker::PhantomData;

    use super::{Access, Launcher, NoUninit, Result};

    /// The kinds keep the implementations apart, which coherence could not.
    pub struct ByValue;
    pub struct ByAddress<T>(PhantomData<T>);

    pub trait Argument<Kind> {
        type Value: NoUninit;

        fn resolve(&mut self) -> (Self::Value, Option<Access<'_>>);
    }

    pub trait Arguments<Kinds> {
        fn launch(self, launcher: Launcher<'_, '_>) -> Result<()>;
    }
}

impl<T: NoUninit> sealed::Argument<sealed::ByValue> for T {
    type Value = T;

    #[inline(always)]
    fn resolve(&mut self) -> (T, Option<Access<'_>>) {
        (*self, None)
    }
}

macro_rules! by_address {
    ($([$($generics:tt)*] $argument:ty => |$this:ident| $access:expr;)*) => {$(
        impl<T: bytemuck::Pod, $($generics)*> sealed::Argument<sealed::ByAddress<T>> for $argument {
            type Value = u64;

            #[inline(always)]
            fn resolve(&mut self) -> (u64, Option<Access<'_>>) {
                let $this = self;
                let access = $access;
                (access.address() as u64, Some(access))
            }
        }
    )*};
}

by_address! {
    [S: DeviceSource<T>] &S => |source| S::read_access(source);
    [S: DeviceTarget<T>] &mut S => |target| S::write_access(target);
    [] DeviceView<'_, T> => |view| Self::read_access(view);
    [] DeviceViewMut<'_, T> => |view| Self::write_access(view);
}

/// Room for one value wherever it is packed.
#[repr(C, align(8))]
struct Slot<T>(T);

macro_rules! tuples {
    () => { tuples!(@impl); };
    ($argument:ident $kind:ident $value:ident $($rest:tt)*) => {
        tuples!(@impl $argument $kind $value $($rest)*);
        tuples!($($rest)*);
    };
    (@impl $($argument:ident $kind:ident $value:ident)*) => {
        impl<$($kind, $argument: Argument<$kind>),*> sealed::Arguments<($($kind,)*)> for ($($argument,)*) {
            #[inline(always)]
            fn launch(mut self, launcher: Launcher<'_, '_>) -> Result<()> {
                let ($($value,)*) = &mut self;
                $(let $value = $value.resolve();)*
                let values = [$(bytemuck::bytes_of(&$value.0)),*];
                let shapes = [$(ArgumentShape::of::<$argument::Value>()),*];
                let accesses = [$($value.1.unwrap_or(Access::NOTHING),)* launcher.module_access()];
                launcher.launch::<([u64; 2], $(Slot<$argument::Value>,)*), _, _>(values, shapes, accesses)
            }
        }
    };
}

tuples!(A KA a B KB b C KC c D KD d E KE e F KF f G KG g H KH h I KI i J KJ j K KK k L KL l M KM m N KN n O KO o P KP p);
