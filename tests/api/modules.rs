//! Loading modules, and what they tell about their kernels and variables.

use acl_rs::sim;
use acl_rs::sim::twin::{Launch, StandInKernel, StandInObject};
use acl_rs::sys::Function;
use acl_rs::{
    CodeSize, Context, CoreType, ErrorKind, GlobalSymbol, KernelSymbol, Parameter, Result,
};

use crate::kernels::{is_310p, k, object, saxpy, simulated};
use crate::support::{fails, has};

#[test]
fn bad_files_are_refused_before_cann_sees_them() {
    simulated(|context, simulator| {
        let (directory, good) = (tempfile::tempdir().unwrap(), object(k()));
        let mut for_host = good.clone();
        for_host[18..20].copy_from_slice(&62u16.to_le_bytes());
        let files: [(&[u8], _); 4] = [
            (b"", "not an ELF"),
            (b"#include <x>", "not an ELF"),
            (&good[..good.len() - 1], "truncated"),
            (&for_host, "for a CPU"),
        ];
        let path = directory.path().join("kernel.o");
        let refused = |path: &std::path::Path, text: &str| {
            let error = fails(context.load_module_file(path), ErrorKind::InvalidFile).to_string();
            assert!(error.contains(text) && error.contains(path.to_str().unwrap()), "{error}");
        };
        refused(&path, "No such file");
        refused(directory.path(), "directory");
        for (bytes, text) in files {
            std::fs::write(&path, bytes).unwrap();
            refused(&path, text);
        }
        assert_eq!(
            simulator.calls(Function::aclrtBinaryLoad)
                + simulator.calls(Function::aclrtBinaryLoadFromData),
            0
        );
        std::fs::write(&path, good).unwrap();
        let error = fails(context.load_module_file(&path)?.kernel("K"), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains(r#"no kernel `K`; it has ["k"]"#), "{error}");
        Ok(())
    });
}

#[test]
fn kernels_describe_themselves_on_every_release() {
    let simt = StandInKernel::new("gather_20")
        .record(12, 3u32.to_le_bytes())
        .record(7, 1000u32.to_le_bytes());
    let mix = StandInKernel::new("fused_10").core(CoreType::Mix).code_bytes(200);
    let object = StandInObject::new().kernel(k().twin(saxpy)).kernel(simt).kernel(mix).build();
    simulated(|context, _| {
        let module = context.load_module(&object)?;
        assert!(module.kernel_names().eq(["k", "gather_20", "fused_10"]));
        let (plain, simt, mix) =
            (module.kernel("k")?, module.kernel_by_entry(20)?, module.kernel_by_entry(10)?);
        assert_eq!(
            plain.parameters().unwrap(),
            [(0, 8), (8, 8), (16, 4), (20, 4)].map(|(offset, size)| Parameter { offset, size })
        );
        assert_eq!(
            (plain.code_size(), plain.dynamic_buffer_size()),
            (CodeSize { cube: 0, vector: 64 }, 0)
        );
        assert_eq!(
            (simt.name(), simt.parameters(), simt.dynamic_buffer_size()),
            ("gather_20", None, 228_376)
        );
        assert_eq!(
            (mix.core_type(), mix.code_size()),
            (CoreType::Mix, CodeSize { cube: 200, vector: 200 })
        );
        assert_eq!(mix.module().as_raw(), module.as_raw());
        fails(module.kernel_by_entry(30), ErrorKind::InvalidArgument);

        let (first, later) =
            (module.stack_buffer(CoreType::Cube, 0)?, module.stack_buffer(CoreType::Vector, 2)?);
        assert_eq!((later.size, later.address - first.address), (32_768, 27 * 32_768));
        assert_eq!(module.stack_buffer(CoreType::Cube, 25).unwrap_err().code(), Some(107_000));
        Ok(())
    });
}

#[test]
fn an_untyped_kernel_runs_on_the_cores_it_is_loaded_for() {
    let untyped = object(k().record(1, [0; 4]));
    simulated(|context, _| {
        assert_eq!(
            context.load_module(&untyped)?.kernel("k")?.core_type(),
            if is_310p() { CoreType::AiCore } else { CoreType::Cube }
        );
        let module = context.load_module_for(&untyped, CoreType::Vector);
        if !has(Function::aclrtBinaryLoadFromData) {
            fails(module, ErrorKind::Unsupported);
            return Ok(());
        }
        let (kernel, mut sizes) = (module?.kernel("k")?, (0, 0));
        // SAFETY: the kernel is live, and the pointers are to locals.
        let _ = unsafe { sim::api().rtFuncGetSize(kernel.as_raw(), &mut sizes.0, &mut sizes.1) };
        assert_eq!((kernel.core_type(), sizes), (CoreType::Vector, (0, 64)));
        Ok(())
    });
}

fn counter() -> Vec<u8> {
    let twin = |launch: &Launch, digit: u32| {
        launch
            .update(launch.global::<u32>("digits")?, 1)
            .map(|mut digits| digits[0] = digits[0] * 10 + digit)
    };
    StandInObject::new()
        .kernel(k().twin(twin))
        .global("odd", &[1u8, 2, 3])
        .global("digits", &[9u32])
        .build()
}

#[test]
fn variables_are_ordered_with_launches_on_any_stream() {
    simulated(|context, _| {
        let module = context.load_module(&counter())?;
        assert!(module.global_names().eq(["odd", "digits"]));
        if !has(Function::rtBinaryGetGlobal) {
            fails(module.global::<u32>("digits"), ErrorKind::Unsupported);
            return Ok(());
        }
        fails(module.global::<u32>("missing"), ErrorKind::InvalidArgument);
        fails(module.global::<u16>("odd"), ErrorKind::InvalidArgument);
        let (kernel, mut digits) = (module.kernel("k")?, module.global::<u32>("digits")?);
        let streams =
            [context.create_stream()?, context.create_stream()?, context.create_stream()?];
        assert_eq!(streams[0].download(&digits.view())?, [9]);
        streams[1].copy(&[1], &mut digits.view_mut())?;
        for (digit, stream) in (2u32..).zip(streams.iter().rev()) {
            // SAFETY: the twin's signature.
            unsafe { stream.launch(&kernel, 1, (digit,)) }?;
        }
        drop((module, kernel));
        assert_eq!(streams[2].download(&digits.view())?, [1234]);
        Ok(())
    });
}

#[test]
#[serial_test::serial]
fn a_symbol_keeps_what_it_names_for_good() -> Result<()> {
    static KERNEL: KernelSymbol = KernelSymbol::new();
    static DIGITS: GlobalSymbol<u32> = GlobalSymbol::new();
    let context = Context::shared(0)?;
    let module = context.load_module(&counter())?;
    fails(KERNEL.kernel(), ErrorKind::InvalidArgument);
    if !has(Function::rtRegisterFuncSymbol) {
        fails(KERNEL.register(&module.kernel("k")?), ErrorKind::Unsupported);
        return Ok(());
    }
    KERNEL.register(&module.kernel("k")?)?;
    fails(KERNEL.register(&module.kernel("k")?), ErrorKind::InvalidArgument);
    if !has(Function::rtRegisterVariable) {
        fails(DIGITS.register(&module.global("digits")?), ErrorKind::Unsupported);
        return Ok(());
    }
    DIGITS.register(&module.global("digits")?)?;
    drop(module);

    let stream = context.create_stream()?;
    // SAFETY: the twin's signature.
    unsafe { stream.launch(&KERNEL.kernel()?, 1, (5u32,)) }?;
    assert_eq!(stream.download(&DIGITS.global()?.view())?, [95]);
    Ok(())
}
