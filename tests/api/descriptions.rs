//! Tensor descriptions and data buffers.

use acl_rs::desc::{Dim, Placement, Shape};
use acl_rs::sim::{self, Lease, TensorDescription};
use acl_rs::sys::{aclDataType, aclFormat, aclMemType};
use acl_rs::{
    Bool, DataBuffer, DataType, DeviceSource, ErrorKind, Format, Result, TensorDesc, f16,
};

use crate::support::fails;

/// Runs `body` where a leaked or twice-freed description fails the test.
fn test(body: impl FnOnce() -> Result<()>) {
    sim::test_with(Lease::builder(), |_, _| body());
}

fn in_cann(desc: &TensorDesc) -> TensorDescription {
    TensorDescription::of(desc.as_raw()).unwrap()
}

#[test]
fn data_types_have_the_sizes_that_cann_gives_but_for_its_catch_all() {
    let types: Vec<_> = (-1..100).filter_map(|raw| DataType::from_raw(aclDataType(raw))).collect();
    assert_eq!(types.len(), 27);
    for data_type in types {
        // SAFETY: it takes no pointer.
        let size = unsafe { sim::api().aclDataTypeSize(data_type.as_raw()) }.unwrap();
        let unlisted = matches!(
            data_type,
            DataType::F6E3M2 | DataType::F6E2M3 | DataType::F4E2M1 | DataType::F4E1M2
        );
        assert_eq!(data_type.size(), if unlisted { 1 } else { size }, "{data_type}");
    }
    assert_eq!(acl_rs::bytemuck::cast::<u8, Bool>(7), Bool::from(true));
}

#[test]
fn dynamic_shapes_reach_cann_as_its_numbers_and_come_back_as_types() {
    test(|| {
        let shape = Shape::from([Dim::from(1..=8), (2..).into(), (..).into(), 5.into()]);
        let mut desc = TensorDesc::new(DataType::F32, shape.clone(), Format::Nd)?;
        desc.set_name("logits")?;
        assert_eq!(in_cann(&desc).shape, [-1, -1, -1, 5]);
        assert_eq!(in_cann(&desc).shape_ranges, [[1, 8], [2, -1], [0, -1], [5, 5]]);
        assert_eq!((desc.element_count(), desc.size()), (None, None));
        // SAFETY: one description is an array of one.
        let copy = unsafe { TensorDesc::copy_from_raw(desc.as_raw().cast_mut(), 0) }?;
        assert_eq!((copy.shape(), copy.name(), copy.address()), (&shape, "logits", None));

        desc.set_origin(Shape::UnknownRank, Format::Nchw)?;
        assert_eq!((in_cann(&desc).shape, in_cann(&desc).shape_ranges), (vec![-2], vec![]));
        // SAFETY: as above.
        let copy = unsafe { TensorDesc::copy_from_raw(desc.as_raw().cast_mut(), 0) }?;
        assert_eq!((copy.shape(), copy.format()), (&Shape::UnknownRank, Format::Nchw));
        Ok(())
    });
}

#[test]
fn sizes_tell_empty_from_unknown_and_do_not_wrap() {
    test(|| {
        let size = |data_type, shape: Shape| {
            TensorDesc::new(data_type, shape, Format::Nd).map(|desc| desc.size())
        };
        assert_eq!(size(DataType::F64, Shape::SCALAR)?, Some(8));
        assert_eq!(size(DataType::F64, [1 << 40, 1 << 40, 0].into())?, Some(0));
        assert_eq!(size(DataType::F64, [1 << 31, 1 << 31].into())?, None);
        assert_eq!(size(DataType::String, [3].into())?, None);
        fails(size(DataType::U8, [usize::MAX].into()), ErrorKind::InvalidArgument);
        fails(
            size(DataType::U8, [Dim::Dynamic { min: 3, max: Some(2) }].into()),
            ErrorKind::InvalidArgument,
        );
        Ok(())
    });
}

