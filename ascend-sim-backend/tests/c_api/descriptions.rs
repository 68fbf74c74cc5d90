//! Tensor descriptions, quirks included.

use std::ffi::CStr;

use aclDataType as T;
use aclFormat as F;
use ascend_sim_backend::{Release, TensorDescription, settings};

use crate::support::*;

fn describe(data_type: aclDataType, dims: &[i64], format: aclFormat) -> *mut aclTensorDesc {
    call!(aclCreateTensorDesc(data_type, dims.len() as i32, dims.as_ptr(), format))
}

fn seen(desc: *const aclTensorDesc) -> TensorDescription {
    TensorDescription::of(desc).unwrap()
}

#[test]
fn counts_and_sizes_are_zero_when_unknown() {
    let cases: [(&[i64], usize, usize, usize); 6] = [
        (&[], 0, 1, 4),
        (&[2, 3], 2, 6, 24),
        (&[2, -1], 2, 0, 0),
        (&[-2], ACL_UNKNOWN_RANK as usize, 0, 0),
        (&[1 << 32, 1 << 32], 2, 0, 0),
        (&[1 << 31, 1 << 31], 2, 1 << 62, 0),
    ];
    for (dims, rank, count, size) in cases {
        let desc = describe(T::ACL_FLOAT, dims, F::ACL_FORMAT_ND);
        let got = (
            call!(aclGetTensorDescNumDims(desc)),
            call!(aclGetTensorDescElementCount(desc)),
            call!(aclGetTensorDescSize(desc)),
        );
        assert_eq!(got, (rank, count, size), "{dims:?}");
        assert_eq!(call!(aclGetTensorDescDim(desc, 1)), dims.get(1).copied().unwrap_or(-1));
        assert_eq!(call!(aclGetTensorDescDimV2(desc, dims.len(), &mut 0)), ACL_ERROR_INVALID_PARAM);
        call!(aclDestroyTensorDesc(desc));
    }
}

#[test]
fn null_gets_each_functions_own_answer() {
    let none = null_mut();
    assert!(call!(aclCreateTensorDesc(T::ACL_FLOAT, -1, &1, F::ACL_FORMAT_ND)).is_null());
    assert!(call!(aclCreateTensorDesc(T::ACL_FLOAT, 1, null(), F::ACL_FORMAT_ND)).is_null());
    assert_eq!(
        (call!(aclGetTensorDescType(none)).0, call!(aclGetTensorDescFormat(none)).0),
        (-1, -1)
    );
    assert_eq!(unsafe { CStr::from_ptr(call!(aclGetTensorDescName(none))) }, c"");
    assert!(
        call!(aclGetTensorDescByIndex(none, 0)).is_null()
            && call!(aclGetTensorDescAddress(none)).is_null()
    );
    ok!(aclSetTensorFormat(none, F::ACL_FORMAT_ND));
    ok!(aclSetTensorOriginFormat(none, F::ACL_FORMAT_ND));
    call!(aclDestroyTensorDesc(none));

    let desc = describe(T::ACL_FLOAT, &[], F::ACL_FORMAT_ND);
    let refused = [
        call!(aclSetTensorShape(desc, 0, null())),
        call!(aclSetTensorShapeRange(none, 0, null_mut())),
        call!(aclSetTensorValueRange(desc, 1, null_mut())),
        call!(aclSetTensorDynamicInput(desc, null())),
        call!(aclSetTensorConst(desc, [0u8].as_mut_ptr().cast(), 0)),
        call!(aclSetTensorPlaceMent(none, aclMemType::ACL_MEMTYPE_HOST)),
        call!(aclTransTensorDescFormat(desc, F::ACL_FORMAT_ND, null_mut())),
    ];
    assert_eq!(refused, [ACL_ERROR_INVALID_PARAM; 7]);
    call!(aclDestroyTensorDesc(desc));
}

