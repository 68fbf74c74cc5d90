//! Turns a function with typed parameters into a twin.

use std::sync::Arc;

use acl_sys::formats::kernel::ArgumentShape;
use bytemuck::Pod;

use super::{Fault, Launch};

/// A kernel's twin, with its parameter types erased.
pub(crate) type Twin = Arc<dyn Fn(&Launch<'_>) -> Result<(), Fault> + Send + Sync>;

/// A function that can be a kernel's twin: `Fn(&Launch, A, B, ...) -> Result<(), Fault>`.
///
/// It takes up to 16 parameters, each a [`Ptr`](super::Ptr) or another [`Pod`] type.
pub trait TwinFn<Parameters>: Send + Sync + 'static {
    #[doc(hidden)]
    const SHAPES: &[ArgumentShape];

    #[doc(hidden)]
    fn call(&self, launch: &Launch<'_>) -> Result<(), Fault>;
}

pub(crate) fn erase<P>(twin: impl TwinFn<P>) -> Twin {
    Arc::new(move |launch| twin.call(launch))
}

macro_rules! twin_fn {
    () => { twin_fn!(@impl); };
    ($first:ident $first_offset:ident $($rest:tt)*) => {
        twin_fn!(@impl $first $first_offset $($rest)*);
        twin_fn!($($rest)*);
    };
    (@impl $($parameter:ident $offset:ident)*) => {
        impl<Function, $($parameter: Pod),*> TwinFn<($($parameter,)*)> for Function
        where
            Function: Fn(&Launch<'_>, $($parameter),*) -> Result<(), Fault> + Send + Sync + 'static,
        {
            const SHAPES: &[ArgumentShape] = &[$(ArgumentShape::of::<$parameter>()),*];

            fn call(&self, launch: &Launch<'_>) -> Result<(), Fault> {
                let [$($offset),*] = launch.offsets([$(ArgumentShape::of::<$parameter>()),*])?;
                self(launch, $(launch.argument::<$parameter>($offset)?),*)
            }
        }
    };
}

twin_fn!(A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);