#[test]
fn formats_convert_and_carry_their_new_label() {
    use Format::*;
    type Dims = &'static [usize];
    let cases: [(_, Dims, _, _, Dims); 12] = [
        (DataType::F32, &[2, 3, 5, 7], Nchw, Nhwc, &[2, 5, 7, 3]),
        (DataType::F32, &[2, 5, 7, 3], Nhwc, Nchw, &[2, 3, 5, 7]),
        (DataType::F32, &[2, 3, 5, 7], Nchw, Hwcn, &[5, 7, 3, 2]),
        (DataType::F16, &[2, 17, 5, 7], Nchw, Nc1hwc0, &[2, 2, 5, 7, 16]),
        (DataType::I8, &[2, 5, 7, 33], Nhwc, Nc1hwc0, &[2, 2, 5, 7, 32]),
        (DataType::F16, &[4, 33, 50], Nd, FractalNz, &[4, 4, 3, 16, 16]),
        (DataType::I8, &[33, 50], Nd, FractalNz, &[2, 3, 16, 32]),
        (DataType::F16, &[50], Nd, FractalNz, &[4, 1, 16, 16]),
        (DataType::F16, &[40, 17, 3, 3], Nchw, FractalZ, &[18, 3, 16, 16]),
        (DataType::I8, &[3, 3, 17, 40], Hwcn, FractalZ, &[9, 3, 16, 32]),
        (DataType::F16, &[17, 40], Nd, FractalZ, &[2, 3, 16, 16]),
        (DataType::F16, &[1, 2], Nd, Nd, &[1, 2]),
    ];
    test(|| {
        for (data_type, shape, from, to, expected) in cases {
            let converted = TensorDesc::new(data_type, shape, from)?.to_format(to)?;
            assert_eq!(converted.shape().fixed().as_deref(), Some(expected), "{from:?} to {to:?}");
            assert_eq!((converted.format(), in_cann(&converted).format), (to, to.as_raw()));
        }
        let convert =
            |shape: Shape, from, to| TensorDesc::new(DataType::F16, shape, from)?.to_format(to);
        let error =
            fails(convert([1, 1, 4, 4, 16].into(), Nc1hwc0, Nchw), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains("from Nc1hwc0 to Nchw"), "{error}");
        fails(convert([1, 2, 3].into(), Nchw, Nhwc), ErrorKind::InvalidArgument);
        fails(convert([Dim::ANY, Dim::ANY].into(), Nd, FractalNz), ErrorKind::InvalidArgument);
        Ok(())
    });
}

#[test]
fn what_cann_has_no_getter_for_reaches_it_too() {
    test(|| {
        let mut desc = TensorDesc::new(DataType::I32, [2], Format::Nd)?;
        desc.set_dynamic_input("x")?;
        desc.set_value_ranges(&[1..=4, -1..=1])?;
        desc.set_placement(Placement::Host)?;
        desc.set_storage([1, 3], Format::Nc)?;
        desc.set_constant(&[1, 2, 0])?;
        let seen = in_cann(&desc);
        assert_eq!((&*seen.dynamic_input, seen.placement), (c"x", aclMemType::ACL_MEMTYPE_HOST));
        assert_eq!(seen.value_ranges, [[1, 4], [-1, 1]]);
        assert_eq!(
            (seen.storage_shape, seen.storage_format),
            (vec![1, 3], aclFormat::ACL_FORMAT_NC)
        );
        assert_eq!(seen.constant.as_deref(), Some(acl_rs::bytemuck::cast_slice(&[1, 2, 0])));
        assert_eq!(desc.constant(), seen.constant.as_deref());
        assert_eq!((desc.size(), desc.storage_size()), (Some(8), Some(12)));

        // A constant must always fill the tensor, since operators read as much as the shape says.
        fails(desc.set_constant(&[1, 2]), ErrorKind::InvalidArgument);
        fails(desc.set_constant(&[f16::ONE; 6]), ErrorKind::InvalidArgument);
        fails(desc.set_storage([4], Format::Nd), ErrorKind::InvalidArgument);
        fails(desc.set_name("a\0b"), ErrorKind::InvalidArgument);
        assert_eq!((desc.storage_size(), desc.name()), (Some(12), ""));
        Ok(())
    });
}

#[test]
fn a_data_buffer_follows_the_memory_that_it_is_given() {
    sim::test_with(Lease::builder(), |devices, _| {
        let context = devices[0].create_context()?;
        let buffer = context.create_stream()?.zeros::<u32>(8)?;
        let tail = buffer.slice(5..)?;
        let mut data = DataBuffer::new(buffer.read_access())?;
        data.update(tail.read_access())?;
        // SAFETY: the handle is alive.
        let seen = unsafe {
            (
                sim::api().aclGetDataBufferAddr(data.as_raw())?,
                sim::api().aclGetDataBufferSizeV2(data.as_raw())?,
            )
        };
        assert_eq!(seen, (buffer.read_access().address().wrapping_byte_add(20), 12));
        assert_eq!((data.address(), data.size()), seen);
        Ok(())
    });
}
