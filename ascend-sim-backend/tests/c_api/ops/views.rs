//! Random views of one buffer, which may overlap each other, against plain loops.

use fastrand::Rng;

use super::bench::*;

const LEN: usize = 4096;

struct View {
    shape: Vec<i64>,
    strides: Vec<i64>,
    offset: i64,
}

impl View {
    /// Permuted, sliced and stepped, and for an input also broadcast.
    fn random(rng: &mut Rng, shape: &[i64], input: bool) -> Self {
        let mut order: Vec<_> = (0..shape.len()).rev().collect();
        if rng.bool() {
            rng.shuffle(&mut order);
        }
        let (mut strides, mut extent) = (vec![0; shape.len()], 1);
        for axis in order {
            if !(input && rng.u8(..4) == 0) {
                strides[axis] = extent * if rng.u8(..5) == 0 { 2 } else { 1 };
                extent = strides[axis] * shape[axis];
            }
        }
        let offset = [0, 0, 3, LEN as i64 / 2][rng.usize(..4)];
        Self { shape: shape.into(), strides, offset }
    }

    /// The buffer positions of the elements, in row-major order.
    fn positions(&self) -> Vec<usize> {
        positions(self.offset, &self.shape, &self.strides)
    }
}

/// Runs `op` on views of these shapes, the last being the output, and compares the whole buffer.
/// `expected` gets the inputs' elements and the number of an output element.
fn check(
    rng: &mut Rng,
    op: &str,
    shapes: [&[i64]; 3],
    extra: &[Arg],
    expected: impl Fn(&[f32], &[f32], usize) -> f32,
) {
    let bench = Bench::new();
    let mut buffer: Vec<f32> = (0..LEN).map(|_| rng.i8(-9..9).into()).collect();
    let address = bench.upload(&buffer);
    let views = [0, 1, 2].map(|index| View::random(rng, shapes[index], index < 2));
    let args = views
        .each_ref()
        .map(|view| bench.view(address, F32, &view.shape, &view.strides, view.offset));
    bench.run(op, &[&args, extra].concat());

    let elements = |view: &View| view.positions().iter().map(|&at| buffer[at]).collect::<Vec<_>>();
    let (a, b) = (elements(&views[0]), elements(&views[1]));
    for (index, position) in views[2].positions().into_iter().enumerate() {
        buffer[position] = expected(&a, &b, index);
    }
    let described = views.map(|view| (view.shape, view.strides, view.offset));
    assert!(bench.download::<f32>(address, LEN) == buffer, "{described:?}");
}

#[test]
fn element_wise_results_are_as_if_the_inputs_were_read_first() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..300 {
        let shape: Vec<_> = (0..rng.usize(..=4)).map(|_| rng.i64(1..=3)).collect();
        check(rng, "Mul", [&shape; 3], &[], |a, b, index| a[index] * b[index]);
    }
}

#[test]
fn products_are_as_if_the_inputs_were_read_first() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..500 {
        let batch: Vec<_> = (0..rng.usize(..=2)).map(|_| rng.i64(1..=3)).collect();
        let [m, n, k] = [(); 3].map(|()| rng.usize(1..=3));
        let shapes = [[m, k], [k, n], [m, n]]
            .map(|matrix| [&batch[..], &matrix.map(|len| len as i64)].concat());
        check(
            rng,
            "Matmul",
            shapes.each_ref().map(|shape| &shape[..]),
            &[Int(0)],
            |a, b, index| {
                let (row, column) = (index / n, index % n);
                (0..k).map(|l| a[row * k + l] * b[(row / m * k + l) * n + column]).sum()
            },
        );
    }
}
