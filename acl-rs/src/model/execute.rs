//! Checks a run's buffers, and queues it.

use super::{Model, ModelInput, ModelOutput, ModelTensor};
use crate::sync::lock;
use crate::{Access, DataType, Error, ErrorKind, Result, Stream};

/// CANN's kernels assume that a model's buffers are aligned like its own allocations.
const ALIGNMENT: usize = 64;

impl Stream<'_> {
    /// Queues a run of `model`, after the earlier work on any stream that uses it or its buffers.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidArgument`] unless there is one buffer for each input and output, with its
    /// element type and [`element_count`](ModelTensor::element_count), starting on a 64-byte boundary.
    /// A type that Rust lacks is passed as `u8`. [`ErrorKind::Unsupported`] if a shape is only known
    /// when the model runs.
    ///
    /// # Example
    ///
    /// ```
    /// # let file = ascend_sim_backend::models::StandInModel::new("sum").input::<f32>("x", &[3]).output::<f32>("sum", &[1])
    /// #     .twin(|run| { run.output::<f32>(0)?[0] = run.input::<f32>(0)?.iter().sum(); Ok(()) }).build();
    /// # let device = acl_rs::Device::open(0)?;
    /// # let context = device.create_context()?;
    /// # let stream = context.create_stream()?;
    /// let model = context.load_model(&file)?;
    /// let x = stream.upload(&[1.0f32, 2.0, 3.0])?;
    /// let mut sum = stream.zeros::<f32>(1)?;
    /// stream.execute(&model, &[&x], &mut [&mut sum])?;
    /// assert_eq!(stream.download(&sum)?, [6.0]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias(
        "aclmdlExecute",
        "aclmdlExecuteAsync",
        "aclmdlCreateDataset",
        "aclmdlDestroyDataset"
    ))]
    #[doc(alias("aclmdlAddDatasetBuffer", "aclmdlGetDatasetBuffer", "aclmdlGetDatasetNumBuffers"))]
    pub fn execute(
        &self,
        model: &Model<'_>,
        inputs: &[&dyn ModelInput],
        outputs: &mut [&mut dyn ModelOutput],
    ) -> Result<()> {
        if !model.batch_sizes.is_empty() {
            let sizes = &model.batch_sizes;
            return Err(Error::invalid(format!(
                "the model has batch sizes {sizes:?}: choose one with `Stream::execute_batch`"
            )));
        }
        self.run_model(model, 0, inputs, outputs)
    }

    /// Like [`execute`](Self::execute), at one of the model's [`batch_sizes`](Model::batch_sizes).
    ///
    /// An input holds this batch, or has room for the largest. An output always has room for the
    /// largest, as CANN requires, and the result is at its front.
    ///
    /// ```
    /// # let file = ascend_sim_backend::models::StandInModel::new("double").batch_sizes(&[2, 4])
    /// #     .input::<i32>("x", &[-1]).output::<i32>("y", &[-1])
    /// #     .twin(|run| { run.output::<i32>(0)?.iter_mut().zip(&*run.input::<i32>(0)?).for_each(|(y, x)| *y = 2 * x); Ok(()) }).build();
    /// # let device = acl_rs::Device::open(0)?;
    /// # let context = device.create_context()?;
    /// # let stream = context.create_stream()?;
    /// let model = context.load_model(&file)?;
    /// assert_eq!(model.batch_sizes(), [2, 4]);
    /// let mut y = stream.zeros::<i32>(4)?;
    /// stream.execute_batch(&model, 2, &[&stream.upload(&[5, 6])?], &mut [&mut y])?;
    /// assert_eq!(stream.download(&y.slice(..2)?)?, [10, 12]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "aclmdlSetDynamicBatchSize")]
    pub fn execute_batch(
        &self,
        model: &Model<'_>,
        batch_size: usize,
        inputs: &[&dyn ModelInput],
        outputs: &mut [&mut dyn ModelOutput],
    ) -> Result<()> {
        let sizes = &model.batch_sizes;
        let branch = sizes.iter().position(|&size| size == batch_size);
        let branch = branch.ok_or_else(|| {
            Error::invalid(format!("the model's batch sizes are {sizes:?}, so not {batch_size}"))
        })?;
        self.run_model(model, branch, inputs, outputs)
    }

    fn run_model(
        &self,
        model: &Model<'_>,
        branch: usize,
        inputs: &[&dyn ModelInput],
        outputs: &mut [&mut dyn ModelOutput],
    ) -> Result<()> {
        for (side, tensors, given) in
            [("inputs", &model.inputs, inputs.len()), ("outputs", &model.outputs, outputs.len())]
        {
            if tensors.len() != given {
                return Err(Error::invalid(format!(
                    "the model's {side} are {tensors:?}, but it was given {given}"
                )));
            }
        }
        let batch_size = model.batch_sizes.get(branch).copied();
        let inputs = model
            .inputs
            .iter()
            .zip(inputs)
            .map(|(tensor, input)| check("input", tensor, batch_size, input.input()));
        let outputs = model
            .outputs
            .iter()
            .zip(outputs)
            .map(|(tensor, output)| check("output", tensor, None, output.output()));
        let buffers = inputs.chain(outputs).collect::<Result<Vec<_>>>()?;

        crate::runtime::api()?;
        // Held until the run is stamped, so that a run from another thread is ordered after it.
        let datasets = &lock(&model.datasets)[branch];
        let mut accesses = buffers;
        accesses.extend(
            [model.held.exclusive()]
                .into_iter()
                .chain(datasets.selector.as_ref().map(|selector| selector.shared())),
        );
        self.submit_unwatched(&accesses, |_, stream| {
            // SAFETY: the buffers are checked, and `submit` keeps them until the run has ended.
            unsafe { datasets.execute(model.id, &accesses, stream) }
                .map_err(|error| self.core().fail_unless_refused(error))
        })
    }
}

