//! Offline models.

use std::ffi::{CStr, CString};

use ascend_sim_backend::models::StandInModel;

use crate::file_formats::fuzz;
use crate::support::*;

fn identity(len: i64) -> StandInModel {
    let model = StandInModel::new("identity").input::<u8>("x", &[len]).output::<u8>("y", &[len]);
    model.twin(|run| {
        run.output::<u8>(0)?.copy_from_slice(&run.input::<u8>(0)?);
        Ok(())
    })
}

fn try_load(file: &[u8]) -> Result<u32, aclError> {
    let mut id = 0;
    match call!(aclmdlLoadFromMem(file.as_ptr().cast(), file.len(), &mut id)) {
        ACL_SUCCESS => Ok(id),
        code => Err(code),
    }
}

fn load(model: StandInModel) -> u32 {
    try_load(&model.build()).unwrap()
}

fn dataset(buffers: &[(Pointer, usize)]) -> *mut aclmdlDataset {
    let dataset = call!(aclmdlCreateDataset());
    buffers.iter().for_each(|&(data, size)| {
        ok!(aclmdlAddDatasetBuffer(dataset, call!(aclCreateDataBuffer(data, size))))
    });
    assert_eq!(call!(aclmdlGetDatasetNumBuffers(dataset)), buffers.len());
    dataset
}

/// The name and dimensions of the first input and output.
fn describe(id: u32) -> [(String, Vec<i64>); 2] {
    let (description, mut dims) =
        (call!(aclmdlCreateDesc()), [unsafe { std::mem::zeroed::<aclmdlIODims>() }; 2]);
    ok!(aclmdlGetDesc(description, id));
    let _ = [
        call!(aclmdlGetInputDims(description, 0, &mut dims[0])),
        call!(aclmdlGetOutputDims(description, 0, &mut dims[1])),
    ];
    ok!(aclmdlDestroyDesc(description));
    dims.map(|dims| {
        (
            unsafe { CStr::from_ptr(dims.name.as_ptr()) }.to_string_lossy().into(),
            dims.dims[..dims.dimCount].to_vec(),
        )
    })
}

/// A container of the older kind, with 32-bit sizes.
fn old_container(kind: u32, partition: &[u8]) -> Vec<u8> {
    let body = [bytemuck::bytes_of(&[1, kind, 0, partition.len() as u32]), partition].concat();
    let mut header = [0; 256];
    header[..4].copy_from_slice(b"IMOD");
    header[76..80].copy_from_slice(&(body.len() as u32).to_le_bytes());
    [&header[..], &body].concat()
}

fn summary() -> Vec<u8> {
    let record = |kind: u32, name: &[u8; 1], dim: i64| {
        [bytemuck::bytes_of(&[kind, 45, 1, 0, 0, 2, 3, 1, 8, 0, 0]), &name[..], &dim.to_le_bytes()]
            .concat()
    };
    old_container(8, &[record(0, b"a", 16), record(1, b"b", -1)].concat())
}

#[test]
fn a_blocking_run_allocates_a_missing_output() {
    let _rig = Rig::new();
    let (directory, mut id, mut index) = (tempfile::tempdir().unwrap(), 0, 9);
    let path = directory.path().join("identity.om");
    let c_path = CString::new(path.to_str().unwrap()).unwrap();
    assert_eq!(
        call!(aclmdlLoadFromFile(c_path.as_ptr(), &mut id)),
        ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID
    );
    std::fs::write(path, identity(3).build()).unwrap();
    ok!(aclmdlLoadFromFile(c_path.as_ptr(), &mut id));

    let description = call!(aclmdlCreateDesc());
    ok!(aclmdlGetDesc(description, id));
    ok!(aclmdlGetOutputIndexByName(description, c"y:0".as_ptr(), &mut index));
    assert_eq!(
        call!(aclmdlGetInputIndexByName(description, c"y:0".as_ptr(), &mut index)),
        ACL_ERROR_INVALID_PARAM
    );
    assert_eq!(
        [0, 1].map(|offset| call!(aclmdlGetOutputSizeByIndex(description, index + offset))),
        [3, 0]
    );

    let outputs = dataset(&[(null_mut(), 0)]);
    ok!(aclmdlExecute(id, dataset(&[(filled(3, 8), 3)]), outputs));
    assert_eq!(
        read(call!(aclGetDataBufferAddr(call!(aclmdlGetDatasetBuffer(outputs, 0)))), 3),
        [8; 3]
    );
    for inputs in [dataset(&[]), dataset(&[(filled(3, 8), 2)])] {
        assert_eq!(call!(aclmdlExecute(id, inputs, outputs)), ACL_ERROR_GE_PARAM_INVALID);
    }
    ok!(aclmdlUnload(id));
    assert_eq!(call!(aclmdlUnload(id)), ACL_ERROR_GE_EXEC_MODEL_ID_INVALID);
}

