//! Descriptors, executors and workspaces.

use super::bench::*;
use crate::support::*;

/// The arguments of a `Neg` of `[1, 2]`, and where its result goes.
fn negation(bench: &Bench) -> ([Arg; 2], Pointer) {
    let out = bench.allocate(8);
    ([bench.dense(bench.upload(&[1f32, 2.0]), F32, &[2]), bench.dense(out, F32, &[2])], out)
}

fn manage(function: &str, prepared: Prepared) -> aclError {
    invoke(function, &[Arg::Pointer(prepared.executor)])
}

#[test]
fn phase_2_uses_the_executor_up_even_when_it_fails() {
    let bench = Bench::new();
    let (args, _) = negation(&bench);
    let workspace = bench.allocate(4096);
    for (first_workspace, status) in
        [(workspace, ACL_SUCCESS), (null_mut(), ACLNN_ERR_PARAM_NULLPTR)]
    {
        let prepared = bench.prepare("Neg", &args).unwrap();
        assert_eq!(launch("Neg", first_workspace, prepared, bench.stream), status);
        assert_eq!(launch("Neg", workspace, prepared, bench.stream), ACLNN_ERR_PARAM_INVALID);
        bench.rig.expect(Kind::StaleHandle, &["aclOpExecutor"]);
    }
}

#[test]
fn descriptors_must_last_until_phase_2_returns_and_no_longer() {
    let bench = Bench::new();
    let ([input, _], out) = negation(&bench);
    for early in [true, false] {
        let output = describe(out, F32, &[2], &[], 0, ND);
        let destroy = || assert_eq!(invoke("aclDestroyTensor", &[output]), ACL_SUCCESS);
        let prepared = bench.prepare("Neg", &[input, output]).unwrap();
        let launch = || launch("Neg", bench.allocate(4096), prepared, bench.stream);
        if early {
            destroy();
            assert_eq!(launch(), ACLNN_ERR_PARAM_INVALID);
            bench.rig.expect(Kind::StaleHandle, &["aclTensor"]);
        } else {
            assert_eq!(launch(), ACL_SUCCESS);
            destroy();
            assert_eq!(bench.download::<f32>(out, 2), [-1.0, -2.0]);
        }
    }
}

#[test]
fn a_list_destroys_its_tensors() {
    let bench = Bench::new();
    let tensor = describe(null_mut(), F32, &[2], &[], 0, ND);
    let list = call!(aclCreateTensorList(&tensor.pointer::<aclTensor>().cast_const(), 1));
    ok!(aclDestroyTensorList(list));
    assert_eq!(invoke("aclDestroyTensor", &[tensor]), ACLNN_ERR_PARAM_INVALID);
    bench.rig.expect(Kind::StaleHandle, &["aclTensor"]);
}

#[test]
fn null_is_refused_by_creators_and_accepted_by_destroyers() {
    let _bench = Bench::new();
    assert!(
        call!(aclCreateTensor(null_mut(), 1, F32, null_mut(), 0, ND, null_mut(), 0, null_mut()))
            .is_null()
    );
    assert!(call!(aclCreateScalar(null_mut(), F32)).is_null());
    assert!(call!(aclCreateIntArray(null_mut(), 1)).is_null());
    for kind in ["Tensor", "Scalar", "IntArray", "TensorList"] {
        assert_eq!(invoke(&format!("aclDestroy{kind}"), &[NULL]), ACL_SUCCESS);
    }
    for function in ["aclSetAclOpExecutorRepeatable", "aclDestroyAclOpExecutor"] {
        assert_eq!(invoke(function, &[NULL]), ACLNN_ERR_INNER_NULLPTR);
    }
    ok!(aclnnInit(null_mut()));
    ok!(aclnnFinalize());
}

#[test]
fn an_executor_that_is_never_launched_is_a_leak() {
    let bench = Bench::new();
    let prepared = bench.prepare("Neg", &negation(&bench).0).unwrap();
    let leaked = |kind| bench.rig.leaks().iter().any(|leak| leak.message.contains(kind));
    assert!(leaked("aclOpExecutor") && leaked("aclTensor"));
    assert_eq!(manage("aclDestroyAclOpExecutor", prepared), ACL_SUCCESS);
    assert!(!leaked("aclOpExecutor"));
}

