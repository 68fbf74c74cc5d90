//! Each marked line passes a kernel something that it cannot take, and must give that error.
#![allow(unused)]

use acl_rs::{Argument, HostBuffer, Kernel, Result, Stream};

unsafe fn host_memory(stream: &Stream, kernel: &Kernel, pinned: HostBuffer<u8>, slice: &[u8]) {
    unsafe {
        stream.launch(kernel, 1, (&pinned,)); //~ E0277
        stream.launch(kernel, 1, (slice,)); //~ E0277
        stream.launch(kernel, 1, (slice.as_ptr(),)); //~ E0277
    }
}

struct Untracked;

impl Argument<()> for Untracked {} //~ E0277

fn main() {}
