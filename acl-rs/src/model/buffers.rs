//! What a model can read and write, whatever the element type.

use crate::{
    Access, DataType, DeviceBuffer, DeviceSource, DeviceTarget, DeviceView, DeviceViewMut, Element,
};

/// A device buffer or view that a model can read. Sealed.
pub trait ModelInput: sealed::Input {}

/// A device buffer or mutable view that a model can write. Sealed.
pub trait ModelOutput: sealed::Output {}

mod sealed {
    use super::{Access, DataType};

    pub trait Input {
        fn input(&self) -> (DataType, Access<'_>);
    }

    pub trait Output {
        fn output(&mut self) -> (DataType, Access<'_>);
    }
}

macro_rules! inputs {
    ($($buffer:ident),*) => {$(
        impl<T: Element> ModelInput for $buffer<'_, T> {}
        impl<T: Element> sealed::Input for $buffer<'_, T> {
            fn input(&self) -> (DataType, Access<'_>) {
                (T::DATA_TYPE, self.read_access())
            }
        }
    )*};
}

macro_rules! outputs {
    ($($buffer:ident),*) => {$(
        impl<T: Element> ModelOutput for $buffer<'_, T> {}
        impl<T: Element> sealed::Output for $buffer<'_, T> {
            fn output(&mut self) -> (DataType, Access<'_>) {
                (T::DATA_TYPE, self.write_access())
            }
        }
    )*};
}

inputs!(DeviceBuffer, DeviceView, DeviceViewMut);
outputs!(DeviceBuffer, DeviceViewMut);
