//! What a copy can read and write.
//!
//! The traits are sealed: unsafe code trusts what they return.

use std::sync::Arc;

use bytemuck::Pod;

use super::{Access, Buffer, Location, OnDevice, Pinned, View, ViewMut};
use crate::context::Core;
use crate::order::Mode;

/// What a copy can read: buffers, views, slices, arrays and vectors, also behind `&`, `Box` and `Arc`.
pub trait Source<T: Pod>: sealed::Source<T> {}
impl<T: Pod, S: sealed::Source<T> + ?Sized> Source<T> for S {}

/// What a copy can write: buffers, mutable views, slices, arrays and vectors, also behind `&mut` and `Box`.
pub trait Target<T: Pod>: sealed::Target<T> {}
impl<T: Pod, S: sealed::Target<T> + ?Sized> Target<T> for S {}

/// A [`Source`] in device memory.
pub trait DeviceSource<T: Pod>: Source<T> + sealed::InDeviceMemory {
    /// All of it, as a view.
    fn device_view(&self) -> View<'_, T, OnDevice>;

    /// Declares that work reads it.
    #[inline]
    fn read_access(&self) -> Access<'_> {
        self.device_view().access
    }
}

/// A [`Target`] in device memory.
pub trait DeviceTarget<T: Pod>: Target<T> + DeviceSource<T> {
    /// Declares that work writes it, and may read it.
    fn write_access(&mut self) -> Access<'_>;
}

/// A source, taken apart.
pub enum Input<'a, T> {
    Device(Tracked<'a>),
    Pinned(Tracked<'a>),
    Slice(&'a [T]),
}

/// A target, taken apart.
pub enum Output<'a, T> {
    Device(Tracked<'a>),
    Pinned(Tracked<'a>),
    Slice(&'a mut [T]),
}

/// Memory of a context.
#[derive(Clone, Copy)]
pub struct Tracked<'a> {
    pub(crate) core: &'a Core,
    pub(crate) access: Access<'a>,
    pub(crate) len: usize,
}

impl<T> Input<'_, T> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Device(memory) | Self::Pinned(memory) => memory.len,
            Self::Slice(slice) => slice.len(),
        }
    }
}

impl<T> Output<'_, T> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Device(memory) | Self::Pinned(memory) => memory.len,
            Self::Slice(slice) => slice.len(),
        }
    }
}

impl<'a> Tracked<'a> {
    #[inline]
    fn of<T: Pod, L: Location>(view: View<'a, T, L>, mode: Mode) -> Self {
        Self { core: view.core, access: view.access.with_mode(mode), len: view.len() }
    }

    /// The memory of an [`Input::Pinned`] or [`Output::Pinned`], as bytes.
    pub(crate) fn pinned_bytes(self) -> View<'a, u8, Pinned> {
        View::new(self.core, self.access.with_mode(Mode::Read), self.access.bytes)
    }
}

#[inline]
fn input<T: Pod, L: Location>(view: View<'_, T, L>) -> Input<'_, T> {
    match L::SPACE {
        super::Space::Device => Input::Device(Tracked::of(view, Mode::Read)),
        super::Space::Pinned => Input::Pinned(Tracked::of(view, Mode::Read)),
    }
}

#[inline]
fn output<T: Pod, L: Location>(view: View<'_, T, L>, mode: Mode) -> Output<'_, T> {
    match L::SPACE {
        super::Space::Device => Output::Device(Tracked::of(view, mode)),
        super::Space::Pinned => Output::Pinned(Tracked::of(view, mode)),
    }
}

mod sealed {
    pub trait Source<T> {
        fn input(&self) -> super::Input<'_, T>;
    }
    pub trait Target<T> {
        fn output(&mut self) -> super::Output<'_, T>;
    }
    pub trait InDeviceMemory {}
}

macro_rules! sources {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $input:expr;)*) => {$(
        impl<T: Pod, $($generics)*> sealed::Source<T> for $type {
            #[inline]
            fn input(&self) -> Input<'_, T> {
                let $this = self;
                $input
            }
        }
    )*};
}

