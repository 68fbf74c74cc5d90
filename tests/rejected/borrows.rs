//! Each marked line breaks a rule of destroy order or aliasing, and must give that error.
#![forbid(unsafe_code)]
#![allow(unused)]

use acl_rs::{Context, Device, DeviceBuffer, HostBuffer, Result, Stream};

fn context_outlives_device(device: Device) -> Result<()> {
    let context = device.create_context()?;
    drop(device); //~ E0505
    Ok(())
}

fn buffer_is_freed_after_its_device(device: Device) -> Result<()> {
    let context = device.create_context()?;
    let buffer = context.create_stream()?.zeros::<u8>(1)?;
    drop(device); //~ E0505
    drop(buffer);
    Ok(())
}

fn stream_outlives_context(context: Context) -> Result<()> {
    let stream = context.create_stream()?;
    drop(context); //~ E0505
    Ok(())
}

fn device_buffer_outlives_context(context: Context) -> Result<()> {
    let buffer = context.create_stream()?.zeros::<u8>(1)?;
    context.close() //~ E0505
}

fn host_buffer_outlives_context(context: Context) -> Result<()> {
    let buffer = context.host_buffer::<u8>(1)?;
    context.close() //~ E0505
}

fn event_outlives_context(context: Context) -> Result<()> {
    let event = context.create_stream()?.record()?;
    context.close() //~ E0505
}

fn graph_outlives_context(context: Context) -> Result<()> {
    let graph = context.create_stream()?.capture(|_| Ok(()))?;
    context.close() //~ E0505
}

fn future_outlives_context(context: Context) -> Result<()> {
    let future = (&context.create_stream()?).into_future();
    drop(context); //~ E0505
    drop(future);
    Ok(())
}

fn stream_escapes_its_scope(device: &Device) -> Result<Stream<'_>> {
    let context = device.create_context()?;
    context.create_stream() //~ E0515
}

fn view_outlives_buffer(stream: &Stream, buffer: DeviceBuffer<u8>) -> Result<Vec<u8>> {
    let view = buffer.slice(..1)?;
    drop(buffer); //~ E0505
    stream.download(&view)
}

fn buffer_is_copied_onto_itself(stream: &Stream, mut buffer: DeviceBuffer<u8>) -> Result<()> {
    stream.copy(&buffer, &mut buffer) //~ E0502
}

fn views_overlap(stream: &Stream, mut buffer: DeviceBuffer<u8>) -> Result<()> {
    stream.copy(&buffer.slice(..2)?, &mut buffer.slice_mut(1..3)?) //~ E0502
}

fn two_mutable_views(mut buffer: DeviceBuffer<u8>) -> Result<()> {
    let first = buffer.slice_mut(..2)?;
    let second = buffer.slice_mut(1..)?; //~ E0499
    drop((first, second));
    Ok(())
}

fn shared_buffer_is_written(stream: &Stream, buffer: &DeviceBuffer<u8>) -> Result<()> {
    stream.zero(&mut *buffer) //~ E0596
}

fn host_slice_is_held_during_a_download(stream: &Stream, buffer: DeviceBuffer<u8>, mut host: HostBuffer<u8>) -> Result<u8> {
    let slice = host.read()?;
    stream.copy(&buffer, &mut host)?; //~ E0502
    Ok(slice[0])
}

fn host_slice_is_changed_during_an_upload(stream: &Stream, mut host: HostBuffer<u8>) -> Result<()> {
    let slice = host.write()?;
    stream.duplicate(&host)?; //~ E0502
    slice[0] = 1;
    Ok(())
}

fn host_slice_outlives_buffer(host: HostBuffer<u8>) -> Result<u8> {
    let slice = host.read()?;
    drop(host); //~ E0505
    Ok(slice[0])
}

fn callback_borrows_a_local(stream: &Stream) -> Result<()> {
    let local = 1;
    stream.callback(|| println!("{local}")) //~ E0373
}

fn recording_stream_escapes(stream: &Stream) -> Result<()> {
    let mut escaped = None;
    stream.capture(|recording| Ok(escaped = Some(recording)))?; //~ E0521
    Ok(())
}

fn main() {}