#[test]
fn the_getters_show_the_origin_and_hide_the_storage() {
    let desc = describe(T::ACL_FLOAT16, &[2, 3], F::ACL_FORMAT_ND);
    ok!(aclSetTensorStorageFormat(desc, F::ACL_FORMAT_FRACTAL_NZ));
    ok!(aclSetTensorStorageShape(desc, 4, [1, 1, 16, 16].as_ptr()));
    assert_eq!(
        (call!(aclGetTensorDescFormat(desc)), call!(aclGetTensorDescSize(desc))),
        (F::ACL_FORMAT_ND, 12)
    );
    assert_eq!(
        (seen(desc).storage_format, seen(desc).storage_shape),
        (F::ACL_FORMAT_FRACTAL_NZ, vec![1, 1, 16, 16])
    );
    ok!(aclSetTensorOriginShape(desc, 2, [-1, 7].as_ptr()));
    assert_eq!(call!(aclGetTensorDescDim(desc, 1)), 7);

    let mut range = [0; 2];
    ok!(aclSetTensorShapeRange(desc, 1, &mut [1, 9]));
    ok!(aclGetTensorDescDimRange(desc, 0, 2, range.as_mut_ptr()));
    assert_eq!(range, [1, 9]);
    for (axis, room) in [(1, 2), (0, 1)] {
        assert_eq!(
            call!(aclGetTensorDescDimRange(desc, axis, room, range.as_mut_ptr())),
            ACL_ERROR_INVALID_PARAM
        );
    }

    call!(aclSetTensorDescName(desc, c"x".as_ptr()));
    call!(aclSetTensorDescName(desc, call!(aclGetTensorDescName(desc))));
    assert_eq!(&*seen(desc).name, c"x");
    call!(aclSetTensorDescName(desc, null()));
    assert_eq!(&*seen(desc).name, c"");
    call!(aclDestroyTensorDesc(desc));
}

#[test]
fn a_conversion_keeps_the_old_label_and_a_fractal_needs_its_block_size() {
    let convert = |dims: &[i64], from, to| {
        let (source, mut result) = (describe(T::ACL_FLOAT16, dims, from), null_mut());
        let code = call!(aclTransTensorDescFormat(source, to, &mut result));
        let converted =
            TensorDescription::of(result).map(|converted| (converted.shape, converted.format));
        [source, result].into_iter().for_each(|desc| call!(aclDestroyTensorDesc(desc)));
        converted.ok_or(code)
    };
    let (nchw, nd, nz) = (F::ACL_FORMAT_NCHW, F::ACL_FORMAT_ND, F::ACL_FORMAT_FRACTAL_NZ);
    assert_eq!(
        convert(&[1, 17, 2, 3], nchw, F::ACL_FORMAT_NC1HWC0),
        Ok((vec![1, 2, 2, 3, 16], nchw))
    );
    assert_eq!(convert(&[20, 20], nd, aclFormat(nz.0 | 4 << 24)), Ok((vec![3, 2, 16, 8], nd)));
    let bare = match settings().unwrap().release {
        Release::Legacy => Ok((vec![2, 2, 16, 16], nd)),
        _ => Err(ACL_ERROR_GE_SHAPE_INVALID),
    };
    assert_eq!(convert(&[20, 20], nd, nz), bare);
    assert_eq!(convert(&[1, 2, 3, 4], nchw, nchw), Err(ACL_ERROR_GE_FORMAT_INVALID));
    assert_eq!(convert(&[1, -1, 3, 4], nchw, F::ACL_FORMAT_NHWC), Err(ACL_ERROR_GE_SHAPE_INVALID));
}

#[test]
fn an_overrun_and_a_stale_description_are_findings() {
    let rig = Rig::new();
    let desc = describe(T::ACL_FLOAT, &[1], F::ACL_FORMAT_ND);
    assert_eq!(call!(aclGetTensorDescByIndex(desc, 0)), desc);
    assert!(call!(aclGetTensorDescByIndex(desc, 1)).is_null());
    rig.expect(Kind::Overrun, &["array of one"]);
    call!(aclDestroyTensorDesc(desc));
    assert_eq!(call!(aclGetTensorDescSize(desc)), 0);
    rig.expect(Kind::StaleHandle, &["tensor description"]);
}
