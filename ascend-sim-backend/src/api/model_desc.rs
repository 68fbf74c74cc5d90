//! What `aclmdlDesc` says about a model's inputs and outputs.

use crate::arguments::c_text;
use crate::models::description::TensorInfo;
use crate::models::loaded::LoadedModel;
use crate::prelude::*;

/// Each is empty until `aclmdlGetDesc` fills it.
static DESCRIPTIONS: Handles<Mutex<Option<Arc<LoadedModel>>>> = Handles::new("model description");

pub(crate) fn aclmdlCreateDesc() -> *mut aclmdlDesc {
    DESCRIPTIONS.insert(Arc::default()).cast()
}

pub(crate) fn aclmdlDestroyDesc(desc: *mut aclmdlDesc) -> Result {
    non_null(desc, "modelDesc")?;
    DESCRIPTIONS.remove(desc.cast()).map(drop)
}

pub(crate) fn aclmdlGetDesc(desc: *mut aclmdlDesc, id: u32) -> Result {
    non_null(desc, "modelDesc")?;
    *DESCRIPTIONS.get(desc.cast())?.lock() = Some(LoadedModel::get(id)?);
    Ok(())
}

/// Writes the same questions for the inputs and for the outputs.
macro_rules! questions {
    ($side:ident: $count:ident, $size:ident, $dims:ident, $data_type:ident, $format:ident, $name:ident, $index:ident) => {
        pub(crate) fn $count(desc: *mut aclmdlDesc) -> Result<usize> {
            Ok(model(desc)?.description.$side.len())
        }

        pub(crate) fn $size(desc: *mut aclmdlDesc, index: usize) -> Result<usize> {
            Ok(tensor(&model(desc)?.description.$side, index)?.bytes)
        }

        pub(crate) unsafe fn $dims(
            desc: *const aclmdlDesc,
            index: usize,
            dims: *mut aclmdlIODims,
        ) -> Result {
            // SAFETY: the C caller passes null or a writable pointer.
            unsafe { Out::acl(dims, "dims") }?
                .set(io_dims(tensor(&model(desc)?.description.$side, index)?, None));
            Ok(())
        }

        pub(crate) fn $data_type(desc: *const aclmdlDesc, index: usize) -> aclDataType {
            let known = model(desc)
                .and_then(|model| Ok(tensor(&model.description.$side, index)?.data_type));
            known.unwrap_or(aclDataType::ACL_DT_UNDEFINED)
        }

        pub(crate) fn $format(desc: *const aclmdlDesc, index: usize) -> aclFormat {
            let known =
                model(desc).and_then(|model| Ok(tensor(&model.description.$side, index)?.format));
            known.unwrap_or(aclFormat::ACL_FORMAT_UNDEFINED)
        }

        pub(crate) fn $name(desc: *const aclmdlDesc, index: usize) -> *const c_char {
            // The description keeps the model, and so the name, alive.
            let known = model(desc)
                .and_then(|model| Ok(tensor(&model.description.$side, index)?.name.as_ptr()));
            known.unwrap_or(c"".as_ptr())
        }

        pub(crate) unsafe fn $index(
            desc: *const aclmdlDesc,
            name: *const c_char,
            index: *mut usize,
        ) -> Result {
            // SAFETY: the C caller passes null or valid pointers.
            let (name, out) = unsafe { (c_text(name, "name")?, Out::acl(index, "index")?) };
            let found = model(desc)?
                .description
                .$side
                .iter()
                .position(|tensor| tensor.name.as_bytes() == name.as_bytes());
            out.set(found.ok_or_else(|| {
                Error::new(
                    ACL_ERROR_INVALID_PARAM,
                    format!("none of the {} is named `{name}`", stringify!($side)),
                )
            })?);
            Ok(())
        }
    };
}

questions!(inputs: aclmdlGetNumInputs, aclmdlGetInputSizeByIndex, aclmdlGetInputDims, aclmdlGetInputDataType,
    aclmdlGetInputFormat, aclmdlGetInputNameByIndex, aclmdlGetInputIndexByName);
questions!(outputs: aclmdlGetNumOutputs, aclmdlGetOutputSizeByIndex, aclmdlGetOutputDims, aclmdlGetOutputDataType,
    aclmdlGetOutputFormat, aclmdlGetOutputNameByIndex, aclmdlGetOutputIndexByName);

pub(crate) unsafe fn aclmdlGetCurOutputDims(
    desc: *const aclmdlDesc,
    index: usize,
    dims: *mut aclmdlIODims,
) -> Result {
    let model = model(desc)?;
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::acl(dims, "dims") }?
        .set(io_dims(tensor(&model.description.outputs, index)?, *model.current_branch.lock()));
    Ok(())
}

pub(crate) unsafe fn aclmdlGetDynamicBatch(
    desc: *const aclmdlDesc,
    batch: *mut aclmdlBatch,
) -> Result {
    let sizes = &model(desc)?.description.batch_sizes;
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::acl(batch, "batch") }?
        .set(aclmdlBatch { batchCount: sizes.len(), batch: padded(sizes.iter().copied()) });
    Ok(())
}

fn model(desc: *const aclmdlDesc) -> Result<Arc<LoadedModel>> {
    non_null(desc, "modelDesc")?;
    let model = DESCRIPTIONS.get(desc as _)?.lock().clone();
    model.ok_or_else(|| {
        Error::new(ACL_ERROR_INVALID_PARAM, "the description is empty: call aclmdlGetDesc first")
    })
}

fn tensor(tensors: &[TensorInfo], index: usize) -> Result<&TensorInfo> {
    let past_end = || {
        Error::new(
            ACL_ERROR_INVALID_PARAM,
            format!("index {index} is past the last of {}", tensors.len()),
        )
    };
    tensors.get(index).ok_or_else(past_end)
}

fn io_dims(tensor: &TensorInfo, branch: Option<usize>) -> aclmdlIODims {
    let dims = tensor.dims_at(branch);
    // A long name is cut, and leaves room for its NUL.
    let name = tensor.name.as_bytes().iter().take(127).map(|&byte| byte as c_char);
    aclmdlIODims { name: padded(name), dimCount: dims.len(), dims: padded(dims.iter().copied()) }
}

fn padded<T: Default, const N: usize>(mut values: impl Iterator<Item = T>) -> [T; N] {
    std::array::from_fn(|_| values.next().unwrap_or_default())
}