sources! {
    [L: Location] Buffer<'_, T, L> => |buffer| input(buffer.view());
    [L: Location] View<'_, T, L> => |view| input(*view);
    [L: Location] ViewMut<'_, T, L> => |view| input(view.view());
    [] [T] => |slice| Input::Slice(slice);
    [const N: usize] [T; N] => |array| Input::Slice(array);
    [] Vec<T> => |vector| Input::Slice(vector);
    [S: Source<T> + ?Sized] &S => |pointer| S::input(pointer);
    [S: Source<T> + ?Sized] &mut S => |pointer| S::input(pointer);
    [S: Source<T> + ?Sized] Box<S> => |pointer| S::input(pointer);
    [S: Source<T> + ?Sized] Arc<S> => |pointer| S::input(pointer);
}

macro_rules! targets {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $output:expr;)*) => {$(
        impl<T: Pod, $($generics)*> sealed::Target<T> for $type {
            #[inline]
            fn output(&mut self) -> Output<'_, T> {
                let $this = self;
                $output
            }
        }
    )*};
}

targets! {
    [L: Location] Buffer<'_, T, L> => |buffer| output(buffer.view(), Mode::WriteAlone);
    [L: Location] ViewMut<'_, T, L> => |view| output(view.view(), Mode::Write);
    [] [T] => |slice| Output::Slice(slice);
    [const N: usize] [T; N] => |array| Output::Slice(array);
    [] Vec<T> => |vector| Output::Slice(vector);
    [S: Target<T> + ?Sized] &mut S => |pointer| S::output(pointer);
    [S: Target<T> + ?Sized] Box<S> => |pointer| S::output(pointer);
}

macro_rules! device_sources {
    ($([$($inner:ident)?] $type:ty => |$this:ident| $view:expr;)*) => {$(
        impl<T: Pod, $($inner: DeviceSource<T> + ?Sized)?> DeviceSource<T> for $type {
            #[inline]
            fn device_view(&self) -> View<'_, T, OnDevice> {
                let $this = self;
                $view
            }
        }
    )*};
}

device_sources! {
    [] Buffer<'_, T, OnDevice> => |buffer| buffer.view();
    [] View<'_, T, OnDevice> => |view| *view;
    [] ViewMut<'_, T, OnDevice> => |view| view.view();
    [S] &S => |pointer| S::device_view(pointer);
    [S] &mut S => |pointer| S::device_view(pointer);
    [S] Box<S> => |pointer| S::device_view(pointer);
    [S] Arc<S> => |pointer| S::device_view(pointer);
}

impl<T> sealed::InDeviceMemory for Buffer<'_, T, OnDevice> {}
impl<T> sealed::InDeviceMemory for View<'_, T, OnDevice> {}
impl<T: Pod> sealed::InDeviceMemory for ViewMut<'_, T, OnDevice> {}
impl<S: sealed::InDeviceMemory + ?Sized> sealed::InDeviceMemory for &S {}
impl<S: sealed::InDeviceMemory + ?Sized> sealed::InDeviceMemory for &mut S {}
impl<S: sealed::InDeviceMemory + ?Sized> sealed::InDeviceMemory for Box<S> {}
impl<S: sealed::InDeviceMemory + ?Sized> sealed::InDeviceMemory for Arc<S> {}

// For every type at once, or a user's trait object, which has its supertraits' seals, could add its own.
impl<T: Pod, S: Target<T> + DeviceSource<T> + ?Sized> DeviceTarget<T> for S {
    #[inline]
    fn write_access(&mut self) -> Access<'_> {
        match self.output() {
            Output::Device(memory) => memory.access,
            _ => unreachable!("a `DeviceSource` is in device memory"),
        }
    }
}
