//! Capture and replay.

use acl_rs::sys::Function;
use acl_rs::{Context, Error, ErrorKind, Result, Stream, sim};

use crate::support::{fails, has, is_recent};

fn test(body: impl for<'c> FnOnce(&'c Context<'_>, &Stream<'c>) -> Result<()>) {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        if has(Function::aclmdlRICaptureBegin) {
            return body(&context, &stream);
        }
        fails(stream.capture(|_| Ok(())), ErrorKind::Unsupported);
        Ok(())
    });
}

#[test]
fn replays_are_ordered_with_other_streams() {
    test(|context, stream| {
        let other = context.create_stream()?;
        let mut input = stream.zeros::<u32>(20)?;
        let (graph, output) = stream.capture(|recording| {
            let mut output = recording.filled(33, 0x0102)?;
            recording.copy(&input.slice(16..17)?, &mut output.slice_mut(16..17)?)?;
            recording.copy(&[77], &mut output.slice_mut(32..)?)?;
            match recording.copy(&input.slice(1..2)?, &mut output.slice_mut(1..2)?) {
                unaligned if is_recent() => unaligned?,
                unaligned => drop(fails(unaligned, ErrorKind::Unsupported)),
            }
            Ok(output)
        })?;
        assert_eq!(other.download(&output)?, [0; 33]);
        for round in 1..5 {
            let (a, b) = if round % 2 == 0 { (stream, &other) } else { (&other, stream) };
            a.fill(&mut input, round)?;
            b.replay(&graph)?;
            a.zero(&mut input)?;
            let output = a.download(&output)?;
            assert_eq!([output[0], output[16], output[32]], [0x0102, round, 77]);
            assert_eq!(output[1], if is_recent() { round } else { 0x0102 });
        }
        Ok(())
    });
}

#[test]
fn a_graph_never_replays_onto_freed_memory() {
    test(|context, stream| {
        let (source, mut target) =
            (stream.filled(64, 5u8)?, stream.zeros_with(64, Default::default())?);
        let (graph, ()) = stream.capture(|recording| recording.copy(&source, &mut target))?;
        drop((source, target));
        context.trim()?;
        let innocent = [stream.zeros::<u8>(64)?, stream.zeros(64)?];
        stream.replay(&graph)?;
        drop(graph);
        for buffer in innocent {
            assert_eq!(stream.download(&buffer)?, [0; 64]);
        }
        assert_eq!(context.device_pool_stats()?.in_use, 0);
        Ok(())
    });
}

#[test]
fn replays_and_copies_on_different_threads_do_not_race() {
    test(|context, stream| {
        let mut buffer = stream.zeros::<u8>(256)?;
        let (graph, ()) = stream.capture(|recording| recording.fill(&mut buffer, 1))?;
        let other = context.create_stream()?;
        std::thread::scope(|scope| {
            let replays = scope.spawn(|| (0..200).try_for_each(|_| other.replay(&graph)));
            for _ in 0..200 {
                stream.zero(&mut buffer)?;
                let seen = stream.download(&buffer)?;
                assert!(seen == [0; 256] || seen == [1; 256]);
            }
            replays.join().unwrap()
        })
    });
}

#[test]
fn what_involves_the_host_is_refused_while_recording() {
    test(|context, stream| {
        let (mut buffer, mut host, event) =
            (stream.zeros::<u8>(1)?, context.host_buffer(1)?, stream.record()?);
        let abandoned = stream.capture(|recording| {
            let results = [
                recording.synchronize(),
                recording.download(&buffer).map(drop),
                recording.copy(&buffer, &mut host),
                recording.copy(&host, &mut buffer),
                recording.record().map(drop),
                recording.wait(&event),
                recording.callback(|| ()),
                recording.capture(|_| Ok(())).map(drop),
            ];
            recording.fill(&mut buffer, 9)?;
            // The stream that it began on goes on working.
            context.synchronize()?;
            let errors: Vec<Error> =
                results.into_iter().map(|result| fails(result, ErrorKind::Refused)).collect();
            Err::<(), _>(errors[0].clone())
        });
        fails(abandoned, ErrorKind::Refused);
        assert_eq!(stream.download(&buffer)?, [0]);
        Ok(())
    });
}
