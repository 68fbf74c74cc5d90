//! Views reach the right elements, and no others.

use acl_rs::{ErrorKind::InvalidArgument, Result, Tensor, TensorView, TensorViewMut};

use super::on_stream;
use crate::support::fails;

/// What a view should show, kept densely on the host.
struct Model {
    shape: Vec<usize>,
    values: Vec<i32>,
}

impl Model {
    /// Each element of `shape` comes from the coordinates that `source` gives for its own.
    fn gather(&self, shape: Vec<usize>, source: impl Fn(Vec<usize>) -> Vec<usize>) -> Self {
        let element = |flat: usize| {
            let coordinate =
                |axis| flat / shape[axis + 1..].iter().product::<usize>() % shape[axis];
            let coordinates = source((0..shape.len()).map(coordinate).collect());
            self.values
                [coordinates.iter().zip(&self.shape).fold(0, |flat, (at, size)| flat * size + at)]
        };
        let values = (0..shape.iter().product()).map(element).collect();
        Self { shape, values }
    }
}

/// Applies one random rearrangement to both. A reshape that needs a copy changes neither.
fn rearrange<'a>(
    view: TensorView<'a, i32>,
    model: Model,
    random: &mut fastrand::Rng,
) -> Result<(TensorView<'a, i32>, Model)> {
    let mut shape = model.shape.clone();
    let (axis, other) = (random.usize(..shape.len()), random.usize(..shape.len()));
    let from_end = axis as isize - shape.len() as isize;
    let edited = |edit: &dyn Fn(&mut Vec<usize>), mut list: Vec<usize>| {
        edit(&mut list);
        list
    };
    Ok(match random.u8(..6) {
        0 => {
            shape.swap(axis, other);
            (
                view.transpose(from_end, other as isize)?,
                model.gather(shape, |at| edited(&|at| at.swap(axis, other), at)),
            )
        }
        1 => {
            let start = random.usize(..=shape[axis] / 2);
            let end = random.usize(shape[axis] / 2..=shape[axis]);
            shape[axis] = end - start;
            (
                view.slice(from_end, start..end)?,
                model.gather(shape, |at| edited(&|at| at[axis] += start, at)),
            )
        }
        2 if shape.len() > 1 && shape[axis] > 0 => {
            let index = random.usize(..shape.remove(axis));
            (
                view.select(from_end, index)?,
                model.gather(shape, |at| edited(&|at| at.insert(axis, index), at)),
            )
        }
        3 if shape.len() < 8 => {
            shape.insert(axis, 2);
            let view = view.unsqueeze(axis as isize)?.broadcast_to(&shape)?;
            (view, model.gather(shape, |at| edited(&|at| _ = at.remove(axis), at)))
        }
        _ => {
            let factor =
                [2, 3, 1].into_iter().find(|&factor| shape[axis].is_multiple_of(factor)).unwrap();
            shape[axis] /= factor;
            shape[other] *= factor;
            match view.reshape(&shape) {
                Err(_) if !view.is_contiguous() => (view, model),
                reshaped => (reshaped?, Model { shape, ..model }),
            }
        }
    })
}

#[test]
fn chains_of_views_show_the_right_elements() {
    on_stream(|stream| {
        let buffer = stream.upload(&(0..250).collect::<Vec<i32>>())?;
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            // Most of these starts are not aligned as CANN wants.
            let start = random.usize(..10);
            let mut model =
                Model { shape: vec![4, 6, 1, 10], values: (start as i32..).take(240).collect() };
            let mut view = TensorView::new(buffer.slice(start..start + 240)?, &model.shape)?;
            for _ in 0..random.usize(1..7) {
                (view, model) = rearrange(view, model, &mut random)?;
            }
            assert_eq!(view.shape(), model.shape, "seed {seed}");
            assert_eq!(stream.to_vec(view)?, model.values, "seed {seed}: {view:?}");
        }
        Ok(())
    });
}

#[test]
fn reshape_copies_nothing_where_strides_can_do() {
    on_stream(|stream| {
        let matrix = stream.zero_tensor::<f32>(&[6, 12])?;
        assert_eq!(matrix.slice(1, 4..8)?.reshape(&[2, 3, 2, 2])?.strides(), [36, 12, 2, 1]);
        let error = fails(matrix.transpose(0, 1)?.reshape(&[72]), InvalidArgument);
        assert!(error.to_string().contains("Stream::contiguous"), "{error}");
        assert_eq!(matrix.into_shape(&[72, 1])?.shape(), [72, 1]);
        Ok(())
    });
}

#[test]
fn a_view_stays_within_its_memory() {
    on_stream(|stream| {
        let buffer = stream.zeros::<f32>(12)?;
        let strided = |shape: &[usize], strides: &[usize], offset| {
            TensorView::strided(buffer.view(), shape, strides, offset)
        };
        let matrix = strided(&[3, 2], &[4, 1], 2)?;
        let huge = usize::MAX / 2 + 1;
        for refused in [
            strided(&[3, 2], &[4, 1], 3),
            strided(&[3], &[huge], 0),
            strided(&[2], &[1], usize::MAX),
            strided(&[], &[], 12),
            strided(&[3, 2], &[4], 0),
            strided(&[huge, 2], &[0, 0], 0),
            TensorView::new(buffer.view(), &[huge + 6, 2]),
            TensorView::new(buffer.view(), &[12, 1, 1, 1, 1, 1, 1, 1, 1]),
            matrix.slice(0, ..4),
            matrix.slice(0, ..=usize::MAX),
            matrix.slice(2, ..),
            matrix.select(-3, 0),
            matrix.select(1, 2),
            matrix.transpose(0, isize::MIN),
            matrix.permute(&[0, -2]),
            matrix.permute(&[0]),
            matrix.unsqueeze(3),
            matrix.reshape(&[7]),
            matrix.broadcast_to(&[3, 4]),
            matrix.broadcast_to(&[2]),
            matrix.broadcast_to(&[huge, 3, 2]),
        ] {
            fails(refused, InvalidArgument);
        }
        fails(stream.tensor(&[2, 2], &[1, 2, 3]), InvalidArgument);
        fails(stream.zero_tensor::<f32>(&[huge, 2]), InvalidArgument);
        fails(Tensor::new(buffer, &[13]), InvalidArgument);
        Ok(())
    });
}

#[test]
fn a_writable_view_never_overlaps_itself_and_spares_its_gaps() {
    on_stream(|stream| {
        let mut buffer = stream.zeros::<i32>(9)?;
        for strides in [[0, 1], [1, 1], [2, 1], [1, 0]] {
            fails(TensorViewMut::strided(buffer.view_mut(), &[2, 3], &strides, 0), InvalidArgument);
        }
        stream
            .fill_tensor(TensorViewMut::strided(buffer.slice_mut(1..)?, &[2, 2], &[1, 4], 1)?, 7)?;
        assert_eq!(stream.download(&buffer)?, [0, 0, 7, 7, 0, 0, 7, 7, 0]);

        let (front, back) = buffer.split_at_mut(3)?;
        stream.neg_into(
            TensorView::new(front.view(), &[3])?.broadcast_to(&[2, 3])?,
            TensorViewMut::new(back, &[2, 3])?,
        )?;
        assert_eq!(stream.download(&buffer)?, [0, 0, 7, 0, 0, -7, 0, 0, -7]);
        Ok(())
    });
}