/// A buffer must have room for the largest batch, or else hold exactly one of `batch_size`.
fn check<'a>(
    side: &str,
    tensor: &ModelTensor,
    batch_size: Option<usize>,
    (given_type, buffer): (DataType, Access<'a>),
) -> Result<Access<'a>> {
    let refused = |kind, why: std::fmt::Arguments<'_>| {
        Err(Error::new(kind, format!("{side} `{tensor}` {why}")))
    };
    let Some(largest) = tensor.element_count() else {
        return refused(
            ErrorKind::Unsupported,
            format_args!("has a shape that is only known when the model runs"),
        );
    };
    let rust_type =
        tensor.data_type().filter(|&data_type| has_rust_type(data_type)).unwrap_or(DataType::U8);
    if given_type != rust_type {
        return refused(
            ErrorKind::InvalidArgument,
            format_args!("was given a buffer of {given_type}"),
        );
    }

    let element_bytes = tensor.data_type().map_or(1, DataType::size).max(1);
    let shape = batch_size.and_then(|size| tensor.shape_at(size));
    let exact = shape
        .map_or(largest, |shape| shape.iter().fold(1, |count, &dim| dim.saturating_mul(count)));
    if ![exact, largest]
        .iter()
        .any(|count| count.checked_mul(element_bytes) == Some(buffer.bytes()))
    {
        let or_largest = if exact == largest { String::new() } else { format!(" or {largest}") };
        let given = buffer.bytes() / element_bytes;
        return refused(
            ErrorKind::InvalidArgument,
            format_args!("needs {exact}{or_largest} elements, not {given}"),
        );
    }
    if !buffer.address().addr().is_multiple_of(ALIGNMENT) {
        return refused(
            ErrorKind::InvalidArgument,
            format_args!("was given a view that does not start on a {ALIGNMENT}-byte boundary"),
        );
    }
    Ok(buffer)
}

fn has_rust_type(data_type: DataType) -> bool {
    use DataType::*;
    matches!(data_type, F16 | BF16 | F32 | F64 | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | Bool)
}
