//! Calls any operator by name, and keeps what the call needs.

use std::any::Any;
use std::cell::RefCell;

use crate::support::*;

pub const F32: aclDataType = aclDataType::ACL_FLOAT;
pub const F16: aclDataType = aclDataType::ACL_FLOAT16;
pub const BF16: aclDataType = aclDataType::ACL_BF16;
pub const I32: aclDataType = aclDataType::ACL_INT32;
pub const I64: aclDataType = aclDataType::ACL_INT64;
pub const ND: aclFormat = aclFormat::ACL_FORMAT_ND;

/// An argument of phase 1.
#[derive(Clone, Copy)]
pub enum Arg {
    Pointer(*mut c_void),
    Int(i64),
    Float(f64),
}

pub use Arg::{Float, Int};
pub const NULL: Arg = Arg::Pointer(null_mut());

impl Arg {
    pub fn pointer<T>(self) -> *mut T {
        let Self::Pointer(pointer) = self else { panic!("the parameter is a pointer") };
        pointer.cast()
    }

    fn int(self) -> i64 {
        let Self::Int(value) = self else { panic!("the parameter is an integer") };
        value
    }
}

trait Parameter {
    fn of(arg: Arg) -> Self;
}

macro_rules! parameters {
    ($(<$($generic:ident)?> $type:ty = $conversion:expr;)*) => {$(
        impl<$($generic)?> Parameter for $type {
            fn of(arg: Arg) -> Self {
                $conversion(arg)
            }
        }
    )*};
}

parameters! {
    <T> *mut T = Arg::pointer;
    <T> *const T = Arg::pointer;
    <> i64 = Arg::int;
    <> i8 = |arg| Arg::int(arg) as _;
    <> u64 = |arg| Arg::int(arg) as _;
    <> usize = |arg| Arg::int(arg) as _;
    <> bool = |arg| Arg::int(arg) != 0;
    <> aclDataType = |arg| aclDataType(Arg::int(arg) as _);
    <> aclFormat = |arg| aclFormat(Arg::int(arg) as _);
    <> f64 = |arg| if let Float(value) = arg { value } else { panic!("the parameter is a float") };
}

macro_rules! define_invoke {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $returns:ty;)*) => {
        /// Calls a function of the operator library that returns a status.
        pub fn invoke(function: &str, args: &[Arg]) -> aclError {
            let mut args = args.iter().copied();
            let status: Box<dyn Any> = match function {
                $(stringify!($name) => Box::new(call!($name($(<$type>::of(args.next().unwrap())),*))),)*
                _ => panic!("there is no {function}"),
            };
            assert!(args.next().is_none(), "{function} has fewer parameters");
            *status.downcast().unwrap()
        }
    };
}

for_each_function!(ops, define_invoke);

/// The result of a successful phase 1.
#[derive(Clone, Copy, Debug)]
pub struct Prepared {
    pub workspace_size: u64,
    pub executor: *mut c_void,
}

/// A leased device with a stream. When dropped, it must have no finding and no leak.
pub struct Bench {
    pub stream: aclrtStream,
    cleanup: RefCell<Vec<Box<dyn FnOnce()>>>,
    pub rig: Rig,
}

impl Bench {
    pub fn new() -> Self {
        let mut bench = Self { stream: null_mut(), cleanup: RefCell::default(), rig: Rig::new() };
        bench.stream = bench.new_stream();
        bench
    }

    fn finally(&self, cleanup: impl FnOnce() + 'static) {
        self.cleanup.borrow_mut().push(Box::new(cleanup));
    }

    fn owned<T>(&self, handle: *mut T, destroy: &'static str) -> Arg {
        assert!(!handle.is_null());
        let handle = Arg::Pointer(handle.cast());
        self.finally(move || assert_eq!(invoke(destroy, &[handle]), ACL_SUCCESS));
        handle
    }

    pub fn new_stream(&self) -> aclrtStream {
        let stream = stream();
        self.finally(move || ok!(aclrtDestroyStream(stream)));
        stream
    }

    /// Memory that was never written.
    pub fn allocate(&self, bytes: usize) -> *mut c_void {
        let address = fresh(bytes.max(1));
        self.finally(move || ok!(aclrtFree(address)));
        address
    }

    pub fn upload<T>(&self, values: &[T]) -> *mut c_void {
        let (address, bytes) = (self.allocate(size_of_val(values)), size_of_val(values));
        if bytes > 0 {
            ok!(aclrtMemcpy(
                address,
                bytes,
                values.as_ptr().cast(),
                bytes,
                aclrtMemcpyKind::ACL_MEMCPY_HOST_TO_DEVICE
            ));
        }
        address
    }

