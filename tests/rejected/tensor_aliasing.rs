use acl_rs::{Result, Stream, Tensor};

fn reads_what_it_writes(stream: &Stream<'_>, mut x: Tensor<'_, f32>) -> Result<()> {
    stream.assign(x.transpose(0, 1)?, &mut x) //~ E0502
}

fn two_writable_views(stream: &Stream<'_>, mut x: Tensor<'_, f32>) -> Result<()> {
    let front = x.view_mut().slice(0, ..2)?;
    stream.assign(front, x.view_mut().slice(0, 1..)?) //~ E0499
}

fn view_outlives_tensor(stream: &Stream<'_>, x: Tensor<'_, f32>) -> Result<()> {
    let row = x.select(0, 1)?;
    drop(x); //~ E0505
    stream.relu(row).map(drop)
}

fn writable_broadcast(mut x: Tensor<'_, f32>) {
    drop(x.view_mut().broadcast_to(&[2, 3])); //~ E0599
}

fn unchecked_write_of_indices(stream: &Stream<'_>, indices: acl_rs::Indices<'_>) -> Result<()> {
    stream.fill_tensor(indices.view(), 99) //~ E0277
}

fn mixed_types(stream: &Stream<'_>, a: Tensor<'_, f32>, b: Tensor<'_, i32>) -> Result<()> {
    stream.add(&a, &b).map(drop) //~ E0271
}

fn main() {}
