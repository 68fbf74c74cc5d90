//! The two phases of an aclnn operator: plan it on the host, then queue it with a workspace.

use std::ffi::{CString, c_void};
use std::mem;
use std::ptr;

use acl_sys::{Api, aclOpExecutor, aclnnStatus, aclrtStream};

use super::OperatorArguments;
use super::descriptors::{Accesses, Descriptors};
use crate::error::{Error, ErrorKind, Result, check};
use crate::order::Mode;
use crate::sync::Handle;
use crate::{Stream, runtime};

/// Phase 1: makes the descriptors, and gets the workspace's size and the executor.
type Plan<'p, 'a> =
    dyn FnMut(&mut Descriptors<'a>, &mut u64, &mut *mut aclOpExecutor) -> Result<()> + 'p;

/// Phase 2, which is the same for every operator.
type Queue = unsafe extern "C" fn(*mut c_void, u64, *mut aclOpExecutor, aclrtStream) -> aclnnStatus;

/// Any aclnn operator of the installed CANN, for [`Stream::run_operator`].
#[derive(Clone, Debug)]
pub struct Operator {
    name: String,
    plan_name: String,
    plan: Handle,
    queue: Handle,
}

impl Operator {
    /// Looks up the two functions of an operator, by a name such as `aclnnExp`.
    ///
    /// # Errors
    /// [`ErrorKind::Unsupported`] if CANN lacks one.
    pub fn find(name: &str) -> Result<Self> {
        let api = runtime::api()?;
        let find = |name: &str| {
            let symbol = CString::new(name).ok().and_then(|name| api.symbol(&name));
            let text = format_args!("unsupported: this CANN has no {name:?}");
            let symbol = symbol.ok_or_else(|| Error::new(ErrorKind::Unsupported, text));
            symbol.map(|address| Handle(address.as_ptr()))
        };
        let plan_name = format!("{name}GetWorkspaceSize");
        Ok(Self { queue: find(name)?, plan: find(&plan_name)?, name: name.to_owned(), plan_name })
    }
}

impl Stream<'_> {
    /// Queues an operator that has no safe method. Like those, it is ordered with other work on its
    /// tensors, gets its workspace from the pool, and can be captured.
    ///
    /// `arguments` are those of `aclnnXGetWorkspaceSize` without the last two;
    /// [`OperatorArguments`] has their types.
    ///
    /// ```
    /// use acl_rs::{Context, Operator, Scalar};
    ///
    /// let stream = Context::shared(0)?.create_stream()?;
    /// let (a, b) = (stream.tensor(&[2], &[1.0f32, 2.0])?, stream.tensor(&[2], &[3.0f32, 4.0])?);
    /// let mut out = stream.zero_tensor::<f32>(&[2])?;
    /// let add = Operator::find("aclnnAdd")?;
    /// // SAFETY: aclnnAdd takes (self, other, alpha, out), and writes only `out`.
    /// unsafe { stream.run_operator(&add, (&a, &b, Scalar::new(10.0f32), &mut out)) }?;
    /// assert_eq!(stream.to_vec(&out)?, [31.0, 42.0]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    ///
    /// # Safety
    /// - The arguments match the C prototype in number, order and type. An integer literal needs
    ///   its suffix: Rust takes `1` for an `i32`.
    /// - The operator writes only the tensors that are passed as mutable.
    /// - It stays within its tensors: CANN checks no index that is device data, nor every shape.
    #[doc(alias = "aclDestroyAclOpExecutor")]
    pub unsafe fn run_operator<'a>(
        &self,
        operator: &Operator,
        arguments: impl OperatorArguments<'a>,
    ) -> Result<()> {
        let mut arguments = Some(arguments);
        let mut plan = |descriptors: &mut Descriptors<'a>, size: &mut _, executor: &mut _| {
            let arguments = arguments.take().expect("an operator is planned once");
            // SAFETY: the caller vouches for the signature.
            let status = unsafe { arguments.plan(operator.plan.0, descriptors, size, executor) }?;
            check(descriptors.api, &operator.plan_name, Ok(status))
        };
        // SAFETY: both phases are of one operator, and the caller vouches for what it does.
        unsafe { self.launch_operator(&operator.name, operator.queue.0, &mut plan) }
    }

    /// # Safety
    /// `queue` is phase 2 of the operator that `plan` plans. That operator touches no memory but
    /// its descriptors' elements, and writes only those of writable operands.
    pub(super) unsafe fn launch_operator(
        &self,
        name: &str,
        queue: *mut c_void,
        plan: &mut Plan<'_, '_>,
    ) -> Result<()> {
        // Phase 1 looks at the current device.
        let entered = self.core().enter()?;
        let mut descriptors = Descriptors::new(entered.api);
        let (mut size, mut raw) = (0, ptr::null_mut());
        plan(&mut descriptors, &mut size, &mut raw)?;
        let executor = Executor { api: entered.api, raw };
        // SAFETY: only the operator sees the workspace.
        let workspace = unsafe { self.uninit::<u8>(size as usize) }?;
        let mut accesses = Accesses::from_slice(&descriptors.accesses);
        accesses.push(workspace.access(Mode::WriteAlone));
        self.submit_inline(&accesses, false, |api, stream| {
            // Phase 2 frees the executor, also when it fails.
            mem::forget(executor);
            // SAFETY: the caller vouches for the function; `submit` keeps all the memory for this work.
            let status = unsafe {
                mem::transmute::<*mut c_void, Queue>(queue)(
                    workspace.as_raw().cast(),
                    size,
                    raw,
                    stream,
                )
            };
            // Some of its kernels may have been queued, so nobody can say what the output holds.
            check(api, name, Ok(status)).map_err(|error| self.core().fail(error))
        })
    }
}

/// An executor that has not reached phase 2.
struct Executor {
    api: &'static Api,
    raw: *mut aclOpExecutor,
}

impl Drop for Executor {
    #[cold]
    fn drop(&mut self) {
        // SAFETY: phase 1 made it, and nothing else frees it.
        let _ = unsafe { self.api.aclDestroyAclOpExecutor(self.raw) };
    }
}

/// Queues a declared operator: `aclnn!(stream, aclnnNeg / aclnnNegGetWorkspaceSize(x, out))`. The
/// compiler checks the arguments against the prototype.
///
/// The caller has checked the shapes and indices, and only the output operands are writable. That
/// is what every use relies on, which is why the macro does not leave this module.
macro_rules! aclnn {
    ($stream:expr, $queue:ident / $plan:ident($($argument:expr),* $(,)?)) => {
        (|| {
            use $crate::ops::argument::Argument;
            let stream: &$crate::Stream<'_> = $stream;
            let queue = stream.core().api.address(acl_sys::Function::$queue)?.as_ptr();
            // SAFETY: both phases are of one operator; the rest is the duty stated above.
            unsafe {
                stream.launch_operator(stringify!($queue), queue, &mut |descriptors, size, executor| {
                    let api = descriptors.api;
                    $crate::error::call!(api, $plan($(Argument::pass($argument, descriptors)?,)* size, executor))
                })
            }
        })()
    };
}
pub(super) use aclnn;