#[test]
fn each_launch_of_a_repeatable_executor_keeps_the_addresses_it_had() {
    let bench = Bench::new();
    let ([input, output], first) = negation(&bench);
    let (second, workspace) = (bench.allocate(8), bench.allocate(4096));
    let prepared = bench.prepare("Neg", &[input, output]).unwrap();
    let set = |function, index, tensor, address| {
        invoke(
            function,
            &[Arg::Pointer(prepared.executor), Int(index), tensor, Arg::Pointer(address)],
        )
    };
    assert_eq!(manage("aclSetAclOpExecutorRepeatable", prepared), ACL_SUCCESS);
    assert_eq!(launch("Neg", workspace, prepared, bench.stream), ACL_SUCCESS);
    assert_eq!(set("aclSetInputTensorAddr", 0, input, first), ACL_SUCCESS);
    assert_eq!(set("aclSetOutputTensorAddr", 0, output, second), ACL_SUCCESS);
    assert_eq!(launch("Neg", workspace, prepared, bench.stream), ACL_SUCCESS);

    assert_eq!(set("aclSetTensorAddr", 1, output, first), ACL_SUCCESS);
    assert_eq!(set("aclSetTensorAddr", 2, output, first), ACLNN_ERR_PARAM_INVALID);
    assert_eq!(
        set("aclSetInputTensorAddr", 0, bench.dense(first, F32, &[2]), first),
        ACLNN_ERR_PARAM_INVALID
    );
    assert_eq!(manage("aclDestroyAclOpExecutor", prepared), ACL_SUCCESS);
    assert_eq!(bench.download::<f32>(first, 2), [-1.0, -2.0]);
    assert_eq!(bench.download::<f32>(second, 2), [1.0, 2.0]);
}

#[test]
fn a_small_dense_copy_cannot_be_repeated() {
    let bench = Bench::new();
    let prepared = bench.prepare("InplaceCopy", &negation(&bench).0).unwrap();
    assert_eq!(manage("aclSetAclOpExecutorRepeatable", prepared), ACLNN_ERR_INNER);
    assert_eq!(manage("aclDestroyAclOpExecutor", prepared), ACL_SUCCESS);
}

#[test]
fn empty_work_needs_no_workspace() {
    let bench = Bench::new();
    let empty = bench.dense(null_mut(), F32, &[0, 3]);
    let prepared = bench.prepare("Neg", &[empty, empty]).unwrap();
    assert_eq!(prepared.workspace_size, 0);
    assert_eq!(launch("Neg", null_mut(), prepared, bench.stream), ACL_SUCCESS);
}

#[test]
fn a_workspace_can_be_shared_within_a_stream_but_not_between_two() {
    let bench = Bench::new();
    let workspace = bench.allocate(4096);
    let negate_on = |stream| {
        let prepared = bench.prepare("Neg", &negation(&bench).0).unwrap();
        assert_eq!(launch("Neg", workspace, prepared, stream), ACL_SUCCESS);
    };
    negate_on(bench.stream);
    negate_on(bench.stream);
    ok!(aclrtSynchronizeDevice());
    assert!(bench.rig.findings().is_empty());

    negate_on(bench.stream);
    negate_on(bench.new_stream());
    ok!(aclrtSynchronizeDevice());
    bench.rig.expect(Kind::Race, &["aclnnNeg"]);
}

#[test]
fn freeing_the_workspace_of_a_queued_operator_is_found() {
    let bench = Bench::new();
    let prepared = bench.prepare("Neg", &negation(&bench).0).unwrap();
    let workspace = fresh(prepared.workspace_size as usize);
    assert_eq!(launch("Neg", workspace, prepared, bench.stream), ACL_SUCCESS);
    ok!(aclrtFree(workspace));
    let _ = bench.synchronize();
    bench.rig.expect(Kind::UseAfterFree, &["aclnnNeg"]);
}

#[test]
fn a_workspace_that_is_too_small_or_holds_an_operand_is_found() {
    let bench = Bench::new();
    let (args, _) = negation(&bench);
    let prepared = Prepared { workspace_size: 1, ..bench.prepare("Neg", &args).unwrap() };
    let workspace = bench.allocate(4096);
    assert_eq!(launch("Neg", workspace, prepared, bench.stream), ACL_SUCCESS);
    bench.rig.expect(Kind::Misuse, &["a workspace of 1 bytes"]);

    let prepared = bench.prepare("Neg", &[args[0], bench.dense(workspace, F32, &[2])]).unwrap();
    assert_eq!(launch("Neg", workspace, prepared, bench.stream), ACL_SUCCESS);
    assert_eq!(bench.synchronize(), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    bench.rig.expect(Kind::Misuse, &["the workspace overlaps out"]);
}
