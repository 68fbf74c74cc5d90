//! Offline models: their descriptions, twins and stand-ins.
//!
//! The simulator reads the inputs and outputs of a real `.om` file, but cannot run its machine code.
//! It runs the model's twin instead: a host function that gets the buffers through an [`Execution`].
//! Twins are found as [those of kernels](crate::twin) are, under the name in the file.
//!
//! ```
//! use ascend_sim_backend::models::StandInModel;
//!
//! // Sums rows of four; -1 stands for the batch size.
//! let file = StandInModel::new("row_sums")
//!     .input::<f32>("rows", &[-1, 4])
//!     .output::<f32>("sums", &[-1])
//!     .batch_sizes(&[1, 8])
//!     .twin(|execution| {
//!         let (rows, mut sums) = (execution.input::<f32>(0)?, execution.output::<f32>(0)?);
//!         sums.iter_mut().zip(rows.chunks(4)).for_each(|(sum, row)| *sum = row.iter().sum());
//!         Ok(())
//!     })
//!     .build();
//! assert!(file.starts_with(b"IMOD"));
//! ```

pub(crate) mod description;
mod element;
mod execution;
mod graph;
pub(crate) mod loaded;
mod stand_in;

pub use element::Element;
pub use execution::Execution;
pub(crate) use execution::ModelTwin;
pub use stand_in::StandInModel;
