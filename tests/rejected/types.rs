//! Each marked line would skip tracking or show invalid values, and must give that error.
#![forbid(unsafe_code)]
#![allow(unused)]

use std::rc::Rc;
use std::sync::Arc;

use acl_rs::{Access, DeviceBuffer, DeviceSource, DeviceTarget, HostBuffer, Source, Stream, Target};

struct Untracked;
impl Source<u8> for Untracked {} //~ E0277

// A trait object has the seals of its supertraits.
trait Forged: DeviceSource<u8> + Target<u8> {}
impl DeviceTarget<u8> for dyn Forged { //~ E0119
    fn write_access(&mut self) -> Access<'_> {
        DeviceSource::<u8>::read_access(&*self)
    }
}

fn invalid_bit_patterns(stream: &Stream) {
    stream.zeros::<bool>(1); //~ E0277
    stream.zeros::<&'static u8>(1); //~ E0277
}

fn element_types_differ(stream: &Stream, source: DeviceBuffer<u8>, mut target: DeviceBuffer<u32>) {
    stream.copy(&source, &mut target); //~ E0277
}

fn shared_memory_is_written(stream: &Stream, mut shared: Arc<DeviceBuffer<u8>>, buffer: DeviceBuffer<u8>) {
    stream.copy(&[1u8], &mut shared); //~ E0277
    stream.copy(&[1u8], &mut buffer.view()); //~ E0277
}

fn host_memory_is_filled_out_of_order(stream: &Stream, mut host: HostBuffer<u8>) {
    stream.fill(&mut host, 1u8); //~ E0277
}

fn device_memory_is_read_directly(buffer: DeviceBuffer<u8>) {
    buffer.read(); //~ E0599
}

fn callback_is_not_send(stream: &Stream, counter: Rc<u8>) {
    stream.callback(move || drop(counter)); //~ E0277
}

fn unwritten_memory_is_safe_to_get(stream: &Stream) {
    stream.uninit::<u8>(1); //~ E0133
}

fn main() {}
