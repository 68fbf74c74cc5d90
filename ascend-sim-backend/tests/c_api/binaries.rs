//! Loading kernel binaries, and asking about them.

use std::ffi::CString;

use crate::kernels::{BAD_ACL, BAD_RT, function, k, load, object, try_load};
use crate::support::*;

#[test]
fn loading_checks_files_and_options() {
    let _rig = Rig::new();
    let (file, directory, mut handle) =
        (object(k().record(1, [0; 4])), tempfile::tempdir().unwrap(), null_mut());
    let path = directory.path().join("k.o");
    let c_path = CString::new(path.to_str().unwrap()).unwrap();
    assert_eq!(call!(aclrtBinaryLoadFromFile(c_path.as_ptr(), null_mut(), &mut handle)), BAD_RT);
    std::fs::write(path, &file).unwrap();
    ok!(aclrtBinaryLoadFromFile(c_path.as_ptr(), null_mut(), &mut handle));
    assert_eq!(call!(aclrtBinaryGetFunction(handle, c"other".as_ptr(), &mut null_mut())), BAD_RT);
    assert_eq!(call!(aclrtBinaryGetFunctionByEntry(handle, 1, &mut null_mut())), BAD_RT);
    ok!(aclrtBinaryGetFunctionByEntry(handle, 0, &mut null_mut()));
    assert_eq!([&file[..0], &file[..200]].map(|file| try_load(file, null()).0), [BAD_RT; 2]);
    assert_eq!(try_load(&object(k().record(8, 40_000u32.to_le_bytes())), null()).0, BAD_RT);

    for (kind, value, core) in [
        (1, 1, Some(1)),
        (1, 2, None),
        (9, 0, None),
        (2, 5, None),
        (2, ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE, Some(2)),
    ] {
        let mut option = aclrtBinaryLoadOption {
            type_: aclrtBinaryLoadOptionType(kind),
            value: aclrtBinaryLoadOptionValue { rsv: [value; 4] },
        };
        let (code, binary) =
            try_load(&file, &aclrtBinaryLoadOptions { options: &mut option, numOpt: 1 });
        let mut loaded_for = 0;
        match core {
            Some(_) => ok!(aclrtGetFunctionAttribute(
                function(binary),
                aclrtFuncAttribute::ACL_FUNC_ATTR_KERNEL_TYPE,
                &mut loaded_for
            )),
            None => assert_eq!(code, BAD_RT),
        }
        assert_eq!(loaded_for, core.unwrap_or(0));
    }
}

#[test]
fn both_layers_describe_a_kernel() {
    let _rig = Rig::new();
    let (binary, kernel) =
        load(k().code_bytes(100).record(12, 4u32.to_le_bytes()).record(7, 376u32.to_le_bytes()));
    macro_rules! check {
        ($size:ident, $binary:ident, $count:ident, $info:ident, $buffer:ident, $global:ident, $null:expr) => {{
            let ([mut a, mut b], mut pointer) = ([0; 2], null_mut());
            ok!($size(kernel, &mut a, &mut b));
            assert_eq!((a, b), (0, 100));
            ok!($binary(kernel, &mut pointer));
            assert_eq!(pointer, binary);
            ok!($count(kernel, &mut a));
            ok!($buffer(kernel, 0, &mut b));
            assert_eq!((a, b), (2, 229_000));
            ok!($info(kernel, 1, &mut a, &mut b));
            assert_eq!((a, b), (8, 8));
            assert_eq!(call!($info(kernel, 2, &mut a, null_mut())), BAD_RT);
            assert_eq!(call!($count(load(k().without_parameter_records()).1, &mut a)), BAD_RT);
            assert_eq!(
                [call!($count(null(), &mut a)), call!($buffer(kernel, 1, &mut b))],
                [$null; 2]
            );
            ok!($global(binary, c"table".as_ptr(), &mut pointer, &mut a));
            assert_eq!(read(pointer, a), [1, 2, 3]);
            assert_eq!(
                call!($global(binary, c"k".as_ptr(), &mut pointer, null_mut())),
                ACL_ERROR_RT_SYMBOL_NOT_FOUND
            );
        }};
    }
    check!(
        rtFuncGetSize,
        rtFunctionGetBinary,
        rtFunctionGetParamCount,
        rtFunctionGetParamInfo,
        rtFunctionGetAvailDynUbufPerBlock,
        rtBinaryGetGlobal,
        BAD_RT
    );
    check!(
        aclrtGetFunctionSize,
        aclrtFunctionGetBinary,
        aclrtFunctionGetParamCount,
        aclrtFunctionGetParamInfo,
        aclrtFunctionGetAvailDynUbufPerBlock,
        aclrtBinaryGetGlobal,
        BAD_ACL
    );

    let stack = |stack_type, core_type, core| {
        let (mut address, mut size) = (null(), 0);
        (
            call!(rtGetStackBuffer(
                binary,
                0,
                stack_type,
                core_type,
                core,
                &mut address,
                &mut size
            )),
            address as usize,
            size,
        )
    };
    assert_eq!(stack(0, 1, 49), (ACL_SUCCESS, stack(0, 0, 0).1 + 74 * 32_768, 32_768));
    assert_eq!(
        [stack(0, 1, 50).0, stack(0, 2, 0).0, stack(2, 0, 0).0, stack(1, 0, 0).0],
        [BAD_RT, BAD_RT, BAD_RT, ACL_ERROR_RT_FEATURE_NOT_SUPPORT]
    );
}

#[test]
fn a_symbol_keeps_its_first_entry_and_dangles_after_an_unload() {
    static KEYS: [u8; 2] = [0; 2];
    let rig = Rig::new();
    let [function_key, variable_key] = [0, 1].map(|index| (&raw const KEYS[index]).cast());
    let ((first, kernel), (second, _), mut pointer, mut size) =
        (load(k()), load(k()), null_mut(), 0);
    assert_eq!(
        call!(rtGetFuncBySymbol(function_key, &mut pointer)),
        ACL_ERROR_RT_INVALID_DEVICE_FUNCTION
    );
    assert_eq!(
        call!(rtSymbolLookup(variable_key, &mut pointer, &mut size)),
        ACL_ERROR_RT_INVALID_SYMBOL
    );
    assert_eq!(
        call!(rtRegisterFuncSymbol(first, function_key, c"other".as_ptr(), null_mut())),
        BAD_RT
    );
    for (binary, size) in [(first, 2), (second, 3)] {
        ok!(rtRegisterFuncSymbol(binary, function_key, c"k".as_ptr(), null_mut()));
        call!(rtRegisterVariable(binary, variable_key, c"table".as_ptr(), size, 0, null_mut()));
    }
    ok!(aclrtGetFuncBySymbol(function_key, &mut pointer));
    assert_eq!(pointer, kernel);
    ok!(aclrtGetSymbolAddress(variable_key, &mut pointer));
    ok!(aclrtGetSymbolSize(variable_key, &mut size));
    assert_eq!(read(pointer, size), [1, 2]);

    ok!(aclrtBinaryUnLoad(first));
    assert_eq!(call!(rtGetFuncBySymbol(function_key, &mut pointer)), ACL_ERROR_RT_INVALID_HANDLE);
    rig.expect(Kind::StaleHandle, &[]);
}
