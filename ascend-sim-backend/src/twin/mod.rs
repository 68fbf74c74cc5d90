//! Twins: host functions that stand for kernels and models.
//!
//! The simulator cannot run Ascend machine code. When a kernel is launched, it runs the kernel's
//! twin in stream order instead, once for all blocks. The twin takes the kernel's arguments, with a
//! [`Ptr`] for each device address, and reaches memory through a [`Launch`], which checks every access.
//!
//! ```
//! use ascend_sim_backend::twin::{Fault, Launch, Ptr, StandInKernel, StandInObject};
//!
//! fn saxpy(launch: &Launch, x: Ptr<f32>, y: Ptr<f32>, alpha: f32, n: u32) -> Result<(), Fault> {
//!     let (x, mut y) = (launch.read(x, n)?, launch.update(y, n)?);
//!     y.iter_mut().zip(x.iter()).for_each(|(y, x)| *y += alpha * x);
//!     Ok(())
//! }
//!
//! // An ELF object that loads like a compiled one, and brings its twins along.
//! let object = StandInObject::new().kernel(StandInKernel::new("saxpy").twin(saxpy)).build();
//! assert!(object.starts_with(b"\x7fELF"));
//! ```
//!
//! A twin is looked for in this order:
//!
//! 1. in the stand-in that was loaded, so tests that build their own never collide;
//! 2. among those registered for the test's own devices with [`Simulator::register_twin`], which is
//!    how a compiled object gets its twins;
//! 3. among those registered for the public devices.
//!
//! [`Simulator::register_twin`]: crate::Simulator::register_twin

mod function;
mod launch;
mod memory;
pub(crate) mod registry;
mod stand_in;

pub(crate) use function::Twin;
pub use function::TwinFn;
pub(crate) use launch::Origin;
pub use launch::{Fault, Launch};
pub use memory::{Ptr, Slice, SliceMut};
pub use stand_in::{StandInKernel, StandInObject};

pub use acl_sys::formats::kernel::CoreType;
