//! Each marked line misuses a module, a kernel or a launch, and must give that error.
#![allow(unused)]

use acl_rs::{Context, DeviceBuffer, Kernel, KernelSymbol, Result, Stream};

fn kernel_outlives_context(context: Context) -> Result<()> {
    let kernel = context.load_module(&[])?.kernel("k")?;
    context.close() //~ E0505
}

fn variable_outlives_context(context: Context) -> Result<()> {
    let variable = context.load_module(&[])?.global::<u8>("v")?;
    context.close() //~ E0505
}

fn symbol_names_a_kernel_that_will_be_unloaded(context: &Context<'static>) -> Result<()> {
    static SYMBOL: KernelSymbol = KernelSymbol::new();
    SYMBOL.register(&context.load_module(&[])?.kernel("k")?) //~ E0521
}

fn arguments_alias(stream: &Stream, kernel: &Kernel, mut buffer: DeviceBuffer<u8>) -> Result<()> {
    unsafe { stream.launch(kernel, 1, (&buffer, &mut buffer)) } //~ E0502
}

fn launch_is_unsafe(stream: &Stream, kernel: &Kernel) -> Result<()> {
    stream.launch(kernel, 1, ()) //~ E0133
}

fn main() {}