#[test]
fn one_model_on_two_unordered_streams_is_a_race() {
    for is_ordered in [true, false] {
        let rig = Rig::new();
        let (id, streams, inputs) =
            (load(identity(1)), [stream(), stream()], dataset(&[(filled(1, 0), 1)]));
        ok!(aclmdlExecuteAsync(id, inputs, dataset(&[(fresh(1), 1)]), streams[0]));
        is_ordered.then(|| order(streams[0], streams[1]));
        ok!(aclmdlExecuteAsync(id, inputs, dataset(&[(fresh(1), 1)]), streams[1]));
        streams.into_iter().for_each(sync);
        (!is_ordered).then(|| rig.expect(Kind::Race, &["model identity", "workspace"]));
    }
}

#[test]
fn unloading_under_a_queued_run_is_a_finding() {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let (id, stream) = (load(identity(1)), stream());
    ok!(aclmdlExecuteAsync(id, dataset(&[(filled(1, 0), 1)]), dataset(&[(fresh(1), 1)]), stream));
    ok!(aclmdlUnload(id));
    rig.expect(Kind::UseAfterFree, &["model identity", "aclmdlUnload"]);
}

#[test]
fn changing_the_batch_size_under_a_queued_run_is_caught() {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let (id, stream) = (load(identity(-1).batch_sizes(&[1, 2])), stream());
    let (inputs, outputs) =
        (dataset(&[(filled(2, 0), 2), (fresh(8), 8)]), dataset(&[(fresh(2), 2)]));
    assert_eq!(describe(id), [("x".into(), vec![-1]), ("y:0".into(), vec![2])]);
    let refusals = [
        call!(aclmdlExecuteAsync(id, inputs, outputs, stream)),
        call!(aclmdlSetDynamicBatchSize(id, inputs, 1, 3)),
    ];
    assert_eq!(refusals, [ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID; 2]);
    ok!(aclmdlSetDynamicBatchSize(id, inputs, 1, 1));
    ok!(aclmdlExecuteAsync(id, inputs, outputs, stream));
    ok!(aclmdlSetDynamicBatchSize(id, inputs, 1, 2));
    assert_eq!(call!(aclrtSynchronizeStream(stream)), ACL_ERROR_RT_AICORE_EXCEPTION);
    assert!(error_text().contains("queued with batch size 1"));
    rig.expect(Kind::Race, &["aclmdlSetDynamicBatchSize"]);
}

#[test]
fn a_c_twin_gets_the_buffers_cut_to_the_batch() {
    unsafe extern "C" fn twin(
        launch: *mut ascendSimLaunch,
        buffers: *const c_void,
        size: usize,
        batch: u32,
        _: Pointer,
    ) -> aclError {
        let output = unsafe { *buffers.byte_add(size).cast::<ascendSimModelBuffer>().sub(1) };
        host(call!(ascendSimTwinWrite(launch, output.devPtr, output.size)), output.size)
            .fill(batch as u8);
        ACL_SUCCESS
    }
    let _rig = Rig::new();
    let id = load(StandInModel::new("fill").output::<u8>("y", &[-1]).batch_sizes(&[2, 3]));
    let (inputs, y) = (dataset(&[(fresh(8), 8)]), filled(3, 0));
    ok!(ascendSimRegisterModelTwin(c"fill".as_ptr(), Some(twin), null_mut()));
    ok!(aclmdlSetDynamicBatchSize(id, inputs, 0, 2));
    ok!(aclmdlExecute(id, inputs, dataset(&[(y, 3)])));
    assert_eq!(read(y, 3), [2, 2, 0]);
}

#[test]
fn an_old_container_with_only_a_summary_is_read() {
    let _rig = Rig::new();
    assert_eq!(
        describe(try_load(&summary()).unwrap()),
        [("a".into(), vec![16]), ("b".into(), vec![-1])]
    );
}

#[test]
fn mutated_models_are_refused_or_described() {
    let _rig = Rig::new();
    for file in [identity(-1).batch_sizes(&[1, 2]).build(), summary()] {
        fuzz(&file, |mutant| {
            let loaded = try_load(mutant).map(|id| (describe(id), ok!(aclmdlUnload(id))));
            // That code would be a caught panic.
            assert_ne!(loaded, Err(ACL_ERROR_RT_INTERNAL_ERROR), "{}", error_text());
            loaded.is_ok()
        });
    }
}
