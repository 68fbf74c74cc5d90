//! Models that are built by hand, over several streams.

use crate::support::*;

/// A model whose first stream is its head.
struct Built<const STREAMS: usize> {
    model: aclmdlRI,
    streams: [aclrtStream; STREAMS],
}

impl<const STREAMS: usize> Built<STREAMS> {
    fn begin() -> Self {
        let model = make!(aclmdlRIBuildBegin(0));
        let streams = std::array::from_fn(|index| {
            let stream = make!(aclrtCreateStreamWithConfig(0, ACL_STREAM_PERSISTENT));
            let flag =
                if index == 0 { ACL_MODEL_STREAM_FLAG_HEAD } else { ACL_MODEL_STREAM_FLAG_DEFAULT };
            ok!(aclmdlRIBindStream(model, stream, flag));
            stream
        });
        Self { model, streams }
    }

    fn end(&self, stream: aclrtStream) {
        ok!(aclmdlRIEndTask(self.model, stream));
        ok!(aclmdlRIBuildEnd(self.model, null_mut()));
    }

    fn run(&self) -> aclError {
        ok!(aclmdlRIExecuteAsync(self.model, null_mut()));
        call!(aclrtSynchronizeStream(null_mut()))
    }
}

fn labels<const N: usize>() -> ([aclrtLabel; N], aclrtLabelList) {
    let (mut labels, mut list) = (std::array::from_fn(|_| make!(aclrtCreateLabel())), null_mut());
    ok!(aclrtCreateLabelList(labels.as_mut_ptr(), N, &mut list));
    (labels, list)
}

#[test]
fn a_jump_to_another_stream_stops_this_one() {
    let _rig = Rig::new();
    let (built, ([here, there], list)) = (Built::begin(), labels());
    let ([head, other], index, mark) = (built.streams, fresh(4), filled(2, 0));
    ok!(aclrtSwitchLabelByIndex(index, 2, list, head));
    ok!(aclrtSetLabel(here, head));
    fill(head, mark, 1, 1);
    ok!(aclrtActiveStream(other, head));
    fill(other, at(mark, 1), 2, 1);
    ok!(aclrtSetLabel(there, other));
    built.end(other);
    assert_eq!(read(mark, 2), [0, 0]);

    for (byte, expected) in [(7, [0, 0]), (0, [1, 2])] {
        ok!(aclrtMemset(index, 4, byte, 4));
        assert_eq!((built.run(), read(mark, 2)), (ACL_SUCCESS, expected.into()));
    }
    assert_eq!(call!(aclrtDestroyStream(head)), ACL_ERROR_RT_STREAM_MODEL);
}

#[test]
fn a_stream_switch_compares_signed_words_of_either_width() {
    use aclrtCompareDataType as Width;
    use aclrtCondition as Is;
    let _rig = Rig::new();
    // As 32-bit words these are -1 and 1; as 64-bit ones the first is the greater.
    let (left, right) = (filled(8, 0), filled(8, 0));
    ok!(aclrtMemset(left, 4, 0xff, 4));
    ok!(aclrtMemset(right, 1, 1, 1));
    let conditions = [
        Is::ACL_RT_EQUAL,
        Is::ACL_RT_NOT_EQUAL,
        Is::ACL_RT_GREATER,
        Is::ACL_RT_GREATER_OR_EQUAL,
        Is::ACL_RT_LESS,
        Is::ACL_RT_LESS_OR_EQUAL,
    ];
    for (width, expected) in [
        (Width::ACL_RT_SWITCH_INT32, [0, 1, 0, 0, 1, 1]),
        (Width::ACL_RT_SWITCH_INT64, [0, 1, 1, 1, 0, 0]),
    ] {
        let taken = conditions.map(|condition| {
            let (built, mark) = (Built::begin(), filled(1, 1));
            let [head, last] = built.streams;
            ok!(aclrtSwitchStream(left, condition, right, width, last, null_mut(), head));
            fill(head, mark, 0, 1);
            ok!(aclrtActiveStream(last, head));
            built.end(last);
            assert_eq!(built.run(), ACL_SUCCESS);
            read(mark, 1)[0]
        });
        assert_eq!(taken, expected);
    }
}

#[test]
fn events_order_a_models_streams() {
    let _rig = Rig::new();
    let (built, done, source, target) = (Built::begin(), latch(), filled(64, 0), fresh(64));
    let [head, helper] = built.streams;
    ok!(aclrtActiveStream(helper, head));
    ok!(aclrtStreamWaitEvent(head, done));
    ok!(aclrtResetEvent(done, head));
    copy(head, target, source, 64);
    (1..=5).for_each(|value| fill(helper, source, value, 64));
    ok!(aclrtRecordEvent(done, helper));
    built.end(head);
    assert_eq!((built.run(), read(target, 64)), (ACL_SUCCESS, vec![5; 64]));
}

#[test]
fn what_would_hang_is_a_finding_and_a_fault() {
    let rig = Rig::new();
    let unreached = Built::<2>::begin();
    unreached.end(unreached.streams[1]);
    assert_eq!(unreached.run(), ACL_ERROR_RT_MODEL_EXECUTE);
    rig.expect(Kind::Deadlock, &["none reached aclmdlRIEndTask"]);

    let (unset, ([_], list)) = (Built::<1>::begin(), labels());
    ok!(aclrtSwitchLabelByIndex(filled(4, 0), 1, list, unset.streams[0]));
    unset.end(unset.streams[0]);
    assert_eq!(unset.run(), ACL_ERROR_RT_MODEL_EXECUTE);
    rig.expect(Kind::Deadlock, &["set on none of its streams"]);

    ok!(aclrtDestroyLabelList(list));
    assert_eq!(unset.run(), ACL_ERROR_RT_MODEL_EXECUTE);
    rig.expect(Kind::UseAfterFree, &["label lists"]);

    ok!(aclmdlRIExecuteAsync(unreached.model, null_mut()));
    ok!(aclmdlRIDestroy(unreached.model));
    rig.expect(Kind::DestroyOrder, &["still running"]);
    assert_eq!(call!(aclrtSynchronizeStream(null_mut())), ACL_ERROR_RT_MODEL_EXECUTE);
    rig.expect(Kind::Deadlock, &[]);
}

#[test]
fn a_label_goes_into_one_list_and_one_place() {
    let _rig = Rig::new();
    let (built, ([mut label], _)) = (Built::<1>::begin(), labels());
    assert_eq!(
        call!(aclrtCreateLabelList(&mut label, 1, &mut null_mut())),
        ACL_ERROR_RT_INTERNAL_ERROR
    );
    ok!(rtLabelSet(label, built.streams[0]));
    assert_eq!(call!(rtLabelSet(label, built.streams[0])), ACL_ERROR_RT_INTERNAL_ERROR);
}