    pub fn download<T: bytemuck::Pod>(&self, address: *mut c_void, len: usize) -> Vec<T> {
        assert_eq!(self.synchronize(), ACL_SUCCESS);
        let (mut values, bytes) = (vec![T::zeroed(); len], len * size_of::<T>());
        if bytes > 0 {
            ok!(aclrtMemcpy(
                values.as_mut_ptr().cast(),
                bytes,
                address,
                bytes,
                aclrtMemcpyKind::ACL_MEMCPY_DEVICE_TO_HOST
            ));
        }
        values
    }

    pub fn synchronize(&self) -> aclError {
        call!(aclrtSynchronizeStream(self.stream))
    }

    pub fn view(
        &self,
        address: *mut c_void,
        dtype: aclDataType,
        shape: &[i64],
        strides: &[i64],
        offset: i64,
    ) -> Arg {
        self.keep(describe(address, dtype, shape, strides, offset, ND))
    }

    pub fn dense(&self, address: *mut c_void, dtype: aclDataType, shape: &[i64]) -> Arg {
        self.view(address, dtype, shape, &[], 0)
    }

    /// Destroys a tensor descriptor with the bench.
    pub fn keep(&self, tensor: Arg) -> Arg {
        self.owned(tensor.pointer::<aclTensor>(), "aclDestroyTensor")
    }

    pub fn list(&self, tensors: &[Arg]) -> Arg {
        let tensors: Vec<_> =
            tensors.iter().map(|tensor| tensor.pointer::<aclTensor>().cast_const()).collect();
        self.owned(
            call!(aclCreateTensorList(tensors.as_ptr(), tensors.len() as u64)),
            "aclDestroyTensorList",
        )
    }

    pub fn scalar(&self, dtype: aclDataType, bytes: &[u8]) -> Arg {
        self.owned(
            call!(aclCreateScalar(bytes.as_ptr().cast_mut().cast(), dtype)),
            "aclDestroyScalar",
        )
    }

    pub fn float(&self, value: f32) -> Arg {
        self.scalar(F32, &value.to_ne_bytes())
    }

    pub fn ints(&self, values: &[i64]) -> Arg {
        self.owned(
            call!(aclCreateIntArray(values.as_ptr(), values.len() as u64)),
            "aclDestroyIntArray",
        )
    }

    pub fn prepare(&self, op: &str, args: &[Arg]) -> Result<Prepared, aclError> {
        let mut prepared = Prepared { workspace_size: 0, executor: null_mut() };
        let results =
            [(&raw mut prepared.workspace_size).cast(), (&raw mut prepared.executor).cast()]
                .map(Arg::Pointer);
        match invoke(&format!("aclnn{op}GetWorkspaceSize"), &[args, &results].concat()) {
            ACL_SUCCESS => Ok(prepared),
            code => Err(code),
        }
    }

    /// Both phases, on `stream`, with a workspace of their own.
    pub fn run_on(&self, stream: aclrtStream, op: &str, args: &[Arg]) {
        let prepared =
            self.prepare(op, args).unwrap_or_else(|code| panic!("{code}: {}", error_text()));
        let workspace = self.allocate(prepared.workspace_size as usize);
        assert_eq!(launch(op, workspace, prepared, stream), ACL_SUCCESS);
    }

    pub fn run(&self, op: &str, args: &[Arg]) {
        self.run_on(self.stream, op, args);
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            ok!(aclrtSynchronizeDevice());
            self.cleanup.take().into_iter().rev().for_each(|cleanup| cleanup());
            ok!(aclrtResetDevice(self.rig.device()));
            assert_eq!(self.rig.leaks(), []);
        }
    }
}

/// A tensor descriptor for the caller to destroy. No strides mean dense.
pub fn describe(
    address: *mut c_void,
    dtype: aclDataType,
    shape: &[i64],
    strides: &[i64],
    offset: i64,
    format: aclFormat,
) -> Arg {
    let strides = if strides.is_empty() { std::ptr::null() } else { strides.as_ptr() };
    let (dims, rank) = (shape.as_ptr(), shape.len() as u64);
    Arg::Pointer(
        call!(aclCreateTensor(dims, rank, dtype, strides, offset, format, dims, rank, address))
            .cast(),
    )
}

pub fn launch(
    op: &str,
    workspace: *mut c_void,
    prepared: Prepared,
    stream: aclrtStream,
) -> aclError {
    let args = [
        Arg::Pointer(workspace),
        Int(prepared.workspace_size as i64),
        Arg::Pointer(prepared.executor),
        Arg::Pointer(stream),
    ];
    invoke(&format!("aclnn{op}"), &args)
}

/// Where in its buffer each element of a view lies, in row-major order.
pub fn positions(offset: i64, shape: &[i64], strides: &[i64]) -> Vec<usize> {
    let mut positions = vec![offset as usize];
    for (&len, &stride) in shape.iter().zip(strides) {
        let along = |start| (0..len).map(move |index| start + (index * stride) as usize);
        positions = positions.into_iter().flat_map(along).collect();
    }
    positions
}
